"""A function's conditions as factors, and the goal that one row gives several of them a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import NamedTuple

from covanalyze.arrays.oracle import Cells
from covanalyze.criteria.branch import Takes
from covanalyze.criteria.condition import Holds
from covanalyze.criteria.goals import Claim, Description, Goal, Way
from covanalyze.criteria.logic import has_value, step_label, step_of
from covanalyze.criteria.plan import Oracle
from covanalyze.criteria.route import Route, Step
from covanalyze.ir.nodes import Decision
from covanalyze.ir.walk import conditions, outcome_count
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class _HoldAtOnce(Goal):
    """Conditions of one decision have these values in one and the same evaluation."""

    decision: Decision
    values: tuple[tuple[int, bool], ...]

    def met(self, route: Route) -> bool:
        return any(
            all(marks[index] in ("Tt" if value else "Ff") for index, value in self.values)
            for _, marks in route.seen.get(self.decision, ())
        )

    def ways(self, trace: Trace) -> list[Way]:
        found = []
        for each in trace.by_decision.get(self.decision, ()):
            readings = [each.readings[index] for index, _ in self.values]
            # Those that ran count even if a later condition then raised.
            ran = [reading._replace(defined=True) for reading in readings]
            all_ran = terms.all_of(reading.ran for reading in readings)
            for guard, taken in (all_ran, ran), (each.reached, readings):
                claims = (
                    Claim(each, index, value, has_value(reading, value))
                    for (index, value), reading in zip(self.values, taken, strict=True)
                )
                found.append(Way(guard, tuple(claims), each.summary))
        return found

    def describe(self) -> Description:
        leaves, values = conditions(self.decision.logic), dict(self.values)
        marks = "".join("FT"[values[at]] if at in values else "?" for at in range(len(leaves)))
        label = ", ".join(f"{leaves[at].text}: {marks[at]}" for at in values)
        step = step_of(self.decision, marks) if len(leaves) == 1 else Step(self.decision, None)
        line = leaves[self.values[0][0]].span.line
        return Description("combination", label, line, steps=(step._replace(marks=marks),))


_Part = _HoldAtOnce | Takes


def _decision(part: _Part) -> Decision:
    return part.step.decision if isinstance(part, Takes) else part.decision


@dataclass(frozen=True)
class Together(Goal):
    """One row meets every part. Each is about another decision, so in a loop the parts may be met
    in different iterations."""

    parts: tuple[_Part, ...]

    @cached_property
    def _hash(self) -> int:
        return hash(self.parts)

    def __hash__(self) -> int:  # the search looks up thousands of these, again and again
        return self._hash

    def met(self, route: Route) -> bool:
        return all(part.met(route) for part in self.parts)

    def _latest(self, trace: Trace) -> _Part | None:
        """The part whose evaluations follow all the others'.

        A proof's arbitrary iteration can be the real one that meets this part. For an earlier
        part it cannot: what comes later may need it to be another, such as the last.
        """
        places = [
            [
                trace.positions[decision, each.context]
                for each in trace.by_decision.get(decision, ())
            ]
            for decision in map(_decision, self.parts)
        ]
        *earlier, last = sorted(range(len(places)), key=lambda at: places[at][-1:])
        follows = all(places[at][-1:] < places[last][:1] for at in earlier)
        return self.parts[last] if follows else None

    def ways(self, trace: Trace) -> list[Way]:
        latest = self._latest(trace)
        choices = [
            [
                way if part is latest or way.summary is None else Way(way.summary)
                for way in part.ways(trace)
                if way.guard is not False
            ]
            for part in self.parts
        ]
        return [
            Way(
                chosen[-1].guard,
                tuple(claim for way in chosen for claim in way.claims),
                beside=tuple(way.guard for way in chosen[:-1]),
            )
            for chosen in product(*choices)
        ]

    # These three say what `ways` does, without multiplying the iterations of one part by another's.

    def term(self, trace: Trace) -> BoolTerm:
        latest = self._latest(trace)
        return terms.all_of(
            part.term(trace) if part is latest else part.joint_term(trace) for part in self.parts
        )

    def exact_term(self, trace: Trace) -> BoolTerm:
        return terms.all_of(part.exact_term(trace) for part in self.parts)

    def joint_term(self, trace: Trace) -> BoolTerm:
        return terms.all_of(part.joint_term(trace) for part in self.parts)

    def describe(self) -> Description:
        described = [part.describe() for part in self.parts]
        labels = [
            f"{_decision(part).text or 'try'}: {step_label(part.step)}"
            if isinstance(part, Takes)
            else each.label
            for part, each in zip(self.parts, described, strict=True)
        ]
        steps = tuple(each.steps[0] for each in described)
        return Description("combination", ", ".join(labels), described[-1].line, steps=steps)


class _Factor(NamedTuple):
    decision: Decision
    condition: int | None  # None for the decision's outcome


class Factors:
    """Each condition, with the values 0 for true and 1 for false. A decision without conditions,
    or any when they are ignored, is one factor whose values are its outcomes."""

    def __init__(self, oracle: Oracle) -> None:
        whole = oracle.options.conditions == "ignore"
        self._factors = [
            _Factor(decision, index)
            for decision, leaves in oracle.outline.conditions.items()
            for index in (range(len(leaves)) if leaves and not whole else [None])
            if not (whole and decision.kind == "value")
        ]
        self.sizes: Sequence[int] = [outcome_count(each.decision) for each in self._factors]

    def decision(self, column: int) -> Decision:
        return self._factors[column].decision

    def goal(self, cells: Cells) -> Goal:
        parts: list[_Part] = []
        for decision, group in groupby(cells, lambda cell: self.decision(cell[0])):
            given = [(self._factors[column].condition, value) for column, value in group]
            values = tuple((index, not value) for index, value in given if index is not None)
            if values and len(cells) == 1:
                return Holds(decision, *values[0])
            outcome = given[0][1]
            parts.append(
                _HoldAtOnce(decision, values) if values else Takes(Step(decision, outcome))
            )
        return parts[0] if len(cells) == 1 else Together(tuple(parts))
