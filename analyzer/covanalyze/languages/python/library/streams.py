"""The standard streams, warnings, and leaving the program."""

from covanalyze.ir.types import NONE
from covanalyze.languages.python.library import calls, comparing, formatting, namespace
from covanalyze.languages.python.library.effects import EARLY_STDOUT
from covanalyze.languages.python.library.kinds import class_of, integer, string, tuple_from
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Str, Unmodelled, Value

# No test checks what is written to these.
_UNCHECKED = ("sys.stderr", EARLY_STDOUT)


def _may_fail(m: Machine) -> None:
    """The reader of a standard stream may have gone, and its encoding may lack a character."""
    if m.proving and m.catching:
        errors = "BrokenPipeError", "BlockingIOError", "OSError", "UnicodeEncodeError"
        m.unknown("writing to a standard stream", [tuple_from()], NONE, errors, pure=True)


@model("print", split=0)
def _print(
    m: Machine,
    /,
    *values: Value,
    sep: Value = NULL,
    end: Value = NULL,
    file: Value = NULL,
    flush: Value = NULL,
) -> None:
    if not all(mark is NULL or class_of(mark) is str for mark in (sep, end)):
        raise Unmodelled("print()")
    to_stream = file is NULL or namespace.dotted_name(file) in ("sys.stdout", *_UNCHECKED)
    if not to_stream and (class_of(file) is None or flush is not NULL):
        raise Unmodelled("print() to a file")
    if to_stream and not m.concrete and all(map(comparing.is_scalar, values)) and not m.proving:
        m.effect()
        return
    parts = [part for value in values for part in (sep, formatting.to_str(m, value))][1:]
    parts = [string(" ") if part is NULL else part for part in parts]
    line = formatting.join_text(m, *parts, string("\n") if end is NULL else end)
    if not to_stream:
        calls.call_method(m, file, "write", [line], {})
        return
    _may_fail(m)
    if namespace.dotted_name(file) in _UNCHECKED:
        m.effect()
    else:
        m.split(
            line, lambda one: m.print(one if isinstance(one, Str) else text.opened(m, string("")))
        )


@model("sys.stdout.write")
def _write(m: Machine, line: Value, /) -> Value:
    if not isinstance(line, Str) or class_of(line) is not str:
        raise Unmodelled("write()")
    _may_fail(m)
    m.print(line)
    return integer(line.length)


@model(*(f"{stream}.write" for stream in _UNCHECKED))
def _write_unchecked(m: Machine, line: Value, /) -> Value:
    if not isinstance(line, Str) or class_of(line) is not str:
        raise Unmodelled("write()")
    _flush(m)
    return integer(line.length)


@model(*(f"{stream}.flush" for stream in ("sys.stdout", *_UNCHECKED)))
def _flush(m: Machine, /) -> None:
    _may_fail(m)
    m.effect()


@model("sys.audit", split=0)
def _audit(m: Machine, event: Value, /, *args: Value) -> None:
    if m.proving:  # a hook may refuse the event
        m.unknown("sys.audit()", [tuple_from()], NONE, pure=True)


@model("warnings.warn", split=0)
def _warn(m: Machine, /, *args: Value, **named: Value) -> None:
    m.effect()
    if m.proving:  # a filter can turn any warning into an error
        m.unknown("warnings.warn()", [tuple_from()], NONE, pure=True)


@model("sys.exit", "exit", "quit")
def _exit(m: Machine, /, *status: Value) -> None:
    if len(status) > 1 or not all(map(comparing.is_scalar, status)):
        raise Unmodelled("sys.exit()")
    status = () if NULL in status else status
    m.throw(calls.call(m, namespace.named_class(SystemExit), status, {}), implicit=False)
