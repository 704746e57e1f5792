"""Ordinary idioms in which a live branch looks dead. The JVM shows that each is alive."""

import pytest

from covanalyze.base import digests
from support.jars import MOCKITO_5, jars
from support.java_idioms import Idioms
from support.junit import needs_junit
from support.verdicts import shown

pytestmark = needs_junit


def idiom(members, test, witness="", before="", others=""):
    """`probe` runs `before`, and gives "hit" if `test` holds. `witness` makes it hold."""
    result = "" if "return" in witness else "return probe();"
    return f"""class A {{
        {members}
        static String probe() {{
            {before}
            if ({test})
                return "hit";
            return "miss";
        }}
        static String witness() throws Exception {{ {witness} {result} }}
    }}
    {others}"""


def early(fields, test, others=""):
    """`FIRST` holds what `probe` gave while the class was initialized."""
    return idiom(fields, test, "return FIRST;", others=others)


def racing(members, steps, change):
    """The witness calls `probe` until it hits, while another thread keeps running `change`."""
    return f"""class A {{
        {members}
        static String probe() throws Exception {{
            {steps}
            return "miss";
        }}
        static String witness() throws Exception {{
            Thread other = new Thread(() -> {{ while (!Thread.interrupted()) {{ {change} }} }});
            other.setDaemon(true);
            other.start();
            try {{
                while (!probe().equals("hit")) Thread.yield();
            }} finally {{
                other.interrupt();
            }}
            return "hit";
        }}
    }}"""


SET_BY_NAME = "var f = A.class.getDeclaredField(%s); f.setAccessible(true); f.set(null, 2);"
ALIVE = {
    # Mutable objects in static fields
    "collected": idiom(
        "static final List<Integer> L = List.of(1).stream().collect(Collectors.toList());",
        "L.size() > 1",
        "List<Integer> l = L; l.add(2);",
    ),
    "private_array": idiom(
        "private static final int[] T = {1}; static void fill(int[] t) { t[0] = 2; }",
        "T[0] == 2",
        "fill(T);",
    ),
    "access_order": idiom(
        "private static final Map<Integer, Integer> M = new LinkedHashMap<>(4, 1, true);"
        "static { M.put(1, 1); M.put(2, 2); }",
        "M.keySet().iterator().next() == 2",
        "M.get(1);",
    ),
    "view_of_mutable": idiom(
        "private static final List<Integer> RAW = new ArrayList<>();"
        "static final List<Integer> L = Collections.unmodifiableList(RAW);",
        "!L.isEmpty()",
        "RAW.add(1);",
    ),
    "mutable_inside": idiom(
        "static final List<int[]> L = List.of(new int[1]);", "L.get(0)[0] == 1", "L.get(0)[0]++;"
    ),
    "record_of_array": idiom(
        "record R(int[] a) {} static final R X = new R(new int[1]);", "X.a[0] == 1", "X.a[0]++;"
    ),
    "as_list": idiom(
        "static final List<Integer> L = Arrays.asList(2, 1);", "L.get(0) == 1", "L.sort(null);"
    ),
    "builder": idiom(
        "private static final StringBuilder S = new StringBuilder();",
        "S.length() == 1",
        "Appendable s = S; s.append('a');",
    ),
    "captured_counter": idiom(
        "static int calls; static final IntSupplier CALLS; static { CALLS = () -> calls; }",
        "CALLS.getAsInt() == 1",
        "calls++;",
    ),
    "enum_field": idiom("enum E { X; int uses; }", "E.X.uses == 1", "E.X.uses++;"),
    "enum_list": idiom(
        "enum E { X; final List<E> seen = new ArrayList<>(); }",
        "!E.X.seen.isEmpty()",
        "E.X.seen.add(E.X);",
    ),
    "copied_from_mutable": idiom(
        "static class B { static final List<Integer> L = new ArrayList<>(); }"
        "static class C { static final int N = B.L.size(); }",
        "C.N == 1",
        "List<Integer> l = B.L; l.add(1);",
    ),
    "copied_from_enum": idiom(
        "enum E { X; int n; } static class C { static final int N = E.X.n; }",
        "C.N == 1",
        "E.X.n++;",
    ),
    # Stores that name no variable
    "handle": idiom(
        "private static int n = 1;",
        "n == 2",
        'java.lang.invoke.MethodHandles.lookup().findStaticVarHandle(A.class, "n",'
        " int.class).set(2);",
    ),
    "reflection_elsewhere": {
        "A.java": idiom("private static int n = 1;", "n == 2", "Tool.set();"),
        "../tools/Tool.java": "class Tool { static void set() throws Exception { %s } }"
        % (SET_BY_NAME % '"n"'),
    },
    "computed_name": idiom(
        "private static int n = 1;", "n == 2", SET_BY_NAME % '"N".toLowerCase()'
    ),
    "final_by_reflection": {
        "B.java": "final class B { final int n; B() { n = 1; } }",
        "A.java": idiom(
            "",
            "b.n == 2",
            before="B b = new B(); try {"
            " java.lang.reflect.Field f = B.class.getDeclaredFields()[0];"
            " f.setAccessible(true); f.setInt(b, 2); } catch (Exception e) { throw new Error(e); }",
        ),
    },
    "injected_final": {
        "Injector.java": "class Injector { public void inject(Object o) { try {"
        " var f = o.getClass().getDeclaredFields()[0]; f.setAccessible(true); f.set(o, 2);"
        " } catch (Exception e) { throw new Error(e); } } }",
        "A.java": idiom(
            "@interface Inject {} static final class B { @Inject final Integer n = 1; }"
            "static Injector injector;",
            "b.n == 2",
            "injector = new Injector();",
            "B b = new B(); injector.inject(b);",
        ),
    },
    # Code that runs while a class is initialized, or an object is constructed
    "before_table": early(
        "static final String FIRST = probe(); static final int[] T = {};", "T == null"
    ),
    "before_box": early(
        "static final String FIRST = probe(); static final Integer N = 1;", "N == null"
    ),
    "before_private": early(
        "static final String FIRST = probe(); private static int n = 1;", "n == 0"
    ),
    "from_constructor": early(
        "static final String FIRST = new A().seen; static final List<Integer> L = List.of(1);"
        "final String seen = probe();",
        "L == null",
    ),
    "from_other_class": early(
        "static final String FIRST = B.SEEN; static final Integer N = 1;",
        "N == null",
        "class B { static final String SEEN = A.probe(); }",
    ),
    "from_superclass": early(
        "static final Integer N = 1;",
        "N == null",
        "class B { static final String FIRST = A.probe(); }",
    ).replace("class A", "class A extends B"),
    "from_lambda": early(
        "static final String FIRST = Optional.of(1).map(x -> probe()).get();"
        " static final Long N = 1L;",
        "N == null",
    ),
    "from_to_string": early(
        "static final String FIRST = String.valueOf(new A()); static final Long N = 1L;"
        "public String toString() { return probe(); }",
        "N == null",
    ),
    "from_earlier_object": {
        "A.java": """class A {
            static final List<Runnable> HOOKS = new ArrayList<>();
            static String seen;
            static class B {
                static { HOOKS.forEach(Runnable::run); }
                static final Integer N = 1;
                static String probe() {
                    if (N == null)
                        return "hit";
                    return "miss";
                }
            }
            static String witness() { HOOKS.add(() -> seen = B.probe()); B.probe(); return seen; }
        }"""
    },
    "enum_under_construction": """enum A {
        X(1);
        final String seen; final int n;
        A(int n) { seen = probe(); this.n = n; }
        String probe() {
            if (n == 0)
                return "hit";
            return "miss";
        }
        static String witness() { return X.seen; }
    }""",
    "enum_constant_unset": idiom(
        "enum E { X, Y; final String seen = probe(); }", "E.Y == null", "return E.X.seen;"
    ),
    "final_before_assigned": idiom(
        "static class B { int seen = size(); int size() { return 5; } }"
        "static final class C extends B { final int n; C() { n = 1; } int size() { return n; } }",
        "new C().seen == 0",
    ),
    "initializer_of_another": idiom(
        "static int plugins; static class P { static { plugins++; } static void load() {} }",
        "plugins != before",
        before="int before = plugins; P.load();",
    ),
    # Threads
    "double_checked": racing(
        "static volatile Object one;",
        'if (one == null) synchronized (A.class) { if (one != null)\nreturn "hit"; }',
        "one = one == null ? 1 : null;",
    ),
    "plain_under_lock": racing(
        "static int n; static synchronized int read() { return n; }",
        'if (read() != read())\nreturn "hit";',
        "synchronized (A.class) { n++; }",
    ),
    "volatile_twice": racing("static volatile int n;", 'if (n != n)\nreturn "hit";', "n++;"),
    "atomic": racing(
        "static volatile AtomicInteger shared = new AtomicInteger();",
        'var n = new AtomicInteger(); shared = n; n.set(0); if (n.get() != 0)\nreturn "hit";',
        "shared.incrementAndGet();",
    ),
    "concurrent_map": racing(
        "static final Map<Integer, Integer> M = new ConcurrentHashMap<>();",
        'Map<Integer, Integer> m = M; if (m.isEmpty() && !m.isEmpty())\nreturn "hit";',
        "M.put(1, 1); M.clear();",
    ),
    "synchronized_list": racing(
        "static final List<Integer> L = Collections.synchronizedList(new ArrayList<>());",
        'if (L.size() != L.size())\nreturn "hit";',
        "L.add(1); L.clear();",
    ),
    "joined": idiom(
        "",
        "box[0] == 1",
        before="int[] box = {0}; Thread t = new Thread(() -> box[0] = 1); box[0] = 0; t.start();"
        " try { t.join(); } catch (InterruptedException e) {}",
    ),
    "finalized": """class A {
        static String probe() throws Exception {
            int[] box = {0};
            new Object() { protected void finalize() { box[0] = 1; } };
            System.gc(); System.runFinalization();
            if (box[0] == 1)
                return "hit";
            return "miss";
        }
        static String witness() throws Exception { while (!probe().equals("hit")); return "hit"; }
    }""",
    # Logging
    "supplier_throws": """class A {
        static String probe(String s) {
            try { java.util.logging.Logger.getGlobal().warning(() -> s.trim()); }
            catch (NullPointerException e) {
                return "hit";
            }
            return "miss";
        }
        static String witness() { return probe(null); }
    }""",
    "supplier_counts": idiom(
        "",
        "n[0] == 1",
        before='int[] n = {0}; java.util.logging.Logger.getGlobal().severe(() -> "" + n[0]++);',
    ),
    "logged_to_string": idiom(
        'static final class B { int n; public String toString() { n = 1; return ""; } }',
        "b.n == 1",
        before="B b = new B(); java.util.logging.Logger.getGlobal().log("
        'java.util.logging.Level.SEVERE, "{0}", b);',
    ),
    "handler_throws": """class A {
        static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("throws");
        static String probe() {
            try { LOG.severe("a"); } catch (IllegalStateException e) {
                return "hit";
            }
            return "miss";
        }
        static String witness() {
            LOG.setFilter(record -> { throw new IllegalStateException(); });
            return probe();
        }
    }""",
    # Identity that the library leaves open
    **{
        f"identity_{at}": idiom("", test, before=before)
        for at, (before, test) in enumerate(
            [
                ("var a = List.of(1);", "List.copyOf(a) == a"),
                ("var a = Set.of(1);", "Set.copyOf(a) == a"),
                ("var a = Map.of(1, 1);", "Map.copyOf(a) == a"),
                ("", "List.of() == List.of()"),
                ("", "Collections.emptyIterator() == Collections.emptyIterator()"),
                (
                    "var a = Stream.of(1).collect(Collectors.toUnmodifiableList());",
                    "List.copyOf(a) == a",
                ),
                ("var a = Optional.of(1);", "a.map(x -> x) != a"),
                (
                    "var a = java.math.BigDecimal.valueOf(50);",
                    "a.add(java.math.BigDecimal.ZERO) != a",
                ),
                ("", "(Object) java.util.Date.class != java.sql.Date.class"),
            ]
        )
    },
}

# With the constant that each proof must name.
DEAD = {
    "box": (idiom("static final Integer N = 1;", "N == 2"), "A.N"),
    "never_stored": (idiom("private static int n = 1;", "n == 2"), "A.n"),
    "list_of": (idiom('static final List<String> L = List.of("a");', "L.isEmpty()"), "A.L"),
    "map_of_sets": (
        idiom(
            "static final Map<Integer, Set<Integer>> M = Map.of(1, Set.of(2));",
            "M.get(1).isEmpty()",
        ),
        "A.M",
    ),
    "length": (idiom("static final int[] T = {1, 2};", "T.length < 2"), "A.T"),
    "present": (idiom("static final List<Long> L = new ArrayList<>();", "L == null"), "A.L"),
    "a_record": (idiom("record R(int n) {} static final R X = new R(1);", "X.n() == 2"), "A.X"),
    "enum_final": (
        idiom("enum E { X(1); final int n; E(int n) { this.n = n; } }", "E.X.n == 2"),
        "A.E.n",
    ),
    "after_logger": (
        idiom(
            'static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("a");'
            "static final Integer N = Math.abs(-1);",
            "N == 2",
            before='LOG.fine("a");',
        ),
        "A.N",
    ),
    "used_later_in_initialization": (
        idiom("static final Integer N = 1; static final String LATER = probe();", "N == null"),
        "A.N",
    ),
    "own_atomic": (idiom("", "n.get() == 2", before="var n = new AtomicInteger(1);"), None),
    "local_across_lock": (
        idiom("static int n;", "a != b", before="int a = n; int b = a; synchronized (A.class) {}"),
        None,
    ),
}


@pytest.fixture(scope="module")
def alive(tmp_path_factory):
    idioms = Idioms(tmp_path_factory.mktemp("alive"), ALIVE)
    return idioms, idioms.run_tests(jars(MOCKITO_5)), idioms.witnesses()


def test_no_branch_that_the_jvm_takes_is_called_dead(alive):
    idioms, _, witnesses = alive
    assert witnesses == dict.fromkeys(ALIVE, "hit")
    assert [name for name in ALIVE if idioms.marked(name)[0] == "infeasible"] == []


def test_their_rows_pass(alive):
    results = alive[1]
    assert results["failed"] == []
    assert len(results["passed"]) >= 40


def test_proofs_that_have_evidence_hold_and_name_their_constants(tmp_path):
    idioms = Idioms(tmp_path, {name: text for name, (text, _) in DEAD.items()})
    for name, (_, constant) in DEAD.items():
        status, report = idioms.marked(name)
        assert status == "infeasible", f"{name}\n{shown(report)}"
        named = [text for kind, text in report.assumptions if kind == "constant"]
        assert constant is None or constant in named, name


def test_a_crowded_folder_hides_no_class(tmp_path):
    """The package's own `Math`, in a file named for another class, hides the JDK's."""
    files = {f"Filler{n}.java": f"class Filler{n} {{}}" for n in range(700)}
    files["Z.java"] = "@Deprecated final class Math { static int abs(int n) { return n; } }"
    files["A.java"] = idiom("", "Math.abs(-1) < 0")
    assert Idioms(tmp_path, {"crowd": files}).marked("crowd")[0] == "covered"


def test_a_generated_test_counts_as_the_project_s_code_once_it_is_edited(tmp_path):
    source = idiom("private static int limit = 1;", "limit == 2")
    body = SET_BY_NAME % '"limit"'
    test = f"// Tests for C1 coverage, by covanalyze.\nclass ATest {{ void set() {{ {body} }} }}\n"
    generated = digests.stamped(test, "junit")
    versions = {"unedited": generated, "edited": generated.replace("null, 2", "null, 3")}
    for name, text in versions.items():
        folder = tmp_path / "projects" / name / name
        folder.mkdir(parents=True)
        (folder / "ATest.java").write_text(text, "utf-8")
    idioms = Idioms(tmp_path, dict.fromkeys(versions, source))
    assert idioms.marked("unedited")[0] == "infeasible" != idioms.marked("edited")[0]
