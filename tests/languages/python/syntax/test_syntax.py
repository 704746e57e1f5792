"""The parser agrees with CPython's, and a broken function costs only itself."""

import ast
import calendar
import dataclasses
import re
import shlex
import sys
from pathlib import Path

import pytest

from covanalyze.base.errors import InputError
from covanalyze.languages.language import open_language
from covanalyze.languages.python.syntax import parsing
from covanalyze.languages.python.syntax.statements import statements
from support.verdicts import report_of

TRICKY = r"""
x = a ^ b & c | d << 1 + 2 * -3 ** -y ** z, a & b ^ c, not a == b in c, *a.b[0](1), *a + b
y = (n := 1 if a else 2), lambda a, /, b=1, *c, d, **e: (yield), a[1:, ::2], a[*b], a[b,]
z = f"{a!r:>{w}} {{}} \N{BULLET}\x41 {b=} {c:=5}" 'tail' rf"\n{d}", b"\xff" b'', 1_0, 0x1F, 1e3j
type(self).count = a = b, c = [d, *e] = 0
with a as b, c as (d, e), f if g else h as i: del j, (k, l[0])
"""
PATTERNS = """
match a, b:
    case 1 | -2 | 3 + 4j | None | "a" "b" | A.b as c if c: pass
    case [a, *_], (b,), (c), {"k": 1, A.b: [], **rest}: pass
    case A(1, k=[2] as d, j=-1) | A(): pass
try: pass
except* (A, B) as e: raise C from e
"""
GOOD = "def good(x: int):\n    return 1 if x else 2\n"


def _shape(tree):
    text = ast.dump(tree).replace("is_async=False", "is_async=0")
    return re.sub(r", is_lazy=\d", "", text.replace("is_async=True", "is_async=1"))


@pytest.mark.parametrize(
    "text",
    [
        TRICKY,
        PATTERNS,
        *(Path(each.__file__).read_text("utf-8") for each in (calendar, dataclasses, shlex)),
    ],
    ids=["expressions", "patterns", "calendar", "dataclasses", "shlex"],
)
def test_the_tree_is_cpythons(text):
    data = parsing._without_lazy(text.encode(), parsing._masked(text.encode()))
    ours = ast.Module(statements(parsing._parser().parse(data).root_node), [])
    assert _shape(ours) == _shape(ast.parse(text))


def _read(tmp_path, data):
    path = tmp_path / "sample.py"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return open_language("python").read(path)


@pytest.mark.parametrize(
    ("body", "line", "says"),
    [
        ("    if x\n        return 1\n", 2, "expected ':'"),
        ("    return (1 +\n", 2, "never closed"),
        ('    print "x"\n', 2, "Python 2"),
        ("    return 0777\n", 2, "Python 2"),
        ("    return x <> 1\n", 2, "Python 2"),
        ("    raise ValueError, 'x'\n", 2, "Python 2"),
        ("    try:\n        pass\n    except A, B as e:\n        pass\n", 4, "parenthesized"),
        ("    if x:\n        x = 1\n      x = 2\n", 4, "indent"),
        ("    x = 1\n  return x\n", 3, "indent"),
        ("    if x:\n    return 1\n", 2, "indented block"),
        ("    return " + "(" * 5000 + "1" + ")" * 5000 + "\n", 2, "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_function_leaves_its_neighbours(tmp_path, body, line, says):
    source = _read(tmp_path, f"def bad(x):\n{body}\n\n{GOOD}")
    (error,) = source.errors
    assert (error.line, source.broken) == (line, ["bad"])
    assert says in error.message
    assert [each.name for each in source.functions] == ["good"]


def test_a_broken_method_leaves_its_class(tmp_path):
    text = "class A:\n  @property\n  def bad(self:\n    return 1\n\n  def good(self):\n    pass\n"
    source = _read(tmp_path, text)
    assert (source.broken, [each.name for each in source.functions]) == (["A.bad"], ["A.good"])


def test_a_call_of_a_broken_function_is_unknown(tmp_path):
    _read(
        tmp_path,
        "def bad(x):\n    return (\n\ndef caller(x: int):\n    return 1 if bad(x) else 2\n",
    )
    (table,) = report_of(tmp_path / "sample.py", "caller").tables
    assert {goal.status for goal in table.goals} == {"unknown"}


def test_syntax_newer_than_the_interpreter(tmp_path):
    text = "type N = int\ndef f[T=int](x: N, d):\n  return f'{d['a']}' if 0 < x < 0 else 0\n"
    assert not _read(tmp_path, text).errors
    assert report_of(tmp_path / "sample.py", "f").tables[0].count("infeasible") == 1


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("lazy import a.b as c", "import a.b as c"),
        ("if x: lazy  from . import (a,\n b); lazy import c", "if x: from . import a, b; import c"),
        ("from lazy import a\nraise lazy from e\n'''\nlazy import a'''", None),
        ("try: pass\nexcept A, b.error: pass", "try: pass\nexcept (A, b.error): pass"),
        ("try: pass\nexcept* A, B, c: pass", "try: pass\nexcept* (A, B, c): pass"),
    ],
)
def test_newer_spellings_of_older_statements(new, old):
    assert _shape(parsing.parse(new.encode())) == _shape(ast.parse(old or new))


def test_a_handler_that_reads_as_python_2(tmp_path):
    source = _read(tmp_path, "def f():\n    try:\n        pass\n    except A, e:\n        pass\n")
    refused = [(error.line, "Python 2" in error.message) for error in source.errors]
    assert refused == ([] if sys.version_info >= (3, 14) else [(4, True)])


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("[*x for x in ([1, 2], (), 'a')]", '[1, 2, "a"]'),
        ("sorted({*x for x in ([2, 1], [1])})", "[1, 2]"),
        ("sum(*x for x in ([1, 2], [4]) if x)", "7"),
    ],
)
def test_unpacking_in_a_comprehension(tmp_path, expression, result):
    _read(tmp_path, f"def f():\n    return {expression}\n")
    (case,) = report_of(tmp_path / "sample.py", "f", "statement").tables[0].cases
    assert case.expected.value == result


def test_a_template_string_evaluates_its_fields_and_is_unknown(tmp_path):
    _read(tmp_path, "def f(x: int):\n    s = t'a{(x := 1)!r:>{x}}'\n    return s if x else 0\n")
    (table,) = report_of(tmp_path / "sample.py", "f", "branch").tables
    assert [goal.status for goal in table.goals] == ["unknown", "infeasible"]
    assert "template string" in table.goals[0].cause.detail


def test_a_block_of_only_a_comment_is_a_statement(tmp_path):
    _read(tmp_path, "def f(x: int):\n    if x > 0:\n        # one\n    else:\n        # other\n")
    report = report_of(tmp_path / "sample.py", "f", "statement")
    assert [each.text for each in report.statements] == ["if x > 0:", "# one", "# other"]
    assert len(report.tables[0].cases) == 2


@pytest.mark.parametrize(
    "data",
    [
        "#!/usr/bin/env python\n# -*- coding: cp932 -*-\ndef 判定(x):\n\treturn x\n".encode(
            "cp932"
        ),
        "\ufeffdef 判定(x):\r\n    return x\r\n".encode(),
    ],
    ids=["coding line", "BOM and CRLF"],
)
def test_files_as_they_are_saved(tmp_path, data):
    assert [each.name for each in _read(tmp_path, data).functions] == ["判定"]


def test_a_binary_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a text file"):
        _read(tmp_path, b"\x00\x01\x02")


def test_a_long_elif_chain(tmp_path):
    arms = "".join(f"    elif x == {n}:\n        return {n}\n" for n in range(1, 400))
    (function,) = _read(
        tmp_path, f"def f(x: int):\n    if x == 0:\n        return 0\n{arms}"
    ).functions
    assert function.body
