"""What a report says first and last: totals, findings, an index, and how to read it."""

import re
from functools import cached_property

from covanalyze.criteria.options import EVERY_FACTOR
from covanalyze.render.common import notices
from covanalyze.render.common.parts import Grid, Heading, Item, Listing
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, strong, words
from covanalyze.render.content.findings import describe, passed_over
from covanalyze.render.content.first_screen import FirstScreen
from covanalyze.render.content.sections import Section
from covanalyze.render.content.totals import caveats, count_states, goal_counts
from covanalyze.render.content.wording import quote
from covanalyze.suite.results import Case, Report

_ON_TOP = ("errors", "disagreements", "dead", "open", "unchecked", "passed_over")


class Overview:
    def __init__(self, report: Report, lang: str) -> None:
        self.report = report
        self.options = report.options
        self.say = Phrasebook(lang)
        self.sections = [Section(function, report, lang) for function in report.functions]
        self.files = list(dict.fromkeys(function.file for function in report.functions))
        self.is_summary = report.options.criterion == "summary"
        # With one function, its section says everything.
        self.is_single = len(self.sections) == 1

    @cached_property
    def screen(self) -> FirstScreen | None:
        """What leads a report on a change. All the rest is then folded."""
        report = self.report
        return FirstScreen(report, self.sections, self.say.lang) if report.revision else None

    def criterion(self) -> Phrase:
        return self.say(f"criterion_{self.options.criterion}")

    def title(self) -> Phrase:
        if not self.files:
            return self.criterion()
        many = self.say("files", count=len(self.files))
        subject = code(self.files[0]) if len(self.files) == 1 else many
        return self.say("title", criterion=self.criterion(), subject=subject)

    def since(self) -> Phrase:
        revision = self.report.revision
        return (
            self.say("since", revision=code(revision)) if revision and self.sections else Phrase()
        )

    def totals(self) -> Phrase:
        say = self.say
        functions = say("functions", count=len(self.sections))
        report = self.report
        if not self.sections:
            key = ("no_changes" if report.revision else "nothing_found") + "_but" * bool(
                report.errors
            )
            return say(key, revision=code(report.revision or ""))
        if self.is_summary:
            lacking = caveats(report.functions, report.errors, say)
            return say("sentence", text=say.clauses([strong(functions), *lacking]))
        tables = [section.table for section in self.sections]
        cases = say("cases", count=sum(len(table.cases) for table in tables))
        size = strong(say("totals", functions=functions, cases=cases))
        return say("verdict", size=size, goals=goal_counts(report.functions, say, report.errors))

    def listings(self) -> list[Listing]:
        found: dict[str, list[Item]] = {kind: [] for kind in _ON_TOP}
        for error in () if self.screen else self.report.errors:
            place = ":".join(str(part) for part in (error.file, error.line) if part)
            found["errors"].append(Item(words(error.message), code(place)))
        for at, section in enumerate(() if self.is_single else self.sections):
            line = section.function.span.line
            found["disagreements"] += [
                self._item(at, line, i.text) for i in section.disagreements()
            ]
            found["dead"] += [
                self._item(at, dead.span.line, describe(dead, section.wording))
                for dead in section.dead
                if dead.accepted is None
            ]
            for kind, entries in {
                "open": section.open_in_brief(),
                "unchecked": section.unchecked_in_brief(),
                "passed_over": passed_over(section.wording),
            }.items():
                found[kind] += [self._item(at, line, text) for line, text in entries]
        states = count_states(self.report.functions)
        counts = {kind: len(items) for kind, items in found.items()}
        counts |= {"open": states["unknown"], "unchecked": states["unchecked"]}
        told = [Item(words(line)) for line in notices.lines(self.report.notices, self.say.lang)]
        listings = [
            Listing(
                kind, self.say("aside", text=self.say(f"list_{kind}"), aside=counts[kind]), items
            )
            for kind, items in found.items()
            if items
        ]
        if told:
            listings.append(Listing("notices", words(notices.heading(self.say.lang)), told))
        return listings

    def _item(self, at: int, line: int, text: Phrase) -> Item:
        function = self.sections[at].function
        where = (
            self.say("line", line=line) if len(self.files) == 1 else code(f"{function.file}:{line}")
        )
        return Item(text, self.say("place", function=code(function.name), where=where), at)

    def index(self) -> Grid:
        """A row for each function."""
        say, sections = self.say, self.sections
        columns = [(Heading(say("column_function")), [code(one.function.name) for one in sections])]
        if len(self.files) > 1:
            columns.append((Heading(say("column_place")), [one.place for one in sections]))
        else:
            lines = [words(one.function.span.line) for one in sections]
            columns.append((Heading(say("column_line"), "right"), lines))
        verdicts = [one.comparison and one.comparison.verdict for one in sections]
        behaviours = [say(f"behaviour_{one}_brief") if one else Phrase() for one in verdicts]
        columns.append((Heading(say("column_change")), [one.change() for one in sections]))
        columns.append((Heading(say("column_behaviour")), behaviours))
        if self.is_summary:
            for at, table in enumerate(sections[0].function.tables):
                sizes = [words(len(one.function.tables[at].cases)) for one in sections]
                columns.append((Heading(code(table.criterion), "right"), sizes))
            return Grid.of_columns(columns)
        tables = [one.table for one in sections]
        counts: dict[str, list[object]] = {
            "cases": [len(table.cases) for table in tables],
            "covered": [
                f"{t.total('covered')} / {len(t.goals)}" if t.goals else "–" for t in tables
            ],
            "unchecked": [table.total("unchecked") or "" for table in tables],
            "infeasible": [table.count("infeasible") or "" for table in tables],
            "unknown": [table.count("unknown") or "" for table in tables],
            "passed_over": [len(table.passed_over) or "" for table in tables],
            "paths_left_out": [f"≤ {t.paths_left_out:,}" * bool(t.paths_left_out) for t in tables],
        }
        for key, cells in counts.items():
            columns.append((Heading(say(f"column_{key}"), "right"), list(map(words, cells))))
        return Grid.of_columns(columns)

    def method(self) -> list[Phrase]:
        """What the criterion asks, how it was read, and what its verdicts rest on."""
        say, options = self.say, self.options
        asks = "every_factor" if options.order == EVERY_FACTOR else options.criterion
        settings = [say(f"asks_{asks}", order=options.order)]
        if options.criterion in ("mcdc", "summary"):
            settings.append(say(f"mcdc_{options.mcdc}"))
        if options.criterion in ("path", "summary"):
            settings.append(say("loop_bound", count=options.loop_bound))
            settings += [say("interacting")] * options.interacting
        if options.criterion in ("boundary", "summary") and options.three_value:
            settings.append(say("three_value"))
        notes = [say.sentences(settings), say(f"reading_{options.conditions}")]
        if options.assume:
            notes.append(say("assumed_assume", texts=say.listed(map(quote, options.assume))))
        python = any(function.language == "python" for function in self.report.functions)
        every = [say("every_input"), say("every_input_python") if python else ""]
        return [*notes, say("states"), say.sentences(every)]

    def legend(self, decision_table: bool = False) -> list[Phrase]:
        """The marks that this report uses."""
        say = self.say
        if self.is_summary:
            return [say("legend_summary")]
        cases = [case for section in self.sections for case in section.table.cases]
        marks = {mark for case in cases for step in case.steps for mark in step.marks}
        logical = self.options.conditions == "logical"
        used = {
            "truth": any(section.marks.numbers for section in self.sections),
            "would_be": logical and marks & {"t", "f"},
            "no_value": "-" in marks or (not logical and marks & {"t", "f"}),
            "not_known": "?" in marks,
            "skipped": any(section.marks.numbers for section in self.sections),
            "raised": any(step.outcome is None for case in cases for step in case.steps),
            "repeats": any(len({s.decision for s in c.steps}) < len(c.steps) for c in cases),
            "route": self.options.criterion in ("path", "basis")
            or any(section.is_wide for section in self.sections),
        }
        keys = ["decision_table"] if decision_table else [key for key in used if used[key]]
        keys += ["fields"] * any(map(_shows_fields, cases))
        keys += ["given"] * any(case.telling_given for case in cases)
        keys += ["calls"] * any(case.expected.calls for case in cases)
        keys += ["confirmed"] * any(case.confirmed for case in cases)
        return [say(f"legend_{key}") for key in keys]


def _shows_fields(case: Case) -> bool:
    plain = case.as_plain
    texts = [
        *plain.inputs.values(),
        *plain.given.values(),
        plain.expected.value or "",
        *plain.expected.calls,
    ]
    return any("." in name for name in plain.inputs) or any(re.search(r"\w \{", it) for it in texts)
