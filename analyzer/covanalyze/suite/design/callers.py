"""Testing a private function through the public functions that call it.

Its own design comes first. That gives the report, with its verdicts for every input, and so says
which goals a test can meet. Each of those is then met by the first of these that checks as much as
the function's own row: a test that a caller already has, a new test of a caller, that row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from covanalyze.criteria.goals import Goal
from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.design.approaches import Approach, Caller, seeds_of
from covanalyze.suite.design.needs import Needs, tests_of
from covanalyze.suite.design.pipeline import designed
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.results import FunctionReport, ThroughCallers
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.refinement import Lessons

if TYPE_CHECKING:  # only `--run` loads this
    from covanalyze.suite.confirm.observed import Runtime

# For one private function: how many callers are searched, and how many are designed for its sake.
_MOST_CALLERS = 3


class CallerTests:
    """Designs the functions of one file, and then reaches the private ones through the others."""

    # `reach` takes no longer than this many functions may: a design and two searches a caller.
    MOST_ANALYSES = 3 * _MOST_CALLERS + 1

    def __init__(
        self,
        language: Language,
        source: SourceFile,
        options: Options,
        file_label: str,
        runtime: "Runtime | None",
    ) -> None:
        self._language = language
        self._source = source
        self._options = options
        self._label = file_label
        self._runtime = runtime
        self._reported: set[Function] = set()
        self._callers: dict[Function, Caller] = {}
        self._needs: dict[Function, Needs] = {}

    def design(self, function: Function, runtime: "Runtime | None") -> FunctionReport:
        """The function's report. Its rows are taken to be tests of the same test file."""
        self._reported.add(function)
        return self._design(function, runtime)

    def _design(self, function: Function, runtime: "Runtime | None") -> FunctionReport:
        made = designed(self._language, self._source, function, self._options, self._label, runtime)
        if made.search is None:
            return made.report
        if not self._language.private_names(function):
            pool, tests = made.search.pool, tests_of(made) if function in self._reported else []
            seeds = seeds_of([*pool.novel, *(row.run for row in made.rows)])
            self._callers[function] = Caller(made.function, made.report, pool.lessons, tests, seeds)
        elif made.rows:
            self._needs[function] = Needs(made, made.search)
        return made.report

    def reach(self, function: Function, callers: Sequence[Function]) -> ThroughCallers | None:
        """`callers` are the public functions that may lead to it, the likeliest first.

        None if it keeps all its own tests, as no test of theirs shows what it does.
        """
        if (needs := self._needs.get(function)) is None:
            return None
        known: dict[Function, Approach] = {}
        for each in filter(self._callers.__contains__, callers):
            known[each] = Approach(self._language, self._options, self._callers[each], needs)
            if known[each].count_tests() and not (needs.lacking() or needs.missed()):
                break
        added: list[FunctionReport] = []
        ways = self._approaches(callers, needs, known)
        while needs.lacking() and (way := next(ways, None)):
            added += self._added(way, *way.rows_for_goals())
        # A caller's values were not chosen with this function's mutants in mind.
        ways = self._approaches(callers, needs, known)
        while (faults := needs.worth_hunting()) and (way := next(ways, None)):
            added += self._added(way, way.rows_for_mutants(faults), ())
        if any(way.rows for way in known.values()) and not needs.is_hidden:
            return ThroughCallers(needs.direct_cases(), tuple(added))
        for way in known.values():
            way.withdraw()
        return None

    def _approaches(
        self, callers: Sequence[Function], needs: Needs, known: dict[Function, Approach]
    ) -> Iterator[Approach]:
        """Those of the first few callers that have been seen to run the function.

        A caller that the user has not asked for is designed here, and gives no tests of its own.
        """
        unasked = [each for each in callers if each not in self._reported][:_MOST_CALLERS]
        left = _MOST_CALLERS
        for each in callers:
            if each in unasked and each not in self._callers:
                self._design(each, None)
            if each in self._callers and each not in known:
                known[each] = Approach(self._language, self._options, self._callers[each], needs)
            if each in known and known[each].start():
                yield known[each]
                if (left := left - 1) == 0:
                    return

    def _added(
        self, way: Approach, rows: Sequence[Row], goals: Sequence[Goal]
    ) -> list[FunctionReport]:
        report = way.add(self._borne_out(way, rows), goals) if rows else None
        return [report] if report else []

    def _borne_out(self, way: Approach, rows: Sequence[Row]) -> Sequence[Row]:
        """Under `--run`, those whose behaviour and route in the caller a real run confirms. Where
        none of the private function's own rows could be run, all that it does not refute."""
        if self._runtime is None:
            return rows
        from covanalyze.suite.confirm.confirming import open_confirmer

        must_run = any(test.case.confirmed for test in way.needs.own)
        subject = Subject(self._language, way.caller.function, self._options)
        confirmer, _ = open_confirmer(self._runtime, self._source, subject)
        if confirmer is None:
            return () if must_run else rows
        # The real run has probes in the caller alone, so it is compared with such a route.
        pool = Pool(subject)
        pool.lessons = Lessons(way.caller.lessons.types)
        plain = {row: again for row in rows if (again := pool.evaluate(row.inputs))}
        judged = zip(plain, confirmer.judge([*plain.values()]), strict=True)
        return [
            replace(row, confirmed=seen.confirmed)
            for row, seen in judged
            if seen.outcome == plain[row].outcome and not seen.disagreement
            if seen.confirmed or not must_run
        ]
