"""Running the pytest files that covanalyze has written."""

import subprocess
import sys


def run_pytest(folder, *arguments):
    plugins = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", *plugins, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
