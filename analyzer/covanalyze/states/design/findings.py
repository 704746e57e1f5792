"""What looks wrong in the model itself."""

from collections.abc import Iterator, Sequence

from covanalyze.states.design.results import Goal, Remark
from covanalyze.states.design.subject import Reachability
from covanalyze.states.machines.machine import StateMachine, describe
from covanalyze.states.machines.naming import folded


def findings(reach: Reachability) -> list[Remark]:
    machine = reach.machine
    found = []
    # A combination that cannot occur is no fault, as long as each of its parts occurs in another.
    entered = {part for state in reach.visited for part in machine.combinations.get(state, ())}
    fired = {line for transition in reach.taken for line in transition.combines}
    for state in machine.states:
        where = {"state": state}, machine.lines.get(state)
        stays = all(transition.target == state for transition in machine.leaving[state])
        if reach.never_in(state):
            if not entered.issuperset(machine.combinations.get(state, [state])):
                found.append(Remark("unreachable", *where))
        elif stays and state not in machine.finals and len(machine.states) > 1:
            found.append(Remark("dead_end", *where))
    for transition in machine.transitions:
        if (
            transition.valid
            and transition.source in reach.visited
            and not (transition.combines and transition.combines <= fired)
            and reach.never_fires(transition)
        ):
            found.append(Remark("never_fires", {"run": describe((transition,))}, transition.line))
    return [*found, *_look_alikes(machine), *reach.remarks()]


def left_out(reach: Reachability, goals: Sequence[Goal], criterion: str) -> list[Remark]:
    """The transitions that lie on no run as long as an N-switch criterion asks for."""
    included = {transition for goal in goals for run in goal.runs for transition in run}
    return [
        Remark("left_out", {"run": describe((each,)), "criterion": criterion}, each.line)
        for each in reach.machine.transitions
        if each.valid and each not in included
    ]


def _look_alikes(machine: StateMachine) -> Iterator[Remark]:
    """Names that were probably meant to be one."""
    event_lines = {each.event: each.line for each in reversed(machine.transitions)}
    for spellings, lines in ((machine.states, machine.lines), (machine.events, event_lines)):
        first: dict[str, str] = {}
        for name in spellings:
            earlier = first.setdefault(folded(name).rstrip(".。"), name)
            if earlier != name:
                yield Remark("look_alike", {"first": earlier, "second": name}, lines.get(name))
