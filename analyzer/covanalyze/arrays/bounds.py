"""How many rows any array must have."""

from collections.abc import Sequence
from math import comb, prod
from random import Random

import numpy as np

from covanalyze.arrays.constructions import binary_rows
from covanalyze.arrays.oracle import Cells
from covanalyze.arrays.tuples import Mask, TupleIndex

_MAX_TUPLES_COMPARED = 2_000
_CLIQUE_ATTEMPTS = 30


def lower_bound(index: TupleIndex, wanted: Mask, impossible: Sequence[Cells]) -> int:
    """Rows needed to hold the wanted tuples, given that no row holds any of `impossible`."""
    counts = index.count_by_group(wanted)
    bound = int(counts.max())
    if counts.sum() == index.total:
        return max(bound, _unconstrained(index))
    if 0 < counts.sum() <= _MAX_TUPLES_COMPARED:
        bound = max(bound, _exclusive_tuples(index, wanted, impossible))
    if bound < binary_rows(len(index.sizes)):
        bound = max(bound, _free_columns(index, wanted))
    return bound


def _free_columns(index: TupleIndex, wanted: Mask) -> int:
    """Columns whose first two values are wanted in every pairing need a two-valued array."""
    partners: list[set[int]] = [set() for _ in index.sizes]
    for group, start in zip(index.groups, index.offsets, strict=False):
        if len(group) == 2 and min(index.sizes[column] for column in group) > 1:
            second = start + index.sizes[group[1]]
            if wanted[start] and wanted[start + 1] and wanted[second] and wanted[second + 1]:
                partners[group[0]].add(group[1])
                partners[group[1]].add(group[0])
    chosen: set[int] = set()
    for column in sorted(range(len(partners)), key=lambda column: -len(partners[column])):
        if chosen <= partners[column]:
            chosen.add(column)
    return binary_rows(len(chosen)) if len(chosen) > 1 else 0


def _unconstrained(index: TupleIndex) -> int:
    """Fix the largest columns but two: the rest must still cover all pairs of two values each."""
    strength = index.strength
    used = [size for size, degree in zip(index.sizes, index.degree, strict=True) if degree]
    sizes = sorted((size for size in used if size > 1), reverse=True)
    full = {group for group in index.groups if len(group) == strength}
    full = {group for group in full if all(index.sizes[column] > 1 for column in group)}
    if not 2 <= strength <= len(sizes) or len(full) < comb(len(sizes), strength):
        return 0
    return prod(sizes[: strength - 2]) * binary_rows(len(sizes) - strength + 2)


def _exclusive_tuples(index: TupleIndex, wanted: Mask, impossible: Sequence[Cells]) -> int:
    """The size of a large set of tuples no two of which fit in one row."""
    first = np.cumsum([0, *index.sizes]).tolist()
    if first[-1] > _MAX_TUPLES_COMPARED:
        return 0
    column_of = np.repeat(np.arange(len(index.sizes)), index.sizes)
    clash = (column_of[:, None] == column_of) & ~np.eye(first[-1], dtype=np.bool_)
    for cells in impossible:
        if len(cells) == 2:
            one, other = (first[column] + value for column, value in cells)
            clash[one, other] = clash[other, one] = True
    tuples = [index.cells(number) for number in np.flatnonzero(wanted).tolist()]
    # A shorter tuple repeats its cells to fill its line.
    held = np.array(
        [[first[c] + v for c, v in (cells * index.strength)[: index.strength]] for cells in tuples]
    )
    against = clash[held].any(axis=1)
    exclusive = np.zeros((len(tuples), len(tuples)), np.bool_)
    for values in held.T:
        exclusive |= against[:, values]

    random, best = Random(0), 0
    for _ in range(_CLIQUE_ATTEMPTS):
        choice = random.randrange(len(tuples))
        candidates, size = np.flatnonzero(exclusive[choice]), 1
        among = exclusive[candidates][:, candidates]
        degrees, alive = among.sum(axis=1), np.ones(len(candidates), np.bool_)
        while alive.any():
            choice = int(np.where(alive, degrees, -1).argmax())
            degrees -= among[alive & ~among[choice]].sum(axis=0)
            alive &= among[choice]
            size += 1
        best = max(best, size)
    return best
