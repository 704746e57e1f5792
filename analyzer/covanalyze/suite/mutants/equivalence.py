"""Proving that a mutant behaves as its function does, for every input."""

from functools import cached_property

from covanalyze.criteria.boundary import Borders, sides_of
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.statement import Runs
from covanalyze.ir.mutants import Fault, Mutant, Swaps
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import proving
from covanalyze.symbolic.modes.differences import Side, can_be_compared, differ

_STEPS = 20_000


def boundaries(search: Search, mutant: Mutant) -> list[Goal]:
    """Both sides of each ordering comparison that the mutant is a part of."""
    _, _, start, end = mutant.span
    return [
        goal
        for decision, leaves in search.outline.conditions.items()
        for index, leaf in enumerate(leaves)
        if leaf.sides and leaf.span.start < end and start < leaf.span.end
        for goal in sides_of(search, decision, index)
    ]


class Equivalence:
    def __init__(self, search: Search) -> None:
        self._search = search

    def impossible_goal(self, fault: Fault) -> Goal | None:
        """One that a row would have to meet for the mutant to do anything else, and none can."""
        search, mutant = self._search, fault.mutant
        statement = search.judge.statement_of(fault)
        needed: list[Goal] = [Runs(statement)] if statement else []
        leaves = (leaf for each in search.outline.conditions.values() for leaf in each)
        if mutant.is_off_by_equality and any(it.span == mutant.span for it in leaves):
            needed += [
                goal
                for goal in boundaries(search, mutant)
                if type(goal) is Borders and goal.near.gap == 0
                if search.outline.conditions[goal.near.decision][goal.near.condition].span
                == mutant.span
            ]
        return next((goal for goal in needed if search.status(goal) == "infeasible"), None)

    def _run(self, swaps: Swaps | None) -> tuple[Interpreter, Side]:
        subject = self._search.subject
        limits = Limits(subject.steps(_STEPS), 2, 2, 8, subject.search_deadline, swaps=swaps)
        m = Interpreter(subject.language, "prove", limits)
        if swaps:
            m.unknowns.follow(self._original[0].unknowns)
        trace = proving.run_on(m, subject.function, subject.preconditions)
        return m, Side(trace, m.unknowns.field)

    @cached_property
    def _original(self) -> tuple[Interpreter, Side]:
        return self._run(None)

    def ends_alike(self, fault: Fault) -> bool:
        """Whether both have the same result and leave the same state, whatever their routes."""
        if not can_be_compared(self._original[1].trace):
            return False
        unlike = differ(self._original[1], self._run(fault.swaps)[1], proving=True)
        return unlike is not True and self._search.prover.check([unlike], 0.5).unsat
