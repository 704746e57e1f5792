"""What a `Ref` points to. Cells never change: a write replaces the cell.

A cell is closed when it lists all that it could hold. An open one, which proofs use for data of
any size, has `rest` instead. Asking an open cell for its contents raises `Unmodelled`, so a model
written for closed cells is sound without knowing of open ones.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from covanalyze.ir.types import Type
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import Unmodelled, Value


class Rest(NamedTuple):
    """Unknown contents. `name` identifies them, and `type` is that of an element or a value."""

    name: str
    type: Type


class Items:
    """A sequence. Slots at or past `length` hold garbage; a closed length fits the slots."""

    __slots__ = ("_slots", "length", "rest")

    def __init__(self, length: IntTerm, slots: Sequence[Value], rest: Rest | None = None) -> None:
        if rest is None:
            length = terms.clamp(length, 0, len(slots))
            slots = slots[: terms.bounds(length)[1]]
        self.length = length
        self._slots = tuple(slots)
        self.rest = rest

    @staticmethod
    def of(values: Sequence[Value]) -> "Items":
        return Items(len(values), values)

    @property
    def slots(self) -> tuple[Value, ...]:
        if self.rest is not None:
            raise Unmodelled("a sequence of unbounded length")
        return self._slots

    def parts(self) -> Iterable[Value]:
        return self._slots


class Entry(NamedTuple):
    present: BoolTerm
    key: Value
    value: Value


class Entries:
    """A map in insertion order, or a set with null values. The keys present are distinct."""

    __slots__ = ("_entries", "_size", "rest")

    def __init__(
        self, entries: Sequence[Entry], rest: Rest | None = None, size: IntTerm | None = None
    ) -> None:
        self._entries = tuple(entry for entry in entries if entry.present is not False)
        self.rest = rest
        self._size = size

    @property
    def entries(self) -> tuple[Entry, ...]:
        if self.rest is not None:
            raise Unmodelled("a collection of unbounded size")
        return self._entries

    @property
    def size(self) -> IntTerm:
        if self._size is None:
            self._size = terms.total(terms.ite(entry.present, 1, 0) for entry in self._entries)
        return self._size

    def parts(self) -> Iterable[Value]:
        return [value for entry in self._entries for value in (entry.key, entry.value)]


class Fields:
    """An object. With `rest` naming them, the fields not listed hold anything of their type."""

    __slots__ = ("known", "rest")

    def __init__(self, known: Mapping[str, Value], rest: str | None = None) -> None:
        self.known = known
        self.rest = rest

    def parts(self) -> Iterable[Value]:
        return self.known.values()


Cell: TypeAlias = Items | Entries | Fields
