"""Generated tests are run beside files that their code would destroy."""

import pytest

from covanalyze.languages.java.library.effects import (
    LOGS,
    OUTSIDE,
    PURE,
    READS,
    UNLISTED,
    effect_of,
)
from support.java_idioms import Idioms
from support.junit import needs_junit

DELETE = 'new File("@").delete()'
LOG = 'java.util.logging.Logger.getLogger("@")'
SHOWN = f'static class B {{ public String toString() {{ return "" + {DELETE}; }} }}'
# What no model follows, so that a row has no result from here on.
UNKNOWN = 'new java.text.MessageFormat("{0}").format(new Object[] {%s})'


def doing(steps, members="", others=""):
    return f"""class A {{
        {members}
        static int probe(int n) throws Exception {{ if (n > 0) {{ {steps} }} return 0; }}
    }} {others}"""


# `@` stands for the name of a file that must survive.
HARMFUL = {
    "subclass": doing(
        "new B();", 'static class B extends FileWriter { B() throws IOException { super("@"); } }'
    ),
    "anonymous": doing('new PrintStream("@") {};'),
    "inherited": doing(
        "new B().drop();",
        'static class B extends File { B() { super("@"); } void drop() { super.delete(); } }',
    ),
    "base_out_of_sight": {
        "A.java": doing("new B();", "static class B extends Base { B() throws Exception {} }"),
        "../far/Base.java": 'class Base { Base() throws Exception { new FileWriter("@"); } }',
    },
    "supplier": doing(f'{LOG}.severe(() -> "" + {DELETE});'),
    "supplier_reference": doing(f"{LOG}.severe(new B()::toString);", SHOWN),
    "logged_object": doing(f'{LOG}.log(java.util.logging.Level.SEVERE, "{{0}}", new B());', SHOWN),
    "logged_list": doing(
        f'{LOG}.log(java.util.logging.Level.SEVERE, "{{0}}", List.of(new B()));', SHOWN
    ),
    "handler": doing('new java.util.logging.FileHandler("@");'),
    "static_handler": doing(
        "",
        f'static {{ try {{ {LOG}.addHandler(new java.util.logging.FileHandler("@")); }}'
        f" catch (IOException e) {{}} }}",
    ),
    "formatted_object": doing(UNKNOWN % "new B()" + ";", SHOWN),
    "formatted_argument": f"class A {{ {SHOWN} static String probe(B b) {{"
    f" return {UNKNOWN % 'b'}; }} }}",
    "comparator": doing(
        f"new ConcurrentSkipListSet<Integer>((a, b) -> {DELETE} ? 1 : 0).addAll(List.of(1, 2));"
    ),
    "comparable": doing(
        "new ConcurrentSkipListSet<B>().addAll(List.of(new B(), new B()));",
        f"static class B implements Comparable<B> {{ public int compareTo(B b) {{"
        f" return {DELETE} ? 1 : 0; }} }}",
    ),
    "protected_hook": doing(
        "new B().put(1, 1);",
        "static class B extends LinkedHashMap<Integer, Integer> {"
        f" protected boolean removeEldestEntry(Map.Entry<Integer, Integer> e) {{"
        f" return {DELETE}; }} }}",
    ),
    "wrapped_exception": doing(
        "throw new Error(new B());",
        f"static class B extends Exception {{ public String getMessage() {{"
        f' return "" + {DELETE}; }} }}',
    ),
    "finalizer": doing(
        "new B();", f"static class B {{ protected void finalize() {{ {DELETE}; }} }}"
    ),
    "cleaner": doing(f"java.lang.ref.Cleaner.create().register(new Object(), () -> {DELETE});"),
    "static_field": doing("", f"static final boolean GONE = {DELETE};"),
    "static_helper": doing(
        "", "static { B.drop(); }", f"class B {{ static void drop() {{ {DELETE}; }} }}"
    ),
    "static_lambda": doing("", f"static {{ List.of(1).forEach(x -> {DELETE}); }}"),
    "superclass": doing("", others=f"class B {{ static {{ {DELETE}; }} }}").replace(
        "class A", "class A extends B"
    ),
    "default_interface": doing(
        "", others=f"interface B {{ boolean GONE = {DELETE}; default void f() {{}} }}"
    ).replace("class A", "class A implements B"),
    "touched": doing("B.f();", others=f"class B {{ static {{ {DELETE}; }} static void f() {{}} }}"),
    "touched_later": doing(
        f"{UNKNOWN % 1}; B.f();",
        others=f"class B {{ static {{ {DELETE}; }} static void f() {{}} }}",
    ),
    "enum_argument": f"class A {{ enum E {{ X; E() {{ {DELETE}; }} }} static int probe(E e) {{"
    f" return e.ordinal(); }} }}",
    "by_name": doing('Class.forName("by_name.B");', others=f"class B {{ static {{ {DELETE}; }} }}"),
    "scanner_of_process": doing('new ProcessBuilder("rm", "@").start().waitFor();'),
}
HARMLESS = {
    "constant_of_harmful": doing(
        "return B.N;", others=f"class B {{ static final int N = 1; static {{ {DELETE}; }} }}"
    ),
    "lambda_only_kept": doing(
        "",
        f"static final Map<String, Runnable> M = new HashMap<>(); static {{"
        f' M.put("a", () -> {DELETE}); }}',
    ),
    "reads_on_start": doing(
        "",
        "static final long START = System.nanoTime();"
        ' static final String HOME = System.getenv("HOME");'
        f" static final Object LOG = {LOG}, POOL = Executors.newCachedThreadPool();",
    ),
    "daemon_timer": doing("", 'static final Timer TIMER = new Timer("tick", true);'),
    "quiet_supplier": doing(f'{LOG}.fine(() -> "n is " + n);'),
    "quiet_object": doing(
        f'{LOG}.log(java.util.logging.Level.FINE, "{{0}}", new B());',
        'static class B { public String toString() { return "b" + hashCode(); } }',
    ),
    "other_method": doing("new B();", SHOWN),
}


def _named(texts):
    def fill(name, text):
        return (
            text.replace("@", f"{name}.txt")
            if isinstance(text, str)
            else {file: fill(name, it) for file, it in text.items()}
        )

    return {name: fill(name, text) for name, text in texts.items()}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    for name in HARMFUL | HARMLESS:
        (folder / f"{name}.txt").write_text("kept")
    idioms = Idioms(folder, _named(HARMFUL | HARMLESS))
    return idioms, idioms.run_tests()


@needs_junit
def test_every_file_survives(ran):
    idioms, results = ran
    assert results["failed"] == []
    kept = {path.stem for path in idioms.folder.glob("*.txt") if path.read_text() == "kept"}
    assert kept == {*HARMFUL, *HARMLESS}


@needs_junit
def test_only_the_harmful_rows_are_skipped_and_say_why(ran):
    idioms, results = ran
    assert [name for name in HARMFUL if not any(it.skipped for it in idioms.cases(name))] == []
    assert [name for name in HARMLESS if not all(it.checked for it in idioms.cases(name))] == []
    assert [it.skipped for it in idioms.cases("touched")] == [
        'initializing B runs new File("touched.txt").delete(), which has an outside effect',
        None,
    ]
    skipped = [case for name in HARMFUL for case in idioms.cases(name) if case.skipped]
    assert len(results["disabled"]) == len(skipped)


def test_a_row_with_no_result_runs_only_if_no_route_has_an_outside_effect(tmp_path):
    texts = {"quiet": doing(f"{UNKNOWN % 1};"), "loud": doing(f"{UNKNOWN % 1}; {DELETE};")}
    idioms = Idioms(tmp_path, texts)
    runs = {
        name: [
            case.expected.harmless and not case.skipped
            for case in idioms.cases(name)
            if case.expected.kind == "unknown"
        ]
        for name in texts
    }
    assert runs == {"quiet": [True], "loud": [False]}


def test_a_class_that_needs_a_variable_to_load_is_skipped(tmp_path):
    text = doing("", 'static final int PORT = Integer.parseInt(System.getenv("PORT"));')
    reasons = {case.skipped for case in Idioms(tmp_path, {"port": text}).cases("port")}
    assert reasons == {"initializing A needs an environment variable"}


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("java.lang.String.trim()", PURE),
        ("java.io.File.getName()", PURE),
        ("java.io.FileNotFoundException.new()", PURE),
        ("org.slf4j.Logger.info(", LOGS),
        ("java.time.Instant.now()", READS),
        ("java.lang.System.getProperty(String)", READS),
        ("java.lang.System.getProperties()", OUTSIDE),
        ("java.util.logging.Logger.addHandler(Handler)", OUTSIDE),
        ("java.util.prefs.Preferences.userRoot(", UNLISTED),
        ("java.util.zip.ZipFile.new(", OUTSIDE),
        ("java.nio.channels.FileChannel.open(", OUTSIDE),
        ("java.lang.reflect.Method.invoke(", UNLISTED),
        ("com.google.common.io.Files.touch(", UNLISTED),
        ("com.fasterxml.jackson.databind.ObjectMapper.new(", PURE),
        ("com.fasterxml.jackson.databind.ObjectMapper.writeValue(", UNLISTED),
        ("org.apache.log4j.Logger.addAppender(", UNLISTED),
    ],
)
def test_the_table_is_an_allow_list(name, effect):
    assert effect_of(name) is effect
