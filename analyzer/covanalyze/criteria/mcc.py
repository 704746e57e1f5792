"""Multiple condition coverage: every combination of the conditions within each decision."""

from collections.abc import Callable

from covanalyze.criteria.branch import Takes, outcomes_of
from covanalyze.criteria.condition import values
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.logic import follow, step_of
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Step
from covanalyze.criteria.statement import statements
from covanalyze.ir.nodes import Decision

# Past this many, the rest of a decision's combinations are listed by their beginnings.
MOST_COMBINATIONS = 1024
# A beginning that no row has is listed in full if it lacks at most this many conditions.
_LISTED_IN_FULL = 3


def _subsumes(marks: str, other: str) -> bool:
    return len(marks) == len(other) and all(
        b in (a, "-") for a, b in zip(marks, other, strict=True)
    )


def combinations(
    oracle: Oracle, decision: Decision, goal: Callable[[Step], Goal], most: int = MOST_COMBINATIONS
) -> list[Step]:
    """The decision's combinations, true first. Those that differ only in a `-` are one."""
    logic, size = decision.logic, len(oracle.outline.conditions[decision])
    assert logic is not None
    listed = 0

    def covered(marks: str) -> bool:
        return oracle.status(goal(step_of(decision, marks))) == "covered"

    def below(marks: str) -> list[str]:
        nonlocal listed
        lacking = size - len(marks)
        stops = (
            listed >= most or (lacking > _LISTED_IN_FULL and not covered(marks)) if marks else False
        )
        if not lacking or stops:
            listed += 1
            return [marks]
        if follow(logic, marks)[0].endswith("."):
            return below(marks + "T") + below(marks + "F")
        if not oracle.options.speculates:
            return below(marks + "-")
        valueless = covered(marks + "-")
        if valueless and not (covered(marks + "t") or covered(marks + "f")):
            return below(marks + "-")
        found = below(marks + "t") + below(marks + "f")
        for other in below(marks + "-") if valueless else ():
            if covered(other) and not any(_subsumes(one, other) and covered(one) for one in found):
                found.append(other)
        unsure = [route.seen.get(decision, ()) for route in oracle.routes()] if lacking == 1 else []
        if any(seen == marks + "?" for each in unsure for _, seen in each) and covered(marks + "?"):
            found += [] if any(map(covered, found)) else [marks + "?"]
        return found

    return [step_of(decision, marks) for marks in below("")]


def plan(oracle: Oracle) -> Plan:
    oracle.settle(values(oracle.outline))
    goals: list[Goal] = []
    for decision in oracle.outline.decisions:
        if decision.logic:
            goals += map(Takes, combinations(oracle, decision, Takes))
        else:
            goals += outcomes_of(decision)
    oracle.settle(goals)
    return Plan(goals, statements(oracle.outline))
