"""`audit mutation --cases`, and the formats of an audit under `mutation`."""

import json

import openpyxl
import pytest

from support.command import run, run_json, write

SOURCE = """
class Tally:
    def __init__(self):
        self.count = 0

    def add(self, n: int) -> int:
        self.count += n
        return n * 2

def larger(a: int, b: int) -> int:
    if a < 0:
        return 7
    return a if a > b else b

def halvings(n: int) -> int:
    count = 0
    while n > 1:
        n //= 2
        count += 1
    return count
"""
LARGER = "a,b,Expected\n2,3,3\n5,1,5\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"m.py": SOURCE, "larger.csv": LARGER})
    return tmp_path


def fates(folder, table, function, source="m.py", status=0):
    write(folder, {"cases.csv": table})
    arguments = source, "--function", function, "--cases", "cases.csv"
    [found] = run_json("audit", "mutation", *arguments, status=status)["functions"]
    return {goal["label"]: goal["fate"] for goal in found["goals"]}


@pytest.mark.parametrize("source", ["m.py", "M.java"])
def test_rows_are_tried_on_each_mutant(folder, source):
    java = "class M { int larger(int a, int b) { if (a < 0)\nreturn 7;\nreturn a > b ? a : b; }}"
    write(folder, {"M.java": java})
    found = fates(folder, LARGER, "larger", source)
    assert found["a > b → a <= b"] == "caught"
    assert found["a < 0 → a <= 0"] == "missed"
    assert found["return 7 → return 8"] == "not reached"
    assert found["a > b → a >= b"] == "equivalent"


def test_a_row_catches_only_through_what_it_expects(folder):
    found = fates(folder, "n,Expected\n3,6\n", "add")
    assert (found["return n * 2 → return n * 3"], found["without self.count += n"]) == (
        "caught",
        "missed",
    )
    assert set(fates(folder, "n\n3\n", "add").values()) == {"missed"}
    assert "caught" not in fates(folder, "n,Expected\n3,7\n", "add", status=1).values()


def test_an_endless_mutant_times_out(folder):
    assert fates(folder, "n,Expected\n8,3\n", "halvings")["without n //= 2"] == "timed out"


def test_our_own_table_leaves_nothing_to_add(folder):
    chosen = "m.py", "--function", "add", "--function", "larger"
    assert run("mutation", *chosen, "-o", "own.json").exit_code == 0
    report = run_json("audit", "mutation", *chosen, "--cases", "own.json", "--fail-under", "100")
    assert [function["cases"] for function in report["functions"]] == [[], []]


@pytest.mark.parametrize(
    ("lang", "words"),
    [("en", ["Missed", "Not reached", "Equivalent"]), ("ja", ["見逃し", "未到達", "等価"])],
)
def test_every_format_names_the_fates(folder, lang, words):
    def written(name):
        options = "--cases", "larger.csv", "--lang", lang, "-o", name
        assert run("audit", "mutation", "m.py", *options).exit_code == 0
        return folder / name

    for name in ("audit.md", "audit.html"):
        text = written(name).read_text("utf-8")
        assert all(word in text for word in words)
    cells = {
        it
        for sheet in openpyxl.load_workbook(written("audit.xlsx"))
        for row in sheet.values
        for it in row
    }
    assert cells >= set(words)
    results = json.loads(written("audit.sarif").read_text("utf-8"))["runs"][0]["results"]
    said = {it["message"]["text"].partition(":")[0] for it in results}
    assert said == set(words[:2])


@pytest.mark.parametrize("name", ["audit.json", "audit.csv"])
def test_a_report_with_no_digest_is_still_known_as_our_own(name):
    for _ in range(2):
        assert run("audit", "mutation", "m.py", "--cases", "larger.csv", "-o", name).exit_code == 0


def test_so_is_one_whose_rows_expect_calls(folder):
    write(folder, {"n.py": "def tell(mailer, n: int):\n    mailer.send(n)\n"})
    for _ in range(2):
        assert run("mutation", "n.py", "-o", "rows.json").exit_code == 0
    assert '"calls"' in (folder / "rows.json").read_text("utf-8")
