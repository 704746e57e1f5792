"""Reading an existing suite: a header of parameter names, then whole or partial rows."""

from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from covanalyze.arrays.oracle import Cells
from covanalyze.errors import InputError
from covanalyze.files import read_text
from covanalyze.pairwise.formulas import Number
from covanalyze.pairwise.model import UNDETERMINED, Model, as_number, suggestion
from covanalyze.tables import WORKBOOK_SUFFIXES, Row, Table, read_tables

ROW_NUMBER_HEADING = "#"


@dataclass(frozen=True, slots=True)
class Seed:
    file: str
    line: int
    cells: Cells
    labels: dict[int, str]  # by column: the alias that the suite uses, to be printed again


def read_seeds(path: Path, model: Model, encoding: str | None = None) -> list[Seed]:
    """As in PICT, a column or a value that the model lacks is left out with a warning."""
    file = str(path)

    def known(row: Row) -> int:
        return sum(model.find(cell) is not None for cell in row.cells)

    def warn(message: str, line: int | None = None) -> None:
        model.warnings.append(str(InputError(message, file, line)))

    tables = [table for table in _tables(path, model, encoding) if table.rows]
    if not tables:
        warn("there are no seed rows")
        return []
    most = max(known(row) for table in tables for row in table.rows)
    if not most:
        message = "expected a header that names the model's parameters"
        raise InputError(message, file, tables[0].rows[0].line)
    headed = (table.from_header(lambda row: known(row) == most).rows for table in tables)
    header, *body = next(filter(None, headed))

    places: dict[int, int] = {}  # the model's column -> the file's
    for place, name in enumerate(map(str.strip, header.cells)):
        column = model.find(name)
        if column in places:
            raise InputError(f"the column {name!r} stands twice", file, header.line)
        if column is not None:
            places[column] = place
        elif name and name != ROW_NUMBER_HEADING:
            hint = suggestion(name, (parameter.name for parameter in model.parameters))
            warn(f"the column {name!r} is no parameter, and is left out{hint}", header.line)

    spellings = {column: _Spellings(model, column) for column in sorted(places)}
    seeds = []
    for row in body:
        cells, labels = [], {}
        for column, spelling in spellings.items():
            text = row.cells[places[column]].strip() if places[column] < len(row.cells) else ""
            if found := spelling.find(text):
                cells.append((column, found[0]))
                labels[column] = found[1]
            elif text and (text, model.parameters[column].result) != (UNDETERMINED, True):
                name = model.parameters[column].name
                warn(f"{name!r} has no value {text!r}, so that cell is left out", row.line)
        if cells:
            seeds.append(Seed(file, row.line, tuple(cells), labels))
    return seeds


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
        keys = [text, dialect.key(text), dialect.key(bare) or None, as_number(bare)]
        return [(rank, key) for rank, key in enumerate(keys) if key is not None]
