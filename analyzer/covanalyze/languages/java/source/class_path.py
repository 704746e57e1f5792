"""Finding a class in the jars and folders of a class path."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from covanalyze.base import clock
from covanalyze.base.notices import Notice
from covanalyze.languages.java.source.class_files import BadClassFile, ClassFile

# A class file that unpacks to more bytes than this is not read.
LARGEST = 16_000_000
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@lru_cache(maxsize=1024)
def _listing(jar: Path, changed: int) -> frozenset[str]:
    """Kept between the files that one worker analyses, for as long as the jar has not `changed`."""
    with zipfile.ZipFile(jar) as archive:
        return frozenset(archive.namelist())


class ClassPath:
    """What cannot be read is left out, and has one of the `notices`."""

    def __init__(self, entries: Sequence[Path]) -> None:
        self.entries = entries
        self.notices: list[Notice] = []
        self._open: dict[Path, zipfile.ZipFile] = {}

    def complain(self, kind: str, **details: str) -> None:
        self.notices.append(Notice("class_path", kind, details))

    @cached_property
    @clock.stopped()
    def _listings(self) -> Sequence[tuple[Path, frozenset[str] | None]]:
        """A folder has none."""
        found: list[tuple[Path, frozenset[str] | None]] = []
        for entry in self.entries:
            try:
                names = None if entry.is_dir() else _listing(entry, entry.stat().st_mtime_ns)
                found.append((entry, names))
            except _UNREADABLE as error:
                self.complain("bad_jar", jar=entry.name, problem=_problem(error))
        return found

    def holder(self, file_name: str) -> Path | None:
        """The first entry that has this file."""
        for entry, names in self._listings:
            if (entry / file_name).is_file() if names is None else file_name in names:
                return entry
        return None

    @cached_property
    def _all_names(self) -> str:
        return "\n".join(name for _, names in self._listings for name in names or ()) + "\n"

    def classes_named(self, simple: str) -> set[str]:
        """The qualified names of the jars' top-level classes with this simple name."""
        text, ending = self._all_names, f"/{simple}.class\n"
        ends = (found.start() for found in re.finditer(re.escape(ending), text))
        return {
            f"{text[text.rfind(chr(10), 0, at) + 1 : at]}/{simple}".replace("/", ".") for at in ends
        }

    def _stream(self, entry: Path, file_name: str) -> IO[bytes]:
        if entry.is_dir():
            return (entry / file_name).open("rb")
        if entry not in self._open:
            self._open[entry] = zipfile.ZipFile(entry)
        # Java itself knows no other way to pack an entry.
        if self._open[entry].getinfo(file_name).compress_type not in _METHODS:
            raise BadClassFile("it is packed in a way that Java cannot read")
        return self._open[entry].open(file_name)

    def _bytes(self, entry: Path, file_name: str) -> bytes:
        """The size that a jar states may be false."""
        with self._stream(entry, file_name) as stream:
            data = stream.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise BadClassFile("it is too large")
        return data

    @clock.stopped()
    def read(self, binary_name: str) -> ClassFile | None:
        file_name = f"{binary_name}.class"
        if (entry := self.holder(file_name)) is None:
            return None
        try:
            found = ClassFile(self._bytes(entry, file_name))
        except (BadClassFile, *_UNREADABLE) as error:
            name = binary_name.replace("/", ".")
            self.complain("bad_class", name=name, jar=entry.name, problem=_problem(error))
            return None
        # Some file systems find a name in any letter case.
        return found if found.name == binary_name else None


def _problem(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
