"""`--diff` in each shape of repository, and with each kind of source file."""

import json
import shutil

import pytest

from support.command import git, names, run, run_json, write
from support.repositories import commit, fee, submodule, verdicts

SHEBANG = "#!/usr/bin/env python3\n"
DUE = "from lib.fees import fee\n\ndef due(n: int):\n    return n + fee(n)\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    git(tmp_path / "repo", "init", "-b", "main")
    monkeypatch.chdir(tmp_path / "repo")
    return tmp_path / "repo"


def test_before_the_first_commit_everything_is_new(repo):
    write(repo, {"a.py": fee(name="staged")})
    git(repo, "add", ".")
    write(repo, {"b.py": fee(name="untracked")})
    for revision in ("HEAD", "main..."):
        assert verdicts(revision=revision) == {"staged": "new", "untracked": "new"}
    assert "git knows no revision 'mian'" in run("c1", ".", "--diff", "mian").stderr


def test_a_sha_of_zeros_is_no_commit(repo):
    commit(repo, {"a.py": fee()})
    assert verdicts(revision="0" * 40) == {"fee": "new"}


def test_a_file_that_left_the_index_is_still_itself(repo):
    commit(repo, {"a.py": fee()})
    git(repo, "rm", "--cached", "a.py")
    write(repo, {"a.py": "def fee(n: int):\n    if n:\n        return 7\n    return 0\n"})
    assert verdicts() == {"fee": "differs"}


def test_a_work_tree_that_only_the_environment_names(repo, tmp_path, monkeypatch):
    commit(repo, {"a/a.py": fee()})
    (repo / ".git").rename(tmp_path / "elsewhere")
    write(repo, {"a/a.py": fee(">=")})
    monkeypatch.setenv("GIT_DIR", "../elsewhere")
    monkeypatch.setenv("GIT_WORK_TREE", ".")
    assert verdicts() == {"fee": "differs"}


def test_a_linked_worktree_heeds_the_repositorys_excludes(repo, tmp_path):
    commit(repo, {"a.py": fee()})
    git(repo, "worktree", "add", tmp_path / "linked")
    write(tmp_path, {"repo/.git/info/exclude": "mine.py\n", "linked/mine.py": fee(name="mine")})
    assert names(run_json("statement", tmp_path / "linked")) == ["fee"]


def test_scripts_are_reviewed_with_their_folder(repo):
    def files(operator):
        return {
            "bin/deploy": SHEBANG + fee(operator, "deploy"),
            "site.wsgi": fee(operator, "site"),
            "bin/shell": f"#!/bin/sh\necho '{operator}'\n",
            "build.gyp": f"{{'a': '{operator}'}}\n",
        }

    caller = "from fees import fee\n\ndef tool(n: int):\n    return fee(n)\n"
    commit(repo, files(">") | {"fees.py": fee(), "tool": SHEBANG + caller})
    commit(repo, {"gone": SHEBANG + "def gone():\n    pass\n"})
    (repo / "gone").unlink()
    write(repo, files(">=") | {"fees.py": fee(">=")})
    differing = dict.fromkeys(["deploy", "site", "fee", "tool"], "differs")
    assert verdicts() == differing | {"gone": "removed"}
    assert "Could not check" not in run("branch", ".", "--diff=HEAD", "--jobs=1").stdout
    assert names(run_json("statement", ".")) == ["fee"]
    assert "not a Python" in run("statement", "bin/shell").stderr


def test_a_script_is_run_from_its_file_and_its_tests_are_skipped(repo):
    script = SHEBANG + "from tool import LIMIT\n\ndef over(n: int):\n    return n > LIMIT\n"
    write(repo, {"tool": script, "tool.py": "LIMIT = 3\n"})
    [function] = run_json("branch", "tool", "--run")["functions"]
    assert {case["confirmed"] for case in function["cases"]} == {True}
    tests = run("branch", "tool", "--format=pytest").stdout
    assert tests.count("tool is a script") == tests.count("def test_") > 0


def test_the_old_version_sees_its_project_as_the_new_one_does(repo):
    total = "from shop.rates import rate\n\ndef total(n: int):\n    return {}\n"
    bean = "@lombok.Getter public class Bean { private int size = 3; }\n"
    use = "public class Use {{ public static int of(int n) {{ return {}; }} }}\n"
    write(repo, {"real/rates.py": "def rate():\n    return 2\n", "app/pyproject.toml": ""})
    (repo / "app/src").mkdir()
    (repo / "app/src/shop").symlink_to("../../real")
    files = {"app/tools/total.py": total.format("n * rate()")}
    files |= {"java/Bean.java": bean, "java/Use.java": use.format("n * new Bean().size()")}
    commit(repo, files | {"java/lombok.config": "lombok.accessors.fluent = true\n"})
    write(repo, {"app/tools/total.py": total.format("n + n"), "java/Use.java": use.format("n * 4")})
    assert verdicts() == {"total": "same", "Use.of": "differs"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    commit(folder / "upstream", {"fees.py": fee(), "other.py": fee(name="other")})
    commit(folder / "super", {"due.py": DUE})
    submodule(folder / "super", "add", folder / "upstream", "lib")
    commit(folder / "super")
    git(folder / "super", "tag", "start")
    return folder


@pytest.fixture
def outer(built, tmp_path, monkeypatch):
    """A repository whose submodule `lib` holds a function that it calls."""
    shutil.copytree(built / "super", tmp_path / "super")
    monkeypatch.chdir(tmp_path / "super")
    return tmp_path / "super"


def test_a_change_inside_a_submodule_reaches_callers_outside(outer, monkeypatch):
    git(outer, "config", "submodule.lib.ignore", "all")
    write(outer, {"lib/fees.py": fee(">="), "lib/added.py": fee(name="added")})
    inside = {"fee": "differs", "added": "new"}
    assert verdicts(revision="start") == inside | {"due": "differs"}
    assert verdicts("due.py", revision="start") == {"due": "differs"}
    assert verdicts("lib", revision="start") == inside
    monkeypatch.chdir(outer / "lib")
    assert verdicts() == inside
    assert "git knows no revision 'start'" in run("c1", ".", "--diff", "start").stderr


def test_a_submodule_is_compared_with_the_commit_that_the_revision_records(outer):
    commit(outer / "lib", {"fees.py": fee(">=")})
    assert verdicts() == {"fee": "differs", "due": "differs"}
    commit(outer)
    assert verdicts() == {}
    assert verdicts(revision="start") == {"fee": "differs", "due": "differs"}


def test_an_old_function_calls_into_an_unchanged_submodule(outer):
    write(outer, {"due.py": DUE.replace("fee(n)\n", "(1 if n > 10 else 0)\n")})
    assert verdicts() == {"due": "same"}


def test_a_new_submodule_is_new_and_a_moved_one_is_followed(outer):
    assert verdicts("lib", revision="start~") == {"fee": "new", "other": "new"}
    git(outer, "mv", "lib", "vendor")
    commit(outer / "vendor", {"fees.py": fee(">=")})
    assert verdicts("vendor") == {"fee": "differs"}


def test_a_submodule_that_is_not_checked_out_is_named_if_it_has_changed(outer):
    def notices(revision):
        report = run_json("branch", ".", "--diff", revision)
        return [each["message"] for each in report.get("notices", ())]

    commit(outer / "lib", {"fees.py": fee(">=")})
    commit(outer)
    submodule(outer, "deinit", "lib")
    assert notices("HEAD") == []
    [notice] = notices("start")
    assert "lib" in notice and "not checked out" in notice
    first_screen = run("branch", ".", "--diff", "start").stdout.partition("<details")[0]
    assert notice in first_screen.partition("Could not check")[2]
    git(outer, "rm", "lib")
    [notice] = notices("HEAD")
    assert "lib" in notice and "removed" in notice


def test_an_absent_commit_of_a_submodule_is_an_error_that_says_how_to_fetch_it(outer):
    git(outer, "update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    git(outer, "commit", "-m", "A pointer to what was never fetched")
    result = run("branch", ".", "--diff", "HEAD")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"git -C lib fetch origin {'1' * 40}" in result.stderr
    git(outer / "lib", "rm", "*.py")
    assert verdicts("due.py") == {}


def test_sarif_paths_start_at_the_repositorys_root(outer, tmp_path, monkeypatch):
    def uri(folder, path):
        monkeypatch.chdir(folder)
        [result] = json.loads(run("c1", path, "--format=sarif").stdout)["runs"][0]["results"]
        return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]

    dead = "def f(n: int):\n    if n > 1 and n < 0:\n        return 1\n"
    write(outer, {"src/a.py": dead, "lib/b.py": dead})
    assert uri(outer / "src", "a.py") == uri(tmp_path, "super/src") == "src/a.py"
    assert uri(outer / "src", "../lib/b.py") == "lib/b.py"
    assert uri(outer / "lib", "b.py") == "b.py"
