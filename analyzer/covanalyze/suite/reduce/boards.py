"""Fields that are like a board: sequences, perhaps nested, whose shape no call changes.

The board that a row assigns is a poor target as it stands. Most of its cells do not matter, and
those that do may hold a mark that no move makes: three `"a"` in a line only say "three alike".
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from covanalyze.ir.data import Datum

Address: TypeAlias = tuple[int, ...]

_SEQUENCES = ("tuple", "list", "array")
_MOST_CELLS = 64

# What one cell adds to the distance. A move on a spare cell counts as slight progress, since the
# other player has to move somewhere. A wrong mark blocks the way, unless every cell must be filled.
_EMPTY = 20.0
_BLOCKED = 25.0
_FILLED = 15.0
_STAND_IN = 1.0
_SPARE = -0.1
_LEFT_EMPTY = -0.05


def _cells(datum: Datum, address: Address = ()) -> Iterator[tuple[Address, Datum]]:
    if datum.type.kind in _SEQUENCES:
        for at, item in enumerate(datum.items):
            yield from _cells(item, (*address, at))
    else:
        yield address, datum


def with_cell(datum: Datum, address: Address, new: Datum) -> Datum:
    if not address:
        return new
    items = list(datum.items)
    items[address[0]] = with_cell(items[address[0]], address[1:], new)
    return replace(datum, items=tuple(items))


def is_board(wanted: Datum, initial: Datum) -> bool:
    own, first = dict(_cells(wanted)), dict(_cells(initial))
    cells = [*own.values(), *first.values()]
    is_plain = not any(it.items or it.fields or it.factory for it in cells)
    return is_plain and own.keys() == first.keys() and 1 < len(own) <= _MOST_CELLS


class Board:
    """`marks` are the cells in which the row's board differs from a new one."""

    def __init__(self, wanted: Datum, initial: Datum) -> None:
        self.initial = dict(_cells(initial))
        self.marks = {at: cell for at, cell in _cells(wanted) if cell != self.initial[at]}
        self._spare: set[Address] = set()

    def set_aside(self, address: Address) -> None:
        """The row does not need this mark."""
        del self.marks[address]
        self._spare.add(address)

    def distance(self, held: Datum) -> float:
        """The least, where any one mark on the board may stand for the commonest one wanted."""
        moves = {at: cell for at, cell in _cells(held) if cell != self.initial.get(at)}
        missing = _EMPTY * sum(at not in moves for at in self.marks)
        placed = [(mark, moves[at]) for at, mark in self.marks.items() if at in moves]
        others = [_SPARE if at in self._spare else _LEFT_EMPTY for at in moves.keys() - self.marks]
        elsewhere = sum(sorted(others)[: len(placed) + 1])
        if len(self.marks) == len(self.initial) or not placed:
            return elsewhere + missing + _FILLED * sum(mark != move for mark, move in placed)
        [(commonest, _)] = Counter(self.marks.values()).most_common(1)
        wrong = min(
            _STAND_IN * (other != commonest)
            + _BLOCKED
            * sum(move != (other if mark == commonest else mark) for mark, move in placed)
            for other in (commonest, *(move for _, move in placed))
        )
        return elsewhere + missing + wrong
