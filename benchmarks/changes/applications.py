"""The applications: installing one, and making a git repository that holds a change to it."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from applications_java import TESTING, joined
from maven import class_path, fetch_jars

_NOT_DRAWN = {"__main__.py", "migrations", "tests", "package-info.java", "module-info.java"}


def git(repository: Path, *arguments: str | Path) -> str:
    """The user's own settings, such as hooks or `autocrlf`, have no say."""
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    command = ["git", "-C", repository, *author, *arguments]
    done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode("utf-8", "replace")


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


@dataclass(frozen=True)
class Application:
    """A file is named by its path in the repository, and its text has Unix line ends."""

    language: ClassVar[str]
    suffix: ClassVar[str]

    name: str
    home: Path
    requirements: Sequence[str]
    neighbour: str

    @property
    def root(self) -> str:
        """The folder of sources that a user would name."""
        raise NotImplementedError

    @property
    def dependency_options(self) -> list[str]:
        raise NotImplementedError

    def _fetch(self) -> None:
        """Installs the dependencies, and puts the sources into `repository`."""
        raise NotImplementedError

    def _fetch_neighbour(self, folder: Path) -> None:
        raise NotImplementedError

    @property
    def repository(self) -> Path:
        return self.home / "repository"

    def install(self) -> None:
        if (self.repository / ".git").exists():
            return
        shutil.rmtree(self.repository, ignore_errors=True)
        self.repository.mkdir(parents=True)
        self._fetch()
        # Some releases have Windows line ends, and an edited line would then stand out.
        write_files(self.repository, self.sources)
        git(self.repository, "init", "-q", "-b", "main")
        git(self.repository, "add", ".")
        git(self.repository, "commit", "-q", "-m", self.requirements[0])
        git(self.repository, "gc", "-q")

    def _sources_in(self, folder: Path) -> dict[str, str]:
        files = sorted(it.relative_to(folder) for it in folder.rglob(f"*{self.suffix}"))
        return {
            it.as_posix(): (folder / it).read_text("utf-8", "replace")
            for it in files
            if it.is_relative_to(self.root) and _NOT_DRAWN.isdisjoint(it.parts)
        }

    @cached_property
    def sources(self) -> dict[str, str]:
        """The files that changes are drawn from."""
        return self._sources_in(self.repository)

    @cached_property
    def neighbouring_sources(self) -> dict[str, str]:
        folder = self.home / f"release-{self.neighbour}"
        if not (folder / self.root).exists():
            folder.mkdir(exist_ok=True)
            self._fetch_neighbour(folder)
        return self._sources_in(folder)

    def check_out(self, target: Path, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        """The `old` files are committed, and the `new` ones are in the working tree."""
        git(self.repository, "clone", "-q", ".", target)
        write_files(target, old)
        git(target, "commit", "-q", "-a", "--allow-empty", "-m", "Before the change")
        write_files(target, new)


@dataclass(frozen=True)
class PythonApplication(Application):
    language = "python"
    suffix = ".py"

    setup: str = ""

    @property
    def root(self) -> str:
        return self.name

    @property
    def python(self) -> Path:
        return self.home / "venv/bin/python"

    @property
    def dependency_options(self) -> list[str]:
        return ["--python", str(self.python)]

    def _pip_install(self, *arguments: str | Path) -> None:
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", self.python]
        subprocess.run([*pip, "install", "-q", *arguments], check=True)

    def _fetch(self) -> None:
        venv.create(self.home / "venv", symlinks=True, clear=True)
        self._pip_install(*self.requirements, "pytest")
        site = next(self.home.glob("venv/lib/*/site-packages"))
        shutil.move(site / self.name, self.repository)
        project = f'[project]\nname = "{self.name}"\n'
        write_files(self.repository, {"pyproject.toml": project, ".gitignore": "__pycache__/\n"})

    def _fetch_neighbour(self, folder: Path) -> None:
        distribution = re.split(r"[\[=]", self.requirements[0])[0]
        wanted = f"{distribution}=={self.neighbour}"
        self._pip_install("--no-deps", "--no-compile", "--target", folder, wanted)


@dataclass(frozen=True)
class JavaApplication(Application):
    language = "java"
    suffix = ".java"

    without: Sequence[str] = ()
    lombok_config: str = ""

    @property
    def root(self) -> str:
        return "src/main/java"

    @cached_property
    def _jars(self) -> list[Path]:
        return class_path(self.home, [*TESTING, *self.requirements])

    @property
    def jar(self) -> Path:
        _, artifact, version = self.requirements[0].split(":")
        return next(it for it in self._jars if it.name == f"{artifact}-{version}.jar")

    @property
    def dependencies(self) -> list[Path]:
        unwanted = (self.jar.name, *self.without)
        return [it for it in self._jars if not it.name.startswith(unwanted)]

    @property
    def dependency_options(self) -> list[str]:
        return ["--classpath", joined(self.dependencies)]

    def _unpack(self, version: str, folder: Path) -> None:
        group, artifact, _ = self.requirements[0].split(":")
        downloads = self.home / "downloads"
        downloads.mkdir(exist_ok=True)
        fetch_jars(downloads, {version: f"{group}:{artifact}:{version}:sources"})
        with zipfile.ZipFile(downloads / f"{version}.jar") as jar:
            sources = [it for it in jar.namelist() if it.endswith(".java")]
            jar.extractall(folder / self.root, sources)

    def _fetch(self) -> None:
        self._unpack(self.requirements[0].split(":")[2], self.repository)
        if self.lombok_config:
            write_files(self.repository, {"lombok.config": self.lombok_config})

    def _fetch_neighbour(self, folder: Path) -> None:
        self._unpack(self.neighbour, folder)


def applications(language: str, folder: Path) -> list[Application]:
    """Each is kept in a folder of its own under `folder`, once it is installed."""
    listed = tomllib.loads(Path(__file__).with_name("applications.toml").read_text("utf-8"))
    kind = PythonApplication if language == "python" else JavaApplication
    return [kind(name, folder / name, **fields) for name, fields in listed[language].items()]
