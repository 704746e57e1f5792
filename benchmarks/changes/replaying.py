"""Each witness as two tests, one for each version, and both tests run on both versions."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from applications import write_files
from edits import Change
from runtimes import CPython, Jvm, Outcome

from covanalyze.render.test_code import junit_files, pytest_file
from covanalyze.suite.results import Case, FunctionReport, Report, Table

_VERSIONS = ("old", "new")


class Replay(NamedTuple):
    """`state` is one of:

    - both: each version's test passes on it, and fails on the other.
    - one: each passes on its own version, and only one fails on the other.
    - skipped: a test was not written, or not run.
    - wrong: a test fails on its own version, or neither fails on the other.
    """

    witness: int
    function: str
    state: str
    why: str = ""


def _write(report: Report, function: FunctionReport, case: Case, folder: Path, key: str) -> Path:
    """A file with one test. The route is left out, since it may be the other version's."""
    case = replace(case, id=1, steps=(), statements=frozenset())
    table = Table(report.options.criterion, (case,), (), 0)
    report = replace(report, functions=(replace(function, tables=(table,)),))
    if function.language == "python":
        files = {f"test_{key}.py": pytest_file.render(report)}
    else:
        files = {f"{key}/{Path(it).name}": text for it, text in junit_files.render(report).items()}
    write_files(folder, files)
    return folder / next(iter(files))


def judged(outcomes: dict[tuple[str, str], Outcome]) -> tuple[str, str]:
    """`outcomes` are by the test's version, and then the version that it ran on."""
    for state, verdict in ("failed", "wrong"), ("skipped", "skipped"):
        for version in _VERSIONS:
            if (own := outcomes[version, version]).state == state:
                return verdict, f"the {version} version's test {state} on it: {own.why}"
    crossed = zip(_VERSIONS, reversed(_VERSIONS), strict=True)
    blind = [test for test, run in crossed if outcomes[test, run].state != "failed"]
    if len(blind) == 2:
        return "wrong", "each test passes on both versions"
    return ("one", f"the {blind[0]} version's test passes on both") if blind else ("both", "")


def replay(report: Report, change: Change, folder: Path, runtime: CPython | Jvm) -> list[Replay]:
    """`folder` has the change's repository, and gets the tests."""
    witnesses = [
        (function, difference)
        for function in report.functions
        if function.change and function.change.comparison
        for difference in function.change.comparison.differences
    ]
    repository, tests = folder / "repository", {}
    with chdir(repository):  # the report's paths are relative to it
        for number, (function, difference) in enumerate(witnesses, 1):
            if difference.cases and all(it.script for it in difference.cases):
                for version, case in zip(_VERSIONS, difference.cases, strict=True):
                    key = f"{version}_{number:03}"
                    tests[key] = _write(report, function, case, folder / "tests", key)
    states = zip(_VERSIONS, (change.old, change.new), strict=True)
    runs = {version: runtime.test(repository, files, tests) for version, files in states if tests}
    replays = []
    for number, (function, _) in enumerate(witnesses, 1):
        if f"old_{number:03}" not in tests:
            replays.append(Replay(number, function.name, "skipped", "it has no scripts"))
            continue
        outcomes = {(it, run): runs[run][f"{it}_{number:03}"] for it in _VERSIONS for run in runs}
        replays.append(Replay(number, function.name, *judged(outcomes)))
    return replays
