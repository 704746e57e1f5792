from collections import defaultdict

import pytest

from support.command import git, run, run_json, write

FEES = """\
LIMIT = 10
DOUBLE = LIMIT * 2

def fee(n: int):
    if n > 10:
        return 0
    return 5

def big(n: int):
    return 1 if n > DOUBLE else 0

def twice(n: int):
    return n + n

def gone(n: int):
    return n
"""
CART = (
    "from fees import fee\n\ndef due(n: int):\n    return n + fee(n)\n\ndef free():\n    return 0\n"
)
GATE = """\
public class Gate {
    public static int open(int n) { return wide(n) ? 1 : 0; }
    public static int open(long n) { return 2; }
    private static boolean wide(int n) { return n > 3; }
    public static int shut() { return 0; }
}
"""


@pytest.fixture
def repo(tmp_path, monkeypatch):
    other = "def fee(n: int):\n    return 1\n\ndef use(n: int):\n    return fee(n)\n"
    write(tmp_path, {"fees.py": FEES, "cart.py": CART, "other.py": other, "Gate.java": GATE})
    write(tmp_path, {"unrelated.py": "def broken(:\n"})
    git(tmp_path, "init", "-b", "main")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def changes(*paths, revision="HEAD"):
    report = run_json("branch", *(paths or ["."]), "--diff", revision)
    found = {
        f["name"]: (f["change"]["kind"], f["change"]["behaviour"]) for f in report["functions"]
    }
    return found | {one["name"]: "removed" for one in report["diff"]["removed"]}


def test_a_change_and_its_callers_show_the_inputs_that_differ(repo):
    write(repo, {"fees.py": FEES.replace("n > 10", "n >= 10").replace("n + n", "2 * n")})
    assert changes() == {
        "due": ("caller", "differs"),
        "fee": ("changed", "differs"),
        "twice": ("changed", "same"),
    }
    assert changes("cart.py") == {"due": ("caller", "differs")}
    markdown = run("branch", ".", "--diff", "HEAD").stdout
    assert "`fee(10)`: returned `5`, now `0` — also shows in `due`" in markdown
    assert "`due(10)`: returned `15`, now `10`" in markdown
    assert "same behaviour, proved" in markdown


def test_a_constant_reaches_its_users_through_other_constants(repo):
    write(repo, {"fees.py": FEES.replace("LIMIT = 10", "LIMIT = 11")})
    assert changes() == {"big": ("caller", "differs")}


def test_comments_layout_and_line_endings_are_no_change(repo):
    edited = "# Fees\n" + FEES.replace("n > 10:", "n>10:  # many").replace("    ", "\t")
    write(repo, {"fees.py": edited.replace("\n", "\r\n")})
    assert changes() == {}
    assert "No function is new or changed since `HEAD`" in run("c1", ".", "--diff", "HEAD").stdout


@pytest.mark.parametrize("staged", [True, False])
def test_renamed_deleted_and_new_files(repo, staged):
    (repo / "other.py").unlink()
    (repo / "cart.py").unlink()
    write(
        repo, {"買い物 かご.py": CART.replace("return 0", "return 1"), "n.py": "def new(): pass\n"}
    )
    write(repo, {"fees.py": FEES[: FEES.index("def gone")]})
    if staged:
        git(repo, "add", ".")
    assert changes() == {
        "free": ("changed", "differs"),
        "new": ("new", None),
        "gone": "removed",
        "fee": "removed",
        "use": "removed",
    }


def test_a_java_class_is_followed_through_its_rename_and_its_private_methods(repo):
    (repo / "Gate.java").unlink()
    write(repo, {"Door.java": GATE.replace("Gate", "Door").replace("n > 3", "n > 4")})
    report = run_json("branch", ".", "--diff", "HEAD")
    opens = [f for f in report["functions"] if f["name"] != "Door.wide"]
    assert [(f["name"], f["line"], f["change"]["uses"]) for f in opens] == [
        ("Door.open", 2, ["wide"])
    ]
    assert opens[0]["change"]["differences"][0]["inputs"] == {"n": "4"}
    assert report["diff"]["removed"] == []


def test_three_dots_leave_out_what_the_base_did_since(repo):
    git(repo, "branch", "topic")
    write(repo, {"cart.py": CART.replace("return 0", "return 1")})
    git(repo, "commit", "-am", "on main")
    git(repo, "switch", "topic")
    write(repo, {"fees.py": FEES.replace("n + n", "n")})
    git(repo, "commit", "-am", "on topic")
    assert set(changes(revision="main")) == {"free", "twice"}
    assert set(changes(revision="main...")) == {"twice"}


@pytest.mark.parametrize(
    ("revision", "message"),
    [
        ("mian", "git knows no revision 'mian'"),
        ("--output=x", "git knows no revision"),
        ("", "git knows no revision"),
        ("HEAD~1..HEAD", "name one revision"),
    ],
)
def test_an_unknown_revision_is_a_clear_error(repo, revision, message):
    result = run("branch", ".", f"--diff={revision}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    write(tmp_path, {"fees.py": FEES})
    assert "needs a git repository" in run("branch", tmp_path, "--diff", "HEAD").stderr


def behaviours(repo, before, after):
    write(repo, before)
    git(repo, "add", ".")
    git(repo, "commit", "-m", "second")
    write(repo, after)
    report = run_json("branch", *before, "--diff", "HEAD")
    return {function["name"]: function["change"] for function in report["functions"]}


def test_a_list_of_differences_that_is_cut_says_so(repo):
    source = "def f(n: int):\n" + "".join(f"    if n == {k}: return {k}0\n" for k in range(1, 9))
    found = behaviours(repo, {"m.py": source}, {"m.py": source.replace("0\n", "1\n")})["f"]
    assert (len(found["differences"]), found["differences_left_out"]) == (5, 3)
    assert "3 more were found" in run("branch", "m.py", "--diff", "HEAD").stdout
    write(repo, {"n.py": "def g(): pass\n"})
    assert "7 more examples" in run("branch", ".", "--diff", "HEAD").stdout


SERVICE = """
from typing import Annotated, final
from web import Above, audited

def passing(function):
    return function

{helper}
def helper(n: int):
    return n + 1

{owner}
class Service:
    @staticmethod
    {method}
    def pay(n: {parameter}int{after}):
        return helper(n)
"""
JAVA_SERVICE = """
import web.*;
{owner} public class Service {{
    {method} public static int pay({parameter} int n) {{ return Helper.helper(n); }}
}}
{helpers} class Helper {{
    {helper} static int helper(int n) {{ return n + 1; }}
}}
"""
REDECORATIONS = [
    ("service.py", {"method": "@audited"}, "changed", "Service.pay"),
    ("service.py", {"method": "@final"}, "changed", "Service.pay"),
    ("service.py", {"owner": "@audited"}, "caller", "Service.pay"),
    ("service.py", {"parameter": "Annotated[", "after": ", Above(0)]"}, "changed", "Service.pay"),
    ("service.py", {"helper": "@passing"}, "caller", "helper"),
    ("Service.java", {"method": '@PreAuthorize("admin")'}, "changed", "Service.pay"),
    ("Service.java", {"owner": "@Transactional"}, "caller", "Service.pay"),
    ("Service.java", {"parameter": "@Min(1)"}, "changed", "Service.pay"),
    ("Service.java", {"helper": "@Cacheable"}, "caller", "Service.pay"),
    ("Service.java", {"helpers": "@Validated"}, "caller", "Service.pay"),
]


@pytest.mark.parametrize("removed", [True, False])
@pytest.mark.parametrize(("name", "marks", "kind", "blamed"), REDECORATIONS)
def test_no_sameness_is_proved_past_a_decorator_or_annotation(
    repo, name, marks, kind, blamed, removed
):
    source = SERVICE if name.endswith(".py") else JAVA_SERVICE
    plain, marked = (source.format_map(defaultdict(str, each)) for each in ({}, marks))
    before, after = (marked, plain) if removed else (plain, marked)
    change = behaviours(repo, {name: before}, {name: after})["Service.pay"]
    assert (change["kind"], change["behaviour"]) == (kind, "unknown")
    assert blamed in change["redecorated"]
    assert f"modifier has changed, on `{blamed}`" in run("branch", name, "--diff", "HEAD").stdout


def test_a_plain_helper_that_is_split_off_changes_nothing(repo):
    before = "def f(n: int) -> int:\n    return n + 1\n"
    after = "def g(a: int, b=1):\n    return a + b\n" + before.replace("n + 1", "g(n)")
    assert behaviours(repo, {"m.py": before}, {"m.py": after})["f"]["behaviour"] == "same"
    before = "class M { static int f(int n) { return n + 1; } }"
    after = before.replace("n + 1; }", "g(n); } private static int g(int a) { return a + 1; }")
    assert behaviours(repo, {"M.java": before}, {"M.java": after})["M.f"]["behaviour"] == "same"
