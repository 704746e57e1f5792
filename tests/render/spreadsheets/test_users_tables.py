"""The tables of `audit --cases`, as people write them."""

import io

import openpyxl
import pytest

from covanalyze.render.spreadsheets.case_tables import read_cases
from support.command import run, run_json
from support.tables import as_csv, as_workbook, notices, saved

SOURCE = """
def price(n: int, code: str, rate: float = 1.0) -> float:
    if code == "007":
        return n * rate
    return rate
"""
TABLE = "n,code,expected\n1,a,3\n2,a,4"


def read(path):
    told = []
    cases = read_cases(path, parameters=["n", "code"], notices=told)
    rows = [(*case.inputs.values(), case.expected and case.expected.value) for case in cases]
    return rows, {notice.kind for notice in told}


@pytest.mark.parametrize(
    ("text", "merged", "kind"),
    [
        ("単体テスト仕様書\n作成者,山田\n\n" + TABLE, "", "title"),
        ("No,入力,,期待値\n,n,code,\n1,1,a,3\n2,2,a,4", "", "two_row_header"),
        ("No,入力,,期待値\n,n,code,\n1,1,a,3\n2,2,,4", "A1:A2 B1:C1 D1:D2 C3:C4", "two_row_header"),
        ("Input,,Expected\nn,code,value\n1,a,3\n2,a,4", "A1:B1", "two_row_header"),
        (TABLE.replace("2,a", "2,〃"), "", "ditto"),
        (TABLE + "\nTotal,,7", "", "total"),
        (TABLE + "\n※ 税込み", "", "footnote"),
        (TABLE.replace("\n2", "\n【異常系】\n2"), "", "section"),
        (TABLE.replace("\n", "\n-,-,-\n", 1), "", "no_case"),
        ("No,n,code,expected,備考\n1,1,a,3,x\n2,2,a,4\n3,,,\n合計,2件", "", "no_case"),
        (TABLE.replace(",", ", "), "", "unpadded"),
        ("n,code,expected\n1, a, 3\n2,a,4", "", "unpadded"),
        ("n  , code , expected\n1  , a    , 3\n2  , a    , 4", "", "unpadded"),
    ],
)
def test_what_surrounds_the_cases_is_left_out_and_named(tmp_path, text, merged, kind):
    rows, told = read(saved(tmp_path, text, merged))
    assert rows == [("1", "a", "3"), ("2", "a", "4")]
    assert kind in told


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('n, code, expected\n1, " a, b ", 3', " a, b "),
        ("n,code,expected\n1,x,2\n1, a,3", " a"),
        ("n,code,expected\n1,-,3", "-"),
        ("n,code,expected\n1,x,2\n1,↑,3", "↑"),
        ("code,n,expected\nx,5,2\nTotal,7,3", "Total"),
        ("code,n,expected\nx,5,2\n※ a,7,3", "※ a"),
        ("code,n,expected\nn,5,2", "n"),
        ("code\nx\n# title", "# title"),
    ],
)
def test_an_input_that_only_looks_like_something_else_is_kept(tmp_path, text, code):
    assert read_cases(as_csv(tmp_path, text), parameters=["n", "code"])[-1].inputs["code"] == code


def test_a_function_is_named_once_for_several_rows_and_may_be_called_total(tmp_path):
    table = as_csv(tmp_path, "Function,n,expected\nf,1,2\n,2,3\ntotal,3,5\n〃,4,6")
    assert [case.function for case in read_cases(table, parameters=["n"])] == [
        "f",
        "f",
        "total",
        "total",
    ]


@pytest.fixture
def source(tmp_path):
    return as_csv(tmp_path, SOURCE, "price.py")


def audited(source, table):
    report = run_json("audit", "branch", source, "--cases", table)
    rows = report["functions"][0]["existing"]
    return [(*row["inputs"].values(), row["verdict"]) for row in rows], notices(report)


def test_a_formatted_cell_is_its_number_or_its_text_as_the_parameter_wants(tmp_path, source):
    formats = {"A2": (1500, "#,##0"), "B2": (7, "000"), "C2": (0.125, "0%"), "D2": (187.5, "0")}
    table = as_workbook(tmp_path, "n,code,rate,expected", formats=formats)
    assert audited(source, table)[0] == [("1500", '"007"', "0.125", "passed")]


def test_formatted_numbers_and_dashes_in_csv(tmp_path, source):
    table = as_csv(tmp_path, 'n,code,rate,expected\n"¥1,500",007,8%,120円\n007,-,－,1\n▲2,007,1,－')
    rows, told = audited(source, table)
    assert rows == [
        ("1500", '"007"', "0.08", "passed"),
        ("7", '"-"', "1.0", "passed"),
        ("-2", '"007"', "1", "no expectation"),
    ]
    assert (told["dash_inputs"], told["dash_results"]) == ([3], [4])


@pytest.mark.parametrize(
    "format_name", ["markdown", "html", "json", "sarif", "xlsx", "csv", "pytest"]
)
def test_every_format_says_what_was_left_out(tmp_path, source, format_name):
    table = as_csv(tmp_path, "n,code,expected\n1,a,1\n※ draft")
    result = run("audit", "branch", source, "--cases", table, "--format", format_name)
    if format_name == "xlsx":
        text = str(
            list(openpyxl.load_workbook(io.BytesIO(result.stdout_bytes)).worksheets[-1].values)
        )
    else:
        text = result.stderr if format_name in ("csv", "pytest") else result.stdout
    assert "left out a note: ※ draft" in text
