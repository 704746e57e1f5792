"""A graph whose edges meet goals. Every walk starts at node 0, which reaches every node."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence, Sized
from functools import cached_property
from typing import NamedTuple

ROOT = 0
# A walk lists its edges by their index.
Walk = list[int]
# Steps, then walks. Tuples compare in that order, which is the order of preference.
Cost = tuple[int, int]


class TourEdge(NamedTuple):
    tail: int
    head: int
    goals: tuple[int, ...]


def cost(walks: Sequence[Sized]) -> Cost:
    return sum(map(len, walks)), len(walks)


class TourGraph:
    def __init__(self, edges: list[TourEdge]) -> None:
        self.edges = edges
        self.size = 1 + max((edge.head for edge in edges), default=ROOT)
        self.leaving: list[list[int]] = [[] for _ in range(self.size)]
        self.entering: list[list[int]] = [[] for _ in range(self.size)]
        for index, edge in enumerate(edges):
            self.leaving[edge.tail].append(index)
            self.entering[edge.head].append(index)
        self.depth = {ROOT: 0}
        self._arrival: dict[int, int] = {}
        queue = [ROOT]
        for node in queue:
            for index in self.leaving[node]:
                head = edges[index].head
                if head not in self.depth:
                    self.depth[head] = self.depth[node] + 1
                    self._arrival[head] = index
                    queue.append(head)

    def reach(self, edge: int) -> int:
        """The length of the shortest walk that ends with this edge."""
        return self.depth[self.edges[edge].tail] + 1

    @cached_property
    def meeting(self) -> dict[int, list[int]]:
        """The edges that meet each goal, nearest first."""
        meeting: dict[int, list[int]] = {}
        for index in sorted(range(len(self.edges)), key=self.reach):
            for goal in self.edges[index].goals:
                meeting.setdefault(goal, []).append(index)
        return meeting

    def walk_to(self, edge: int) -> Walk:
        return self._back_from(edge, self._arrival)

    def nearest(self, start: int, wanted: Callable[[int], bool], within: float) -> Walk | None:
        """The shortest way from the node through a wanted edge, in at most so many steps."""
        distance = {start: 0}
        arrival: dict[int, int] = {}
        queue = deque(distance)
        while queue and distance[queue[0]] < within:
            node = queue.popleft()
            for index in self.leaving[node]:
                if wanted(index):
                    return self._back_from(index, arrival)
                head = self.edges[index].head
                if head not in distance:
                    distance[head] = distance[node] + 1
                    arrival[head] = index
                    queue.append(head)
        return None

    def _back_from(self, edge: int, arrival: dict[int, int]) -> Walk:
        walk = [edge]
        while (tail := self.edges[walk[-1]].tail) in arrival:
            walk.append(arrival[tail])
        return walk[::-1]

    def goals_of(self, edges: Iterable[int]) -> set[int]:
        return {goal for index in edges for goal in self.edges[index].goals}
