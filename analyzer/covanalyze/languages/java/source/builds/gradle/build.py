"""A Gradle build: the projects that its settings include, each read when it is asked for."""

import os
import re
from functools import cached_property, lru_cache
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.decoding import build_text
from covanalyze.languages.java.source.builds.common.folders import first_file, upwards
from covanalyze.languages.java.source.builds.common.results import Gaps
from covanalyze.languages.java.source.builds.gradle import syntax
from covanalyze.languages.java.source.builds.gradle.catalogs import read_catalog
from covanalyze.languages.java.source.builds.gradle.dependency_blocks import every_step
from covanalyze.languages.java.source.builds.gradle.expressions import Evaluator
from covanalyze.languages.java.source.builds.gradle.projects import Project, Sibling, Value
from covanalyze.languages.java.source.builds.gradle.scripts import Reader
from covanalyze.languages.java.source.builds.gradle.syntax import Chain

SCRIPTS = ("build.gradle", "build.gradle.kts")
SETTINGS = ("settings.gradle", "settings.gradle.kts")
_PROPERTY = re.compile(r"(?m)^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=: \t][ \t]*(.*?)[ \t]*$")
# The root's script is read again for each module.
_parsed = lru_cache(maxsize=16)(syntax.parse)


def user_home() -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or os.path.expanduser("~/.gradle"))


class Build:
    """The build that a folder belongs to."""

    def __init__(self, folder: Path) -> None:
        self.gaps = Gaps()
        settings = next(filter(None, (first_file(it, *SETTINGS) for it in upwards(folder))), None)
        self.top = settings.parent if settings else folder
        self._folders = {":": self.top}
        self._catalog_files = {"libs": self.top / "gradle/libs.versions.toml"}
        self._plugin_builds = [self.top / "buildSrc"]
        self._readers: dict[str, Reader] = {}
        self._settings = Project(":", self.top, self._properties(self.top))
        if settings:
            self._read_settings(settings)

    def project_in(self, folder: Path) -> Project:
        """A folder that the settings do not name, or compute, is taken for a subproject."""
        path = next((path for path, each in self._folders.items() if each == folder), None)
        if path is None:
            path = ":" + ":".join(folder.relative_to(self.top).parts)
            self._folders[path] = folder
        return self._reader(path).project

    def project(self, path: str) -> Project | None:
        """`projects.myCore` in a script means `:my-core`."""
        alike = (each for each in self._folders if _letters(each) == _letters(path))
        path = path if path in self._folders else next(alike, path)
        return self._reader(path).project if os.path.isdir(self._folder(path)) else None

    def includes(self, folder: Path) -> bool:
        return folder in self._folders.values()

    def statements(self, script: Path) -> list[Chain]:
        return _parsed(self._text(script))

    def convention(self, plugin: str) -> Path | None:
        return self._conventions.get(plugin)

    def _text(self, path: Path) -> str:
        try:
            return build_text(path) if os.path.isfile(path) else ""
        except InputError as error:
            self.gaps.broken.append(error)
            return ""

    def _properties(self, folder: Path) -> dict[str, Value]:
        """The user's own file outranks the project's."""
        texts = (self._text(each / "gradle.properties") for each in (folder, user_home()))
        return dict(_PROPERTY.findall("\n".join(texts)))

    def _folder(self, path: str) -> Path:
        return self._folders.get(path) or self.top.joinpath(*path.split(":"))

    def _read_settings(self, script: Path) -> None:
        evaluator = Evaluator(self._settings, self.top, {})
        reader = Reader(evaluator, self)
        for chain in self.statements(script):
            first, last = chain[0], chain[-1]
            if first.name == "pluginManagement":
                reader.run(first.block, script)
            elif [step.name for step in chain] == ["project", "projectDir", "="]:
                moved, folder = evaluator.value([first]), evaluator.value(last.arguments[0])
                if isinstance(moved, Sibling) and isinstance(folder, Path):
                    self._folders[moved.path] = folder
            else:
                reader.run([chain], script)
            for step in every_step([chain]):
                self._setting(step, evaluator)

    def _setting(self, step: syntax.Step, evaluator: Evaluator) -> None:
        if step.name == "include":
            for path in (":" + each.lstrip(":") for each in evaluator.texts(step)):
                self._folders[path] = self._folder(path)
        elif step.name == "includeBuild":
            self._plugin_builds += filter(None, map(evaluator.path, evaluator.values(step)))
        elif step.name == "versionCatalogs":
            for catalog, *_ in step.block:
                name = "".join(evaluator.texts(catalog)) or catalog.name
                sources = (each for each in every_step(catalog.block) if each.name == "from")
                for file in (each for source in sources for each in evaluator.values(source)):
                    if isinstance(file, Path):
                        self._catalog_files[name] = file

    @cached_property
    def _catalogs(self) -> dict[str, dict[str, Value]]:
        found = {}
        for name, path in self._catalog_files.items():
            try:
                if os.path.isfile(path):
                    found[name] = read_catalog(path)
            except InputError as error:
                self.gaps.broken.append(error)
        return found

    @cached_property
    def _conventions(self) -> dict[str, Path]:
        """A script in the sources of `buildSrc` is a plugin, whose id is the file's name."""
        return {
            script.name.removesuffix(".kts").removesuffix(".gradle"): script
            for build in self._plugin_builds
            for pattern in ("src/main/*/*.gradle*", "*/src/main/*/*.gradle*")
            for script in sorted(build.glob(pattern))
        }

    def _reader(self, path: str) -> Reader:
        """A project starts from its parent's variables, and from what those above it share."""
        if path not in self._readers:
            parts = path.split(":") if path != ":" else []
            above = [self._reader(":".join(parts[:end]) or ":") for end in range(1, len(parts))]
            folder = self._folder(path)
            inherited = (above[-1].project if above else self._settings).variables
            project = Project(path, folder, inherited | self._properties(folder))
            reader = self._readers[path] = Reader(
                Evaluator(project, self.top, self._catalogs), self
            )
            for shared in (each for outer in above for each in outer.shared):
                if shared.fits(path):
                    reader.run(shared.block, shared.script)
            reader.apply(first_file(folder, *SCRIPTS, *_named_scripts(folder)))
        return self._readers[path]


def _named_scripts(folder: Path) -> list[str]:
    """Large builds name each project's script after it."""
    return [f"{folder.name}.gradle", f"{folder.name}.gradle.kts"]


def _letters(path: str) -> str:
    return re.sub(r"[-_]", "", path.lower())
