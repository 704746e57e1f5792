"""Asking the solver for whole walks, where data chosen early decides a guard much later."""

from collections.abc import Iterator, Mapping, Sequence

from covanalyze.solver.session import Solver
from covanalyze.states.design.results import Goal, Move
from covanalyze.states.machines.expressions import Symbolic, equal, evaluate
from covanalyze.states.machines.machine import EventParameter, StateMachine, Transition
from covanalyze.states.model.space import Space
from covanalyze.states.model.stepping import (
    SOLVER_WORK,
    Chooser,
    Values,
    alone,
    data_of,
    unknowns,
    updated,
)
from covanalyze.symbolic import terms

_MOST_STEPS = 12
_MOST_TRANSITIONS = 300
_BUDGET = 100_000  # of the chooser's work


def _along(
    machine: StateMachine,
    run: Sequence[Transition],
    given: Sequence[Values] | None,
    exclusive: bool,
) -> tuple[list[Symbolic], list[dict[str, Symbolic]]]:
    """What must hold for the machine to take this run from the start, and each step's data."""
    values, facts, free = machine.variables, [], []
    for position, transition in enumerate(run):
        data = unknowns(data_of(machine, transition), str(position))
        data |= given[position] if given else {}
        condition = alone(machine, transition) if exclusive else transition.condition
        facts.append(evaluate(condition, {**values, **data}))
        values = updated(transition, values, data)
        free.append(data)
    return facts, free


def may_take(machine: StateMachine, run: Sequence[Transition], given: Sequence[Values]) -> bool:
    return not Solver().check(_along(machine, run, given, exclusive=False)[0]).unsat


def data_for(
    machine: StateMachine,
    run: Sequence[Transition],
    chooser: Chooser,
    given: Sequence[Values] | None = None,
    exclusive: bool = True,
) -> list[Move] | None:
    """Data that takes the machine along this very run, keeping what is given.

    If `exclusive`, no step may leave another transition enabled.
    """
    facts, free = _along(machine, run, given, exclusive)
    found = chooser.solve(facts, [unknown for data in free for unknown in data.values()])
    if found is None:
        return None
    chosen = iter(found)
    return [
        Move(transition, {name: next(chosen) for name in data})
        for transition, data in zip(run, free, strict=True)
    ]


def shortest_witnesses(space: Space, goals: Mapping[int, Goal]) -> Iterator[list[Move]]:
    """Bounded model checking: a shortest walk that meets the goal, for each goal that it can."""
    machine = space.machine
    transitions = [*machine.valid, *space.extra]
    if len(transitions) > _MOST_TRANSITIONS:
        return
    number = {transition: index for index, transition in enumerate(transitions)}
    kinds = [
        EventParameter(name, isinstance(machine.variables[name], bool)) for name in space.relevant
    ]
    solver, chooser, missing = Solver(), Chooser(), dict(goals)
    values: Mapping[str, Symbolic] = {name: machine.variables[name] for name in space.relevant}
    at: Mapping[str, Symbolic] = {machine.initial: True}
    picks: list[Symbolic] = []
    for depth in range(_MOST_STEPS):
        # No walk has to go on: a pick of -1 takes nothing, and then the machine is nowhere.
        pick = terms.int_var(f"\npick{depth}", -1, len(transitions) - 1)
        picks.append(pick)
        after, arrived = unknowns(kinds, f"after{depth}"), dict.fromkeys(machine.states, False)
        for transition, index in number.items():
            data = unknowns(data_of(machine, transition), f"{depth} {transition.event}")
            results = updated(transition, values, data)
            happens = [
                at.get(transition.source, False),
                evaluate(alone(machine, transition), {**values, **data}),
                *(equal(after[name], results[name]) for name in after),
            ]
            solver.add(terms.implies(terms.eq(pick, index), terms.all_of(happens)))
            taken: Symbolic = terms.or_(arrived[transition.target], terms.eq(pick, index))
            arrived[transition.target] = taken
        values, at = after, arrived
        for key, goal in list(missing.items()):
            ending = terms.any_of(
                terms.all_of(map(terms.eq, picks[-len(run) :], (number[each] for each in run)))
                for run in goal.runs
                if 0 < len(run) <= len(picks)
            )
            if chooser.work > _BUDGET:
                return
            chooser.work += SOLVER_WORK * (ending is not False)
            answer = solver.check([ending], want="model")
            if answer.sat:
                run = [transitions[answer.model.value(each)] for each in picks]
                del missing[key]
                if moves := data_for(machine, run, chooser):
                    yield moves
        if not missing:
            return
