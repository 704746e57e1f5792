"""Auditing under `mutation`: what the user's tests made of each mutant, and rows for the rest.

The tests come first, so a mutant that they catch is never called equivalent.
"""

from collections.abc import Mapping
from dataclasses import replace

from covanalyze.ir.data import Cause
from covanalyze.ir.mutants import Mutant
from covanalyze.suite.audit.measuring import Audited, audited
from covanalyze.suite.audit.trials import Trial
from covanalyze.suite.design.mutation import label
from covanalyze.suite.results import FunctionReport, GoalResult, Table

NO_ROWS = (Table("mutation", (), (), 0),)


def uncaught(trials: Mapping[Mutant, Trial]) -> frozenset[Mutant]:
    return frozenset(
        mutant for mutant, it in trials.items() if not it.is_caught and it.fate != "not built"
    )


def with_rows(tried: Audited, designed: FunctionReport | None) -> Audited:
    """The whole audit of a function, from its `trials` and the design for the `uncaught`.

    If that design has failed, the verdicts of the user's tests still stand.
    """
    report = audited(designed or tried)
    table = (report.tables or NO_ROWS)[0]
    if tried.cut_short:  # it could not be read, and has no mutants
        return report
    found = {goal.mutant: goal for goal in table.goals}
    goals, tested = [], []
    for mutant, trial in tried.trials.items():
        goal = GoalResult("mutant", label(mutant), mutant.span.line, "covered", mutant=mutant)
        if not trial.is_caught:
            cause = report.cut_short or Cause("search", "", mutant.span.line)
            goal = found.get(mutant, replace(goal, status="unknown", cause=cause))
        if trial.fate != "not built":
            goals.append(goal)
            tested.append(trial.is_caught)
    is_reached = any(each.fate != "not reached" for each in tried.trials.values())
    return replace(
        report,
        tables=(replace(table, goals=tuple(goals), can_also_raise=(), raises_left_out=0),),
        tested=tuple(tested),
        trials=tried.trials,
        existing=tried.existing,
        faults=tried.faults,
        not_run=tried.not_run or report.not_run,
        was_called=True if is_reached else tried.was_called,
    )
