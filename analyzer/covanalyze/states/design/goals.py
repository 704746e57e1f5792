"""What each criterion asks for, as runs of transitions."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

import networkx as nx

from covanalyze.base.errors import InputError
from covanalyze.states.design.results import Goal
from covanalyze.states.machines.machine import Run, StateMachine, Transition, describe

MAX_GOALS = 50_000
MAX_GOAL_STEPS = 500_000
DEFAULT_CRITERION = "0-switch"

_ALIASES = {"c0": "action", "c1": "all-transitions", "transition": "0-switch"}


def criterion_named(text: str) -> str:
    name = _ALIASES.get(text.lower(), text.lower())
    if name in _CRITERIA:
        return name
    if found := re.fullmatch(r"([0-9]{1,6})-switch", name):
        return f"{int(found[1])}-switch"
    raise InputError(
        f"unknown criterion {text!r}: choose {', '.join(_CRITERIA)} "
        "or N-switch with a number for N, such as 1-switch"
    )


def goals_for(machine: StateMachine, criterion: str) -> list[Goal]:
    if criterion in _CRITERIA:
        goals = _CRITERIA[criterion](machine)
        _check_size(criterion, len(goals), 1)
        return goals
    length = int(criterion.removesuffix("-switch")) + 1
    return [run_goal(run) for run in _runs(machine, criterion, length)]


def check_transition_goals(criterion: str, transitions: int) -> None:
    """Refuse a criterion that has a goal for each of too many transitions."""
    if criterion in ("0-switch", "all-transitions"):
        _check_size(criterion, transitions, 1)


def route_goals(machine: StateMachine, source: str, target: str, most: int) -> list[Goal]:
    """The shortest routes that pass no state twice. From a state to itself: its cycles."""
    departure = object()
    graph = nx.DiGraph()
    graph.add_nodes_from([departure, target])
    for transition in machine.valid:  # each is a node, so that two between the same states stay two
        graph.add_edge(departure if transition.source == source else transition.source, transition)
        graph.add_edge(transition, transition.target)
    if not nx.has_path(graph, departure, target):
        return []
    paths = islice(nx.shortest_simple_paths(graph, departure, target), most)
    return [run_goal(tuple(path[1::2])) for path in paths]


def run_goal(run: Run) -> Goal:
    return Goal(describe(run), (run,), run[0].line)


def _grouped(
    transitions: list[Transition], keys: Callable[[Transition], Iterable[str]]
) -> dict[str, Goal]:
    groups: dict[str, list[Transition]] = {}
    for transition in transitions:
        for key in dict.fromkeys(keys(transition)):
            groups.setdefault(key, []).append(transition)
    return {
        key: Goal(key, tuple((each,) for each in group), group[0].line)
        for key, group in groups.items()
    }


def _states(machine: StateMachine) -> list[Goal]:
    entering = _grouped(machine.valid, lambda transition: [transition.target])
    runs = {state: goal.runs for state, goal in entering.items()}
    reachable = set(machine.reachable_from(machine.initial))
    if not any(run[0].source in reachable for run in runs.get(machine.initial, ())):
        runs[machine.initial] = ((),)
    return [
        Goal(state, runs.get(state, ()), machine.lines.get(state))
        for state in machine.ordered_states
    ]


def _events(machine: StateMachine) -> list[Goal]:
    """An event counts where it causes a transition; one that causes none, wherever it is sent."""
    goals = _grouped(machine.valid, lambda transition: [transition.event])
    idle = sorted(set(machine.events) - goals.keys())
    goals |= _grouped(_cells(machine, idle), lambda transition: [transition.event])
    return list(goals.values())


def _actions(machine: StateMachine) -> list[Goal]:
    return list(_grouped(machine.valid, lambda transition: transition.actions).values())


def _cells(machine: StateMachine, events: list[str]) -> list[Transition]:
    return [
        transition
        for state in machine.ordered_states
        for event in events
        for transition in machine.cell(state, event)
    ]


def _all_transitions(machine: StateMachine) -> list[Goal]:
    return [run_goal((transition,)) for transition in _cells(machine, sorted(machine.events))]


def _runs(machine: StateMachine, criterion: str, length: int) -> list[Run]:
    # onward[n][state]: how many runs of n transitions start there. Counted before any is built.
    onward = [dict.fromkeys(machine.states, 1)]
    while len(onward) <= length and onward[-1]:
        _check_size(criterion, len(onward[-1]), len(onward))
        counts = {
            state: sum(onward[-1].get(each.target, 0) for each in machine.leaving[state])
            for state in onward[-1]
        }
        onward.append(
            {state: min(count, MAX_GOALS + 1) for state, count in counts.items() if count}
        )
    _check_size(criterion, sum(onward[-1].values()), length)
    runs: list[Run] = []
    run: list[Transition] = []
    pending = [(0, each) for each in reversed(machine.valid)] if onward[-1] else []
    while pending:
        position, transition = pending.pop()
        if transition.target in onward[length - position - 1]:
            run[position:] = [transition]
            if len(run) == length:
                runs.append(tuple(run))
            else:
                pending += [(len(run), each) for each in machine.leaving[transition.target][::-1]]
    return runs


def _check_size(criterion: str, goals: int, length: int) -> None:
    if goals > MAX_GOALS or goals * length > MAX_GOAL_STEPS:
        raise InputError(
            f"{criterion} asks for too much here: the limits are {MAX_GOALS:,} goals "
            f"and {MAX_GOAL_STEPS:,} transitions in all of them"
        )


_CRITERIA = {
    "state": _states,
    "event": _events,
    "action": _actions,
    "all-transitions": _all_transitions,
}
