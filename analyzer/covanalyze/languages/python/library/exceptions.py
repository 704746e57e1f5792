"""Instances of the built-in and library exceptions."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from covanalyze.languages.python.library import bridge, calls, classes, formatting, namespace
from covanalyze.languages.python.library.kinds import (
    MISSING,
    Named,
    class_of,
    name_of,
    scalar,
    string,
    term_of,
    tuple_from,
    type_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.values import NULL, Ref, Str, Unmodelled, Value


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
    text = string(message) if isinstance(message, str) else message
    return m.allocate(type_for(cls, "object"), Fields({"$message": text} if text else {}))


def reraise(m: Machine, error: Exception) -> NoReturn:
    """Raise what a real function raised, without its message: versions word that differently."""
    m.throw(m.allocate(type_for(type(error), "object"), Fields({})))


def exception_fields(m: Machine, base: type, args: Sequence[Value]) -> dict[str, Value]:
    fields: dict[str, Value] = {"args": tuple_from(*args)}
    if issubclass(base, StopIteration | SystemExit) and len(args) < 2:
        fields["value" if issubclass(base, StopIteration) else "code"] = args[0] if args else NULL
    spelled_by = next(cls for cls in base.__mro__ if "__str__" in vars(cls))
    plainly = spelled_by in (BaseException, OSError, ImportError, SyntaxError)
    if not args and plainly and spelled_by is not SyntaxError:
        fields["$message"] = string("")
    elif len(args) == 1 and plainly and isinstance(args[0], Str) and class_of(args[0]) is str:
        fields["$message"] = args[0]
    elif len(args) == 1 and is_exception(args[0]) and plainly:
        assert isinstance(args[0], Ref)
        if message := m.read(args[0], Fields).known.get("$message"):
            fields["$message"] = message
    elif m.concrete and args and all(scalar(arg) is not MISSING for arg in args):
        shown = fields["args"] if len(args) > 1 else args[0]
        if spelled_by is BaseException:
            fields["$message"] = formatting.to_str(m, shown)
        elif spelled_by is KeyError:
            fields["$message"] = formatting.to_repr(m, shown)
    return fields


def instantiate(m: Machine, cls: type, args: Sequence[Value], has_keywords: bool) -> Value:
    """Most exceptions take any arguments. For the others, the real class must be asked."""
    made_by = next(each for each in cls.__mro__ if "__init__" in vars(each))
    special = inspect.isfunction(vars(made_by)["__init__"])
    special |= issubclass(cls, UnicodeError | BaseExceptionGroup) and cls is not UnicodeError
    special |= issubclass(cls, OSError | SyntaxError) and len(args) > 1
    if has_keywords:
        raise Unmodelled(name_of(cls))
    if not special:
        return m.allocate(type_for(cls, "object"), Fields(exception_fields(m, cls, args)))
    reals = [bridge.lower(m, arg) for arg in args]
    try:
        made = type(cls(*reals))  # `OSError(2, ...)` is a `FileNotFoundError`
    except (TypeError, AttributeError, ValueError):
        raise Unmodelled(name_of(cls)) from None
    return m.allocate(type_for(made, "object"), Fields({}))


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


def as_raised(m: Machine, value: Value) -> Value:
    def one(value: Value) -> Value:
        cls = namespace.real_class(value)
        if cls is not None and issubclass(cls, BaseException):
            return calls.call(m, value, (), {})
        if class_of(value) is not None and not is_exception(value):
            m.fail("TypeError")
        return m.unknown(str(value.payload)) if isinstance(value, Named) else value

    return m.split(value, one)
