"""Calls on stubs, writes to their results and an exception's fields: shown, and read back."""

import contextlib
import json
import shutil
from functools import cache

import pytest

import covanalyze
from support.command import ROOT, run, run_json, write

FIXTURES = ROOT / "fixtures"
SOURCE = (FIXTURES / "behaviour.py").read_text()
STORED = FIXTURES / "stored" / "stubs"
TRANSFER = 'bank.transfer("a; b becomes <i>|", 100)'


@cache
def analysis():
    with contextlib.chdir(FIXTURES):
        return covanalyze.analyze("behaviour.py", "branch", jobs=1)


def expected(name):
    [function] = [each for each in analysis().to_dict()["functions"] if each["name"] == name]
    return [case["expected"] for case in function["cases"]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"behaviour.py": SOURCE})
    return tmp_path


def save(folder, name, **style):
    content = analysis().render(name.partition(".")[2], **style)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def audit(source, table, *more, status=0):
    return run_json("audit", "branch", source, "--cases", table, "--jobs", 1, *more, status=status)


def verdicts(report):
    return [row["verdict"] for function in report["functions"] for row in function["existing"]]


def test_json_has_calls_fields_and_the_mock_that_is_returned():
    assert expected("pay_out") == [
        {"kind": "returns", "value": "None", "calls": [TRANSFER]},
        {"kind": "returns", "value": "None", "not_called": ["bank.transfer"]},
    ]
    refused, cancelled = expected("cancel")
    assert refused["fields"] == {"code": "409"}
    assert cancelled["value"] == "session.load()"
    assert cancelled["changes"] == {"session.load().status": '"cancelled"'}


@pytest.mark.parametrize(
    ("format_name", "lang", "texts"),
    [
        (
            "markdown",
            "en",
            [
                "| Expected calls |",
                '`bank.transfer("a; b becomes <i>\\|", 100)`',
                "does not call `bank.transfer`",
                "its `code` is `409`",
                "(3 times)",
                "`open()` raises `OSError`",
            ],
        ),
        ("markdown", "ja", ["`bank.transfer` を呼び出さない", "例外の `code` は `409`"]),
        ("html", "en", ["b becomes &lt;i&gt;|", "does not call <code>bank.transfer</code>"]),
        ("tsv", "en", ["returns None; does not call bank.transfer", "its code is 409"]),
        ("tsv", "ja", ["bank.transfer を呼び出さない"]),
    ],
)
def test_each_format_shows_it(format_name, lang, texts):
    report = analysis().render(format_name, lang=lang)
    assert [text for text in texts if text not in report] == []


def test_a_document_leaves_out_a_result_that_nothing_uses():
    assert "bank.transfer() = None" not in analysis().render("markdown")


@pytest.mark.parametrize(
    ("name", "lang", "layout"),
    [
        ("t.json", "en", "list"),
        ("t.csv", "ja", "list"),
        ("t.xlsx", "en", "list"),
        ("t.tsv", "en", "decision-table"),
        ("t.xlsx", "ja", "decision-table"),
    ],
)
def test_our_tables_replay_and_notice_a_change_of_effects(folder, name, lang, layout):
    save(folder, name, lang=lang, layout=layout)
    report = audit("behaviour.py", name)
    cases = sum(len(each["cases"]) for each in analysis().to_dict()["functions"])
    assert verdicts(report) == ["passed"] * cases
    assert report["coverage"]["raw"] == 100

    changed = SOURCE.replace("* 100", "* 10").replace("409", "400").replace("range(3)", "range(2)")
    write(folder, {"behaviour.py": changed.replace('order.status = "cancelled"', "pass")})
    report = audit("behaviour.py", name, status=1)
    unmet = [row["unmet"] for f in report["functions"] for row in f["existing"] if "unmet" in row]
    assert [list(each) for each in unmet] == [["calls"], ["fields"], ["changes"], ["calls"]]
    assert verdicts(report).count("failed") == 4


SEND = """
def send(bus, logger, n: int):
    logger.info("sending")
    if n > 0:
        bus.put(n, "x", to=[1.0], by=None)
        bus.flush()
    return bus
"""


def test_calls_as_people_write_them(folder):
    rows = {
        "calls bus.put(1,'x', by=None, to=[1])": "passed",
        "returns bus; calls bus.put(ANY, ANY, to=ANY, by=ANY), bus.flush()": "passed",
        "returns Mock(); calls the bus; does not call bus.close()": "passed",
        "returns logger": "failed",
        "calls bus.put(2, 'x', to=[1.0], by=None)": "failed",
        "calls bus.flush(), bus.put(1, ANY, to=ANY, by=ANY)": "failed",
        "does not call bus.flush": "failed",
        "calls bus.close()": "failed",
    }
    lines = [f"Mock()\tMock()\t1\t{cell}\n" for cell in rows]
    write(folder, {"m.py": SEND, "t.tsv": "".join(["bus\tlogger\tn\texpected\n", *lines])})
    assert verdicts(audit("m.py", "t.tsv", status=1)) == list(rows.values())
    told = run("audit", "branch", "m.py", "--cases", "t.tsv", "--jobs", 1).stderr
    assert "expects “does not call bus.flush”, but gets “calls bus.flush()”" in told


def test_a_call_that_is_not_recorded_is_neither_passed_nor_failed(folder):
    table = "bus\tlogger\tn\texpected\nMock()\tMock()\t0\tcalls logger.info('sending')\n"
    write(folder, {"m.py": SEND, "t.tsv": table})
    assert verdicts(audit("m.py", "t.tsv")) == ["unchecked"]


@pytest.mark.parametrize("name", ["cases.json", "cases.csv", "cases.ja.xlsx", "rules.ja.tsv"])
def test_tables_from_before_rows_had_calls_get_the_same_verdicts(folder, name):
    for each in name, "outside.py":
        shutil.copy(STORED / each, folder)
    stored = json.loads((STORED / "cases.json").read_text())["functions"]
    report = audit("outside.py", name)
    assert verdicts(report) == ["passed"] * sum(len(each["cases"]) for each in stored)
    assert report["coverage"]["raw"] == 100
