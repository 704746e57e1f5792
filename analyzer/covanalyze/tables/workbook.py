"""The sheets of an xlsx workbook, with their cells as a spreadsheet shows them.

openpyxl streams the cells. In that mode it passes over merged ranges and hidden rows, so those are
taken from the sheet's XML.
"""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.tables.cells import Cell, Row, SizeCheck, Table
from covanalyze.tables.date_formats import EAST_ASIAN_FORMATS
from covanalyze.tables.number_formats import plain, shown

MAX_UNPACKED_BYTES = 100_000_000
MAX_MERGED_CELLS = 1_000_000

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_ROW_END = re.compile(rb"</(?:\w+:)?row>")
_VALUE_END = re.compile(rb"</(?:\w+:)?(?:v|is)>")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ />]")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')
_RECALCULATES = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
# How the format writes a control character, such as the carriage return of a Windows line break.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(data: bytes, check_size: SizeCheck | None = None) -> list[Table]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _Workbook(data).tables(check_size)
    except InputError:
        raise
    except Exception as error:  # a damaged file surfaces as any error of zip, XML or openpyxl
        raise InputError(f"not a readable xlsx workbook: {error}") from None


class _Workbook:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in self.archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")

    @cached_property
    def values(self) -> Any:
        return self._load(data_only=True)

    @cached_property
    def formulas(self) -> Any:
        return self._load(data_only=False)

    @cached_property
    def is_uncalculated(self) -> bool:
        """Programs that cannot calculate save 0 for each formula, and ask the next one to do it."""
        parts = (name for name in self.archive.namelist() if name.endswith("workbook.xml"))
        return any(_RECALCULATES.search(self.archive.read(name)) for name in parts)

    def _load(self, data_only: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(self.data), read_only=True, data_only=data_only)

    def tables(self, check_size: SizeCheck | None) -> list[Table]:
        if check_size:
            for name in filter(_SHEET_PART.fullmatch, self.archive.namelist()):
                rows = _ROW_END.split(self.archive.read(name))
                check_size([len(ends) for ends in map(_VALUE_END.findall, rows) if ends])
        sheets = [
            (each, self.archive.read(each._worksheet_path)) for each in self.values.worksheets
        ]
        filled = [sheet.title for sheet, xml in sheets if _VALUE_END.search(xml)]
        return [
            Table(
                sheet.title,
                _with_hidden(_with_merges(list(self._rows(sheet, xml)), xml), xml),
                tuple(title for title in filled if title != sheet.title),
            )
            for sheet, xml in sheets
            if sheet.sheet_state == "visible"
        ]

    def _rows(self, sheet: Any, xml: bytes) -> Iterator[Row]:
        written = _cells(self.formulas[sheet.title]) if _FORMULA.search(xml) else repeat(())
        above = 0
        for line, (values, sources) in enumerate(zip(_cells(sheet), written, strict=False), 1):
            formulas = {at: each.value for at, each in enumerate(sources) if each.data_type == "f"}
            texts, details = [""] * len(values), {}
            for column, each in enumerate(values):
                if column in formulas:
                    details[column] = self._result(each, formulas[column], line, column)
                elif each.value is None:
                    continue
                elif isinstance(each.value, str) and not each.font.strike:
                    texts[column] = _unescaped(each.value)
                else:
                    details[column] = self._cell(each, line, column)
            for column, cell in details.items():
                texts[column] = cell.text
            if "".join(texts).strip():
                yield Row(line, texts, line > above + 1, details)
                above = line

    def _cell(self, source: Any, line: int, column: int) -> Cell:
        value, code, struck = source.value, source.number_format, bool(source.font.strike)
        if isinstance(value, str):
            return Cell(_unescaped(value), line, column, struck=struck)
        if type(value) in (int, float) and source.style_array.numFmtId in EAST_ASIAN_FORMATS:
            from openpyxl.utils.datetime import from_excel

            value = from_excel(value, self.values.epoch)
            code = EAST_ASIAN_FORMATS[source.style_array.numFmtId]
        text, rounded = shown(value, code)
        stored = plain(value) if plain(value) != text else None
        return Cell(text, line, column, stored=stored, rounded=rounded, struck=struck)

    def _result(self, source: Any, formula: object, line: int, column: int) -> Cell:
        """The value that was saved with a formula."""
        cell = replace(self._cell(source, line, column), formula=True)
        text = str(getattr(formula, "text", formula))  # an array formula is an object
        is_missing = source.value is None and source.data_type != "str"  # which is the result ""
        if is_missing or (source.value == 0 and self.is_uncalculated):
            advice = "open the workbook in a spreadsheet and save it, or type the value"
            fault = f"holds the formula {text}, whose value is not saved: {advice}"
            return replace(cell, text=text, stored=None, fault=fault)
        if source.data_type == "e":
            return replace(cell, fault=f"holds the formula {text}, which ends in {source.value}")
        return cell


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs record a wrong size
    yield from sheet.iter_rows()


def _unescaped(text: str) -> str:
    if "_x00" in text:
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace("\r\n", "\n")


def _with_merges(rows: list[Row], xml: bytes) -> list[Row]:
    """The rows with each merged cell copied over its range, as far as the table reaches."""
    from openpyxl.utils import range_boundaries

    lines = [row.line for row in rows]
    width = max((len(row.cells) for row in rows), default=0)
    copies: dict[int, dict[int, Cell]] = {}
    spanned: set[int] = set()
    count = 0
    for reference in _MERGED.findall(xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        start, stop = bisect_left(lines, top), bisect_right(lines, bottom)
        if start == stop or lines[start] != top or not rows[start].text(left - 1):
            continue
        first, columns = rows[start].cell(left - 1), range(left - 1, min(right, width))
        count += (stop - start) * len(columns)
        if count > MAX_MERGED_CELLS:
            raise InputError(f"more merged cells than the limit of {MAX_MERGED_CELLS:,}")
        spanned.update(lines[start + 1 : stop], [bottom + 1])
        for at in range(start, stop):
            copies.setdefault(at, {}).update(
                (column, replace(first, line=lines[at], column=column, merged_with=first.origin))
                for column in columns
                if (lines[at], column) != first.origin
            )
    merged = []
    for at, row in enumerate(rows):
        if at in copies or row.line in spanned:
            details = {**row.details, **copies.get(at, {})}
            cells = row.cells + [""] * (max(details, default=0) + 1 - len(row.cells))
            cells = [details[n].text if n in details else text for n, text in enumerate(cells)]
            row = Row(row.line, cells, row.after_gap and row.line not in spanned, details)
        merged.append(row)
    return merged


def _with_hidden(rows: list[Row], xml: bytes) -> list[Row]:
    lines, spans = set(), []
    for tag, attributes in _HIDDEN.findall(xml) if b"hidden=" in xml else ():
        found = dict(re.findall(rb'(\w+)="(\d+)"', attributes))
        if tag == b"row":
            lines.add(int(found.get(b"r", 0)))
        else:
            spans.append(range(int(found[b"min"]) - 1, int(found[b"max"])))
    if not lines and not spans:
        return rows

    def marked(row: Row) -> Row:
        hidden = {
            column: replace(row.cell(column), hidden=True)
            for column in row.used
            if row.line in lines or any(column in span for span in spans)
        }
        return replace(row, details={**row.details, **hidden})

    return list(map(marked, rows))
