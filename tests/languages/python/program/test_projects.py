"""Names across files, preconditions, and reading values back."""

import zlib

import pytest

from covanalyze.base.errors import InputError
from support.command import write
from support.verdicts import FIXTURES, read, report_of, shown

USES_LIMIT = "def check(n: int):\n    if n > {0} and n < 5:\n        return 1\n    return 0\n"


def _statuses(path, name="check", command="branch"):
    return [goal.status for goal in report_of(path, name, command).tables[0].goals]


@pytest.mark.parametrize(
    ("imports", "limit"),
    [
        ("from . import config", "config.LIMIT"),
        ("from .config import LIMIT as TOP", "TOP"),
        ("from .config import *", "LIMIT"),
        ("import shop.config", "shop.config.LIMIT"),
        ("from shop import limit", "limit()"),
        ("from tools.numbers import ten", "ten()"),
    ],
)
def test_imports_are_followed(tmp_path, imports, limit):
    files = {
        "pyproject.toml": "",
        "src/shop/__init__.py": "from .config import limit\n",
        "src/shop/config.py": "from . import rules\nLIMIT = 10\ndef limit():\n    return LIMIT\n",
        "src/shop/rules.py": f"{imports}\n{USES_LIMIT.format(limit)}",
        "tools/numbers.py": "def ten():\n    return 10\n",
    }
    write(tmp_path, files)
    assert read(tmp_path / "src/shop/rules.py")[1].module == "shop.rules"
    assert _statuses(tmp_path / "src/shop/rules.py") == ["infeasible", "covered"]


def test_an_import_of_itself_is_unknown(tmp_path):
    write(
        tmp_path,
        {"a.py": "from b import X\n" + USES_LIMIT.format("X"), "b.py": "from a import X\n"},
    )
    assert "infeasible" not in _statuses(tmp_path / "a.py")


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ("", "import config\nconfig.LIMITS = [0]"),
        ("", "import config as c\ndef f():\n    c.LIMITS[0] = 0"),
        ("", "from config import LIMITS\nLIMITS.insert(0, 0)"),
        ("", "from config import LIMITS as L\nL.insert(0, 0)"),
        ("", "from config import LIMITS\ndef f(fill):\n    fill(LIMITS)"),
        ("", "from config import *\ndef f():\n    same = LIMITS\n    same[0] = 0"),
        ("", "import config\nconfig.LIMITS, other = [0], 1"),
        ("", "import config\ndef f(name):\n    setattr(config, name, [0])"),
        ("def f():\n    global LIMITS\n    LIMITS = [0]", ""),
        ("def f():\n    same = LIMITS\n    same[0] = 0", ""),
        ("def g(items):\n    items.insert(0, 0)\ndef f():\n    g(LIMITS)", ""),
        ("def f(out):\n    out.append(LIMITS)", ""),
        ("SAME = LIMITS\nSAME[0] = 0", ""),
        ("if __name__ == '__main__':\n    LIMITS = [0]", ""),
        ("def f():\n    globals()['LIMITS'] = [0]", ""),
    ],
)
def test_a_global_that_may_change_proves_nothing(tmp_path, own, other):
    text = f"LIMITS = [10]\n{USES_LIMIT.format('LIMITS[0]')}{own}\n"
    write(tmp_path, {"config.py": text, "other.py": other})
    assert _statuses(tmp_path / "config.py")[0] != "infeasible"


def test_a_table_that_is_only_read_gives_rows_and_no_proof(tmp_path):
    reads = "def f():\n    return [n + len(LIMITS) for n in sorted(LIMITS['a'])]\n"
    write(
        tmp_path,
        {"config.py": f"LIMITS = {{'a': [10]}}\n{reads}" + USES_LIMIT.format("LIMITS['a'][0]")},
    )
    assert _statuses(tmp_path / "config.py") == ["unknown", "covered"]
    assert "LIMITS=" not in shown(report_of(tmp_path / "config.py", "check"))


def test_a_precondition_sees_parameters_and_globals(tmp_path):
    write(tmp_path, {"a.py": "TOP = 3\n" + USES_LIMIT.format(0)})
    assert _statuses(tmp_path / "a.py", command="branch --assume '0 < n <= TOP'") == [
        "covered",
        "infeasible",
    ]
    language, source = read(tmp_path / "a.py")
    with pytest.raises(LookupError):
        language.condition(source.functions[0], "other > 0")
    with pytest.raises(InputError):
        language.condition(source.functions[0], "n >")


def test_doctests_give_types_and_rows(tmp_path):
    text = 'import zlib\ndef check(key):\n    """\n    >>> check(b"sesame")\n    """\n'
    write(
        tmp_path,
        {"a.py": text + f"    return 1 if zlib.crc32(key) == {zlib.crc32(b'sesame')} else 0\n"},
    )
    assert 'key=b"sesame" -> returns 1' in shown(report_of(tmp_path / "a.py", "check"))


@pytest.mark.parametrize(
    "text",
    [
        "-3",
        "10**30 + 1",
        'float("nan")',
        "-0.0",
        '"a\\n\\x00あ"',
        'b"\\xff"',
        "(1,)",
        '{"a": [None, True], "b": set()}',
        "frozenset({1})",
        "Tier.GOLD",
        "Point(x=1, y=2)",
        'Order(total=5, notes=["a"])',
        "datetime.date(2024, 2, 29)",
    ],
)
def test_a_value_reads_back_as_it_is_unparsed(text):
    language, source = read(FIXTURES / "verdicts" / "python" / "objects.py")
    function = next(each for each in source.functions if each.name == "discounted")
    assert language.unparse(language.parse_value(function, "order", text)) == text


def test_a_value_is_never_evaluated():
    language, source = read(FIXTURES / "verdicts" / "python" / "objects.py")
    with pytest.raises(InputError, match="cannot read"):
        language.parse_value(source.functions[0], "x", "print('x')")


_UNSURE = "    if hash(str(n)):\n"


@pytest.mark.parametrize(
    ("setting", "action", "harmless"),
    [
        ("import array", "array.array('b', [n])", True),
        ("class A:\n  def f(self): return 1", "A().f()", True),
        ("import os", "os.system('')", False),
        ("import os\nclass A:\n  def f(self): os.remove('')", "getattr(A(), 'f')()", False),
        ("import os\ndef f(): os.remove('')\nTABLE = {1: f}", "TABLE[n]()", False),
        ("import elsewhere", "elsewhere.f()", False),
        ("from elsewhere import *", "f()", False),
        ("import elsewhere\nx = elsewhere.X()", "x.f()", False),
        ("SEEN = {n: n for n in range(99)}", "SEEN.clear()", False),
        ("def f(into=[]): into.append(1)", "f()", False),
    ],
)
def test_what_may_follow_something_unknown(tmp_path, setting, action, harmless):
    write(tmp_path, {"a.py": f"{setting}\ndef check(n: int):\n{_UNSURE}        {action}\n"})
    (case,) = report_of(tmp_path / "a.py", "check").tables[0].cases
    assert (case.expected.kind, case.expected.harmless) == ("unknown", harmless)
