"""A test calls a dependency for real only if its bytecode shows that to be harmless."""

import pytest

from covanalyze import analyze
from support.command import write
from support.java_libraries import class_files, write_jar
from support.junit import needs_jdk

pytestmark = needs_jdk

# The body of a class in the library, with a method `go()`. HARM stands for a statement.
ROUTES = {
    "direct": "public static void go() { HARM }",
    "helper": "public static void go() { helper(); } static void helper() { HARM }",
    "handler": "public static void go() { try { throw new Error(); } catch (Error e) { HARM } }",
    "lambda": "public static void go() { Optional.of(1).ifPresent(n -> { HARM }); }",
    "reference": """public static void go() { Optional.of(1).ifPresent(SELF::take); }
        static void take(int n) { HARM }""",
    "anonymous": """public static void go() { Optional.of(1).ifPresent(new Consumer<Integer>() {
        public void accept(Integer n) { HARM } }); }""",
    "stream": """public static void go() { new PrintStream(new OutputStream() {
        public void write(int n) { HARM } }).print(1); }""",
    "text": """public static void go() { String.valueOf(new SELF()); }
        public String toString() { HARM return ""; }""",
    "cloned": """public static void go() { new SELF().clone(); }
        public SELF clone() { HARM return this; }""",
    "override": """interface Step { void take(); } static class Last implements Step {
        public void take() { HARM } }
        public static void go() { Step it = new Last(); it.take(); }""",
    "held": """interface Step { void take(); }
        static class Holder { static Step it = () -> { HARM }; }
        public static void go() { Holder.it.take(); }""",
    "initializer": "static { HARM } public static void go() {}",
    "initializerOfCallee": """static class Other { static { HARM } static void go() {} }
        public static void go() { Other.go(); }""",
    "initializerAbove": """static class Above { static { HARM } }
        static class Below extends Above {} public static void go() { new Below(); }""",
    "finalizer": "public static void go() { new SELF(); } protected void finalize() { HARM }",
    "madeElsewhere": """public interface Step { void take(); }
        public static Step go() { return new Step() { public void take() { HARM } }; }""",
    "madeByAField": """public interface Step { void take(); }
        public static final Step go = new Step() { public void take() { HARM } };""",
}
CALLS = {"madeElsewhere": "go().take()", "madeByAField": "go.take()"}
HARMS = {
    "process": "Runtime.getRuntime().gc();",
    "input": "new Scanner(System.in).hasNext();",
    "reflection": 'try { Class.forName("a"); } catch (Exception e) {}',
    "native": "class Local { native void call(); } new Local().call();",
}
BODIES = {
    **{
        f"Bad_{name}": it.replace("HARM", 'new File("precious").delete();')
        for name, it in ROUTES.items()
    },
    **{f"Bad_{name}": ROUTES["direct"].replace("HARM", it) for name, it in HARMS.items()},
    **{f"Good_{name}": it.replace("HARM", "Math.abs(1);") for name, it in ROUTES.items()},
}


def _caller(name):
    """No row can follow its initializer, so only the search can tell what that does."""
    call = f"lib.{name}.{CALLS.get(name.partition('_')[2], 'go()')}"
    block = f"static {{ if (new Object().hashCode() != 0) {call}; }}"
    return f"class {name} {{ {block} static int one() {{ return 1; }} }}"


@pytest.fixture(scope="module")
def disabled(tmp_path_factory):
    """The classes whose tests are disabled. No test is run."""
    folder = tmp_path_factory.mktemp("harm")
    head = "package lib; import java.io.*; import java.util.*; import java.util.function.*;"
    library = {
        f"lib/{name}.java": f"{head} public class {name} {{ {body.replace('SELF', name)} }}"
        for name, body in BODIES.items()
    }
    write(folder, library | {"src/Calls.java": "\n".join(map(_caller, BODIES))})
    jar = write_jar(folder / "lib.jar", class_files(folder.glob("lib/*"), folder / "classes"))
    files = analyze(folder / "src", classpath=str(jar), jobs=1).render("junit")
    assert len(files) == len(BODIES)
    return {name.removesuffix("BranchTest.java") for name in files if "@Disabled" in files[name]}


def test_each_way_to_an_outside_effect_disables_the_test(disabled):
    assert {name for name in BODIES if name.startswith("Bad")} - disabled == set()


def test_the_same_ways_to_a_pure_call_do_not(disabled):
    assert {name for name in disabled if name.startswith("Good")} == set()


def test_an_exception_whose_constructor_cannot_be_followed_may_fail_to_be_made(tmp_path):
    library = """package lib; public class WebException extends RuntimeException {
        public WebException() {
            java.util.ServiceLoader.load(Runnable.class).findFirst().get(); } }"""
    caller = "class Api { static int one() { new lib.WebException(); return 1; } }"
    write(tmp_path, {"lib/WebException.java": library, "src/Api.java": caller})
    jar = write_jar(tmp_path / "lib.jar", class_files(tmp_path.glob("lib/*"), tmp_path / "classes"))
    (function,) = analyze(tmp_path / "src", classpath=str(jar), jobs=1).to_dict()["functions"]
    assert [case["expected"]["kind"] for case in function["cases"]] == ["unknown"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "static final int PORT = lib.App.current().port; static int one() { return 1; }",
            "initializing Api needs App.instance to be set up",
        ),
        (
            "static int one(lib.App app) { return app.load(); }",
            "App needs absent.Hook, which is not on the class path",
        ),
    ],
)
def test_a_dependency_that_a_test_cannot_set_up_disables_it(tmp_path, source, reason):
    library = """package lib; public class App {
        private static App instance; public int port;
        private App() {} public static void start() { instance = new App(); }
        public static App current() { return instance; } public native int load();
        class Hooks { class Own implements absent.Hook {} } }"""
    hook = "package absent; public interface Hook {}"
    files = {
        "lib/App.java": library,
        "lib/Hook.java": hook,
        "src/Api.java": f"class Api {{ {source} }}",
    }
    write(tmp_path, files)
    compiled = class_files(tmp_path.glob("lib/*"), tmp_path / "classes")
    jar = write_jar(tmp_path / "lib.jar", {k: v for k, v in compiled.items() if "absent" not in k})
    made = analyze(tmp_path / "src", classpath=str(jar), functions="one", jobs=1)
    assert f'@Disabled("{reason}")' in made.render("junit")["ApiBranchTest.java"]


def test_no_test_replaces_a_class_that_catches_a_missing_exception(tmp_path):
    codec = """import absent.Failure;
    class Codec { Codec() { try { new absent.Parser(); } catch (Failure e) {} } }"""
    api = "class Api { static Object one() { return new Codec(); } }"
    write(tmp_path, {"src/Api.java": api, "src/Codec.java": codec, "classes/.keep": ""})
    made = analyze(tmp_path / "src/Api.java", classpath=str(tmp_path / "classes"), jobs=1)
    assert '@Disabled("it needs Failure' in made.render("junit")["ApiBranchTest.java"]


def test_no_test_calls_a_method_whose_overload_takes_a_missing_class(tmp_path):
    source = """import absent.Client;
    class Api { static int one(int n) { return 1; } static int one(Client it) { return 2; } }"""
    write(tmp_path, {"src/Api.java": source, "classes/.keep": ""})
    made = analyze(tmp_path / "src", classpath=str(tmp_path / "classes"), jobs=1)
    text = made.render("junit")["ApiBranchTest.java"]
    assert "Api needs absent.Client" in text and "Api.one(0)" not in text


@pytest.mark.parametrize(
    "member",
    [
        "static void two(Runnable it) { try { it.run(); } catch (Failure e) {} }",
        "static final Object USUAL = Failure.TIMEOUT;",
    ],
)
def test_a_class_that_catches_or_starts_with_a_missing_class_cannot_be_loaded(tmp_path, member):
    source = f"import absent.Failure; class Api {{ static int one() {{ return 1; }} {member} }}"
    write(tmp_path, {"src/Api.java": source, "classes/.keep": ""})
    made = analyze(tmp_path / "src", classpath=str(tmp_path / "classes"), functions="one", jobs=1)
    assert (
        "it needs Failure, which is not on the class path"
        in made.render("junit")["ApiBranchTest.java"]
    )
