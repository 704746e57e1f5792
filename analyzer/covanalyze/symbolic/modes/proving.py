"""Running a function on every input at once, leaving no real execution out."""

from collections.abc import Sequence

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function, Parameter
from covanalyze.symbolic import terms
from covanalyze.symbolic.control import running
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.modes.entry import Precondition, run_body, start
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import Value


def run(
    language: Semantics,
    function: Function,
    limits: Limits,
    preconditions: Sequence[Precondition] = (),
) -> Trace:
    """What the trace rules out is impossible, unless it has a `gap`."""
    return run_on(Interpreter(language, "prove", limits), function, preconditions)


def run_on(m: Machine, function: Function, preconditions: Sequence[Precondition]) -> Trace:
    try:
        start(
            m, function, {each.name: _any(m, each) for each in function.parameters}, preconditions
        )
        run_body(m, function)
    except PathEnded:  # the preconditions allow nothing
        pass
    except Exhausted:
        m.trace.gap = Cause("time", "", function.span.line)
    return m.trace


def _any(m: Machine, parameter: Parameter) -> Value:
    """A default need not be of the declared type, as in `limit: int = None`."""
    value, default = m.unknowns.fresh(parameter.type, parameter.name), parameter.default
    if default is None:
        return value
    left_out = terms.bool_var(f"{parameter.name}.default")
    value = m.branch(left_out, lambda: running.evaluate(m, default), lambda: value)
    m.unknowns.escape([value])
    return value
