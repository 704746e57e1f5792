"""Trying the user's tests on each mutant, as cheaply as still gives the whole command's verdict.

The command runs once with every switch off, which shows the mutants that it reaches. A test server
then runs, for each of those, only the tests that reach it. Whatever a server cannot settle is left
to the whole command. No failure counts until the same tests have passed with no mutant.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.runtime.mutation.build import COUNTING, NO_MUTANT, Ending, Planted, SwitchableBuild
from covanalyze.runtime.mutation.junit import junit_suite
from covanalyze.runtime.mutation.servers import Server, Suite, Test, pytest_suite, run_tests
from covanalyze.suite.audit.trials import Trial

# A mutant has timed out once it takes this many seconds, and this many times as long as before.
_SPARE_SECONDS, _SLOWER = 2, 3
_MOST_FRESH_COPIES = 3
# Whole runs of the command between two that check it with no mutant.
_RUNS_BETWEEN_CHECKS = 10


class CommandFails(Exception):
    """The command fails with no mutant, so it cannot tell anything."""

    def __init__(self, ending: Ending) -> None:
        self.status, self.output = ending.status, ending.output
        self.reached_any = bool(ending.reached)


@contextmanager
def open_trials(
    command: Sequence[str],
    sources: Mapping[str, str],
    mutants: Sequence[Planted],
    encoding: str | None = None,
    left_out: Collection[Path] = (),
) -> Iterator["Trials"]:
    """Builds the switchable copy, and runs the command in it. May raise `CommandFails`.

    `sources` has each file's text. The tests in the files `left_out` do not run.
    """
    servers: list[Server] = []
    with scratch_folder() as scratch:
        try:
            build = SwitchableBuild(command, sources, mutants, scratch, encoding, left_out)
            yield Trials(build, servers)
        finally:
            for server in servers:
                server.close()


class Trials:
    """Mutants go by their positions."""

    def __init__(self, build: SwitchableBuild, servers: list[Server]) -> None:
        self._build = build
        self._servers = servers
        since = (build.scratch / "tmp").stat().st_mtime
        while (ending := build.run(COUNTING)).status:
            if not build.leave_out_suspects(ending.output):
                raise CommandFails(ending)
        self._broken = ending.reached.pop("broken", set())
        self._reached = set[int]().union(*ending.reached.values())
        self._seconds_for_command = _SPARE_SECONDS + _SLOWER * ending.seconds
        self._seconds_for_test = self._seconds_for_command
        self._fresh_copies = 0
        # For each mutant, the tests that reach it. Those that reach the least code come first.
        self._reaching: dict[int, list[Test]] = defaultdict(list)
        # The mutants that may show in a test that does not reach them.
        self._lingering: set[int] = set()
        # When each test last caught a mutant. It is likely to catch that one's neighbour.
        self._last_catch: dict[Test, int] = {}
        suite, generous = None, 10 * self._seconds_for_command
        if self._reached and build.is_pytest:
            suite = pytest_suite(build, generous, servers)
        elif self._reached:
            suite = junit_suite(build, ending.reached, since, generous, servers)
        self._suite = suite or Suite({}, set(), set())
        if suite:
            self._map_tests(suite)

    @property
    def is_served(self) -> bool:
        """Whether single tests can be run."""
        return bool(self._suite.results)

    @property
    def reaches_any(self) -> bool:
        return bool(self._reached)

    def _map_tests(self, suite: Suite) -> None:
        """A test may use what an earlier one has computed, through a cache or a shared fixture.

        The code that does so is reached by other tests when they all run backwards.
        """
        results = suite.results
        for test in sorted(results, key=lambda it: len(results[it].hits)):
            for number in results[test].hits.keys() - suite.early:
                self._reaching[number].append(test)
        slowest = max(each.seconds for each in results.values())
        self._seconds_for_test = _SPARE_SECONDS + _SLOWER * slowest
        backwards = run_tests(self._build, COUNTING, reversed(results), self._seconds_for_test)
        for test, result in backwards.items():
            differing = result.hits.items() ^ results[test].hits.items()
            self._lingering.update(number for number, _ in differing)
            if result.outcome != "passed":  # the tests depend on their order
                self._lingering = set(self._reached)

    def failing(self, number: int) -> list[str]:
        """All the tests that fail on this mutant, up to one that hangs. They must be served."""
        tests = self._suite.results
        results = run_tests(self._build, number, tests, self._seconds_for_test, stop=False)
        return [test.title for test, result in results.items() if result.outcome != "passed"]

    def try_all(self, watcher: Callable[[int, int], None] = lambda *_: None) -> list[Trial]:
        """`watcher` is told how many mutants are settled, and how many need a run."""
        found = {number: Trial("not built") for number in self._broken}
        unswitched = sorted(self._build.unswitched)
        total = len(self._reached) + len(unswitched)

        def settle(number: int, trial: Trial) -> None:
            found[number] = trial
            watcher(len(found) - len(self._broken), total)

        watcher(0, total)
        for number in sorted(self._reached):
            if trial := self._by_server(number):
                settle(number, trial)
        self._close_servers()
        left = sorted(self._reached - found.keys())
        for numbers, run in ((left, self._by_command), (unswitched, self._by_building)):
            for at in range(0, len(numbers), _RUNS_BETWEEN_CHECKS):
                self._checked(numbers[at : at + _RUNS_BETWEEN_CHECKS], run, settle)
        return [found.get(n, Trial("not reached")) for n in range(len(self._build.mutants))]

    def _close_servers(self) -> None:
        for server in self._servers:
            server.close()

    def _by_server(self, number: int) -> Trial | None:
        """None if it takes the whole command."""
        if number not in self._reaching or self._fresh_copies >= _MOST_FRESH_COPIES:
            return None
        build, seconds = self._build, self._seconds_for_test
        reaching = sorted(self._reaching[number], key=lambda it: -self._last_catch.get(it, -1))
        reaching.sort(key=lambda it: self._servers.index(it.server))
        for tests in (reaching, list(self._suite.results)):
            results = run_tests(build, number, tests, seconds)
            last = next(reversed(results))
            if results[last].outcome == "passed":
                was_on = any(number in each.hits for each in results.values())
                if tests is reaching and (number in self._lingering or not was_on):
                    continue
                return Trial("missed") if was_on and number not in self._suite.outside else None
            control = run_tests(build, NO_MUTANT, results, seconds)
            if all(each.outcome == "passed" for each in control.values()):
                self._last_catch[last] = number
                is_late = results[last].outcome == "timed out"
                return Trial("timed out" if is_late else "caught", last.title)
            self._close_servers()
        self._fresh_copies += 1
        self._passes_afresh()
        return None

    def _passes(self) -> bool:
        return self._build.run(NO_MUTANT, self._seconds_for_command).status == 0

    def _passes_afresh(self) -> bool:
        self._build.copy_afresh()
        return self._passes()

    def _checked(
        self,
        numbers: Sequence[int],
        run: Callable[[int], Trial],
        settle: Callable[[int, Trial], None],
    ) -> None:
        """One mutant may leave files behind on which the tests fail for all that follow."""
        needs_check = False
        for number in numbers:
            trial = run(number)
            settle(number, trial)
            needs_check |= trial.is_caught
        if needs_check and not self._passes():
            passes = self._passes_afresh()
            for number in numbers:
                trial = run(number) if passes else Trial("not judged")
                passes = passes and self._passes_afresh()
                settle(number, trial if passes or not trial.is_caught else Trial("not judged"))

    def _by_command(self, number: int) -> Trial:
        ending = self._build.run(number, self._seconds_for_command)
        # A build tool may think that there is nothing to do, or a test may reach it only at times.
        was_on = any(number in each for each in ending.reached.values())
        return _verdict(ending) if was_on else Trial("not judged")

    def _by_building(self, number: int) -> Trial:
        ending = self._build.run_planted(number, self._seconds_for_command)
        return _verdict(ending) if ending else Trial("not built")


def _verdict(ending: Ending) -> Trial:
    return Trial("timed out" if ending.status is None else "caught" if ending.status else "missed")
