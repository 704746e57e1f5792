"""How a chart's states nest, and which of them can be active together."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, product
from math import prod

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import HISTORIES, Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.labels import TransitionLabel
from covanalyze.states.charts.limits import MAX_COMBINATIONS, check_depth
from covanalyze.states.machines.machine import END

# The innermost active nodes, in the order of their regions. Without regions there is one.
Configuration = tuple[ChartNode, ...]


class Hierarchy:
    """`None` stands for the chart as a whole. A scope is that, a region or a composite state."""

    def __init__(self, chart: Chart) -> None:
        self.nodes = list(chart.nodes.values())
        self.children: dict[ChartNode | None, list[ChartNode]] = {None: []}
        for node in self.nodes:
            self.children.setdefault(node.parent, []).append(node)
        # Each node and those around it, innermost first. The keys come in reading order.
        self.lineage: dict[ChartNode, tuple[ChartNode, ...]] = {}
        self._trace(None, (), 0)
        self.order = {node: number for number, node in enumerate(self.lineage)}
        self.concurrent = {node.parent for node in self.nodes if node.role is Role.REGION}
        self.leaving: dict[ChartNode, list[Arrow]] = {node: [] for node in self.nodes}
        self.starts: dict[ChartNode | None, list[Arrow]] = {}
        for arrow in map(_as_meant, chart.arrows):
            self._check(arrow)
            if arrow.source.role is Role.START:
                self.starts.setdefault(arrow.source.parent, []).append(arrow)
            else:
                self.leaving[arrow.source].append(arrow)
        entered = {arrow.target for arrow in chart.arrows}
        self.histories = [it for it in self.nodes if it.role in HISTORIES and it in entered]
        # The unlabelled arrows that are taken as soon as the inside of a composite state has ended.
        self.completions: dict[ChartNode, list[Arrow]] = {}
        ending = {node.parent for node in self.nodes if node.role is Role.END}
        for node in filter(None, self.children):
            unlabelled = [arrow for arrow in self.leaving[node] if not arrow.label.event]
            if unlabelled and ending.issuperset(self.scopes(node)):
                self.completions[node] = unlabelled
                self.leaving[node] = [arrow for arrow in self.leaving[node] if arrow.label.event]
        self.sizes: dict[ChartNode | None, int] = {}
        self._count(None)

    def _trace(self, parent: ChartNode | None, around: tuple[ChartNode, ...], depth: int) -> None:
        for node in self.children.get(parent, ()):
            self.lineage[node] = (node, *around)
            if node in self.children:
                deeper = depth + (node.role is not Role.REGION)
                check_depth(deeper, node.line)
                if node.role not in (Role.STATE, Role.REGION):
                    message = f"{node.identifier!r} has states inside it, so it is no pseudo-state"
                    raise InputError(message, line=node.line)
                self._trace(node, self.lineage[node], deeper)

    def _check(self, arrow: Arrow) -> None:
        source, target = arrow.source, arrow.target
        if source.role is Role.END and not source.parent:
            raise InputError("an arrow leaves a final state", line=arrow.line)
        if target is None:
            return
        if target.role in HISTORIES and not (target.parent and self.states_in(target.parent)):
            message = "a history state needs a composite state around it, with states to remember"
            raise InputError(message, line=arrow.line)
        if not self.concurrent:
            return
        region = next((it for it in self.lineage[source] if it.role is Role.REGION), None)
        escapes = source.role is Role.START and region and region not in self.lineage[target]
        if escapes or self.domain(source, target) in self.concurrent:
            raise InputError(
                f"an arrow between concurrent regions (to {target.identifier!r}) is not supported: "
                "a name means one state, so give each region names of its own",
                line=arrow.line,
            )

    def _count(self, node: ChartNode | None) -> int:
        """How many configurations lie in the node, at the most."""
        if node is not None and node not in self.children:
            size = int(self.rests(node))
        elif node is not None and node in self.concurrent:
            size = prod(map(self._count, self.children[node]))
            if size > MAX_COMBINATIONS:
                raise InputError(
                    f"these concurrent regions have {size:,} combinations of states, more than "
                    f"the limit of {MAX_COMBINATIONS:,}",
                    line=node.line,
                )
        else:
            size = sum(map(self._count, self.children[node]))
        self.sizes[node] = size
        return size

    def scopes(self, composite: ChartNode) -> list[ChartNode]:
        """The parts of a composite state that each have one active state."""
        return self.children[composite] if composite in self.concurrent else [composite]

    def states_in(self, scope: ChartNode) -> list[ChartNode]:
        return [node for node in self.children[scope] if node.role is Role.STATE]

    def rests(self, node: ChartNode) -> bool:
        """Whether the node can be an innermost active one between two events."""
        if node.role is Role.END:
            return node.parent is not None and node.parent not in self.completions
        return node.role is Role.STATE and node not in self.children

    def domain(self, source: ChartNode, target: ChartNode) -> ChartNode | None:
        """The innermost scope that an arrow between the two does not leave."""
        if source.parent is target.parent:
            return source.parent
        return next((it for it in self.lineage[source][1:] if it in self.lineage[target][1:]), None)

    def inside(self, scope: ChartNode | None, nodes: Iterable[ChartNode]) -> Configuration:
        return tuple(node for node in nodes if scope is None or scope in self.lineage[node])

    def completed(self, active: Configuration) -> ChartNode | None:
        """A composite state whose inside has ended, and that an unlabelled arrow now leaves."""
        ended = {node.parent for node in active if node.role is Role.END}
        for owner in self.completions if ended else ():
            if ended.issuperset(self.scopes(owner)):
                return owner
        return None

    def configurations(
        self, node: ChartNode | None = None, ended: bool = False
    ) -> list[Configuration]:
        """Every one that lies in the node, whether or not arrows lead to it.

        With `ended`, also those that an unlabelled arrow leaves at once.
        """
        if node is not None and node not in self.children:
            return [(node,)] if self.rests(node) or (ended and node.role is Role.END) else []
        parts = [self.configurations(child, ended) for child in self.children[node]]
        if node not in self.concurrent:
            return list(chain.from_iterable(parts))
        combined = (tuple(chain.from_iterable(each)) for each in product(*parts))
        return [each for each in combined if ended or self.completed(each) is None]


def shown(node: ChartNode) -> str:
    """What the diagram calls the node. A composite state's `[*]` is called after that state."""
    if node.role in (Role.END, Role.REGION) and node.parent:
        return f"{shown(node.parent)} {END if node.role is Role.END else ''}".strip()
    return node.title or node.identifier


def _as_meant(arrow: Arrow) -> Arrow:
    """No event leaves a choice, so its label is a guard even without brackets."""
    label = arrow.label
    if arrow.source.role is not Role.CHOICE or label.guard:
        return arrow
    return replace(arrow, label=TransitionLabel("", label.event.removeprefix("if "), label.actions))
