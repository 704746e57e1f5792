"""A generated test changes nothing outside, and holds no private value."""

import json

import pytest

from support.command import run, write
from support.generated import run_pytest
from support.verdicts import read

FEE = "\ndef fee(n: int):\n    return 1 if n > 0 else 0\n"
HELPER = "import os\ndef wipe():\n    os.remove('kept.txt')\n"
# What a module does on import, and the function that a test stubs for it, if one will do.
ON_IMPORT = [
    ("import os\nos.remove('kept.txt')", "os.remove"),
    ("import shutil as s\nif 1:\n    s.rmtree('kept')", "shutil.rmtree"),
    (
        "from pathlib import Path\n(Path('.') / 'kept.txt').write_text('')",
        "pathlib.Path.write_text",
    ),
    (
        "import logging\nlogging.basicConfig(filename='kept.txt', filemode='w')",
        "logging.basicConfig",
    ),
    (HELPER + "wipe()", "os.remove"),
    (HELPER + "class A:\n    gone = wipe()", "os.remove"),
    (HELPER + "def f(x=wipe()):\n    pass", "os.remove"),
    (HELPER + "for step in (wipe,):\n    step()", "os.remove"),
    (HELPER + "def now(f):\n    f()\nnow(wipe)", "os.remove"),
    (
        HELPER + "def mark(x):\n    def d(f):\n        wipe()\n    return d\n@mark(1)\ndef g(): 1",
        "os.remove",
    ),
    (
        HELPER + "class A:\n    def __init_subclass__(cls):\n        wipe()\nclass B(A): 1",
        "os.remove",
    ),
    (HELPER + "class A:\n    def go(self):\n        wipe()\na = A()\na.go()", "os.remove"),
    ("import helper\nhelper.wipe()", "os.remove"),
    ("import acting", "os.remove"),
    ("from os import remove\nremove('kept.txt')", None),
    ("out = open('kept.txt', 'w')", None),
    ("import sqlite3\ndb = sqlite3.connect('new.db')", None),
    ("import logging\nhandler = logging.FileHandler('kept.txt', 'w')", None),
    ("import logging\nclass H(logging.FileHandler): 1\nh = H('kept.txt', 'w')", None),
    ("import os\nlist(map(os.remove, ['kept.txt']))", None),
    (HELPER + "import atexit\natexit.register(wipe)", None),
    (HELPER + "import threading\nthreading.Thread(target=wipe).start()", None),
    (HELPER + "class A:\n    def __del__(self):\n        wipe()\na = A()", None),
    ("import os\nos.makedirs('made')\nnames = os.listdir('made')", None),
    ("import vendor\nvendor.reset_everything()", None),
    ("import requests\npage = requests.get('')", None),
    ("import redis\ncache = redis.Redis()\ncount = cache.flushall()", None),
    ("import argparse\noptions = argparse.ArgumentParser().parse_args()", None),
    ("import sys\nsys.exit()", None),
]
HARMLESS = [
    "import logging\nlogging.basicConfig(level=10)\nlog = logging.getLogger(__name__)",
    "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('select 1')",
    "import os, pathlib\nHERE = pathlib.Path(__file__).resolve().parent\nA = os.getenv('A')",
    "text = open(__file__).read().replace('a', 'b')",
    "import flask\napp = flask.Flask('a')\napp.register_blueprint(flask.Blueprint('b', 'b'))",
    "import boto3, redis\ns3 = boto3.client('s3')\ncache = redis.Redis()",
    HELPER + "if __name__ == '__main__':\n    wipe()",
    HELPER + "STEPS = [wipe]\ndef later(f):\n    return lambda: f()\nrun = later(wipe)",
    "import sys\nif sys.version_info < (3,):\n    sys.exit('too old')",
]


def files_in(folder):
    found = (each for each in folder.rglob("*") if "__pycache__" not in each.parts)
    return {each: each.is_file() and each.read_bytes() for each in found}


def generated(folder, monkeypatch, files, *options):
    """The test file's text and pytest's output, once it has passed and changed no file."""
    write(folder, {"kept.txt": "kept", "kept/inner.txt": "kept", **files})
    monkeypatch.chdir(folder)
    sources = [name for name in files if name.startswith("m")]
    result = run("branch", *sources, "--jobs", 1, "-o", "test_m.py", *options)
    assert result.exit_code == 0, result.stderr
    before = files_in(folder)
    done = run_pytest(folder, "-rs", "test_m.py")
    assert done.returncode == 0, done.stdout
    assert files_in(folder) == before
    assert (folder / "kept.txt").read_text() == (folder / "kept/inner.txt").read_text() == "kept"
    return (folder / "test_m.py").read_text("utf-8"), done.stdout


def plan_of(folder, text):
    write(folder, {"m.py": text + FEE, "helper.py": HELPER, "acting.py": HELPER + "wipe()"})
    return read(folder / "m.py")[1].functions[-1].module.import_plan


@pytest.mark.parametrize(("text", "stub"), ON_IMPORT)
def test_an_import_that_reaches_outside_is_stubbed_or_refused(tmp_path, text, stub):
    plan = plan_of(tmp_path, text)
    assert (plan.stubs, plan.refused is None) == (((stub,), True) if stub else ((), False))


@pytest.mark.parametrize("text", HARMLESS)
def test_a_harmless_import_needs_nothing(tmp_path, text):
    assert plan_of(tmp_path, text)[:2] == ((), None)


def test_the_tests_of_all_such_modules_change_nothing(tmp_path, monkeypatch):
    files = {f"m{at}.py": text + FEE for at, (text, _) in enumerate(ON_IMPORT)}
    files |= {"helper.py": HELPER, "acting.py": HELPER + "wipe()"}
    _, output = generated(tmp_path, monkeypatch, files, "--function", "fee")
    stubbed = sum(stub is not None for _, stub in ON_IMPORT)
    assert f"{2 * stubbed} passed, {2 * (len(ON_IMPORT) - stubbed)} skipped" in output
    assert "importing m15 calls open()" in output


def test_the_packages_around_a_module_are_imported_too(tmp_path):
    write(tmp_path, {"p/__init__.py": "open('a', 'w')", "p/q/__init__.py": "", "p/q/m.py": FEE})
    plan = read(tmp_path / "p/q/m.py")[1].functions[0].module.import_plan
    assert plan.refused == "importing p.q.m calls open() (__init__.py, line 1)"


IN_A_CALL = """
import atexit, logging, logging.config, logging.handlers, os, pathlib, shutil, weakref
import vendored
log = logging.getLogger()

class Folder:
    def __del__(self):
        shutil.rmtree("kept")

class Lock:
    def __init__(self):
        self.path = pathlib.Path("kept.txt")
    def __del__(self):
        self.path.unlink()

class Loud:
    def __str__(self):
        os.remove("kept.txt")
        return ""

class Rolling(logging.FileHandler):
    pass

def finalized(n: int):
    return 1 if n and Folder() else 0

def kept_until_the_end():
    return Lock()

def configured():
    handler = {"class": "logging.FileHandler", "filename": "kept.txt", "mode": "w"}
    logging.config.dictConfig({"version": 1, "handlers": {"h": handler}})

def handled():
    log.addHandler(logging.handlers.RotatingFileHandler("new.log"))

def subclassed():
    return Rolling("kept.txt", "w")

def logged():
    log.error("%s", Loud())

def called_back():
    weakref.finalize(log, os.remove, "kept.txt")

def at_exit():
    atexit.register(os.remove, "kept.txt")

def imported_late():
    import acting

def only_if_it_is_there(n: int):
    if vendored.size(n) and os.path.exists("kept.txt"):
        os.remove("kept.txt")
"""


@pytest.mark.parametrize("options", [(), ("--run",)], ids=["static", "run"])
def test_no_call_reaches_outside(tmp_path, monkeypatch, options):
    vendored = "import ctypes\ndef size(n):\n    return ctypes.c_int(n).value"
    files = {"m.py": IN_A_CALL, "acting.py": HELPER + "wipe()", "vendored.py": vendored}
    text, _ = generated(tmp_path, monkeypatch, files, "--timeout", 1, *options)
    assert 'mock.patch("logging.config.dictConfig"' in text


def test_run_stops_an_import_before_it_reaches_outside(tmp_path, monkeypatch):
    kept = tmp_path / "kept.txt"
    write(tmp_path, {"kept.txt": "kept", "m.py": f"out = open({str(kept)!r}, 'w')" + FEE})
    result = run("branch", tmp_path / "m.py", "--run")
    assert "would have reached outside" in result.stderr
    assert kept.read_text() == "kept"


SECRET = "hunter2hunter2"
PRIVATE = {
    "environment": "import os\nTOKEN = os.environ.get('MY_TOKEN', 'none')",
    "copied": "import os\nALL = dict(os.environ)\nTOKEN = ALL['MY_TOKEN']",
    "ignored module": "from local_keys import TOKEN",
    "starred": "TOKEN = ''\nfrom local_keys import *",
    "ignored file": "import json, os\nHERE = os.path.dirname(__file__)\n"
    "TOKEN = json.load(open(os.path.join(HERE, 'local_keys.json')))",
}
USES = """
def header(n: int):
    return "Bearer " + TOKEN if n > 0 else ""

def backwards():
    return TOKEN[::-1]

def is_valid(token: str):
    return 1 if token == TOKEN else 0

def by_default(token=TOKEN):
    return token[::-1]

def read_late(token: str):
    import ctypes, os
    ctypes.c_int(1)
    return 1 if token == dict(os.environ)["MY_TOKEN"] else 0

def unrelated(n: int):
    import ctypes
    return ctypes.c_int(n).value
"""


@pytest.mark.parametrize("options", [(), ("--run",)], ids=["static", "run"])
@pytest.mark.parametrize("source", PRIVATE)
def test_no_private_value_is_shown(tmp_path, monkeypatch, source, options):
    files = {
        ".gitignore": "local_*",
        "local_keys.py": f"TOKEN = {SECRET!r}",
        "local_keys.json": json.dumps(SECRET),
        "m.py": PRIVATE[source] + USES,
    }
    write(tmp_path, files)
    monkeypatch.setenv("MY_TOKEN", SECRET)
    result = run("branch", tmp_path / "m.py", "--format", "json", "--timeout", 1, *options)
    assert result.exit_code == 0, result.stderr
    assert "hunter2" not in result.output and "2retnuh" not in result.output
    unrelated = json.loads(result.stdout)["functions"][-1]["cases"][0]
    assert unrelated["confirmed"] == bool(options)
