"""Compiling and running generated JUnit tests, all in one compiler run and one JVM."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from covanalyze.render.test_code import junit_files
from covanalyze.suite.results import Report

_NAMES = """junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons
junit-platform-engine junit-platform-launcher opentest4j apiguardian-api mockito-core byte-buddy
byte-buddy-agent objenesis"""
JARS = [Path("/usr/share/java") / f"{name}.jar" for name in _NAMES.split()]
LOMBOK = Path("/usr/share/java/lombok.jar")
QUICK_JVM = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]

needs_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK, 17 or newer")
needs_junit = pytest.mark.skipif(
    not (shutil.which("javac") and all(jar.exists() for jar in JARS)),
    reason="needs a JDK, and Debian's junit5 and libmockito-java",
)
needs_lombok = pytest.mark.skipif(not LOMBOK.exists(), reason="needs Debian's liblombok-java")

_RUNNER = """
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

public class RunAll {
    public static void main(String[] args) throws Exception {
        var log = new java.io.PrintStream(args[1], "UTF-8");
        var roots = java.util.Set.of(java.nio.file.Path.of(args[0]));
        var request = LauncherDiscoveryRequestBuilder.request()
            .selectors(DiscoverySelectors.selectClasspathRoots(roots))
            .configurationParameter("junit.jupiter.execution.timeout.default", "20s")
            .configurationParameter("junit.jupiter.execution.timeout.thread.mode.default",
                "SEPARATE_THREAD")
            .configurationParameter("junit.jupiter.testmethod.order.default",
                "org.junit.jupiter.api.MethodOrderer$Random")
            .configurationParameter("junit.jupiter.execution.order.random.seed", "1")
            .build();
        LauncherFactory.create().execute(request, new TestExecutionListener() {
            public void executionSkipped(TestIdentifier id, String reason) {
                log.println("disabled " + id.getDisplayName() + ": " + reason);
            }
            public void executionFinished(TestIdentifier id, TestExecutionResult result) {
                String error = result.getThrowable().map(String::valueOf).orElse(null);
                if (error != null) {
                    log.println(("failed " + id.getUniqueId() + error).replaceAll("\\\\R", " "));
                } else if (id.isTest()) {
                    log.println("passed " + id.getDisplayName());
                }
            }
        });
        log.close();
        System.exit(0);
    }
}
"""


def run_tool(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_java(sources, classes, classpath=(), encoding="UTF-8"):
    """Lombok runs if it is on the class path."""
    processing = ["-processorpath", LOMBOK] if LOMBOK in classpath else ["-proc:none"]
    options = ["-encoding", encoding, *processing, "-nowarn", "-d", classes]
    path = os.pathsep.join(map(str, [classes, *classpath]))
    run_tool("javac", *(f"-J{flag}" for flag in QUICK_JVM), *options, "-cp", path, *sources)


def files_of(functions, options):
    """The JUnit files for these `FunctionReport`s."""
    texts = {each.file: Path(each.file).read_text("utf-8") for each in functions}
    return junit_files.render(Report(options, tuple(functions), sources=texts))


def run_junit(files, sources, folder, libraries=(), encoding="UTF-8"):
    """Gives the tests that `passed`, `failed` and were `disabled`, a line each."""
    written = []
    for name, text in {**files, "RunAll.java": _RUNNER}.items():
        written.append(folder / "tests" / name)
        written[-1].parent.mkdir(parents=True, exist_ok=True)
        written[-1].write_text(text, "utf-8")
    classes, log = folder / "classes", folder / "log"
    compile_java([*written, *sources], classes, [*libraries, *JARS], encoding)
    path = os.pathsep.join(map(str, [classes, *libraries, *JARS]))
    run_tool("java", *QUICK_JVM, "-Xmx400m", "-cp", path, "RunAll", classes, log, cwd=folder)
    results = {"passed": [], "failed": [], "disabled": []}
    for line in log.read_text("utf-8").split("\n")[:-1]:
        status, _, rest = line.partition(" ")
        results[status].append(rest)
    return results
