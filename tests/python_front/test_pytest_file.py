"""A generated pytest file passes as it is, and touches nothing outside."""

import subprocess
import sys

from support.command import run, write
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


def _pytest(folder, *arguments):
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:hypothesispytest",
    ]
    return subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True)


def test_generated_files_pass(tmp_path, monkeypatch):
    write(tmp_path, AWKWARD)
    monkeypatch.chdir(tmp_path)
    outside = FIXTURES / "verdicts" / "python" / "outside.py"
    for name, source in (("awkward", "src"), ("outside", outside)):
        result = run("branch", source, "--jobs", 1, "-o", f"tests/test_{name}.py")
        assert result.exit_code == 0, result.stderr
    done = _pytest(tmp_path, "tests", "-rs")
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout
    assert "the call may have outside effects" in done.stdout
    assert (tmp_path / "precious.txt").exists()
    awkward = (tmp_path / "tests/test_awkward.py").read_text("utf-8")
    assert "math.isnan(result[0])" in awkward
    assert 'undecorated(hidden, "hidden")(1) == 1' in awkward
    assert 'mock.patch("os.remove"' in (tmp_path / "tests/test_outside.py").read_text("utf-8")


def test_rows_share_a_test_and_exceptions_match_their_message():
    scalars = FIXTURES / "verdicts" / "python" / "scalars.py"
    chosen = ("--function", "digit", "--function", "over_the_limit")
    text = run("branch", scalars, *chosen, "--jobs", 1, "--format", "pytest").stdout
    assert 'pytest.param(101, True, id="n > LIMIT")' in text
    assert 'pytest.raises(ValueError, match="^low$")' in text
    assert 'pytest.raises(ValueError, match="^high$")' in text
    assert "mock" not in text
