"""Reading a plain table of factors and their levels. A level is a cell's text, as it is shown."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.pairwise.factor_layout import find_factor_header, runs_across
from covanalyze.pairwise.model import (
    MAX_PARAMETERS,
    MAX_VALUES,
    Dialect,
    Model,
    Parameter,
    ParameterValue,
)
from covanalyze.tables import Cell, Row, Table, conventions, read_tables
from covanalyze.tables.header import Header, find_header
from covanalyze.tables.reading import Reading, listed

MAX_ROWS = 100_000
_MARGIN = 100  # rows or columns of totals, notes and the like

_FACTOR_LABEL = re.compile(r"(factor|parameter)s?( name)?|(因子|要因|パラメーター?)名?")
_NAME_LABEL = re.compile(r"names?|項目名?")  # could as well be a factor's own name
_LEVEL_LABEL = re.compile(r"(levels?|values?|水準値?|値|選択肢)[ _]?\d*|(option|choice)[ _]?\d+")


@dataclass(slots=True)
class _Factor:
    """`cells` are the places for its levels in their order, the blank ones too."""

    name: str
    line: int
    cells: list[Cell]
    # Levels that share a cell, or run down a single column, have no edge to be padded to.
    has_edge: bool = True


def read_factor_table(path: Path, encoding: str | None, dialect: Dialect) -> Model:
    model = Model(str(path), dialect)
    tables = [table for table in read_tables(path, encoding, _check_size) if table.rows]
    if not tables:
        raise InputError("the table is empty", model.file)
    reading = Reading(max(tables, key=_likeness) if tables[1:] else tables[0], model.file)
    if len(tables) > 1:
        model.warn(f"only the sheet {reading.table.name!r} is read")
    reading.tell_sheet()
    header = _labelled_header(reading.table)
    factors = _under_labels(reading, header, dialect) if header else _unlabelled(reading)
    if not factors:
        raise reading.refusal(
            "no factors stand below the header", header.row.line if header else None
        )
    _leave_out_fillers(reading, factors)
    for factor in factors:
        model.add(_parameter(factor, model), factor.line)
    cells = [cell for factor in factors for cell in factor.cells]
    reading.tell_cells(
        "like_ditto", [c for c in cells if conventions.perhaps_repeats_above(c.text)]
    )
    rounded = [cell for cell in cells if cell.rounded]
    reading.tell_cells("rounded", rounded, values=listed(str(cell.stored) for cell in rounded))
    model.notices += reading.notices
    return model


def _check_size(counts: Sequence[int]) -> None:
    if len(counts) - 1 > MAX_ROWS:
        raise InputError(f"more rows than the limit of {MAX_ROWS:,}")


def _parameter(factor: _Factor, model: Model) -> Parameter:
    levels: dict[str, Cell] = {}
    for cell in filter(lambda cell: cell.value, factor.cells):
        first = levels.setdefault(cell.value, cell)
        if first.origin != cell.origin:
            message = f"the level {cell.value!r} of {factor.name!r} is repeated, and counts once"
            model.warn(message, cell.line)
    return Parameter(factor.name, tuple(ParameterValue((level,)) for level in levels))


def _likeness(table: Table) -> tuple[bool, bool, bool]:
    """To a table of factors, rather than to a cover page or a list of revisions."""
    wide = [row.filled for row in table.rows[:100] if len(row.used) > 1]
    is_about_document = any(
        conventions.labels_authorship(text) or conventions.key(text) in ("変更内容", "改訂内容")
        for filled in wide
        for text in filled
    ) and not any(len(filled) > 2 and not _about_document(filled) for filled in wide)
    return bool(_labelled_header(table)), len(wide) > 1, not is_about_document


def _about_document(filled: Sequence[str]) -> bool:
    return any(conventions.labels_document(text) or conventions.is_date(text) for text in filled)


def _is(label: re.Pattern[str], text: str) -> bool:
    return bool(label.fullmatch(conventions.key(text)))


def _counts_up(texts: Sequence[str]) -> bool:
    return [conventions.key(text) for text in texts] == [str(n + 1) for n in range(len(texts))]


# A header such as `Factor, Level 1, Level 2`, and a factor on each row


def _meaning(text: str) -> str | None:
    if _is(_FACTOR_LABEL, text) or _is(_NAME_LABEL, text):
        return "factor"
    return "level" if _is(_LEVEL_LABEL, text) else None


def _name_column(row: Row) -> int | None:
    used = row.used
    has_levels = any(_is(_LEVEL_LABEL, text) for text in row.filled)
    for at, column in enumerate(used):
        after = row.filled[at + 1 :] if _meaning(row.text(column)) == "factor" else []
        numbers = [text for text in after if not conventions.perhaps_heads_remarks(text)]
        if _is(_FACTOR_LABEL, row.text(column)):
            if has_levels or (len(numbers) > 1 and _counts_up(numbers)):
                return column
        elif after and _is(_LEVEL_LABEL, after[0]):
            return column
    return None


def _labelled_header(table: Table) -> Header | None:
    header = find_header(table, _meaning, lambda row: _name_column(row) is not None)
    if header is not None and _is_among_levels(table.rows, header):
        return None
    if header is None or header.stop == len(table.rows):
        return header
    # The numbers of the levels, under a `Levels` that was merged until it was saved as CSV.
    below = table.rows[header.stop]
    numbers = len(below.used) > 1 and _counts_up(below.filled)
    is_labels = numbers or all(_is(_LEVEL_LABEL, text) for text in below.filled)
    is_heading = is_labels and not below.text(_name_column(header.row) or 0)
    return replace(header, stop=header.stop + is_heading)


def _is_among_levels(rows: Sequence[Row], header: Header) -> bool:
    """`name` and `value` are only levels if they stand right below a row of names."""
    if header.start == 0 or any(_is(_FACTOR_LABEL, text) for text in header.row.filled):
        return False
    above = rows[header.start - 1]
    is_title = len(above.used) < len(header.row.used) or _about_document(above.filled[:1])
    return not (header.row.after_gap or is_title)


def _level_columns(header: Row, names: int, width: int) -> list[int]:
    """A column whose heading is blank or a mere number is what the one to its left is."""
    columns, holds_levels = [], False
    for column in range(width):
        text = conventions.key(header.text(column))
        if column == names or not re.fullmatch(r"\d*|[a-z]", text):
            holds_levels = _is(_LEVEL_LABEL, text)
        if holds_levels:
            columns.append(column)
    return columns or list(range(names + 1, names + 1 + sum(map(str.isdigit, header.filled))))


def _under_labels(reading: Reading, header: Header, dialect: Dialect) -> list[_Factor]:
    """A row with no name, or with a name seen before, adds levels."""
    first = _name_column(header.row) or 0
    width = max(len(row.cells) for row in reading.table.rows[header.start :])
    columns = _level_columns(header.row, first, width)
    # `Factor` may stand over two columns, for a group and a name within it.
    names = [first]
    while names[-1] + 1 < min(columns, default=0) and header.row.text(names[-1] + 1) in (
        "",
        header.row.text(first),
    ):
        names.append(names[-1] + 1)

    def is_level(row: Row) -> bool:
        if row.used[0] in columns:
            return not conventions.is_footnote(row.filled[0])
        levels = set(filter(None, map(row.text, columns)))
        return conventions.names_quantity(row.text(first)) and (len(levels) > 1 or not columns[1:])

    rows = reading.values(reading.body(header, is_level), [*names, *columns], names=names)
    reading.leave_out_columns(header.row, rows, [*names, *columns])
    factors: dict[str, _Factor] = {}
    parts: list[str] = [""] * len(names)
    name = ""
    for row in rows:
        for at, column in enumerate(names):
            if row.text(column) and not conventions.is_dash(row.text(column)):
                parts[at:] = [row.text(column), *[""] * (len(names) - at - 1)]
        previous, name = name, " ".join(dict.fromkeys(filter(None, parts)))
        if not name and any(map(row.text, columns)):
            raise reading.refusal("these levels belong to no factor", row.line)
        if name in factors and name != previous:
            reading.tell("same_factor", row.line, name=name, first=factors[name].line)
        if name:
            factor = factors.setdefault(name, _Factor(name, row.line, [], len(columns) > 1))
            factor.cells += [row.cell(column) for column in columns if column < len(row.cells)]
    found = list(factors.values())
    if all(len({cell.origin for cell in each.cells if cell.value}) == 1 for each in found):
        for factor in found:
            factor.cells = _listed_levels(next(c for c in factor.cells if c.value), dialect)
            factor.has_edge = False
    reading.tell("factor_rows", factors=listed(factors))
    return found


def _listed_levels(cell: Cell, dialect: Dialect) -> list[Cell]:
    """The levels of a cell that holds them all. In `1,000, 2,000` two commas part thousands."""
    if cell.stored:  # one number
        return [cell]
    separators = f"[{re.escape(dialect.value_separator)}、\n]"
    levels = re.split(rf"(?!(?<=\d),\d{{3}}(?!\d)){separators}", cell.value)
    if len(levels) == 1 and not re.search(r"\d,0\d\d", cell.value):
        levels = re.split(separators, cell.value)
    return [replace(cell, text=level) for level in levels]


# No such header


def _unlabelled(reading: Reading) -> list[_Factor]:
    """A factor in each column, unless the table shows that there is one on each row."""
    header = find_factor_header(reading)
    _check_limits(reading, header)
    rows = reading.body(header)
    used = sorted({column for row in (header.row, *rows) for column in row.used})
    is_numbered = len(used) > 1 and _numbers_levels(header.row, rows, used[0])
    if is_numbered:
        remarks = [row for row in rows if conventions.perhaps_heads_remarks(row.text(used[0]))]
        reading.leave_out_rows("footnote", remarks)
        rows = [row for row in rows if row not in remarks]
    columns = _without_remarks(reading, header.row, rows, used[is_numbered:])
    reading.check([header.row.cell(column) for column in columns])
    rows = reading.values(rows, columns)
    grid = [[row.text(column) for column in columns] for row in (header.row, *rows[:1_000])]
    may_turn = not is_numbered and columns == used and header.stop == header.start + 1
    if may_turn and runs_across(reading, grid, header.row.line):
        factors = [
            _Factor(row.text(columns[0]), row.line, [row.cell(column) for column in columns[1:]])
            for row in (header.row, *rows)
        ]
        reading.tell("factor_rows_guessed", factors=listed(each.name for each in factors))
        return factors
    factors = [_column_factor(reading, header.row, rows, column) for column in columns]
    reading.tell("factor_columns", factors=listed(each.name for each in factors))
    for row in rows[1:]:
        if row.after_gap:
            reading.tell("after_gap", row.line)
            break
    return factors


def _check_limits(reading: Reading, header: Header) -> None:
    """Before the rows are read one by one, with room for those that will be left out."""
    names, rows = header.row, reading.table.rows[header.stop :]
    if min(len(names.used), len(rows)) > MAX_PARAMETERS + _MARGIN:
        raise reading.refusal(f"more than the limit of {MAX_PARAMETERS:,} parameters", names.line)
    for column in names.used if len(rows) > MAX_VALUES + _MARGIN else ():
        name = names.text(column)
        is_aside = conventions.perhaps_heads_remarks(name) or conventions.heads_numbering(name)
        if not is_aside and len({row.text(column) for row in rows}) > MAX_VALUES + _MARGIN:
            message = f"{name!r} has more than the limit of {MAX_VALUES:,} values"
            raise reading.refusal(message, names.line)


def _column_factor(reading: Reading, header: Row, rows: Sequence[Row], column: int) -> _Factor:
    cells = [row.cell(column) for row in rows]
    if not header.text(column):
        first = next(cell for cell in cells if cell.value)
        raise reading.refusal(
            f"no factor's name stands above {first.value!r} in {first.address}. If the header has "
            "two rows, merge the cells of the upper one in xlsx, or delete that row",
            first.line,
        )
    return _Factor(reading.without_reference(header.text(column)), header.line, cells)


def _numbers_levels(header: Row, rows: Sequence[Row], column: int) -> bool:
    """Whether the column only says `1`, `2` or `Level 1`, `Level 2`."""
    corner = header.text(column)
    side = [row.text(column) for row in rows]
    side = [text for text in side if not conventions.perhaps_heads_remarks(text)]
    if side and all(_is(_LEVEL_LABEL, text) or not text for text in side):
        return any(side) or _is(_FACTOR_LABEL, corner)
    is_computed = bool(rows) and all(row.cell(column).formula for row in rows)
    if conventions.heads_numbering(corner):
        return is_computed or _counts_up(side)
    return (not corner or _is(_FACTOR_LABEL, corner)) and len(side) > 1 and _counts_up(side)


def _without_remarks(
    reading: Reading, header: Row, rows: Sequence[Row], columns: Sequence[int]
) -> list[int]:
    """`Remarks` is never a factor. `Comment` is one too, unless it follows two or more others."""

    def is_remarks(column: int) -> bool:
        texts = [text for row in rows if (text := row.text(column))]
        is_margin = all(map(conventions.is_footnote, filter(None, [header.text(column), *texts])))
        return is_margin or conventions.heads_remarks(header.text(column))

    kept = [column for column in columns if not is_remarks(column)] or list(columns)
    while len(kept) > 2 and conventions.perhaps_heads_remarks(header.text(kept[-1])):
        kept.pop()
    remarks = set(columns) - set(kept)
    every = {column for row in (header, *rows) for column in row.used}
    reading.leave_out_columns(header, [header, *rows], every - remarks, "remarks")
    reading.leave_out_columns(header, [header, *rows], columns, "numbering")
    return kept


# What stands where a factor has no more levels


def _leave_out_fillers(reading: Reading, factors: Sequence[_Factor]) -> None:
    depth = max(_depth(factor.cells) for factor in factors)
    ruled = _ruled([each.cells for each in factors if each.has_edge])
    fillers, kept, notes = [], [], []
    for factor in factors:
        padding = _padding(factor.cells, depth, ruled) if factor.has_edge else set()
        levels = []
        for at, cell in enumerate(factor.cells):
            if at in padding:
                fillers.append(cell)
            elif cell.value.startswith("※") and len(cell.value) > 1:
                notes.append(cell)
            else:
                levels.append(cell)
        kept += [cell for cell in levels if conventions.is_dash(cell.text)]
        factor.cells = levels
    reading.tell_cells("fillers", sorted(fillers, key=lambda cell: (cell.line, cell.column)))
    reading.tell_cells("dash_level", kept)
    reading.tell_cells("footnote_cells", notes)


def _depth(cells: Sequence[Cell]) -> int:
    """How many places reach to the last level that is no dash."""
    places = (
        n for n, cell in enumerate(cells, 1) if cell.value and not conventions.is_dash(cell.text)
    )
    return max(places, default=0)


def _ruled(factors: Sequence[Sequence[Cell]]) -> set[int]:
    """The places where several factors have a dash and none has a level, as under a header."""
    dashes = Counter(
        at for cells in factors for at, c in enumerate(cells) if conventions.is_dash(c.text)
    )
    return {
        at
        for at, count in dashes.items()
        if count > 1
        and count == sum(at < len(cells) and bool(cells[at].value) for cells in factors)
    }


def _padding(cells: Sequence[Cell], depth: int, ruled: set[int]) -> set[int]:
    """The dashes that are no level: a level stands once, and a filler pads to the table's edge."""
    dashes = [at for at, cell in enumerate(cells) if conventions.is_dash(cell.text)]
    if not dashes or not _depth(cells):
        return set()
    if any(conventions.is_symbol(cell.value) for cell in cells):
        level = next((at for at in dashes if len(cells[at].value) == 1), None)
        return set(dashes) - {level}
    if len({cells[at].value for at in dashes}) < len(dashes):
        return set(dashes)
    padded = range(_depth(cells), max(depth, dashes[-1] + 1))
    is_padded = _depth(cells) < depth and set(padded) <= set(dashes)
    return set(padded if is_padded else ()) | ruled.intersection(dashes)
