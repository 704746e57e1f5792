"""Which of a report's rows become tests, and which function's tests they stand among."""

from dataclasses import replace
from typing import TypeAlias

from covanalyze.ir.nodes import Span
from covanalyze.suite.results import FunctionReport, GoalResult, Report, StepInfo

_Key: TypeAlias = tuple[str, str, Span]


def for_tests(report: Report) -> Report:
    """The report as a test file has it. Bare getters and constructors are gone. A private function
    keeps the cases that no caller's replace, and the callers have the cases added for it."""
    found: dict[_Key, FunctionReport] = {}
    for function in report.functions:
        if not function.is_bare and (own := _called_directly(function)):
            found[_key(function)] = own
    for function in report.functions:
        for added in function.through_callers.added if function.through_callers else ():
            caller = found.get(_key(added))
            found[_key(added)] = _joined(caller, added) if caller else added
    files = {file: at for at, file in enumerate(dict.fromkeys(it.file for it in report.functions))}
    places = {_key(function): at for at, function in enumerate(report.functions)}
    order = sorted(found, key=lambda key: (files[key[0]], places.get(key, len(places))))
    return replace(report, functions=tuple(found[key] for key in order))


def _key(function: FunctionReport) -> _Key:
    """Functions that a framework generates share a span, and overloads a name."""
    return function.file, f"{function.name} {function.signature}", function.span


def _called_directly(function: FunctionReport) -> FunctionReport | None:
    if function.through_callers is None:
        return function
    table, direct = function.tables[0], function.through_callers.direct
    cases = [case for case in table.cases if case.id in direct]
    numbers = {case.id: number for number, case in enumerate(cases, 1)}
    goals = (_renumbered(goal, numbers) for goal in table.goals)
    table = replace(
        table,
        cases=tuple(replace(case, id=numbers[case.id]) for case in cases),
        goals=tuple(goal for goal in goals if goal.cases or goal.status != "covered"),
    )
    return replace(function, tables=(table,)) if cases else None


def _renumbered(goal: GoalResult, numbers: dict[int, int]) -> GoalResult:
    """A pair that has lost one of its cases is no longer shown as a pair."""
    pair = tuple((numbers[case], step) for case, step in goal.pair if case in numbers)
    cases = tuple(numbers[case] for case in goal.cases if case in numbers)
    return replace(goal, cases=cases, pair=pair if len(pair) == len(goal.pair) else ())


def _joined(caller: FunctionReport, added: FunctionReport) -> FunctionReport:
    """The caller with the added cases after its own, and with the statements, decisions and goals
    of the private function that they are for."""
    own, more = caller.tables[0], added.tables[0]
    known = {(it.span, it.text) for it in caller.statements}
    new = (it for it in added.statements if (it.span, it.text) not in known)
    statements = (*caller.statements, *new)
    decisions = (*caller.decisions, *(it for it in added.decisions if it not in caller.decisions))
    places = {(it.span, it.text): at for at, it in enumerate(statements)}
    statement_at = [places[it.span, it.text] for it in added.statements]
    decision_at = [decisions.index(it) for it in added.decisions]
    numbers = {case.id: len(own.cases) + case.id for case in more.cases}

    def moved(steps: tuple[StepInfo, ...]) -> tuple[StepInfo, ...]:
        return tuple(step._replace(decision=decision_at[step.decision]) for step in steps)

    cases = (
        replace(
            case,
            id=numbers[case.id],
            steps=moved(case.steps),
            statements=frozenset(statement_at[at] for at in case.statements),
        )
        for case in more.cases
    )
    goals = (
        replace(
            _renumbered(goal, numbers),
            statement=None if goal.statement is None else statement_at[goal.statement],
            decision=None if goal.decision is None else decision_at[goal.decision],
            steps=moved(goal.steps),
        )
        for goal in more.goals
    )
    table = replace(own, cases=(*own.cases, *cases), goals=(*own.goals, *goals))
    return replace(caller, statements=statements, decisions=decisions, tables=(table,))
