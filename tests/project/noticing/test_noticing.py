"""`audit --diff -- COMMAND`: whether the tests notice each change, as the real runtime has it."""

import json
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from covanalyze.criteria.options import Options
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.noticing.verdicts import compare_versions, review
from covanalyze.runtime.reverting import judging
from support.command import git, run, write
from support.junit import needs_junit
from support.mutants import PYTEST, junit_command
from support.running import tree

SCRIPT = sys.executable, "-S", "check.py"
SHOP = """
import functools

FREE_FROM = 50

def login_required(view):
    @functools.wraps(view)
    def inner(user):
        if not user:
            raise PermissionError
        return view(user)
    return inner

@login_required
def admin(user: str) -> str:
    return "secret"

def fee(age: int) -> int:
    if age < 18:
        return 0
    if age > 65:
        return 300
    return 500

def shipping(total: int) -> int:
    return 0 if total >= FREE_FROM else 5

def page(n: int, size: int = 20) -> int:
    return n * size

def rank(n: int, vip: bool) -> str:
    return "plain"
"""
CHANGES = {
    "@login_required\n": "",
    "< 18": "< 16",
    "300": "250",
    "= 50": "= 75",
    "= 20": "= 50",
    '    return "plain"': '    if vip:\n        if n > 3:\n            return "gold"\n'
    '        return "silver"\n    return "plain"',
}
TESTS = """
from shop import *

def test_admin(): assert admin("me") == "secret"
def test_child(): assert fee(5) == 0
def test_senior(): assert fee(70) == 250
def test_shipping(): assert shipping(60) == 5
def test_page(): assert page(2, 10) == 20
def test_gold(): assert rank(9, True) == "gold"
"""
FEE = "def fee(age: int) -> int:\n    return 0 if age < 18 else 500\n"


def change(folder, name, old, changes, others):
    """Commits the old text, and leaves the new one in the working tree."""
    write(folder, {name: old, "pytest.ini": "[pytest]\npythonpath = ."})
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    for before, after in changes.items():
        assert before in old
        old = old.replace(before, after)
    write(folder, {name: old, **others})


def audit(*arguments, command=PYTEST, status=0):
    result = run("audit", *arguments, "--diff", "HEAD", "--jobs", 1, "--", *command)
    assert result.exit_code == status, result.stderr
    return result


def judged(command, source="fees.py"):
    """The findings on the differences, without the rest of the audit."""
    scope = AnalysisScope((Path(source),), diff="HEAD", jobs=1)
    report = compare_versions(scope, Options("branch"), None)
    return {it.finding for it in review(scope, report, command, 600, lambda *_: None).differences}


@pytest.fixture(autouse=True, scope="module")
def no_plugins():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def shop(tmp_path_factory, no_plugins):
    folder = tmp_path_factory.mktemp("shop")
    change(folder, "shop.py", SHOP, CHANGES, {"test_shop.py": TESTS})
    before = tree(folder)
    with chdir(folder):
        found = json.loads(audit("branch", "shop.py", "--format", "json").stdout)["noticing"]
    assert tree(folder) == before
    return found


def verdicts(entries, name, where=lambda entry: True):
    own = (it for it in entries if it["name"] == name and where(it))
    return {(it["verdict"], *(test.partition("::")[2] for test in it["tests"])) for it in own}


def test_of_two_changes_in_a_function_only_the_one_that_fails_a_test_is_noticed(shop):
    def is_senior(entry):
        return int(entry["inputs"]["age"]) > 65

    differences = shop["differences"]
    assert verdicts(differences, "fee", is_senior) == {("noticed", "test_senior")}
    assert verdicts(differences, "fee", lambda it: not is_senior(it)) == {("not noticed",)}


def test_a_test_notices_only_the_branch_of_a_new_block_that_it_takes(shop):
    for result, expected in ("gold", ("noticed", "test_gold")), ("silver", ("not noticed",)):
        found = verdicts(shop["differences"], "rank", lambda it: result in it["summary"])  # noqa: B023
        assert found == {expected}


def test_constants_defaults_and_decorators_are_put_back_too(shop):
    differences, declarations = shop["differences"], shop["declarations"]
    assert verdicts(differences, "shipping") == {("noticed", "test_shipping")}
    assert verdicts(declarations, "FREE_FROM") == {("noticed", "test_shipping")}
    for name in "page", "admin":  # a test runs each, and passes either way
        assert verdicts(differences, name) == verdicts(declarations, name) == {("not noticed",)}


def test_just_the_differences_that_go_unnoticed_have_a_test_to_paste(shop):
    for each in shop["differences"]:
        is_offered = f"def test_{each['name']}" in (each["test_to_add"] or "")
        assert is_offered == (each["verdict"] == "not noticed")


def test_the_pasted_test_notices_and_the_gate_then_passes(folder):
    test = "from fees import fee\ndef test_fee(): assert (fee(5), fee(30)) == (0, 500)"
    change(folder, "fees.py", FEE, {"18": "16"}, {"test_fees.py": test})
    gate = "branch", "fees.py", "--fail-on", "unnoticed"
    before = audit(*gate, status=1)
    assert "fees.py:1: unnoticed: fee(" in before.stderr
    screen, _, rest = before.stdout.partition("<details><summary>Tests to paste")
    assert screen.startswith("# Changes") and "**no test notices**" in screen
    write(folder, {"test_pasted.py": rest.split("```python\n")[1].partition("```")[0]})
    assert "noticed by `test_fee_" in audit(*gate).stdout


def test_mutation_writes_the_test_also_for_a_function_with_no_changed_line(folder):
    source = "ADULT = 18\n" + FEE.replace("18", "ADULT")
    change(folder, "fees.py", source, {"18": "16"}, {"check.py": "import fees; fees.fee(5)"})
    said = audit("mutation", "fees.py", "--lang", "ja", command=SCRIPT).stdout
    assert "どのテストも検出しません" in said and "<summary>貼り付け用のテスト" in said
    assert "<pre>" in audit("mutation", "fees.py", "--format", "html", command=SCRIPT).stdout
    audit("mutation", "fees.py", "-o", "test_more.py", command=SCRIPT)
    script = "import test_more as t; [f() for name, f in vars(t).items() if name[:5] == 'test_']"
    assert {it.verdict for it in judged((sys.executable, "-c", script))} == {"noticed"}


def test_a_test_notices_through_a_cache_and_an_editable_install(folder, monkeypatch):
    tests = (
        "import functools, fees\nfee = functools.cache(fees.fee)\n"
        "def test_first(): fee(17)\ndef test_second(): assert fee(17) == 500\n"
    )
    change(folder, "src/fees.py", FEE, {"18": "16"}, {"test_fees.py": tests})
    write(folder, {"conftest.py": f"import sys; sys.path.append({str(folder / 'src')!r})"})
    [finding] = judged(PYTEST, "src/fees.py")
    assert finding.tests == ("test_fees.py::test_second",)


def test_a_failing_test_casts_doubt_only_on_what_it_reaches(folder):
    tests = "from fees import *\ndef test_fee(): assert not fee(30)\ndef test_tax(): tax(1)"
    source = FEE + "def tax(n: int) -> int:\n    return n * 8\n"
    change(folder, "fees.py", source, {"18": "16", "* 8": "* 9"}, {"test_fees.py": tests})
    found = {it[:3] for it in judged(PYTEST)}
    assert found == {("unknown", ("test_fees.py::test_fee",), "failing"), ("not noticed", (), None)}


@pytest.mark.parametrize(
    ("doubt", "changes", "check"),
    [
        ("failing", {"18": "16"}, "assert False"),
        ("late", {"18": "16"}, "while not fee(17): __import__('time').sleep(1)"),
        ("flaky", {"18": "16"}, "log.write('x'); assert log.tell() % 2"),
        ("signature", {"age": "years", "18": "16"}, "assert fee(years=17)"),
    ],
)
def test_what_the_tests_cannot_show_is_not_known(folder, monkeypatch, doubt, changes, check):
    if doubt == "late":
        monkeypatch.setattr(judging, "_SPARE_SECONDS", 0)
    log = folder.with_name(f"{folder.name}.log")
    script = f"from fees import fee\nlog = open({str(log)!r}, 'a')\n{check}"
    change(folder, "fees.py", FEE, changes, {"check.py": script})
    assert {(it.verdict, it.doubt) for it in judged(SCRIPT)} == {("unknown", doubt)}


def test_the_gate_is_refused_where_it_would_do_nothing(folder):
    write(folder, {"fees.py": FEE})
    for command in ["branch", "fees.py"], ["audit", "branch", "fees.py", "--", *SCRIPT]:
        result = run(*command[:3], "--fail-on", "unnoticed", *command[3:])
        assert result.exit_code == 2 and "is for audit" in result.stderr


FEES = """
public class Fees {
    private final int base;
    public Fees() { this(500); }
    public Fees(int base) { this.base = base; }
    public int fee(int age) {
        if (age < 18) return 0;
        return base;
    }
}
"""


@needs_junit
def test_the_written_junit_test_passes_on_the_new_code_and_fails_on_the_old(folder):
    change(folder, "src/Fees.java", FEES, {"18": "16"}, {"check.py": ""})
    audit("statement", "src", "--format", "junit", "-o", "tests", command=SCRIPT)
    [finding] = judged(junit_command("src/*.java", "tests/*.java"), "src")
    assert finding.verdict == "noticed"
    assert all(test.startswith("FeesStatementAuditTest#fee") for test in finding.tests)
    assert finding.tests


def test_java_that_does_not_compile_is_not_noticed_by_that(folder):
    check = "import sys; '18' in open('Fees.java').read() and sys.exit('Fees.java:7: error: no')"
    change(folder, "Fees.java", FEES, {"18": "16"}, {"check.py": check})
    assert {it.doubt for it in judged(SCRIPT, "Fees.java")} == {"misfit"}
