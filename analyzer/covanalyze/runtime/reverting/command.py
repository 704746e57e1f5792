"""One run of the user's test command, in a fresh copy of the project with some files replaced.

The tests' processes and this one talk through files in the run's folder. Lines are JSON.

- `reached` gets `[MARK, [NAME, ...]]` when a marked statement is reached. The names are that of
  the current pytest test, or those of the classes on a JVM's stack.
- `outcomes` gets `[TEST, OUTCOME, MISFIT]` from pytest. JUnit's are read from its XML reports.
- `chosen` lists the tests that pytest is to run, if not all.
- `limited`, if it exists, keeps a Python process from filling the memory.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from xml.etree import ElementTree

from covanalyze.languages.language import language_name
from covanalyze.runtime.common.workspace import Workspace, project_root
from covanalyze.runtime.python.agent_copy import start_with_python, with_pytest_plugin
from covanalyze.runtime.reverting.java_marks import marked

# Stands for a test that cannot be named, and for the command as a whole.
UNNAMED = ""
_COMPILER_ERROR = re.compile(r"\.java:(\[\d+,\d+\]|\d+: (?!warning|警告))")
# Maven takes the tests to run as one word, and Windows limits a command to about 8,000 characters.
_LONGEST_CHOICE = 6_000


class Source(NamedTuple):
    """What stands in place of a file. `marks` has, by each mark's number, the byte at which its
    statement starts."""

    text: str
    encoding: str
    marks: Mapping[int, int] = {}

    @property
    def data(self) -> bytes:
        return self.text.encode(self.encoding, "backslashreplace")


@dataclass
class Run:
    """`failed` has each test with the name of its exception, if that says that the code does not
    fit together. The command `is_broken` if it failed, and no test is to blame."""

    seconds: float
    is_late: bool = False
    is_broken: bool = False
    passed: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)
    # The files of tests that pytest could not import.
    unloaded: set[str] = field(default_factory=set)
    # By mark: the tests, or in Java their classes. See `unit`.
    reached: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))


def unit(test: str) -> str:
    """The least that can be run of it, and told from the others at a mark."""
    return test if "::" in test else re.split(r"[$#]", test)[0]


def _entries(file: Path) -> Iterator[list[Any]]:
    for line in file.read_text("utf-8", "replace").split("\n") if file.exists() else ():
        with suppress(ValueError):  # its process was killed as it wrote
            yield json.loads(line)


class TestCommand:
    """`files` are those that may be replaced. The tests in the files `left_out` do not run."""

    def __init__(
        self,
        command: Sequence[str],
        files: Sequence[Path],
        scratch: Path,
        left_out: Collection[Path] = (),
    ) -> None:
        self._root = project_root(files)
        self._folder = scratch / "run"
        self._workspace = Workspace(self._root, scratch)
        self._left_out = left_out
        with_plugin = with_pytest_plugin(command, "pytest_outcomes")
        self._command, self._is_pytest = with_plugin or list(command), bool(with_plugin)
        self._is_maven = PurePath(command[0]).stem in ("mvn", "mvnw", "mvnd")
        self._surefire_classes: set[str] = set()

    def has(self, file: Path) -> bool:
        """Whether the copy holds it."""
        return self._workspace.place(file) is not None

    def can_choose(self, tests: Collection[str]) -> bool:
        if self._is_pytest:
            return UNNAMED not in tests
        units = set(map(unit, tests))
        # A second choice would overrule the user's own.
        has_choice = any(word.startswith(("-Dtest=", "test=")) for word in self._command)
        is_short = len(",".join(units)) <= _LONGEST_CHOICE
        return self._is_maven and not has_choice and is_short and units <= self._surefire_classes

    def run(
        self,
        sources: Mapping[Path, Source],
        tests: Collection[str] | None = None,
        seconds: float | None = None,
        limits_memory: bool = True,
    ) -> Run:
        """All tests, or at least those given, which it must be able to choose."""
        shutil.rmtree(self._folder, ignore_errors=True)
        (self._folder / "tmp").mkdir(parents=True, exist_ok=True)
        self._workspace.fill()
        environment = self._workspace.environment(self._left_out)
        # Tests that are killed leave their temporary files behind.
        environment["TMPDIR"] = str(self._folder / "tmp")
        environment = self._replace(sources, environment)
        if tests is not None:
            (self._folder / "chosen").write_text(json.dumps(sorted(tests)), "ascii")
        if limits_memory:
            (self._folder / "limited").touch()
        earlier = self._reports()
        status, taken, output = self._workspace.try_out(self._words(tests), environment, seconds)
        run = Run(taken, is_late=status is None)
        for test, outcome, misfit in _entries(self._folder / "outcomes"):
            if outcome == "failed":
                run.failed[test] = misfit and run.failed.get(test, misfit)
            else:
                (run.passed if outcome == "passed" else run.unloaded).add(test)
        if not self._is_pytest:
            for report, _ in self._reports() - earlier:
                self._read_report(report, run)
        run.passed -= run.failed.keys()
        self._read_marks(run)
        if status == 0 and not (run.passed or run.failed) and tests is None:
            run.passed.add(UNNAMED)
        elif status and not (run.failed or run.unloaded):
            can_name = self._is_pytest or self._is_maven or run.passed
            run.is_broken = bool(can_name or _COMPILER_ERROR.search(output))
            run.failed |= {} if run.is_broken else {UNNAMED: ""}
        return run

    def _replace(
        self, sources: Mapping[Path, Source], environment: dict[str, str]
    ) -> dict[str, str]:
        """An editable install imports the user's own file, so Python modules are also replaced as
        they are imported."""
        plans: dict[Path, object] = {}
        log = self._folder / "reached"
        for path, (text, encoding, marks) in sources.items():
            if language_name(path) == "python":
                plans[path] = {"text": text, "marks": [(at, n) for n, at in marks.items()]}
                if marks:
                    continue
            elif marks:
                text, placed = marked(text, path, marks, log)
                with log.open("a") as file:
                    file.writelines(f"[{number}, []]\n" for number in marks.keys() - placed)
            self._workspace.write(path, Source(text, encoding).data)
        if plans or self._is_pytest:
            return start_with_python("old_code", plans, self._folder, environment)
        return environment

    def _words(self, tests: Collection[str] | None) -> list[str]:
        words = list(self._command)
        # The other modules' tests must run too, but code that fails them must not be published.
        if self._is_maven and not any(re.search("install|deploy", word) for word in words[1:]):
            words.append("-Dmaven.test.failure.ignore=true")
        if self._is_maven and tests is not None:
            words.append(f"-Dtest={','.join(sorted(set(map(unit, tests))))}")
            words += ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
        return words

    def _reports(self) -> set[tuple[Path, int]]:
        copy = self._workspace.place(self._root)
        found = copy.rglob("TEST-*.xml") if copy and not self._is_pytest else ()
        # A build copies the files that tests read, which may be reports too.
        own = (it for it in found if {"test-classes", "resources"}.isdisjoint(it.parts[-4:]))
        return {(each, each.lstat().st_mtime_ns) for each in own}

    def _read_report(self, report: Path, run: Run) -> None:
        with suppress(ElementTree.ParseError, OSError):
            for case in ElementTree.parse(report).iter("testcase"):
                owner, method = case.get("classname", ""), case.get("name", "")
                test = (owner + "#" + re.split(r"[(\[{]", method)[0]).rstrip("#")
                if case.find("failure") is not None or case.find("error") is not None:
                    run.failed[test] = ""
                elif case.find("skipped") is None:
                    run.passed.add(test)
                if report.parent.name == "surefire-reports" and re.fullmatch(r"[\w.$]+", owner):
                    self._surefire_classes.add(unit(test))

    def _read_marks(self, run: Run) -> None:
        known = set(map(unit, [*run.passed, *run.failed]))
        for number, names in _entries(self._folder / "reached"):
            run.reached[number] |= known.intersection(map(unit, names)) or {UNNAMED}
