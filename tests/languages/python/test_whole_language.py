"""Closures, decorators, generators and coroutines, with CPython as the judge."""

import json
import sys
from collections import Counter

import pytest

from support import python_programs
from support.command import ROOT, git, names, run, run_json, write
from support.generated import run_pytest

FIXTURES = ROOT / "fixtures" / "language"
GUARDED = """
import functools

def require_admin(func):
    @functools.wraps(func)
    def wrapper(role: str, *args):
        if role != "admin":
            raise PermissionError(role)
        return func(role, *args)
    return wrapper

@require_admin
def delete_user(role: str, user_id: int):
    return f"deleted {user_id}"

@require_admin
def describe(role: str):
    return "guest" if role == "guest" else "other"

def scaled(factor: int):
    return lambda n: n * factor if n > 0 else 0

def total(values: list[int]):
    def size(value):
        if value < 0:
            return -value
        return value
    return sum(map(size, values))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"guarded.py": GUARDED})
    return tmp_path


def by_name(report):
    return {function["name"]: function for function in report["functions"]}


@pytest.mark.parametrize("name", ["closures", "generators"])
def test_the_real_runtime_agrees_with_every_route(name):
    report = run_json("cdc", FIXTURES / f"{name}.py", "--run", "--timeout", "2")
    cases = [case for function in report["functions"] for case in function["cases"]]
    assert not [case for case in cases if case.get("disagreement")]
    assert sum(case["confirmed"] for case in cases) > 0.75 * len(cases)
    for function in report["functions"]:
        statuses = {goal["status"] for goal in function["goals"]}
        assert statuses <= {"covered"}
        assert "passed_over" not in function


def test_the_generated_tests_pass_and_an_audit_sees_what_they_cover(folder):
    write(folder, {each.name: each.read_text() for each in FIXTURES.glob("*.py")})
    files = "closures.py", "generators.py"
    run("branch", *files, "--timeout", "2", "--format", "pytest", "-o", "test_all.py")
    text = (folder / "test_all.py").read_text()
    assert "Nothing is asserted" not in text
    assert 'assert items == ["start"]' in text
    done = run_pytest(folder)
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout
    command = sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"
    result = run("audit", "branch", "closures.py", "--format", "json", "--", *command)
    assert result.exit_code == 0, result.stderr
    audited = json.loads(result.stdout)["functions"]
    assert all(function["called"] and not function["unprobed"] for function in audited)
    assert all(goal["tested"] for function in audited for goal in function["goals"])


def test_a_decorator_is_left_out_only_where_it_hides_a_goal():
    found = by_name(run_json("branch", "guarded.py"))
    rows = {
        (case["inputs"]["role"], case["expected"]["value"])
        for case in found["delete_user"]["cases"]
    }
    assert rows == {('"role"', "PermissionError"), ('"admin"', '"deleted 2"')}
    assert not any(case["given"] for case in found["delete_user"]["cases"])
    assert all("@require_admin" in case["given"] for case in found["describe"]["cases"])


def test_each_decision_is_a_goal_once_and_comes_with_its_holder():
    report = run_json("branch", "guarded.py")
    lines = [each["line"] for function in report["functions"] for each in function["goals"]]
    assert sorted(lines) == [7, 7, 18, 18, 21, 21, 25, 25]
    chosen = run_json("branch", "guarded.py", "--function", "require_admin")
    assert names(chosen) == ["require_admin", "require_admin.wrapper"]


def test_a_flow_graph_shows_a_closure():
    assert "value < 0" in run("cfg", "guarded.py", "--function", "total").stdout


def test_a_change_to_a_closure_or_around_it_is_never_called_the_same(folder):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    changed = GUARDED.replace("value < 0", "value < -1")
    write(
        folder,
        {"guarded.py": changed.replace("    return lambda", "    factor += 1\n    return lambda")},
    )
    found = by_name(run_json("branch", "guarded.py", "--diff", "HEAD"))
    verdicts = {name: each["change"]["behaviour"] for name, each in found.items()}
    assert verdicts == {"scaled": "unknown", "scaled.lambda": "differs", "total": "differs"}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_programs():
    counts = Counter()
    for seed in range(8):
        counts += python_programs.check(seed, collections=False, timeout=0.4, nested=True)
    assert counts["rows"] > 8
    assert counts["proofs"] > 8
