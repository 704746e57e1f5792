"""Basis paths: a largest linearly independent set of feasible paths.

A path is the vector of how often it takes each edge: each outcome of a decision or, unless
conditions are ignored, each value of a condition that runs.
"""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.path import Path, path_of, root_of, scope_of
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Route
from covanalyze.ir.nodes import Decision
from covanalyze.ir.walk import outcome_count
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.trace import Evaluation, Trace

# A decision, one of its conditions or None, and the outcome. None is the way in.
Edge = tuple[Decision, int | None, int] | None
_Vector = dict[Edge, Fraction]


def _edges(decision: Decision, conditions: int) -> list[Edge]:
    if conditions:
        return [(decision, index, outcome) for index in range(conditions) for outcome in (0, 1)]
    return [(decision, None, outcome) for outcome in range(outcome_count(decision))]


def _vector(route: Route, root: Path) -> Counter[Edge]:
    counts: Counter[Edge] = Counter([None])
    for decision, outcome, marks, _ in route.through(root.scope, root.marks):
        ran: list[Edge] = [
            (decision, at, int(mark == "F")) for at, mark in enumerate(marks) if mark in "TF"
        ]
        counts.update(ran or [(decision, None, outcome or 0)])
    return counts


def _taken(evaluation: Evaluation, condition: int | None, outcome: int) -> BoolTerm:
    if condition is None:
        return terms.and_(evaluation.reached, evaluation.outcomes[outcome])
    reading = evaluation.readings[condition]
    value = terms.not_(reading.value) if outcome else reading.value
    return terms.all_of([evaluation.reached, reading.ran, value])


@dataclass(frozen=True)
class Independent(Goal):
    """A route that does not crash, and that breaks one of the `laws`: weighted sums of edges that
    are zero for every path so far. `number` tells apart the places left in the basis."""

    laws: tuple[tuple[tuple[Edge, int], ...], ...]
    root: Path
    number: int = field(compare=False)

    def met(self, route: Route) -> bool:
        counts = _vector(route, self.root)
        broken = (sum(counts[edge] * weight for edge, weight in law) for law in self.laws)
        return route.whole and not route.crashed and any(broken)

    def ways(self, trace: Trace) -> list[Way]:
        looping = [each.summary for each in trace.evaluations if each.summary is not None]
        crashes = [guard for guard, _, origin in trace.exits if origin and origin.implicit]
        broken = terms.any_of(terms.ne(self._sum(trace, law), 0) for law in self.laws)
        exact = terms.and_(broken, terms.not_(terms.any_of(crashes)))
        return [Way(terms.any_of([exact, *looping]))]

    @staticmethod
    def _sum(trace: Trace, law: tuple[tuple[Edge, int], ...]) -> IntTerm:
        parts: list[IntTerm] = [weight for edge, weight in law if edge is None]
        for edge, weight in law:
            for each in trace.by_decision.get(edge[0], ()) if edge else ():
                assert edge is not None
                parts.append(terms.ite(_taken(each, *edge[1:]), weight, 0))
        return terms.total(parts)

    def describe(self) -> Description:
        label = f"independent path {self.number}"
        return Description("path", label, self.root.line, text=label)


class _Span:
    """Vectors in reduced row echelon form, by their pivots."""

    def __init__(self, edges: list[Edge]) -> None:
        self._edges = edges
        self._rows: dict[Edge, _Vector] = {}

    def add(self, counts: Counter[Edge]) -> bool:
        vector = {edge: Fraction(count) for edge, count in counts.items()}
        for pivot, row in self._rows.items():
            _subtract(vector, row, vector.get(pivot, Fraction()))
        if not vector:
            return False
        pivot = next(edge for edge in self._edges if edge in vector)
        vector = {edge: value / vector[pivot] for edge, value in vector.items()}
        for row in self._rows.values():
            _subtract(row, vector, row.get(pivot, Fraction()))
        self._rows[pivot] = vector
        return True

    def laws(self) -> tuple[tuple[tuple[Edge, int], ...], ...]:
        found = []
        for free in (edge for edge in self._edges if edge not in self._rows):
            law = {pivot: -row[free] for pivot, row in self._rows.items() if free in row}
            scale = lcm(*(weight.denominator for weight in law.values()))
            found.append(((free, scale), *((e, int(weight * scale)) for e, weight in law.items())))
        return tuple(found)


def _subtract(vector: _Vector, other: _Vector, times: Fraction) -> None:
    for edge, value in other.items() if times else ():
        vector[edge] = vector.get(edge, 0) - times * value
        if not vector[edge]:
            del vector[edge]


def plan(oracle: Oracle) -> Plan:
    root = root_of(oracle, scope_of(oracle))
    edges: list[Edge] = [None]
    cyclomatic = 1
    for decision, leaves in oracle.outline.conditions.items():
        if decision in root.scope:
            conditions = len(leaves) * root.marks
            edges += _edges(decision, conditions)
            cyclomatic += conditions or outcome_count(decision) - 1
    if root.marks:
        oracle.settle(values(oracle.outline))
    span = _Span(edges)
    found: list[Path] = []
    for route in oracle.existing:
        usable = route.whole and not route.crashed and len(found) < cyclomatic
        if usable and span.add(_vector(route, root)):
            found.append(path_of(route, root))
    wanted = Independent(span.laws(), root, len(found) + 1)
    while len(found) < cyclomatic and oracle.status(wanted) == "covered":
        for route in sorted(oracle.routes(wanted), key=lambda route: len(route.steps)):
            if len(found) < cyclomatic and span.add(_vector(route, root)):
                found.append(path_of(route, root))
        wanted = Independent(span.laws(), root, len(found) + 1)
    lacking = range(len(found) + 1, cyclomatic + 1)
    goals = [*found, *(Independent(wanted.laws, root, number) for number in lacking)]
    return Plan(goals, outcomes(oracle.outline), len(found), cyclomatic=cyclomatic)
