"""The configurations that a machine can be in (a state and its variables), found by running it."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from covanalyze.states.design.results import Link, Move
from covanalyze.states.machines.expressions import (
    Name,
    Value,
    conjunction,
    evaluate,
    names,
    substitute,
)
from covanalyze.states.machines.machine import EventParameter, StateMachine, Transition
from covanalyze.states.model.abstraction import ceilings, relevant_variables
from covanalyze.states.model.stepping import Chooser, Values, alone, data_of, updated

_MOST_ENUMERATED = 256
_LARGEST_VALUE = 1 << 128
_WORK_PER_CONFIGURATION = 40
_LEAST_WORK = 100_000


class Configuration(NamedTuple):
    state: str
    values: tuple[Value, ...]


class Space:
    """Every link is a step that the machine can really take. Configuration 0 is the start.

    Variables that no guard depends on are left out, and plain counters stop at their ceilings.
    """

    def __init__(self, machine: StateMachine, extra: Collection[Transition] = ()) -> None:
        """`extra` are the cells to try besides the valid transitions."""
        self.machine, self.extra = machine, extra
        self.relevant = relevant_variables(machine)
        self._ceilings = ceilings(machine, self.relevant)
        self._leaving = {state: list(each) for state, each in machine.leaving.items()}
        for transition in extra:
            self._leaving[transition.source].append(transition)
        self._chooser = Chooser()
        self._choices: dict[tuple[Transition, tuple[Value, ...]], list[tuple[Values, bool]]] = {}
        self._reads: dict[Transition, list[str]] = {}
        self.configurations: list[Configuration] = []
        self.links: list[list[Link]] = []
        self._numbers: dict[Configuration, int] = {}
        self._number(machine.initial, machine.variables)
        # Whether stored event data has too many values to try them all.
        self.sampled = any(
            self._stores_data(each) and _domains(data_of(machine, each)) is None
            for each in machine.transitions
        )
        # Every walk of at most this many steps is here. If infinite, the space is complete.
        self.horizon: float = 0

    @property
    def complete(self) -> bool:
        return self.horizon == math.inf

    def values(self, number: int) -> dict[str, Value]:
        return dict(zip(self.relevant, self.configurations[number].values, strict=True))

    def explore(self, most: int, only_novel: bool = False) -> "Space":
        """Go breadth first through at most so many configurations.

        `only_novel` goes on only from those that give some variable a value new to their state,
        which is how a long count is reached when several counters multiply the space.
        """
        depth = [0]
        seen: set[tuple[str, int, Value]] = set()
        exact = not self.sampled and not only_novel
        budget = _LEAST_WORK + most * _WORK_PER_CONFIGURATION
        self.horizon, expanded = math.inf, 0
        for number, (state, values) in enumerate(self.configurations):  # which grows meanwhile
            if expanded >= most or (self.relevant and self._chooser.work > budget):
                self.horizon = min(self.horizon, depth[number])
                break
            if only_novel:
                facts = {(state, *pair) for pair in enumerate(values)}
                if number and facts <= seen:
                    continue
                seen |= facts
            if any(abs(value) > _LARGEST_VALUE for value in values):
                self.horizon = min(self.horizon, depth[number])
                continue
            expanded += 1
            scope = self.values(number)
            for transition in self._leaving[state]:
                for data, ambiguous in self._data(transition, scope):
                    self._link(number, scope, Move(transition, data), ambiguous)
            depth += [depth[number] + 1] * (len(self.configurations) - len(depth))
        if not exact or self._chooser.gave_up:
            self.horizon = 0
        return self

    def graft(self, moves: Iterable[Move]) -> None:
        """Add a walk from the start that was found some other way."""
        number = 0
        for move in moves:
            scope = self.values(number)
            clear = evaluate(alone(self.machine, move.transition), {**scope, **move.data})
            number = self._link(number, scope, move, not clear)

    def _link(self, tail: int, scope: Values, move: Move, ambiguous: bool) -> int:
        transition = move.transition
        head = self._number(transition.target, updated(transition, scope, move.data))
        repeats = (self._stores_data(transition) or self.horizon < math.inf) and any(
            link.head == head and link.move.transition is transition and link.ambiguous <= ambiguous
            for link in self.links[tail]
        )
        if not repeats:
            self.links[tail].append(Link(move, head, ambiguous))
        return head

    def _number(self, state: str, values: Values) -> int:
        kept = (min(values[name], self._ceilings.get(name, values[name])) for name in self.relevant)
        configuration = Configuration(state, tuple(kept))
        if configuration not in self._numbers:
            self._numbers[configuration] = len(self.configurations)
            self.configurations.append(configuration)
            self.links.append([])
        return self._numbers[configuration]

    def _stores_data(self, transition: Transition) -> bool:
        if not transition.data:
            return False
        stored = (value for name, value in transition.updates.items() if name in self.relevant)
        return not names(*stored) <= self.machine.variables.keys()

    def _data(self, transition: Transition, scope: Values) -> list[tuple[Values, bool]]:
        """Data with which the transition can be taken, and whether another can be taken too."""
        if transition not in self._reads:
            cell = self.machine.cell(transition.source, transition.event)
            read = names(*(each.condition for each in cell))
            stores = self._stores_data(transition)
            self._reads[transition] = [name for name in self.relevant if stores or name in read]
        key = transition, tuple(scope[name] for name in self._reads[transition])
        if key not in self._choices:
            self._choices[key] = sorted(self._choose(transition, scope), key=lambda pair: pair[1])
        return self._choices[key]

    def _choose(self, transition: Transition, scope: Values) -> Iterator[tuple[Values, bool]]:
        data, clear = data_of(self.machine, transition), alone(self.machine, transition)
        stores = self._stores_data(transition)
        if stores and (domains := _domains(data)) is not None:
            for values in product(*domains):
                self._chooser.work += 1
                chosen = {datum.name: value for datum, value in zip(data, values, strict=True)}
                if evaluate(transition.condition, {**scope, **chosen}):
                    yield chosen, not evaluate(clear, {**scope, **chosen})
        elif (found := self._chooser.choose(clear, data, scope)) is not None:
            yield found, False
            if stores:
                yield from ((ahead, False) for ahead in self._look_ahead(transition, scope))
        elif clear is not transition.condition:
            found = self._chooser.choose(transition.condition, data, scope)
            if found is not None:
                yield found, True

    def _look_ahead(self, transition: Transition, scope: Values) -> Iterator[Values]:
        """For each guard of the next state, data that opens it."""
        data = data_of(self.machine, transition)
        for following in self._leaving[transition.target]:
            guard = alone(self.machine, following)
            if names(guard) & transition.updates.keys():
                later = data_of(self.machine, following)
                primed = [replace(datum, name=f"{datum.name}\n") for datum in later]
                renaming = {
                    old.name: Name(new.name) for old, new in zip(later, primed, strict=True)
                }
                guard = substitute(guard, {**transition.updates, **renaming})
                both = conjunction([alone(self.machine, transition), guard])
                if found := self._chooser.choose(both, [*data, *primed], scope):
                    yield {datum.name: found[datum.name] for datum in data}


def _domains(data: Iterable[EventParameter]) -> list[list[Value]] | None:
    """Every value of each datum, unless that makes too many combinations."""
    domains: list[list[Value]] = []
    for datum in data:
        if datum.boolean:
            domains.append([False, True])
        elif datum.low is None or datum.high is None or datum.high - datum.low > _MOST_ENUMERATED:
            return None
        else:
            domains.append(list(range(datum.low, datum.high + 1)))
    return domains if math.prod(map(len, domains)) <= _MOST_ENUMERATED else None
