"""Nested functions whose decisions are goals of the function that holds them.

A row or a search records such a closure whenever it really runs. A proof cannot tell when that is:
the closure may escape, and run later, often or never. So where it is defined, the proof records one
*arbitrary call*, which stands for them all as a loop's arbitrary iteration does for its later ones.
"""

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY
from covanalyze.symbolic import terms
from covanalyze.symbolic.control import calls, running
from covanalyze.symbolic.control.loops import ARBITRARY
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import TRUE, Value


def define(m: Machine, node: ir.Nested) -> Value:
    held = m.state.locals
    captured = {each.name: held[each.name] for each in node.captured if each.name in held}
    values = [running.evaluate(m, each) for each in node.args]
    if m.recording and m.proving:
        _arbitrary_call(m, node, captured, values)
    elif m.recording:
        captured[calls.RECORDED] = TRUE
    made: Value = node.make(m, captured, *values)
    return made


def _arbitrary_call(
    m: Machine, node: ir.Nested, captured: dict[str, Value], values: list[Value]
) -> None:
    """Run the body on any arguments, after any change to what it can reach. Only the trace keeps a
    mark of it. Annotations are not relied on: the calls are the enclosing code's own business."""
    trace, unknowns = m.trace, m.unknowns
    saved = m.state, m.throws, m.context, m.summary, m.line
    effects = trace.has_effects, trace.reaches_outside
    escaped, accesses, finalizable = set(unknowns.escaped), len(m.accesses), len(m.finalizable)
    cause = Cause("unmodelled", f"the calls of {node.function.name}", m.line)
    m.state, m.throws = m.state.fork(terms.bool_var(unknowns.name())), []
    m.context = ((calls.NESTED, ARBITRARY),)
    if m.summary is None:
        m.summary = m.state.path.guard
    trace.repeats[m.summary] = True
    try:
        unknowns.escape([*captured.values(), *values])
        unknowns.havoc_escaped(cause)
        m.state.locals = captured | {
            name: unknowns.fresh(ANY, unknowns.name(cause)) for name in node.function.locals_in
        }
        if node.any_call:
            m.state.locals |= node.any_call(m, cause, *values)
        calls.returns_of(m, lambda: running.execute(m, node.function.body))
    finally:
        m.state, m.throws, m.context, m.summary, m.line = saved
        trace.has_effects, trace.reaches_outside = effects
        del m.accesses[accesses:], m.finalizable[finalizable:]
        for ref in [each for each in unknowns.escaped if not (each.external or each in escaped)]:
            del unknowns.escaped[ref]
