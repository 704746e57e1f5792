"""Whether pytest by itself puts a source root on `sys.path`, and else how a test file names it."""

import configparser
import os
import re
import shlex
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.source.environment import text_of

# Each configuration file with its section, in the order in which pytest looks for them.
_SECTIONS = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _settings(file: Path) -> dict[str, Any] | None:
    """None if the file does not configure pytest."""
    text, section = text_of(file), _SECTIONS[file.name]
    found: Any
    try:
        if file.suffix == ".toml":
            found = tomllib.loads(text)
            for key in section.split("."):
                found = found[key]
            return dict(found.get("ini_options", found))
        found = configparser.ConfigParser(interpolation=None, strict=False)
        found.read_string(text)
        return dict(found[section])
    except (ValueError, KeyError, TypeError, AttributeError, configparser.Error):
        return {} if "pytest" in file.name and os.path.isfile(file) else None


def _words(value: object) -> list[str]:
    try:
        return [*map(str, value)] if isinstance(value, list) else shlex.split(str(value))
    except ValueError:
        return []


def _outside_packages(folder: Path) -> Path:
    """The folder from which pytest imports the files in this one."""
    while os.path.isfile(folder / "__init__.py") and folder.name.isidentifier():
        folder = folder.parent
    return folder


class TestFolder:
    """The folder that gets a test file. `path` is None where that is not known."""

    def __init__(self, path: Path | None) -> None:
        self._path = _real(path) if path else None

    @cached_property
    def _searched(self) -> set[Path]:
        """`pythonpath`, and what pytest's import of the file and of each `conftest.py` adds."""
        if self._path is None:
            return set()
        around = [self._path, *self._path.parents]
        files = (folder / name for folder in around for name in _SECTIONS)
        configured = ((it.parent, read) for it in files if (read := _settings(it)) is not None)
        top, settings = next(configured, (_real("."), {}))
        found = {_real(top / each) for each in _words(settings.get("pythonpath", []))}
        options = " ".join(_words(settings.get("addopts", [])))
        if re.search(r"--import-mode[= ](importlib|append)|--noconftest|--confcutdir", options):
            return found
        loaded = [
            it for it in around if it.is_relative_to(top) and os.path.isfile(it / "conftest.py")
        ]
        return found | {*map(_outside_packages, [self._path, *loaded])}

    def has_on_its_path(self, root: str) -> bool:
        return _real(root) in self._searched

    def expression(self, root: str) -> str:
        """From the test file's own place, if both are in the working folder."""
        home, target = _real("."), _real(root)
        if self._path is None or not all(it.is_relative_to(home) for it in (self._path, target)):
            return quoted(root)
        steps = Path(os.path.relpath(target, self._path)).parts
        ups = steps.count("..")
        place = "pathlib.Path(__file__).resolve()." + (f"parents[{ups}]" if ups else "parent")
        return f"str({place} / {quoted('/'.join(steps[ups:]))})" if steps[ups:] else f"str({place})"
