"""Compilation units, and finding the class that a simple or qualified name stands for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Protocol

from covanalyze.base.settings import Settings
from covanalyze.languages.java import library
from covanalyze.languages.java.library import catalog
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import OpenHeaders, UserClass, UserField
from covanalyze.languages.java.program.hooks import Hooks
from covanalyze.languages.java.program.names import member_class
from covanalyze.languages.java.program.types import Declared, StaticType
from covanalyze.languages.java.source.class_path import ClassPath
from covanalyze.languages.java.source.dependencies import Dependencies, dependencies_of
from covanalyze.languages.java.source.files import JavaFile
from covanalyze.languages.java.source.project import Project
from covanalyze.languages.java.source.snippets import LIKELY_PACKAGES
from covanalyze.languages.java.syntax.tree import CLASSES
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.values import Value

LIKELY_PACKAGES += [f"java.util.{name}" for name in ("function", "regex", "stream")]


# Generated tests use these names for classes of their own, of JUnit and of Mockito.
_TEST_NAMES = ("Test", "Disabled", "DisplayName", "Arguments", "Stubs", "Answer")


class CompilationUnit(JavaFile):
    """A file with its top-level classes. A snippet's class stands under the empty name."""

    def __init__(self, program: "JavaProgram", path: Path, text: str, private: bool) -> None:
        super().__init__(program.project.index, path, text, private)
        self.program = program
        self.project = program.project
        self.hooks = program.hooks
        self.classes: dict[str, UserClass] = {}
        self._types: dict[str, StaticType | None] = {}
        for node in self.source.root.children:
            if node.kind in CLASSES:
                self.classes.setdefault(node["name"].text, UserClass(node, self))
            elif node.kind == "method_declaration" and "" not in self.classes:
                self.classes[""] = UserClass(self.source.root, self)

    @property
    def unit(self) -> "CompilationUnit":
        return self

    @cached_property
    def roots(self) -> Sequence[Path]:
        """Its own source root, then the others that the file under test is compiled with."""
        return list(dict.fromkeys([self.root, *self.program.dependencies.source_roots]))

    def every_class(self) -> Iterator[UserClass]:
        for cls in self.classes.values():
            yield from cls.with_nested()

    def static_owners(self, member: str) -> list[StaticType]:
        """The classes from which a static import may bring this name."""
        names = [*self.static_imports.get(member, ()), *self.static_imports.get("*", ())]
        return [self.qualified_type(name) for name in names]

    def qualified_type(self, name: str) -> StaticType:
        found = self.program.find_class(name, self)
        return types.of_class(found) if found else StaticType("foreign", name)

    def find_type(self, name: str) -> StaticType | None:
        if name not in self._types:
            self._types[name] = None
            self._types[name] = self._find_type(name)
        return self._types[name]

    def _find_type(self, name: str) -> StaticType | None:
        if name in self.classes:
            return types.of_class(self.classes[name])
        if name in self.imports:
            return self.qualified_type(self.imports[name])
        on_demand = [*self.wildcards, "java.lang", *self.static_imports.get("*", ())]
        on_demand += LIKELY_PACKAGES if "" in self.classes else ()
        found = (
            self._find_in([*self.static_imports.get(name, ()), self.package], name)
            or self._in_another_file(name)
            or self._find_in(on_demand, name)
        )
        return types.of_class(found) if found else None

    def _find_in(self, owners: list[str], name: str) -> Declared | None:
        found = (self.program.find_class(f"{it}.{name}".lstrip("."), self) for it in owners)
        return next(filter(None, found), None)

    def _in_another_file(self, name: str) -> Declared | None:
        """A class of this package in a file that is named for another."""
        paths = self.index.declaring(name, self.folder) if name[0].isupper() else ()
        found = (unit.classes.get(name) for unit in self._of_package(paths))
        return next(filter(None, found), None)

    def _of_package(self, paths: Iterable[Path]) -> Iterator["CompilationUnit"]:
        units = (self.project.find(path) for path in paths if path != self.path.absolute())
        return (unit for unit in units if unit and unit.package == self.package)

    def neighbours(self) -> Iterator["CompilationUnit"]:
        """The other files of this package in its folder."""
        return self._of_package(self.index.texts_in(self.folder))


class CompiledIndex(Protocol):
    """The classes on a class path. See `compiled.py`."""

    class_path: ClassPath

    def find(self, binary_name: str) -> UserClass | None: ...


class JavaProgram:
    """The classes of one project. Their files are read as names lead to them."""

    def __init__(
        self,
        semantics: Semantics,
        hooks: Hooks,
        settings: Settings,
        open_class_path: Callable[["JavaProgram"], CompiledIndex],
    ) -> None:
        self.settings = settings
        # The file under test, and what it is compiled against.
        self.tested: CompilationUnit | None = None
        self.dependencies = Dependencies(())
        self._open_class_path = open_class_path
        self.compiled = open_class_path(self)
        self.can_import = cache(self._can_import)
        self.semantics = semantics
        self.hooks = hooks
        self.project: Project[CompilationUnit] = Project(
            settings.encoding, partial(CompilationUnit, self)
        )
        self.open_headers = OpenHeaders()
        # The static final field by which a report names each shared object that a row has read.
        self.named_objects: dict[Value, UserField] = {}
        # The project's own exception classes that handlers have named.
        self.exceptions: dict[str, StaticType] = {}

    def read(self, path: Path, text: str | None = None) -> CompilationUnit:
        """The file under test, or `text` as if it stood there."""
        self.tested = unit = self.project.read(path, text)
        if self.dependencies.source_roots[:1] != [unit.root]:
            self.dependencies = dependencies_of(unit.root, self.settings)
            self.compiled = self._open_class_path(self)
        return unit

    def _can_import(self, qualified: str) -> bool:
        """Whether tests may import this class, which the file under test does not.

        They are written one by one, and two must not import different classes of one simple name.
        """
        simple = qualified.rpartition(".")[2]
        if known := catalog.named(simple):
            return known.qualified == qualified
        if simple in _TEST_NAMES or "." not in qualified:
            return False
        roots = self.dependencies.source_roots
        own = self.project.index.files_named(f"{simple}.java", roots)
        in_jars = self.compiled.class_path.classes_named(simple)
        if own:
            return len(own) == 1 and own[0].parts[-1 - qualified.count(".") : -1] == tuple(
                qualified.split(".")[:-1]
            )
        return in_jars == {qualified}

    def machine(self) -> Machine:
        """For a question about static fields that belongs to no row."""
        return Interpreter(self.semantics, "concrete", Limits())

    def find_class(self, qualified: str, near: CompilationUnit) -> Declared | None:
        package, _, name = qualified.rpartition(".")
        if package == near.package and name in near.classes:
            return near.classes[name]
        # When the JDK's own sources are analyzed, those of the same area (`java.time`, say) are
        # read as the user's. Not so `java.lang` and `java.util`, which always have their models.
        area = near.package.split(".")[:2]
        own_area = qualified.split(".")[:2] == area and area[-1] not in ("lang", "util")
        known = library.find_class(qualified)
        if known and not own_area:
            return known
        folders = [near.folder] if package == near.package else []
        for folder in folders + [root.joinpath(*package.split(".")) for root in near.roots]:
            unit = self.project.find(folder / f"{name}.java")
            if unit and unit.package == package and name in unit.classes:
                return unit.classes[name]
        if not known and (compiled := self.compiled.find(qualified.replace(".", "/"))):
            return compiled
        if unit := self.project.utility(qualified):
            return unit.classes[name]
        outer = self.find_class(package, near) if package and not package.islower() else None
        return (outer and member_class(outer, name)) or known
