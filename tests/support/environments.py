"""Virtual environments with packages of the tests' own writing."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

from support.command import run, write


def make_environment(folder, packages=None):
    """A real one, which can also import pytest and whatever else these tests can. Gives its
    `site-packages`."""
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    write(site, {"tools.pth": sysconfig.get_path("purelib"), **(packages or {})})
    return site


def run_generated(project, *arguments):
    """Write tests from inside the project, and run them in its `.venv`.

    Gives their text and pytest's last line. The working folder must be the project.
    """
    result = run("branch", *arguments, "--jobs", "1", "-o", "test_generated.py")
    assert result.exit_code == 0, result.stderr
    done = subprocess.run(
        [project / ".venv/bin/python", "-P", "-m", "pytest", "-q", "test_generated.py"],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    text = Path("test_generated.py").read_text("utf-8")
    assert done.returncode == 0, text + done.stdout
    return text, done.stdout.splitlines()[-1]
