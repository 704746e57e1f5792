"""Logging. No test checks the log, but a call may still run the user's code, or raise.

Whether a record is formatted depends on how logging is set up, and pytest fails a test whose record
cannot be formatted. So a row goes on past a call only if it makes no difference.
"""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from covanalyze.ir.data import Cause
from covanalyze.ir.types import NONE
from covanalyze.languages.common.logs import reachable, trial
from covanalyze.languages.python.library import comparing, formatting
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import Named, class_of, owns, scalar, tuple_from
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Entries
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Mock, Ref, Str, Unmodelled, Value

_LOGGER = Named("logging.Logger()")
_OFF_BY_DEFAULT = ("debug", "info")
_LEVELS = ("critical", "error", "exception", "log", "warn", "warning", *_OFF_BY_DEFAULT)
_KEYWORDS = {"exc_info", "extra", "stack_info", "stacklevel"}


@model("logging.getLogger", split=0)
def _get_logger(m: Machine, name: Value = NULL) -> Value:
    return _LOGGER


def _holds_own_object(m: Machine, values: Sequence[Value]) -> bool:
    """Whether turning them into text may run the user's code."""
    return any(not owns(each) and not isinstance(each, Mock) for each in reachable(m, values))


@cache
def _record_fields() -> set[str]:
    """`extra` may not replace these. Python 3.12 added `taskName`."""
    import logging

    return {*vars(logging.makeLogRecord({})), "asctime", "message", "taskName"}


def _has_usable_extra(m: Machine, extra: Value) -> bool:
    cell = m.state.cell(extra) if isinstance(extra, Ref) else None
    if not isinstance(cell, Entries):
        return extra is NULL
    return all(scalar(each.key) not in _record_fields() for each in cell.entries)


def _format(m: Machine, message: Value, args: Sequence[Value]) -> Value:
    """As `LogRecord.getMessage` does."""
    template = formatting.to_str(m, message)
    if not args or not isinstance(template, Str):
        return template
    by_key = len(args) == 1 and class_of(args[0]) is dict
    return formatting.percent(m, template, args[0] if by_key else tuple_from(*args))


def _check_record(
    m: Machine, level: str, args: Sequence[Value], named: Mapping[str, Value]
) -> None:
    """Format the record on the side, and stop the row if that changes anything or may fail."""
    may_be_on = level not in _OFF_BY_DEFAULT or any(
        objects(m).mentions(m, word) for word in ("setLevel", "basicConfig", "dictConfig")
    )
    if level == "log":
        args = args[1:] if args and class_of(args[0]) is int else ()
    usable = named.keys() <= _KEYWORDS and _has_usable_extra(m, named.get("extra", NULL))
    fails, is_own = not usable, _holds_own_object(m, args)
    catching, m.catching = m.catching, []
    with trial(m):
        try:
            changes = not args or not _format(m, args[0], args[1:])
        except PathEnded:  # it raised, or came to a side effect
            fails, changes = True, not m.throws
        except (Unsure, Unmodelled):
            changes = is_own
        finally:
            m.catching = catching
    if changes or (fails and may_be_on):
        what = "a log message whose text has a side effect" if args and changes else ""
        raise Unsure(Cause("unmodelled", what or "a log call that may fail", m.line))


def _log(level: str, m: Machine, /, *args: Value, **named: Value) -> None:
    m.effect()
    values = [*args, *named.values()]
    if m.proving:  # a handler or a filter may raise anything
        plain = all(map(comparing.is_scalar, values))
        m.unknown("logging", [tuple_from(), *values], NONE, pure=plain)
    elif m.concrete:
        _check_record(m, level, args, named)


for _level in _LEVELS:
    model(f"logging.{_level}", f"{_LOGGER.payload}.{_level}", split=0)(partial(_log, _level))
