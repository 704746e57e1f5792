"""Reading Java: broken files, what the grammar gets wrong, and files as people save them."""

from pathlib import Path

import pytest

from covanalyze.base.settings import Settings
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Inputs
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.concrete import run
from support.verdicts import report_of, shown

SHAPES = """
sealed interface Shape {
    record Dot(int x) implements Shape {}
    record Line(Dot from, Object label) implements Shape {}
    record Blank() implements Shape {}
}
"""


def read(text, name="A.java"):
    language = open_language("java")
    return language, language.read(Path(name), text)


def result_of(body, members="", before=""):
    language, source = read(f"{before} class A {{ {members} static Object f() {{ {body} }} }}")
    assert not source.errors
    function = next(each for each in source.functions if each.name == "A.f")
    outcome = run(language, function, Inputs(()), Limits()).outcome
    return language.unparse(outcome.value) if outcome.value else outcome.error or outcome.cause


def table_of(language, source, name, criterion="branch"):
    function = next(each for each in source.functions if each.name == name)
    return design(language, source, function, Options(criterion), "A.java")


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("    int f(int x) {\n        if (x > ) return 1;\n        return 0;\n    }\n", 4),
        ("    int f(int x) {\n        int y = 1\n        return y;\n    }\n", 4),
        ("    int f(int x) {\n        if (x > 0) {\n            return 1;\n    }\n", None),
        ("    int f(int x) {\n        return (x;\n    }\n", 4),
        ('    int f(int x) {\n        return "open;\n    }\n', None),
        ("    int f(int x, {\n        return x;\n    }\n", 3),
    ],
)
def test_a_broken_method_spares_its_neighbours(broken, line):
    text = f"class A {{\n    int e() {{ return 1; }}\n{broken}    int g() {{ return f(1); }}\n}}\n"
    language, source = read(text)
    assert [each.name for each in source.functions] == ["A.e", "A.g"]
    assert source.broken == ("A.f",)
    (error,) = source.errors
    assert error.line == line or (line is None and 3 <= error.line <= 6)
    assert "unknown" in shown(table_of(language, source, "A.g"))


def test_a_space_that_java_rejects_is_named():
    (error,) = read("class A {\n  int f() {\n  \u00a0\u00a0return 1;\n  }\n}")[1].errors
    assert (error.line, "U+00A0" in error.message) == (3, True)


@pytest.mark.parametrize("text", ["class A { int x = ; }", "class A {", "}}} \x00 ((("])
def test_an_error_outside_any_method_is_reported(text):
    assert [error.line for error in read(text)[1].errors] == [1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "Shape s = new Shape.Dot(3);"
            " return switch (s) { case Shape.Dot(int x) -> x; default -> 0; };",
            "3",
        ),
        ('return switch ((Object) "") { case final String s -> 2; default -> 0; };', "2"),
        (
            "Shape s = new Shape.Blank();"
            " return switch (s) { case Shape.Dot _, Shape.Blank _ -> 1; case Shape.Line l -> 2; };",
            "1",
        ),
        (
            "Object o = new Shape.Line(new Shape.Dot(4), null);"
            " return o instanceof Shape.Line(Shape.Dot(var x), Object any) && any == null ? x : 0;",
            "4",
        ),
        (
            "Object o = 7; return switch (o) {"
            " case Integer n when n > 9 -> 1; case Integer n -> 2; default -> 3; };",
            "2",
        ),
        ('String s = null; return switch (s) { case "a" -> 1; case null, default -> 2; };', "2"),
        ("return 1__000;", "1000"),
    ],
)  # fmt: skip
def test_newer_syntax(body, expected):
    assert result_of(body, before="import module java.base;\n" + SHAPES) == expected


def test_statements_before_a_constructor_call():
    members = "int v; A(int x) { int y = x * 2; this(y, 1); } A(int x, int y) { v = x + y; }"
    assert result_of("return new A(3).v;", members) == "7"


def test_a_name_in_parentheses_before_a_sign_is_no_cast():
    language, source = read("class A { int n; boolean f(A a) { return (a.n) - 1 > 2 * (a.n); } }")
    report = table_of(language, source, "A.f", "condition")
    assert report.decisions[0].text == "(a.n) - 1 > 2 * (a.n)"
    assert report.tables[0].count("covered") == 2


def test_a_pattern_variable_hides_a_field_only_where_it_has_matched():
    body = "Object o = 1; if (o instanceof String name) { return name; } return name;"
    assert result_of(body, 'static final String name = "field";') == '"field"'


def test_a_cycle_of_supertypes_or_constants_ends():
    text = """class A extends B { static final int X = B.Y; int f() { return X > 0 ? g() : 0; } }
        class B extends A { static final int Y = A.X; }"""
    assert "infeasible" not in shown(table_of(*read(text), "A.f"))


def test_a_supertype_may_be_named_through_a_member():
    before = "class Base<T> { static int g() { return 5; } static class Part { int h = 2; } }"
    members = "static class B extends Base<B.C> { static class C extends Part {} }"
    assert result_of("return B.g() + new B.C().h;", members, before) == "7"


def test_lombok_members_are_seen():
    before = """import lombok.*;
        @Data @AllArgsConstructor class P { private int age; private boolean adult; }"""
    assert (
        result_of(
            "P p = new P(3, true); p.setAge(4); return p.isAdult() ? p.getAge() : 0;", "", before
        )
        == "4"
    )


def test_a_class_out_of_sight_is_a_collaborator_and_proves_nothing():
    text = """import db.Repo; class A { int f(Repo repo) {
        if (repo.has("a") && !repo.has("a")) return 1;
        if (Util.size() < 0) return 2;
        return 0; } }"""
    lines = shown(table_of(*read(text), "A.f"))
    assert "repo.has()=true, repo.has() #2=false -> returns 1" in lines
    assert "infeasible" not in lines
    assert "Util.size()" in lines


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp932", "\r")]
)
def test_files_as_people_save_them(tmp_path, encoding, newline):
    text = "class 料金 {\n\t// 年齢\n\tString 区分(int 年齢) {\n"
    text += '\t\treturn 年齢 < 20 ? "子供" : "大人";\n\t}\n}\n'
    path = tmp_path / "料金.java"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    language = open_language("java", Settings("cp932" if encoding == "cp932" else None))
    report = table_of(language, language.read(path), "料金.区分")
    assert (report.decisions[0].text, report.decisions[0].span.line) == ("年齢 < 20", 4)
    assert '年齢=20 -> returns "大人"' in shown(report)


def test_other_modules_of_a_build_are_found(tmp_path):
    files = {
        "pom.xml": "",
        "core/src/main/java/a/Limits.java": """package a;
            public class Limits { public static final int MOST = 77; }""",
        "web/src/main/java/b/A.java": """package b; import a.Limits;
            class A { int f(int x) { return x > Limits.MOST ? 1 : 0; } }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    language = open_language("java")
    assert "x=78" in shown(table_of(language, language.read(tmp_path / name), "A.f"))


def test_deep_nesting_is_refused_with_a_reason():
    nested = "(1 + " * 5000 + "x" + ")" * 5000
    report = table_of(*read(f"class A {{ int f(int x) {{ return {nested}; }} }}"), "A.f")
    assert report.cut_short.detail == "code nested too deeply"


def test_a_hidden_member_of_a_jdk_class_is_not_taken_for_the_inherited_one(tmp_path):
    """`LinkedHashMap.Entry` is not public, and is a `HashMap.Node` rather than `Map.Entry`."""
    path = tmp_path / "HashMap.java"
    path.write_text(
        """
        package java.util;
        class HashMap {
            static class Node {}
            static final class Tree extends LinkedHashMap.Entry<String, String> {}
            static int kind(Node node) { return node instanceof Tree ? 1 : 0; }
        }
        """,
        "utf-8",
    )
    (table,) = report_of(path, "HashMap.kind", "branch").tables
    assert [goal.status for goal in table.goals] == ["unknown", "covered"]


@pytest.mark.parametrize(
    ("value", "statuses"),
    [("0", ["infeasible", "covered"]), ("measure()", ["unknown", "unknown"])],
)
def test_a_final_field_is_a_constant_only_if_its_source_gives_the_value(tmp_path, value, statuses):
    path = tmp_path / "Machine.java"
    path.write_text(
        f"""
        class Machine {{
            static final int SIZE;
            static {{ SIZE = {value}; }}
            static native int measure();
        }}
        class User {{
            static final int SIZE = Machine.SIZE;
            static int width() {{ return SIZE == 4 ? 32 : 64; }}
        }}
        """,
        "utf-8",
    )
    (table,) = report_of(path, "User.width", "branch").tables
    assert [goal.status for goal in table.goals] == statuses


def test_a_lone_overload_that_cannot_be_meant_is_not_called(tmp_path):
    """Code that a build generates, as an annotation processor does, is out of sight."""
    path = tmp_path / "A.java"
    path.write_text(
        """
        class A {
            static int size(int n) { throw new IllegalStateException(); }
            static int f(String s) { return size(s) > 0 ? 1 : 0; }
        }
        """,
        "utf-8",
    )
    (table,) = report_of(path, "A.f", "branch").tables
    assert [goal.status for goal in table.goals] == ["unknown", "unknown"]
