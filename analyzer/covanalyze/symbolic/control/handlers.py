"""Running `try`: handlers, `else` and `finally`."""

from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.symbolic.control import decisions, running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.values import NULL, Value


def run(m: Machine, node: ir.Try) -> Value:
    if not node.cleanup:
        return m.resume(_handled(m, node))
    outer_jumps, outer_throws = m.jumps, m.throws
    m.jumps, m.throws = {}, []
    m.catching.append(())
    try:
        ends = _handled(m, node)
        jumps, throws = m.jumps, m.throws
    finally:
        m.catching.pop()
        m.jumps, m.throws = outer_jumps, outer_throws
    for (kind, label), arrivals in jumps.items():
        passed = _clean_up(m, node, arrivals, kind + label)
        m.jumps.setdefault((kind, label), []).extend(passed)
    m.throws.extend(_clean_up(m, node, throws, "throw"))
    return m.resume(_clean_up(m, node, ends, "end"))


def _clean_up(m: Machine, node: ir.Try, arrivals: list[Arrival], way: str) -> list[Arrival]:
    """Run the `finally` block for paths that are all heading to one place."""
    if not arrivals:
        return []
    carried = m.resume(arrivals)
    outer, m.context = m.context, (*m.context, (way, 0))
    ends: list[Arrival] = []
    m.arrive(partial(running.execute, m, node.cleanup), ends)
    m.context = outer
    return [(state, carried) for state, _ in ends]


def _attempt(m: Machine, node: ir.Try) -> None:
    if not (node.interruptible and m.proving):
        running.execute(m, node.body)
        return
    outer, m.interruptible = m.interruptible, len(m.stack)
    try:
        interrupt(m)
        running.execute(m, node.body)
        interrupt(m)
    finally:
        m.interruptible = outer


def interrupt(m: Machine) -> None:
    """What any statement may raise. It strikes before each statement under the `try`, however
    deeply nested, and after each iteration of a callee's loop."""
    cause = Cause("unmodelled", "an interrupt, or a lack of memory, stack or a feature", m.line)
    m.may_raise(m.unknowns.number(), cause)


def _handled(m: Machine, node: ir.Try) -> list[Arrival]:
    """Run all but the `finally` block. Gives the paths that come out at the end."""
    passed: list[Arrival] = []
    outer, m.throws = m.throws, []
    waiting = {target: len(arrivals) for target, arrivals in m.jumps.items()}
    m.catching.append(tuple(name for handler in node.handlers for name in handler.names))
    try:
        m.arrive(partial(_attempt, m, node), passed)
        thrown = m.throws
    finally:
        m.catching.pop()
        m.throws = outer
    unhandled = passed + [
        arrival
        for target, arrivals in m.jumps.items()
        for arrival in arrivals[waiting.get(target, 0) :]
    ]
    caught = decisions.handlers_entered(m, node, thrown, unhandled)
    ends: list[Arrival] = []
    bodies = [node.orelse, *(handler.body for handler in node.handlers)]
    for arrivals, body in zip([passed, *caught], bodies, strict=True):
        if arrivals:
            m.resume(arrivals)
            m.arrive(partial(running.execute, m, body), ends)
    return [(state, NULL) for state, _ in ends[::-1]]
