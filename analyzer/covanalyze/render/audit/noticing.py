"""What an audit says under `--diff`: whether the tests notice each change, and the tests to add."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from covanalyze.render import formats
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, join, strong
from covanalyze.render.common.style import Style
from covanalyze.render.content import findings
from covanalyze.render.content.differences import DifferenceWording
from covanalyze.render.content.first_screen import Entry, FirstScreen, Group, Snippet
from covanalyze.render.content.sections import Section
from covanalyze.suite.audit.noticing import Finding, JudgedDifference, Review
from covanalyze.suite.results import Case, CodeChange, Difference, FunctionReport, Report, Table

_FORMATS = {"python": "pytest", "java": "junit"}
# Of the tests that notice one change. JSON has them all.
_MOST_NAMED = 10


def _key(function: FunctionReport) -> object:
    return function.file, function.name, function.span


def _with_case(function: FunctionReport, case: Case) -> FunctionReport:
    """A row with the same inputs gives way, since it may check less."""
    table, cases = function.tables[0], list(function.tables[0].cases)
    inputs = [(it.inputs, it.given) for it in cases]
    at = inputs.index(own) if (own := (case.inputs, case.given)) in inputs else len(cases)
    cases[at : at + 1] = [replace(case, id=cases[at].id if cases[at:] else at + 1)]
    return replace(function, tables=(replace(table, cases=tuple(cases)),))


def with_tests_to_add(
    functions: Iterable[FunctionReport], review: Review, criterion: str
) -> tuple[FunctionReport, ...]:
    """The functions, and any others, with the rows that notice what the tests do not."""
    found = {_key(it): it for it in functions}
    for each in review.differences:
        if case := each.case_to_add:
            empty = (Table(criterion, (), (), 0),)
            bare = replace(each.function, tables=empty, is_bare=False, through_callers=None)
            found[_key(bare)] = _with_case(found.get(_key(bare), bare), case)
    return tuple(found.values())


def _as_tests(report: Report, review: Review, lang: str) -> list[Snippet]:
    """A file of tests for each source file."""
    functions = with_tests_to_add((), review, report.options.criterion)
    whole = replace(review.report, options=report.options, is_audit=True)
    snippets = []
    for file, language in dict.fromkeys((it.file, it.language) for it in functions):
        own = tuple(it for it in functions if it.file == file)
        made = formats.render(replace(whole, functions=own), Style(_FORMATS[language], lang=lang))
        texts = made.values() if isinstance(made, dict) else [str(made)]
        snippets += [Snippet(file, language, text) for text in texts]
    return snippets


def _short(test: str) -> str:
    """Without its folders or its package."""
    if "::" in test:
        return test.partition("::")[2]
    owner, mark, method = test.partition("#")
    return owner.rpartition(".")[2] + mark + method if mark else test


def _some(tests: Sequence[str], say: Phrasebook, most: int | None) -> Phrase:
    named, rest = say.listed(map(code, tests[:most])), len(tests) - len(tests[:most])
    return say("and_more", tests=named, count=rest) if rest else named


def in_words(finding: Finding, say: Phrasebook, of: str = "", most: int | None = 1) -> Phrase:
    """`say` is the catalogue "noticing". With `most`, only so many tests are named, and briefly."""
    tests = _some([_short(it) if most else it for it in finding.tests], say, most)
    lines = say.listed(f"{file.rpartition('/')[2]}:{line}" for file, line in finding.missed)
    if finding.doubt:
        reason = say(f"doubt_{finding.doubt}")
        return say("unknown", reason=say("aside", text=reason, aside=tests) if tests else reason)
    if finding.verdict == "noticed":
        return say(f"noticed{of}" + "_by" * bool(tests), tests=tests)
    if finding.missed:
        return strong(say("partly", lines=lines))
    return strong(say(f"not_noticed{of}"))


def totals(review: Review, lang: str) -> Phrase:
    say = Phrasebook(lang, "noticing")
    counts = Counter(each.finding.verdict for each in review.differences)
    if not counts:
        return Phrase()
    said = [
        say("totals", noticed=counts["noticed"], count=counts.total()),
        *(
            say(f"count_{verdict.replace(' ', '_')}", count=counts[verdict])
            for verdict in ("not noticed", "unknown")
            if counts[verdict]
        ),
    ]
    return say.clauses(said)


class NoticingScreen(FirstScreen):
    """The first screen of `--diff` with the verdicts. It ends with the audit's `figures`.

    Its lines link to the sections of the `audit`.
    """

    def __init__(self, audit: Report, review: Review, figures: Phrase, lang: str) -> None:
        report = replace(review.report, errors=audit.errors)
        super().__init__(report, [Section(it, report, lang) for it in report.functions], lang)
        self._audit, self._review, self._figures = audit, review, figures
        self._tell = Phrasebook(lang, "noticing")

    def remark(self, function: FunctionReport, difference: Difference) -> Phrase:
        judged = next(it for it in self._review.differences if it.difference is difference)
        said, tell = in_words(judged.finding, self._tell), self._tell
        lacks_test = judged.finding.verdict == "not noticed" and not judged.case_to_add
        return tell("aside", text=said, aside=tell("no_test")) if lacks_test else said

    def remark_on_change(self, change: CodeChange) -> Phrase:
        # The screen may have left some of its edits out.
        places = [(it.kind, it.file, it.line, it.name) for it in self.report.code_changes]
        at = places.index((change.kind, change.file, change.line, change.name))
        finding = self._review.declarations.get(at)
        return in_words(finding, self._tell) if finding else Phrase()

    def remark_on_unknown(self, at: int) -> Phrase:
        finding = self._review.unchecked.get(at)
        return in_words(finding, self._tell, "_old") if finding else Phrase()

    def _entry(self, at: int, text: Phrase, line: int = 0, rank: int = 0) -> Entry:
        keys, key = list(map(_key, self._audit.functions)), _key(self.functions[at])
        entry = super()._entry(at, text, line, rank)
        return entry._replace(function=keys.index(key) if key in keys else None)

    def all_groups(self) -> list[Group]:
        tell, counted = self._tell, totals(self._review, self._tell.lang)
        to_add = sum(bool(each.case_to_add) for each in self._review.differences)
        adding = tell("to_paste", count=to_add) if to_add else ""
        said = [counted and tell("sentence", text=tell.clauses([counted, adding])), self._figures]
        lines = [Entry(each) for each in said if each]
        named = [
            Entry(self.say("about", subject=code(name), text=_some(tests, tell, _MOST_NAMED)))
            for name, tests in self._noticing_tests()
        ]
        own = Group("tests", tell("group"), [*lines, *named], lines, bool(named))
        # An example with no line of its own may have another verdict than those that have one.
        groups = (
            it._replace(is_abridged=it.is_abridged or len(it.lines) < len(it.entries))
            if it.kind == "behaviour"
            else it
            for it in super().all_groups()
        )
        return [*groups, own]

    def _noticing_tests(self) -> list[tuple[str, Sequence[str]]]:
        """Where the screen has no room to name them all."""
        review, report = self._review, self.report
        every = [
            *((it.function.name, it.finding) for it in review.differences),
            *((report.code_changes[at].name, it) for at, it in review.declarations.items()),
            *((report.functions[at].name, it) for at, it in review.unchecked.items()),
        ]
        hidden = (
            (name, it.tests)
            for name, it in every
            if not it.doubt and len(it.tests) > (it.verdict == "noticed")
        )
        return list(dict.fromkeys(hidden))

    @cached_property
    def snippets(self) -> Sequence[Snippet]:
        return _as_tests(self._audit, self._review, self.say.lang)


def failed_checks(review: Review, checks: Collection[str], lang: str) -> list[str]:
    """A line for each finding that `--fail-on` objects to, and that only the review knows."""
    say = Phrasebook(lang, "noticing")
    verdicts = {"not noticed", *checks} if "unnoticed" in checks else set()
    new_dead = {"new-dead"}.intersection(checks) if "dead" not in checks else ()
    return findings.failed_checks(review.report, new_dead, lang) + [
        join(
            ": ",
            [
                f"{function.file}:{function.span.line}",
                "unnoticed",
                DifferenceWording(function, difference, lang).in_full(),
                in_words(finding, say),
            ],
        ).plain
        for function, difference, finding in review.differences
        if finding.verdict in verdicts
    ]


def _finding_json(finding: Finding, lang: str, of: str = "") -> dict[str, Any]:
    return {
        "verdict": finding.verdict,
        "tests": list(finding.tests),
        "reason": finding.doubt,
        "missed": [{"file": file, "line": line} for file, line in finding.missed],
        "text": in_words(finding, Phrasebook(lang, "noticing"), of, None).plain,
    }


def as_json(audit: Report, review: Review, lang: str) -> dict[str, Any]:
    def about(it: FunctionReport | CodeChange, line: int) -> dict[str, Any]:
        return {"file": it.file, "name": it.name, "line": line or None}

    def difference(judged: JudgedDifference) -> dict[str, Any]:
        function, own, finding = judged
        tests = _as_tests(audit, replace(review, differences=(judged,)), lang)
        return {
            **about(function, function.span.line),
            "inputs": own.inputs,
            "given": own.given,
            "summary": DifferenceWording(function, own, lang).in_full().plain,
            **_finding_json(finding, lang),
            "test_to_add": tests[0].text if tests else None,
        }

    changes, functions = review.report.code_changes, review.report.functions
    return {
        "differences": list(map(difference, review.differences)),
        "declarations": [
            about(changes[at], changes[at].line) | _finding_json(finding, lang)
            for at, finding in review.declarations.items()
        ],
        "unchecked": [
            about(functions[at], functions[at].span.line) | _finding_json(finding, lang, "_old")
            for at, finding in review.unchecked.items()
        ],
    }
