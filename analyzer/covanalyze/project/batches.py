"""A few functions of one file, as the job of one worker."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.criteria.options import CRITERIA, Options
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile, language_name, open_language
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance, describe_crash
from covanalyze.project.families import CallGraph
from covanalyze.project.guards import with_guards
from covanalyze.project.nested_code import with_nested_code
from covanalyze.suite.results import FunctionReport, ThroughCallers

if TYPE_CHECKING:
    from covanalyze.project.changes.file_diff import FileDiff
    from covanalyze.project.changes.history import Past
    from covanalyze.suite.design.callers import CallerTests

# The parameters are those of `suite.design.pipeline.design`.
Step: TypeAlias = Callable[[Language, SourceFile, Function, Options, str, Any], FunctionReport]

# Enough to share the cost of parsing, and few enough that one large file keeps all workers busy.
BATCH_SIZE = 32
GRACE_SECONDS = 1.5
# Under `--run`, rows are also compiled, run and searched for.
_RUN_FACTOR, _SECONDS_TO_START_RUNTIME = 3, 60


class FileListing(NamedTuple):
    """The first message about a file. `chosen` has a report with no tables for each function to
    analyse, by its index in the file."""

    text: str
    names: tuple[str, ...]
    chosen: dict[int, FunctionReport]
    errors: tuple[InputError, ...]
    # The chosen functions, in the groups that must stay in one batch.
    families: tuple[tuple[int, ...], ...] = ()


class FunctionResult(NamedTuple):
    """A result that is not `final` stands if the worker is lost before it sends a better one."""

    function: int
    result: FunctionReport | InputError
    final: bool = True


class PrivateResult(NamedTuple):
    """How tests reach a private function. These follow the results of all the batch's functions."""

    function: int
    result: ThroughCallers | InputError


class FileNotices(NamedTuple):
    """Sent once a batch's functions have been analysed."""

    notices: tuple[Notice, ...]


def outline(
    language: Language, source: SourceFile, function: Function, _: Options, label: str, __: Any
) -> FunctionReport:
    """The step that gives a function's structure, and designs nothing."""
    from covanalyze.suite.design.pipeline import outline_report

    return outline_report(language, source, function, label)


def design(*arguments: Any) -> FunctionReport:
    """The usual step."""
    from covanalyze.suite.design import pipeline

    return pipeline.design(*arguments)


def heading(
    language: Language, source: SourceFile, function: Function, _: Options, label: str, __: Any
) -> FunctionReport:
    """The step that only names a function."""
    name, signature, span = function.name, function.signature, function.span
    return FunctionReport(label, language.name, source.module, name, signature, span, (), (), ())


def split(listing: FileListing, scope: AnalysisScope) -> list[tuple[int, ...]]:
    """Under `--run` a file is one batch, so that its runtime starts only once."""
    batches: list[list[int]] = [[]]
    for family in listing.families:
        if batches[-1] and len(batches[-1]) + len(family) > BATCH_SIZE and not scope.run:
            batches.append([])
        batches[-1] += family
    return [tuple(sorted(batch)) for batch in batches]


@dataclass(frozen=True, eq=False)
class Batch:
    """With no `indexes`, it lists the file's functions and analyses the first batch of them.

    `lost` are the functions that have cost it a worker.
    """

    path: Path
    scope: AnalysisScope
    options: Options
    step: Step
    scratch: Path | None = None
    past: "Past | None" = None
    indexes: tuple[int, ...] | None = None
    lost: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        return self.path.as_posix()

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ)
        language = open_language(language_name(self.path), self.scope.settings)
        try:
            source = language.read(self.path)
        except InputError as error:
            yield FileListing("", (), {}, (self._placed(error),))
            return
        diff = None
        if self.past:
            from covanalyze.project.changes import file_diff

            diff = file_diff.FileDiff(self.past, language, source, self.scope.settings)
        graph = self._call_graph(language, source) if self.writes_tests else None
        indexes = self.indexes
        if indexes is None:
            listing = self._listing(language, source, diff, graph)
            yield listing
            indexes = split(listing, self.scope)[0]
        runtime = None
        if self.scope.run and indexes:
            from covanalyze.runtime.session import open_runtime

            yield Allowance(_SECONDS_TO_START_RUNTIME)
            session = open_runtime(language.name, self.scope.python, self.scratch)
            runtime = resources.enter_context(session)
        tests = None
        if graph and graph.private_among(indexes):
            from covanalyze.suite.design.callers import CallerTests

            tests = CallerTests(language, source, self.options, self.label, runtime)
        for index in indexes:
            function = source.functions[index]
            yield Allowance(self._seconds())
            result = self._analyse(language, source, function, runtime, tests, diff)
            if diff and self.scope.compares and isinstance(result, FunctionReport):
                yield FunctionResult(
                    index, replace(result, change=diff.change(function)), final=False
                )
                yield Allowance(self.options.timeout + GRACE_SECONDS)
                result = replace(result, change=diff.compared(function, self.options))
                if any(table.dead for table in result.tables):
                    yield FunctionResult(index, result, final=False)
                    yield Allowance(self.options.timeout + GRACE_SECONDS)
                    result = diff.with_old_dead_code(function, result, self.options)
            yield FunctionResult(index, result)
        if indexes and self.step not in (outline, heading):
            yield Allowance(SECONDS_TO_READ)
            yield FileNotices(tuple(map(self._relative, language.notices(source))))
        if graph and tests:
            yield from self._reach_private(source, graph, indexes, tests)

    @property
    def writes_tests(self) -> bool:
        """Whether the rows may become tests. Those of `pairwise` combine a function's inputs."""
        is_coverage = self.options.criterion not in ("summary", "pairwise")
        return self.step is design and self.options.scripts and is_coverage

    def _is_bare(self, language: Language, function: Function) -> bool:
        """A function that the user names gets its tests, as does any in an audit."""
        is_wanted = self.scope.functions or self.scope.written_only
        return not is_wanted and language.is_bare(function)

    def _call_graph(self, language: Language, source: SourceFile) -> CallGraph:
        """A function with no tests neither needs those of a caller, nor can stand in for any."""
        bare = (at for at, each in enumerate(source.functions) if self._is_bare(language, each))
        return CallGraph(language, source, (*self.lost, *bare))

    def _reach_private(
        self, source: SourceFile, graph: CallGraph, indexes: Sequence[int], tests: "CallerTests"
    ) -> Iterator[object]:
        for index in graph.private_among(indexes):
            function = source.functions[index]
            callers = [source.functions[at] for at in graph.callers(index)]
            yield Allowance(tests.MOST_ANALYSES * self._seconds())
            try:
                if found := tests.reach(function, callers):
                    yield PrivateResult(index, found)
            except Exception as error:
                yield PrivateResult(index, self._crash(function, error))

    def _seconds(self) -> float:
        seconds = self.options.timeout
        if self.options.criterion == "summary":
            seconds *= len(CRITERIA)
        if self.scope.run:
            return seconds * _RUN_FACTOR + _SECONDS_TO_START_RUNTIME
        return seconds + GRACE_SECONDS

    def _wanted(self, name: str) -> bool:
        return not self.scope.functions or any(matches(name, one) for one in self.scope.functions)

    def _is_chosen(self, function: Function) -> bool:
        """Generated code is noise, unless it is named or a coverage gate will ask for it."""
        if function.generated:
            gated = self.options.conditions == "evaluated" and function.is_measured
            if self.scope.written_only or not (self.scope.functions or gated):
                return False
        return any(map(self._wanted, [function.name, *function.holders]))

    def _listing(
        self,
        language: Language,
        source: SourceFile,
        diff: "FileDiff | None",
        graph: CallGraph | None,
    ) -> FileListing:
        chosen = {
            index: replace(
                heading(language, source, one, self.options, self.label, None),
                change=diff.change(one) if diff else None,
            )
            for index, one in enumerate(source.functions)
            if self._is_chosen(one) and (diff is None or diff.reports(one))
        }
        offered = [it for it in source.functions if not (it.generated and self.scope.written_only)]
        names = (*(one.name for one in offered), *source.broken)
        # Broken syntax matters to whoever asks for the whole file, or for what is broken.
        matters = not self.scope.functions or not chosen or any(map(self._wanted, source.broken))
        errors = tuple(map(self._placed, source.errors)) if matters else ()
        families = graph.families(chosen) if graph else [(index,) for index in chosen]
        return FileListing(source.text, names, chosen, errors, tuple(families))

    def _analyse(
        self,
        language: Language,
        source: SourceFile,
        function: Function,
        runtime: Any,
        tests: "CallerTests | None",
        diff: "FileDiff | None",
    ) -> FunctionReport | InputError:
        if function.generated:  # there is no source to put probes in
            runtime = None
        try:
            if tests:
                report = tests.design(function, runtime)
            else:
                step = diff.design if diff and self.step is design else self.step
                report = step(language, source, function, self.options, self.label, runtime)
            report = replace(report, is_bare=self._is_bare(language, function))
            if function.generated or not report.tables:
                return report
            return with_nested_code(with_guards(report, source.text), source.text)
        except InputError as error:
            return error
        except Exception as error:
            return self._crash(function, error)

    def _crash(self, function: Function, error: Exception) -> InputError:
        message = f"{function.name}: {describe_crash(error)}"
        return InputError(message, self.label, function.span.line)

    def _relative(self, notice: Notice) -> Notice:
        """With its file named as the user named this one."""
        whole = self.path.parent.resolve()
        way = os.path.relpath(notice.file or whole / self.path.name, whole)
        return replace(notice, file=Path(os.path.normpath(self.path.parent / way)).as_posix())

    def _placed(self, error: InputError) -> InputError:
        file = Path(error.file).as_posix() if error.file else self.label
        return InputError(error.message, file, error.line, error.column)
