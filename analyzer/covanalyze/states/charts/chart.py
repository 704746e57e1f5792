"""A machine as it is written: nested states, choices and labels that are still text."""

from dataclasses import dataclass, field
from enum import Enum, auto

from covanalyze.base.notices import Notice
from covanalyze.states.charts.labels import TransitionLabel
from covanalyze.states.machines.machine import Kind


class Role(Enum):
    STATE = auto()
    CHOICE = auto()
    START = auto()  # the `[*]` that arrows leave, one for the chart and for each composite state
    END = auto()  # the `[*]` that arrows enter
    REGION = auto()  # one of the parts of a composite state that are active at the same time
    HISTORY = auto()  # `[H]`
    DEEP_HISTORY = auto()  # `[H*]`


HISTORIES = (Role.HISTORY, Role.DEEP_HISTORY)


@dataclass(eq=False, slots=True)
class ChartNode:
    identifier: str
    line: int
    parent: "ChartNode | None" = None
    role: Role = Role.STATE
    title: str = ""
    entry: tuple[str, ...] = ()
    exit: tuple[str, ...] = ()

    @property
    def lineage(self) -> list["ChartNode"]:
        """The node and the states around it, innermost first."""
        return [self, *self.parent.lineage] if self.parent else [self]


@dataclass(frozen=True, slots=True)
class Arrow:
    source: ChartNode
    # None where the state handles the event without being left: no exit or entry action runs.
    target: ChartNode | None
    label: TransitionLabel
    line: int
    kind: Kind = Kind.VALID


@dataclass
class Chart:
    nodes: dict[str, ChartNode] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    # A table's events, which keep their order and exist even where every cell is blank.
    events: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def node(self, identifier: str, line: int, parent: ChartNode | None = None) -> ChartNode:
        return self.nodes.setdefault(identifier, ChartNode(identifier, line, parent))

    def terminal(self, role: Role, line: int, parent: ChartNode | None = None) -> ChartNode:
        # No identifier holds a line break, so these clash with none.
        node = self.node(f"{parent.identifier if parent else ''}\n{role.name}", line, parent)
        node.role = role
        return node
