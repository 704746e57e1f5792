"""Arrays with a cyclic symmetry, grown from a few starter rows.

Every starter is repeated under each rotation of the columns and each shift of the symbols, so it
is enough that the starters touch every orbit of tuples. That search is far smaller than one over
whole arrays, and so gets further.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb, exp, log, log1p
from random import Random

import numpy as np

from covanalyze.arrays.constructions import constructions
from covanalyze.arrays.tuples import Numbers, TupleIndex

_MAX_TUPLES = 200_000
_MAX_STARTERS = 4
_ENTRIES_PER_STEP = 8_000
_ATTEMPTS = 6  # how many hopeless shapes the budget pays for
_MAX_HARDNESS = 1.0


@dataclass(frozen=True, slots=True)
class _Shape:
    """The first `cycle` columns rotate, and the first `moving` symbols shift.

    `base` holds the rows that come with the starters' rows: they cover the tuples, such as those
    of fixed symbols alone, whose orbits are too short for a starter to be worth spending on.
    """

    columns: int
    cycle: int
    moving: int
    starters: int
    base: Numbers

    @property
    def rows(self) -> int:
        return self.starters * self.cycle * self.moving + len(self.base)


def symmetric_array(
    strength: int, columns: int, symbols: int, below: int, budget: float, random: Random
) -> Numbers | None:
    """The smallest array found with fewer than `below` rows."""
    if strength < 2 or columns <= strength + 1:
        return None
    if comb(columns + 1, strength) * symbols**strength > _MAX_TUPLES:
        return None
    best, allowance = None, budget / _ATTEMPTS
    shapes = _shapes(strength, columns, symbols)
    for shape in sorted(shapes, key=lambda shape: (-shape.rows, shape.starters)):
        if budget <= 0:
            break
        if shape.rows < below and _hardness(shape, strength, symbols) < _MAX_HARDNESS:
            search = _StarterSearch(shape, strength, symbols, random)
            if search.solve(min(allowance, budget)):
                best, below = search.develop()[:, :columns], shape.rows
            budget -= search.work
    return best


def _shapes(strength: int, columns: int, symbols: int) -> Iterator[_Shape]:
    for width in (columns, columns + 1):
        constant = np.repeat(np.arange(symbols)[:, None], width, axis=1)
        bases = [(symbols, constant), (symbols - 1, constant[-1:])]
        if strength == 2 and symbols > 4:
            binary = next(c for c in constructions(2, width, 2) if c.columns >= width).build()
            bases.append((symbols - 2, binary[:, :width] + symbols - 2))
        for moving, base in bases:
            for cycle in (width, width - 1):
                for starters in range(1, _MAX_STARTERS + 1):
                    yield _Shape(width, cycle, moving, starters, base)


def _hardness(shape: _Shape, strength: int, symbols: int) -> float:
    """The bits of luck that random starters would need, for each bit of freedom that they have."""
    rows = shape.rows - len(shape.base)
    if shape.rows < symbols**strength:
        return float("inf")
    tuples = comb(shape.columns, strength) * (symbols**strength - len(shape.base))
    luck = -tuples * log1p(-exp(-rows / symbols**strength))
    return float(luck / (rows * shape.columns * log(symbols)))


class _StarterSearch:
    def __init__(self, shape: _Shape, strength: int, symbols: int, random: Random) -> None:
        self.shape = shape
        self.symbols = symbols
        self.random = random
        self.next_column = np.arange(shape.columns)
        self.next_column[: shape.cycle] = np.roll(np.arange(shape.cycle), -1)
        self.next_symbol = np.arange(symbols)
        self.next_symbol[: shape.moving] = np.roll(np.arange(shape.moving), -1)
        groups = combinations(range(shape.columns), strength)
        self.index = TupleIndex([symbols] * shape.columns, groups)
        self.orbit = self._orbits(strength)
        self.weight = np.ones(self.orbit.max() + 1, np.intp)
        for row in shape.base.tolist():
            self.weight[self.orbit[self.index.in_row(row)]] = 0
        self.starters = np.array(
            [
                [random.randrange(symbols) for _ in range(shape.columns)]
                for _ in range(shape.starters)
            ]
        )
        self.work = 20 + self.index.total / 200

    def solve(self, budget: float) -> bool:
        """Make the best change of one cell, again and again; missed orbits gain weight."""
        index, starters, orbits = self.index, self.starters, len(self.weight)
        changed_at = np.full(starters.shape, -9)
        # Tallies of orbits are kept apart for each cell.
        cell_slots = np.arange(starters.size).reshape(*starters.shape, 1) * orbits
        strides = index.strides_at[:, None]
        step = 0
        while self.work < budget:
            step += 1
            held = np.array([index.in_row(row) for row in starters])
            count = np.bincount(self.orbit[held[:, :-1]].ravel(), minlength=orbits)
            missed = (count == 0) & (self.weight > 0)
            if not missed.any():
                return True
            self.weight += missed
            old = held[:, index.groups_at]
            through = np.bincount(
                (self.orbit[old] + cell_slots).ravel(), minlength=starters.size * orbits
            )
            # What is at stake in a cell: the orbits that would be missed without it.
            stakes = ((through.reshape(-1, orbits) == count) * self.weight).ravel()
            steps = np.arange(self.symbols) - starters[..., None]
            new = self.orbit[old[:, :, None] + steps[..., None] * strides]
            new.sort(axis=-1)
            worth = stakes[new + cell_slots[..., None]]
            worth[..., 1:] *= new[..., 1:] != new[..., :-1]  # an orbit counts once
            scores = worth.sum(axis=-1)
            scores -= np.take_along_axis(scores, starters[..., None], axis=-1)
            scores[(steps == 0) | (changed_at > step - 3)[..., None]] = scores.min() - 1
            choice = self.random.choice(np.flatnonzero(scores == scores.max()).tolist())
            cell, starters.flat[cell] = divmod(choice, self.symbols)
            changed_at.flat[cell] = step
            self.work += 2 + (3 * new.size + through.size) / _ENTRIES_PER_STEP
        return False

    def develop(self) -> Numbers:
        parts, rows = [self.shape.base], self.starters
        for _ in range(self.shape.cycle):
            rows = rows[:, self.next_column]
            for _ in range(self.shape.moving):
                rows = self.next_symbol[rows]
                parts.append(rows)
        return np.concatenate(parts)

    def _orbits(self, strength: int) -> Numbers:
        """The orbit of each tuple, numbered from 0. The padding has its own."""
        groups, volume = self.index.groups, self.symbols**strength
        places = self.symbols ** np.arange(strength)[::-1]
        values = np.arange(volume)[:, None] // places % self.symbols
        start = {group: number * volume for number, group in enumerate(groups)}
        shifted = (np.arange(len(groups)) * volume)[:, None] + self.next_symbol[values] @ places
        images = self.next_column[np.array(groups)]
        starts = np.array([start[tuple(sorted(image))] for image in images.tolist()])
        ranks = images.argsort(axis=1).argsort(axis=1)
        rotated = starts[:, None] + places[ranks] @ values.T
        least = np.arange(self.index.total)
        for image, period in ((shifted, self.shape.moving), (rotated, self.shape.cycle)):
            image = image.ravel()
            for _ in range(period.bit_length()):  # each round doubles the stretch of orbit seen
                least, image = np.minimum(least, least[image]), image[image]
        return np.unique(np.append(least, self.index.total), return_inverse=True)[1]
