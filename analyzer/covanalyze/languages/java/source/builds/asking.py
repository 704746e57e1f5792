"""Asking Maven or Gradle for a module's class path. That runs code, so only `--run` may."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from covanalyze.languages.java.source.builds.common.folders import first_file
from covanalyze.languages.java.source.builds.common.results import Resolved

# Less than the time for which a worker may be silent while it reads a file.
SECONDS_TO_ANSWER = 200
_PROGRAMS = {"maven": "mvn", "gradle": "gradle"}
_GRADLE_TASK = """
def module = new File(System.getenv('COVANALYZE_MODULE')).canonicalFile
def answer = new File(System.getenv('COVANALYZE_ANSWER'))
allprojects { project ->
    project.task('covanalyzeClassPath').doLast {
        if (project.projectDir.canonicalFile != module) return
        def names = ['testRuntimeClasspath', 'testCompileClasspath', 'compileClasspath']
        def jars = names.collectMany { name ->
            project.configurations.getByName(name).incoming.artifactView { view ->
                view.componentFilter {
                    !(it instanceof org.gradle.api.artifacts.component.ProjectComponentIdentifier)
                }
            }.files.files as List
        }
        answer.setText(jars.unique().join(File.pathSeparator), 'UTF-8')
    }
}
"""


class Answer(NamedTuple):
    """If there is a `problem`, the tool may still have downloaded what was missing."""

    class_path: str
    problem: str = ""


def ask(build: Resolved) -> Answer:
    name = _PROGRAMS[build.tool]
    program = _wrapper(build.top, name) or ([found] if (found := shutil.which(name)) else None)
    if program is None:
        return Answer("", f"{name} is not installed")
    with tempfile.TemporaryDirectory(prefix="covanalyze-", ignore_cleanup_errors=True) as folder:
        answer, log = Path(folder, "class-path.txt"), Path(folder, "log.txt")
        arguments = _for_maven(build, answer) if build.tool == "maven" else _for_gradle(answer)
        told = {"COVANALYZE_MODULE": str(build.module), "COVANALYZE_ANSWER": str(answer)}
        try:
            with log.open("wb") as output:  # a pipe would stay open as long as a daemon lives
                status = subprocess.run(
                    [*program, *arguments],
                    cwd=build.top,
                    env=os.environ | told,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=SECONDS_TO_ANSWER,
                ).returncode
        except subprocess.TimeoutExpired:
            return Answer("", f"no answer in {SECONDS_TO_ANSWER} seconds")
        except OSError as error:
            return Answer("", f"cannot start {name}: {error.strerror}")
        if status == 0 and answer.is_file():
            return Answer(answer.read_text("utf-8", "replace").strip())
        return Answer("", f"exit status {status}" if status else "no class path in its answer")


def _wrapper(top: Path, name: str) -> list[str] | None:
    """One that came out of a zip file is not executable."""
    if sys.platform == "win32":
        script = first_file(top, f"{name}w.cmd", f"{name}w.bat")
        return [str(script)] if script else None
    script = first_file(top, f"{name}w")
    if script is None:
        return None
    return [str(script)] if os.access(script, os.X_OK) else ["sh", str(script)]


def _for_maven(build: Resolved, answer: Path) -> list[str]:
    """Each module overwrites the answer, and the one asked about comes last."""
    arguments = ["--batch-mode", "--quiet", f"-Dmdep.outputFile={answer}", "-DoutputEncoding=UTF-8"]
    if build.module != build.top:
        arguments += ["--projects", os.path.relpath(build.module, build.top), "--also-make"]
    else:
        arguments.append("--non-recursive")
    # Maven finds a sibling module that is not installed only if it has reached `compile`.
    phases = ["-Dmaven.main.skip", "-Dmaven.resources.skip", "compile"]
    return [*arguments, *phases * (build.module != build.top), "dependency:build-classpath"]


def _for_gradle(answer: Path) -> list[str]:
    script = answer.with_name("init.gradle")
    script.write_text(_GRADLE_TASK, "utf-8")
    options = ["--quiet", "--no-daemon", "-Dorg.gradle.configuration-cache=false"]
    return [*options, "--init-script", str(script), "covanalyzeClassPath"]
