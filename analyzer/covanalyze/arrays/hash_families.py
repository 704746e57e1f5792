"""Strength 3 and up over a finite field: a search for covering perfect hash families.

Each column gets a point in each of a few blocks, so that every `strength` columns are affinely
independent in some block. `linear_array` turns that into rows. The search space is tiny beside
that of the rows themselves.
"""

from itertools import combinations, count, product
from math import comb
from random import Random

import numpy as np

from covanalyze.arrays.constructions import linear_array, linear_rows
from covanalyze.arrays.fields import FiniteField, field_of_at_least
from covanalyze.arrays.oracle import Group
from covanalyze.arrays.tuples import Numbers

_MAX_POINTS = 1_000
_ENTRIES_PER_STEP = 3_000
_PRODUCTS_PER_STEP = 8


def hash_family_array(
    strength: int, columns: int, symbols: int, below: int, budget: float, random: Random
) -> Numbers | None:
    """The smallest array found with fewer than `below` rows."""
    field = field_of_at_least(symbols)
    if strength < 3 or columns <= strength or field.order ** (strength - 1) > _MAX_POINTS:
        return None
    most = next(n for n in count(1) if linear_rows(field.order, strength, n) >= below) - 1
    best = None
    for blocks in range(most, 1, -1):
        family = _Family(field, strength, columns, blocks, random)
        if not family.solve(budget):
            break
        best = family.points[family.choice]
        budget -= family.work
    return None if best is None else linear_array(field, best)


class _Family:
    def __init__(
        self, field: FiniteField, strength: int, columns: int, blocks: int, random: Random
    ) -> None:
        self.field = field
        self.random = random
        self.work = blocks * comb(columns, strength) * strength / _ENTRIES_PER_STEP
        self.points = np.array([(1, *p) for p in product(range(field.order), repeat=strength - 1)])
        self.sets = np.array(list(combinations(range(columns), strength)))
        self.sets_at = [np.flatnonzero((self.sets == c).any(axis=1)) for c in range(columns)]
        self.choice = np.array(
            [[random.randrange(len(self.points)) for _ in range(columns)] for _ in range(blocks)]
        )
        self.covers = np.array([self._independent(block, self.sets) for block in range(blocks)])
        self.weight = np.ones(len(self.sets), np.intp)

    def solve(self, budget: float) -> bool:
        cover_count = self.covers.sum(axis=0)
        while len(missing := np.flatnonzero(cover_count == 0)):
            if self.work >= budget:
                return False
            target = missing[self.random.randrange(len(missing))]
            self.weight[target] += 1
            column = self.random.choice(self.sets[target].tolist())
            touched = self.sets_at[column]
            options = [
                self._best_point(block, column, touched[cover_count[touched] == covers[touched]])
                for block, covers in enumerate(self.covers)
            ]
            _, _, block, self.choice[block, column] = max(options)
            cover_count[touched] -= self.covers[block, touched]
            self.covers[block, touched] = self._independent(block, self.sets[touched])
            cover_count[touched] += self.covers[block, touched]
            self.work += 2 + (len(self.sets) / 10 + len(touched) * 10) / _ENTRIES_PER_STEP
        return True

    def _best_point(self, block: int, column: int, needy: Numbers) -> tuple[int, float, int, int]:
        """Another point for the column, judged on the sets that no other block covers."""
        sets = self.sets[needy]
        others = sets[sets != column].reshape(len(sets), sets.shape[1] - 1)
        vectors = [self.points[self.choice[block, members]][:, None] for members in others.T]
        scores = self.weight[needy] @ (self._determinant([self.points[None], *vectors]) != 0)
        scores -= scores[self.choice[block, column]]
        scores[self.choice[block, column]] = scores.min() - 1
        ties = np.flatnonzero(scores == scores.max()).tolist()
        self.work += 2 + sets.size * len(self.points) / _ENTRIES_PER_STEP
        return int(scores.max()), self.random.random(), block, self.random.choice(ties)

    def _independent(self, block: int, sets: Numbers) -> Numbers:
        vectors = [self.points[self.choice[block, members]] for members in sets.T]
        return np.minimum(self._determinant(vectors), 1)

    def _determinant(self, vectors: list[Numbers]) -> Numbers:
        """Of many matrices at once, by minors from the last row up."""
        field, size = self.field, len(vectors)
        self.work += size * 2**size / _PRODUCTS_PER_STEP
        minors: dict[Group, Numbers] = {(at,): vectors[-1][..., at] for at in range(size)}
        for depth in range(2, size + 1):
            larger: dict[Group, Numbers] = {}
            for places in combinations(range(size), depth):
                total: Numbers = np.zeros((), np.intp)
                for position, place in enumerate(places):
                    minor = minors[places[:position] + places[position + 1 :]]
                    minor = field.negative[minor] if position % 2 else minor
                    total = field.plus[total, field.times[vectors[-depth][..., place], minor]]
                larger[places] = total
            minors = larger
        return minors[tuple(range(size))]
