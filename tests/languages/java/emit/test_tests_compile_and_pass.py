"""Names, encodings and captured output: what a generated test can get wrong besides its row."""

from pathlib import Path

import pytest

import covanalyze
from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support.java_idioms import Idioms
from support.junit import needs_junit, run_junit

PRINT = 'void probe(int n) { if (n > 0) out.print("hello"); }'
TEXTS = {
    "two_dates": "class A { static int probe(java.util.Date a, java.sql.Date b) {"
    " return a == null ? 0 : b == null ? 1 : 2; } }",
    "two_lists": "class A { static int probe(java.awt.List a) { return a == null ? 0 : 1; }"
    " static int probe(java.util.List<String> a) { return a.isEmpty() ? 0 : 1; } }",
    "two_arrays": "class A { static int probe(java.sql.Array a, java.sql.Time b, java.sql.Date c,"
    " java.util.Date d) { return a == null || b == null || c == null || d == null ? 0 : 1; } }",
    "own_lang_names": {
        "A.java": "class A { private static int probe(int n) {"
        " if (n > 0) java.lang.System.out.print(n); return n; } }",
        "Class.java": "class Class {}",
        "System.java": "class System {}",
    },
    "own_exception": {
        "A.java": "class A { static int probe(int n) throws IOException { return n; } }",
        "Exception.java": "class Exception {}",
    },
    "checked_exceptions": "class A { A() throws IOException {}"
    " interface Job { int run() throws Throwable; } static class Box { private int n;"
    " int getN() throws IOException { return n; } }"
    " Box probe() { Box box = new Box(); box.n = 3; return box; }"
    " static int probe(Job job) { try { return job.run(); } catch (Throwable e) { return -1; } } }",
    "hidden_private_field": "class A { static class B { private int n; void up() { n += 1; } }"
    " private static class C extends B { private int n = 7; }"
    " static B probe() { B made = new C(); made.up(); return made; } }",
    "own_test_class": {
        "A.java": "class A { static Object probe() { return B.make(); } }",
        "B.java": "class B { static Object make() { return new Test(); } }",
        "Test.java": "class Test {}",
    },
    "reflected_array": {
        "A.java": "class A { static Object[] probe(int n) {"
        " return n > 0 ? B.make() : B.copy(B.make()); } }",
        "B.java": "class B { static Object[] make() { return (Object[]) java.lang.reflect.Array"
        ".newInstance(java.util.regex.Pattern.class, 0); } static Object[] copy(Object[] a) {"
        " return"
        " (Object[]) java.lang.reflect.Array.newInstance(new"
        " C[0].getClass().getComponentType(), 1); }"
        " static class C {} }",
    },
    "list_of_generic_mocks": {
        "A.java": "class A { private Collection<Hook<A>> hooks = List.of();"
        " void setHooks(Collection<Hook<A>> all) { hooks = all; }"
        " void probe() { for (Hook<A> each : hooks) each.before(this); } }",
        "Hook.java": "interface Hook<T> { void before(T target); }",
    },
    "static_map_of_functions": "class A {"
    " public static Map<String, Function<A, Comparable>> KEYS = new HashMap<>();"
    " static int probe(String name) { return KEYS.get(name) == null ? 0 : 1; } }",
    "list_of_functions": "class A { static int probe(List<Function<A, List<A>>> steps) {"
    " return steps.isEmpty() || steps.get(0) == null ? 0 : 1; } }",
    "private_receiver_passed_on": {
        "A.java": "class A { private static class Job implements Runnable { public void run() {}"
        " void probe(Pool pool) { pool.add(this); } } }",
        "Pool.java": "interface Pool { void add(Runnable job); }",
    },
    "stream_in_field": f"class A {{ private final PrintStream out = System.out; {PRINT} }}",
    "stream_in_static": f"class A {{ private static final PrintStream out = System.out; {PRINT} }}",
    "stream_in_singleton": f"enum A {{ ONE; private final PrintStream out = System.out; {PRINT} }}",
    "constructor_prints": f'class A {{ PrintStream out = System.out; A() {{ out.print("made");'
    f" }} {PRINT} }}",
    "initializer_prints": 'class A { static { System.out.print("loaded"); }'
    ' static void probe() { System.out.print("hello"); } }',
    "initializer_assigns": "class A { static { B.n = 7; } static int probe() { return B.n; } }"
    " class B { static int n; }",
    "fixed_size_list": "class A { private static final List<Integer> L = Arrays.asList(2, 1);"
    " static void change() { L.set(0, 3); } static int probe() { return L.size(); } }",
}


@needs_junit
def test_every_row_runs_and_passes(tmp_path):
    idioms = Idioms(tmp_path, TEXTS)
    results = idioms.run_tests()
    assert (results["failed"], results["disabled"]) == ([], [])
    assert [name for name in TEXTS if not all(it.checked for it in idioms.cases(name))] == []
    printed = {name: idioms.cases(name)[0].expected.printed for name in TEXTS if "stream" in name}
    assert printed == {
        "stream_in_field": "hello",
        "stream_in_static": "",
        "stream_in_singleton": "",
    }


@needs_junit
def test_a_test_compiles_in_the_encoding_of_its_source(tmp_path):
    path = tmp_path / "Fee.java"
    text = 'class Fee { String 区分(String 名) { return 名.equals("表示") ? "可能" : "①"; } }'
    path.write_text(text, "cp932")
    files = covanalyze.analyze([path], "branch", encoding="MS932").render("junit")
    results = run_junit(files, [path], tmp_path, encoding="MS932")
    assert (results["failed"], len(results["passed"])) == ([], 2)


@pytest.mark.parametrize(
    "steps",
    [
        "if (p instanceof P(int a, _)) return a;",
        "if (p instanceof P(_, var b)) return b;",
        "if (p instanceof P(int a, int _)) return a;",
        "if ((Object) p instanceof P _) return 1;",
        "switch (p) { case null -> { return 1; } case P(_, _) -> {} }",
        "int _ = p.a(); var _ = p.b(); if (p.a() > 0) return 1;",
        "for (int _ : new int[] {1}) if (p != null) return 1;",
        "try { return p.a(); } catch (NullPointerException _) {}",
        "try (AutoCloseable _ = () -> {}) { if (p != null) return 1; }",
        "java.util.function.IntBinaryOperator f = (_, _) -> 1;"
        " if (p != null) return f.applyAsInt(0, 0);",
        "java.util.function.IntUnaryOperator f = _ -> 1; if (p != null) return f.applyAsInt(0);",
    ],
)
def test_unnamed_patterns_and_variables(steps):
    language = open_language("java")
    text = (
        f"class A {{ record P(int a, int b) {{}} static int f(P p) throws Exception {{"
        f" {steps} return 0; }} }}"
    )
    source = language.read(Path("A.java"), text)
    (table,) = design(language, source, source.functions[0], Options(), "A.java").tables
    assert table.cases and all(case.checked for case in table.cases)
    assert not source.errors and table.count("unknown") == 0
