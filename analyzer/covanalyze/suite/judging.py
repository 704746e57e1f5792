"""Which rows catch which mutants."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce

from covanalyze.ir.data import Cause, Datum, Given, Inputs, Outcome
from covanalyze.ir.mutants import Fault, Mutant
from covanalyze.ir.nodes import Statement
from covanalyze.suite.pool import Checks, Pool, Row
from covanalyze.suite.subject import Subject
from covanalyze.suite.telling import differing_calls, outcome_shows, shows
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.refinement import Lessons

# What a run costs besides its steps, in steps.
_OVERHEAD = 10


def _commands(inputs: Inputs) -> set[str]:
    """The stubs that are called only for their effect, on something that no stub has to give."""
    return {given.name.removesuffix("()") for given, _ in inputs.given if given.is_command}


def _is_plain(datum: Datum) -> bool:
    """Whether it means the same in another run. A user's object has an identity in its own."""
    return not datum.fields and all(map(_is_plain, datum.items))


class _TestDoubles(RowSupplier):
    """A mutant may make a call that the row does not. The test has no result ready for that."""

    def default(self, m: Machine, given: Given) -> Datum:
        unstubbed = m.language.unstubbed_result(given.type) if given.kind == "stub" else None
        return unstubbed or super().default(m, given)


class Judge:
    def __init__(self, subject: Subject, pool: Pool) -> None:
        self._subject = subject
        self._pool = pool
        self._verdicts: dict[tuple[Inputs, Mutant], Checks | None] = {}
        # Why a run of a mutant came to no end.
        self.obstacles: dict[Mutant, Cause] = {}

    @cached_property
    def faults(self) -> Sequence[Fault]:
        return self._subject.language.faults(self._subject.function)

    @cached_property
    def _statements(self) -> dict[Mutant, Statement | None]:
        every = self._subject.outline.statements

        def around(mutant: Mutant) -> Statement | None:
            _, _, start, end = mutant.span
            holding = (it for it in reversed(every) if it.span.start <= start <= end <= it.span.end)
            return next(holding, None)

        return {fault.mutant: around(fault.mutant) for fault in self.faults}

    def statement_of(self, fault: Fault) -> Statement | None:
        """The innermost that holds it. A lambda that is tested on its own has none."""
        return self._statements[fault.mutant]

    def reaches(self, row: Row, fault: Fault) -> bool:
        """Whether the row runs the mutant's statement, and has an outcome to compare."""
        statement = self.statement_of(fault)
        is_whole = row.run.outcome is not None and not row.run.stopped
        return is_whole and (statement is None or statement in row.route.statements)

    def catches(self, row: Row, fault: Fault) -> Checks | None:
        """If it does: the further checks that its test needs for that, which are seldom any."""
        key = row.inputs, fault.mutant
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict(row, fault) if self.reaches(row, fault) else None
        return self._verdicts[key]

    def has_tried(self, row: Row, fault: Fault) -> bool:
        return (row.inputs, fault.mutant) in self._verdicts

    def has_caught(self, row: Row, fault: Fault) -> Checks | None:
        """As `catches`, but the mutant is not run if it has not been."""
        return self._verdicts.get((row.inputs, fault.mutant))

    def is_caught_by_test(self, row: Row, fault: Fault) -> bool:
        """Whether the row has caught it, and has every check that this takes."""
        needed = None if row.disagreement else self.has_caught(row, fault)
        return needed is not None and row.checks.with_those_of(needed) == row.checks

    def _verdict(self, row: Row, fault: Fault) -> Checks | None:
        subject, expected = self._subject, row.run.outcome
        assert expected is not None
        steps = 4 * row.run.steps + 500
        limits = Limits(steps=steps, deadline=subject.deadline + 0.5, swaps=fault.swaps)
        lessons = Lessons(self._pool.lessons.types, self._pool.lessons.stubbed)
        supplier = _TestDoubles(dict(row.inputs.given), subject.options.stubs, lessons)
        run = concrete.run(
            subject.language, subject.function, row.inputs, limits, supplier=supplier
        )
        self._pool.steps += run.steps + _OVERHEAD
        if run.outcome is None or run.stopped:
            is_endless = run.findings.is_endless or run.steps >= steps
            endless = Cause("endless" if is_endless else "uncaught", "", fault.mutant.span.line)
            self.obstacles[fault.mutant] = (run.outcome and run.outcome.cause) or endless
            return None
        language = subject.language
        if outcome_shows(language, expected, run.outcome):
            return Checks()
        calls = list(differing_calls(language, expected, run.outcome))
        if any(language.always_checks(call, row.inputs) for call in calls):
            return Checks()
        added = self._what_it_adds(row, expected, run) if expected.kind != "unknown" else None
        # How often a getter is called is nothing that a test should hold code to.
        asking = [call.name for call in calls if call.arguments or call.keywords]
        return added or (Checks(watched=(asking[0],)) if asking else None)

    def _what_it_adds(self, row: Row, expected: Outcome, run: concrete.Run) -> Checks | None:
        assert run.outcome is not None
        language, own = self._subject.language, {given.name for given, _ in row.inputs.given}
        made = {call.name for call in (*expected.calls, *expected.set_up_calls)}
        made.update(row.run.followed)
        for call in run.outcome.calls if expected.is_set_up_stubbed is not None else ():
            holder, bracket, _ = call.name.rpartition(")")
            is_at_hand = not bracket or holder + bracket in own
            if call.name not in made and call.name in _commands(run.inputs) and is_at_hand:
                return Checks(not_called=(call,))
        at_hand = {*own, *(each.name for each in self._subject.function.parameters)}
        written = expected.unsure.union(change[:2] for change in expected.changes)
        for change in run.outcome.changes:
            is_new = change.name in at_hand and change[:2] not in written
            old = change.before
            if is_new and old and _is_plain(old) and shows(language, old, change.value):
                return Checks(unchanged=(change._replace(value=old),))
        return None

    def first_catcher(self, rows: Sequence[Row], fault: Fault) -> int | None:
        """Its index. A row that needs no further check for it comes first."""
        found = None
        for index, row in enumerate(rows):
            catch = self.catches(row, fault)
            if catch == Checks():
                return index
            found = index if catch and found is None else found
        return found

    def checking(self, row: Row, faults: Iterable[Fault]) -> Row:
        """The row with the further checks by which it catches these."""
        needed = [it for fault in faults if (it := self.catches(row, fault)) is not None]
        checks = reduce(Checks.with_those_of, needed, Checks())
        return row if checks == row.checks else replace(row, checks=checks)
