"""A graph with every real walk of a machine and some unreal ones. It gives lower bounds."""

from covanalyze.states.design.results import Link, Move
from covanalyze.states.design.subject import Reachability
from covanalyze.states.machines.machine import Run, Transition

# Beyond this many pairs of transitions, proving which cannot follow each other takes too long.
_MOST_PAIRS = 250


def relaxed_links(reach: Reachability) -> list[list[Link]]:
    """Any transition may follow any other, unless it is proved that it cannot."""
    machine, needed = reach.machine, {*reach.extra, *reach.taken}
    leaving: dict[str, list[Transition]] = {state: [] for state in machine.states}
    for each in dict.fromkeys(
        [*(it for cell in machine.cells.values() for it in cell), *reach.extra]
    ):
        if (each.valid or each in needed) and not reach.never_fires(each):
            leaving[each.source].append(each)
    few = sum(len(leaving[each.target]) for each in machine.valid) <= _MOST_PAIRS
    seen = _pairs_seen(reach) if few else set()

    def after(last: Transition) -> tuple[str, Run]:
        onward = leaving[last.target]
        if few and last.valid:
            onward = [
                it for it in onward if (last, it) in seen or not reach.never_takes((last, it))
            ]
        return last.target, tuple(onward)

    first = {link.move.transition for link in reach.links[0]}
    opening = [it for it in leaving[machine.initial] if it in first or not reach.never_first(it)]
    # A configuration is a state with the transitions that may come next.
    configurations = [(machine.initial, tuple(opening))]
    numbers, links = {configurations[0]: 0}, []
    for _, onward in configurations:  # which grows meanwhile
        heads = [after(each) for each in onward]
        for head in heads:
            if numbers.setdefault(head, len(configurations)) == len(configurations):
                configurations.append(head)
        links.append(
            [Link(Move(it), numbers[head]) for it, head in zip(onward, heads, strict=True)]
        )
    return links


def _pairs_seen(reach: Reachability) -> set[tuple[Transition, Transition]]:
    links = reach.links
    onward = [frozenset(link.move.transition for link in leaving) for leaving in links]
    groups = {(link.move.transition, onward[link.head]) for leaving in links for link in leaving}
    return {(last, each) for last, group in groups for each in group}
