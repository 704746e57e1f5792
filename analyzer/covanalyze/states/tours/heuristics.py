"""Quick ways to good walks, for where the flow alone does not settle the matter."""

import math
from collections import Counter

from covanalyze.states.tours.graph import TourGraph, Walk


def greedy(graph: TourGraph, limit: float) -> list[Walk]:
    """Go on to the nearest goal, unless starting again reaches one sooner."""
    missing = set(graph.meeting)
    walks: list[Walk] = []

    def useful(index: int) -> bool:
        return not missing.isdisjoint(graph.edges[index].goals)

    for goal, (first, *_) in graph.meeting.items():
        while goal in missing:
            way = None
            if walks:
                within = min(graph.reach(first), limit - len(walks[-1]))
                way = graph.nearest(graph.edges[walks[-1][-1]].head, useful, within)
            if way is None:
                way = graph.walk_to(first)
                walks.append([])
            walks[-1] += way
            missing -= graph.goals_of(way)
    return walks


def needed(graph: TourGraph, walks: list[Walk]) -> list[list[int]]:
    """Positions in each walk that together meet every goal, and of which none is spare."""
    spare = Counter(goal for walk in walks for index in walk for goal in graph.edges[index].goals)
    kept: list[list[int]] = [[] for _ in walks]
    places = [(at, number) for number, walk in enumerate(walks) for at in range(len(walk))]
    # Steps near the end of a walk go first: without them, it gets shorter.
    for at, number in sorted(places, key=lambda place: len(walks[place[1]]) - place[0]):
        goals = graph.edges[walks[number][at]].goals
        if all(spare[goal] > 1 for goal in goals):
            spare.subtract(goals)
        else:
            kept[number].append(at)
    return [sorted(positions) for positions in kept]


def cut(graph: TourGraph, walks: list[Walk], limit: float) -> list[Walk]:
    """The walks without their idle ends, in the cheapest pieces that fit the limit.

    A piece keeps a stretch of its walk and reaches that stretch by the shortest way.
    """
    pieces: list[Walk] = []
    for walk, stops in zip(walks, needed(graph, walks), strict=True):
        # best[n]: the cost of serving the first n stops, and the stop that begins the last piece.
        best: list[tuple[float, int, int]] = [(0, 0, 0)]
        for last, end in enumerate(stops):
            options = []
            for first in range(last, -1, -1) if len(walk) > limit else [0]:
                if end - stops[first] >= limit:
                    break
                length = graph.reach(walk[stops[first]]) + end - stops[first]
                if length <= limit:
                    options.append((best[first][0] + length, best[first][1] + 1, first))
            best.append(min(options, default=(math.inf, 0, 0)))
        served = len(stops)
        while served:
            first = best[served][2]
            rest = walk[stops[first] + 1 : stops[served - 1] + 1]
            pieces.append(graph.walk_to(walk[stops[first]]) + rest)
            served = first
    return pieces
