"""The graph to tour: a machine's configurations, paired with how far along each goal it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from covanalyze.states.design.matching import FRESH, Matcher
from covanalyze.states.design.results import Goal, Link, Move
from covanalyze.states.tours.graph import TourEdge, TourGraph, Walk


@dataclass(frozen=True, slots=True)
class Product:
    graph: TourGraph
    # What each edge of the graph stands for.
    moves: list[Move]

    def unparse(self, walk: Walk) -> list[Move]:
        return [self.moves[index] for index in walk]

    def shortest(self, goal: int) -> list[Move]:
        return self.unparse(self.graph.walk_to(self.graph.meeting[goal][0]))


def build_product(
    links: Sequence[Sequence[Link]],
    goals: Mapping[int, Goal],
    max_steps: int | None = None,
    usable: Callable[[Link], bool] = lambda link: True,
) -> Product:
    matcher = Matcher(goals)
    nodes, numbers = [(0, FRESH, 0)], {(0, FRESH): 0}
    edges, moves = [], []
    for tail, (configuration, position, depth) in enumerate(nodes):  # which grows meanwhile
        if depth == max_steps:
            break
        for link in filter(usable, links[configuration]):
            onward, met = matcher.advance(position, link.move.transition)
            head = numbers.setdefault((link.head, onward), len(nodes))
            if head == len(nodes):
                nodes.append((link.head, onward, depth + 1))
            edges.append(TourEdge(tail, head, met))
            moves.append(link.move)
    return Product(TourGraph(edges), moves)
