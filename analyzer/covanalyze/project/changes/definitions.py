"""The functions and variables that a file defines, with layout and comments set aside."""

import hashlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from covanalyze.project.common.syntax import field_text, parse

_FUNCTIONS = {
    "function_definition",
    "method_declaration",
    "constructor_declaration",
    "compact_constructor_declaration",
}
_VARIABLES = {"assignment", "augmented_assignment", "variable_declarator", "enum_constant"}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
# The children of these leave some of the text out.
_TEXTS = {"string_content", "string_literal", "format_specifier"}


Kind = Literal["function", "method", "variable"]


class Definition(NamedTuple):
    """`name` is what other code writes to use it: for a constructor, the class's name."""

    name: str
    kind: Kind
    start: int
    end: int
    digest: bytes
    mentions: frozenset[str]


def definitions(text: str, language: str) -> list[Definition]:
    return list(_within(parse(text, language), ""))


def _name(node: Node) -> str:
    return field_text(node, "name") or field_text(node, "left")


def _within(parent: Node, owner: str) -> Iterator[Definition]:
    for node in parent.named_children:
        inner = node.child_by_field_name("definition") or node  # under its decorators
        name = _name(inner)
        if inner.type in _FUNCTIONS:
            kind: Kind = "method" if owner and name not in (owner, *_CONSTRUCTORS) else "function"
            yield _definition(node, owner if name in _CONSTRUCTORS else name, kind)
        elif inner.type in _VARIABLES:
            whole = parent if inner.type == "variable_declarator" else node  # with its type
            yield from (
                _definition(whole, one.strip("()[] "), "variable") for one in name.split(",")
            )
        else:
            yield from _within(node, name if node.child_by_field_name("body") and name else owner)


def _definition(root: Node, name: str, kind: Kind) -> Definition:
    digest, mentions, stack = hashlib.sha256(), set(), [(root, 0)]
    while stack:
        node, depth = stack.pop()
        if node.type.endswith("comment") or node.type == "line_continuation":
            continue
        text = node.text if node.type in _TEXTS or not node.child_count else b""
        digest.update(repr((depth, node.type, text)).encode())
        if text and node.type.endswith("identifier"):
            mentions.add(text.decode())
        stack += [(child, depth + 1) for child in reversed(node.children)]
    span = root.start_byte, root.end_byte
    return Definition(name, kind, *span, digest.digest(), frozenset(mentions))
