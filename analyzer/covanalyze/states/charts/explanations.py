"""Notices that say what became of a chart's concurrent regions and history states."""

from collections.abc import Iterator, Mapping

from covanalyze.base.notices import Notice
from covanalyze.states.charts.chart import ChartNode, Role
from covanalyze.states.charts.hierarchy import Configuration, Hierarchy, shown


def explanations(hierarchy: Hierarchy, states: Mapping[str, Configuration]) -> Iterator[Notice]:
    for node in hierarchy.nodes:
        if node in hierarchy.concurrent:
            yield from _of_regions(hierarchy, node, states)
    for node in hierarchy.histories:
        if scope := node.parent:
            kind = "region_history" if scope.role is Role.REGION else "history"
            yield Notice("diagrams", kind, {"state": shown(scope)}, node.line)


def _of_regions(
    hierarchy: Hierarchy, composite: ChartNode, states: Mapping[str, Configuration]
) -> Iterator[Notice]:
    combined = (name for name, it in states.items() if len(hierarchy.inside(composite, it)) > 1)
    if example := next(combined, None):
        yield Notice("diagrams", "regions", {"example": example}, composite.line)
    inner = (node for region in hierarchy.scopes(composite) for node in hierarchy.children[region])
    if any(node.role is Role.END for node in inner):
        # Had every region a final state, these would be among the completions.
        for arrow in hierarchy.leaving[composite]:
            if not arrow.label.event:
                yield Notice("diagrams", "never_ends", {"state": shown(composite)}, arrow.line)
