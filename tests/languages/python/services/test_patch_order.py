"""A patch must not be undone, or met, by what the test itself or a late import does."""

from support.command import run_json, write
from support.services import assert_all_pass, generate, of

STATE = """
def limit():
    return eval("1")
"""
PLUGIN = """
import state
FIRST = state.limit()
"""
SOURCE = """
import importlib, os, state

LEVEL = os.environ.get("LEVEL")

def after_loading():
    import plugin
    return "many" if state.limit() > 3 else "few"

def configured():
    importlib.import_module("extra").level = LEVEL
"""


def test_the_tests_pass_each_on_its_own(tmp_path, monkeypatch):
    write(tmp_path, {"state.py": STATE, "plugin.py": PLUGIN, "loading.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    tests = generate("loading.py")
    late, configured = of(tests, "after_loading"), of(tests, "configured")
    assert late.index('"plugin"') < late.index("mock.patch")
    assert configured.index('"loading.LEVEL"') < configured.index('"importlib.import_module"')
    assert_all_pass(tmp_path)


def test_in_a_circle_of_imports_the_module_under_test_comes_first(tmp_path, monkeypatch):
    files = {
        "aids.py": "import places\nclass Failure(Exception):\n    pass\n",
        "places.py": "import aids\nFAILURE = aids.Failure\n",
        "work.py": "import places\nfrom aids import Failure\ndef fail():\n    raise Failure\n",
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert "pytest.raises(Failure" in of(generate("work.py"), "fail")
    assert_all_pass(tmp_path)


def test_a_variable_that_another_import_stores_by_its_name_is_not_taken_as_written(tmp_path):
    files = {
        "pyproject.toml": "",
        "shop/__init__.py": "import types\nfrom shop import state\n"
        "vars(state)['limits'] = types.SimpleNamespace(most=5)\n",
        "shop/state.py": "import types\nlimits = types.SimpleNamespace(most=2)\n",
        "shop/rules.py": "from shop import state\ndef most():\n    return state.limits.most\n",
    }
    write(tmp_path, files)
    (case,) = run_json("branch", tmp_path / "shop/rules.py")["functions"][0]["cases"]
    assert case["given"] or case["expected"].get("value") in (None, "5")


LOOPED = """
import types
limits = types.SimpleNamespace(most=2)

class Mode:
    level = 1

    @classmethod
    def tune(cls, to):
        cls.level = to

def widen():
    for _, each in enumerate([limits]):
        for inner in (each,):
            inner.most = 5

def start():
    if Mode.level == 1:
        widen()

STARTED = start()
Mode().tune(7)

def most():
    return limits.most
"""


def test_nor_is_one_that_a_loop_may_change_on_import(tmp_path):
    write(tmp_path, {"looped.py": LOOPED})
    report = run_json("branch", tmp_path / "looped.py", "--function", "most")
    (case,) = report["functions"][0]["cases"]
    assert case["given"] or case["expected"].get("value") in (None, "5")
