"""Running loops: unrolled first, and in a proof then summed up by one arbitrary iteration."""

from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.symbolic import terms
from covanalyze.symbolic.control import calls, concurrency, handlers, running
from covanalyze.symbolic.control.repetition import RepetitionWatch
from covanalyze.symbolic.control.widening import Widening
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import NULL, Value

# A loop whose test keeps coming out true whatever the inputs is followed this far.
FIXED_ITERATIONS = 130
ARBITRARY = -1


def run(m: Machine, node: ir.Loop) -> Value:
    outer = m.context, m.summary
    exits: list[Arrival] = []
    try:
        _iterate(m, node, exits)
    except PathEnded:
        pass
    finally:
        m.context, m.summary = outer
    ends = m.jumps.pop(("break", node.label), [])
    if exits and node.orelse:
        m.resume(exits)
        exits = []
        m.arrive(partial(running.execute, m, node.orelse), exits)
    return m.resume(sorted(exits + ends, key=lambda arrival: arrival[0].path.depth))


def _test(m: Machine, node: ir.Loop, exits: list[Arrival]) -> BoolTerm:
    """Park the paths that leave, and go on with those that stay. Gives the test's value."""
    if node.test is None:
        return True
    value = running.truth(m, node.test)
    stays = m.settle(value)
    if stays is False:
        exits.append((m.state, NULL))
        raise PathEnded
    if stays is not True:
        exits.append((m.state.fork(terms.not_(stays)), NULL))
        m.assume(stays)
    return value


def _body(m: Machine, node: ir.Loop, begun: int) -> None:
    """`begun` is how many accesses the machine had made before this iteration's test."""
    m.spend(1)
    if m.recording and not calls.is_nested(m.context):
        m.trace.iterations[m.context] = m.state.path.guard
    ends: list[Arrival] = []
    m.arrive(partial(running.execute, m, node.body), ends)
    m.resume(m.jumps.pop(("continue", node.label), []) + ends)
    running.execute(m, node.step)
    if m.interruptible:
        handlers.interrupt(m)
    if m.proving:
        concurrency.between_iterations(m, node, m.accesses[begun:])


def _round(m: Machine, node: ir.Loop, exits: list[Arrival]) -> None:
    begun = len(m.accesses)
    _test(m, node, exits)
    _body(m, node, begun)


def _iterate(m: Machine, node: ir.Loop, exits: list[Arrival]) -> None:
    outer, entry = m.context, m.state.path
    unroll = m.limits.unroll if m.recording else m.limits.callee_unroll
    if any(iteration == ARBITRARY for _, iteration in outer):
        unroll = 0
    iteration = 0
    watch = RepetitionWatch() if m.concrete else None
    while True:
        if watch and watch.is_stuck(m.state, iteration):
            m.findings.is_endless = True
            raise Exhausted
        m.context = (*outer, (node.label, iteration))
        head = m.state.fork() if m.proving else m.state
        begun = len(m.accesses)
        tested = node.test_first or iteration > 0
        stays = _test(m, node, exits) if tested else True
        if tested and not m.concrete and iteration >= unroll:
            fixed = stays is True and (node.test is not None or m.state.path is entry)
            if not fixed or iteration >= FIXED_ITERATIONS:
                break
        _body(m, node, begun)
        iteration += 1
    cause = Cause("loop", "", node.line if len(m.stack) == 1 else m.line)
    if m.proving:
        head.path = m.state.path
        m.context = (*outer, (node.label, ARBITRARY))
        _arbitrary_iteration(m, node, head, cause, exits)
    else:
        m.trace.gap = cause


def _arbitrary_iteration(
    m: Machine, node: ir.Loop, head: State, cause: Cause, exits: list[Arrival]
) -> None:
    """Havoc what the loop writes, then run its test and body once.

    What it writes is found by trial: an iteration from the havocked state must change nothing that
    is not havocked already. That state then includes the state before every later iteration.
    """
    m.unknowns.name(cause)  # on record even if the loop writes nothing: it may never end
    widening = Widening(m, head, cause)
    saved = m.jumps, m.throws, m.recording
    m.recording = False
    try:
        while True:
            m.jumps, m.throws = {}, []
            start = widening.state()
            m.state = start.fork()
            try:
                _round(m, node, [])
            except PathEnded:
                break
            if not widening.include(start, m.state):
                break
    finally:
        m.jumps, m.throws, m.recording = saved
    m.state = widening.state()
    if m.summary is None:
        m.summary = m.state.path.guard
    _round(m, node, exits)
    if m.recording:
        repeats = m.trace.repeats
        repeats[m.summary] = terms.or_(repeats.get(m.summary, False), m.state.path.guard)
