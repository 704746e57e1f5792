"""Telling the rows below a header that hold data from totals, footnotes and section headings."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from math import prod
from typing import Literal

from covanalyze.tables import conventions
from covanalyze.tables.cells import Cell, Row

# "like_total" is data that starts with a word such as Total.
Part = Literal["data", "like_total", "total", "footnote", "section", "repeated_header"]


def parts(
    headers: Sequence[Row], rows: Sequence[Row], is_data: Callable[[Row], bool]
) -> Iterator[tuple[Row, Part]]:
    """What each row is. A row that the table's reader knows for data is never anything else."""
    repeats = {tuple(header.filled) for header in headers if len(header.filled) > 1}
    width = max((len(header.used) for header in headers), default=0)
    last_gap = max((at for at, row in enumerate(rows) if row.after_gap and at), default=len(rows))
    data: list[Row] = []
    in_notes = False
    for at, row in enumerate(rows):
        filled = row.filled
        part: Part = "data"
        if tuple(filled) in repeats:
            part = "repeated_header"
        elif not is_data(row):
            opens_notes = bool(data) and _opens_notes(row)
            in_notes = opens_notes or in_notes
            if in_notes or _is_footnote(row, at >= last_gap, width) or _is_lone_prose(row, data):
                part = "footnote"
            elif len(filled) == 1 and width > 1 and _is_section(row, headers[-1]):
                part = "section"
            elif len(filled) == 1 and conventions.states_total(filled[0]):
                part = "total"
            elif conventions.names_total(filled[0]) and data:
                part = "total" if _sums_up(row, data) else "like_total"
        if part in ("data", "like_total"):
            in_notes = False
            data.append(row)
        yield row, part


def _opens_notes(row: Row) -> bool:
    """Such as `凡例` after an empty row: what follows is a legend, whatever it looks like."""
    return row.after_gap and conventions.heads_footnotes(row.filled[0])


def _is_footnote(row: Row, is_set_apart: bool, width: int) -> bool:
    first, *rest = row.filled
    if not rest:
        is_prose = is_set_apart and (
            conventions.is_sentence(first) or conventions.is_document_fact(first)
        )
        return conventions.is_footnote(first) or is_prose
    if is_set_apart and (conventions.labels_authorship(first) or conventions.is_footnote(first)):
        return True
    # `※1, IE is out of scope` has its mark in a cell of its own. `Note` alone may be a value.
    is_label = conventions.heads_footnotes(first) and not first.isalpha()
    return (
        is_label
        or first.startswith("※")
        or (conventions.heads_remarks(first) and (len(rest) < width - 1 or not first.isascii()))
    )


def _is_lone_prose(row: Row, data: Sequence[Row]) -> bool:
    """One sentence with a full stop, in a column whose first values have none."""
    text, stops = row.filled[0], ("。", ".")
    if len(row.used) > 1 or not text.endswith(stops) or not conventions.is_sentence(text):
        return False
    above = [each.text(row.used[0]) for each in data[:20]]
    return len(above) > 1 and not any(each.endswith(stops) for each in above)


def _is_section(row: Row, header: Row) -> bool:
    """Such as `■ 正常系`, or one cell merged over the whole width of the table."""
    is_band = all(row.text(column) for column in header.used)
    return is_band or conventions.is_section_heading(row.filled[0])


def _sums_up(row: Row, data: Sequence[Row]) -> bool:
    """Whether a row that starts with a word such as Total is about the rows above it."""
    label, *columns = row.used
    cells = [row.cell(column) for column in columns if not conventions.is_dash(row.text(column))]
    numbers = [conventions.as_number(cell.text) for cell in cells]
    if conventions.names_count(row.text(label)) or any(cell.formula for cell in cells):
        return True
    if None in numbers:
        return False
    if row.after_gap or _numbers_in(data, label):
        return True
    least = 2 if conventions.names_quantity(row.text(label)) else 1  # one match may be chance
    return len(cells) >= least and len(data) > 1 and all(_could_total(cell, data) for cell in cells)


def _texts_in(rows: Sequence[Row], column: int) -> list[str]:
    return [text for row in rows if (text := row.text(column)) and not conventions.is_dash(text)]


def _numbers_in(rows: Sequence[Row], column: int) -> list[Decimal]:
    """The column's values, if all of them are numbers."""
    numbers = list(map(conventions.as_number, _texts_in(rows, column)))
    return [] if None in numbers else [number for number in numbers if number is not None]


def _could_total(cell: Cell, rows: Sequence[Row]) -> bool:
    """Whether the number is its column's sum, or counts the values above it."""
    number, texts = conventions.as_number(cell.text), _texts_in(rows, cell.column)
    values = [value for value in map(conventions.as_number, texts) if value is not None]
    if number is None or cell.value.endswith(("件", "通り")):
        return True
    if not values:
        columns = sorted({column for row in rows for column in row.used})
        counts = [len(_texts_in(rows, column)) for column in columns]
        return number in (len(texts), len(rows), sum(counts), sum(counts[1:]), prod(counts))
    # Each value may have been rounded for show, and so may their sum.
    slack = Decimal(10) ** min(int(number.as_tuple().exponent), 0) * len(values) / 2
    is_sum = abs(sum(values) - number) <= (slack if number % 1 else 0)
    return is_sum or (number == len(texts) and number not in values)
