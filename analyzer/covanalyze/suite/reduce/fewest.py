"""From the pool to a table: the fewest rows that meet a plan, each with its simplest values."""

from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.criteria.branch import Takes
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.route import Route
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Grade, Row, members
from covanalyze.suite.reduce import bounds, cover
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.reduce.strengthening import strengthened
from covanalyze.suite.search.finder import Finder
from covanalyze.suite.search.pairs import Pairs, evaluations
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm

# In steps of the evaluator: for all the rows of a table, and for any one of them.
_SHRINKING = 120_000
_SHRINKING_ONE = 15_000
# With mocks and runs of more steps than this, the solver is slow and seldom saves a row.
_LONG_RUN = 60


class Suite(NamedTuple):
    rows: list[Row]
    lower_bound: int


class _Reducer:
    def __init__(self, search: Search, pairs: Pairs, plan: Plan, have: Sequence[Route]) -> None:
        self._search = search
        self._pool = search.pool
        self._pairs = pairs
        self._have = have
        self._proposed = plan.proposed
        goals = [goal for goal in plan.goals if isinstance(goal, Goal)]
        self._goals = [
            goal
            for goal in dict.fromkeys([*goals, *plan.also])
            if self._pool.meeting(goal) and not any(map(goal.met, have))
        ]
        self._paired = [
            goal
            for goal in plan.goals
            if isinstance(goal, Pair)
            and pairs.found(goal, have)
            and not goal.among(evaluations(goal, have))
        ]
        self.least = 0 if have else max(plan.least, 1)
        self.chosen = 0

    def _alternatives(self, pair: Pair) -> list[list[Takes]]:
        """For each of the best pairs, the evaluations that new rows must supply."""
        lacking = [
            [half for half in halves if not any(map(half.met, self._have))]
            for halves in self._pairs.found(pair, self._have)
        ]
        grades = [max(map(self._pool.grade, halves)) for halves in lacking]
        best = min(grades)
        return [halves for halves, grade in zip(lacking, grades, strict=True) if grade == best]

    def _choose(self) -> bool:
        """Choose rows from the pool again. True if they are fewer than before."""
        pool, before = self._pool, self.chosen
        self._needs: list[cover.Need] = [((pool.best(goal),),) for goal in self._goals]
        for pair in self._paired:
            self._needs.append(
                tuple(tuple(map(pool.best, one)) for one in self._alternatives(pair))
            )
        rows = pool.rows
        self._order = sorted(
            range(len(rows)), key=lambda i: (rows[i].grade, weight(rows[i].inputs))
        )
        if not self._needs and not self._have and rows:
            self._needs.append(((1 << self._order[0],),))
        self.chosen = cover.choose(self._needs, self._order, self.least)
        for proposal in () if before else self._proposed:
            self.chosen = min(self.chosen, self._completed(proposal), key=int.bit_count)
        if before and before.bit_count() <= self.chosen.bit_count():
            self.chosen = before if self._suffices(before) else self.chosen
        return self.chosen.bit_count() < before.bit_count()

    def _completed(self, proposal: Sequence[Goal]) -> int:
        """The rows of a suite that the criterion proposed, with any that are still needed.

        A choice among all the pool's rows seldom finds such a suite by itself.
        """
        chosen = 0
        for rows in map(self._pool.best, proposal):
            chosen |= rows & -rows
        lacking = [need for need in self._needs if not cover.holds(need, chosen)]
        chosen |= cover.choose(lacking, self._order)
        return cover.without_spares(self._needs, chosen, self._order)

    def _suffices(self, chosen: int) -> bool:
        return all(cover.holds(need, chosen) for need in self._needs)

    @property
    def _done(self) -> bool:
        return self.chosen.bit_count() <= self.least or self._search.subject.late

    def fixed_goals(self) -> list[Goal]:
        """The goals, with each pair as the two evaluations that the chosen rows use for it."""
        goals = list(self._goals)
        for pair in self._paired:
            goals += next(
                halves
                for halves in self._alternatives(pair)
                if all(self._pool.best(half) & self.chosen for half in halves)
            )
        return list(dict.fromkeys(goals))

    def reduce(self) -> None:
        search = self._search
        self._choose()
        if not self._done and self._paired and not self._have:
            self.least = max(self.least, bounds.by_pairs(search, self._paired))
        if not self._done:
            self._raise_bound()
        if self._pool.has_mocks and self._pool.longest_run > _LONG_RUN:
            return
        for finder in () if self._done else search.finders:
            if not self._done:
                self._pack(finder)
                self._choose()
            while not self._done and self._one_fewer(finder) and self._choose():
                pass
        if not self._done:
            self._raise_bound()
        if not self._done and self._no_fewer():
            self.least = self.chosen.bit_count()

    def _raise_bound(self) -> None:
        apart = bounds.by_exclusion(self._search, self._goals, self.chosen.bit_count())
        self.least = max(self.least, apart)

    def _ending(self, finder: Finder, grade: Grade) -> BoolTerm:
        poor = grade in (
            Grade.CALLEE_RAISES,
            Grade.SKIPPED_AND_POOR,
            Grade.CRASHES,
            Grade.TRIPS_OVER_NULL,
        )
        return finder.finished if poor else finder.ends_well

    def _pack(self, finder: Finder) -> None:
        """Rows that each meet as many goals as they can, the rarest goals first."""
        pool = self._pool
        waiting = sorted(self.fixed_goals(), key=lambda goal: pool.best(goal).bit_count())
        for _ in range(self.chosen.bit_count() - 1):
            if not waiting or self._search.subject.late or not finder.can_pack:
                return
            first, *waiting = waiting
            row = pool.listed(pool.best(first))[0]
            solved = finder.solve(finder.term(first), pool.grade(first) != Grade.CLEAN)
            if solved:
                model = finder.pack(first, *solved, waiting)
                packed = pool.evaluate(finder.found.inputs(model))
                packed = packed and pool.regraded(packed)
                if packed and packed.grade <= row.grade and first.met(packed.route):
                    row = packed
                    pool.add(row)
            waiting = [
                goal for goal in waiting if row.grade > pool.grade(goal) or not goal.met(row.route)
            ]

    def _one_fewer(self, finder: Finder) -> bool:
        """Ask for a whole suite at once, in which the solver also chooses the pairs."""
        rows, pool = self.chosen.bit_count() - 1, self._pool
        goals, pairs = (self.fixed_goals(), []) if self._have else (self._goals, self._paired)

        def ending(pair: Pair) -> BoolTerm:
            return self._ending(finder, max(map(pool.grade, self._alternatives(pair)[0])))

        for goals, pairs in [(goals, pairs), (self.fixed_goals(), [])][: 1 + bool(pairs)]:  # noqa: B020
            wanted = [
                terms.and_(finder.term(goal), self._ending(finder, pool.grade(goal)))
                for goal in goals
            ]
            formula = bounds.enough(rows, finder.trace, wanted, pairs, ending, finder.modest)
            if formula is not None:
                if model := finder.check(formula, 0.99).guess:
                    finder.offer_copies(model, bounds.suffixes(rows))
                return model is not None
        return False

    def _no_fewer(self) -> bool:
        """Whether the prover shows that one row fewer cannot meet the goals.

        A pair inside a summed-up loop is left out of the question. That is sound: if so few rows
        cannot meet some of the goals, they cannot meet all.
        """
        trace = self._search.proof_trace
        pairs = [
            pair
            for pair in ([] if self._have else self._paired)
            if all(each.summary is None for each in trace.by_decision.get(pair.decision, ()))
        ]
        wanted = [goal.joint_term(trace) for goal in self._goals]
        formula = bounds.enough(self.chosen.bit_count() - 1, trace, wanted, pairs, lambda _: True)
        return formula is not None and self._search.prover.check(formula, 0.99).unsat

    def simplified(self) -> list[Row]:
        """The chosen rows, each shrunk as far as it can be without losing a goal that only it
        meets."""
        pool, subject = self._pool, self._search.subject
        rows = {index: pool.rows[index] for index in members(self.chosen)}
        showing = {goal: set(members(pool.best(goal) & self.chosen)) for goal in self.fixed_goals()}
        budget = min(_SHRINKING * subject.scale / max(len(rows), 1), _SHRINKING_ONE)
        for index in sorted(rows, key=lambda index: weight(rows[index].inputs), reverse=True):
            own = [goal for goal, shown in showing.items() if shown == {index}]
            if not own and len(rows) > 1:
                del rows[index]
            elif not subject.overdue:
                keeps = lambda row: all(goal.met(row.route) for goal in own)  # noqa: B023, E731
                rows[index] = shrink(subject.function, pool, rows[index], keeps, budget)
            row = rows.get(index)
            for goal, shown in showing.items() if row is not pool.rows[index] else ():
                shown.discard(index)
                if row and row.grade <= pool.grade(goal) and goal.met(row.route):
                    shown.add(index)
        return list(rows.values())

    def with_real_calls(self, rows: list[Row]) -> list[Row]:
        """The rows, with calls of public methods in place of the fields that they assign."""
        if not any(given.kind == "field" for row in rows for given, _ in row.inputs.given):
            return rows
        from covanalyze.suite.reduce.set_up import by_real_calls  # most runs never need it

        return by_real_calls(self._search.subject, self._pool, self.fixed_goals(), rows)


def fewest(search: Search, pairs: Pairs, plan: Plan, have: Sequence[Route] = ()) -> Suite:
    """The rows to add to those whose routes are in `have`. Call it once the goals are settled."""
    reducer = _Reducer(search, pairs, plan, have)
    reducer.reduce()
    rows = reducer.with_real_calls(reducer.simplified())
    rows = strengthened(search.subject, search.pool, search.judge, reducer.fixed_goals(), rows)
    return Suite(rows, min(max(reducer.least, 1), len(rows)))
