"""The real runtime as the judge of what is said about mutants."""

import os
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.mutation_audit import list_mutants, planted, switchable
from covanalyze.suite.design.mutation import label
from support.junit import JARS, QUICK_JVM

PYTEST = sys.executable, "-m", "pytest", "-q"
_CONSOLE = "junit-platform-console junit-platform-reporting picocli univocity-parsers"


def junit_command(*sources):
    """Builds these files or patterns, and runs their tests as a build tool would."""
    more = [Path("/usr/share/java") / f"{name}.jar" for name in _CONSOLE.split()]
    path = shlex.quote(os.pathsep.join(map(str, ["build", *JARS, *more])))
    quick = " ".join(QUICK_JVM)
    javac = " ".join(["javac", *(f"-J{each}" for each in QUICK_JVM), "-encoding UTF-8"])
    build = f"{javac} -proc:none -cp {path} -d build {' '.join(sources)}"
    launcher = "org.junit.platform.console.ConsoleLauncher --scan-classpath build --reports-dir out"
    return "sh", "-c", f"{build} && java {quick} -cp {path} {launcher}"


@contextmanager
def switched(source, command):
    """The `Trials` of a file or folder, and each mutant's number by its file, line and label."""
    scope = AnalysisScope((Path(source),), jobs=1)
    listed = list_mutants(scope, Options("mutation"))
    places = [(file, it.span.line, label(it)) for file, it in planted(listed)]
    with switchable(scope, listed, command) as trials:
        yield trials, {place: number for number, place in enumerate(places)}


def fates(source, command):
    """By label, which must then be unique."""
    with switched(source, command) as (trials, numbers):
        found = trials.try_all()
    by_label = {text: found[number].fate for (_, _, text), number in numbers.items()}
    assert len(by_label) == len(numbers)
    return by_label


def false_claims(report, trials):
    """The goals of a JSON report under `mutation` that its own generated tests belie.

    `trials` has each mutant's by its file, line and label.
    """
    return [
        (goal["line"], goal["label"], goal["status"], trial.fate)
        for function in report["functions"]
        for goal in function["goals"]
        if goal["status"] != "unknown" and goal.get("checked", True) and "operator" in goal
        if (trial := trials[function["file"], goal["line"], goal["label"]]).is_caught
        != (goal["status"] == "covered")
    ]
