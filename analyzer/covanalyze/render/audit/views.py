"""What an audit says, in the parts that the Markdown, HTML and workbook reports are made of."""

import math
from collections.abc import Sequence
from functools import cached_property

from covanalyze.base.errors import InputError
from covanalyze.render.audit.noticing import NoticingScreen
from covanalyze.render.common.parts import Grid, Heading, Item, Listing
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, join, strong, words
from covanalyze.render.content.first_screen import FirstScreen
from covanalyze.render.content.overview import Overview
from covanalyze.render.content.sections import Section
from covanalyze.render.content.totals import caveats, count_states
from covanalyze.suite.audit.measuring import Audited, Coverage, Existing, audited
from covanalyze.suite.audit.noticing import review_of
from covanalyze.suite.results import Expected, FunctionReport, GoalResult, Report


def percent(number: float) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{math.floor(number * 10 + 1e-9) / 10:g}%"


def coverage_in_words(coverage: Coverage, say: Phrasebook) -> Phrase:
    if not coverage.goals:
        return say("no_goals")
    tested = say(
        "tested", raw=strong(percent(coverage.raw)), tested=coverage.tested, count=coverage.goals
    )
    adjusted = say(
        "adjusted", adjusted=strong(percent(coverage.adjusted)), count=coverage.infeasible
    )
    return say.clauses([tested, adjusted if coverage.infeasible else ""])


def verdict_in_words(
    audits: Sequence[Audited], errors: Sequence[InputError], lang: str
) -> tuple[Phrase, Phrase]:
    """How much is tested, and what is left to do. "No row to add" alone says that all is well."""
    say, tell = Phrasebook(lang), Phrasebook(lang, "audit")
    never = sum(each.was_called is False for each in audits) if len(audits) > 1 else 0
    tested = tell.clauses(
        [
            coverage_in_words(Coverage.of(audits), tell),
            tell("count_never_called", count=never) if never else "",
        ]
    )
    states, rows = count_states(audits), sum(len(each.tables[0].cases) for each in audits)
    counts = {
        "unchecked": states["unchecked"],
        "open": states["unknown"],
        "unprobed": sum(len(each.unprobed) for each in audits),
        "unjudged": sum(row.verdict == "unchecked" for each in audits for row in each.existing),
    }
    lacking = [tell(f"left_{kind}", count=count) for kind, count in counts.items() if count]
    lacking += caveats(audits, errors, say)
    adding = (
        tell("to_add", count=rows) if rows else tell("none_found" if lacking else "nothing_to_add")
    )
    if rows and len(audits) == 1 and not (table := audits[0].tables[0]).minimal:
        adding = tell("at_least", text=adding, least=table.lower_bound)
    return tell("sentence", text=tested), tell("sentence", text=tell.clauses([adding, *lacking]))


class AuditSection(Section):
    def __init__(self, function: FunctionReport, report: Report, lang: str) -> None:
        super().__init__(function, report, lang)
        self.audit: Audited = audited(function)
        self.tell = Phrasebook(lang, "audit")
        self.coverage = Coverage.of([self.audit])

    @property
    def needs_attention(self) -> bool:
        return super().needs_attention or bool(self.table.cases or self.mismatches())

    def verdict(self) -> Phrase:
        return self.tell.sentences(verdict_in_words([self.audit], (), self.say.lang))

    def brief(self) -> Phrase:
        rest = super().brief()
        return self.say.listed(
            [strong(self.share(0)) if self.audit.was_called is False else "", rest]
        )

    def share(self, number: float) -> Phrase:
        """One of the function's percentages, where that says something."""
        if not self.audit.was_called:
            return self.tell("not_measured" if self.audit.was_called is None else "not_called")
        return words(percent(number) if self.coverage.goals else "–")

    def remarks(self) -> list[Phrase]:
        audit, tell = self.audit, self.tell
        verdicts = [row.verdict for row in audit.existing]
        counts = [
            tell(f"count_{verdict.replace(' ', '_')}", count=verdicts.count(verdict))
            for verdict in ("passed", "failed", "unchecked", "no expectation")
            if verdict in verdicts
        ]
        remarks = [
            counts and tell("your_rows", count=len(verdicts), verdicts=tell.listed(counts)),
            audit.was_called is False and tell("never_called"),
            audit.unread and tell("unread", count=audit.unread),
            audit.unprobed and tell("unprobed", lines=tell.listed(audit.unprobed)),
            *super().remarks(),
        ]
        return [each for each in remarks if isinstance(each, Phrase)]

    def decisions(self) -> Grid | None:
        return super().decisions() if self.table.cases or self.audit.missing else None

    def cases(self, marks: bool = True) -> Grid | None:
        grid = super().cases(marks)
        first = Heading(self.tell("row_to_add"), "right")
        return grid and Grid([first, *grid.headings[1:]], grid.rows)

    def _row(self, row: Existing) -> Phrase:
        inputs = self.wording.row(row.case)
        return self.tell("row" if inputs else "bare_row", id=row.id, inputs=inputs)

    def _effect(self, expected: Expected) -> Phrase:
        wording = self.wording
        return self.say.clauses([*wording.effects(expected), *wording.calls(expected)])

    def mismatch(self, row: Existing) -> Phrase:
        if row.unmet:
            written, made = map(self._effect, row.unmet)
            key = "mismatch_effect" if made else "mismatch_no_effect"
            return self.tell(key, row=self._row(row), expected=written, actual=made)
        expected = code(row.expected) if row.expected else self.tell("no_result")
        actual = self.wording.result(row.case.as_plain.expected)
        return self.tell("mismatch", row=self._row(row), expected=expected, actual=actual)

    def mismatches(self) -> list[Item]:
        return [Item(self.mismatch(row)) for row in self.audit.existing if row.verdict == "failed"]

    def disagreements(self) -> list[Item]:
        own = [
            Item(self.tell("disagreement", row=self._row(row), said=code(row.case.disagreement)))
            for row in self.audit.existing
            if row.case.disagreement
        ]
        return own + super().disagreements()

    def untested(self, goal: GoalResult, named: bool = True) -> Phrase:
        text = self.wording.goal(goal, named)
        if not goal.cases:
            return text
        numbers = goal.cases if goal.kind == "pair" else goal.cases[:1]
        return self.tell("supplied", goal=text, count=len(numbers), cases=self.tell.listed(numbers))

    def finding(self, goal: GoalResult) -> Phrase:
        """An untested goal as a sentence that stands alone."""
        return self.tell("sarif_untested", goal=self.wording.goal(goal, named=False))

    def listings(self, pairs: bool = True, named: bool = True) -> list[Listing]:
        tell, existing = self.tell, self.audit.existing
        unchecked = [row for row in existing if row.case.expected.kind == "unknown"]
        found = {
            "mismatches": self.mismatches(),
            "untested": [
                self._item(0 if goal.kind == "path" else goal.line, self.untested(goal, named))
                for goal in self.audit.missing
                if goal.status == "covered"
            ],
            "unchecked": [
                Item(
                    tell(
                        "unchecked",
                        row=self._row(row),
                        reason=self.wording.cause(row.case.expected.cause),
                    )
                )
                for row in unchecked
            ],
            "unconfirmed": [
                Item(self._row(row))
                for row in existing
                if row.verdict == "unchecked" and row not in unchecked
            ],
            "redundant": [Item(self._row(row)) for row in existing if row.redundant],
        }
        own = [Listing(kind, tell(f"list_{kind}"), items) for kind, items in found.items() if items]
        return own + super().listings(False, named)


class AuditOverview(Overview):
    section_class = AuditSection

    def __init__(self, report: Report, lang: str) -> None:
        super().__init__(report, lang)
        self.tell = Phrasebook(lang, "audit")
        self.audits = [self.section_class(function, report, lang) for function in report.functions]
        self.sections = list(self.audits)
        self.coverage = Coverage.of([section.audit for section in self.audits])

    @cached_property
    def screen(self) -> FirstScreen | None:
        """Under `--diff`, with a test command. Any other audit leads with what the tests miss."""
        if (review := review_of(self.report)) is None:
            return None
        figures = join(": ", [self.criterion(), self.totals()]) if self.audits else Phrase()
        return NoticingScreen(self.report, review, figures, self.say.lang)

    def title(self) -> Phrase:
        return self.tell("title", title=super().title())

    def totals(self) -> Phrase:
        if not self.audits:
            return super().totals()
        audits = [section.audit for section in self.audits]
        tested, rest = verdict_in_words(audits, self.report.errors, self.say.lang)
        return self.tell.sentences([self.tell("totals", count=len(audits), text=tested), rest])

    def listings(self) -> list[Listing]:
        items = [
            self._item(at, section.function.span.line, item.text)
            for at, section in enumerate(() if self.is_single else self.audits)
            for item in section.mismatches()
        ]
        title = self.say("aside", text=self.tell("list_mismatches"), aside=len(items))
        return [*[Listing("mismatches", title, items)] * bool(items), *super().listings()]

    def index(self) -> Grid:
        say, tell, audits = self.say, self.tell, self.audits
        counts: list[tuple[Phrase, list[object]]] = [
            (tell("column_tested"), [f"{a.coverage.tested} / {a.coverage.goals}" for a in audits]),
            (tell("column_raw"), [a.share(a.coverage.raw) for a in audits]),
            (say("column_infeasible"), [a.coverage.infeasible or "" for a in audits]),
            (tell("column_adjusted"), [a.share(a.coverage.adjusted) for a in audits]),
            (say("column_unknown"), [a.table.count("unknown") or "" for a in audits]),
            (say("column_passed_over"), [len(a.table.passed_over) or "" for a in audits]),
            (tell("rows_to_add"), [len(a.table.cases) or "" for a in audits]),
            (say("column_unchecked"), [a.table.total("unchecked") or "" for a in audits]),
        ]
        return Grid.of_columns(
            [
                (Heading(say("column_function")), [code(a.function.name) for a in audits]),
                (Heading(say("column_place")), [a.place for a in audits]),
                *((Heading(title, "right"), list(map(words, cells))) for title, cells in counts),
            ]
        )

    def method(self) -> list[Phrase]:
        redundant = any(row.redundant for each in self.audits for row in each.audit.existing)
        notes = [self.tell("method"), *[self.tell("method_redundant")] * redundant]
        return notes + super().method()
