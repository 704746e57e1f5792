"""What a report on a change leads with."""

import io
import json
from dataclasses import replace

import openpyxl
import pytest

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.ir.nodes import Span
from covanalyze.render.common.style import Style
from covanalyze.render.content.differences import DifferenceWording
from covanalyze.render.formats import render
from covanalyze.render.recognition import is_ours
from covanalyze.suite.results import (
    CodeChange,
    Comparison,
    Difference,
    Edit,
    Expected,
    FunctionChange,
    FunctionReport,
    Report,
    SkippedCaller,
    Table,
)
from support.command import git, run, run_json, write


def returns(value=None, **effects):
    return Expected("returns", value, **effects)


def function(name, verdict=None, kind="changed", **why):
    differences = (Difference({"n": "1"}, {}, returns("2"), returns("3")),) * (verdict == "differs")
    comparison = verdict and Comparison(verdict, differences, Cause("search"))
    tables = (Table("branch", (), (), 0),)
    return FunctionReport(
        "m.py",
        "python",
        "m",
        name,
        "",
        Span(1, 2, 0, 9),
        (),
        (),
        tables,
        change=FunctionChange(kind, comparison=comparison, **why),
        positional=("n",),
    )


def report(*functions, **rest):
    return Report(
        Options(criterion="branch"), functions, sources={"m.py": ""}, revision="main", **rest
    )


def first_screen(markdown):
    return markdown.partition("\n<details>")[0].partition("\n[//]")[0].splitlines()


def lines(*functions, **rest):
    shown = first_screen(render(report(*functions, **rest), Style()))
    return [line.removesuffix(" (line 1)").replace("`", "") for line in shown[1:] if line]


ORDER = 'Order {id = 1, owner = User {name = "a, b", level = 1}, total = 5, note = "}"}'
REFUSAL = Expected("raises", "Refusal", "no", error_fields=(("code", "403"),))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (returns("20"), returns("50"), "returned 20, now 50"),
        (
            returns(ORDER),
            returns(ORDER.replace("level = 1", "level = 2")),
            'returned Order {…, owner = User {name = "a, b", level = 1}, …}, '
            'now Order {…, owner = User {name = "a, b", level = 2}, …}',
        ),
        (returns(str([*range(30)])), returns(str([*range(31)])), "returned […], now […, 30]"),
        (returns("1"), REFUSAL, "returned 1, now raises Refusal"),
        (REFUSAL, replace(REFUSAL, value="Denied"), "raised Refusal, now Denied"),
        (
            REFUSAL,
            replace(REFUSAL, message="never"),
            'the message of Refusal was "no", now "never"',
        ),
        (
            REFUSAL,
            replace(REFUSAL, error_fields=(("code", "404"),)),
            "code of Refusal was 403, now 404",
        ),
        (
            returns(calls=("log()", 'pay("a", "b")')),
            returns(calls=("log()", 'pay("b", "a")')),
            'called pay("a", "b"), now pay("b", "a")',
        ),
        (
            returns(calls=("self.db.commit()",)),
            returns(calls=("self.db.flush()",)),
            "called db.commit(), now db.flush()",
        ),
        (
            returns(calls=("a()", "b()")),
            returns(calls=("b()", "a()")),
            "called a() before b(), now after it",
        ),
        (
            returns(calls=("a()", "b(x=1, y=ANY)")),
            returns(calls=("b(y=2, x=1)",)),
            "no longer calls a()",
        ),
        (returns(calls=("a()",)), returns(calls=("a()", "a()")), "called a() once, now 2 times"),
        (
            returns(changes=(("order.status", "PAID"),)),
            returns(),
            "order.status became PAID, now stays NEW",
        ),
        (
            returns(),
            returns(changes=(("db.get().paid", "True"),)),
            "db.get().paid stayed False, now becomes True",
        ),
        (returns(printed="a\n"), returns(), 'no longer prints "a\\n"'),
    ],
)
def test_only_what_differs_is_said(old, new, said):
    given = {"db.get()": "Order {paid = False}"}
    difference = Difference({"order.status": "NEW"}, given, old, new)
    clauses = DifferenceWording(function("f"), difference, "en").clauses
    assert [clause.text.plain for clause in clauses] == [said]
    assert len(DifferenceWording(function("f"), difference, "ja").clauses) == 1


def test_a_public_caller_leads_for_a_private_helper_and_the_others_stand_with_it():
    assert lines(
        function("_fee", "differs", is_private=True),
        function("far", "differs", "caller", uses=("_fee",), through=("due",)),
        function("due", "differs", "caller", uses=("_fee",)),
        function("a", "differs", "caller", uses=("LIMIT",)),
        function("b", "differs", "caller", uses=("LIMIT",)),
    ) == [
        "## Behaves differently",
        "- due(1): returned 2, now 3 — through _fee; also shows in far",
        "- a(1): returned 2, now 3 — through LIMIT; also shows in b",
    ]


def test_a_caller_that_may_show_another_change_keeps_its_line():
    caller = function("due", "differs", "caller", uses=("fee", "tax"))
    shown = lines(function("fee", "differs"), function("tax", "unknown"), caller)
    assert "- due(1): returned 2, now 3 — through fee, tax" in shown


def test_callers_that_were_not_compared_share_a_line():
    skipped = (SkippedCaller("m.py", "far", 9, ("fee",), "limit"),)
    near = function("near", "unknown", "caller", uses=("fee",))
    assert lines(near, skipped_callers=skipped) == [
        "## Could not check",
        "- near, far: not edited, but may be affected by a change",
    ]


def large():
    functions = [
        function(f"{it}{n}", it) for it in ("differs", "unknown", "same") for n in range(40)
    ]
    changes = [
        CodeChange("variable", "m.py", n + 1, f"LIMIT{n}", (Edit("value", "<b>|`", str(n)),))
        for n in range(40)
    ]
    return report(
        *functions,
        function("fresh", kind="new"),
        code_changes=tuple(changes),
        removed=(("m.py", "gone"),),
    )


def test_a_large_change_fits_the_screen_and_has_the_rest_in_a_fold():
    markdown = render(large(), Style())
    screen = first_screen(markdown)
    assert len(screen) == 30
    assert [line[3:] for line in screen if line.startswith("## ")] == [
        "Behaves differently",
        "Declarations changed",
        "Could not check",
        "Proved the same",
        "New and removed",
    ]
    shown = sum("`differs" in line for line in screen)
    assert f"- and {40 - shown} more" in screen
    fold = markdown.split("<details>")[1]
    assert all(f"`{it}39" in fold for it in ("differs", "unknown", "same", "LIMIT"))
    assert markdown.count("<details>") == markdown.count("</details>")


@pytest.mark.parametrize("size", [1_000, 2_500, 8_000, 20_000])
def test_a_size_limit_takes_the_first_screen_last(size):
    whole, short = (render(large(), Style(max_bytes=limit)) for limit in (None, size))
    assert len(short.encode()) <= size and "Shortened to fit" in short
    assert "## Behaves differently" in short
    assert (first_screen(short)[:30] == first_screen(whole)) == (size > 1_000)


def test_a_terminal_ends_with_the_first_screen():
    text = render(large(), Style(terminal=True))
    assert "<details>" not in text
    screen = text[text.index("# Changes to") :].splitlines()
    assert len(screen) == 25 and screen[-1] == "- Removed: `gone`"
    assert "`differs39" in text


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_every_format_has_the_same_facts(lang, tmp_path):
    page, book, data = (render(large(), Style(it, lang)) for it in ("html", "xlsx", "json"))
    sheet = openpyxl.load_workbook(io.BytesIO(book)).worksheets[0]
    for text in page, str(list(sheet.values)), data:
        assert all(it in text for it in ("differs39", "unknown39", "same39", "LIMIT39", "gone"))
    assert "<b>|" not in page
    edit = {"part": "value", "old": "<b>|`", "new": "0", "within": ""}
    assert json.loads(data)["diff"]["declarations"][0]["edits"] == [edit]
    assert is_ours(tmp_path / "report.json", data.encode())


BEFORE = {
    "views.py": "from web import guarded\n\n@guarded\ndef count(n: int):\n    return n\n\n"
    "def page(n: int, size: int = 20, base: int = 0):\n    return base + n * size\n",
    "settings.py": "DEBUG = False\n",
    "Shop.java": "class Shop { static { Setup.run(1); } }\n",
    "old.py": "def f(n: int):\n    if n > 5 and n < 3:\n        return 1\n    return 2\n",
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    write(tmp_path, BEFORE)
    for arguments in "init -b main", "add .", "commit -m first":
        git(tmp_path, *arguments.split())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def change(repo, name, old, new):
    write(repo, {name: (repo / name).read_text().replace(old, new)})


def test_changes_that_no_comparison_shows(repo):
    change(repo, "views.py", "from web import guarded\n\n@guarded\n", "")
    change(repo, "settings.py", "False", "True")
    change(repo, "Shop.java", "(1)", "(22)")
    assert first_screen(run("branch", ".", "--diff", "main").stdout)[2:] == [
        "## Declarations changed",
        "- `DEBUG`: `False` → `True` (settings.py:1)",
        "- `count`: `@guarded` removed (views.py:1)",
        "",
        "## Could not check",
        "- `Shop`: code outside any function: `static { Setup.run(1); }` → "
        "`static { Setup.run(22); }` (Shop.java:1)",
    ]
    assert "`False` → `True`" in run("branch", "settings.py", "--diff", "main").stdout


def test_only_the_default_that_changed_is_said_to_be_omitted(repo):
    change(repo, "views.py", "20", "500")
    assert ", `size` omitted: returned " in run("branch", ".", "--diff", "main").stdout
    (page,) = run_json("branch", ".", "--diff", "main")["functions"]
    assert "size" in page["change"]["differences"][0]["omitted"]


def test_dead_code_that_was_there_before_is_folded(repo):
    def outcome(check):
        result = run("branch", ".", "--diff", "main", "--fail-on", check)
        return result.exit_code, "## New dead code" in result.stdout

    change(repo, "old.py", "return 2", "return 22")
    assert (outcome("dead"), outcome("new-dead")) == ((1, False), (0, False))
    change(repo, "old.py", "return 22", "if n != n:\n        return 1\n    return 2")
    assert outcome("new-dead") == (1, True)
    (found,) = run_json("branch", ".", "--diff", "main")["functions"]
    assert [dead["new"] for dead in found["dead"]] == [False, True]


def test_what_is_new_gone_or_moved_is_named_once():
    def whole(kind, file, name, old, new):
        return CodeChange(kind, file, 1, name, (Edit("whole", old, new),))

    changes = (
        whole("class", "m.py", "Cart", None, "class Cart"),
        whole("class", "m.py", "Refused", None, "class Refused(Exception)"),
        whole("file", "settings.py", "", "settings.py", None),
    )
    assert lines(
        function("Cart.add", kind="new"),
        function("Cart.clear", kind="new"),
        function("fee", "same", old_name="charge"),
        removed=(("m.py", "charge"), ("m.py", "gone")),
        code_changes=changes,
    )[-3:] == [
        "- New: Cart.add, .clear, Refused",
        "- Removed: gone, settings.py",
        "- Renamed or moved: charge → fee",
    ]
