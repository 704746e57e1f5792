"""`audit mutation` beside mutmut and PIT, each on a real project with its own tests.

    python benchmarks/mutation_audit.py [--only semver] [--tool covanalyze] [--folder DIR]

It needs Linux with bubblewrap, pip, a JDK and Maven. Every tool gets one worker. The projects are
fetched first, and all that runs their code is confined, with no network.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from confinement import confined
from maven import fetch_jars

import covanalyze

SEMVER, MUTMUT, PYTEST = "semver==3.0.4", "mutmut==3.3.1", "pytest==8.3.5"
COMMONS_CLI = "commons-cli:commons-cli:1.6.0"
PIT = "org.pitest:pitest-maven:1.17.0:mutationCoverage"
PIT_OPTIONS = ["-Dthreads=1", "-DoutputFormats=XML", "-DtargetClasses=org.apache.commons.cli.*"]
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>org.apache.commons.cli</groupId><artifactId>cli</artifactId><version>1</version>
<properties>
  <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
  <project.build.sourceEncoding>ISO-8859-1</project.build.sourceEncoding>
</properties>
<dependencies><dependency>
  <groupId>org.junit.vintage</groupId><artifactId>junit-vintage-engine</artifactId>
  <version>5.10.0</version><scope>test</scope>
</dependency><dependency>
  <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-api</artifactId>
  <version>5.10.0</version><scope>test</scope>
</dependency></dependencies>
<build><plugins>
  <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
</plugins></build></project>"""
# Building these has Maven fetch all that it will need offline.
WARM_UP = {
    "src/main/java/One.java": "public class One { static int get() { return 1; } }",
    "src/test/java/OneTest.java": "public class OneTest { @org.junit.Test public void one() {"
    " org.junit.Assert.assertEquals(1, One.get()); } }",
}
COLUMNS = ("mutants", "caught", "timed out", "missed", "not reached", "equivalent", "other")
PEER_STATUSES = {
    **dict.fromkeys(("killed", "segfault", "KILLED", "MEMORY_ERROR"), "caught"),
    **dict.fromkeys(("timeout", "TIMED_OUT"), "timed out"),
    **dict.fromkeys(("survived", "SURVIVED"), "missed"),
    **dict.fromkeys(("no tests", "NO_COVERAGE"), "not reached"),
}


def fetch_semver(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/python", "-m", "pip", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", PYTEST, MUTMUT], check=True)
    download = ["download", "--no-deps", "--no-binary", "semver", "--dest", folder, SEMVER]
    subprocess.run([*pip, *download], check=True)
    (sdist,) = folder.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    project = (folder / sdist.name.removesuffix(".tar.gz")).rename(folder / "project")
    # Its own settings measure coverage and run the manual's examples, which mutmut cannot copy.
    (project / ".pytest.ini").unlink(missing_ok=True)
    # Two tests fail under mutmut with no mutant: one reads docstrings, one can run only once.
    left_out = "not test_fordocstrings and not test_should_process_parsed_cli_arguments"
    (project / "pytest.ini").write_text(
        f"[pytest]\ntestpaths = tests\npythonpath = src tests\naddopts = -k '{left_out}'\n"
    )
    (project / "setup.cfg").write_text(
        "[mutmut]\npaths_to_mutate = src/semver\nalso_copy = pytest.ini\n"
    )


def fetch_commons_cli(folder: Path) -> None:
    jars = folder / "jars"
    jars.mkdir()
    fetch_jars(jars, {name: f"{COMMONS_CLI}:{name}" for name in ("sources", "test-sources")})
    for jar, place in (("sources", "main"), ("test-sources", "test")):
        with zipfile.ZipFile(jars / f"{jar}.jar") as archive:
            for name in archive.namelist():
                kind = "java" if name.endswith(".java") else "resources"
                archive.extract(name, folder / "project/src" / place / kind)
    (folder / "project/pom.xml").write_text(POM)
    for name, text in {**WARM_UP, "pom.xml": POM}.items():
        (folder / "warm-up" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "warm-up" / name).write_text(text)
    command = ["mvn", "-q", "-B", "test", PIT, "-DtargetClasses=One*"]
    subprocess.run(command, cwd=folder / "warm-up", check=True, capture_output=True)


def run_confined(folder: Path, work: Path, *command: str | Path) -> tuple[str, float]:
    """Its output, and the seconds that it took. Only `work` can be written."""
    ours = Path(covanalyze.__file__).parents[1]
    environment = {"PATH": f"{folder / 'venv/bin'}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
    environment |= {"HOME": str(Path.home()), "PYTHONPATH": str(ours)}
    start = time.monotonic()
    with (work / "log.txt").open("ab") as log:
        done = subprocess.run(
            [*confined([folder, ours, Path(sys.prefix)], work, work), *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        log.write(done.stdout.encode())
    if done.returncode:
        sys.exit(f"{command[0]} ended with exit status {done.returncode}: see {log.name}")
    return done.stdout, time.monotonic() - start


def with_covanalyze(folder: Path, work: Path) -> tuple[Counter[str], float, str]:
    is_java = (work / "pom.xml").exists()
    sources = ["src/main/java", "--encoding", "latin-1"] if is_java else ["src/semver"]
    tests = ["mvn", "-o", "-B", "-q", "test"] if is_java else ["pytest", "-q"]
    audit = [sys.executable, "-m", "covanalyze", "audit", "mutation", *sources, "--jobs", "1"]
    output, seconds = run_confined(folder, work, *audit, "--format", "json", "--", *tests)
    functions = json.loads(output)["functions"]
    goals = [goal for function in functions for goal in function["goals"] if "fate" in goal]
    left = [goal for goal in goals if not goal["tested"] and goal["status"] != "infeasible"]
    rows = sum(len(function["cases"]) for function in functions)
    closed = sum(bool(goal["cases"]) and goal.get("checked", True) for goal in left)
    # What it says when the tests have run, and the search for new rows begins.
    tried = re.search(r"tried .* in (\d+) s", (work / "log.txt").read_text())
    note = f"{tried and tried[1]} s for the tests; {rows} rows catch {closed} of {len(left)} left"
    return Counter(goal["fate"] for goal in goals), seconds, note


def with_mutmut(folder: Path, work: Path) -> tuple[Counter[str], float, str]:
    _, seconds = run_confined(folder, work, "mutmut", "run", "--max-children", "1")
    listing, _ = run_confined(folder, work, "mutmut", "results", "--all", "true")
    statuses = (line.rpartition(": ")[2] for line in listing.splitlines() if "__mutmut_" in line)
    return Counter(PEER_STATUSES.get(each, each) for each in statuses), seconds, ""


def with_pit(folder: Path, work: Path) -> tuple[Counter[str], float, str]:
    _, seconds = run_confined(folder, work, "mvn", "-o", "-B", "test-compile", PIT, *PIT_OPTIONS)
    found = ElementTree.parse(work / "target/pit-reports/mutations.xml").iter("mutation")
    statuses = (each.attrib["status"] for each in found)
    return Counter(PEER_STATUSES.get(each, each) for each in statuses), seconds, ""


PROJECTS = {
    "semver": (fetch_semver, {"covanalyze": with_covanalyze, "mutmut": with_mutmut}),
    "commons-cli": (fetch_commons_cli, {"covanalyze": with_covanalyze, "pit": with_pit}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=PROJECTS)
    parser.add_argument("--tool", action="append", choices=["covanalyze", "mutmut", "pit"])
    default = Path(tempfile.gettempdir()) / "covanalyze-mutation-audit"
    parser.add_argument("--folder", type=Path, default=default, help="keeps sources and logs")
    options = parser.parse_args()
    print(f"| Project | Tool | {' | '.join(map(str.capitalize, COLUMNS))} | Seconds | |")
    print(f"|---|---|{'--:|' * (len(COLUMNS) + 1)}---|")
    for name in options.only or PROJECTS:
        fetch, tools = PROJECTS[name]
        folder = options.folder.resolve() / name
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            fetch(folder)
            (folder / "ready").touch()
        for tool in [each for each in tools if each in (options.tool or tools)]:
            shutil.rmtree(folder / tool, ignore_errors=True)
            work = shutil.copytree(folder / "project", folder / tool)
            counts, seconds, note = tools[tool](folder, work)
            other = sum(count for status, count in counts.items() if status not in COLUMNS)
            counts.update(mutants=counts.total(), other=other)
            cells = [name, tool, *(counts[each] for each in COLUMNS), round(seconds), note]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
