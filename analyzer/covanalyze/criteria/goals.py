"""Goals, which are what a criterion is made of.

A goal is something that one row can do. It says so twice: of a concrete route (`met`), and of a
symbolic trace (`ways`). A criterion turns a function into a `Plan` of goals.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from covanalyze.criteria.route import Route, Step
from covanalyze.ir.nodes import Decision, Statement
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import Evaluation, Trace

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
    """One way to meet a goal: `guard` and every claim hold.

    A proof needs the ways to hold wherever the goal is met. A search adds `exact`, so that they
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
    """What a report says of a goal. See `suite.results.GoalResult`."""

    kind: Kind
    label: str
    line: int
    statement: Statement | None = None
    decision: Decision | None = None
    condition: int | None = None
    value: bool | None = None
    text: str = ""
    steps: tuple[Step, ...] = ()


class Goal(ABC):
    """Subclasses are frozen dataclasses, so equal goals share one verdict."""

    @property
    def key(self) -> Hashable:
        """If not None, the goal is met by just those routes that have this among their `keys`."""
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
        """For a proof about several goals in one row. An arbitrary iteration stands for many real
        ones, so it may meet goals that exclude each other, unless they end the loop."""
        return terms.any_of(
            way.term
            if way.summary is None or way.term is False or trace.is_last(way.term, way.summary)
            else way.summary
            for way in self.ways(trace)
        )
