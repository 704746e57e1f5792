"""A working tree beside a commit, file by file, its submodules included."""

import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.base.source_files import language_of
from covanalyze.project.changes.git import Repository

_SUBMODULE = "160000"
_LINK = "120000"
_ABSENT = "000000"


class OldFile(NamedTuple):
    """A file of the commit. `key` names its content in `repository`."""

    name: str
    repository: Repository
    key: str
    is_link: bool


class AbsentCommit(InputError):
    """The commit at which a submodule stood is not in its clone."""

    def __init__(self, submodule: Repository, commit: str) -> None:
        folder = os.path.relpath(submodule.root)
        super().__init__(
            f"--diff: the submodule {folder} lacks its old commit; fetch it with "
            f"`git -C {shlex.quote(folder)} fetch origin {commit}`"
        )
        self.submodule, self.commit = submodule, commit


class _Entry(NamedTuple):
    mode: str
    key: str
    name: str


class TreeDiff:
    """Uncommitted and untracked files count. Names start at the outermost repository's root."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.root = repository.root
        # Each file's old version and new name. One that is new or deleted has None for the other.
        self.changed: list[tuple[OldFile | None, str | None]] = []
        self.unchanged: list[str] = []
        # The old names of the submodules that were read, each with a slash at its end.
        self.submodules: list[str] = []
        self.notices: list[Notice] = []
        self._read(repository, commit, "", "")

    def _read(self, repository: Repository, commit: str, was_in: str, is_in: str) -> None:
        """`was_in` and `is_in` are the repository's old and new folder."""

        def old_file(entry: _Entry) -> OldFile:
            return OldFile(was_in + entry.name, repository, entry.key, entry.mode == _LINK)

        tracked = {entry.name: entry for entry in _index(repository)}
        submodules = {name: it.key for name, it in tracked.items() if it.mode == _SUBMODULE}
        # Those of the commit, and those of the working tree, that the other has not as they are.
        earlier: dict[str, str] = {}
        later: set[str] = set()
        for old, new in _differences(repository, commit):
            if old and old.mode == _SUBMODULE:
                earlier[old.name], old = old.key, None
            if new in submodules:
                later.add(new)
            elif new:
                tracked.pop(new, None)
                self.changed.append((old and old_file(old), is_in + new))
                continue
            if old:
                self.changed.append((old_file(old), None))
        for entry in (each for name, each in tracked.items() if name not in submodules):
            if was_in == is_in:
                self.unchanged.append(is_in + entry.name)
            else:
                self.changed.append((old_file(entry), is_in + entry.name))
        untracked = repository.fields("ls-files", "--others", "--exclude-standard", "-z")
        self.changed += [(None, is_in + name) for name in untracked]

        for name in submodules:
            inner = Repository(repository.root / name)
            if not os.path.exists(inner.root / ".git"):
                earlier.pop(name, None)
                self._note("not_checked_out", is_in + name, name in later)
            elif name not in later:
                self._read_submodule(inner, "HEAD", f"{was_in}{name}/", f"{is_in}{name}/")
            else:
                gone = (it for it in earlier if it not in submodules)
                moved = (it for it in gone if inner.commit(earlier[it]))
                old_name = name if name in earlier else next(moved, name)
                start = earlier.pop(old_name, None)
                self._read_submodule(inner, start, f"{was_in}{old_name}/", f"{is_in}{name}/")
        for name in earlier:
            self._note("removed", was_in + name, True)

    def _read_submodule(self, inner: Repository, start: str | None, was: str, now: str) -> None:
        """`start` is None for a new submodule."""
        commit = inner.commit(start) if start else inner.empty_tree()
        if commit:
            self.submodules += [was] if start else []
            self._read(inner, commit, was, now)
        elif start and any(language_of(inner.root / each.name) for each in _index(inner)):
            # Without it, neither its functions nor their callers could be compared.
            raise AbsentCommit(inner, start)

    def _note(self, kind: str, submodule: str, has_changed: bool) -> None:
        if has_changed:
            self.notices.append(Notice("submodules", kind, {"name": submodule}))


def _index(repository: Repository) -> Iterator[_Entry]:
    for line in repository.fields("ls-files", "--stage", "-z"):
        about, _, name = line.partition("\t")
        mode, key, _ = about.split()
        yield _Entry(mode, key, name)


def _differences(repository: Repository, commit: str) -> Iterator[tuple[_Entry | None, str | None]]:
    """Each entry of the commit that the working tree has not as it was, with its new name.

    A submodule is listed if it stands at another commit, whatever its `ignore` setting says.
    """
    options = ("--raw", "--no-abbrev", "-z", "--find-renames", "--ignore-submodules=dirty")
    fields = iter(repository.fields("diff", *options, commit, "--"))
    for about in fields:
        mode, _, key, _, status = about.removeprefix(":").split()
        name = next(fields)
        new = next(fields) if status[0] == "R" else name
        yield (None if mode == _ABSENT else _Entry(mode, key, name)), None if status == "D" else new
