"""Reading a plain table of factors and their levels. A cell is a level, exactly as written."""

import re
from pathlib import Path
from unicodedata import normalize

from covanalyze.errors import InputError
from covanalyze.pairwise.model import Dialect, Model, Parameter, Value
from covanalyze.tables import Row, Table, read_tables

_FACTOR_LABEL = re.compile(r"(factor|parameter)s?( name)?|(因子|要因|パラメーター?)名?")
_NAME_LABEL = re.compile(r"names?|項目名?")  # could as well be a factor's own name
_NUMBER_LABEL = re.compile(r"#|no\.?|番号|項番")
_LEVEL_LABEL = re.compile(r"(levels?|values?|水準|値)[ _]?\d*")

# A factor's name, its line and its levels.
_Factors = list[tuple[str, int, list[str]]]


def read_factor_table(path: Path, encoding: str | None, dialect: Dialect) -> Model:
    model = Model(str(path), dialect)
    tables = [table for table in read_tables(path, encoding) if table.rows]
    if not tables:
        raise InputError("the table is empty", model.file)
    table = max(tables, key=_likeness)
    if len(tables) > 1:
        model.warn(f"only the sheet {table.name!r} is read")
    labelled = _from_labels(table)
    if labelled:
        factors = _under_labels(labelled, model)
    else:
        factors = _unlabelled(table.from_header().rows, model)
    for name, line, levels in factors:
        distinct = dict.fromkeys(levels)
        if len(distinct) < len(levels):
            model.warn(f"a level of {name!r} is repeated, and counts once", line)
        model.add(Parameter(name, tuple(Value((level,)) for level in distinct)), line)
    if not model.parameters:
        raise InputError("no factors stand below the header", model.file, labelled[0].line)
    return model


def _from_labels(table: Table) -> list[Row]:
    return table.from_header(lambda row: _label_column(row) is not None).rows


def _likeness(table: Table) -> tuple[bool, bool]:
    """To a table of factors, rather than to a cover page."""
    return bool(_from_labels(table)), sum(len(row.filled) > 1 for row in table.rows) > 1


def _is(label: re.Pattern[str], cell: str) -> bool:
    return bool(label.fullmatch(normalize("NFKC", cell).strip().lower()))


def _cell(row: Row, column: int) -> str:
    return row.cells[column].strip() if column < len(row.cells) else ""


def _label_column(row: Row) -> int | None:
    """Where the factors stand, if this is a header such as `Factor, Level 1, Level 2`."""
    levels = [column for column, cell in enumerate(row.cells) if _is(_LEVEL_LABEL, cell)]
    for column, cell in enumerate(row.cells if levels else ()):
        if _is(_FACTOR_LABEL, cell) or (_is(_NAME_LABEL, cell) and column + 1 in levels):
            return column
    return None


def _under_labels(rows: list[Row], model: Model) -> _Factors:
    """A factor on each row. A row with no name, or with a name seen before, adds levels."""
    header, *body = rows
    names = _label_column(header) or 0
    width = max(len(row.cells) for row in rows)
    # A column with another heading holds remarks.
    columns = [
        column
        for column in range(width)
        if (column > names and not _cell(header, column))
        or _is(_LEVEL_LABEL, _cell(header, column))
    ]
    factors: dict[str, tuple[str, int, list[str]]] = {}
    name = ""
    for row in body:
        name = _cell(row, names) or name
        if not name:
            raise InputError("these levels belong to no factor", model.file, row.line)
        _, _, levels = factors.setdefault(name, (name, row.line, []))
        levels += filter(None, (_cell(row, column) for column in columns))
    if all(len(levels) == 1 for _, _, levels in factors.values()):  # each list is in one cell
        separators = f"[{re.escape(model.dialect.value_separator)}、\n]"
        for _, _, levels in factors.values():
            levels[:] = filter(None, map(str.strip, re.split(separators, levels[0])))
    return list(factors.values())


def _unlabelled(rows: list[Row], model: Model) -> _Factors:
    """A factor in each column, unless the table's shape allows only a factor on each row."""
    header, *body = rows
    width = max(len(row.cells) for row in rows)
    columns = [[_cell(row, column) for row in rows] for column in range(width)]
    columns = [column for column in columns if any(column)]
    corner, *side = columns[0]
    labels = bool(body) and all(_is(_LEVEL_LABEL, cell) or not cell for cell in side)
    counts = _is(_NUMBER_LABEL, corner) and side == [str(n + 1) for n in range(len(side))]
    if len(columns) > 1 and (counts or (labels and (any(side) or _is(_FACTOR_LABEL, corner)))):
        del columns[0]  # it only numbers the levels
    across = [list(cells) for cells in zip(*columns, strict=True)]
    if any(map(_has_gap, columns)) and not any(map(_has_gap, across)):
        model.warn("read as a factor on each row; a header `Factor, Levels` would say so")
        return [
            (cells[0], row.line, list(filter(None, cells[1:])))
            for row, cells in zip(rows, across, strict=True)
            if cells[0]
        ]
    for name, *levels in columns:
        if not name:
            line, level = next((r.line, v) for r, v in zip(body, levels, strict=True) if v)
            raise InputError(f"no factor's name stands above {level!r}", model.file, line)
    return [(name, header.line, list(filter(None, levels))) for name, *levels in columns]


def _has_gap(cells: list[str]) -> bool:
    return "" in cells and any(cells[cells.index("") :])
