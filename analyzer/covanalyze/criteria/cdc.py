"""Condition/decision coverage: branch and condition coverage together."""

from covanalyze.criteria.branch import outcomes_of
from covanalyze.criteria.condition import values_of
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.statement import statements


def plan(oracle: Oracle) -> Plan:
    outline = oracle.outline
    goals = [
        goal
        for decision in outline.decisions
        for goal in outcomes_of(decision) + values_of(outline, decision)
    ]
    oracle.settle(goals)
    return Plan(goals, statements(outline))
