"""Iterators over the library's collections.

One over a list reads the list as it is now; any other walks the items that there were at its start.
A proof lets every step throw, since it does not count changes to the collection.
"""

from collections.abc import Callable

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import contents, protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import NO_ELEMENT, UNSUPPORTED, View
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.kinds import (
    INT,
    Held,
    expect,
    number,
    plain_int,
    truth,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Int, Ref, Tuple, Unmodelled, Value

_CHANGED = "ConcurrentModificationException"
_FAIL_FAST = (
    "ArrayList",
    "LinkedList",
    "Stack",
    "Vector",
    "HashMap",
    "HashSet",
    "LinkedHashMap",
    "LinkedHashSet",
    "TreeMap",
    "TreeSet",
)


class Walker(Held):
    """An iterator that is defined by two functions. It cannot remove."""

    __slots__ = ("has_next", "next")

    def __init__(
        self,
        has_next: Callable[[Machine], BoolTerm],
        next: Callable[[Machine], Value],
        *held: Value,
    ) -> None:
        super().__init__(jdk("Iterator").type, None, held)
        self.has_next = has_next
        self.next = next


def _is_list(value: Value) -> bool:
    cls = class_of(contents.base(value))
    return cls is not None and "List" in cls.ancestors


def start(
    m: Machine,
    source: Value,
    index: IntTerm = 0,
    name: str = "Iterator",
    items: Items | None = None,
) -> Value:
    if class_of(source) is None:
        raise Unmodelled("an iterator that a class inherits")
    now = items or contents.each_item(m, source)
    if contents.is_copied(source):
        items = now
    fields = {
        "$source": source,
        "$items": NULL if items is None and _is_list(source) else Tuple(now, source.type),
        "$index": Int(index, INT),
        "$last": Int(-1, INT),
        "$stamp": Int(contents.stamp(m, source), INT),
    }
    return m.allocate(jdk(name).type, Fields(fields))


model("Collection", "iterator")(start)


@model("List", "listIterator")
def _list_iterator(m: Machine, this: Value, index: Int | None = None) -> Value:
    if index is not None:
        check_range(m, 0, index.term, contents.size(m, this))
    return start(m, this, index.term if index else 0, "ListIterator")


@model("Deque NavigableSet", "descendingIterator")
def _descending(m: Machine, this: Value) -> Value:
    backwards = lists.reverse(m, contents.each_item(m, this))
    return start(m, this, items=backwards)


def has_changed(m: Machine, iterator: Ref) -> bool:
    """Whether its collection has changed behind its back. Only a concrete run can tell."""
    return m.concrete and plain_int(m.field(iterator, "$stamp")) != contents.stamp(
        m, m.field(iterator, "$source")
    )


class _Cursor:
    def __init__(self, m: Machine, this: Value) -> None:
        self.ref = expect(this, Ref)
        if class_of(this) is None:
            raise Unmodelled("an iterator of the user's")
        self.source = m.field(self.ref, "$source")
        self.home = contents.home_of(self.source)
        held = m.field(self.ref, "$items")
        self.live = held is NULL
        self.items = contents.each_item(m, self.source) if self.live else expect(held, Tuple).items
        self.index = number(m.field(self.ref, "$index"))
        self.foreign = contents.own(self.home).external or (
            self.items.rest is not None and not self.live
        )
        self.stale = has_changed(m, self.ref) and not contents.is_copied(self.source)
        if self.stale and self.home.type.name not in _FAIL_FAST:
            raise Unmodelled("a collection that changes under its iterator")

    def check(self, m: Machine) -> None:
        m.raise_if(self.stale, _CHANGED)
        if (m.proving and self.home.type.name not in ("List", "Set", "Map")) or self.foreign:
            m.may_raise(
                m.unknowns.number(),
                Cause("unmodelled", _CHANGED, m.line),
                None if self.foreign else [_CHANGED],
            )

    def move(self, m: Machine, index: IntTerm, last: IntTerm) -> None:
        m.set_field(self.ref, "$index", Int(index, INT))
        m.set_field(self.ref, "$last", Int(last, INT))
        if m.concrete:
            m.set_field(self.ref, "$stamp", Int(contents.stamp(m, self.source), INT))


@model("Iterator", "hasNext")
def _has_next(m: Machine, this: Value) -> BoolTerm:
    if isinstance(this, Walker):
        return this.has_next(m)
    cursor = _Cursor(m, this)
    more = terms.lt(cursor.index, cursor.items.length)
    if cursor.foreign:  # it may show a copy, or later changes
        return m.unknown_truth(m.unknowns.number(), Cause("loop", "", m.line))
    if (
        m.mode != "find"
        and cursor.live
        and cursor.home.type.name in ("ArrayList", "Stack", "Vector")
    ):
        return terms.ne(cursor.index, cursor.items.length)
    return more


@model("Iterator", "next")
def _next(m: Machine, this: Value) -> Value:
    if isinstance(this, Walker):
        return this.next(m)
    cursor = _Cursor(m, this)
    cursor.check(m)
    if cursor.foreign:
        type = cursor.items.rest.type if cursor.items.rest else ANY
        return m.unknowns.fresh(type, m.unknowns.name())
    m.raise_if(terms.ge(cursor.index, cursor.items.length), NO_ELEMENT)
    item = lists.at(m, cursor.items, cursor.index)
    shown = contents.base(cursor.source)
    if m.concrete and isinstance(shown, View) and shown.payload == "values":
        now = contents.each_item(m, cursor.source)  # a value may have been replaced since
        item = lists.at(m, now, terms.sub(now.length, terms.sub(cursor.items.length, cursor.index)))
    cursor.move(m, terms.add(cursor.index, 1), cursor.index)
    return item


def _known(m: Machine, this: Value) -> _Cursor:
    cursor = _Cursor(m, this)
    if cursor.foreign:
        raise Unmodelled("an iterator over an unknown collection")
    return cursor


model("ListIterator", "hasPrevious")(lambda m, this: terms.gt(_known(m, this).index, 0))
model("ListIterator", "nextIndex")(lambda m, this: _known(m, this).index)
model("ListIterator", "previousIndex")(lambda m, this: terms.sub(_known(m, this).index, 1))


@model("ListIterator", "previous")
def _previous(m: Machine, this: Value) -> Value:
    cursor = _known(m, this)
    cursor.check(m)
    m.raise_if(terms.le(cursor.index, 0), NO_ELEMENT)
    index = terms.sub(cursor.index, 1)
    cursor.move(m, index, index)
    return lists.at(m, cursor.items, index)


def _last_returned(m: Machine, cursor: _Cursor) -> IntTerm:
    contents.backing(m, cursor.source)
    m.raise_if(contents.is_copied(cursor.source), UNSUPPORTED)
    if cursor.stale or m.proving:
        raise Unmodelled("a change through an iterator")
    last = number(m.field(cursor.ref, "$last"))
    m.raise_if(terms.lt(last, 0), "IllegalStateException")
    return last


@model("Iterator", "remove")
def _remove(m: Machine, this: Value) -> None:
    if class_of(this) is None:
        m.fail(UNSUPPORTED, "remove")
    cursor = _known(m, this)
    last = _last_returned(m, cursor)
    if cursor.live:
        send(m, "List.remove(int)", cursor.source, Int(last, INT))
        cursor.move(m, last, -1)
        return
    part = cursor.source.payload if isinstance(cursor.source, View) else "keys"
    if part == "values" or cursor.home.type.kind == "list":
        raise Unmodelled("removal through this iterator")
    key = lists.at(m, cursor.items, last)
    if part == "entries":
        key = m.split(key, lambda one: expect(one, Held).values[0])
    contents.discard(m, contents.own(cursor.home), key)
    cursor.move(m, cursor.index, -1)


@model("ListIterator", "set")
def _set(m: Machine, this: Value, value: Value) -> None:
    cursor = _known(m, this)
    send(m, "List.set(int,Object)", cursor.source, Int(_last_returned(m, cursor), INT), value)


@model("ListIterator", "add")
def _add(m: Machine, this: Value, value: Value) -> None:
    cursor = _known(m, this)
    contents.writable(m, cursor.source)
    m.raise_if(contents.is_copied(cursor.source), UNSUPPORTED)
    cursor.check(m)
    send(m, "List.add(int,Object)", cursor.source, Int(cursor.index, INT), value)
    cursor.move(m, terms.add(cursor.index, 1), -1)


@model("Iterator", "forEachRemaining")
def _for_each_remaining(m: Machine, this: Value, action: Value) -> None:
    while (more := m.settle(truth(protocols.has_next(m, this)))) is True:
        m.spend(1)
        send(m, "Consumer.accept(Object)", action, protocols.next_item(m, this))
    if more is not False:
        raise Unmodelled("an iterator of unknown length")
