"""Which tests notice old code: they pass without it, and fail with it, twice.

Each piece of old code is tried on the tests that reach its place. A test may also depend on a place
that it does not reach, through a cache or a shared fixture. So the pieces that seem to go unnoticed
are then put back together, and all tests run on them.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Set
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from covanalyze.runtime.reverting.command import UNNAMED, Run, Source, TestCommand, unit
from covanalyze.suite.audit.noticing import Doubt

# A run is late once it takes this many seconds, and this many times as long as all tests did.
_SPARE_SECONDS, _SLOWER = 5, 3

Piece = TypeVar("Piece", bound=Hashable)


class Outcome(NamedTuple):
    """`failed` is as in a `Run`. With a `doubt`, it has the tests that this is about."""

    failed: Mapping[str, str] = {}
    doubt: Doubt | None = None


def _doubt(doubt: Doubt, tests: Iterable[str] = ()) -> Outcome:
    return Outcome(dict.fromkeys(tests, ""), doubt)


class Judge(Generic[Piece]):
    """Starts with a run of all tests on the `marked` working tree, for at most `seconds`.

    `put_back` gives the files with these pieces of old code in them. `marks_of` gives marks of
    which a test passes one before it can come to any of the pieces, if there are such.
    """

    def __init__(
        self,
        command: TestCommand,
        marked: Mapping[Path, Source],
        put_back: Callable[[Set[Piece]], Mapping[Path, Source]],
        marks_of: Callable[[frozenset[Piece]], Collection[int] | None],
        seconds: float,
    ) -> None:
        self._command, self._put_back, self._marks_of = command, put_back, marks_of
        self._first = command.run(marked, None, seconds, limits_memory=False)
        if self._first.is_broken and marked:  # perhaps for the marks, which we can do without
            self._first = command.run({}, None, seconds, limits_memory=False)
            self._marks_of = lambda _: None
        self._seconds = _SPARE_SECONDS + _SLOWER * self._first.seconds
        self._controls: dict[frozenset[str] | None, Run] = {}
        self._outcomes: dict[frozenset[Piece], Outcome] = {}

    def reaches(self, test: str, mark: int) -> bool | None:
        """On the working tree. None if that is not known."""
        reaching = self._first.reached.get(mark, set())
        return None if UNNAMED in (test, *reaching) else unit(test) in reaching

    def judge(
        self, trials: Iterable[frozenset[Piece]], watcher: Callable[[int, int], None]
    ) -> Mapping[frozenset[Piece], Outcome]:
        """The pieces of a trial are put back together. `watcher` is told how many are done."""
        new = [each for each in dict.fromkeys(trials) if each not in self._outcomes]
        first, unsure = self._first, []
        if first.is_late or first.is_broken or not first.passed:
            why = _doubt("late" if first.is_late else "failing", [*first.failed, *first.unloaded])
            self._outcomes |= dict.fromkeys(new, why)
            return self._outcomes
        for done, trial in enumerate(new):
            watcher(done, len(new))
            tests = self._reaching(trial)
            chosen = None if tests is None else tests & first.passed
            chosen = chosen and self._choice(chosen)
            is_unreached = chosen is not None and not chosen
            self._outcomes[trial] = Outcome() if is_unreached else self._try(trial, chosen)
            if chosen is not None and self._outcomes[trial] == Outcome():
                unsure.append(trial)
        self._try_on_all(unsure)
        for trial in new:
            tests = self._reaching(trial)
            silent = {it for it in first.failed if tests is None or it in tests} | first.unloaded
            if silent and self._outcomes[trial] == Outcome():
                self._outcomes[trial] = _doubt("failing", silent)
        return self._outcomes

    def _reaching(self, trial: frozenset[Piece]) -> frozenset[str] | None:
        """None if any test may."""
        if (marks := self._marks_of(trial)) is None:
            return None
        tests = [*self._first.passed, *self._first.failed]
        answers = [(it, self.reaches(it, at)) for it in tests for at in marks]
        if any(answer is None for _, answer in answers):
            return None
        return frozenset(test for test, answer in answers if answer)

    def _choice(self, tests: Collection[str]) -> frozenset[str] | None:
        """None for the whole command."""
        is_all = set(map(unit, self._first.passed)) <= set(map(unit, tests))
        return frozenset(tests) if not is_all and self._command.can_choose(tests) else None

    def _run(self, trial: Set[Piece], tests: frozenset[str] | None) -> Run:
        return self._command.run(self._put_back(trial), tests, self._seconds)

    def _new_failures(self, run: Run) -> dict[str, str]:
        return {test: it for test, it in run.failed.items() if test not in self._first.failed}

    def _is_misfit(self, run: Run) -> bool:
        # Where the tests have names, a failure with none is that of the build.
        is_unnamed = UNNAMED in run.failed and UNNAMED not in self._first.passed
        return run.is_broken or is_unnamed or bool(run.unloaded - self._first.unloaded)

    def _try_on_all(self, trials: list[frozenset[Piece]]) -> None:
        if len(trials) > 1:
            run = self._run(frozenset[Piece]().union(*trials), None)
            if not (run.is_late or self._is_misfit(run) or self._new_failures(run)):
                return
        for trial in trials:
            self._outcomes[trial] = self._try(trial, None)

    def _try(self, trial: frozenset[Piece], tests: frozenset[str] | None) -> Outcome:
        run = self._run(trial, tests)
        if run.is_late:
            return _doubt("late")
        if self._is_misfit(run):
            return _doubt("misfit")
        if not (failed := self._new_failures(run)):
            return Outcome()
        # A test may fail for want of those before it. Then it gets them back.
        for chosen in dict.fromkeys([self._choice(failed), tests, None]):
            again = self._run(trial, chosen).failed
            if steady := failed.keys() & again.keys():
                control = self._control(chosen)
                ran = set(map(unit, control.passed))
                if sure := [it for it in steady - control.failed.keys() if unit(it) in ran]:
                    return Outcome({it: again[it] for it in sure})
            elif chosen == tests:
                break
        return _doubt("flaky", failed)

    def _control(self, tests: frozenset[str] | None) -> Run:
        if tests not in self._controls:
            self._controls[tests] = self._run(frozenset(), tests)
        return self._controls[tests]
