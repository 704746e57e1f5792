"""Reading a project's files, each at most once."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.base.gitignore import PrivateFiles
from covanalyze.languages.java.source import lombok_config
from covanalyze.languages.java.source.index import Index

_File = TypeVar("_File")
_UTILITIES = Path(__file__).with_name("utilities")
_HEADING = re.compile(r"(?ms)package (\S+);.*?^[a-z ]*\b(?:class|interface|enum) (\w+)")


@cache
def _utilities() -> dict[str, str]:
    """The source that stands in for a few library classes, by qualified name."""
    texts = (path.read_text("utf-8") for path in sorted(_UTILITIES.glob("*.java")))
    parts = (part for text in texts for part in re.split(r"(?m)^(?=package )", text))
    return {f"{found[1]}.{found[2]}": part for part in parts if (found := _HEADING.match(part))}


class Project(Generic[_File]):
    """The files read so far. `parse` takes a path, its text, and whether the file is private."""

    def __init__(self, encoding: str | None, parse: Callable[[Path, str, bool], _File]) -> None:
        self.encoding = encoding
        self.index = Index(encoding)
        self.lombok_settings = cache(lombok_config.read_settings)
        self._parse = parse
        self._ignored = PrivateFiles()
        # The file that the user has asked about last.
        self._named = Path()
        # By path, and by whether the file is read as a private one.
        self._files: dict[tuple[Path, bool], _File] = {}
        # By path, and by the file that the user had asked about.
        self._found: dict[tuple[Path, Path], _File | None] = {}

    def read(self, path: Path, text: str | None = None) -> _File:
        """A file that the user has asked about, or `text` as if it stood there."""
        self._named = path
        return self._read(path, private=False) if text is None else self._parse(path, text, False)

    def _read(self, path: Path, private: bool) -> _File:
        key = path.resolve(), private
        if key not in self._files:
            self._files[key] = self._parse(path, read_text(path, self.encoding), private)
        return self._files[key]

    def is_private(self, path: Path) -> bool:
        return self._ignored.is_private(path, self._named)

    def find(self, path: Path) -> _File | None:
        """A file that another refers to. One that cannot be read is out of sight."""
        key = path, self._named
        if key not in self._found:
            try:
                self._found[key] = (
                    self._read(path, self.is_private(path)) if path.is_file() else None
                )
            except (InputError, OSError):
                self._found[key] = None
        return self._found[key]

    def is_stand_in(self, path: Path) -> bool:
        """Whether this is the path of a file that `utility` gives."""
        return path.is_relative_to(_UTILITIES)

    def utility(self, qualified: str) -> _File | None:
        """The source in `utilities/` that stands in for this library class, if there is one."""
        if qualified not in _utilities():
            return None
        path = _UTILITIES / f"{qualified.replace('.', '/')}.java"  # there is no such file
        if (path, False) not in self._files:
            self._files[path, False] = self._parse(path, _utilities()[qualified], False)
        return self._files[path, False]
