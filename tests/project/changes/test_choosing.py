"""Which functions are reported: the way up to a public one, the bound, pairing, and tests."""

from pathlib import PurePath

import pytest

from covanalyze.project.changes import product
from covanalyze.project.changes.choosing import MOST_FUNCTIONS, MOST_LINES
from support.command import run, run_json
from support.planning import commit, edit

LAYERS = {
    "rates.py": "RATE = 8\ndef _tax(n: int):\n    return n * RATE\n",
    "bills.py": """
        from rates import _tax
        def _gross(n: int): return n + _tax(n)
        def bill(n: int): return _gross(n)
        def remind(n: int): return bill(n)
        def outer(n: int): return bill(n) + 1
    """,
}


def reported():
    report = run_json("branch", ".", "--diff", "HEAD")
    return {each["name"]: each["change"] for each in report["functions"]}, report


def test_a_change_is_followed_through_private_functions_to_a_public_one(repo):
    commit(repo, LAYERS)
    edit(repo, ("rates.py", "= 8", "= 10"))
    found, _ = reported()
    assert {
        name: (it["uses"], it.get("through"), it.get("private")) for name, it in found.items()
    } == {
        "bill": (["RATE"], ["_gross", "_tax"], None),
        "_tax": (["RATE"], None, True),
    }
    assert found["bill"]["behaviour"] == "differs"


def test_a_changed_function_depends_on_the_changes_that_it_runs(review):
    found = review(LAYERS, ("rates.py", "= 8", "= 10"), ("bills.py", "+ 1", "+ 2"))
    change = found.changes["outer"]
    assert (change.uses, change.through) == (("RATE",), ("bill", "_gross", "_tax"))
    assert [(it.name, it.span.line) for it in change.depends_on] == [("outer", 6), ("RATE", 1)]
    assert found.callers == ["_tax", "bill"]


def test_only_the_paths_and_functions_named_are_reported(review):
    assert review(LAYERS, ("rates.py", "= 8", "= 10"), paths=["bills.py"]).callers == ["bill"]
    assert review({}, functions=["_gross"]).callers == ["_gross"]


def test_many_callers_are_cut_the_nearest_first_and_all_are_counted(review):
    user = "from lib import fee\ndef use{0}(): return fee()\n"
    files = {f"far/m{n:02}.py": user.format(n) for n in range(40)}
    files["lib.py"] = "def fee(): return 1\ndef near(): return fee()\ndef rare(): return 3\n"
    files["z.py"] = "from lib import rare\ndef only(): return rare()\n"
    files |= {"pyproject.toml": ""}
    found = review(files, ("lib.py", "1", "2"), ("lib.py", "3", "4"))
    assert len(found.changes) == MOST_FUNCTIONS
    assert {"near", "only", "use0"} <= {*found.callers}
    assert sorted([*found.callers, *found.skipped]) == sorted(
        ["near", "only", *(f"use{n}" for n in range(40))]
    )
    assert review({}, functions=["use39"]).callers == ["use39"]
    assert len(review({}, most=100).callers) == 42


def test_the_constructors_of_other_classes_do_not_crowd_out_a_caller(review):
    other = "class Other:\n    def __init__(self): super().__init__()\n"
    files = {f"m{n}.py": other for n in range(20)}
    files["box.py"] = "class Box:\n    def __init__(self): print(1)\n"
    files["z.py"] = "from box import Box\ndef make(): return Box()\n"
    found = review(files, ("box.py", "1", "2"))
    assert (found.callers, found.skipped) == (["make"], {})
    assert "Other" not in found.affected("make")


def test_a_long_caller_is_compared_only_if_the_change_cannot_show_itself(review):
    steps = "    n += 1\n" * MOST_LINES
    source = "def {0}(): return 1\ndef use{0}(n):\n" + steps + "    return {0}()\n"
    text = source.format("_own") + source.format("open")
    found = review({"a.py": text}, ("a.py", "return 1", "return 2"))
    assert (found.callers, found.skipped) == (["use_own"], {"useopen": "limit"})


def test_the_callers_of_a_function_that_is_proved_the_same_are_only_listed(repo):
    commit(repo, LAYERS)
    edit(repo, ("rates.py", "n * RATE", "RATE * n"))
    found, report = reported()
    assert {name: it["behaviour"] for name, it in found.items()} == {"_tax": "same"}
    assert [(it["name"], it["reason"]) for it in report["diff"]["skipped_callers"]] == [
        ("bill", "same")
    ]
    assert "Could not check" not in run("branch", ".", "--diff", "HEAD").stdout


def test_a_caller_gets_test_cases_where_they_are_asked_for(repo):
    commit(repo, {"a.py": "def f(n: int): return n\ndef g(n: int): return f(n) if n else 0\n"})
    edit(repo, ("a.py", "return n", "return -n"))
    review = "branch", ".", "--diff", "HEAD"
    assert [bool(it["cases"]) for it in run_json(*review)["functions"]] == [True, False]
    assert all(it["cases"] for it in run_json(*review, "--fail-on", "dead")["functions"])
    assert "def test_g" in run(*review, "--format", "pytest").stdout
    for form in "markdown", "html":
        assert run(*review, "--format", form).exit_code == 0
    assert "--max-callers is for --diff" in run("branch", ".", "--max-callers", "1").stderr


def test_a_route_is_never_the_same_when_its_dependency_has_changed(repo):
    source = """
        from fastapi import Depends
        def limit() -> int: return 10
        def page(n: int = Depends(limit)) -> int: return n
    """
    commit(repo, {"a.py": source})
    edit(repo, ("a.py", "10", "20"))
    assert reported()[0]["page"]["behaviour"] != "same"


def test_a_closure_is_not_reported_for_an_edit_to_another(repo):
    source = """
        def routes(app, limit: int):
            @app.get("/first")
            def first(n: int): return n + 1
            @app.get("/second")
            def second(n: int): return n + limit
            @app.get("/third")
            def third(n: int): return second(n)
    """
    commit(repo, {"a.py": source})
    edit(repo, ("a.py", "n + 1", "n + 2"))
    assert set(reported()[0]) == {"routes", "routes.first"}
    edit(repo, ("a.py", "n + limit", "n - limit"))
    assert {"routes.second", "routes.third"} <= set(reported()[0])


def test_a_formatter_and_docstrings_change_nothing(review):
    before = "def f(a, b):\n    '''Old.'''\n    return g('x', a + b)\n"
    after = 'def f(\n    a,\n    b,\n):\n    """New."""\n    return (g("x", (a + b),))\n'
    assert review({"a.py": before}, ("a.py", "", after)).changes == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [("(a + b) * 2", "a + b * 2"), ("(a)", "(a,)"), ("a[b]", "a[b,]"), ("'a'", "b'a'")],
)
def test_what_only_looks_like_layout_is_a_change(review, old, new):
    found = review({"a.py": f"def f(a, b):\n    return {old}\n"}, ("a.py", old, new))
    assert found.of_kind("changed") == ["f"]


HELPED = """
    def _cut(n: int):
        return n - 1 if n > 10 else n
    def _unused(text):
        print(text)
    def price(n: int):
        return _cut(n)
"""


def test_a_private_function_is_paired_through_its_rename(repo):
    commit(repo, {"a.py": HELPED})
    edit(repo, ("a.py", "_cut", "_discounted"), ("a.py", "> 10", ">= 10"))
    edit(repo, ("a.py", "_unused(text):\n    print(text)", "_other(text):\n    len(text)"))
    found, report = reported()
    assert (found["_discounted"]["old_name"], found["_discounted"]["behaviour"]) == (
        "_cut",
        "differs",
    )
    assert found["_other"]["kind"] == "new"
    assert [each["name"] for each in report["diff"]["removed"]] == ["_unused"]


def test_a_private_function_is_paired_through_its_move(repo):
    commit(repo, {"a.py": HELPED, "b.py": "X = 1\n"})
    moved = "def _cut(n: int):\n    return n - 1 if n > 10 else n\n"
    edit(repo, ("a.py", moved, "from b import _cut\n"), ("b.py", "X = 1\n", moved))
    found, report = reported()
    assert (found["_cut"]["old_file"], found["_cut"]["behaviour"]) == ("a.py", "same")
    assert report["diff"]["removed"] == []


def test_an_overload_that_gains_a_parameter_is_paired_with_its_own_old_version(review):
    source = """
        public class A {
            static int f(String s) { return s.length(); }
            static int f(int n) { return n > 3 ? n * 2 : 0; }
        }
    """
    found = review({"A.java": source}, ("A.java", "int n)", "int n, int k)"))
    assert (found.of_kind("changed"), found.of_kind("new"), found.removed) == (["A.f"], [], [])


@pytest.mark.parametrize(
    ("name", "source", "fault", "mended"),
    [
        ("a.py", "def f(n):\n    return n +\n\ndef g():\n    return 1\n", "n +", "n"),
        (
            "A.java",
            "class A {\n int f(int n) { return n +; }\n int g() { return 1; }\n}",
            "n +",
            "n",
        ),
    ],
)
def test_an_old_version_that_does_not_parse_is_said_to(repo, name, source, fault, mended):
    commit(repo, {name: source})
    edit(repo, (name, fault, mended))
    (change,) = reported()[0].values()
    assert (change["kind"], change["behaviour"]) == ("changed", "unknown")
    assert "the old version cannot be read: syntax error" in change["summary"]


def test_an_old_version_that_cannot_be_decoded_is_said_to(repo):
    (repo / "a.py").write_bytes("def f():\n    return '円'\n".encode("cp932"))
    commit(repo, {})
    edit(repo, ("a.py", "", "def f():\n    return '円'\n"))
    assert "the old version cannot be read: not valid utf-8" in reported()[0]["f"]["summary"]


def test_tests_are_left_out_unless_a_path_names_them(review, repo):
    test = "from a import f\ndef check(): return f()\ndef gone(): pass\n"
    files = {"a.py": "def f(): return 1\n", "tests/unit/helpers.py": test, "test_a.py": test}
    edits = ("a.py", "1", "2"), ("tests/unit/helpers.py", "def gone(): pass\n", "")
    found = review({**files, "pyproject.toml": ""}, *edits)
    assert ([*found.changes], found.removed, found.files) == (["f"], [], [PurePath("a.py")])
    found = review({}, paths=[".", "tests"])
    assert (found.callers, found.removed) == (["check"], ["gone"])
    assert review({}, paths=["test_a.py"]).callers == ["check"]
    (repo / "test_a.py").unlink()
    assert review({}).removed == []


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("shop/conftest.py", True),
        ("shop/tests.py", True),
        ("shop/fees_test.py", True),
        ("shop/contest.py", False),
        ("src/it/fees.py", False),
        ("core/src/test/java/shop/Fixtures.java", True),
        ("core/src/integrationTest/java/Fixtures.java", True),
        ("shop/FeesTest.java", True),
        ("core/src/main/java/shop/test/SplitTest.java", False),
    ],
)
def test_the_conventions_for_tests(path, is_test):
    assert bool(product.test_mark(PurePath(path))) == is_test
