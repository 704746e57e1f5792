"""For `boundary`: both sides of each limit that a constraint declares, such as `@Max(99)`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.route import Route
from covanalyze.ir.validity import Edge
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class AtEdge(Goal):
    """An input is at the edge, and all other inputs are valid."""

    edge: Edge

    def met(self, route: Route) -> bool:
        return (self.edge.label, self.edge.is_valid) in route.edges

    def ways(self, trace: Trace) -> list[Way]:
        """No proof rules it out, and the solver is not asked: its row is made directly."""
        return [Way(True, exact=False)]

    def describe(self) -> Description:
        return Description("boundary", self.edge.label, self.edge.line, text=self.edge.label)


def least_rows(goals: Sequence[AtEdge]) -> int:
    """An invalid value needs a row to itself, and so does each valid value of one measure."""
    edges = [goal.edge for goal in goals]
    measures = [(it.label.rpartition(" at ")[0], it.subject, it.is_valid) for it in edges]
    most: dict[str | None, int] = {}
    for (_, subject, is_valid), count in Counter(measures).items():
        key = None if is_valid else subject
        most[key] = max(most.get(key, 0), count)
    return sum(most.values())
