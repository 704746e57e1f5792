"""Instances of the built-in and library exceptions."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from covanalyze.languages.python.library import classes, namespace
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    class_of,
    string,
    term_of,
    type_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.values import Host, Str, Unmodelled, Value


def exception_class(name: str) -> type | None:
    real = namespace.real_object(name)
    return real if isinstance(real, type) and issubclass(real, BaseException) else None


def is_exception(value: Value) -> bool:
    cls = class_of(value)
    return cls is not None and issubclass(cls, BaseException)


def exception(m: Machine, name: str, message: Str | str | None = None) -> Value:
    cls = exception_class(name)
    if cls is None:
        raise Unmodelled(name)
    objects(m).ill_typed(m, name)
    text = string(message) if isinstance(message, str) else message
    fields = Fields({"$message": text}) if text else _unworded(m, cls)
    return m.allocate(type_for(cls, "object"), fields)


def _unworded(m: Machine, cls: type) -> Fields:
    """These errors quote the value at fault, so a proof may not take two of them to be equal."""
    quotes = m.proving and issubclass(cls, ValueError | KeyError)
    return Fields({"$quoted": Host(None)} if quotes else {})


def reraise(m: Machine, error: Exception) -> NoReturn:
    """Raise what a real function raised, without its message: versions word that differently."""
    objects(m).ill_typed(m, type(error).__name__)
    m.throw(m.allocate(type_for(type(error), "object"), _unworded(m, type(error))))


def recovering(m: Machine, action: Callable[[], Value], cls: type, instead: Value) -> Value:
    """What `action` gives, or `instead` on the paths where it raises this class."""
    outer, m.throws = m.throws, []
    ends: list[Arrival] = []
    m.catching.append(())
    try:
        m.arrive(action, ends)
    except Unmodelled:
        outer += m.throws
        raise
    finally:
        m.catching.pop()
        thrown, m.throws = m.throws, outer

    def recover(error: Value) -> Value:
        caught = term_of(classes.instance_of(m, error, namespace.named_class(cls)))
        return m.branch(caught, lambda: instead, lambda: m.throw(error))

    for state, error in thrown:
        m.state = state
        m.arrive(partial(recover, error), ends)
    return m.resume(ends)


@model("BaseException.with_traceback")
def _with_traceback(m: Machine, error: Value, traceback: Value, /) -> Value:
    if class_of(traceback) not in (None, type(None)):
        m.fail("TypeError")
    return error
