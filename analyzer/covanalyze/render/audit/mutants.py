"""What an audit says under `mutation`, where each goal is a mutant and has a fate."""

from collections import Counter
from collections.abc import Sequence

from covanalyze.base.errors import InputError
from covanalyze.render.audit.views import (
    AuditOverview,
    AuditSection,
    percent,
    verdict_in_words,
)
from covanalyze.render.common.parts import Grid, Heading, Listing
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, strong, words
from covanalyze.suite.audit.measuring import Audited, Coverage
from covanalyze.suite.design.mutation import label
from covanalyze.suite.results import GoalResult, Report

_UNCAUGHT = ("missed", "not reached", "not judged")


def _key(fate: str) -> str:
    return fate.replace(" ", "_")


def fates(audits: Sequence[Audited]) -> Counter[str]:
    found = Counter(it.fate(goal) for it in audits for goal in it.tables[0].goals if goal.mutant)
    found["not built"] = sum(len(each.not_built) for each in audits)
    return found


def _verdict(audits: Sequence[Audited], errors: Sequence[InputError], lang: str) -> Phrase:
    tell, coverage, counts = Phrasebook(lang, "audit"), Coverage.of(audits), fates(audits)
    raw, adjusted = strong(percent(coverage.raw)), strong(percent(coverage.adjusted))
    named = [fate for fate in ("timed out", *_UNCAUGHT, "not built") if counts[fate]]
    parts = [
        tell("mutants_caught", raw=raw, caught=coverage.tested, count=coverage.goals),
        coverage.infeasible
        and tell("mutants_adjusted", adjusted=adjusted, count=coverage.infeasible),
        tell.listed(tell(f"count_{_key(fate)}", count=counts[fate]) for fate in named),
    ]
    said = tell.clauses(each for each in parts if isinstance(each, Phrase))
    first = tell("sentence", text=said if coverage.goals else tell("no_mutants"))
    return tell.sentences([first, verdict_in_words(audits, errors, lang)[1]])


class MutantSection(AuditSection):
    def verdict(self) -> Phrase:
        return _verdict([self.audit], (), self.say.lang)

    def share(self, number: float) -> Phrase:
        return super().share(number) if not self.audit.trials else words(percent(number))

    def untested(self, goal: GoalResult, named: bool = True) -> Phrase:
        """With the row that catches it, or why there is none."""
        if goal.status != "unknown":
            return super().untested(goal, named)
        said, reason = self.wording.goal(goal, named), self.wording.reason(goal, self.table)
        return self.tell("no_row", goal=said, reason=reason)

    def finding(self, goal: GoalResult) -> Phrase:
        if not goal.mutant:
            return super().finding(goal)
        fate = self.tell(f"list_{_key(self.audit.fate(goal))}")
        return self.tell("sarif_mutant", fate=fate, goal=self.wording.goal(goal, named=False))

    def listings(self, pairs: bool = True, named: bool = True) -> list[Listing]:
        tell, audit = self.tell, self.audit
        if not audit.trials:
            return super().listings(pairs, named)
        found = {
            _key(fate): [
                self._item(goal.line, self.untested(goal, named))
                for goal in self.table.goals
                if audit.fate(goal) == fate
            ]
            for fate in (*_UNCAUGHT, "timed out")
        }
        found["not_built"] = [self._item(it.span.line, code(label(it))) for it in audit.not_built]
        own = [Listing(kind, tell(f"list_{kind}"), items) for kind, items in found.items() if items]
        others = [
            each._replace(title=tell("list_equivalent")) if each.kind == "infeasible" else each
            for each in super().listings(pairs, named)
            if each.kind not in ("untested", "open")
        ]
        first = [each for each in others if each.kind == "mismatches"]
        return [*first, *own, *(each for each in others if each not in first)]


class MutantOverview(AuditOverview):
    section_class = MutantSection

    def totals(self) -> Phrase:
        audits, tell = [section.audit for section in self.audits], self.tell
        if audits:
            text = _verdict(audits, self.report.errors, self.say.lang)
            return tell("totals", count=len(audits), text=text)
        if self.report.errors:
            return super().totals()
        revision = self.report.revision
        nothing = tell("no_changed_mutants", revision=code(revision or ""))
        return tell("sentence", text=nothing if revision else tell("no_mutants"))

    def index(self) -> Grid:
        say, tell, audits = self.say, self.tell, self.audits
        tallies = [fates([each.audit]) for each in audits]
        counts: list[tuple[Phrase, Sequence[object]]] = [
            (tell("column_caught"), [f"{a.coverage.tested} / {a.coverage.goals}" for a in audits]),
            *(
                (tell(f"list_{_key(fate)}"), [each[fate] or "" for each in tallies])
                for fate in (*_UNCAUGHT, "equivalent")
            ),
            (tell("column_score"), [a.share(a.coverage.adjusted) for a in audits]),
            (tell("rows_to_add"), [len(a.table.cases) or "" for a in audits]),
            (tell("column_no_row"), [a.table.count("unknown") or "" for a in audits]),
        ]
        return Grid.of_columns(
            [
                (Heading(say("column_function")), [code(a.function.name) for a in audits]),
                (Heading(say("column_place")), [a.place for a in audits]),
                *((Heading(title, "right"), list(map(words, cells))) for title, cells in counts),
            ]
        )

    def method(self) -> list[Phrase]:
        has_table = any(each.audit.existing for each in self.audits)
        notes = [self.tell("method_mutants"), *[self.tell("method_table")] * has_table]
        return notes + super().method()[1:]


def overview_of(report: Report, lang: str) -> AuditOverview:
    is_mutation = report.options.criterion == "mutation"
    return (MutantOverview if is_mutation else AuditOverview)(report, lang)
