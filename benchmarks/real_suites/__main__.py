"""Check that nothing which a real project's own tests take is called infeasible.

    python benchmarks/real_suites [--only PROJECT] [--timeout 3] [--jobs N] [--folder DIR] [--list]

It needs Linux with bubblewrap, pip, a JDK and Maven. Exits 1 on a false proof or an error of the
analysis, if a suite did not run, or if there was nothing to compare.
"""

import argparse
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1]))

from measured import Coverage, Measured, read_coverage_py, read_jacoco
from suites import Project, measure, outcomes

from covanalyze.criteria import branch, statement
from covanalyze.criteria.options import Options
from covanalyze.project.analysis import analyze
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.suite.design.pipeline import design, outline_report
from covanalyze.suite.results import FunctionReport, GoalResult
from covanalyze.suite.search.prover import Prover
from covanalyze.suite.subject import Subject

COLUMNS = {
    "passed": "Tests passed",
    "failed": "Failed",
    "functions": "Functions",
    "branches": "Branches taken",
    "statements": "Statements run",
    "infeasible": "Infeasible",
    "judged": "Judged",
    "outside": "Taken from outside",
    "false": "False proofs",
    "errors": "Errors",
    "seconds": "Seconds",
}


def is_entered(report: FunctionReport, coverage: Coverage) -> bool:
    return any(coverage.ran.get(each.span.line) for each in report.statements)


def design_if_refutable(coverage, language, source, function, options, label, runtime):
    """The whole analysis, but only of a function that the suite entered and in which the prover
    rules something out. Any other has no verdict to refute, and its rows would take the time."""
    report = outline_report(language, source, function, label)
    if is_entered(report, coverage[Path(label)]):
        subject = Subject(language, function, options)
        goals = branch.outcomes(subject.outline) + statement.statements(subject.outline)
        prover = Prover(subject)
        if any(prover.refutes(goal) for goal in goals if not subject.late):
            return design(language, source, function, options, label, runtime)
    return report


def verdicts(measured: Measured) -> Iterator[tuple[GoalResult, bool | None]]:
    """Each infeasible statement and outcome, and whether the suite took it."""
    for goal in (goal for table in measured.report.tables for goal in table.dead):
        if goal.kind == "statement":
            yield goal, measured.statement(goal.statement)
        else:
            yield goal, measured.outcome(goal.decision, goal.steps[0].outcome)


def taken(measured: Measured) -> Counter[str]:
    """What the same mapping shows as taken, whatever its verdict: all that a proof could hit."""
    report = measured.report
    ways = [
        (at, way)
        for at, decision in enumerate(report.decisions)
        for way in range(len(decision.labels) or 2)
        if decision.kind != "value"
    ]
    return Counter(
        branches=sum(bool(measured.outcome(*each)) for each in ways),
        statements=sum(bool(measured.statement(at)) for at in range(len(report.statements))),
    )


def coverage_of(project: Project, folder: Path) -> dict[Path, Coverage]:
    if project.sdist:
        return read_coverage_py(folder / "run" / "coverage.json", folder / "project")
    return read_jacoco(folder / "run" / "coverage.xml", folder / "project" / project.sources)


def judge(project: Project, options: argparse.Namespace) -> Counter[str]:
    folder = project.folder(options.folder.resolve())
    measure(project, folder)
    start, coverage = time.monotonic(), coverage_of(project, folder)
    scope = AnalysisScope(tuple(sorted(coverage)), jobs=options.jobs)
    step = partial(design_if_refutable, coverage)
    report = analyze(scope, Options("branch", timeout=options.timeout), step)
    passed, failed = outcomes(folder)
    counts = Counter(passed=passed, failed=failed, errors=len(report.errors))
    for error in report.errors:
        print(f"error: {error}", file=sys.stderr)
    for function in report.functions:
        if not is_entered(function, coverage[file := Path(function.file)]):
            continue
        measured = Measured(function, report.sources[function.file].encode(), coverage[file])
        counts.update(taken(measured), functions=1)
        for goal, was_taken in verdicts(measured):
            where = f"{file.name}:{goal.line}"
            counts.update(infeasible=1, judged=was_taken is not None)
            if was_taken:
                reason = project.outside.get(where)
                counts["outside" if reason else "false"] += 1
                show(
                    project, function, goal, f"taken from outside: {reason}" if reason else "FALSE"
                )
            elif options.list:
                show(project, function, goal, "not judged" if was_taken is None else "not taken")
    counts["seconds"] = round(time.monotonic() - start)
    return counts


def show(project: Project, function: FunctionReport, goal: GoalResult, verdict: str) -> None:
    where = f"{project.name} {Path(function.file).name}:{goal.line} {function.name}"
    print(f"{where}: {goal.label}: {verdict}", file=sys.stderr, flush=True)


def main() -> int:
    entries = tomllib.loads(Path(__file__).with_name("projects.toml").read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=entries)
    parser.add_argument("--timeout", type=float, default=3, help="for each function")
    parser.add_argument("--jobs", type=int)
    default = Path(tempfile.gettempdir()) / "covanalyze-real-suites"
    parser.add_argument("--folder", type=Path, default=default, help="keeps source and coverage")
    parser.add_argument("--list", action="store_true", help="show every infeasible goal")
    options = parser.parse_args()
    scores = {
        name: judge(Project(name, **entries[name]), options) for name in options.only or entries
    }
    # Real code has few proofs, so those are demanded of each language, not of each project.
    empty = [name for name, counts in scores.items() if not counts["branches"]]
    for language, key in (("Python", "sdist"), ("Java", "maven")):
        judged = [counts["judged"] for name, counts in scores.items() if key in entries[name]]
        empty += [language] * (bool(judged) and not any(judged))
    total = scores["All"] = sum(scores.values(), Counter())
    print(f"| Project | {' | '.join(COLUMNS.values())} |\n|---|{'--:|' * len(COLUMNS)}")
    for name, counts in scores.items():
        print(f"| {name} | {' | '.join(f'{counts[column]:,}' for column in COLUMNS)} |")
    if empty:
        print(f"Nothing was compared in {', '.join(empty)}.", file=sys.stderr)
    return int(bool(total["false"] or total["errors"] or empty))


if __name__ == "__main__":
    sys.exit(main())
