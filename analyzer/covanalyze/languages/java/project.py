"""Source files, and finding the class that a name stands for."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.base.gitignore import PrivateFiles
from covanalyze.ir.data import Inputs
from covanalyze.ir.program import Function
from covanalyze.languages.java import classes, library, lombok, statics, subclasses
from covanalyze.languages.java.index import Index
from covanalyze.languages.java.statics import UNKNOWN, Declared, Static, Variable
from covanalyze.languages.java.syntax import CLASSES, Source, Syntax, without_literals
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine

if TYPE_CHECKING:
    from covanalyze.symbolic.machine import Semantics
    from covanalyze.symbolic.values import Value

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
    """One file. A `private` one is git-ignored: its literals are dropped as it is read."""

    def __init__(self, project: "Project", path: Path, text: str, private: bool = False) -> None:
        self.project = project
        self.path = path
        self.private = private
        self.text = text = without_literals(text) if private else text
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
        on_demand = [*self.wildcards, "java.lang", *self.static_imports.get("*", ())]
        on_demand += _LIKELY if "" in self.classes else ()
        found = (
            self._find_in([*self.static_imports.get(name, ()), self.package], name)
            or self._in_another_file(name)
            or self._find_in(on_demand, name)
        )
        return statics.of_class(found) if found else None

    def _find_in(self, owners: list[str], name: str) -> "Declared | None":
        found = (self.project.find_class(f"{it}.{name}".lstrip("."), self) for it in owners)
        return next(filter(None, found), None)

    def _in_another_file(self, name: str) -> "Declared | None":
        """A class of this package in a file that is named for another."""
        paths = self.project.index.declaring(name, self.folder) if name[0].isupper() else ()
        found = (unit.classes.get(name) for unit in self._of_package(paths))
        return next(filter(None, found), None)

    def may_declare(self, name: str) -> bool:
        """Whether the name means a class of this package or of `java.lang`, with no file parsed."""
        declared = self.project.index.declaring(name, self.folder)
        return bool(declared or library.find_class(f"java.lang.{name}"))

    def _of_package(self, paths: Iterable[Path]) -> Iterator["Unit"]:
        units = (self.project.unit(path) for path in paths if path != self.path.absolute())
        return (unit for unit in units if unit and unit.package == self.package)

    def neighbours(self) -> Iterator["Unit"]:
        """The other files of this package in its folder."""
        return self._of_package(self.project.index.texts_in(self.folder))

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
        # The rows that `--run` has seen to the end with no outside effect, by method.
        self.contained: set[tuple[Function, Inputs]] = set()
        self.index = Index(encoding)
        self.lombok_settings = cache(lombok.read_settings)
        self._ignored = PrivateFiles()
        # The file that the user has asked about last.
        self._named = Path()
        # By path, and by whether the file is read as a private one.
        self._units: dict[tuple[Path, bool], Unit | None] = {}
        self._known: dict[tuple[Path, Path], Unit | None] = {}
        self._headers: dict[Path, list[subclasses.Header]] = {}

    def machine(self) -> Machine:
        """For a question about static fields that belongs to no row."""
        return Interpreter(self.semantics, "concrete", Limits())

    def name_constant(self, value: "Value", field: "classes.UserField") -> None:
        """Of two fields that hold one object, the name chosen must not depend on what ran first."""
        other = self.constants.setdefault(value, field)
        if other is not field and field.variable.name < other.variable.name:
            self.constants[value] = field

    def read(self, path: Path, text: str | None = None) -> Unit:
        self._named = path
        return self._read(path, private=False) if text is None else Unit(self, path, text)

    def _read(self, path: Path, private: bool) -> Unit:
        key = path.resolve(), private
        unit = self._units.get(key) or Unit(self, path, read_text(path, self.encoding), private)
        self._units[key] = unit
        return unit

    def is_private(self, path: Path) -> bool:
        return self._ignored.is_private(path, self._named)

    def unit(self, path: Path) -> Unit | None:
        """A file that another refers to. One that cannot be read is out of sight."""
        key = path, self._named
        if key not in self._known:
            try:
                self._known[key] = (
                    self._read(path, self.is_private(path)) if path.is_file() else None
                )
            except (InputError, OSError):
                self._known[key] = None
        return self._known[key]

    def headers_in(self, folder: Path) -> list[subclasses.Header]:
        if folder not in self._headers:
            texts = self.index.texts_in(folder).items()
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
            unit = self._units.get((path, False)) or Unit(self, path, _utilities()[qualified])
            self._units[path, False] = unit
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
    return UNKNOWN if _is_inferred(written, names.unit) else named_type(written, names)


def _is_inferred(name: str, unit: Unit) -> bool:
    """Whether the type is `var`, or Lombok's `val`."""
    if name == "val" and "lombok" in unit.wildcards:
        return True
    return name == "var" or unit.imports.get(name, name) in ("lombok.val", "lombok.var")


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
