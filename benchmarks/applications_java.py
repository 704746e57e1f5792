"""Score generated JUnit tests on whole classes of real applications.

    python benchmarks/applications_java.py [--classes 3] [--seed 1] [--only ARTIFACT]
                                           [--folder DIR] [--run] [--criterion cdc] [--faults]

From each application, source files with 16 to 100 branches are drawn, among those whose imports
are installed. Their tests run confined, and JaCoCo counts the branches. With `--faults`, PIT
plants its own faults, and those on lines that the tests run are counted. It needs a JDK, Maven and
bubblewrap, and exits 1 if a test fails or does not compile.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from confinement import confined
from maven import TOOLS, class_path, fetch_jars

SERVLET = "jakarta.servlet:jakarta.servlet-api:6.0.0"
# Each with what its container or its own build would provide.
APPLICATIONS = {
    "com.amazonaws.serverless:aws-serverless-java-container-core:2.0.3": [SERVLET],
    "com.netflix.eureka:eureka-core:2.0.3": [],
    "org.apache.shiro:shiro-web:1.13.0": [
        "javax.servlet:javax.servlet-api:3.1.0",
        "javax.servlet.jsp:jsp-api:2.2",
        "javax.el:javax.el-api:3.0.0",
    ],
    "org.flowable:flowable-job-service:7.0.1": [],
    "org.jobrunr:jobrunr:7.3.0": [],
    "org.keycloak:keycloak-services:24.0.5": [
        "org.keycloak:keycloak-server-spi:24.0.5",
        "org.keycloak:keycloak-server-spi-private:24.0.5",
        "org.keycloak:keycloak-saml-core:24.0.5",
        "org.jboss.logging:jboss-logging:3.5.3.Final",
        "org.apache.httpcomponents:httpclient:4.5.14",
        "org.freemarker:freemarker:2.3.32",
    ],
    "org.liquibase:liquibase-core:4.29.2": [],
    "org.springframework.batch:spring-batch-core:5.1.2": ["org.springframework:spring-jdbc:6.1.8"],
    "org.springframework.cloud:spring-cloud-config-server:4.1.3": [
        SERVLET,
        "org.springframework:spring-jdbc:6.1.10",
        "org.springframework.vault:spring-vault-core:3.1.1",
        "org.tmatesoft.svnkit:svnkit:1.10.1",
        *(f"software.amazon.awssdk:{name}:2.18.41" for name in ("s3", "secretsmanager", "ssm")),
    ],
    "org.springframework.security:spring-security-oauth2-authorization-server:1.3.3": [
        SERVLET,
        "org.springframework:spring-jdbc:6.1.14",
    ],
}
TESTING = [
    "org.junit.platform:junit-platform-console-standalone:1.14.2",
    "org.mockito:mockito-core:5.20.0",
]
PIT = ["org.pitest:pitest-command-line:1.20.4", "org.pitest:pitest-junit5-plugin:1.2.3"]
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx1g"]


class Application(NamedTuple):
    sources: Path
    jar: Path
    dependencies: list[Path]


def installed(coordinate: str, folder: Path) -> Application:
    _, artifact, version = coordinate.split(":")
    home = folder / artifact
    jars = class_path(
        home, [*TESTING, coordinate, f"{coordinate}:sources", *APPLICATIONS[coordinate]]
    )
    by_name = {each.name: each for each in jars}
    jar, sources = (by_name.pop(f"{artifact}-{version}{end}.jar") for end in ("", "-sources"))
    if not (home / "src").exists():
        zipfile.ZipFile(sources).extractall(home / "src")
    return Application(home / "src", jar, list(by_name.values()))


def branches(folder: Path, jar: Path, work: Path) -> dict[str, tuple[int, int]]:
    """By source file: how many the runs under `work` took, and how many it has."""
    report = work / "jacoco.xml"
    command = [*JAVA, "-jar", folder / "jacoco.jar", "report", *work.rglob("*.exec"), "--quiet"]
    subprocess.run([*command, "--classfiles", jar, "--xml", report], check=True)
    found = {}
    for package in ElementTree.parse(report).iter("package"):
        for file in package.iter("sourcefile"):
            for counter in file.iterfind("counter[@type='BRANCH']"):
                taken, missed = int(counter.get("covered")), int(counter.get("missed"))
                found[f"{package.get('name')}/{file.get('name')}"] = taken, taken + missed
    return found


def lacks_imports(file: Path, classes: set[str]) -> bool:
    """Whether it needs an optional dependency that is not installed. Annotations do not count."""
    text = file.read_text("utf-8", "replace")
    imports = re.findall(r"(?m)^import (?:static )?(?!javax?\.)([a-z\d_.]+)\.([A-Z]\w*)", text)
    return any(
        f"{package.replace('.', '/')}/{name}.class" not in classes and f"@{name}" not in text
        for package, name in imports
    )


def joined(paths: list[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def design(application: Application, file: str, work: Path, sandbox: list, criterion: str) -> int:
    """Gives the CPU time in tenths of a second."""
    command = [sys.executable, "-m", "covanalyze", criterion, application.sources / file]
    command += ["--conditions", "evaluated", "--classpath", joined(application.dependencies)]
    command += ["--format", "junit", "-o", "tests", *["--run"] * bool(sandbox)]
    with (work / "design.txt").open("w") as log:
        child = subprocess.Popen([*sandbox, *command], cwd=work, stdout=log, stderr=log)
        usage = os.wait4(child.pid, 0)[2]
    return round(10 * (usage.ru_utime + usage.ru_stime))


def faults(
    application: Application, name: str, work: Path, folder: Path, sandbox: list, buddy: Path
) -> Counter[str]:
    """`name` is that of the class."""
    code = application.sources.with_name("classes")
    if not code.exists():
        zipfile.ZipFile(application.jar).extractall(code)
    path = ",".join(map(str, [work / "classes", code, *application.dependencies]))
    command = [*sandbox, "timeout", "600", *JAVA, "-cp", joined(class_path(folder / "pit", PIT))]
    command += ["org.pitest.mutationtest.commandline.MutationCoverageReport", "--skipFailingTests"]
    command += [
        "--classPath",
        path,
        "--mutableCodePaths",
        code,
        "--sourceDirs",
        application.sources,
    ]
    command += ["--targetClasses", f"{name},{name}$*", "--targetTests", f"{name}*Test"]
    command += ["--reportDir", "pit", "--outputFormats", "XML"]
    command += ["--jvmArgs", ",".join([*JAVA[1:], f"-javaagent:{buddy}"])]
    done = subprocess.run(command, capture_output=True, text=True)
    (work / "pit.txt").write_text(done.stdout + done.stderr)
    if done.returncode or not (report := work / "pit/mutations.xml").exists():
        return Counter(unjudged=1)
    fates = Counter(each.get("status") for each in ElementTree.parse(report).iter("mutation"))
    caught = fates["KILLED"] + fates["TIMED_OUT"] + fates["MEMORY_ERROR"]
    return Counter(caught=caught, faults=caught + fates["SURVIVED"])


def score(
    application: Application, file: str, work: Path, folder: Path, options: argparse.Namespace
) -> Counter[str]:
    work.mkdir(parents=True)
    sandbox = confined([folder, Path(sys.prefix)], work, work)
    tenths = design(application, file, work, sandbox * options.run, options.criterion)
    counts = Counter(classes=1, tenths=tenths)
    files = sorted(work.glob("tests/**/*.java"))
    path = joined([work / "classes", application.jar, *application.dependencies])
    javac = ["javac", "-encoding", "UTF-8", "-proc:none", "-cp", path, "-d", work / "classes"]
    compiled = subprocess.run([*javac, *files], capture_output=True, text=True)
    (work / "javac.txt").write_text(compiled.stderr)
    if compiled.returncode:
        return counts + Counter(uncompiled=1)
    buddy = next(each for each in application.dependencies if "byte-buddy-agent" in each.name)
    measured = file.removesuffix(".java").replace("/", ".")
    agents = [f"-javaagent:{folder / 'agent.jar'}=includes={measured}*", f"-javaagent:{buddy}"]
    console = ["org.junit.platform.console.ConsoleLauncher", "execute", "--reports-dir=."]
    command = [*sandbox, *JAVA, "-ea", *agents, "-cp", path, *console, "--scan-classpath=classes"]
    subprocess.run(command, capture_output=True, timeout=300)
    for test in ElementTree.parse(work / "TEST-junit-jupiter.xml").iter("testcase"):
        has_failed = any(each.tag in ("failure", "error") for each in test)
        counts.update(tests=1, failing=has_failed, idle=test.find("skipped") is not None)
    if options.faults and counts["tests"] > counts["idle"] + counts["failing"]:
        counts += faults(application, measured, work, folder, sandbox, buddy)
    bodies = (it for each in files for it in each.read_text("utf-8").split("@Test\n")[1:])
    return counts + Counter(
        idle=sum(not re.search(r"assert|verify|@Disabled", it) for it in bodies)
    )


def show(name: str, n: Counter[str]) -> None:
    share = n["taken"] / max(n["branches"], 1)
    print(
        f"{name:50.50} {n['taken']:4}/{n['branches']:<4} ({share:4.0%}), "
        f"{n['tests']:4} tests, {n['failing']} failing, {n['uncompiled']} files not compiled, "
        f"{n['idle']:3} disabled or asserting nothing, {n['tenths'] / 10} s CPU"
        + f", {n['caught']}/{n['faults']} faults caught" * bool(n["faults"])
        + f", {n['unjudged']} that PIT could not judge" * bool(n["unjudged"]),
        flush=True,
    )


def scores(coordinate: str, folder: Path, options: argparse.Namespace) -> Counter[str]:
    application = installed(coordinate, folder)
    runs = application.sources.with_name("runs")
    shutil.rmtree(runs, ignore_errors=True)
    runs.mkdir()
    sizes = branches(folder, application.jar, runs).items()
    suited = sorted(
        it for it, (_, count) in sizes if 16 <= count <= 100 and (application.sources / it).exists()
    )
    jars = [it for it in (application.jar, *application.dependencies) if it.suffix == ".jar"]
    classes = {name for jar in jars for name in zipfile.ZipFile(jar).namelist()}
    suited = [it for it in suited if not lacks_imports(application.sources / it, classes)]
    drawn = random.Random(options.seed).sample(suited, min(options.classes, len(suited)))
    found = {it: score(application, it, runs / Path(it).stem, folder, options) for it in drawn}
    counted = branches(folder, application.jar, runs)
    for file, counts in found.items():
        counts["taken"], counts["branches"] = counted[file]
        show(Path(file).stem, counts)
    return sum(found.values(), Counter())


def main() -> int:
    names = {each.split(":")[1]: each for each in APPLICATIONS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--classes", type=int, default=3, help="drawn from each application")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=names)
    parser.add_argument("--folder", type=Path, help="keep the applications and the tests here")
    parser.add_argument("--run", action="store_true", help="design with --run, confined")
    parser.add_argument("--criterion", default="cdc")
    parser.add_argument("--faults", action="store_true", help="count PIT's faults that are caught")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as workers:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        fetch_jars(folder, TOOLS)
        if options.faults:
            class_path(folder / "pit", PIT)
        each = workers.map(lambda it: scores(names[it], folder, options), options.only or names)
        total = sum(each, Counter())
    show(f"{total['classes']} classes", total)
    return int(total["failing"] + total["uncompiled"] > 0)


if __name__ == "__main__":
    sys.exit(main())
