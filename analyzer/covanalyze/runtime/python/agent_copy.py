"""Putting `agent/` where the user's interpreter can import it."""

import shutil
from pathlib import Path

# The name of `agent/` in the user's interpreter.
AGENT = "_covanalyze"


def copy_agent(folder: Path) -> None:
    source = Path(__file__).with_name("agent")
    shutil.copytree(source, folder / AGENT, ignore=shutil.ignore_patterns("__pycache__"))
