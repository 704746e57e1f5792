"""Common forms of service code that rows must get through, with tests that pass on CPython."""

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.python.program.types import COLLABORATOR
from covanalyze.suite.design.pipeline import designed
from covanalyze.suite.telling import shows
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete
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
import hmac, os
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

def ask_twice(terminal):
    while True:
        word = terminal.ask()
        if not word:
            terminal.warn({"reason": "empty"})
        elif word == terminal.ask():
            return word

def shown(schema: type, user):
    return schema.model_validate(user)

def template(name: str):
    return os.path.join(os.path.dirname(__file__), name or "index.html")

def is_signed(request, secret: str):
    return "yes" if secret and hmac.compare_digest(request.signature(), secret + "-v1") else "no"
"""


def test_every_goal_gets_a_passing_test(tmp_path, monkeypatch):
    make_environment(tmp_path / ".venv", {"specs.py": SPECS})
    write(tmp_path, {"pyproject.toml": "", "service.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    text, summary = run_generated(tmp_path, "service.py", "--fail-on", "unknown")
    assert_has(text, '"SHOP_LEAST": ', 'Spec, "from_lines"', "__str__", 'once_with("before")')
    assert_has(text, "model_validate.assert_called", '"service.__file__"', '"/app/index.html"')
    assert " passed in " in summary


PASSING = """
class Order:
    pass

class Code:
    def __eq__(self, other):
        return other == "a"

def send(bus, order: Order, code: Code):
    bus.send(bus, order, code, "a", {})
"""


def test_an_input_is_told_from_a_literal_unless_its_class_may_equal_one(tmp_path):
    write(tmp_path, {"passing.py": PASSING})
    language, source = read(tmp_path / "passing.py")
    (row,) = designed(language, source, source.functions[-1], Options(), "passing.py").rows
    *inputs, text, empty = row.outcome.calls[0].arguments
    for literal in text, empty:
        assert [shows(language, each, literal) for each in inputs] == [True, True, False]
        assert [shows(language, literal, each) for each in inputs] == [True, True, False]


LOOPS = """
def stuck(terminal):
    while not terminal.ask():
        terminal.warn([])

def counting(terminal):
    seen, box = [], {"turns": 0}
    while len(seen) < 20:
        seen.append(terminal.ask())
    while box["turns"] < 20:
        box["turns"] += 1
    items = iter([0] * 20 + [1])
    while not next(items):
        pass
    for _ in (None for _ in range(20)):
        pass
    return len(seen)
"""


def test_only_a_loop_that_changes_nothing_is_given_up(tmp_path):
    write(tmp_path, {"loops.py": LOOPS})
    language, source = read(tmp_path / "loops.py")
    stuck, counting = (
        concrete.run(language, each, Inputs((Datum(COLLABORATOR),)), Limits(steps=50_000))
        for each in source.functions
    )
    assert (stuck.outcome, stuck.findings.is_endless) == (None, True)
    assert stuck.steps < 500
    assert counting.outcome.value.value == 20
