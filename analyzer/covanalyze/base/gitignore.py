"""What git ignores. Such files are not searched for sources, and their values stay private."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Rules(NamedTuple):
    """Patterns in .gitignore syntax, which speak of what is under the absolute path `base`."""

    base: Path
    spec: "GitIgnoreSpec"


def rules(base: Path, lines: Iterable[str], origin: str) -> Rules:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            if origin == "--exclude":  # git passes over a malformed line of its own files
                raise InputError(f"--exclude {line}: not a valid .gitignore pattern") from None
    return Rules(base, GitIgnoreSpec(patterns))


def rules_in(folder: Path, name: str | Path = ".gitignore") -> list[Rules]:
    if not os.path.isfile(folder / name):
        return []
    text = read_bytes(folder / name).decode("utf-8-sig", "surrogateescape")
    return [rules(folder, text.splitlines(), str(name))]


def _local_rules(root: Path) -> list[Rules]:
    """Those of `info/exclude`. In a submodule or a linked worktree, `.git` is a file that names
    git's folder, and a worktree's folder names the one that it shares with the others."""

    def named_in(file: Path, prefix: bytes = b"") -> Path:
        return file.parent / os.fsdecode(read_bytes(file).strip().removeprefix(prefix))

    folder = root / ".git"
    if os.path.isfile(folder):
        folder = named_in(folder, b"gitdir: ")
    if os.path.isfile(folder / "commondir"):
        folder = named_in(folder / "commondir")
    return rules_in(root, folder / "info" / "exclude")


def repository_of(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)


def rules_above(folder: Path) -> list[Rules]:
    """What the enclosing repository ignores, outermost first."""
    root = repository_of(folder)
    if root is None:
        return []
    above = [one for one in reversed(folder.parents) if one.is_relative_to(root)]
    return _local_rules(root) + [each for one in above for each in rules_in(one)]


def hides(layer: Rules, folder: Path) -> bool:
    """Whether the rules ignore a folder that the user has asked for by name."""
    return folder != layer.base and ignores([layer], folder, is_folder=True)


def ignores(layers: Sequence[Rules], path: Path, is_folder: bool = False) -> bool:
    for base, spec in reversed(layers):
        verdict = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return bool(verdict)
    return False


class PrivateFiles:
    """Says which files hold values that must not reach a report or a test, such as a git-ignored
    `local_settings.py`. It remembers the rules that it has read, so keep it for one analysis."""

    def __init__(self) -> None:
        self._ignored_part = cache(self._outermost_ignored)
        self._rules = cache(self._rules_for)

    def _rules_for(self, folder: Path) -> list[Rules]:
        """The rules for what lies directly in the folder. A `.gitignore` counts even with no
        repository around it, as in an unpacked archive."""
        if os.path.exists(folder / ".git"):
            return _local_rules(folder) + rules_in(folder)
        return (self._rules(folder.parent) if folder.parent != folder else []) + rules_in(folder)

    def _outermost_ignored(self, path: Path) -> Path | None:
        """The file itself or the folder around it that a rule names, if there is one."""
        if path.parent == path or os.path.exists(path / ".git"):
            return None
        own = ignores(self._rules(path.parent), path, os.path.isdir(path))
        return self._ignored_part(path.parent) or (path if own else None)

    def is_private(self, path: Path, named: Path) -> bool:
        """Whether git ignores the file. `named` is the source that the user asked about: if that
        lies in an ignored folder, such as a virtual environment, its neighbours are no secret."""
        part = self._ignored_part(Path(os.path.abspath(path)))
        return part is not None and not Path(os.path.abspath(named)).is_relative_to(part)
