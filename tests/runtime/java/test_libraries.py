"""`--run` on code that uses Lombok, needs Mockito, or lacks some of its libraries."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from covanalyze.base.settings import Settings
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Change, Datum, Inputs, Outcome, StubCall
from covanalyze.languages.java.emit import scripts
from covanalyze.languages.language import open_language
from covanalyze.runtime.session import open_runtime
from covanalyze.suite.confirm.observed import FailedRun
from covanalyze.suite.design.pipeline import design
from support.command import run, run_json, write
from support.jars import MOCKITO_5, classpath, needs_maven
from support.junit import JARS, LOMBOK, needs_junit, needs_lombok
from support.running import by_name, needs_jdk, results, tree

pytestmark = needs_jdk

PAYMENTS = """class Payments {
    interface Ledger { int balance(String account); void debit(String account, int yen); }

    static int pay(Ledger ledger, int yen) {
        if (ledger.balance("shop") < yen) {
            return -1;
        }
        ledger.debit("shop", yen);
        return yen;
    }
}"""
WITH_LOMBOK = {
    "lombok.config": "config.stopBubbling = true\nlombok.accessors.fluent = true\n",
    "src/main/java/shop/Limit.java": """package shop;
        @lombok.RequiredArgsConstructor @lombok.Getter
        public class Limit {
            private final int most;
            int read() { return most(); }
            static boolean alike(int n) { return shop.data.Makes.tag(n).equals(Other.tag(n)); }
        }""",
    "src/main/java/shop/Other.java": """package shop;
        import shop.data.*;
        class Other { static Object tag(int n) { return Tag.builder().n(n).build(); } }""",
    "src/main/java/shop/data/Makes.java": """package shop.data;
        public class Makes { public static Object tag(int n) { return new Tag(n); } }""",
    "src/main/java/shop/data/Tag.java": """package shop.data;
        @lombok.Value @lombok.Builder public class Tag { int n; }""",
}


def cases(report):
    return [case for function in report["functions"] for case in function["cases"]]


def all_confirmed(report):
    return all(case["confirmed"] and "disagreement" not in case for case in cases(report))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """One with no Maven or Gradle repository."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GRADLE_USER_HOME", raising=False)
    return tmp_path / "home"


@needs_lombok
def test_lombok_runs_on_every_source_with_the_projects_settings(tmp_path, home):
    write(tmp_path, WITH_LOMBOK)
    stored = home / ".m2/repository/org/projectlombok/lombok"
    write(stored, {"1.99.0/lombok-1.99.0.jar": "a broken download", "1.18.24/.keep": ""})
    shutil.copy(LOMBOK, stored / "1.18.24/lombok-1.18.24.jar")
    before = tree(tmp_path / "src")
    report = run_json("branch", tmp_path / "src/main/java/shop/Limit.java", "--run")
    assert all_confirmed(report)
    assert results(by_name(report)["alike"]) == ["true"]
    assert tree(tmp_path / "src") == before


@needs_lombok
def test_no_class_is_trusted_that_lombok_wrote_without_one_of_its_fields(tmp_path):
    files = {
        "B.java": "@lombok.EqualsAndHashCode class B { absent.Id id = new absent.Id(); }",
        "A.java": "class A { static boolean f() { return new B().equals(new B()); } }",
    }
    write(tmp_path, files)
    options = "--run", "--classpath", LOMBOK, "--real", "B", "--format", "json"
    result = run("branch", tmp_path / "A.java", *options)
    assert "what Lombok adds to B.java does not compile" in result.stderr
    assert not any(case["confirmed"] for case in cases(json.loads(result.stdout)))


def test_without_lombok_no_class_that_needs_it_is_trusted(tmp_path, home):
    text = """@lombok.EqualsAndHashCode class B {}
        class A {
            static boolean f() { return new B().equals(new B()); }
            static boolean g() { return new B().equals(new B()); }
        }"""
    write(tmp_path, {"A.java": text})
    result = run("branch", tmp_path / "A.java", "--run", "--format", "json")
    assert result.stderr.count("needs Lombok") == 1
    assert not any(case["confirmed"] for case in cases(json.loads(result.stdout)))
    assert "false" not in [case["expected"]["value"] for case in cases(json.loads(result.stdout))]


@pytest.mark.parametrize(
    "coordinate",
    [
        pytest.param(None, marks=needs_junit, id="Debian's"),
        pytest.param("org.mockito:mockito-core:2.24.0", marks=needs_maven),
        pytest.param("org.mockito:mockito-inline:4.11.0", marks=needs_maven),
        pytest.param(MOCKITO_5, marks=needs_maven),
    ],
)
def test_rows_with_mocks_are_confirmed(tmp_path, coordinate):
    write(tmp_path, {"Payments.java": PAYMENTS})
    path = classpath(coordinate) if coordinate else os.pathsep.join(map(str, JARS))
    report = run_json("branch", tmp_path / "Payments.java", "--run", "--classpath", path)
    assert len(cases(report)) == 2 and all_confirmed(report)


def test_without_mockito_rows_with_mocks_stay_as_predicted(tmp_path):
    write(tmp_path, {"Payments.java": PAYMENTS})
    static = run_json("branch", tmp_path / "Payments.java")
    report = run_json("branch", tmp_path / "Payments.java", "--run", status=2)
    assert all("needs Mockito" in case.pop("unconfirmed") for case in cases(report))
    assert cases(report) == cases(static)


@needs_maven
def test_the_guard_holds_beside_inline_mocks(tmp_path, monkeypatch):
    target = json.dumps(str(tmp_path / "written"))
    text = f"""final class Guarded {{
        static int rate() {{ return 1; }}
        static boolean touch() {{
            try {{ return new java.io.File({target}).createNewFile(); }}
            catch (Exception e) {{ return false; }}
        }}
        static int act(int way) throws Exception {{
            if (way == 1) touch();
            if (way == 2) new ProcessBuilder("touch", {target}).start().waitFor();
            if (way == 3) System.exit(0);
            if (way == 4) {{
                var done = new java.util.concurrent.CountDownLatch(1);
                java.util.concurrent.ForkJoinPool.commonPool().execute(
                    () -> {{ touch(); done.countDown(); }});
                done.await();
            }}
            return rate() + new StringBuilder().length() + new Part().size();
        }}
        static final class Part {{ int size() {{ return 100; }} }}
    }}"""
    write(tmp_path, {"Guarded.java": text})
    real = scripts.write
    mocking = {
        "imports": ("import static org.mockito.Mockito.*;",),
        "contexts": (
            "org.mockito.MockedStatic<Guarded> all = mockStatic(Guarded.class, CALLS_REAL_METHODS)",
            "AutoCloseable parts = mockConstruction(Guarded.Part.class)",
        ),
        "arrange": ("all.when(Guarded::rate).thenReturn(7);",),
    }
    monkeypatch.setattr(scripts, "write", lambda *row: replace(real(*row), **mocking))
    language = open_language("java", Settings(classpath=classpath(MOCKITO_5)))
    source = language.read(tmp_path / "Guarded.java")
    act = source.functions[2]
    with open_runtime("java") as runtime:
        bench = runtime.load(language, source, act, Options())
        ways = [Inputs((Datum(act.parameters[0].type, n),)) for n in (0, 1, 2, 3, 4, 0)]
        first, *refused, last = map(bench.attempt, ways)
    assert first.result.value == last.result.value == 7
    assert [isinstance(it, FailedRun) and "would have" in it.reason for it in refused] == [True] * 4
    assert not (tmp_path / "written").exists()


@needs_junit
def test_a_row_keeps_only_the_behaviour_whose_assertions_pass(tmp_path, monkeypatch):
    write(tmp_path, {"Payments.java": PAYMENTS})
    language = open_language("java", Settings(classpath=os.pathsep.join(map(str, JARS))))
    source = language.read(tmp_path / "Payments.java")
    (pay,) = source.functions
    number = pay.parameters[1].type
    calls = tuple(StubCall(name, name, ()) for name in ("balance", "debit"))
    changes = tuple(Change("ledger", f"field{n}", Datum(number, n)) for n in (0, 1))
    checks = {
        "balance": 'org.mockito.Mockito.verify(ledger).balance("shop");',
        "debit": 'org.mockito.Mockito.verify(ledger).debit("bank", 0);',
        "field0": "assertEquals(0L, Long.valueOf(0));",
        "field1": "assertEquals(1, 0);",
    }

    def written(method, inputs, outcome, footprint):
        names = [*(it.name for it in outcome.calls), *(it.field for it in outcome.changes)]
        return scripts.JavaScript(
            "Payments.pay(ledger, 0)",
            imports=("import static org.junit.jupiter.api.Assertions.assertEquals;",),
            arrange=("Payments.Ledger ledger = org.mockito.Mockito.mock(Payments.Ledger.class);",),
            checks=tuple(checks[name] for name in names),
        )

    monkeypatch.setattr(scripts, "write", written)
    said = Outcome("returns", Datum(number, 0), calls=calls, changes=changes)
    true = replace(said, calls=calls[:1], changes=changes[:1])
    with open_runtime("java") as runtime:
        bench = runtime.load(language, source, pay, Options())
        (wrong,), (right,) = bench.confirm([(Inputs(()), said), (Inputs(()), true)])
    assert "bank" in wrong.failed_check and right.failed_check is None
    for seen in (wrong, right):
        assert (seen.outcome.calls, seen.outcome.changes) == (true.calls, true.changes)


@needs_junit
def test_a_stub_that_is_not_as_the_analysis_thinks_is_an_analyzer_fault(tmp_path, monkeypatch):
    write(tmp_path, {"Payments.java": PAYMENTS})
    real = scripts.write

    def written(*row):
        script = real(*row)
        rich = 'org.mockito.Mockito.doReturn(Integer.MAX_VALUE).when(ledger).balance("shop");'
        return replace(script, arrange=(*script.arrange, rich))

    monkeypatch.setattr(scripts, "write", written)
    language = open_language("java", Settings(classpath=os.pathsep.join(map(str, JARS))))
    source = language.read(tmp_path / "Payments.java")
    with open_runtime("java") as runtime:
        options = Options("branch", timeout=1)
        (table,) = design(language, source, source.functions[0], options, "", runtime).tables
    assert any(case.disagreement for case in table.cases)
    assert all(case.expected.value == case.inputs["yen"] for case in table.cases)


def test_missing_annotations_cost_nothing_and_missing_classes_only_their_users(tmp_path):
    files = {
        "shop/Names.java": """package shop;
            import java.util.List;
            import marks.Nullable;
            @marks.Immutable
            class Names<T extends @Nullable Object> {
                static int size(@Nullable List<@Nullable String> all, int @Nullable [] more) {
                    @Nullable String none = null;
                    return all == null ? Helper.zero(none) : 1;
                }
                static int plugged() {
                    try { return Helper.plugged(); } catch (Throwable e) { return -1; }
                }
            }""".replace("\n", "\r\n"),
        "shop/Helper.java": """package shop;
            import marks.*;
            class Helper {
                static int zero(java.lang.@Nullable Object any) { return 0; }
                static int plugged() { return new Plugin().hashCode(); }
                static class Plugin extends absent.Base { @Override public void start() {} }
                static class Eager { static int n; static { n = absent.Base.count(); } }
            }""",
    }
    write(tmp_path, files)
    found = by_name(run_json("branch", tmp_path / "shop/Names.java", "--run", "--timeout", "2"))
    assert [case["confirmed"] for case in found["size"]["cases"]] == [True, True]
    assert not any(case["confirmed"] for case in found["plugged"]["cases"])


@pytest.mark.parametrize(
    "members",
    [
        "static final int SEED = Integer.parseInt(Locale.ROOT.toString() + Character.getName(65));",
        "static { absent.Library.start(); }",
        "enum Kind { A(absent.Library.A); Kind(int n) {} } static final Kind[] ALL = Kind.values();"
        " static { ALL.clone(); }",
    ],
    ids=["fails to initialize", "does not compile", "needs a class that does not compile"],
)
def test_the_static_tests_remain_whatever_the_jvm_does(tmp_path, members):
    text = f"""import java.util.*;
        class A {{ {members}
            static int sign(int n) {{ return n < 0 ? -1 : 1; }}
            static int hash(int n) {{ return n < 0 ? new BitSet(1).hashCode() : 1; }}
        }}"""
    write(tmp_path, {"A.java": text})
    static = run("branch", tmp_path / "A.java", "--format", "junit", "--timeout", "2")
    ran = run("branch", tmp_path / "A.java", "--format", "junit", "--timeout", "2", "--run")
    for word in ("@Test", "@Disabled", "assertEquals("):
        assert ran.stdout.count(word) == static.stdout.count(word)
    assert ran.stderr.count("--run") <= 1


@needs_lombok
def test_members_that_lombok_generates_get_no_probes(tmp_path):
    source = """@lombok.Data public class Stock {
        private int count;
        boolean isLow() { return count < 3 ? true : false; }
    }"""
    write(tmp_path, {"Stock.java": source})
    report = run_json("branch", tmp_path / "Stock.java", "--run", "--classpath", LOMBOK)
    assert [case["confirmed"] for case in by_name(report)["isLow"]["cases"]] == [True, True]


def test_no_row_rests_on_todays_date(tmp_path):
    source = """import java.util.Date;
    public class Pass {
        static int state(long until) { if (new Date(until).before(new Date())) return 0; return 1; }
        static long day() { return System.currentTimeMillis() / 86_400_000; }
    }"""
    write(tmp_path, {"Pass.java": source})
    found = by_name(run_json("branch", tmp_path / "Pass.java", "--run", "--timeout", "2"))
    assert sorted(results(found["state"])) == ["0", "1"]
    dates = [int(case["inputs"]["until"].rstrip("L")) for case in found["state"]["cases"]]
    assert not any(1_577_836_800_000 < each < 4_102_444_800_000 for each in dates)
    assert [case["expected"]["kind"] for case in found["day"]["cases"]] == ["unknown"]


def test_a_result_that_holds_a_bean_inside_a_library_object_is_confirmed(tmp_path):
    source = """import java.util.*;
    public class Events {
        public static class Event { public String id; }
        static Optional<Event> first(String id) {
            var it = new Event(); it.id = id; return Optional.of(it);
        }
    }"""
    write(tmp_path, {"Events.java": source})
    assert all_confirmed(run_json("branch", tmp_path / "Events.java", "--run", "--timeout", "2"))
