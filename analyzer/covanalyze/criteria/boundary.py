"""Boundary values: both sides of each ordering comparison, where that comparison is reached."""

import math
from dataclasses import dataclass

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Nearness, Route, at_rank, in_singles, rank
from covanalyze.ir.nodes import Condition, Decision
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.nodes import FLOAT, BoolTerm, FloatTerm, Node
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

    def ways(self, trace: Trace) -> list[Way]:
        found = []
        for each in trace.by_decision.get(self.near.decision, ()):
            reading = each.readings[self.near.condition]
            if reading.sides is None:
                continue
            for left_guard, left in options(reading.sides[0]):
                for right_guard, right in options(reading.sides[1]):
                    apart = _apart(left, right, self.near)
                    guard = terms.all_of([reading.ran, left_guard, right_guard])
                    guard = guard if apart is None else terms.and_(guard, apart)
                    found.append(Way(guard, (), each.summary, exact=apart is not None))
        return found

    def describe(self) -> Description:
        decision, condition = self.near[:2]
        return Description(
            "boundary", self.text, self.line, None, decision, condition, None, self.text
        )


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
            if not near.whole_numbers:
                return f"{names[1 - side]} = {_moved(number, gap, in_singles(*samples[0]))!r}"
            return f"{names[1 - side]} = {number + gap}"
    unit = "" if near.whole_numbers else " ulp"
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


def _goals(oracle: Oracle, decision: Decision, index: int, leaf: Condition) -> list[Goal]:
    samples = _samples(oracle.search_trace, decision, index)
    samples = samples or _samples(oracle.proof_trace, decision, index)
    if not samples:
        return []
    below = -1 if leaf.operator in (">=", "<") else 0
    extra = int(oracle.options.three_value)
    integers = all(isinstance(side, Int) for side in samples[0])
    wanted = [
        Nearness(decision, index, gap, integers) for gap in range(below - extra, below + 2 + extra)
    ]
    return [Borders(near, _text(leaf, samples, near), leaf.span.line) for near in wanted]


def plan(oracle: Oracle) -> Plan:
    goals, passed_over = [], []
    for decision, leaves in oracle.outline.conditions.items():
        for index, leaf in enumerate(leaves):
            sides = _goals(oracle, decision, index, leaf) if leaf.sides else None
            goals += sides or []
            if sides == [] and _may_run(oracle.proof_trace, decision, index):
                passed_over.append(leaf)
    oracle.settle(goals)
    return Plan(goals, passed_over=passed_over)


def _may_run(trace: Trace, decision: Decision, index: int) -> bool:
    readings = (each.readings[index] for each in trace.by_decision.get(decision, ()))
    return trace.gap is not None or any(reading.ran is not False for reading in readings)
