"""The rows found so far. Each has been run concretely, so its route and result are facts."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from covanalyze.criteria.goals import Goal
from covanalyze.criteria.route import Route, route_of
from covanalyze.ir.data import Cause, Change, Inputs, Outcome, StubCall
from covanalyze.ir.program import Function
from covanalyze.ir.validity import Broken
from covanalyze.suite.mending import mended
from covanalyze.suite.repairing import Repairer, replaced
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.simplest import buildable, choices, first_possible, simplest
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import Mock

MOST_STEPS = 60_000
# Past this many rows, a guess is kept only if it does something that no row does.
_ROOMY = 150
# One guess is repaired at most this often.
_MOST_REPAIRS, _FEW_REPAIRS = 60, 4
# A mock takes the place of one real object in at most so many rows.
_MOST_MOCKED = 3
# One guess is mended at most this often: each part that is added may be invalid in turn.
_MOST_MENDS = 6


class Grade(IntEnum):
    """How good a test a row makes. A goal is shown by a row of the best grade that reaches it."""

    CLEAN = 0
    CALLEE_RAISES = 1
    # Its inputs break a declared constraint. It would otherwise have one of the grades above.
    INVALID = 2
    RESULT_UNKNOWN = 3
    # No test runs the row. The first has a result, and would otherwise be clean.
    SKIPPED = 4
    SKIPPED_AND_POOR = 5
    CRASHES = 6
    ROUTE_UNKNOWN = 7
    # It crashes on a null of the row's own choosing, which the code never tests for.
    TRIPS_OVER_NULL = 8
    NO_ROW = 9


class Checks(NamedTuple):
    """What a row's test checks besides the usual, since some mutant differs in nothing else: that
    a field is `unchanged`, that a stub is `not_called`, and the calls of the `watched` stubs. An
    older version of the function may differ only in calling some stubs `in_order`, or in raising a
    subclass of the `exact_error`."""

    unchanged: tuple[Change, ...] = ()
    not_called: tuple[StubCall, ...] = ()
    watched: tuple[str, ...] = ()
    in_order: tuple[str, ...] = ()
    exact_error: bool = False

    def with_those_of(self, other: "Checks") -> "Checks":
        fields = {it[:2] for it in self.unchanged}
        names = {*self.watched, *(it.name for it in self.not_called)}
        return Checks(
            (*self.unchanged, *(it for it in other.unchanged if it[:2] not in fields)),
            (*self.not_called, *(it for it in other.not_called if it.name not in names)),
            (*self.watched, *(it for it in other.watched if it not in names)),
            self.in_order or other.in_order,
            self.exact_error or other.exact_error,
        )

    def applied_to(self, outcome: Outcome) -> Outcome:
        calls = (it._replace(is_watched=it.name in self.watched) for it in outcome.calls)
        changes = (*outcome.changes, *self.unchanged)
        return replace(
            outcome,
            changes=changes,
            calls=tuple(calls),
            in_order=self.in_order,
            is_error_exact=self.exact_error,
        )


@dataclass(frozen=True, eq=False)
class Row:
    """`run` is the analysis's own run of the inputs, from which the search takes hints."""

    inputs: Inputs
    outcome: Outcome
    route: Route
    grade: Grade
    run: concrete.Run
    confirmed: bool = False
    disagreement: str | None = None
    unconfirmed: str | None = None
    # Whether its real run was given up with no sign of harm, so that the analysis alone judges it.
    is_untried: bool = False
    checks: Checks = field(default_factory=Checks)

    @property
    def broken(self) -> tuple[Broken, ...]:
        return tuple(dict.fromkeys(it for each in self.run.trace.breaches for it in each.broken))


def _grade(run: concrete.Run, outcome: Outcome) -> Grade:
    if run.stopped:
        return Grade.ROUTE_UNKNOWN
    origin = run.trace.exits[0].origin
    if origin and origin.implicit:
        return Grade.TRIPS_OVER_NULL if run.findings.has_tripped else Grade.CRASHES
    if outcome.kind == "unknown":
        return Grade.RESULT_UNKNOWN if outcome.harmless else Grade.SKIPPED_AND_POOR
    if run.trace.breaches:
        return Grade.INVALID
    return Grade.CALLEE_RAISES if origin and origin.in_callee else Grade.CLEAN


def bare_row(inputs: Inputs, outcome: Outcome, route: Route, grade: Grade) -> Row:
    """A row of which the analysis has made no run."""
    return Row(inputs, outcome, route, grade, concrete.Run(inputs, None, Trace(), 0, (), {}))


def not_called(row: Row, others: Sequence[Row]) -> tuple[StubCall, ...]:
    """One call for each stub that another row calls and this row does not."""
    outcome = row.outcome
    if outcome.kind == "unknown" or outcome.is_set_up_stubbed is None:
        return ()
    made = {call.name for call in (*outcome.calls, *outcome.set_up_calls)} | {*row.run.followed}
    calls = (call for other in others for call in other.outcome.calls if call.name not in made)
    return tuple({call.name: call for call in (*calls, *row.checks.not_called)}.values())


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Pool:
    """A set of rows is a mask with one bit for each index into `rows`, which only grows."""

    def __init__(self, subject: Subject, asks_if_skipped: bool = True) -> None:
        """Rows that are not for a table need not be `regraded`."""
        self._subject = subject
        self._asks_if_skipped = asks_if_skipped
        self.rows: list[Row] = []
        # Runs that went somewhere new, here or in a callee: the ones worth mutating.
        self.novel: list[concrete.Run] = []
        self.lessons = Lessons()
        self.steps = 0
        self.runs = 0
        self._steps_at_progress = 0
        # Why runs made no row, or only part of one.
        self.obstacles: dict[Cause, None] = {}
        # Replaces a row by what the real runtime does with it, or drops it.
        self.observer: Callable[[Row], Row | None] | None = None
        self._tried: set[Inputs] = set()
        self._returning: set[str] = set()
        self._mocked: Counter[str] = Counter()
        self._factory_failures: defaultdict[Function, float] = defaultdict(float)
        self._features: set[Hashable] = set()
        self._routes: set[Hashable] = set()
        self._keyed: dict[Hashable, int] = {}
        self._graded = [0] * len(Grade)
        self._invalid = 0
        # The classes of which some run has built an object.
        self._built: set[object] = set()
        self._has_receiver = False
        # Once the search has had its turn, an object of any other class is mocked at once.
        self._mocks_unbuilt = False
        self._masks: dict[Goal, tuple[int, int]] = {}

    def _run(
        self, inputs: Inputs, steps: int, speculate: bool, supplier: RowSupplier
    ) -> concrete.Run:
        subject = self._subject
        limits = Limits(
            steps=steps, speculate=speculate, deadline=subject.deadline + 0.5, callee=subject.callee
        )
        run = concrete.run(
            subject.language,
            subject.function,
            inputs,
            limits,
            subject.preconditions,
            supplier=supplier,
        )
        self.steps += run.steps + len(run.trace.evaluations) + 10
        self.runs += 1
        self._returning.update(name for name, returned in run.followed.items() if returned)
        for extended in run.findings.extended:
            self.lessons.extend(extended)
        self._built.update(
            it.datum.type.cls for it in run.findings.sources.values() if it.datum.factory
        )
        self._has_receiver = self._has_receiver or any(
            it.is_receiver for it in run.findings.sources.values()
        )
        if self._mocks_unbuilt and run.outcome is None:
            resorts = run.findings.last_resorts
            run.findings.repairs += [
                it for it in resorts if it.source.datum.type.cls not in self._built
            ]
        for factory, worked in run.trace.factories.items():
            self._factory_failures[factory] += -math.inf if worked else 1
        return run

    @property
    def idle_steps(self) -> int:
        """Those spent since a usable row last did something new in the function itself."""
        return self.steps - self._steps_at_progress

    def restart_idling(self) -> None:
        """The search has something new to vary."""
        self._steps_at_progress = self.steps

    @property
    def is_open_world(self) -> bool:
        """Whether the function has stubs, or inputs that needed repair."""
        return bool(self.lessons) or any(
            run.inputs.given or run.findings.alternatives for run in self.novel
        )

    @property
    def has_mocks(self) -> bool:
        """Whether the function talks to a collaborator, or to code that is stubbed as a whole."""
        mocks = (it for run in self.novel for it in run.findings.sources if isinstance(it, Mock))
        return bool(self.lessons.stubbed) or any(mocks)

    @property
    def longest_run(self) -> int:
        return max((run.steps for run in self.novel), default=0)

    def stub_blockers(self) -> bool:
        """Stub each call out of the file that has never returned. False if there is none."""
        self._mocks_unbuilt = self._subject.options.stubs
        blocked = [
            (run, names)
            for run in self.novel
            if (names := run.followed.keys() - self._returning - self.lessons.stubbed)
        ]
        for run, names in blocked:
            self.lessons.stubbed |= names
            self.restart_idling()
            self.offer(run.inputs)
        return bool(blocked)

    def mock_objects(self) -> bool:
        """Offer rows with a mock where no real object may do what is wanted. False if none is."""
        tried = self._mocked
        found = [(run, each) for run in self.novel for each in run.findings.last_resorts]
        is_new = False
        for run, change in reversed(found):
            path = change.source.path
            inputs = replaced(self._subject.function.parameters, run.inputs, change)
            if inputs and tried[path] < _MOST_MOCKED and inputs not in self._tried:
                tried[path] += 1
                is_new = True
                self.restart_idling()
                self.offer(inputs)
        return is_new

    def skip_constructors(self) -> bool:
        """Offer a receiver that no constructor has run on, if no run has got a real one."""
        function = self._subject.function
        if self._has_receiver or not (bare := function.unconstructed) or not buildable(bare):
            return False
        self._has_receiver = True
        others = (first_possible(choices(each)) for each in function.parameters[1:])
        self.restart_idling()
        self.offer(Inputs((simplest(bare), *others)))
        return True

    def failing_factories(self, times: int) -> set[Function]:
        """Those that have never made an object, and have failed so often."""
        return {factory for factory, count in self._factory_failures.items() if count >= times}

    def _row(self, run: concrete.Run, is_last: bool = False) -> Row | None:
        """What stopped the run is an obstacle, unless a later run may get past it."""
        cause = run.outcome.cause if run.outcome and run.stopped else run.trace.gap
        if run.wants_global and self.observer:
            cause = None
        is_repairable = run.findings.repairs or run.findings.to_stub or run.findings.to_give
        if cause is not None and (is_last or not is_repairable):
            self.obstacles[cause] = None
        refused = not self._subject.options.stubs and (
            run.inputs.given or (cause and cause.code == "stub")
        )
        if run.outcome is None or refused or run.findings.is_ill_typed:
            return None
        route = route_of(run.trace, not run.stopped)
        row = Row(run.inputs, run.outcome, route, _grade(run, run.outcome), run)
        return self.observer(row) if self.observer else row

    def _usual_run(self, inputs: Inputs, steps: int, lessons: Lessons) -> concrete.Run:
        options = self._subject.options
        supplier = RowSupplier(dict(inputs.given), options.stubs, lessons)
        return self._run(inputs, steps, options.speculates, supplier)

    def supplied(self, inputs: Inputs, steps: int, supplier: RowSupplier) -> Row:
        """What these inputs do with the supplier's givens, even if that makes no row."""
        run = self._run(inputs, steps, False, supplier)
        outcome = run.outcome or Outcome("unknown", cause=run.trace.gap, harmless=False)
        grade = _grade(run, outcome) if run.outcome else Grade.NO_ROW
        return Row(
            run.inputs,
            outcome,
            route_of(run.trace, grade < Grade.NO_ROW and not run.stopped),
            grade,
            run,
        )

    def evaluate(self, inputs: Inputs, steps: int = MOST_STEPS) -> Row | None:
        """The row that these inputs make, which is not added. It stubs just what they stub."""
        return self._row(self._usual_run(inputs, steps, Lessons(self.lessons.types)))

    def repaired(self, inputs: Inputs, steps: int) -> Row | None:
        """The same, after a few repairs if they need any. Nothing is learnt from those."""
        lessons = Lessons(dict(self.lessons.types), set(self.lessons.stubbed))
        repairer = Repairer(self._subject.function.parameters, lessons)
        for _ in range(_FEW_REPAIRS):
            run = self._usual_run(inputs, steps, lessons)
            has_ended = run.outcome and not (run.stopped or run.findings.is_ill_typed)
            if (has_ended and not run.findings.has_tripped) or not (
                changed := repairer.next(run, inputs)
            ):
                break
            inputs = changed
        return self._row(run)

    def with_hooks(self, row: Row, steps: int) -> Row | None:
        """The row with a stub for each empty method that it calls, which shows what a subclass
        that overrides it would be given. None if it calls none. Nothing is learnt."""
        hooks = row.run.findings.hooks
        lessons = Lessons(self.lessons.types, hooks)
        return self._row(self._usual_run(row.inputs, steps, lessons)) if hooks else None

    def valid_but(self, inputs: Inputs, spared: Collection[str]) -> Inputs:
        """The inputs with each declared constraint met, except those on the `spared` subjects."""
        for _ in range(_MOST_MENDS):
            row = self.evaluate(inputs)
            breaches = row.run.trace.breaches if row else ()
            others = [it for it in breaches if any(one.subject not in spared for one in it.broken)]
            if not (
                row and (valid := mended(self._subject.function.parameters, row.inputs, others))
            ):
                break
            inputs = valid
        return inputs

    def for_display(self, row: Row) -> Row:
        """The row with the values that its skipped conditions would have had.

        The search works those out only if the criterion needs them, but a table may show them.
        """
        options = self._subject.options
        marked = any("-" in marks for seen in row.route.seen.values() for _, marks in seen)
        if options.speculates or options.conditions != "logical" or not marked:
            return row
        supplier = RowSupplier(dict(row.inputs.given), is_open=False)
        run = self._run(row.inputs, 2 * MOST_STEPS, True, supplier)
        steps = route_of(run.trace, True).steps
        alike = [step[:2] for step in steps] == [step[:2] for step in row.route.steps]
        return replace(row, route=replace(row.route, steps=steps)) if alike else row

    def offer(
        self, inputs: Inputs, steps: int = MOST_STEPS, guess: bool = False, mends: int = _MOST_MENDS
    ) -> bool:
        """Run the inputs, repaired as far as they need it, and keep the row if its route is new.

        Inputs that break a declared constraint are offered in a valid form too, and first.
        True if the run did something that none has done before, in the function or in a callee.
        """
        if guess and inputs in self._tried:
            self.steps += 5
            return False
        self._tried.add(inputs)
        repairer, novel = Repairer(self._subject.function.parameters, self.lessons), False
        for left in reversed(range(_MOST_REPAIRS)):
            run = self._usual_run(inputs, steps, self.lessons)
            if mends and run.trace.breaches and not self._subject.overdue:
                valid = mended(self._subject.function.parameters, run.inputs, run.trace.breaches)
                novel |= valid is not None and self.offer(valid, steps, guess, mends - 1)
                mends = 0
                if valid and run.explored <= self._features:  # so it is not worth repairing
                    return self._keep(run, guess) or novel
            repaired = repairer.next(run, inputs) if left and not self._subject.late else None
            if repaired is None or (run.outcome and not (run.stopped or run.findings.is_ill_typed)):
                novel |= self._keep(run, guess)
            if repaired is None:
                break
            inputs = repaired
        return novel

    def _keep(self, run: concrete.Run, guess: bool) -> bool:
        row = self._row(run, is_last=True)
        known = len(self._features)
        if row is not None and (row.grade != Grade.TRIPS_OVER_NULL or not self.novel):
            self._features |= self._features_of(row)
            if row.grade <= Grade.RESULT_UNKNOWN and len(self._features) > known:
                self.restart_idling()
        self._features |= run.explored
        novel = len(self._features) > known
        if novel:
            self.novel.append(run)
        if row is not None and (novel or not guess or len(self.rows) < _ROOMY):
            self._add_if_new(row)
        return novel

    def _add_if_new(self, row: Row) -> None:
        """Keep one row for each route and grade.

        A row whose test is skipped has a grade of its own, so it never keeps out a row on the same
        route whose test runs.
        """
        way = row.route, row.outcome.error, row.outcome.line, bool(row.broken)
        if (row.grade, way) not in self._routes:
            row = self.regraded(row)
            if (row.grade, way) not in self._routes:
                self._routes.add((row.grade, way))
                self._append(row)

    def regraded(self, row: Row) -> Row:
        """The row at a lower grade, if its test is skipped.

        Only writing the test shows that, so it is asked of the rows that are about to be kept.
        """
        subject = self._subject
        if row.grade >= Grade.SKIPPED or not self._asks_if_skipped:
            return row
        if not subject.language.is_skipped(subject.function, row.inputs, row.outcome):
            return row
        grade = Grade.SKIPPED if row.grade == Grade.CLEAN else Grade.SKIPPED_AND_POOR
        return replace(row, grade=grade)

    def _features_of(self, row: Row) -> set[Hashable]:
        grade, route = row.grade, row.route
        found: set[tuple[Hashable, ...]] = {(grade, statement) for statement in route.statements}
        found.update([(grade, step[:3]) for step in route.steps])
        found.add((grade, row.outcome.error, row.outcome.line, row.outcome.cause))
        if grade == Grade.INVALID:  # it is of no use where a valid row has been
            found = {it for it in found if (Grade.CLEAN, *it[1:]) not in self._features}
        return {*found, *route.near} if self._subject.options.criterion == "boundary" else {*found}

    def add(self, row: Row) -> None:
        self._append(self.regraded(row))

    def _append(self, row: Row) -> None:
        self._graded[row.grade] |= 1 << len(self.rows)
        self._invalid |= bool(row.broken) << len(self.rows)
        for key in row.route.keys:
            self._keyed[key] = self._keyed.get(key, 0) | 1 << len(self.rows)
        self.rows.append(row)

    def meeting(self, goal: Goal) -> int:
        """The set of rows that meet the goal."""
        if (key := goal.key) is not None:
            return self._keyed.get(key, 0)
        checked, mask = self._masks.get(goal, (0, 0))
        if checked < len(self.rows):
            for index in range(checked, len(self.rows)):
                if goal.met(self.rows[index].route):
                    mask |= 1 << index
            self._masks[goal] = len(self.rows), mask
        return mask

    def grade(self, goal: Goal) -> Grade:
        mask = self.meeting(goal)
        if not mask or mask & self._graded[Grade.CLEAN]:
            return Grade.CLEAN if mask else Grade.NO_ROW
        return next(grade for grade in Grade if mask & self._graded[grade])

    def best(self, goal: Goal) -> int:
        """Of the rows that meet the goal, those of the best grade. A table uses one of them."""
        rows = self.meeting(goal) & self._graded[self.grade(goal)]
        return rows & ~self._invalid or rows

    def dead_ends(self) -> frozenset[Cause]:
        """The obstacles on lines that no row has got past."""
        starts = sorted({statement.span.line for statement in self._subject.outline.statements})

        def statement_at(line: int) -> int:
            return starts[at - 1] if (at := bisect_right(starts, line)) else 0

        passed: set[int] = set()
        for row in self.rows if self.obstacles else ():
            ending = row.outcome.cause.line if row.outcome.cause else row.outcome.line
            passed |= {each.span.line for each in row.route.statements} - {statement_at(ending)}
        return frozenset(
            cause for cause in self.obstacles if statement_at(cause.line) not in passed
        )

    def listed(self, mask: int) -> Sequence[Row]:
        return sorted((self.rows[index] for index in members(mask)), key=lambda row: row.grade)

    @property
    def everything(self) -> int:
        return (1 << len(self.rows)) - 1
