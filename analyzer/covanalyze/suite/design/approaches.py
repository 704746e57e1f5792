"""Reaching one private function through one of its callers."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from covanalyze.criteria.goals import Goal
from covanalyze.criteria.options import Options
from covanalyze.criteria.plan import Plan
from covanalyze.ir.data import Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language
from covanalyze.suite.design.mutation import label
from covanalyze.suite.design.needs import Needs, RowTest
from covanalyze.suite.design.pipeline import decision_infos
from covanalyze.suite.design.tabulating import Tabulator, in_reading_order
from covanalyze.suite.pool import Row, not_called
from covanalyze.suite.reduce.fewest import fewest
from covanalyze.suite.reduce.hunting import Hunter
from covanalyze.suite.results import FunctionReport, GoalResult, Table
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.through_caller import CallerSearch, passed_on
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.refinement import Lessons

# The budget of a search through a caller, as a share of that of a function's own.
_SHARE = 0.1
# The same for choosing the new rows' values.
_SHARE_FOR_VALUES = 0.4
_MOST_SEEDS = 16
# In steps of the evaluator, for one caller: running its tests on mutants, and hunting the rest.
# Where the mutants are goals, they get `_AS_GOALS` times as many.
_JUDGING, _HUNTING, _AS_GOALS = 10_000, 5_000, 5


class Seed(NamedTuple):
    """Inputs from which a later search can start, and the functions that their run calls."""

    inputs: Inputs
    called: Set[Function]


def seeds_of(runs: Iterable[Run]) -> list[Seed]:
    return [Seed(run.inputs, frozenset(run.called)) for run in runs]


@dataclass
class Caller:
    """`tests` are those that the test file will have, and grow as private functions add theirs.
    `seeds` have the likeliest last."""

    function: Function
    report: FunctionReport
    lessons: Lessons
    tests: list[RowTest]
    seeds: list[Seed]


class Approach:
    """One caller's way to one private function."""

    def __init__(self, language: Language, options: Options, caller: Caller, needs: Needs) -> None:
        self.caller = caller
        self.needs = needs
        self._callee = needs.function.as_callee
        self._subject = Subject(language, caller.function, options, self._callee)
        self._effort = self._subject.scale * (_AS_GOALS if needs.are_mutants_goals else 1)
        self._judging_ends = _JUDGING * self._effort
        # Those of the caller's tests that run the callee, with its steps in their routes.
        self.rows: list[Row] = []
        self._is_started = False
        self._tests_before = len(caller.tests)

    @cached_property
    def _search(self) -> CallerSearch:
        needs = self.needs
        return CallerSearch(self._subject, self.caller.lessons, needs.suffices, needs.missed())

    def count_tests(self) -> bool:
        """Run the caller's tests again, to see what they do in the callee. True if any runs it."""
        table = [test.row for test in self.caller.tests]
        for row, case in self.caller.tests:
            if row.disagreement or self._callee not in row.run.called:
                continue
            again = self._search.pool.evaluate(row.inputs)
            # `--run` may have replaced a stub with the real call, whose result only it knows.
            if (
                again
                and self.needs.is_run_by(again)
                and {*again.inputs.given} <= {*row.inputs.given}
            ):
                checks = row.checks._replace(not_called=not_called(row, table))
                again = replace(again, checks=checks)
                self.needs.add(RowTest(again, case), self._caught(again) if case.checked else ())
                self.rows.append(again)
        return bool(self.rows)

    def _caught(self, row: Row) -> list[Fault]:
        judge, caught = self._search.judge, []
        for fault in self.needs.missed():
            if self._search.pool.steps <= self._judging_ends and not self._subject.overdue:
                judge.catches(row, fault)
            caught += [fault] if judge.is_caught_by_test(row, fault) else []
        return caught

    def start(self) -> bool:
        """Give the search the caller's runs of the callee. False if there are none."""
        seeds = [*seeds_of(it.row.run for it in self.caller.tests), *self.caller.seeds[::-1]]
        starts = dict.fromkeys(seed.inputs for seed in seeds if self._callee in seed.called)
        if not starts:
            return False
        self._subject.restart_clock()
        for inputs in () if self._is_started else islice(starts, _MOST_SEEDS):
            self._search.pool.offer(inputs)
        self._is_started = True
        return any(map(self.needs.is_run_by, self._search.pool.rows))

    def rows_for_goals(self) -> tuple[list[Row], list[Goal]]:
        """With the goals that they are for."""
        search, needs, pairs = self._search, self.needs, Pairs(self._search)
        start = next(filter(needs.is_run_by, search.pool.listed(search.pool.everything)))
        lacking = needs.lacking()
        for row, _ in needs.own[:_MOST_SEEDS]:
            if any(needs.own_meets(row, goal) and not search.meets(goal) for goal in lacking):
                caller = self.caller.function
                search.pool.offer(passed_on(caller, start.inputs, needs.function, row.inputs))
        with search.briefly(_SHARE):
            search.settle(needs.lacking(search))
            for pair in needs.lacking_pairs:
                pairs.status(pair)
        self.caller.seeds += seeds_of(search.pool.novel)
        goals = list(filter(search.meets, needs.lacking(search)))
        # No bound is claimed for these rows, so none is looked for.
        plan = Plan(goals, least=len(goals))
        with search.briefly(_SHARE_FOR_VALUES):
            return fewest(search, pairs, plan).rows if goals else [], goals

    def rows_for_mutants(self, faults: Sequence[Fault]) -> list[Row]:
        search, hunter = self._search, Hunter(self._search, self.rows)
        means = [hunter.try_more_changes, hunter.try_at_hand]
        means += [hunter.try_the_solver] if self.needs.are_mutants_goals else []
        until, most = search.pool.steps + _HUNTING * self._effort, self.needs.room
        with search.briefly(_SHARE):
            for attempt, fault in ((attempt, fault) for attempt in means for fault in faults):
                if search.pool.steps > until or len(hunter.rows) - len(self.rows) >= most:
                    break
                if not (search.late or hunter.is_caught(fault)):
                    attempt(fault, until)
        return [search.judge.checking(row, faults) for row in hunter.rows[len(self.rows) :]]

    def add(self, rows: Sequence[Row], goals: Sequence[Goal]) -> FunctionReport | None:
        """Make tests of the rows that still meet a goal or catch a mutant that no other does.
        Gives the caller's report with just those."""
        search, needs, outline = self._search, self.needs, self._subject.outline
        tabulator = Tabulator(search, Pairs(search))
        table = [*(test.row for test in self.caller.tests), *rows]
        self._judging_ends = search.pool.steps + _JUDGING * self._effort
        tests: list[RowTest] = []
        results: list[GoalResult] = []
        for row in in_reading_order(rows):
            number = len(tests) + 1
            test = RowTest(row, tabulator.test(number, row, table))
            caught = self._caught(row) if test.case.checked else []
            met = needs.newly_met(test, goals)
            if met or (caught and not goals):
                # A statement says what a test is for only where no decision does.
                met = [it for it in met if it.describe().kind != "statement"] or met
                found = [tabulator.goal(it, [row.route], [test.case.checked]) for it in met]
                found += map(_as_goal, caught if needs.are_mutants_goals or not met else ())
                results += (replace(each, cases=(number,)) for each in found)
                tests.append(test)
                needs.add(test, caught)
                needs.added += 1
                self.rows.append(row)
        if not tests:
            return None
        self.caller.tests += tests
        cases = tuple(test.case for test in tests)
        return replace(
            self.caller.report,
            statements=tuple(outline.statements),
            decisions=decision_infos(outline),
            tables=(Table(search.options.criterion, cases, tuple(results), 0),),
            graph=None,
        )

    def withdraw(self) -> None:
        """Take back the tests that were added."""
        del self.caller.tests[self._tests_before :]


def _as_goal(fault: Fault) -> GoalResult:
    mutant = fault.mutant
    return GoalResult("mutant", label(mutant), mutant.span.line, "covered", mutant=mutant)
