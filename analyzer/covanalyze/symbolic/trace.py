"""What a run saw in the function under analysis. In a concrete run the terms are constants."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from covanalyze.ir.data import Cause
from covanalyze.ir.nodes import Decision, Statement
from covanalyze.ir.program import Function
from covanalyze.ir.validity import Breach
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, Term, variables
from covanalyze.symbolic.rewrite import supposing
from covanalyze.symbolic.state import State, conjuncts
from covanalyze.symbolic.values import Value

# Which repetition: for each enclosing loop its label and iteration, outermost first. Iteration -1
# is a proof's one arbitrary iteration. A `finally` block adds the way that it was entered.
Context: TypeAlias = tuple[tuple[str, int], ...]

# Begins the name of a choice among inexact results (see `inexact.py`). Unlike any other unknown,
# such a choice means the same in every run.
INEXACT_PREFIX = "~"


class ConditionValue(NamedTuple):
    """One condition in one evaluation.

    `ran` holds where it really ran to its end. Where the decision came to an outcome and `defined`
    holds, it has `value`, whether it ran or was skipped. `sides` are a comparison's operands.
    """

    ran: BoolTerm = False
    defined: BoolTerm = False
    value: BoolTerm = False
    sides: tuple[Value, Value] | None = None


class Evaluation(NamedTuple):
    """One evaluation of a decision. Where `reached` holds, just one of `outcomes` holds.

    `summary` is set inside the arbitrary iteration that, in a proof, stands for all of a loop's
    later ones. It holds wherever those may have run. One real run can then meet goals that exclude
    each other, since it can meet them in different iterations.
    """

    decision: Decision
    context: Context
    reached: BoolTerm
    outcomes: Sequence[BoolTerm]
    readings: Sequence[ConditionValue] = ()
    summary: BoolTerm | None = None
    constants: Sequence[str] = ()


class Visit(NamedTuple):
    reached: BoolTerm
    summary: BoolTerm | None = None


class Origin(NamedTuple):
    """Where an exception began. `line` is in the function under analysis."""

    line: int
    implicit: bool
    in_callee: bool


class Exit(NamedTuple):
    """One way out of the function. `origin` is None for a return."""

    guard: BoolTerm
    value: Value
    origin: Origin | None = None


@dataclass
class Trace:
    """`evaluations` are in the order that any one execution would meet them."""

    visits: dict[Statement, list[Visit]] = field(default_factory=dict)
    evaluations: list[Evaluation] = field(default_factory=list)
    # Where each loop body was entered, by the context inside it.
    iterations: dict[Context, BoolTerm] = field(default_factory=dict)
    # For each summary: where an arbitrary iteration under it goes on to another.
    repeats: dict[BoolTerm, BoolTerm] = field(default_factory=dict)
    exits: list[Exit] = field(default_factory=list)
    # What each unknown stands for, by name.
    causes: dict[str, Cause] = field(default_factory=dict)
    # Where a search went on past something that may stop a concrete run.
    passed: dict[Cause, list[BoolTerm]] = field(default_factory=dict)
    # Where it stopped at one.
    stops: list[BoolTerm] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    # The factories of concrete inputs: true if one returned, false if it failed.
    factories: dict[Function, bool] = field(default_factory=dict)
    # The preconditions, with the term of each.
    assumed: list[tuple[str, BoolTerm]] = field(default_factory=list)
    # Why a search left out some executions, or why a proof may not be relied on.
    gap: Cause | None = None
    # Whether a call may have had an outside effect.
    reaches_outside: bool = False
    # Whether it may have done anything that its result and the heap do not show.
    has_effects: bool = False
    # The values of the parameters, and the state at each of the exits.
    arguments: list[Value] = field(default_factory=list)
    final: list[State] = field(default_factory=list)
    # In a concrete run: the declared constraints that its inputs break; and for each input that has
    # limits, the label of the edge that it would be at, with that edge's subject.
    breaches: list[Breach] = field(default_factory=list)
    edges: dict[str, str] = field(default_factory=dict)
    # If the last call of `Limits.callee` returned: how many evaluations there were by then.
    callee_returned: int | None = None

    def cause_of(self, name: str) -> Cause | None:
        return self.causes.get(name.partition(".")[0])

    def causes_in(self, roots: Iterable[Term]) -> list[Cause]:
        if not self.causes:
            return []
        found = (self.cause_of(variable.args[0]) for variable in variables(roots))
        return list(dict.fromkeys(cause for cause in found if cause))

    # What follows is for a run that has ended.

    @cached_property
    def by_decision(self) -> dict[Decision, list[Evaluation]]:
        found: dict[Decision, list[Evaluation]] = {}
        for each in self.evaluations:
            found.setdefault(each.decision, []).append(each)
        return found

    @cached_property
    def positions(self) -> dict[tuple[Decision, Context], int]:
        """Where each evaluation stands in `evaluations`."""
        return {(each.decision, each.context): at for at, each in enumerate(self.evaluations)}

    def is_last(self, term: BoolTerm, summary: BoolTerm) -> bool:
        """Whether the term plainly holds only in an iteration that leaves its loops."""
        return supposing(conjuncts(term))(self.repeats.get(summary, False)) is False

    @cached_property
    def finished(self) -> BoolTerm:
        return terms.any_of([*(way.guard for way in reversed(self.exits)), *self.stops])

    @cached_property
    def ends_well(self) -> BoolTerm:
        """It returns, or ends in a `raise` or `throw` of its own."""
        return terms.any_of(
            guard
            for guard, _, origin in reversed(self.exits)  # so that each fork's sides cancel
            if origin is None or not (origin.implicit or origin.in_callee)
        )
