"""Which rows of a table of cases are cases, and what its dashes and blank cells stand for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from covanalyze.tables import Cell, Row, conventions
from covanalyze.tables.header import Header
from covanalyze.tables.reading import Reading, listed

_INPUTS = ("argument", "inputs")
_RESULTS = ("expected", "raises")
_NOT_READ = ("remark", "unnamed", "part", "item")
_NO_EXCEPTION = ("なし", "無し", "none")


def case_rows(reading: Reading, header: Header, roles: Sequence[str]) -> list[Row]:
    """`roles` says what each column is for. "argument" is a column of one parameter's values."""

    def columns(*wanted: str) -> list[int]:
        return [at for at, role in enumerate(roles) if role in wanted]

    read = [at for at, role in enumerate(roles) if role not in _NOT_READ]
    rows = reading.body(header, lambda row: _is_case(row, roles), partial(_is_total, roles=roles))
    # Row numbers are often formulas, and a case can do without its number.
    rows = [_without_faults(row, columns("id")) for row in rows]
    # Our own columns of code are hidden, which calls for no notice.
    shown = [at for at in read if at not in columns("inputs_code", "given_code")]
    rows = reading.values(rows, shown, names=columns("function", "file", "line"))
    reading.leave_out_columns(header.row, rows, read)
    reading.tell("cases_by_column", columns=listed(map(header.row.text, shown)))
    if reading.table.unpadded:
        reading.tell("unpadded", reading.table.unpadded)

    # Forms are numbered in advance. With no result column, a blank input may be the case itself.
    telling = columns(*_INPUTS, *_RESULTS, "given", "function")
    is_form = bool(columns(*_RESULTS)) or len(columns(*_INPUTS)) > 1
    blank = {row.line for row in rows if is_form and _is_empty([row.text(at) for at in telling])}
    reading.leave_out_rows("no_case", [row for row in rows if row.line in blank])
    rows = [row for row in rows if row.line not in blank]
    rows = _without_fillers(reading, rows, [at for at in read if roles[at] != "argument"], roles)
    for column in columns("function"):
        rows = _with_functions(reading, rows, column)
    inputs = [row.cell(at) for row in rows for at in columns("argument")]
    reading.tell_cells("dash_inputs", [cell for cell in inputs if conventions.is_dash(cell.text)])
    reading.tell_cells("like_ditto", [c for c in inputs if c.value in ("↑", "々")])
    reading.tell_cells("spaces_kept", [c for c in inputs if c.value and c.value != c.text])
    return rows


def _needed_columns(roles: Sequence[str]) -> set[int]:
    return {at for at, role in enumerate(roles) if role in (*_INPUTS, "expected")}


def _is_case(row: Row, roles: Sequence[str]) -> bool:
    """Whether a row that may start like a footnote or a total has all that a case needs."""
    first, role = row.filled[0], roles[row.used[0]] if row.used[0] < len(roles) else ""
    if conventions.names_total(first):  # which is also a common name for a function
        return role == "function" and first.isascii() and first.islower()
    needed = _needed_columns(roles)
    is_whole = bool(needed) and needed <= set(row.used)
    return is_whole and not row.after_gap and (len(needed) > 1 or not first.startswith("※"))


def _is_empty(texts: Sequence[str]) -> bool:
    """Also a row of dashes that rules the table off. One or two may be a test of that text."""
    filled = list(filter(None, texts))
    return not filled or (
        all(map(conventions.is_dash, filled)) and len("".join(filled)) > 2 and len(filled) > 1
    )


def _is_total(row: Row, roles: Sequence[str]) -> bool:
    """For a row that starts with `Total`: it is no case if that is its name and it lacks values."""
    needed = _needed_columns(roles)
    return row.used[0] not in needed and not needed <= set(row.used)


def _without_faults(row: Row, columns: Sequence[int]) -> Row:
    for cell in map(row.cell, columns):
        row = row.with_cell(Cell("", cell.line, cell.column)) if cell.fault else row
    return row


def _without_fillers(
    reading: Reading, rows: Sequence[Row], columns: Sequence[int], roles: Sequence[str]
) -> list[Row]:
    fillers, kept = [], []
    for row in rows:
        for cell in map(row.cell, columns):
            is_none = roles[cell.column] == "raises" and conventions.key(cell.text) in _NO_EXCEPTION
            # As the result of a function, `---` is more likely a text than a filler.
            is_dash = conventions.is_dash(cell.text) and (
                len(cell.value) == 1 or roles[cell.column] != "expected"
            )
            if is_none or is_dash:
                fillers.append(cell)
                row = row.with_cell(replace(cell, text="", stored=None))
        kept.append(row)
    results = [cell for cell in fillers if roles[cell.column] == "expected"]
    reading.tell_cells("dash_results", results)
    reading.tell_cells("blank_dashes", [c for c in fillers if roles[c.column] != "expected"])
    return kept


def _with_functions(reading: Reading, rows: Sequence[Row], column: int) -> list[Row]:
    """A function is named once for several rows, in a merged cell that CSV leaves blank."""
    blanks: list[Cell] = []
    named: list[Row] = []
    for row in rows:
        if named and named[-1].text(column) and not row.text(column):
            blanks.append(row.cell(column))
            row = row.with_cell(replace(blanks[-1], text=named[-1].text(column)))
        named.append(row)
    reading.tell_cells("blank_repeats", blanks)
    return named
