"""What `--diff` must know before it can choose functions: the old sources, and what changed."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.settings import Settings
from covanalyze.project.changes.copies import ChangedFile, OldSources, rough_text
from covanalyze.project.changes.versions import (
    ChangedName,
    changed_names,
    counterparts,
    read_version,
)
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance, run_jobs


class Past(NamedTuple):
    """`old` is a copy of the file as it was. `names` are the changes that it may depend on."""

    old: Path | None
    names: frozenset[ChangedName]


class _Surveyed(NamedTuple):
    names: set[ChangedName]
    removed: list[str]


@dataclass(frozen=True, eq=False)
class _Survey:
    """`file` is where the file stands in the working tree, or stood if it is `deleted`."""

    old: Path
    file: Path
    deleted: bool
    settings: Settings

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ)
        old = read_version(self.old, replace(self.settings, original=self.file))
        new = None if self.deleted else read_version(self.file, self.settings)
        if old and (new or self.deleted):
            kept = set(counterparts(old, new).values()) if new else set()
            broken = new.source.broken if new else ()
            written = [f for f in old.source.functions if not f.generated]
            removed = [f.name for f in written if f not in kept and f.name not in broken]
            yield _Surveyed(changed_names(old, new, self.file), removed)


class History:
    """The old sources are written under `scratch`, which must outlive the analysis."""

    def __init__(self, scope: AnalysisScope, files: Sequence[Path], scratch: Path) -> None:
        assert scope.diff is not None
        self.scope = scope
        self.names: set[ChangedName] = set()
        self.removed: list[tuple[str, str]] = []
        # A folder that holds no source any more still says which repository is meant.
        probes = [path / "_" for path in scope.paths if path.is_dir()]
        self.sources = OldSources(scope.diff, [*files, *probes], scratch)
        changed = self.sources.changed
        self.old = {each.file: each.old for each in changed if not each.deleted}
        surveys = [_Survey(old, file, gone, scope.settings) for old, file, gone in changed if old]
        chosen = {file.resolve() for file in files}
        # The changed files in scope, each under the name by which the user would know it.
        self.changed_files: dict[str, ChangedFile] = {
            label: each
            for each in changed
            if (label := self._label(each.file)) and (each.deleted or each.file in chosen)
        }
        self._survey(surveys, chosen)

    def _survey(self, surveys: list[_Survey], chosen: set[Path]) -> None:
        with closing(run_jobs(deque(surveys), self.scope.jobs)) as messages:
            found = {job: one for job, one in messages if isinstance(one, _Surveyed)}
        for survey in filter(found.__contains__, surveys):
            self.names |= found[survey].names
            label = self._label(survey.file)
            if label and (survey.deleted or survey.file in chosen):
                self.removed += [(label, name) for name in found[survey].removed]

    def _label(self, file: Path) -> str | None:
        """The file as the user would name it, if it is under the paths given."""
        for path in self.scope.paths:
            if file.is_relative_to(path.resolve()):
                return (path / file.relative_to(path.resolve())).as_posix()
        return None

    def past(self, path: Path) -> Past | None:
        """None for a file that has not changed and names nothing that has."""
        file = path.resolve()
        text = rough_text(file, self.scope.encoding)
        own = (n for n in self.names if (n.file.suffix == ".java") == (file.suffix == ".java"))
        names = frozenset(n for n in own if n.name in text)
        if file in self.old:
            return Past(self.old[file], names)
        return Past(self.sources.unchanged(file), names) if names or self.scope.functions else None
