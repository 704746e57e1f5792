"""Lazy sequences: what `enumerate`, `zip`, `map` and their like run through.

A cursor never changes. Whoever runs through it asks for positions 0, 1, 2... once each, so it may
draw on an iterator, which ignores the position.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from covanalyze.ir.types import ANY, Type
from covanalyze.languages.python.library import iteration, protocols
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import TUPLE, Made, integer, tuple_from
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Cell, Entries, Entry, Items
from covanalyze.symbolic.collections import lists, maps
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Ref, Tuple, Unmodelled, Value

# Whether there is another item, and the item if so.
Step: TypeAlias = tuple[BoolTerm, Value]
END: Step = (False, NULL)


class Cursor(Made):
    type = Type("code", "iterator")
    held: Sequence[Value] = ()

    def step(self, m: Machine, position: IntTerm) -> Step:
        raise Unmodelled("an iterator that a library function has used")

    def parts(self) -> Sequence[Value]:
        return self.held


def item_at(m: Machine, items: Items, position: IntTerm) -> Step:
    exists = terms.lt(position, items.length)
    return END if exists is False else (exists, lists.at(m, items, position))


class Watched(Cursor):
    """Items worked out ahead of time, which hold as long as their `sources` do not change."""

    def __init__(self, items: Items | Cursor, sources: Mapping[Ref, Cell | None]) -> None:
        self._items = Tuple(items, TUPLE) if isinstance(items, Items) else items
        self._sources = sources
        self.held = [self._items, *sources]

    def step(self, m: Machine, position: IntTerm) -> Step:
        if any(m.state.cell(ref) is not cell for ref, cell in self._sources.items()):
            raise Unmodelled("a collection that changes while it is run through")
        return iteration.advance(m, self._items, position)


def entry_part(entry: Entry, part: str) -> Value:
    if part == "items":
        return tuple_from(entry.key, entry.value)
    return entry.key if part == "keys" else entry.value


class OverEntries(Cursor):
    """The keys, values or items of a dictionary, or the members of a set."""

    def __init__(self, m: Machine, ref: Ref, part: str) -> None:
        self._ref, self._part = ref, part
        self._cell = m.read(ref, Entries)
        self._items = iteration.entries_listed(m, ref, part)
        self.held = [ref]

    def step(self, m: Machine, position: IntTerm) -> Step:
        now, items = m.read(self._ref, Entries), self._items
        if now is not self._cell:
            m.raise_if(terms.ne(now.size, self._cell.size), "RuntimeError")
            pairs = zip(now.entries, self._cell.entries, strict=False)
            if not all(a.key is b.key for a, b in pairs) and m.mode != "find":
                raise Unmodelled("a collection that changes while it is run through")
            if m.proving and len(now.entries) != len(self._cell.entries):
                raise Unmodelled("a collection that changes while it is run through")
            if self._part != "keys":
                m.spend(len(now.entries) // 10)
                items = maps.listed(now, lambda entry: entry_part(entry, self._part))
        return item_at(m, items, position)


class Backwards(Cursor):
    """`reversed` of a list, which sees the list as it is at each step."""

    def __init__(self, m: Machine, ref: Ref) -> None:
        self._ref = ref
        self._last = terms.sub(m.read(ref, Items).length, 1)
        self.held = [ref]

    def step(self, m: Machine, position: IntTerm) -> Step:
        index = terms.sub(self._last, position)
        if (inside := terms.ge(index, 0)) is False:
            return END
        exists, item = item_at(m, m.read(self._ref, Items), index)
        return terms.and_(inside, exists), item


class Numbered(Cursor):
    def __init__(self, source: Value, start: IntTerm) -> None:
        self.held = [source]
        self._start = start

    def step(self, m: Machine, position: IntTerm) -> Step:
        exists, item = iteration.advance(m, self.held[0], position)
        return exists, tuple_from(integer(terms.add(self._start, position)), item)


class Counting(Cursor):
    """`itertools.count` over integers."""

    def __init__(self, start: IntTerm, step: IntTerm) -> None:
        self._start, self._step = start, step

    def step(self, m: Machine, position: IntTerm) -> Step:
        return True, integer(terms.add(self._start, terms.mul(position, self._step)))


class Cycling(Cursor):
    """The items over and over: `times` of them in all, or without end."""

    def __init__(self, items: Items, times: IntTerm | None = None) -> None:
        self._items, self._times = items, times
        self.held = list(items.parts())

    def step(self, m: Machine, position: IntTerm) -> Step:
        exists, item = item_at(m, self._items, terms.floor_mod(position, self._items.length))
        return terms.and_(exists, self._times is None or terms.lt(position, self._times)), item


class Sliced(Cursor):
    """`itertools.islice` in steps of one. `source` is an iterator."""

    def __init__(self, source: Value, start: int, stop: IntTerm | None) -> None:
        self.held = [source]
        self._start, self._stop = start, stop

    def step(self, m: Machine, position: IntTerm) -> Step:
        for _ in range(self._start if terms.eq(position, 0) is not False else 0):
            m.spend(1)
            iteration.advance_if(m, terms.eq(position, 0), self.held[0], 0)
        wanted = self._stop is None or terms.lt(terms.add(position, self._start), self._stop)
        return iteration.advance_if(m, wanted, self.held[0], 0)


class Asking(Cursor):
    """Runs through an object of the user's by its `__next__`, or else by its `__getitem__`."""

    def __init__(self, m: Machine, source: Value, by_index: bool = False) -> None:
        objects(m).get_attribute(m, source, "__getitem__" if by_index else "__next__")  # or give up
        self.held = [source]
        self._by_index = by_index

    def step(self, m: Machine, position: IntTerm) -> Step:
        method, args = ("__getitem__", [integer(position)]) if self._by_index else ("__next__", [])

        def ask() -> Value:
            if item := protocols.special(m, self.held[0], method, *args):
                return item
            raise Unmodelled(f"iteration over {self.held[0].type.name}")

        return iteration.step_until(m, ask, IndexError if self._by_index else StopIteration)


class Unseen(Cursor):
    """Runs through a value of which nothing is known. Each step may do anything."""

    def __init__(self, source: Value) -> None:
        self.held = [source]

    def step(self, m: Machine, position: IntTerm) -> Step:
        item = m.unknown("iteration", self.held, ANY)
        return m.unknown_truth((item, "exists"), getattr(item, "name", None)), item
