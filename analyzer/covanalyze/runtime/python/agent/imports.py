"""Giving the user's modules other code as they are imported.

A module is recognised by its name and its bytes, so that an installed copy counts too.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType


def _likeness(a: list[str], b: list[str]) -> list[bool]:
    """Greater for paths that end alike for longer."""
    return [a[-depth] == b[-depth] for depth in range(1, min(len(a), len(b)) + 1)]


def rewrite_on_import(folder: str, rewrite: Callable[[str, str], CodeType | None]) -> None:
    """`folder` holds `files.json`, which lists the sources, and a plan for each.

    `rewrite` gets the paths of a module and of its plan. None leaves the module as it is.
    """
    with open(os.path.join(folder, "files.json"), "rb") as file:
        files = json.load(file)
    names = {entry["parts"][-1] for entry in files}
    get_code = SourceFileLoader.get_code

    def get_rewritten_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        parts = os.path.realpath(loader.path).split(os.sep)
        if parts[-1] not in names:
            return get_code(loader, fullname)
        digest = hashlib.sha256(loader.get_data(loader.path)).hexdigest()
        same = [entry for entry in files if entry["digest"] == digest]
        if not same:
            return get_code(loader, fullname)
        entry = max(same, key=lambda each: _likeness(each["parts"], parts))
        code = rewrite(loader.path, os.path.join(folder, entry["plan"]))
        return code or get_code(loader, fullname)

    SourceFileLoader.get_code = get_rewritten_code  # type: ignore[method-assign,assignment]
