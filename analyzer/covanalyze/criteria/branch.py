"""Branch coverage (C1): every outcome of every decision, and every handler."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.logic import claims, matches, step_label
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Route, Step
from covanalyze.criteria.statement import statements
from covanalyze.ir.nodes import Decision
from covanalyze.ir.walk import Outline
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class Takes(Goal):
    """Some evaluation of the decision is like the step."""

    step: Step

    @cached_property
    def key(self) -> Hashable:
        return None if self.step.marks or self.step.outcome is None else self.step[:2]

    def met(self, route: Route) -> bool:
        if self.key:
            return self.key in route.keys
        return any(matches(self.step, *seen) for seen in route.seen.get(self.step.decision, ()))

    def ways(self, trace: Trace) -> list[Way]:
        return [
            Way(each.reached, claims(each, self.step), each.summary)
            for each in trace.by_decision.get(self.step.decision, ())
        ]

    def describe(self) -> Description:
        step, decision = self.step, self.step.decision
        label, line = f"{decision.text}: {step_label(step)}", decision.span.line
        if step.marks:
            return Description("combination", label, line, decision=decision, steps=(step,))
        if step.outcome is not None and step.outcome < len(decision.labels):
            line = decision.labels[step.outcome].span.line
        return Description("outcome", label, line, decision=decision, steps=(step,))


def outcomes_of(decision: Decision) -> list[Goal]:
    count = 2 if decision.logic else len(decision.labels)
    return [Takes(Step(decision, outcome)) for outcome in range(count)]


def outcomes(outline: Outline) -> list[Goal]:
    branching = [decision for decision in outline.decisions if decision.kind != "value"]
    return [goal for decision in branching for goal in outcomes_of(decision)]


def labels(outline: Outline) -> list[Goal]:
    """The outcomes of decisions that have no conditions: switches and handlers."""
    return [goal for each in outline.decisions if not each.logic for goal in outcomes_of(each)]


def plan(oracle: Oracle) -> Plan:
    return Plan(outcomes(oracle.outline), statements(oracle.outline))
