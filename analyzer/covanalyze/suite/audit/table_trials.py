"""Trying a table of cases on each mutant, with nothing executed.

A row catches a mutant if it is as expected of the function, and not of the mutant. So it gets no
credit for a result or an effect that it does not state.
"""

from collections.abc import Sequence
from dataclasses import replace

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.ir.mutants import Fault
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.audit.case_table import RowReader, TableCase, existing_rows, read_rows
from covanalyze.suite.audit.measuring import Existing, audited
from covanalyze.suite.audit.mutants import NO_ROWS
from covanalyze.suite.audit.trials import Fate, Trial
from covanalyze.suite.confirm.confirming import open_confirmer
from covanalyze.suite.confirm.observed import Runtime
from covanalyze.suite.design.pipeline import outline_report
from covanalyze.suite.design.tabulating import Tabulator
from covanalyze.suite.pool import Row
from covanalyze.suite.results import FunctionReport
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.strategy import Search

# A mutant has timed out once it takes this many steps, and this many times as many as the function.
_SPARE_STEPS, _SLOWER = 3_000, 10


def _fate(search: Search, case: TableCase, row: Row, fault: Fault) -> Fate:
    """For a row that the function passes, or that expects nothing."""
    if search.subject.overdue:
        return "not judged"
    steps = _SPARE_STEPS + _SLOWER * row.run.steps
    reader = RowReader(search.subject, fault.swaps, steps)
    try:
        mutated = reader.row(case)
    except InputError:
        return "not judged"
    outcome = mutated.outcome
    if outcome.kind == "unknown":
        is_endless = outcome.cause is not None and outcome.cause.code == "loop"
        return "timed out" if is_endless else "not judged"
    if outcome.error and not row.outcome.error:
        return "caught"
    try:
        verdict, _ = reader.verdict(case, mutated)
    except InputError:  # what it expects is no value of the type that the mutant returns
        return "caught"
    before, after = (reader.effects(each).changes_met(case.effects) for each in (row, mutated))
    is_wrong = any(not met and before.get(name, True) for name, met in after.items())
    is_lost = any(met and name not in after for name, met in before.items())
    # A value that is not known is not listed either.
    if verdict == "failed" or is_wrong or (is_lost and not mutated.run.trace.causes):
        return "caught"
    return "not judged" if verdict == "unchecked" or is_lost else "missed"


def _trial(search: Search, rows: Sequence[tuple[TableCase, Row, Existing]], fault: Fault) -> Trial:
    fates = set()
    for case, row, existing in rows:
        if row.outcome.kind == "unknown":
            fates.add("not judged")
        elif existing.verdict != "failed" and search.judge.reaches(row, fault):
            fates.add(fate := _fate(search, case, row, fault))
            if (trial := Trial(fate, case.id)).is_caught:
                return trial
    if "not judged" in fates:
        return Trial("not judged")
    return Trial("missed" if fates else "not reached")


def try_cases(
    cases: Sequence[TableCase],
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Runtime | None = None,
) -> FunctionReport:
    """As `audit_cases`, but it gives only the `existing` rows and the `trials`."""
    report = replace(audited(outline_report(language, source, function, label)), tables=NO_ROWS)
    if report.cut_short:
        return report
    table = read_rows(cases, language, function, options)
    confirmer, not_run = open_confirmer(runtime, source, table.subject)
    predicted = [row for _, row in table.rows]
    search = Search(table.subject)
    tabulator = Tabulator(search, Pairs(search))
    existing = existing_rows(
        table, confirmer.judge(predicted) if confirmer else predicted, tabulator
    )
    table.subject.restart_clock()
    rows = [
        (case, row, it)
        for (case, row), it in zip(table.rows, existing, strict=True)
        if not it.case.disagreement
    ]
    trials = {fault.mutant: _trial(search, rows, fault) for fault in search.judge.faults}
    return replace(
        report,
        trials=trials,
        existing=tuple(existing),
        faults=tuple(table.faults),
        not_run=not_run,
        was_called=bool(existing),
    )
