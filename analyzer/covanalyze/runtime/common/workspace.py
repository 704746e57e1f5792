"""A temporary copy of the user's project, in which their own test command runs."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import IO

from covanalyze.base.errors import InputError
from covanalyze.runtime.common.processes import end_session

_MOST_FILES, _MOST_BYTES = 200_000, 2_000_000_000
_MOST_OUTPUT = 1_000_000
_BUILD_FILES = (
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
)
_PROJECT_FILES = (*_BUILD_FILES, "build.xml", "pyproject.toml", "setup.py", "setup.cfg")
# Large, and only read by a test run: these are linked, not copied.
_LINKED = (".git", ".hg", ".svn", "node_modules")
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".tox", ".nox")
_BUILD_OUTPUT = ("target", "build")
# Checks of the source's looks, which an instrumented copy would fail.
_LINTERS = (
    "animal.sniffer checkstyle fmt formatter pmd rat spotbugs spotless.check spring-javaformat"
)


def _has(folder: Path, names: Sequence[str]) -> bool:
    return any((folder / name).is_file() for name in names)


def project_root(sources: Sequence[Path]) -> Path:
    """The folder to copy: the current one, unless a project around it or the sources needs more."""
    here = Path.cwd().resolve()
    common = Path(os.path.commonpath([each.resolve().parent for each in sources] or [here]))
    root = next((each for each in [common, *common.parents] if _has(each, _PROJECT_FILES)), here)
    while _has(root.parent, _BUILD_FILES) and root.parent != root:  # a module needs its parent
        root = root.parent
    if here.is_relative_to(root):
        return root
    return here if root.is_relative_to(here) or sources[0].suffix.lower() != ".java" else root


def _unshare(link: Path) -> None:
    """Turn a link to a folder into a folder of links, which can change without the original."""
    entries = list(link.resolve().iterdir())
    link.unlink()
    link.mkdir()
    for entry in entries:
        (link / entry.name).symlink_to(entry, entry.is_dir())


class Workspace:
    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._scratch = scratch
        self._copy = scratch / "project" / root.name

    @property
    def folder(self) -> Path:
        """Where commands run."""
        return self.place(Path.cwd()) or Path.cwd()

    def place(self, path: Path) -> Path | None:
        """Where a file or folder of the project is in the copy."""
        real = path.resolve()
        return (
            self._copy / real.relative_to(self._root) if real.is_relative_to(self._root) else None
        )

    def _entries(self) -> list[tuple[Path, bool]]:
        """Each path to reproduce, parents first, and whether as a link."""
        found, size, waiting = [], 0, [self._root]
        while waiting:
            folder = waiting.pop()
            left_out = _CACHES + (_BUILD_OUTPUT if _has(folder, _BUILD_FILES) else ())
            for path in folder.iterdir() if os.access(folder, os.R_OK | os.X_OK) else ():
                if path.name in left_out or path == self._scratch:
                    continue
                linked = path.is_symlink() or path.name in _LINKED
                linked = linked or os.path.isfile(path / "pyvenv.cfg")
                if linked or path.is_dir() or (path.is_file() and os.access(path, os.R_OK)):
                    found.append((path, linked))
                    waiting += [path] if path.is_dir() and not linked else []
                    size += path.lstat().st_size
            if len(found) > _MOST_FILES or size > _MOST_BYTES:
                raise InputError(
                    f"the tests run in a copy of {self._root}, which has more than "
                    f"{_MOST_FILES:,} files or {_MOST_BYTES // 10**9} GB: "
                    "start from the project's own folder"
                )
        return found

    def fill(self) -> None:
        """Makes the copy, in place of any earlier one."""
        try:
            if self._copy.exists():  # it may hold what only the scratch folder's removal can delete
                old = self._copy.rename(Path(tempfile.mkdtemp(dir=self._scratch), "old"))
                shutil.rmtree(old, ignore_errors=True)
            entries = self._entries()
            self._copy.mkdir(parents=True)
            for path, linked in entries:
                copy = self._copy / path.relative_to(self._root)
                if linked:
                    inside = self.place(path) if path.is_symlink() else None
                    copy.symlink_to(inside or path.resolve(), path.is_dir())
                elif path.is_dir():
                    copy.mkdir()
                else:
                    shutil.copy2(path, copy)
        except OSError as error:
            raise InputError(f"cannot copy the project: {error}", str(self._root)) from None

    def write(self, source: Path, data: bytes) -> None:
        """Replace a source in the copy. Nothing is ever written through a link to the original."""
        copy = self.place(source)
        if copy is None or not copy.is_file() or not copy.resolve().is_relative_to(self._copy):
            message = f"is not among the sources of {self._root}: start from its project's folder"
            raise InputError(message, str(source))
        copy.unlink()
        copy.write_bytes(data)

    def _blank(self, file: Path) -> bool:
        """Empty a file in the copy, under its real name and the one given. Was it there?"""
        named = Path(os.path.abspath(file))
        paths = [each for each in (file.resolve(), named) if each.is_relative_to(self._root)]
        copies = [self._copy / each.relative_to(self._root) for each in paths]
        for copy in filter(os.path.isfile, copies):
            for folder in reversed(copy.parents):
                if folder.is_relative_to(self._copy) and folder.is_symlink():
                    _unshare(folder)
            copy.unlink()
            copy.touch()
        return any(map(os.path.isfile, copies))

    def moved(self, text: str) -> str:
        """With the absolute paths into the project that it holds leading into the copy."""
        pieces = text.split(str(self._root))
        result = pieces[0]
        for piece in pieces[1:]:
            whole = piece[:1] in ("", os.sep, os.pathsep, " ", '"', "'")
            starts = not result or result[-1] in f"{os.pathsep} =\"'"
            result += str(self._copy if whole and starts else self._root) + piece
        return result

    def environment(self, left_out: Collection[Path] = ()) -> dict[str, str]:
        """That of a test command. The tests in the files `left_out` are kept from running."""
        environment = {**os.environ, "PWD": str(self.folder)}
        for name in ("PYTHONPATH", "CLASSPATH"):
            if name in environment:
                environment[name] = self.moved(environment[name])
        # An editable install still imports the originals, and must leave nothing beside them.
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        skips = [f"-D{each}.skip=true" for each in _LINTERS.split()]
        environment["MAVEN_OPTS"] = " ".join([*skips, environment.get("MAVEN_OPTS", "")])
        for path in [file for file in left_out if not self._blank(file)]:
            ignore = shlex.quote(f"--ignore={os.path.abspath(path)}")
            environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} {ignore}"
        return environment

    def words(self, command: Sequence[str]) -> list[str]:
        """The command as it is started in `folder`."""
        words = [self.moved(word) for word in command]
        # A program outside the copy, or in a linked environment, is started by its own path.
        program = Path(self.folder, words[0]).resolve()
        if os.sep in command[0] and not program.is_relative_to(self._copy):
            words[0] = os.path.abspath(command[0])
        words[0] = shutil.which(words[0]) or words[0] if os.sep not in words[0] else words[0]
        return words

    def start(
        self, command: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | int
    ) -> "subprocess.Popen[bytes]":
        """In a session of its own, for `end_session`."""
        try:
            return subprocess.Popen(
                self.words(command),
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """Its output goes to standard error, which leaves standard output for the report."""
        process = self.start(command, environment, 2)
        try:
            return process.wait()
        except BaseException:
            end_session(process)
            raise

    def try_out(
        self, command: Sequence[str], environment: Mapping[str, str], seconds: float | None
    ) -> tuple[int | None, float, str]:
        """Its exit status, or None if its time ran out; the seconds that it took; and the end of
        its output, which is not shown."""
        start = time.monotonic()
        with (self._scratch / "output").open("w+b") as output:
            process = self.start(command, environment, output)
            try:
                status: int | None = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                end_session(process)
            output.seek(max(0, output.seek(0, 2) - _MOST_OUTPUT))
            return status, time.monotonic() - start, output.read().decode(errors="replace")
