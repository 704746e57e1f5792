"""Asking the solver for the arguments of a whole walk, from the constructor on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from covanalyze.criteria.options import Options
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Function, Parameter
from covanalyze.solver.session import Solver
from covanalyze.states.classes.target import ClassUnderTest, Turn
from covanalyze.suite.pool import Grade, Pool
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.subject import Subject
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Limits, Machine, Supplier
from covanalyze.symbolic.modes import finding
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import Ref, Value, options

_LIMITS = Limits(steps=40_000, unroll=4, callee_unroll=4, depth=16)
_SIZES = finding.Sizes(text=12, items=2)
_SHRINKING_STEPS = 15_000
_NO_HURRY = Options(timeout=86_400)  # work is budgeted in steps, so that results repeat
# No source text holds a null character, so this marks the step that a name belongs to.
_STEP_MARK = re.compile("\0([0-9]+)\0")


class SolvedWalk(NamedTuple):
    """The inputs of the constructor, and of each call."""

    start: Inputs
    calls: Sequence[Inputs]


def _endings(
    m: Machine, method: Function, arguments: Sequence[Value]
) -> list[tuple[State, Value | None]]:
    """Call the method, and give each path that comes out with what it raises, if it does."""
    returned: list[tuple[State, Value]] = []
    outer, m.throws = m.throws, []
    try:
        m.arrive(partial(m.call, method, arguments), returned)
        return [*((state, None) for state, _ in returned), *m.throws]
    finally:
        m.throws = outer


class _StepSupplier:
    """Keeps the givens of one step apart from those of the others."""

    def __init__(self, supplier: Supplier, step: int) -> None:
        self._supplier, self._step = supplier, step

    def given(self, m: Machine, given: Given) -> Value:
        return self._supplier.given(m, replace(given, name=f"{given.name}\0{self._step}\0"))

    def stubs(self, name: str) -> bool:
        return self._supplier.stubs(name)

    @property
    def is_open(self) -> bool:
        return self._supplier.is_open


class _Walk(Function):
    """A function that returns just for the inputs with which the object takes these turns."""

    def __init__(self, target: ClassUnderTest, initial: str, turns: Sequence[Turn]) -> None:
        self.name = target.name
        self._target, self._initial, self._turns = target, initial, turns
        self._own = [target.methods[turn.event].parameters[1:] for turn in turns]
        self.parameters = [Parameter(target.receiver.name, target.receiver.type, "receiver")] + [
            replace(each, name=f"{each.name}\0{step}\0")
            for step, parameters in enumerate(self._own)
            for each in parameters
        ]
        self.returns = None
        self.body = (ir.Op(self._run, tuple(ir.Load(each.name) for each in self.parameters), 0),)

    def _run(self, m: Machine, receiver: Value, *arguments: Value) -> None:
        m.split(receiver, partial(self._take_all, m, arguments))

    def _take_all(self, m: Machine, arguments: Sequence[Value], receiver: Value) -> None:
        assert isinstance(receiver, Ref) and m.supplier is not None
        supplier, rest = m.supplier, iter(arguments)
        m.assume(self._target.holds(m, receiver, self._initial))
        try:
            for step, turn in enumerate(self._turns):
                m.supplier, m.variables = _StepSupplier(supplier, step), {}
                self._take(m, turn, [receiver, *islice(rest, len(self._own[step]))])
                m.assume(self._target.holds(m, receiver, turn.target))
        finally:
            m.supplier, m.variables = supplier, {}

    def _take(self, m: Machine, turn: Turn, arguments: list[Value]) -> None:
        kept = []
        for state, thrown in _endings(m, self._target.methods[turn.event], arguments):
            errors = [(True, None)] if thrown is None else options(thrown)
            fits = terms.any_of(
                guard for guard, error in errors if (error and error.type.name) == turn.error
            )
            if fits is not False:
                kept.append((state.fork(fits), arguments[0]))
        m.resume(kept)

    def plan(self, inputs: Inputs) -> SolvedWalk:
        givens: dict[int | None, list[tuple[Given, Datum]]] = {}
        for given, datum in inputs.given:
            marks = _STEP_MARK.findall(given.name)
            plain = replace(given, name=_STEP_MARK.sub("", given.name))
            givens.setdefault(int(marks[-1]) if marks else None, []).append((plain, datum))
        rest = iter(inputs.arguments[1:])
        calls = [
            Inputs(tuple(islice(rest, len(own))), tuple(givens.get(step, ())))
            for step, own in enumerate(self._own)
        ]
        return SolvedWalk(Inputs(inputs.arguments[:1], tuple(givens.get(None, ()))), calls)


def solve(
    target: ClassUnderTest, initial: str, turns: Sequence[Turn]
) -> tuple[SolvedWalk | None, int]:
    """Simple inputs for the walk, and the steps that it took. Finding none proves nothing."""
    walk = _Walk(target, initial, turns)
    try:
        found = finding.run(target.language, walk, _LIMITS, _SIZES)
        return _solved(walk, target, found) if found.complete else None, found.steps
    except RecursionError:
        return None, _LIMITS.steps


def _solved(walk: _Walk, target: ClassUnderTest, found: finding.BoundedRun) -> SolvedWalk | None:
    solver, wanted = Solver(), found.trace.finished
    answer = solver.check([wanted, terms.all_of(found.modest)], want="model")
    if answer.unsat:
        answer = solver.check([wanted], want="model")
    if answer.guess is None:
        return None
    pool = Pool(Subject(target.language, walk, _NO_HURRY))
    row = pool.evaluate(found.inputs(answer.guess))
    if row is None or row.grade != Grade.CLEAN:
        return None
    return walk.plan(shrink(walk, pool, row, lambda _: True, _SHRINKING_STEPS).inputs)
