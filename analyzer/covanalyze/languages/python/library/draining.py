"""Running through an iterable in one go: to its end, or until something is found."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.python.library import cursors, iteration
from covanalyze.languages.python.library.cursors import END, Cursor, Step
from covanalyze.languages.python.library.kinds import (
    INT,
    LIST,
    MISSING,
    STR,
    Range,
    View,
    boolean,
    class_of,
    integer,
    is_opaque,
    is_ref,
    scalar,
    string,
    term_of,
    tuple_from,
    tuple_of,
    whole,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Fields, Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    Int,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)


def _in_step(m: Machine, cursor: Value) -> list[Ref]:
    """In a search, the iterators at a known position that each step of the cursor moves on."""
    if m.mode != "find" or isinstance(cursor, Filtered):
        return []
    if isinstance(cursor, cursors.Cursor):
        return [ref for part in cursor.parts() for ref in _in_step(m, part)]
    cell = (
        m.state.cell(cursor) if isinstance(cursor, Ref) and iteration.is_iterator(cursor) else None
    )
    if not isinstance(cell, Fields) or scalar(cell.known["$position"]) is MISSING:
        return []
    assert isinstance(cursor, Ref)
    return [cursor, *_in_step(m, cell.known["$cursor"])]


def _step_again(
    m: Machine, test: BoolTerm, cursor: Value, position: int, iterators: list[Ref]
) -> cursors.Step:
    """Where `test` holds every earlier step was taken, so each iterator is as far as it can be.

    Saying so keeps their positions constant, which merging would not.
    """

    def again() -> cursors.Step:
        for iterator in iterators:
            furthest = terms.bounds(whole(m.field(iterator, "$position")))[1] or 0
            m.set_field(iterator, "$position", Int(furthest, iteration.POSITION))
        return iteration.advance(m, cursor, position)

    return (
        iteration.step_if(m, test, again)
        if iterators
        else iteration.advance_if(m, test, cursor, position)
    )


def scan(m: Machine, cursor: Value, visit: Callable[[Value], BoolTerm]) -> BoolTerm:
    """Give each item to `visit`, until that gives true. Did it?"""
    stopped: BoolTerm = False
    exists: BoolTerm = True
    uncertain, iterators = 0, _in_step(m, cursor)
    for position in range(MAX_LENGTH):
        m.spend(1)
        exists, item = _step_again(
            m, terms.and_(exists, terms.not_(stopped)), cursor, position, iterators
        )
        if exists is False:
            return stopped
        uncertain += isinstance(exists, Node)
        if uncertain > (4 if m.proving else 3 * iteration.SEARCHED_ITEMS):
            m.require(terms.not_(exists), "a sequence of unbounded length")
            return stopped
        stop = m.branch(exists, lambda: boolean(visit(item)), lambda: FALSE)  # noqa: B023
        stopped = terms.or_(stopped, term_of(stop))
    raise Unmodelled("a very long sequence")


def _range_items(m: Machine, numbers: Range) -> Items:
    length = numbers.length
    most = terms.bounds(length)[1]
    if isinstance(length, Node) and (most is None or most > 4 * iteration.SEARCHED_ITEMS):
        if m.mode != "find":
            return Items(length, (), Rest(m.unknowns.name(), INT))
        m.assume(terms.le(length, most := iteration.SEARCHED_ITEMS))
    assert most is not None
    if most > MAX_LENGTH:
        raise Unmodelled("a very long sequence")
    m.spend(most // 10)
    return Items(length, [integer(numbers.at(index)) for index in range(most)])


def _text_items(m: Machine, held: Str) -> Items:
    if held.name is not None:
        of = Type("int", "int", low=0, high=255) if held.type.name == "bytes" else STR
        return Items(held.length, (), Rest(m.unknowns.name(m.trace.cause_of(held.name)), of))
    m.spend(len(held.chars) // 10)
    if held.text is not None and held.type.name == "str":
        return Items.of([*map(string, held.text)])
    return Items(held.length, [iteration.character(held, code) for code in held.chars])


def drain(m: Machine, iterable: Value, ordered: bool = True, in_turn: bool = False) -> Items:
    """All the items. Python's own function may use each `in_turn`, before it asks for the next, as
    all do that take any order. A concrete run then stops at an exception after the first item."""
    if isinstance(iterable, Union):
        return _stepped(m, iteration.begin(m, iterable, ordered))
    if isinstance(iterable, Ref) and is_ref(iterable, "list"):
        return m.read(iterable, Items)
    if isinstance(iterable, Ref) and is_ref(iterable, "set"):
        return iteration.members(m, iterable, ordered)
    if isinstance(iterable, Ref) and is_ref(iterable, "dict"):
        return iteration.entries_listed(m, iterable, "keys")
    if isinstance(iterable, View):
        return iteration.entries_listed(m, iterable.of, iterable.part)
    if is_opaque(iterable):
        raise Unmodelled("iteration")
    cursor = iteration.begin(m, iterable, ordered)
    if isinstance(cursor, Tuple):
        return cursor.items
    if isinstance(cursor, Str):
        return _text_items(m, cursor)
    if isinstance(cursor, Range):
        return _range_items(m, cursor)
    if m.mode == "find" and isinstance(cursor, Ref) and iteration.is_iterator(cursor):
        inner = m.field(cursor, "$cursor")
        if isinstance(inner, Filtered):
            return _filtered(m, inner)
    return _stepped(m, cursor, in_turn or not ordered)


def _filtered(m: Machine, cursor: Filtered) -> Items:
    """Much smaller terms than stepping gives."""
    kept = []
    for exists, item in lists.present(_stepped(m, cursor.source)):
        keep = m.branch(exists, lambda: boolean(cursor.keeps(m, item)), lambda: FALSE)  # noqa: B023
        kept.append((term_of(keep), item))
    return lists.compact(kept)


def _stepped(m: Machine, cursor: Value, in_turn: bool = False) -> Items:
    slots: list[Value] = []
    length: IntTerm = 0
    exists: BoolTerm = True
    iterators = _in_step(m, cursor)
    while len(slots) <= MAX_LENGTH:
        m.spend(1)
        try:
            exists, item = _step_again(m, exists, cursor, len(slots), iterators)
        except PathEnded:
            if in_turn and slots and m.concrete and m.throws:
                raise Unsure(Cause("unmodelled", "an error inside an iterator", m.line)) from None
            raise
        if exists is False:
            return Items(length, slots)
        uncertain = len(slots) - (terms.bounds(length)[0] or 0)
        if uncertain > (2 if m.proving else 3 * iteration.SEARCHED_ITEMS):
            m.require(terms.not_(exists), "a sequence of unbounded length")
            return Items(length, slots)
        slots.append(item)
        length = terms.add(length, terms.ite(exists, 1, 0))
    raise Unmodelled("a very long sequence")


def unpack(m: Machine, value: Value, count: int, star: int | None = None) -> Value:
    if isinstance(value, Union):
        return m.split(value, lambda one: unpack(m, one, count, star))
    if is_opaque(value):
        each = [LIST if index == star else ANY for index in range(count)]
        return m.unknown("unpacking", [value], tuple_of(*each))
    if star is None and iteration.is_iterator(value):  # it may have no end
        value = iteration.over(m, cursors.Sliced(value, 0, count + 1))
    items = drain(m, value, ordered=False)
    wrong = terms.ne(items.length, count) if star is None else terms.lt(items.length, count - 1)
    m.raise_if(wrong, "ValueError")
    if is_ref(value, "set"):
        items = drain(m, value)
    if star is None:
        return tuple_from(*(lists.at(m, items, index) for index in range(count)))
    tail = terms.sub(items.length, count - star - 1)
    return tuple_from(
        *(lists.at(m, items, index) for index in range(star)),
        m.allocate(LIST, lists.window(m, items, star, tail)),
        *(lists.at(m, items, terms.add(tail, index)) for index in range(count - star - 1)),
    )


def spread(m: Machine, value: Value) -> list[Value]:
    if isinstance(value, Union):
        raise Unmodelled("* of a value whose type varies")
    items = drain(m, value)
    if isinstance(items.length, Node):
        raise Unmodelled("* of a sequence whose length varies")
    return list(items.slots)


def spread_keywords(m: Machine, value: Value) -> dict[str, Value]:
    if class_of(value) in (type(None), bool, int, float, str, list, tuple):
        m.fail("TypeError")
    if not isinstance(value, Ref) or not is_ref(value, "dict"):
        raise Unmodelled(f"** of {value.type.name}")
    keywords = {}
    for present, key, held in m.read(value, Entries).entries:
        if present is not True or class_of(key) is not str or getattr(key, "text", None) is None:
            raise Unmodelled("** of a dictionary whose keys vary")
        keywords[getattr(key, "text", "")] = held or NULL
    return keywords


class Filtered(Cursor, ABC):
    """Those items of the iterator `source` that it `keeps`."""

    source: Value

    @abstractmethod
    def keeps(self, m: Machine, item: Value) -> BoolTerm: ...

    def step(self, m: Machine, position: IntTerm) -> Step:
        found: list[tuple[BoolTerm, Value]] = []

        def visit(item: Value) -> BoolTerm:
            found.append((self.keeps(m, item), item))
            return found[-1][0]

        exists = scan(m, self.source, visit)
        kept = lists.compact(found)
        return (exists, kept.slots[0]) if kept.slots else END
