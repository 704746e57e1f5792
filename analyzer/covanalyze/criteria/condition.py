"""Condition coverage (C2): every condition is true and false."""

from dataclasses import dataclass

from covanalyze.criteria.goals import Claim, Description, Goal, Way
from covanalyze.criteria.logic import has_value
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Route
from covanalyze.ir.nodes import Decision
from covanalyze.ir.walk import Outline, conditions
from covanalyze.symbolic import terms
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class Holds(Goal):
    decision: Decision
    condition: int
    value: bool

    def met(self, route: Route) -> bool:
        wanted = "Tt" if self.value else "Ff"
        return any(
            marks[self.condition] in wanted for _, marks in route.seen.get(self.decision, ())
        )

    def ways(self, trace: Trace) -> list[Way]:
        found = []
        for each in trace.by_decision.get(self.decision, ()):
            reading = each.readings[self.condition]
            # One that ran counts even if a later condition then raised.
            ran = has_value(reading._replace(defined=True), self.value)
            for guard, term in (reading.ran, ran), (each.reached, has_value(reading, self.value)):
                claim = Claim(each, self.condition, self.value, term)
                found.append(Way(guard, (claim,), each.summary))
                if reading.ran is terms.and_(each.reached, reading.defined):
                    break
        return found

    def describe(self) -> Description:
        leaf = conditions(self.decision.logic)[self.condition]
        label = f"{leaf.text}: {'T' if self.value else 'F'}"
        return Description(
            "condition", label, leaf.span.line, None, self.decision, self.condition, self.value
        )


def values_of(outline: Outline, decision: Decision) -> list[Goal]:
    count = len(outline.conditions[decision])
    return [Holds(decision, index, value) for index in range(count) for value in (True, False)]


def values(outline: Outline) -> list[Goal]:
    return [goal for decision in outline.decisions for goal in values_of(outline, decision)]


def plan(oracle: Oracle) -> Plan:
    goals = values(oracle.outline)
    oracle.settle(goals)
    return Plan(goals)
