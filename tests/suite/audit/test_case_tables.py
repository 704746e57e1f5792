"""`audit --cases`."""

import io
import json

import openpyxl
import pytest

from covanalyze.render.common.templating import messages
from support.command import run, run_json, write

SOURCES = {
    "Sample.java": """
class Sample {
    static void doSomething(int x, int y) {
        if (x % 5 == 0 && 0 < y) {
            // the first thing
        }
        if (x % 3 == 0 || y % 2 == 0) {
            // the second thing
        }
    }
}
""",
    "calc.py": """
def calc_a(a):
    if a > 0:
        a -= 5
    if a > 0:
        a += 5
    return a

def add(x, y):
    return x * y

def greet(name: str, loud: bool = False, times: int = 1):
    if not name:
        raise ValueError("no name")
    return (name.upper() if loud else name) * times
""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, SOURCES)
    return tmp_path


def audit(folder, criterion, source, table, *options, status=0):
    write(folder, {"cases.csv": table})
    return run_json("audit", criterion, source, "--cases", "cases.csv", *options, status=status)


def share(report):
    return report["coverage"]["tested"], report["coverage"]["goals"]


@pytest.mark.parametrize(
    ("criterion", "reading", "expected"),
    [
        ("condition", "logical", (8, 8)),
        ("condition", "evaluated", (6, 8)),
        ("statement", "logical", (3, 4)),
        ("branch", "logical", (2, 4)),
    ],
)
def test_full_condition_coverage_is_not_full_branch_coverage(folder, criterion, reading, expected):
    table = "x,y\n15,-1\n8,2\n"
    assert (
        share(audit(folder, criterion, "Sample.java", table, "--conditions", reading)) == expected
    )


def test_full_branch_coverage_lacks_one_path(folder):
    table = "a,expected\n100,100\n-100,-100\n"
    report = audit(folder, "branch", "calc.py", table)
    assert (report["coverage"]["raw"], report["functions"][0]["cases"]) == (100, [])
    report = audit(folder, "path", "calc.py", table)
    (function,) = report["functions"]
    (missing,) = function["cases"]
    assert 0 < int(missing["inputs"]["a"]) <= 5
    assert report["coverage"] == {
        "goals": 4,
        "tested": 2,
        "infeasible": 1,
        "raw": 50,
        "adjusted": 66.6,
    }


def test_a_wrong_result_is_reported_only_by_the_row_that_shows_it(folder):
    report = audit(folder, "branch", "calc.py", "x,y,expected\n0,0,0\n1,2,3\n", status=1)
    rows = report["functions"][0]["existing"]
    assert [(row["verdict"], row["actual"]["value"]) for row in rows] == [
        ("passed", "0"),
        ("failed", "2"),
    ]
    assert not rows[1]["redundant"]
    result = run("audit", "branch", "calc.py", "--cases", "cases.csv")
    assert "expects `3`, but the code returns `2`" in result.stdout


def test_fail_under_sets_the_infeasible_goals_aside(folder):
    table = "a\n100\n-100\n"
    audit(folder, "path", "calc.py", table, "--fail-under", "66")
    audit(folder, "path", "calc.py", table, "--fail-under", "67%", status=1)
    audit(folder, "path", "calc.py", table + "3\n", "--fail-under", "100")


def test_redundant_rows_can_all_go_together(folder):
    rows = audit(folder, "branch", "calc.py", "a\n100\n3\n200\n-100\n-1\n")["functions"][0][
        "existing"
    ]
    kept = [row["inputs"]["a"] for row in rows if not row["redundant"]]
    assert len(kept) == 2
    assert share(audit(folder, "branch", "calc.py", "\n".join(["a", *kept]))) == (4, 4)


def test_a_row_that_pairs_with_a_row_to_add_is_not_redundant(folder):
    (function,) = audit(folder, "mcdc", "Sample.java", "x,y\n15,-1\n8,2\n")["functions"]
    assert len(function["cases"]) == 1
    assert not any(row["redundant"] for row in function["existing"])


def test_cells_are_read_as_a_spreadsheet_writes_them(folder):
    table = """\ufeffTests of greet\r
No,Name,loud,times,期待値,Priority\r
1,taro,TRUE,２,TAROTARO,high\r
\r
2,123,FALSE,,123,\r
3,,,,ValueError,\r
4,'x',,"1,000",x,\r
"""
    write(folder, {"cases.csv": table})
    result = run("audit", "branch", "calc.py", "--cases", "cases.csv", "--format", "json")
    rows = json.loads(result.stdout)["functions"][0]["existing"]
    assert [row["verdict"] for row in rows] == ["passed", "passed", "passed", "failed"]
    assert "not used: Priority" in result.stderr


@pytest.mark.parametrize(
    ("cell", "read"),
    [("12.0", "12"), ('"1,200"', "1200"), ('"1,5"', None), ("(1)", None), ("2.000", None)],
)
def test_a_doubtful_number_is_refused(folder, cell, read):
    table = f"name,times\na,{cell}\n"
    report = audit(folder, "branch", "calc.py", table, status=0 if read else 2)
    rows = report["functions"][0]["existing"]
    assert [row["inputs"]["times"] for row in rows] == [read] * bool(read)


def test_a_bad_row_is_named_and_the_others_still_count(folder):
    report = audit(folder, "branch", "Sample.java", "x,y\n15,-1\nfifteen,2\n", status=2)
    (error,) = report["errors"]
    assert (error["file"], error["line"], share(report)) == ("cases.csv", 3, (2, 4))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("function,a\ncalc_b,1\n", "no function is named 'calc_b'"),
        ("x,expected\n1,1\n", "no function takes just x"),
        ("a,name\n1,b\n", "use --function"),
    ],
)
def test_a_row_for_no_one_function_is_an_error(folder, table, message):
    assert message in audit(folder, "branch", "calc.py", table, status=2)["errors"][0]["message"]


@pytest.mark.parametrize("name", ["own.json", "own.xlsx"])
def test_our_own_reports_pass_their_audit(folder, name):
    source = """
import os
from dataclasses import dataclass
LEVEL = 0
def raise_level():
    global LEVEL
    LEVEL += 1
@dataclass
class Box:
    width: float
    def fits(self, path: str, into: list[int]):
        if os.path.exists(path) and LEVEL > self.width:
            return Box(0.1 + len(into))
        return None
"""
    write(folder, {"boxes.py": source})
    assert run("mcdc", "boxes.py", "calc.py", "-o", name).exit_code == 0
    report = run_json(
        "audit", "mcdc", "boxes.py", "calc.py", "--cases", name, "--fail-under", "100"
    )
    assert all(function["cases"] == [] for function in report["functions"])
    assert {row["verdict"] for f in report["functions"] for row in f["existing"]} == {"passed"}


def test_run_checks_the_rows_that_the_analysis_cannot(folder):
    source = "def f(n: int):\n    return __import__('zlib').adler32(bytes(n))\n"
    write(folder, {"hidden.py": source})
    table = "n,expected\n0,1\n1,2\n"

    def verdicts(*options, status):
        report = audit(folder, "branch", "hidden.py", table, *options, status=status)
        return [row["verdict"] for row in report["functions"][0]["existing"]]

    assert verdicts(status=0) == ["unchecked", "unchecked"]
    assert verdicts("--run", status=1) == ["passed", "failed"]


def test_the_catalogues_have_the_same_entries():
    english, japanese = (set(messages("audit", lang).entries) for lang in ("en", "ja"))
    assert {key for key in english if not key.endswith("_one")} == japanese


def test_every_format_shows_the_row_to_add(folder):
    write(folder, {"cases.csv": "a,expected\n100,100\n-100,-99\n"})

    def output(format):
        options = "--format", format, "--lang", "ja"
        result = run("audit", "path", "calc.py", "--cases", "cases.csv", *options)
        assert result.exit_code == 1
        return result

    for format in ("markdown", "html"):
        assert "66.6%" in output(format).stdout
    for format in ("csv", "tsv"):
        result = output(format)
        assert ("a = 5" in result.stdout, "66.6%" in result.stderr) == (True, True)
    assert "calc_a(5) == 0" in output("pytest").stdout
    book = openpyxl.load_workbook(io.BytesIO(output("xlsx").stdout_bytes))
    assert any("66.6%" in row for row in book.worksheets[0].values)
    rules = [each["ruleId"] for each in json.loads(output("sarif").stdout)["runs"][0]["results"]]
    assert sorted(rules) == ["untested-goal", "wrong-expectation"]


def test_usage_errors(folder):
    write(folder, {"cases.csv": "a\n1\n"})
    for options in (
        [],
        ["--cases", "cases.csv", "--", "pytest"],
        ["--cases", "cases.csv", "-o", "cases.csv"],
        ["--cases", "cases.csv", "--fail-under", "nan"],
        ["--cases", "absent.csv"],
    ):
        assert run("audit", "branch", "calc.py", *options).exit_code == 2
    assert (folder / "cases.csv").read_text() == "a\n1\n"
