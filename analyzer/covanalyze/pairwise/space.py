"""A part of a model's rows, as columns for the array builder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from math import prod
from random import Random

from covanalyze.arrays.builder import Array, build_array
from covanalyze.arrays.oracle import Cells, Check, Conflict, Group, Row, ValidityOracle
from covanalyze.pairwise.constraints import Constraints
from covanalyze.pairwise.formulas import Formula, columns_of, conjuncts, evaluate
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm


@dataclass(frozen=True, slots=True)
class Unit:
    """One column of an array: a parameter or a sub-model, and the values it may take."""

    columns: Group
    choices: Sequence[tuple[int, ...]]

    @staticmethod
    def single(column: int, values: Iterable[int]) -> "Unit":
        return Unit((column,), [(value,) for value in values])

    def cells(self, choice: int) -> Iterator[tuple[int, int]]:
        return zip(self.columns, self.choices[choice], strict=True)


class Space(ValidityOracle):
    """The valid rows in which each unit takes one of its choices. Every parameter is in a unit.

    As an oracle it speaks of units and choices. `cover` speaks of the model's columns and values.
    """

    def __init__(self, constraints: Constraints, units: Sequence[Unit]) -> None:
        self.constraints = constraints
        self.units = units
        self.sizes = [len(unit.choices) for unit in units]
        self._places = [{choice: n for n, choice in enumerate(unit.choices)} for unit in units]
        self._cells = [[dict(unit.cells(n)) for n in range(len(unit.choices))] for unit in units]
        self._units_of: dict[int, list[int]] = {}
        for number, unit in enumerate(units):
            for column in unit.columns:
                self._units_of.setdefault(column, []).append(number)
        self.checks = list(self._checks())

    def cover(
        self,
        groups: Iterable[Group],
        seeds: Sequence[Cells],
        effort: float,
        random_seed: int,
        unwanted: Iterable[Cells] = (),
        start: Sequence[Row] = (),
    ) -> Array:
        """`groups` are of units. A seed gives a unit whole or not at all."""
        if 0 in self.sizes:
            return Array([], 0, [()], [])
        parameters = self.constraints.model.parameters
        weights = [
            [prod(parameters[c].values[v].weight for c, v in unit.cells(n)) for n in range(size)]
            for unit, size in zip(self.units, self.sizes, strict=True)
        ]
        array = build_array(
            self.sizes,
            groups,
            self,
            unwanted=map(self.inward, unwanted),
            seeds=[self.inward(seed) for seed in seeds],
            start=[[choice for _, choice in self.inward(enumerate(row))] for row in start],
            weights=weights if any(len(set(each)) > 1 for each in weights) else None,
            effort=effort,
            random_seed=random_seed,
        )
        return replace(
            array,
            rows=[[value for _, value in self.outward(enumerate(row))] for row in array.rows],
            impossible=[self.outward(cells) for cells in array.impossible],
            undecided=[self.outward(cells) for cells in array.undecided],
        )

    def shuffled(self, random: Random) -> "Space":
        """The same space with its choices in another order, where constructions give other rows."""
        units = [replace(u, choices=random.sample(u.choices, len(u.choices))) for u in self.units]
        return Space(self.constraints, units)

    def inward(self, cells: Iterable[tuple[int, int]]) -> Cells:
        values = dict(cells)
        return tuple(
            (number, self._places[number][tuple(values[column] for column in unit.columns)])
            for number, unit in enumerate(self.units)
            if unit.columns[0] in values
        )

    def outward(self, cells: Iterable[tuple[int, int]]) -> Cells:
        return tuple(sorted({cell for unit, n in cells for cell in self.units[unit].cells(n)}))

    def complete(self, cells: Cells) -> Row | Conflict:
        if self.constraints.broken_by(dict(self.outward(cells))):
            return Conflict(cells)
        held = [self.constraints.holds(self.units[unit].cells(n)) for unit, n in cells]
        answer = self.constraints.solve([self._confinement, *held])
        if answer.sat:
            return [n for _, n in self.inward(enumerate(self.constraints.row_of(answer)))]
        if not answer.unsat:
            return Conflict(cells, proved=False)
        return Conflict(
            tuple(c for c, term in zip(cells, held, strict=True) if term in answer.core)
        )

    @cached_property
    def _confinement(self) -> BoolTerm:
        sizes = self.constraints.model.sizes
        return terms.all_of(
            terms.any_of(self.constraints.holds(unit.cells(n)) for n in range(size))
            for unit, size in zip(self.units, self.sizes, strict=True)
            if size < prod(sizes[column] for column in unit.columns)
        )

    def _checks(self) -> Iterator[Check]:
        rules = [rule.formula for rule in self.constraints.rules]
        negatives = set(self.constraints.model.negatives)
        with_negatives = [
            unit
            for unit, size in zip(self.units, self.sizes, strict=True)
            if any(not negatives.isdisjoint(unit.cells(n)) for n in range(size))
        ]
        if len(with_negatives) > 1:
            rules.append(self.constraints.one_negative)
        for formula in (part for rule in rules for part in conjuncts(rule)):
            # A rule that names no parameter still has to be checked somewhere.
            units = tuple(sorted({self._units_of[c][0] for c in columns_of(formula)})) or (0,)
            yield Check(units, partial(self._satisfies, formula, units))
        overlaps = {pair for units in self._units_of.values() for pair in combinations(units, 2)}
        for pair in sorted(overlaps):
            yield Check(pair, partial(self._agree, pair))

    def _satisfies(self, formula: Formula, units: Group, choices: tuple[int, ...]) -> bool:
        cells: dict[int, int] = {}
        for unit, choice in zip(units, choices, strict=True):
            cells |= self._cells[unit][choice]
        return bool(evaluate(formula, cells))

    def _agree(self, units: Group, choices: tuple[int, ...]) -> bool:
        cells = self.outward(zip(units, choices, strict=True))
        return len(dict(cells)) == len(cells)
