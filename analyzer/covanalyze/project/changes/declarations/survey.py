"""The changed files, each read in a worker, beside the functions that a report has."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.languages.language import language_name, open_language
from covanalyze.project.changes.copies import ChangedFile
from covanalyze.project.changes.declarations.files import Found, Text, file_changes
from covanalyze.project.changes.declarations.moves import with_moves
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance, run_jobs
from covanalyze.suite.results import CodeChange, FunctionReport, Report


@dataclass(frozen=True, eq=False)
class _Survey:
    label: str
    changed: ChangedFile
    settings: Settings

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ)
        old, file = self.changed.old, self.changed.file
        language = language_name(old if old and self.changed.deleted else file)

        def read(path: Path, settings: Settings) -> Text:
            return Text(path, open_language(language, settings).read(path).text)

        try:
            before = read(old, replace(self.settings, original=file)) if old else None
            after = None if self.changed.deleted else read(file, self.settings)
        except InputError:
            return
        yield file_changes(before, after, self.label, language)


@dataclass(frozen=True, eq=False)
class _Moves:
    found: Sequence[Found]

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ)
        yield with_moves(self.found)


def survey(changed: Mapping[str, ChangedFile], scope: AnalysisScope) -> list[Found]:
    """`changed` has each file by its name in the report."""
    jobs = [_Survey(label, changed[label], scope.settings) for label in sorted(changed)]
    with closing(run_jobs(deque(jobs), scope.jobs)) as messages:
        found = {job: message for job, message in messages if isinstance(message, list)}
    lost = {job: [Found(CodeChange("unreadable", job.label, 0, ""))] for job in jobs}
    every = [each for job in jobs for each in found.get(job, lost[job])]
    with closing(run_jobs(deque([_Moves(every)]), 1)) as messages:
        paired = [message for _, message in messages if isinstance(message, list)]
    return paired[0] if paired else [each for each in every if not each.is_implied]


def with_code_changes(report: Report, found: Sequence[Found], named: Sequence[str]) -> Report:
    """Without what the report already says of a function. `named` is what `--function` names."""
    functions: dict[str, list[FunctionReport]] = {}
    for function in report.functions:
        functions.setdefault(function.file, []).append(function)
    gone = {
        *report.removed,
        *(
            (it.change.old_file or it.file, it.change.old_name or it.name)
            for it in report.functions
            if it.change and (it.change.old_name or it.change.old_file)
        ),
    }
    failed = {error.file for error in report.errors}
    edited: set[int] = set()
    changes = []
    for change, span, *_ in found:
        own = [
            it
            for it in functions.get(change.file, ())
            if span and span.start < it.span.end <= span.end
        ]
        edited |= set(map(id, own))
        is_told = (
            change.kind == "function" and change.is_removed and (change.file, change.name) in gone
        )
        is_told |= change.kind == "unreadable" and change.file in failed
        is_told |= bool(own) and change.kind in ("function", "body")
        if not is_told and _is_wanted(change, named):
            changes.append(change)
    unread = {it.change.file for it in found if it.change.kind == "unreadable"}

    def marked(function: FunctionReport) -> FunctionReport:
        change = function.change
        if (
            not change
            or change.kind != "changed"
            or id(function) in edited
            or function.file in unread
        ):
            return function
        return replace(function, change=replace(change, same_body=True))

    return replace(
        report, functions=tuple(map(marked, report.functions)), code_changes=tuple(changes)
    )


def _is_wanted(change: CodeChange, named: Sequence[str]) -> bool:
    """`--function` leaves out the other functions, but not what any function may depend on."""
    is_function = change.kind in ("function", "body")
    return not named or not is_function or any(matches(change.name, it) for it in named)
