"""A probe must leave a constant expression a constant, or the code around it may not compile."""

import subprocess
from pathlib import Path

import pytest

from covanalyze.languages.language import open_language
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.java.probes import instrument
from support.command import run_json, write
from support.running import needs_jdk

LOOP = """import lib.Base;
import lib.Flags;

class Loop extends Base {{
    static final boolean on = true, copied = Flags.on;
    static final boolean COMPUTED = Boolean.parseBoolean("true");
    static boolean MUTABLE = true;
    final boolean own = Flags.on;

    int f(int n, Flags flags, Loop other) {{
        final boolean local = Flags.on, derived = MUTABLE;
        while ({test}) {{
            if (n > 3) return n;
            n = 4;
        }}
        {after}
    }}
}}
"""
LIBRARY = {
    "lib/Base.java": "package lib; public class Base { public static final boolean base = true; }",
    "lib/Flags.java": "package lib; public class Flags { public static final boolean on = true; }",
}
CONSTANT = ["on", "1 < Integer.MAX_VALUE", "Flags.on", "base", "copied", "own", "local && on"]
VARYING = ["COMPUTED", "MUTABLE", "derived", "flags.on", "other.own", "Flags.on && n < 9"]


@pytest.mark.parametrize("test", CONSTANT + VARYING)
def test_a_loop_is_probed_only_if_its_test_is_surely_no_constant(test):
    text = LOOP.format(test=test, after="return 0;")
    (method,) = open_language("java").read(Path("Loop.java"), text).functions
    _, blind = instrument(Probes(0, method, sides=True, skips=False))
    assert blind == (["d0"] if test in CONSTANT else [])


@pytest.mark.parametrize(
    "statement, blind",
    [
        ("return count > 0;", []),
        ("return !(count > 0) && open;", []),
        ("log(count > 0); return true;", []),
        ("boolean any = count > 0; return any;", []),
        ("final boolean any = count > 0; return any;", ["d0"]),
        ('log("any: " + (count > 0)); return true;', ["d0"]),
    ],
)
def test_a_value_from_an_unseen_field_is_probed_unless_it_may_have_to_be_constant(statement, blind):
    text = f"class Own extends lib.Base {{ boolean f() {{ {statement} }} }}"
    (method,) = open_language("java").read(Path("Own.java"), text).functions
    assert instrument(Probes(0, method, sides=True, skips=False))[1] == blind


@needs_jdk
def test_a_loop_on_a_constant_that_is_out_of_sight_still_compiles(tmp_path):
    """The method has no `return` after the loop, which only a constant test allows."""
    write(tmp_path / "library", LIBRARY)
    command = ["javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path / "classes", *LIBRARY]
    subprocess.run(command, cwd=tmp_path / "library", check=True)
    text = LOOP.format(test=" && ".join(CONSTANT), after="")
    write(tmp_path, {"src/Loop.java": text})
    options = "--run", "--classpath", tmp_path / "classes", "--real", "Flags", "--timeout", "2"
    report = run_json("branch", tmp_path / "src/Loop.java", *options)
    assert report["errors"] == []
    assert any(case["confirmed"] for case in report["functions"][0]["cases"])
