"""Statement coverage (C0): every statement runs."""

from dataclasses import dataclass

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Route
from covanalyze.ir.nodes import Statement
from covanalyze.ir.walk import Outline
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class Runs(Goal):
    statement: Statement

    @property
    def key(self) -> Statement:
        return self.statement

    def met(self, route: Route) -> bool:
        return self.statement in route.statements

    def ways(self, trace: Trace) -> list[Way]:
        return [Way(guard, (), summary) for guard, summary in trace.visits.get(self.statement, ())]

    def describe(self) -> Description:
        return Description(
            "statement", self.statement.text, self.statement.span.line, self.statement
        )


def statements(outline: Outline) -> list[Goal]:
    return [Runs(statement) for statement in outline.statements]


def plan(oracle: Oracle) -> Plan:
    return Plan(statements(oracle.outline))
