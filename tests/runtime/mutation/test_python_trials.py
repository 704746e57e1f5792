"""`audit mutation -- COMMAND` on Python."""

import json
import sys

import pytest

from support.command import git, run, run_json, write
from support.mutants import PYTEST, false_claims, fates, switched
from support.running import by_name, tree

FEES = """
def fee(age: int, member: bool) -> int:
    if age < 18:
        return 0
    price = 500
    if member and age >= 65:
        price -= 200
    return price

def larger(a: int, b: int) -> int:
    return a if a > b else b
"""
TESTS = """
from fees import *

def test_child():
    open("left-behind.txt", "w").close()
    assert fee(5, False) == 0

def test_adult():
    assert fee(30, True) == 500

def test_larger():
    assert (larger(2, 3), larger(5, 1)) == (3, 5)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write(tmp_path, {"pytest.ini": "[pytest]"})
    return tmp_path


def audit(*arguments, command=PYTEST, status=0):
    result = run("audit", "mutation", *arguments, "--format", "json", "--", *command)
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout)


def goals(report):
    return {goal["label"]: goal for each in report["functions"] for goal in each["goals"]}


def test_each_mutant_gets_its_fate_and_the_new_tests_catch_those_that_are_left(folder):
    write(folder, {"fees.py": FEES, "test_fees.py": TESTS})
    before = tree(folder)
    found = goals(audit("fees.py", "--fail-under", "100", status=1))
    assert tree(folder) == before
    assert found["age < 18 → age >= 18"]["caught_by"].startswith("test_fees.py::test_")
    assert found["age < 18 → age <= 18"]["fate"] == "missed"
    assert found["price -= 200 → price -= 201"]["fate"] == "not reached"
    assert found["a > b → a >= b"]["fate"] == "equivalent"
    assert all(
        bool(it["cases"]) == (it["fate"] in ("missed", "not reached")) for it in found.values()
    )
    assert run("audit", "mutation", "fees.py", "-o", "test_more.py", "--", *PYTEST).exit_code == 0
    after = audit("fees.py", "--fail-under", "100")
    assert [function["cases"] for function in after["functions"]] == [[], []]


def test_generated_tests_fail_on_the_mutants_that_they_are_said_to_catch(folder):
    source = """
class Cart:
    def __init__(self, mailer):
        self.mailer, self.total = mailer, 0

    def add(self, name: str, price: int, count: int) -> str:
        if count <= 0 or not name:
            raise ValueError("empty")
        self.total += price * count
        self.mailer.send(name.strip(), count)
        return name.upper()
"""
    write(folder, {"shop.py": source + FEES})
    report = run_json("mutation", "shop.py")
    assert {"covered", "infeasible"} <= {goal["status"] for goal in goals(report).values()}
    assert run("mutation", "shop.py", "-o", "test_shop.py").exit_code == 0
    with switched("shop.py", PYTEST) as (trials, numbers):
        found = trials.try_all()
        assert false_claims(report, {place: found[n] for place, n in numbers.items()}) == []
        for goal in by_name(report)["larger"]["goals"]:
            failing = trials.failing(numbers["shop.py", goal["line"], goal["label"]])
            assert len(failing) >= len(goal["cases"])


def test_a_mutant_is_caught_by_a_test_that_only_sees_what_it_computed_elsewhere(folder):
    source = """
import functools, time

@functools.cache
def cached(a, b):
    return a + b

def shared(c, d):
    return c - d

def on_import(e, f):
    return e * f

def in_a_child(g, h):
    return g // h

def wait(ready):
    while not ready:
        time.sleep(.01)

def kind(code):
    match code:
        case 7:
            return "seven"

AREA = on_import(2, 3)
"""
    tests = """
import subprocess, sys, pytest
from lib import *

@pytest.fixture(scope="session")
def difference():
    return shared(5, 3)

def test_warms_up(difference):
    cached(2, 3), wait(True)

def test_checks(difference):
    assert (cached(2, 3), difference, AREA, kind(7)) == (5, 2, 6, "seven")

def test_child():
    script = "import lib; assert lib.in_a_child(9, 3) == 3"
    subprocess.run([sys.executable, "-c", script], check=True)
"""
    write(folder, {"lib.py": source, "test_lib.py": tests})
    found = fates("lib.py", PYTEST)
    assert found.pop("not ready → ready") == "timed out"
    asleep = {found.pop(text) for text in list(found) if "01" in text}
    assert asleep == {"not reached"}
    assert set(found.values()) == {"caught"}
    assert {"a + b → a - b", "c - d → c + d", "e * f → e / f", "g // h → g * h"} <= set(found)


def test_a_test_that_fails_without_those_before_it_catches_nothing_by_that(folder):
    tests = """
from lib import *
seen = []

def test_first():
    seen.append(1)

def test_second():
    assert seen and add(2, 0) == 2
"""
    write(folder, {"lib.py": "def add(a, b):\n    return a + b\n", "test_lib.py": tests})
    assert fates("lib.py", PYTEST) == {
        "a + b → a - b": "missed",
        "return a + b → return None": "caught",
    }


def test_any_command_works_and_a_mutant_cannot_spoil_the_files_for_the_next(folder):
    check = """
import os, lib
assert not os.path.exists("lock")
open("lock", "w").close()
assert lib.add(2, 0) == 2 and lib.scale(0, 1) == 0
os.remove("lock")
"""
    source = "def add(a, b):\n    return a + b\ndef scale(c, d):\n    return c * d\n"
    write(folder, {"lib.py": source, "check.py": check})
    assert fates("lib.py", (sys.executable, "check.py")) == {
        **dict.fromkeys(["return a + b → return None", "return c * d → return None"], "caught"),
        **dict.fromkeys(["a + b → a - b", "c * d → c / d"], "missed"),
    }


def test_a_command_that_does_not_run_the_tests_again_misses_nothing(folder):
    once = "import os, lib; os.path.exists('done') or lib.add(1, 2); open('done', 'w')"
    write(folder, {"lib.py": "def add(a, b):\n    return a + b\n"})
    assert set(fates("lib.py", (sys.executable, "-c", once)).values()) == {"not judged"}


def test_the_real_run_wins_over_a_proof(folder):
    write(folder, {"fees.py": FEES})
    command = sys.executable, "-c", "import fees; assert fees.larger(1, True) is True"
    found = goals(audit("fees.py", "--function", "larger", command=command))
    assert found["a > b → a >= b"]["fate"] == "caught"


@pytest.mark.parametrize(("script", "status"), [("fees.fee(1, True); 1 / 0", 1), ("1 / 0", 2)])
def test_tests_that_fail_with_no_mutant_give_no_report(folder, script, status):
    write(folder, {"fees.py": FEES})
    result = run(
        "audit", "mutation", "fees.py", "--", sys.executable, "-c", f"import fees; {script}"
    )
    assert (result.exit_code, result.stdout) == (status, "")
    assert "ZeroDivisionError" in result.stderr and "must pass with no mutant" in result.stderr


def test_diff_keeps_to_the_changed_lines(folder):
    write(folder, {"fees.py": FEES})
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    command = sys.executable, "-c", "import fees; assert fees.fee(70, True) == 250"
    assert audit("fees.py", "--diff", "HEAD", command=command)["functions"] == []
    write(folder, {"fees.py": FEES.replace("200", "250")})
    found = goals(audit("fees.py", "--diff", "HEAD", command=command))
    assert {(goal["line"], goal["fate"]) for goal in found.values()} == {(7, "caught")}
