"""The tests in one JVM share the objects in static fields, and must pass in any order."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

from covanalyze.criteria.options import Options
from covanalyze.project.analysis import analyze
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.render.test_code import junit_files
from support.junit import needs_junit, run_junit

pytestmark = needs_junit


class Sources(NamedTuple):
    """`Reader.check` gives `read`. The tests of `Loader` run first: it has `loader`, and `load`
    makes the `call`."""

    state: str
    read: str
    loader: str = ""
    call: str = ""
    others: str = ""


BOX = "static class Box { int n = 1; final int[] all = {1}; void grow() { n++; } }"
TABLE = "static final int[] T = {1, 2};"
LIST = "static final List<Integer> L = new ArrayList<>(List.of(1));"
ENUM = "enum E { A; int n = 1; final int fixed = 1; final int[] all = {1}; }"
# No run follows an initializer past this.
UNKNOWN = "if (System.nanoTime() == 0) throw new IllegalStateException();"
PLUGIN = "Plugin.touch();"


def plugin(body):
    return f"class Plugin {{ static {{ {body} }} static void touch() {{ }} }}"


# Some initializer changes what is read.
POLLUTED = {
    "element": Sources(
        "static final List<int[]> L = List.of(new int[] {1});",
        "State.L.get(0)[0]",
        call=PLUGIN,
        others=plugin("Supplier<List<int[]>> it = () -> State.L; it.get().get(0)[0] = 5;"),
    ),
    "accessor": Sources(
        "record Cells(int[] all) { } static final Cells C = new Cells(new int[] {1});",
        "State.C.all()[0]",
        "static { State.C.all()[0] = 5; }",
    ),
    "lambda": Sources(
        LIST,
        "State.L.get(0)",
        "static { Consumer<List<Integer>> to = it -> it.set(0, 5); to.accept(State.L); }",
    ),
    "method": Sources(
        f"{BOX} static final Box B = new Box();", "State.B.n", "static { State.B.grow(); }"
    ),
    "hook": Sources(
        f"{BOX} static final Box B = new Box(); static final Runnable R = () -> B.grow();",
        "State.B.n",
        "static { State.R.run(); }",
    ),
    "getter": Sources(
        f"private {TABLE} static int[] table() {{ return T; }}",
        "State.table()[0]",
        "static final int N = ++State.table()[0];",
    ),
    "helper": Sources(
        f"{TABLE} static void wipe(int[] it) {{ it[0] = 5; }}",
        "State.T[0]",
        "static { State.wipe(State.T); }",
    ),
    "enum_field": Sources(ENUM, "State.E.A.n", "static { State.E.A.n = 5; }"),
    "enum_values": Sources(
        ENUM, "State.E.A.all[0]", "static { for (var it : State.E.values()) it.all[0] = 5; }"
    ),
    "enum_in_list": Sources(
        ENUM,
        "State.E.A.n",
        "static final List<State.E> L = List.of(State.E.A);"
        " static { grow(); } static void grow() { L.get(0).n++; }",
    ),
    "outer_class": Sources(
        f"{ENUM} static {{ Arrays.fill(E.A.all, 5); }} static void touch() {{ }}",
        "State.E.A.all[0]",
        call="State.touch();",
    ),
    "nested_class": Sources(
        "static final int[][] T = {{1}};"
        " static class In { static { int[] row = T[0]; row[0] = 5; } static void touch() { } }",
        "State.T[0][0]",
        call="State.In.touch();",
    ),
    "own_alias": Sources(
        f"{BOX} static final Box B = new Box();",
        "State.B.n",
        "static final State.Box MINE = State.B; static { MINE.grow(); }",
    ),
    "derived": Sources(
        TABLE,
        "Copy.FIRST",
        "static { int[] it = State.T; it[0] = 5; }",
        others="class Copy { static final int FIRST = State.T[0]; }",
    ),
    "derived_enum": Sources(
        TABLE,
        "Copy.A.first",
        "static { int[] it = State.T; it[0] = 5; }",
        others="enum Copy { A; final int first = State.T[0]; }",
    ),
    "through_a_given": Sources(
        f"{TABLE} static int[] current = T;", "State.T[0]", "static { State.current[0] = 5; }"
    ),
    "through_an_unknown": Sources(
        TABLE,
        "State.T[0]",
        "static { Other.T[0] = 5; }",
        others=f"class Other {{ static final int[] T; static {{ {UNKNOWN} T = State.T; }} }}",
    ),
}
# The initializer does not name the class whose field it changes.
FAR = {
    "through_a_subclass": Sources(
        ENUM,
        "State.E.A.n",
        call=PLUGIN,
        others=plugin("Child.E.A.n = 5;") + "\nclass Child extends State { }",
    ),
    "through_a_call": Sources(
        TABLE,
        "State.T[0]",
        call=PLUGIN,
        others=plugin("Middle.wipe();")
        + "\nclass Middle { static void wipe() { int[] it = State.T; it[0] = 5; } }",
    ),
}
# A test's own set-up or call would change an object that it cannot restore.
UNRESTORED = {
    "refilled": Sources(
        f"{LIST} static final List<Integer> M = L; static void add() {{ M.add(1); }}",
        "State.M.size() * 10 + State.L.size()",
    ),
    "fixed_size": Sources(
        "static final List<Integer> F = make(); static void change() { F.set(0, 5); }"
        " static List<Integer> make() { return Arrays.asList(1); }",
        "State.F.get(0)",
    ),
    "stopped": Sources(
        f"{TABLE} static int[] current = T;",
        "State.T[0]",
        call='if ("a".hashCode() + new Object().hashCode() != 1) State.current[0] = 5;',
    ),
    "anonymous": Sources(
        'enum E { A; public StringBuilder text = new StringBuilder("x"); }',
        "State.E.A.text.length()",
        call='new Object() { void to(StringBuilder it) { it.append("y"); } }.to(State.E.A.text);',
    ),
}
# Each gives 1, and nothing changes that.
UNPOLLUTED = {
    "table": Sources(TABLE, "State.T[0]", "static final int N = State.T[1];"),
    "read_after_unknown": Sources(
        TABLE,
        "State.T[0]",
        f"static int n; static {{ {UNKNOWN} for (int it : State.T) n += it + State.T.length; }}",
    ),
    "reading_helper": Sources(
        f"{TABLE} static int first(int[] it) {{ int[] same = it; return same[0]; }}",
        "State.first(State.T)",
        f"static int n; static {{ {UNKNOWN} n = State.first(State.T); }}",
    ),
    "copied": Sources(
        LIST,
        "State.L.get(0)",
        f"static final List<Integer> MINE; static {{ {UNKNOWN} MINE = new ArrayList<>(State.L);"
        " MINE.add(State.L.get(0)); }",
    ),
    "object": Sources(
        f"{BOX} static final Box B = new Box();",
        "State.B.n",
        f"static int n; static {{ {UNKNOWN} n = State.B.n + State.B.all[0]; }}",
    ),
    "other_enum_field": Sources(ENUM, "State.E.A.fixed", "static { State.E.A.n = 5; }"),
    "other_table": Sources(
        f"{TABLE} static final int[] U = {{1}};",
        "State.U[0]",
        "static { int[] it = State.T; it[0] = State.U[0] + 4; }",
    ),
}
ALL = POLLUTED | UNRESTORED | UNPOLLUTED | FAR


def write(folder, package, sources):
    texts = [
        f"class State {{ {sources.state} }}",
        f"class Reader {{ static int check() {{ return {sources.read}; }} }}",
        f"class Loader {{ {sources.loader} static int load() {{ {sources.call} return 0; }} }}",
        *sources.others.splitlines(),
    ]
    (folder / package).mkdir(parents=True)
    head = f"package {package};\nimport java.util.*;\nimport java.util.function.*;\n"
    for text in texts:
        (folder / package / f"{text.split()[1]}.java").write_text(head + text, "utf-8")


def analyse(folder, packages, run=False):
    for package in packages:
        write(folder, package, ALL[package])
    paths = [folder / each / f"{name}.java" for each in packages for name in ("Loader", "Reader")]
    return folder, analyze(
        AnalysisScope(tuple(paths), jobs=1, run=run), Options("branch", scripts=True)
    )


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return analyse(tmp_path_factory.mktemp("shared"), ALL)


def row_of(analysis, package, name):
    (function,) = [
        each
        for each in analysis[1].functions
        if each.name == name and Path(each.file).parent.name == package
    ]
    return function.tables[0].cases[0]


def run_loaders_first(analysis, tmp_path):
    folder, analysed = analysis
    (tmp_path / "classes").mkdir()
    order = "junit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$ClassName"
    (tmp_path / "classes/junit-platform.properties").write_text(order, "utf-8")
    return run_junit(junit_files.render(analysed), [*folder.rglob("*.java")], tmp_path)


def test_no_test_fails_for_one_that_ran_before_it(analysis, tmp_path):
    results = run_loaders_first(analysis, tmp_path)
    assert results["failed"] == []
    assert len(results["passed"]) >= len(POLLUTED) + 2 * len(UNPOLLUTED)


def test_nor_does_one_whose_result_comes_from_a_real_run(tmp_path):
    analysis = analyse(tmp_path / "src", ["method", "stopped"], run=True)
    results = run_loaders_first(analysis, tmp_path)
    assert (results["failed"], len(results["passed"])) == ([], 3)
    reason = "the call may change State.T, which other tests read"
    assert row_of(analysis, "stopped", "Loader.load").skipped == reason


@pytest.mark.parametrize("package", POLLUTED)
def test_a_row_does_not_know_what_a_neighbour_may_change(analysis, package):
    assert row_of(analysis, package, "Reader.check").expected.kind == "unknown"
    assert not row_of(analysis, package, "Loader.load").skipped


@pytest.mark.parametrize("package", FAR)
def test_a_test_that_changes_what_rows_do_not_allow_for_is_skipped(analysis, package):
    reason = r"initializing Plugin may change State\.(T|E\.A), which other tests read"
    assert re.fullmatch(reason, row_of(analysis, package, "Loader.load").skipped)
    assert row_of(analysis, package, "Reader.check").expected.value == "1"


@pytest.mark.parametrize("package", UNPOLLUTED)
def test_what_is_only_read_gives_a_result(analysis, package):
    assert row_of(analysis, package, "Reader.check").expected.value == "1"
    assert not row_of(analysis, package, "Loader.load").skipped
