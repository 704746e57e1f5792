"""Generated tests reach a private function through its public callers."""

import ast
import os
import re

import pytest

from covanalyze import analyze
from covanalyze.project import batches
from covanalyze.suite.design import callers
from support.command import run, write
from support.generated import run_pytest
from support.junit import needs_junit, run_junit

SHOP = """
import logging

def _rate(age: int, member: bool) -> int:
    if age < 0:
        raise ValueError("negative")
    if age < 18 or member:
        return 50
    if age == 777:
        return _special(age)
    return 100

def _special(age: int) -> int:
    if age > 1000:
        return 1
    return 2

def price(years: int, is_member: bool, count: int) -> int:
    if count <= 0:
        return 0
    return _rate(years, is_member) * count

def _clamp(x: int) -> int:
    if x > 100:
        return 100
    return x

def spread(a: int, b: int) -> int:
    return _clamp(a) - 3 * _clamp(b)

def _orphan(x: int) -> int:
    return x + 1

def _raised(a: int) -> int:
    return a + 1 if a == 4321 else a

_OPERATIONS = {"raise": _raised}

def apply(a: int) -> int:
    return _OPERATIONS["raise"](a)

def _evens(items: list[int]):
    for each in items:
        if each % 2 == 0:
            yield each

def evens(items: list[int]) -> list[int]:
    return list(_evens(items))

def _size(n: int) -> int:
    return 2 * n + 5

def announce(n: int) -> None:
    logging.info("%d", _size(n))

def _code(n: int) -> int:
    return 1 if n > 5 else 2

def address(n: int) -> int:
    return id([_code(n)])

def _tax(total: int) -> int:
    return total // 10

def gross(total: int) -> int:
    return total + _tax(total)

class Account:
    def __init__(self, balance: int):
        self.balance = balance
    def __check(self, amount: int) -> None:
        if amount > self.balance:
            raise ValueError("too much")
    def withdraw(self, amount: int) -> None:
        self.__check(amount)
        self.balance -= amount
"""
RATE = SHOP[: SHOP.index("def _orphan")]
# Each generated test adds the lines of the module that it runs to a file.
TRACING = """
import sys, pytest

@pytest.fixture(autouse=True)
def trace():
    with open("lines", "a") as lines:
        def note(frame, event, _):
            if frame.f_code.co_filename.endswith("/shop.py"):
                print(frame.f_lineno, file=lines)
                return note
        sys.settrace(note)
        yield
        sys.settrace(None)
"""


def pytest_file(folder, text, criterion="branch", **options):
    write(folder, {"shop.py": text})
    analysis = analyze(folder / "shop.py", criterion, **{"jobs": 1} | options)
    assert analysis.errors == ()
    return analysis.render("pytest")


def called(tests):
    calls = (node.func for node in ast.walk(ast.parse(tests)) if isinstance(node, ast.Call))
    return [getattr(each, "id", None) or getattr(each, "attr", "") for each in calls]


def private_calls(tests):
    return {name for name in called(tests) if name.startswith("_")}


def definitions_calling(tests, name):
    functions = (it for it in ast.parse(tests).body if isinstance(it, ast.FunctionDef))
    return [text for text in map(ast.unparse, functions) if name in called(text)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write(folder, {"shop.py": SHOP})
    return folder, analyze(folder / "shop.py", jobs=1)


def test_only_what_no_caller_can_show_is_called_directly(shop):
    # In turn: out of its caller's reach, never called, only logged, and behind an unknown result.
    tests = shop[1].render("pytest")
    assert private_calls(tests) == {"_special", "_orphan", "_size", "_code"}
    assert "parametrize" not in "".join(definitions_calling(tests, "announce"))


def test_the_tests_pass_and_run_every_statement(shop):
    folder, analysis = shop
    write(folder, {"test_shop.py": analysis.render("pytest"), "conftest.py": TRACING})
    done = run_pytest(folder)
    assert done.returncode == 0, done.stdout
    functions = (it for it in ast.walk(ast.parse(SHOP)) if isinstance(it, ast.FunctionDef))
    inside = (node for function in functions for each in function.body for node in ast.walk(each))
    statements = {node.lineno for node in inside if isinstance(node, ast.stmt)}
    assert statements <= set(map(int, (folder / "lines").read_text().split()))


def test_a_goal_that_the_caller_meets_anyway_adds_no_test(shop):
    (test,) = definitions_calling(shop[1].render("pytest"), "gross")
    assert "parametrize" not in test


def test_the_report_is_that_of_the_function_itself(shop):
    folder, analysis = shop
    found = {each["name"]: each for each in analysis.to_dict()["functions"]}
    assert {goal["status"] for goal in found["_special"]["goals"]} == {"covered"}
    assert {tuple(case["inputs"]) for case in found["_rate"]["cases"]} == {("age", "member")}
    assert run("branch", folder / "shop.py", "--format", "json").stdout == analysis.render("json")


def test_batches_and_workers_change_nothing(shop, monkeypatch):
    folder, analysis = shop
    monkeypatch.setattr(batches, "BATCH_SIZE", 1)
    assert pytest_file(folder, SHOP, jobs=2) == analysis.render("pytest")


def test_an_edit_leaves_the_tests_of_other_functions(tmp_path):
    before, after = (
        pytest_file(tmp_path, text) for text in (RATE, RATE.replace("x > 100", "x >= 70"))
    )
    assert definitions_calling(before, "price") == definitions_calling(after, "price")
    assert definitions_calling(before, "spread") != definitions_calling(after, "spread")


@pytest.mark.parametrize("criterion", ["mcdc", "path", "boundary", "mutation"])
def test_other_criteria(tmp_path, criterion):
    """`_clamp` runs twice in a row, and a path is that of one of its calls."""
    assert private_calls(pytest_file(tmp_path, RATE, criterion)) == {"_special"}


def test_a_named_function_gets_tests_of_its_own_goals_alone(tmp_path):
    tests = pytest_file(tmp_path, RATE, functions="_rate")
    assert private_calls(tests) == set()
    assert "price" in called(tests)
    assert "spread" not in called(tests)
    assert "ValueError" in tests


def test_a_row_that_a_real_run_refutes_gives_way_to_the_direct_call(tmp_path):
    write(tmp_path, {"meddler.py": 'import sys\nvars(sys.modules["sh" + "op"])["a" + "bs"] = str'})
    patched = "import meddler\n" + RATE.replace("_clamp(a) - 3 * _clamp(b)", "abs(_clamp(a))")
    tests = pytest_file(tmp_path, patched, run=True, functions=["_clamp", "_rate"])
    assert private_calls(tests) == {"_clamp"}


def test_a_lost_worker_costs_other_functions_nothing(tmp_path, monkeypatch):
    def designed(language, source, function, *rest):
        return os._exit(1) if function.name == "spread" else real(language, source, function, *rest)

    real, whole = callers.designed, pytest_file(tmp_path, RATE)
    monkeypatch.setattr(callers, "designed", designed)
    analysis = analyze(tmp_path / "shop.py", jobs=1)
    tests = analysis.render("pytest")
    assert len(analysis.errors) == 1
    assert private_calls(tests) == {"_special", "_clamp"}
    assert definitions_calling(tests, "price") == definitions_calling(whole, "price")


JAVA = """
import java.util.*;
public class Shop {
    private final int stock;
    private Shop(int stock) {
        if (stock < 0) throw new IllegalArgumentException("negative");
        this.stock = stock;
    }
    public static Shop of(int stock) { return new Shop(stock); }
    public int price(int age) { return 3 * rate(age); }
    private int rate(int age) {
        if (age < 18 && stock > 5) return 50;
        return age == 777 ? special(age) : 100;
    }
    private static int special(int age) { return age > 1000 ? 1 : 2; }
    public long longNames(List<String> names) {
        return names.stream().filter(this::isLong).count();
    }
    private boolean isLong(String name) { return name.length() > 3; }
    public static int half(int n) { return new Halver().of(n); }
    private static class Halver {
        int of(int n) { return n % 2 == 0 ? n / 2 : -1; }
    }
}
"""


@needs_junit
def test_java_needs_reflection_only_for_what_no_caller_reaches(tmp_path):
    write(tmp_path, {"Shop.java": JAVA})
    files = analyze(tmp_path / "Shop.java", "mcdc").render("junit")
    (tests,) = files.values()
    assert re.findall(r'invoke\([\w.]+, "(\w+)"', tests) == ["special"]
    assert "construct(" not in tests
    assert not re.search(r"longNames\w*(True|False)\(", tests), "named for what `isLong` returns"
    results = run_junit(files, [tmp_path / "Shop.java"], tmp_path)
    assert results["passed"]
    assert (results["failed"], results["disabled"]) == ([], [])


def test_a_constructor_that_gets_no_test_stands_in_for_none(tmp_path):
    source = """class Box {
        int size = initial();
        Box() {}
        private static int initial() { return Math.max(3, 4); }
    }"""
    write(tmp_path, {"Box.java": source})
    assert '"initial"' in "".join(analyze(tmp_path / "Box.java").render("junit").values())


def test_a_caller_that_fails_afterwards_does_not_stand_in(tmp_path):
    source = """
def _sign(n: int) -> str:
    return "minus" if n < 0 else "plus"

def label(n: int) -> str:
    try:
        word = _sign(n)
        return word + str(int("1" if n < 0 else "one"))
    except ValueError:
        raise KeyError(n) from None
"""
    assert private_calls(pytest_file(tmp_path, source)) == {"_sign"}
