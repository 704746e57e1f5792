"""A generated pytest file is one that a reviewer would approve, and that stays as it is."""

import ast
import re
import tomllib

import pytest

from covanalyze.render.test_code.pytest_paths import TestFolder as Folder
from covanalyze.render.test_code.pytest_text import docstring
from covanalyze.render.test_code.pytest_tidying import tidied
from support.command import ROOT, run, write
from support.generated import assert_tidy, run_pytest, unwrapped

MAIL = """
import smtplib
def send_mail(subject):
    smtplib.SMTP("localhost").noop()
class SmsClient:
    def __init__(self):
        self.server = smtplib.SMTP("localhost")
    def send(self, text):
        self.server.noop()
"""
ORDERS = f'''
import os
from datetime import datetime, timezone
from typing import Protocol
from shop.mail import SmsClient, send_mail

LIMIT = 3

class OrderRepo(Protocol):
    def count(self) -> int: ...
    def clear(self) -> None: ...

class UserRepo(Protocol):
    def size(self) -> int: ...

def set_limit(n: int):
    global LIMIT
    LIMIT = n

def warn(n: int):
    if n > LIMIT:
        print("山田\u3000様、多すぎます")

def label(name: str):
    if name == 'と"ても' + "長い名前" * 12:
        raise Exception
    return "{"長い" * 60}" if name == "\\\\" else 'は"い"'

def is_late(due: datetime):
    return 1 if due < datetime(2024, 1, 1, tzinfo=timezone.utc) else 0

def crowded():
    return [{", ".join(f"os.{it}" for it in ["getcwd()", "getpid()", "getppid()", "getuid()", "getgid()", "geteuid()", "getegid()", "getlogin()", "cpu_count()", "ctermid()"])}]

def audit(repo: OrderRepo):
    return "many" if repo.count() > 9 else "few"

class Service:
    def __init__(self, repo: OrderRepo):
        self.repo = repo
        self.sms = SmsClient()

    def close(self):
        if self.repo.count() == 0:
            raise LookupError("空です")
        self.repo.clear()
        send_mail("closed")

    def ping(self):
        self.sms.send("ping")

    def digest(self):
        self.repo.clear()
        return hash("a")
'''  # noqa: E501
PROJECT = {
    "src/shop/__init__.py": "",
    "src/shop/mail.py": MAIL,
    "src/shop/orders.py": ORDERS,
    "src/shop/Labels.py": "def label(n: int):\n    return 'a' if n else 'b'\n",
    "src/shop/loud.py": "\n\nopen('made', 'w')\ndef loud(n: int):\n    return 1 if n else 2\n",
}
SOURCES = [f"src/shop/{name}.py" for name in ("orders", "Labels", "loud")]
ORDERS_TESTS = "tests/test_shop_orders_branch.py"


def generate(*arguments):
    result = run("branch", *arguments, "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def definitions(text):
    """The text of each test and fixture, with its decorators."""
    lines = text.splitlines()
    functions = (each for each in ast.parse(text).body if isinstance(each, ast.FunctionDef))
    return {
        it.name: "\n".join(lines[(it.decorator_list or [it])[0].lineno - 1 : it.end_lineno])
        for it in functions
    }


def of(text, function):
    found = [it for name, it in definitions(text).items() if name.startswith(f"test_{function}")]
    assert found
    return unwrapped("\n".join(found))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With English tests in `tests`, and Japanese ones in `ja`."""
    folder = tmp_path_factory.mktemp("shop")
    write(folder, PROJECT | {"ruff.toml": "line-length = 40\n[format]\nquote-style = 'single'"})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("RUFF_OUTPUT_FILE", "elsewhere")
        generate(*SOURCES, "-o", "tests/")
        generate(*SOURCES, "-o", "ja/test_all.py", "--lang", "ja")
    return folder


@pytest.fixture
def orders(project):
    return (project / ORDERS_TESTS).read_text("utf-8")


def test_a_folder_gets_a_tidy_file_for_each_module_that_passes_from_anywhere(project):
    files = sorted(each.name for each in (project / "tests").iterdir())
    assert files == [f"test_shop_{name}_branch.py" for name in ("labels", "loud", "orders")]
    assert_tidy(project, "ja/test_all.py", *(f"tests/{name}" for name in files))
    done = run_pytest(project / "tests", ".", "../ja")
    assert re.search(r"^\d+ passed, 4 skipped in", done.stdout, re.MULTILINE), done.stdout
    # Another module's function of the same name is no reason to import inside a test.
    assert "\nfrom shop.Labels import label\n" in (project / "tests" / files[0]).read_text("utf-8")


def test_shared_set_up_is_in_fixtures(orders):
    assert "return Service(repo=mock_order_repo)" in definitions(orders)["service"]
    assert "create_autospec" not in of(orders, "close") + of(orders, "audit") + of(orders, "ping")
    assert 'mock_sms_client.send.assert_called_once_with("ping")' in of(orders, "ping")
    assert 'patched_send_mail.assert_called_once_with("closed")' in of(orders, "close")
    assert 'monkeypatch.setattr(orders, "LIMIT", ' in of(orders, "warn")
    assert "finally" not in orders


def test_arrange_act_and_assert_are_paragraphs(orders):
    tests = [it for name, it in definitions(orders).items() if name.startswith("test_audit")]
    assert len(tests) == 2
    for test in tests:
        arrange, act, checks = test.split("\n\n")
        assert "count.return_value = " in arrange
        assert act == "    result = audit(mock_order_repo)"
        assert all("assert" in line for line in checks.splitlines())


def test_all_that_is_known_is_asserted(orders):
    digest = of(orders, "digest")
    assert "clear.assert_called_once_with()" in digest and "suppress" not in digest
    assert "assert raised.type is Exception" in of(orders, "label")


def test_japanese_files_are_japanese_and_have_no_escapes(project):
    text = (project / "ja/test_all.py").read_text("utf-8")
    assert "\\u" not in text and "山田\u3000様" in text
    tree = ast.parse(text)
    said = [ast.get_docstring(tree), *re.findall(r"^ *# (?!isort|Written)(.*)", text, re.M)]
    said += (ast.get_docstring(it) for it in tree.body if isinstance(it, ast.FunctionDef))
    keywords = (it for it in ast.walk(tree) if isinstance(it, ast.keyword))
    said += (it.value.value for it in keywords if it.arg in ("id", "reason"))
    said = [each for each in said if each]
    assert len(said) > 15
    assert [each for each in said if not re.search("[ぁ-ん]", each)] == []


def test_the_catalogue_has_each_message_and_helper_in_japanese():
    package = ROOT / "analyzer/covanalyze"
    english, japanese = (
        tomllib.loads((package / f"render/messages/pytest.{lang}.toml").read_text("utf-8"))
        for lang in ("en", "ja")
    )
    files = [*package.glob("languages/python/emit/*.py"), *package.glob("render/test_code/pyt*.py")]
    texts = "\n".join(each.read_text("utf-8") for each in files)
    helpers = re.findall(r"= '''(?:@.*\n)?(?:async )?def (\w+)", texts)
    assert len(helpers) > 10
    assert {*english, *(f"helper_{name}" for name in helpers)} <= japanese.keys()


def test_an_edit_changes_only_the_tests_that_run_it(project, orders, tmp_path, monkeypatch):
    """The new code shares a patch and a parameter's name with other functions, and moves lines."""
    edited = ORDERS.replace(
        "def audit(repo: OrderRepo):\n",
        "def audit(repo: UserRepo):\n    send_mail('audit')\n    if repo.size() == 1:\n"
        "        return None\n",
    ).replace("repo.count() > 9", "repo.size() > 9")
    moved = {name: "\n\n\n" + text for name, text in PROJECT.items()}
    write(tmp_path, moved | {"src/shop/orders.py": "\n\n" + edited})
    monkeypatch.chdir(tmp_path)
    generate(*SOURCES, "-o", "tests/")
    before, after = definitions(orders), definitions((tmp_path / ORDERS_TESTS).read_text("utf-8"))
    kept = [(name, text) for name, text in before.items() if not name.startswith("test_audit")]
    assert [each for each in after.items() if each[0] in dict(kept)] == kept
    added = {name for name in after.keys() - before.keys() if not name.startswith("test_audit")}
    assert added == {"mock_user_repo"}
    skipped = "tests/test_shop_loud_branch.py"
    assert (tmp_path / skipped).read_bytes() == (project / skipped).read_bytes()


@pytest.mark.parametrize(
    ("files", "root", "is_found"),
    [
        ({}, ".", False),
        ({}, "tests", True),
        ({"tests/__init__.py": ""}, ".", True),
        ({"conftest.py": ""}, ".", True),
        ({"conftest.py": ""}, "src", False),
        ({"conftest.py": "", "pytest.ini": "[pytest]\naddopts = --import-mode importlib"}, ".", 0),
        ({"conftest.py": "", "tests/pytest.ini": ""}, ".", False),
        ({"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = 'lib src'"}, "src", True),
        ({"pyproject.toml": "[tool.pytest]\npythonpath = ['src']"}, "src", True),
        ({"pyproject.toml": "[oops", "setup.cfg": "[tool:pytest]\npythonpath = src"}, "src", True),
        ({"pytest.ini": "", "tox.ini": "[pytest]\npythonpath = src"}, "src", False),
    ],
)
def test_where_pytest_looks_by_itself(tmp_path, monkeypatch, files, root, is_found):
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert Folder(tmp_path / "tests").has_on_its_path(root) == is_found


def test_a_configured_path_needs_no_edit_and_an_old_python_no_new_name(tmp_path, monkeypatch):
    settings = '[project]\nrequires-python = ">=3.9"\n[tool.pytest.ini_options]\npythonpath = "src"'
    write(tmp_path, PROJECT | {"pyproject.toml": settings})
    monkeypatch.chdir(tmp_path)
    generate(SOURCES[0], "--function", "is_late", "-o", "tests/")
    text = (tmp_path / ORDERS_TESTS).read_text("utf-8")
    assert "sys.path" not in text and "tzinfo=UTC" in text
    assert_tidy(tmp_path, ORDERS_TESTS)
    assert run_pytest(tmp_path).returncode == 0


def test_state_tests_are_tidy_too(tmp_path, monkeypatch):
    door = "import os\nclass Door:\n    def __init__(self): self.state = '閉'\n"
    door += "    def open(self):\n        os.getpid()\n        self.state = '開'\n"
    door += "    def shut(self): self.state = '閉'\n"
    model = "stateDiagram-v2\n[*] --> 閉\n閉 --> 開: 開ける\n開 --> 閉: 閉める\n"
    write(tmp_path, {"door.py": door, "gate.mmd": model})
    monkeypatch.chdir(tmp_path)
    for name in ("door.py", "gate.mmd"):
        assert run("states", name, "--lang", "ja", "-o", "tests/").exit_code == 0
    assert_tidy(tmp_path, "tests/test_door_states.py", "tests/test_gate_states.py")
    assert re.search(
        r"\n\n.*door\.open\(\)", (tmp_path / "tests/test_door_states.py").read_text("utf-8")
    )
    gate = (tmp_path / "tests/test_gate_states.py").read_text("utf-8")
    assert "def test_開ける_閉める_ends_in_閉(adapter):" in gate and "状態遷移テスト" in gate


def test_a_folder_of_both_languages_needs_a_format(tmp_path, monkeypatch):
    write(tmp_path, {"a.py": "def f(): pass", "A.java": "class A { void f() {} }"})
    monkeypatch.chdir(tmp_path)
    assert "give --format pytest or" in run("branch", ".", "-o", "out/").stderr
    assert "it is a folder" in run("branch", "a.py", "--format", "json", "-o", "out/").stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ['a"', "a\\", 'a """ b', '""""', "\\n", 'a\\"', '\\"""'])
def test_any_text_makes_a_docstring(text):
    assert ast.literal_eval(docstring(text)) == text


def test_a_finding_without_a_fix_is_excused():
    assert tidied(["assert 1 == 1\n"]) == ["# ruff: noqa: PLR0133\nassert 1 == 1\n"]
