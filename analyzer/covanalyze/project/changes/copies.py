"""The sources as they were at a revision, written to a scratch folder.

An old function calls old functions, so the whole project is written. Whatever else decides how its
code is read is written too: a difference in that would show as one in behaviour.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.files import MAX_FILE_BYTES, read_bytes
from covanalyze.base.notices import Notice
from covanalyze.base.source_files import language_of, language_with, name_tells
from covanalyze.project.changes.git import repositories
from covanalyze.project.changes.trees import OldFile, TreeDiff

# A file that git does not track is a deleted one, moved, if they share this much of their lines.
_SAME_FILE = 0.5
# How the names of the files end that a front end reads besides its sources.
_ALSO_READ = {
    "python": (
        ".gitignore",
        ".covanalyze-standalone",
        ".ipynb",
        ".pyi",
        "pyproject.toml",
        "pytest.ini",
        "pytest.toml",
        "setup.cfg",
        "tox.ini",
    ),
    "java": (".gitignore", "lombok.config", ".clj", ".groovy", ".kt", ".kts", ".scala"),
}


class ChangedFile(NamedTuple):
    """`old` is a copy of it as it was, and None if it is new. `file` is where it stands in the
    working tree, or stood if it is `deleted`."""

    old: Path | None
    file: Path
    deleted: bool = False


class OldSources:
    """Of the repositories around `files`. `scratch` must outlive the analysis."""

    def __init__(self, revision: str, files: Sequence[Path], scratch: Path) -> None:
        around = repositories(files)
        self.roots = {folder: each.root for folder, each in around.items()}
        # Only a repository in which some source has changed has a copy.
        self.copies: dict[Path, Path] = {}
        self.changed: list[ChangedFile] = []
        self.notices: list[Notice] = []
        self._languages: dict[Path, set[str]] = {}
        for number, repository in enumerate(dict.fromkeys(around.values())):
            root, tree = repository.root, TreeDiff(repository, repository.resolve(revision))
            self.notices += tree.notices
            copy = _Copy(tree, scratch / str(number) / root.name)
            if copy.languages:
                copy.write()
                self.copies[root], self._languages[root] = copy.top, copy.languages
                self.changed += copy.changed_sources()

    def unchanged(self, file: Path) -> Path:
        """The old version of a file that has not changed: it stands among the old sources."""
        around = (each for each in file.parents if each in self.copies)
        root = self.roots.get(file.parent) or next(around)
        if language_of(file) not in self._languages.get(root, ()):
            return file
        return self.copies[root] / file.relative_to(root)


class _Copy:
    """Only the `languages` in which some file has changed are written."""

    def __init__(self, tree: TreeDiff, top: Path) -> None:
        self.tree, self.top = tree, top
        self._old = _contents([old for old, _ in tree.changed if old and _may_be_read(old)])
        # The language of each changed source file, by its old name and by its new one.
        self._was = {
            old.name: language
            for old, content in self._old.items()
            if (language := language_with(PurePosixPath(old.name), content))
        }
        self._is = {
            new: language
            for _, new in tree.changed
            if new and (language := language_of(tree.root / new))
        }
        self.languages = {*self._was.values(), *self._is.values()}
        self._also_read = tuple(end for each in self.languages for end in _ALSO_READ[each])
        self._folders: set[str] = set()

    def write(self) -> None:
        links: dict[str, str] = {}
        for folder in ("", *self.tree.submodules):  # a project ends where its repository does
            with _writing(folder):
                (self.top / folder / ".git").mkdir(parents=True, exist_ok=True)
        for old, content in self._old.items():
            if old.is_link:
                links[old.name] = os.fsdecode(content)
            elif old.name in self._was or old.name.endswith(self._also_read):
                self._write(old.name, content)
        self._write_unchanged(links)
        self._link(links)

    def _write_unchanged(self, links: dict[str, str]) -> None:
        """They come from the working tree, which spares git from unpacking them."""
        for name in self.tree.unchanged:
            file = self.tree.root / name
            if os.path.islink(file):
                links[name] = os.readlink(file)
                continue
            is_read = name.endswith(self._also_read) or language_of(file) in self.languages
            if is_read and (content := _unchanged_content(file)) is not None:
                self._write(name, content)

    def _write(self, name: str, content: bytes) -> None:
        with _writing(name):
            if (folder := os.path.dirname(name)) not in self._folders:
                os.makedirs(os.path.join(self.top, folder), exist_ok=True)
                self._folders.add(folder)
            with open(os.path.join(self.top, name), "wb") as file:
                file.write(content)

    def _link(self, links: dict[str, str]) -> None:
        """Links come last, and all their folders first, so that nothing is written through one."""
        for name in links:
            with _writing(name):
                (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        for name, target in links.items():
            meant = Path(os.path.normpath((self.tree.root / name).parent / target))
            if meant.is_relative_to(self.tree.root):
                meant = self.top / meant.relative_to(self.tree.root)
            with suppress(OSError):  # Windows may forbid links
                (self.top / name).symlink_to(meant)

    def changed_sources(self) -> Iterator[ChangedFile]:
        pairs: list[tuple[str | None, str | None]] = []
        for old, new in self.tree.changed:
            was = old.name if old and old.name in self._was else None
            now = new if new in self._is else None
            is_translated = was and now and self._was[was] != self._is[now]
            pairs += [(was, None), (None, now)] if is_translated else [(was, now)]
        root = self.tree.root
        for was, now in self._with_moves(pairs):
            yield ChangedFile(self.top / was if was else None, root / (now or was or ""), not now)

    def _with_moves(
        self, pairs: list[tuple[str | None, str | None]]
    ) -> list[tuple[str | None, str | None]]:
        """git sees a file that was moved without it as one deleted and one untracked. So it does
        one that has only left the index, or has passed into a submodule."""

        def lines(file: Path) -> set[str]:
            return set(map(str.strip, rough_text(file, None).splitlines())) - {""}

        stayed = {old for old, new in pairs if not new and old in self._is}
        stayed &= {new for old, new in pairs if not old}
        gone = (old for old, new in pairs if old and not new and old not in stayed)
        deleted = {old: lines(self.top / old) for old in gone}
        found = []
        for old, new in pairs:
            if new and new in stayed:
                old = new
            elif new and not old and deleted:
                own = lines(self.tree.root / new)
                shares = {
                    name: len(own & other) / max(len(own), len(other), 1)
                    for name, other in deleted.items()
                    if self._was[name] == self._is[new]
                }
                best = max(shares, key=shares.__getitem__, default=None)
                if best and shares[best] >= _SAME_FILE:
                    old = best
                    del deleted[best]
            if new:
                found.append((old, new))
        return [*found, *((old, None) for old in deleted)]


def _may_be_read(old: OldFile) -> bool:
    """By its name alone. A crafted commit could hold a name that leads out of the copy."""
    path = PurePosixPath(old.name)
    if ".." in path.parts or path.is_absolute():
        return False
    is_also_read = any(map(old.name.endswith, _ALSO_READ.values()))
    return old.is_link or is_also_read or not name_tells(path) or bool(language_with(path, b""))


def _contents(files: list[OldFile]) -> dict[OldFile, bytes]:
    blobs: dict[str, bytes] = {}
    for repository in dict.fromkeys(each.repository for each in files):
        blobs.update(repository.blobs(it.key for it in files if it.repository == repository))
    return {each: blobs[each.key] for each in files if each.key in blobs}


def _unchanged_content(file: Path) -> bytes | None:
    """None if the new version cannot read it either, as outside a sparse checkout."""
    with suppress(OSError), open(file, "rb", buffering=0) as opened:
        if os.fstat(opened.fileno()).st_size <= MAX_FILE_BYTES:
            return opened.readall()
    return None


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write the old {name or 'sources'}: {error.strerror}") from None


def rough_text(file: Path, encoding: str | None) -> str:
    """Good enough to look for a name in."""
    try:
        return read_bytes(file).decode(encoding or "utf-8", "replace")
    except InputError:
        return ""
