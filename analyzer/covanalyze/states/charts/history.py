"""History states, as variables that say what was active when a composite state was last left.

So states keep the names that the diagram gives them, and an arrow into a history state becomes
one transition for each thing that it can remember there.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from covanalyze.states.charts.chart import ChartNode, Role
from covanalyze.states.charts.hierarchy import Configuration, Hierarchy
from covanalyze.states.machines.expressions import Name, Operation, conjunction
from covanalyze.states.machines.machine import Transition

# The states to go back to. Empty before the first visit, and after one that reached `[*]`.
Memory = tuple[ChartNode, ...]
Memories = Mapping[ChartNode, Memory]


class HistoryStep(NamedTuple):
    """A transition, with what it needs the history states to hold and what it leaves in them."""

    transition: Transition
    recalled: Memories
    stored: Memories


def remembered(hierarchy: Hierarchy, history: ChartNode, inside: Configuration) -> Memory:
    """What the history state keeps of the active states inside its own composite state."""
    if history.role is Role.HISTORY:
        child = next(it for it in hierarchy.lineage[inside[0]] if it.parent is history.parent)
        return () if child.role is Role.END else (child,)
    # An inner composite state or region that has ended starts afresh.
    kept = (node.parent if node.role is Role.END else node for node in inside)
    return tuple(node for node in kept if node and node is not history.parent)


def memories(hierarchy: Hierarchy, history: ChartNode) -> list[Memory]:
    """Everything that the history state could hold, with the empty memory first."""
    inside = hierarchy.configurations(history.parent, ended=True)
    return list(dict.fromkeys([(), *(remembered(hierarchy, history, each) for each in inside)]))


def possible_steps(steps: Sequence[HistoryStep], start: str) -> tuple[list[HistoryStep], set[str]]:
    """Without the steps that recall what cannot be remembered there; and the states reached.

    Guards are taken to allow everything. In a state that is not reached, nothing is remembered.
    """
    leaving: dict[str, list[HistoryStep]] = {}
    for step in steps:
        leaving.setdefault(step.transition.source, []).append(step)
    blank = {history: frozenset[Memory]([()]) for step in steps for history in step.recalled}
    held = {start: blank}

    def allowed(step: HistoryStep) -> bool:
        before = held.get(step.transition.source, blank)
        return all(memory in before[history] for history, memory in step.recalled.items())

    pending = deque([start])
    waiting = {start}
    while pending:
        state = pending.popleft()
        waiting.remove(state)
        for step in filter(allowed, leaving.get(state, [])):
            known, target = {**step.recalled, **step.stored}, step.transition.target
            after = {
                history: frozenset([known[history]]) if history in known else before
                for history, before in held[state].items()
            }
            if target in held and all(after[it] <= held[target][it] for it in after):
                continue
            held[target] = {it: after[it] | held.get(target, after)[it] for it in after}
            if target not in waiting:
                waiting.add(target)
                pending.append(target)
    return list(filter(allowed, steps)), set(held)


def with_variables(steps: Iterable[HistoryStep]) -> tuple[tuple[Transition, ...], list[str]]:
    """The transitions with a variable for each history state, and those variables' names.

    Each starts as 0, the empty memory.
    """
    steps = list(steps)
    numbers: dict[ChartNode, dict[Memory, int]] = {
        it: {(): 0} for step in steps for it in step.recalled
    }
    # A guard's full-width letters are read as ordinary ones, so these clash with no name.
    names = {history: f"Ｈ{index}" for index, history in enumerate(numbers)}

    def number(history: ChartNode, memory: Memory) -> int:
        return numbers[history].setdefault(memory, len(numbers[history]))

    transitions = []
    for transition, recalled, stored in steps:
        tests = [Operation("==", (Name(names[it]), number(it, recalled[it]))) for it in recalled]
        updates = {names[it]: number(it, stored[it]) for it in stored if it in names}
        if tests or updates:
            condition = conjunction([transition.condition, *tests])
            updates_now = {**transition.updates, **updates}
            transition = replace(transition, condition=condition, updates=updates_now)
        transitions.append(transition)
    return tuple(transitions), list(names.values())
