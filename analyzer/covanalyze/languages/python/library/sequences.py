"""Lists and tuples, and the methods that a `deque` or a `bytearray` shares with them."""

from collections import deque

from covanalyze.languages.python.library import comparing, draining, iteration, membership
from covanalyze.languages.python.library.kinds import (
    LIST,
    TUPLE,
    LibraryType,
    class_of,
    integer,
    tuple_from,
    type_for,
    whole,
)
from covanalyze.languages.python.library.lengths import check_index_size
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import searching
from covanalyze.symbolic.values import Ref, Tuple, Unmodelled, Value

_EMPTY = Items.of(())
_DEQUE = "collections.deque"


def list_from(m: Machine, items: Items) -> Ref:
    return m.allocate(LIST, items)


def new_list(m: Machine, *items: Value) -> Value:
    return list_from(m, Items.of(items))


def new_tuple(m: Machine, *items: Value) -> Value:
    return tuple_from(*items)


def items_of(m: Machine, sequence: Value) -> Items:
    if isinstance(sequence, Tuple):
        return sequence.items
    assert isinstance(sequence, Ref)
    return m.read(sequence, Items)


def opened(m: Machine, length: IntTerm, like: Items) -> Items:
    """Any number of the items of `like`, in any order."""
    m.unknowns.escape(like.parts())
    cause = m.trace.cause_of(like.rest.name) if like.rest else None
    return Items(length, (), Rest(m.unknowns.name(cause), iteration.common_type(like)))


def repeated(m: Machine, items: Items, times: IntTerm) -> Items:
    times = terms.maximum(times, 0)
    most = terms.bounds(times)[1]
    if m.mode == "find" and isinstance(times, Node):
        most = min(most or MAX_LENGTH, iteration.SEARCHED_ITEMS)
        m.assume(terms.le(times, most))
    length = terms.mul(items.length, times)
    if items.rest or most is None or (m.proving and isinstance(length, Node)):
        return opened(m, length, items)
    if most * len(items.slots) > MAX_LENGTH:
        raise Unmodelled("a very long sequence")
    m.spend(most * len(items.slots) // 50)
    if not isinstance(items.length, Node):
        return Items(length, items.slots and items.slots * most)
    positions = range(most * len(items.slots))
    return Items(length, [lists.at(m, items, terms.floor_mod(p, items.length)) for p in positions])


def spliced(m: Machine, items: Items, start: IntTerm, stop: IntTerm, new: Items) -> Items:
    """With `new` in place of the items from `start` up to `stop`."""
    if items.rest and new is _EMPTY:
        return opened(m, terms.sub(items.length, terms.sub(stop, start)), items)
    head = lists.concat(m, lists.window(m, items, 0, start), new)
    return lists.concat(m, head, lists.window(m, items, stop, items.length))


def position(m: Machine, index: IntTerm, length: IntTerm) -> IntTerm:
    """An index that may count from the end, once it has been checked."""
    inside = terms.and_(terms.le(terms.neg(length), index), terms.lt(index, length))
    m.raise_if(terms.not_(inside), "IndexError")
    return terms.clamp(terms.ite(terms.lt(index, 0), terms.add(index, length), index), 0, None)


def boundary(index: IntTerm, length: IntTerm) -> IntTerm:
    """One end of a slice: it may count from the end, and stops at either end."""
    from_end = terms.maximum(terms.add(index, length), 0)
    return terms.clamp(
        terms.ite(terms.lt(index, 0), from_end, terms.minimum(index, length)), 0, None
    )


@model("list")
def _list(m: Machine, source: Value | None = None, /) -> Value:
    return list_from(m, draining.drain(m, source) if source else _EMPTY)


@model("tuple")
def _tuple(m: Machine, source: Value | None = None, /) -> Value:
    if source and class_of(source) is tuple:
        return source
    return Tuple(draining.drain(m, source) if source else _EMPTY, TUPLE)


@model(_DEQUE)
def _deque(m: Machine, iterable: Value | None = None) -> Value:
    return m.allocate(type_for(deque, "list"), draining.drain(m, iterable) if iterable else _EMPTY)


def _growing(m: Machine, target: Ref) -> Items:
    if getattr(target.type, "setting", None) is not None:
        raise Unmodelled("a deque of limited length")
    return m.read(target, Items)


@model("list.append", f"{_DEQUE}.append", split=0)
def _append(m: Machine, target: Ref, item: Value, /) -> None:
    items = _growing(m, target)
    if items.rest and items.rest.type == item.type and comparing.is_scalar(item):
        m.write(target, opened(m, terms.add(items.length, 1), items))
    else:
        lists.append(m, target, item)


@model(f"{_DEQUE}.appendleft", split=0)
def _appendleft(m: Machine, target: Ref, item: Value, /) -> None:
    m.write(target, lists.concat(m, Items.of([item]), _growing(m, target)))


@model("list.extend", f"{_DEQUE}.extend")
def _extend(m: Machine, target: Ref, source: Value, /) -> None:
    _growing(m, target)
    added = draining.drain(m, source, in_turn=True)
    items = lists.concat(m, m.read(target, Items), added)
    if terms.gt(items.length, MAX_LENGTH) is True:
        raise Unmodelled("a very long sequence")
    m.write(target, items)


@model("list.insert", split=2)
def _insert(m: Machine, target: Ref, index: Value, item: Value, /) -> None:
    items = m.read(target, Items)
    check_index_size(m, whole(index))
    at = boundary(whole(index), items.length)
    m.write(target, spliced(m, items, at, at, Items.of([item])))


def delete_at(m: Machine, target: Ref, at: IntTerm) -> Value:
    items = m.read(target, Items)
    item = lists.at(m, items, at)
    if terms.eq(terms.add(at, 1), items.length) is True:
        m.write(target, lists.window(m, items, 0, at))
    else:
        m.write(target, spliced(m, items, at, terms.add(at, 1), _EMPTY))
    return item


@model("list.pop")
def _pop(m: Machine, target: Ref, index: Value | None = None, /) -> Value:
    length = m.read(target, Items).length
    if index is None:
        m.raise_if(terms.eq(length, 0), "IndexError")
        return delete_at(m, target, terms.sub(length, 1))
    check_index_size(m, whole(index))
    return delete_at(m, target, position(m, whole(index), length))


@model(f"{_DEQUE}.pop")
def _pop_right(m: Machine, target: Ref, /) -> Value:
    return _pop(m, target)


@model(f"{_DEQUE}.popleft")
def _popleft(m: Machine, target: Ref, /) -> Value:
    return _pop(m, target, integer(0))


def _hits(m: Machine, items: Items, item: Value, first_only: bool) -> list[BoolTerm]:
    hits: list[BoolTerm] = []
    found: BoolTerm = False
    m.spend(len(items.slots) // 4)
    for exists, slot in lists.present(items):
        hits.append(comparing.equal_where(m, terms.and_(exists, terms.not_(found)), slot, item))
        found = first_only and terms.or_(found, hits[-1])
    return hits


@model("list.index", "tuple.index", split=0)
def _index(m: Machine, target: Value, item: Value, start: Value | None = None, /) -> Value:
    items = items_of(m, target)
    if items.rest and start is None:
        m.raise_if(terms.not_(membership.contains(m, item, target)), "ValueError")
        at = m.unknowns.size(m.unknowns.name(m.trace.cause_of(items.rest.name)))
        return integer(terms.minimum(at, terms.sub(items.length, 1)))
    skipped = boundary(whole(start), items.length) if start else 0
    hits = _hits(m, lists.window(m, items, skipped, items.length), item, first_only=True)
    m.raise_if(terms.not_(terms.any_of(hits)), "ValueError")
    return integer(terms.add(skipped, searching.first(hits, default=0)))


@model("list.count", "tuple.count", split=0)
def _count(m: Machine, target: Value, item: Value, /) -> Value:
    hits = _hits(m, items_of(m, target), item, first_only=False)
    return integer(terms.total(terms.ite(hit, 1, 0) for hit in hits))


@model("list.remove", split=0)
def _remove(m: Machine, target: Ref, item: Value, /) -> None:
    delete_at(m, target, whole(_index(m, target, item)))


@model("list.clear", f"{_DEQUE}.clear")
def _clear(m: Machine, target: Ref, /) -> None:
    m.write(target, _EMPTY)


@model("list.reverse", f"{_DEQUE}.reverse")
def _reverse(m: Machine, target: Ref, /) -> None:
    m.write(target, lists.reverse(m, m.read(target, Items)))


@model("list.copy", f"{_DEQUE}.copy")
def copy(m: Machine, target: Ref, /) -> Value:
    kept = isinstance(target.type, LibraryType)
    return m.allocate(target.type if kept else LIST, m.read(target, Items))
