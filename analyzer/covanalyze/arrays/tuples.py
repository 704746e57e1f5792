"""Numbering every combination of values that a set of column groups can hold."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import prod

import numpy as np
from numpy.typing import NDArray

from covanalyze.arrays.oracle import Cells, Group
from covanalyze.base.errors import InputError

MAX_GROUPS = 500_000
MAX_TUPLES = 10_000_000
MAX_ROWS = 100_000

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def refuse_past(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"the design needs more than the limit of {limit:,} {what}: "
            "lower --order, or split the model"
        )


class TupleIndex:
    """A tuple's number is its group's offset plus its values read as a mixed-radix number.

    One more group and one more tuple, both numbered last, pad the tables below into rectangles.
    That tuple is never wanted.
    """

    def __init__(self, sizes: Sequence[int], groups: Iterable[Group]) -> None:
        self.sizes = list(sizes)
        self.groups: list[Group] = []
        for group in groups:
            self.groups.append(group)
            refuse_past(MAX_GROUPS, len(self.groups), "sets of parameters")
        self.volumes = [prod(self.sizes[column] for column in group) for group in self.groups]
        self.offsets = [0, *accumulate(self.volumes)]
        self.total = self.offsets[-1]
        refuse_past(MAX_ROWS, max(self.volumes, default=0), "rows")
        refuse_past(MAX_TUPLES, self.total, "combinations")
        self.strength = max(map(len, self.groups), default=0)

        padding = len(self.groups)
        self._offsets = np.array(self.offsets, np.intp)
        self._columns = np.zeros((self.strength, padding + 1), np.intp)
        self._strides = np.zeros_like(self._columns)
        touching: list[list[tuple[int, int]]] = [[] for _ in self.sizes]
        for number, group in enumerate(self.groups):
            stride = self.volumes[number]
            for place, column in enumerate(group):
                stride //= self.sizes[column]
                self._columns[place, number] = column
                self._strides[place, number] = stride
                touching[column].append((number, stride))
        self.degree = [len(entries) for entries in touching]
        self.width = max(self.degree, default=0) or 1
        table = np.array(
            [entries + [(padding, 0)] * (self.width - len(entries)) for entries in touching],
            np.intp,
        ).reshape(len(self.sizes), self.width, 2)
        # For each column: its groups, and what one step of its value adds to their numbers.
        self.groups_at: Numbers = table[:, :, 0].copy()
        self.strides_at: Numbers = table[:, :, 1].copy()

    def everything(self) -> Mask:
        mask = np.ones(self.total + 1, np.bool_)
        mask[-1] = False
        return mask

    def mask_of(self, tuples: Iterable[Cells]) -> Mask:
        mask = np.zeros(self.total + 1, np.bool_)
        offsets = dict(zip(self.groups, self.offsets, strict=False))
        for cells in tuples:
            number = 0
            for column, value in cells:
                number = number * self.sizes[column] + value
            mask[offsets[tuple(column for column, _ in cells)] + number] = True
        return mask

    def in_row(self, row: Sequence[int]) -> Numbers:
        """The number of the tuple that the row holds, for each group."""
        values = np.asarray(row, np.intp)[self._columns]
        numbers: Numbers = (values * self._strides).sum(axis=0) + self._offsets
        return numbers

    def cells(self, number: int) -> Cells:
        group = bisect_right(self.offsets, number) - 1
        rest = number - self.offsets[group]
        cells = []
        for column in reversed(self.groups[group]):
            rest, value = divmod(rest, self.sizes[column])
            cells.append((column, value))
        return tuple(reversed(cells))

    def clear(self, mask: Mask, cells: Cells) -> None:
        """Take out of the mask every tuple that holds all of `cells`."""
        if not cells:
            mask[:] = False
            return
        values = dict(cells)
        first = cells[0][0]
        numbers = self.groups_at[first, : self.degree[first]]
        for column, _ in cells[1:]:
            numbers = numbers[(self._columns[:, numbers] == column).any(axis=0)]
        for number in numbers.tolist():
            group = self.groups[number]
            block = mask[self.offsets[number] : self.offsets[number + 1]]
            block.reshape([self.sizes[column] for column in group])[
                tuple(values.get(column, slice(None)) for column in group)
            ] = False

    def count_by_group(self, mask: Mask) -> Numbers:
        return np.add.reduceat(mask, self._offsets, dtype=np.intp)
