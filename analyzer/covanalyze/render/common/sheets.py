"""Tables for spreadsheets: xlsx, CSV and TSV, in which no text becomes a formula."""

import csv
import datetime
import io
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any
from unicodedata import east_asian_width

from covanalyze.base.errors import InputError
from covanalyze.tables import guard_formula

# Only an int or a float becomes a number cell: the text "007" stays as it is.
Cell = str | int | float | None

_MAX_CELL_CHARACTERS = 32_767  # the format's limits
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_NAME_CHARACTERS = 31
_HIGHEST_ROW = 409
_LINE_POINTS = 16
_FOLDED = {"hidden": True, "level": 1}


@dataclass(frozen=True, slots=True)
class Sheet:
    """`title` lines stand above the header. `name` is made legal and unique on writing.

    `choices` gives a column a list to pick from. Columns and rows count from 0. Hidden ones come
    last, and are folded under a button that shows them.
    """

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: Sequence[str] = ()
    least_widths: Sequence[int] = ()
    most_width: int = 60
    choices: Mapping[int, Sequence[str]] = field(default_factory=dict)
    frozen_columns: int = 0
    centred: Container[int] = ()
    hidden_columns: Container[int] = ()
    hidden_rows: Container[int] = ()


def workbook(sheets: Iterable[Sheet]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # same bytes each run
        boxed = {"border": 1, "border_color": "#A6A6A6", "text_wrap": True, "valign": "top"}
        heading = {"bold": True, "bg_color": "#DDE6F0"}
        styles = {
            "title": book.add_format({"bold": True, "font_size": 13}),
            "note": book.add_format(),
            "header": book.add_format(boxed | heading),
            "body": book.add_format(boxed),
            "centred header": book.add_format(boxed | heading | {"align": "center"}),
            "centred body": book.add_format(boxed | {"align": "center"}),
        }
        taken = {"history"}  # Excel reserves this name
        for sheet in sheets:
            _fill(book.add_worksheet(_legal_name(sheet.name, taken)), sheet, styles)
    return data.getvalue()


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    return _delimited(rows, ",", "\r\n").encode("utf-8-sig", "backslashreplace")


def tsv_text(rows: Iterable[Sequence[Cell]]) -> str:
    return _delimited(rows, "\t", "\n")


def _delimited(rows: Iterable[Sequence[Cell]], separator: str, ending: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([guard_formula(_text(cell)) for cell in row] for row in rows)
    return text.getvalue()


def _text(cell: Cell) -> str:
    return "" if cell is None else str(cell)


def _cut(text: str, most: int) -> str:
    """Excel counts in UTF-16 units, of which a character such as 𠮷 takes two."""
    return text.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")


def _legal_name(wanted: str, taken: set[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]", "_", wanted)
    name = _cut(stem, _MAX_NAME_CHARACTERS).strip("'") or "Sheet"
    stem, copy = name, 1
    while name.lower() in taken:
        copy += 1
        name = _cut(stem, _MAX_NAME_CHARACTERS - len(f" ({copy})")) + f" ({copy})"
    taken.add(name.lower())
    return name


def _fill(page: Any, sheet: Sheet, styles: dict[str, Any]) -> None:
    top = len(sheet.title) + 1 if sheet.title else 0
    table = [sheet.header, *sheet.rows]
    needed: list[list[int]] = [[] for _ in range(max(map(len, table)))]
    if top + len(table) > _MAX_ROWS or len(needed) > _MAX_COLUMNS:
        raise InputError(f"the table {sheet.name!r} is too large for xlsx: use --format csv")
    for line, text in enumerate(sheet.title):
        _write(page, line, 0, text, styles["note" if line else "title"])
    for line, row in enumerate(table, top):
        for column in range(len(needed)):
            cell = row[column] if column < len(row) else None
            centred = column in sheet.centred
            style = "centred " * centred + ("header" if line == top else "body")
            _write(page, line, column, cell, styles[style])
            needed[column] += [_width(_text(cell))] * (line - top - 1 not in sheet.hidden_rows)
    # In a long table, the few longest cells wrap and do not widen their whole column.
    widths = [max(4, own[0], min(max(own), 20), sorted(own)[len(own) * 19 // 20]) for own in needed]
    widths = [
        max(min(width + 2, sheet.most_width), least)
        for width, least in zip_longest(widths, sheet.least_widths, fillvalue=0)
    ]
    for column, width in enumerate(widths):
        folded = _FOLDED if column in sheet.hidden_columns else {}
        page.set_column(column, column, width, None, folded)
    widths = [width for column, width in enumerate(widths) if column not in sheet.hidden_columns]
    # LibreOffice and previews do not fit a row to its wrapped text on their own.
    for line, row in enumerate(table, top):
        lines = max(map(_lines, map(_text, row), widths), default=1)
        folded = _FOLDED if line - top - 1 in sheet.hidden_rows else {}
        page.set_row(line, min(_LINE_POINTS * lines + 3, _HIGHEST_ROW), None, folded)
    for column, choices in sheet.choices.items():
        rule = {"validate": "list", "source": list(choices), "show_error": False}
        page.data_validation(top + 1, column, top + max(len(sheet.rows), 1), column, rule)
    page.freeze_panes(top + 1, sheet.frozen_columns)
    if sheet.frozen_columns:
        page.repeat_columns(0, sheet.frozen_columns - 1)
    page.set_margins(left=0.4, right=0.4, top=0.5, bottom=0.6)
    page.repeat_rows(top)
    page.set_paper(9)  # A4
    page.set_landscape()
    page.fit_to_pages(1 + sum(widths) // 280, 0)
    page.set_footer("&C&P / &N")


def _write(page: Any, line: int, column: int, cell: Cell, style: Any) -> None:
    text = _text(cell).encode("utf-8", "backslashreplace").decode()
    if not text:
        page.write_blank(line, column, None, style)
    elif isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e15:
        page.write_number(line, column, cell, style)  # a cell keeps 15 digits
    elif _cut(text, _MAX_CELL_CHARACTERS) != text:
        page.write_string(line, column, _cut(text, _MAX_CELL_CHARACTERS - 1) + "…", style)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a string for its own rich-text XML.
        page.write_rich_string(line, column, text[0], text[1], text[2:], style)
    else:
        page.write_string(line, column, text, style)


def _lines(text: str, width: int) -> int:
    """Breaking between words wastes some of each line."""
    return sum(
        1 if (n := _width(line)) < width else int(n * 1.1) // width + 1 for line in text.split("\n")
    )


def _width(text: str) -> int:
    return max(
        sum(2 if east_asian_width(character) in "WF" else 1 for character in line)
        for line in text.split("\n")
    )
