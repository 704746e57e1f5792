"""Where a report goes, and what it may replace there."""

import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.digests import COVANALYZE, read_stamp, stamped
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes, replace_file
from covanalyze.cli.output import print_note, print_report

TEST_FORMATS = ("pytest", "junit")
_LARGEST_OUTPUT = 500_000_000
_VERSION_CONTROL = (".git", ".hg", ".svn")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_folder(output: Path, format_name: str) -> bool:
    """Whether tests go into `output` as several files."""
    if format_name == "pytest":
        return os.path.isdir(output) or not (output.suffix or os.path.exists(output))
    return format_name == "junit" and output.suffix.lower() != ".java" and not _is_stream(output)


def check_inside(path: Path, config: Path, key: str) -> None:
    """A configuration file comes with a project, and whoever runs the tool need not trust it."""
    project, target = real(config.parent), real(path)
    between = [each for each in (target, *target.parents) if project in each.parents]
    if not target.is_relative_to(project) or any(
        each.name.lower() in _VERSION_CONTROL or os.path.exists(each / "pyvenv.cfg")
        for each in between
    ):
        message = f"{key} leads to {target}, which is not among this project's own files"
        raise InputError(f"{message}: name it on the command line", str(config))


def _standard_stream(path: Path) -> int | None:
    """1 or 2 for a name such as /dev/stdout, whatever that stream has been sent to."""
    for number in (1, 2):
        try:
            if os.path.samestat(os.stat(path), os.fstat(number)):
                return number
        except OSError:
            continue
    return None


def _is_stream(path: Path) -> bool:
    """Whether writing adds to it and destroys nothing."""
    mode = os.stat(path).st_mode if os.path.exists(path) else 0
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode) or _standard_stream(path) is not None


class Replaced(NamedTuple):
    """A file of our tests that has been written again, with other contents."""

    path: Path
    old: bytes
    new: bytes


@dataclass(frozen=True)
class Destination:
    """`path` is None for standard output. `config` is the file that named it, if one did.

    Only a `writer` of the same name replaces tests, unless it is plain `COVANALYZE`.
    `recognises` knows further files as ours.
    """

    path: Path | None
    format: str
    force: bool = False
    config: Path | None = None
    writer: str = COVANALYZE
    recognises: Callable[[Path], bool] = lambda _: False
    # Whether `path` was written with a slash at its end.
    has_slash: bool = False

    @property
    def folder(self) -> Path | None:
        return (
            self.path
            if self.path and (self.has_slash or is_folder(self.path, self.format))
            else None
        )

    @property
    def home(self) -> Path | None:
        """The folder in which the output will lie. None for a stream."""
        if self.path is None or _is_stream(self.path):
            return None
        return self.folder or real(self.path).parent

    def check(self, names: Iterable[str] = ()) -> None:
        """Raise `InputError` unless the file, or these files of the folder, can be written.

        Call it before the analysis, which may be long.
        """
        if self.path is None:
            return
        self._check_place(self.path, is_folder=self.folder is not None)
        files = [self.path / name for name in names] if self.folder else [self.path]
        for file in files:
            self._check_place(file, is_folder=False)
        refusals = [InputError(why, str(file)) for file in files if (why := self.objection(file))]
        if refusals:
            first, *others = refusals
            raise InputError("\ncovanalyze: ".join([first.message, *map(str, others)]), first.file)

    def _check_place(self, path: Path, is_folder: bool) -> None:
        if self.config:
            check_inside(path, self.config, "output")
        existing = next(one for one in (path, *path.absolute().parents) if os.path.exists(one))
        if existing == path and path.is_dir() and not is_folder:
            raise InputError("cannot write: it is a folder; name a file", str(path))
        if (existing != path or is_folder) and not existing.is_dir():
            raise InputError(f"cannot write: {existing.name} is not a folder", str(path))
        if not os.access(existing, os.W_OK):
            raise InputError("cannot write: Permission denied", str(path))

    def objection(self, file: Path) -> str | None:
        """Why the file must not be replaced."""
        if self.force or not os.path.exists(file) or _is_stream(file):
            return None
        fault = self._fault(file)
        return fault and f"not replaced, as {fault}. Choose another name, or use --force"

    def _fault(self, file: Path) -> str | None:
        try:
            data = read_bytes(file, _LARGEST_OUTPUT)
        except InputError as error:
            return f"it is not known to be covanalyze's ({error.message})"
        if not data.removeprefix(b"\xef\xbb\xbf").strip():
            return None
        stamp = read_stamp(data)
        if stamp is None:
            from covanalyze.render.recognition import is_ours

            if is_ours(file, data) or self.recognises(file):
                return None
            return "it is not covanalyze's own output, or something has been added to it"
        if stamp.is_edited:
            return "it has been edited since covanalyze wrote it"
        holds_tests = self.format in TEST_FORMATS or file.suffix.lower() in (".py", ".java")
        if holds_tests and self.writer not in (COVANALYZE, stamp.writer):
            return "it holds the tests of another covanalyze command"
        return None

    def write(self, report: str | bytes | dict[str, str], rendered: bool = True) -> list[Replaced]:
        """Several files come by their paths under the folder. None is written unless all may be.

        Another module's tests come by absolute paths. A terminal shows Markdown `rendered`.
        """
        if not isinstance(report, dict):
            contents = {"": self._stamped(report)}
        else:
            contents = {name: self._stamped(text) for name, text in report.items()}
        if self.path is None or not self.folder:
            contents = {"": self._as_one(contents)}
        if self.path is None:
            print_report(contents[""], self.format if rendered else "text")
            return []
        self.check(contents)  # again, since someone may have been at work during the analysis
        replaced = []
        for name, data in contents.items():
            if (old := self._earlier_tests(self.path / name)) and old != data:
                replaced.append(Replaced(self.path / name, old, data))
            if stream := _standard_stream(self.path / name):
                with open(stream, "wb", closefd=False) as file:
                    file.write(data)
            else:
                replace_file(self.path / name, data)
        if any(map(os.path.isabs, contents)):
            print_note(f"the tests went to each module's own test folder, not all to {self.path}")
        return replaced

    def _earlier_tests(self, file: Path) -> bytes | None:
        if self.format not in TEST_FORMATS or not os.path.isfile(file) or _is_stream(file):
            return None
        try:
            data = read_bytes(file, _LARGEST_OUTPUT)
        except InputError:  # `--force` replaces it all the same
            return None
        return data if read_stamp(data) else None

    def _stamped(self, content: str | bytes) -> bytes:
        whole = stamped(content, self.format, self.writer)
        return whole if isinstance(whole, bytes) else whole.encode("utf-8", "backslashreplace")

    def _as_one(self, contents: dict[str, bytes]) -> bytes:
        if len(contents) < 2:
            return b"".join(contents.values())
        if self.path and not _is_stream(self.path):
            message = f"the tests take {len(contents)} files: give -o a folder"
            raise InputError(message, str(self.path))
        return b"\n".join(os.fsencode(f"// {name}\n") + data for name, data in contents.items())
