"""What is not checked, was passed over or is left out is said so, in every format."""

import io
import json
import subprocess
import sys
from dataclasses import replace

import openpyxl
import pytest

from covanalyze.criteria.options import Options
from covanalyze.languages.python.language import Python
from covanalyze.suite.design.pipeline import design
from support.command import run, run_json, write
from support.verdicts import read

# The hash of a text differs from run to run, so no model will ever give it.
SOURCE = """\
def slot(key: str, cached: bool, warm: bool):
    if cached and warm:
        return hash(key + "a")
    return 0
"""
PLAIN = "def sign(n: int):\n    if n > 0:\n        return 1\n    return 0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write(tmp_path, {"m.py": SOURCE, "plain.py": PLAIN})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def skip_where(monkeypatch, unwanted):
    """Have the front end refuse the rows whose first argument is unwanted."""
    write_script = Python.script

    def script(self, function, inputs, outcome):
        written = write_script(self, function, inputs, outcome)
        refused = unwanted(inputs.arguments[0].value)
        return replace(written, skipped="the moon is full") if refused else written

    monkeypatch.setattr(Python, "script", script)


def text_of(result, format_name):
    if format_name != "xlsx":
        return result.stdout
    book = openpyxl.load_workbook(io.BytesIO(result.stdout_bytes))
    return "\n".join(str(cell) for sheet in book for row in sheet.values for cell in row)


def test_a_goal_whose_rows_have_no_result_is_unchecked():
    [function] = run_json("branch", "m.py")["functions"]
    goals = [
        (goal["status"], goal.get("checked", True), bool(goal["reason"]))
        for goal in function["goals"]
    ]
    assert goals == [("covered", False, True), ("covered", True, False)]
    assert [case.get("checked", True) for case in function["cases"]] == [False, True]
    result = run("branch", "m.py", "--fail-on", "unknown")
    assert result.exit_code == 1
    assert "m.py:2: unchecked: slot: cached and warm is true" in result.stderr
    assert "2 goals: 1 covered, 1 unchecked." in result.stdout
    assert run("branch", "plain.py", "--fail-on", "unknown").exit_code == 0


def test_a_pair_needs_a_checked_row_for_each_half(folder):
    [function] = run_json("mcdc", "m.py")["functions"]
    assert [goal.get("checked", True) for goal in function["goals"]] == [False, False]
    body = "if a or b:\n  return hash('a') if a else 1\n return 0"
    write(folder, {"m.py": f"def f(a: bool, b: bool):\n {body}\n"})
    goals = run_json("mcdc", "m.py")["functions"][0]["goals"]
    assert [goal.get("checked", True) for goal in goals[:2]] == [False, True]


@pytest.mark.parametrize(("lang", "word"), [("en", "nchecked"), ("ja", "未検証")])
@pytest.mark.parametrize(
    "arguments",
    [
        *("markdown", "html", "xlsx", "csv", "tsv"),
        *("markdown --layout decision-table", "csv --layout decision-table"),
    ],
)
def test_every_format_says_why_a_test_is_skipped(arguments, lang, word, monkeypatch):
    skip_where(monkeypatch, lambda n: n > 0)
    result = run("branch", "plain.py", "--lang", lang, "--format", *arguments.split())
    text = text_of(result, arguments)
    assert word in text
    assert "the moon is full" in text
    assert "All 2 goals" not in text
    assert "すべて網羅" not in text


def test_the_totals_of_summary_sarif_and_generated_tests_count_them_apart(monkeypatch):
    skip_where(monkeypatch, lambda n: n > 0)
    summary = run_json("summary", "plain.py")["functions"][0]["summary"]
    assert {each["unchecked"] for each in summary[:2]} == {1}
    row = run("summary", "plain.py", "--format", "tsv").stdout.splitlines()[2].split("\t")
    assert row[-5:] == ["2", "1", "0", "0", "1"]
    [log] = json.loads(run("branch", "plain.py", "--format", "sarif").stdout)["runs"]
    assert log["properties"]["goals"]["unchecked"] == 1
    [note] = log["invocations"][0]["toolExecutionNotifications"]
    assert "the moon is full" in note["message"]["text"]
    assert "1 covered, 1 unchecked" in run("branch", "plain.py", "--format", "pytest").stderr


@pytest.mark.parametrize("criterion", ["branch", "mcdc", "path"])
def test_a_row_whose_test_runs_is_preferred_to_a_simpler_one(criterion, folder, monkeypatch):
    skip_where(monkeypatch, lambda n: n in (0, 1))
    language, source = read(folder / "plain.py")
    [table] = design(language, source, source.functions[0], Options(criterion), "plain.py").tables
    assert [case.checked for case in table.cases] == [True, True]


def test_a_function_with_no_decision_is_not_cleared_by_a_row_that_checks_nothing(folder):
    write(folder, {"m.py": "def f(key: str):\n    return hash(key + 'a')\n"})
    result = run("branch", "m.py", "--fail-on", "unknown")
    assert result.exit_code == 1
    assert "1 goal: 1 unchecked" in result.stdout


@pytest.mark.parametrize(
    ("criterion", "name", "code", "kinds"),
    [
        ("branch", "m.py", "return sorted(xs, key=lambda x: -x if x < 0 else x)", []),
        ("mcdc", "m.py", "return sorted(xs, key=lambda x: x < 0)", []),
        ("branch", "m.py", "if not xs: return 0\n class A: n = 1 if xs else 2", ["nested"]),
        ("branch", "m.py", "return sum(x for x in xs if x)", []),
        (
            "branch",
            "m.py",
            "try: 'a'.encode('x')\n except LookupError: return 0\n return 1",
            ["statement"],
        ),
        ("boundary", "m.py", "return 1 if xs < [2] else 0", ["comparison"]),
        ("boundary", "m.py", "return 1 if len(xs) < 2 else 0", []),
        ("branch", "M.java", "xs.forEach(x -> { if (x > 0) return; });", []),
        ("branch", "M.java", "xs.stream().filter(x -> x > 0).findAny().orElse(0);", []),
        ("branch", "M.java", "Unseen.of(xs).filter(Unseen::ok).orElse(0);", ["call"] * 2),
        ("branch", "M.java", "new Object() { void g(int n) { assert n > 0; } }.g(xs.size());", []),
        ("branch", "M.java", "record R(int n) { R { assert n > 0; } }", ["nested"]),
        ("branch", "M.java", "enum E { A; void g(int n) { assert n > 0; } }", ["nested"]),
        (
            "branch",
            "M.java",
            "new Object() { { xs.size(); } public int hashCode() { return xs == null ? 0 : 1; } };",
            ["nested"],
        ),
        ("branch", "M.java", "xs.replaceAll(x -> 1);", []),
        ("branch", "M.java", "if (LOG.isLoggable(FINE)) LOG.fine(xs.toString());", ["logging"]),
        ("statement", "M.java", "if (LOG.isLoggable(FINE)) LOG.fine(xs.toString());", ["logging"]),
        ("boundary", "M.java", "if (LOG.isLoggable(FINE)) LOG.fine(xs.toString());", []),
        ("branch", "M.java", "if (LOG.isLoggable(FINE)) return;", []),
    ],
)
def test_code_that_has_no_goals_is_named(criterion, name, code, kinds, folder):
    java = f"""import java.util.logging.*; import static java.util.logging.Level.FINE;
    class M {{
        static final Logger LOG = Logger.getLogger("m");
        @Deprecated static void f(java.util.List<Integer> xs) {{ {code} }}
    }}"""
    python = "class M:\n @staticmethod\n def f(xs: list[int]):\n  " + code.replace("\n", "\n ")
    write(folder, {name: python if name == "m.py" else java})
    [function] = run_json(criterion, name)["functions"]
    assert [each["kind"] for each in function.get("passed_over", [])] == kinds
    if kinds:
        result = run(criterion, name, "--fail-on", "unknown")
        assert result.exit_code == 1
        assert "passed over" in result.stdout
        assert not any(said in result.stdout for said in ("Nothing more", "All ", "proved minimum"))


def test_a_lambda_in_a_field_is_named_with_the_methods_that_use_it_or_else_the_first(folder):
    source = """class M {
        static final java.util.function.IntUnaryOperator USED = n -> n < 0 ? -n : n;
        static final java.util.function.IntUnaryOperator SPARE = n -> n > 9 ? 9 : n;
        static int first() { return 1; }
        static int user(int n) { return USED.applyAsInt(n); }
        static int other() { return 2; }
    }"""
    write(folder, {"M.java": source})
    functions = run_json("branch", "M.java")["functions"]
    lines = [[each["line"] for each in function.get("passed_over", [])] for function in functions]
    assert lines == [[3], [2], []]


def test_no_all_clear_past_an_error_or_a_path_left_out(folder):
    write(folder, {"other.py": PLAIN, "broken.py": "def f(:\n"})
    assert "All 4 goals covered." in run("branch", "plain.py", "other.py").stdout
    assert (
        "4 goals: 4 covered; 1 error." in run("branch", "plain.py", "other.py", "broken.py").stdout
    )
    tests = "".join(f"    if {name}: n += 1\n" for name in "abcd")
    write(folder, {"m.py": f"def f(a: bool, b: bool, c: bool, d: bool):\n    n = 0\n{tests}"})
    report = run("path", "m.py", "--max-paths", "4").stdout
    assert "4 goals: 4 covered; up to 12 paths left out." in report


def test_a_list_of_exceptions_that_is_cut_says_so(folder):
    lines = "".join(f"    total += 1 // (n - {at + 5})\n" for at in range(11))
    write(folder, {"m.py": f"def f(n: int):\n    total = 0\n{lines}    return total\n"})
    [function] = run_json("branch", "m.py")["functions"]
    assert (len(function["can_also_raise"]), function["can_also_raise_left_out"]) == (8, 3)
    assert "up to 3 more are left out" in run("branch", "m.py").stdout


def test_a_list_of_names_that_is_cut_says_so(folder):
    write(folder, {"many.py": "".join(f"def f{at}(): pass\n" for at in range(10))})
    assert "(and 2 more)" in run("branch", "many.py", "--function", "zzz").stderr


def test_an_audit_shows_a_function_that_nothing_calls(folder):
    source = "def used(n: int):\n    return n\n\ndef unused(n: int):\n    return n\n"
    write(folder, {"m.py": source, "cases.csv": "Function,n\nused,1\n"})
    arguments = ("audit", "mcdc", "m.py", "--cases", "cases.csv")
    used, unused = run_json(*arguments)["functions"]
    assert (used["called"], unused["called"], unused["coverage"]["adjusted"]) == (True, False, 0)
    result = run(*arguments, "--fail-under", "100")
    assert result.exit_code == 1
    assert "| `unused` | `m.py:4` | 0 / 1 | never called | never called | 1 |" in result.stdout
    assert "1 function is never called" in result.stdout
    assert "100%" not in result.stdout
    assert run(*arguments, "--function", "used", "--fail-under", "100").exit_code == 0


def test_an_audit_is_clear_only_if_nothing_is_left(folder):
    write(folder, {"cases.csv": "n\n1\n0\n"})
    assert "No row to add." in run("audit", "branch", "plain.py", "--cases", "cases.csv").stdout
    write(folder, {"plain.py": PLAIN.replace("return 0", "return 1 if hash(str(n)) else 2")})
    report = run("audit", "branch", "plain.py", "--cases", "cases.csv").stdout
    assert "No row was found to add; 2 goals stay open" in report
    write(folder, {"cases.csv": "key,cached,warm\na,False,False\n"})
    report = run("audit", "branch", "m.py", "--cases", "cases.csv").stdout
    assert "1 row to add; 1 goal would still be unchecked." in report


def test_state_tests_that_are_skipped_leave_their_goals_unchecked(folder, monkeypatch):
    door = "class Door:\n    def __init__(self): self.state = 'shut'\n"
    door += "    def open(self): self.state = 'open'\n    def shut(self): self.state = 'shut'\n"
    write(folder, {"door.py": door})
    assert run("states", "door.py", "--fail-on", "unknown").exit_code == 0
    sequence = Python.sequence
    monkeypatch.setattr(Python, "sequence", lambda *a: replace(sequence(*a), skipped="it's dark"))
    result = run("states", "door.py", "--fail-on", "unknown")
    assert result.exit_code == 1
    assert "0 covered, 4 unchecked" in result.stdout
    assert {goal.get("checked", True) for goal in run_json("states", "door.py")["goals"]} == {False}
    assert "it's dark" in run("states", "door.py", "--format", "csv", "--lang", "ja").stdout
    run("states", "door.py", "-o", "test_door.py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 skipped" in done.stdout
