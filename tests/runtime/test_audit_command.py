"""`audit -- COMMAND`."""

import json
import sys
import zlib

import pytest

from support.command import run, write
from support.running import FIXTURES, by_name, needs_jdk, tree

RULES = """
class Order:
    def __init__(self, total: int):
        self.total = total

    def is_free(self, member: bool, name: str | None):
        if member and self.total > 100 or name is not None and name.startswith("vip"):
            return True
        return False

def do_something(x: int, y: int):
    if x % 5 == 0 and 0 < y:
        print("first")
    if x % 3 == 0 or y % 2 == 0:
        print("second")

def calc_a(a: int):
    if a > 0:
        a -= 5
    if a > 0:
        a += 5
    return a

def count_down(n: int):
    while n > 0:
        n -= 1
    return n
"""
CALLS = """
from rules import *
open("left-behind.txt", "w")
do_something(15, -1), do_something(8, 2), calc_a(100), calc_a(-100), Order(500).is_free(False, None)
count_down(0), count_down(2), count_down(50_000)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"rules.py": RULES, "calls.py": CALLS})
    return tmp_path


def audit(*arguments, command=(sys.executable, "calls.py"), status=0):
    result = run("audit", *arguments, "--format", "json", "--", *command)
    assert result.exit_code == status, result.stderr
    return by_name(json.loads(result.stdout))


def covered(function):
    return [goal["label"] for goal in function["goals"] if goal["tested"]]


def test_skipped_conditions_are_read_as_in_a_static_row_and_the_tree_is_untouched(folder):
    before = tree(folder)
    found = audit("condition", "rules.py")
    assert found["do_something"]["coverage"]["raw"] == 100
    # `name.startswith` has no value where `name` is None.
    assert covered(found["is_free"]) == ["member: F", "self.total > 100: T", "name is not None: F"]
    assert tree(folder) == before
    found = audit("condition", "rules.py", "--conditions", "evaluated")
    assert found["do_something"]["coverage"]["tested"] == 6


def test_skipped_conditions_can_read_library_values_and_captured_variables(folder):
    source = """
from datetime import date
from decimal import Decimal
def due(paid, day, amount, part, limit):
    return paid or day < date(2020, 1, 1) or amount > Decimal(5) or part.start < 0 < limit or (
        lambda: limit)
due(True, date(2019, 5, 5), Decimal("4.5"), slice(-1, None), 0)
"""
    write(folder, {"bills.py": source})
    command = sys.executable, "-c", "import bills"
    found = audit("condition", "bills.py", "--timeout", "0.5", command=command)
    assert "".join(label[-1] for label in covered(found["due"])) == "TTFTFT"


def test_paths_count_iterations_and_set_the_infeasible_aside():
    found = audit("path", "rules.py", "--function", "calc_a", "--function", "count_down")
    assert found["calc_a"]["coverage"]["adjusted"] == 66.6
    assert [0 < int(case["inputs"]["a"]) <= 5 for case in found["calc_a"]["cases"]] == [True]
    assert [case["inputs"] for case in found["count_down"]["cases"]] == [{"n": "1"}]


@pytest.mark.parametrize("criterion", ["mcdc", "boundary"])
def test_the_suggested_rows_close_the_gap(folder, criterion):
    options = criterion, "rules.py", "--fail-under", "100"
    result = run("audit", *options, "-o", "test_more.py", "--", sys.executable, "calls.py")
    assert result.exit_code == 1
    both = "import calls, pytest; raise SystemExit(pytest.main(['-q', 'test_more.py']))"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        found = audit(*options, command=(sys.executable, "-c", both))
    assert [function["cases"] for function in found.values()] == [[]] * 5


def test_probes_take_no_truth_and_evaluate_no_operand_more_often(folder):
    source = """
def either(a, b, c): return (a and b) or c
def between(f): return f(1) < f(2) < f(3)
def compare(a, b): return a < b
def names(a, b=2): return dict(locals()) if a else None
def lazy(items): return (item for item in items if item)
def fails(a):
    if a:
        raise KeyError(a)
"""
    checks = """
import inspect, sys, traceback, odd
log = []
class Loud:
    def __init__(self, truth): self.truth = truth
    def __bool__(self): log.append(self); return self.truth
    def __lt__(self, other): return self
yes, no, last = Loud(True), Loud(False), Loud(True)
assert odd.either(yes, no, last) is last and odd.compare(no, yes) is no
assert log[0] is yes and not any(each is last for each in log) and len(log) <= 3
log.clear()
assert odd.between(lambda n: log.append(n) or n) is True and log == [1, 2, 3]
assert odd.names(1) == {"a": 1, "b": 2}
items = odd.lazy([0, 5])
assert list(items) == [5]
try:
    odd.fails(1)
except KeyError:
    assert traceback.extract_tb(sys.exc_info()[2])[-1].line == "raise KeyError(a)"
assert inspect.getsource(odd.compare) == "def compare(a, b): return a < b\\n"
"""
    write(folder, {"odd.py": source, "checks.py": checks})
    found = audit("branch", "odd.py", "--timeout", "1", command=(sys.executable, "checks.py"))
    assert found["fails"]["coverage"]["tested"] == 1


@pytest.mark.parametrize("argument", ["os.environ['MY_TOKEN']", "local.TOKEN", "'s3cr3t-k9'"])
def test_a_row_starts_from_a_tests_argument_only_if_that_is_public(argument, folder, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "s3cr3t-k9")
    checked = f"""import zlib
def allowed(token: str, level: int):
    if zlib.crc32(token.encode()) == {zlib.crc32(b"s3cr3t-k9")}:
        return "admin" if level > 5 else "user"
"""
    calls = f"import os, local, rules\nrules.allowed({argument}, 1)"
    private = {"local.py": "TOKEN = 's3cr3t-k9'", ".gitignore": "local.py"}
    write(folder, {"rules.py": checked, "calls.py": calls, **private})
    assert ("s3cr3t" in json.dumps(audit("branch", "rules.py"))) == ("s3cr3t" in argument)


def test_a_failing_or_missing_command(folder):
    failing = sys.executable, "-c", "import calls; raise SystemExit(4)"
    assert (
        audit("branch", "rules.py", command=failing, status=1)["calc_a"]["coverage"]["raw"] == 100
    )
    for command, message in (
        ([sys.executable, "-c", "raise SystemExit(4)"], "before it called any"),
        (["no-such-program"], "cannot run no-such-program"),
    ):
        result = run("audit", "branch", "rules.py", "--", *command)
        assert (result.exit_code, message in result.stderr) == (2, True)


def test_an_installed_copy_a_child_process_and_the_users_start_up_file(folder, monkeypatch):
    outside = folder / "site"
    write(outside, {"rules.py": RULES, "sitecustomize.py": "import builtins; builtins.OWN = 7"})
    write(folder, {"project/src/rules.py": RULES})
    monkeypatch.setenv("PYTHONPATH", str(outside))
    monkeypatch.chdir(folder / "project")
    child = "import subprocess, sys; subprocess.check_call([sys.executable, '-c', sys.argv[1]])"
    command = sys.executable, "-c", child, "import rules; rules.calc_a(OWN)"
    found = audit("branch", "src", "--function", "calc_a", command=command)
    assert found["calc_a"]["coverage"]["tested"] == 2


@needs_jdk
def test_java_is_built_by_the_users_own_command(folder):
    main = """public class Main {
    public static void main(String[] arguments) {
        if (Constructs.assignedWhenTrue(-1, 0) + Constructs.bindings(2) != -2) System.exit(1);
        if (new Constructs(50).above(0) || Constructs.labels(3) != 11) System.exit(1);
        Runtime.getRuntime().halt(0);
    }
}"""
    source = (FIXTURES / "Constructs.java").read_text("utf-8")
    write(folder, {"Constructs.java": source, "Main.java": main, "Math.java": "class Math {}"})
    before = tree(folder)
    build = "javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -Xlint:all,-fallthrough,-try -Werror"
    names = [f"--function={name}" for name in ("assignedWhenTrue", "bindings", "above", "labels")]
    command = "sh", "-c", f"{build} *.java && java Main"
    found = audit("cdc", "Constructs.java", *names, command=command)
    assert covered(found["above"])[-2:] == ["value != 0: F", "value > floor: F"]
    assert "number > 3: F" in covered(found["bindings"])
    assert covered(found["labels"]) == ["n: case 3"]
    assert tree(folder) == before


@needs_jdk
def test_java_records_filters_optionals_and_local_classes(folder):
    main = """public class Main {
    public static void main(String[] arguments) throws Exception {
        Lambdas.filters(java.util.List.of(new Lambdas.Line(3, false)), 0);
        Lambdas.demanded(java.util.Optional.empty(), true);
        Lambdas.classes(4, 9);
    }
}"""
    source = (FIXTURES / "Lambdas.java").read_text("utf-8")
    write(folder, {"Lambdas.java": source, "Main.java": main})
    build = "javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-overloads -Werror"
    names = [f"--function={name}" for name in ("filters", "demanded", "classes")]
    found = audit(
        "branch", "Lambdas.java", *names, command=("sh", "-c", f"{build} *.java && java Main")
    )
    assert covered(found["filters"])[1:] == ["small: T", "Line::food: F"]
    assert "name.isPresent(): F" in covered(found["demanded"])
    assert {"n == 4: T", "start > limit: F"} <= set(covered(found["classes"]))


SIGN = "def sign(n: int):\n    if n > 0:\n        return 1\n    return 0\n"
PYTEST = sys.executable, "-m", "pytest", "-q"


@pytest.mark.parametrize(
    ("arguments", "written", "tests"),
    [
        ("src -o tests/test_more.py", "project/tests/test_more.py", []),
        (". --exclude test_own.py -o tests/test_more.py", "project/tests/test_more.py", []),
        ("src --format pytest -o tests", "project/tests/test_sign_branch_audit.py", []),
        ("src -o linked/test_more.py", "outside/test_more.py", ["tests", "linked"]),
        ("src -o {0}/outside/test_more.py", "outside/test_more.py", ["tests", "{0}/outside"]),
    ],
)
def test_a_second_run_writes_the_same_tests(arguments, written, tests, folder, monkeypatch):
    own = "from sign import sign\ndef test_one():\n    assert sign(1) == 1\n"
    write(folder / "project", {"src/sign.py": SIGN, "tests/test_own.py": own, "setup.cfg": ""})
    (folder / "outside").mkdir()
    (folder / "project/linked").symlink_to(folder / "outside")
    monkeypatch.chdir(folder / "project")
    monkeypatch.setenv("PYTHONPATH", "src")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    words = ["audit", "branch", *arguments.split(), "--", *PYTEST, *tests]
    texts = []
    for _ in range(2):
        assert run(*(word.format(folder) for word in words)).exit_code == 0
        texts.append((folder / written).read_text())
    assert texts[0] == texts[1]
    assert "sign(0) == 0" in texts[0]


@pytest.mark.parametrize(
    "other",
    [
        "branch rules.py",
        "audit mcdc rules.py --cases cases.csv",
        "audit branch rules.py --cases cases.csv --function calc_a",
        "audit branch sign.py --cases signs.csv",
    ],
)
def test_an_audit_keeps_the_tests_of_another_command(other, folder):
    write(folder, {"cases.csv": "a\n1\n", "signs.csv": "n\n1\n", "sign.py": SIGN})
    assert run(*other.split(), "-o", "test_more.py").exit_code == 0
    before = tree(folder)
    audit = "audit", "branch", "rules.py", "--cases", "cases.csv", "-o", "test_more.py"
    result = run(*audit)
    assert (result.exit_code, tree(folder)) == (2, before)
    assert "test_more.py: not replaced, as it holds the tests of another" in result.stderr
    assert run(*audit, "--force").exit_code == 0


@needs_jdk
def test_java_tests_of_an_audit_stand_beside_the_others_and_are_written_alike_again(folder):
    source = "class Fee { static int of(int n) { return n > 0 ? 1 : n < -5 ? 2 : 3; } }"
    main = "class Main { public static void main(String[] a) { Fee.of(1); } }"
    write(folder, {"Fee.java": source, "Main.java": main})
    options = "branch", "Fee.java", "--format", "junit", "-o", "tests"
    assert run(*options).exit_code == 0
    # The build fails if it meets the audit's own tests, or does not meet the others.
    build = "test ! -s tests/FeeBranchAuditTest.java && test -s tests/FeeBranchTest.java"
    build += " && javac -J-XX:TieredStopAtLevel=1 *.java && java Main"
    trees = []
    for _ in range(2):
        assert run("audit", *options, "--", "sh", "-c", build).exit_code == 0
        trees.append(tree(folder))
    assert trees[0] == trees[1]
    assert b"Fee.of(0)" in trees[0][folder / "tests/FeeBranchAuditTest.java"]
