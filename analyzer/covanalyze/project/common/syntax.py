"""A file's syntax tree, for the questions that are about how code is written in either language."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

from covanalyze.ir.nodes import Span


@lru_cache(maxsize=2)
def parse(text: str, language: str) -> Node:
    grammar = Language(import_module(f"tree_sitter_{language}").language())
    return Parser(grammar).parse(text.encode()).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def field_text(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def children(node: Node) -> list[Node]:
    """Without comments and punctuation."""
    return [child for child in node.named_children if not child.is_extra]


def descendants(root: Node) -> Iterator[Node]:
    """The node and all under it, in source order."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children)


def node_at(root: Node, span: Span) -> Node:
    """The smallest node that holds the span."""
    return root.named_descendant_for_byte_range(span.start, span.end) or root


def span_of_node(node: Node) -> Span:
    return Span(node.start_point[0] + 1, node.end_point[0] + 1, node.start_byte, node.end_byte)


def needs_comma(node: Node) -> bool:
    """Whether only a comma makes a Python tuple of it, as in `a[1,]` or `(row,) = rows`."""
    if node.type == "case_clause":
        return sum(each.type == "case_pattern" for each in node.children) == 1
    size = {"subscript": 2, "tuple_pattern": 1, "pattern_list": 1}.get(node.type)
    return size is not None and len(children(node)) == size
