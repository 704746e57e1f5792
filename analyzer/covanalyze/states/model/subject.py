"""A model as the subject of a design."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from covanalyze.states.design.product import build_product
from covanalyze.states.design.results import Case, Goal, Link, Move, Remark, Written
from covanalyze.states.design.subject import Reachability
from covanalyze.states.machines.expressions import atoms, evaluate
from covanalyze.states.machines.invariants import Invariants, Scope, SymbolicTransition
from covanalyze.states.machines.machine import EventParameter, Run, StateMachine, Transition
from covanalyze.states.model.following import follow
from covanalyze.states.model.guard_findings import guard_findings
from covanalyze.states.model.space import Space
from covanalyze.states.model.stepping import Chooser, Values, replay, unknowns, updated
from covanalyze.states.model.unrolling import data_for, may_take, shortest_witnesses

# Configurations to explore, beyond one for each state.
_FIRST_LOOK = 1_000
_FIRST_LOOK_SAMPLED = 150
_DEEP_LOOK = 20_000
_LONGEST_SOLVED_WALK = 100


class ModelSubject:
    def __init__(self, machine: StateMachine) -> None:
        self.machine = machine

    def reach(self, goals: Mapping[int, Goal]) -> Reachability:
        return _ModelReach(self.machine, goals)

    def replay(self, number: int, moves: Sequence[Move]) -> Case:
        return Case(number, replay(self.machine, moves))

    def origin(self, walks: Sequence[Sequence[Move]]) -> None:
        return None

    def follow(self, steps: Sequence[Written]) -> list[Move]:
        return follow(self.machine, steps)


class _ModelReach(Reachability):
    def __init__(self, machine: StateMachine, goals: Mapping[int, Goal]) -> None:
        super().__init__(machine, goals)
        self.space = Space(machine, self.extra)
        first_look = _FIRST_LOOK_SAMPLED if self.space.sampled else _FIRST_LOOK
        self.space.explore(first_look + len(machine.states))
        self._refuted: dict[Run, bool] = {}
        if not self.space.complete:
            self._look_further(goals)

    @property
    def links(self) -> Sequence[Sequence[Link]]:
        return self.space.links

    @property
    def horizon(self) -> float:
        return self.space.horizon

    @property
    def plain(self) -> bool:
        return self.space.complete and not self.space.relevant

    def never_in(self, state: str) -> bool:
        if state in self.visited:
            return False
        proved = self.space.complete or state not in self.drawn
        return proved or self._invariants.at(state) is False

    def never_takes(self, run: Run) -> bool:
        if self.space.complete or run[0].source not in self.drawn:
            return True
        if run not in self._refuted:
            self._refuted[run] = self._invariants.refute(list(map(_change, run)))
        return self._refuted[run]

    def never_first(self, transition: Transition) -> bool:
        return not may_take(self.machine, [transition], [{}])

    def realise(self, run: Run) -> list[Move] | None:
        if not self.space.sampled or len(run) > _LONGEST_SOLVED_WALK:
            return None
        moves = data_for(self.machine, run, Chooser())
        self.space.graft(moves or ())
        return moves

    def remarks(self) -> list[Remark]:
        return guard_findings(self, self.space, lambda: self._invariants)

    @cached_property
    def _invariants(self) -> Invariants:
        machine, space = self.machine, self.space
        # The space caps counters, but the proof must begin from their true first values.
        first = {name: machine.variables[name] for name in space.relevant}
        samples: dict[str, list[Values]] = {state: [] for state in machine.states}
        samples[machine.initial].append(first)
        for number, configuration in enumerate(space.configurations):
            samples[configuration.state].append(space.values(number))
        return Invariants(
            unknowns(
                EventParameter(name, isinstance(value, bool)) for name, value in first.items()
            ),
            samples,
            list(map(_change, machine.valid)),
            [atom for each in machine.transitions for atom in atoms(each.condition)],
        )

    def _look_further(self, goals: Mapping[int, Goal]) -> None:
        missing = self.still_open(goals)
        if self.space.sampled:  # samples may also have reached a goal by a long way round
            possible = {n: goal for n, goal in goals.items() if not self._all_refuted(goal)}
            for moves in shortest_witnesses(self.space, missing | possible):
                self.space.graft(moves)
            missing = self.still_open(missing)
        for only_novel in (True,) if self.space.sampled else (False, True):
            if not missing:
                return
            wider = Space(self.machine, self.extra).explore(_DEEP_LOOK, only_novel)
            if wider.complete:
                self.space = wider
                return
            product = build_product(wider.links, missing)
            for number in product.graph.meeting:
                self.space.graft(product.shortest(number))
            missing = {n: goal for n, goal in missing.items() if n not in product.graph.meeting}
        if missing and not self.space.sampled:
            for moves in shortest_witnesses(self.space, missing):
                self.space.graft(moves)

    def _all_refuted(self, goal: Goal) -> bool:
        return all(run[0].source not in self.drawn or self._refuted.get(run) for run in goal.runs)


def _change(transition: Transition) -> SymbolicTransition:
    def apply(values: Scope, suffix: str) -> tuple[object, Scope]:
        data = unknowns(transition.data, suffix)
        enabled = evaluate(transition.condition, {**values, **data})
        return enabled, updated(transition, values, data)

    return SymbolicTransition(transition.source, transition.target, apply)
