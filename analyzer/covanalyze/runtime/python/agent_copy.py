"""Putting `agent/` where the user's interpreter can import it."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from covanalyze.base.files import read_bytes

# The name of `agent/` in the user's interpreter.
AGENT = "_covanalyze"
# Python imports this at start-up. The one that it hides still runs.
_START_UP = """import os, sys
_here = os.path.dirname(__file__)
if sys.version_info >= (3, 9):
    from {module} import start
    start(os.path.dirname(_here))
sys.path[:] = [each for each in sys.path if each != _here]
_own = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = _own
"""


def copy_agent(folder: Path) -> None:
    source = Path(__file__).with_name("agent")
    shutil.copytree(source, folder / AGENT, ignore=shutil.ignore_patterns("__pycache__"))


def start_with_python(
    module: str, plans: Mapping[Path, object], scratch: Path, environment: Mapping[str, str]
) -> dict[str, str]:
    """The environment in which every Python process first calls `start` of the agent's `module`.

    `plans` has, for each source to rewrite, the JSON data that `agent/imports.py` hands to it.
    """
    entries = []
    for number, (path, plan) in enumerate(plans.items()):
        name = f"plan-{number}.json"
        (scratch / name).write_text(json.dumps(plan), "ascii")
        digest = hashlib.sha256(read_bytes(path)).hexdigest()
        entries.append({"parts": path.resolve().parts, "digest": digest, "plan": name})
    (scratch / "files.json").write_text(json.dumps(entries), "ascii")
    folder = scratch / "start"
    copy_agent(folder)
    (folder / "sitecustomize.py").write_text(_START_UP.format(module=f"{AGENT}.{module}"), "ascii")
    paths = filter(None, [str(folder), environment.get("PYTHONPATH")])
    return {**environment, "PYTHONPATH": os.pathsep.join(paths)}


def with_pytest_plugin(command: Sequence[str], module: str) -> list[str] | None:
    """If it is pytest itself, as in `python -m pytest` or `uv run pytest`: the command with the
    agent's `module` as a plugin."""
    for at, word in enumerate(command):
        is_pytest = PurePath(word).name.removesuffix(".exe") in ("pytest", "py.test")
        if is_pytest and (at == 0 or command[at - 1] in ("-m", "run")):
            return [*command[: at + 1], "-p", f"{AGENT}.{module}", *command[at + 1 :]]
    return None
