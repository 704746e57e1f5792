"""What a generated test finds when it imports its module, in a real environment."""

import pytest

from support.command import run, run_json, write
from support.environments import make_environment, run_generated

CHECK = "def check(x: int):\n    return 1 if x > 3 else 0\n"
PACKAGES = {
    "vendor.py": "def make(*args):\n    return 5\nclass Base:\n    pass\n",
    "broken/__init__.py": "def f(:\n",
    "space/one.py": "",
    "web/__init__.py": "from web.errors import Gone\n",
    "web/errors.py": "class Gone(Exception):\n    pass\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    make_environment(tmp_path / ".venv", PACKAGES)
    write(tmp_path, {"pyproject.toml": ""})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def outcome_of(project, text, others=None):
    """The kinds of the notices, and whether the tests of `check` run."""
    write(project, {"app.py": f"{text}\n{CHECK}", **(others or {})})
    report = run_json("branch", "app.py", "--function", "check")
    runs = all(goal.get("checked", True) for goal in report["functions"][0]["goals"])
    return [each["kind"] for each in report.get("notices", ())], runs


@pytest.mark.parametrize(
    "text, kinds, runs",
    [
        ("import vendor, os\nfrom space import one", [], True),
        ("import absent.part", ["missing_needed"], False),
        ("from space import two", ["missing_needed"], False),
        ("import helper", ["missing_needed"], False),
        ("import broken", ["unreadable_needed"], False),
        ("def later():\n    import absent, broken", ["missing", "unreadable"], True),
        ("try:\n    import helper\nexcept ImportError:\n    pass", [], True),
        ("import sys\nsys.path.append('..')\nimport absent", ["missing"], True),
        ("import tool", [], True),
    ],
)
def test_a_missing_or_broken_package_is_named(project, text, kinds, runs):
    others = {"helper.py": "import absent\n", "scripts/tool.py": ""}
    assert outcome_of(project, text, others) == (kinds, runs)


def test_each_format_tells_of_a_missing_package_and_other_files_still_run(project):
    write(project, {"src/a.py": f"import absent\n{CHECK}", "src/b.py": CHECK})
    said = "a.py:1: absent is not installed in the environment .venv"
    assert said in run("branch", "src").stdout
    assert said in run("branch", "src", "--format", "sarif").stdout
    assert said in run("branch", "src", "--format", "pytest").stderr
    assert "インストールされていません" in run("branch", "src", "--lang", "ja").stdout
    assert "2 passed, 2 skipped" in run_generated(project, "src")[1]


@pytest.mark.parametrize(
    "text, runs",
    [
        ("app = vendor.App()\n@app.post('/')\ndef route(): pass", True),
        ("app = vendor.App()\napp.post('/')", False),
        ("vendor.Queue().autodiscover_tasks()\nvendor.Env.read_env()", True),
        ("vendor.signals.started.connect(print)", True),
        ("vendor.connect('host')", False),
        ("vendor.install()", True),
        ("vendor.install('plugin')", False),
        ("vendor.User.objects.get_or_create(name='a')", False),
        ("import tempfile\nPREFIX = tempfile.gettempprefix()", True),
        ("import tempfile\nFILE = tempfile.mkstemp()", False),
    ],
)
def test_an_import_that_only_declares_things_is_run(project, text, runs):
    assert outcome_of(project, f"import vendor\n{text}") == ([], runs)


OPTIONAL = """
import enum, sys
from typing import TYPE_CHECKING
class Level(enum.Enum):
    LOW = 2
try:
    import vendor
    HAS_VENDOR = True
except ImportError:
    vendor, HAS_VENDOR = None, False
try:
    from absent import clamp
except ImportError:
    def clamp(x: int):
        return 9 if x > 9 else x
try:
    from vendor import make
    def pick(x: int):
        return "real" if x else ""
except ImportError:
    def pick(x: int):
        return "fallback" if x else ""
if TYPE_CHECKING:
    from absent import LIMIT
else:
    LIMIT = 4
TABLE = {"low": Level.LOW.value, "made": vendor.make("a")}
LOADED = "vendor" in sys.modules
MADE, STEP = vendor.make(), 3
_scale = 2
DOUBLE = _scale * 21
_client = vendor.make([])
del _scale, _client

def check(x: int):
    if HAS_VENDOR and x == TABLE["low"] + LIMIT + STEP + DOUBLE:
        return clamp(x)
    return len(TABLE)

def loaded():
    return LOADED

def made(x: int):
    return TABLE["made"] + x

def flag():
    return "yes" if HAS_VENDOR else "no"
"""


def test_a_doubtful_statement_costs_only_its_own_names(project):
    write(project, {"app.py": OPTIONAL})
    found = {each["name"]: each for each in run_json("branch", "app.py")["functions"]}
    results = {
        name: {case["expected"].get("value") for case in each["cases"]}
        for name, each in found.items()
    }
    assert results["check"] == {"9", "2"}
    assert results["pick"] == {'"real"', '""'}
    assert results["made"] == {"7"}
    assert found["loaded"]["cases"][0]["given"] == {"LOADED": "False"}
    assert [goal["status"] for goal in found["flag"]["goals"]] == ["covered", "unknown"]
    assert "passed" in run_generated(project, "app.py")[1]


ACCELERATED = """
_OFFSET = 100
def _shifted(x):
    return x + _OFFSET
def bisect_left(x: int):
    return _shifted(x) if x > 3 else 0
try:
    {}
except ImportError:
    pass
else:
    del _OFFSET, _shifted
"""


@pytest.mark.parametrize(
    "attempt, options",
    [
        ("raise ImportError", []),
        ("from _bisect import *", []),
        ("from _bisect import bisect_left", ["--run"]),
    ],
)
def test_the_python_code_is_tested_and_not_its_accelerator(project, attempt, options):
    write(project, {"pkg/__init__.py": "from . import app\n"})
    write(project, {"pkg/app.py": ACCELERATED.format(attempt)})
    text, last = run_generated(project, "pkg/app.py", "--function", "bisect_left", *options)
    assert ("104" in text, last.partition(" in ")[0]) == (True, "2 passed")


def test_an_installed_project_is_not_put_on_the_path(project):
    write(project, {"src/shop/__init__.py": "", "src/shop/app.py": CHECK})
    write(next(project.glob(".venv/lib/*/site-packages")), {"shop.pth": str(project / "src")})
    text, last = run_generated(project, "src/shop/app.py")
    assert ("sys.path" in text, "2 passed" in last) == (False, True)


DJANGO_APP = {
    "shop/__init__.py": "",
    "shop/models.py": "from django.db import models\n"
    f"class Item(models.Model):\n    size = models.IntegerField()\n{CHECK}",
}
SETTINGS = """INSTALLED_APPS = ["shop"]
LOGGING = {"version": 1, "handlers": {"f": {"class": "logging.FileHandler", "filename": "a.log"}}}
"""


@pytest.mark.parametrize(
    "files",
    [
        {"manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.base')\n"},
        {"setup.cfg": "[tool:pytest]\nDJANGO_SETTINGS_MODULE = site_.base\n"},
        {"demo/config/__init__.py": "", "demo/config/settings.py": SETTINGS},
    ],
)
def test_a_django_project_is_set_up_from_its_settings(project, files):
    write(project, DJANGO_APP | {"site_/__init__.py": "", "site_/base.py": SETTINGS} | files)
    assert "2 passed" in run_generated(project, "shop/models.py")[1]
    assert not (project / "a.log").exists()


def test_what_an_app_does_when_django_is_set_up_counts(project):
    apps = "import subprocess\nclass Config:\n    def ready(self):\n        subprocess.Popen('a')\n"
    write(project, DJANGO_APP | {"settings.py": SETTINGS, "shop/apps.py": apps})
    assert "2 skipped" in run_generated(project, "shop/models.py")[1]


@pytest.mark.parametrize("settings", [{}, {"settings.py": SETTINGS}])
def test_run_sets_django_up(project, settings):
    write(project, DJANGO_APP | settings)
    (function,) = run_json("branch", "shop/models.py", "--run")["functions"]
    assert [case["confirmed"] for case in function["cases"]] == [True, True]


def test_run_keeps_rows_from_djangos_database(project):
    text = "from django.db import connection\ndef f():\n    connection.ensure_connection()\n"
    write(project, DJANGO_APP | {"shop/jobs.py": text})
    (function,) = run_json("branch", "shop/jobs.py", "--run", "--no-stubs")["functions"]
    assert not any(case["confirmed"] for case in function["cases"])


def test_run_names_a_librarys_exception_as_it_is_imported(project):
    text = "from web import Gone\nasync def show(n: int):\n    if n < 1:\n        raise Gone()\n"
    write(project, {"app.py": text})
    text, last = run_generated(project, "app.py", "--run")
    assert ("Gone" in text, "suppress" in text, "2 passed" in last) == (True, False, True)


def test_an_optional_module_that_is_not_installed_gets_a_mock(project):
    text = "try:\n    import absent\nexcept ImportError:\n    pass\n"
    write(project, {"app.py": text + "def f(n: int):\n    return 1 if absent.make(n) else 0\n"})
    assert run_generated(project, "app.py")[1].startswith("2 passed")


def test_a_call_of_a_mocked_instance_is_checked_without_its_self(project):
    client = "class MailClient:\n    def __call__(self, to, size):\n        open(to)\n"
    client += "    def close(self):\n        open('log')\n"
    app = "from mail import MailClient\ndef f(client: MailClient):\n    client('a', 1)\n"
    app += "    client.close()\n"
    write(project, {"mail.py": client, "app.py": app})
    text, summary = run_generated(project, "app.py")
    assert "create_autospec(MailClient, instance=True)" in text
    assert summary.startswith("1 passed")
