"""Running things aside from a row's own run, which must not show any trace of it."""

from covanalyze.ir.data import Datum
from covanalyze.languages.java.inputs.validation import measures
from covanalyze.languages.java.inputs.validation.reading import Property
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.semantics import calls
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.modes.loading import load
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Unmodelled, Value

_STOPS = (PathEnded, Unsure, Unmodelled, Exhausted)
_STEPS = 3_000


def machine(language: Semantics) -> Machine:
    return Interpreter(language, "concrete", Limits(steps=_STEPS))


def built(m: Machine, datum: Datum) -> Value | None:
    try:
        return load(m, datum, "trial")
    except _STOPS:
        return None


def read(m: Machine, holder: Value, property: Property) -> tuple[Machine, Value] | None:
    """The property's value, with the machine whose heap has it. None if that is not known."""
    member = property.member
    if isinstance(member, UserField):
        value = measures.field(m, holder, member.key)
        return None if value is None else (m, value)
    if not m.concrete:
        return None
    aside = machine(m.language)
    aside.state.heap.update(m.state.heap)
    try:
        result = calls.virtual(member, CallSite(member.result))(aside, holder)
    except _STOPS:
        return None
    return None if result is None else (aside, result)
