"""Run `branch` over Python's standard library or the JDK, and count what comes out.

    python benchmarks/sweep.py python [--share 0.5] [--proofs 30]
    python benchmarks/sweep.py java [--src-zip PATH]

A sample is of whole files, fixed by a checksum of their names. Times are CPU seconds in the worker.
Exits 1 if any function crashed or overran its budget, or if the sample gave no row.
"""

import argparse
import os
import random
import resource
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from covanalyze.criteria.options import CRITERIA, Options
from covanalyze.project.analysis import analyze
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.suite.design.pipeline import design
from covanalyze.suite.results import FunctionReport, Report

JDK_PACKAGES = ("java.base/java/util/", "java.base/java/time/")
GRACE_SECONDS = 2


@dataclass(frozen=True)
class Timed(FunctionReport):
    seconds: float = 0


def step(language, source, function, options, label, runtime):
    start = time.process_time()
    report = design(language, source, function, options, label, runtime)
    return Timed(**vars(report), seconds=time.process_time() - start)


def java_sources(src_zip: Path | None, scratch: Path) -> list[Path]:
    home = Path(os.path.realpath(shutil.which("javac") or ".")).parent.parent
    with zipfile.ZipFile(src_zip or home / "lib" / "src.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("java.base/")]
        archive.extractall(scratch, names)
    return [path for package in JDK_PACKAGES for path in (scratch / package).rglob("[A-Z]*.java")]


def is_drawn(path: Path, options: argparse.Namespace) -> bool:
    return zlib.crc32(f"{options.seed}:{path.name}".encode()) % 10_000 < options.share * 10_000


def show_proofs(functions: list[FunctionReport], count: int) -> None:
    dead = [
        (function, goal)
        for function in functions
        for goal in function.tables[0].goals
        if goal.proof and goal.proof.kind != "enclosed"
    ]
    for function, goal in random.Random(0).sample(dead, min(count, len(dead))):
        facts = [f"{'' if fact.value else 'not '}{fact.text}" for fact in goal.proof.facts]
        print(f"{function.file}:{goal.line} {function.name}: {goal.label} <- {facts}")


def summarize(report: Report, options: argparse.Namespace) -> int:
    functions = list(report.functions)
    seconds = [getattr(function, "seconds", float("inf")) for function in functions]
    goals = [goal for function in functions for goal in function.tables[0].goals]
    cases = [case for function in functions for case in function.tables[0].cases]
    if not cases:
        sys.exit(f"{len(report.sources)} files gave no row, and {len(report.errors)} errors")
    late = [f for f in functions if f.cut_short and f.cut_short.code == "time"]
    overran = sum(each > report.options.timeout + GRACE_SECONDS for each in seconds)
    print(f"{len(report.sources)} files, {len(functions)} functions")
    print(f"{len(report.errors)} errors, {overran} overran")
    print(f"median {1000 * statistics.median(seconds):.0f} ms, longest {max(seconds):.1f} s")
    print(f"{len(late)} ran into the time budget ({len(late) / len(functions):.1%})")
    print(f"largest worker {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")
    for status, count in sorted(Counter(goal.status for goal in goals).items()):
        print(f"{status}: {count} ({count / len(goals):.1%})")
    known = sum(case.expected.kind != "unknown" for case in cases)
    print(f"{len(cases)} rows, {known / len(cases):.1%} with a known result")
    causes = [goal.cause for goal in goals if goal.cause]
    print("unknown, by kind:", dict(Counter(cause.code for cause in causes).most_common()))
    for (code, detail), count in Counter(cause[:2] for cause in causes).most_common(
        options.reasons
    ):
        print(f"{count:6} {code} {detail}")
    slowest = sorted(zip(seconds, functions, strict=True), key=lambda pair: -pair[0])
    for each, function in slowest[: options.slowest]:
        print(f"{each:6.1f} s {function.file} {function.name}")
    show_proofs(functions, options.proofs)
    for error in report.errors:
        print(error)
    return int(bool(report.errors or overran))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("language", choices=("python", "java"))
    parser.add_argument("--share", type=float, default=1, help="of the files (default: all)")
    parser.add_argument("--criterion", choices=CRITERIA, default="branch")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=Options().timeout, help="a function")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--src-zip", type=Path, help="the JDK's sources")
    parser.add_argument("--reasons", type=int, default=10, help="reasons for unknown to list")
    parser.add_argument("--proofs", type=int, default=0, help="infeasible goals to list")
    parser.add_argument("--slowest", type=int, default=0, help="functions to list")
    options = parser.parse_args()
    import_module("covanalyze.solver.backend")  # or each worker would time loading it
    with tempfile.TemporaryDirectory() as scratch:
        if options.language == "java":
            paths = java_sources(options.src_zip, Path(scratch))
        else:
            paths = list(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        sample = [path for path in sorted(paths) if is_drawn(path, options)]
        scope = AnalysisScope(tuple(sample), jobs=options.jobs)
        report = analyze(scope, Options(options.criterion, timeout=options.timeout), step)
    return summarize(report, options)


if __name__ == "__main__":
    sys.exit(main())
