"""The way that one row goes through a function."""

import math
import struct
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from covanalyze.ir.nodes import Decision, Statement
from covanalyze.symbolic import floats
from covanalyze.symbolic.quantities import CountType, measures
from covanalyze.symbolic.trace import ConditionValue, Context, Trace
from covanalyze.symbolic.values import Float, Int, Value

# Sides further apart than this are on no boundary.
_NEAR = 2


class Step(NamedTuple):
    """One evaluation of a decision. `outcome` is None if it was cut short.

    `marks` has a character for each condition: `T` or `F` if it ran, `t` or `f` if it was skipped
    but would have had that value, `-` if it has no value, `?` if it was skipped and the value that
    it would have had is not known.
    """

    decision: Decision
    outcome: int | None
    marks: str = ""
    context: Context = ()


class Nearness(NamedTuple):
    """A comparison ran with its left side `gap` representable values above its right.

    Decimals and times have no next value. They lie `gap` steps apart, which is `distance` ticks.
    """

    decision: Decision
    condition: int
    gap: int
    whole_numbers: bool
    distance: int | None = None


@dataclass(frozen=True)
class Route:
    """A route is `whole` if it is known up to the function's end, and `crashed` if that end is an
    implicit exception. `iterations` are the contexts of the loop bodies entered.

    `edges` has the label of each input that has declared limits, and whether it is valid, provided
    that all other inputs are.
    """

    statements: frozenset[Statement]
    steps: tuple[Step, ...]
    iterations: frozenset[Context] = frozenset()
    whole: bool = True
    crashed: bool = False
    near: frozenset[Nearness] = frozenset()
    edges: frozenset[tuple[str, bool]] = frozenset()

    @cached_property
    def seen(self) -> dict[Decision, dict[tuple[int | None, str], None]]:
        """Each decision's distinct outcomes and marks, in the order met."""
        found: dict[Decision, dict[tuple[int | None, str], None]] = {}
        for step in self.steps:
            found.setdefault(step.decision, {})[step.outcome, step.marks] = None
        return found

    @cached_property
    def keys(self) -> frozenset[Hashable]:
        """Each statement run, and each decision with each outcome that it had."""
        return self.statements.union([step[:2] for step in self.steps])

    @cached_property
    def _views(self) -> dict[tuple[frozenset[Decision], bool], tuple[Step, ...]]:
        return {}

    def through(self, scope: frozenset[Decision], marks: bool) -> tuple[Step, ...]:
        """The steps that came to an outcome in these decisions, with or without their marks."""
        if (scope, marks) not in self._views:
            self._views[scope, marks] = tuple(
                step if marks else step._replace(marks="")
                for step in self.steps
                if step.outcome is not None and step.decision in scope
            )
        return self._views[scope, marks]


def _mark(reading: ConditionValue, finished: bool) -> str:
    if reading.ran is True:
        return "T" if reading.value is True else "F" if reading.value is False else "?"
    if reading.defined is False or not finished:
        return "-"
    if reading.defined is not True or not isinstance(reading.value, bool):
        return "?"
    return "t" if reading.value else "f"


def _format(single: bool) -> tuple[str, str]:
    return ("<f", "<i") if single else ("<d", "<q")


def rank(number: float, single: bool) -> int:
    """The position of a float among all floats, with zero at 0."""
    as_float, as_int = _format(single)
    size: int = struct.unpack(as_int, struct.pack(as_float, abs(number)))[0]
    return -size if number < 0 else size


def at_rank(position: int, single: bool) -> float:
    as_float, as_int = _format(single)
    return math.copysign(struct.unpack(as_float, struct.pack(as_int, abs(position)))[0], position)


def in_singles(left: Value, right: Value) -> bool:
    return all(side.type.single for side in (left, right) if isinstance(side, Float))


def counts(left: Value, right: Value) -> bool:
    return any(isinstance(side.type, CountType) for side in (left, right))


def _gap(left: Value, right: Value) -> int | None:
    if not (isinstance(left, Int | Float) and isinstance(right, Int | Float)):
        return None
    a, b = left.term, right.term
    if isinstance(a, int) and isinstance(b, int):
        return a - b
    if not (isinstance(a, int | float) and isinstance(b, int | float) and a == a and b == b):
        return None
    single = in_singles(left, right)
    try:
        return rank(float(a), single) - rank(float(b), single)
    except OverflowError:
        return None


def nearness(decision: Decision, condition: int, left: Value, right: Value) -> Nearness | None:
    if pair := measures(left, right):
        distance = pair[0].ticks.minus(pair[1].ticks).constant
        for step in pair[0].scale.steps if distance is not None else ():
            steps, rest = divmod(distance or 0, step)
            if abs(steps) <= _NEAR and not rest:
                return Nearness(decision, condition, steps, False, distance)
        return None
    gap = _gap(left, right)
    if gap and counts(left, right):
        a, b = (getattr(side, "term", 0) for side in (left, right))
        for steps in range(-_NEAR, _NEAR + 1):
            if steps and a == floats.add(floats.from_int(b) if type(b) is int else b, steps):
                return Nearness(decision, condition, steps, False, steps)
    if gap is None or abs(gap) > _NEAR:
        return None
    return Nearness(decision, condition, gap, isinstance(left, Int) and isinstance(right, Int))


def route_of(trace: Trace, whole: bool) -> Route:
    """The route of a concrete run."""
    steps, near = [], set()
    for each in trace.evaluations:
        taken = [index for index, way in enumerate(each.outcomes) if way is True]
        outcome = taken[0] if taken and each.reached is True else None
        marks = "".join([_mark(reading, outcome is not None) for reading in each.readings])
        steps.append(Step(each.decision, outcome, marks, each.context))
        for index, (_, _, _, sides) in enumerate(each.readings):
            if sides and (close := nearness(each.decision, index, *sides)):
                near.add(close)
    crashed = any(origin and origin.implicit for _, _, origin in trace.exits)
    statements, iterations = frozenset(trace.visits), frozenset(trace.iterations)
    invalid = {each.subject for breach in trace.breaches for each in breach.broken}
    edges = frozenset((label, not invalid) for label, it in trace.edges.items() if invalid <= {it})
    return Route(statements, tuple(steps), iterations, whole, crashed, frozenset(near), edges)
