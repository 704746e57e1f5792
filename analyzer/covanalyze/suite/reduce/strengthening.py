"""Changing a table's values so that its rows catch more of the function's mutants."""

from collections.abc import Sequence
from itertools import islice

from covanalyze.criteria.goals import Goal
from covanalyze.ir.data import Inputs
from covanalyze.ir.mutants import Fault, Mutant
from covanalyze.suite.judging import Judge
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.exposing import exposing
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.reduce.polishing import polished
from covanalyze.suite.subject import Subject

# In steps of the evaluator: for judging the rows as they are, and for changing them.
_JUDGING = 30_000
_CHANGING = 6_000
# For one mutant: how many rows are changed, and in how many ways each.
_MOST_ROWS = 3
_MOST_CHANGES = 8
# A mutant of these kinds is the least worth a change that costs another its catch.
_MINOR = ("constant",)


def _hardest(faults: Sequence[Fault]) -> list[Fault]:
    """A row that catches `a < b` made always true, or always false, also catches its negation."""
    fixed = {each.mutant.span for each in faults if each.mutant.operator == "decision"}
    return [it for it in faults if not (it.mutant.span in fixed and it.mutant.is_negation)]


class _Table:
    def __init__(
        self, subject: Subject, pool: Pool, judge: Judge, goals: Sequence[Goal], rows: list[Row]
    ) -> None:
        self._subject = subject
        self._pool = pool
        self._judge = judge
        self._goals = goals
        self.rows = rows
        self._shown = [self._shown_by(row) for row in rows]
        # For each mutant that is caught: the index of one row that does so.
        self._catchers: dict[Mutant, int] = {}
        self._tried: dict[Inputs, Row | None] = {}
        self._influences: dict[Row, influences.Influences] = {}

    def _shown_by(self, row: Row) -> set[Goal]:
        met = (goal for goal in self._goals if goal.met(row.route))
        return {goal for goal in met if row.grade <= self._pool.grade(goal)}

    def _own_goals(self, index: int) -> set[Goal]:
        return self._shown[index].difference(*self._shown[:index], *self._shown[index + 1 :])

    def _replace(self, index: int, row: Row) -> None:
        if row is not self.rows[index]:
            self.rows[index], self._shown[index] = row, self._shown_by(row)

    def polish(self) -> None:
        for index, row in enumerate(self.rows):
            if not self._subject.overdue:
                own = self._own_goals(index)
                keeps = lambda new: all(goal.met(new.route) for goal in own)  # noqa: B023, E731
                self._replace(index, polished(self._subject, self._pool, row, keeps))

    def _is_spent(self, until: float) -> bool:
        return self._pool.steps > until or self._subject.overdue

    def _is_caught(self, fault: Fault) -> bool:
        if (index := self._judge.first_catcher(self.rows, fault)) is not None:
            self._catchers[fault.mutant] = index
        return index is not None

    def strengthen(self) -> None:
        pool, scale = self._pool, self._subject.scale
        until, missed = pool.steps + _JUDGING * scale, []
        for fault in _hardest(self._judge.faults):
            if self._is_spent(until):
                return
            missed += [] if self._is_caught(fault) else [fault]
        until = pool.steps + _CHANGING * scale
        for fault in sorted(missed, key=lambda it: it.mutant.operator in _MINOR):
            if not (self._is_spent(until) or self._is_caught(fault)):
                reaching = (at for at, it in enumerate(self.rows) if self._judge.reaches(it, fault))
                running = (at for at in reaching if self._traced(at, missed).runs(fault))
                any(self._expose(at, fault, until) for at in islice(running, _MOST_ROWS))

    def _traced(self, index: int, faults: Sequence[Fault]) -> influences.Influences:
        row = self.rows[index]
        if row not in self._influences:
            self._influences[row] = influences.trace(self._subject, self._pool, row, faults)
        return self._influences[row]

    def _expose(self, index: int, fault: Fault, until: float) -> bool:
        """Change one row so that it catches this mutant too."""
        row, own = self.rows[index], self._own_goals(index)
        parameters = self._subject.function.parameters
        changes = exposing(parameters, row.inputs, self._influences[row], fault)
        for inputs in islice(changes, _MOST_CHANGES):
            if self._is_spent(until):
                break
            if inputs not in self._tried:
                self._tried[inputs] = self._pool.evaluate(inputs, 3 * row.run.steps + 300)
            other = self._tried[inputs]
            if other is None or other.grade > row.grade or len(other.broken) > len(row.broken):
                continue
            is_better = all(it.met(other.route) for it in own) and self._judge.catches(other, fault)
            if is_better and self._exchange(index, other, fault):
                return True
        return False

    def _exchange(self, index: int, other: Row, gained: Fault) -> bool:
        rows = [other, *self.rows[:index], *self.rows[index + 1 :]]
        held = [it for it in self._judge.faults if self._catchers.get(it.mutant) == index]
        is_minor = gained.mutant.operator in _MINOR
        needed = (it for it in held if is_minor or it.mutant.operator not in _MINOR)
        if any(self._judge.first_catcher(rows, it) is None for it in needed):
            return False
        other = self._pool.regraded(other)
        if other.grade > self.rows[index].grade:
            return False
        self._replace(index, other)
        for fault in (gained, *held):
            self._catchers.pop(fault.mutant, None)
            self._is_caught(fault)
        return True

    def checked_rows(self) -> list[Row]:
        caught: list[list[Fault]] = [[] for _ in self.rows]
        for fault in self._judge.faults:
            if fault.mutant in self._catchers:
                caught[self._catchers[fault.mutant]].append(fault)
        return list(map(self._judge.checking, self.rows, caught))


def strengthened(
    subject: Subject, pool: Pool, judge: Judge, goals: Sequence[Goal], rows: Sequence[Row]
) -> list[Row]:
    """As many rows, which meet the same goals."""
    table = _Table(subject, pool, judge, goals, list(rows))
    table.polish()
    table.strengthen()
    return table.checked_rows()
