"""JUnit servers that stand for the JVMs in which the user's build ran its tests.

The switches have described each such JVM, and the build's XML reports say which tests ran in it.
A server is used only if just as many tests pass in it.
"""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

from covanalyze.runtime.common.child import Gone
from covanalyze.runtime.mutation.build import COUNTING, SwitchableBuild
from covanalyze.runtime.mutation.java_switches import HARNESS
from covanalyze.runtime.mutation.servers import Result, Server, Suite, Test, run_tests

# A build tool adds the jars of these to the class path of its own accord.
_JUNIT_JAR = re.compile(r"(junit|opentest4j|apiguardian|hamcrest).*\.jar")
# For coverage, debuggers, modules and the build tool's own worker.
_UNWANTED_OPTION = re.compile(
    r"-javaagent:.*jacoco|-agentlib:jdwp|-Xrunjdwp|--(module-path|patch-module|add-modules)"
    r"|-D.*(gradle|jdk\.module)"
)
_SECONDS_TO_COMPILE = 120


class _Jvm:
    """What `Switch.java` has written of the JVM that it ran in."""

    def __init__(self, description: Path) -> None:
        parts = description.read_bytes().decode(errors="replace").split("\0")
        found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for kind, name, value in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            found[kind].append((name, value))
        self.properties, self.variables = dict(found["property"]), dict(found["variable"])
        self.folder = Path(self.properties.get("user.dir", ""))
        options = [name for name, _ in found["option"]]
        self.options = [each for each in options if not _UNWANTED_OPTION.match(each)]
        # Modules are run as plain classes.
        paths = [it.split("=", 2)[-1] for it in options if it.startswith("--patch-module=")]
        paths += [self.properties.get(name, "") for name in ("jdk.module.path", "java.class.path")]
        entries = [self.folder / it for path in paths for it in path.split(os.pathsep) if it]
        addresses = (name.removeprefix("jar:").partition("!/")[0] for name, _ in found["jar"])
        jars = (Path(url2pathname(urlparse(each).path)) for each in addresses)
        entries += [jar for jar in jars if _JUNIT_JAR.fullmatch(jar.name)]
        self.class_path = [each for each in dict.fromkeys(entries) if each.exists()]

    def program(self, name: str) -> str:
        """Up to Java 8, `java.home` is a folder in the JDK."""
        home = Path(self.properties.get("java.home", ""))
        path = os.pathsep.join(str(each / "bin") for each in (home, home.parent))
        return shutil.which(name, path=path) or name


def _passed_tests(reports: Iterable[Path]) -> list[tuple[str, str]]:
    """The class and the name of each. A name may be one for display, or have arguments."""
    found = []
    for report in sorted(reports):
        with suppress(ElementTree.ParseError, OSError):
            for case in ElementTree.parse(report).iter("testcase"):
                if case.find("skipped") is None:
                    found.append((case.get("classname", ""), case.get("name", "")))
    return found


def _top_level(test: str) -> str:
    return re.split(r"[$#]", test)[0]


def _server(
    build: SwitchableBuild, jvm: _Jvm, classes: Iterable[str], folder: Path, seconds: float
) -> Server | None:
    own = [each for each in jvm.class_path if each.is_dir() or _is_built(build, each)]
    libraries = [each for each in jvm.class_path if each not in own]
    is_platform = any(each.name.startswith("junit-platform-") for each in libraries)
    main = "PlatformServer" if is_platform else "JUnit4Server"
    folder.mkdir()
    path = os.pathsep.join(map(str, [folder, *libraries]))
    # A class path may be too long for a command line.
    environment = {**jvm.variables, "CLASSPATH": path}
    sources = [str(HARNESS / f"{name}.java") for name in ("Server", main)]
    try:
        subprocess.run(
            [jvm.program("javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", ".", *sources],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS_TO_COMPILE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    settings = [("mutants", str(len(build.mutants)), "")]
    settings += [("own", str(each), "") for each in own]
    settings += [("class", each, "") for each in classes]
    settings += [("property", *each) for each in jvm.properties.items()]
    (folder / "settings").write_bytes("".join(f"{it}\0" for row in settings for it in row).encode())
    # Classes that are loaded afresh all the time never repay the optimizing compiler.
    options = ["-XX:TieredStopAtLevel=1"]
    # One that is killed must leave nothing in the temporary directory.
    options += ["-XX:-UsePerfData", f"-Djava.io.tmpdir={build.scratch / 'tmp'}", *jvm.options]
    command = [jvm.program("java"), *options, f"covanalyze.{main}", str(folder / "settings")]
    return Server(command, jvm.folder, environment, seconds)


def _is_built(build: SwitchableBuild, jar: Path) -> bool:
    """Whether it is another module of the project, as opposed to a library that lies in it."""
    is_inside = jar.is_relative_to(build.scratch)
    return is_inside and not {"target", "build"}.isdisjoint(jar.relative_to(build.scratch).parts)


def _selections(names: Sequence[str], passed: Sequence[tuple[str, str]]) -> Iterator[list[str]]:
    """The tests that the reports name. If those show display names, all tests of their classes."""
    methods = {cls + "#" + re.split(r"[(\[{]", name)[0] for cls, name in passed}
    named = [name for name in names if name in methods]
    yield named
    if len(named) < len(names):
        yield list(names)


def _results(
    build: SwitchableBuild, server: Server, passed: Sequence[tuple[str, str]], seconds: float
) -> dict[Test, Result] | None:
    def run(names: Iterable[str]) -> dict[Test, Result]:
        tests = [Test(server, name) for name in names]
        return run_tests(build, COUNTING, tests, seconds, stop=False)

    for names in _selections(server.list_tests(build)[0], passed):
        results = run(names)
        # A test that fails by itself may need those before it, so its class runs as one.
        whole = {
            _top_level(it.name) for it, result in results.items() if result.outcome != "passed"
        }
        if whole:
            groups = defaultdict(list)
            for name in names:
                groups[_top_level(name) if _top_level(name) in whole else name].append(name)
            results = run(map("\n".join, groups.values()))
        passes = all(each.outcome == "passed" for each in results.values())
        if passes and sum(each.cases for each in results.values()) == len(passed):
            return results
    return None


def junit_suite(
    build: SwitchableBuild,
    reached: Mapping[str, set[int]],
    since: float,
    seconds: float,
    servers: list[Server],
) -> Suite | None:
    """From a run of the command that began at the time `since`, and `reached` these mutants.

    None if no server can stand for any of its JVMs. The caller closes the `servers` that this adds.
    """
    jvms = {who: _Jvm(build.scratch / who) for who in reached if (build.scratch / who).is_file()}
    # Each module runs its tests in its own folder.
    modules: dict[Path, _Jvm] = {}
    for jvm in jvms.values():
        if jvm.folder.is_relative_to(build.scratch):
            modules.setdefault(jvm.folder, jvm)
    suite = Suite({}, set(), set())
    served = []
    for number, (folder, jvm) in enumerate(sorted(modules.items())):
        inner = [each for each in modules if each != folder and each.is_relative_to(folder)]
        reports = [
            each
            for each in folder.rglob("TEST-*.xml")
            if each.stat().st_mtime >= since
            and "test-classes" not in each.parts
            and not any(map(each.is_relative_to, inner))
        ]
        passed = _passed_tests(reports)
        classes = dict.fromkeys(_top_level(cls) for cls, _ in passed)
        home = build.scratch / f"server-{number}"
        if classes and (server := _server(build, jvm, classes, home, seconds)):
            servers.append(server)
            with suppress(Gone):
                if results := _results(build, server, passed, seconds):
                    suite.results.update(results)
                    served.append((folder, jvm.class_path))
    for who, numbers in reached.items():
        if who not in jvms or (jvms[who].folder, jvms[who].class_path) not in served:
            suite.outside.update(numbers)
    return suite if served else None
