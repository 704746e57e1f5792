"""Reading tables that people keep in CSV, TSV and xlsx files."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from covanalyze.errors import InputError
from covanalyze.files import read_bytes, read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
MAX_UNPACKED_BYTES = 100_000_000

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(r"'*\s*([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-])\s*")


@dataclass(frozen=True, slots=True)
class Row:
    """A row with something in it. Cells keep their spaces; rows may differ in length."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank, stripped."""
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True, slots=True)
class Table:
    """A sheet of a workbook, or a whole text file under the file's stem."""

    name: str
    rows: list[Row]

    def from_header(self, is_header: Callable[[Row], bool] | None = None) -> "Table":
        """The table without the title rows above its header, which is then `rows[0]`.

        The header is the first row that `is_header` accepts, and with none there are no rows.
        By default it is the first row with two filled cells, or the top of a lone column.
        """
        accepts = is_header or (lambda row: len(row.filled) > 1)
        missing = len(self.rows) if is_header else 0
        start = next((index for index, row in enumerate(self.rows) if accepts(row)), missing)
        return replace(self, rows=self.rows[start:])


def read_tables(path: Path, encoding: str | None = None) -> list[Table]:
    """One table for each visible sheet of a workbook, or one for a text file."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path)
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError("this kind of workbook cannot be read: save it as .xlsx", str(path))
    return [Table(path.stem, _read_delimited(path, read_text(path, encoding)))]


def guard_formula(cell: str) -> str:
    """The cell behind an apostrophe, if a spreadsheet would run it. Reading undoes this."""
    return f"'{cell}" if _could_run(cell) else cell


def _could_run(cell: str) -> bool:
    # Apostrophes are looked through, so that a cell which starts with its own keeps it.
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)


def _read_delimited(path: Path, text: str) -> list[Row]:
    if fenced := re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL):  # pasted Markdown
        text = fenced[1] + fenced[2]
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the separator
        text, separators = text[declared.end() - 1 :], declared[1]
    else:
        separators = ",;\t" if path.suffix.lower() == ".csv" else "\t,;"
    readings = [_split(text, separator, path) for separator in separators]
    rows, fault = max(readings, key=lambda reading: _regularity(reading[0]))
    if fault:
        raise fault
    return rows


def _split(text: str, separator: str, path: Path) -> tuple[list[Row], InputError | None]:
    """The rows, and what is wrong with the text if this is its separator."""
    # A quotation mark that is never closed swallows the rest, this last line included.
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator)
    rows: list[Row] = []
    line, cells = 1, [""]
    try:
        for cells in reader:
            plain = [c[1:] if c.startswith("'") and _could_run(c) else c for c in cells]
            rows += _kept([Row(line, plain)])
            line = reader.line_num + 1
    except csv.Error as error:
        return rows, InputError(f"not a readable table: {error}", str(path), line)
    if cells:
        line = rows[-1].line if rows else 1
        return rows, InputError("a quotation mark is never closed", str(path), line)
    return rows, None


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """The right separator splits the most rows, and the most of them alike."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.total(), max(widths.values(), default=0)


def _kept(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.filled]


def _read_workbook(path: Path) -> list[Table]:
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(data).infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            tables = []
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs record a wrong size
                    lines = enumerate(sheet.iter_rows(values_only=True), 1)
                    rows = _kept(Row(line, list(map(_text, cells))) for line, cells in lines)
                    tables.append(Table(sheet.title, rows))
    except Exception as error:  # a damaged file surfaces as any error of zip, XML or openpyxl
        raise InputError(f"not a readable xlsx workbook: {error}", str(path)) from None
    return tables


def _text(value: object) -> str:
    """A cell's value, written as a spreadsheet would save it in CSV."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
    return str(value)
