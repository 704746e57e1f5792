"""Giving modules another text, or marks that note who reaches them, in every Python process that
the tests start. `runtime/reverting/command.py` describes the files."""

from __future__ import annotations

import ast
import builtins
import itertools
import json
import os
from os import close, environ, write
from os import open as open_file  # bound now, since a suite may patch `os`
from types import CodeType
from typing import Any

from .imports import rewrite_on_import
from .switches import limit_memory

_REACH = "_covanalyze_reach"
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_encode = json.JSONEncoder().encode


def test_name(node_id: str) -> str:
    """The cases of a parametrized test share a name, since their ids may hold a changed value."""
    file, colons, rest = node_id.partition("::")
    return file + colons + rest.partition("[")[0]


class Log:
    def __init__(self) -> None:
        self.folder = ""
        self._noted: set[tuple[int, str]] = set()

    def append(self, name: str, entry: list[Any]) -> None:
        file = open_file(self.folder + name, _APPEND, 0o600)
        try:
            write(file, _encode(entry).encode() + b"\n")
        finally:
            close(file)

    def reach(self, number: int, current: str | None = None) -> None:
        # pytest sets this variable, so the processes that a test starts have it too.
        current = environ.get("PYTEST_CURRENT_TEST", "") if current is None else current
        if (number, current) not in self._noted:
            try:
                self.append("reached", [number, [test_name(current.rpartition(" ")[0])]])
                self._noted.add((number, current))
            except (OSError, RecursionError):  # the suite is testing limits
                pass


LOG = Log()


def _mark(tree: ast.AST, text: str, marks: dict[int, int]) -> None:
    """Takes those that it places out of `marks`, which go by the byte where a statement starts."""
    lines = text.encode("utf-8", "surrogatepass").split(b"\n")
    starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in lines)]
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            body = getattr(node, field, None)
            if not isinstance(body, list):
                continue
            for at, statement in reversed(list(enumerate(body))):
                number = marks.pop(starts[statement.lineno] + statement.col_offset, None)
                if number is not None:
                    call = ast.parse(f"{_REACH}({number})").body[0]
                    for part in ast.walk(call):
                        ast.copy_location(part, statement)
                    is_docstring = isinstance(statement, ast.Expr) and isinstance(
                        statement.value, ast.Constant
                    )
                    body.insert(at + is_docstring, call)


def _rewrite(path: str, plan_file: str) -> CodeType:
    with open(plan_file, "rb") as file:
        plan = json.load(file)
    tree, marks = ast.parse(plan["text"], path), dict(plan["marks"])
    _mark(tree, plan["text"], marks)
    for number in marks.values():
        LOG.reach(number, "")
    code: CodeType = compile(tree, path, "exec", dont_inherit=True)
    return code


def start(folder: str) -> None:
    LOG.folder = os.path.join(folder, "")
    setattr(builtins, _REACH, LOG.reach)
    if os.path.exists(LOG.folder + "limited"):
        limit_memory()
    rewrite_on_import(folder, _rewrite)
