"""Finding the source files under the paths that the user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.errors import InputError
from covanalyze.files import read_bytes
from covanalyze.languages.language import SUFFIXES, language_name

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _Rules(NamedTuple):
    """Patterns in .gitignore syntax, which speak of what is under the absolute path `base`."""

    base: Path
    spec: "GitIgnoreSpec"


def find_sources(
    paths: Iterable[Path], exclude: Sequence[str] = (), base: Path | None = None
) -> tuple[list[Path], list[InputError]]:
    """Each file once, in the order named; a folder's files in name order.

    A file that is named is taken even if git ignores it, but not if `exclude` matches it.
    """
    walk = _Walk(exclude, base or Path.cwd())
    found: dict[str, Path] = {}
    for path in paths:
        try:
            for file in walk.sources(path):
                found.setdefault(os.path.realpath(file), file)
        except InputError as error:
            walk.errors.append(error)
    return list(found.values()), walk.errors


class _Walk:
    def __init__(self, exclude: Sequence[str], base: Path) -> None:
        self.base = base
        self.errors: list[InputError] = []
        self.exclude = exclude

    def sources(self, path: Path) -> Iterator[Path]:
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", str(path)) from None
        absolute = Path(os.path.abspath(path))
        base = self.base if absolute.is_relative_to(self.base) else absolute.parent
        excluded = [_rules(base, self.exclude, "--exclude")] if self.exclude else []
        if not path.is_dir():
            if not _ignored(absolute, False, excluded):
                language_name(path)
                yield path
            return
        if excluded and _hides(excluded[0], absolute):
            return
        inherited = [rules for rules in _rules_above(absolute) if not _hides(rules, absolute)]
        files = list(self.folder(path, absolute, inherited, excluded))
        if not files:
            raise InputError("no .py or .java file here that is not ignored or excluded", str(path))
        yield from files

    def folder(
        self, path: Path, absolute: Path, ignored: list[_Rules], excluded: list[_Rules]
    ) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            self.errors.append(InputError(f"cannot read: {error.strerror}", str(path)))
            return
        ignored = ignored + _rules_in(absolute, ".gitignore")
        for entry in entries:
            inner, is_folder = absolute / entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or not (is_folder or inner.suffix.lower() in SUFFIXES):
                continue
            if _ignored(inner, is_folder, ignored) or _ignored(inner, is_folder, excluded):
                continue
            if is_folder and not os.path.exists(inner / "pyvenv.cfg"):
                yield from self.folder(path / entry.name, inner, ignored, excluded)
            elif os.path.isfile(inner):
                yield path / entry.name


def _rules(base: Path, lines: Iterable[str], origin: str) -> _Rules:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            if origin == "--exclude":  # git passes over a malformed line of its own files
                raise InputError(f"--exclude {line}: not a valid .gitignore pattern") from None
    return _Rules(base, GitIgnoreSpec(patterns))


def _rules_in(folder: Path, name: str) -> list[_Rules]:
    if not os.path.isfile(folder / name):
        return []
    text = read_bytes(folder / name).decode("utf-8-sig", "surrogateescape")
    return [_rules(folder, text.splitlines(), name)]


def _rules_above(folder: Path) -> list[_Rules]:
    """What the enclosing repository ignores, outermost first."""
    root = next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)
    if root is None:
        return []
    above = [one for one in reversed(folder.parents) if one.is_relative_to(root)]
    own = [rules for one in above for rules in _rules_in(one, ".gitignore")]
    return _rules_in(root, ".git/info/exclude") + own


def _hides(rules: _Rules, folder: Path) -> bool:
    """Whether the rules ignore a folder that the user has asked for by name."""
    return folder != rules.base and _ignored(folder, True, [rules])


def _ignored(path: Path, is_folder: bool, layers: list[_Rules]) -> bool:
    for base, spec in reversed(layers):
        verdict = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return bool(verdict)
    return False
