"""Finding a header whose headings are known words, in one row or two, below any titles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from covanalyze.tables import conventions
from covanalyze.tables.cells import Row, Table

# Titles and authors take up no more rows than this.
MOST_TITLE_ROWS = 50
# The meaning of a heading, such as `Inputs`, that may stand over several columns.
GROUP = "inputs"

Meaning = Callable[[str], str | None]


@dataclass(frozen=True, slots=True)
class Header:
    """`row` has one heading for each column, made from the table's `rows[start:stop]`."""

    row: Row
    start: int
    stop: int


def find_header(table: Table, meaning: Meaning, accepts: Callable[[Row], bool]) -> Header | None:
    """Of the headers that `accepts`, the first with the most headings that have a `meaning`.

    A title may be one such word, which is why the first will not do.
    """
    best, most, rows = None, 0, table.rows
    meaning = cache(meaning)
    has_words = [any(map(meaning, row.filled)) for row in rows[: MOST_TITLE_ROWS + 1]]
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        if not any(has_words[at : at + 2]):
            continue
        header = Header(row, at, at + 1)
        if at + 1 < len(rows) and _continues(row, rows[at + 1], meaning):
            header = Header(_joined(row, rows[at + 1], meaning), at, at + 2)
        # A second row of headings can be told from data only by the row above it.
        if not accepts(header.row):
            header = Header(row, at, at + 1)
        if accepts(header.row) and (known := len(_meanings(header.row, meaning))) > most:
            best, most = header, known
    return best


def is_merged_down(upper: Row, lower: Row) -> bool:
    """Whether a cell spans both rows, as the single headings of a two-row header do."""
    return any(cell.origin[0] == upper.line for cell in lower.details.values())


def _meanings(row: Row, meaning: Meaning) -> set[str]:
    return set(filter(None, map(meaning, row.filled)))


def _continues(upper: Row, lower: Row, meaning: Meaning) -> bool:
    """Whether `lower` holds the headings under the groups that `upper` names."""
    own = [column for column in lower.used if lower.is_own(column)]
    if is_merged_down(upper, lower):
        return bool(_meanings(upper, meaning))
    if len(upper.used) < 2 or any(map(conventions.is_document_fact, upper.filled)):
        return False
    before, after = _meanings(upper, meaning), _meanings(_joined(upper, lower, meaning), meaning)
    known = sum(meaning(lower.text(column)) is not None for column in own)
    spans = any(column not in upper.used for column in own)
    is_headings = known == len(own) or (spans and 2 * known > len(own))
    # A row that adds nothing to the one below it is a title.
    adds = spans or after != _meanings(lower, meaning) or GROUP in before
    is_title = conventions.labels_document(upper.filled[0]) and not before
    return is_headings and adds and not is_title and before - {GROUP} <= after != before


def _joined(upper: Row, lower: Row, meaning: Meaning) -> Row:
    """The lower heading of each column, unless only the upper one says what it is for."""
    headings = []
    for column in range(max(len(upper.cells), len(lower.cells))):
        above, below = upper.text(column), lower.text(column)
        says_more = column in upper.used and meaning(above) not in (None, GROUP)
        headings.append(above if not below or (says_more and not meaning(below)) else below)
    details = {
        column: replace(cell, text=headings[column])
        for row in (upper, lower)
        for column, cell in row.details.items()
        if row.text(column) == headings[column]
    }
    return Row(lower.line, headings, upper.after_gap, details)
