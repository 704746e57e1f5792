"""Looking for a row that catches a mutant, on any route.

The rows at hand come first, then changes to them, and the solver last.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from covanalyze.criteria.statement import Runs
from covanalyze.ir.data import Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.equivalence import boundaries
from covanalyze.suite.mutants.exposing import exposing
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.reduce.polishing import polished
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.differences import Side, differ
from covanalyze.symbolic.modes.simplest import NoValue

# For one mutant: how many of the pool's rows are tried, how many rows are changed, in how many ways
# each, and how many guesses are made.
_MOST_OF_THE_POOL = 16
_MOST_CHANGED = 4
_MOST_CHANGES = 24
_MOST_GUESSES = 40
# In steps of the evaluator, for simplifying a row that was found.
_SHRINKING = 2_500


class Hunter:
    """`rows` grows by one for each mutant that none of them caught and another row does."""

    def __init__(self, search: Search, rows: Sequence[Row]) -> None:
        self._search = search
        self._subject, self._pool, self._judge = search.subject, search.pool, search.judge
        self.rows = list(rows)
        self._polished: dict[Row, Row] = {}
        self._influences: dict[Row, influences.Influences] = {}
        self._evaluated: dict[Inputs, Row | None] = {}

    def is_fit(self, row: Row, fault: Fault) -> bool:
        """Whether it makes as good a test as the mutant's place allows. A crash is no behaviour
        that a test should pin down, unless nothing else gets there."""
        statement = self._judge.statement_of(fault)
        best = self._pool.grade(Runs(statement)) if statement else Grade.CLEAN
        return row.grade <= max(best, Grade.CALLEE_RAISES) and not row.disagreement

    def _catches(self, row: Row, fault: Fault) -> bool:
        return self.is_fit(row, fault) and self._judge.catches(row, fault) is not None

    def is_caught(self, fault: Fault) -> bool:
        return any(self._catches(row, fault) for row in self.rows)

    def _take(self, candidates: Iterator[Row | None], fault: Fault, until: float) -> bool:
        subject, pool = self._subject, self._pool

        def keeps(row: Row) -> bool:
            return self._catches(row, fault)

        for row in candidates:
            if row and keeps(row) and keeps(row := pool.regraded(row)):
                row = shrink(subject.function, pool, row, keeps, _SHRINKING)
                self.rows.append(polished(subject, pool, row, keeps))
                return True
            if pool.steps > until or subject.late:
                break
        return False

    def _of_the_pool(self, fault: Fault) -> list[Row]:
        reaching = (it for it in self._pool.rows if self._judge.reaches(it, fault))
        fit = (row for row in reaching if self.is_fit(row, fault))
        return sorted(fit, key=lambda row: (row.grade, weight(row.inputs)))[:_MOST_OF_THE_POOL]

    def _with_plausible_values(self, row: Row) -> Row:
        if row not in self._polished:
            self._polished[row] = polished(self._subject, self._pool, row, lambda _: True)
        return self._polished[row]

    def _evaluate(self, inputs: Inputs, steps: int) -> Row | None:
        if inputs not in self._evaluated:
            self._evaluated[inputs] = self._pool.repaired(inputs, steps)
        return self._evaluated[inputs]

    def _traced(self, row: Row) -> influences.Influences:
        if row not in self._influences:
            faults = self._judge.faults
            self._influences[row] = influences.trace(self._subject, self._pool, row, faults)
        return self._influences[row]

    def _changed(self, fault: Fault) -> Iterator[Row | None]:
        own = (row for row in self.rows if self._judge.reaches(row, fault))
        starts = dict.fromkeys(
            [*own, *map(self._with_plausible_values, self._of_the_pool(fault)[:3])]
        )
        parameters = self._subject.function.parameters
        for row in islice((it for it in starts if self._traced(it).runs(fault)), _MOST_CHANGED):
            changes = exposing(parameters, row.inputs, self._traced(row), fault)
            for inputs in islice(changes, _MOST_CHANGES):
                yield self._evaluate(inputs, 3 * row.run.steps + 300)

    def _on_boundaries(self, fault: Fault) -> Iterator[Row]:
        search = self._search
        is_near = fault.mutant.operator in ("comparison", "constant") and not self._pool.has_mocks
        for goal in boundaries(search, fault.mutant) if is_near else ():
            if search.status(goal) == "covered":
                yield from self._pool.listed(self._pool.best(goal))[:2]

    def _solved(self, fault: Fault) -> Iterator[Row | None]:
        """The solver's terms leave out the calls on stubs."""
        if self._pool.has_mocks or not (finder := self._search.finder).found.complete:
            return
        unlike = differ(Side(finder.trace), Side(finder.trace_of(fault.swaps)), proving=False)
        if solved := finder.solve(terms.and_(unlike, finder.ends_well), may_crash=False):
            yield self._evaluate(finder.found.inputs(solved[0]), 5_000)

    def _guessed(self) -> Iterator[Row | None]:
        for _ in range(_MOST_GUESSES):
            try:
                yield self._evaluate(self._search.fuzzer.guess(), 2_500)
            except NoValue:
                continue

    def try_at_hand(self, fault: Fault, until: float) -> bool:
        rows = self._of_the_pool(fault)
        return self._take(iter(rows), fault, until) or self._take(
            map(self._with_plausible_values, rows), fault, until
        )

    def try_changes(self, fault: Fault, until: float) -> bool:
        return self._take(self._changed(fault), fault, until)

    def try_the_solver(self, fault: Fault, until: float) -> bool:
        ways = self._on_boundaries(fault), self._solved(fault), self._guessed()
        return any(self._take(each, fault, until) for each in ways)
