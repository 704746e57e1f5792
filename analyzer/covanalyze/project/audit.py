"""An audit of everything in scope: of a table of cases, or of a test command."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from covanalyze.base.errors import InputError, first_few
from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.project.analysis import Watcher, analyze
from covanalyze.project.batches import Step
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.seeds import public_text, seeds
from covanalyze.runtime import recording
from covanalyze.runtime.common.workspace import project_root
from covanalyze.suite.audit.case_table import TableCase, audit_cases
from covanalyze.suite.audit.measuring import Audited, Auditor, audited
from covanalyze.suite.audit.table_trials import try_cases
from covanalyze.suite.confirm.confirming import open_confirmer
from covanalyze.suite.confirm.skipped import Skipped
from covanalyze.suite.design.pipeline import design, outline_report
from covanalyze.suite.results import FunctionReport, Report
from covanalyze.suite.subject import Subject

# A function: its file, and where it starts.
Key = tuple[str, int]
_MOST_NAMED = 6


@dataclass(frozen=True)
class Surveyed(FunctionReport):
    """What must be known of a function before the tests are looked at."""

    parameters: tuple[str, ...] = ()
    required: frozenset[str] = frozenset()
    prepared: recording.Prepared | None = None


class FunctionClues(NamedTuple):
    """Which function a row is for, as far as its table says."""

    function: str | None
    line: int | None
    file: str | None


def key_of(function: FunctionReport) -> Key:
    return function.file, function.span.start


def analyze_written(
    scope: AnalysisScope, options: Options, step: Step, progress: Watcher | None = None
) -> Report:
    """Generated code can take no probes, and has no place of its own for a `Key`."""
    return analyze(replace(scope, written_only=True), options, step, progress)


def _survey(
    instrumenting: bool,
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Any,
) -> Surveyed:
    name, span = function.name, function.span
    report = Surveyed(
        label, language.name, source.module, name, function.signature, span, (), (), ()
    )
    if not instrumenting:
        parameters = function.parameters
        plain = [each for each in parameters if each.role in ("positional", "keyword")]
        required = frozenset(each.name for each in plain if each.default is None)
        return replace(
            report, parameters=tuple(each.name for each in parameters), required=required
        )
    if outline_report(language, source, function, label).cut_short:
        return report
    return replace(report, prepared=recording.prepare(language.name, function, options))


def survey(scope: AnalysisScope, options: Options, instrumenting: bool = False) -> Report:
    """Its functions are `Surveyed`."""
    quick = replace(options, assume=())
    report = analyze_written(replace(scope, run=False), quick, partial(_survey, instrumenting))
    return replace(report, functions=tuple(f for f in report.functions if isinstance(f, Surveyed)))


def finished(report: Report, errors: Sequence[InputError] = ()) -> Report:
    functions = tuple(map(audited, report.functions))
    faults = [fault for function in functions for fault in function.faults]
    every = (*report.errors, *errors, *faults)
    return replace(report, functions=functions, errors=every, is_audit=True)


# A table of cases


def _candidates(
    case: TableCase, target: FunctionClues, functions: Sequence[Surveyed]
) -> list[Surveyed]:
    """The functions that a row of the table may be for.

    Each clue (name, file, line) narrows the choice, unless it would leave none: files move, and
    lines shift.
    """
    found = [
        each for each in functions if not target.function or matches(each.name, target.function)
    ]
    if not target.function:
        found = [each for each in found if each.required <= set(case.inputs)]
    file = PurePath((target.file or "").replace("\\", "/"))

    def fit(function: Surveyed) -> tuple[int, ...]:
        path = PurePath(function.file)
        named = len(set(function.parameters) & set(case.inputs))
        complete = function.required <= set(case.inputs)
        exact = function.name == target.function
        return (
            path == file,
            path.name == file.name,
            exact,
            complete,
            named,
            function.span.line == target.line,
        )

    best = max(map(fit, found), default=None)
    return [each for each in found if fit(each) == best]


def _unplaced(case: TableCase, target: FunctionClues, found: Sequence[Surveyed]) -> InputError:
    if not found and target.function:
        return case.fault(f"no function is named {target.function!r}")
    if not found:
        return case.fault(f"no function takes just {', '.join(case.inputs) or 'nothing'}")
    names = [f"{each.name} (line {each.span.line})" for each in found]
    advice = "add a Line column" if target.function else "use --function, or add a Function column"
    return case.fault(f"could be for {first_few(names, _MOST_NAMED, ' or ')}: {advice}")


def _table_step(
    by_function: Mapping[Key, Sequence[TableCase]],
    everything: bool,
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Any,
) -> FunctionReport:
    cases = by_function.get((label, function.span.start), ())
    if not (cases or everything):
        return outline_report(language, source, function, label)
    step = try_cases if options.criterion == "mutation" else audit_cases
    return step(cases, language, source, function, options, label, runtime)


def audit_table(
    scope: AnalysisScope,
    options: Options,
    surveyed: Report,
    cases: Sequence[tuple[TableCase, FunctionClues]],
    progress: Watcher | None = None,
) -> tuple[Report, list[str]]:
    """The report, and the columns that were not used.

    A table that names no function is about one function, and the others are left out.
    Under `mutation` the report has no rows to add yet: `mutation_audit.py` designs those.
    """
    functions = [each for each in surveyed.functions if isinstance(each, Surveyed)]
    by_function: dict[Key, list[TableCase]] = defaultdict(list)
    errors: dict[str, InputError] = {}
    unused: dict[str, None] = {}
    narrowed = bool(scope.functions or scope.diff or surveyed.errors)
    for case, target in cases:
        found = _candidates(case, target, functions)
        if len(found) == 1:
            by_function[key_of(found[0])].append(case)
            filled = (name for name, text in case.inputs.items() if text.strip())
            unused |= dict.fromkeys(
                name for name in filled if name.partition(".")[0] not in found[0].parameters
            )
        elif found or not (narrowed and target.function):
            error = _unplaced(case, target, found)
            errors.setdefault(error.message.partition(": ")[2], error)
    everything = not cases or any(target.function for _, target in cases)
    if not (everything or by_function):
        return replace(surveyed, functions=(), errors=(*surveyed.errors, *errors.values())), []
    report = analyze_written(
        scope, options, partial(_table_step, by_function, everything), progress
    )
    report = replace(report, functions=tuple(each for each in report.functions if each.tables))
    if options.criterion == "mutation":
        return replace(report, errors=(*surveyed.errors, *errors.values())), list(unused)
    return finished(report, list(errors.values())), list(unused)


# A test command


def _command_step(
    records: Mapping[Key, recording.Recorded],
    public: str,
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Any,
) -> FunctionReport:
    outline = outline_report(language, source, function, label)
    recorded = records.get((label, function.span.start), recording.Recorded())
    if outline.cut_short:
        return design(language, source, function, options, label)
    if recorded.error:
        message = f"{function.name} could not be instrumented: {recorded.error}"
        raise InputError(message, label, function.span.line)
    subject = Subject(language, function, options)
    calls, unprobed = recording.sightings(language.name, function, options, recorded)
    routes = list(dict.fromkeys(map(Skipped(subject).route, calls)))
    starts = seeds(function, (call.arguments for call in calls), public)
    confirmer, not_run = open_confirmer(runtime, source, subject)
    report: Audited = Auditor(subject, confirmer, routes, starts).report(outline)
    return replace(report, unprobed=tuple(unprobed), not_run=not_run)


def run_command(
    scope: AnalysisScope, surveyed: Report, command: Sequence[str]
) -> tuple[int, dict[Key, recording.Recorded]]:
    """Run the test command. Gives its exit status, and what it did with each function.

    A test file that the report will replace is not run. If its tests counted as existing ones, the
    new file would lack their rows.
    """
    functions = [each for each in surveyed.functions if isinstance(each, Surveyed)]
    ready = {key_of(each): (each.file, each.prepared) for each in functions if each.prepared}
    status, records = recording.record(
        command, surveyed.sources, [*ready.values()], scope.encoding, scope.outputs
    )
    return status, dict(zip(ready, records, strict=True))


def audit_records(
    scope: AnalysisScope,
    options: Options,
    records: Mapping[Key, recording.Recorded],
    progress: Watcher | None = None,
) -> Report:
    public = public_text(project_root([Path(file) for file, _ in records]), scope.encoding)
    return finished(
        analyze_written(scope, options, partial(_command_step, records, public), progress)
    )
