"""Running a function on one row's inputs. This run alone decides its route and its result."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from covanalyze.ir.data import Cause, Datum, Given, Inputs, Outcome
from covanalyze.ir.program import Class, Function
from covanalyze.ir.types import Type
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.modes import behaviour
from covanalyze.symbolic.modes.entry import Precondition, run_body, start
from covanalyze.symbolic.modes.loading import RowSupplier, load
from covanalyze.symbolic.modes.simplest import NoValue, made_by
from covanalyze.symbolic.refinement import Findings, Lessons, Source
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import (
    Ref,
    Unmodelled,
    Value,
)


@dataclass
class Run:
    """`inputs` has just the givens that the run used. `outcome` is None if it makes no row: the
    arguments could not be built, a precondition failed, or the run did not end in its budget."""

    inputs: Inputs
    outcome: Outcome | None
    trace: Trace
    steps: int
    hints: Sequence[tuple[object, object]]
    # Fields of the arguments that it read, by parameter and name, with the value that each had.
    fields_read: dict[tuple[str, str], Datum | None]
    # Whether it ended before the function did, on something unknown.
    stopped: bool = False
    called: Sequence[Function] = ()
    explored: Set[tuple[object, object]] = frozenset()
    # Whether it stopped at a global that the row may not set. A real run can read that as it is.
    wants_global: bool = False
    initialized: Sequence[Class] = ()
    followed: Mapping[str, bool] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
    # See `RowSupplier.asked`.
    asked: Sequence[Given] = ()
    # What each argument held on entry.
    before: Mapping[str, behaviour.Parts] = field(default_factory=dict)


def run(
    language: Semantics,
    function: Function,
    inputs: Inputs,
    limits: Limits,
    preconditions: Sequence[Precondition] = (),
    add_givens: bool = True,
    lessons: Lessons | None = None,
    supplier: RowSupplier | None = None,
) -> Run:
    """With `add_givens`, whatever else the run turns out to need gets its simplest value."""
    supplier = supplier or RowSupplier(dict(inputs.given), add_givens, lessons)
    m = Interpreter(language, "concrete", limits, supplier)
    return run_on(m, function, inputs, preconditions, supplier)


def run_on(
    m: Machine,
    function: Function,
    inputs: Inputs,
    preconditions: Sequence[Precondition],
    supplier: RowSupplier,
) -> Run:
    result = Run(inputs, None, m.trace, 0, (), {}, findings=m.findings)
    validator = m.language.validator(function)
    try:
        arguments = load_arguments(m, function, inputs, supplier)
        if validator:
            validator.judge_arguments(m, arguments)
        start(m, function, arguments, preconditions)
        before = {name: behaviour.parts(m, value) for name, value in arguments.items()}
        result.before = before
        m.fields_used.clear()
        m.printed.clear()
        try:
            run_body(m, function)
            result.outcome = behaviour.outcome(m, function, arguments, before, supplier)
        except Unsure as unsure:
            result.outcome = Outcome("unknown", cause=unsure.cause, harmless=False)
            result.stopped = True
            m.findings.blame_unknown(
                m.operands, m.state, unsure.cause if supplier.is_open else None
            )
        if dropped := _dropped(m, arguments):
            result.outcome, result.stopped = None, False
            raise Unsure(Cause("unmodelled", f"the finalizer of {dropped.type.name}", m.line))
        for name, value in arguments.items():
            used = [part for ref, part in m.fields_used if ref is value]
            result.fields_read |= {(name, part): before[name].get(part) for part in used}
    except (PathEnded, Unsure, Unmodelled, Exhausted) as stop:
        m.trace.gap = stop.cause if isinstance(stop, Unsure) else None
        if not m.started and isinstance(stop, Unsure | Unmodelled):
            m.findings.blame_unknown(m.operands, m.state)
    if validator:
        validator.judge_stubs(m)
    result.inputs = Inputs(inputs.arguments, tuple(supplier.used.items()))
    result.wants_global = supplier.wants_global and result.stopped
    result.asked = supplier.asked
    result.steps, result.hints = m.steps, list(m.hints)
    result.called, result.explored = list(m.called), m.explored
    result.initialized, result.followed = list(m.initialized), m.followed
    return result


def trial(
    language: Semantics, type: Type, factory: Function, lessons: Lessons | None = None
) -> Run:
    """A run of the factory on its simplest arguments."""
    try:
        inputs = Inputs(made_by(type, factory, 0).items)
    except NoValue:
        return Run(Inputs(()), None, Trace(), 0, (), {})
    return run(language, factory, inputs, Limits(), lessons=lessons)


def load_arguments(
    m: Machine, function: Function, inputs: Inputs, supplier: RowSupplier
) -> dict[str, Value]:
    arguments = {}
    for index, (each, datum) in enumerate(zip(function.parameters, inputs.arguments, strict=True)):
        source = Source(index, (), each.name, datum, each.type, each.role == "receiver")
        arguments[each.name] = load(m, datum, each.name, each, source)
    for given, datum in inputs.given:
        if given.kind == "alias" and isinstance(arguments[given.target[1]], Ref):
            arguments[given.target[0]] = arguments[given.target[1]]
            supplier.used[given] = datum
        elif given.kind == "field" and isinstance(owner := arguments[given.target[0]], Ref):
            source = Source(given, (), given.name, datum, given.type)
            m.set_field(owner, given.target[1], load(m, datum, given.name, None, source))
            supplier.used[given] = datum
    return arguments


def _dropped(m: Machine, arguments: dict[str, Value]) -> Value | None:
    """An object with a finalizer that the test no longer holds. That may have run in the middle of
    the call, so not even the route is known."""
    if not m.finalizable:
        return None
    m.unknowns.escape([*arguments.values(), *m.variables.values()])
    m.unknowns.escape(way.value for way in m.trace.exits)
    return next((each for each in m.finalizable if each not in m.unknowns.escaped), None)
