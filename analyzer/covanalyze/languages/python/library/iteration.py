"""Running through anything iterable, one step at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from functools import cached_property
from types import GeneratorType

from covanalyze.ir.program import Class, Field
from covanalyze.ir.types import ANY, BOOL, Type
from covanalyze.languages.python.library import bridge, cursors, exceptions, protocols
from covanalyze.languages.python.library.kinds import (
    INT,
    STR,
    LibraryType,
    Made,
    Native,
    Range,
    View,
    boolean,
    class_of,
    integer,
    is_opaque,
    is_ref,
    owns,
    string,
    term_of,
    tuple_of,
    whole,
)
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Entries, Fields, Items, Rest
from covanalyze.symbolic.collections import maps
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import (
    TRUE,
    Int,
    Nothing,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
    options,
)

POSITION = Type("int", "position", low=0)
START = Int(0, POSITION)
# The search follows a sequence whose length only its inputs bound for this many items.
SEARCHED_ITEMS = 12
_DONE = Nothing()


class _IteratorClass(Class):
    name = "iterator"

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        return {"$cursor": Field(final=True), "$position": Field(POSITION), "$live": Field(BOOL)}


_ITERATOR = LibraryType("object", "iterator", cls=_IteratorClass(), real=type(iter(())))
GENERATOR = LibraryType("object", "iterator", cls=_IteratorClass(), real=GeneratorType)


class _Next(Made):
    __slots__ = ("exists", "item")
    type = Type("code", "next")

    def __init__(self, exists: BoolTerm, item: Value) -> None:
        self.exists, self.item = exists, item

    def parts(self) -> list[Value]:
        return [self.item]


def is_iterator(value: Value) -> bool:
    return value.type is _ITERATOR or value.type is GENERATOR


def over(m: Machine, cursor: Value, type: Type = _ITERATOR) -> Ref:
    return m.allocate(type, Fields({"$cursor": cursor, "$position": START, "$live": TRUE}))


def spoil(m: Machine, iterator: Ref) -> None:
    """How far this iterator has got is no longer known."""
    m.write(iterator, Fields({"$cursor": cursors.Cursor(), "$position": START, "$live": TRUE}))


def new_iterator(m: Machine, iterable: Value) -> Value:
    return m.split(begin(m, iterable), lambda one: one if is_iterator(one) else over(m, one))


def character(whole_text: Str, code: IntTerm) -> Value:
    """One element of a text or of bytes."""
    return integer(code) if whole_text.type.name == "bytes" else Str.closed(1, [code], STR)


def entries_listed(m: Machine, ref: Ref, part: str) -> Items:
    cell = m.read(ref, Entries)
    if cell.rest is None:
        m.spend(len(cell.entries) // 10)
        return maps.listed(cell, lambda entry: cursors.entry_part(entry, part))
    key = ref.type.args[0] if cell is ref.initial and ref.type.args else ANY
    of = {"keys": key, "values": cell.rest.type, "items": tuple_of(key, cell.rest.type)}[part]
    return Items(cell.size, (), Rest(m.unknowns.name(m.trace.cause_of(cell.rest.name)), of))


def members(m: Machine, ref: Ref, ordered: bool) -> Items:
    """A proof must allow for every order, and a row may depend on none."""
    items = entries_listed(m, ref, "keys")
    if not ordered or items.rest or len(items.slots) < 2 or m.mode == "find":
        return items
    if m.concrete:
        raise Unmodelled("the order of a set")
    m.unknowns.escape(items.slots)
    return Items(items.length, (), Rest(m.unknowns.name(), common_type(items)))


def common_type(items: Items) -> Type:
    """A type that every item has."""
    if items.rest:
        return items.rest.type
    classes = {class_of(one) for slot in items.slots for _, one in options(slot)}
    return INT if classes == {int} else STR if classes == {str} else ANY


def begin(m: Machine, iterable: Value, ordered: bool = True) -> Value:
    if isinstance(iterable, cursors.Cursor):  # `async for` has begun already
        return iterable
    if isinstance(iterable, Str | Range) or is_ref(iterable, "list") or is_iterator(iterable):
        if isinstance(iterable, Ref) and class_of(iterable) is deque:
            cell = m.read(iterable, Items)
            return cursors.Watched(cell, {iterable: cell})
        return iterable
    if isinstance(iterable, Union):
        return m.split(iterable, lambda one: begin(m, one, ordered))
    if is_opaque(iterable):
        m.unknown("iteration", [iterable])
        return cursors.Unseen(iterable)
    if not owns(iterable):
        return _begin_object(m, iterable)
    if isinstance(iterable, Tuple):
        return iterable
    if isinstance(iterable, View):
        return cursors.OverEntries(m, iterable.of, iterable.part)
    if isinstance(iterable, Ref) and iterable.type.kind == "dict":
        return cursors.OverEntries(m, iterable, "keys")
    if isinstance(iterable, Ref) and iterable.type.kind == "set":
        sources = {iterable: m.state.cell(iterable)}
        return cursors.Watched(members(m, iterable, ordered), sources)
    cls = class_of(iterable)
    if isinstance(iterable, Native) and hasattr(cls, "__iter__"):
        return bridge.call(m, "iter", iter, [iterable])
    if cls is None or hasattr(cls, "__iter__"):
        raise Unmodelled(f"iteration over {iterable.type.name}")
    m.fail("TypeError")


def _begin_object(m: Machine, iterable: Value) -> Value:
    made = protocols.special(m, iterable, "__iter__") or protocols.underlying(m, iterable)
    if made is None:
        return cursors.Asking(m, iterable, by_index=True)
    return m.split(made, lambda one: begin(m, one) if owns(one) else cursors.Asking(m, one))


def begin_unordered(m: Machine, iterable: Value) -> Value:
    return begin(m, iterable, ordered=False)


def _encoded(step: cursors.Step) -> Value:
    return select(step[0], step[1], _DONE)


def _decoded(value: Value) -> cursors.Step:
    items = [option for option in options(value) if option[1] is not _DONE]
    if not items:
        return cursors.END
    exists = terms.not_(terms.any_of(guard for guard, one in options(value) if one is _DONE))
    return exists, items[0][1] if len(items) == 1 else Union(items)


def step_if(m: Machine, test: BoolTerm, action: Callable[[], cursors.Step]) -> cursors.Step:
    if not isinstance(test, Node):
        return action() if test else cursors.END
    return _decoded(m.branch(test, lambda: _encoded(action()), lambda: _DONE))


def step_until(m: Machine, action: Callable[[], Value], cls: type = StopIteration) -> cursors.Step:
    """The next item is what `action` gives. There is none if it raises this class."""
    return _decoded(exceptions.recovering(m, action, cls, _DONE))


def _is_passive(cursor: Value) -> bool:
    """Whether a step can neither raise nor change anything."""
    return isinstance(cursor, Str | Range | Tuple) or is_ref(cursor, "list")


def advance_if(m: Machine, test: BoolTerm, cursor: Value, position: IntTerm) -> cursors.Step:
    if test is False or not _is_passive(cursor):
        return step_if(m, test, lambda: advance(m, cursor, position))
    exists, item = advance(m, cursor, position)
    return terms.and_(test, exists), item


def advance(m: Machine, cursor: Value, position: IntTerm) -> cursors.Step:
    """The item at `position` of what `begin` gave."""
    if isinstance(cursor, Range):
        number = cursor.at(position)
        return cursor.before_end(number), integer(number)
    if isinstance(cursor, Str):
        exists = terms.lt(position, cursor.length)
        if exists is False:
            return cursors.END
        if cursor.text is not None and cursor.type.name == "str" and type(position) is int:
            return True, string(cursor.text[position])
        return exists, character(cursor, text.char_at(m, cursor, position))
    if isinstance(cursor, Tuple):
        return cursors.item_at(m, cursor.items, position)
    if isinstance(cursor, cursors.Cursor):
        return cursor.step(m, position)
    if isinstance(cursor, Union):
        return _decoded(m.split(cursor, lambda one: _encoded(advance(m, one, position))))
    if not isinstance(cursor, Ref):
        return cursors.Unseen(cursor).step(m, position)
    if is_iterator(cursor):
        return _advance_iterator(m, cursor)
    return cursors.item_at(m, m.read(cursor, Items), position)


def _advance_iterator(m: Machine, iterator: Ref) -> cursors.Step:
    cell = m.read(iterator, Fields)
    cursor, live = cell.known["$cursor"], m.unknowns.field(iterator, cell, "$live")
    position = whole(m.unknowns.field(iterator, cell, "$position"))
    exists, item = advance_if(m, m.state.path.decide(term_of(live)), cursor, position)
    after = {"$position": Int(terms.add(position, 1), POSITION), "$live": boolean(exists)}
    m.write(iterator, Fields({"$cursor": cursor, **after}, cell.rest))
    return exists, item


def step(m: Machine, cursor: Value, position: Value) -> Value:
    return _Next(*advance(m, cursor, whole(position)))


def has_item(m: Machine, next: Value) -> Value:
    if isinstance(next, _Next):
        return boolean(next.exists)
    if isinstance(next, Union):
        return m.split(next, lambda one: has_item(m, one))
    return boolean(m.unknown_truth((next, "exists"), getattr(next, "name", None)))


def item_of(m: Machine, next: Value) -> Value:
    return m.split(next, lambda one: one.item if isinstance(one, _Next) else one)


def following(m: Machine, position: Value) -> Value:
    return Int(terms.add(whole(position), 1), POSITION)
