"""What `--diff` must know before it can choose functions: the old sources, and what changed."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.languages.language import language_name
from covanalyze.project.changes.affected import Influence
from covanalyze.project.changes.copies import ChangedFile, OldSources, rough_text
from covanalyze.project.changes.reviewed import ReviewedFiles
from covanalyze.project.changes.survey import Plan, Planned, Survey
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.common.workers import WorkerLost, run_jobs
from covanalyze.suite.results import SkippedCaller


class Past(NamedTuple):
    """`old` is a copy of the file as it was, and `functions` are those to report.

    If it `is_garbled`, they may not be all that have changed.
    """

    old: Path | None
    functions: Sequence[Planned]
    influence: Influence
    is_changed: bool
    is_garbled: bool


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

    @property
    def skipped_callers(self) -> tuple[SkippedCaller, ...]:
        return tuple(each for plan in self._plans.values() for each in plan.skipped)

    def old_copy(self, path: Path) -> Path | None:
        """The file as it was, whether or not it has changed. None if it is new."""
        file = path.resolve()
        return self._old[file] if file in self._old else self.sources.unchanged(file)

    def past(self, path: Path) -> Past | None:
        """None for a file that need not be read."""
        file = path.resolve()
        if file not in self._reviewed.files:
            return None
        plan = self._plans.get(language_name(path)) or Plan(Influence())
        functions, is_changed = plan.functions.get(file, ()), file in self._old
        if not (functions or is_changed or self._may_have_named_function(file)):
            return None
        is_garbled = file in plan.garbled
        return Past(self.old_copy(file), functions, plan.influence, is_changed, is_garbled)

    def _may_have_named_function(self, file: Path) -> bool:
        """An unchanged function that `--function` names is no mistake, so it must be found."""
        text = rough_text(file, self.scope.encoding) if self.scope.functions else ""
        return any(each.rpartition(".")[2] in text for each in self.scope.functions)
