"""`audit mutation`: first the user's tests are tried on each mutant, then rows are designed for
those that are left."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.criteria.options import Options
from covanalyze.ir.mutants import Mutant
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.project.analysis import Watcher
from covanalyze.project.audit import Key, analyze_written, finished, key_of
from covanalyze.project.changes.history import History
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.runtime.mutation.build import Planted
from covanalyze.runtime.mutation.trials import Trials, open_trials
from covanalyze.suite.audit.measuring import audited
from covanalyze.suite.audit.mutants import NO_ROWS, uncaught, with_rows
from covanalyze.suite.audit.trials import Trial
from covanalyze.suite.design.pipeline import design, outline_report
from covanalyze.suite.results import FunctionReport, Report


def _list_step(
    language: Language, source: SourceFile, function: Function, _: Options, label: str, __: Any
) -> FunctionReport:
    report = audited(outline_report(language, source, function, label))
    faults = () if report.cut_short else language.faults(function)
    return replace(report, trials={each.mutant: Trial("not reached") for each in faults})


def list_mutants(scope: AnalysisScope, options: Options) -> Report:
    """Each function has its mutants as `trials`, none of them reached yet."""
    report = analyze_written(replace(scope, run=False), replace(options, assume=()), _list_step)
    return on_changed_lines(scope, report)


def _changed_lines(old: Path | None, text: str, encoding: str | None) -> set[int]:
    """A line that is only indented anew has not changed."""
    try:
        before = read_text(old, encoding) if old else ""
    except InputError:
        before = ""
    was, now = ([line.strip() for line in each.split("\n")] for each in (before, text))
    return {
        number + 1
        for kind, _, _, first, last in SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
        if kind != "equal"
        for number in range(first, last)
    }


def on_changed_lines(scope: AnalysisScope, tried: Report) -> Report:
    """Under `--diff`, without the other mutants."""
    if scope.diff is None or not tried.functions:
        return tried
    with scratch_folder() as scratch:
        history = History(scope, list(map(Path, tried.sources)), scratch)
        changed = {
            file: _changed_lines(history.old_copy(Path(file)), text, scope.encoding)
            for file, text in tried.sources.items()
        }
    functions = []
    for function in map(audited, tried.functions):
        lines = changed.get(function.file, set())
        trials = {
            mutant: trial
            for mutant, trial in function.trials.items()
            if not lines.isdisjoint(range(mutant.span.line, mutant.span.end_line + 1))
        }
        functions.append(replace(function, trials=trials))
    return replace(tried, functions=tuple(functions))


def planted(listed: Report) -> list[Planted]:
    """The mutants in the order of their numbers."""
    every = (Planted(it.file, mutant) for it in listed.functions for mutant in audited(it).trials)
    return list(dict.fromkeys(every))


def switchable(
    scope: AnalysisScope, listed: Report, command: Sequence[str]
) -> AbstractContextManager[Trials]:
    """The command in a copy of the project that has the `planted` mutants behind switches.

    A test file that the report will replace is not run, or the new file would lack its rows.
    """
    return open_trials(command, listed.sources, planted(listed), scope.encoding, scope.outputs)


def with_trials(listed: Report, trials: Sequence[Trial]) -> Report:
    """`trials` are those of the `planted` mutants."""
    found = dict(zip(planted(listed), trials, strict=True))
    functions = [
        replace(it, trials={mutant: found[Planted(it.file, mutant)] for mutant in it.trials})
        for it in map(audited, listed.functions)
    ]
    return replace(listed, functions=tuple(functions))


def _design_step(
    wanted: Mapping[Key, frozenset[Mutant]],
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Any,
) -> FunctionReport:
    report = outline_report(language, source, function, label)
    mutants = wanted.get((label, function.span.start))
    if mutants or report.cut_short:
        return design(language, source, function, options, label, runtime, mutants)
    return replace(report, tables=NO_ROWS)


def with_rows_to_add(
    scope: AnalysisScope, options: Options, tried: Report, progress: Watcher | None = None
) -> Report:
    """The whole audit. A function that has no mutant, and no row of the user's, is left out."""
    functions = [
        each
        for each in map(audited, tried.functions)
        if each.trials or each.existing or each.faults or each.cut_short
    ]
    if not functions:
        return finished(replace(tried, functions=(), options=options))
    wanted = {key_of(each): uncaught(each.trials) for each in functions}
    report = analyze_written(scope, options, partial(_design_step, wanted), progress)
    designed = {key_of(each): each for each in report.functions}
    whole = tuple(with_rows(each, designed.get(key_of(each))) for each in functions)
    errors = list(tried.errors)
    if any(wanted.values()):  # or else no `--assume` has been used
        errors += report.errors
    distinct = {str(error): error for error in errors}
    return finished(replace(report, functions=whole, errors=tuple(distinct.values())))
