import io

import openpyxl
import pytest

from covanalyze.base.errors import InputError
from covanalyze.render.spreadsheets.case_tables import read_cases
from support.reports import analysis


def saved(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("layout", ["list", "decision-table"])
@pytest.mark.parametrize("format_name", ["xlsx", "csv", "tsv", "json"])
def test_our_own_tables_read_back_exactly(tmp_path, format_name, layout, lang):
    found = analysis(".")
    written = [
        (
            f["file"],
            f["name"],
            f["line"],
            str(c["id"]),
            c["inputs"],
            c["given"],
            (c["expected"]["kind"], c["expected"]["value"]),
        )
        for f in found.to_dict()["functions"]
        for c in f["cases"]
    ]
    path = saved(tmp_path, f"t.{format_name}", found.render(format_name, lang=lang, layout=layout))
    parameters = [name for row in written for name in row[4]]
    assert [
        (c.file, c.function, c.function_line, c.id, c.inputs, c.given, c.expected)
        for c in read_cases(path, parameters=parameters)
    ] == written


@pytest.mark.parametrize(
    "text",
    [
        "x,y,expected\n1,2,3\n",
        "\ufeffNo;X;Y;Expected Result;Notes\r\n\r\n1;1;2;returns 3;fine\r\n",
        "x\n\n項番,ｘ,y,期待値,備考\n1,1,2,3 を返す,\n",
        'Tests of add,,\nInputs,Expected,Owner\n"x=1, y = 2",3,QA\n',
        '入力値,期待結果\n"x：1\ny：2",3\n',
        "No,x,y,expected\n1,1,2, 3\nTotal,1,2,3\n",
        "x,y,expected,,\n1,2,3,,\nx,y,expected,,\n",
    ],
)
def test_tables_as_people_write_them(tmp_path, text):
    [case] = read_cases(saved(tmp_path, "t.csv", text), parameters=["x", "y"])
    assert (case.inputs, case.expected) == ({"x": "1", "y": "2"}, ("returns", "3"))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("", None),
        ("unknown: no idea", None),
        ("ValueError", ("raises", "ValueError")),
        ('throws java.io.IOException; message "a"', ("raises", "java.io.IOException")),
        ("returns normally; self.n becomes 2", ("returns", None)),
        ("returns 'a; b'; prints \"x\"", ("returns", "'a; b'")),
        ("unknown", ("returns", "unknown")),
        ("one; two", ("returns", "one; two")),
    ],
)
def test_expected_results(tmp_path, cell, expected):
    quoted = cell.replace('"', '""')
    [case] = read_cases(saved(tmp_path, "t.csv", f'x,expected\n1,"{quoted}"\n'), parameters=["x"])
    assert case.expected == expected


def test_a_parameter_wins_over_a_heading_of_the_same_name(tmp_path):
    path = saved(tmp_path, "t.csv", "ID,id,line,expected\nT1,7,abc,0\n")
    [case] = read_cases(path, parameters=["id", "line"])
    assert (case.id, case.inputs) == ("T1", {"id": "7", "line": "abc"})


@pytest.mark.parametrize(
    ("name", "text", "message", "line"),
    [
        ("t.csv", "1,2\n3,4\n", "no header row", None),
        ("t.csv", "x,X,expected\n1,2,3\n", "two columns are for x", 1),
        ("t.csv", "x,y,expected\n1,2,3\n[1, 2],2,3\n", "more cells than the header", 3),
        ("t.csv", "Inputs,Expected\n1 2,3\n", "name = value", 2),
        ("t.json", '{\n"functions": [', "not valid JSON", 2),
        ("t.json", "[1]", "not a JSON report", None),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, name, text, message, line):
    with pytest.raises(InputError, match=message) as caught:
        read_cases(saved(tmp_path, name, text), parameters=["x", "y"])
    assert caught.value.line == line


def test_the_workbook_is_a_japanese_unit_test_specification():
    book = openpyxl.load_workbook(io.BytesIO(analysis(".").render("xlsx", lang="ja")))
    assert book.sheetnames[0] == "概要"
    sheet = book["Admission.java"]
    header, *rows = sheet.iter_rows(min_row=4, values_only=True)
    wanted = "No 関数 行 分類 テスト観点 前提条件 入力値 期待結果 結果 実施日 実施者 備考"
    assert header == tuple(wanted.split())
    assert (sheet.freeze_panes, sheet.print_title_rows) == ("C5", "$4:$4")
    assert all(row[8:] == (None,) * 4 and row[4] for row in rows)
    assert all((row[3] == "異常系") == ("スロー" in row[7]) for row in rows)


@pytest.mark.parametrize("layout", ["list", "decision-table"])
def test_no_cell_is_a_formula(layout):
    found = analysis("awkward.py")
    book = openpyxl.load_workbook(io.BytesIO(found.render("xlsx", layout=layout)))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    csv = found.render("csv", lang="ja", layout=layout)
    assert csv.startswith(b"\xef\xbb\xbf")
    assert b",-id" not in csv
    assert b"'-id > 0" in csv or layout == "list"
