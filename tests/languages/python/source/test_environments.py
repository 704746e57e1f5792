"""Finding an environment, and reading its packages without running anything."""

import json
import subprocess
import sys

import pytest

from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.ir.program import Unsupported
from covanalyze.languages.language import open_language
from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.dependencies import declaration, is_installed
from covanalyze.languages.python.program.values import Foreign
from support.command import git, run, run_json, write
from support.environments import make_environment

APP = "import vendor\ndef f(x: int):\n    return 1 if x else 0\n"
SITE = "lib/python3.11/site-packages"
PACKAGES = {
    "vendor/__init__.py": "from .tokens import *\nfrom .main import main\nfrom other import Base\n"
    "from . import status\nError = Base\nraise SystemExit('this was executed')\n",
    "vendor/tokens.py": "__all__ = ['Token']\nclass Token: pass\nclass Hidden: pass\n",
    "vendor/main.py": "def main(): pass\ndef helper(): pass\n",
    "vendor/status.py": "NOT_FOUND = 400 + 4\n",
    "vendor/fast.cpython-311-x86_64-linux-gnu.so": "",
    "vendor/fast.pyi": "SIZE: int = ...\ndef scan(text: str) -> int: ...\nclass Scanner: ...\n",
    "other.py": "class Base(Exception): pass\n",
    "space/one/__init__.py": "def first(): pass\n",
    "ping.py": "from pong import ball\n",
    "pong.py": "from ping import ball\n",
}


def module_in(project, name="app.py", **settings):
    write(project, {name: APP, "pyproject.toml": ""})
    return open_language("python", Settings(**settings)).read(project / name).functions[0].module


def lay_out(folder, packages, site=SITE, config=""):
    write(folder, {"pyvenv.cfg": f"version = 3.11.0\n{config}"})
    write(folder / site, packages)


@pytest.mark.parametrize("folder", [".venv", "venv", "env", "anything"])
@pytest.mark.parametrize("site", [SITE, "Lib/site-packages"])
def test_an_environment_in_the_project_is_found(tmp_path, folder, site):
    lay_out(tmp_path / folder, PACKAGES, site)
    module = module_in(tmp_path, "src/shop/app.py")
    assert (is_installed(module, "vendor.x"), is_installed(module, "absent")) == (True, False)


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_active_environment_comes_after_the_projects(tmp_path, monkeypatch, variable):
    write(tmp_path / "active", {"conda-meta/history": "", f"{SITE}/vendor.py": ""})
    assert is_installed(module_in(tmp_path / "project"), "vendor") is None
    monkeypatch.setenv(variable, str(tmp_path / "active"))
    assert is_installed(module_in(tmp_path / "project"), "vendor") is True
    lay_out(tmp_path / "project/.venv", {})
    assert is_installed(module_in(tmp_path / "project"), "vendor") is False


@pytest.mark.parametrize("named", ["elsewhere", "elsewhere/bin/python", "python"])
def test_python_names_a_folder_an_interpreter_or_a_command(tmp_path, monkeypatch, named):
    lay_out(tmp_path / "elsewhere", PACKAGES)
    write(tmp_path, {"elsewhere/bin/python": f"#!/bin/sh\n: > {tmp_path}/started\n"})
    (tmp_path / "elsewhere/bin/python").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "elsewhere/bin"))
    assert declaration(module_in(tmp_path / "project", python=named), "vendor.Token")
    assert "notices" not in run_json("branch", "project/app.py", "--python", named)
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize("named", ["nowhere", ".", "app.py"])
def test_a_path_that_is_no_environment_is_refused(tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        module_in(tmp_path, python=named)
    result = run("branch", "app.py", "--python", named)
    assert (result.exit_code, f"--python {named}:" in result.stderr) == (2, True)


@pytest.mark.parametrize("shared", [True, False])
def test_the_base_installations_packages_count_only_if_included(tmp_path, shared):
    write(tmp_path / "base" / SITE, PACKAGES)
    config = f"home = {tmp_path}/base/bin\ninclude-system-site-packages = {shared}\n"
    lay_out(tmp_path / "project/.venv", {}, config=config)
    assert is_installed(module_in(tmp_path / "project"), "vendor") is shared


def test_modules_are_found_where_the_interpreter_finds_them(tmp_path):
    write(
        tmp_path, {"a/listed.py": "", "a/space/two.py": "", "a/other.py": "", "a/vendor/x.py": ""}
    )
    write(tmp_path, {"a/both.py": "", "a/both/__init__.py": ""})
    packages = PACKAGES | {"vendor/__init__.py": "", "a.pth": f"# comment\n{tmp_path}/a\n"}
    make_environment(tmp_path / "project/.venv", packages)
    environment = module_in(tmp_path / "project").environment
    wanted = ["listed", "space.one", "space.two", "space.three", "other", "vendor.x", "both"]
    code = "import importlib.util as u, json, sys\n"
    code += "print(json.dumps([getattr(u.find_spec(n), 'origin', None) for n in sys.argv[1:]]))"
    real = subprocess.check_output([environment.interpreter, "-c", code, *wanted])
    found = [environment.locate(name) for name in wanted]
    assert [each and str(each.path) for each in found] == json.loads(real)


@pytest.mark.parametrize(
    "hook",
    [
        "MAPPING: dict[str, str] = {{'first': '/nowhere/first', 'tool': '{}/tool'}}\n",
        "F.install()\nF.map_module('tool', '{}/tool/__init__.py')\n",
    ],
)
def test_an_editable_install_is_followed_but_not_into_ignored_files(tmp_path, hook):
    write(tmp_path / "lib", {"tool/__init__.py": "def go(): pass\n", "tool/local.py": "KEY = 1\n"})
    write(tmp_path / "lib", {".gitignore": "local.py\n"})
    lay_out(tmp_path / "project/.venv", {"__editable___tool.py": hook.format(tmp_path / "lib")})
    module = module_in(tmp_path / "project")
    assert declaration(module, "tool.go").function.name == "go"
    assert declaration(module, "tool.local.KEY") is None


@pytest.fixture
def module(tmp_path):
    lay_out(tmp_path / ".venv", PACKAGES)
    write(tmp_path, {".gitignore": ".venv\n"})
    return module_in(tmp_path)


@pytest.mark.parametrize(
    "dotted, home",
    [
        ("vendor.Token", "vendor.tokens"),
        ("vendor.tokens.Hidden", "vendor.tokens"),
        ("vendor.Base", "other"),
        ("vendor.Error", "other"),
        ("vendor.main", "vendor.main"),
        ("vendor.main.helper", "vendor.main"),
        ("space.one.first", "space.one"),
        ("socketserver.TCPServer", "socketserver"),
        ("imaplib.IMAP4.error", "imaplib"),
        ("http.server.HTTPServer", "http.server"),
    ],
)
def test_a_name_leads_to_its_definition(module, dotted, home):
    found = declaration(module, dotted)
    defined = (getattr(found, "cls", None) or found.function).module
    assert (defined.name, defined.is_dependency, module.is_dependency) == (home, True, False)


@pytest.mark.parametrize("dotted", ["vendor.Hidden", "vendor.nothing", "absent.x", "ping.ball", ""])
def test_an_unknown_name_has_no_declaration(module, dotted):
    assert declaration(module, dotted) is None


def test_a_package_stays_foreign_and_the_library_keeps_its_names(module):
    assert names.global_meaning(module, "vendor") == Foreign("vendor")
    assert library.dotted_name(declaration(module, "json.loads")) == "json.loads"


def test_an_installed_constant_has_its_value_in_rows_only(module):
    status = declaration(module, "vendor.status.NOT_FOUND")
    assert (status.imported_value.term, status.constant) == (404, False)


def test_a_type_stub_declares_but_is_never_followed(module):
    scan = declaration(module, "vendor.fast.scan").function
    assert [each.name for each in scan.parameters] == ["text"]
    with pytest.raises(Unsupported):
        _ = scan.body
    assert not declaration(module, "vendor.fast.Scanner").cls.is_understood
    assert declaration(module, "vendor.fast.SIZE").imported_value is None


def test_mock_and_real_reach_the_project(tmp_path):
    project = module_in(tmp_path, mocked=frozenset("A"), real=frozenset("B")).project
    assert (project.mocked, project.real) == ({"A"}, {"B"})


def test_a_file_in_site_packages_is_analysed_as_the_users(tmp_path):
    lay_out(tmp_path / ".venv", {"vendor.py": "LIMIT = 7\n"})
    text = "import vendor\ndef f(x: int):\n    return 1 if x == vendor.LIMIT else 0\n"
    write(tmp_path / ".venv" / SITE, {"app.py": text})
    (function,) = run_json("branch", tmp_path / ".venv" / SITE / "app.py")["functions"]
    assert {"x": "7"} in [case["inputs"] for case in function["cases"]]


def test_an_old_version_has_the_working_trees_environment(tmp_path, monkeypatch):
    text = "try:\n    import vendor\n    N = 1\nexcept ImportError:\n    N = 2\n"
    text += "def f(x: int):\n    return {}\n"
    lay_out(tmp_path / ".venv", PACKAGES)
    write(tmp_path, {"app.py": text.format("N"), ".gitignore": ".venv\n"})
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(tmp_path, *command)
    write(tmp_path, {"app.py": text.format("N + 1")})
    monkeypatch.chdir(tmp_path)
    (function,) = run_json("branch", "app.py", "--diff", "HEAD")["functions"]
    (difference, *_) = function["change"]["differences"]
    assert (difference["old"]["value"], difference["new"]["value"]) == ("1", "2")


def test_the_configuration_file_names_the_environment(tmp_path, monkeypatch):
    lay_out(tmp_path / "elsewhere", {})
    settings = 'python = "../elsewhere"\nmock = ["A"]\n'
    write(tmp_path / "project", {"covanalyze.toml": settings, "shop/app.py": APP})
    monkeypatch.chdir(tmp_path / "project/shop")
    (notice,) = run_json("branch", "app.py")["notices"]
    assert "vendor is not installed in the environment elsewhere" in notice["message"]


def test_the_interpreter_that_runs_these_tests_is_an_environment(tmp_path):
    assert declaration(module_in(tmp_path, python=sys.executable), "click.ClickException")
