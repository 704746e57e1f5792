"""CSV and TSV: finding the separator, and splitting the text into rows."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.tables.cells import Row, SizeCheck, Table

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(r"'*\s*([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-])\s*")
_SAMPLE_ROWS = 1_000


def guard_formula(cell: str) -> str:
    """The cell behind an apostrophe, if a spreadsheet would run it. Reading undoes this."""
    return f"'{cell}" if _could_run(cell) else cell


def _could_run(cell: str) -> bool:
    # Apostrophes are looked through, so that a cell which starts with its own keeps it.
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)


def read_delimited(path: Path, text: str, check_size: SizeCheck | None = None) -> Table:
    if fenced := re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL):  # pasted Markdown
        text = fenced[1] + fenced[2]
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the separator
        text, separators = text[declared.end() - 1 :], declared[1]
    else:
        separators = ",;\t" if path.suffix.lower() == ".csv" else "\t,;"
    separator = max(separators, key=lambda each: _regularity(text, each))
    if check_size:
        with suppress(csv.Error):  # reported below, with its line
            records = csv.reader(io.StringIO(text), delimiter=separator)
            check_size([len(cells) - cells.count("") for cells in records if any(cells)])
    text, unpadded = _without_padding(text, separator)
    return Table(path.stem, _rows(text, separator), unpadded=unpadded)


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """The right separator splits the most rows, and the most of them alike."""
    widths: Counter[int] = Counter()
    records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in islice(filter(any, records), _SAMPLE_ROWS):
            widths[len(cells)] += len(cells) > 1
    return widths.total(), max(widths.values(), default=0)


def _rows(text: str, separator: str) -> list[Row]:
    # A quotation mark that is never closed swallows the rest, this last line included.
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator)
    rows: list[Row] = []
    line, cells, after_gap, guarded = 1, [""], False, "'" in text
    try:
        for cells in reader:
            if guarded:
                cells = [c[1:] if c.startswith("'") and _could_run(c) else c for c in cells]
            is_blank = not "".join(cells).strip()
            if not is_blank:
                rows.append(Row(line, cells, after_gap))
            line, after_gap = reader.line_num + 1, is_blank
    except csv.Error as error:
        raise InputError(f"not a readable table: {error}", line=line) from None
    if cells:
        line = rows[-1].line if rows else 1
        raise InputError("a quotation mark is never closed", line=line)
    return rows


def _without_padding(text: str, separator: str) -> tuple[str, int | None]:
    """The text without the spaces of `a, b, c`, and the first line that had some.

    `1, gold` may as well be a test of a leading space, which spreadsheets save without quotes. So
    spaces go only where they are a habit: of the header, of every other row, or of a whole row.
    """
    if f"{separator} " not in text and f" {separator}" not in text:
        return text, None
    records = _records(text, separator)
    split = [fields for fields in records if sum(bool(each.strip()) for each in fields) > 1]
    width = Counter(map(len, split)).most_common(1)[0][0] if split else 0
    header, *body = [fields for fields in split if len(fields) >= width] or [[]]
    everywhere = _is_padded(header) or (bool(body) and all(map(_is_padded, body)))
    lines, line, first = [], 1, None
    for fields in records:
        habit = everywhere or (_is_padded(fields) and sum(map(bool, fields)) > 2)
        bare = [each.strip(" ") if habit or _hides(each, separator) else each for each in fields]
        first = first or (line if bare != fields else None)
        lines.append(separator.join(bare))
        line += lines[-1].count("\n") + 1
    return "\n".join(lines), first


def _records(text: str, separator: str) -> list[list[str]]:
    """Each field as it is typed. `csv` does not tell the spaces inside quotes from the others."""
    end = f"{re.escape(separator)}\n"
    field = re.compile(rf'( *"(?:[^"]|"")*+" *(?=[{end}])|[^{end}]*)([{end}])')
    records: list[list[str]] = [[]]
    for typed, ending in field.findall(f"{text}\n"):
        records[-1].append(typed)
        if ending == "\n":
            records.append([])
    return records[:-1]


def _is_padded(fields: list[str]) -> bool:
    """Whether a space stands beside each separator that comes before a value."""
    pairs = [(left, right) for left, right in pairwise(fields) if right.strip()]
    return bool(pairs) and all(left.endswith(" ") or right.startswith(" ") for left, right in pairs)


def _hides(field: str, separator: str) -> bool:
    """Whether these are quotes around a separator, which `csv` would miss after a space."""
    return field.lstrip(" ").startswith('"') and (separator in field or "\n" in field)
