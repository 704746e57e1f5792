"""What the options and the environment change about the stubs of a service's rows."""

import sys
import venv

from support.command import run_json, write
from support.services import assert_all_pass, assert_has, copy, generate, of

SHOP = """
from prices import Rates

class Ledger:
    def fee(self, cents: int) -> int:
        return cents // 10

def is_dear(ledger: Ledger, cents: int) -> bool:
    return True if ledger.fee(cents) > 5 else False

def is_taxed(rates: Rates, cents: int) -> bool:
    return True if rates.tax(cents) > 5 else False
"""
PRICES = """
class RateService:
    def tax(self, cents: int) -> int:
        return cents // 5

Rates = RateService
"""


def _goals(report):
    return [goal["status"] for function in report["functions"] for goal in function["goals"]]


def _cases(report):
    return [case for function in report["functions"] for case in function["cases"]]


def test_mock_and_real_overrule_which_classes_are_mocked(tmp_path, monkeypatch):
    write(tmp_path, {"shop.py": SHOP, "prices.py": PRICES})
    monkeypatch.chdir(tmp_path)
    usual = generate("shop.py")
    assert "mock" not in of(usual, "is_dear")
    assert_has(of(usual, "is_taxed"), "mock.create_autospec(RateService, instance=True)")
    chosen = generate("shop.py", "--mock", "Ledger", "--real", "prices.RateService")
    assert_has(of(chosen, "is_dear"), "mock.create_autospec(Ledger, instance=True)")
    assert "mock" not in of(chosen, "is_taxed")
    assert_all_pass(tmp_path)


def test_no_stubs_leaves_only_the_rows_that_need_none(tmp_path, monkeypatch):
    copy(tmp_path, monkeypatch)
    chosen = "--function", "OrderService.pay", "--function", "parse_line"
    report = run_json("branch", "orders/service.py", *chosen, "--jobs", 1, "--no-stubs")
    pay, parse = report["functions"]
    assert {goal["status"] for goal in pay["goals"]} == {"unknown"}
    assert {goal["status"] for goal in parse["goals"]} == {"covered"}
    assert [case["given"] for case in _cases(report) if case["given"]] == []


def test_rows_come_where_no_package_is_installed(tmp_path, monkeypatch):
    copy(tmp_path, monkeypatch)
    venv.create(tmp_path / "empty", symlinks=True)
    options = "--function", "pay", "--jobs", 1, "--python", tmp_path / "empty"
    report = run_json("branch", "orders/api.py", *options)
    assert set(_goals(report)) == {"covered"}
    assert {case["expected"]["kind"] for case in _cases(report)} == {"raises", "returns"}


def test_a_mock_has_the_signatures_of_an_installed_class(tmp_path, monkeypatch):
    project = copy(tmp_path, monkeypatch)
    options = "--function", "OrderRepository.save", "--python", sys.executable
    tests = generate("orders/repository.py", *options)
    assert_has(of(tests, "save"), "mock.create_autospec(Session, instance=True)")
    assert_all_pass(project)


def test_a_real_run_confirms_a_handler_without_the_calls_of_its_factory(tmp_path, monkeypatch):
    source = """
def handler_for(audit):
    audit.record("made")
    def handle(n: int):
        audit.record(n)
        return n + 1
    return handle
"""
    write(tmp_path, {"made.py": source})
    monkeypatch.chdir(tmp_path)
    for options in ([], ["--run"]):
        handler = of(generate("made.py", *options), "handle")
        assert "call_args_list[1:]" in handler and '"made"' not in handler
    assert_all_pass(tmp_path)
