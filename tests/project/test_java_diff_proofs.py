"""Changes that reach a Java method although it does not name them."""

import pytest

from support.command import git, run_json, write

FILES = {
    "Orders.java": """\
import java.util.*;
public class Orders {
    static final Order BY_NAME = new Order();
    public void place(List<String> names, Set<Item> seen, Item item) {
        List<String> money = names;
        money.sort(BY_NAME);
        seen.add(item);
        names.add(Table.NAMES.get(1) + Ids.first);
    }
}
""",
    "Order.java": """\
class Order implements java.util.Comparator<String> {
    public int compare(String a, String b) { return a.compareTo(b); }
}
""",
    "Item.java": "@lombok.Data public class Item { int id; int size; }\n",
    "Table.java": """\
import java.util.*;
class Table {
    static final Map<Integer, String> NAMES = new HashMap<>();
    static { fill(); }
    private static void fill() { NAMES.put(1, "one"); }
}
""",
    "Till.java": """\
interface Ledger { void add(int n); }
public class Till {
    @org.springframework.beans.factory.annotation.Autowired private Ledger book;
    private int sum;
    public int take(int n) { sum += n; book.add(sum); return n; }
}
""",
    "Tally.java": "public class Tally { private long hits; public void hit() { hits++; } }\n",
    "Door.java": "public class Door { public void open(Tally tally) { tally.hit(); } }\n",
    "Ids.java": """\
class Ids {
    static int last;
    static int first = ++last; static int second = ++last;
    int width = 1; int height = 2;
    @jakarta.persistence.Column int depth;
    int size() { return width + depth; }
}
""",
}


def reviewed(folder, monkeypatch, edits, *options):
    files = FILES
    write(folder, files)
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    for old, new in edits:
        assert any(old in text for text in files.values())
        files = {name: text.replace(old, new) for name, text in files.items()}
    write(folder, files)
    monkeypatch.chdir(folder)
    return run_json("branch", ".", "--diff", "HEAD", "--jobs", "1", "--timeout", "1", *options)


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [("a.compareTo(b)", "b.compareTo(a)")],
        [("int size;", "@lombok.EqualsAndHashCode.Exclude int size;")],
        [('"one"', '"two"')],
        [("first = ++last; static int second", "second = ++last; static int first")],
    ],
    ids=["none", "callback", "generated equals", "static block's helper", "order"],
)
def test_code_that_runs_unnamed_blocks_the_proof(tmp_path, monkeypatch, edits):
    report = reviewed(tmp_path, monkeypatch, [("money", "all"), *edits], "--function", "place")
    (place,) = report["functions"]
    assert (place["change"]["behaviour"] == "same") == (not edits)


@pytest.mark.parametrize(
    ("first", "second", "is_reported"),
    [
        ("static int first = ++last;", "static int second = ++last;", True),
        ("int id;", "int size;", True),
        ("int width = 1;", "int height = 2;", False),
    ],
)
def test_swapped_fields_are_reported_if_it_matters(
    tmp_path, monkeypatch, first, second, is_reported
):
    edit = f"{first} {second}", f"{second} {first}"
    report = reviewed(tmp_path, monkeypatch, [edit], "--max-callers", "0")
    assert ("order" in str(report["diff"]).replace("Order", "")) == is_reported


def test_using_other_annotated_code_is_no_change_of_annotation(tmp_path, monkeypatch):
    (size,) = reviewed(tmp_path, monkeypatch, [("width + depth", "width")])["functions"]
    assert not size["change"].get("redecorated")


@pytest.mark.parametrize(
    ("edits", "differs"),
    [
        ([("sum", "total")], False),
        ([("book", "ledger")], False),
        ([("sum", "total"), ("return n;", "return -n;")], True),
    ],
)
def test_a_renamed_private_field_is_no_difference(tmp_path, monkeypatch, edits, differs):
    (take,) = reviewed(tmp_path, monkeypatch, edits)["functions"]
    assert (take["change"]["behaviour"] == "differs") == differs


def test_nor_is_it_for_a_caller_in_another_file(tmp_path, monkeypatch):
    functions = reviewed(tmp_path, monkeypatch, [("hits", "count")])["functions"]
    verdicts = {each["name"]: each["change"]["behaviour"] for each in functions}
    assert verdicts["Door.open"] != "differs"
