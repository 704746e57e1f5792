"""A row gets its state from calls of public methods, and assigns a field only if it must."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from support import junit
from support.command import run, run_json
from support.generated import run_pytest

FIXTURES = Path(__file__).parents[2] / "fixtures" / "set_up"
SOURCE = FIXTURES / "stateful.py"
SOME = [
    part
    for name in ("RateLimiter.allow", "Invoice.label", "has_luxury")
    for part in ("--function", name)
]


@pytest.fixture(scope="module")
def functions():
    return {each["name"]: each for each in run_json("branch", SOURCE, "--jobs", 1)["functions"]}


def assigned(function):
    names = (name for case in function["cases"] for name in case["given"])
    return {name for name in names if "." in name and "(" not in name}


def test_only_what_no_call_can_set_is_assigned(functions):
    found = {name: fields for name, each in functions.items() if (fields := assigned(each))}
    # No method sets the first. The one that sets the second also changes a global.
    assert found == {"Account.tier": {"self._audited"}, "Timer.describe": {"self.is_open"}}
    assert {goal["status"] for each in functions.values() for goal in each["goals"]} == {"covered"}


def test_every_board_comes_from_a_game(functions):
    names, cases = runpy.run_path(str(SOURCE)), functions["Game.judge"]["cases"]
    games = [eval(case["inputs"]["self"], names) for case in cases]
    assert [game.judge() for game in games] == [eval(case["expected"]["value"]) for case in cases]
    assert {"X", "draw", "playing"} <= {game.judge() for game in games}
    assert len(cases) == 6


def test_goals_that_no_real_state_meets_together_are_shared_out(functions):
    """A limiter that has just dropped an old hit is never full."""
    cases = functions["RateLimiter.allow"]["cases"]
    assert sorted(case["inputs"]["self"].count(".allow()") for case in cases) == [1, 2]


def test_the_generated_tests_pass_and_leave_nothing_behind(tmp_path):
    shutil.copy(SOURCE, tmp_path)
    written = tmp_path / "test_stateful.py"
    assert run("branch", tmp_path / SOURCE.name, "--jobs", 1, "-o", written).exit_code == 0
    text = written.read_text("utf-8")
    assert "    order.pay()\n    order.ship()\n\n    result = order.refund()\n" in text
    assert "    invoice.limit = 41\n" in text
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout
    assert {each.name for each in tmp_path.iterdir()} == {SOURCE.name, written.name}


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_table_is_read_back(tmp_path, suffix):
    table = tmp_path / f"cases.{suffix}"
    assert run("branch", SOURCE, *SOME, "--jobs", 1, "-o", table).exit_code == 0
    audit = run("audit", "branch", SOURCE, *SOME, "--jobs", 1, "--cases", table, "--format", "json")
    assert audit.exit_code == 0, audit.output
    for function in json.loads(audit.stdout)["functions"]:
        assert function["cases"] == []
        assert {row["verdict"] for row in function["existing"]} == {"passed"}


def test_the_real_runtime_confirms_the_rows():
    report = run_json("branch", SOURCE, *SOME, "--function", "Order.refund", "--jobs", 1, "--run")
    for function in report["functions"]:
        assert not assigned(function)
        assert all(case["confirmed"] for case in function["cases"]), function["name"]


def test_java_boards_come_from_a_game(tmp_path):
    source, out = FIXTURES / "Game.java", tmp_path / "out"
    arguments = "branch", source, "--function", "judge", "--jobs", 1
    assert run(*arguments, "--format", "junit", "-o", out).exit_code == 0
    files = {each.name: each.read_text("utf-8") for each in out.rglob("*.java")}
    text = "".join(files.values())
    assert "game.move(" in text and '"board"' not in text
    results = junit.run_junit(files, [source], tmp_path)
    assert {status: len(tests) for status, tests in results.items()} == {
        "passed": 4,
        "failed": 0,
        "disabled": 0,
    }
