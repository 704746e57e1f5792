"""Walks as a min-cost flow: the directed postman problem, with a free way back to the start.

The cheapest flow that uses some edges is a lower bound for walks that use them, and it is such a
set of walks whenever the root reaches all of it. That is always so when every run of some length
in an unguarded machine is wanted.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from covanalyze.states.tours.graph import ROOT, Cost, TourGraph, Walk

_RESET = -1  # a node that ends one walk and begins the next, and the edge that leads to it


@dataclass(frozen=True)
class Flow:
    graph: TourGraph
    uses: Counter[int]
    # How many walks end at each node.
    endings: Counter[int]

    @property
    def cost(self) -> Cost:
        return self.uses.total(), self.endings.total()

    @cached_property
    def islands(self) -> list[set[int]]:
        """The nodes of each circuit that the flow does not join to the root."""
        joined = nx.utils.UnionFind([ROOT])
        for index in sorted(self.uses):
            joined.union(*self.graph.edges[index][:2])
        return sorted((part for part in joined.to_sets() if ROOT not in part), key=min)

    def walks(self) -> list[Walk]:
        """An Euler circuit (by Hierholzer's method), cut at each reset. Needs no islands."""
        unused: dict[int, list[int]] = {node: [_RESET] * n for node, n in self.endings.items()}
        for index in sorted(self.uses.elements(), reverse=True):
            unused.setdefault(self.graph.edges[index].tail, []).append(index)
        # Setting out along a reset makes the circuit begin where a walk does.
        unused[min(self.endings)].remove(_RESET)
        stack, circuit = [_RESET], []
        while stack:
            node = ROOT if stack[-1] == _RESET else self.graph.edges[stack[-1]].head
            if unused.get(node):
                stack.append(unused[node].pop())
            else:
                circuit.append(stack.pop())
        walks: list[Walk] = []
        for index in reversed(circuit):
            if index == _RESET:
                walks.append([])
            else:
                walks[-1].append(index)
        return walks


def cheapest_flow(graph: TourGraph, required: Collection[int], entered: Collection[int]) -> Flow:
    """The flow that uses each required edge, and some edge into each of the entered nodes."""

    def door(node: int) -> int:
        return graph.size + node if node in entered else node

    # What must be used is taken out of the network, and leaves a surplus at its far end.
    demand: Counter[int] = Counter()
    forced = [(graph.edges[index].tail, door(graph.edges[index].head)) for index in required]
    free = [(_RESET, ROOT), *((door(node), node) for node in sorted(entered))]
    for tail, head in [*forced, *free]:
        demand[tail] += 1
        demand[head] -= 1

    network = nx.DiGraph()
    network.add_nodes_from((node, {"demand": demand[node]}) for node in range(_RESET, graph.size))
    network.add_nodes_from((door(node), {"demand": demand[door(node)]}) for node in sorted(entered))
    network.add_edges_from(free, weight=0)
    network.add_edges_from(((node, _RESET) for node in range(graph.size)), weight=1)
    step = len(required) + len(entered) + 2  # outweighs any number of walks that can be needed
    between: dict[tuple[int, int], int] = {}
    for index, (tail, head, _) in enumerate(graph.edges):
        if tail != head or (head == ROOT and head in entered):
            between.setdefault((tail, door(head)), index)
    network.add_edges_from(between, weight=step)

    amounts = nx.network_simplex(network)[1]
    uses = Counter(required)
    uses.update({index: amounts[tail][head] for (tail, head), index in between.items()})
    endings = Counter({node: amounts[node][_RESET] for node in range(graph.size)})
    return Flow(graph, +uses, +endings)


def joined_up(flow: Flow, required: Iterable[int], entered: Collection[int], rounds: int) -> Flow:
    """A flow without islands. Each round forces one edge into each; the last, a whole way there."""
    graph, forced = flow.graph, set(required)
    while flow.islands:
        apart = set().union(*flow.islands)
        mainland = {graph.edges[index].head for index in flow.uses} - apart | {ROOT}
        for island in flow.islands:
            doors = entrances(graph, island)
            near = [index for index in doors if graph.edges[index].tail in mainland]
            if rounds > 0:
                forced.add((near or doors)[0])
            else:
                forced.update(near[:1] or graph.walk_to(doors[0]))
        if rounds <= 0:
            forced.update(flow.uses)  # so that nothing comes apart again
        flow = cheapest_flow(graph, sorted(forced), entered)
        rounds -= 1
    return flow


def entrances(graph: TourGraph, island: set[int]) -> list[int]:
    """The edges that lead into the island, nearest to the root first."""
    edges = (index for node in sorted(island) for index in graph.entering[node])
    return sorted(
        (index for index in edges if graph.edges[index].tail not in island), key=graph.reach
    )
