"""Logging. What is logged is no part of a row, but a logger may run code and may throw.

Whether it calls a supplier or an argument's `toString` depends on how logging is configured. A row
goes on only if that makes no difference.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.common.logs import reachable, trial
from covanalyze.languages.java import library
from covanalyze.languages.java.library.kinds import Held
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.semantics import objects, unknowns
from covanalyze.languages.java.semantics.closures import Closure
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.semantics.stubs import Stub
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.outside import MadeCall
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Opaque, Ref, Str, Value, options

_WHAT = "what logging may call"
_LEVEL = "the log level"
LEVEL_QUERY = re.compile(r"is\w*Enabled(For)?|isLoggable")


def logger(type: StaticType) -> OpModel:
    """A call that gives a logger. Making one loads the configuration, which may fail."""
    made = Held(Type("object", type.simple, cls=type.cls))

    def get(m: Machine, *arguments: Value) -> Value:
        _may_raise(m)
        return made

    return get


def message(logger_class: str) -> OpModel:
    """A call that logs. It takes the logger, then the arguments."""
    # The JDK's loggers write to standard error. Others may write to standard output.
    may_print = not logger_class.startswith("java.")

    def log(m: Machine, this: Value, *arguments: Value) -> Value:
        if m.proving or not isinstance(this, Opaque):  # one that is injected may be missing
            objects.non_null(m, this)
        if isinstance(this, Ref) and is_own_class(this.type.cls):
            return unknowns.unknown_call("a logger of the project's own")(m, this, *arguments)
        if m.proving and not all(_is_plain(one) for it in arguments for _, one in options(it)):
            m.unknown(_WHAT, arguments)
        _may_raise(m)
        if m.concrete:
            _try_callbacks(m, arguments)
            if may_print:
                m.printed.append(Str(library.STRING, 0, name="what is logged"))
        return NULL

    return log


def is_own_class(cls: object) -> bool:
    return isinstance(cls, UserClass) and not cls.compiled


def _may_raise(m: Machine) -> None:
    """An exception that nothing here can catch leads to no goal."""
    if m.proving and m.catching:
        m.may_raise(m.unknowns.number(), Cause("unmodelled", "a failure of logging", m.line))


def _is_plain(value: Value) -> bool:
    level = isinstance(value, Held) and not value.values
    return level or value is NULL or isinstance(value, Bool | Int | Float | Str)


def _own_code(m: Machine, values: Sequence[Value], deep: bool) -> Iterator[Value]:
    """The lambdas and the project's objects among the values and inside them. Unless `deep`, only
    inside arrays and the library's objects."""
    return filter(_is_own, reachable(m, values, lambda value: deep or not _is_own(value)))


def _is_own(value: Value) -> bool:
    instance = is_own_class(value.type.cls) and isinstance(value, Ref)
    return instance or isinstance(value, Closure)


def _try_callbacks(m: Machine, arguments: Sequence[Value]) -> None:
    """Loggers catch what the `toString` of a format's argument throws, and nothing else."""
    for value in _own_code(m, arguments, deep=False):
        supplier = isinstance(value, Closure) and not value.takes
        try:
            harmless = _leaves_no_trace(
                m, value, may_throw=not supplier and value is not arguments[0]
            )
        except Unsure:
            harmless = not supplier and _is_quiet(m, value)
        if not (harmless or (not supplier and _only_asks_mocks(m, value))):
            raise Unsure(Cause("unmodelled", _WHAT, m.line))


def _show(m: Machine, value: Value) -> None:
    if not isinstance(value, Closure):
        library.to_text(m, value)
    elif not value.takes:
        _try_callbacks(m, [NULL, value.call(m, ())])


def _leaves_no_trace(m: Machine, value: Value, may_throw: bool) -> bool:
    """Whether turning it into text has no side effect."""
    causes = dict(m.trace.causes)
    with trial(m):
        try:
            _show(m, value)
        except PathEnded:
            return may_throw and bool(m.throws)
        finally:
            m.trace.causes = causes
    return True


def _only_asks_mocks(m: Machine, value: Value) -> bool:
    """Whether its `toString` returns, and does no more than call getters of mocks.

    The row then stubs those, as it does for `guarded` code. Each always gives the same result.
    """
    if m.speculating is not None:
        return False
    saved, unchanged = (m.state, m.throws, m.catching), _watch(m)
    m.state, m.throws, m.catching = m.state.fork(), [], []
    try:
        with unrecorded(m), _getters_only(m, _WHAT):
            _show(m, value)
        return unchanged()
    except (PathEnded, Unsure):
        return False
    finally:
        m.state, m.throws, m.catching = saved


def _is_quiet(m: Machine, value: Value) -> bool:
    """Whether the source shows that its `toString` assigns no field and does no harm."""
    held = [each.type.cls for each in _own_code(m, [value], deep=True)]
    own = [cls for cls in held if isinstance(cls, UserClass)]
    reach = ReachableCode(
        created=own, handed=[OBJECT.name, "java.lang.Throwable"], initializes=False
    )
    return not (reach.harm or reach.stored)


def guarded(body: Function) -> OpModel:
    """Code that runs only if a log level is on. A row must come out the same either way."""

    def run(m: Machine) -> Value:
        held = dict(m.state.locals)
        if m.proving:
            is_on = m.unknown_truth(m.unknowns.number(), Cause("unmodelled", _LEVEL, m.line))
            return m.branch(is_on, lambda: m.call(body, (), held))
        if not m.concrete:
            return NULL
        unchanged = _watch(m)
        try:
            with _getters_only(m, _LEVEL):
                m.call(body, (), held)
        except PathEnded:
            raise Unsure(Cause("unmodelled", _LEVEL, m.line)) from None
        if not unchanged():
            raise Unsure(Cause("unmodelled", _LEVEL, m.line))
        return NULL

    return run


def _watch(m: Machine) -> Callable[[], bool]:
    """Later tells whether the run has since left older objects alone, and printed nothing."""
    before, newest, printed = dict(m.state.heap), m.unknowns.number(), len(m.printed)

    def is_unchanged() -> bool:
        cells = m.state.heap.items()
        is_changed = any(it.serial < newest and before.get(it) is not cell for it, cell in cells)
        has_printed = any(each.text for each in m.printed[printed:])
        return not (is_changed or has_printed)

    return is_unchanged


@contextmanager
def _getters_only(m: Machine, what: str) -> Iterator[None]:
    """Stops the run before any other stub is called, since a test would verify that call."""
    outer = m.on_stub_call

    def check(call: MadeCall) -> None:
        if not _only_asks(call):
            m.stub_calls.pop()
            raise Unsure(Cause("unmodelled", what, m.line))
        if outer:
            outer(call)

    m.on_stub_call = check
    try:
        yield
    finally:
        m.on_stub_call = outer


def _only_asks(call: MadeCall) -> bool:
    """No test verifies such a call."""
    return isinstance(call.target, Stub) and call.target.is_query and not call.args


def context(m: Machine, *arguments: Value) -> Value:
    """A call that only sets what later messages carry, such as `MDC.put`. It refuses a null key."""
    if m.proving or arguments[:1] == (NULL,):
        return m.unknown(_WHAT, arguments)
    return NULL
