"""`--run`: rows as the real runtime shows them.

During the search, only the rows that the analysis cannot follow to a result are run. The rows that
are chosen all run, each from a fresh state. Where the two differ, what ran wins.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import CRITERIA
from covanalyze.criteria.route import Route, route_of
from covanalyze.ir.data import Cause, Inputs, Outcome
from covanalyze.languages.language import SourceFile
from covanalyze.suite.confirm import agreement
from covanalyze.suite.confirm.observed import (
    CLASSPATH_ADVICE,
    FailedRun,
    LoadedFunction,
    Observation,
    Runtime,
)
from covanalyze.suite.confirm.skipped import Skipped
from covanalyze.suite.confirm.unstubbing import Unstubber, passes
from covanalyze.suite.pool import Grade, Row, not_called
from covanalyze.suite.subject import Subject

# Runs that reach their time limit. After this many, the search runs nothing more.
_MOST_SLOW_RUNS = 8
# So it is if this many guesses have failed before any has run, as when a class cannot be loaded.
_MOST_FALSE_STARTS = 100
# Budgets count runs, so that results repeat. Should the runs be slow, the search still waits for
# them no longer than this many times `--timeout`.
_PATIENCE = 6
# A wait for a guess with stubs counts so many times. Mockito may take a second for each, and they
# seldom reach what the analysis has not.
_WITH_STUBS = 4


def hints_of(seen: Observation) -> list[tuple[object, object]]:
    """For `Guesser.hinted`: each operand of a comparison could have been the other."""
    found: dict[tuple[object, object], None] = {}
    for _, _, left, right in seen.sighting.comparisons:
        for other in (right, *right.items[:: 2 if right.type.kind == "dict" else 1]):
            if {left.type.kind, other.type.kind} <= {"int", "float", "str"}:
                found |= {(other.value, left.value): None, (left.value, other.value): None}
    return list(found)


def _varying_cause(said: Outcome) -> str | None:
    """The reading of a clock or the like on which the analysis has found a row to depend."""
    return said.cause.detail if said.cause and said.cause.code == "varies" else None


def _grade(outcome: Outcome, route: Route, own_line: bool) -> Grade:
    if route.crashed:
        return Grade.CRASHES
    if outcome.kind == "unknown":
        return Grade.RESULT_UNKNOWN
    return Grade.CALLEE_RAISES if outcome.kind == "raises" and not own_line else Grade.CLEAN


class Confirmer:
    """Runs one function's rows on the real runtime, and corrects them by what it sees.

    `misled` is set once a chosen row has really taken another route than the analysis said. The
    search is then made again with `wary` set, under which every row that it finds is run.
    """

    def __init__(self, subject: Subject, bench: LoadedFunction) -> None:
        self._subject = subject
        self._bench = bench
        self._skipped = Skipped(subject)
        self._seen: dict[Inputs, Observation | FailedRun] = {}
        self._slow = 0
        self._waited = 0.0
        self._fault: Row | None = None
        self._losses: list[str] = []
        self._any_ran = False
        self._any_guess_ran = False
        self.unsteered_share = bench.unsteered_share
        self.misled = False
        self.wary = False
        # What the search had found before it ran anything.
        self.static_rows: Sequence[Row] = ()

    @property
    def patience(self) -> float:
        """How much of the time allowed for real runs is left, from 1 down to 0."""
        options = self._subject.options
        allowed = (
            _PATIENCE * options.timeout * (len(CRITERIA) if options.criterion == "summary" else 1)
        )
        hopeless = len(self._seen) >= _MOST_FALSE_STARTS and not self._any_guess_ran
        return 0 if hopeless or self._slow >= _MOST_SLOW_RUNS else 1 - self._waited / allowed

    def attempt(self, inputs: Inputs) -> Observation | FailedRun:
        if inputs not in self._seen:
            if self.patience <= 0:
                return FailedRun("the time for running guesses is over", harmless=True)
            start = time.monotonic()
            self._seen[inputs] = seen = self._bench.attempt(inputs)
            self._waited += (time.monotonic() - start) * (_WITH_STUBS if inputs.given else 1)
            self._slow += isinstance(seen, FailedRun) and seen.slow
            self._any_guess_ran |= isinstance(seen, Observation)
        return self._seen[inputs]

    def prepare(self, guesses: Iterable[Inputs]) -> None:
        if self.patience > 0:
            start = time.monotonic()
            self._bench.prepare(each for each in guesses if each not in self._seen)
            self._waited += time.monotonic() - start

    def known(self, inputs: Inputs) -> Observation | FailedRun:
        return self._seen.get(inputs, FailedRun("it was not run"))

    def observe(self, row: Row) -> Row | None:
        """Called for each row that the search finds. Runs it if the analysis has no result for it.

        None drops the row: a guess that hangs or exits would make a harmful test.
        """
        if row.outcome.kind != "unknown" and not self.wary:
            return row
        if _varying_cause(row.outcome):
            return row  # a run would show only what holds today
        if row.run.findings.to_stub and self._subject.options.stubs:
            return row  # the search stubs that call first, and `Unstubber` may then undo it
        seen = self.attempt(row.inputs)
        if isinstance(seen, FailedRun):
            if row.route.whole and (seen.harmless or seen.slow):
                return row  # the analysis has seen it end, so it is as good as without `--run`
            return (
                None
                if seen.slow or row.run.wants_global
                else replace(row, grade=Grade.ROUTE_UNKNOWN)
            )
        row.run.hints = [*row.run.hints, *hints_of(seen)]
        return self.merged(row, seen)

    def route(self, seen: Observation) -> Route:
        return self._skipped.route(seen.sighting)

    def merged(self, row: Row, seen: Observation) -> Row:
        """The row as it ran. What the analysis said of it is taken from its `run`."""
        said, route = _predicted(row)
        fault = agreement.wrong_route(route, seen.sighting)
        if fault is None and said.kind != "unknown":
            fault = self._wrong_outcome(said, seen)
            if fault is None:
                return row
        if fault is not None or not route.whole:
            route = self.route(seen) if fault else agreement.continued(route, self.route(seen))
        outcome = seen.outcome
        if said.cause and said.cause.code in ("stub", "varies") and not row.run.wants_global:
            # It came from outside, such as from the clock, and is true only today.
            outcome = said
        elif outcome.kind == "unknown":
            outcome = replace(outcome, cause=said.cause or outcome.cause)
        route = replace(route, crashed=outcome.implicit, edges=row.route.edges)
        grade = _grade(outcome, route, own_line=not seen.sighting.route.crashed)
        if seen.volatile or seen.touched:  # a row that stubs the clock or the file is better
            grade = max(grade, Grade.RESULT_UNKNOWN)
        row = Row(row.inputs, outcome, route, grade, row.run, disagreement=fault)
        self._fault = self._fault or (row if fault else None)
        return row

    def _wrong_outcome(self, said: Outcome, seen: Observation) -> str | None:
        if agreement.same_result(said, seen) is not False:
            changed = agreement.wrong_effect(self._subject.function, said, seen)
            return f"another value in {changed}" if changed else seen.failed_check
        return self._told(said)

    def _told(self, said: Outcome) -> str:
        if said.error:
            return f"raises {said.error.name}" + (f": {said.message}" if said.message else "")
        return "returns" + (f" {self._subject.language.unparse(said.value)}" if said.value else "")

    def confirm(self, rows: Sequence[Row]) -> list[Row]:
        """If the analysis was wrong about any row, one that shows it is among those returned."""
        judged = self.judge(rows)
        for before, after in zip(rows, judged, strict=True):
            strayed = after.route.seen != before.route.seen or after.grade == Grade.ROUTE_UNKNOWN
            self.misled |= bool(after.disagreement) and strayed
        judged += self.judge(spares) if (spares := self._spares(rows, judged)) else []
        if self._fault and not any(row.disagreement for row in judged):
            judged += [row for row in self.judge([self._fault]) if row.disagreement]
        near = self._subject.options.criterion in ("boundary", "summary")
        unstubber = Unstubber(self._bench, self.attempt, keeps_distances=near)
        return [unstubber.unstubbed(row) if row.confirmed else row for row in judged]

    def _spares(self, chosen: Sequence[Row], judged: Sequence[Row]) -> list[Row]:
        """A row may have been chosen for a route that only a quick run showed, and then fail to
        run or go another way. These are the analysis's own rows for the goals lost with it."""
        lost = {key for row in chosen for key in row.route.keys}
        lost -= {key for row in judged for key in row.route.keys}
        spares = []
        for row in sorted(self.static_rows, key=lambda row: row.grade) if lost else ():
            if not lost.isdisjoint(row.route.keys):
                spares.append(row)
                lost.difference_update(row.route.keys)
        return spares

    def judge(self, rows: Sequence[Row]) -> list[Row]:
        static = [replace(row, outcome=_predicted(row)[0]) for row in rows]
        # A test would capture the output itself, and so hide it from the runtime.
        asked = [
            (row.inputs, replace(row.outcome, printed="", not_called=not_called(row, static)))
            for row in static
        ]
        runs = self._bench.confirm(asked)
        for at, (first, *_) in enumerate(runs):
            # Only a run from a fresh state can show that the analysis is wrong.
            if (
                isinstance(first, Observation)
                and not first.fresh
                and self._differs(rows[at], first)
            ):
                (runs[at],) = self._bench.confirm([asked[at]], afresh=True)
        return [self._judged(row, seen) for row, seen in zip(rows, runs, strict=True)]

    def _differs(self, row: Row, seen: Observation) -> bool:
        said, route = _predicted(row)
        return bool(agreement.wrong_route(route, seen.sighting) or self._wrong_outcome(said, seen))

    def _judged(self, row: Row, runs: Sequence[Observation | FailedRun]) -> Row:
        said, route = _predicted(row)
        static = replace(row, outcome=said, route=route, disagreement=None)
        seen = [run for run in runs if isinstance(run, Observation)]
        if lost := next((run for run in runs if isinstance(run, FailedRun)), None):
            self._losses.append(lost.reason)
            if lost.fails and said.kind != "unknown":
                cause = Cause("unmodelled", "the row's set-up", self._subject.function.span.line)
                return replace(
                    static,
                    outcome=Outcome("unknown", cause=cause, harmless=False),
                    grade=Grade.ROUTE_UNKNOWN,
                    disagreement=self._told(said),
                    unconfirmed=lost.reason,
                )
            if said.kind == "unknown" and not lost.harmless:
                static = replace(static, outcome=replace(said, harmless=False))
            return replace(static, unconfirmed=lost.reason, is_untried=lost.harmless)
        first, self._any_ran = seen[0], True
        routes = [other.sighting.route for other in seen if other.fresh]
        steady = all(each == routes[0] for each in routes)
        volatile = (first.volatile or _varying_cause(said)) if said.kind == "unknown" else None
        judged = self.merged(static, first) if steady and not volatile else static
        varies = not steady or any(other.outcome != first.outcome for other in seen)
        if said.kind == "unknown" and (varies or volatile):
            why = "it differs from run to run" if varies else f"it depends on {volatile}"
            cause = Cause("varies", "", first.sighting.line)
            return replace(judged, outcome=Outcome("unknown", cause=cause), unconfirmed=why)
        if first.is_checked and judged.outcome is not said and judged.outcome.kind != "unknown":
            judged = replace(judged, outcome=self._passing(judged, first.sighting.line))
        if judged.outcome.kind == "unknown":
            return replace(judged, unconfirmed="its result is nothing that a test can assert")
        compared = said.kind == "unknown" or agreement.same_result(said, first) is not None
        if not (compared or first.is_checked):
            return replace(judged, unconfirmed="its result cannot be compared")
        return replace(judged, confirmed=True)

    def _passing(self, row: Row, line: int) -> Outcome:
        """As much of an outcome that a run has shown as a test then really passes with."""
        real = row.outcome
        bare = replace(real, calls=(), changes=(), error_fields=())
        options = real, replace(real, changes=()), replace(real, calls=()), bare
        for outcome in dict.fromkeys(options):
            if passes(self._bench, row.inputs, outcome):
                return outcome
        return Outcome("unknown", cause=Cause("varies", "", line))

    def problem(self, source: SourceFile) -> InputError | None:
        """An error to report if no row could be run because the class path lacks something."""
        wanting = [reason for reason in self._losses if reason.endswith(CLASSPATH_ADVICE)]
        if self._any_ran or not wanting:
            return None
        # It names no function, so that a reason which many share is given once.
        return InputError(f"--run: {wanting[0]}", str(source.path))


def open_confirmer(
    runtime: Runtime | None, source: SourceFile, subject: Subject
) -> tuple[Confirmer | None, InputError | None]:
    """What runs the function's rows, or else why it cannot be run. Neither without `--run`."""
    if runtime is None:
        return None, None
    try:
        bench = runtime.load(subject.language, source, subject.function, subject.options)
    except InputError as error:
        return None, error
    return Confirmer(subject, bench), None


def _predicted(row: Row) -> tuple[Outcome, Route]:
    run = row.run
    if run.outcome is None:
        return Outcome("unknown", harmless=False), Route(frozenset(), (), whole=False)
    return run.outcome, route_of(run.trace, not run.stopped)
