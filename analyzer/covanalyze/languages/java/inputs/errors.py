"""The exception that a stub throws to reach a handler."""

from dataclasses import replace
from functools import cache

from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.java import library
from covanalyze.languages.java.library.factories import factory_for
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.units import JavaProgram
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.simplest import NoValue, made_by

_MESSAGE = "stubbed"


def _with_message(datum: Datum) -> Datum:
    items = (replace(it, value=_MESSAGE) if it.type.kind == "str" else it for it in datum.items)
    return replace(datum, items=tuple(items))


def _own(cls: UserClass) -> Datum | None:
    """By the first factory that is followed to its end."""
    for factory in cls.factories:
        try:
            datum = _with_message(made_by(cls.type, factory, 0))
        except NoValue:
            continue
        run = concrete.run(cls.unit.program.semantics, factory, Inputs(datum.items), Limits())
        if run.outcome and not (run.stopped or run.outcome.error or run.inputs.given):
            return datum
    return None


@cache
def _of_jdk(cls: library.JdkClass) -> Datum | None:
    """By a constructor that takes only texts, numbers and a cause."""
    cause = library.find_class("java.io.IOException")
    for member in sorted(
        cls.constructors, key=lambda it: (it.erased != ("String",), len(it.erased))
    ):
        plain = {"String": Datum(library.STRING, _MESSAGE), "int": Datum(library.INT, 0)}
        plain["CharSequence"] = plain["String"]
        if cause and cls is not cause and (made := _of_jdk(cause)):
            plain |= {"Throwable": made, "IOException": made}
        if all(name in plain for name in member.erased):
            items = tuple(plain[name] for name in member.erased)
            factory = factory_for(f"{cls.name}.{member.key}", tuple(it.type for it in items))
            return Datum(cls.type, items=items, factory=factory)
    return None


def for_stub(program: JavaProgram, name: str) -> Datum | None:
    """None if no test could make one."""
    cls = (program.exceptions.get(name) or types.jdk(name)).cls
    if isinstance(cls, UserClass):
        return cls.analysis(_own)
    return _of_jdk(cls) if isinstance(cls, library.JdkClass) else None
