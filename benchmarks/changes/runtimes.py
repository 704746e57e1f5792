"""One version of an application on CPython or the JVM, confined."""

import os
import re
import select
import shutil
import subprocess
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from applications import Application, JavaApplication, PythonApplication, write_files
from applications_java import JAVA, joined
from confinement import confined

_HERE = Path(__file__).resolve().parent
_SECONDS = 120


class Outcome(NamedTuple):
    """`state` is passed, failed or skipped."""

    state: str
    why: str = ""


class CPython:
    """`work` is a folder of its own, the only one that the application can write to."""

    def __init__(self, application: PythonApplication, work: Path) -> None:
        self._application, self._work = application, work
        work.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        shutil.rmtree(self._work)

    def _run(self, code: str, repository: Path, *readable: Path) -> tuple[int, str]:
        sandbox = confined([self._application.home, repository, *readable], self._work, self._work)
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": self._work,
            "PYTHONPATH": repository,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "LANG": "C.UTF-8",
        }
        python = ["timeout", str(_SECONDS), self._application.python, "-B", "-c"]
        command = [*sandbox, *python, f"{self._application.setup}\n{code}"]
        done = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode("utf-8", "replace")[-500:]

    def builds(self, files: Mapping[str, str]) -> Outcome:
        """Whether these modules can be imported, in place of the application's own."""
        copy = self._work / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        self._application.check_out(copy, {}, files)
        modules = (it.removesuffix(".py").removesuffix("/__init__") for it in files)
        status, said = self._run(f"import {', '.join(modules).replace('/', '.')}", copy)
        return Outcome("failed", said) if status else Outcome("passed")

    def test(
        self, repository: Path, files: Mapping[str, str], tests: Mapping[str, Path]
    ) -> dict[str, Outcome]:
        """Each file has one test. They name the repository, so `files` are written into it."""
        write_files(repository, files)
        report = self._work / "pytest.xml"
        report.unlink(missing_ok=True)
        arguments = ["-q", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
        arguments += [f"--junit-xml={report}", *map(str, tests.values())]
        folders = {it.parent for it in tests.values()}
        _, said = self._run(f"import pytest\npytest.main({arguments!r})", repository, *folders)
        cases = [*ElementTree.parse(report).iter("testcase")] if report.exists() else []
        outcomes = {}
        for key, file in tests.items():
            own = [it for it in cases if file.stem in f"{it.get('classname')} {it.get('name')}"]
            ends = [it for case in own for it in case if it.tag in ("failure", "error", "skipped")]
            if ends:
                state = "skipped" if ends[0].tag == "skipped" else "failed"
                outcomes[key] = Outcome(state, ends[0].get("message", "")[:500])
            else:
                outcomes[key] = Outcome("passed") if own else Outcome("skipped", said)
        return outcomes


class Jvm:
    """Changed files are compiled against the application's published jar, and put before it."""

    def __init__(self, application: JavaApplication, work: Path) -> None:
        self._application, self._work = application, work
        self._process: subprocess.Popen[str] | None = None
        self._numbers = count()
        write_files(work, {"lombok.config": application.lombok_config})

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None

    def close(self) -> None:
        self._stop()
        shutil.rmtree(self._work)

    def _start(self) -> subprocess.Popen[str]:
        jars, work = self._application.dependencies, self._work
        agent = next(it for it in jars if "byte-buddy-agent" in it.name)
        sandbox = confined([_HERE, self._application.jar, *jars], work, work)
        options = ["-ea", f"-javaagent:{agent}", f"-Duser.home={work}", "-cp", joined(jars)]
        command = [*sandbox, *JAVA, *options, _HERE / "Runner.java"]
        with (work / "jvm.txt").open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            return subprocess.Popen(command, encoding="utf-8", **pipes)

    def _ask(self, *words: str | Path) -> Outcome:
        process = self._process = self._process or self._start()
        print(*words, sep="\t", file=process.stdin, flush=True)
        is_answered = select.select([process.stdout], [], [], _SECONDS)[0]
        if not (answer := process.stdout.readline() if is_answered else ""):
            self._stop()
            return Outcome("failed", "the JVM hung or ended")
        state, _, why = answer.strip().partition(" ")
        return Outcome(state, why[:500])

    def _compile(self, files: Mapping[str, str], *path: Path) -> tuple[Outcome, list[Path]]:
        """Also gives the class path that has the new classes first."""
        folder = self._work / str(next(self._numbers))
        write_files(folder, files)
        whole = [folder / "classes", *(path or [self._application.jar])]
        uses_lombok = any("import lombok" in it for it in files.values())
        option = "-implicit:none" if uses_lombok else "-proc:none"  # the first runs processors
        return self._ask("compile", joined(whole), option, *(folder / it for it in files)), whole

    def builds(self, files: Mapping[str, str]) -> Outcome:
        return self._compile(files)[0]

    def test(
        self, repository: Path, files: Mapping[str, str], tests: Mapping[str, Path]
    ) -> dict[str, Outcome]:
        built, version = self._compile(self._with_readers_of_constants(files))
        if built.state != "passed":
            return dict.fromkeys(tests, Outcome("skipped", f"the application: {built.why}"))
        outcomes = {}
        for key, file in tests.items():
            text = file.read_text("utf-8")
            outcomes[key], path = self._compile({file.name: text}, *version)
            if outcomes[key].state == "passed":
                package = re.search(r"(?m)^package (.*);", text)[1]
                outcomes[key] = self._ask("test", joined(path), f"{package}.{file.stem}")
        return outcomes

    def _with_readers_of_constants(self, files: Mapping[str, str]) -> dict[str, str]:
        """javac copies a constant's value into each class that reads it."""
        sources, found = self._application.sources, dict(files)
        for file, text in files.items():
            lines = set(text.splitlines()) - set(sources[file].splitlines())
            shared = (it for it in lines if "private" not in it)
            for name in re.findall(r"\b([A-Z][A-Z\d_]+) *=", "\n".join(shared)):
                found = {it: each for it, each in sources.items() if name in each} | found
        return found


def runtime(application: Application, work: Path) -> CPython | Jvm:
    """Close it after use."""
    is_python = isinstance(application, PythonApplication)
    return CPython(application, work) if is_python else Jvm(application, work)
