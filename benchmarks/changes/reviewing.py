"""Running `covanalyze branch --diff` on one change."""

import json
import os
import pickle
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from applications import Application, git
from edits import Change

from covanalyze.render.data.json_report import report_json
from covanalyze.suite.results import Report


class Review(NamedTuple):
    """`report` is None if the command broke down. `data` is what `--format json` would give."""

    report: Report | None
    data: dict[str, Any]
    complaints: str
    seconds: float
    first_screen: int


def review(application: Application, change: Change, folder: Path, is_quick: bool) -> Review:
    """Leaves in `folder` the repository, the command, the change and the report."""
    repository, saved = folder / "repository", folder / "report.pickle"
    application.check_out(repository, change.old, change.new)
    (folder / "change.diff").write_text(git(repository, "diff"), "utf-8")
    paths = [*change.new] if is_quick else [application.root]
    arguments = ["branch", *paths, "--diff", "HEAD", "--jobs", "1", *application.dependency_options]
    script = f'cd "$(dirname "$0")/repository" && covanalyze {shlex.join(arguments)} "$@"\n'
    (folder / "command.sh").write_text(script, "utf-8")

    has_scripts = not is_quick and change.kind != "pull-request"
    observer = [sys.executable, Path(__file__).with_name("observed.py"), saved]
    # An installed package has its bytecode, so a checkout gets it too.
    settings = os.environ | {"PYTHONPYCACHEPREFIX": str(application.home.with_name("bytecode"))}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    with (folder / "report.md").open("w") as out, (folder / "errors.txt").open("w") as errors:
        command = [*observer, str(int(has_scripts)), *arguments]
        child = subprocess.Popen(command, cwd=repository, env=settings, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)

    report = pickle.loads(saved.read_bytes()) if saved.exists() else None
    saved.unlink(missing_ok=True)
    data = report_json(report, "en") if report else {}
    (folder / "report.json").write_text(json.dumps(data, indent=2), "utf-8")
    complaints = (folder / "errors.txt").read_text("utf-8") or f"status {status}" if status else ""
    unfolded = (folder / "report.md").read_text("utf-8").partition("<details")[0]
    seconds = round(usage.ru_utime + usage.ru_stime, 2)
    return Review(report, data, complaints.strip(), seconds, len(unfolded.strip().splitlines()))
