"""How much of a higher order an array covers by the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from math import prod
from operator import and_
from random import Random

from covanalyze.arrays.oracle import Cells, Conflict, ValidityOracle
from covanalyze.arrays.validity import Validity

MAX_COUNTED = 20_000
SAMPLE_SIZE = 4_000


@dataclass(frozen=True, slots=True)
class IncidentalCoverage:
    """The share of the possible tuples of `order` that are covered. A sample only estimates it."""

    order: int
    share: float
    sampled: bool


def reach(
    sizes: Sequence[int],
    columns: Sequence[int],
    order: int,
    rows: Sequence[Cells],
    oracle: ValidityOracle,
) -> IncidentalCoverage | None:
    """Among `columns`. None if no tuple of this order is possible. Rows may be partial."""
    totals = [1] + [0] * order  # how many tuples there are of each length
    for column in columns:
        totals = [1, *(totals[n + 1] + totals[n] * sizes[column] for n in range(order))]
    sampled = totals[order] > MAX_COUNTED
    holders = [[0] * size for size in sizes]
    for number, row in enumerate(rows):
        for column, value in row:
            holders[column][value] |= 1 << number
    validity = Validity(sizes, oracle, Random(0))
    covered = possible = 0
    for cells, weight in (_sample if sampled else _every)(sizes, columns, order):
        held = reduce(and_, (holders[column][value] for column, value in cells))
        if held or not isinstance(validity.witness(cells), Conflict):
            possible += weight
            covered += weight if held else 0
    return IncidentalCoverage(order, covered / possible, sampled) if possible else None


def _every(sizes: Sequence[int], columns: Sequence[int], order: int) -> Iterator[tuple[Cells, int]]:
    for group in combinations(columns, order):
        for cells in product(*([(c, value) for value in range(sizes[c])] for c in group)):
            yield cells, 1


def _sample(
    sizes: Sequence[int], columns: Sequence[int], order: int
) -> Iterator[tuple[Cells, int]]:
    """Groups are drawn evenly, so a tuple stands for all those of its group."""
    random = Random(0)
    for _ in range(SAMPLE_SIZE):
        group = sorted(random.sample(columns, order))
        yield tuple((c, random.randrange(sizes[c])) for c in group), prod(sizes[c] for c in group)
