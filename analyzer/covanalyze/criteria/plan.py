"""What a criterion gives for a function, and what it may ask of the search on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from covanalyze.criteria.declared_limits import AtEdge
from covanalyze.criteria.goals import Goal, Status
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.options import Options
from covanalyze.criteria.route import Route
from covanalyze.ir.nodes import Body, Condition
from covanalyze.ir.walk import Outline
from covanalyze.symbolic.trace import Trace


@dataclass(frozen=True)
class Plan:
    """The rows must meet the `goals`, which are reported, and `also`, which are not.

    No suite has fewer than `least` rows. Each of `proposed` has a goal for each row of a likely
    suite. The other fields are those of `suite.results.Table`.
    """

    goals: Sequence[Goal | Pair]
    also: Sequence[Goal] = ()
    least: int = 0
    paths_left_out: int = 0
    cyclomatic: int | None = None
    proposed: Sequence[Sequence[Goal]] = ()
    passed_over: Sequence[Condition] = ()


class Oracle(Protocol):
    """The search, as a criterion sees it."""

    body: Body
    outline: Outline
    options: Options
    # In an audit: the routes of the tests that there already are.
    existing: Sequence[Route]

    @property
    def proof_trace(self) -> Trace:
        """The function on every input. It proves nothing if it has a `gap`."""

    @property
    def search_trace(self) -> Trace:
        """The function on small inputs of the types that rows use."""

    @property
    def late(self) -> bool:
        """Whether the time for searching is over."""

    def settle(self, goals: Iterable[Goal]) -> None:
        """Search thoroughly for all of these."""

    def reach_edges(self) -> Sequence[AtEdge]:
        """The goals at the limits that constraints declare, each with a row if one can be made."""

    def status(self, goal: Goal) -> Status:
        """Search briefly, unless the goal has been tried."""

    def routes(self, goal: Goal | None = None) -> Sequence[Route]:
        """Those of the rows found so far that meet the goal, the best row first."""
