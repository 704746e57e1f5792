"""The Java front end, as the rest of the package sees it."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings
from covanalyze.ir.data import Cause, Datum, Given, Inputs, Outcome, StubCall
from covanalyze.ir.mutants import Fault
from covanalyze.ir.nodes import Expr
from covanalyze.ir.program import Class, Function
from covanalyze.ir.set_up import Mutators
from covanalyze.ir.types import NONE, Type
from covanalyze.ir.uninterpreted import Sources
from covanalyze.languages.java import library
from covanalyze.languages.java.comparing.sources import JavaSources
from covanalyze.languages.java.emit import safety, scripts, sequences
from covanalyze.languages.java.emit.plain import JavaForms
from covanalyze.languages.java.emit.unparsing import Unparser, shown_fields
from covanalyze.languages.java.globals import initialization, variables
from covanalyze.languages.java.inputs import (
    examples,
    factories,
    inheritance,
    parsing,
    set_up,
)
from covanalyze.languages.java.inputs import types as input_types
from covanalyze.languages.java.inputs.validation.validator import BeanValidator
from covanalyze.languages.java.library import FieldAccess, JdkClass
from covanalyze.languages.java.library.kinds import NULL_POINTER
from covanalyze.languages.java.library.protocols import ClassObject
from covanalyze.languages.java.lowering import bodies, mutants
from covanalyze.languages.java.program import (
    bare_members,
    conventions,
    data_classes,
    ir_types,
    types,
)
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.compiled import CompiledClasses
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.hooks import Hooks
from covanalyze.languages.java.program.units import CompilationUnit, JavaProgram
from covanalyze.languages.java.references import finding
from covanalyze.languages.java.semantics import calls, errors, findings, http_headers, objects
from covanalyze.languages.java.semantics.bytecode import entry as bytecode
from covanalyze.languages.java.semantics.closures import Closure
from covanalyze.languages.java.semantics.fields import field_access
from covanalyze.languages.language import (
    Call,
    Inheritance,
    PlainForms,
    Reference,
    Script,
    SourceFile,
)
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.values import Host, Ref, Str, Unmodelled, Value

_HOOKS = Hooks(
    implicit_members=data_classes,
    conventions=conventions,
    variables=variables,
    bodies=bodies,
    static_bodies=bodies,
    factories=factories,
    parameters=input_types,
    examples=examples,
    is_harmless=safety.is_harmless,
)


def _method(function: Function) -> UserMethod:
    assert isinstance(function, UserMethod)
    return function


def _odd_space(method: UserMethod) -> str:
    """Web pages and Japanese keyboards give spaces that look right, and that Java rejects."""
    line = method.unit.text.split("\n")[(method.error_line or 1) - 1]
    found = re.search("[\u00a0\u3000]", line)
    return f" (this line has the space U+{ord(found[0]):04X})" if found else ""


def _is_callable(method: UserMethod) -> bool:
    return not (method.constructor and method.owner.enum)


class Java:
    name = "java"
    unbound_error: str | None = None
    longest = 2**31 - 1
    has_wildcard = True
    plain_mock: Type | None = None
    plain: PlainForms = JavaForms()

    def __init__(self, settings: Settings | None = None) -> None:
        self.program = JavaProgram(
            self, _HOOKS, settings or Settings(), partial(CompiledClasses, bytecode)
        )
        # Values are unparsed for the package of the file read last.
        self._package = ""
        self._sources = cache(JavaSources)

    def read(self, path: Path, text: str | None = None) -> SourceFile:
        unit = self.program.read(path, text)
        self._package = unit.package
        listed = [it for cls in unit.every_class() for it in cls.own_methods if it.is_reportable]
        listed.sort(key=lambda method: method.span.start)
        broken = [method for method in listed if method.error_line]
        errors = [
            InputError(
                f"syntax error in {method.name}{_odd_space(method)}", str(path), method.error_line
            )
            for method in broken
        ]
        errors += [InputError("syntax error", str(path), line) for line in _stray(unit, broken)]
        return SourceFile(
            path,
            unit.text,
            unit.package,
            unit.root,
            [method for method in listed if not method.error_line and _is_callable(method)],
            errors,
            tuple(method.name for method in broken),
            self.program.project.encoding,
        )

    def notices(self, source: SourceFile) -> Sequence[Notice]:
        return [*self.program.dependencies.notices, *self.program.compiled.class_path.notices]

    def inheritances(self, source: SourceFile) -> Sequence[Inheritance]:
        return list(inheritance.inheritances(self.program.project.read(source.path, None)))

    def mutators(self, made: Datum, fields: Set[str]) -> Mutators | None:
        return set_up.mutators(made, fields)

    def text(self, path: Path) -> str:
        return read_text(path, self.program.project.encoding)

    def references(self, path: Path, parts: Sequence[range]) -> Iterable[Reference]:
        return finding.references(self.program.read(path), parts)

    def overridden(self, path: Path, name: str, offset: int) -> Iterable[Reference]:
        return finding.overridden(self.program.read(path), offset)

    def is_bare(self, function: Function) -> bool:
        return bare_members.is_bare(_method(function))

    def sources(self, function: Function, like: Sources | None = None) -> Sources:
        return self._sources(_method(function).unit, like)

    def faults(self, function: Function) -> Sequence[Fault]:
        return mutants.faults(_method(function))

    def private_names(self, function: Function) -> Set[str]:
        """A test is in the same package, so these are the methods that it needs reflection for."""
        method = _method(function)
        if method.private:
            return {method.simple}
        owner = method.owner
        hidden = {each.simple for each in owner.enclosing() if "private" in each.modifiers}
        return hidden and hidden | {method.simple}

    def condition(self, function: Function, text: str) -> Expr:
        return parsing.condition(_method(function), text)

    def parse_value(self, function: Function, parameter: str | None, text: str) -> Datum:
        return parsing.parse_value(_method(function), parameter, text)

    def parse_typed(self, function: Function, type: Type, text: str) -> Datum:
        return parsing.parse_typed(_method(function), type, text)

    def imported_names(self, function: Function) -> dict[str, str]:
        return {}

    def learn_exception(self, function: Function, name: str) -> bool:
        found = _method(function).unit.qualified_type(name)
        if found.cls:
            self.program.exceptions.setdefault(name, found)
        return found.cls is not None

    def unparse(self, datum: Datum) -> str:
        return Unparser(self._package).value(datum)

    def as_checked(self, datum: Datum, whole: bool = False) -> Datum:
        if whole or not (datum.fields and isinstance(datum.type.cls, UserClass)):
            return datum
        contents = [each for each in datum.fields if each[0] == library.CONTENTS]
        return replace(datum, fields=(*shown_fields(datum), *contents))

    def always_checks(self, call: StubCall, inputs: Inputs) -> bool:
        return not call.target.is_query

    def is_skipped(self, function: Function, inputs: Inputs, outcome: Outcome) -> bool:
        method = _method(function)
        script = scripts.write_alone(method, inputs, outcome, safety.Footprint(method, inputs))
        return script.skipped is not None

    def script(self, function: Function, inputs: Inputs, outcome: Outcome) -> Script:
        method = _method(function)
        return scripts.write(method, inputs, outcome, safety.Footprint(method, inputs))

    def get_attribute(self, m: Machine, value: Value, name: str) -> Value:
        assert isinstance(value, Ref)
        return m.field(value, name)

    def sequence(
        self, method: Function, calls: Sequence[Call], stubs: Sequence[tuple[Given, Datum]]
    ) -> Script:
        return sequences.write(_method(method), calls, stubs)

    def exception(self, m: Machine, name: str, message: Str | str | None) -> Value:
        failure = m.operands[0] if m.operands else None
        if (
            isinstance(failure, Host)
            and failure.type == Type("raise", name)
            and (error := errors.thrown_by_stub(m, self.program, failure))
        ):
            return error
        if name == NULL_POINTER and message is None and m.concrete:
            findings.tripped_over_null(m)
        own = self.program.exceptions.get(name)
        if own is None or own.cls is None:
            return library.exception(m, name, message)
        unknown = m.unknowns.name(Cause("stub", own.simple, m.line))
        return m.allocate(own.cls.type, Fields({}, unknown))

    def describe(self, m: Machine, value: Value) -> Datum | None:
        cls = value.type.cls
        if isinstance(m, parsing.Recorder) and value in m.made and value.type.kind != "enum":
            return m.made[value]
        if isinstance(value, Closure):
            raise Unmodelled("a lambda")
        if (
            isinstance(value, ClassObject)
            and isinstance(value.cls, UserClass | JdkClass)
            and value.payload == value.cls.name
        ):
            return Datum(Type("code", "Class", cls=value.type.cls), types.of_class(value.cls))
        if (
            not (isinstance(value, Ref) and isinstance(cls, UserClass))
            or value.type.kind == "array"
        ):
            return library.describe(m, value)
        if cls.enum and isinstance(name := m.read(value, Fields).known.get("$name"), Str):
            return Datum(cls.enum.type, name.text)
        if value.shared and value in self.program.named_objects:
            return Datum(Type("code", cls.name, cls=cls), self.program.named_objects[value])
        return http_headers.describe(m, value, cls)

    def unstubbed_result(self, declared: Type) -> Datum | None:
        """Mockito gives zero, false or an empty collection or `Optional`, and else null."""
        first = next((it for it in declared.candidates if it != NONE), NONE)
        if first.name == "Optional" and first.cls:
            return Datum(first, factory=first.cls.factories[-1])
        is_empty = first.kind in ("bool", "int", "float", "list", "set", "dict")
        if is_empty:
            return simplest(replace(first, example=None))
        return Datum(NONE) if NONE in declared.candidates else None

    def validator(self, function: Function) -> BeanValidator | None:
        """Generated code, such as `equals`, is written for any values."""
        is_written = isinstance(function, UserMethod) and not (
            function.generated or function.is_external
        )
        return _method(function).analysis(BeanValidator) if is_written else None

    def invoke(
        self, m: Machine, receiver: Value, name: str, arguments: Sequence[Value]
    ) -> Value | None:
        return calls.invoke(m, receiver, name, arguments)

    def jdk_supertypes(self, value: Value) -> Sequence[JdkClass] | None:
        cls = value.type.cls
        if isinstance(cls, UserClass):
            return cls.jdk_supertypes
        return [cls] if isinstance(cls, JdkClass) else None

    def own_methods(self, value: Value) -> Set[tuple[str, int]]:
        cls = value.type.cls
        above = [it.cls for it in cls.ancestors.values()] if isinstance(cls, UserClass) else []
        return {
            (method.simple, len(method.formals))
            for each in above
            if isinstance(each, UserClass)
            for method in each.own_methods
            if not (method.static or method.constructor)
        }

    def binary_name(self, cls: Class) -> str | None:
        if not isinstance(cls, UserClass):
            return None
        unnamed = any(each.site or each.base or each.snippet for each in cls.enclosing())
        return None if unnamed else types.binary_name(cls)

    def is_subclass(self, cls: Class, ancestor: Class) -> bool | None:
        if not (isinstance(cls, UserClass) and isinstance(ancestor, UserClass | JdkClass)):
            return None
        return types.is_subtype(types.of_class(cls), types.of_class(ancestor))

    def is_element(self, m: Machine, value: Value, array: Type) -> bool:
        return objects.is_instance(m, value, ir_types.static_of(array).element) is True

    def is_initializing(self, m: Machine) -> bool:
        return initialization.is_under_way(m)

    def field_access(self, caller: Function, cls: Class | None, name: str) -> FieldAccess | None:
        return field_access(caller, cls, name)


def _stray(unit: CompilationUnit, broken: Sequence[UserMethod]) -> list[int]:
    """The lines of the first few syntax errors that lie in no method."""
    inside = [(method.span.start, method.span.end) for method in broken]
    found = (
        unit.source.line(at)
        for at in unit.source.error_offsets()
        if not any(start <= at <= end for start, end in inside)
    )
    return list(dict.fromkeys(found))[:3]


def create(settings: Settings) -> Java:
    return Java(settings)
