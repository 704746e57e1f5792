"""The sources as they were at a revision, written to a scratch folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes
from covanalyze.project.changes.git import Revision, repository_root

# A file that git does not track is a deleted one, moved, if they share this much of their lines.
_SAME_FILE = 0.5


class ChangedFile(NamedTuple):
    """`old` is a copy of it as it was, and None if it is new. `file` is where it stands in the
    working tree, or stood if it is `deleted`."""

    old: Path | None
    file: Path
    deleted: bool = False


class OldSources:
    """Of the repositories around `files`. `scratch` must outlive the analysis."""

    def __init__(self, revision: str, files: Sequence[Path], scratch: Path) -> None:
        self.roots = _roots(files)
        # Only a repository in which some source has changed has a copy.
        self.copies: dict[Path, Path] = {}
        self.changed: list[ChangedFile] = []
        for number, root in enumerate(dict.fromkeys(self.roots.values())):
            commit = Revision(root, revision)
            if pairs := commit.changed_files():
                self.copies[root] = copy = scratch / str(number) / root.name
                commit.unpack(copy)
                self.changed += [
                    ChangedFile(copy / old if old else None, root / (new or old or ""), not new)
                    for old, new in _with_moves(pairs, copy, root)
                ]

    def unchanged(self, file: Path) -> Path:
        """The old version of a file that has not changed: it stands among the old sources."""
        root = self.roots[file.parent]
        return self.copies[root] / file.relative_to(root) if root in self.copies else file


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


def rough_text(file: Path, encoding: str | None) -> str:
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
        return set(map(str.strip, rough_text(file, None).splitlines())) - {""}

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
