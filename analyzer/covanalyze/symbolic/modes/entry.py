"""Entering the function under analysis, the same way in every mode."""

from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.ir.nodes import Expr
from covanalyze.ir.program import Function
from covanalyze.symbolic import terms
from covanalyze.symbolic.control import interpreter, running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.trace import Exit, Origin
from covanalyze.symbolic.values import Value, options


class Precondition(NamedTuple):
    text: str
    test: Expr


def start(
    m: Machine,
    function: Function,
    arguments: dict[str, Value],
    preconditions: Sequence[Precondition],
) -> None:
    """Bind the arguments, and keep only the paths on which they were built and are allowed."""
    m.stack.append(function)
    m.started = True
    m.line = function.span.line
    m.state.locals = dict(arguments)
    m.trace.arguments = list(arguments.values())
    for text, test in preconditions:
        holds = running.truth(m, test)
        m.trace.assumed.append((text, holds))
        m.assume(holds)
    m.throws.clear()
    m.trace.constants.clear()


def run_body(m: Machine, function: Function) -> None:
    """Run to the end, and record the ways out. A concrete run is left in its final state."""
    m.recording = True
    returns = interpreter.enter(m, function.body)
    m.recording = False
    m.trace.exits += [Exit(state.path.guard, value) for state, value in returns]
    m.trace.final += [state for state, _ in returns]
    for state, thrown in m.throws:
        for guard, error in options(thrown):
            origin = m.origins.get(error, Origin(m.line, False, False))
            m.trace.exits.append(Exit(terms.and_(state.path.guard, guard), error, origin))
            m.trace.final.append(state)
    for state, _ in returns + m.throws:
        m.state = state
