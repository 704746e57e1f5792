"""Each witness is a pair of tests. The real runtime must pass each on its own version alone."""

import re
from dataclasses import replace

import pytest

from covanalyze.criteria.options import Options
from covanalyze.project.analysis import analyze
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.render.test_code import junit_files, pytest_file
from covanalyze.suite.results import Table
from support.command import git, write
from support.generated import run_pytest
from support.junit import needs_junit, run_junit
from support.verdicts import read

PYTHON = """\
import os
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

FREE_FROM = Decimal("50.00")
SEEN = 0

class Declined(Exception):
    pass

@dataclass
class Order:
    cents: int
    status: str = "new"

class Store(Protocol):
    def get(self, key: int) -> Order | None: ...
    def add(self, order: Order) -> None: ...
    def commit(self) -> None: ...
    def flush(self) -> None: ...
    def refund(self, source: str, target: str, cents: int) -> None: ...
    def is_open(self) -> bool: ...

class Shop:
    def __init__(self, store: Store):
        self.store = store

    def cancel(self, key: int, source: str, target: str, fee: int = 20):
        if (order := self.store.get(key)) is None:
            raise LookupError("no order")
        try:
            self.store.refund(source, target, order.cents * 100)
        except Declined:
            return -1
        order.status = "cancelled"
        self.store.add(order)
        self.store.commit()
        self.on_cancelled(order, key)
        return order.cents - fee

    def on_cancelled(self, order, key):
        pass

def shipping(subtotal: Decimal) -> Decimal:
    return Decimal("0") if subtotal >= FREE_FROM else Decimal("4.90")

def note(seen: list[Order], order: Order):
    if seen:
        seen.append(order)

def tidy(name: str):
    global SEEN
    SEEN += 1
    os.remove(name)
    print("removed")
"""
PYTHON_CHANGES = {
    "swapped": ("refund(source, target,", "refund(target, source,"),
    "factor": ("cents * 100", "cents"),
    "method": ("store.commit()", "store.flush()"),
    "dropped": ("self.store.add(order)", "pass"),
    "added": ("self.store.commit()", "self.store.commit(); self.store.flush()"),
    "asked": ("self.store.commit()", "self.store.commit(); _ = self.store.is_open()"),
    "order": (
        "store.add(order)\n        self.store.commit()",
        "store.commit(); self.store.add(order)",
    ),
    "write": ('order.status = "cancelled"', "pass"),
    "default": ("fee: int = 20", "fee: int = 50"),
    "handler": ("except Declined", "except KeyError"),
    "subclass": ("raise LookupError", "raise IndexError"),
    "hook": ("self.on_cancelled(order, key)", "self.on_cancelled(key, order)"),
    "items": ("seen.append(order)", "pass"),
    "message": ("no order", "no such order"),
    "constant": ('"50.00"', '"75.00"'),
    "printed": ('"removed"', '"deleted"'),
    "counter": ("SEEN += 1", "SEEN += 2"),
    "patched": ("os.remove(name)", "os.remove(name + '.tmp')"),
    "parameter": (
        "(name: str):\n    global SEEN",
        "(name: str, twice: bool = False):\n    print(twice)\n    global SEEN",
    ),
}
JAVA = """\
package PACKAGE;

import java.util.List;

public class Shop {
    public static class Declined extends RuntimeException {}

    public static class Order {
        private int cents;
        private String status;
        public int getCents() { return cents; }
        public void setCents(int cents) { this.cents = cents; }
        public String getStatus() { return status; }
        public void setStatus(String status) { this.status = status; }
    }

    public interface Store {
        Order load(long key);
        List<String> shipped(long id);
        void add(Order order);
        void commit();
        void flush();
        void refund(String source, String target, int cents);
    }

    private final Store store;
    private int limit = 10;

    public Shop(Store store) { this.store = store; }

    public int cancel(long key, String source, String target) {
        Order order = store.load(key);
        if (order == null) throw new IllegalStateException("no order");
        try {
            store.refund(source, target, order.getCents() * 100);
        } catch (Declined e) {
            return -1;
        }
        order.setStatus("cancelled");
        store.add(order); store.commit();
        return order.getCents();
    }

    public String rank(long id) { return store.shipped(id).size() >= 1 ? "SILVER" : "REGULAR"; }

    public void reopen(Order done) { done.setStatus(null); }

    public boolean isDuplicate(java.sql.Statement insert) {
        try {
            insert.executeBatch();
        } catch (java.sql.SQLException e) {
            return "23505".equals(e.getSQLState());
        }
        return false;
    }

    public int room(int used) { return limit - used; }
}
"""
JAVA_CHANGES = {
    "swapped": ("refund(source, target,", "refund(target, source,"),
    "factor": (" * 100", ""),
    "method": ("store.commit()", "store.flush()"),
    "added": ("store.commit();", "store.commit(); store.flush();"),
    "order": ("store.add(order); store.commit();", "store.commit(); store.add(order);"),
    "repeated": ("store.add(order); store.commit();", "store.commit(); store.add(order);"),
    "write": ('order.setStatus("cancelled");', ""),
    "handler": ("(Declined", "(IllegalArgumentException"),
    "cleared": ("done.setStatus(null);", ""),
    "state": ('"23505"', '"23503"'),
    "subclass": ("new IllegalStateException", "new java.util.concurrent.CancellationException"),
    "size": (">= 1", ">= 2"),
    "initial": ("limit = 10", "limit = 11"),
}


def analysed(folder, old, new):
    write(folder, old)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "old")
    write(folder, new)
    scope = AnalysisScope((folder,), diff="HEAD", jobs=1)
    report = analyze(scope, Options(timeout=30, scripts=True))
    assert report.errors == ()
    return report


def witness_reports(report, version):
    """For each file: a report whose one test is that version's half of its first witness."""
    found = {}
    for function in report.functions:
        comparison = function.change.comparison
        for difference in comparison.differences[:1] if comparison else ():
            case = replace(difference.cases[version], steps=(), statements=frozenset())
            one = replace(function, tables=(Table("branch", (case,), (), 0),), through_callers=None)
            found.setdefault(function.module, replace(report, functions=(one,)))
    return found


def changed(source, old, new):
    assert source.count(old) == 1
    return source.replace(old, new)


def test_python_witnesses_replay_on_both_versions(tmp_path):
    old = {f"shop_{name}.py": PYTHON for name in PYTHON_CHANGES}
    new = {f"shop_{name}.py": changed(PYTHON, *edit) for name, edit in PYTHON_CHANGES.items()}
    report = analysed(tmp_path, old, new)
    for version, word in enumerate(("old", "new")):
        found = witness_reports(report, version)
        assert {f"{name}.py" for name in found} == old.keys()
        write(tmp_path, {f"test_{word}_{k}.py": pytest_file.render(it) for k, it in found.items()})
    for files, own, other in (new, "new", "old"), (old, "old", "new"):
        write(tmp_path, files)
        output = run_pytest(tmp_path, "-rA", "--tb=line").stdout
        states = set(re.findall(r"^(PASSED|FAILED) test_(old|new)_(\w+\.py)", output, re.MULTILINE))
        expected = {("PASSED", own), ("FAILED", other)}
        assert states == {(*each, name) for each in expected for name in old}, output


@needs_junit
def test_java_witnesses_replay_on_both_versions(tmp_path):
    old = {f"{name}/Shop.java": JAVA.replace("PACKAGE", name) for name in JAVA_CHANGES}
    key = "repeated/Shop.java"
    old[key] = changed(old[key], "order.setStatus(", "store.add(order); order.setStatus(")
    new = {
        key: changed(old[key], *edit) for key, edit in zip(old, JAVA_CHANGES.values(), strict=True)
    }
    sources = tmp_path / "src"
    report = analysed(sources, old, new)
    tests = {}
    for version, word in enumerate(("Old", "New")):
        for name, one in witness_reports(report, version).items():
            (text,) = junit_files.render(one).values()
            tests[f"{name}/{word}Test.java"] = re.sub(r"\bShop\w*Test\b", f"{word}Test", text)
    assert len(tests) == 2 * len(old)
    for files, other in (new, "Old"), (old, "New"):
        write(sources, files)
        results = run_junit(tests, [sources / name for name in files], tmp_path / other)
        failed = [re.search(r"class:(\w+\.\w+)", line)[1] for line in results["failed"]]
        assert sorted(failed) == sorted(f"{name}.{other}Test" for name in JAVA_CHANGES)
        assert len(results["passed"]) == len(old)


LOOK_ALIKES = {
    "parameter.py": (
        "def pay(bank, n: int):\n    bank.send(n)\n    return bank.balance\n",
        "def pay(ledger, n: int):\n    ledger.send(n)\n    return ledger.balance\n",
    ),
    "key.py": (
        "def port(config):\n    return [config.get('port'), config.get('host')]\n",
        "def port(config):\n    return [config.get(each) for each in ('po' + 'rt', 'ho' + 'st')]\n",
    ),
    "imported.py": (
        "import os\ndef tidy(name: str):\n    if os.path.exists(name):\n        os.remove(name)\n",
        "from os import remove\nfrom os.path import exists\n"
        "def tidy(name: str):\n    if exists(name):\n        remove(name)\n",
    ),
    "installed.py": (
        "import requests\ndef load(url: str):\n    return requests.get(url).json()\n",
        "from requests import get\ndef load(url: str):\n    return get(url).json()\n",
    ),
    "callback.py": (
        "def done(): pass\ndef start(bus, n: int):\n    bus.on(done)\n    return not n\n",
        "def done(): pass\ndef start(bus, n: int):\n    bus.on(done)\n    return n * n == 0\n",
    ),
    "keyword.py": (
        "from typing import Protocol\nclass Bank(Protocol):\n    def send(self, to, n): ...\n"
        "def pay(bank: Bank, to: str, n: int):\n    bank.send(to, n)\n",
        "from typing import Protocol\nclass Bank(Protocol):\n    def send(self, to, n): ...\n"
        "def pay(bank: Bank, to: str, n: int):\n    bank.send(n=n, to=to)\n",
    ),
    "Renamed.java": (
        "public class Renamed { public interface Bank { int send(Class<?> kind, int n); }\n"
        "  public int pay(Bank bank, int n) { return bank.send(Renamed.class, n) << 1; } }",
        "public class Renamed { public interface Bank { int send(Class<?> kind, int n); }\n"
        "  public int pay(Bank ledger, int m) { return ledger.send(Renamed.class, m) * 2; } }",
    ),
}


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    old, new = ({name: pair[at] for name, pair in LOOK_ALIKES.items()} for at in (0, 1))
    return analysed(tmp_path_factory.mktemp("alike"), old, new).functions


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_the_same_calls_under_other_names_are_no_difference(look_alikes, name):
    (comparison,) = (it.change.comparison for it in look_alikes if it.file.endswith(name))
    assert [(it.old, it.new) for it in comparison.differences] == []
    assert comparison.verdict == "same" or comparison.cause.code == "search"


DEEP = """\
from typing import Protocol

class Mailer(Protocol):
    def send(self, to: str, cents: int) -> None: ...

def _rate(code: str, items: int) -> int:
    if code.startswith("VIP-") and items * 7 == 861:
        return 30
    return 5

def bill(mailer: Mailer, to: str, code: str, items: int) -> None:
    mailer.send(to, _rate(code, items + 2))
"""


def test_a_caller_is_led_to_the_branch_that_has_changed_in_its_helper(tmp_path):
    report = analysed(tmp_path, {"m.py": DEEP}, {"m.py": changed(DEEP, "30", "3")})
    (bill,) = (each for each in report.functions if each.name == "bill")
    (difference,) = bill.change.comparison.differences
    assert difference.inputs["items"] == "121"
    assert (difference.old.calls[0][-5:], difference.new.calls[0][-4:]) == (", 30)", ", 3)")


def test_a_refactoring_beside_another_change_is_said_to_make_the_same_calls(tmp_path):
    old = {
        "a.py": "def pay(bank, n: int):\n    if n > 0:\n        bank.send(n)\n",
        "b.py": "class Post:\n    def send(self, n: int):\n        return n\n",
    }
    new = {
        "a.py": changed(old["a.py"], "n > 0:\n        ", "n <= 0:\n        return\n    "),
        "b.py": changed(old["b.py"], "return n", "return -n"),
    }
    found = {it.name: it.change.comparison for it in analysed(tmp_path, old, new).functions}
    assert found["Post.send"].verdict == "differs"
    assert (found["pay"].verdict, found["pay"].cause.code) == ("unknown", "same_calls")


def test_an_object_from_a_static_factory_keeps_its_declared_class(tmp_path):
    """Its test would not compile with the class that the object turns out to have."""
    (tmp_path / "Rule.java").write_text(
        "public abstract class Rule { static class Always extends Rule {}"
        " public static Rule always() { return new Always(); } static void f(Rule rule) {} }"
    )
    language, source = read(tmp_path / "Rule.java")
    (function,) = (each for each in source.functions if each.name == "Rule.f")
    carried = language.parse_typed(function, function.parameters[0].type, "Rule.always()")
    assert carried.type.name == "Rule"
