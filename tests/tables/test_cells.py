"""What is written for a spreadsheet reads back unchanged, however it was saved."""

import io

import openpyxl
import pytest

from covanalyze.base.errors import InputError
from covanalyze.render.common.sheets import Sheet, csv_bytes, tsv_text, workbook
from covanalyze.tables import read_tables

HEADER = ["名前", "value"]
TEXTS = ["=1+1", "-3", "'=1", "'-3", "@a", "-x", "007", 'a,"b";c', "a\nb", " x ", "<r>&</r>"]
ROWS = [["冷凍", text] for text in TEXTS]


def cells(path, data):
    path.write_bytes(data)
    return [row.cells for row in read_tables(path)[0].rows if len(row.filled) > 1]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv", csv_bytes([HEADER, *ROWS])),
        ("t.tsv", tsv_text([HEADER, *ROWS]).encode()),
        ("t.xlsx", workbook([Sheet("s", HEADER, ROWS, title=["Title", "note"])])),
    ],
    ids=["csv", "tsv", "xlsx"],
)
def test_round_trip(tmp_path, name, data):
    assert cells(tmp_path / name, data) == [HEADER, *ROWS]


def test_csv_guards_formulas_but_not_numbers():
    assert csv_bytes([["=1+1", "-3", -2.5, None]]) == b"\xef\xbb\xbf'=1+1,-3,-2.5,\r\n"


def test_workbook_has_no_formula_and_legal_names():
    sheets = [Sheet("a/b" * 20, ["h"], [["=1+1"], [3], [2**62]])] * 2
    book = openpyxl.load_workbook(io.BytesIO(workbook(sheets)))
    assert [cell.data_type for (cell,) in book.worksheets[0].rows] == ["s", "s", "n", "s"]
    assert book.sheetnames == [("a_b" * 11)[:31], "a_b" * 9 + " (2)"]
    assert book.worksheets[0].freeze_panes == "A2"


@pytest.mark.parametrize(
    "text",
    ["a;b\r\n1,5;2\r\n", "Title\n\na\tb\n\t\n1,5\t2", 'sep=|\na|b\n"1,5"|2', 'T,\na,b\n"1,5",2'],
)
def test_separators_titles_and_empty_rows(tmp_path, text):
    assert cells(tmp_path / "t.csv", text.encode()) == [["a", "b"], ["1,5", "2"]]


def test_rows_know_their_lines(tmp_path):
    (tmp_path / "t.csv").write_text('a,b\n\n"x\ny",1\nz,2\n')
    assert [row.line for row in read_tables(tmp_path / "t.csv")[0].rows] == [1, 3, 5]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", b'a,b\n1,"2\n3,4\n', "t.csv:2: a quotation mark is never closed"),
        ("t.xlsx", b"a,b", "not a readable xlsx workbook"),
        ("t.xls", b"", "save it as .xlsx"),
    ],
)
def test_unreadable_tables(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message):
        cells(tmp_path / name, data)
