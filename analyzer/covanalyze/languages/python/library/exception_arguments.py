"""Calling an exception's class: the fields and the message that its arguments give it."""

import inspect
from collections.abc import Sequence

from covanalyze.languages.python.library import bridge, formatting
from covanalyze.languages.python.library.exceptions import is_exception
from covanalyze.languages.python.library.kinds import (
    MISSING,
    class_of,
    name_of,
    scalar,
    string,
    tuple_from,
    type_for,
)
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Str, Unmodelled, Value


def exception_fields(m: Machine, base: type, args: Sequence[Value]) -> dict[str, Value]:
    fields: dict[str, Value] = {"args": tuple_from(*args)}
    if issubclass(base, StopIteration | SystemExit) and len(args) < 2:
        fields["value" if issubclass(base, StopIteration) else "code"] = args[0] if args else NULL
    shown_by = next(cls for cls in base.__mro__ if "__str__" in vars(cls))
    plainly = shown_by in (BaseException, OSError, ImportError, SyntaxError)
    if not args and plainly and shown_by is not SyntaxError:
        fields["$message"] = string("")
    elif len(args) == 1 and plainly and isinstance(args[0], Str) and class_of(args[0]) is str:
        fields["$message"] = args[0]
    elif len(args) == 1 and is_exception(args[0]) and plainly:
        assert isinstance(args[0], Ref)
        if message := m.read(args[0], Fields).known.get("$message"):
            fields["$message"] = message
    elif m.concrete and args and all(scalar(arg) is not MISSING for arg in args):
        shown = fields["args"] if len(args) > 1 else args[0]
        if shown_by is BaseException:
            fields["$message"] = formatting.to_str(m, shown)
        elif shown_by is KeyError:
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
