"""How benchmarks/real_suites reads goals from coverage, on data recorded from the real tools."""

import json
import runpy

from support.command import ROOT
from support.verdicts import report_of

MEASURED = runpy.run_path(str(ROOT / "benchmarks" / "real_suites" / "measured.py"))

PYTHON = """\
def f(x: int):
    if (
        x > 0
    ):
        x += 1
    elif x < 0:
        x -= 1
    if x < 100: x *= 2
    for k in range(x):
        x += k
    if any(n > 9 for n in range(x)):
        x = 0
    try:
        x = 100 // x
    except ZeroDivisionError:
        x = 0
    return 1 if x else 2
f(1), f(-5)
"""
COVERAGE_PY = {
    "executed_lines": [1, 2, 5, 6, 7, 8, 9, 10, 11, 13, 14, 17, 18],
    "missing_lines": [12, 15, 16],
    "executed_branches": [[2, 5], [2, 6], [6, 7], [9, 10], [9, 11], [11, 13]],
    "missing_branches": [[6, 8], [11, 12]],
}

JAVA = """\
class A {
    static int f(int x) {
        if (x > 0) {
            x += 1;
        }
        if (x > 100) {
            x = 0;
        }
        if (x < 100) x *= 2;
        if (x > 0 && x < 50) {
            x += 1;
        }
        if (x == 7) {
        } else {
            x += 1;
        }
        try {
            x = 100 / x;
        } catch (ArithmeticException e) {
            x = 0;
        }
        return x > 9 ? 1 : x > 3 ? 2 : 3;
    }
    public static void main(String[] a) { f(1); f(-5); }
}
"""
# For each line: its number, instructions covered, branches missed and branches covered.
JACOCO = """
1,0,0,0 3,2,0,2 4,1,0,0 6,3,1,1 7,0,0,0 9,7,1,1 10,5,1,3 11,1,0,0 13,3,1,1 15,1,0,0 18,4,0,0
19,0,0,0 20,0,0,0 21,1,0,0 22,10,1,3 24,7,0,0
"""


def read(path, text, reader, data):
    """What is known of each decision's outcomes and of each statement, in source order."""
    path.write_text(text)
    path.with_name("data").write_text(data)
    coverage = MEASURED[reader](path.with_name("data"), path.parent)[path]
    report = report_of(path, "f", timeout=1)
    measured = MEASURED["Measured"](report, text.encode(), coverage)
    outcomes = {
        decision.text if not decision.labels else decision.kind: [
            measured.outcome(at, way) for way in range(len(decision.labels) or 2)
        ]
        for at, decision in enumerate(report.decisions)
        if decision.kind != "value"
    }
    statements = [(s.span.line, measured.statement(at)) for at, s in enumerate(report.statements)]
    return outcomes, {line: ran for line, ran in statements if ran is not True}


def test_arcs_of_coverage_py(tmp_path):
    data = json.dumps({"files": {"a.py": COVERAGE_PY}})
    outcomes, not_known_to_run = read(tmp_path / "a.py", PYTHON, "read_coverage_py", data)
    assert outcomes == {
        "x > 0": [True, True],
        "x < 0": [True, False],
        "x < 100": [None, None],
        "for k in range(x)": [True, True],
        "any(n > 9 for n in range(x))": [None, None],
        "for n in range(x)": [None, None],
        "try": [False],
        "x": [None, None],
    }
    assert not_known_to_run == {8: None, 12: False, 16: False}


def test_counts_of_jacoco(tmp_path):
    line = '<line nr="{}" ci="{}" mb="{}" cb="{}"/>'
    lines = "".join(line.format(*each.split(",")) for each in JACOCO.split())
    data = f'<report><package name=""><sourcefile name="A.java">{lines}</sourcefile></package>'
    outcomes, not_known_to_run = read(tmp_path / "A.java", JAVA, "read_jacoco", f"{data}</report>")
    assert outcomes == {
        "x > 0": [True, True],
        "x > 100": [False, True],
        "x < 100": [None, None],
        "x > 0 && x < 50": [True, None],
        "x == 7": [None, None],
        "try": [False],
        "x > 9": [None, None],
        "x > 3": [None, None],
    }
    assert not_known_to_run == {7: False, 9: None, 17: None, 20: False}
