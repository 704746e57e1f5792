"""What a criterion is made of.

An aim is something that one row can do. It says so twice: of a concrete route (`met`), and of a
symbolic trace (`ways`). A criterion turns a function into a `Plan` of aims, and may question the
search as it goes.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from covanalyze.criteria.options import Options
from covanalyze.criteria.route import Route, Step
from covanalyze.ir.nodes import Body, Condition, Decision, Statement
from covanalyze.ir.walk import Outline
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import Evaluation, Trace

if TYPE_CHECKING:
    from covanalyze.criteria.mcdc import Pair

Status = Literal["covered", "infeasible", "unknown"]
Kind = Literal["statement", "outcome", "condition", "pair", "combination", "path", "boundary"]


class Claim(NamedTuple):
    """Where `term` holds, the evaluation has the outcome `value` or, with `condition`, that
    condition is true (1) or false (0). A proof is explained by the claims that conflict."""

    evaluation: Evaluation
    condition: int | None
    value: int
    term: BoolTerm


class Way(NamedTuple):
    """One way to meet an aim: `guard` and every claim hold.

    A proof needs the ways to hold wherever the aim is met. A search adds `exact`, so that they
    hold nowhere else. `summary` is that of the evaluation or visit. `beside` are more guards, kept
    apart so that a conflict between two of them can be explained.
    """

    guard: BoolTerm
    claims: tuple[Claim, ...] = ()
    summary: BoolTerm | None = None
    exact: BoolTerm = True
    beside: tuple[BoolTerm, ...] = ()

    @property
    def term(self) -> BoolTerm:
        return terms.all_of([*self.beside, self.guard, *(claim.term for claim in self.claims)])


class Description(NamedTuple):
    """What a report says of a goal. See `suite.results.Goal`."""

    kind: Kind
    label: str
    line: int
    statement: Statement | None = None
    decision: Decision | None = None
    condition: int | None = None
    value: bool | None = None
    text: str = ""
    steps: tuple[Step, ...] = ()


class Aim(ABC):
    """Subclasses are frozen dataclasses, so equal aims share one verdict."""

    @property
    def key(self) -> Hashable:
        """If not None, the aim is met by just those routes that have this among their `keys`."""
        return None

    @abstractmethod
    def met(self, route: Route) -> bool: ...

    @abstractmethod
    def ways(self, trace: Trace) -> Sequence[Way]: ...

    @abstractmethod
    def describe(self) -> Description: ...

    def term(self, trace: Trace) -> BoolTerm:
        return terms.any_of(way.term for way in self.ways(trace))

    def exact_term(self, trace: Trace) -> BoolTerm:
        return terms.any_of(terms.and_(way.term, way.exact) for way in self.ways(trace))

    def joint_term(self, trace: Trace) -> BoolTerm:
        """For a proof about several aims in one row. An arbitrary iteration stands for many real
        ones, so it may meet aims that exclude each other, unless they end the loop."""
        return terms.any_of(
            way.term
            if way.summary is None or way.term is False or trace.is_last(way.term, way.summary)
            else way.summary
            for way in self.ways(trace)
        )


@dataclass(frozen=True)
class Plan:
    """The rows must meet the `goals`, which are reported, and `also`, which are not.

    No suite has fewer than `least` rows. Each of `proposed` has an aim for each row of a likely
    suite. The other fields are those of `suite.results.Table`.
    """

    goals: Sequence["Aim | Pair"]
    also: Sequence[Aim] = ()
    least: int = 0
    paths_left_out: int = 0
    cyclomatic: int | None = None
    proposed: Sequence[Sequence[Aim]] = ()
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

    def settle(self, aims: Iterable[Aim]) -> None:
        """Search thoroughly for all of these."""

    def status(self, aim: Aim) -> Status:
        """Search briefly, unless the aim has been tried."""

    def routes(self, aim: Aim | None = None) -> Sequence[Route]:
        """Those of the rows found so far that meet the aim, the best row first."""
