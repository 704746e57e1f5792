"""Which of a function's hunks cause a difference. The analysis runs the difference's inputs on the
function with some hunks put back. It has no say in whether a test notices them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.criteria.options import Options
from covanalyze.languages.language import language_name, open_language
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance, run_jobs
from covanalyze.project.noticing.hunks import Hunk
from covanalyze.project.noticing.reversals import Reversal, Reversals
from covanalyze.runtime.common.workspace import Workspace, project_root
from covanalyze.suite.audit.case_table import RowReader, TableCase
from covanalyze.suite.compare.comparing import Written, compare
from covanalyze.suite.design.expectations import expected_of
from covanalyze.suite.results import Difference, Expected, FunctionReport
from covanalyze.suite.subject import Subject

# For one function. Each takes a fresh reading of the sources.
_MOST_PARTS, _MOST_COMBINATIONS, _MOST_SEARCHES = 30, 10, 6
# What a function does on some inputs: without its decorators, and through any. Empty if not known.
_Behaviour = tuple[Expected | None, ...]


def differences_of(function: FunctionReport) -> tuple[Difference, ...]:
    comparison = function.change and function.change.comparison
    return comparison.differences if comparison else ()


def _read(file: Path, function: FunctionReport, settings: Settings) -> Written:
    language = open_language(language_name(file), settings)
    source = language.read(file)
    named = (it for it in source.functions if it.name == function.name)
    alike = max(named, key=lambda it: it.signature == function.signature)
    return Written(language, alike, source.text)


def _replay(differences: Sequence[Difference], old: Written, options: Options) -> list[_Behaviour]:
    entries = filter(None, [old.function, old.function.through_decorators])
    readers = [RowReader(Subject(old.language, each, options)) for each in entries]

    def expected(reader: RowReader, difference: Difference) -> Expected | None:
        inputs = {
            name: it for name, it in difference.inputs.items() if name not in difference.omitted
        }
        try:
            outcome = reader.row(TableCase("", 0, "", inputs, difference.given)).outcome
        except InputError:
            return None
        is_known = outcome.kind != "unknown" or outcome.calls or outcome.changes
        return replace(expected_of(old.language, outcome), line=0, cause=None) if is_known else None

    found = ([expected(reader, it) for reader in readers] for it in differences)
    return [tuple(each) if any(each) else () for each in found]


def _search(
    function: FunctionReport,
    settings: Settings,
    names: frozenset[str],
    old: Written,
    options: Options,
) -> list[Difference]:
    new = _read(Path(function.file), function, settings)
    return list(compare(old, new, options, names, names).differences)


@dataclass(frozen=True, eq=False)
class _Job:
    """Gives the list that `work` makes of the function as it is in the `copy` of its file."""

    work: Callable[[Written, Options], list[Any]]
    copy: Path
    function: FunctionReport
    settings: Settings
    options: Options

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ + self.options.timeout)
        yield self.work(_read(self.copy, self.function, self.settings), self.options)


class Attribution:
    """It works in a copy of the project under `scratch`, which it makes when it is first asked."""

    def __init__(
        self, reversals: Reversals, scope: AnalysisScope, options: Options, scratch: Path
    ) -> None:
        self._reversals, self._options, self._scratch = reversals, options, scratch
        self._settings = replace(scope.settings, run=False)
        self._workspace: Workspace | None = None
        self._known: dict[tuple[object, ...], _Behaviour] = {}

    def _in_worker(
        self,
        work: Callable[[Written, Options], list[Any]],
        function: FunctionReport,
        back: frozenset[Hunk],
    ) -> list[Any]:
        """Empty if the work cannot be done."""
        file = Path(function.file)
        if self._workspace is None:
            self._workspace = Workspace(project_root([file]), self._scratch)
            self._workspace.fill()
        workspace, sources = self._workspace, self._reversals.sources(back)
        if (copy := workspace.place(file)) is None or not all(map(workspace.place, sources)):
            return []
        job = _Job(work, copy, function, replace(self._settings, original=file), self._options)
        for path, source in sources.items():
            workspace.write(path, source.data)
        with closing(run_jobs(deque([job]), 1)) as messages:
            answers = [message for _, message in messages if isinstance(message, list)]
        for path in sources:
            workspace.write(path, self._reversals.files[path].source.data)
        return answers[0] if answers else []

    def _behaviour(
        self, function: FunctionReport, differences: Sequence[Difference], back: frozenset[Hunk]
    ) -> list[_Behaviour]:
        """On the inputs of each."""
        keys = [
            (function.file, function.span, back, repr((it.inputs, it.given, it.omitted)))
            for it in differences
        ]
        if not self._known.keys() >= set(keys):
            found = self._in_worker(partial(_replay, differences), function, back)
            self._known.update(zip(keys, found or [()] * len(keys), strict=True))
        return [self._known[key] for key in keys]

    def with_example_of_each(
        self, function: FunctionReport, whole: Reversal, parts: Sequence[Reversal]
    ) -> tuple[Difference, ...]:
        """The function's differences, and one more for each part that has no effect in them."""
        found, searches = differences_of(function), 0
        for part in parts[:_MOST_PARTS]:
            new, partly = (self._behaviour(function, found, it) for it in (frozenset(), part.hunks))
            if new == partly and all(new) and searches < _MOST_SEARCHES:
                searches += 1
                found += tuple(islice(self._examples(function, whole, part), 1))
        return found

    def _examples(
        self, function: FunctionReport, whole: Reversal, part: Reversal
    ) -> Iterator[Difference]:
        """The inputs on which this part matters, and on which the two versions differ."""
        assert function.change is not None
        changed = (*function.change.uses, *function.change.through)
        names = frozenset(each.rpartition(".")[2] for each in changed)
        search = partial(_search, function, self._settings, names)
        found: list[Difference] = self._in_worker(search, function, part.hunks)
        versions = frozenset[Hunk](), part.hunks, whole.hunks
        behaviours = (self._behaviour(function, found, each) for each in versions)
        for difference, new, partly, old in zip(found, *behaviours, strict=True):
            if old and old == partly:
                yield difference
            elif old and old[0] and new and old[0] != new[0]:
                # The other parts matter on these inputs too.
                yield difference._replace(old=old[0], plain=None)

    def causes(
        self, function: FunctionReport, number: int, whole: Reversal, parts: Sequence[Reversal]
    ) -> Sequence[Reversal] | None:
        """The fewest `parts` that it takes to get the old behaviour back in the function's
        difference of this `number`. None if the analysis cannot tell."""

        def behaviour(*some: Reversal) -> _Behaviour:
            back = frozenset[Hunk]().union(*(each.hunks for each in some))
            return self._behaviour(function, differences_of(function), back)[number]

        new, old = behaviour(), behaviour(whole)
        if not (new and old) or old == new or len(parts) > _MOST_PARTS:
            return None
        by_size = sorted(parts, key=lambda it: len(it.hunks))
        if alone := next((it for it in by_size if behaviour(it) == old), None):
            return [alone]
        bearing = sorted(by_size, key=lambda it: behaviour(it) == new)
        count = sum(behaviour(it) != new for it in bearing)
        sizes = range(2, count)
        fewer = (some for size in sizes for some in combinations(bearing[:count], size))
        for some in [*islice(fewer, _MOST_COMBINATIONS), bearing[:count]]:
            if behaviour(*some) == old:
                return some
        # Parts that change nothing alone are needed, as two guards for one input: they go as one.
        needed = list(bearing)
        for part in reversed(bearing):
            rest = [it for it in needed if it != part]
            needed = rest if behaviour(*rest) == old else needed
        doubt = next((it.doubt for it in needed if it.doubt), None)
        return [Reversal(frozenset[Hunk]().union(*(it.hunks for it in needed)), doubt)]
