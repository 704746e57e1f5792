"""`covanalyze pairwise` on model files: its options, inputs and formats."""

import csv
import io
import json
import tomllib
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from covanalyze import render
from covanalyze.cli.main import main

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures" / "pairwise"
PRINT_JOB = FIXTURES / "print_job.pict"
SUITE = FIXTURES / "print_job_suite.tsv"


def run(*arguments, status=0):
    result = CliRunner().invoke(main, ["pairwise", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report(*arguments):
    return json.loads(run(*arguments, "--format=json").stdout)


def table(*arguments):
    return [line.split("\t") for line in run(*arguments, "--format=tsv").stdout.splitlines()]


@pytest.fixture
def write(tmp_path):
    def write(text, name="model.pict", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "model, lang, example",
    [("print_job.pict", "en", "pairwise.md"), ("hotel.ja.pict", "ja", "pairwise.ja.md")],
)
def test_the_example_reports_are_current(model, lang, example):
    stale = f"run: covanalyze pairwise fixtures/pairwise/{model} --lang {lang} -o reports/{example}"
    expected = (ROOT / "reports" / example).read_text("utf-8")
    assert run(FIXTURES / model, "--lang", lang).stdout == expected, stale


def test_both_languages_have_every_message():
    folder = Path(render.__file__).parent / "messages"
    english, japanese = (
        tomllib.loads((folder / f"pairwise.{lang}.toml").read_text("utf-8"))
        for lang in ("en", "ja")
    )
    assert {key for key in english if not key.endswith("_one")} == set(japanese)


def test_every_format_holds_the_same_rows(tmp_path):
    header, *rows = table(PRINT_JOB)
    assert header == ["Printer", "Paper", "Sides", "Colour", "Copies", "Finishing"]
    assert [list(case["inputs"].values()) for case in report(PRINT_JOB)["cases"]] == rows
    for name in ("rows.csv", "rows.xlsx"):
        run(PRINT_JOB, "-o", tmp_path / name)
    text = (tmp_path / "rows.csv").read_text("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == [header, *rows]
    sheet = openpyxl.load_workbook(tmp_path / "rows.xlsx").worksheets[0]
    assert [list(cells[1:]) for cells in sheet.values] == [header, *rows]


def test_values_stay_text(write, tmp_path):
    values = ["=1+1", "<b>x</b>", "*y*", "a|b", "[z](u)"]
    model = write(f"A: {', '.join(values)}\n")
    tokens = MarkdownIt().enable("table").parse(run(model, "/a:^").stdout)
    texts = {t.children[0].content for t in tokens if t.children and len(t.children) == 1}
    assert set(values) <= texts
    assert "'=1+1" in run(model, "--format=csv").stdout
    run(model, "-o", tmp_path / "rows.xlsx")
    assert openpyxl.load_workbook(tmp_path / "rows.xlsx").worksheets[0]["B2"].data_type == "s"


def test_picts_flags(write):
    model = write('A: x^y; X; !z\nB: 1,5; 2\nC: p; q\n[A] <> "X";')
    flags = table(model, "/o:3", "/d:;", "/A:^", "-n:!", "/c")
    options = ["--order=max", "--value-separator=;", "--alias-separator=^", "--negative-prefix=!"]
    assert flags == table(model, *options, "--case-sensitive")
    assert len(flags) == 1 + 8
    assert {row[0] for row in flags[1:]} == {"x", "y", "!z"}


def test_statistics(write):
    lines = run(write("A: 1, 2\nB: 1, 2\nC: 1, 2"), "--stats").stdout.splitlines()
    assert lines[:2] == ["Combinations:\t12", "Generated tests:\t4"]


def test_a_random_design_can_be_repeated():
    drawn = run(PRINT_JOB, "/r", "--format=tsv", "--effort=0.05")
    seed = drawn.stderr.removeprefix("Used seed: ").strip()
    assert run(PRINT_JOB, f"/r:{seed}", "--format=tsv", "--effort=0.05").stdout == drawn.stdout
    assert table(PRINT_JOB, "/r:1") != table(PRINT_JOB, "/r:2")


def test_encodings(write):
    text = (FIXTURES / "hotel.ja.pict").read_text("utf-8")
    clean = table(write(text))
    assert table(write(text.replace("\n", "\r\n"), encoding="utf-8-sig")) == clean
    assert table(write(text, encoding="cp932"), "--encoding=cp932") == clean
    assert "--encoding cp932" in run(write(text, encoding="cp932"), status=2).stderr


def test_fail_on_a_value_that_can_never_be_used(write):
    run(write("A: 1, 2\n[A] = 1;"), "--fail-on=dead", status=1)
    run(write("A: 1, 2\nB: 1, 2\n[A] = [B];"), "--fail-on=dead,unknown")


def test_an_error_leaves_the_output_file_alone(write):
    output = write("kept", "rows.tsv")
    failed = run(write("A: 1, 2\n[B] = 1;"), "-o", output, status=2)
    assert "model.pict:2:1: unknown parameter 'B'" in failed.stderr
    assert output.read_text() == "kept"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--order=0"], "whole number"),
        (["--effort=nan"], "--effort"),
        (["--measure"], "--seed-rows"),
        (["--function=f"], "--function is for source code"),
        (["/y"], "what is '/y'?"),
        (["/d:ab"], "one character"),
        (["/o:2", "-O:3"], "/o is given twice"),
        (["/f:json", "--format=csv"], "either /f or --format"),
        (["-o", "rows.sarif"], "cannot write sarif"),
        (["-o", PRINT_JOB], "would replace"),
        (["--seed-rows", SUITE, "--measure", "-o", SUITE], "would replace"),
    ],
)
def test_bad_usage(arguments, message, tmp_path):
    copies = {each: tmp_path / each.name for each in (PRINT_JOB, SUITE)}
    for original, copy in copies.items():
        copy.write_bytes(original.read_bytes())
    assert message in run(*(copies.get(a, a) for a in [PRINT_JOB, *arguments]), status=2).stderr


def test_a_suite_is_extended():
    found = report(PRINT_JOB, f"/e:{SUITE}")
    first = [list(case["inputs"].values()) for case in found["cases"] if case["seeded"]]
    assert first[0] == ["Laser", "Letter", "Double", "Grey", "2", "Staple"]
    assert len(first) == 3 and all(first[2])
    assert found["tuples"]["covered"] == found["tuples"]["possible"]
    assert found["suite"]["rows_to_add"] == len(found["cases"]) - 3


def test_a_suite_is_measured(write):
    model, suite = write("A: 1, 2\nB: x, y"), write("B,A\nx,1\nY,1.0\nｙ,２\n", "suite.csv")
    assert "3 of 4 possible pairs (75%)" in run(model, "--seed-rows", suite, "--measure").stdout
    assert table(model, "--seed-rows", suite, "--measure") == [["A", "B"], ["2", "x"]]


@pytest.mark.parametrize("name", ["rows.tsv", "rows.csv", "rows.xlsx"])
def test_its_own_output_needs_no_more_rows(name, write, tmp_path):
    model = write('A: "", "a, b" c, =x, 007\nB: 1 | one, ~2\n$R: p, q')
    run(model, "-o", tmp_path / name)
    found = report(model, "--seed-rows", tmp_path / name, "--measure")
    assert (found["suite"]["missing"], found["warnings"]) == ([], [])


def test_seed_rows_that_no_longer_fit(write):
    suite = write("A\tOld\tB\n1\tx\t1\n3\tx\t2\n", "suite.txt")
    result = run(write("A: 1, 2\nB: 1, 2\n[A] <> [B];"), f"/e:{suite}", "--format=tsv")
    assert result.stdout == "A\tB\n1\t2\n2\t1\n"
    assert "suite.txt:1: the column 'Old' is no parameter" in result.stderr
    assert "suite.txt:2: the row is left out for line 3: [A] <> [B];" in result.stderr
    assert "suite.txt:3: 'A' has no value '3'" in result.stderr


FACTORS = [
    {"name": "OS", "values": ["Linux", "mac", "BSD"]},
    {"name": "Bits", "values": ["32", "64"]},
]


@pytest.mark.parametrize(
    "text",
    [
        "OS,Bits\nLinux,32\nmac,64\nBSD,\n",
        "Our matrix\n\n os \n OS ; Bits \r\nLinux;32\r\n;\r\nmac;64\r\nBSD\r\n",
        "Factor,Level 1,Level 2,Level 3,Remarks\nOS,Linux,mac,BSD,new\nBits,32,64,,\n",
        "因子,水準\nOS,Linux\n,mac\n,BSD\nBits,32\n,64\n",
        'No.,Parameter,Values\n1,OS,"Linux, mac, BSD"\n2,Bits,32、64\n',
        "Factor,Why,Value 1,Value 2,Value 3\nOS,ports,Linux,mac,BSD\nBits,,32,64\n",
        "No.,OS,Bits\n1,Linux,32\n2,mac,64\n3,BSD,\n",
        "```csv\nOS,Bits\nLinux,32\nmac,64\nBSD,\n```\n",
        ",OS,Bits\n水準1,Linux,32\n水準2,mac,64\n水準3,BSD,\n",
    ],
)
def test_layouts_of_a_factor_table(text, write):
    assert report(write(text, "factors.csv"))["parameters"] == FACTORS


def test_a_factor_table_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Matrix"], [], [None, "OS", "Bits"], [None, "Linux", 32], [None, "mac", 64.0]]:
        book.active.append(row)
    book.active.append([None, "BSD"])
    book.create_sheet("Cover", 0).append(["Test plan", "draft"])
    book.save(tmp_path / "factors.xlsx")
    assert report(tmp_path / "factors.xlsx")["parameters"] == FACTORS


@pytest.mark.parametrize("name, rows", [("browsers.csv", 9), ("printing.ja.csv", 9)])
def test_the_sample_tables(name, rows):
    assert len(report(FIXTURES / name)["cases"]) == rows


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n", "the table is empty"),
        ("A,B\n", "factors.csv:1: the parameter 'A' has no values"),
        ("A,,B\n1,x,2\n2,,3\n3,,4\n4,5,5\n", "no factor's name stands above 'x'"),
        ("Factor,Level\n,1\n", "factors.csv:2: these levels belong to no factor"),
    ],
)
def test_faulty_factor_tables(text, message, write):
    assert message in run(write(text, "factors.csv"), status=2).stderr
