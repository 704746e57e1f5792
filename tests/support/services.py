"""Writing tests for the applications in `fixtures/services/`, and judging what comes out."""

import ast
import re
import shutil
from pathlib import Path

from support.command import ROOT, run
from support.generated import assert_tidy, run_pytest, unwrapped

SERVICES = ROOT / "fixtures" / "services"


def copy(tmp_path, monkeypatch, folder="."):
    """Works in a copy of the applications, from this folder of it."""
    project = shutil.copytree(SERVICES, tmp_path / "project") / folder
    monkeypatch.chdir(project)
    return project


def _own_names(source):
    """What the file defines, and the members that its classes define."""
    found = set()
    for node in ast.parse(source.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found.add(node.name)
        if isinstance(node, ast.ClassDef):
            found |= {f"{node.name}.{each.name}" for each in node.body if hasattr(each, "name")}
    return found


def _patched(text, module):
    names = re.findall(rf'mock\.patch\("{re.escape(module)}\.(\w+)"', text)
    members = re.findall(r'mock\.patch\.object\(\s*(\w+), "(\w+)"', text)
    return {*names, *map(".".join, members)}


def generate(name, *options):
    """Writes the tests for a file, and gives each function's text, with that of its fixtures.

    Every goal must be covered by a test that asserts something, with the file's own code real.
    """
    source = Path(name)
    target = Path(f"test_{source.stem}.py")
    result = run("branch", source, "--jobs", 1, "--fail-on", "dead,unknown", "-o", target, *options)
    assert result.exit_code == 0, result.stderr
    assert_tidy(".", target)
    text = unwrapped(target.read_text("utf-8"))
    faults = (
        "mark.skip",
        "Nothing is asserted",
        "exact result",
        "raises(AttributeError",
        "raises(TypeError",
    )
    assert [each for each in faults if each in text] == [], text
    module = ".".join(source.with_suffix("").parts)
    assert _patched(text, module) & _own_names(source) == set()
    functions = (each for each in ast.parse(text).body if isinstance(each, ast.FunctionDef))
    defined = {each.name: each for each in functions}

    def with_fixtures(name):
        needed = (with_fixtures(it.arg) for it in defined[name].args.args if it.arg in defined)
        return "\n".join([ast.get_source_segment(text, defined[name]), *needed])

    return {name: with_fixtures(name) for name in defined}


def of(tests, function):
    """The text of the tests whose names start with that of the function."""
    found = [text for name, text in tests.items() if name.startswith(f"test_{function}_")]
    assert found, [*tests]
    return "\n".join(found)


def assert_has(text, *wanted):
    assert [each for each in wanted if each not in text] == [], text


def assert_all_pass(project):
    """They also leave no file behind, such as a database."""
    before = {*project.rglob("*")}
    done = run_pytest(project)
    assert re.match(r"\d+ passed(, \d+ warnings?)? in", done.stdout.splitlines()[-1]), done.stdout
    assert {*project.rglob("*")} == before


def assert_caught(project, bugs):
    """Plants them all at once. `bugs` has, for the function that each is in, the file and the edit.

    A test of each of these functions must fail, and no other.
    """
    for name, old, new in bugs.values():
        text = (project / name).read_text("utf-8")
        assert text.count(old) == 1, old
        (project / name).write_text(text.replace(old, new), "utf-8")
    output = run_pytest(project, "--tb=no", "-rf").stdout
    failed = re.findall(r"^FAILED \S+::test_(\w+)", output, re.MULTILINE)
    blamed = {next((it for it in bugs if each.startswith(f"{it}_")), each) for each in failed}
    assert blamed == bugs.keys(), output
