"""A change is cut into hunks, and each is put back with what it needs."""

import pytest

from covanalyze.project.changes.copies import ChangedFile
from covanalyze.project.noticing.reversals import Reversals
from support.command import write


def put_back(folder, name, old, new, others=()):
    """For each hunk of the file: the text with that one put back, and the doubt about it."""
    write(folder, {f"old/{name}": old, name: new})
    reversals = Reversals([ChangedFile(folder / "old" / name, folder / name), *others], None)
    hunks = reversals.files[folder / name].hunks
    found = [
        reversals.reversal([hunk], [it for it in hunks if it.member == hunk.member])
        for hunk in hunks
        if hunk.role == "code"
    ]
    return [(reversals.sources(it.hunks)[folder / name].text, it.doubt) for it in found]


def body(*lines):
    return "\n    ".join(["def f(a, b):", *lines]) + "\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(
            ["return 1 if a > 5 else b"],
            ["return 2 if a >= 5 else b  # now"],
            [["return 1 if a >= 5 else b  # now"], ["return 2 if a > 5 else b  # now"]],
            id="two changes on one line",
        ),
        pytest.param(["g(a, b)"], ["g(b, a)"], [["g(a, b)"]], id="a swap is one change"),
        pytest.param(
            ["return a"],
            ["assert a", "assert b", "return a"],
            [["pass", "assert b", "return a"], ["assert a", "pass", "return a"]],
            id="neighbouring new statements",
        ),
        pytest.param(
            ['"Doc."', "assert a", "return a"],
            ['"Other."', "return a"],
            [['"Other."', "assert a", "return a"]],
            id="a removed statement, and a docstring",
        ),
        pytest.param(
            ["return a"],
            ["c = b", "return c"],
            [["pass", "return a"], ["c = b", "return a"]],
            id="a new variable goes only with its uses",
        ),
        pytest.param(
            ["c = a", "return c"],
            ["d = a", "return d"],
            [["c = a", "return c"]] * 2,
            id="a renamed variable",
        ),
        pytest.param(
            ["a.save()", "b.send()"],
            ["b.send()", "a.save()"],
            [["pass", "a.save()", "b.send()"]] * 2,
            id="a moved statement",
        ),
    ],
)
def test_hunks_of_a_body(tmp_path, old, new, expected):
    found = put_back(tmp_path, "m.py", body(*old), body(*new))
    assert found == [(body(*lines), None) for lines in expected]


def test_a_helper_and_an_import_that_are_gone_come_back_with_their_user(tmp_path):
    old = "from math import floor\ndef half(n):\n    return floor(n / 2)\n" + body("return half(a)")
    [(text, doubt)] = put_back(tmp_path, "m.py", old, body("return a // 3"))
    assert (text, doubt) == (old, None)


def test_old_code_that_needs_other_changes_undone_is_in_doubt(tmp_path):
    old = "class C:\n  def __init__(self):\n    self.x = 1\n  def f(self):\n    return self.x\n"
    found = put_back(tmp_path, "m.py", old, old.replace("x", "y"))
    assert found == [(old, "entangled")] * 2


def test_an_old_call_of_a_new_signature_is_in_doubt(tmp_path):
    old, new = (f"def g({it}):\n    pass\n" + body(f"g({it})") for it in ("a, b", "b, a"))
    assert [doubt for _, doubt in put_back(tmp_path, "m.py", old, new)] == ["signature"]


def test_an_import_of_a_deleted_file_is_in_doubt(tmp_path):
    gone = ChangedFile(tmp_path / "old/util.py", tmp_path / "util.py", deleted=True)
    old = "from util import half\n" + body("return half(a)")
    [(_, doubt)] = put_back(tmp_path, "m.py", old, body("return a"), [gone])
    assert doubt == "gone"


def test_java_members_are_matched_wherever_they_stand(tmp_path):
    old = "class A { @Safe int f(int n) { return n; } int f(String s) { return 1; } }"
    new = "class A { int f(String s) { return 2; } int f(int n) { return n; } }"
    texts = [" ".join(text.split()) for text, _ in put_back(tmp_path, "A.java", old, new)]
    assert texts == [new.replace("2", "1"), new.replace("int f(int", "@Safe int f(int")]
