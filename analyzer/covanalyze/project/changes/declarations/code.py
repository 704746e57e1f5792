"""Source code with its layout, comments, quote style and trailing commas set aside."""

import ast
import hashlib
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Set

from tree_sitter import Node

from covanalyze.project.common.syntax import children, needs_comma, text_of

_STRINGS = {"string", "string_literal", "character_literal"}
_PUNCTUATION = {",", ";", "(", ")"}
# Other ways to write the same thing.
_SYNONYMS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}


def bare(node: Node) -> Node:
    """Without the parentheses around it, or a node that only wraps it."""
    while node.type in ("parenthesized_expression", "type") and len(children(node)) == 1:
        node = children(node)[0]
    return node


def is_filler(statement: Node) -> bool:
    """Whether it is a docstring, `pass` or `...`."""
    kinds = [it.type for it in children(statement)]
    if statement.type == "expression_statement" and len(kinds) == 1:
        return kinds[0] == "ellipsis" or _text_value(children(statement)[0]) is not None
    return statement.type == "pass_statement"


def parts(node: Node) -> list[Node]:
    """Its children that mean something, keywords and operators among them."""
    if node.type in _STRINGS:
        return []
    is_tuple = needs_comma(node)
    return [
        child
        for child in node.children
        if not child.is_extra and not is_filler(child)
        if child.type not in _PUNCTUATION
        or (is_tuple and child.type == ",")
        or node.type == "for_statement"
    ]


def fingerprint(nodes: Node | Iterable[Node] | None, skipped: Set[Node] = frozenset()) -> bytes:
    """Equal for code that differs only in how it is written, or in the `skipped` nodes."""
    digest = hashlib.sha256()
    roots = [nodes] if isinstance(nodes, Node) else list(nodes or ())
    stack = [(root, 0) for root in reversed(roots)]
    while stack:
        node, depth = stack.pop()
        node = bare(node)
        inner = [part for part in parts(node) if part not in skipped]
        if node.type == "decorated_definition" and len(inner) == 1:
            stack.append((inner[0], depth))
        elif (value := _text_value(node)) is not None:
            digest.update(ascii((depth, "text", value)).encode())
        else:
            kind = _SYNONYMS.get(node.type, node.type)
            digest.update(ascii((depth, kind, _spelling(node))).encode())
            stack += [(part, depth + 1) for part in reversed(inner)]
    return digest.digest()


def _spelling(node: Node) -> object:
    if node.type == "string":  # an f-string
        start, *pieces, _ = node.children
        prefix = sorted(text_of(start).rstrip("'\"").lower())
        return prefix, [
            re.sub(r"\\?['\"]", "'", text_of(it)) if _is_code(it) else text_of(it) for it in pieces
        ]
    if node.type in ("integer", "float") or node.type.endswith(
        ("integer_literal", "point_literal")
    ):
        return text_of(node).lower().replace("_", "")
    # The children of a node that is not a string cover all of its text.
    return text_of(node) if node.type in _STRINGS or not node.child_count else ""


def _is_code(piece: Node) -> bool:
    return piece.type == "interpolation"


def _text_value(node: Node) -> str | bytes | None:
    """The value of a string literal, or of several that are written as one."""
    if node.type in ("string", "concatenated_string"):
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes that Python keeps
                value: str | bytes = ast.literal_eval(f"({text_of(node)})")
        except (SyntaxError, ValueError):
            return None
        return value
    pieces: list[str] = []
    while node.type == "binary_expression":
        left, operator, right = parts(node)
        if operator.type != "+" or right.type != "string_literal":
            return None
        node, pieces = left, [_java_text(right), *pieces]
    return "".join([_java_text(node), *pieces]) if node.type == "string_literal" else None


def _java_text(literal: Node) -> str:
    text = text_of(literal)
    if not text.startswith('"""'):
        return text[1:-1]
    # A text block loses the indentation that its lines share with its closing quotes.
    return textwrap.dedent(text.partition("\n")[2])[:-3]


def _tokens(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type in _STRINGS or not node.child_count:
            yield node
        else:
            stack += [child for child in reversed(node.children) if not child.is_extra]


def shown(node: Node, until: Node | None = None, exact: bool = False) -> str:
    """As it is written, on one line. `exact` spells out the line breaks inside strings."""
    text, last = [], None
    for token in _tokens(node):
        if until and token.start_byte >= until.start_byte:
            break
        if last and token.start_byte > last.end_byte:
            is_wrapped = token.start_point[0] > last.end_point[0]
            if is_wrapped and token.type in (")", "]", "}") and last.type == ",":
                text.pop()
            elif not is_wrapped or not (last.type in "([{" or token.type in ")]}."):
                text.append(" ")
        own = text_of(token)
        text.append(own.replace("\n", "\\n") if exact else re.sub(r"\s*\n\s*", " ", own))
        last = token
    return "".join(text)
