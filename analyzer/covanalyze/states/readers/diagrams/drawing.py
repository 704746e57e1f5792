"""What Mermaid or PlantUML draws for a diagram: boxes, their nesting, arrows and plain text."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.states.charts.chart import ChartNode, Role

# A state's name with `[H]` or `[H*]` after it.
WITH_HISTORY = re.compile(r"(.*)(\[H\*?\])", re.I)
_ROLES = {
    "choice": Role.CHOICE,
    "start": Role.START,
    "end": Role.END,
    "history": Role.HISTORY,
    "history*": Role.DEEP_HISTORY,
}
_UNSUPPORTED_STEREOTYPES = {
    "fork": "a fork",
    "join": "a join",
    "junction": "a junction",
    "entrypoint": "an entry point",
    "exitpoint": "an exit point",
    "port": "a port",
    "inputpin": "a pin",
    "outputpin": "a pin",
    "expansioninput": "an expansion node",
    "expansionoutput": "an expansion node",
}


class DrawnArrow(NamedTuple):
    source: ChartNode
    target: ChartNode
    text: str
    line: int


class StateDescription(NamedTuple):
    node: ChartNode
    text: str
    line: int
    # Whether it is the quoted text of `state "Long name" as id`.
    names: bool = False


@dataclass
class Drawing:
    """Text has lost its markup, and has a line feed wherever it is drawn on a new line."""

    nodes: list[ChartNode] = field(default_factory=list)
    edges: list[DrawnArrow] = field(default_factory=list)
    descriptions: list[StateDescription] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # Mermaid draws a state's first description in place of its identifier.
    descriptions_name_states: bool = False

    def add(
        self, identifier: str, line: int, parent: ChartNode | None, role: Role = Role.STATE
    ) -> ChartNode:
        self.nodes.append(ChartNode(identifier, line, parent, role))
        return self.nodes[-1]

    def add_region(self, line: int, scope: ChartNode | None) -> ChartNode:
        """The region that a separator opens in this composite state, or after this region."""
        owner = scope.parent if scope and scope.role is Role.REGION else scope
        return self.add("", line, owner, Role.REGION)

    def note(self, kind: str, line: int, **details: str | int) -> None:
        self.notices.append(Notice("diagrams", kind, details, line))

    def complete_regions(self) -> None:
        """Leave each composite state with only regions inside it, or with none.

        What stands before the first separator becomes a region too, and empty regions go.
        """
        filled = {node.parent for node in self.nodes}
        self.nodes = [it for it in self.nodes if it.role is not Role.REGION or it in filled]
        divided = {node.parent for node in self.nodes if node.role is Role.REGION}
        first: dict[ChartNode | None, ChartNode] = {}
        for node in self.nodes:
            if node.parent in divided and node.role is not Role.REGION:
                region = ChartNode("", node.line, node.parent, Role.REGION)
                node.parent = first.setdefault(node.parent, region)
        self.nodes[:0] = first.values()


def stereotype_role(stereotype: str, line: int) -> Role:
    """What `<<stereotype>>` makes of a state. Most only change its look."""
    if construct := _UNSUPPORTED_STEREOTYPES.get(stereotype.strip().lower()):
        raise unsupported(construct, f"<<{stereotype}>>", line)
    return _ROLES.get(stereotype.strip().lower(), Role.STATE)


def history_role(mark: str) -> Role:
    """For `[H]` or `[H*]`."""
    return Role.DEEP_HISTORY if "*" in mark else Role.HISTORY


def unsupported(construct: str, text: str, line: int) -> InputError:
    return InputError(f"{construct} ({text.strip()[:60]}) is not supported", line=line)
