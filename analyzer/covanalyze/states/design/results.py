"""What a design consists of. Wording is left to the renderers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from covanalyze.base.notices import Notice
from covanalyze.states.machines.expressions import Value
from covanalyze.states.machines.machine import Run, StateMachine, Transition

if TYPE_CHECKING:
    from covanalyze.languages.language import Script, SourceFile

Status = Literal["covered", "infeasible", "unknown"]


@dataclass(frozen=True, slots=True)
class Move:
    """Sending an event with its data, and the transition that this takes."""

    transition: Transition
    data: Mapping[str, Value] = field(default_factory=dict)


class Link(NamedTuple):
    """A move, and the number of the configuration that it leads to."""

    move: Move
    head: int
    ambiguous: bool = False


@dataclass(frozen=True, slots=True)
class Written:
    """A step of one of the user's own tests. What its row leaves out is empty or None."""

    line: int
    event: str
    data: str = ""
    guard: str = ""
    source: str | None = None
    target: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    transition: Transition
    # For a class, each value is source text.
    data: Mapping[str, Value | str]
    # Every variable's value after the step.
    variables: Mapping[str, Value]
    # Whether the model also allows another transition here.
    ambiguous: bool
    # For a class: the source text of what the call returns.
    returns: str | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """A walk from the initial state. `existing` is its name among the user's own tests."""

    id: int
    steps: tuple[Step, ...]
    existing: str | None = None
    # For a class: the source text that makes the object, with whatever else that depends on.
    start: str | None = None
    # For a class: why its test is skipped, as an English clause.
    skipped: str | None = None


@dataclass(frozen=True, slots=True)
class Goal:
    """Met by a test that takes any one of the runs. Every test takes the empty run."""

    label: str
    runs: tuple[Run, ...]
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Remark:
    """A finding about the model, or why a goal is not covered. `details` fill in its message."""

    kind: str
    details: Mapping[str, str | int] = field(default_factory=dict)
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """A covered goal is `unchecked` if every test that meets it is skipped."""

    goal: Goal
    status: Status
    cases: tuple[int, ...] = ()
    reason: Remark | None = None
    unchecked: bool = False

    @property
    def state(self) -> str:
        return "unchecked" if self.unchecked else self.status


@dataclass(frozen=True, slots=True)
class Minimum:
    """About the new tests. `proved`: none have fewer steps, or as many steps in fewer tests."""

    proved: bool
    lower_bound: int


@dataclass(frozen=True, slots=True)
class RouteQuery:
    source: str
    target: str
    # How many of the goals are loop-free routes, and whether there are more than those.
    count: int
    truncated: bool


@dataclass(frozen=True, slots=True)
class ExtractedClass:
    """The class that a machine was extracted from. `scripts` has each case as a test's code."""

    language: str
    source: "SourceFile"
    field: str
    scripts: Sequence["Script"]


@dataclass(frozen=True, slots=True)
class Design:
    machine: StateMachine
    criterion: str
    cases: tuple[Case, ...]
    verdicts: tuple[Verdict, ...]
    # None where each goal has a test of its own.
    minimum: Minimum | None
    findings: tuple[Remark, ...]
    # What the user's own tests meet, of how many goals, by criterion.
    scores: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    routes: RouteQuery | None = None
    max_steps: int | None = None
    origin: ExtractedClass | None = None
    # About the table of the user's own tests.
    case_notices: tuple[Notice, ...] = ()

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.machine.notices + self.case_notices

    def states_of(self, case: Case) -> list[str]:
        """The states that the test goes through."""
        moves = (step.transition for step in case.steps)
        return [self.machine.initial, *(it.target for it in moves if it.target != it.source)]
