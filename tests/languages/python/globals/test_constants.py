"""A variable is a constant only on positive evidence, gathered from the whole project."""

import pytest

from covanalyze.languages.python.source import index
from support.command import write
from support.verdicts import report_of, shown

CHECK = "def check():\n    return 1 if {} else 0\n"
PACKAGE = {"pyproject.toml": "", "src/app/__init__.py": ""}


def verdict(folder, own, condition, others=()):
    write(folder, {**PACKAGE, "src/app/settings.py": f"{own}\n{CHECK.format(condition)}"})
    write(folder, dict(others))
    return report_of(folder / "src/app/settings.py", "check").tables[0].goals[0].status


STORES = [
    "from app import settings\nsettings.ON = True",
    "import app.settings as conf\ndef f():\n    conf.ON |= True",
    "def f(anything):\n    anything.ON, other = True, 1",
    "def f(anything):\n    for anything.ON in [True]:\n        pass",
    "def f(anything):\n    with open('a') as anything.ON:\n        pass",
    "def f(anything):\n    del anything.ON",
    "def f(anything):\n    anything.ON: bool = True",
    "def f(anything):\n    (anything\n        .ON) = True",
    "def f(anything):\n    setattr(anything, 'ON', True)",
    "def f(anything):\n    vars(anything)['ON'] = True",
    "def f(anything):\n    anything.__dict__['ON'] = True",
    "def test(monkeypatch):\n    monkeypatch.setattr('app.settings.ON', True)",
    "from unittest import mock\nmock.patch('app.settings.ON', True).start()",
    "from app import settings\nimport vendor\nvendor.configure(settings)",
    "from app import (\n    settings,\n)\nALL = [settings]",
    "import app.settings\ndef f(k):\n    setattr(app.settings, k, True)",
    "from app import *\ndef f(k):\n    vars(settings).update(k)",
    "import sys\ndef f(k):\n    setattr(sys.modules['app.settings'], k, True)",
    "import importlib\ndef f(n, k):\n    m = importlib.import_module(n)\n    setattr(m, k, True)",
    "from importlib import import_module\ndef put(into, k):\n    setattr(into, k, True)\n"
    "def f(n, k):\n    put(import_module(f'app.{n}'), k)",
    "from app import (other,\r\n    settings as conf)  # why\r\nALL = [conf]",
    "import app\ndef f(k):\n    setattr(getattr(app, 'settings'), k, True)",
    "import app\ndef f(n, k):\n    setattr(getattr(app, n), k, True)",
    "import app\nPACKAGES = [app]",
    "from app.settings import check\ndef f(k):\n    check.__globals__.update(k)",
    "from unittest import mock\nmock.patch.multiple('app.settings', ON=True).start()",
    "from unittest import mock\nmock.patch.dict('app.settings.__dict__', ON=True).start()",
    "import app.settings\nexec('app.settings.ON = True')",
    "print 'not Python 3'\nsettings.ON = True",
    # Functions that are only called like one that reads
    "from app import settings\nimport store\nstore.set(settings, 'ON', True)",
    "from app import settings\nfrom store import reload\nreload(settings)",
    "from app import settings\nfrom store import *\nset(settings)",
    "from app import settings\ndef dir(m, k):\n    setattr(m, k, True)\ndir(settings, input())",
    "from app import settings\ndef f(type):\n    type(settings)",
    "from app import settings\ndef f(store):\n    store.list(vars(settings))",
    "from app import settings\ndef f(store):\n    store.object(settings, 'on')",
    # Calls that give it back, or keep it
    "import typing\nfrom app import settings\nM = typing.cast(typing.Any, settings)",
    "import importlib\nfrom app import settings\nM = importlib.reload(settings)",
    "from app import settings\ndef f(o):\n    return getattr(o, 'conf', settings)",
    "from app import settings\ndef f(o):\n    setattr(o, 'conf', settings)",
    "from app import settings\ndef f(seen):\n    seen[settings] = 1",
    "from app import settings\ndef f(n, k):\n    setattr(globals()[n], k, True)",
    "from app import settings\neval('(ON := True)', vars(settings))",
    "import pytest\nfrom app import settings\npytest.raises(TypeError, setattr, settings, k, 1)",
    # A module that is loaded by a computed name, and goes where it cannot be followed
    "from importlib import import_module\ndef load(n):\n    return import_module(n)",
    "from importlib import import_module\ndef f(n, vendor):\n    vendor.run(import_module(n))",
    "from importlib import import_module\nALL = [import_module(n) for n in input().split()]",
    "from importlib import import_module\nbackend = import_module(input())",
    "from importlib import import_module\ndef f(n):\n    global m\n    m = import_module(n)",
    "from importlib import import_module\ndef f(n):\n    m = import_module(n)\n    yield m",
    "from importlib import import_module as load\ndef f(n, k):\n    setattr(load(n), k, True)",
    "import importlib\ndef f(n, k):\n    setattr(importlib.import_module('app.%s' % n), k, True)",
    "import sys\ndef f(k):\n    for m in sys.modules.values():\n        setattr(m, k, True)",
    "import importlib\nprint 'not Python 3'\nsetattr(importlib.import_module(n), k, True)",
]


@pytest.mark.parametrize("text", STORES)
def test_a_store_in_a_script(tmp_path, text):
    assert verdict(tmp_path, "ON = False", "ON", {"tools/deep/dev.py": text}) != "infeasible"


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("tests/test_on.py", ""),
        (".github/scripts/release.py", ""),
        ("bin/manage", "#!/usr/bin/env python3\n"),
        ("deploy/app.wsgi", ""),
        ("notes.ipynb", '{"source": [" '),
    ],
)
def test_a_store_in_any_kind_of_file(tmp_path, path, head):
    assert verdict(tmp_path, "ON = False", "ON", {path: head + STORES[0]}) != "infeasible"


@pytest.mark.parametrize(
    "text",
    [
        "from app import settings\nprint(settings.ON, [settings.ON], settings.ON == 1)",
        "from app import settings\nsettings.OTHER = True\nsetattr(settings, 'MORE', 1)",
        "from app.settings import ON\nON = True",
        "from app import settings\ndef f(k):\n    return getattr(settings, k)",
        "class Row:\n    def fill(self, k):\n        setattr(self, k, True)",
        "def f(row, k):\n    setattr(row, k, True)",
        "import importlib\ndef f(n):\n    return importlib.import_module(n).plugin",
        "import importlib\ndef f(n):\n    m = importlib.import_module(n)\n    return m.run()",
        "import pytest\nfrom app import settings\npytest.raises(settings.Error)",
        "import importlib\ndef f(n, k):\n    setattr(importlib.import_module(f'addons.{n}'), k, 1)",
        "from app import settings\nprint(dir(settings), sorted(vars(settings)), type(settings))",
        "from importlib import reload as again\nfrom app import settings\nagain(settings)",
        "from unittest import mock\nfrom app import settings\nmock.patch.object(settings, 'MORE')",
        "# settings.ON = True\ntext = 'settings.ON = True'",
    ],
)
def test_what_leaves_a_constant(tmp_path, text):
    assert verdict(tmp_path, "ON = False", "ON", {"tools/dev.py": text}) == "infeasible"


@pytest.mark.parametrize(
    "members",
    ["inspect.getmembers(settings)", "vars(settings).items()", "settings.__dict__.items()"],
)
def test_a_class_among_the_members_of_its_module(tmp_path, members):
    script = (
        "import inspect\nfrom app import settings\n"
        f"def f(k):\n    for _, each in {members}:\n        setattr(each, k, 3)"
    )
    assert verdict(tmp_path, "class C:\n    N = 2", "C.N != 2", {"dev.py": script}) != "infeasible"


@pytest.mark.parametrize("path", ["dev.py", "tests/test_dev.py"])
@pytest.mark.parametrize(
    "body",
    [
        "return import_module(n)",
        "return getattr(import_module(n), c)",
        "m = import_module(n)\n    return getattr(m, c)",
    ],
)
def test_a_class_of_a_module_that_is_loaded_by_a_computed_name(tmp_path, path, body):
    others = {path: f"from importlib import import_module\ndef f(n, c):\n    {body}"}
    assert verdict(tmp_path, "class C:\n    N = 2", "C.N != 2", others) != "infeasible"


@pytest.mark.parametrize(
    ("marked", "script", "is_constant"),
    [("src", "dev.py", True), ("src", "src/dev.py", False), ("docs", "dev.py", False)],
)
def test_a_standalone_folder_is_read_alone(tmp_path, marked, script, is_constant):
    others = {f"{marked}/.covanalyze-standalone": "", script: STORES[0]}
    assert (verdict(tmp_path, "ON = False", "ON", others) == "infeasible") == is_constant


def test_a_store_in_a_virtual_environment_is_not_the_project_s(tmp_path):
    others = {"env/pyvenv.cfg": "", "env/lib/other.py": STORES[0]}
    assert verdict(tmp_path, "ON = False", "ON", others) == "infeasible"


def test_a_store_to_a_renamed_copy(tmp_path):
    others = {
        "src/app/base.py": "LEVEL = 0",
        "dev.py": "from app import settings\nsettings.DEPTH = 1",
    }
    own = "from .base import LEVEL as DEPTH"
    assert verdict(tmp_path / "a", own, "DEPTH", others) != "infeasible"
    assert verdict(tmp_path / "b", own, "DEPTH", others | {"dev.py": ""}) == "infeasible"


def test_an_imported_copy_that_its_module_overwrites(tmp_path):
    own = "from .base import *\nglobals().update({name: 1 for name in ['LEVEL']})"
    assert verdict(tmp_path, own, "LEVEL", {"src/app/base.py": "LEVEL = 0"}) == "covered"


def test_the_repository_is_the_project(tmp_path):
    write(tmp_path, {".git/HEAD": "", "ops/dev.py": STORES[0]})
    assert verdict(tmp_path / "service", "ON = False", "ON") != "infeasible"


def test_with_no_project_file_the_working_directory_is(tmp_path, monkeypatch):
    write(tmp_path, {"app/settings.py": "ON = False\n" + CHECK.format("ON"), "a/b.py": STORES[0]})
    monkeypatch.chdir(tmp_path)
    assert report_of(tmp_path / "app/settings.py", "check").tables[0].count("infeasible") == 0


def test_no_number_of_files_hides_a_store(tmp_path):
    many = {f"src/app/m{number}.py": "" for number in range(3_100)}
    assert verdict(tmp_path, "ON = False", "ON", many | {"src/app/z.py": STORES[0]}) != "infeasible"


def test_an_incomplete_index_proves_nothing_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_ENTRIES", 2)
    assert verdict(tmp_path, "ON = False", "ON") == "unknown"
    assert "more than 2 files" in shown(report_of(tmp_path / "src/app/settings.py", "check"))


FROZEN = "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass P:\n    x: object\n"


@pytest.mark.parametrize(
    ("own", "condition"),
    [
        ("A, B = 1, 2\nC = A + B", "C != 3"),
        ("T = (1, ('a', None), frozenset({2}))", "len(T) != 3"),
        ("import re\nR = re.compile('a')", "R.match('b')"),
        ("import decimal\nD = decimal.Decimal('1.5')", "D > 2"),
        ("NOTHING = object()", "NOTHING is None"),
        (FROZEN + "V = P(1)", "V.x != 1"),
        ("class C:\n    N = 2", "C.N != 2"),
        ("def double(n):\n    return 2 * n\nN = double(4)", "N != 8"),
        ("import enum\nclass E(enum.Enum):\n    A = 1, 2", "E.A.value[0] != 1"),
    ],
)
def test_deeply_immutable_values_are_constants(tmp_path, own, condition):
    assert verdict(tmp_path, own, condition) == "infeasible"


@pytest.mark.parametrize(
    ("own", "condition"),
    [
        ("L = []", "L"),
        ("T = ([],)", "T[0]"),
        (FROZEN + "V = P([])", "V.x"),
        (FROZEN + "V = P(1)\ndef f(one):\n    object.__setattr__(one, 'x', 2)", "V.x != 1"),
        ("class C:\n    def __init__(self):\n        self.n = 0\nV = C()", "V.n"),
        ("L = []\nN = len(L)", "N"),
        ("import os\nSEP = os.sep", "SEP != '/'"),
        ("import sys\nNEW = sys.version_info >= (3, 0)", "not NEW"),
        ("import urllib.parse", "'own' in urllib.parse.uses_netloc"),
        ("class C:\n    N = 0\ndef f(one):\n    one.N = 1", "C.N"),
        ("class C:\n    N = 0\nimport vendor\nvendor.configure(C)", "C.N"),
        ("class C:\n    N = 0\ndef f(o, k):\n    setattr(type(o), k, 1)", "C.N"),
        ("import enum\nclass E(enum.Enum):\n    A = []", "E.A.value"),
    ],
)
def test_anything_else_is_not(tmp_path, own, condition):
    assert verdict(tmp_path, own, condition) != "infeasible"
