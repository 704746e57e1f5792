"""Indexes and slices."""

import operator
from collections.abc import Callable
from typing import Any

from covanalyze.languages.python.library import (
    bridge,
    calls,
    dicts,
    draining,
    effects,
    iteration,
    protocols,
    sequences,
)
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    TUPLE,
    Named,
    Native,
    Range,
    Slice,
    class_of,
    integer,
    is_opaque,
    is_ref,
    owns,
    string,
    whole,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm, Node
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Int,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)


def new_slice(m: Machine, start: Value, stop: Value, step: Value) -> Value:
    return m.split_all([start, stop, step], Slice)


@model("slice")
def _slice(m: Machine, first: Value, stop: Value | None = None, step: Value = NULL, /) -> Value:
    return Slice(first, stop, step) if stop else Slice(NULL, first, NULL)


def index_of(m: Machine, key: Value) -> IntTerm:
    """What `operator.index` gives. `key` is no union."""
    if isinstance(key, Int | Bool):
        return whole(key)
    if is_opaque(key) or isinstance(key, Native):
        raise Unmodelled("an index")
    plain = protocols.special(m, key, "__index__") or protocols.underlying(m, key)
    return whole(plain) if plain else m.fail("TypeError")


def _span(m: Machine, key: Slice, size: IntTerm) -> Range:
    """The positions that a slice selects."""
    start, stop, step = (None if part is NULL else index_of(m, part) for part in key.parts())
    step = 1 if step is None else step
    m.raise_if(terms.eq(step, 0), "ValueError")
    if isinstance(step, Node):
        m.require(terms.gt(step, 0), "a slice whose direction varies")
        step = terms.clamp(step, 1, None)
    if terms.gt(step, 0) is True:
        first = 0 if start is None else sequences.boundary(start, size)
        return Range(first, size if stop is None else sequences.boundary(stop, size), step)
    last = terms.sub(size, 1)

    def backwards(index: IntTerm) -> IntTerm:
        from_end = terms.maximum(terms.add(index, size), -1)
        return terms.ite(terms.lt(index, 0), from_end, terms.minimum(index, last))

    return Range(
        last if start is None else backwards(start), -1 if stop is None else backwards(stop), step
    )


def _selected(span: Range, room: int) -> list[IntTerm]:
    if not isinstance(span.step, Node):
        room = -(-room // abs(span.step))
    return [span.at(n) for n in range(terms.bounds(terms.clamp(span.length, 0, room))[1] or 0)]


def _slice_items(m: Machine, items: Items, key: Slice) -> Items:
    span = _span(m, key, items.length)
    if terms.eq(span.step, 1) is True:
        return lists.window(m, items, span.start, terms.maximum(span.start, span.stop))
    if items.rest:
        return sequences.opened(m, span.length, items)
    m.spend(len(items.slots) // 10)
    return Items(span.length, [lists.at(m, items, at) for at in _selected(span, len(items.slots))])


def _slice_text(m: Machine, held: Str, key: Slice) -> Str:
    span = _span(m, key, held.length)
    if terms.eq(span.step, 1) is True:
        return text.window(m, held, span.start, terms.maximum(span.start, span.stop))
    if held.name is not None:
        return text.opened(m, held, span.length)
    m.spend(len(held.chars) // 10)
    chars = [text.char_at(m, held, at) for at in _selected(span, len(held.chars))]
    return Str.closed(span.length, chars, held.type)


def _get_builtin(m: Machine, target: Value, key: Value) -> Value:
    if isinstance(target, Str):
        if isinstance(key, Slice):
            return _slice_text(m, target, key)
        at = sequences.position(m, index_of(m, key), target.length)
        return iteration.character(target, text.char_at(m, target, at))
    if isinstance(target, Range):
        if isinstance(key, Slice):
            span = _span(m, key, target.length)
            step = terms.mul(target.step, span.step)
            return Range(target.at(span.start), target.at(span.stop), step)
        return integer(target.at(sequences.position(m, index_of(m, key), target.length)))
    if isinstance(target, Tuple) or is_ref(target, "list"):
        items = sequences.items_of(m, target)
        if not isinstance(key, Slice):
            return lists.at(m, items, sequences.position(m, index_of(m, key), items.length))
        if isinstance(target, Tuple):
            return Tuple(_slice_items(m, items, key), TUPLE)
        if class_of(target) is list:
            return sequences.list_from(m, _slice_items(m, items, key))
    if isinstance(target, Named):
        raise Unmodelled("a generic class")
    if not hasattr(class_of(target), "__getitem__"):
        m.fail("TypeError")
    if target.type.name == "re.Match" and not isinstance(target, Native):
        return calls.call_method(m, target, "group", [key], {})
    return bridge.call(m, "[]", operator.getitem, [target, key])


def get_item(m: Machine, target: Value, key: Value) -> Value:
    if type(target) is Str and type(key) is Int and type(at := key.term) is int:
        held = target.text if target.type.name == "str" else None
        if held and 0 <= at < len(held):
            return string(held[at])
    if isinstance(target, Ref) and is_ref(target, "dict"):
        objects(m).lacks(m, target, key, is_needed=True)
        return dicts.get_item(m, target, key)
    if isinstance(target, Union):
        return m.split(target, lambda one: get_item(m, one, key))
    if not owns(target):
        if result := protocols.special(m, target, "__getitem__", key):
            return result
        plain = protocols.underlying(m, target)
        if plain is None:
            m.fail("TypeError")
        if is_ref(plain, "dict"):
            raise Unmodelled("a subclass of dict")
        return get_item(m, plain, key)
    if isinstance(key, Union):
        return m.split(key, lambda one: get_item(m, target, one))
    if effects.is_environment(target):
        return effects.patched(m, "os._Environ.__getitem__", [key])
    if is_opaque(target):
        if isinstance(key, Slice):
            return protocols.unknown_pure(m, "[:]", [target, *key.parts()])
        return protocols.unknown_pure(m, "[]", [target, key])
    try:
        return _get_builtin(m, target, key)
    except Unmodelled:
        m.unknowns.escape([target])
        return protocols.unknown_pure(m, "[]", [target, key])


def _change(
    m: Machine, method: str, on_list: Callable[..., None], on_dict: Callable[..., None], *args: Any
) -> None:
    target, key, *rest = args
    if isinstance(target, Ref) and is_ref(target, "dict"):
        on_dict(m, *args)
    elif isinstance(target, Union) or isinstance(key, Union):
        m.split_all([target, key], lambda *two: _change(m, method, on_list, on_dict, *two, *rest))
    elif is_opaque(target):
        raise Unmodelled("an assignment to an item")
    elif not owns(target):
        if protocols.special(m, target, method, key, *rest) is None:
            plain = protocols.underlying(m, target) or m.fail("TypeError")
            _change(m, method, on_list, on_dict, plain, key, *rest)
    elif class_of(target) is list:
        on_list(m, *args)
    elif hasattr(class_of(target), method):
        bridge.call(m, f"{target.type.name}.{method}", getattr(operator, method), args)
    else:
        m.fail("TypeError")


def _set_in_list(m: Machine, target: Ref, key: Value, value: Value) -> None:
    if not isinstance(key, Slice):
        size = m.read(target, Items).length
        lists.store(m, target, sequences.position(m, index_of(m, key), size), value)
        return
    if isinstance(value, Union):
        m.split(value, lambda one: _set_in_list(m, target, key, one))
        return
    span = _span(m, key, m.read(target, Items).length)
    new = draining.drain(m, value)
    items = m.read(target, Items)
    if terms.eq(span.step, 1) is True:
        stop = terms.maximum(span.start, span.stop)
        m.write(target, sequences.spliced(m, items, span.start, stop, new))
    else:
        m.raise_if(terms.ne(new.length, span.length), "ValueError")
        lists.for_each(m, new, lambda index, item: lists.store(m, target, span.at(index), item))


def _delete_in_list(m: Machine, target: Ref, key: Value) -> None:
    items = m.read(target, Items)
    if not isinstance(key, Slice):
        sequences.delete_at(m, target, sequences.position(m, index_of(m, key), items.length))
    elif terms.eq((span := _span(m, key, items.length)).step, 1) is True:
        stop = terms.maximum(span.start, span.stop)
        m.write(target, sequences.spliced(m, items, span.start, stop, Items.of(())))
    else:
        bridge.call(m, "list.__delitem__", operator.delitem, [target, key])


def set_item(m: Machine, target: Value, key: Value, value: Value) -> Value:
    _change(m, "__setitem__", _set_in_list, dicts.set_item, target, key, value)
    return NULL


def delete_item(m: Machine, target: Value, key: Value) -> Value:
    _change(m, "__delitem__", _delete_in_list, dicts.delete_item, target, key)
    return NULL
