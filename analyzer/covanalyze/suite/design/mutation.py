"""The criterion `mutation`: the fewest rows that tell a function from each of its mutants."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.statement import Runs, statements
from covanalyze.ir.data import Cause
from covanalyze.ir.mutants import Fault, Mutant
from covanalyze.suite.design.tabulating import Tabulator, in_reading_order
from covanalyze.suite.explain.causes import why_open
from covanalyze.suite.explain.proofs import Explainer
from covanalyze.suite.mutants.equivalence import Equivalence
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Row, members
from covanalyze.suite.reduce import bounds, cover
from covanalyze.suite.reduce.fewest import fewest
from covanalyze.suite.reduce.hunting import Hunter
from covanalyze.suite.results import GoalResult, Proof, Table
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.strategy import Search

if TYPE_CHECKING:  # only `--run` loads it
    from covanalyze.suite.confirm.confirming import Confirmer

# In steps of the evaluator: for each means of hunting, and for trying every row on every mutant.
_HUNTING = 30_000
_COMPARING = 60_000


def label(mutant: Mutant) -> str:
    old, new = mutant.shown
    return f"{old} → {new}" if new else f"without {old}"


class _Design:
    def __init__(self, search: Search, faults: Sequence[Fault]) -> None:
        self._search = search
        self._judge, self._pool = search.judge, search.pool
        self._faults = faults
        self.proofs: dict[Mutant, Proof] = {}
        outline = search.outline
        structure = outcomes(outline) + statements(outline)
        search.settle(structure)
        search.settle(values(outline))
        if not search.pool.rows:
            search.fuzzer.run(100, lambda: True)
        self._hunter = Hunter(search, fewest(search, Pairs(search), Plan(structure)).rows)
        self._equivalence = Equivalence(search)

    def _prove_plainly(self, fault: Fault, _: float) -> bool:
        if goal := self._equivalence.impossible_goal(fault):
            self.proofs[fault.mutant] = Explainer(self._search).proof(goal)
        return goal is not None

    def _prove(self, fault: Fault, _: float) -> bool:
        if self._equivalence.ends_alike(fault):
            self.proofs[fault.mutant] = Proof("equivalent")
        return fault.mutant in self.proofs

    def settle(self) -> None:
        hunter, subject = self._hunter, self._search.subject
        means: list[Callable[[Fault, float], bool]] = [hunter.try_at_hand, hunter.try_a_few_changes]
        means += [self._prove_plainly, self._prove, hunter.try_more_changes]
        means += [hunter.try_the_solver, hunter.try_other_states]
        waiting = list(self._faults)
        for attempt in means:
            until = self._pool.steps + _HUNTING * subject.scale
            waiting = [
                fault
                for fault in waiting
                if subject.overdue
                or not (
                    hunter.is_caught(fault)
                    or (
                        self._pool.steps <= until
                        and not self._search.late
                        and attempt(fault, until)
                    )
                )
            ]

    def _catching(self, fault: Fault, until: float) -> int:
        """The best of the rows that catch it, as a mask. Past `until`, no more mutants are run."""
        judge, rows = self._judge, self._hunter.rows
        is_spent = self._pool.steps > until or self._search.subject.overdue
        catches = judge.has_caught if is_spent else judge.catches
        found = [
            at
            for at, it in enumerate(rows)
            if self._hunter.is_fit(it, fault) and catches(it, fault)
        ]
        best = min((rows[at].grade for at in found), default=None)
        return sum(1 << at for at in found if rows[at].grade == best)

    def _may_catch(self, fault: Fault) -> int:
        """The rows with a result on which the mutant could not be run to its end. A real run of
        one is likely to catch it."""
        statement = self._judge.statement_of(fault)
        is_hindered = fault.mutant in self._judge.obstacles
        return sum(
            1 << at
            for at, row in enumerate(self._hunter.rows)
            if statement in row.route.statements and row.outcome.kind != "unknown"
            if self._hunter.is_fit(row, fault) and (is_hindered or row.run.stopped)
        )

    def _untried(self, fault: Fault) -> list[int]:
        """Each row that there was no time to run it on. None of those is known to be spare."""
        judge, hunter = self._judge, self._hunter
        fit = ((at, it) for at, it in enumerate(hunter.rows) if hunter.is_fit(it, fault))
        return [
            1 << at for at, it in fit if judge.reaches(it, fault) and not judge.has_tried(it, fault)
        ]

    def fewest(self) -> tuple[list[Row], int]:
        """With a lower bound."""
        rows, judge = self._hunter.rows, self._judge
        if self._search.subject.function.generated:  # it has no source to plant a fault in
            return rows, 1
        until = self._pool.steps + _COMPARING * self._search.subject.scale
        masks, places = [], []
        for fault in (each for each in self._faults if each.mutant not in self.proofs):
            mask, statement = self._catching(fault, until), judge.statement_of(fault)
            places += [Runs(statement)] if mask and statement else []
            masks += [mask] if mask else [self._may_catch(fault), *self._untried(fault)]
        order = sorted(range(len(rows)), key=lambda at: (rows[at].grade, weight(rows[at].inputs)))
        needs: list[cover.Need] = [((mask,),) for mask in masks if mask]
        chosen = [rows[at] for at in members(cover.choose(needs, order))]
        goals = [goal for goal in dict.fromkeys(places) if self._pool.meeting(goal)]
        least = bounds.by_exclusion(self._search, goals, len(chosen)) if len(chosen) > 1 else 1
        return chosen or [rows[at] for at in order[:1]], max(least, 1)

    def checked(self, rows: Sequence[Row]) -> list[Row]:
        """Each with the further checks by which it catches what no other row does without."""
        judge = self._judge
        needy: list[list[Fault]] = [[] for _ in rows]
        for fault in self._faults:
            catching = [at for at, row in enumerate(rows) if judge.has_caught(row, fault)]
            if (first := judge.first_catcher([rows[at] for at in catching], fault)) is not None:
                needy[catching[first]].append(fault)
        return list(map(judge.checking, rows, needy))

    def goal(self, fault: Fault, rows: Sequence[Row], checked: Sequence[bool]) -> GoalResult:
        search, mutant = self._search, fault.mutant
        statement = self._judge.statement_of(fault)
        result = GoalResult("mutant", label(mutant), mutant.span.line, "unknown", mutant=mutant)
        if cases := [
            at for at, row in enumerate(rows) if self._judge.is_caught_by_test(row, fault)
        ]:
            unchecked = not any(checked[at] for at in cases)
            numbers = tuple(at + 1 for at in cases)
            return replace(result, status="covered", cases=numbers, unchecked=unchecked)
        if mutant in self.proofs:
            return replace(result, status="infeasible", proof=self.proofs[mutant])
        reaching = [row for row in self._hunter.rows if self._judge.reaches(row, fault)]
        if not reaching:
            cause = why_open(search, Runs(statement) if statement else None, mutant.span.line)
        elif all(row.outcome.kind == "unknown" for row in reaching):
            cause = reaching[0].outcome.cause or Cause("search", "", mutant.span.line)
        else:
            otherwise = Cause("time" if search.timed_out else "uncaught", "", mutant.span.line)
            cause = self._judge.obstacles.get(mutant, otherwise)
        return replace(result, cause=cause)


def mutation_table(
    search: Search,
    tabulator: Tabulator,
    wanted: Collection[Mutant] | None = None,
    confirmer: "Confirmer | None" = None,
) -> Table:
    """An audit asks only for the mutants that are `wanted`, and so may get no row at all."""
    faults = [each for each in search.judge.faults if wanted is None or each.mutant in wanted]
    design = _Design(search, faults)
    design.settle()
    rows, least = design.fewest()
    if wanted is not None:
        rows = [row for row in rows if any(search.judge.has_caught(row, it) for it in faults)]
    rows = in_reading_order(design.checked(confirmer.confirm(rows) if confirmer else rows))
    table = tabulator.table("mutation", Plan([]), rows, min(least, len(rows)))
    checked = [case.checked for case in table.cases]
    goals = tuple(design.goal(fault, rows, checked) for fault in faults)
    # Each function has a row. One with no result that catches nothing is no test of this criterion.
    catching = {number for goal in goals for number in goal.cases}
    cases = tuple(
        replace(case, script=None)
        if case.expected.kind == "unknown" and case.id not in catching and not case.skipped
        else case
        for case in table.cases
    )
    return replace(table, cases=cases, goals=goals if goals or wanted is not None else table.goals)
