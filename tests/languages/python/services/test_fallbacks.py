"""Where a run cannot go on, rows fall back on a mock or a stub, and their tests still pass."""

import pytest

from support.command import run_json, write
from support.environments import make_environment, run_generated
from support.services import assert_all_pass, assert_has, generate, of

SUPPORT = """
from typing import TYPE_CHECKING
from sqlalchemy.util import asbool

class Terminal:
    def __init__(self, **options):
        self.__dict__.update(options)

    def width(self):
        return 80

class Lazy:
    def __getattr__(self, name):
        self.__dict__[name] = eval(name)
        return self.__dict__[name]

settings = Lazy()

class Tracked:
    if TYPE_CHECKING:
        uses: int

def model():
    return eval("Model")
"""
SOURCE = """
import collections, contextlib, enum, logging, sys, typing, urllib.request
import support_code
from datetime import datetime
from django.http import HttpResponse
from support_code import Terminal, Tracked, model, settings

def is_narrow(terminal: Terminal):
    return "narrow" if terminal.width() < 40 else "wide"

def is_used(token: Tracked):
    return token.uses > 0

def error_number(source):
    try:
        return source.pull()
    except OSError as error:
        return error.errno

def is_on(options):
    return "on" if support_code.asbool(options.flag()) else "off"

def first_row(connection):
    with contextlib.closing(connection.cursor()) as cursor:
        return cursor.fetchone()

class Colour(enum.Enum):
    RED = 1

class Settings(typing.NamedTuple):
    values: dict

    def __getattr__(self, name):
        return self.values.get(name)

def looked_up():
    return getattr(Colour.RED, "name"), Settings({"size": 2}).size

def scheme():
    return "https" if settings.SECURE else "http"

def find(key: int):
    Model = model()
    try:
        return Model.load(key)
    except Model.Missing:
        return None

def quieten(quiet: bool):
    if quiet:
        logging.getLogger("shop").setLevel(logging.ERROR)
    return quiet

def locked(lock, journal, needed: bool):
    with contextlib.ExitStack() as stack:
        if needed:
            stack.enter_context(lock)
            stack.callback(journal.append, "left")
        journal.append("inside")
    return needed

def fetch(url: str):
    return urllib.request.urlopen(url).status == 200

def publish(page, renderer):
    page.text = renderer.render(page.text)

def greet(loud: bool):
    print("HELLO" if loud and sys.stdout.isatty() else "hello")

def uncached(private: bool):
    response = HttpResponse("a")
    if private:
        response["Cache-Control"] = "no-store"
    return response

def stamp(zones):
    return datetime(2024, 1, 2, tzinfo=zones.local).isoformat()

def labelled(label: str):
    inner = lambda: 1
    inner.label = label
    return "long" if len(inner.label) > 2 else "short"

class StaffOnlyMixin:
    def dispatch(self, request):
        return super().dispatch(request) if request.is_staff else "refused"

class Headers(collections.ChainMap):
    def add(self, name: str):
        if name in self:
            return "twice"
        self[name] = 1
        return "added"

class Problems:
    def __init__(self, broken: bool, missing: bool):
        self.broken, self.missing = broken, missing

    def listed(self):
        return [name for name, is_so in self.__dict__.items() if is_so]

def titles(page):
    return [*map(page.find, ("h1", "h2"))]

class Notes:
    def __init__(self, db):
        self.db = db
        db.execute("create")

    def fetchall(self):
        rows = self.db.execute("select").fetchall()
        return "some" if rows else "none"

    def pairs(self):
        for name, size in self.db.column.choices:
            if name == "a":
                return size

class Base:
    def __init__(self, size: int, name: str):
        self.size, self.name = size, name

class Box(Base):
    def __init__(self, **options):
        super().__init__(**options)

    def is_big(self):
        return "big" if self.size > 5 else "small"
"""


def test_no_call_is_a_dead_end(tmp_path, monkeypatch):
    write(tmp_path, {"support_code.py": SUPPORT, "service.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    tests = generate("service.py")
    assert_has(of(tests, "is_narrow"), "create_autospec(Terminal")
    assert_has(of(tests, "scheme"), 'mock.patch("service.settings"')
    assert_has(of(tests, "find"), "Missing = LookupError")
    assert_has(of(tests, "quieten"), "setLevel.assert_called_once_with(40)")
    assert_has(of(tests, "locked"), '"inside"', '"left"')
    assert_has(of(tests, "fetch"), 'mock.patch("urllib.request.urlopen"')
    assert_has(of(tests, "uncached"), 'headers["cache-control"] == "no-store"')
    assert_has(of(tests, "is_on"), 'mock.patch("support_code.asbool"')
    assert_has(of(tests, "first_row"), "close.assert_called_once_with()")
    assert_has(of(tests, "looked_up"), '("RED", 2)')
    assert_has(of(tests, "dispatch"), '"service.super"', "dispatch.assert_called")
    assert_has(of(tests, "add"), '"__contains__"', '"__setitem__"')
    assert_has(of(tests, "listed"), '== ["')
    assert_has(of(tests, "stamp"), "+00:00")
    assert_has(of(tests, "is_big"), "6")
    assert_all_pass(tmp_path)


def test_a_pure_function_of_the_standard_library_is_never_stubbed(tmp_path):
    source = "import textwrap\ndef f():\n    return textwrap.wrap(' a', 1, initial_indent='  ')\n"
    write(tmp_path, {"pure.py": source})
    (case,) = run_json("branch", tmp_path / "pure.py")["functions"][0]["cases"]
    assert (case["given"], case["expected"]["kind"]) == ({}, "unknown")


FORMS = """
class Field:
    def __new__(cls, *args, **kwargs):
        return object.__new__(cls) if "form" in kwargs else "unbound"

    def __init__(self, label=""):
        self.label = label
"""
FIELD = """
from forms import Field

class Amount(Field):
    def __init__(self, most: int):
        super().__init__()
        self.most = most

    def allows(self, value: int):
        return "no" if value > self.most else "yes"
"""


def test_a_field_is_made_without_the_new_of_its_framework(tmp_path, monkeypatch):
    make_environment(tmp_path / ".venv", {"forms.py": FORMS})
    write(tmp_path, {"pyproject.toml": "", "fields.py": FIELD})
    monkeypatch.chdir(tmp_path)
    text, summary = run_generated(tmp_path, "fields.py", "--fail-on", "unknown")
    assert_has(text, "initialized(Amount, ", "object.__new__(Amount)")
    assert summary.startswith("3 passed in")


@pytest.mark.parametrize(
    ("statement", "runs"),
    [
        ("import click\nclick.option('-v')(print)", True),
        ("import fcntl, termios\nsize = fcntl.ioctl(0, termios.TIOCGWINSZ, b'1234')", True),
        ("import fcntl, termios\nsize = fcntl.ioctl(0, termios.TIOCSTI, b'a')", False),
        ("import os, subprocess\nif os.name == 'nt':\n    found = subprocess.run('py')", True),
        ("import os, subprocess\nif os.name != 'nt':\n    found = subprocess.run('py')", False),
        ("import sqlalchemy\nmapper = sqlalchemy.inspect(int, False)", True),
        ("import sqlalchemy\nengine = None\ntables = sqlalchemy.inspect(engine)", False),
    ],
)
def test_an_import_that_only_asks_or_declares_skips_no_test(statement, runs, tmp_path):
    write(tmp_path, {"tool.py": f"{statement}\ndef f(x: int):\n    return 1 if x else 0\n"})
    goals = run_json("branch", tmp_path / "tool.py")["functions"][0]["goals"]
    assert all(goal.get("checked", True) for goal in goals) == runs


def test_an_enum_member_has_no_dunder_name(tmp_path):
    source = "import enum\nclass E(enum.Enum):\n    A = 1\n"
    write(tmp_path, {"members.py": source + "def f():\n    return hasattr(E.A, '__name__')\n"})
    (case,) = run_json("branch", tmp_path / "members.py")["functions"][0]["cases"]
    assert case["expected"].get("value") != "True"


MODEL = """
from django.db import models

class SecretField(models.CharField):
    pass

class Client(models.Model):
    secret = SecretField(max_length=9, default="made up")

    class Meta:
        app_label = "clients"

    def sign(self, signer):
        return signer.sign(self.secret)

    def total(self):
        return type(self)._default_manager.count()
"""


def test_a_custom_field_is_patched_over_the_value_of_the_instance(tmp_path, monkeypatch):
    write(tmp_path, {"clients.py": MODEL})
    monkeypatch.chdir(tmp_path)
    assert_has(of(generate("clients.py"), "sign"), "PropertyMock")
    assert_all_pass(tmp_path)


def test_a_test_with_many_patches_compiles(tmp_path, monkeypatch):
    steps = [f"step_{each}" for each in range(24)]
    defined = "".join(f"def {each}():\n    os.sync()\n" for each in steps)
    called = "".join(f"    steps.{each}()\n" for each in steps)
    files = {"steps.py": f"import os\n{defined}", "many.py": f"import steps\ndef run():\n{called}"}
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert_has(of(generate("many.py"), "run"), "step_23.assert_called_once_with()")
    assert_all_pass(tmp_path)


def test_a_method_that_the_import_deletes_is_unchecked(tmp_path):
    methods = "".join(f"    def {each}(self):\n        return 1\n" for each in ("on_load", "load"))
    write(
        tmp_path,
        {"hooks.py": f"class P:\n{methods}for k in ['load']:\n    delattr(P, 'on_' + k)\n"},
    )
    functions = run_json("statement", tmp_path / "hooks.py")["functions"]
    assert [each["goals"][0].get("checked", True) for each in functions] == [False, True]
