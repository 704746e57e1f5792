"""Running the pytest files that covanalyze has written."""

import re
import subprocess
import sys
from pathlib import Path

from ruff import find_ruff_bin

_FORMAT = ("format", "--diff")


def unwrapped(text):
    """With each statement on one line, wherever the formatter has broken it."""
    text = re.sub(r",?\n *(?=[)\]}])|(?<=[(\[{])\n *", "", text)
    return re.sub(r",\n +", ", ", text)


def assert_tidy(folder, *paths):
    """ruff's defaults find nothing, in the project's folder or elsewhere, and none is excused."""
    files = [Path(folder, each).resolve() for each in paths]
    for home, *command in [(folder, "check"), (files[0].anchor, "check"), (folder, *_FORMAT)]:
        line = [find_ruff_bin(), *command, "--isolated", "--no-cache", *files]
        done = subprocess.run(line, cwd=home, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
    assert [each for each in files if "noqa" in each.read_text("utf-8")] == []


def run_pytest(folder, *arguments):
    plugins = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", *plugins, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
