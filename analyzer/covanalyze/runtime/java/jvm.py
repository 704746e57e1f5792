"""The one JVM of a file: finding a JDK, starting `Runner.java`, and compiling in it."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from covanalyze.base.charsets import java_charset
from covanalyze.base.errors import InputError
from covanalyze.runtime.common.child import Child, Gone
from covanalyze.runtime.java.libraries import MOCK_MAKER, Libraries
from covanalyze.runtime.java.rows import word

JVM_SOURCES = Path(__file__).with_name("harness")
_SECONDS_TO_COMPILE = 120
_QUICK_START = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
# All that rows see of the environment. Any other variable may hold a secret.
_PASSED_ON = re.compile(r"LANG|LC_[A-Z]+|TZ|SYSTEMROOT|(DY)?LD_LIBRARY_PATH")
_NO_JDK = (
    "--run needs a JDK (8 or later) for Java, and {}. "
    "Install one, and put its bin folder on PATH or set JAVA_HOME"
)


class Diagnostic(NamedTuple):
    """`position` counts UTF-16 units."""

    file: str
    line: int
    position: int
    message: str
    code: str = ""

    @property
    def summary(self) -> str:
        return "; ".join(" ".join(line.split()) for line in self.message.split("\n")[:2])


class CompilerCrash(Exception):
    """The compiler, or Lombok in it, has thrown."""


def _find_jdk() -> tuple[str, str]:
    home = os.environ.get("JAVA_HOME")
    javac = (home and shutil.which("javac", path=os.path.join(home, "bin"))) or shutil.which(
        "javac"
    )
    java = javac and shutil.which("java", path=os.path.dirname(os.path.realpath(javac)))
    if not (javac and java):
        raise InputError(_NO_JDK.format("there is no javac"))
    return os.path.abspath(javac), java


class Jvm:
    """Rows see the folder `classes`, and then `class_path`."""

    def __init__(
        self, folder: Path, encoding: str | None, class_path: Sequence[Path], libraries: Libraries
    ) -> None:
        self._libraries = libraries
        self._folder = folder
        self._charset = java_charset(encoding or "utf-8")
        self._command: list[str] = []
        self._child: Child | None = None
        self.classes = folder / "bin"
        self.classes.mkdir(parents=True)
        self._classpath = [*map(str, (self.classes, *class_path))]
        self.runner = folder / "runner"
        # The rows' working folder, which is also their home.
        self.home = folder / "rows"

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()

    def _build(self) -> list[str]:
        javac, java = _find_jdk()
        self.runner.mkdir(exist_ok=True)
        sources = map(str, sorted(JVM_SOURCES.glob("*.java")))
        options = [f"-J{each}" for each in _QUICK_START]
        try:
            done = subprocess.run(
                [javac, *options, "-version", "-proc:none", "-d", str(self.runner), *sources],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_SECONDS_TO_COMPILE,
                cwd=self._folder,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(_NO_JDK.format(f"{javac} did not work: {error}")) from None
        said = done.stdout.decode(errors="replace")
        version = re.search(r"javac (\d+)", said)
        if done.returncode or not version:
            raise InputError(
                _NO_JDK.format(f"{javac} did not work: {' '.join(said.split())[:200]}")
            )
        fence = ["-Djava.security.manager=allow"] * (12 <= int(version[1]) <= 23)
        # Without the last option, an exception that is thrown often loses its message and trace.
        tuning = [*_QUICK_START, "-Xmx512m", "-XX:-OmitStackTraceInFastThrow"]
        settings = ["-Djava.awt.headless=true", f"-Djava.io.tmpdir={self._folder / 'tmp'}"]
        settings += [f"-Duser.home={self.home}", "-Duser.name=user"]
        return [java, *tuning, *fence, *settings, *self._own_classes(), "covanalyze.Runner"]

    def _own_classes(self) -> list[str]:
        """Mockito is loaded with the runner, to outlive each loading of the user's classes."""
        libraries = self._libraries
        if maker := libraries.mock_maker:
            (self.runner / MOCK_MAKER).parent.mkdir(exist_ok=True)
            (self.runner / MOCK_MAKER).write_text(maker, "ascii")
        path = os.pathsep.join(map(str, [self.runner, *libraries.mocking]))
        return [f"-javaagent:{agent}" for agent in [libraries.agent] if agent] + ["-cp", path]

    def ask(self, command: str, words: Sequence[str], seconds: float) -> dict[str, Any]:
        """Starts the JVM if none is running. May raise `Gone`."""
        try:
            if self._child is None:
                self._command = self._command or self._build()
                self.home.mkdir(exist_ok=True)
                (self._folder / "tmp").mkdir(exist_ok=True)
                kept = {name: it for name, it in os.environ.items() if _PASSED_ON.fullmatch(name)}
                self._child = Child(self._command, self.home, kept)
                self._child.ask(" ".join(["open", *map(word, self._classpath)]), 60)
            reply = self._child.ask(" ".join([command, *words]), seconds)
        except Gone:
            self.close()
            raise
        if reply.get("restart"):
            self.close()
        return reply

    def compile(
        self, options: Sequence[str], files: Mapping[Path, Path], lombok: Path | None
    ) -> list[Diagnostic]:
        """The errors. `files` has the original of each that is a copy.

        No annotation processor runs but that of the jar `lombok`: any other may be the user's code.
        """
        options = ["-nowarn", "-Xmaxerrs", "100000", "-g", *options, *["-proc:none"] * (not lombok)]
        words = [word(self._charset), word(str(lombok or "")), word(options)]
        words += [word(map(str, files)), word(map(str, files.values()))]
        reply = self.ask("compile", words, _SECONDS_TO_COMPILE)
        errors = [Diagnostic(*each) for each in reply.get("errors", ())]
        if not (errors or reply.get("done")):
            raise CompilerCrash(" ".join(reply.get("crash", "no reason given").split())[:200])
        return errors
