"""The unit test specification, as a workbook, CSV or TSV. `case_tables` reads these back."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import PurePosixPath

from covanalyze.render.common import notices
from covanalyze.render.common.parts import Grid
from covanalyze.render.common.phrases import Phrase, Phrasebook
from covanalyze.render.common.sheets import Cell, Sheet, csv_bytes, tsv_text, workbook
from covanalyze.render.common.style import Style
from covanalyze.render.content.decision_table import decision_table
from covanalyze.render.content.first_screen import FirstScreen
from covanalyze.render.content.overview import Overview
from covanalyze.render.content.sections import STATE_COLUMNS, Section
from covanalyze.render.content.situations import when
from covanalyze.render.content.stubs import as_code, preconditions
from covanalyze.suite.results import Case, Report

# Column -> its least width in a workbook, which leaves room to write in the empty ones.
COLUMNS = {
    "no": 0,
    "function": 0,
    "line": 0,
    "category": 0,
    "viewpoint": 24,
    "precondition": 0,
    "inputs": 14,
    "expected": 16,
    "result": 7,
    "date": 10,
    "tester": 10,
    "notes": 16,
}
# These follow where some row has an expression that the other columns do not show.
CODE_COLUMNS = ("inputs_code", "given_code")
_MOST_VIEWPOINTS = 12


def render(report: Report, style: Style) -> str | bytes:
    overview = Overview(report, style.lang)
    by_rule = style.layout == "decision-table"
    if style.format == "xlsx":
        changes = [changes_sheet(overview.screen)] if overview.screen else []
        return workbook([*changes, *sheets_of(overview, by_rule)])
    rows = _flat_rows(overview, by_rule)
    return csv_bytes(rows) if style.format == "csv" else tsv_text(rows)


def _flat_rows(overview: Overview, by_rule: bool) -> list[Sequence[Cell]]:
    say = overview.say
    if overview.is_summary:
        sheet = _criteria(overview)
        return [sheet.header, *sheet.rows]
    rows: list[Sequence[Cell]] = []
    if by_rule:
        for sheet in map(_rules, _with_cases(overview.sections)):
            rows += [[sheet.title[1]], sheet.header, *sheet.rows, []]
        return [*rows, [say.text("legend_decision_table")]]
    columns = _columns(overview.sections)
    for section in overview.sections:
        rows += [[section.function.file, *row[: len(columns)]] for row in _case_rows(section, "; ")]
    return [_titles(say, ["file", *columns]), *rows]


def _has_code(sections: Iterable[Section]) -> bool:
    return any(any(as_code(case)) for section in sections for case in section.table.cases)


def _columns(sections: Iterable[Section]) -> list[str]:
    return [*COLUMNS, *(CODE_COLUMNS if _has_code(sections) else ())]


def sheets_of(overview: Overview, by_rule: bool) -> list[Sheet]:
    sections = _with_cases(overview.sections)
    if overview.is_summary:
        sheets = [_criteria(overview)]
    elif by_rule:
        sheets = [_summary(overview), *map(_rules, sections)]
    else:
        files = groupby(sections, lambda section: section.function.file)
        sheets = [_summary(overview), *(_cases(overview, file, list(own)) for file, own in files)]
    findings = _findings(overview)
    told = notices.sheets(overview.report.notices, overview.say.lang)
    return [*sheets, *([findings] if findings.rows else []), _notes(overview, by_rule), *told]


def _with_cases(sections: Iterable[Section]) -> list[Section]:
    return [section for section in sections if section.table.cases]


def _titles(say: Phrasebook, keys: Iterable[str]) -> list[str]:
    return [say.text(f"column_{key}") for key in keys]


def changes_sheet(screen: FirstScreen) -> Sheet:
    """All that the first screen has, with nothing left out."""
    say = Phrasebook(screen.say.lang)
    rows: list[list[Cell]] = [
        [group.title.plain, entry.file, entry.name, entry.line or None, entry.text.plain]
        for group in screen.groups
        for entry in group.entries
    ]
    header = _titles(say, ("kind", "file", "name", "line", "detail"))
    title = [line.plain for line in (screen.title(), screen.nothing()) if line]
    return Sheet(screen.say.text("sheet"), header, rows, title, most_width=100, centred={3})


def _summary(overview: Overview) -> Sheet:
    say, rows = overview.say, []
    for section in overview.sections:
        function, table = section.function, section.table
        minimum = say.text("minimum_bound", count=table.lower_bound)
        if table.minimal:
            minimum = say.text("minimum_open" if table.has_open_ends else "minimum_proved")
        counts = map(table.total, STATE_COLUMNS)
        row: list[Cell] = [function.file, section.title.plain, function.span.line, len(table.cases)]
        rows.append([*row, minimum if table.cases else "", len(table.goals), *counts])
    keys = ("file", "function", "line", "cases", "size", "goals", *STATE_COLUMNS)
    lines = (say("spec_title"), overview.title(), overview.since(), overview.totals(), say("today"))
    title = [line.plain for line in lines if line]
    return Sheet(
        say.text("sheet_summary"), _titles(say, keys), rows, title, centred=range(2, len(keys))
    )


def _criteria(overview: Overview) -> Sheet:
    keys = ("file", "function", "line", "criterion", "cases", "goals", *STATE_COLUMNS)
    rows = [
        [section.function.file, section.function.name, section.function.span.line, *row]
        for section in overview.sections
        for row in _cells(section.criteria(), numbers=range(1, 7))
    ]
    header = _titles(overview.say, keys)
    return Sheet(overview.say.text("sheet_summary"), header, rows, [overview.title().plain])


def _cases(overview: Overview, file: str, sections: list[Section]) -> Sheet:
    say, columns = overview.say, _columns(sections)
    return Sheet(
        PurePosixPath(file).name,
        _titles(say, columns),
        [row[: len(columns)] for section in sections for row in _case_rows(section, "\n")],
        [say.text("spec_title_of", subject=file), overview.criterion().plain],
        least_widths=tuple(COLUMNS.values()),
        choices={list(COLUMNS).index("result"): say.text("result_choices").split(",")},
        most_width=38,
        frozen_columns=2,
        centred={0, 2, 3, 8},
        hidden_columns=range(len(COLUMNS), len(columns)),
    )


def _case_rows(section: Section, separator: str) -> list[list[Cell]]:
    function, say = section.function, section.say
    assumed = [f"[{one.text}]" for one in function.assumptions if one.kind == "assume"]
    return [
        [
            case.id,
            function.name,
            function.span.line,
            say.text(f"category_{_category(case)}"),
            separator.join(phrase.plain for phrase in _viewpoints(section, case, situation)),
            separator.join([*(each.plain for each in preconditions(say, case)), *assumed]),
            separator.join(_bindings(case.inputs)),
            separator.join(part.plain for part in _expected(section, case)),
            *[None] * 4,
            *(separator.join(_bindings(each)) for each in as_code(exact)),
        ]
        for exact, case, situation in zip(
            section.table.cases, section.plain_cases, section.situations, strict=True
        )
    ]


def _expected(section: Section, case: Case) -> list[Phrase]:
    wording, expected = section.wording, case.expected
    effects = wording.effects(expected, whole=True)
    return [wording.result(expected), *effects, *wording.call_sentences(expected, whole=True)]


def _bindings(values: Mapping[str, str]) -> list[str]:
    return [f"{name} = {value}" for name, value in values.items()]


def _category(case: Case) -> str:
    if case.expected.kind == "raises":
        return "error"
    return "boundary" if case.on_boundary else "normal"


def _viewpoints(section: Section, case: Case, situation: Phrase) -> list[Phrase]:
    """What sets the row apart, and what it is there for: its route, or the goals that no earlier
    row covers."""
    wording, say = section.wording, section.say
    goals = [goal for goal in section.table.goals if case.id in goal.cases]
    own = [goal for goal in goals if goal.cases[0] == case.id or goal.kind == "pair"] or goals
    sides = (wording.at(goal.line, side) for goal in own for side in wording.side(goal, case))
    phrases = list(dict.fromkeys(sides))
    if section.table.criterion in ("path", "basis"):
        phrases = wording.in_full(dict.fromkeys(case.steps))
    if len(phrases) > _MOST_VIEWPOINTS:
        phrases[_MOST_VIEWPOINTS - 1 :] = [
            say("and_more", count=len(phrases) - _MOST_VIEWPOINTS + 1)
        ]
    lack = [] if case.checked else [say("unchecked_note", reason=wording.why_unchecked(case))]
    phrases = [when(situation, say.lang), *phrases] if situation else phrases
    return (phrases or [say("viewpoint_whole")]) + wording.breaches(case) + lack


def _rules(section: Section) -> Sheet:
    say, function = section.say, section.function
    grid = decision_table(section.wording, section.table.cases, whole=True)
    blank: list[list[Cell]] = [
        [title] for title in _titles(say, ("result", "date", "tester", "notes"))
    ]
    rows, code_parts = _cells(grid, numbers=[1]), _titles(say, CODE_COLUMNS)
    code = [row for row in rows if row[0] in code_parts]
    rows = [*(row for row in rows if row[0] not in code_parts), *blank]
    return Sheet(
        function.name.rpartition(".")[2],
        [heading.title.plain for heading in grid.headings],
        rows + code,
        [
            say.text("spec_title_of", subject=section.title),
            say.text("spec_function", name=function.name, place=section.place),
            say.text("legend_decision_table"),
        ],
        frozen_columns=3,
        centred={1, *range(3, len(grid.headings))},
        hidden_rows=range(len(rows), len(rows) + len(code)),
    )


def _cells(grid: Grid, numbers: Sequence[int]) -> list[list[Cell]]:
    """Only the columns named hold numbers: an input such as `007` must stay as it is spelt."""
    return [
        [
            int(cell.plain) if at in numbers and cell.plain.isdigit() else cell.plain
            for at, cell in enumerate(row)
        ]
        for row in grid.rows
    ]


def _findings(overview: Overview) -> Sheet:
    say = overview.say
    rows: list[list[Cell]] = [
        [say.text("list_errors"), error.file, None, error.line, error.message]
        for error in overview.report.errors
    ]
    for section in overview.sections:
        function = section.function
        rows += [
            [say.text("list_remarks"), function.file, function.name, function.span.line, one.plain]
            for one in section.remarks()
        ]
        rows += [
            [listing.title.plain, function.file, function.name, item.line or None, item.text.plain]
            for listing in section.listings(pairs=False, named=False)
            for item in listing.items
        ]
    header = _titles(say, ("kind", "file", "function", "line", "detail"))
    return Sheet(say.text("sheet_findings"), header, rows, most_width=80, centred={3})


def _notes(overview: Overview, by_rule: bool) -> Sheet:
    say = overview.say
    legend = "legend_summary" if overview.is_summary else "legend_category"
    notes = [say("legend_decision_table" if by_rule else legend), *overview.method()]
    notes += [say("legend_code")] * (not overview.is_summary and _has_code(overview.sections))
    name = say.text("sheet_notes")
    return Sheet(name, [name], [[note.plain] for note in notes], least_widths=(110,))
