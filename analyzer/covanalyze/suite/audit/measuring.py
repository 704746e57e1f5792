"""Measuring the tests that there already are, and designing the rows that they lack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Literal, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.route import Route
from covanalyze.ir.data import Cause, Inputs
from covanalyze.ir.mutants import Mutant
from covanalyze.suite.audit.trials import Trial
from covanalyze.suite.confirm.confirming import Confirmer
from covanalyze.suite.design.pipeline import assumptions, settled_plan, start_search
from covanalyze.suite.design.tabulating import Tabulator, in_reading_order
from covanalyze.suite.pool import members
from covanalyze.suite.reduce import cover
from covanalyze.suite.reduce.fewest import fewest
from covanalyze.suite.results import Case, Expected, FunctionReport, GoalResult, Table
from covanalyze.suite.search.pairs import Pairs, evaluations
from covanalyze.suite.subject import Subject

Verdict = Literal["passed", "failed", "unchecked", "no expectation"]


class Unmet(NamedTuple):
    """Where the result is right: the effect that is not, as written and as the code has it."""

    written: Expected
    actual: Expected


class Existing(NamedTuple):
    """A row of the user's table. `expected` is as they wrote it, and `case` is what the code does.

    It is `redundant` if it can go, together with the others that are, and no goal is lost.
    """

    id: str
    line: int
    expected: str | None
    verdict: Verdict
    case: Case
    redundant: bool = False
    unmet: Unmet | None = None


@dataclass(frozen=True)
class Audited(FunctionReport):
    """The table's cases are the rows to add, and a goal's `cases` are among those alone.

    `tested` says for each goal whether the existing tests cover it. `unread` counts the decisions
    in which they skipped a condition whose value could not be found, and `unprobed` holds the lines
    where a real run could not be watched. `faults` are the rows that could not be read.
    `was_called` is None if the function could not be measured. Under `mutation`, `trials` says
    what the existing tests made of each mutant.
    """

    tested: tuple[bool, ...] = ()
    existing: tuple[Existing, ...] = ()
    was_called: bool | None = None
    unread: int = 0
    unprobed: tuple[int, ...] = ()
    faults: tuple[InputError, ...] = ()
    trials: Mapping[Mutant, Trial] = field(default_factory=dict)

    @property
    def not_built(self) -> list[Mutant]:
        """These are no goals."""
        return [mutant for mutant, trial in self.trials.items() if trial.fate == "not built"]

    def fate(self, goal: GoalResult) -> str:
        """That of its mutant's trial, or "equivalent"."""
        assert goal.mutant is not None
        return "equivalent" if goal.status == "infeasible" else self.trials[goal.mutant].fate

    @property
    def missing(self) -> list[GoalResult]:
        """The goals that no test covers, leaving out the infeasible ones."""
        pairs = zip(self.tables[0].goals, self.tested, strict=True)
        return [goal for goal, tested in pairs if not tested and goal.status != "infeasible"]


class Coverage(NamedTuple):
    goals: int
    tested: int
    infeasible: int

    @staticmethod
    def of(functions: Sequence[Audited]) -> "Coverage":
        tables = [function.tables[0] for function in functions]
        return Coverage(
            sum(len(table.goals) for table in tables),
            sum(sum(function.tested) for function in functions),
            sum(table.count("infeasible") for table in tables),
        )

    @property
    def raw(self) -> float:
        return 100 * self.tested / self.goals if self.goals else 100

    @property
    def adjusted(self) -> float:
        """With the infeasible goals set aside."""
        return self._replace(goals=self.goals - self.infeasible).raw


def audited(report: FunctionReport) -> Audited:
    """The report of a function that could not be measured: none of its goals counts as tested."""
    if isinstance(report, Audited):
        return report
    values = {each.name: getattr(report, each.name) for each in fields(report)}
    return Audited(**values, tested=tuple(False for table in report.tables for _ in table.goals))


def _is_met(goal: Goal | Pair, routes: Sequence[Route]) -> bool:
    if isinstance(goal, Pair):
        return bool(goal.among(evaluations(goal, routes)))
    return any(map(goal.met, routes))


class Auditor:
    """`routes` are those of the existing tests. `seeds` are inputs to start the search from."""

    def __init__(
        self,
        subject: Subject,
        confirmer: Confirmer | None,
        routes: Sequence[Route],
        seeds: Sequence[Inputs] = (),
    ) -> None:
        self._routes = routes
        self._search = search = start_search(subject, confirmer)
        search.existing = routes
        for inputs in seeds:
            search.pool.offer(inputs, guess=True)
        self._pairs = Pairs(search)
        self._plan = settled_plan(search, self._pairs, subject.options.criterion)
        self.tabulator = Tabulator(search, self._pairs)
        rows, self._lower_bound = fewest(search, self._pairs, self._plan, routes)
        self._added = in_reading_order(confirmer.confirm(rows) if confirmer else rows)

    def report(self, outline: FunctionReport) -> Audited:
        search, plan, have = self._search, self._plan, self._routes
        rows, lower_bound = self._added, self._lower_bound
        table = self.tabulator.table(
            search.options.criterion, replace(plan, goals=(), also=()), rows, lower_bound
        )
        tested = tuple(_is_met(goal, have) for goal in plan.goals)
        goals = tuple(self._goal(*each, table) for each in zip(plan.goals, tested, strict=True))
        if not have and all(goal.status == "infeasible" for goal in goals):
            # With no goal to miss, a function that no test calls would be fully tested.
            goals, tested = (*goals, self.tabulator.whole_function(table.cases)), (*tested, False)
        tables = (replace(table, goals=goals, can_also_raise=(), raises_left_out=0),)
        unread = {
            s.decision for r in have for s in r.steps if "?" in s.marks and s.outcome is not None
        }
        return replace(
            audited(outline),
            tables=tables,
            assumptions=tuple(assumptions(search, tables)),
            cut_short=Cause("time", "", outline.span.line) if search.timed_out else None,
            tested=tested,
            was_called=bool(have),
            unread=len(unread) if search.options.speculates and not all(tested) else 0,
        )

    def _goal(self, wanted: Goal | Pair, tested: bool, table: Table) -> GoalResult:
        added = [] if tested else [row.route for row in self._added]
        checked = [case.checked for case in table.cases[: len(added)]] + [True] * len(self._routes)
        goal = self.tabulator.goal(wanted, [*added, *self._routes], checked)
        return replace(goal, cases=tuple(n for n in goal.cases if n <= len(added)), pair=())

    def redundant(self, kept: Sequence[int]) -> set[int]:
        """The positions of as many routes as can go together. Those in `kept` stay, and so does
        one that makes an MC/DC pair with a row to add."""
        own, both = self._routes, [*self._routes, *(row.route for row in self._added)]
        needs = _needs(self._plan, own) or [((1,),)]  # a function needs a test, whatever its goals
        needs += _needs(self._plan, both)
        needs += [((1 << at,),) for at in [*kept, *range(len(own), len(both))]]
        chosen = cover.choose(needs, range(len(both))) if own else 0
        return set(range(len(own))) - set(members(chosen))


def _needs(plan: Plan, routes: Sequence[Route]) -> list[cover.Need]:
    def mask(meets: Sequence[bool]) -> int:
        return sum(1 << at for at, met in enumerate(meets) if met)

    needs: list[cover.Need] = []
    for goal in [*plan.goals, *plan.also]:
        if isinstance(goal, Pair):
            seen = [route.seen.get(goal.decision, ()) for route in routes]
            need = tuple(
                tuple(mask([(step.outcome, step.marks) in each for each in seen]) for step in pair)
                for pair in goal.among(evaluations(goal, routes))
            )
        else:
            meeting = mask([goal.met(route) for route in routes])
            need = ((meeting,),) if meeting else ()
        needs += [need] if need else []
    return needs
