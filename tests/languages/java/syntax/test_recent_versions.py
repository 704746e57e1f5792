"""Java 22 to 25: each form is read, or named at the cost of the one method that uses it."""

from pathlib import Path

import pytest

from covanalyze.criteria.options import Options
from covanalyze.languages.java.source.snippets import as_classes
from covanalyze.languages.language import open_language
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.java.probes import edited, instrument
from covanalyze.suite.design.pipeline import design
from support.verdicts import shown


def reports(text):
    language = open_language("java")
    source = language.read(Path("A.java"), text)
    assert not source.errors
    return [design(language, source, it, Options(timeout=5), "A.java") for it in source.functions]


def is_all_covered(report):
    (table,) = report.tables
    known = all(case.expected.kind != "unknown" for case in table.cases)
    return known and {goal.status for goal in table.goals} == {"covered"}


@pytest.mark.parametrize(
    "method",
    [
        "int f(int[] a) { int n = 0; for (var _ : a) n++; var _ = n++; return n; }",
        "int f(int n) { try { return 1 / n; } catch (ArithmeticException _) { return 0; } }",
        "int f(int n) { IntBinaryOperator g = (_, _) -> n > 0 ? 1 : 0; return g.applyAsInt(1,2); }",
        "int f(Object o) { return o instanceof P(int x, _) && x > 0 ? 1 : 0; }",
        "int f(int n) { return switch (n) { case int i when i > 5 -> 1; case int i -> i; }; }",
        "int f(long n) { return switch (n) { case 10_000_000_000L -> 1; default -> 2; }; }",
        "int f(boolean b) { switch (b) { case true: return 1; case false: return 2; } }",
        "int f(List<Integer> a, LocalDate d) { return a.isEmpty() || d.getYear() > 9 ? 1 : 0; }",
    ],
)
def test_it_is_read(method):
    text = f"import module java.base; class A {{ record P(int x, Object y) {{}} static {method} }}"
    (report,) = reports(text)
    assert is_all_covered(report), shown(report)
    assert "mock" not in shown(report)


@pytest.mark.parametrize(
    "statement, what",
    [
        ("return n instanceof byte b ? b : 0;", "a primitive pattern"),
        ("return n instanceof int ? 1 : 0;", "a primitive pattern"),
        ("return switch (n) { case byte b -> 1; default -> 0; };", "a primitive pattern"),
        ("return switch (n) { case Integer i -> i; };", "a primitive pattern"),
        ("return switch (n * 0.0) { case -0.0 -> 1; default -> 0; };", "a switch on a floating"),
        (r'return STR."n is \{n}".length();', "a string template"),
    ],
)
def test_it_is_named_and_costs_one_method(statement, what):
    uses, other = reports(
        f"class A {{\nint f(int n) {{\n{statement} }}\nint g(int n) {{ return n > 0 ? 1 : 0; }} }}"
    )
    (goal,) = uses.tables[0].goals
    assert (goal.status, goal.cause.line) == ("unknown", 3)
    assert goal.cause.detail.startswith(what)
    assert is_all_covered(other)


PROLOGUE = """class A extends B {
    final int own;
    A(int n) {
        if (n < 0) throw new IllegalArgumentException();
        own = n;
        super();
        if (seen == 5) seen++;
    }
    int peek() { return own; }
}
abstract class B { int seen = peek(); abstract int peek(); }"""


def test_a_field_set_before_super_is_seen_by_the_superclass():
    report = reports(PROLOGUE)[0]
    assert is_all_covered(report)
    assert "n=5 -> returns A(seen=6, own=5)" in shown(report)


def test_probes_begin_after_super():
    constructor = open_language("java").read(Path("A.java"), PROLOGUE).functions[0]
    edits, blind = instrument(Probes(0, constructor, sides=False, skips=False))
    assert "d0" in blind
    assert "d1" not in blind
    assert "super(); final Probe $call" in edited(PROLOGUE, {0: edits}, "Probe")


@pytest.mark.parametrize(
    "imports, meant",
    [
        ("import module java.base;", "java.util.Date"),
        ("import module java.se; import module com.acme;", "java.util.Date"),
        ("import module java.base; import java.sql.*;", "java.sql.Date"),
        ("import module java.base; import com.acme.Date;", "com.acme.Date"),
        ("import module java.logging;", "Date"),
        ("// import module java.base;\nimport module com.acme;", "Date"),
    ],
)
def test_a_module_import_gives_way_to_any_other(imports, meant):
    text = f"{imports} class A {{ void f(Date date) {{}} }}"
    (method,) = open_language("java").read(Path("A.java"), text).functions
    assert method.formal_types[0].name == meant


def test_a_compact_source_file_imports_java_base_and_prints():
    text = """int count;
        void main() { IO.print(count > 0 ? 'y' : 'n'); IO.println(); show(new AtomicInteger(7)); }
        void show(AtomicInteger n) { java.lang.IO.println(n.get()); }"""
    report = reports(text)[0]
    assert {case.expected.printed for case in report.tables[0].cases} == {"n\n7\n", "y\n7\n"}
    assert "import java.util.concurrent.atomic.*;" in as_classes(text, Path("A.java"))[0]


def test_an_io_that_may_be_another_is_unknown():
    (report,) = reports("import com.acme.*; class A { static void f() { IO.println(1); } }")
    assert all(not case.expected.printed for case in report.tables[0].cases)


def test_the_examples_in_a_markdown_comment_are_tried():
    text = "class A {\n/// `f(1234)`\n///\n/// is 617.\nstatic int f(int n) { return n / 2; } }"
    (method,) = open_language("java").read(Path("A.java"), text).functions
    assert [row[0].value for row in method.examples] == [1234]
