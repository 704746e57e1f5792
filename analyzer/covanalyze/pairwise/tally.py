"""Counting what rows cover, sharing no code with the search whose results it checks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from covanalyze.arrays.oracle import Cells, Group


@dataclass(slots=True)
class Tally:
    """Tuples with two negative values are in no count."""

    covered: int = 0
    excluded: int = 0
    missing: list[Cells] = field(default_factory=list)


def tally(
    sizes: Sequence[int],
    groups: Iterable[Group],
    rows: Sequence[Cells],
    excluded: Iterable[Cells],
    negatives: Iterable[tuple[int, int]] = (),
    needs_a_negative: Iterable[Cells] = (),
) -> Tally:
    """Rows may be partial. A tuple that holds one of `excluded` is not looked for.

    A tuple of positive values counts only in a row of positive values, where no error can mask
    it, unless it holds one of `needs_a_negative`.
    """
    holders = [[0] * size for size in sizes]  # a bit for each row
    for number, row in enumerate(rows):
        for column, value in row:
            holders[column][value] |= 1 << number
    negative, forbidden, excused = set(negatives), _Parts(excluded), _Parts(needs_a_negative)
    unmasked = -1
    for column, value in negative:
        unmasked &= ~holders[column][value]

    result = Tally()
    for group in groups:
        holding = [-1]
        for column in group:
            holding = [bits & more for bits in holding for more in holders[column]]
        tuples = product(*([(column, v) for v in range(sizes[column])] for column in group))
        for cells, bits in zip(tuples, holding, strict=True):
            if bits & unmasked:
                result.covered += 1
            elif (count := len(negative.intersection(cells))) > 1:
                continue
            elif bits and (count or excused.within(cells)):
                result.covered += 1
            elif forbidden.within(cells):
                result.excluded += 1
            else:
                result.missing.append(cells)
    return result


class _Parts:
    def __init__(self, parts: Iterable[Cells]) -> None:
        self._parts = set(parts)
        self._lengths = sorted({len(part) for part in self._parts})

    def within(self, cells: Cells) -> bool:
        return any(not self._parts.isdisjoint(combinations(cells, n)) for n in self._lengths)
