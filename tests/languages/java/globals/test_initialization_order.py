"""What a static field holds depends on the order in which initializers run."""

import subprocess

import pytest

import covanalyze
from support.junit import needs_junit, run_junit
from support.verdicts import report_of, shown

# A superclass's constant that comes from its subclass stays null if the subclass loads first.
SOURCE = """
abstract class Zone {
    static final Zone UTC = %s;
    static Zone standard() { return Utc.ONE; }
    abstract int offset();
}

final class Utc extends Zone {
    static final Zone ONE = new Utc();
    int offset() { return 0; }
    int shift(int hours) { return hours > UTC.offset() ? 1 : 0; }
}
"""


@needs_junit
@pytest.mark.parametrize("constant", ["Utc.ONE", "standard()"])
def test_the_superclass_is_initialized_first(tmp_path, constant):
    path = tmp_path / "Zone.java"
    path.write_text(SOURCE % constant, "utf-8")
    analysis = covanalyze.analyze([path], "branch", functions=["shift"])
    results = run_junit(analysis.render("junit"), [path], tmp_path)
    assert (results["failed"], len(results["passed"])) == ([], 2)


@needs_junit
def test_run_confirms_the_rows(tmp_path):
    path = tmp_path / "Zone.java"
    path.write_text(SOURCE % "Utc.ONE", "utf-8")
    (function,) = covanalyze.analyze([path], "branch", functions=["shift"], run=True).to_dict()[
        "functions"
    ]
    assert [(case["confirmed"], case.get("disagreement")) for case in function["cases"]] == [
        (True, None)
    ] * 2


# Each leaves 2 in `B`.
EARLY_READS = [
    "static class P { int n = 2; } static final P X = new P(); static final int B = X.n;"
    " static { X.n = 3; }",
    "static final int B = b(); static int b() { int n = 2; assert (n = 3) > 0; return n; }",
    "private static int a = 1; static { a = 2; } static final int B = a; static { a = 3; }",
    'static final int B = c() + 2; static final int C = Integer.parseInt("5");'
    " static int c() { return C; }",
    "private static final int[] A = {2}; static final int B = A[0]; static { A[0] = 3; }",
    'static final int B; static { B = c() + 2; } static final int C = Integer.parseInt("5");'
    " static int c() { return C; }",
    'enum E { ONE; static final int C = Integer.parseInt("5"); final int n = c();'
    " static int c() { return C; } } static final int B = E.ONE.n + 2;",
]
CHECK = "static int check() { return B == 2 ? 1 : 0; }"


@needs_junit
@pytest.mark.parametrize("fields", EARLY_READS)
def test_an_initializer_sees_only_those_above_it(tmp_path, fields):
    path = tmp_path / "Early.java"
    main = "public static void main(String[] args) { System.out.print(check()); }"
    path.write_text(f"class Early {{\n{fields}\n{CHECK}\n{main}\n}}", "utf-8")
    assert subprocess.check_output(["java", path]) == b"1"
    report = report_of(path, "check")
    assert report.tables[0].goals[0].status != "infeasible"
    assert "returns 0" not in shown(report)


def test_an_initializer_reads_what_is_already_set(tmp_path):
    path = tmp_path / "Late.java"
    fields = "private static final int A; static { A = 1; } static final int B = A + 1;"
    path.write_text(f"class Late {{\n{fields} static {{ int unused = A; }}\n{CHECK}\n}}", "utf-8")
    statuses = [goal.status for goal in report_of(path, "check").tables[0].goals]
    assert statuses == ["covered", "infeasible"]


@pytest.mark.parametrize("write", ["(other.B) += 1;", "\\u0042 = 2;", "B = 2; if (;"])
def test_a_method_that_did_not_parse_may_assign_a_field(tmp_path, write):
    path = tmp_path / "Broken.java"
    setter = f"    void set(Broken other) {{\n        {write}\n    }}"
    path.write_text(
        f"class Broken {{\n    private static int B = 1;\n{setter}\n{CHECK}\n}}", "utf-8"
    )
    assert report_of(path, "check").tables[0].goals[0].status == "covered"


CHILD = "enum E { A(null), B(A); %s }"
FILLED_LATER = [
    ("static final int[] A = {0}, B = A; static final int N = ++B[0];", "A[0] == 1"),
    ("static { Other.NAMES.add(null); }", "Other.NAMES.size() == 1"),
    (
        "enum E { X; final int[] all = {0}; } static { var it = E.X.all; it[0] = 8; }",
        "E.X.all[0] == 8",
    ),
    ("static { var names = Other.NAMES; names.add(null); }", "Other.NAMES.size() == 1"),
    ("static int n; static class B { static Boolean t = ++n > 0; }", "n == 0 && B.t && n == 1"),
    (CHILD % "E next; E(E p) { if (p != null) p.next = this; }", "E.A.next == E.B"),
    (
        CHILD % "final List<E> all = new ArrayList<>(); E(E p) { if (p != null) p.all.add(p); }",
        "E.A.all.size() == 1",
    ),
]


@needs_junit
@pytest.mark.parametrize(("fields", "condition"), FILLED_LATER)
def test_rows_allow_for_what_later_initializers_do(tmp_path, fields, condition):
    check = f"static int check() {{ return {condition} ? 1 : 0; }}"
    main = "public static void main(String[] args) { System.out.print(check()); }"
    other = "class Other { static final List<String> NAMES = new ArrayList<>(); }"
    for name, text in {
        "Filled": f"class Filled {{ {fields} {check} {main} }}",
        "Other": other,
    }.items():
        (tmp_path / f"{name}.java").write_text(f"import java.util.*;\n{text}", "utf-8")
    subprocess.run(["javac", "Filled.java", "Other.java"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["java", "-cp", tmp_path, "Filled"]) == b"1"
    cases = report_of(tmp_path / "Filled.java", "check").tables[0].cases
    fresh = [case for case in cases if set(case.given.values()) <= {"0"}]
    assert cases and "0" not in [case.expected.value for case in fresh]


def test_a_collection_that_another_file_changes_is_set_by_its_rows(tmp_path):
    """That file's tests may have run first."""
    (tmp_path / "Plugin.java").write_text("class Plugin { static { Rules.ALL.add(1); } }", "utf-8")
    path = tmp_path / "Rules.java"
    field = "static final java.util.List<Integer> ALL = new java.util.ArrayList<>();"
    path.write_text(
        f"class Rules {{ {field} static int size() {{ return ALL.size(); }} }}", "utf-8"
    )
    assert [[*case.given] for case in report_of(path, "size").tables[0].cases] == [["Rules.ALL"]]
