"""What a report writes of Java code is read back as the same rows, whichever release wrote it."""

import contextlib
import json
import os
import shutil
from functools import cache

import pytest

import covanalyze
from support.command import ROOT, run_json, write
from support.junit import JARS, needs_junit

FIXTURES = ROOT / "fixtures"
STORED = FIXTURES / "stored" / "mocks"
DESK, OFFICE = "desk/Desk.java", "Office.java"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "desk", tmp_path / "desk")
    shutil.copy(FIXTURES / OFFICE, tmp_path)
    return tmp_path


@cache
def analysis(source):
    with contextlib.chdir(STORED if source == DESK else FIXTURES):
        return covanalyze.analyze(source, "branch", jobs=1)


def cases(report, name=None):
    named = [each for each in report["functions"] if name in (None, each["name"])]
    return [case for function in named for case in function["cases"]]


def audit(source, table, *more, status=0):
    report = run_json(
        "audit", "branch", source, "--cases", table, "--jobs", 1, *more, status=status
    )
    return report, [row for function in report["functions"] for row in function["existing"]]


def save(folder, source, name, **style):
    content = analysis(source).render(name.partition(".")[2], **style)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_the_samples_have_each_way_of_writing_a_value():
    text = "".join(str(case) for it in (DESK, OFFICE) for case in cases(analysis(it).to_dict()))
    forms = [
        'inject(new Office(), "printer", mock(Office.Printer.class))',
        "prepare(new Office.Stamp(), it -> { it.setSize(",
        "Office.Letter.builder().pages(",
        "{{ setRepo(mock(Repo.class)); }}",
        "List.of(mock(Office.Printer.class)",
        "new Office.Shelf() { public int height()",
        ".new Drawer()",
        'request.getParameter("user")',
        "mockConstruction(Disk.class)",
        "this.mailer.stamp(any())",
        "eachJob() calls back with #1",
        "any())",
        "others=defaults)",
    ]
    assert [form for form in forms if form not in text] == []


@pytest.mark.parametrize("source", [DESK, OFFICE])
@pytest.mark.parametrize(
    ("name", "lang", "layout"),
    [
        ("t.json", "en", "list"),
        ("t.csv", "ja", "list"),
        ("t.xlsx", "en", "list"),
        ("t.tsv", "en", "decision-table"),
    ],
)
def test_a_table_gives_the_rows_that_it_was_written_from(folder, source, name, lang, layout):
    save(folder, source, name, lang=lang, layout=layout)
    report, rows = audit(source, name)
    written = cases(analysis(source).to_dict())
    assert [row["verdict"] for row in rows] == ["passed"] * len(written)
    for row, case in zip(rows, written, strict=True):
        expected = {key: it for key, it in case["expected"].items() if key != "not_called"}
        assert row["actual"] == expected
        assert row["given"] == case["given"]
        assert case["inputs"].items() <= row["inputs"].items()
    assert cases(report) == []


@pytest.mark.parametrize(
    ("source", "function", "old", "new"),
    [
        (DESK, "level", "Refusal(404)", "Refusal(400)"),
        (DESK, "close", 'send("boss", id)', 'send("staff", id)'),
        (DESK, "raise", "mailer.send(ticket);", ""),
        (OFFICE, "blank", "form.a = seed", "form.b = 1; form.a = seed"),
        (OFFICE, "printable", "form.printer = printer;", "form.printer = printer; form.k = 1;"),
        (OFFICE, "receipt", "total : 7", "total : 8"),
    ],
)
def test_a_table_notices_a_change(folder, source, function, old, new):
    save(folder, source, "t.csv")
    write(folder, {source: (folder / source).read_text().replace(old, new)})
    _, rows = audit(source, "t.csv", "--function", function, status=1)
    assert "failed" in [row["verdict"] for row in rows]


def test_a_part_that_is_not_known_passes_only_against_any(folder):
    verdicts = {
        "new Office.Receipt(3, any())": "passed",
        "new Office.Receipt(any(), any())": "passed",
        "new Office.Receipt(3, 5L)": "unchecked",
        "new Office.Receipt(4, 5L)": "failed",
    }
    write(folder, {"t.tsv": "total\texpected\n" + "".join(f"3\t{it}\n" for it in verdicts)})
    _, rows = audit(OFFICE, "t.tsv", "--function", "receipt", status=1)
    assert [row["verdict"] for row in rows] == list(verdicts.values())


@pytest.mark.parametrize(
    "cell",
    [
        'inject(new Office(), "scanner", null)',
        'inject(new Office(), "printer")',
        'inject(new Office(), "printer", new Office.Stamp())',
        "prepare(new Office(), it -> { other.copies(1); })",
        "Office.Letter.builder().build()",
        "mock(int.class)",
    ],
)
def test_a_cell_that_makes_no_such_object_is_a_fault(folder, cell):
    write(folder, {"t.tsv": f"this\twanted\texpected\n{cell}\t1\t0\n"})
    report, rows = audit(OFFICE, "t.tsv", "--function", "copies", status=2)
    assert (rows, len(report["errors"])) == ([], 1)


def test_a_replaced_class_is_a_given_only_where_no_other_implies_it():
    report = analysis(DESK).to_dict()
    assert {name for it in cases(report, "Desk.space") for name in it["given"]} == {"Disk.free()"}
    assert [it["given"] for it in cases(report, "Desk.spare")] == [
        {"new Disk": "mockConstruction(Disk.class)"}
    ]


def test_a_document_leaves_out_the_result_of_a_void_call():
    assert "stamp() = null" not in analysis(DESK).render("markdown")


@pytest.mark.parametrize("name", ["cases.json", "cases.csv", "cases.ja.xlsx", "rules.ja.tsv"])
def test_tables_from_before_rows_had_calls_still_pass(folder, name):
    shutil.copy(STORED / name, folder)
    stored = cases(json.loads((STORED / "cases.json").read_text()))
    report, rows = audit(DESK, name)
    assert [row["verdict"] for row in rows] == ["passed"] * len(stored)
    # The branches of an `Optional` were no goals then.
    assert [each["name"] for each in report["functions"] if each["cases"]] == ["Desk.owner"]


@needs_junit
def test_results_that_an_older_table_lists_in_turn_are_confirmed_by_a_real_run(folder):
    shutil.copy(STORED / "cases.csv", folder)
    functions = [f"--function={name}" for name in ("growth", "page", "close")]
    path = os.pathsep.join(map(str, JARS))
    _, rows = audit(DESK, "cases.csv", "--run", "--classpath", path, *functions)
    assert {(row["verdict"], row["confirmed"]) for row in rows} == {("passed", True)}


def test_a_receiver_is_read_as_written_though_it_could_be_made_otherwise(folder):
    source = """class Till {
        interface Settings { int limit(); }
        int limit;
        Till() {}
        @jakarta.inject.Inject Till(Settings settings) { limit = settings.limit(); }
        int over(int n) { return n - limit; }
    }"""
    table = 'this\tn\texpected\n\t3\t3\nunconstructed(Till.class, "limit", 1)\t3\t2\n'
    write(folder, {"Till.java": source, "t.tsv": table})
    _, rows = audit("Till.java", "t.tsv", "--function", "over")
    assert [row["verdict"] for row in rows] == ["passed"] * 2


def test_a_table_need_not_tell_overloads_apart(folder):
    source = """class Till {
        interface Prices { int of(int code); int of(String[] names); }
        static int gap(Prices prices) { return prices.of(1) - prices.of(new String[0]); }
    }"""
    head = "prices\tgiven\texpected\n"
    givens = {"prices.of() = 5": 0, "prices.of() = 5; prices.of() #2 = 3": 2}
    lines = [f"mock(Till.Prices.class)\t{given}\t{result}\n" for given, result in givens.items()]
    write(folder, {"Till.java": source, "t.tsv": "".join([head, *lines])})
    _, rows = audit("Till.java", "t.tsv")
    assert [row["verdict"] for row in rows] == ["passed"] * 2
