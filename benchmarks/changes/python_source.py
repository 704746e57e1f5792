"""A Python file's functions, and where each node stands in its text."""

import ast
from collections.abc import Iterator
from itertools import accumulate

from edits import LOG_LEVELS, Edit

Function = ast.FunctionDef | ast.AsyncFunctionDef


def is_logging(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=value):
            return is_logging(value)
        case ast.If(body=body, orelse=orelse):
            return all(map(is_logging, body + orelse))
        case ast.Call(func=ast.Attribute(value=receiver, attr=method)):
            return method in LOG_LEVELS and "log" in ast.unparse(receiver).lower()
    return False


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def parameters(function: Function) -> list[str]:
    return [it.arg for it in ast.walk(function.args) if isinstance(it, ast.arg)]


def names(node: ast.AST, context: type = ast.expr_context) -> list[ast.Name]:
    return [it for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, context)]


def working_code(node: ast.AST) -> Iterator[ast.AST]:
    """What lies under a node, but for logging, docstrings, annotations and patterns.

    The inside of an f-string is left out too, since Python 3.11 does not say where its parts are.
    """
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "decorator_list", "args") and not isinstance(
            node, ast.Call
        ):
            continue
        for child in value if isinstance(value, list) else [value]:
            if not isinstance(child, ast.AST) or isinstance(child, ast.pattern):
                continue
            if not (is_logging(child) or is_docstring(child)):
                yield child
                if not isinstance(child, ast.JoinedStr):
                    yield from working_code(child)


class PythonSource:
    def __init__(self, text: str) -> None:
        self.data, self.tree = text.encode(), ast.parse(text)
        self._lines = [0, *accumulate(map(len, self.data.splitlines(keepends=True)))]
        self.functions = dict(self._functions(self.tree, ""))

    def _functions(self, node: ast.AST, prefix: str) -> Iterator[tuple[str, Function]]:
        """Of overloads the last is kept, and of a property its setter."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, Function):
                yield prefix + child.name, child
            elif isinstance(child, ast.ClassDef):
                yield from self._functions(child, f"{prefix}{child.name}.")

    def start(self, node: ast.AST) -> int:
        return self._lines[node.lineno - 1] + node.col_offset

    def end(self, node: ast.AST) -> int:
        return self._lines[node.end_lineno - 1] + node.end_col_offset

    def text(self, node: ast.AST) -> str:
        return self.data[self.start(node) : self.end(node)].decode()

    def replace(self, node: ast.AST, text: str) -> Edit:
        return Edit(self.start(node), self.end(node), text)

    def lines(self, node: ast.AST) -> Edit:
        """The whole lines of a node and its decorators, as an edit that changes nothing."""
        first = min(it.lineno for it in [node, *getattr(node, "decorator_list", ())])
        start, end = self._lines[first - 1], self._lines[node.end_lineno]
        return Edit(start, end, self.data[start:end].decode())

    def insert_before(self, node: ast.AST, text: str) -> Edit:
        start = self.lines(node).start
        return Edit(start, start, text)

    def outermost(self, node: ast.AST) -> ast.stmt:
        """The module's statement that holds it."""
        return next(it for it in self.tree.body if it.end_lineno >= node.end_lineno)

    def first_import(self) -> ast.stmt:
        """The statement before which an import may be added."""
        return next(
            it
            for it in self.tree.body
            if not is_docstring(it) and getattr(it, "module", "") != "__future__"
        )
