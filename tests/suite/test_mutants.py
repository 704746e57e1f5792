"""Mutants are judged by the real runtime: in random programs, and against generated tests."""

import warnings
from pathlib import Path

import pytest

from covanalyze.languages.language import open_language
from support.command import ROOT, run, run_json, write
from support.generated import run_pytest
from support.random_mutants import check_java, check_python, python_source

FIXTURE = ROOT / "fixtures/verdicts/python/mutants.py"


def mutants_of(language, name, text):
    front_end = open_language(language)
    function = front_end.read(Path(name), text).functions[-1]
    return [fault.mutant for fault in front_end.faults(function)]


def test_verdicts_on_random_python_hold_on_cpython():
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        results = [check_python(seed, seconds=0.7) for seed in range(4)]
    assert [fault for faults, _ in results for fault in faults] == []
    assert all(sum(counts[it] for _, counts in results) for it in ("covered", "infeasible"))


def test_verdicts_on_random_java_hold_on_the_jvm(tmp_path):
    faults, counts = check_java(range(4), tmp_path, seconds=0.7)
    assert faults == []
    assert counts["covered"] and counts["infeasible"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = (a)is not(b)", ["(a)is(b)"]),
        ("if a: pass", ["not a", "(a) or True", "(a) and False"]),
        ("x = (a  # and\n    + b)", ["a  # and\n    - b"]),
        ("x = a | b | a", ["a & b"]),
        ("x = 'n: ' + a", []),
        ("x = f'{a + 1}'", []),
        ("x = not a", ["bool(a)"]),
        ("a = b(a, 'あ')", ["b(a, 'あ')", "b('あ', a)"]),
        ("x = a.strip()", ["a"]),
        ("if a: logging.info('%s', a + 1)", []),
    ],
)
def test_python_replacements(body, expected):
    found = mutants_of("python", "m.py", f"import logging\ndef f(a, b):\n    {body}\n")
    assert sorted(each.replacement for each in found) == sorted(expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (o instanceof String s && s.isEmpty()) {}", []),
        ("int x; x = n;", []),
        ("n++;", ["", "n--"]),
        ("byte b = 127;", []),
        ("switch (n) { case 1: case 2: }", []),
        ("if (n != 0) throw null;", ["n == 0", "(n != 0) || true", "(n != 0) && false", "1", ""]),
        ("throw new Error();", []),
        ("int x = Integer.compare(n, o.hashCode());", ["Integer.compare(o.hashCode(), n)"]),
    ],
)
def test_java_replacements_compile(body, expected):
    found = mutants_of("java", "A.java", f"class A {{ void f(Object o, int n) {{ {body} }} }}")
    assert sorted(each.replacement for each in found) == sorted(expected)


def test_a_test_checks_that_a_field_stays_where_only_that_shows_a_mutant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = FIXTURE.read_text("utf-8")
    write(tmp_path, {"bank.py": text})
    assert run("mutation", "bank.py", "--function", "flag", "-o", "test_bank.py").exit_code == 0
    assert run_pytest(tmp_path).returncode == 0
    (mutant,) = (it for it in mutants_of("python", "bank.py", text) if it.operator == "logic")
    write(tmp_path, {"bank.py": python_source(text, mutant)})
    assert "AssertionError: assert 'overdrawn' ==" in run_pytest(tmp_path).stdout


def test_no_field_is_said_to_stay_whose_new_value_is_not_known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = """
class Bucket:
    def __init__(self):
        self.key = 0

    def assign(self, name: str):
        self.key = 5
        self.key = hash(name)
"""
    write(tmp_path, {"bucket.py": source})
    assert run("mutation", "bucket.py", "-o", "test_bucket.py").exit_code == 0
    assert "1 passed" in run_pytest(tmp_path).stdout


def test_a_report_names_each_mutant_with_its_rows_or_its_proof():
    (function,) = run_json("mutation", FIXTURE, "--function", "larger")["functions"]
    goals = {each["label"]: each for each in function["goals"]}
    assert goals["a > b → a >= b"]["reason"] == "it behaves the same for every input"
    (number,) = goals["return a → return None"]["cases"]
    inputs = function["cases"][number - 1]["inputs"]
    assert int(inputs["a"]) > int(inputs["b"])
    japanese = run("mutation", FIXTURE, "--function", "larger", "--lang", "ja").stdout
    assert "`a > b` を `a >= b` に変更" in japanese


def test_a_mutant_in_a_returned_anonymous_class_is_not_equivalent(tmp_path):
    made = "new Comparable<Integer>() { public int compareTo(Integer n) { return n + 1; } }"
    write(
        tmp_path, {"M.java": f"public final class M {{ public Object f() {{ return {made}; }} }}"}
    )
    report = run_json("mutation", tmp_path / "M.java", "--jobs", "1", "--timeout", "1")
    statuses = [goal["status"] for goal in report["functions"][0]["goals"]]
    assert len(statuses) > 1 and "infeasible" not in statuses
