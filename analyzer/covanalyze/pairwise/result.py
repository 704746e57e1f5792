"""A finished design, in the words that reports print."""

from collections.abc import Sequence
from dataclasses import dataclass

from covanalyze.arrays.reach import IncidentalCoverage
from covanalyze.base.notices import Notice

Combination = tuple[tuple[str, str], ...]  # (factor, level)


@dataclass(frozen=True, slots=True)
class Factor:
    name: str
    levels: Sequence[str]


@dataclass(frozen=True, slots=True)
class Case:
    levels: Sequence[str]  # one for each factor; blank where a measured row gives none
    negative: bool = False
    seeded: bool = False


@dataclass(frozen=True, slots=True)
class Reason:
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class Exclusion:
    """No valid row holds all of `levels`, though one holds any fewer of them."""

    levels: Combination
    reasons: Sequence[Reason]
    negative_limit: bool = False  # the limit of one negative value a row is among the reasons


@dataclass(frozen=True, slots=True)
class Suite:
    """The existing rows that a design started from."""

    rows: int
    covered: int
    rows_to_add: int
    missing: Sequence[Combination]


@dataclass(frozen=True, slots=True)
class Design:
    """`cases` hold all `possible` tuples, unless `measured`: then they are the suite's own."""

    source: str
    order: int
    factors: Sequence[Factor]
    combinations: int  # of all levels, valid or not
    cases: Sequence[Case]
    lower_bound: int
    possible: int
    impossible: int
    exclusions: Sequence[Exclusion] = ()  # every impossible tuple holds one of them
    undecided: Sequence[Combination] = ()  # the solver gave up: neither covered nor ruled out
    next_order: IncidentalCoverage | None = None
    mixed_orders: bool = False  # some factors have an order other than `order`
    suite: Suite | None = None
    measured: bool = False
    warnings: Sequence[str] = ()
    notices: Sequence[Notice] = ()

    @property
    def covered(self) -> int:
        return self.suite.covered if self.suite and self.measured else self.possible

    @property
    def minimal(self) -> bool:
        return self.covered == self.possible and len(self.cases) <= self.lower_bound
