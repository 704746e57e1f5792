"""The exception that a stub throws to reach a handler."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkMember
from covanalyze.languages.java.library.factories import factory_for
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import Declared
from covanalyze.languages.java.program.units import JavaProgram
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import concrete, loading
from covanalyze.symbolic.modes.simplest import NoValue, made_by
from covanalyze.symbolic.refinement import Replacement
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.values import Host, Value

_MESSAGE = "stubbed"
# The SQL state of an error that has no more specific one.
_GENERAL_ERROR = "HY000"
_PLAIN = ("str", "int", "bool", "enum")


def _telling(argument: Datum, cls: UserClass) -> Datum:
    """A message, or the error code or status that the file under test names first."""
    kind, codes, tested = argument.type.kind, argument.type.cls, cls.unit.program.tested
    if kind == "enum" and codes and tested:
        named = re.findall(r"\w+", tested.text)
        usual = "BAD_REQUEST" if "Client" in cls.simple else "INTERNAL_SERVER_ERROR"
        found = (it for it in (*named, usual) if it in codes.members)
        return replace(argument, value=next(found, argument.value))
    return replace(argument, value=_MESSAGE) if kind == "str" else argument


def _own(cls: UserClass) -> Datum | None:
    """By the first factory that is followed to its end."""
    for factory in cls.factories:
        try:
            datum = made_by(cls.type, factory, 0)
        except NoValue:
            continue
        datum = replace(datum, items=tuple(_telling(each, cls) for each in datum.items))
        run = concrete.run(cls.unit.program.semantics, factory, Inputs(datum.items), Limits())
        if run.outcome and not (run.stopped or run.outcome.error or run.inputs.given):
            return datum
    return None


@cache
def _of_jdk(cls: library.JdkClass) -> Datum | None:
    """By a constructor that takes only texts, numbers and a cause."""
    cause = library.find_class("java.io.IOException")
    public = (each for each in cls.constructors if not each.protected)
    for member in sorted(public, key=lambda it: (it.erased != ("String",), len(it.erased))):
        plain = {"String": Datum(library.STRING, _MESSAGE), "int": Datum(library.INT, 0)}
        plain["CharSequence"] = plain["String"]
        if cause and cls is not cause and (made := _of_jdk(cause)):
            plain |= {"Throwable": made, "IOException": made}
        if all(name in plain for name in member.erased):
            items = tuple(plain[name] for name in member.erased)
            factory = factory_for(f"{cls.name}.{member.key}", tuple(it.type for it in items))
            return Datum(cls.type, items=items, factory=factory)
    return None


def _made(cls: Declared | None) -> Datum | None:
    if isinstance(cls, UserClass):
        return cls.analysis(_own)
    return _of_jdk(cls) if isinstance(cls, library.JdkClass) and cls.kind != "abstract" else None


def for_stub(program: JavaProgram, name: str) -> Datum | None:
    """None if no test could make one."""
    return _made((program.exceptions.get(name) or types.jdk(name)).cls)


def forms(program: JavaProgram, type: Type) -> list[Datum]:
    """The failure with the arguments of its exception laid open, so that a row can choose them."""
    made = for_stub(program, type.name)
    if made is None or not made.items or any(it.type.kind not in _PLAIN for it in made.items):
        return []
    found = [Datum(type, items=made.items, factory=made.factory)]
    if type.name == "java.sql.SQLException":
        items = (*made.items, Datum(library.STRING, _GENERAL_ERROR), Datum(library.INT, 0))
        key = "SQLException.new(String,String,int)"
        factory = factory_for(key, tuple(it.type for it in items))
        found.append(Datum(type, items=items, factory=factory))
    return found


def exception_of(program: JavaProgram, failure: Datum) -> Datum | None:
    """The object that a test makes for this failure of a stub."""
    made = for_stub(program, failure.type.name)
    if made is None or failure.factory is None:
        return made
    return replace(made, items=failure.items, factory=failure.factory)


def thrown_by_stub(m: Machine, program: JavaProgram, failure: Host) -> Value | None:
    """The very exception that the row's test makes."""
    chosen = failure.payload or Datum(failure.type)
    if (made := exception_of(program, chosen)) is None:
        return None
    calls = len(m.stub_calls)
    try:
        error = loading.load(m, made, failure.type.name)
    except PathEnded:  # its constructor refuses the row's arguments, so no test could make it
        raise Exhausted from None
    if chosen.factory and len(m.stub_calls) > calls:
        raise Exhausted
    if source := m.findings.sources.get(failure):
        if chosen.factory:  # so the search goes on from this run, by what it compares
            m.explored.add(((m.line, failure.type), chosen.factory))
        others = [] if chosen.factory else forms(program, failure.type)
        m.findings.for_errors[error] = [Replacement(source, each) for each in others]
    return error


@lru_cache(maxsize=4096)
def thrown_for(called: Signature | None, handled: tuple[str, ...]) -> tuple[str, ...]:
    """For each exception that a handler names, one that it catches and the real call could throw.
    Of a method that is out of sight, that may be any."""
    method = called and called.target
    if isinstance(method, UserMethod):
        program, declared = method.unit.program, list(method.throws)
        program.exceptions |= {each.name: each for each in declared}
    elif isinstance(method, JdkMember):
        program, declared = None, [types.from_name(each, {}) for each in method.throws]
    else:
        return handled
    found = []
    for name in handled:
        caught = (program and program.exceptions.get(name)) or types.jdk(name)
        allowed = (*declared, types.jdk("java.lang.RuntimeException"))
        options = [caught] if any(types.is_subtype(caught, each) for each in allowed) else []
        options += [each for each in declared if types.is_subtype(each, caught)]
        found += [each.name for each in options if _made(each.cls)][:1]
    return tuple(found)
