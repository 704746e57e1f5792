"""Building a small covering array: the best of several starts, then local search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from covanalyze.arrays.bounds import lower_bound
from covanalyze.arrays.constructions import Construction, constructions
from covanalyze.arrays.draft import Draft
from covanalyze.arrays.greedy import add_pattern, add_seed, cover_the_rest
from covanalyze.arrays.hash_families import hash_family_array
from covanalyze.arrays.oracle import Cells, Group, Row, ValidityOracle
from covanalyze.arrays.search import shrink
from covanalyze.arrays.survey import survey
from covanalyze.arrays.symmetric import symmetric_array
from covanalyze.arrays.tuples import Mask, Numbers, TupleIndex
from covanalyze.arrays.validity import Validity

# Steps at effort 1. A small problem gets fewer: so many for each tuple.
_SEARCH_STEPS = 60_000
_PATIENCE_STEPS = 20_000
_PATIENCE_PER_TUPLE = 25
_STRUCTURE_STEPS = 24_000
_START_CELLS = 6_000  # filled in while completing constructions
# Local search takes about this much off a greedy array, so a structure must do better to matter.
_SEARCH_SHRINKS_TO = 0.9


@dataclass(frozen=True, slots=True)
class Array:
    """Valid rows that hold every wanted tuple but those that hold one of `impossible`, and those
    that are `undecided`. The first rows are the seeds, completed, in their order."""

    rows: list[Row]
    lower_bound: int
    impossible: list[Cells]  # each is proved, and has no cell to spare
    undecided: list[Cells]


def build_array(
    sizes: Sequence[int],
    groups: Iterable[Group],
    oracle: ValidityOracle | None = None,
    *,
    only: Iterable[Cells] | None = None,
    unwanted: Iterable[Cells] = (),
    seeds: Sequence[Cells] = (),
    start: Sequence[Row] = (),
    weights: Sequence[Sequence[int]] | None = None,
    effort: float = 1,
    random_seed: int = 0,
) -> Array:
    """Cover each combination of values in each group, such as `combinations(range(k), 2)`.

    A tuple that is not among `only`, or that holds one of `unwanted`, need not be covered, though
    rows may hold it. Each seed is part or all of a valid row. `weights[column][value]` steer the
    cells that coverage leaves free. `start` is an array for the same seeds to improve on, in
    place of the constructions. The same arguments give the same array.
    """
    index = TupleIndex(sizes, groups)
    validity = Validity(sizes, oracle, Random(random_seed))
    wanted = index.everything() if only is None else index.mask_of(only)
    for cells in unwanted:
        index.clear(wanted, cells)
    found = survey(index, validity, wanted)

    # Whole seeds never change, so they only take tuples off the list.
    wanted = found.possible.copy()
    whole = {n: [v for _, v in cells] for n, cells in enumerate(seeds) if len(cells) == len(sizes)}
    for row in whole.values():
        wanted[index.in_row(row)] = False
    partial = [cells for cells in seeds if len(cells) < len(sizes)]
    floor = max(lower_bound(index, wanted, found.impossible), len(partial))

    rows: list[Row] = []
    if floor:
        builder = _Builder(index, validity, wanted, partial, floor, effort)
        loose = [row for n, row in enumerate(start) if n not in whole]
        rows = builder.improve(loose) if loose else builder.build()
        if weights is not None:
            rows = builder.apply_weights(rows, weights)
    completed = iter(rows)
    rows = [whole.get(n) or next(completed) for n in range(len(seeds))]
    return Array(rows + sorted(completed), len(whole) + floor, found.impossible, found.undecided)


class _Builder:
    def __init__(
        self,
        index: TupleIndex,
        validity: Validity,
        wanted: Mask,
        seeds: Sequence[Cells],
        floor: int,
        effort: float,
    ) -> None:
        self.index = index
        self.validity = validity
        self.wanted = wanted
        self.seeds = seeds
        self.floor = floor
        self.effort = effort
        tuples = int(np.count_nonzero(wanted))
        self.patience = min(_PATIENCE_STEPS, _PATIENCE_PER_TUPLE * tuples) * effort
        self.best: Draft | None = None
        # Constructions serve the columns with the most values first.
        columns = [c for c, size in enumerate(index.sizes) if size > 1 and index.degree[c]]
        self.columns = sorted(columns, key=lambda column: -index.sizes[column])
        self.strength = min(index.strength, len(columns))

    @property
    def size(self) -> int:
        """The rows to beat."""
        return len(self.best.rows) if self.best else 2 * self.index.total + len(self.seeds) + 2

    def build(self) -> list[Row]:
        symbols = self.index.sizes[self.columns[0]] if self.columns else 1
        known = list(constructions(self.strength, len(self.columns), symbols))
        known.sort(key=lambda each: (each.rows, -each.columns))
        whole = next((each for each in known if each.columns >= len(self.columns)), None)
        if whole and whole.rows <= self.floor:
            known.remove(whole)
            self._start_from(whole.build())
        to_beat = self.size
        if self.size > self.floor:
            self._start_from(None)
            to_beat = min(to_beat, round(self.size * _SEARCH_SHRINKS_TO) + 1)
        self._try_constructions(known, to_beat)
        main = sum(self.index.sizes[column] >= symbols * 0.8 for column in self.columns)
        for find in (hash_family_array, symmetric_array):
            if self.size > self.floor and self.effort and main:
                budget = min(_STRUCTURE_STEPS * self.effort, 2 * self.patience)
                below = min(to_beat, self.size)
                array = find(self.strength, main, symbols, below, budget, self.validity.random)
                if array is not None:
                    self._start_from(array)
        return self._shrunk()

    def improve(self, rows: Sequence[Row]) -> list[Row]:
        """Search from these valid rows, whose first are the seeds, and from a greedy array."""
        self.best = Draft(self.index, self.wanted)
        for place, row in enumerate(rows):
            seed = self.seeds[place] if place < len(self.seeds) else ()
            self.best.add(row, frozenset(column for column, _ in seed))
        cover_the_rest(self.best, self.validity)
        improved = self._shrunk()
        if len(improved) == self.floor:
            return improved
        self.best = None
        self._start_from(None)
        return min(improved, self._shrunk(), key=len)

    def _shrunk(self) -> list[Row]:
        assert self.best is not None
        budget = _SEARCH_STEPS * self.effort
        return shrink(self.best, self.validity, self.floor, budget, self.patience)

    def _try_constructions(self, known: list[Construction], to_beat: int) -> None:
        """`known` is by ascending size. Completing one is slow, so the widest go first."""
        useful: list[Construction] = []
        for each in known:
            if each.rows <= to_beat and each.columns > (useful[-1].columns if useful else 0):
                useful.append(each)
        cells = 0
        for construction in reversed(useful):
            if self.floor < self.size > construction.rows and cells <= _START_CELLS * self.effort:
                cells += self.size * len(self.columns)
                self._start_from(construction.build())

    def _start_from(self, array: Numbers | None) -> None:
        """Complete the array's rows, or none, and keep the result if it is the smallest yet."""
        draft = Draft(self.index, self.wanted)
        for cells in self.seeds:
            add_seed(draft, self.validity, cells)
        if array is not None:
            sizes = self.index.sizes
            pattern = [
                tuple((c, v) for c, v in zip(self.columns, row, strict=False) if v < sizes[c])
                for row in array.tolist()
            ]
            add_pattern(draft, self.validity, pattern)
        if cover_the_rest(draft, self.validity, self.size if self.best else None):
            self.best = draft

    def apply_weights(self, rows: list[Row], weights: Sequence[Sequence[int]]) -> list[Row]:
        """Draw again, by weight, each cell that no tuple depends on."""
        draft = Draft(self.index, self.wanted)
        for row in rows:
            draft.add(row)
        weighted = [column for column, each in enumerate(weights) if len(set(each)) > 1]
        for place, row in enumerate(draft.rows):
            pinned = dict(self.seeds[place]) if place < len(self.seeds) else {}
            for column in weighted:
                if column in pinned or min(draft.price_values(place, column)) < 0:
                    continue
                trial = row.copy()
                values = range(len(weights[column]))
                [trial[column]] = self.validity.random.choices(values, weights[column])
                if self.validity.passes(trial, column) and self.validity.confirm(trial):
                    draft.replace(place, trial)
        return draft.rows
