"""The values of a script's expressions: texts, variables, coordinates and files."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from covanalyze.languages.java.source.builds.common.folders import normal
from covanalyze.languages.java.source.builds.gradle import syntax
from covanalyze.languages.java.source.builds.gradle.catalogs import accessor
from covanalyze.languages.java.source.builds.gradle.projects import (
    Library,
    Project,
    Sibling,
    Value,
    coordinates,
)
from covanalyze.languages.java.source.builds.gradle.syntax import Chain, Step

# Stands in a text for a part that could not be worked out.
UNKNOWN = "\ufffd"
# Each of these may stand before a variable's name.
OWNERS = ("project", "rootProject", "parent", "ext", "extra", "properties", "providers", "layout")
_LOOK_UPS = ("get", "property", "findProperty", "getProperty", "gradleProperty")
_CONVERSIONS = ("get", "toString", "trim", "asProvider", "asFile", "orNull", "path", "absolutePath")
_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}|\$([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)")
_LONGEST_TEXT = 10_000


def flat(value: Value) -> Iterator[Value]:
    if isinstance(value, list):
        for each in value:
            yield from flat(each)
    else:
        yield value


def as_library(value: Value) -> Library | None:
    """From a text, a map of `group`, `name` and so on, or a catalog's entry."""
    if isinstance(value, dict):
        parts = (value.get(key, "") for key in ("group", "name", "version", "classifier"))
        value = ":".join(each if isinstance(each, str) else UNKNOWN for each in parts)
    if isinstance(value, str):
        return coordinates(value)
    return value if isinstance(value, Library) else None


@dataclass(frozen=True)
class Evaluator:
    """`catalogs` are by their names, such as `libs`. `top` is the folder of the root project."""

    project: Project
    top: Path
    catalogs: Mapping[str, Mapping[str, Value]]

    def value(self, chain: Chain) -> Value:
        while len(chain) > 1 and self._is_owner(*chain[:2]):
            is_root = chain[0].name == "rootProject"
            if is_root and chain[1].name in ("file", "files", "fileTree", "projectDir"):
                root = Project(":", self.top, self.project.variables)
                return Evaluator(root, self.top, self.catalogs).value(chain[1:])
            chain = chain[1:]
        if not chain:
            return None
        found, rest = self._accessed(chain) or (self._first(chain[0]), chain[1:])
        for step in rest:
            found = self._next(found, step)
        return found

    def text(self, chain: Chain) -> str:
        return _as_text(self.value(chain))

    def values(self, step: Step) -> list[Value]:
        """Of a call's arguments, with those in lists."""
        return list(flat([self.value(each) for each in step.arguments]))

    def texts(self, step: Step) -> list[str]:
        return [_as_text(each) for each in self.values(step)]

    def named(self, step: Step) -> dict[str, Value]:
        return {name: self.value(each) for name, each in step.named.items()}

    def path(self, value: Value) -> Path | None:
        written = _as_text(value)
        return None if UNKNOWN in written else normal(self.project.folder / written)

    def _is_owner(self, step: Step, following: Step) -> bool:
        return step.name in OWNERS and not step.is_call and following.name.isidentifier()

    def _accessed(self, chain: Chain) -> tuple[Value, Chain] | None:
        """What Gradle's generated accessors give, and the steps that are left."""
        names = [step.name for step in chain]
        end = next((at for at, it in enumerate(chain) if it.is_call or it.arguments), len(chain))
        if "BOM_COORDINATES" in names:
            return self.project.spring_boot_bom.label, []
        if names[0] == "projects" and end > 1:
            return Sibling(":" + ":".join(names[1:end])), chain[end:]
        catalog = self.catalogs.get(names[0])
        if catalog is None or names[0] in self.project.variables:
            return None
        if names[1:2] in (["findLibrary"], ["findBundle"]):
            kind = "bundles." if names[1] == "findBundle" else ""
            return catalog.get(kind + accessor("".join(self.texts(chain[1])))), chain[2:]
        return catalog.get(".".join(names[1:end])), chain[end:]

    def _first(self, step: Step) -> Value:
        if step.name == syntax.TEXT or step.name[:1].isdigit():
            return step.text
        if step.name == syntax.TEMPLATE:
            return _PLACEHOLDER.sub(self._placeholder, step.text)[:_LONGEST_TEXT]
        if step.is_call:
            return self._call(step)
        match step.name:
            case "rootDir" | "settingsDir":
                return self.top
            case "projectDir" | "projectDirectory":
                return self.project.folder
            case "buildDir" | "buildDirectory":
                return self.project.folder / "build"
        return self.project.variables.get(step.name)

    def _placeholder(self, found: re.Match[str]) -> str:
        statements = syntax.parse(found[1] or found[2] or "")
        value = self.value(statements[0]) if statements else None
        if value is None and found[2]:  # in Kotlin, `$name.jar` ends before the dot
            name, dot, rest = found[2].partition(".")
            return _as_text(self.project.variables.get(name)) + dot + rest
        return _as_text(value)

    def _call(self, step: Step) -> Value:
        values, named = self.values(step), self.named(step)
        first = values[0] if values else named
        match step.name:
            case syntax.LIST | "listOf" | "setOf" | "arrayOf" | "mapOf":
                return named or values
            case syntax.GROUP | "testFixtures" | "variantOf" | "create" | "new":
                return first
            case name if name in _LOOK_UPS:
                return self.project.variables.get(_as_text(first))
            case "project":
                path = _as_text(first.get("path") if isinstance(first, dict) else first)
                inner = f"{self.project.path.rstrip(':')}:{path}"
                return None if UNKNOWN in path else Sibling(path if path[:1] == ":" else inner)
            case "platform" | "enforcedPlatform" if library := as_library(first):
                return Library(library.dependency, True, step.name == "enforcedPlatform")
            case "platform" | "enforcedPlatform":
                return first
            case "file":
                return self.path(first)
            case "File":
                return self.path("/".join(map(_as_text, values)))
            case "files":
                return [self.path(each) for each in values]
            case "fileTree":
                return self._tree(step, first, named)
            case "kotlin" | "gradleApi" | "gradleTestKit" | "localGroovy":
                return []  # Gradle or its plugin brings these
        return None

    def _tree(self, step: Step, first: Value, named: dict[str, Value]) -> Value:
        options = dict(first) if isinstance(first, dict) else {"dir": first, **named}
        for inner, *_ in step.block:
            options[inner.name] = [options.get(inner.name, []), *self.values(inner)]
        folder = self.path(options.get("dir"))

        def matches(file: Path, key: str, default: list[Value]) -> bool:
            patterns = map(_as_text, flat([options.get(key, default), options.get(f"{key}s", [])]))
            return any(fnmatchcase(file.as_posix(), each.replace("**/", "*")) for each in patterns)

        if folder is None:
            return None
        files = sorted(Path(inner, name) for inner, _, names in os.walk(folder) for name in names)
        return [
            file
            for file in files
            if file.suffix.lower() == ".jar"
            and matches(file.relative_to(folder), "include", ["*"] * ("includes" not in options))
            and not matches(file.relative_to(folder), "exclude", [])
        ]

    def _next(self, found: Value, step: Step) -> Value:
        argument = self.value(step.arguments[0]) if step.arguments else None
        if step.name in ("?:", "getOrElse", "orElse"):
            return argument if found is None else found
        if step.name == "+":
            if isinstance(found, list):
                return [*found, argument]
            return (_as_text(found) + _as_text(argument))[:_LONGEST_TEXT]
        if isinstance(found, dict):
            return found.get(_as_text(argument) if step.arguments else step.name)
        if isinstance(found, Path) and step.name in ("dir", "file", "resolve"):
            return self.path(f"{found}/{_as_text(argument)}")
        return found if step.name in _CONVERSIONS and not step.arguments else None


def _as_text(value: Value) -> str:
    return str(value) if isinstance(value, str | Path) else UNKNOWN
