"""Finding the source files under the paths that the user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from covanalyze.base import gitignore
from covanalyze.base.errors import InputError
from covanalyze.base.gitignore import Rules
from covanalyze.base.source_files import SUFFIXES, language_of
from covanalyze.languages.language import language_name

_BUILD_FILES = (
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
)
_SIGNS_OF_A_MODULE = frozenset([*_BUILD_FILES, "src"])


def find_sources(
    paths: Iterable[Path],
    exclude: Sequence[str] | None = None,
    base: Path | None = None,
    scripts: bool = False,
) -> tuple[list[Path], list[InputError]]:
    """Each file once, in the order named; a folder's files in name order.

    A file that is named is taken even if git ignores it, but not if `exclude` matches it.
    Any `exclude`, even an empty one, also leaves out the tests and the outputs of a Java build,
    unless their folder is named. A folder gives its `.py` and `.java` files, and with `scripts`
    also Python under other names.
    """
    walk = _Walk(exclude, base or Path.cwd(), scripts)
    found: dict[str, Path] = {}
    for path in paths:
        try:
            for file in walk.sources(path):
                found.setdefault(os.path.realpath(file), file)
        except InputError as error:
            walk.errors.append(error)
    return list(found.values()), walk.errors


def _has_build_file(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _BUILD_FILES)


class _Walk:
    def __init__(self, exclude: Sequence[str] | None, base: Path, scripts: bool) -> None:
        self.base = base
        self.scripts = scripts
        self.errors: list[InputError] = []
        self.exclude = exclude
        # The folders in which the Java modules met so far keep their tests and outputs.
        self.not_product: set[Path] = set()

    def sources(self, path: Path) -> Iterator[Path]:
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", str(path)) from None
        absolute = Path(os.path.abspath(path))
        base = self.base if absolute.is_relative_to(self.base) else absolute.parent
        excluded = [gitignore.rules(base, self.exclude, "--exclude")] if self.exclude else []
        if not path.is_dir():
            if not gitignore.ignores(excluded, absolute):
                language_name(path)
                yield path
            return
        if excluded and gitignore.hides(excluded[0], absolute):
            return
        inherited = [
            rules
            for rules in gitignore.rules_above(absolute)
            if not gitignore.hides(rules, absolute)
        ]
        self.not_product.clear()
        if absolute.name == "src":
            self.note_module(absolute.parent)
        files = list(self.folder(path, absolute, inherited, excluded))
        if not files:
            raise InputError("no .py or .java file here that is not ignored or excluded", str(path))
        yield from files

    def is_source(self, file: Path) -> bool:
        return bool(language_of(file)) if self.scripts else file.suffix.lower() in SUFFIXES

    def note_module(self, folder: Path) -> None:
        if self.exclude is not None and any(map(_has_build_file, (folder, *folder.parents))):
            # Imported late, so that a Python project does not wait for it.
            from covanalyze.languages.java.source.builds import layout

            if layout.is_module(folder):
                self.not_product.update(layout.tests_and_outputs(folder))

    def folder(
        self, path: Path, absolute: Path, ignored: list[Rules], excluded: list[Rules]
    ) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            self.errors.append(InputError(f"cannot read: {error.strerror}", str(path)))
            return
        ignored = ignored + gitignore.rules_in(absolute)
        if any(entry.name in _SIGNS_OF_A_MODULE for entry in entries):
            self.note_module(absolute)
        for entry in entries:
            inner, is_folder = absolute / entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or not (is_folder or self.is_source(inner)):
                continue
            if inner in self.not_product:
                continue
            if any(gitignore.ignores(rules, inner, is_folder) for rules in (ignored, excluded)):
                continue
            if is_folder and not os.path.exists(inner / "pyvenv.cfg"):
                yield from self.folder(path / entry.name, inner, ignored, excluded)
            elif os.path.isfile(inner):
                yield path / entry.name
