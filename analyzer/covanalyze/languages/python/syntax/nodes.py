"""Reading tree-sitter's nodes, and placing those made from them."""

import ast
import unicodedata
from typing import Any, NoReturn, TypeVar

from tree_sitter import Node

_Ast = TypeVar("_Ast", bound=ast.AST)


class Invalid(Exception):
    """The text is not Python 3."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line


class Template(ast.expr):
    """A t-string, for which `ast` has no class before Python 3.14. `values` are its fields."""

    _fields = __match_args__ = ("values",)
    values: list[ast.expr]


def reject(node: Node, message: str = "invalid syntax") -> NoReturn:
    raise Invalid(message, node.start_point[0] + 1)


def python_2(node: Node, what: str) -> NoReturn:
    reject(node, f"{what} is Python 2, and only Python 3 is read")


def at(node: Node, made: _Ast, last: Node | None = None) -> _Ast:
    placed: Any = made
    row, placed.col_offset = node.start_point
    end_row, placed.end_col_offset = (last or node).end_point
    placed.lineno, placed.end_lineno = row + 1, end_row + 1
    return made


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def name_of(node: Node) -> str:
    name = text_of(node)
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def inside(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def tokens(node: Node) -> list[Node]:
    return [child for child in node.children if not child.is_extra]


def part(node: Node, field: str) -> Node:
    return node.child_by_field_name(field) or reject(node)
