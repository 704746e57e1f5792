"""Running the pytest files that covanalyze has written."""

import re
import subprocess
import sys


def unwrapped(text):
    """With each statement on one line, wherever the formatter has broken it."""
    text = re.sub(r",?\n *(?=[)\]}])|(?<=[(\[{])\n *", "", text)
    return re.sub(r",\n +", ", ", text)


def run_pytest(folder, *arguments):
    plugins = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", *plugins, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
