"""`audit mutation -- COMMAND` on Java."""

from contextlib import chdir
from pathlib import Path

import pytest

from covanalyze.ir.mutants import Mutant
from covanalyze.ir.nodes import Span
from covanalyze.runtime.mutation.build import Planted
from covanalyze.runtime.mutation.trials import open_trials
from support.command import run, run_json, write
from support.junit import QUICK_JVM, needs_junit
from support.mutants import false_claims, junit_command, switched

pytestmark = needs_junit

SHOP = """
public class Shop {
    private int total;

    public int getTotal() { return total; }

    public String add(String name, int price, int count) {
        if (count <= 0 || name.isEmpty()) {
            throw new IllegalArgumentException("empty");
        }
        total += price * count;
        return name.trim();
    }

    public static int larger(int a, int b) {
        return a > b ? a : b;
    }
}
"""
# Places where `on ? new : old` would not compile, or would change a value.
AWKWARD = """
import java.util.*;
import java.util.function.*;

public class Awkward {
    static final int LIMIT = twice(4);
    final int size;

    Awkward(int a, int b) { size = a - b; }

    static int twice(int n) { return n + n; }

    static String narrow(boolean real, char letter) {
        byte small = 5;
        byte[] bytes = {6, -7};
        bytes[0] = 8;
        return "" + (real ? letter : 65) + small + Arrays.toString(bytes) + tiny();
    }

    static int chained(int first) { int second; first = second = first; return second; }

    static short tiny() { return 9; }

    static Integer boxed(Map<String, Integer> map) { return map.get("none"); }

    static void put(List<Integer> list, int a, int b) { list.add(a); list.add(b); }

    static List<Integer> lambdas(int x, int y) {
        List<Integer> list = new ArrayList<>();
        int[] cell = {20};
        Runnable step = () -> cell[0]++;
        Runnable fill = () -> put(list, x, // the first
            y);
        LongSupplier wide = () -> x;
        step.run();
        fill.run();
        list.add(cell[0] + (int) wide.getAsLong());
        return list;
    }
}
"""
AWKWARD_TEST = """
import static org.junit.jupiter.api.Assertions.*;
import java.util.*;
import org.junit.jupiter.api.*;

class AwkwardTest {
    @Test void narrow() { assertEquals("A5[8, -7]9", Awkward.narrow(false, 'x')); }
    @Test void boxed() { assertNull(Awkward.boxed(new HashMap<>())); }
    @Test void 定数() { assertEquals(8, Awkward.LIMIT); }
    @Test void chained() { assertEquals(3, Awkward.chained(3)); }
    @Disabled @Test void off() { fail(); }

    @Nested
    @TestMethodOrder(MethodOrderer.MethodName.class)
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class InOrder {
        List<Integer> made;
        @Test void a() { made = Awkward.lambdas(2, 3); }
        @Test void b() { assertEquals(List.of(2, 3, 23), made); }
    }
}
"""


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    """The report on `Shop`, and each file's trials. Both share one build and one JVM."""
    folder = tmp_path_factory.mktemp("project")
    sources = {"src/Shop.java": SHOP, "src/Awkward.java": AWKWARD}
    write(folder, {**sources, "tests/AwkwardTest.java": AWKWARD_TEST})
    with chdir(folder):
        report = run_json("mutation", "src/Shop.java")
        assert run("mutation", "src/Shop.java", "--format", "junit", "-o", "tests").exit_code == 0
        with switched("src", junit_command("src/*.java", "tests/*.java")) as (trials, numbers):
            assert trials.is_served
            found = trials.try_all()
    return report, {place: found[number] for place, number in numbers.items()}


def test_generated_tests_fail_on_the_mutants_that_they_are_said_to_catch(tried):
    report, trials = tried
    statuses = {goal["status"] for function in report["functions"] for goal in function["goals"]}
    assert {"covered", "infeasible"} <= statuses
    assert false_claims(report, trials) == []


def test_switches_keep_types_and_values_and_are_on_while_a_class_is_initialized(tried):
    found = {text: trial for (file, _, text), trial in tried[1].items() if "Awkward" in file}
    uncaught = {text: trial.fate for text, trial in found.items() if not trial.is_caught}
    assert uncaught == {
        "real → false": "missed",
        "a - b → a + b": "not reached",
        "byte[] bytes = {6, -7} → byte[] bytes = {7, -7}": "missed",
    }
    assert found["n + n → n - n"].test == "AwkwardTest"  # as a whole, for `InOrder`
    assert len(found) > 25


def test_a_mutant_that_does_not_compile_is_left_out_and_its_neighbour_is_still_tried(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    source = "class Sum { public static void main(String[] all) { assert 2 + 3 == 5; } }"
    write(tmp_path, {"Sum.java": source})
    start = source.index("2 + 3")
    mutants = [
        Planted("Sum.java", Mutant("arithmetic", Span(1, 1, start, start + 5), "2 + 3", new))
        for new in ("2 && 3", "2 - 3")
    ]
    javac = f"javac {' '.join(f'-J{each}' for each in QUICK_JVM)} Sum.java"
    with open_trials(["sh", "-c", f"{javac} && java -ea Sum"], {"Sum.java": source}, mutants) as it:
        assert [each.fate for each in it.try_all()] == ["not built", "caught"]
    assert [each.name for each in Path().iterdir()] == ["Sum.java"]
