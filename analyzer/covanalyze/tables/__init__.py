"""Reading tables that people keep in CSV, TSV and xlsx files. docs/tables.md has the rules.

`read_tables` gives the cells as they stand. `header` finds the headings, and `reading` tells the
data from what people write around it, with a notice for all that it leaves out.
"""

from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes, read_text
from covanalyze.tables.cells import Cell, Row, SizeCheck, Table
from covanalyze.tables.delimited import guard_formula, read_delimited
from covanalyze.tables.workbook import read_workbook

__all__ = [
    "TABLE_SUFFIXES",
    "WORKBOOK_SUFFIXES",
    "Cell",
    "Row",
    "SizeCheck",
    "Table",
    "guard_formula",
    "read_tables",
]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)


def read_tables(
    path: Path, encoding: str | None = None, check_size: SizeCheck | None = None
) -> list[Table]:
    """One table for each visible sheet of a workbook, or one for a text file."""
    try:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return read_workbook(read_bytes(path), check_size)
        if path.suffix.lower() in (".xls", ".ods"):
            raise InputError("this kind of workbook cannot be read: save it as .xlsx")
        return [read_delimited(path, read_text(path, encoding), check_size)]
    except InputError as error:
        raise InputError(error.message, str(path), error.line) from None
