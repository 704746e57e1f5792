"""`--run` on CPython."""

import sys
import zlib

import pytest

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.runtime.common import replies
from support.command import run, run_json, write
from support.running import FIXTURES, by_name, results, statuses, tree


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_probes_change_nothing_and_see_the_routes_that_were_predicted():
    report = run_json("cdc", FIXTURES / "constructs.py", "--run", "--timeout", "2")
    cases = [case for function in report["functions"] for case in function["cases"]]
    assert len(cases) > 25
    assert [case for case in cases if not case["confirmed"] or "disagreement" in case] == []


def test_goals_behind_a_library_call_are_closed_and_the_search_repeats():
    arguments = "mcdc", FIXTURES / "hidden.py", "--function=bucket", "--no-stubs"
    assert "unknown" in statuses(by_name(run_json(*arguments))["bucket"])
    report = run_json(*arguments, "--run")
    bucket = by_name(report)["bucket"]
    assert statuses(bucket) == {"covered"}
    assert {"'hot'", "'exact'"} <= {value.replace('"', "'") for value in results(bucket)}
    for case in bucket["cases"]:
        assert case["confirmed"]
        if case["expected"]["value"].isdigit():
            assert int(case["expected"]["value"]) == zlib.crc32(eval(case["inputs"]["key"])) % 2
    assert run_json(*arguments, "--run") == report


def test_a_disagreement_is_loud_and_what_ran_wins(folder):
    # The analysis takes it that nothing is monkey-patched.
    source = """
import importlib
importlib.import_module("builtins").__dict__["abs"] = lambda n: 41 + n
def size(n: int):
    if abs(n) > 40:
        return "large"
    return "small"
"""
    write(folder, {"patched.py": source})
    result = run("branch", "patched.py", "--run")
    assert "ANALYZER FAULT" in result.stderr
    assert "Analyzer faults" in result.stdout
    size = by_name(run_json("branch", "patched.py", "--run"))["size"]
    assert statuses(size) == {"covered"}
    assert any("disagreement" in case for case in size["cases"])
    for case in size["cases"]:
        assert ("large" in case["expected"]["value"]) == (int(case["inputs"]["n"]) >= 0)


def test_a_result_that_can_vary_is_not_asserted(folder):
    source = """
import importlib
lib = importlib.import_module
def order(): return list({"a", "b", "c", "d", "e"})
def year(): return lib("time").gmtime().tm_year
def setting(): return lib("os").environ.get("HOME")
calls, cache = [], {}
def counted():
    calls.append(1)
    return len(calls)
def steady(): return cache.setdefault("a", lib("zlib").adler32(b"a"))
"""
    write(folder, {"varying.py": source})
    found = by_name(run_json("branch", "varying.py", "--run", "--no-stubs"))
    for name in ("order", "year", "setting", "counted"):
        (case,) = found[name]["cases"]
        assert (case["expected"]["kind"], case["confirmed"]) == ("unknown", False)
    assert results(found["steady"]) == [str(zlib.adler32(b"a"))]


def test_a_hang_crash_exit_or_outside_effect_costs_only_its_row(folder, monkeypatch):
    from covanalyze.criteria.options import Options
    from covanalyze.languages.language import open_language
    from covanalyze.runtime.session import open_runtime

    source = f"""
import os, signal, tempfile
def hostile(n: int):
    while n == 1: pass
    if n == 2: os._exit(3)
    if n == 3: signal.raise_signal(signal.SIGKILL)
    if n == 4: return len(bytearray(1 << 33))
    if n == 5: os.remove({str(folder / "kept.txt")!r})
    if n == 6: open("own.txt", "x")
    if n == 7: os.path.exists("own.txt")
    with open(os.path.join(tempfile.gettempdir(), "own.txt"), "x") as file:
        print("noise")
        return file.write("abc")
"""
    write(folder, {"hostile.py": source, "kept.txt": "kept"})
    before = tree(folder)
    monkeypatch.setattr(replies, "ROW_SECONDS", 0.3)
    language = open_language("python")
    file = language.read(folder / "hostile.py")
    (function,) = file.functions
    of = function.parameters[0].type.candidates[0]
    rows = [(Inputs((Datum(of, n),)), Outcome("returns")) for n in range(9)]
    with open_runtime("python") as runtime:
        runs = runtime.load(language, file, function, Options()).confirm(rows)
    first, *lost, last = (each for (each,) in runs)
    assert first.result.value == last.result.value == 3
    assert last.outcome.printed == "noise\n"
    words = ["in time", "exit status 3", "signal 9", "memory", "kept.txt", "own.txt", "os.stat"]
    assert [word in each.reason for word, each in zip(words, lost, strict=True)] == [True] * 7
    assert tree(folder) == before


def test_a_missing_import_says_what_to_do_and_keeps_the_static_rows(folder):
    write(folder, {"needy.py": "import not_installed_anywhere\ndef f(n: int): return n > 0\n"})
    report = run_json("condition", "needy.py", "--run", status=2)
    (error,) = report["errors"]
    assert "not_installed_anywhere" in error["message"]
    assert "--python" in error["message"]
    assert [case["confirmed"] for case in report["functions"][0]["cases"]] == [False, False]


def test_python_names_the_interpreter(folder):
    source = "import os\nos.environ['CHOSEN']\ndef f(n: int): return n + 1\n"
    launcher = f'#!/bin/sh\necho starting\nCHOSEN=1 exec "{sys.executable}" "$@"\n'
    write(folder, {"mine.py": source, "bin/python": launcher})
    (folder / "bin/python").chmod(0o755)
    report = run_json("branch", "mine.py", "--run", "--python", "bin/python")
    assert report["functions"][0]["cases"][0]["confirmed"]
    result = run("branch", "mine.py", "--run", "--python", "bin/absent")
    assert (result.exit_code, "no such program" in result.stderr) == (2, True)


def test_nothing_is_executed_without_run(folder):
    source = f"open({str(folder / 'ran')!r}, 'w')\ndef f(n: int): return n\n"
    write(folder, {"loud.py": source, "cases.csv": "n,expected\n1,1\n"})
    assert run("branch", "loud.py").exit_code == 0
    assert run("audit", "branch", "loud.py", "--cases", "cases.csv").exit_code == 0
    assert not (folder / "ran").exists()
