"""Fetching a project, and running its own tests under coverage, confined and with no network."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from confinement import confined
from maven import TOOLS, fetch_jars

PYTHON_TOOLS = ["coverage==7.10.7", "pytest==8.3.5"]
# Suites that use reflection on the JDK open these packages in their own builds too.
OPENED = ("java.lang", "java.lang.reflect", "java.util", "java.time", "java.time.chrono")


@dataclass(frozen=True)
class Project:
    """An entry of projects.toml."""

    name: str
    sources: str
    tests: list[str]
    passing: int
    sdist: str = ""
    maven: str = ""
    needs: list[str] = field(default_factory=list)
    outside: dict[str, str] = field(default_factory=dict)

    def folder(self, cache: Path) -> Path:
        """A change to what is fetched or run gets a new folder."""
        recipe = self.sdist, self.maven, self.needs, self.tests, PYTHON_TOOLS, TOOLS, sys.version
        return cache / f"{self.name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"


def measure(project: Project, folder: Path) -> None:
    """Leaves the source in `project/`, and the results and the coverage in `run/`."""
    if (folder / "ready").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "run").mkdir(parents=True)
    (_measure_python if project.sdist else _measure_java)(project, folder)
    if (passed := outcomes(folder)[0]) < project.passing:
        sys.exit(f"{project.name}: only {passed} tests passed; see {folder / 'run' / 'log.txt'}")
    (folder / "ready").touch()


def outcomes(folder: Path) -> tuple[int, int]:
    """How many tests passed, and how many failed."""
    endings = [
        {each.tag for each in test}
        for results in (folder / "run").glob("TEST-*.xml")
        for test in ElementTree.parse(results).iter("testcase")
    ]
    failed = sum(bool(each & {"failure", "error"}) for each in endings)
    return sum(not each & {"failure", "error", "skipped"} for each in endings), failed


def _confined(folder: Path, cwd: Path, *command: str | Path, **variables: str) -> None:
    """Only `run/` can be written. A failing test is no error here: `outcomes` counts them."""
    run = folder / "run"
    environment = {"PATH": os.environ["PATH"], "HOME": "/tmp", "LANG": "C.UTF-8", **variables}
    with (run / "log.txt").open("ab") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        subprocess.run([*confined([folder], run, cwd), *command], env=environment, **streams)


def _measure_python(project: Project, folder: Path) -> None:
    run, python = folder / "run", folder / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [python, "-m", "pip", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", *PYTHON_TOOLS, *project.needs, project.sdist], check=True)
    download = ["download", "--no-deps", "--no-binary", project.name, "--dest", folder]
    subprocess.run([*pip, *download, project.sdist], check=True)
    (sdist,) = folder.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    (folder / sdist.name.removesuffix(".tar.gz")).rename(folder / "project")

    # The tests get a copy to write in. It comes before the installed package on the path.
    copy = shutil.copytree(folder / "project", run / "project")
    (run / "coverage.ini").write_text(
        f"[run]\nbranch = true\ninclude = {project.sources}, {project.sources}/*\n"
        "[report]\nexclude_lines =\npartial_branches =\n"
    )
    variables = {
        "PYTHONPATH": str((copy / project.sources).parent),
        "COVERAGE_RCFILE": str(run / "coverage.ini"),
    }
    pytest = ["-m", "pytest", "-q", f"--junit-xml={run / 'TEST-pytest.xml'}", *project.tests]
    _confined(folder, copy, python, "-m", "coverage", "run", *pytest, **variables)
    report = ["json", "-o", run / "coverage.json"]
    _confined(folder, copy, python, "-m", "coverage", *report, **variables)


def _measure_java(project: Project, folder: Path) -> None:
    """The published classes and tests are run, so their lines are those of the sources."""
    run = folder / "run"
    own = {name: f"{project.maven}:{name}" for name in ("sources", "test-sources", "tests")}
    libraries = {each.split(":")[1]: f"{each}:" for each in project.needs}
    fetch_jars(folder, {"classes": f"{project.maven}:", **own, **libraries, **TOOLS})
    for jar, place in (
        ("sources", folder / "project/src/main/java"),
        ("test-sources", folder / "project/src/test/java"),
        ("tests", run / "tests"),
        ("tests", run / "src/test/resources"),
    ):
        with zipfile.ZipFile(folder / f"{jar}.jar") as archive:
            archive.extractall(place)
    jars = [folder / f"{name}.jar" for name in ("classes", *libraries, "junit")]
    _confined(
        folder,
        run,
        *("java", "-Xmx1g", "-XX:+UseSerialGC", "-ea"),
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
        f"-javaagent:{folder / 'agent.jar'}=destfile=jacoco.exec,includes=org.apache.commons.*",
        *("-cp", os.pathsep.join(map(str, [run / "tests", *jars]))),
        *("org.junit.platform.console.ConsoleLauncher", "execute", "--details=summary"),
        *("--reports-dir=.", "--scan-classpath=tests", *project.tests),
    )
    report = ["report", "jacoco.exec", "--classfiles", jars[0], "--xml", "coverage.xml"]
    _confined(folder, run, "java", "-jar", folder / "jacoco.jar", *report)
