"""A generated pytest file passes as it is, and touches nothing outside."""

import pytest

from support.command import run, run_json, write
from support.generated import assert_tidy, run_pytest
from support.verdicts import FIXTURES

AWKWARD = {
    "src/pack/__init__.py": "",
    "src/pack/first.py": """
import functools, os, requests_like

def test(result: int, mock: str = "a", /, *rest: int, expected=None, **more: int):
    if rest and more and expected == 2:
        return float("nan"), 'quote " \\n' + mock
    if result > 3:
        raise ValueError("a (b) [c]? \\\\ \\"d\\"")
    return [float("inf")]

def format(x: int):
    return x > 1 and x < 5 or None if x else {}

def logged(function):
    def wrapper(*args):
        return "wrapped"
    return wrapper

@logged
def hidden(x: int):
    return 1 if x else 2

def wipe(path: str):
    if requests_like.confirm():
        os.remove("precious.txt")

class Box:
    def __init__(self):
        self._size = 0

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value: int):
        self._size = value if value > 0 else 1
""",
    "src/pack/cached.py": """
import functools, os, sys
from datetime import datetime

@functools.cache
def setting():
    return os.getenv("MODE")

def mode():
    return setting() if setting() else "off"

def mute():
    sys.stdout = None

def greet():
    sys.stdout.write("hello")

def is_morning(moment):
    now = datetime.now()
    return datetime.min if isinstance(now, datetime) and now.hour < 12 else None

def value_of(lock):
    with lock as held:
        return held.value()

def guarded(lock):
    lock.ping()
    return 1 if value_of(lock) else 2

SEEN = set()

def seen():
    return SEEN

def see():
    seen().add(1)

def count():
    return len(SEEN)
""",
    "src/requests_like.py": "import ctypes\ndef confirm():\n    return ctypes.c_int(1).value\n",
    "src/my-script.py": "def format(x: int):\n    return 'a' if x else 'b'\n",
    "precious.txt": "",
}


def test_generated_files_pass(tmp_path, monkeypatch):
    write(tmp_path, AWKWARD)
    monkeypatch.chdir(tmp_path)
    outside = FIXTURES / "verdicts" / "python" / "outside.py"
    for name, source in (("awkward", "src"), ("outside", outside)):
        result = run("branch", source, "--jobs", 1, "-o", f"tests/test_{name}.py")
        assert result.exit_code == 0, result.stderr
    done = run_pytest(tmp_path, "tests", "-rs")
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout
    assert "the call may have outside effects" in done.stdout
    assert (tmp_path / "precious.txt").exists()
    assert_tidy(tmp_path, "tests/test_awkward.py", "tests/test_outside.py")
    awkward = (tmp_path / "tests/test_awkward.py").read_text("utf-8")
    assert "math.isnan(result[0])" in awkward
    assert 'undecorated(hidden, "hidden")(' in awkward
    assert 'mock.patch("os.remove"' in (tmp_path / "tests/test_outside.py").read_text("utf-8")


def test_rows_share_a_test_and_exceptions_match_their_message():
    scalars = FIXTURES / "verdicts" / "python" / "scalars.py"
    chosen = ("--function", "digit", "--function", "over_the_limit")
    text = run("branch", scalars, *chosen, "--jobs", 1, "--format", "pytest").stdout
    assert 'pytest.param(101, True, id="returns True when n is above LIMIT")' in text
    assert 'pytest.raises(ValueError, match="^low$")' in text
    assert 'pytest.raises(ValueError, match="^high$")' in text
    assert "mock" not in text


AWKWARD_KINDS = {
    "clock": """
import asyncio, logging, time
def lap():
    start = time.time()
    logging.getLogger("a").error("lap")
    return 1 if time.time() > start else 0
async def tick():
    return 1 if time.monotonic() < time.monotonic() else 0
""",
    "zones": """
from datetime import datetime, timedelta, timezone
JST = timezone(timedelta(hours=9))
def overdue(due: datetime):
    return 1 if due < datetime.now(timezone.utc) else 0
def stamp(short: bool):
    now = datetime.now(tz=JST)
    return now.strftime("%z") if short else now.isoformat()
def seconds(late: bool):
    day = datetime(2021, 3, 4)
    return day.strftime("%s") if late else f"{day:%-s}"
""",
    "new": """
class Pool:
    one = None
    def __new__(cls, *sizes):
        cls.one = cls.one or super().__new__(cls)
        return cls.one
    def __init__(self, size: int, spare: int = 0):
        self.size = size + spare
    def fits(self, wanted: int):
        return 1 if wanted <= self.size else 0
""",
    "streams": """
import sys
from sys import stdout
emit = sys.stdout.write
def say(n: int, to=sys.stdout):
    print("a", file=to)
    stdout.write("b")
    emit("c")
    if n:
        print("d", file=sys.stdout)
class Console:
    def __init__(self):
        self.out = sys.stdout
    def say(self):
        print("e", file=self.out)
""",
    "records": """
import logging
log = logging.getLogger(__name__)
def report(name: str, loud: bool):
    if loud:
        log.warning("%d items", name)
    log.debug("no place for", name)
    return name
""",
}


@pytest.mark.parametrize(
    ("kind", "passed", "shows"),
    [
        ("clock", 4, "except_library(time.time"),
        ("zones", 6, '== "+0900"'),
        ("new", 3, "pool = Pool("),
        ("streams", 4, 'capsys.readouterr().out == "d\\n"'),
        ("records", 2, 'mock.patch("subject.log", log)'),
    ],
)
def test_tests_pass_anywhere(tmp_path, monkeypatch, kind, passed, shows):
    write(tmp_path, {"subject.py": AWKWARD_KINDS[kind]})
    monkeypatch.chdir(tmp_path)
    assert run("branch", "subject.py", "--jobs", 1, "-o", "test_it.py").exit_code == 0
    monkeypatch.setenv("TZ", "EAST-13")
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and f"{passed} passed" in done.stdout, done.stdout
    assert_tidy(tmp_path, "test_it.py")
    assert shows in (tmp_path / "test_it.py").read_text("utf-8")


def test_modules_of_one_name_are_kept_apart(tmp_path, monkeypatch):
    main = "import rates\ndef fee():\n    return rates.FEE\n"
    files = {"a/one.py": main, "b/two.py": main, "a/rates.py": "FEE = 1", "b/rates.py": "FEE = 2"}
    write(tmp_path, files | {"c/token.py": "def fee():\n    return 3\n"})
    monkeypatch.chdir(tmp_path)
    assert run("branch", "a", "b", "c", "--jobs", 1, "-o", "test_it.py").exit_code == 0
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout
    assert_tidy(tmp_path, "test_it.py")


def test_a_call_that_changes_a_constant_spoils_no_other_test(tmp_path, monkeypatch):
    text = "import enum\nclass Light(enum.Enum):\n    RED = 1\n"
    text += "    def __init__(self, _): self.shown = 0\n    def show(self): self.shown += 1\n"
    write(tmp_path, {"light.py": text + "def seen(light: Light):\n    return light.shown\n"})
    monkeypatch.chdir(tmp_path)
    assert run("branch", "light.py", "--jobs", 1, "-o", "test_it.py").exit_code == 0
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout


def test_a_date_format_that_is_no_text_is_no_internal_error(tmp_path):
    text = "import datetime\ndef f():\n    return datetime.datetime.strptime('a', 1)\n"
    write(tmp_path, {"subject.py": text})
    assert "raises `TypeError`" in run("branch", tmp_path / "subject.py").stdout


def test_rows_allow_for_what_other_imports_do_to_a_variable(tmp_path, monkeypatch):
    state = """
import collections
COUNTS = collections.defaultdict(int)
def counts():
    return 1 if COUNTS else 0
TABLE = {"k": 0}
LEVEL = 0
def table():
    return 1 if TABLE["k"] else 0
def changed():
    before = LEVEL
    from app import plugin
    return 1 if LEVEL != before else 0
"""
    files = {
        "app/__init__.py": "from .state import TABLE as T\nfor t in [T]:\n    t.update(k=1)\n"
        "from . import state\ndef grow(it):\n    it[1] += 1\n"
        "def mark(f):\n    list(map(grow, [state.COUNTS]))\n@mark\ndef marked(): 1",
        "app/plugin.py": "from app import state\nstate.LEVEL = 8",
        "app/state.py": state,
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert "infeasible" not in {
        goal["status"]
        for it in run_json("branch", "app/state.py")["functions"]
        for goal in it["goals"]
    }
    assert run("branch", "app/state.py", "--jobs", 1, "-o", "test_it.py").exit_code == 0
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and "2 passed, 2 skipped" in done.stdout, done.stdout


@pytest.mark.parametrize(
    "on_import",
    [
        "from app.state import BOX\nBOX.count()",
        "import sys, app.state\nfor it in [sys.modules['app.state'].Limits]:\n    it.most = 7",
    ],
)
def test_rows_allow_for_a_change_that_names_do_not_show(tmp_path, monkeypatch, on_import):
    state = """
class Box:
    def __init__(self):
        self.n = 0
    def count(self):
        self.n += 5
BOX = Box()
class Limits:
    most = 0
def total():
    return BOX.n + Limits.most
"""
    write(tmp_path, {"app/__init__.py": on_import, "app/state.py": state})
    monkeypatch.chdir(tmp_path)
    assert run("branch", "app/state.py", "--jobs", 1, "-o", "test_it.py").exit_code == 0
    done = run_pytest(tmp_path)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout
