"""The pre-commit hook and the GitHub Action, run as their definitions say."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from support.command import REVIEW, ROOT, git, run, write


def test_the_hook_fails_on_dead_code_and_prints_nothing_else():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    result = run(*hook["entry"].split()[1:], REVIEW / "shipping.py")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "shipping.py:9: dead" in result.stderr


def test_the_action_fetches_the_base_and_writes_the_step_summary(tmp_path):
    origin, checkout = tmp_path / "origin", tmp_path / "checkout"
    source = "def f(n: int):\n    return 1 if n {} 10 else 0\n"
    for operator in (">", ">="):
        write(origin, {"my src/m.py": source.format(operator)})
        git(origin, "init")
        git(origin, "add", ".")
        git(origin, "commit", "-m", operator)
    git(tmp_path, "clone", "--depth=1", origin.as_uri(), checkout)
    (tmp_path / "covanalyze").mkdir()
    (tmp_path / "covanalyze" / "bin").symlink_to(Path(sys.executable).parent)

    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    inputs = dict.fromkeys(step["env"], "") | {
        "PATHS": "my src\n",
        "CRITERION": "branch",
        "DIFF": git(origin, "rev-parse", "HEAD~"),
        "ARGUMENTS": "--assume=n > 0",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
    }
    shell = ["bash", "-eo", "pipefail", "-c", step["run"]]
    subprocess.run(shell, cwd=checkout, env=os.environ | inputs, check=True)
    summary = (tmp_path / "summary").read_text()
    assert "`n = 10` returned `0`, now returns `1`" in summary
    assert (
        Path((tmp_path / "output").read_text().strip().removeprefix("report=")).read_text()
        == summary
    )
