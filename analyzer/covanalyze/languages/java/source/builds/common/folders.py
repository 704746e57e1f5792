"""Looking around a module on disk: the folders above it, and its generated sources."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes

_PACKAGE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*package\s+([^\s;]+)\s*;")


def normal(path: Path) -> Path:
    """Absolute, and with no `..`."""
    return Path(os.path.abspath(path))


def upwards(folder: Path) -> Iterator[Path]:
    """The folder and those above it, as far as the top of its git repository.

    A submodule, whose `.git` is a file, may be part of the build around it.
    """
    for each in (folder, *folder.parents):
        yield each
        if os.path.isdir(each / ".git"):
            return


def first_file(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if os.path.isfile(folder / name)), None)


def generated_roots(output: Path) -> list[Path]:
    """The source roots under a folder of generated code, which each generator lays out its way."""
    roots: list[Path] = []
    for name, inner, files in os.walk(output):
        folder = Path(name)
        inner.sort()
        source = min((each for each in files if each.endswith(".java")), default=None)
        if any(map(folder.is_relative_to, roots)):
            inner.clear()
        elif source and (root := _root_of(folder / source)):
            roots.append(root)
            inner.clear()
    return [root for root in roots if root.name != "test"]


def _root_of(source: Path) -> Path | None:
    with suppress(InputError):
        declared = _PACKAGE.search(read_bytes(source))
        parts = tuple(declared[1].decode("utf-8", "replace").split(".")) if declared else ()
        if parts and source.parent.parts[-len(parts) :] == parts:
            return source.parents[len(parts)]
    return None
