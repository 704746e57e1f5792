"""Two versions of a function: an input that tells them apart, or a proof."""

import shutil

import pytest

from covanalyze.criteria.options import Options
from covanalyze.suite.compare.comparing import Written, compare
from support.command import ROOT
from support.verdicts import read

FEE = "def f(n: int) -> int:\n    if n > 10:\n        return 0\n    return 5\n"
DECORATED = f"def more(g):\n    return lambda n: g(n) + 1\n@more\n{FEE}"
COUNTER = """
class C:
    def __init__(self, total: int):
        self.total = total

    def f(self, n: int) -> None:
        self.total += n
"""


@pytest.fixture
def compared(tmp_path):
    def run(before, old, new, name="m.py"):
        assert old in before
        versions = []
        for folder, text in ("old", before), ("new", before.replace(old, new)):
            path = tmp_path / folder / name
            path.parent.mkdir()
            path.write_text(text)
            language, source = read(path)
            function = next(f for f in source.functions if f.name.endswith("f"))
            versions.append(Written(language, function, text))
        return compare(*versions, Options(timeout=30), {"f", "g", "T", "more", "limit"})

    return run


def test_a_moved_boundary_is_found(compared):
    (difference,) = compared(FEE, "n > 10", "n >= 10").differences
    assert (difference.inputs, difference.old.value, difference.new.value) == (
        {"n": "10"},
        "5",
        "0",
    )


def test_a_difference_on_no_boundary_is_found(compared):
    source = "def f(a: int, b: int) -> int:\n    return min(a + b, 7000)\n"
    (difference,) = compared(source, "7000", "7001").differences
    assert (difference.old.value, difference.new.value) == ("7000", "7001")


@pytest.mark.parametrize(
    ("source", "old", "new", "verdict"),
    [
        (FEE, "n > 10", "n >= 11", "same"),
        (FEE, "n > 10", "not n <= 10", "same"),
        (FEE.replace(": int", ""), "n > 10", "n >= 11", "not same"),
        (FEE, "return 0", "return False", "differs"),
        (FEE, "return 0", "print(n)\n        return 0", "differs"),
        (FEE, "n: int", "n: int, m: int", "unknown"),
        ("def f(s: str):\n    return len(s) > 0\n", "len(s) > 0", "s != ''", "same"),
        ("def f(xs: list[int]):\n    xs.append(1)\n", "(1)", "(2)", "differs"),
        ("def f(n: int):\n    raise ValueError('low')\n", "low", "high", "differs"),
        ("def g():\n    return 1\ndef f():\n    return g()\n", "return 1", "return 2", "differs"),
        ("def f(n: int):\n    while n > 0:\n        n -= 1\n", "n -= 1", "n -= 0", "not same"),
        (COUNTER, "+= n", "-= n", "differs"),
        ("def f(n: int):\n    while n > 0:\n        pass\n", "pass", "break", "not same"),
        ("def f():\n    return [[0]] * 2\n", "[[0]] * 2", "[[0], [0]]", "not same"),
        ("def f():\n    return [[0]] * 2\n", "[[0]] * 2", "2 * [[0]]", "same"),
        ("from collections import *\ndef f():\n    return deque([], 1)\n", "1", "2", "not same"),
        ("T = [1]\ndef f(items=T):\n    return items\n", "[1]", "[2]", "not same"),
        ("def f(x: float):\n    return x\n", "return x", "return float(x)", "not same"),
        (FEE, "def f", "async def f", "not same"),
        (DECORATED, "+ 1", "+ 2", "not same"),
        (DECORATED, "n > 10", "n >= 11", "same"),
    ],
)
def test_python_verdicts(compared, source, old, new, verdict):
    found = compared(source, old, new).verdict
    assert found != "same" if verdict == "not same" else found == verdict


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("(a + b) / 2", "a + (b - a) / 2", "differs"), ("(a + b)", "(b + a)", "same")],
)
def test_java_verdicts(compared, old, new, verdict):
    source = "class M { static int f(int a, int b) { return (a + b) / 2; } }"
    assert compared(source, old, new, "M.java").verdict == verdict


PAY = """
import os
from typing import Protocol
from billing import notify

class Bank(Protocol):
    def transfer(self, source: str, target: str, cents: int) -> None: ...

class Refused(Exception):
    def __init__(self, code: int):
        self.code = code

def f(bank: Bank, a: str, b: str, n: int):
    if n < 0:
        raise Refused(403)
    bank.transfer(a, b, n * 100)
    notify(to=a, cents=n)
    os.remove("lock")
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("n * 100", "n * 10"),
        ("(a, b, n", "(b, a, n"),
        ("403", "404"),
        ("notify(to=a, cents=n)", "pass"),
        ('os.remove("lock")', 'os.remove("lock"); os.remove("lock")'),
    ],
)
def test_a_change_in_calls_or_an_exceptions_fields_alone_is_found(compared, old, new):
    difference = compared(PAY, old, new).differences[0]
    before, after = difference.old, difference.new
    assert before.value == after.value
    assert (before.calls, before.error_fields) != (after.calls, after.error_fields)


@pytest.mark.parametrize(
    ("old", "new"), [("to=a, cents=n", "cents=n, to=a"), ("cents=n", "cents=n + id(a) * 0")]
)
def test_keywords_in_another_order_and_unknown_arguments_are_no_difference(compared, old, new):
    assert compared(PAY, old, new).verdict != "differs"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("level", "Refusal(404)", "Refusal(400)"),
        ("level", "getLevel() > 2", "getLevel() > 3"),
        ("close", 'send("boss", id)', 'send("staff", id)'),
        ("raise", "mailer.send(ticket);", ""),
        ("owner", '"nobody"', '"no one"'),
        ("page", 'getParameter("view")', 'getParameter("show")'),
        ("space", "free() > 100", "free() > 200"),
        ("state", '"busy"', '"away"'),
    ],
)
def test_a_change_is_found_in_java_that_has_stubs(tmp_path, name, old, new):
    versions = []
    for folder in "old", "new":
        desk = shutil.copytree(ROOT / "fixtures/stored/mocks/desk", tmp_path / folder / "desk")
        if folder == "new":
            (desk / "Desk.java").write_text((desk / "Desk.java").read_text().replace(old, new))
        language, source = read(desk / "Desk.java")
        function = next(f for f in source.functions if f.name == f"Desk.{name}")
        versions.append(Written(language, function, source.text))
    assert compare(*versions, Options(timeout=30), {name}).differences


def test_a_changed_condition_is_not_hidden_by_a_later_change(compared):
    source = "def f(age: int):\n    if age < 18:\n        return 0\n    return 300\n"
    found = compared(
        source, "18:\n        return 0\n    return 300", "16:\n        return 0\n    return 250"
    )
    assert {(it.old.value, it.new.value) for it in found.differences} == {
        ("300", "250"),
        ("0", "250"),
    }


def test_a_changed_argument_is_not_hidden_by_another_changed_call(compared):
    old = "n * 100)\n    notify(to=a, cents=n)\n    os.remove"
    found = compared(PAY, old, old.replace("100", "10").replace("remove", "rmdir"))
    assert any(it.old.calls[0] != it.new.calls[0] for it in found.differences)
    assert any(it.old.calls[-1] != it.new.calls[-1] for it in found.differences)


def test_one_change_gets_one_input_however_it_shows(compared):
    assert len(compared(PAY, "n < 0", "n > 0").differences) == 1


def test_a_change_of_indentation_alone_is_searched_for(compared):
    source = "def f(a: int, log):\n    if a * 7 == 861:\n        log.open()\n        log.send(a)\n"
    (difference,) = compared(source, "        log.send", "    log.send").differences
    assert (difference.old.calls, len(difference.new.calls)) == ((), 1)


def test_a_field_that_the_change_itself_sets_is_not_shown_as_an_input(compared):
    source = "class C:\n    def __init__(self):\n        self.limit = 5\n"
    source += "    def f(self, n: int):\n        return self.limit + n\n"
    (difference,) = compared(source, "= 5", "= 6").differences
    assert list(difference.plain.inputs) == ["n"]
