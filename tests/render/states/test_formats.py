"""Each output format."""

import csv
import io
import os
import subprocess
import sys

import openpyxl
import pytest
from markdown_it import MarkdownIt

import covanalyze
from covanalyze.render.common.templating import messages
from support.machines import FIXTURES, refusal, report, run, write

PLAYER = FIXTURES / "player.csv"
ROOT = FIXTURES.parents[1]
AWKWARD = '''State,=1+1,"a|b ""c"" \\"
<b>x</b>,*y* #1 / `z`,ignore
*y* #1,N/A,<b>x</b> / """"""
'''


def generated_tests(text):
    scope = {}
    exec(text, scope)
    return [test for name, test in scope.items() if name.startswith("test_")]


class Player:
    """An adapter for a system that is right, but for the cells that it is given."""

    def __init__(self, faults):
        self.now = "Stopped"
        self.cells = {
            ("Stopped", "play"): ("Playing", ["start motor"]),
            ("Stopped", "pause"): ("Stopped", False),
            ("Playing", "pause"): ("Paused", ["hold"]),
            ("Playing", "stop"): ("Stopped", ["stop motor"]),
            ("Paused", "play"): ("Playing", ["release"]),
            ("Paused", "stop"): ("Stopped", ["stop motor"]),
            **faults,
        }

    def state(self):
        return self.now

    def send(self, event, data):
        self.now, result = self.cells.get((self.now, event), (self.now, []))
        return result


@pytest.mark.parametrize(
    ("faults", "passes"),
    [
        ({}, True),
        ({("Paused", "pause"): ("Paused", False)}, True),
        ({("Paused", "stop"): ("Stopped", None)}, True),
        ({("Paused", "stop"): ("Playing", ["stop motor"])}, False),
        ({("Paused", "stop"): ("Stopped", [])}, False),
        ({("Paused", "pause"): ("Playing", [])}, False),
        ({("Stopped", "pause"): ("Stopped", [])}, False),
        ({("Stopped", "stop"): ("Stopped", False)}, False),
        ({("Playing", "play"): ("Playing", ["start motor"])}, False),
    ],
)
def test_pytest_drives_an_adapter(faults, passes):
    (test,) = generated_tests(
        run(PLAYER, "--cover", "all-transitions", "--format", "pytest").stdout
    )
    if passes:
        test(Player(faults))
    else:
        with pytest.raises(AssertionError):
            test(Player(faults))


def test_json_has_the_fixed_fields():
    result = report(PLAYER)
    assert (result["schema"], result["criterion"]) == (1, "0-switch")
    assert result["cases"][0]["id"] == 1
    first = result["cases"][0]["steps"][0]
    assert first.items() >= {"from": "Stopped", "event": "play", "to": "Playing"}.items()
    assert result["goals"][0] == {
        "label": "Stopped --play--> Playing",
        "line": 2,
        "status": "covered",
        "cases": [1],
        "reason": None,
    }


@pytest.mark.parametrize(("name", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_row_for_each_step(name, separator):
    text = run(PLAYER, "--format", name).stdout_bytes.decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert rows[:2] == [
        ["Test", "Step", "State", "Event", "Expected action", "Expected state"],
        ["1", "1", "Stopped", "play", "start motor", "Playing"],
    ]
    assert len(rows) == 8


def test_the_workbook_has_every_table(tmp_path):
    run(PLAYER, "--cover", "1-switch", "--lang", "ja", "-o", tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == [
        "テスト手順",
        "状態遷移表",
        "1 スイッチ表",
        "ゴール",
        "モデルへの指摘",
    ]
    assert list(book["1 スイッチ表"].values)[1] == ("Stopped", "play → stop", None, "play → pause")


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("name", ["atm.mmd", "vending.ja.csv", "awkward.csv"])
def test_a_report_s_diagram_and_table_are_the_same_machine(tmp_path, name, lang):
    model = write(tmp_path, AWKWARD, name) if name == "awkward.csv" else FIXTURES / name
    expected = report(model)["cases"]
    for saved in (tmp_path / "report.md", tmp_path / "report.xlsx"):
        run(model, "--lang", lang, "-o", saved)
        assert report(saved)["cases"] == expected
    assert report(tmp_path / "report.md", "--pick", 2)["cases"] == expected


def test_names_stay_text_in_every_format(tmp_path):
    model = write(tmp_path, AWKWARD, "awkward.csv")
    page = MarkdownIt("commonmark").enable("table").render(run(model).stdout)
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in page
    assert "<td>a|b &quot;c&quot; \\</td>" in page
    assert "<b>" not in page and "<em>" not in page
    assert ",'=1+1," in run(model, "--format", "csv").stdout
    run(model, "-o", tmp_path / "out.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert all(cell.data_type != "f" for sheet in sheets for row in sheet for cell in row)
    assert len(generated_tests(run(model, "--format", "pytest").stdout)) == 1


def test_both_languages_have_every_message():
    english, japanese = (
        {key.removesuffix("_one") for key in messages("states", lang).entries}
        for lang in ("en", "ja")
    )
    assert english == japanese


def test_the_python_function_gives_the_json_report():
    assert covanalyze.design_states(PLAYER, "1-switch") == report(PLAYER, "--cover", "1-switch")


def test_the_model_is_never_overwritten(tmp_path):
    model = write(tmp_path, "[*] --> A", "model.md")
    assert "-o names an input file" in refusal(model, "-o", model)
    assert model.read_text() == "[*] --> A"


def test_the_same_bytes_whatever_the_hash_seed():
    command = [sys.executable, "-m", "covanalyze", "states", FIXTURES / "atm.mmd"]
    outputs = {
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert outputs == {run(FIXTURES / "atm.mmd").stdout_bytes}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("states-atm.md", "atm.mmd"),
        ("states-order.md", "classes/Order.java"),
        ("states-vending.ja.md", "vending.ja.csv --cover all-transitions --lang ja"),
    ],
)
def test_the_example_reports_are_current(name, arguments):
    model, *options = arguments.split()
    assert run(FIXTURES / model, *options).stdout == (ROOT / "reports" / name).read_text("utf-8"), (
        f"covanalyze states fixtures/states/{arguments} -o reports/{name}"
    )
