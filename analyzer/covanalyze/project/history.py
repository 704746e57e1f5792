"""What `--diff` must know before it can choose functions: the old sources, and what changed."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes
from covanalyze.base.settings import Settings
from covanalyze.project.git import Revision, repository_root
from covanalyze.project.scope import AnalysisScope
from covanalyze.project.versions import ChangedName, changed_names, counterparts, read_version
from covanalyze.project.workers import SECONDS_TO_READ, Allowance, run_jobs

# A file that git does not track is a deleted one, moved, if they share this much of their lines.
_SAME_FILE = 0.5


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
        self.old: dict[Path, Path | None] = {}
        self.copies: dict[Path, Path] = {}
        self.names: set[ChangedName] = set()
        self.removed: list[tuple[str, str]] = []
        # A folder that holds no source any more still says which repository is meant.
        probes = [path / "_" for path in scope.paths if path.is_dir()]
        self.roots = _roots([*files, *probes])
        surveys = []
        for number, root in enumerate(dict.fromkeys(self.roots.values())):
            revision = Revision(root, scope.diff)
            if pairs := revision.changed_files():
                self.copies[root] = copy = scratch / str(number) / root.name
                revision.unpack(copy)
                for old, new in _with_moves(pairs, copy, root):
                    if new:
                        self.old[root / new] = copy / old if old else None
                    if old:
                        surveys.append(
                            _Survey(copy / old, root / (new or old), not new, scope.settings)
                        )
        self._survey(surveys, {file.resolve() for file in files})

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
        root = self.roots[file.parent]
        text = _rough_text(file, self.scope.encoding)
        names = frozenset(n for n in self.names if n.file.suffix == file.suffix and n.name in text)
        if file in self.old:
            return Past(self.old[file], names)
        if root not in self.copies or not (names or self.scope.functions):
            return Past(file, frozenset()) if self.scope.functions else None
        return Past(self.copies[root] / file.relative_to(root), names)


def _roots(files: Sequence[Path]) -> dict[Path, Path]:
    """The repository of each file's folder. git is asked once for each repository."""
    roots: dict[Path, Path] = {}
    asked: dict[Path | None, Path] = {}
    for file in files:
        folders = file.resolve().parents
        nearest = next((one for one in folders if os.path.exists(one / ".git")), None)
        if nearest not in asked:
            asked[nearest] = repository_root(file)
        roots[folders[0]] = asked[nearest]
    return roots


def _rough_text(file: Path, encoding: str | None) -> str:
    """Good enough to look for a name in."""
    try:
        return read_bytes(file).decode(encoding or "utf-8", "replace")
    except InputError:
        return ""


def _with_moves(
    pairs: list[tuple[str | None, str | None]], copy: Path, root: Path
) -> list[tuple[str | None, str | None]]:
    """git sees a file that was moved without it as one deleted and one untracked."""

    def lines(file: Path) -> set[str]:
        return set(map(str.strip, _rough_text(file, None).splitlines())) - {""}

    deleted = {old: lines(copy / old) for old, new in pairs if old and not new}
    found = []
    for old, new in pairs:
        if new and not old and deleted:
            own = lines(root / new)
            shares = {
                name: len(own & other) / max(len(own), len(other), 1)
                for name, other in deleted.items()
                if Path(name).suffix == Path(new).suffix
            }
            best = max(shares, key=shares.__getitem__, default=None)
            if best and shares[best] >= _SAME_FILE:
                old = best
                del deleted[best]
        if new:
            found.append((old, new))
    return [*found, *((old, None) for old in deleted)]
