"""The hook, run by the real pre-commit from a real `git commit`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.command import ROOT, git, write
from support.repositories import commit, fee, submodule

DEAD = "def dead(n: int):\n    if n > 1 and n < 0:\n        return 1\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Our definition of the hook, but for running the covanalyze that is installed already."""
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "args": ["--diff", "HEAD", "--jobs=1"]}
    config = tmp_path / "pre-commit.yaml"
    config.write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    command = [sys.executable, "-m", "pre_commit", "install", "--config", config]
    return lambda folder: subprocess.run(command, cwd=folder, check=True, capture_output=True)


def refusal(folder, *arguments):
    with pytest.raises(subprocess.CalledProcessError) as raised:
        git(folder, "commit", "-m", "work", *arguments)
    assert "exit code: 1\n" in raised.value.stderr, raised.value.stderr
    lines = raised.value.stderr.partition("exit code: 1\n")[2].split("\n")
    return sorted(line.partition(": dead")[0] for line in lines if line)


def test_a_first_commit_with_every_kind_of_python_file(tmp_path, install):
    repo = tmp_path / "repo"
    files = dict.fromkeys(["a.py", "b.wsgi", "c.pyw", "d.tac", "wscript"], DEAD)
    write(repo, files | {"bin/tool": "#!/usr/bin/env -S python3 -u\n" + DEAD})
    write(repo, {".pdbrc": "alias p print %1\n", "e.gyp": "{}\n", "f.pyi": "def f(): ...\n"})
    (repo / "bin/tool").chmod(0o755)
    git(repo, "init")
    install(repo)
    git(repo, "add", ".")
    assert refusal(repo) == sorted(["bin/tool:3", *(f"{name}:2" for name in files)])


def test_a_linked_worktree_with_files_in_two_folders_and_a_submodule(tmp_path, install):
    repo, linked = tmp_path / "repo", tmp_path / "linked"
    commit(tmp_path / "upstream", {"lib.py": fee()})
    commit(repo, {"a/one.py": DEAD + fee(), "b/two.py": fee()})
    submodule(repo, "add", tmp_path / "upstream", "lib")
    commit(repo)
    install(repo)
    git(repo, "worktree", "add", linked)
    submodule(linked, "update", "--init")
    write(linked, {"a/one.py": DEAD + fee(">="), "b/two.py": DEAD + fee()})
    assert refusal(linked, "--all") == ["b/two.py:2"]
    write(linked, {"b/two.py": fee(">=")})
    git(linked, "commit", "--all", "-m", "Dead code that was there before is not this commit's")
    assert git(linked, "status", "--porcelain") == ""
