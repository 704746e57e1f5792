"""From the paths that the user names to one report."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from covanalyze.base.errors import InputError, first_few
from covanalyze.base.notices import Notice
from covanalyze.criteria.options import CRITERIA, Options
from covanalyze.ir.data import Cause
from covanalyze.languages.language import language_name, open_language
from covanalyze.project.batches import (
    Batch,
    FileListing,
    FileNotices,
    FunctionResult,
    PrivateResult,
    Step,
    design,
    split,
)
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.common.workers import WorkerLost, run_jobs
from covanalyze.project.discovery import find_sources
from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.suite.results import WHOLE_FUNCTION, FunctionReport, GoalResult, Report, Table

if TYPE_CHECKING:
    from covanalyze.project.changes.history import History, Past


class Progress(NamedTuple):
    """`files` counts a file that is under way by the share of its functions that is done."""

    files: float
    total: int
    label: str


Watcher: TypeAlias = Callable[[Progress], None]


def analyze(
    scope: AnalysisScope,
    options: Options,
    step: Step | None = None,
    progress: Watcher | None = None,
) -> Report:
    """Analyse every function in scope. What cannot be read or analysed is among the errors."""
    is_review = scope.diff is not None
    files, errors = find_sources(scope.paths, scope.exclude, scope.exclude_base, scripts=is_review)
    outputs = {each.resolve() for each in scope.outputs}
    files = [file for file in files if file.resolve() not in outputs]
    if step is None:
        import_module("covanalyze.suite.design.pipeline")  # before the workers fork
        step = design
    for name in sorted({language_name(file) for file in files}):
        open_language(name, scope.settings)  # loaded and checked before the workers fork

    if len(files) > 1:
        _load_solver()
    of_history: list[Notice] = []
    with ExitStack() as stack:
        # This process owns the folder, since a worker may be killed before it can clean up.
        scratch = stack.enter_context(scratch_folder()) if scope.run else None
        batches = [Batch(file, scope, options, step, scratch) for file in files]
        if scope.diff is not None:
            from covanalyze.project.changes.declarations.survey import survey, with_code_changes
            from covanalyze.project.changes.history import History

            import_module("covanalyze.project.changes.file_diff")  # before the workers fork
            history = History(scope, files, stack.enter_context(scratch_folder()))
            code_changes = survey(history.changed_files, scope)
            tally = _review(batches, history, progress)
            files = [file for file in files if file in tally.listings]
            of_history = history.sources.notices
        else:
            tally = _run(batches, scope, progress)

    functions: list[FunctionReport] = []
    sources = {}
    for file in files:
        listing = tally.listings[file]
        results = [tally.results[file, index] for index in listing.chosen]
        functions += [one for one in results if isinstance(one, FunctionReport)]
        faults = [*listing.errors, *(one for one in results if isinstance(one, InputError))]
        faults += tally.faults.get(file, ())
        faults += _run_failures([one for one in results if isinstance(one, FunctionReport)])
        errors += sorted(faults, key=lambda error: error.line or 0)
        if listing.chosen:
            sources[file.as_posix()] = listing.text
    names = [name for file in files for name in tally.listings[file].names]
    if names or not errors:
        errors += _missing_functions(scope.functions, names)
    if scope.diff is None:
        errors += _unused_assumptions(options.assume, functions)
    distinct = {str(error): error for error in errors}
    found = tuple(functions), tuple(distinct.values())
    notices = _first_of_each([*of_history, *tally.notices])
    report = Report(options, *found, sources, scope.diff, encoding=scope.encoding, notices=notices)
    if scope.diff is None:
        return report
    report = replace(report, removed=history.removed, skipped_callers=history.skipped_callers)
    return with_code_changes(report, code_changes, scope.functions)


def _run(batches: Iterable[Batch], scope: AnalysisScope, progress: Watcher | None) -> "_Tally":
    tally = _Tally(deque(batches), progress)
    with closing(run_jobs(tally.waiting, scope.jobs, tally.show)) as messages:
        for batch, message in messages:
            tally.take(batch, message)
    return tally


def _review(batches: Sequence[Batch], history: "History", progress: Watcher | None) -> "_Tally":
    """First the edited functions, since their verdicts say which callers are worth comparing."""

    def run(pasts: Mapping[Path, "Past"]) -> _Tally:
        chosen = [replace(each, past=pasts[each.path]) for each in batches if each.path in pasts]
        return _run(chosen, history.scope, progress)

    if any(each.writes_tests for each in batches):  # private functions share their callers' workers
        return run(history.edited_and_callers())
    tally = run(history.edited())
    reports = (each for each in tally.results.values() if isinstance(each, FunctionReport))
    tally.add(run(history.callers(reports)))
    return tally


def _first_of_each(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Many files may say the same of one package. Sorted, since workers end in any order."""
    distinct: dict[object, Notice] = {}
    for each in sorted(notices, key=lambda it: (it.file or "", it.line or 0, str(it.details))):
        distinct.setdefault((each.kind, *each.details.values()), each)
    return tuple(distinct.values())


def _load_solver() -> None:
    """Import z3 before the workers fork, so that they share it.

    With only one worker that gains nothing, and a run that never needs z3 would pay for it.
    """
    import_module("covanalyze.solver.backend")


class _Tally:
    """Gathers what the workers send, and queues the batches that follow from it."""

    def __init__(self, waiting: deque[Batch], watcher: Watcher | None) -> None:
        self.waiting = waiting
        self.listings: dict[Path, FileListing] = {}
        self.results: dict[tuple[Path, int], FunctionReport | InputError] = {}
        self.provisional: dict[tuple[Path, int], FunctionReport | InputError] = {}
        # What went wrong after a function had its result.
        self.faults: dict[Path, list[InputError]] = {}
        self.notices: list[Notice] = []
        self.watcher = watcher
        self.progress = Progress(0, len(waiting), "")

    def add(self, other: "_Tally") -> None:
        """`other` is of other functions, perhaps in the same files."""
        for path, listing in other.listings.items():
            own = self.listings.get(path, listing)
            chosen = dict(sorted((own.chosen | listing.chosen).items()))
            errors = own.errors if own.chosen else listing.errors
            self.listings[path] = own._replace(chosen=chosen, errors=errors)
        self.results |= other.results
        self.notices += other.notices

    def take(self, batch: Batch, message: object) -> None:
        if isinstance(message, FileListing):
            self.listings.setdefault(batch.path, message)
            later = split(message, batch.scope)[1:]
            if later:
                _load_solver()
            self.waiting.extendleft(replace(batch, indexes=part) for part in reversed(later))
            if batch.indexes is not None:  # the file has become unreadable since it was listed
                self.results |= {(batch.path, index): message.errors[0] for index in batch.indexes}
            self.advance(batch, 0 if message.chosen else 1)
        elif isinstance(message, FunctionResult) and not message.final:
            self.provisional[batch.path, message.function] = message.result
        elif isinstance(message, FunctionResult):
            self.results[batch.path, message.function] = message.result
            self.advance(batch, 1 / len(self.listings[batch.path].chosen))
        elif isinstance(message, PrivateResult):
            key, found = (batch.path, message.function), message.result
            if isinstance(found, InputError):
                self.faults.setdefault(batch.path, []).append(found)
            elif isinstance(report := self.results[key], FunctionReport):
                self.results[key] = replace(report, through_callers=found)
        elif isinstance(message, FileNotices):
            self.notices += message.notices
        elif isinstance(message, WorkerLost):
            self.recover(batch, message)

    def recover(self, batch: Batch, lost: WorkerLost) -> None:
        """After a worker is lost: report the function that it was on, and queue the rest again."""
        listing = self.listings.get(batch.path)
        if listing is None:
            error = InputError(f"cannot be parsed: {lost.reason}", batch.label)
            self.take(batch, FileListing("", (), {}, (error,)))
            return
        indexes = batch.indexes or split(listing, batch.scope)[0]
        left = [index for index in indexes if (batch.path, index) not in self.results]
        if not left:  # any private function that it had not come to keeps its direct calls
            return
        result = self.provisional.get((batch.path, left[0]))
        result = result or _lost(listing.chosen[left[0]], batch.options, lost)
        self.take(batch, FunctionResult(left[0], result))
        # What the worker knew of the callers of private functions has gone with it.
        related = {index for family in listing.families if family[1:] for index in family}
        again = [index for index in indexes if index in related and index not in left]
        for index in again:
            del self.results[batch.path, index]
        self.advance(batch, -len(again) / len(listing.chosen))
        if rest := tuple(sorted([*again, *left[1:]])):
            self.waiting.appendleft(replace(batch, indexes=rest, lost=(*batch.lost, left[0])))

    def advance(self, batch: Batch, files: float) -> None:
        self.progress = Progress(self.progress.files + files, self.progress.total, batch.label)
        self.show()

    def show(self) -> None:
        if self.watcher:
            self.watcher(self.progress)


def _run_failures(functions: list[FunctionReport]) -> list[InputError]:
    """Where some of a file's rows did run, the set-up works, and the rest is only a warning."""
    if any(case.confirmed for one in functions for table in one.tables for case in table.cases):
        return []
    return [one.not_run for one in functions if one.not_run]


def _lost(
    function: FunctionReport, options: Options, lost: WorkerLost
) -> FunctionReport | InputError:
    line = function.span.line
    if lost.limit is None:
        return InputError(f"{function.name}: {lost.reason}", function.file, line)
    cause = Cause(lost.limit, "", line)
    goal = GoalResult("function", WHOLE_FUNCTION, line, "unknown", cause=cause)
    criteria = CRITERIA if options.criterion == "summary" else (options.criterion,)
    tables = tuple(Table(criterion, (), (goal,), 0) for criterion in criteria)
    return replace(function, tables=tables, cut_short=cause)


def _missing_functions(wanted: Iterable[str], names: list[str]) -> list[InputError]:
    errors = []
    for one in wanted:
        if any(matches(name, one) for name in names):
            continue
        import difflib

        # Compare like with like: a bare name with bare names.
        ends = {name: ".".join(name.lower().split(".")[-1 - one.count(".") :]) for name in names}
        close = difflib.get_close_matches(one.lower(), sorted(set(ends.values())), 5, 0.5)
        near = [name for end in close for name in ends if ends[name] == end]
        shown = near or list(ends)
        lead = "near names" if near else "the functions include"
        hint = f"; {lead}: {first_few(shown, 8)}" if shown else ""
        errors.append(InputError(f"no function is named {one!r}{hint}"))
    return errors


def _unused_assumptions(
    assumed: Iterable[str], functions: list[FunctionReport]
) -> list[InputError]:
    analysed = [function for function in functions if function.cut_short is None]
    used = {one.text for function in functions for one in function.assumptions}
    return [
        InputError(f"--assume {text!r} was not used: no function has every name in it")
        for text in assumed
        if analysed and text not in used
    ]
