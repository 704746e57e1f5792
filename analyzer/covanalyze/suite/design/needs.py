"""What a private function's own tests check, and how much of that the tests of callers do."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from covanalyze.criteria.branch import Takes
from covanalyze.criteria.declared_limits import AtEdge
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.path import Path
from covanalyze.criteria.route import Route
from covanalyze.criteria.statement import statements
from covanalyze.ir.mutants import Fault, Mutant
from covanalyze.suite.design.designs import Design
from covanalyze.suite.pool import Grade, Row, members
from covanalyze.suite.reduce import cover
from covanalyze.suite.results import Case
from covanalyze.suite.search.pairs import evaluations
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.search.through_caller import CallerSearch, InOneCall

# A single mutant that is missed does not show that the callers hide a function.
_ENOUGH_MUTANTS = 2


class Strength(IntEnum):
    """How much a test shows of the code that it runs."""

    SKIPPED = 0
    RESULT_UNKNOWN = 1
    CRASHES = 2
    # Its inputs break a declared constraint, or an exception from elsewhere ends it.
    SIDETRACKED = 3
    FULL = 4


_BY_GRADE = {
    Grade.CLEAN: Strength.FULL,
    Grade.CALLEE_RAISES: Strength.SIDETRACKED,
    Grade.INVALID: Strength.SIDETRACKED,
    Grade.CRASHES: Strength.CRASHES,
    Grade.TRIPS_OVER_NULL: Strength.CRASHES,
    Grade.RESULT_UNKNOWN: Strength.RESULT_UNKNOWN,
}


class RowTest(NamedTuple):
    """A row, and the case that was made of it."""

    row: Row
    case: Case

    @property
    def strength(self) -> Strength:
        expected = self.case.expected
        if self.case.skipped or (expected.kind == "unknown" and not expected.harmless):
            return Strength.SKIPPED
        if expected.kind == "unknown":
            return Strength.RESULT_UNKNOWN
        if expected.implicit:
            return Strength.CRASHES
        is_sidetracked = _BY_GRADE.get(self.row.grade) == Strength.SIDETRACKED
        return Strength.SIDETRACKED if is_sidetracked else Strength.FULL


def tests_of(design: Design) -> list[RowTest]:
    return list(map(RowTest, design.rows, design.report.tables[-1].cases))


def _is_about_the_body(goal: Goal) -> bool:
    """A path with no step says only that the function runs, as its statements do."""
    described = goal.describe()
    return bool(described.steps or described.statement or described.decision)


class Needs:
    """A caller's test meets a goal only if it is as strong as the best of the function's `own`."""

    def __init__(self, design: Design, search: Search) -> None:
        self.function = design.function
        self.own = tests_of(design)
        self._others: list[tuple[Route, Strength]] = []
        self._statements = frozenset(search.outline.statements)
        plan, routes = design.plan, [row.route for row in design.rows]
        every = *plan.goals, *plan.also, *statements(search.outline)
        listed = [goal for goal in every if isinstance(goal, Goal)]
        # The declared limits of its own parameters are nothing that a caller has.
        self._at_edges = [goal for goal in listed if isinstance(goal, AtEdge)]
        # For each goal as a caller meets it, the goal as the function's own rows do.
        self._goals: dict[Goal, Goal] = {
            InOneCall(goal) if isinstance(goal, Path) else goal: goal
            for goal in listed
            if _is_about_the_body(goal) and any(map(goal.met, routes))
        }
        self._pairs = [
            pair
            for pair in plan.goals
            if isinstance(pair, Pair) and pair.among(evaluations(pair, routes))
        ]
        self._bars: dict[Goal, Strength] = {}
        self._faults = search.judge.faults
        # For each mutant that no caller's test is known to catch: the own tests that do, as a mask.
        self._catchers: dict[Mutant, int] = {
            fault.mutant: sum(
                1 << at
                for at, (row, case) in enumerate(self.own)
                if case.checked and search.judge.is_caught_by_test(row, fault)
            )
            for fault in self._faults
        }
        self._caught_by_own = len(self.missed())
        self.are_mutants_goals = search.options.criterion == "mutation"
        # How many tests the callers have been given for its sake.
        self.added = 0

    def is_run_by(self, row: Row) -> bool:
        """A row may also call the function while it builds its inputs, which does not count."""
        return not self._statements.isdisjoint(row.route.statements)

    def add(self, test: RowTest, caught: Iterable[Fault]) -> None:
        """Count a test of a caller."""
        self._others.append((test.row.route, test.strength))
        for fault in caught:
            self._catchers[fault.mutant] = 0

    def own_meets(self, row: Row, goal: Goal) -> bool:
        """For one of the function's own rows."""
        return self._goals.get(goal, goal).met(row.route)

    def _bar(self, goal: Goal) -> Strength:
        """The strength of the function's best own test of the goal, or else of anything."""
        if goal not in self._bars:
            meeting = [test for test in self.own if self.own_meets(test.row, goal)]
            self._bars[goal] = max(test.strength for test in meeting or self.own)
        return self._bars[goal]

    def suffices(self, goal: Goal, grade: Grade) -> bool:
        """Whether a new test of this grade would do. One that is skipped is never worth adding."""
        return grade in _BY_GRADE and _BY_GRADE[grade] >= self._bar(goal)

    def _is_met(self, goal: Goal) -> bool:
        return any(it >= self._bar(goal) and goal.met(route) for route, it in self._others)

    def newly_met(self, test: RowTest, goals: Iterable[Goal]) -> list[Goal]:
        met = (it for it in goals if test.strength >= self._bar(it) and it.met(test.row.route))
        return [goal for goal in met if not self._is_met(goal)]

    def _halves(self, pair: Pair, more: Sequence[Route] = ()) -> list[tuple[Goal, ...]]:
        """For each way to make the pair, the evaluations that no caller's test has yet."""
        routes = [*(route for route, _ in self._others), *more, *(it.row.route for it in self.own)]
        found = (map(Takes, steps) for steps in pair.among(evaluations(pair, routes)))
        return [tuple(half for half in halves if not self._is_met(half)) for halves in found]

    @property
    def lacking_pairs(self) -> list[Pair]:
        return [pair for pair in self._pairs if all(self._halves(pair))]

    def lacking(self, search: CallerSearch | None = None) -> list[Goal]:
        """The goals that no caller's test meets. A pair counts as two evaluations: those that the
        search has found, if it has, and that serve the most other pairs."""
        goals = dict.fromkeys(goal for goal in self._goals if not self._is_met(goal))

        def cost(halves: Sequence[Goal]) -> tuple[int, int]:
            unfound = sum(not search.meets(half) for half in halves) if search else 0
            return unfound, sum(half not in goals for half in halves)

        found = [row.route for row in search.pool.rows] if search else []
        for pair in self._pairs:
            goals |= dict.fromkeys(min(self._halves(pair, found), key=cost))
        return list(goals)

    def missed(self, kept: int = 0) -> list[Fault]:
        """The mutants that own tests catch, and neither those of them that are `kept`, as a mask,
        nor any caller's."""
        masks = ((fault, self._catchers[fault.mutant]) for fault in self._faults)
        return [fault for fault, mask in masks if mask and not mask & kept]

    @property
    def room(self) -> int:
        """How many more tests may be added for mutants. Unless those are goals, the function is
        left with no more tests than it had."""
        if self.are_mutants_goals:
            return len(self.missed())
        return len(self.own) - self._still_direct().bit_count() - self.added

    def worth_hunting(self) -> list[Fault]:
        kept = 0 if self.are_mutants_goals else self._still_direct()
        return self.missed(kept) if self.room > 0 else []

    def _still_direct(self) -> int:
        """As few of the function's own tests as meet what no caller's does, as a mask."""

        def best(goal: Goal) -> int:
            meeting = [at for at, test in enumerate(self.own) if self.own_meets(test.row, goal)]
            return sum(1 << at for at in meeting if self.own[at].strength >= self._bar(goal))

        goals = [*self._at_edges, *(goal for goal in self._goals if not self._is_met(goal))]
        masks = [*map(best, goals), *(self._catchers.values() if self.are_mutants_goals else ())]
        needs: list[cover.Need] = [((mask,),) for mask in masks if mask]
        for pair in self.lacking_pairs:
            ways = (tuple(map(best, halves)) for halves in self._halves(pair))
            needs.append(tuple(way for way in ways if all(way)))
        return cover.choose(needs, range(len(self.own))) if needs else 0

    @property
    def is_hidden(self) -> bool:
        """Whether the callers hide what the function does, as by only logging its result. Most of
        the mutants that its own tests catch would then be missed."""
        missed = len(self.missed(self._still_direct()))
        return missed >= _ENOUGH_MUTANTS and 2 * missed > self._caught_by_own

    def direct_cases(self) -> frozenset[int]:
        """The ids of the function's own cases that stay."""
        return frozenset(self.own[at].case.id for at in members(self._still_direct()))
