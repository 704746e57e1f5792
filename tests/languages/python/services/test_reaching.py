"""Common forms of service code that rows must get through, with tests that pass on CPython."""

from covanalyze.criteria.options import Options
from covanalyze.suite.design.pipeline import designed
from covanalyze.suite.telling import shows
from support.command import write
from support.environments import make_environment, run_generated
from support.services import assert_has
from support.verdicts import read

# It has too many methods to be followed.
SPECS = """
class Spec:
    @classmethod
    def from_lines(cls, lines):
        return cls()

""" + "".join(f"    def match_{it}(self, name): ...\n" for it in ("file", *"abcdef"))
SOURCE = """
import os
from flask import current_app
from specs import Spec

def _setting(key):
    key = f"SHOP_{key.upper()}"
    if key not in current_app.config:
        raise ValueError(key)
    return current_app.config.get(key)

def is_short(password: str):
    return "short" if len(password) < _setting("least") else "fine"

def ignored(value):
    spec = value if isinstance(value, Spec) else Spec.from_lines(["*.tmp"])
    return "ignored" if spec.match_file("a") else "kept"

def is_blank(store):
    entry = store.newest()
    entry.touch()
    return "blank" if entry.__str__() == "" else "written"

def _scripts():
    if not os.path.isdir("hooks"):
        return []
    return [name for name in os.listdir("hooks") if name == "before"]

def run_hooks(shell):
    if not _scripts():
        return
    shell.enter_copy()
    for script in _scripts():
        shell.run(script)
"""


def test_every_goal_gets_a_passing_test(tmp_path, monkeypatch):
    make_environment(tmp_path / ".venv", {"specs.py": SPECS})
    write(tmp_path, {"pyproject.toml": "", "service.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    text, summary = run_generated(tmp_path, "service.py", "--fail-on", "unknown")
    assert_has(text, '"SHOP_LEAST": ', 'Spec, "from_lines"', "__str__", 'once_with("before")')
    assert " passed in " in summary


PASSING = """
class Order:
    pass

class Code:
    def __eq__(self, other):
        return other == "a"

def send(bus, order: Order, code: Code):
    bus.send(bus, order, code, "a")
"""


def test_an_input_is_told_from_a_text_unless_its_class_may_equal_one(tmp_path):
    write(tmp_path, {"passing.py": PASSING})
    language, source = read(tmp_path / "passing.py")
    (row,) = designed(language, source, source.functions[-1], Options(), "passing.py").rows
    *inputs, text = row.outcome.calls[0].arguments
    assert [shows(language, each, text) for each in inputs] == [True, True, False]
    assert [shows(language, text, each) for each in inputs] == [True, True, False]
