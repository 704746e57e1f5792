"""Boundary values: both sides of each ordering comparison, where that comparison is reached."""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from covanalyze.criteria.declared_limits import least_rows
from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Nearness, Route, at_rank, counts, in_singles, rank
from covanalyze.ir.nodes import Condition, Decision
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.nodes import FLOAT, BoolTerm, FloatTerm, Node
from covanalyze.symbolic.quantities import Measure, Measured, Scale, Ticks, measures
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import Float, Int, Value, options

_Number = Int | Float


def _moved(number: float, gap: int, single: bool) -> float:
    return at_rank(rank(number, single) + gap, single) if math.isfinite(number) else number


def _as_float(value: _Number) -> FloatTerm:
    return floats.from_int(value.term) if isinstance(value, Int) else value.term


def _apart(left: Value, right: Value, near: Nearness) -> BoolTerm | None:
    """None if these are not numbers of the kind that the boundary is about."""
    if not (isinstance(left, _Number) and isinstance(right, _Number)):
        return None
    if isinstance(left, Int) and isinstance(right, Int):
        return terms.eq(left.term, terms.add(right.term, near.gap)) if near.whole_numbers else None
    a, b, gap = _as_float(left), _as_float(right), near.gap
    if near.distance:
        return floats.eq(a, floats.add(b, near.distance)) if counts(left, right) else None
    if isinstance(b, Node):
        a, b, gap = b, a, -gap
    target = terms.computed(_moved, FLOAT, (b, gap, in_singles(left, right))) if gap else b
    return None if near.whole_numbers else floats.eq(a, target)


@dataclass(frozen=True)
class Borders(Goal):
    near: Nearness
    text: str
    line: int

    def met(self, route: Route) -> bool:
        return self.near in route.near

    def apart(self, left: Value, right: Value) -> BoolTerm | None:
        return _apart(left, right, self.near)

    def ways(self, trace: Trace) -> list[Way]:
        found = []
        for each in trace.by_decision.get(self.near.decision, ()):
            reading = each.readings[self.near.condition]
            if reading.sides is None:
                continue
            for left_guard, left in options(reading.sides[0]):
                for right_guard, right in options(reading.sides[1]):
                    apart = self.apart(left, right)
                    guard = terms.all_of([reading.ran, left_guard, right_guard])
                    guard = guard if apart is None else terms.and_(guard, apart)
                    found.append(Way(guard, (), each.summary, exact=apart is not None))
        return found

    def describe(self) -> Description:
        decision, condition = self.near[:2]
        return Description(
            "boundary", self.text, self.line, None, decision, condition, None, self.text
        )


@dataclass(frozen=True)
class MeasuredBorders(Borders):
    """For decimals and times. Two integers will do for two decimals, as a sum of nothing is 0."""

    scale: Scale

    def met(self, route: Route) -> bool:
        gap, rest = divmod(self.near.distance or 0, self.scale.one or 1)
        whole = Nearness(self.near.decision, self.near.condition, gap, True)
        return self.near in route.near or bool(self.scale.one and not rest and whole in route.near)

    def apart(self, left: Value, right: Value) -> BoolTerm | None:
        pair = measures(left, right)
        if (one := self.scale.one) and isinstance(left, Int) and isinstance(right, Int):
            pair = (
                Measure(self.scale, Ticks(left.term, one)),
                Measure(self.scale, Ticks(right.term, one)),
            )
        if pair is None or pair[0].scale is not self.scale:
            return None
        moved = pair[1].ticks.plus(Ticks.of(self.near.distance or 0, pair[1].ticks.unit))
        return terms.all_of([pair[0].finite, pair[1].finite, pair[0].ticks.compare("==", moved)])


def _operands(leaf: Condition) -> tuple[str, str]:
    """The source text on each side of the operator."""
    depth, text, operator = 0, leaf.text, leaf.operator or ""
    for at, char in enumerate(text):
        depth += (char in "([{") - (char in ")]}")
        before, after = text[:at], text[at + len(operator) :]
        alone = before[-1:] not in "<>-" and after[:1] not in "<>="
        if depth == 0 and alone and text.startswith(operator, at):
            return before.strip(), after.strip()
    return f"left side of {text}", "right side"


def _text(leaf: Condition, samples: list[tuple[_Number, _Number]], near: Nearness) -> str:
    """Such as `age = 17`, or `a = b + 1` where neither side is fixed."""
    names = _operands(leaf)
    for side, gap in (1, near.gap), (0, -near.gap):
        fixed = {sample[side].term for sample in samples}
        if len(fixed) == 1 and not isinstance(number := fixed.pop(), Node):
            if not (near.whole_numbers or counts(*samples[0])):
                return f"{names[1 - side]} = {_moved(number, gap, in_singles(*samples[0]))!r}"
            return f"{names[1 - side]} = {number + gap}"
    unit = "" if near.whole_numbers or near.distance else " ulp"
    offset = f" {'+' if near.gap > 0 else '-'} {abs(near.gap)}{unit}" if near.gap else ""
    return f"{names[0]} = {names[1]}{offset}"


def _samples(trace: Trace, decision: Decision, index: int) -> list[tuple[_Number, _Number]]:
    """The operands in each evaluation that compares numbers, taking each one's simplest type."""
    found = []
    for each in trace.by_decision.get(decision, ()):
        sides = each.readings[index].sides or ()
        numbers = [[one for _, one in options(side) if isinstance(one, _Number)] for side in sides]
        if sides and all(numbers):
            found.append((numbers[0][0], numbers[1][0]))
    return found


class _Measured(NamedTuple):
    """The operands of a comparison of decimals or times."""

    values: tuple[Value, Value]
    measures: tuple[Measure, Measure]


def _measured_samples(trace: Trace, decision: Decision, index: int) -> list[_Measured]:
    found = []
    for each in trace.by_decision.get(decision, ()):
        if sides := each.readings[index].sides:
            for (_, left), (_, right) in product(*map(options, sides)):
                found += [_Measured((left, right), pair)] if (pair := measures(left, right)) else []
    return [each for each in found if each.measures[0].scale is found[0].measures[0].scale]


def _measured_text(leaf: Condition, samples: list[_Measured], step: int, gap: int) -> str:
    """Such as `price = 49.99`, or `a = b + 0.01` where neither side is fixed."""
    names, (values, pair) = _operands(leaf), samples[0]
    for side, distance in (1, gap * step), (0, -gap * step):
        fixed = {each.measures[side].ticks.constant for each in samples}
        if len(fixed) == 1 and (ticks := fixed.pop()) is not None:
            value = values[side]
            if not isinstance(value, Measured):
                return f"{names[1 - side]} = {pair[0].scale.write_distance(ticks + distance)}"
            if text := value.write_moved(distance):
                return f"{names[1 - side]} = {text}"
    size = pair[0].scale.write_distance(abs(gap) * step)
    return f"{names[0]} = {names[1]}" + (f" {'+' if gap > 0 else '-'} {size}" if gap else "")


def _goals(
    trace: Trace, decision: Decision, index: int, leaf: Condition, three_value: bool
) -> list[Goal]:
    below = -1 if leaf.operator in (">=", "<") else 0
    gaps, line = range(below - three_value, below + 2 + three_value), leaf.span.line
    if measured := _measured_samples(trace, decision, index):
        scale = measured[0].measures[0].scale
        steps = [side.step for each in measured for side in each.measures if side.step]
        step = min(steps, default=scale.usual_step)
        wanted = [Nearness(decision, index, gap, False, gap * step) for gap in gaps]
        return [
            MeasuredBorders(near, _measured_text(leaf, measured, step, near.gap), line, scale)
            for near in wanted
        ]
    samples = _samples(trace, decision, index)
    if not samples:
        return []
    integers = all(isinstance(side, Int) for side in samples[0])
    by_ones = counts(*samples[0])
    wanted = [Nearness(decision, index, n, integers, n if by_ones and n else None) for n in gaps]
    return [Borders(near, _text(leaf, samples, near), line) for near in wanted]


def sides_of(oracle: Oracle, decision: Decision, index: int) -> list[Goal]:
    """The goals of one comparison."""
    about = decision, index, oracle.outline.conditions[decision][index], oracle.options.three_value
    return _goals(oracle.search_trace, *about) or _goals(oracle.proof_trace, *about)


def plan(oracle: Oracle) -> Plan:
    goals, passed_over = [], []
    for decision, leaves in oracle.outline.conditions.items():
        for index, leaf in enumerate(leaves):
            if not leaf.sides:
                continue
            sides = sides_of(oracle, decision, index)
            goals += sides
            if not sides and _may_run(oracle.proof_trace, decision, index):
                passed_over.append(leaf)
    oracle.settle(goals)
    # An audit has only the routes of existing tests, which need not show their arguments.
    edges = () if oracle.existing else oracle.reach_edges()
    least = least_rows([each for each in edges if oracle.status(each) == "covered"])
    return Plan([*edges, *goals], least=least, passed_over=passed_over)


def _may_run(trace: Trace, decision: Decision, index: int) -> bool:
    readings = (each.readings[index] for each in trace.by_decision.get(decision, ()))
    return trace.gap is not None or any(reading.ran is not False for reading in readings)
