"""Score generated JUnit tests on real libraries, by JaCoCo's branch count.

    python benchmarks/yardstick_java.py [--names 25] [--seed 1] [--only LIBRARY] [--folder DIR]

From each library it draws public method names that have at least four branches, designs `cdc`
tests for all their overloads with no stubs and without running anything, then compiles and runs
those tests against the library's own jar. It exits 1 if a test fails or does not compile, or if a
library's tests take no branch. It needs a JDK, Maven and bubblewrap.
"""

import argparse
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from confinement import confined
from maven import TOOLS, fetch_jars

import covanalyze

LIBRARIES = {
    "commons-lang3": "org.apache.commons:commons-lang3:3.14.0",
    "commons-codec": "commons-codec:commons-codec:1.16.1",
    "commons-text": "org.apache.commons:commons-text:1.12.0",
    "commons-math3": "org.apache.commons:commons-math3:3.6.1",
    "commons-collections4": "org.apache.commons:commons-collections4:4.4",
    "joda-time": "joda-time:joda-time:2.12.7",
}
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m"]
COLUMNS = "methods branches covered tests failing disabled uncompiled rows known seconds".split()  # noqa: SIM905


def tool(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def fetch(folder):
    wanted = TOOLS | {name: f"{where}:" for name, where in LIBRARIES.items()}
    wanted |= {f"{name}-sources": f"{where}:sources" for name, where in LIBRARIES.items()}
    fetch_jars(folder, wanted)


def branches(folder, library, *executions):
    """For each class and method name, the covered and total branches of each overload."""
    report = folder / f"{library}.xml"
    inputs = ["--classfiles", folder / f"{library}.jar", "--xml", report]
    tool(*JAVA, "-jar", folder / "jacoco.jar", "report", *executions, *inputs).check_returncode()
    found = {}
    for cls in ElementTree.parse(report).iter("class"):
        for method in cls.iter("method"):
            for counter in method.iterfind("counter[@type='BRANCH']"):
                covered, missed = int(counter.get("covered")), int(counter.get("missed"))
                key = cls.get("name"), method.get("name")
                found.setdefault(key, []).append((covered, covered + missed))
    return found


def draw(folder, library, count, seed):
    sources = folder / library
    if not sources.exists():
        zipfile.ZipFile(folder / f"{library}-sources.jar").extractall(sources)
    names = [
        (cls, name)
        for (cls, name), overloads in sorted(branches(folder, library).items())
        if max(total for _, total in overloads) >= 4 and (sources / f"{cls}.java").exists()
    ]
    random.Random(seed).shuffle(names)
    public = (
        (cls, name)
        for cls, name in names
        if re.search(rf"public [^(=;]* {name}\(", (sources / f"{cls}.java").read_text("latin-1"))
    )
    return [pair for _, pair in zip(range(count), public, strict=False)]


def _cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def generate(folder, library, drawn, work, score, reasons):
    start = _cpu_seconds()
    analysis = covanalyze.analyze(
        sorted({folder / library / f"{cls}.java" for cls, _ in drawn}),
        "cdc",
        functions=[f"{cls.rpartition('/')[2]}.{name}" for cls, name in drawn],
        conditions="evaluated",
        stubs=False,
        encoding="latin-1" if library == "commons-math3" else None,
        jobs=1,
    )
    for name, text in analysis.render("junit").items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text, "utf-8")
    score["seconds"] = round(_cpu_seconds() - start)
    (work / "report.json").write_text(analysis.render("json"), "utf-8")
    for error in analysis.errors:
        print(f"  {error}")
    for function in analysis.to_dict()["functions"]:
        kinds = [case["expected"]["kind"] for case in function["cases"]]
        score.update(methods=1, rows=len(kinds), known=len(kinds) - kinds.count("unknown"))
        open_goals = (goal for goal in function["goals"] if goal["status"] == "unknown")
        reasons.update({re.sub(r" ?\(line \d+\)", "", goal["reason"]) for goal in open_goals})


def run_tests(folder, work, score):
    jars = [folder / f"{name}.jar" for name in (*LIBRARIES, "junit")]
    classes = work / "classes"
    classes.mkdir()
    path = os.pathsep.join(map(str, [classes, *jars]))
    files = sorted(work.rglob("*.java"))
    while files:
        done = tool("javac", "-encoding", "UTF-8", "-proc:none", "-cp", path, "-d", classes, *files)
        if not done.returncode:
            break
        print(done.stderr)
        broken = [file for file in files if re.search(rf"{file.name}:\d+: error", done.stderr)]
        score["uncompiled"] += len(broken or files)
        files = [file for file in files if broken and file not in broken]
    agent = (
        f"-javaagent:{folder / 'agent.jar'}=destfile=jacoco.exec,includes=org.apache.*:org.joda.*"
    )
    console = ["org.junit.platform.console.ConsoleLauncher", "execute", "--reports-dir=."]
    settings = ["timeout.default=10s", "timeout.thread.mode.default=SEPARATE_THREAD"]
    console += [f"--config=junit.jupiter.execution.{each}" for each in settings]
    sandbox = confined([folder], work, work)
    tool(*sandbox, *JAVA, agent, "-cp", path, *console, f"--scan-classpath={classes}")
    for test in ElementTree.parse(work / "TEST-junit-jupiter.xml").iter("testcase"):
        problem = next((each for each in test if each.tag in ("failure", "error")), None)
        score.update(tests=1, disabled=test.find("skipped") is not None)
        if problem is not None:
            score["failing"] += 1
            print(f"  {test.get('classname')}.{test.get('name')}: {problem.get('message')}")


def line(name, score):
    shares = [score["covered"] / (score["branches"] or 1), score["known"] / (score["rows"] or 1)]
    cells = [*(score[column] for column in COLUMNS), *(f"{share:.0%}" for share in shares)]
    return f"{name:22}" + "".join(f"{cell:>11}" for cell in cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--names", type=int, default=25, help="method names for each library")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=LIBRARIES)
    default = Path(tempfile.gettempdir()) / "covanalyze-java-corpus"
    parser.add_argument("--folder", type=Path, default=default, help="keeps downloads and tests")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    fetch(folder)
    print(f"{'':22}" + "".join(f"{name:>11}" for name in (*COLUMNS, "% covered", "% known")))
    total, reasons = Counter(), Counter()
    for library in options.only or LIBRARIES:
        work, score = folder / f"{library}-tests", Counter()
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        drawn = draw(folder, library, options.names, options.seed)
        generate(folder, library, drawn, work, score, reasons)
        run_tests(folder, work, score)
        counted = branches(folder, library, work / "jacoco.exec")
        for covered, count in (pair for key in drawn for pair in counted[key]):
            score.update(covered=covered, branches=count)
        print(line(library, score), flush=True)
        total.update(score, unmeasured=not score["covered"])
    print(line("total", total), "\nMethods with an unknown goal, by reason:", sep="\n")
    for reason, count in reasons.most_common(15):
        print(f"{count:5} {reason}")
    return bool(total["failing"] or total["uncompiled"] or total["unmeasured"])


if __name__ == "__main__":
    sys.exit(main())
