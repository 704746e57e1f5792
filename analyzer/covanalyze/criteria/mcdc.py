"""MC/DC: for each condition, two evaluations showing that it alone flips the decision.

Unique cause: no other condition that has a value in both differs. Masking: others may differ, as
long as this one decides the outcome in both.
"""

from covanalyze.criteria.branch import Takes, outcomes_of
from covanalyze.criteria.condition import values
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.logic import step_of
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.statement import statements
from covanalyze.ir import nodes as ir


def _textbook(logic: ir.Logic) -> tuple[list[str], list[str]]:
    """n + 1 vectors with a pair for each of n independent conditions: the true and the false."""
    if isinstance(logic, ir.Condition):
        return ["T"], ["F"]
    if isinstance(logic, ir.Not):
        return _textbook(logic.operand)[::-1]
    order = 1 if logic.operator == "and" else -1
    passing, settling = _textbook(logic.operands[0])[::order]
    for operand in logic.operands[1:]:
        next_passing, next_settling = _textbook(operand)[::order]
        left, right = passing[0], next_passing[0]
        passing = [each + right for each in passing] + [left + each for each in next_passing[1:]]
        settling = [each + right for each in settling] + [left + each for each in next_settling]
    return (passing, settling) if order > 0 else (settling, passing)


def _propose(oracle: Oracle, decision: ir.Decision) -> None:
    assert decision.logic is not None
    true, false = _textbook(decision.logic)
    for vector in true + false:
        step = step_of(decision, vector)
        if not (oracle.options.speculates and oracle.status(Takes(step)) == "covered"):
            marks = "".join(mark if mark.isupper() else "-" for mark in step.marks)
            oracle.status(Takes(step._replace(marks=marks)))


def plan(oracle: Oracle) -> Plan:
    outline = oracle.outline
    oracle.settle(values(outline))
    goals: list[Goal | Pair] = []
    for decision in outline.decisions:
        if decision.logic:
            _propose(oracle, decision)
            positions = range(len(outline.conditions[decision]))
            goals += [Pair(decision, at, oracle.options.mcdc == "masking") for at in positions]
        else:
            goals += outcomes_of(decision)
    return Plan(goals, statements(outline))
