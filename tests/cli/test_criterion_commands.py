import contextlib
import os
import subprocess
import sys

import pytest

from support.command import REVIEW, names, run, run_json, write

GOOD = "def f(a: int):\n    if a > 0:\n        return 1\n    return 2\n"
DEAD = "def f(a: int):\n    if a > 0:\n        if a < 0:{}\n            return 1{}\n    return 2\n"


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def test_json_has_the_promised_fields(tmp_path):
    write(tmp_path, {"src/m.py": GOOD})
    report = run_json("c1", "src")
    assert (report["schema"], report["criterion"], report["errors"]) == (1, "branch", [])
    [function] = report["functions"]
    assert (function["file"], function["name"], function["line"]) == ("src/m.py", "f", 1)
    assert function["minimum"] == {"proved": True, "lower_bound": 2}
    assert function["cases"][0] == {
        "id": 1,
        "inputs": {"a": "1"},
        "given": {},
        "expected": {"kind": "returns", "value": "1"},
        "confirmed": False,
    }
    assert function["goals"][0] | {"label": ""} == {
        "label": "",
        "line": 2,
        "status": "covered",
        "cases": [1],
        "reason": None,
    }


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("r.md", b"# Branch"),
        ("r.JSON", b"{"),
        ("r.html", b"<!doctype"),
        ("r.xlsx", b"PK"),
        ("r.csv", b"\xef\xbb\xbfFile,"),
        ("r.tsv", b"File\t"),
        ("r.sarif", b'{\n  "$schema'),
    ],
)
def test_the_extension_implies_the_format(tmp_path, name, start):
    write(tmp_path, {"m.py": GOOD})
    result = run("branch", "m.py", "-o", f"out/{name}")
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / "out" / name).read_bytes().startswith(start)


def test_junit_gets_package_folders_and_pytest_one_file(tmp_path):
    java = "package a.b;\npublic class C { public static int f(int x) { return x > 0 ? 1 : 2; } }\n"
    write(tmp_path, {"src/a/b/C.java": java, "src/m.py": GOOD})
    assert run("branch", "src", "--format", "junit", "-o", "test").exit_code == 0
    assert [path.parent.name for path in (tmp_path / "test").rglob("*.java")] == ["b"]
    assert run("branch", "src", "-o", "test_m.py").exit_code == 0
    assert "def test_" in (tmp_path / "test_m.py").read_text()
    assert "use --format junit" in run("branch", "src/a", "--format", "pytest").stderr


def test_bad_files_are_errors_and_the_rest_is_reported(tmp_path):
    write(tmp_path, {"a.py": "def broken(x):\n    return (1 +\n", "empty.py": "", "z.py": GOOD})
    (tmp_path / "binary.java").write_bytes(bytes(range(256)))
    (tmp_path / "loop.py").symlink_to("loop.py")
    report = run_json("branch", ".", "missing.py", "loop.py", status=2)
    assert names(report) == ["f"]
    errors = {error["file"]: error["message"] for error in report["errors"]}
    assert sorted(errors) == ["a.py", "binary.java", "loop.py", "missing.py"]
    assert "--encoding" in errors["binary.java"]


def test_a_missed_function_lists_near_names():
    result = run("branch", REVIEW, "--function", "shiping_fee")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "near names: shipping_fee" in result.stderr
    assert names(run_json("branch", REVIEW, "--function", "fee")) == ["Admission.fee"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m.py", "name a criterion first"),
        ("branch m.py -o m.py", "names an input file"),
        ("branch . -o m.py", "would replace"),
        ("branch m.py -o m.py/r.md", "is not a folder"),
        ("branch m.py -o .git", "it is a folder"),
        ("branch m.py --fail-on daed", "expected dead, new-dead, unknown, unnoticed"),
        ("branch m.py --timeout nan", "more than 0 seconds"),
        ("branch m.py --encoding klingon", "unknown encoding"),
        ("branch m.py --assume b>0", "was not used"),
        ("branch m.py --format json --max-bytes 5000", "is for the Markdown format"),
        ("summary m.py --format pytest", "no cases to write"),
        ("branch .git", "no .py or .java file"),
    ],
)
def test_bad_usage_is_explained(tmp_path, arguments, message):
    write(tmp_path, {"m.py": GOOD})
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert (tmp_path / "m.py").read_text() == GOOD


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (DEAD.format("", ""), 1),
        (DEAD.format("  # covanalyze: allow-dead", ""), 0),
        (DEAD.format("", "  # noqa  # covanalyze: allow-dead (defensive)"), 0),
        (DEAD.format("\n            # covanalyze: allow-dead", ""), 0),
        (DEAD.format("", "").replace("a > 0:", "a > 0:  # covanalyze: allow-dead"), 1),
        (DEAD.format("", "").replace("2\n", "2  # covanalyze: allow-dead\n"), 1),
        (
            "def f(a: int):\n  if a < 0:\n    return 1\n  elif a >= 0:\n    return 2\n"
            "  else:  # covanalyze: allow-dead\n    if a:\n      a += 1\n    return a\n",
            0,
        ),
        (GOOD, 0),
    ],
)
def test_fail_on_dead_and_the_pragma(tmp_path, source, status):
    write(tmp_path, {"m.py": source})
    result = run("statement", "m.py", "--fail-on", "dead,unknown", "--quiet")
    assert (result.exit_code, result.stdout) == (status, "")
    assert result.stderr.startswith("m.py:3: dead: f: a < 0 is never true") == bool(status)


def test_fail_on_unknown(tmp_path):
    source = "import os\ndef f():\n    if os.path.exists('x'):\n        return 1\n"
    write(tmp_path, {"m.py": source})
    assert run("branch", "m.py", "--no-stubs", "--fail-on", "dead").exit_code == 0
    result = run("branch", "m.py", "--no-stubs", "--fail-on", "unknown")
    assert result.exit_code == 1
    assert result.stderr.startswith("m.py:3: unknown: f:")


def test_summary_counts_rows_for_each_criterion(tmp_path):
    write(tmp_path, {"m.py": "def f(a: bool, b: bool):\n    if a and b:\n        return 1\n"})
    rows = {
        one["criterion"]: one["rows"] for one in run_json("summary", ".")["functions"][0]["summary"]
    }
    assert [rows[name] for name in ("statement", "branch", "mcdc", "mcc")] == [1, 2, 3, 4]


def test_cfg_in_each_format(tmp_path):
    write(tmp_path, {"m.py": GOOD})
    mermaid = run("cfg", "m.py").stdout
    assert mermaid.startswith("flowchart TD")
    assert (mermaid.count("-->"), mermaid.count("a > 0")) == (5, 1)
    assert run("cfg", "m.py", "--format", "dot").stdout.count(" -> ") == 5
    pytest.importorskip("pygraphviz", reason="needs the draw extra")
    from xml.etree import ElementTree

    assert run("cfg", REVIEW / "awkward.py", "-o", "g.svg").exit_code == 0
    texts = set(ElementTree.parse(tmp_path / "g.svg").getroot().itertext())
    assert r"""return '"] --> end; %% {x} \\N \\'""" in texts
    assert 'return "</details> <b>&amp;"' in texts


def test_a_graph_past_mermaids_limit_is_flagged(tmp_path):
    arms = "".join(f"    if x == {n}:\n        return {n}\n" for n in range(170))
    write(tmp_path, {"m.py": f"def f(x: int):\n{arms}"})
    assert "past Mermaid's limits" in run("cfg", "m.py").stderr


def test_completion_offers_commands_and_values():
    assert "_COVANALYZE_COMPLETE=zsh_complete" in run("completion", "zsh").stdout
    asked = {"COMP_WORDS": "covanalyze mcdc --format x", "COMP_CWORD": "3"}
    done = subprocess.run(
        [sys.executable, "-m", "covanalyze"],
        env=os.environ | asked | {"_COVANALYZE_COMPLETE": "bash_complete"},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "plain,xlsx\n"


def test_a_narrow_terminal_gets_rendered_tables_with_no_value_cut_short():
    reader, terminal = os.openpty()
    command = [sys.executable, "-m", "covanalyze", "branch", REVIEW / "Admission.java"]
    narrow = os.environ | {"COLUMNS": "70", "NO_COLOR": "1"}
    with subprocess.Popen([*command, "--function", "fee"], stdout=terminal, env=narrow):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(reader, 65536):
                shown += more
    os.close(reader)
    assert "Branch coverage" in shown.decode()
    assert not [
        sign for sign in ("…", "| ---", "**", "<details>", "flowchart") if sign in shown.decode()
    ]
