"""Noticing what the user's code reads of the environment and of files, so that it is not shown."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from typing import Any

# Libraries read these by the way. Their values are no secret, and end up in no result.
_SETTINGS = re.compile(
    r"LANG|LANGUAGE|LC_\w+|TZ|TERM|COLORTERM|COLUMNS|LINES|PYTHON\w+|TMPDIR|DJANGO_SETTINGS_MODULE"
)
# A shorter value turns up in a result by chance.
_SHORTEST_SECRET = 6
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Reads:
    """`variables` and `files` are what was read since the last `take`. While `importing`, what an
    installed package reads for its own import is left out of them."""

    def __init__(self) -> None:
        self.package = ""
        self.importing = False
        self._variables: list[str] = []
        self._files: list[str] = []
        self._values: set[str] = set()
        self._modules = set(sys.modules)
        environment: Any = type(os.environ)
        get_item = environment.__getitem__

        def watched(mapping: Any, key: str | bytes) -> Any:
            value = None
            try:
                value = get_item(mapping, key)
                return value
            finally:
                if isinstance(key, (str, bytes)):
                    self._note_variable(os.fsdecode(key), value and os.fsdecode(value))

        environment.__getitem__ = watched
        sys.addaudithook(self._note_file)

    def _is_installed(self, path: str) -> bool:
        if self.package and path.startswith(self.package):
            return False
        in_packages = {"site-packages", "dist-packages"} & set(path.split(os.sep))
        return bool(in_packages) or path.startswith(("<frozen", _STANDARD_LIBRARY))

    def _is_for_the_user(self) -> bool:
        frame: Any = sys._getframe()
        while self.importing and frame is not None:
            if frame.f_code.co_name == "<module>" and os.path.isabs(frame.f_code.co_filename):
                return not self._is_installed(frame.f_code.co_filename)
            frame = frame.f_back
        return True

    def _note_variable(self, name: str, value: str | None) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
            frame = frame.f_back
        by_the_user = not self._is_installed(frame.f_code.co_filename)
        is_secret = value is not None and not _SETTINGS.fullmatch(name)
        if is_secret and len(value or "") >= _SHORTEST_SECRET:
            self._values.add(value or "")
        if (by_the_user and self.importing) or (is_secret and self._is_for_the_user()):
            self._variables.append(name)

    def _note_file(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if not (path.endswith(".pyc") or self._is_installed(path)) and self._is_for_the_user():
                self._files.append(path)

    def take(self) -> dict[str, list[str]]:
        """The files include those of the modules that were imported."""
        new = [sys.modules[name] for name in set(sys.modules) - self._modules]
        sources = (getattr(each, "__dict__", {}).get("__file__") for each in new)
        files = [each for each in sources if isinstance(each, str) and not self._is_installed(each)]
        found = {"variables": self._variables, "files": sorted({*self._files, *files})}
        self._variables, self._files, self._modules = [], [], set(sys.modules)
        return found

    def shows_a_value(self, texts: Any) -> bool:
        """Whether the value of a variable that any code has read stands in this reply."""
        if isinstance(texts, str):
            return any(value in texts for value in self._values)
        inner = texts.values() if isinstance(texts, dict) else texts
        return isinstance(texts, (dict, list, tuple)) and any(map(self.shows_a_value, inner))
