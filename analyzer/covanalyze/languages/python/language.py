"""The Python front end, as the rest of the package sees it."""

import ast
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, partial
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings
from covanalyze.ir.data import Datum, Given, Inputs, Outcome, StubCall
from covanalyze.ir.mutants import Fault
from covanalyze.ir.nodes import Expr
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.set_up import Mutators
from covanalyze.ir.types import ANY, Type
from covanalyze.ir.uninterpreted import Sources
from covanalyze.languages.language import (
    Call,
    Inheritance,
    Language,
    PlainForms,
    Reference,
    Script,
    SourceFile,
)
from covanalyze.languages.python import library
from covanalyze.languages.python.comparing.evidence import Evidence
from covanalyze.languages.python.comparing.sources import PythonSources
from covanalyze.languages.python.emit import checks, scripts, sequences
from covanalyze.languages.python.emit.plain import PythonForms
from covanalyze.languages.python.emit.unparsing import Unparser
from covanalyze.languages.python.globals.provider import GlobalsProvider
from covanalyze.languages.python.inputs import (
    annotations,
    closures,
    entry_points,
    inherited,
    parsing,
    receivers,
)
from covanalyze.languages.python.inputs.provider import TypeProvider
from covanalyze.languages.python.inputs.stubs import StubTypeProvider
from covanalyze.languages.python.lowering import mutants
from covanalyze.languages.python.lowering.lowerer import Lowerer
from covanalyze.languages.python.program import bare_members, names
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.closures import CLOSURE
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import Program
from covanalyze.languages.python.program.routines import Closure, SourceFunction
from covanalyze.languages.python.program.types import FUNCTION
from covanalyze.languages.python.references import finding
from covanalyze.languages.python.semantics import (
    calls,
    following,
    generators,
    instances,
    misfits,
    objects,
    operators,
    stubs,
    subtyping,
)
from covanalyze.languages.python.semantics.data_models.provider import DataModelProvider
from covanalyze.languages.python.semantics.exceptions import Exceptions
from covanalyze.languages.python.semantics.generated import MemberGenerator
from covanalyze.languages.python.source.notices import about_dependencies
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.parsing import parse_expression
from covanalyze.languages.python.syntax.scopes import variable_of
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.refinement import PLAIN_MOCK
from covanalyze.symbolic.values import Ref, Str, Value


def _entry(function: Function) -> entry_points.EntryPoint:
    assert isinstance(function, entry_points.EntryPoint)
    return function


def _named_function(value: Closure) -> Def | None:
    """The function, if a test can import it by its name."""
    function = value.function
    if not isinstance(function, Def) or function.module.is_dependency:
        return None
    variable = function.module.scope.variables.get(function.name)
    return function if variable and names.meaning(variable) is value else None


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def _parsed(text: str) -> ast.expr:
    try:
        return parse_expression(text)
    except Invalid as error:
        raise InputError(f"{text!r} is not a Python expression: {error.message}") from None


class Python:
    name = "python"
    proxy = library.Proxy
    unbound_error: str | None = "UnboundLocalError"
    longest = sys.maxsize
    has_wildcard = True
    plain_mock: Type | None = PLAIN_MOCK
    plain: PlainForms = PythonForms()

    def __init__(self, settings: Settings) -> None:
        self._exceptions = Exceptions()
        self._sources = cache(partial(PythonSources, evidence=cache(Evidence)))
        self.stub_types = StubTypeProvider()
        self._lowerer = Lowerer(self.stub_types, self._exceptions)
        self.project = Program(
            self,
            settings,
            globals=GlobalsProvider(),
            generated=MemberGenerator(DataModelProvider()),
            lowering=self._lowerer,
            types=TypeProvider(),
        )

    def read(self, path: Path, text: str | None = None) -> SourceFile:
        module = self.project.analysed = self.project.read(path, text)
        errors = [
            InputError(
                f"syntax error{f' in {each.name}' if each.name else ''}: {each.message}",
                str(path),
                each.line,
            )
            for each in module.broken
        ]
        broken = [each.name for each in module.broken if each.name]
        return SourceFile(
            path,
            module.text,
            module.name,
            module.root,
            closures.with_closures(entry_points.listed_in(module.scope)),
            errors,
            broken,
        )

    def notices(self, source: SourceFile) -> Sequence[Notice]:
        return list(about_dependencies(self.project.read(source.path, None)))

    def inheritances(self, source: SourceFile) -> Sequence[Inheritance]:
        return list(inherited.inheritances(self.project.read(source.path, None)))

    def mutators(self, made: Datum, fields: Set[str]) -> Mutators | None:
        return receivers.mutators(made, fields)

    def text(self, path: Path) -> str:
        return self.project.text(path)

    def references(self, path: Path, parts: Sequence[range]) -> Iterable[Reference]:
        return finding.references(self.project.read(path), parts)

    def overridden(self, path: Path, name: str, offset: int) -> Iterable[Reference]:
        return finding.overridden(self.project.read(path), name)

    def is_bare(self, function: Function) -> bool:
        return bare_members.is_bare(_entry(function).target)

    def sources(self, function: Function, like: Sources | None = None) -> Sources:
        return self._sources(_entry(function).module, like)

    def faults(self, function: Function) -> Sequence[Fault]:
        return mutants.faults(_entry(function).target)

    def private_names(self, function: Function) -> Set[str]:
        """A method of a private class is private too, as is a closure of a private function."""
        parts = function.name.split(".")
        if _is_private(parts[-1]):
            return {parts[-1]}
        hidden = set(filter(_is_private, parts))
        return hidden and hidden | {parts[-1]}

    def condition(self, function: Function, text: str) -> Expr:
        home = _entry(function).module
        _parsed(text)
        taken = ", ".join(each.name for each in function.parameters)
        own = Module(home.project, home.path, f"lambda {taken}: ({text.strip()}\n)", home.root)
        own.home = home
        for node in ast.walk(own.tree):
            if isinstance(node, ast.Name) and not (variable_of(node) or names.static(node)):
                raise LookupError(node.id)
        try:
            return self._lowerer.truth(own.scope.all(ast.Lambda)[0].body)
        except Unsupported as error:
            raise InputError(f"{error.what} cannot be used in a precondition") from None

    def parse_value(self, function: Function, parameter: str | None, text: str) -> Datum:
        entry = _entry(function)
        declared = {each.name: each.type for each in entry.parameters}
        expected = (
            declared.get(parameter, ANY)
            if parameter
            else annotations.declared(getattr(entry.target.node, "returns", None))
        )
        return parsing.datum(_parsed(text), expected, entry.module, is_result=parameter is None)

    def parse_typed(self, function: Function, type: Type, text: str) -> Datum:
        return parsing.datum(_parsed(text), type, _entry(function).module)

    def imported_names(self, function: Function) -> dict[str, str]:
        return names.import_paths(_entry(function).module)

    def learn_exception(self, function: Function, name: str) -> bool:
        return self._exceptions.learn(_entry(function).module, name)

    def unparse(self, datum: Datum) -> str:
        return Unparser(self.project.analysed).unparse(datum)

    def as_checked(self, datum: Datum, whole: bool = False) -> Datum:
        return checks.as_checked(datum)

    def always_checks(self, call: StubCall, inputs: Inputs) -> bool:
        return not any(given.key and given.target == call.target for given, _ in inputs.given)

    def is_skipped(self, function: Function, inputs: Inputs, outcome: Outcome) -> bool:
        return self.script(function, inputs, outcome).skipped is not None

    def script(self, function: Function, inputs: Inputs, outcome: Outcome) -> Script:
        return scripts.write(_entry(function), inputs, outcome, self._exceptions)

    def sequence(
        self, method: Function, calls: Sequence[Call], stubs: Sequence[tuple[Given, Datum]]
    ) -> Script:
        return sequences.write(calls, stubs, _entry(method), self._exceptions)

    # For the evaluator

    def exception(self, m: Machine, name: str, message: Str | str | None) -> Value:
        return self._exceptions.new(m, name, message)

    def unstubbed_result(self, declared: Type) -> None:
        """It is another mock, which most code takes for a value of any type."""

    def validator(self, function: Function) -> None:
        """A data model checks its own constraints when it is built."""

    def describe(self, m: Machine, value: Value) -> Datum | None:
        if isinstance(value, ClassValue):
            return Datum(Type("code", value.cls.name, cls=value.cls), value.cls.name)
        if isinstance(value, Ref) and library.iteration.is_iterator(value) and m.trace.exits:
            return generators.remaining(m, value)
        if isinstance(value, Closure) and (function := _named_function(value)):
            return Datum(FUNCTION, function)
        if following.is_returned_closure(m, value):
            return Datum(CLOSURE, "<function>")
        if value.type.kind == "code" and not library.owns(value):
            return Datum(ANY)
        return library.describe(m, value)

    # For the library: `library.hooks.Objects`

    def call(
        self, m: Machine, callee: Value, args: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        return calls.call(m, callee, args, keywords)

    def special(self, m: Machine, value: Value, name: str, args: Sequence[Value]) -> Value | None:
        return operators.special(m, value, name, args)

    def underlying(self, m: Machine, value: Value) -> Value | None:
        return instances.underlying(m, value)

    def get_attribute(self, m: Machine, value: Value, name: str) -> Value:
        return objects.get_attribute(m, value, name)

    def set_attribute(self, m: Machine, value: Value, name: str, new: Value) -> None:
        objects.set_attribute(m, value, name, new)

    def instance_of(self, m: Machine, value: Value, cls: Value) -> BoolTerm:
        return subtyping.instance_of(m, value, cls)

    def tested_for(self, m: Machine, value: Value, cls: Value) -> None:
        misfits.tested_for(m, value, cls)

    def lacks(self, m: Machine, mapping: Value, key: Value, is_needed: bool) -> None:
        misfits.lacks(m, mapping, key, is_needed)

    def ill_typed(self, m: Machine, error: str) -> None:
        misfits.ill_typed(m, error)

    def class_of(self, m: Machine, value: Value) -> Value:
        return instances.type_of(value)

    def patched(self, m: Machine, effect: library.Effect, args: Sequence[Value]) -> Value:
        return stubs.patched_method(m, effect, args, self.stub_types)

    def mentions(self, m: Machine, word: str) -> bool:
        return any(word in it.module.text for it in m.stack if isinstance(it, SourceFunction))


def create(settings: Settings) -> Language:
    return Python(settings)
