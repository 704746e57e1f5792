"""Source files, and finding the class that a name stands for."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from covanalyze.errors import InputError
from covanalyze.files import read_text
from covanalyze.languages.java import classes, library, statics, subclasses
from covanalyze.languages.java.statics import UNKNOWN, Declared, Static, Variable
from covanalyze.languages.java.syntax import CLASSES, Source, Syntax

if TYPE_CHECKING:
    from covanalyze.symbolic.machine import Semantics
    from covanalyze.symbolic.values import Value

# A package with more files than this is not searched for subclasses.
_MOST_NEIGHBOURS = 600
# A pasted method has left its imports behind.
_LIKELY = ["java.io", "java.math", "java.time", "java.util"]
_LIKELY += [f"java.util.{name}" for name in ("function", "regex", "stream")]
_PASTED = ("method_declaration", "local_variable_declaration")


class Names(Protocol):
    """A place in the source, as far as it decides what a type's name means."""

    @property
    def unit(self) -> "Unit": ...

    def find_type(self, name: str) -> Static | None: ...


def snippet_class(path: Path) -> str:
    """The name of the class that stands around methods written without one."""
    return path.stem if re.fullmatch(r"[A-Z]\w*", path.stem, re.ASCII) else "Snippet"


def as_classes(text: str, path: Path) -> tuple[list[str], list[str]] | None:
    """For methods written with no class: imports, and static classes that hold the whole file."""
    source = Source(text)
    parts = source.root.children
    if not any(part.kind == "method_declaration" for part in parts):
        return None
    imports = [part.shown for part in parts if part.kind == "import_declaration"]
    imports += [f"import {package}.*;" for package in _LIKELY]
    own = [part for part in parts if part.kind in _PASTED and not part.error_line]
    own = [part for part in own if not (part.get("name") and part["name"].start in source.broken)]
    members = "\n\n".join(textwrap.indent(part.text, "    ") for part in own)
    others = [part for part in parts if part.kind in CLASSES]
    nested = [("" if "static" in part.modifiers else "static ") + part.text for part in others]
    return imports, [f"static class {snippet_class(path)} {{\n{members}\n}}", *nested]


@cache
def _utilities() -> dict[str, str]:
    """The source that stands in for a few library classes, by qualified name."""
    text = files(__package__).joinpath("utilities.java").read_text("utf-8")
    found = re.finditer(r"(?ms)^package (\S+);.*? class (\w+).*?^\}", text)
    return {f"{each[1]}.{each[2]}": each[0] for each in found}


def _dotted(node: Syntax) -> str:
    return "".join(node.text.split())


class Unit:
    """One file."""

    def __init__(self, project: "Project", path: Path, text: str) -> None:
        self.project = project
        self.path = path
        self.text = text
        self.source = Source(text)
        self.package = ""
        self.imports: dict[str, str] = {}
        self.wildcards: list[str] = []
        # The classes that static members come from, by member; `*` for those imported on demand.
        self.static_imports: dict[str, list[str]] = {}
        self.classes: dict[str, classes.UserClass] = {}
        self._types: dict[str, Static | None] = {}
        for node in self.source.root.children:
            self._declare(node)
        folder = path.absolute().parent
        parts = tuple(self.package.split(".")) if self.package else ()
        in_place = parts and folder.parts[-len(parts) :] == parts
        self.folder = folder
        self.root = folder.parents[len(parts) - 1] if in_place else folder

    def _declare(self, node: Syntax) -> None:
        name = node.child("identifier", "scoped_identifier")
        if node.kind == "package_declaration" and name:
            self.package = _dotted(name)
        elif node.kind == "import_declaration" and name:
            self._import(_dotted(name), bool(node.child("static")), bool(node.child("asterisk")))
        elif node.kind in CLASSES:
            self.classes.setdefault(node["name"].text, classes.UserClass(node, self))
        elif node.kind == "method_declaration" and "" not in self.classes:
            self.classes[""] = classes.UserClass(self.source.root, self)

    def _import(self, name: str, static: bool, on_demand: bool) -> None:
        owner, _, last = (f"{name}.*" if on_demand else name).rpartition(".")
        if static:
            self.static_imports.setdefault(last, []).append(owner)
        elif on_demand:
            self.wildcards.append(owner)
        else:
            self.imports[last] = name

    @property
    def unit(self) -> "Unit":
        return self

    def every_class(self) -> Iterator["classes.UserClass"]:
        for cls in self.classes.values():
            yield from cls.with_nested()

    def static_owners(self, member: str) -> list[Static]:
        """The classes from which a static import may bring this name."""
        names = [*self.static_imports.get(member, ()), *self.static_imports.get("*", ())]
        return [self.qualified_type(name) for name in names]

    def qualified_type(self, name: str) -> Static:
        found = self.project.find_class(name, self)
        return statics.of_class(found) if found else Static("foreign", name)

    def find_type(self, name: str) -> Static | None:
        if name not in self._types:
            self._types[name] = None
            self._types[name] = self._find_type(name)
        return self._types[name]

    def _find_type(self, name: str) -> Static | None:
        if name in self.classes:
            return statics.of_class(self.classes[name])
        if name in self.imports:
            return self.qualified_type(self.imports[name])
        owners = [*self.static_imports.get(name, ()), self.package, *self.wildcards, "java.lang"]
        owners += self.static_imports.get("*", ())
        owners += _LIKELY if "" in self.classes else ()
        for owner in owners:
            if found := self.project.find_class(f"{owner}.{name}".lstrip("."), self):
                return statics.of_class(found)
        declaration = rf"(?m)^(?:\w+ )*(?:class|interface|enum|record) {re.escape(name)}\b"
        for unit in self.neighbours(declaration, f" {name}") if name[0].isupper() else ():
            if name in unit.classes:
                return statics.of_class(unit.classes[name])
        return None

    def neighbours(self, pattern: str, word: str = "") -> Iterator["Unit"]:
        """The other files of this package in whose text the word and the pattern are found."""
        for path, text in self.project.texts_in(self.folder).items():
            unit = self.project.unit(path) if word in text and re.search(pattern, text) else None
            if unit and unit is not self and unit.package == self.package:
                yield unit

    @cached_property
    def roots(self) -> list[Path]:
        """Its own source root, then those of the other modules of a Maven or Gradle build."""
        found = [self.root]
        if self.root.parts[-3::2] == ("src", "java"):
            module = self.root.parents[2]
            found.append(module / "src/main/java")
            builds = ("pom.xml", "settings.gradle", "settings.gradle.kts")
            if any((module.parent / name).is_file() for name in builds):
                found += sorted(module.parent.glob("*/src/main/java"))
        return list(dict.fromkeys(found))


class Project:
    """The files read so far. `constants` names the objects that static constants hold."""

    def __init__(self, semantics: "Semantics", encoding: str | None) -> None:
        self.semantics = semantics
        self.encoding = encoding
        self.constants: dict[Value, classes.UserField] = {}
        # The project's own exception classes that handlers have named.
        self.exceptions: dict[str, Static] = {}
        # The class headers being read, and how often one has been needed meanwhile.
        self.reading: set[tuple[classes.UserClass, str]] = set()
        self.provisional = 0
        self._units: dict[Path, Unit | None] = {}
        self._headers: dict[Path, list[subclasses.Header]] = {}
        self._texts: dict[Path, dict[Path, str]] = {}

    def name_constant(self, value: "Value", field: "classes.UserField") -> None:
        """Of two fields that hold one object, the name chosen must not depend on what ran first."""
        other = self.constants.setdefault(value, field)
        if other is not field and field.variable.name < other.variable.name:
            self.constants[value] = field

    def read(self, path: Path, text: str | None = None) -> Unit:
        if text is not None:
            return Unit(self, path, text)
        key = path.resolve()
        unit = self._units.get(key) or Unit(self, path, read_text(path, self.encoding))
        self._units[key] = unit
        return unit

    def unit(self, path: Path) -> Unit | None:
        """A file that another refers to. One that cannot be read is out of sight."""
        if path not in self._units:
            try:
                self._units[path] = self.read(path) if path.is_file() else None
            except (InputError, OSError):
                self._units[path] = None
        return self._units[path]

    def texts_in(self, folder: Path) -> dict[Path, str]:
        if folder not in self._texts:
            paths = sorted(folder.glob("*.java"))
            texts = self._texts[folder] = {}
            for path in paths if len(paths) <= _MOST_NEIGHBOURS else ():
                try:
                    texts[path] = read_text(path, self.encoding) if path.is_file() else ""
                except InputError:
                    continue
        return self._texts[folder]

    def headers_in(self, folder: Path) -> list[subclasses.Header]:
        if folder not in self._headers:
            texts = self.texts_in(folder).items()
            self._headers[folder] = [it for pair in texts for it in subclasses.headers(*pair)]
        return self._headers[folder]

    def find_class(self, qualified: str, near: Unit) -> "Declared | None":
        package, _, name = qualified.rpartition(".")
        if package == near.package and name in near.classes:
            return near.classes[name]
        # In the JDK's own sources a package's neighbours are read, unless the language needs them.
        area = near.package.split(".")[:2]
        own_area = qualified.split(".")[:2] == area and area[-1] not in ("lang", "util")
        known = library.find_class(qualified)
        if known and not own_area:
            return known
        folders = [near.folder] if package == near.package else []
        for folder in folders + [root.joinpath(*package.split(".")) for root in near.roots]:
            unit = self.unit(folder / f"{name}.java")
            if unit and unit.package == package and name in unit.classes:
                return unit.classes[name]
        if qualified in _utilities():
            path = Path(__file__).with_name(f"{name}.java")
            unit = self._units[path] = self._units.get(path) or Unit(
                self, path, _utilities()[qualified]
            )
            return unit.classes[name]
        outer = self.find_class(package, near) if package and not package.islower() else None
        return (outer and member_class(outer, name)) or known


def member_class(cls: Declared, name: str) -> "Declared | None":
    """A class declared in this one, or inherited by it."""
    if isinstance(cls, classes.UserClass) and name in cls.nested:
        return cls.nested[name]
    for each in statics.ancestors(cls).values():
        if isinstance(each.cls, classes.UserClass):
            found = each.cls.nested.get(name)
            if found and "private" not in found.modifiers:
                return found
        elif each.cls and (known := library.find_class(f"{each.name}.{name}")):
            return known
    return None


def _shares_package(cls: library.JdkClass, unit: Unit) -> bool:
    return cls.qualified == f"{unit.package}.{cls.name}"


def named_type(dotted: str, names: Names) -> Static:
    first, *rest = dotted.split(".")
    found = names.find_type(first)
    if found is None:
        return names.unit.qualified_type(dotted) if rest else Static("foreign", dotted)
    for name in rest:
        inner = found.cls and member_class(found.cls, name)
        if isinstance(found.cls, library.JdkClass) and _shares_package(found.cls, names.unit):
            # Here a member that is not public, and so not listed, may hide an inherited one.
            inner = library.find_class(f"{found.cls.qualified}.{name}")
        found = statics.of_class(inner) if inner else Static("foreign", f"{found.name}.{name}")
    return found


def dimensions(node: Syntax | None) -> int:
    return sum(token.kind == "[" for token in node.tokens) if node else 0


def resolve(node: Syntax, names: Names) -> Static:
    """The type that a type's syntax denotes. `var` is unknown."""
    match node.kind:
        case "integral_type" | "floating_point_type" | "boolean_type":
            return statics.PRIMITIVES[node.text]
        case "void_type":
            return statics.VOID
        case "array_type":
            return statics.array(resolve(node["element"], names), dimensions(node["dimensions"]))
        case "annotated_type":
            return resolve(node.children[-1], names)
        case "generic_type":
            base, given = resolve(node.children[0], names), node.children[-1].children
            return replace(base, args=tuple(resolve(arg, names) for arg in given))
        case "wildcard":
            if node.child("super"):
                return Variable("?", lower=resolve(node.children[-1], names)).static
            return resolve(node.children[-1], names) if node.child("extends") else statics.OBJECT
    written = re.sub(r"<.*>|@[\w.]+(?:\(.*?\))?|\s", "", node.shown)
    return UNKNOWN if written == "var" else named_type(written, names)


def type_variables(node: Syntax, names: Names) -> dict[str, Static]:
    """The type parameters that a class or method declares."""

    def one(parameter: Syntax) -> Static:
        name, bound = parameter.child("type_identifier"), parameter.child("type_bound")
        listed = bound.children if bound else []
        return Variable(
            name.text if name else "?", lambda: [resolve(each, names) for each in listed]
        ).static

    declared = node.child("type_parameters")
    return {each.name: each for each in map(one, declared.children if declared else ())}
