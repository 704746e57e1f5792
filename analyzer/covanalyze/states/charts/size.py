"""How many transitions a chart flattens to, worked out without making any."""

from collections.abc import Callable
from math import prod

from covanalyze.states.charts.chart import HISTORIES, Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.hierarchy import Hierarchy

# For one event, over all the configurations in a node: how many transitions take it, and in how
# many of the configurations it may go on to the states further out.
_Count = tuple[int, int]


def count_plain_arrows(chart: Chart) -> int:
    """The arrows that are each sure to be a valid transition. Much quicker than a full count."""
    nodes = chart.nodes.values()
    if any(node.role is Role.REGION for node in nodes):
        return 0
    states = {node for node in nodes if node.role is Role.STATE}
    innermost = states - {node.parent for node in nodes}
    return sum(arrow.source in innermost and arrow.target in states for arrow in chart.arrows)


def count_transitions(hierarchy: Hierarchy, event_of: Callable[[str], str]) -> int:
    """Combinations of concurrent states count whether or not arrows lead to them."""
    counter = _Counter(hierarchy, event_of)
    tops = map(counter.by_event, hierarchy.children[None])
    return sum(taking for counts in tops for taking, _ in counts.values())


class _Counter:
    def __init__(self, hierarchy: Hierarchy, event_of: Callable[[str], str]) -> None:
        self._hierarchy = hierarchy
        self._event_of = event_of
        self._ways: dict[ChartNode | None, int] = {None: 1}

    def by_event(self, node: ChartNode) -> dict[str, _Count]:
        size, counts = self._hierarchy.sizes[node], self._inner(node)
        own: dict[str, list[Arrow]] = {}
        for arrow in self._hierarchy.leaving[node]:
            ends = arrow.target and arrow.target.role is Role.END and not arrow.target.parent
            if arrow.label.event or not ends:
                own.setdefault(self._event_of(arrow.label.event), []).append(arrow)
        for event, arrows in own.items():
            taking, passing = counts.get(event, (0, size))
            taking += passing * sum(self._ways_on(arrow.target) for arrow in arrows)
            stops = event and any(not it.label.guard or it.label.otherwise for it in arrows)
            counts[event] = taking, 0 if stops else passing
        return counts

    def _inner(self, node: ChartNode) -> dict[str, _Count]:
        sizes, size = self._hierarchy.sizes, self._hierarchy.sizes[node]
        parts: dict[str, list[tuple[int, int, int]]] = {}
        for child in self._hierarchy.children.get(node, ()):
            for event, count in self.by_event(child).items():
                parts.setdefault(event, []).append((*count, sizes[child]))
        counts = {}
        for event, each in parts.items():
            taking, passing, within = zip(*each, strict=True)
            if node not in self._hierarchy.concurrent or not size:
                counts[event] = sum(taking), size - sum(within) + sum(passing)
            elif not event:  # regions take their unlabelled arrows one at a time
                counts[event] = sum(count * size // part for count, _, part in each), size
            else:
                others, idle = size // prod(within), prod(passing)
                counts[event] = others * (prod(a + b for a, b, _ in each) - idle), others * idle
        return counts

    def _ways_on(self, node: ChartNode | None) -> int:
        """In how many ways the machine can come to rest after an arrow into the node."""
        if node in self._ways or node is None:
            return self._ways[node]
        self._ways[node] = 1  # arrows that go round are refused later
        hierarchy = self._hierarchy
        if node in hierarchy.concurrent:
            ways = prod(map(self._ways_on, hierarchy.children[node]))
        elif node in hierarchy.children or node.role is Role.CHOICE:
            chooses = node.role is Role.CHOICE
            arrows = hierarchy.leaving[node] if chooses else hierarchy.starts.get(node, [])
            ways = sum(self._ways_on(arrow.target) for arrow in arrows)
        elif node.role in HISTORIES and node.parent:
            deep = node.role is Role.DEEP_HISTORY
            ways = 1 + (
                hierarchy.sizes[node.parent] if deep else len(hierarchy.states_in(node.parent))
            )
        else:
            ways = 1
        self._ways[node] = ways
        return ways
