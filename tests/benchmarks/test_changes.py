"""The changes that benchmarks/changes makes, and how it judges a witness and a report."""

import importlib
import itertools
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SOURCE = '''
"""Prices."""

import functools


@functools.cache
def rate(kind, reduced=False):
    if kind == "book" or reduced:
        return divmod(17, 2)[0]
    else:
        return 10


def total(prices, kind, seen):
    amount = 0
    for price in prices:
        if price > 100 and kind.startswith("b"):
            seen.append(price)
            amount += price * 2
    if amount < 0: return rate(kind)
    if not prices:
        raise KeyError(kind)
    return amount + rate(kind)
'''


@pytest.fixture(scope="module")
def benchmark():
    """Its modules have plain names, which are taken only while these tests run."""
    names = ["edits", "python_bugs", "python_refactorings", "replaying", "runtimes", "scoring"]
    with pytest.MonkeyPatch.context() as patch:
        for folder in BENCHMARKS, BENCHMARKS / "changes":
            patch.syspath_prepend(folder)
        yield SimpleNamespace(**{name: importlib.import_module(name) for name in names})
    for name, module in list(sys.modules.items()):
        if Path(vars(module).get("__file__") or "").is_relative_to(BENCHMARKS):
            del sys.modules[name]


def behaviour(source):
    module = {"__name__": "prices"}
    exec(source, module)
    found = []
    for prices, kind in itertools.product([(), (100,), (101, 5, 300)], ["book", "bag", "cab"]):
        seen = []
        try:
            found.append((module["total"](prices, kind, seen), seen))
        except Exception as error:
            found.append(repr(error))
    return found


def test_each_refactoring_keeps_the_behaviour(benchmark):
    sites = list(benchmark.python_refactorings.sites(SOURCE))
    assert {it.kind for it in sites} == set(benchmark.edits.REFACTORINGS)
    for site in sites:
        refactored = benchmark.edits.edited(SOURCE, site.edits)
        assert refactored != SOURCE
        assert behaviour(refactored) == behaviour(SOURCE), refactored


def test_each_kind_of_bug_can_change_the_behaviour(benchmark):
    changing = {
        site.kind
        for site in benchmark.python_bugs.sites(SOURCE)
        if behaviour(benchmark.edits.edited(SOURCE, site.edits)) != behaviour(SOURCE)
    }
    assert changing == set(benchmark.edits.BUGS)


@pytest.mark.parametrize(
    ("old_test", "new_test", "expected"),
    [
        (("passed", "failed"), ("failed", "passed"), "both"),
        (("passed", "failed"), ("passed", "passed"), "one"),
        (("passed", "passed"), ("passed", "passed"), "wrong"),
        (("passed", "skipped"), ("skipped", "passed"), "wrong"),
        (("failed", "failed"), ("failed", "passed"), "wrong"),
        (("skipped", "skipped"), ("failed", "failed"), "wrong"),
        (("skipped", "failed"), ("failed", "passed"), "skipped"),
    ],
)
def test_a_witness_is_judged_by_its_tests_on_the_old_and_the_new_version(
    benchmark, old_test, new_test, expected
):
    runs = itertools.product(("old", "new"), repeat=2)
    outcomes = map(benchmark.runtimes.Outcome, old_test + new_test)
    assert benchmark.replaying.judged(dict(zip(runs, outcomes, strict=True)))[0] == expected


@pytest.mark.parametrize(
    ("kind", "reported", "faults"),
    [
        ("off-by-one", [("changed", "differs"), ("caller", "same")], []),
        ("off-by-one", [("changed", "unknown"), ("caller", "same")], []),
        ("off-by-one", [("changed", "same"), ("caller", "differs")], ["called the same"]),
        ("off-by-one", [], ["not reported"]),
        ("changed-default", [("caller", "same")], ["called the same"]),
        ("removed-decorator", [("changed", "same")], ["called the same"]),
        ("invert-if", [("changed", "same")], []),
        (
            "invert-if",
            [("changed", "same"), ("caller", "differs")],
            ["a witness, though the behaviour is the same"],
        ),
    ],
)
def test_a_wrong_verdict_is_a_fault(benchmark, kind, reported, faults):
    changes = ({"kind": why, "behaviour": verdict, "summary": ""} for why, verdict in reported)
    functions = [{"file": "a.py", "line": 1, "name": "f", "change": it} for it in changes]
    data = {"functions": functions, "diff": {"declarations": [], "other_code": []}}
    review = benchmark.scoring.Review(object(), data, "", 1.0, 5)
    change = benchmark.edits.Change("name", "application", kind, "f", {}, {})
    assert benchmark.scoring.judge("python", change, review, []).faults == faults
