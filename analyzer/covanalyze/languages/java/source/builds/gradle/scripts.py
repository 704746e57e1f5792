"""Following a project's build script from top to bottom, without running it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from covanalyze.languages.java.source.builds.gradle import dependency_blocks
from covanalyze.languages.java.source.builds.gradle.expressions import (
    OWNERS,
    Evaluator,
    as_library,
)
from covanalyze.languages.java.source.builds.gradle.projects import SPRING_BOOT, Sibling, version_of
from covanalyze.languages.java.source.builds.gradle.syntax import Chain, Step

# Blocks that are read as if their statements stood outside. A condition is not worked out.
_TRANSPARENT = ("if", "else", "afterEvaluate", "withId", "withPlugin", "ext", "apply")


class Shared(NamedTuple):
    """A block in one project's script that configures those others whose paths it `fits`."""

    fits: Callable[[str], bool]
    block: list[Chain]
    script: Path


class Files(Protocol):
    def statements(self, script: Path) -> list[Chain]: ...

    def convention(self, plugin: str) -> Path | None:
        """The script of a plugin that the build defines itself."""


class Reader:
    """Fills in the evaluator's project."""

    def __init__(self, evaluator: Evaluator, files: Files) -> None:
        self.project = evaluator.project
        self.shared: list[Shared] = []
        self._evaluator = evaluator
        self._files = files
        self._applied: set[Path] = set()

    def apply(self, script: Path | None) -> None:
        if script and script not in self._applied:
            self._applied.add(script)
            self.run(self._files.statements(script), script)

    def run(self, block: list[Chain], script: Path) -> None:
        for statement in block:
            self._statement(statement, script)

    def _statement(self, chain: Chain, script: Path) -> None:
        while len(chain) > 1 and chain[0].name in OWNERS and not chain[0].is_call:
            chain = chain[1:]
        step, evaluator = chain[0], self._evaluator
        match step.name:
            case "plugins" if step.block:
                for line in step.block:
                    self._plugin(line)
            case "apply" if step.named:
                if "plugin" in step.named:
                    self._use(evaluator.text(step.named["plugin"]))
                self.apply(evaluator.path(evaluator.named(step).get("from")))
            case "buildscript":
                self._build_script(step.block, script)
            case "dependencies":
                self._dependencies(step.block or [chain[1:]], script)
            case "dependencyManagement":
                dependency_blocks.manage([chain], evaluator)
            case "configurations":
                dependency_blocks.configure(chain, evaluator)
            case "sourceSets":
                self._sources(chain, [])
            case "allprojects" | "subprojects" | "project" | "configure":
                self._share(chain, script)
            case "set" if len(step.arguments) == 2:
                name, value = step.arguments
                self.project.variables[evaluator.text(name)] = evaluator.value(value)
            case _ if chain[-1].name in ("=", "+="):
                self._assign(chain)
            case _:
                for each in chain:
                    if each.name in _TRANSPARENT:
                        self.run(each.block, script)

    def _assign(self, chain: Chain) -> None:
        *target, operator = chain
        if not target:
            return
        names = ["".join(self._evaluator.texts(it)) if it.is_call else it.name for it in target]
        value, variables = self._evaluator.value(operator.arguments[0]), self.project.variables
        if len(names) == 2 and isinstance(table := variables.get(names[0]), dict):
            variables[names[0]] = {**table, names[1]: value}
        elif len(names) == 1 and operator.name == "=":
            variables[names[0]] = value
        elif len(names) == 1:
            before = variables.get(names[0])
            if isinstance(before, dict) and isinstance(value, dict):
                variables[names[0]] = before | value
            else:
                variables[names[0]] = [before, value] if isinstance(before, list) else None

    def _plugin(self, chain: Chain) -> None:
        """`id 'a' version '1' apply false`, or the like."""
        steps = list(chain)
        for step in steps:  # without parentheses, each part is the argument of the one before
            steps += [it for argument in step.arguments for it in argument[1:]]
        said = {it.name: it.arguments[0] for it in steps if it.arguments and it.arguments[0]}
        if "alias" in said:
            name, _, version = self._evaluator.text(said["alias"]).partition(":")
        else:
            name = self._evaluator.text(said["id"][:1]) if "id" in said else chain[0].name
            version = self._evaluator.text(said["version"][:1]) if "version" in said else ""
        if version:
            self.project.variables[version_of(name)] = version
        if "apply" not in said or said["apply"][0].name != "false":
            self._use(name)

    def _use(self, plugin: str) -> None:
        self.project.plugins.add(plugin)
        self.apply(self._files.convention(plugin))

    def _build_script(self, block: list[Chain], script: Path) -> None:
        """Its dependencies are the build's own. They only tell the version of Spring Boot."""
        self.run([each for each in block if each[0].name != "dependencies"], script)
        for step in dependency_blocks.every_step(block):
            library = as_library(next(iter(self._evaluator.values(step)), None))
            if library and library.dependency.artifact == "spring-boot-gradle-plugin":
                self.project.variables[version_of(SPRING_BOOT)] = library.dependency.version

    def _dependencies(self, block: list[Chain], script: Path) -> None:
        for chain in filter(None, block):
            if dependency_blocks.declare(chain, self._evaluator, script):
                continue
            if chain[-1].name == "=":
                self._assign(chain)
            for step in chain:
                if step.name in ("each", "forEach"):
                    self.project.computed.append((script, step.line))
                elif step.name in _TRANSPARENT:
                    self._dependencies(step.block, script)

    def _share(self, chain: Chain, script: Path) -> None:
        step, own = chain[0], self.project.path
        words = {it.name for argument in step.arguments for it in argument} | {step.name}
        named = [
            each.path if isinstance(each, Sibling) else each
            for each in self._evaluator.values(step)
        ]

        def fits(path: str) -> bool:
            is_below = path != own and path.startswith(own.rstrip(":") + ":")
            if "allprojects" in words:
                return is_below or path == own
            return is_below if "subprojects" in words else path in named

        self.shared.append(Shared(fits, chain[-1].block, script))
        if fits(own):
            self.run(chain[-1].block, script)

    def _sources(self, chain: Chain, way: list[str]) -> None:
        """`way` has the names of the blocks around the statement."""
        for step in chain:
            is_look_up = step.name in ("get", "named", "getByName")
            way = [*way, *(self._evaluator.texts(step) if is_look_up else [step.name])]
            for inner in step.block:
                self._sources(inner, way)
        sets = [name for name in way if name in self.project.sources]
        if sets and "java" in way and {"srcDir", "srcDirs", "setSrcDirs"} & set(way[-2:]):
            self._set_folders(sets[0], chain[-1])

    def _set_folders(self, source_set: str, step: Step) -> None:
        folders = list(filter(None, map(self._evaluator.path, self._evaluator.values(step))))
        replaces = folders and step.name in ("=", "setSrcDirs")
        kept = [] if replaces else self.project.sources[source_set]
        self.project.sources[source_set] = [*kept, *folders]
