"""Following a call: the callee's locals, the stack, and whether its route is recorded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import NONE
from covanalyze.symbolic.control.running import execute
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.trace import Context
from covanalyze.symbolic.values import Value

RETURN = ("return", "")
# A closure captures this local too if its decisions are goals of the run that made it.
RECORDED = "$recorded"
# The first label of the context inside such a closure.
NESTED = "$nested"
# The first label of the context inside `Limits.callee`. Its number tells one call from the next.
CALLEE = "$callee"


def returns_of(m: Machine, action: Callable[[], Value | None]) -> list[Arrival]:
    """Run `action` as a body. Gives the paths that return."""
    outer, m.jumps = m.jumps, {}
    try:
        ends: list[Arrival] = []
        m.arrive(action, ends)
        return m.jumps.get(RETURN, []) + ends
    finally:
        m.jumps = outer


def call(
    m: Machine, function: Function, arguments: Sequence[Value], captured: dict[str, Value]
) -> Value:
    m.spend(2)
    try:
        body = function.body
    except Unsupported as error:
        m.trace.reaches_outside = True
        return m.unknown(f"{function.name}: {error.what}", [*arguments, *captured.values()])
    repeats = 0 if m.concrete else m.stack.count(function)
    if len(m.stack) > m.limits.depth or repeats > m.limits.callee_unroll:
        if m.mode == "find":
            m.trace.gap = Cause("loop", function.name, m.line)
            raise PathEnded
        m.trace.reaches_outside |= not repeats
        reached = [*arguments, *captured.values()]
        return m.unknown(f"{function.name}()", reached, function.returns or NONE)
    held = captured | dict(zip(function.locals_in, arguments, strict=True))
    return activate(m, function, held, partial(execute, m, body))


def _may_record(m: Machine) -> bool:
    """A proof records no call: it has allowed for every call of a closure where that is defined."""
    return not (m.proving or m.speculating is not None or m.trace.exits or m.unfaithful)


@contextmanager
def unrecorded(m: Machine) -> Iterator[None]:
    """For a model that gets the real result by other calls back than the real library makes, such
    as a tree's comparisons. What those calls decide covers no goal."""
    outer, m.unfaithful = m.unfaithful, True
    try:
        yield
    finally:
        m.unfaithful = outer


def record_from_here(m: Machine) -> None:
    """Record the rest of this activation as a closure's. This is for a body that has to look at
    its receiver to learn that it belongs to the function under analysis."""
    if _may_record(m):
        m.recording, m.context = True, ((NESTED, 0),)


def _recorded_in(m: Machine, function: Function, held: dict[str, Value]) -> Context | None:
    """The context in which this activation's route is recorded, if it is."""
    if not _may_record(m):
        return None
    if RECORDED in held:
        return ((NESTED, 0),)
    if function is m.limits.callee and m.started and function not in m.stack:
        return ((CALLEE, len(m.trace.evaluations)),)
    if not m.stack or function is not m.stack[0].decorated or function in m.stack:
        return None
    # Its own goals and lower bounds are about one run of the body in each row.
    if m.trace.visits and m.limits.callee is None:
        raise PathEnded
    return ()


def activate(
    m: Machine, function: Function, held: dict[str, Value], action: Callable[[], Value | None]
) -> Value:
    """Run `action` as the function's body, with `held` as its locals."""
    caller, thrown = m.state.locals, len(m.throws)
    outer = m.recording, m.context, m.line
    context = _recorded_in(m, function, held)
    m.state.locals, m.recording = held, context is not None
    if context is not None:
        m.context = context
    m.called[function] = None
    m.stack.append(function)
    try:
        returns = returns_of(m, action)
    finally:
        m.stack.pop()
        m.recording, m.context, m.line = outer
    if function is m.limits.callee and context is not None:
        m.trace.callee_returned = len(m.trace.evaluations) if returns else None
    for state, _ in m.throws[thrown:]:
        state.locals = caller.copy() if m.catching else {}
    for state, _ in returns:
        state.locals = {}
    value = m.resume(returns)
    m.state.locals = caller
    if m.finalizable:
        m.interfere("a finalizer")
    return value


def is_nested(context: Context) -> bool:
    """Whether it lies in a closure of the function under analysis."""
    return bool(context) and context[0][0] == NESTED
