"""The classes of the project's dependencies, read from their class files.

They are resolved like the project's own. Rows follow their bytecode. For proofs, and for the
analyses of what code may reach, a call into one is library code like any other.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Global
from covanalyze.ir.types import ANY
from covanalyze.languages.java import library
from covanalyze.languages.java.library import effects
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered, Synthetic, UserMethod, Uses
from covanalyze.languages.java.program.library_uses import LibraryUse
from covanalyze.languages.java.program.types import Declared, StaticType
from covanalyze.languages.java.program.units import CompilationUnit, JavaProgram
from covanalyze.languages.java.source import class_files, declarations
from covanalyze.languages.java.source.class_files import BadClassFile, ClassFile, Member
from covanalyze.languages.java.source.class_path import ClassPath
from covanalyze.languages.java.syntax.tree import CLASSES, METHODS, Syntax
from covanalyze.symbolic.machine import Machine

# aload_0, getfield, and a return of any type.
_RETURNS_A_FIELD = re.compile(rb"\x2a\xb4(..)[\xac-\xb0]", re.DOTALL)


class Bytecode(Protocol):
    def method_body(self, function: "CompiledMethod | Routine") -> ir.Body: ...

    def static_value(self, cls: "CompiledClass", field: UserField) -> ir.Body:
        """Returns the value that the class's initializer gives to the field."""

    def keeps_value(self, m: Machine, cls: "CompiledClass", field: UserField) -> bool:
        """Whether the field still holds that value, unchanged, once the class is initialized."""


class Routine(Lowered):
    """A method that no source can name: a lambda's body, a bridge, an enum's constructor."""

    owner: "CompiledClass"

    def __init__(self, owner: "CompiledClass", member: Member) -> None:
        count = len(declarations.split_descriptor(member.descriptor)[0])
        count += not member.flags & class_files.STATIC
        super().__init__(f"{owner.name}.{member.name}", 0, [f"part{at}" for at in range(count)])
        self.owner = owner
        self.member = member

    def lower(self) -> ir.Body:
        return self.owner.classes.bytecode.method_body(self)


class CompiledStatic(Global):
    """A static field. A proof knows only that an enum's constants are distinct."""

    settable = False
    fixed_in_rows = True

    def __init__(self, field: UserField) -> None:
        owner = field.owner
        assert isinstance(owner, CompiledClass)
        self.name = field.title
        self.constant = field.node.kind == "enum_constant"
        self.type = ir_types.declared_type(field.declared) or ANY
        self.initializer = Synthetic(
            self.name, 0, lambda _: owner.classes.bytecode.static_value(owner, field)
        )


class CompiledMethod(UserMethod):
    owner: "CompiledClass"

    def __init__(self, node: Syntax, owner: "CompiledClass", member: Member) -> None:
        super().__init__(node, owner)
        self.member = member
        self.initializes = None

    @cached_property
    def use(self) -> LibraryUse:
        name = f"{self.owner.qualified}.{'new' if self.constructor else self.simple}("
        text = f"new {self.owner.name}()" if self.constructor else f"{self.name}()"
        return LibraryUse(effects.effect_of(name), name, text, self)

    @cached_property
    def uses(self) -> Uses:
        uses = Uses()
        uses.note(self.use)
        receiver = [] if self.static else [types.of_class(self.owner)]
        uses.hand_over([*receiver, *self.formal_types], None)
        return uses

    def lower(self) -> ir.Body:
        return self.owner.classes.bytecode.method_body(self)


class _Nested(Mapping[str, "CompiledClass"]):
    """A class's member classes, each read when it is first named."""

    def __init__(self, cls: "CompiledClass") -> None:
        self._classes = cls.classes
        listed = cls.file.member_classes.items()
        self._names = {it.name: binary for binary, it in listed if it.outer == cls.file.name}

    def __getitem__(self, name: str) -> "CompiledClass":
        if (found := self._classes.find(self._names[name])) is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class CompiledClass(UserClass):
    compiled = True

    def __init__(self, classes: "CompiledClasses", file: ClassFile) -> None:
        """Raises `BadClassFile`."""
        self.classes = classes
        self.file = file
        text, self._members = declarations.declaration(file)
        unit = _CompiledUnit(classes.program, Path(os.sep, f"{file.name}.class"), text, False)
        unit.package = file.name.rpartition("/")[0].replace("/", ".")
        node = unit.source.root.child(*CLASSES)
        if node is None or node.get("body") is None:
            raise BadClassFile("its name is not one of Java's")
        nesting = file.member_classes.get(file.name)
        super().__init__(node, unit, classes.find(nesting.outer) if nesting else None)

    @cached_property
    def nested(self) -> Mapping[str, UserClass]:
        return _Nested(self)

    @cached_property
    def closed(self) -> bool:
        return self.kind == "enum" or bool(self.file.flags & class_files.FINAL)

    @property
    def takes_outer(self) -> bool:
        """Whether it is an inner class, whose constructors source code calls in another way."""
        nesting = self.file.member_classes.get(self.file.name)
        return nesting is not None and not nesting.flags & class_files.STATIC

    def find_type(self, name: str) -> StaticType | None:
        return self.variables.get(name) or self.find_outside(name)

    def find_outside(self, name: str) -> StaticType | None:
        """Any other name is a type variable of a class or method around this class."""
        binary = declarations.binary_name(name)
        return self.classes.type_named(binary) if binary else types.OBJECT

    @cached_property
    def methods(self) -> Mapping[Member, CompiledMethod]:
        nodes = (it for it in self.declarations if it.kind in METHODS and not it.error_line)
        found = ((node, self._members[node.line]) for node in nodes)
        return {member: CompiledMethod(node, self, member) for node, member in found}

    @cached_property
    def own_methods(self) -> Sequence[UserMethod]:
        return list(self.methods.values())

    @cached_property
    def getters(self) -> Mapping[str, UserMethod]:
        found: dict[str, UserMethod] = {}
        for member, method in list(self.methods.items())[::-1]:
            is_query = member.flags & class_files.PUBLIC and member.descriptor.startswith("()")
            with suppress(BadClassFile):  # a damaged method is no getter
                code = member.code if is_query and method.has_receiver else None
                if code and (plain := _RETURNS_A_FIELD.fullmatch(code.instructions)):
                    found[self.file.reference(int.from_bytes(plain[1])).name] = method
        # Before Spring 6, the field holds a status or its number.
        if self.qualified == "org.springframework.http.ResponseEntity":
            found["status"] = self.by_name["getStatusCode"][0]
        return found

    @cached_property
    def _routines(self) -> dict[Member, Routine]:
        return {}

    def function(self, member: Member) -> CompiledMethod | Routine:
        if member in self.methods:
            return self.methods[member]
        if member not in self._routines:
            self._routines[member] = Routine(self, member)
        return self._routines[member]

    @cached_property
    def members(self) -> Mapping[str, Global]:
        fields = self.enum.own_fields.values() if self.enum else ()
        constants = (it for it in fields if it.node.kind == "enum_constant")
        return {field.name: field.analysis(CompiledStatic) for field in constants}


class _CompiledUnit(CompilationUnit):
    @cached_property
    def roots(self) -> Sequence[Path]:
        return self.program.dependencies.source_roots


class CompiledClasses:
    """Those on one class path."""

    def __init__(self, bytecode: Bytecode, program: JavaProgram) -> None:
        self.bytecode = bytecode
        self.program = program
        self.class_path = ClassPath(program.dependencies.class_path)
        self._found: dict[str, CompiledClass | None] = {}
        self._types: dict[str, StaticType] = {}

    def find(self, binary_name: str) -> CompiledClass | None:
        if binary_name not in self._found:
            self._found[binary_name] = None
            try:
                if file := self.class_path.read(binary_name):
                    self._found[binary_name] = CompiledClass(self, file)
            except (BadClassFile, ValueError) as error:
                jar = self.class_path.holder(f"{binary_name}.class") or Path()
                name = binary_name.replace("/", ".")
                self.class_path.complain("bad_class", name=name, jar=jar.name, problem=str(error))
        return self._found[binary_name]

    def type_named(self, binary_name: str) -> StaticType:
        """As a class file names it. The JDK and the project's sources come first."""
        if binary_name not in self._types:
            qualified = binary_name.replace("/", ".").replace("$", ".")
            cls = self._in_source(qualified) or self.find(binary_name)
            self._types[binary_name] = (
                types.of_class(cls) if cls else StaticType("foreign", qualified)
            )
        return self._types[binary_name]

    def _in_source(self, qualified: str) -> Declared | None:
        if known := library.find_class(qualified):
            return known
        tested = self.program.tested
        found = self.program.find_class(qualified, tested) if tested else None
        return None if isinstance(found, CompiledClass) else found

    def type_of(self, descriptor: str) -> StaticType:
        """For a field descriptor, or for what stands for a class in the constant pool."""
        if descriptor[0] == "[":
            return types.array(self.type_of(descriptor[1:]))
        if descriptor in declarations.PRIMITIVES:
            return types.PRIMITIVES.get(declarations.PRIMITIVES[descriptor], types.VOID)
        return self.type_named(descriptor[1:-1] if descriptor[-1] == ";" else descriptor)
