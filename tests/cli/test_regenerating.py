"""Writing tests again says which expectations have changed, and claims no other change."""

import re

import pytest

from covanalyze.render.test_code.reading import junit_reader, pytest_reader
from covanalyze.render.test_code.reading.differences import compare
from support.command import run, write

PYTHON = """
from typing import Protocol

class Repo(Protocol):
    def save(self, text: str) -> None: ...

def fee(total: int) -> int:
    if total == 4999:
        return 490
    return 0

def rank(points: int) -> str:
    if points == 100:
        return "gold"
    return "none"

def bonus(points: int) -> int:
    if points == 7:
        return 0
    return 0

class Service:
    def __init__(self, repo: Repo):
        self.repo = repo

    def close(self, force: bool):
        if not force:
            raise ValueError("open")
        self.repo.save("closed")

    def retry(self, tries: int):
        if tries == 3:
            self.repo.save("last")
"""
JAVA = """
package shop;

public class Fees {
    public interface Repo { void save(String text); }
    private final Repo repo;
    public Fees(Repo repo) { this.repo = repo; }

    public static int fee(int total) {
        if (total == 4999) return 490;
        return 0;
    }
    public static String rank(int points) {
        if (points == 100) return "gold";
        return "none";
    }
    public static int bonus(int points) {
        if (points == 7) return 0;
        return 0;
    }
    public void close(boolean force) {
        if (!force) throw new IllegalStateException("open");
        repo.save("closed");
    }
    public void retry(int tries) {
        if (tries == 3) repo.save("last");
    }
}
"""
EDITS = {"490": "49", "100": "101", "== 7": "== 8", "closed": "done", '"open"': '"busy"', "3": "4"}


def regenerate(folder, name, source, edits, *options):
    """What the second run says, by heading."""
    for text in (source, re.sub("|".join(edits), lambda found: edits[found[0]], source)):
        write(folder, {name: text})
        result = run(*(options or ["branch"]), folder / name, "-o", f"{folder}/tests/")
        assert result.exit_code == 0, result.stderr
    blocks = (each.splitlines() for each in result.stderr.split("covanalyze: ")[1:])
    return {first.partition(": ")[2]: lines for first, *lines in blocks}


@pytest.mark.parametrize(
    ("name", "source", "owner"), [("fees.py", PYTHON, ""), ("Fees.java", JAVA, "Fees.")]
)
def test_each_changed_expectation_is_printed(tmp_path, name, source, owner):
    said = regenerate(tmp_path, name, source, EDITS, "branch", "--jobs", 1)
    (first, *rest), moved, others = said.values()
    message, call = sorted(rest)
    assert first == f"{owner}fee(4999): 490 → 49"
    # Java's test has no set-up of its own, so its name would add nothing to the call.
    named = "" if owner else r"  \[\w+\]"
    assert re.search(rf'close\(false\): .*: "open" → "busy"{named}$', message, re.IGNORECASE)
    assert 'repo.save(): called with ("closed") → called with ("done")' in call
    # No test has these inputs now. `bonus(7)` has moved too, but its result is the same.
    assert moved == [f'{owner}rank(100): "gold" → "none"']
    assert [*said][2].startswith("not compared") and all("retry(" in each for each in others)
    assert any("retry(3)" in each for each in others)


def test_an_edit_that_changes_no_expectation_prints_nothing(tmp_path):
    edits = {"total": "amount", "class Repo": "\n\nclass Repo", "force": "forced"}
    assert regenerate(tmp_path, "fees.py", PYTHON, edits, "branch", "--jobs", 1) == {}


def test_a_step_of_a_model_is_an_expectation_and_japanese_is_spoken(tmp_path):
    model = "stateDiagram-v2\n[*] --> A\nA --> B: go\n"
    said = regenerate(tmp_path, "m.mmd", model, {"> B": "> C"}, "states", "--lang", "ja")
    ((line,),) = said.values()
    assert [*said] == ["次の期待結果が変わりました:"]
    assert line.startswith('send("go", {}): "B", [] → "C", []')


def differences(read, old, new):
    found = compare(read(old), read(new)).differences
    return [(each.call.call, each.subject, each.old, each.new) for each in found]


def pytest_file(body, module="shop"):
    return f"from {module} import f\ndef test_it():\n    " + body.replace("; ", "\n    ")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("assert f(1) == 2", "assert f(2) == 3", []),
        ("assert f() == {'a': 1, 'b': {2, 3}}", "assert f() == {'b': {3, 2}, 'a': 1}", []),
        ("assert f({'a': 1, 'b': 2}) == 'a'", "assert f({'b': 2, 'a': 1}) == 'b'", []),
        (
            "m.get.return_value = 1; assert f(m) == 1",
            "m.get.return_value = 2; assert f(m) == 2",
            [],
        ),
        ("a = mock.Mock(); assert f(a) is a", "b = mock.Mock(); assert f(b) is b", []),
        ("result = f(); assert result is None; assert f.n == 1", "f(); assert f.n == 1", []),
        ("assert f([1]) == 2", "a = [1]; result = f(a); assert result == 3", ["result", "2", "3"]),
        ("assert f([1]) == 2", "a = [1]; assert f(a) == 2; assert a == []", ["a", None, "[]"]),
        ("assert f([1]) == 2", "with pytest.raises(E):;     f([1])", ["result", "2", "raises E"]),
    ],
)
def test_only_the_same_call_after_the_same_set_up_is_compared(old, new, expected):
    found = differences(pytest_reader.read, pytest_file(old), pytest_file(new))
    assert found == ([("f([1])", *expected)] if expected else [])


def test_the_checks_after_an_exception_belong_to_its_call():
    body = 'with pytest.raises(E, match="^a$") as raised:;     f(); ; assert raised.value.code == '
    found = differences(pytest_reader.read, pytest_file(body + "1"), pytest_file(body + "2"))
    assert found == [("f()", "raised.value.code", "1", "2")]


def test_a_function_of_another_module_is_another_function():
    old, new = pytest_file("assert f() == 1"), pytest_file("assert f() == 2", "other")
    assert differences(pytest_reader.read, old, new) == []


def test_a_junit_table_is_compared_with_single_tests():
    single = "class T { @Test void a() { assertEquals(490,\n  Fees.fee(\n 1)); } }"
    table = """class T {
        @ParameterizedTest @MethodSource("rows")
        void b(String covers, int n, int expected) { assertEquals(expected, Fees.fee(n)); }
        static Arguments[] rows() {
            return new Arguments[] { Arguments.of("a", 1, 49), Arguments.of("b", 2, 0) };
        }
    }"""
    assert differences(junit_reader.read, single, table) == [("Fees.fee(1)", "result", "490", "49")]


def test_a_check_after_another_step_is_not_compared():
    steps = "class T {{ @Test void a() {{ o.pay(); assertTrue(o.{}()); assertEquals({}, o.n); }} }}"
    found = differences(junit_reader.read, steps.format("ship", 1), steps.format("cancel", 2))
    assert [each for each in found if each[1] == "o.n"] == []


def test_force_replaces_a_file_that_no_longer_parses(tmp_path):
    write(tmp_path, {"fees.py": "def fee():\n    return 1\n"})
    target = tmp_path / "test_fees.py"
    run("branch", tmp_path / "fees.py", "-o", target)
    target.write_text("<<<<<<< ours\n" + target.read_text("utf-8"), "utf-8")
    result = run("branch", tmp_path / "fees.py", "-o", target, "--force")
    assert (result.exit_code, result.stderr) == (0, "")
