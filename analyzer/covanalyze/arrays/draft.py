"""An array being worked on, with the tallies that price a change to it."""

from collections.abc import Sequence

import numpy as np

from covanalyze.arrays.oracle import Row
from covanalyze.arrays.tuples import Mask, Numbers, TupleIndex


class Draft:
    """Rows, and how many of them hold each tuple.

    A tuple's `weight` is 0 unless it is wanted. Its `gain` is its weight while no row holds it,
    and its `loss` is its weight while exactly one does; both are 0 otherwise.
    """

    def __init__(self, index: TupleIndex, wanted: Mask) -> None:
        self.index = index
        self.rows: list[Row] = []
        self.pinned: list[frozenset[int]] = []  # the columns of each row that may not change
        self.holders = [[0] * size for size in index.sizes]  # [column][value] -> a bit for each row
        self.weight = wanted.astype(np.int32)
        self.gain = self.weight.copy()
        self.loss = np.zeros_like(self.weight)
        self._count = np.zeros_like(self.weight)
        # [row, group] -> the tuple held. Narrow numbers only where memory matters: they are slower.
        kind = np.intp if index.total < 500_000 else np.int32
        self._held = np.zeros((16, len(index.groups) + 1), kind)

    def add(self, row: Row, pinned: frozenset[int] = frozenset()) -> int:
        place = len(self.rows)
        if place == len(self._held):
            self._held = np.concatenate([self._held, self._held[: place // 2]])
        self.rows.append(row.copy())
        self.pinned.append(pinned)
        self._toggle(place)
        self._held[place] = self.index.in_row(row)
        self._hold(self._held[place])
        return place

    def remove(self, place: int) -> list[int]:
        """Put the last row in this one's place. Returns the wanted tuples that were lost."""
        lost = self._release(self._held[place])
        last = len(self.rows) - 1
        self._toggle(place)
        if place != last:
            self._toggle(last)
            self.rows[place], self.pinned[place] = self.rows[last], self.pinned[last]
            self._held[place] = self._held[last]
            self._toggle(place)
        del self.rows[last], self.pinned[last]
        return lost

    def set(self, place: int, column: int, value: int) -> list[int]:
        """Change one cell. Returns the wanted tuples that were lost."""
        row, held, groups = self.rows[place], self._held[place], self.index.groups_at[column]
        old = held[groups]
        new = old + (value - row[column]) * self.index.strides_at[column]
        held[groups] = new
        self.holders[column][row[column]] ^= 1 << place
        self.holders[column][value] ^= 1 << place
        row[column] = value
        lost = self._release(old)
        self._hold(new)
        return lost

    def replace(self, place: int, row: Row) -> list[int]:
        """Change a row. Returns the wanted tuples that were lost, and maybe some regained since."""
        lost = []
        for column, value in enumerate(row):
            if value != self.rows[place][column]:
                lost += self.set(place, column, value)
        return lost

    def row_loss(self, place: int) -> int:
        return int(self.loss[self._held[place]].sum())

    def row_losses(self) -> Numbers:
        """How many wanted tuples each row alone holds."""
        losses: Numbers = (self.loss > 0)[self._held[: len(self.rows)]].sum(axis=1)
        return losses

    def price_values(self, place: int, column: int) -> list[int]:
        """What each value of one cell would gain, less what it would lose."""
        old = self._held[place, self.index.groups_at[column]]
        current = self.rows[place][column]
        steps = np.arange(-current, self.index.sizes[column] - current)
        prices = self.gain[old + steps[:, None] * self.index.strides_at[column]].sum(axis=1)
        prices -= self.loss[old].sum()
        prices[current] = 0
        return list(prices.tolist())

    def price_cells(self, moves: Sequence[tuple[int, int, int]]) -> list[int]:
        """The price of each (row, column, amount added to the value)."""
        table = np.array(moves)
        columns = table[:, 1]
        places = self.index.groups_at.take(columns, 0)
        places += table[:, :1] * self._held.shape[1]
        old = self._held.take(places)
        new = self.index.strides_at.take(columns, 0)
        new *= table[:, 2:]
        new += old
        return list((self.gain.take(new) - self.loss.take(old)).sum(axis=1).tolist())

    def price_rows(self, places: Sequence[int], rows: Sequence[Row]) -> list[int]:
        """The price of putting each of `rows` in its place."""
        steps = np.array(rows) - np.array([self.rows[place] for place in places])
        columns = np.flatnonzero(steps.any(axis=0))
        groups = self.index.groups_at[columns]
        # A group that holds several changed columns is priced once, at the last of its slots.
        slots = np.empty(self._held.shape[1], np.intp)
        slots[groups.ravel()] = np.arange(groups.size)
        shifts = np.zeros((len(rows), groups.size), np.intp)
        for column, at in zip(columns.tolist(), slots[groups], strict=True):
            shifts[:, at] += steps[:, column, None] * self.index.strides_at[column]
        old = self._held[np.array(places)[:, None], groups.ravel()]
        prices = (self.gain.take(old + shifts) - self.loss.take(old)) * (shifts != 0)
        return list(prices.sum(axis=1).tolist())

    def _toggle(self, place: int) -> None:
        for holders, value in zip(self.holders, self.rows[place], strict=True):
            holders[value] ^= 1 << place

    def _hold(self, tuples: Numbers) -> None:
        before = self._count[tuples]
        self._count[tuples] = before + 1
        self.loss[tuples] = self.gain[tuples]
        self.gain[tuples] = 0

    def _release(self, tuples: Numbers) -> list[int]:
        after = self._count[tuples] - 1
        self._count[tuples] = after
        lost = self.loss[tuples]
        self.gain[tuples] = lost
        self.loss[tuples] = self.weight[tuples] * (after == 1)
        return list(tuples[lost.nonzero()].tolist())
