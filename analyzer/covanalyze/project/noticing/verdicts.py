"""For each difference and changed declaration: do the user's tests notice it?

First all that a function depends on is put back. If no test fails, none of its differences is
noticed. Otherwise the hunks that cause each difference are put back one at a time.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.project.analysis import Watcher, analyze
from covanalyze.project.changes.copies import OldSources
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.noticing.attribution import Attribution, differences_of
from covanalyze.project.noticing.hunks import Hunk
from covanalyze.project.noticing.reversals import Reversal, Reversals
from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.runtime.reverting.command import UNNAMED, TestCommand
from covanalyze.runtime.reverting.judging import Judge, Outcome
from covanalyze.suite.audit.noticing import Doubt, Finding, JudgedDifference, Review
from covanalyze.suite.results import CodeChange, FunctionReport, Report

# A difference with more causes than this would take too many runs.
_MOST_CAUSES = 8
# A statement, by its file and the byte at which it starts.
_Place = tuple[Path, int]


def compare_versions(scope: AnalysisScope, options: Options, progress: Watcher | None) -> Report:
    """The report of `--diff`, in which each difference has its test."""
    options = replace(options, criterion="branch", scripts=True, lists_crashes=False)
    return analyze(replace(scope, run=False), options, progress=progress)


@dataclass
class _Question:
    """About one change. `causes` are the parts of the `whole` to try one by one. If they are not
    `certain`, some may have nothing to do with it."""

    whole: Reversal
    parts: Sequence[Reversal] = ()
    causes: Sequence[Reversal] = ()
    certain: bool = True
    # The exceptions that the old version is known to raise.
    raises: frozenset[str] = frozenset()
    # Changed statements that only some of the function's differences run, and where it starts.
    route: Sequence[_Place] = ()
    entry: _Place | None = None


def _unknown(doubt: Doubt, tests: Iterable[str] = ()) -> Finding:
    return Finding("unknown", _named(tests), doubt)


def _named(tests: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(tests) - {UNNAMED}))


def _entry(hunk: Hunk) -> _Place | None:
    return None if hunk.member.entry is None else (hunk.file, hunk.member.entry)


def _is_unchecked(function: FunctionReport) -> bool:
    """Whether its body has been edited, with an effect that the analysis could not tell."""
    change = function.change
    is_edited = change is not None and change.kind == "changed" and not change.same_body
    return bool(
        is_edited and change and change.comparison and change.comparison.verdict == "unknown"
    )


def _can_be_judged(change: CodeChange) -> bool:
    """Tests notice a new or removed name by failing to find it, which says nothing."""
    is_whole = change.is_added or change.is_removed
    has_effect = any(edit.part not in ("hint", "throws") for edit in change.edits)
    return change.is_declaration and has_effect and (change.kind == "call" or not is_whole)


class _Inquiry:
    def __init__(self, reversals: Reversals, command: TestCommand, labels: Iterable[str]) -> None:
        self._reversals, self._command = reversals, command
        self._labels = {Path(each).resolve(): each for each in labels}
        self._marks: dict[_Place, int] = {}
        self._outcomes: Mapping[frozenset[Hunk], Outcome] = {}

    def _question(self, hunks: Sequence[Hunk]) -> _Question:
        if not hunks:
            return _Question(Reversal(frozenset(), "unplaced"))
        whole, *parts = (
            self._checked(self._reversals.reversal(some, hunks))
            for some in (hunks, *([it] for it in hunks))
        )
        return _Question(whole, list(dict.fromkeys(parts)))

    def _checked(self, reversal: Reversal) -> Reversal:
        """With no hunks if it cannot be tried."""
        if not all(self._command.has(hunk.file) for hunk in reversal.hunks):
            return Reversal(frozenset(), "unplaced")
        if not self._reversals.is_well_formed(reversal.hunks):
            return Reversal(frozenset(), "misfit")
        return reversal

    def of_declaration(self, change: CodeChange) -> _Question:
        question = self._question(self._reversals.of_declaration(change))
        return replace(question, causes=question.parts)

    def of_function(self, function: FunctionReport) -> _Question:
        hunks, change = self._reversals.of_function(function), function.change
        is_renamed = change and (change.old_name or change.old_file)
        if is_renamed or any(hunk.role == "signature" for hunk in hunks):
            return _Question(Reversal(frozenset(), "signature"))
        return self._question(hunks)

    def of_differences(self, function: FunctionReport) -> list[_Question]:
        """One hunk may hold several changes, as a new block does. Where the differences run other
        statements of it, a test notices only those whose statements it runs too."""
        question, file = self.of_function(function), Path(function.file).resolve()
        own = [it for it in question.whole.hunks if it.file == file and _entry(it)]
        inside = {
            at: statement.span.start
            for at, statement in enumerate(function.statements)
            if any(it.span.start <= statement.span.start < it.span.end for it in own)
        }
        differences = differences_of(function)
        routes = [
            inside.keys() & (it.cases[1].statements if it.cases else ()) for it in differences
        ]
        shared = set.intersection(*routes) if routes else set()
        start = function.span.start, function.span.end
        entries = (_entry(it) for it in own if start[0] <= it.span.start <= start[1])
        raises = frozenset(it.old.value or "" for it in differences if it.old.kind == "raises")
        question = replace(question, raises=raises, entry=next(entries, None))
        return [
            replace(question, route=[(file, inside[at]) for at in sorted(route - shared)])
            for route in routes
        ]

    def start(self, questions: Sequence[_Question], seconds: float) -> None:
        """Runs the tests on the working tree, with marks at the places that are asked about."""
        hunks = {hunk for each in questions for hunk in each.whole.hunks}
        places = {*filter(None, map(_entry, hunks)), *(at for it in questions for at in it.route)}
        self._marks = {place: number for number, place in enumerate(sorted(places))}
        marked = {
            file: self._reversals.files[file].source._replace(
                marks={number: at for (own, at), number in self._marks.items() if own == file}
            )
            for file, _ in self._marks
        }
        self._judge = Judge(self._command, marked, self._reversals.sources, self._marks_of, seconds)

    def _marks_of(self, hunks: frozenset[Hunk]) -> list[int] | None:
        """What is gone comes back only for the old code of the other hunks, if there are any."""
        running = [it for it in hunks if it.role == "code" or not it.is_removal] or list(hunks)
        entries = list(map(_entry, running))
        return [self._marks[it] for it in entries if it] if all(entries) else None

    def try_all(self, trials: Iterable[Reversal], watcher: Callable[[int, int], None]) -> None:
        self._outcomes = self._judge.judge((it.hunks for it in trials if it.hunks), watcher)

    def _outcome(self, reversal: Reversal, question: _Question) -> Outcome:
        """Without the failures that only say that the old code does not fit in."""
        if not reversal.hunks:
            return Outcome({}, reversal.doubt)
        failed, doubt = self._outcomes[reversal.hunks]
        if reversal.doubt and (failed or doubt == "misfit") and doubt in (None, "misfit"):
            return Outcome({}, reversal.doubt)
        fitting = {test: it for test, it in failed.items() if not it or it in question.raises}
        return Outcome(fitting, doubt) if fitting or not failed else Outcome({}, "misfit")

    def needs_parts(self, question: _Question) -> bool:
        """Whether tests fail on the whole, and may not on each of its parts."""
        outcome = self._outcome(question.whole, question)
        return len(question.parts) > 1 and bool(outcome.failed) and not outcome.doubt

    def _takes_route(self, test: str, question: _Question) -> bool:
        def reaches(place: _Place | None) -> bool | None:
            return self._judge.reaches(test, self._marks[place]) if place else None

        return not reaches(question.entry) or False not in map(reaches, question.route)

    def _of_part(self, part: Reversal, question: _Question, whole: Outcome) -> Finding:
        failed, doubt = self._outcome(part, question)
        if doubt:
            return _unknown(doubt, failed)
        # Half a refactoring fails tests that the old code passes.
        noticing = failed.keys() & whole.failed.keys()
        if failed and not noticing:
            return _unknown("misfit")
        tests = [test for test in noticing if self._takes_route(test, question)]
        return Finding("noticed", _named(tests)) if tests else Finding("not noticed")

    def finding(self, question: _Question) -> Finding:
        whole = self._outcome(question.whole, question)
        if not self.needs_parts(question) or not question.causes:
            return self._of_part(question.whole, question, whole)
        if len(question.causes) > _MOST_CAUSES:
            return _unknown("entangled")
        found = {part: self._of_part(part, question, whole) for part in question.causes}
        tests = _named(
            test for it in found.values() if it.verdict == "noticed" for test in it.tests
        )
        missed = [part for part, it in found.items() if it.verdict == "not noticed"]
        if len(missed) == len(found):
            # Tests fail on the whole, so these parts may only act together.
            is_apart = question.certain and len(missed) < len(question.parts)
            return Finding("not noticed") if is_apart else self._together(question, whole)
        if missed:
            places = tuple(sorted({self._line(part) for part in missed}))
            if question.certain:
                return Finding("not noticed", tests, None, places)
            return Finding("unknown", tests, "mixed", places)
        return next((it for it in found.values() if it.doubt), Finding("noticed", tests))

    def _together(self, question: _Question, whole: Outcome) -> Finding:
        if question.certain:
            return self._of_part(question.whole, question, whole)
        return _unknown("mixed", whole.failed)

    def _line(self, part: Reversal) -> tuple[str, int]:
        first = min(part.hunks, key=lambda it: (it.role != "code", it.file, it.span))
        return self._labels.get(first.file, first.file.name), first.span.line


def review(
    scope: AnalysisScope,
    report: Report,
    command: Sequence[str],
    seconds: float,
    watcher: Callable[[int, int], None],
) -> Review:
    """`report` is from `compare_versions`. All tests together may take up to `seconds`."""
    functions = [it for it in report.functions if differences_of(it)]
    unchecked = {at: it for at, it in enumerate(report.functions) if _is_unchecked(it)}
    changes = {at: it for at, it in enumerate(report.code_changes) if _can_be_judged(it)}
    labels = sorted(
        {it.file for it in (*functions, *unchecked.values())} | {it.file for it in changes.values()}
    )
    if not labels:
        return Review(report)
    assert scope.diff is not None
    files = list(map(Path, labels))
    with scratch_folder() as old, scratch_folder() as tested, scratch_folder() as analysed:
        reversals = Reversals(OldSources(scope.diff, files, old).changed, scope.encoding)
        tests = TestCommand(command, files, tested, scope.outputs)
        inquiry = _Inquiry(reversals, tests, [*labels, *report.sources])
        attribution = Attribution(reversals, scope, report.options, analysed)
        whole = tuple(_completed(it, inquiry, attribution) for it in report.functions)
        report = replace(report, functions=whole)
        asked = [(it, inquiry.of_differences(it)) for it in whole if differences_of(it)]
        declared = {at: inquiry.of_declaration(it) for at, it in changes.items()}
        edited = {at: inquiry.of_function(it) for at, it in unchecked.items()}
        every = [*(it for _, own in asked for it in own), *declared.values(), *edited.values()]
        if any(each.whole.hunks for each in every):
            inquiry.start(every, seconds)
            inquiry.try_all((each.whole for each in every), watcher)
            for function, own in asked:
                _find_causes(inquiry, own, partial(attribution.causes, function))
            split = (
                it for it in every if inquiry.needs_parts(it) and len(it.causes) <= _MOST_CAUSES
            )
            inquiry.try_all((part for each in split for part in each.causes), watcher)
    differences = tuple(
        JudgedDifference(function, difference, inquiry.finding(question))
        for function, own in asked
        for difference, question in zip(differences_of(function), own, strict=True)
    )
    findings = ({at: inquiry.finding(it) for at, it in own.items()} for own in (declared, edited))
    return Review(report, differences, *findings)


def _completed(
    function: FunctionReport, inquiry: _Inquiry, attribution: Attribution
) -> FunctionReport:
    """`--diff` lists a few examples. Here each hunk that changes behaviour needs one, or a test
    that notices the others would seem to notice it all."""
    change = function.change
    if not (change and change.comparison and change.comparison.differences):
        return function
    question = inquiry.of_function(function)
    # Another function's body has examples of its own.
    parts = [
        part
        for part in (question.parts if len(question.parts) > 1 else ())
        if any(it.member.entry is None or it.member.name == function.name for it in part.hunks)
    ]
    differences = attribution.with_example_of_each(function, question.whole, parts)
    comparison = replace(change.comparison, differences=differences)
    return replace(function, change=replace(change, comparison=comparison))


def _find_causes(
    inquiry: _Inquiry,
    questions: Sequence[_Question],
    causes: Callable[[int, Reversal, Sequence[Reversal]], Sequence[Reversal] | None],
) -> None:
    for number, question in enumerate(questions):
        if inquiry.needs_parts(question):
            found = causes(number, question.whole, [it for it in question.parts if it.hunks])
            question.causes, question.certain = found or question.parts, bool(found)
