"""What `--diff` must know before it can choose functions: the old sources, and what changed."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence, Set
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.languages.language import language_name
from covanalyze.project.changes.affected import Influence
from covanalyze.project.changes.choosing import choose
from covanalyze.project.changes.copies import ChangedFile, OldSources, rough_text
from covanalyze.project.changes.plan import Place, Plan, Planned
from covanalyze.project.changes.reviewed import ReviewedFiles
from covanalyze.project.changes.survey import Survey
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.common.workers import WorkerLost, run_jobs
from covanalyze.suite.results import FunctionReport, SkippedCaller


class Past(NamedTuple):
    """`old` is a copy of the file as it was, and `functions` are those to report.

    Where it `is_changed`, so are the functions that a framework generates for it, if they differ.
    If it `is_garbled`, any other may be too.
    """

    old: Path | None
    functions: Sequence[Planned]
    influence: Influence
    is_changed: bool
    is_garbled: bool
    renamed: Set[str]


class History:
    """The old sources are written under `scratch`, which must outlive the analysis."""

    def __init__(self, scope: AnalysisScope, files: Sequence[Path], scratch: Path) -> None:
        assert scope.diff is not None
        self.scope = scope
        # A folder that holds no source any more still says which repository is meant.
        probes = [path / "_" for path in scope.paths if path.is_dir()]
        self.sources = OldSources(scope.diff, [*files, *probes], scratch)
        changed = self.sources.changed
        self._old = {each.file: each.old for each in changed if not each.deleted}
        self.skipped_callers: tuple[SkippedCaller, ...] = ()
        self._reviewed = ReviewedFiles(scope, files, changed, self.sources.roots.values())
        # The changed files in scope, each under the name by which the user would know it.
        self.changed_files: dict[str, ChangedFile] = {
            label: each for each in changed if (label := self._reviewed.label(each.file))
        }

    @cached_property
    def _plans(self) -> dict[str, Plan]:
        """By language. Raises `InputError` if one cannot be made."""
        by_language: dict[str, list[ChangedFile]] = {}
        for each in self.sources.changed:
            name = language_name(each.old if each.deleted and each.old else each.file)
            by_language.setdefault(name, []).append(each)
        surveys = deque(
            Survey(name, changed, self.sources, self._reviewed, self.scope)
            for name, changed in by_language.items()
            if not all(self._reviewed.is_left_out(each.file) for each in changed)
        )
        found = {}
        with closing(run_jobs(surveys, self.scope.jobs)) as messages:
            for survey, message in messages:
                if isinstance(message, WorkerLost):
                    raise InputError(f"--diff: cannot tell what has changed: {message.reason}")
                assert isinstance(message, Plan)
                found[survey.language] = message
        return dict(sorted(found.items()))

    @property
    def removed(self) -> tuple[tuple[str, str], ...]:
        return tuple(each for plan in self._plans.values() for each in plan.removed)

    def old_copy(self, path: Path) -> Path | None:
        """The file as it was, whether or not it has changed. None if it is new."""
        file = path.resolve()
        return self._old[file] if file in self._old else self.sources.unchanged(file)

    def edited(self) -> dict[Path, Past]:
        """The files to read first, each with its new and changed functions."""
        planned = _by_file(each for plan in self._plans.values() for each in plan.edited)
        return {
            named: self._past(file, planned.get(file, ()), file in self._old)
            for file, named in self._reviewed.files.items()
            if file in self._old or self._may_have_named_function(file)
        }

    def callers(self, edited: Iterable[FunctionReport]) -> dict[Path, Past]:
        """The files with the callers that are worth comparing, given the reports on the edited
        functions. The rest are then in `skipped_callers`."""
        reports: dict[Path, list[FunctionReport]] = defaultdict(list)
        for each in edited:
            reports[Path(each.file).resolve()].append(each)
        chosen: list[Planned] = []
        for plan in self._plans.values():
            places = (each.place for each in plan.edited)
            proved = {each for each in places if _is_proved(each, reports[each.path])}
            most = len(plan.callers) if self.scope.functions else self.scope.max_callers
            compared, skipped = choose(plan, proved, most)
            chosen += compared
            self.skipped_callers += tuple(skipped)
        planned = _by_file(chosen)
        files = self._reviewed.files.items()
        return {named: self._past(it, planned[it], False) for it, named in files if it in planned}

    def edited_and_callers(self) -> dict[Path, Past]:
        """Both at once, and so with no verdict to go by."""
        found = self.edited()
        for path, past in self.callers(()).items():
            own = found.get(path)
            found[path] = own._replace(functions=[*own.functions, *past.functions]) if own else past
        return found

    def _past(self, file: Path, functions: Sequence[Planned], is_changed: bool) -> Past:
        plan = self._plans.get(language_name(file)) or Plan()
        is_garbled = is_changed and file in plan.garbled
        return Past(
            self.old_copy(file), functions, plan.influence, is_changed, is_garbled, plan.renamed
        )

    def _may_have_named_function(self, file: Path) -> bool:
        """An unchanged function that `--function` names is no mistake, so it must be found."""
        text = rough_text(file, self.scope.encoding) if self.scope.functions else ""
        return any(each.rpartition(".")[2] in text for each in self.scope.functions)


def _by_file(functions: Iterable[Planned]) -> dict[Path, list[Planned]]:
    found: dict[Path, list[Planned]] = {}
    for each in functions:
        found.setdefault(each.place.path, []).append(each)
    return found


def _is_proved(place: Place, reports: Iterable[FunctionReport]) -> bool:
    """Whether its edit changes nothing for any caller, nor for its closures."""
    own = [each for each in reports if place.holds(each.span)]
    comparisons = (each.change and each.change.comparison for each in own)
    is_assumed = any(it.kind == "assume" for each in own for it in each.assumptions)
    # A name that is defined twice may have changed where no test can call it.
    is_whole = sum(each.name == place.name for each in own) >= len(place.ranges) and not is_assumed
    return is_whole and all(each and each.is_harmless for each in comparisons)
