"""Composing a model's rows from arrays: one without negative values, and one for each of those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import prod

from covanalyze.arrays.builder import Array
from covanalyze.arrays.oracle import Cells, Group, Row
from covanalyze.pairwise.constraints import Constraints
from covanalyze.pairwise.groups import largest_only, mixed_groups, submodel_groups
from covanalyze.pairwise.space import Space, Unit


@dataclass(frozen=True, slots=True)
class Plan:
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


@dataclass(frozen=True, slots=True)
class Planner:
    constraints: Constraints
    groups: list[Group]
    order: int
    bundle_submodels: bool
    effort: float
    random_seed: int

    def plan(self, seeds: Sequence[Cells]) -> Plan:
        """Each seed fits a valid row: one with no negative value, unless the seed names one."""
        negatives = self.constraints.model.negatives
        if not negatives:
            return Plan(self._positive_rows(seeds), [])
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
        two_negatives = [pair for pair in combinations(negatives, 2) if pair[0][0] != pair[1][0]]
        whole = self._finish(whole_space(self.constraints), rows, two_negatives)
        bound = sum(array.lower_bound for array in arrays.values())  # no row is in two arrays
        positive = arrays[None]
        return Plan(replace(whole, lower_bound=bound), positive.impossible + positive.undecided)

    def _positive_rows(self, seeds: Sequence[Cells]) -> Array:
        space = positive_space(self.constraints)
        if self.bundle_submodels and self.constraints.model.submodels and 0 not in space.sizes:
            return self._bundled_rows(space, seeds)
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
        for column, parameter in enumerate(model.parameters):
            if column not in bundled:
                units.append(space.units[column])
                orders.append(parameter.order_under(self.order))
                bounds.append(1 if parameter.result else space.sizes[column])
        groups = mixed_groups(orders)
        outer = Space(self.constraints, units).cover(groups, seeds, self.effort, self.random_seed)
        bound = max(bounds)
        if not model.rules and not seeds and len(set(bundled)) == len(bundled):
            bound = max(prod(bounds[unit] for unit in group) for group in groups)
        # Rules or overlaps can leave a tuple possible only with a row that a sub-model lacks.
        return replace(self._finish(space, outer.rows), lower_bound=bound)

    def _finish(self, space: Space, rows: list[Row], unwanted: Iterable[Cells] = ()) -> Array:
        """The rows, and more for any required tuple that the space can hold and they do not."""
        fixed = [tuple(enumerate(row)) for row in rows]
        return space.cover(self.groups, fixed, self.effort / 4, self.random_seed, unwanted)
