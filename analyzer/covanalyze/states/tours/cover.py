"""The fewest steps, then the fewest walks, that meet every goal of a graph."""

import math
from dataclasses import dataclass

from covanalyze.states.tours.flow import cheapest_flow, joined_up
from covanalyze.states.tours.graph import Cost, TourGraph, Walk, cost
from covanalyze.states.tours.heuristics import cut, greedy, needed
from covanalyze.states.tours.search import branch_on_flows, search_positions

# Edges, over all the flows solved only to improve on greedy walks.
_REFINING_BUDGET = 30_000
_MOST_ROUNDS = 12


@dataclass(frozen=True, slots=True)
class Cover:
    walks: list[Walk]
    # No walks that meet the goals cost less. These are the best if they cost just that.
    bound: Cost


def shortest_cover(graph: TourGraph, max_steps: int | None = None) -> Cover:
    """No edge may lie further from the root than `max_steps`."""
    if not graph.meeting:
        return Cover([], (0, 0))
    limit = max_steps or math.inf
    required, entered, settled = _obligations(graph)
    rounds = min(_MOST_ROUNDS, _REFINING_BUDGET // len(graph.edges))
    bound = (max(graph.reach(edges[0]) for edges in graph.meeting.values()), 1)
    candidates = [] if settled else [cut(graph, greedy(graph, limit), limit)]
    if candidates and cost(candidates[0]) == bound:
        return Cover(candidates[0], bound)
    if settled or rounds:
        flow = cheapest_flow(graph, required, entered)
        bound = max(bound, flow.cost)
        if settled:
            candidates.append(cut(graph, joined_up(flow, required, entered, rounds).walks(), limit))
    bound = max(bound, (bound[0], math.ceil(bound[0] / limit)))
    if cost(candidates[0]) > bound:
        if settled:
            candidates.append(cut(graph, greedy(graph, limit), limit))
        if rounds:
            candidates.append(
                cut(graph, _reordered(graph, min(candidates, key=cost), rounds), limit)
            )
    best = min(candidates, key=cost)
    if cost(best) > bound and settled and not max_steps:
        best, bound = branch_on_flows(graph, required, entered, best, bound)
    if cost(best) > bound:
        best, bound = search_positions(graph, limit, best, bound)
    return Cover(sorted(best), bound)


def _obligations(graph: TourGraph) -> tuple[list[int], set[int], bool]:
    """The edges that must be used, the nodes that must be entered, and whether that is all."""
    required = {edges[0] for edges in graph.meeting.values() if len(edges) == 1}
    met = graph.goals_of(required)
    entered, settled = set(), True
    for goal, edges in graph.meeting.items():
        if goal not in met:
            head = graph.edges[edges[0]].head
            if sorted(edges) == graph.entering[head]:
                entered.add(head)
            else:
                settled = False
    return sorted(required), entered, settled


def _reordered(graph: TourGraph, walks: list[Walk], rounds: int) -> list[Walk]:
    """Keep the edges by which these walks meet their goals, and join them up afresh."""
    stops = zip(walks, needed(graph, walks), strict=True)
    chosen = sorted({walk[at] for walk, positions in stops for at in positions})
    return joined_up(cheapest_flow(graph, chosen, ()), chosen, (), rounds).walks()
