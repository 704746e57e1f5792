"""Exact searches. Their budgets count work, not time, so that results repeat.

Each is given the best walks so far and a lower bound, and returns both, improved if it can.
"""

import heapq
import math
from collections.abc import Collection
from itertools import count

from covanalyze.states.tours.flow import cheapest_flow, entrances
from covanalyze.states.tours.graph import ROOT, Cost, TourGraph, Walk, cost

_FLOW_BUDGET = 40_000  # edges, over all the flows solved
_FLOW_OVERHEAD = 25
_SEARCH_BUDGET = 3_000_000  # goals, over all the positions weighed
_MOST_GOALS = 48
_RESTART = -1

# A node, the goals still missing as bits, and the length of this walk if that is limited.
_Position = tuple[int, int, int]
_Trail = tuple[int, "_Trail"] | None


def branch_on_flows(
    graph: TourGraph, required: list[int], entered: Collection[int], best: list[Walk], bound: Cost
) -> tuple[list[Walk], Cost]:
    """Some edge must enter an island, or meet a goal that the flow misses: try each."""
    pending = [(bound, required)]
    for _ in range(_FLOW_BUDGET // (len(graph.edges) + _FLOW_OVERHEAD)):
        if not pending:
            break
        forced = pending.pop()[1]
        flow = cheapest_flow(graph, forced, entered)
        floor = max(flow.cost, bound)
        if floor >= cost(best):
            continue
        met = graph.goals_of(flow.uses)
        choices = [edges for goal, edges in graph.meeting.items() if goal not in met]
        choices += [entrances(graph, island) for island in flow.islands]
        if choices:
            pending += [(floor, [*forced, index]) for index in min(choices, key=len)[::-1]]
        else:
            best = flow.walks()
            pending = [branch for branch in pending if branch[0] < cost(best)]
    return best, min([cost(best), *(floor for floor, _ in pending)])


def search_positions(
    graph: TourGraph, limit: float, best: list[Walk], bound: Cost
) -> tuple[list[Walk], Cost]:
    """A* over where we are and which goals are still missing."""
    goals = list(graph.meeting)
    if len(goals) > _MOST_GOALS or len(goals) * len(graph.edges) > _SEARCH_BUDGET:
        return best, bound
    bit = {goal: 1 << position for position, goal in enumerate(goals)}
    meets = [sum(bit[goal] for goal in edge.goals) for edge in graph.edges]
    most_at_once = max(mask.bit_count() for mask in meets)
    distances = [(bit[goal], _distances(graph, graph.meeting[goal])) for goal in goals]

    def remaining(node: int, missing: int) -> int:
        away = [distance[node] for mask, distance in distances if missing & mask]
        return max(min(away) - 1 + math.ceil(len(away) / most_at_once), *away) if away else 0

    start: _Position = (ROOT, sum(bit.values()), 0)
    cheapest = {start: (0, 1)}
    order = count()
    queue: list[tuple[Cost, int, int, _Position, _Trail]] = [((0, 1), 0, next(order), start, None)]
    ceiling, work = cost(best), 0
    while queue:
        estimate, minus_steps, _, position, trail = heapq.heappop(queue)
        node, missing, length = position
        steps, walks = -minus_steps, estimate[1]
        if not missing:
            return _walks(trail), estimate
        if work > _SEARCH_BUDGET:
            return best, max(bound, estimate)
        if cheapest[position] < (steps, walks):
            continue
        moves = [(_RESTART, (ROOT, missing, 0), (steps, walks + 1))]
        if length < limit:
            longer = length + (limit < math.inf)
            for index in graph.leaving[node]:
                after = (graph.edges[index].head, missing & ~meets[index], longer)
                moves.append((index, after, (steps + 1, walks)))
        for index, after, spent in moves:
            work += len(goals) + 10
            if spent < cheapest.get(after, ceiling):
                cheapest[after] = spent
                hoped = (spent[0] + remaining(after[0], after[1]), spent[1])
                if hoped < ceiling:
                    heapq.heappush(queue, (hoped, -spent[0], next(order), after, (index, trail)))
    return best, ceiling


def _distances(graph: TourGraph, edges: list[int]) -> list[int]:
    """From each node, the fewest steps that take one of the edges, starting again if need be."""
    afresh = graph.reach(edges[0])
    distance = [afresh] * graph.size
    queue = [(index, 1) for index in edges]
    for index, steps in queue:
        tail = graph.edges[index].tail
        if steps < distance[tail]:
            distance[tail] = steps
            queue += [(earlier, steps + 1) for earlier in graph.entering[tail]]
    return distance


def _walks(trail: _Trail) -> list[Walk]:
    walks: list[Walk] = [[]]
    while trail:
        index, trail = trail
        if index == _RESTART:
            walks.append([])
        else:
            walks[-1].append(index)
    return [walk[::-1] for walk in reversed(walks)]
