"""Test servers: processes that stay up, and run the chosen tests on the chosen mutant.

`agent/pytest_plugin.py` is one, and `harness/Server.java` another. A question is a line of words,
in which a test's name is quoted as in a URL. Each answer is a line of JSON. Its first key is
`covanalyze`, since a test may print JSON too.

- `list MUTANT` gives `tests`, and the `hits` of the code that ran before the first question.
- `run MUTANT TEST...` gives for each test `failed`, `seconds` and `hits`, which says how often each
  mutant was reached, and in Java the `count` of its cases that passed. Then it gives `done`.
- `try MUTANT TEST...` does the same, but stops at the first failure.

Tests that must run together are one `TEST`, with their names on separate lines.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from covanalyze.runtime.common.child import Child, Gone, Late
from covanalyze.runtime.mutation.build import COUNTING, SwitchableBuild

# A JVM never quite lets go of the classes that it has loaded.
_MOST_RUNS = 1000


class Server:
    """It starts when it is first asked, and again after it is closed, within `seconds`."""

    def __init__(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str], seconds: float
    ) -> None:
        self._start = command, folder, environment
        self._seconds = seconds
        self._child: Child | None = None
        self._runs = 0
        self._listing: dict[str, Any] = {}

    def close(self) -> None:
        child, self._child, self._runs = self._child, None, 0
        if child:
            child.close()

    def _started(self) -> Child:
        if self._child is None:
            try:
                self._child = Child(*self._start, start=b'{"covanalyze"')
            except OSError as error:
                raise Gone(str(error)) from None
            self._listing = self._child.ask(f"list {COUNTING}", self._seconds)
        return self._child

    def list_tests(self, build: SwitchableBuild) -> tuple[list[str], set[int]]:
        """Their names, and the mutants that were reached in finding them. May raise `Gone`."""
        if self._child is None:
            build.turn_on(COUNTING)
            self._started()
        return self._listing["tests"], set(map(int, self._listing["hits"]))

    def run(
        self, build: SwitchableBuild, mutant: int, names: Sequence[str], seconds: float, stop: bool
    ) -> "list[Result]":
        """`seconds` is for each test. A test that ends the process is the last."""
        results: list[Result] = []
        if self._runs >= _MOST_RUNS:
            self.close()
        try:
            self.list_tests(build)
            self._runs += 1
            build.turn_on(mutant)
            child = self._started()
            words = ["try" if stop else "run", str(mutant), *(quote(it, "") for it in names)]
            answer = child.ask(" ".join(words), seconds)
            while "done" not in answer:
                hits = {int(number): count for number, count in answer["hits"].items()}
                outcome: Outcome = "failed" if answer["failed"] else "passed"
                results.append(Result(outcome, answer["seconds"], hits, answer.get("count", 1)))
                answer = child.read(seconds)
            if answer["done"]:
                return results
            last = Result("failed")
        except Gone as error:
            self.close()
            last = Result("timed out" if isinstance(error, Late) else "failed")
        if stop and results and results[-1].outcome != "passed":
            return results
        return [*results[: len(names) - 1], last]


Outcome = Literal["passed", "failed", "timed out"]


class Result(NamedTuple):
    """Of one test. `hits` says how often it reached each mutant."""

    outcome: Outcome
    seconds: float = 0
    hits: Mapping[int, int] = {}
    cases: int = 0


class Test(NamedTuple):
    server: Server
    name: str

    @property
    def title(self) -> str:
        """Tests that run together go by their class."""
        return self.name.partition("#")[0] if "\n" in self.name else self.name


def run_tests(
    build: SwitchableBuild, mutant: int, tests: Iterable[Test], seconds: float, stop: bool = True
) -> dict[Test, Result]:
    """In this order. With `stop`, the last result is the first that is no pass."""
    found: dict[Test, Result] = {}
    for server, group in groupby(tests, lambda test: test.server):
        own = list(group)
        results = server.run(build, mutant, [test.name for test in own], seconds, stop)
        found.update(zip(own, results, strict=False))
        if stop and results[-1].outcome != "passed":
            break
    return found


class Suite(NamedTuple):
    """The user's tests as servers run them, each with its result while counting.

    `early` mutants are reached before a server can switch them on. `outside` ones are also
    reached by a part of the command that no server stands for.
    """

    results: dict[Test, Result]
    early: set[int]
    outside: set[int]


def pytest_suite(build: SwitchableBuild, seconds: float, servers: list[Server]) -> Suite | None:
    """None if the tests cannot run in forks. The caller closes the `servers` that this adds."""
    if not hasattr(os, "fork"):
        return None
    environment = {**build.environment, "COVANALYZE_SERVES": "1"}
    workspace = build.workspace
    server = Server(workspace.words(build.command), workspace.folder, environment, seconds)
    servers.append(server)
    try:
        names, early = server.list_tests(build)
    except Gone:
        return None
    early = early.union(*build.reached().values())
    results = run_tests(build, COUNTING, [Test(server, name) for name in names], seconds)
    passes = bool(results) and all(each.outcome == "passed" for each in results.values())
    return Suite(results, early, set()) if passes else None
