"""Classes that Lombok rewrites: rows and proofs are compared with what the real Lombok makes."""

import pytest

from support.command import run_json, write
from support.java_idioms import Idioms
from support.junit import LOMBOK, needs_junit, needs_lombok

IMPORTS = (
    "import lombok.*; import lombok.experimental.Accessors; import lombok.experimental.NonFinal;"
)
EXPERIMENTAL = "@lombok.experimental."


def using(classes, steps, config=None):
    """`probe` gives a text that shows what the steps did."""
    text = f"""class A {{
        static String log = "";
        static String probe() throws Exception {{ {steps} }}
    }}
    {classes}"""
    return {"A.java": text} | ({"../lombok.config": config} if config else {})


THROWS = (
    'try { %s; return "none"; } catch (RuntimeException e) { return e.getClass().getSimpleName(); }'
)
# Each of these is modelled, so its row has a result.
EXACT = {
    "builder_default": using(
        "@Builder @NoArgsConstructor @AllArgsConstructor class B {"
        " @Builder.Default int a = 3; @Builder.Default int[] b = {4}; B(String s) {} }",
        'return "" + new B().a + new B().b[0] + new B("").a + new B(7, null).a;',
    ),
    "required_default": using(
        "@Builder @AllArgsConstructor @RequiredArgsConstructor class B {"
        " @Builder.Default final int a = 3; @Builder.Default int b = 4; }",
        'return "" + new B(1).a + new B(1).b;',
    ),
    "non_final": using(
        "@Value class B { @NonFinal int a = 1; int b; int c = 5; }",
        'B b = new B(2, 3); return "" + b.getA() + b.getB() + b.getC();',
    ),
    "field_defaults": using(
        f"{EXPERIMENTAL}FieldDefaults(makeFinal = true) @RequiredArgsConstructor"
        " class B { int a; @NonFinal int b; }",
        'return "" + new B(2).a + new B(2).b;',
    ),
    "configured_defaults": using(
        "@RequiredArgsConstructor class B { int a; }",
        'return "" + new B(2).a;',
        "lombok.fieldDefaults.defaultFinal = true",
    ),
    "cleanup": using(
        'class B { String s = ""; void close() { s += 1; } void shut() { s += 2; } }',
        'B b = new B(); { @Cleanup B c = b; @Cleanup("shut") B d = b; @Cleanup B e = null;'
        " b.s += 0; }"
        " return b.s;",
    ),
    "lazy_is_not_run": using(
        "class B { int n; @Getter(lazy = true) private final int a = ++n; }",
        'return "" + new B().n;',
    ),
    "sneaky": using(
        "class B { @SneakyThrows static void f() { throw new IOException(); } }",
        'try { B.f(); return ""; } catch (Exception e) { return "" + (e instanceof IOException); }',
    ),
    "locked": using("class B { @Synchronized int f() { return 1; } }", 'return "" + new B().f();'),
    "fluent": using(
        "@Accessors(fluent = true) @Data class B { int a; boolean isOn;"
        " @Getter static class C { int c; } }",
        'return "" + new B().a(2).isOn(true).a() + new B.C().c();',
    ),
    "chained": using(
        "@Data class B { int a; }",
        'return "" + new B().setA(2).getA();',
        "lombok.accessors.chain=true",
    ),
    "utility": using(
        f"{EXPERIMENTAL}UtilityClass class B {{ final int a = 2; int f() {{ return a; }} }}",
        'return "" + B.f();',
    ),
    "no_getter": using(
        "class C { int getA() { return 9; } } @Getter class B extends C {"
        " @Getter(AccessLevel.NONE) int a; }",
        'return "" + new B().getA();',
    ),
    "static_accessors": using(
        "class B { @Getter @Setter static int a; }", 'B.setA(4); return "" + B.getA();'
    ),
    "factories": using(
        '@Value(staticConstructor = "of") class B<T> { T a; }'
        ' @AllArgsConstructor(staticName = "make") @NoArgsConstructor(force = true) class C {'
        " final int c; }",
        'return B.of("x").getA() + C.make(2).c + new C().c;',
    ),
    "null_after_super": using(
        "class C { C() { throw new IllegalStateException(); } }"
        " class B extends C { B(@NonNull String s) { super(); } }",
        THROWS % "new B(null)",
    ),
    "null_parameter": using(
        "class B { static void f(@lombok.NonNull String s) {} }", THROWS % "B.f(null)"
    ),
    "null_exception": using(
        "@Data class B { @NonNull String s; }",
        THROWS % "new B(null)",
        "# how\nlombok.nonNull.exceptionType = IllegalArgumentException",
    ),
    "values": using("", 'val a = 2; val b = List.of("x"); byte c = a; return b.get(0) + c;'),
    "logger": using(
        '@lombok.extern.java.Log class B { static int f() { log.fine(""); return 1; } }',
        'return "" + B.f();',
    ),
    "delegate": using(
        "class C { public int size() { return 9; } } interface S { int size(); }"
        f" class B extends C {{ {EXPERIMENTAL}Delegate S s = () -> 1; }}",
        'return "" + new B().size();',
    ),
    "extension": using(
        'class X { public static String trim(String s) { return "extended"; } }'
        f" {EXPERIMENTAL}ExtensionMethod(X.class) class B {{ static String f() {{"
        f' return " ".trim(); }} }}',
        "return B.f();",
    ),
    "prefix": using(
        'class C { int getA() { return 9; } } @Getter @Accessors(prefix = "m") class B extends'
        " C { int mA; }",
        'return "" + new B().getA();',
    ),
    "no_is": using(
        "class C { boolean getA() { return true; } } @Getter class B extends C { boolean a; }",
        'return "" + new B().getA();',
        "lombok.getter.noIsPrefix = true",
    ),
    "wither": using(
        "class C { C withA(int a) { return null; } } @With @AllArgsConstructor class B extends"
        " C { int a; }",
        'C c = new B(1); return "" + (c.withA(2) == null);',
    ),
    "equality": using("@EqualsAndHashCode class B {}", 'return "" + new B().equals(new B());'),
    "standard": using(
        f"{EXPERIMENTAL}StandardException class B extends Exception {{}}",
        'return new B("x").getMessage();',
    ),
}
# These are not, and must give no wrong row.
INEXACT = {
    "lazy": using(
        "class B { @Getter(lazy = true) private final int a = Math.abs(2); }",
        'return "" + new B().getA();',
    ),
    "caused": using(
        f"{EXPERIMENTAL}StandardException class B extends Exception {{}}",
        'B b = new B(new B("x")); return b.getMessage() + b.getCause().getMessage();',
    ),
    "named_lock": using(
        'class B { Object lock; @Synchronized("lock") void f() {} }', THROWS % "new B().f()"
    ),
    "asserted": using(
        "class B { static void f(@NonNull String s) {} }",
        'try { B.f(null); } catch (AssertionError e) {} return "";',
        "lombok.nonNull.exceptionType = Assertion",
    ),
}
# The receiver of `probe` is a class that Lombok has changed.
_SIGN = 'String probe() { if (n > 3)\nreturn "hit"; return "miss"; }'
RECEIVERS = {
    "super_builder": f"{EXPERIMENTAL}SuperBuilder class A {{ int n; {_SIGN} }}",
    "super_builder_data": f"{EXPERIMENTAL}SuperBuilder @Data class A {{ int n; {_SIGN} }}",
    "built": f"@Builder class A {{ @Builder.Default private final int n = 3; {_SIGN} }}",
    "value": f"@Value class A {{ @NonFinal int n = 0; {_SIGN} }}",
    "hidden_fields": f"{EXPERIMENTAL}FieldDefaults(level = AccessLevel.PRIVATE) class A {{"
    f" int n; {_SIGN} }}",
    "hidden_constructor": f"@AllArgsConstructor(access = AccessLevel.PRIVATE) class A {{ int n;"
    f" {_SIGN} }}",
    "made_static": f"{EXPERIMENTAL}UtilityClass class A {{ int n; {_SIGN} }}",
    "set_static": f"class A {{ @Setter private static int n = 1; static {_SIGN} }}",
}


@needs_junit
@needs_lombok
def test_rows_pass_on_what_lombok_makes(tmp_path):
    idioms = Idioms(tmp_path, EXACT | INEXACT | RECEIVERS, IMPORTS)
    results = idioms.run_tests([LOMBOK])
    assert results["failed"] == []
    assert [name for name in EXACT if not idioms.cases(name)[0].checked] == []
    assert [name for name in RECEIVERS if idioms.marked(name)[0] != "covered"] == []
    assert len(results["passed"]) >= len(EXACT) + 2 * len(RECEIVERS)


@pytest.mark.parametrize(
    ("annotation", "config", "reason"),
    [
        ("@lombok.Future", "", "Lombok's @Future"),
        ("@Getter(eager = true)", "", "Lombok's @Getter(eager = true)"),
        ("@Getter", "lombok.getter.rewrite = true", "`lombok.getter.rewrite` in lombok.config"),
        ("@Getter", "import ../other.config", "`import ../other.config` in lombok.config"),
    ],
)
def test_what_is_not_listed_gives_no_proof(tmp_path, annotation, config, reason):
    text = f"""import lombok.*;
        {annotation} final class B {{ static final int N = 1; static int one() {{ return 1; }} }}
        class A {{ static int f() {{ return B.N == 2 ? 1 : B.one() == 2 ? 2 : 0; }} }}"""
    write(tmp_path, {"lombok.config": config})
    write(tmp_path, {"A.java": text})
    one, f = run_json("branch", tmp_path / "A.java")["functions"]
    assert {goal["status"] for goal in f["goals"]} == {"unknown"}
    assert reason in str(one)
