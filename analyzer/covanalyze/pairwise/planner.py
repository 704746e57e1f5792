"""Composing a model's rows from arrays: one without negative values, and one for each of those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import prod
from random import Random

from covanalyze.arrays.builder import Array
from covanalyze.arrays.oracle import Cells, Group, Row
from covanalyze.pairwise.constraints import Constraints
from covanalyze.pairwise.groups import largest_only, mixed_groups, submodel_groups
from covanalyze.pairwise.space import Space, Unit

# Further tries at the rows of the sub-models, at effort 1: so many, and so many cells in all.
_BUNDLINGS = 24
_BUNDLING_CELLS = 12_000


@dataclass(frozen=True, slots=True)
class ArrayPlan:
    array: Array
    # What no row without a negative value can hold. Elsewhere, such a row must do the covering.
    needs_a_negative: list[Cells]


def whole_space(constraints: Constraints) -> Space:
    sizes = enumerate(constraints.model.sizes)
    return Space(constraints, [Unit.single(column, range(size)) for column, size in sizes])


def positive_space(constraints: Constraints) -> Space:
    units = [
        Unit.single(column, (n for n, value in enumerate(parameter.values) if not value.negative))
        for column, parameter in enumerate(constraints.model.parameters)
    ]
    return Space(constraints, units)


def _pairs_of(negatives: Sequence[tuple[int, int]]) -> list[Cells]:
    return [pair for pair in combinations(negatives, 2) if pair[0][0] != pair[1][0]]


@dataclass(frozen=True, slots=True)
class Planner:
    constraints: Constraints
    groups: list[Group]
    order: int
    bundle_submodels: bool
    effort: float
    random_seed: int

    def plan(self, seeds: Sequence[Cells]) -> ArrayPlan:
        """Each seed fits a valid row: one with no negative value, unless the seed names one."""
        negatives = self.constraints.model.negatives
        if not negatives:
            return ArrayPlan(self._positive_rows(seeds), [])
        places: dict[tuple[int, int] | None, list[int]] = {key: [] for key in (None, *negatives)}
        for place, seed in enumerate(seeds):
            places[next((cell for cell in seed if cell in places), None)].append(place)
        arrays = {
            negative: self._negative_rows(negative, own) if negative else self._positive_rows(own)
            for negative, at in places.items()
            for own in [[seeds[place] for place in at]]
        }
        seeded: dict[int, Row] = {}
        added: list[Row] = []
        for negative, array in arrays.items():
            seeded |= zip(places[negative], array.rows, strict=False)
            added += array.rows[len(places[negative]) :]
        rows = [seeded[place] for place in range(len(seeds))] + added
        # Rules can leave a tuple of positive values possible only beside a negative one.
        whole = self._finish(whole_space(self.constraints), rows, _pairs_of(negatives))
        positive = arrays.pop(None)
        bound = sum(array.lower_bound for array in arrays.values())  # no row is in two arrays
        if len(whole.rows) > len(rows):
            shared = self._share_negative_rows(whole.rows, seeds)
            whole = replace(whole, rows=min(whole.rows, shared.rows, key=len))
            if not positive.undecided:
                bound = max(bound, shared.lower_bound - len(positive.rows))
        whole = replace(whole, lower_bound=positive.lower_bound + bound)
        return ArrayPlan(whole, positive.impossible + positive.undecided)

    def _share_negative_rows(self, rows: list[Row], seeds: Sequence[Cells]) -> Array:
        """Search all the negative rows at once, so that they share out what only they can hold.

        `rows` are complete: the seeds, the other positive rows, which stay, and the negative ones.
        """
        negatives = self.constraints.model.negatives

        def negative_of(row: Row) -> tuple[int, int] | None:
            return next(((c, value) for c, value in negatives if row[c] == value), None)

        fixed = [
            seeds[place] if negative_of(row) else tuple(enumerate(row))
            for place, row in enumerate(rows)
            if place < len(seeds) or not negative_of(row)
        ]
        array = whole_space(self.constraints).cover(
            self.groups, fixed, self.effort / 2, self.random_seed, _pairs_of(negatives), rows
        )
        added = sorted(array.rows[len(fixed) :], key=lambda row: negative_of(row) or ())
        return replace(array, rows=array.rows[: len(fixed)] + added)

    def _positive_rows(self, seeds: Sequence[Cells]) -> Array:
        space = positive_space(self.constraints)
        if self.bundle_submodels and self.constraints.model.submodels and 0 not in space.sizes:
            return self._best_bundling(space, seeds)
        return space.cover(self.groups, seeds, self.effort, self.random_seed)

    def _negative_rows(self, negative: tuple[int, int], seeds: Sequence[Cells]) -> Array:
        column, value = negative
        units = list(positive_space(self.constraints).units)
        units[column] = Unit.single(column, [value])
        partners = [tuple(c for c in g if c != column) or g for g in self.groups if column in g]
        # Many negative values share the effort of a few.
        effort = self.effort * min(1, 3 / len(self.constraints.model.negatives))
        space = Space(self.constraints, units)
        return space.cover(largest_only(partners), seeds, effort, self.random_seed)

    def _best_bundling(self, space: Space, seeds: Sequence[Cells]) -> Array:
        """Under rules or overlaps, the size depends on which rows each sub-model was given."""
        model = self.constraints.model
        best = self._bundled_rows(space, seeds)
        bundled = [column for submodel in model.submodels for column in submodel.columns]
        if not best.rows or (not model.rules and len(set(bundled)) == len(bundled)):
            return best
        cost = len(best.rows) * len(model.parameters)
        for attempt in range(1, int(self.effort * min(_BUNDLINGS, _BUNDLING_CELLS / cost)) + 1):
            if len(best.rows) <= best.lower_bound:
                break
            hasty = replace(self, effort=self.effort / 50, random_seed=self.random_seed + attempt)
            other = hasty._bundled_rows(space.shuffled(Random(hasty.random_seed)), seeds)
            best = min(best, other, key=lambda each: len(each.rows))
        return best

    def _bundled_rows(self, space: Space, seeds: Sequence[Cells]) -> Array:
        """PICT's two levels: the rows of each sub-model become the values of one parameter."""
        model = self.constraints.model
        effort = self.effort * min(1, 2 / len(model.submodels))
        units, orders, bounds = [], [], []
        for submodel in model.submodels:
            groups = submodel_groups(submodel, self.order)
            inner = space.cover(groups, seeds, effort, self.random_seed)
            parts = [tuple(row[column] for column in submodel.columns) for row in inner.rows]
            seeds = [
                tuple(sorted({*seed, *zip(submodel.columns, part, strict=True)}))
                for seed, part in zip(seeds, parts, strict=False)
            ]
            units.append(Unit(submodel.columns, sorted(set(parts))))
            orders.append(self.order)
            bounds.append(inner.lower_bound)
        bundled = [column for unit in units for column in unit.columns]
        for column, order in enumerate(model.orders(self.order)):
            if column not in bundled:
                units.append(space.units[column])
                orders.append(order)
                bounds.append(1 if not order or model.rules else space.sizes[column])
        groups = mixed_groups(orders)
        outer = Space(self.constraints, units).cover(groups, seeds, self.effort, self.random_seed)
        bound = max(bounds)
        if not model.rules and not seeds and len(set(bundled)) == len(bundled):
            bound = max(prod(bounds[unit] for unit in group) for group in groups)
        # Rules or overlaps can leave a tuple possible only with a row that a sub-model lacks.
        whole = self._finish(space, outer.rows)
        used = (len({row[column] for row in whole.rows}) for column in model.inputs)
        return replace(whole, lower_bound=max(bound, *used))

    def _finish(self, space: Space, rows: list[Row], unwanted: Iterable[Cells] = ()) -> Array:
        """The rows, and more for any required tuple that the space can hold and they do not."""
        fixed = [tuple(enumerate(row)) for row in rows]
        return space.cover(self.groups, fixed, self.effort / 4, self.random_seed, unwanted)
