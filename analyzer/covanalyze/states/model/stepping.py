"""Running a machine on concrete values, and choosing the data that an event needs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from covanalyze.solver.session import Solver
from covanalyze.states.design.results import Move, Step
from covanalyze.states.machines.expressions import (
    Expression,
    Symbolic,
    Value,
    conjunction,
    evaluate,
    integers,
    names,
    negation,
)
from covanalyze.states.machines.machine import EventParameter, StateMachine, Transition
from covanalyze.states.machines.naming import in_words
from covanalyze.symbolic import terms

Values = Mapping[str, Value]

_MOST_GUESSES = 128
SOLVER_WORK = 200  # what a call of the solver costs, in guesses


def rivals(machine: StateMachine, transition: Transition) -> list[Transition]:
    cell = machine.cell(transition.source, transition.event)
    return [other for other in cell if other is not transition]


def alone(machine: StateMachine, transition: Transition) -> Expression:
    """That this transition is enabled, and that nothing else in its cell is."""
    others = (negation(other.condition) for other in rivals(machine, transition))
    return conjunction([transition.condition, *others])


def data_of(machine: StateMachine, transition: Transition) -> tuple[EventParameter, ...]:
    """The data that the event needs in this state, whichever alternative it then takes."""
    cell = machine.cell(transition.source, transition.event)
    data = {datum.name: datum for each in cell for datum in each.data}
    return tuple(data[name] for name in sorted(data))


def updated(transition: Transition, values: Values, data: Values) -> dict[str, Symbolic]:
    """The variables after the step. Those left out of `values` stay out."""
    scope = {**values, **data}
    return {
        name: evaluate(transition.updates[name], scope) if name in transition.updates else value
        for name, value in values.items()
    }


def unknowns(data: Iterable[EventParameter], suffix: str = "") -> dict[str, Symbolic]:
    """A variable of the solver for each datum. Names are unique to the suffix."""
    return {
        datum.name: terms.bool_var(f"{datum.name}@{suffix}")
        if datum.boolean
        else terms.int_var(f"{datum.name}@{suffix}", datum.low, datum.high)
        for datum in data
    }


def replay(machine: StateMachine, moves: Iterable[Move]) -> tuple[Step, ...]:
    state, values = machine.initial, machine.variables
    steps = []
    for move in moves:
        transition, scope = move.transition, {**values, **move.data}
        if transition.source != state or evaluate(transition.condition, scope) is not True:
            raise AssertionError(f"{transition.arrow} cannot be taken from {state} with {scope}")
        ambiguous = any(evaluate(other.condition, scope) for other in rivals(machine, transition))
        state, values = transition.target, updated(transition, values, move.data)
        # An event keeps its parameters in states that read none of them.
        carried = machine.event_data[transition.event].items()
        data = {name: guesses(datum)[0] for name, datum in carried if not in_words(name)}
        data = dict(sorted({**data, **move.data}.items()))
        steps.append(Step(transition, data, machine.written(values), ambiguous))
    return tuple(steps)


class Chooser:
    """Finds simple values that satisfy a condition: by guessing if it can, else by the solver."""

    def __init__(self) -> None:
        self._solver = Solver()
        self.work = 0
        # Set once the solver has given no answer: from then on, None proves nothing.
        self.gave_up = False

    def choose(
        self, condition: Expression, data: Sequence[EventParameter], values: Values
    ) -> Values | None:
        self.work += 1
        free = unknowns(data)
        term = evaluate(condition, {**values, **free})
        if term is False:
            return None
        read = names(condition)
        near = [*integers(condition), *(values[name] for name in sorted(read & values.keys()))]
        options = [guesses(datum, near)[: None if datum.name in read else 1] for datum in data]
        if math.prod(map(len, options)) <= _MOST_GUESSES:
            for guess in product(*options):
                self.work += 1
                chosen = dict(zip(free, guess, strict=True))
                if evaluate(condition, {**values, **chosen}):
                    return chosen
            if all(datum.boolean or datum.name not in read for datum in data):
                return None
        found = self.solve([term], list(free.values()))
        return None if found is None else dict(zip(free, found, strict=True))

    def solve(self, facts: list[Symbolic], wanted: list[Symbolic]) -> list[Value] | None:
        """The wanted terms' values where the facts hold: small and positive, if they can be."""
        self.work += SOLVER_WORK
        answer = self._solver.check(facts)
        if not answer.sat:
            self.gave_up |= not answer.unsat
            return None
        for unknown in wanted:
            value = answer.model.value(unknown)
            ranges = [] if isinstance(value, bool) else [(1, 1), (0, 10), (0, 1000), (-1000, 0)]
            for low, high in ranges:
                narrower = [*facts, terms.between(low, unknown, high)]
                if not low <= value <= high:
                    self.work += SOLVER_WORK
                    attempt = self._solver.check(narrower, want="model")
                    if not attempt.sat:
                        continue
                    answer = attempt
                facts = narrower
                break
        return [answer.model.value(unknown) for unknown in wanted]


def guesses(datum: EventParameter, near: Iterable[int] = ()) -> list[Value]:
    """Likely values, simplest first. 1 comes before 0, which as an amount does nothing."""
    if datum.boolean:
        return [False, True]
    ends = [end for end in (datum.low, datum.high) if end is not None]
    values = {0, 1, *ends, *(value + offset for value in near for offset in (-1, 0, 1))}
    allowed = [value for value in values if admits(datum, value)]
    return sorted(allowed, key=lambda value: (value != 1, value < 0, abs(value)))


def admits(datum: EventParameter, value: Value) -> bool:
    if datum.boolean or isinstance(value, bool):
        return datum.boolean and isinstance(value, bool)
    return (datum.low is None or datum.low <= value) and (datum.high is None or value <= datum.high)
