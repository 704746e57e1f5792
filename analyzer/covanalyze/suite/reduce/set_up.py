"""Replacing the fields that a table's rows assign by calls of the object's public methods.

The search for goals assigns fields, since that is cheap. But an assigned field may hold what no
caller can bring about, such as a board with three X and no O. So each such row is exchanged, where
possible, for one that makes calls and meets the same goals. The table never gains a row.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from covanalyze.criteria.goals import Goal
from covanalyze.criteria.route import route_of
from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.set_up import Mutators
from covanalyze.ir.types import ANY
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.reduce.boards import with_cell
from covanalyze.suite.reduce.guidance import Guide, parts
from covanalyze.suite.reduce.reaching import Reached, Resumed, StateSpace
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete

# In steps of the evaluator. A search has `_PATIENCE`, and more each time that it comes nearer: as
# much again, and a multiple of what it took to get that far.
_TABLE = 300_000
_PATIENCE = 5_000
_MOMENTUM = 3
_SHRINKING = 2_000
_MOST_EXCHANGES = 6


def assigned(row: Row) -> list[tuple[Given, Datum]]:
    """A mock is left out: no method could make one."""
    fields = [pair for pair in row.inputs.given if pair[0].kind == "field"]
    return [pair for pair in fields if pair[1].type.kind != "mock"]


class _Target:
    """A row, of which the argument at `index` is to get its state from the `mutators`."""

    def __init__(self, row: Row, index: int, name: str, mutators: Mutators) -> None:
        self.row, self.index, self.mutators = row, index, mutators
        self.fields = {
            given: datum
            for given, datum in assigned(row)
            if given.target[0] == name and given.target[1] in mutators.fields
        }
        self.kept = tuple(pair for pair in row.inputs.given if pair[0] not in self.fields)

    def arguments(self, made: Datum) -> tuple[Datum, ...]:
        own = self.row.inputs.arguments
        return (*own[: self.index], made, *own[self.index + 1 :])

    def guide(self, start: Reached) -> Guide:
        read = self.row.run.fields_read
        wanted = [(it.target[1], read.get(it.target) or held) for it, held in self.fields.items()]
        known = [*self.fields.values(), *self.row.inputs.arguments, *dict(self.kept).values()]
        return Guide(Datum(ANY, fields=tuple(wanted)), start.results[0].state, known)


class _Candidate(NamedTuple):
    target: _Target
    reached: Reached


class _Rewriter:
    """A set of goals is a mask with one bit for each."""

    def __init__(
        self, subject: Subject, pool: Pool, goals: Sequence[Goal], rows: Sequence[Row]
    ) -> None:
        self._subject, self._pool, self._goals = subject, pool, goals
        self.rows = list(rows)
        self._left = _TABLE * subject.scale
        self._spaces: dict[tuple[str, tuple[str, ...]], StateSpace] = {}
        self._shown: dict[Row, int] = {}
        # The states seen so far, by the goals that the function seems to meet in them.
        self._candidates: dict[int, _Candidate] = {}

    def _shows(self, row: Row) -> int:
        """The goals that it meets, with a grade as good as any row has for them."""
        if row not in self._shown:
            self._shown[row] = sum(
                1 << at
                for at, goal in enumerate(self._goals)
                if goal.met(row.route) and row.grade <= self._pool.grade(goal)
            )
        return self._shown[row]

    def _only_in(self, *rows: Row) -> int:
        own = others = 0
        for row in self.rows:
            own |= self._shows(row) if row in rows else 0
            others |= 0 if row in rows else self._shows(row)
        return own & ~others

    def _target(self, row: Row, index: int) -> _Target | None:
        name = self._subject.function.parameters[index].name
        fields = {given.target[1] for given, _ in assigned(row) if given.target[0] == name}
        if not fields or any(given.kind == "alias" for given, _ in row.inputs.given):
            return None
        mutators = self._subject.language.mutators(row.inputs.arguments[index], fields)
        return _Target(row, index, name, mutators) if mutators and mutators.fields else None

    def _met(self, space: StateSpace, row: Row, inputs: Inputs) -> int:
        """The goals that the function meets on these inputs, which are a variation of the row's."""
        subject = self._subject
        steps = 4 * row.run.steps + 1_000
        limits = Limits(steps, speculate=subject.options.speculates, callee=subject.callee)
        run = concrete.run(
            subject.language, subject.function, inputs, limits, subject.preconditions
        )
        space.evaluator.steps += run.steps + 20
        if run.outcome is None:
            return 0
        route = route_of(run.trace, not run.stopped)
        if route.crashed and not row.route.crashed:
            return 0
        return sum(1 << at for at, goal in enumerate(self._goals) if goal.met(route))

    def _guide(self, space: StateSpace, target: _Target, start: Reached, needed: int) -> Guide:
        """Each cell of a board is put back as it was, to see whether the goals need its mark."""
        guide, row = target.guide(start), target.row
        givens = dict(row.inputs.given)
        for given in target.fields:
            board = guide.boards.get(given.target[1])
            if board is None or givens[given] != row.run.fields_read.get(given.target):
                continue
            for address in list(board.marks):
                fewer = givens | {given: with_cell(givens[given], address, board.initial[address])}
                inputs = row.inputs._replace(given=tuple(fewer.items()))
                if not needed & ~self._met(space, row, inputs):
                    givens = fewer
                    board.set_aside(address)
        return guide

    def _probe(self, space: StateSpace, target: _Target, reached: Reached) -> int:
        """The goals that the function meets on this object. The calls are not made again."""
        row = target.row
        made = Datum(row.inputs.arguments[target.index].type, factory=Resumed(reached.instance))
        met = self._met(space, row, Inputs(target.arguments(made), target.kept))
        known = self._candidates.get(met)
        if known is None or len(reached.attempts) < len(known.reached.attempts):
            self._candidates[met] = _Candidate(target, reached)
        return met

    def _row(self, target: _Target, reached: Reached, needed: int) -> Row | None:
        """The row that makes these calls, if a run of all of it meets the goals needed."""
        pool, before = self._pool, self._pool.steps
        made = target.row.inputs.arguments[target.index]
        made = target.mutators.after(reached.calls) if reached.attempts else made
        row = pool.evaluate(Inputs(target.arguments(made), reached.givens(target.kept)))
        self._left -= pool.steps - before

        def keeps(row: Row) -> bool:
            is_fewer = len(assigned(row)) <= len(assigned(target.row)) - len(target.fields)
            return is_fewer and row.grade <= target.row.grade and not needed & ~self._shows(row)

        if row is None or not keeps(row) or not keeps(row := pool.regraded(row)):
            return None
        most = _negatives(row.inputs.arguments[target.index])

        def is_natural(row: Row) -> bool:  # -1 is shorter than 2, but no way to name the last cell
            return _negatives(row.inputs.arguments[target.index]) <= most and keeps(row)

        return shrink(self._subject.function, pool, row, is_natural, _SHRINKING)

    def _shortened(
        self, space: StateSpace, target: _Target, reached: Reached, needed: int
    ) -> Reached:
        """Without each call that the goals do not need."""
        start = Reached((), reached.results[:1])
        for at in reversed(range(len(reached.attempts) - 1)):
            others = [*reached.attempts[:at], *reached.attempts[at + 1 :]]
            shorter = None if space.is_spent else space.replay(start, others)
            if shorter and not needed & ~self._probe(space, target, shorter):
                reached = shorter
        return reached

    def _by_calls(self, target: _Target, needed: int) -> Row | None:
        subject = self._subject
        name = subject.function.parameters[target.index].name
        key = name, tuple(given.target[1] for given in target.fields)
        if key not in self._spaces:
            self._spaces[key] = StateSpace(subject.language, *key)
        space = self._spaces[key]
        evaluator, first = space.evaluator, space.evaluator.steps
        start = space.start(Inputs((target.row.inputs.arguments[target.index],), target.kept))
        if start is None:
            return None
        row, least = None, float("inf")
        guide = self._guide(space, target, start, needed)
        space.until = evaluator.steps + _PATIENCE
        for reached, distance in space.search(start, target.mutators.methods, guide):
            spent = evaluator.steps - first
            if distance < least:
                least = distance
                allowed = _PATIENCE + _MOMENTUM * spent + 40 * reached.results[-1].steps
                space.until = max(space.until, first + min(allowed, self._left))
            if not needed & ~self._probe(space, target, reached):
                shorter = self._shortened(space, target, reached, needed)
                row = self._row(target, shorter, needed)
                if row is None and shorter is not reached:
                    row = self._row(target, reached, needed)
                evaluator.steps += 0 if row else _PATIENCE // 5
            if row or space.is_spent or subject.overdue:
                break
        self._left -= evaluator.steps - first
        return row

    def one_by_one(self) -> None:
        for at in range(len(self.rows)):
            for index in range(len(self._subject.function.parameters)):
                row = self.rows[at]
                if self._left > 0 and (target := self._target(row, index)):
                    self.rows[at] = self._by_calls(target, self._only_in(row)) or row

    def _exchanges(self, stuck: Row) -> Iterator[tuple[Row, int, int, int]]:
        """Another row, the goals that only the two have, and two candidates that meet those."""
        for other in self.rows:
            needed = self._only_in(stuck, other)
            useful = {met & needed: met for met in reversed(self._candidates)}
            for a, b in combinations(useful, 2) if other is not stuck else ():
                if a | b == needed:
                    yield other, needed, useful[a], useful[b]

    def two_by_two(self) -> None:
        """A row may meet two goals that no real state meets together. Share them out anew."""
        for stuck in list(self.rows):
            if stuck not in self.rows or not assigned(stuck):
                continue
            tries = zip(range(_MOST_EXCHANGES), self._exchanges(stuck), strict=False)
            for _, (other, needed, a, b) in tries:
                if self._left <= 0 or self._subject.overdue:
                    return
                first = self._row(*self._candidates[a], needed & a)
                second = first and self._row(*self._candidates[b], needed & ~self._shows(first))
                if first and second and _count(first, second) < _count(stuck, other):
                    self.rows[self.rows.index(stuck)] = first
                    self.rows[self.rows.index(other)] = second
                    break

    def drop_spares(self) -> None:
        """A new row may happen to meet all the goals of another."""
        for row in sorted(self.rows, key=_count, reverse=True):
            if len(self.rows) > 1 and not self._only_in(row):
                self.rows.remove(row)


def _negatives(datum: Datum) -> int:
    return sum(each.type.kind == "int" and each.value < 0 for each in parts([datum]))


def _count(*rows: Row) -> int:
    return sum(len(assigned(row)) for row in rows)


def by_real_calls(
    subject: Subject, pool: Pool, goals: Sequence[Goal], rows: Sequence[Row]
) -> list[Row]:
    """No more rows than these, which meet the same goals and assign as few fields as were found."""
    rewriter = _Rewriter(subject, pool, goals, rows)
    rewriter.one_by_one()
    rewriter.two_by_two()
    rewriter.drop_spares()
    return rewriter.rows
