"""Running the command in this process, which saves the cost of starting one."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

import covanalyze.solver.backend  # noqa: F401  (or every worker would load z3 again)
from covanalyze.cli.main import main

ROOT = Path(__file__).parents[2]
REVIEW = ROOT / "fixtures" / "review"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run_json(*arguments, status=0):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout)


def names(report):
    return [function["name"] for function in report["functions"]]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def git(folder, *arguments):
    settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    done = subprocess.run(
        ["git", *settings, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()
