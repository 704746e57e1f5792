"""How a test names classes, and what that asks of it: imports, initializers and a `throws`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from covanalyze.languages.java import library
from covanalyze.languages.java.emit import throwing
from covanalyze.languages.java.emit.throwing import Throws
from covanalyze.languages.java.emit.unparsing import Unparser
from covanalyze.languages.java.globals.initialization import initialization_of
from covanalyze.languages.java.program import (
    missing,
    types,
    visibility,
)
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.program.units import CompilationUnit

_TEXT_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


class Initialized(NamedTuple):
    """A class that must be initialized before a test starts. These sort in the order to do that:
    first the superclasses whose initializers use a subclass, from the top down."""

    is_late: bool
    depth: int
    statement: str


class Blocked(Exception):
    """No test can set the row up. The message says why."""


class TypeNames(Unparser):
    def __init__(self, unit: CompilationUnit) -> None:
        super().__init__(unit.package)
        self.unit = unit
        self.initialized: set[Initialized] = set()
        self.throws: Throws = ""
        self._imports: dict[str, None] = {}
        # How the test has written the classes that have type parameters.
        self._generic: set[str] = set()
        # The fields of the classes that no test can name, whose objects have some wider type.
        self._of_unnamed: dict[UserField, None] = {}
        # The project's classes that the test names.
        self.named: dict[UserClass, None] = {}

    def imports(self) -> tuple[str, ...]:
        return tuple(self._imports)

    def shortened(self, code: str) -> str:
        """Code of our own, with imports in the place of its qualified names."""
        code = re.sub(r"\bjava(\.[a-z]+)+\.[A-Z]\w+", lambda it: self.jdk_name(it[0]), code)
        return re.sub(
            r"\borg\.mockito\.([a-z.]*[A-Z]\w+)", lambda it: self.mockito_class(it[1]), code
        )

    def has_raw_type(self, lines: Iterable[str]) -> bool:
        """Whether the compiler may warn of a raw type or an unchecked call in these statements."""
        code = _TEXT_LITERAL.sub("", "\n".join(lines))
        return any(
            re.search(rf"(?<![\w.]){re.escape(it)}(?![\w$.<])", code) for it in self._generic
        )

    def may_throw(self, *clauses: Throws) -> None:
        self.throws = throwing.widest([self.throws, *clauses])

    def lang(self, name: str) -> str:
        return self.jdk_name(f"java.lang.{name}")

    def imported(self, name: str) -> None:
        self._imports[f"import {name};"] = None

    def mockito(self, name: str, owner: str = "Mockito") -> str:
        self.imported(f"static org.mockito.{owner}.{name}")
        return name

    def mockito_class(self, name: str) -> str:
        simple = name.rpartition(".")[2]
        if self.unit.find_type(simple):
            return f"org.mockito.{name}"
        self.imported(f"org.mockito.{name}")
        return simple

    def _short(self, package: str, name: str) -> str:
        """A class is imported only where its name can mean nothing else in the source."""
        if name.startswith(f"{package}."):  # as java.sql.Date is named, beside java.util's
            return name
        outer = name.partition(".")[0]
        meant = self.unit.find_type(outer)
        qualified = f"{package}.{outer}".lstrip(".")
        if meant.name != qualified if meant else not self._is_free(qualified):
            return f"{package}.{name}".lstrip(".")
        if package not in (self.package, "java.lang"):
            self.imported(qualified)
        return name

    def _is_free(self, qualified: str) -> bool:
        """For a simple name that means no known class in the source. The source may use it for a
        class that is out of sight."""
        simple = re.escape(qualified.rpartition(".")[2])
        unresolved = self.unit.wildcards and re.search(rf"(?<![\w.]){simple}\b", self.unit.text)
        return not unresolved and self.unit.program.can_import(qualified)

    def jdk_name(self, qualified: str) -> str:
        cls = library.find_class(qualified)
        name = self._short(cls.package, cls.name) if cls else qualified
        if cls and cls.type_parameters:
            self._generic.add(name)
        return name

    def _initialize_above(self, type: StaticType) -> None:
        if isinstance(type.cls, UserClass) and not type.cls.compiled:
            self.named[type.cls] = None
            for above in initialization_of(type.cls).needed_before:
                self.initialize(above, is_late=False)

    def initialize(self, cls: UserClass, is_late: bool = True) -> None:
        """Has the test initialize the class before it does anything else."""
        statement = f'{self.lang("Class")}.forName("{types.binary_name(cls)}");'
        self.initialized.add(Initialized(is_late, len(cls.superclasses), statement))

    def check_present(self, type: StaticType) -> None:
        if missing.is_missing(type, self.unit.program):
            raise Blocked(f"{type.simple} needs a class that is not on the class path")

    def class_name(self, type: StaticType) -> str:
        if not self.can_name(type):
            raise Blocked(f"{type.simple} is not visible to a test")
        self.check_present(type)
        self._initialize_above(type)
        if type.cls:
            own = isinstance(type.cls, UserClass) and type.cls.snippet
            name = type.cls.name if own else self._short(type.cls.package, type.cls.name)
            if types.variables_of(type.cls):
                self._generic.add(name)
            return name
        if re.search(rf"\b{re.escape(type.simple)}\s*<", self.unit.text):
            self._generic |= {type.name, type.simple}
        package, _, name = type.name.rpartition(".")
        if package.islower():
            return self._short(package, name)
        for each in self.unit.wildcards:
            self.imported(f"{each}.*")
        for each in self.unit.source.modules:
            self.imported(f"module {each}")
        return type.name

    def can_name(self, type: StaticType) -> bool:
        type = type.erased
        while type.kind == "array":
            type = type.element
        if isinstance(type.cls, UserClass):
            return visibility.can_name(type.cls, self.package)
        if type.kind == "foreign" and not type.name.partition(".")[0].islower():
            # Its package is not known, so only this file's own imports can bring it in.
            return bool(re.search(rf"\b{re.escape(type.name.partition('.')[0])}\b", self.unit.text))
        return type.kind != "unknown" and not type.name.endswith("&")

    def nameable(self, type: StaticType) -> StaticType:
        """The erased type, or the nearest superclass of it that a test can write."""
        type = type.erased
        while not self.can_name(type):
            if isinstance(type.cls, UserClass):
                self._of_unnamed |= dict.fromkeys(type.cls.own_fields.values())
            type = type.cls.supertypes[0].erased if isinstance(type.cls, UserClass) else OBJECT
        return type

    def class_literal(self, type: StaticType) -> str:
        type = type.erased
        if self.can_name(type):
            return super().class_literal(type)
        if type.kind == "array":
            element = self.class_literal(type.element)
            return f"java.lang.reflect.Array.newInstance({element}, 0).getClass()"
        cls = type.cls
        if not isinstance(cls, UserClass) or cls.site or cls.base:
            raise Blocked(f"{type.simple} has no name")
        self._initialize_above(type)
        self.may_throw("Exception")
        return f'{self.lang("Class")}.forName("{types.binary_name(cls)}")'

    def declared_name(self, type: StaticType) -> str:
        """Raw, unless its arguments are plain classes: a wildcard inside one is not known here."""
        if not self.has_plain_arguments(type):
            return self.type_name(type)
        return f"{self.type_name(type)}<{', '.join(map(self.type_name, type.args))}>"

    def has_plain_arguments(self, type: StaticType) -> bool:
        plain = (
            it.cls and not types.variables_of(it.cls) and self.can_name(it) for it in type.args
        )
        return type.kind == "class" and bool(type.args) and all(plain)

    def read_only_name(self, type: StaticType) -> str:
        """With a wildcard for each type argument, which is all that reading from it needs."""
        count = len(types.variables_of(type.cls)) if type.cls else 0
        is_inner = isinstance(type.cls, UserClass) and type.cls.inner
        wildcards = f"<{', '.join('?' * count)}>" if count and not is_inner else ""
        return self.type_name(type) + wildcards
