"""Reading an existing suite: a header of parameter names, then whole or partial rows."""

import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from covanalyze.arrays.oracle import Cells
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.pairwise.formulas import Number
from covanalyze.pairwise.model import UNDETERMINED, Model, Parameter, as_number, suggestion
from covanalyze.tables import WORKBOOK_SUFFIXES, Cell, Row, Table, conventions, read_tables
from covanalyze.tables.header import Header, find_header
from covanalyze.tables.reading import Reading

ROW_NUMBER_HEADING = "#"
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


@dataclass(frozen=True, slots=True)
class Seed:
    file: str
    line: int
    cells: Cells
    labels: dict[int, str]  # by column: the alias that the suite uses, to be printed again


def read_seeds(path: Path, model: Model, encoding: str | None = None) -> list[Seed]:
    """As in PICT, a column or a value that the model lacks is left out with a warning."""
    tables = [table for table in _tables(path, model, encoding) if table.rows]
    if not tables:
        model.warnings.append(str(InputError("there are no seed rows", str(path))))
        return []

    def meaning(heading: str) -> str | None:
        column = model.find(heading)
        return None if column is None else str(column)

    def known(row: Row) -> int:
        return len(set(map(meaning, row.filled)) - {None})

    headers = [(table, find_header(table, meaning, lambda row: known(row) > 0)) for table in tables]
    table, header = max(headers, key=lambda found: known(found[1].row) if found[1] else 0)
    if header is None:
        message = "expected a header that names the model's parameters"
        raise InputError(message, str(path), table.rows[0].line)
    reading = Reading(table, str(path))
    reading.tell_sheet()
    seeds = _Suite(reading, header, model).seeds()
    model.notices += reading.notices
    return seeds


class _Suite:
    def __init__(self, reading: Reading, header: Header, model: Model) -> None:
        self.reading = reading
        self.header = header
        self.model = model
        self.places: dict[int, int] = {}  # the model's column -> the file's
        for place in header.row.used:
            self._place(header.row.text(place), place)
        self.spellings = {column: _Spellings(model, column) for column in sorted(self.places)}

    def _place(self, name: str, place: int) -> None:
        column, line = self.model.find(name), self.header.row.line
        if column in self.places:
            raise self.reading.refusal(f"the column {name!r} stands twice", line)
        if column is not None:
            self.places[column] = place
        elif not _is_aside(name):
            hint = suggestion(name, (parameter.name for parameter in self.model.parameters))
            self._warn(f"the column {name!r} is no parameter, and is left out{hint}", line)
            self.reading.tell_warning("no_parameter", line, name=name)

    def _warn(self, message: str, line: int) -> None:
        self.model.warnings.append(str(InputError(message, self.reading.file, line)))

    def _starts_with_value(self, row: Row) -> bool:
        return any(
            spelling.find(row.filled[0])
            for column, spelling in self.spellings.items()
            if self.places[column] == row.used[0]
        )

    def _is_value(self, text: str) -> bool:
        return any(spelling.find(text) for spelling in self.spellings.values())

    def seeds(self) -> list[Seed]:
        reading, header, places = self.reading, self.header.row, self.places.values()
        rows = reading.body(self.header, self._starts_with_value)
        rows = reading.values(rows, places, self._is_value, names=places)
        # Our own row numbers need no mention, and an unknown name has had its warning.
        told = [
            place
            for place in header.used
            if header.text(place) == ROW_NUMBER_HEADING or not _is_aside(header.text(place))
        ]
        reading.leave_out_columns(header, rows, [*places, *told])
        seeds, dashes = [], []
        for row in rows:
            cells, labels = [], {}
            for column, spelling in self.spellings.items():
                cell = row.cell(self.places[column])
                if found := spelling.find(cell.value) or spelling.find(cell.stored or cell.value):
                    cells.append((column, found[0]))
                    labels[column] = found[1]
                elif conventions.is_dash(cell.text):
                    dashes.append(cell)
                elif cell.value:
                    self._unknown_value(cell, self.model.parameters[column])
            if cells:
                seeds.append(Seed(str(reading.file), row.line, tuple(cells), labels))
        reading.tell_cells("blank_dashes", dashes)
        return seeds

    def _unknown_value(self, cell: Cell, parameter: Parameter) -> None:
        if (cell.value, parameter.result) != (UNDETERMINED, True):
            name, text = parameter.name, cell.value
            self._warn(f"{name!r} has no value {text!r}, so that cell is left out", cell.line)
            self.reading.tell_warning(
                "no_value", cell.line, name=name, text=text, cell=cell.address
            )


def _is_aside(heading: str) -> bool:
    return conventions.heads_numbering(heading) or conventions.perhaps_heads_remarks(heading)


def _tables(path: Path, model: Model, encoding: str | None) -> list[Table]:
    """PICT quotes nothing, so in its output a quotation mark is part of a value."""
    names = [name for each in model.parameters for value in each.values for name in value.names]
    if path.suffix.lower() not in (".csv", *WORKBOOK_SUFFIXES) and '"' in "".join(names):
        text = read_text(path, encoding)
        if '"""' not in text:  # as a spreadsheet would have saved them
            rows = (Row(n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1))
            return [Table(path.stem, [row for row in rows if row.filled])]
    return read_tables(path, encoding)


class _Spellings:
    """The ways in which a suite, perhaps saved by a spreadsheet, may write a parameter's values."""

    def __init__(self, model: Model, column: int) -> None:
        self._model = model
        self._values: dict[tuple[int, str | Number | None], tuple[int, str]] = {}
        for place, value in enumerate(model.parameters[column].values):
            for turn in range(len(value.names)):
                label = model.label(column, place, turn)
                for key in self._keys(label):
                    self._values.setdefault(key, (place, label))

    def find(self, text: str) -> tuple[int, str] | None:
        """The value's place, and its label."""
        return next((self._values[key] for key in self._keys(text) if key in self._values), None)

    def _keys(self, text: str) -> list[tuple[int, str | Number | None]]:
        """From the strictest reading to the loosest."""
        dialect = self._model.dialect
        bare = normalize("NFKC", text).removeprefix(dialect.negative_prefix)
        bare = " ".join(bare.strip('"').split())
        number = as_number(bare.replace(",", "") if _THOUSANDS.fullmatch(bare) else bare)
        keys = [text, dialect.key(text), dialect.key(bare) or None, number]
        return [(rank, key) for rank, key in enumerate(keys) if key is not None]
