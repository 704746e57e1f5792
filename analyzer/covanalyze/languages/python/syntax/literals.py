"""Numbers, strings and f-strings."""

import ast
import codecs
import re
import warnings
from typing import Any

from tree_sitter import Node

from covanalyze.languages.python.syntax import expressions
from covanalyze.languages.python.syntax.nodes import (
    Template,
    at,
    inside,
    part,
    python_2,
    reject,
    text_of,
)

_PLAIN = re.compile(r"""(0|[1-9]\d{0,30}|0x[\da-fA-F]+)|"[^"\\\n]*"|'[^'\\\n]*'""", re.ASCII)
_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|x\w{2}|u\w{4}|U\w{8}|[0-7]{1,3}|[\n\\'\"abfnrtv])|\{\{|\}\}")


def literal(node: Node) -> Any:
    text = text_of(node)
    if plain := _PLAIN.fullmatch(text):  # tables have them by the thousand
        return int(text, 0) if plain[1] else text[1:-1]
    if text[0] == "`":
        python_2(node, "`...`")
    if node.type == "integer" and re.fullmatch(r"0\d*[1-9]\d*|\w+[lL]", text):
        python_2(node, f"the number {text}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError) as error:
        reject(node, str(error.args[0]))


def _plain_text(raw: bytes, is_raw: bool) -> ast.expr:
    def meaning(found: re.Match[str]) -> str:
        if found[0][0] != "\\":
            return found[0][0]
        return found[0] if is_raw else codecs.decode(found[0], "unicode_escape")

    return ast.Constant(_ESCAPE.sub(meaning, raw.decode()))


def _pieces(node: Node, start: int, end: int, is_raw: bool) -> list[ast.expr]:
    """The text and the fields of an f-string, or of a format specification."""
    raw, base = node.text or b"", node.start_byte
    pieces: list[ast.expr] = []
    for child in node.named_children:
        if child.type in ("interpolation", "format_expression"):
            pieces.append(
                at(node, _plain_text(raw[start - base : child.start_byte - base], is_raw))
            )
            pieces += _field(child, is_raw)
            start = child.end_byte
    return [*pieces, at(node, _plain_text(raw[start - base : end - base], is_raw))]


def _field(node: Node, is_raw: bool) -> list[ast.expr]:
    source, spec = part(node, "expression"), node.child_by_field_name("format_specifier")
    flag = node.child_by_field_name("type_conversion")
    conversion = ord(text_of(flag)[1]) if flag else -1
    if source.type == "named_expression":  # `{x:=5}` is x, formatted with "=5"
        colon = next(child for child in source.children if child.type == ":=")
        padding = _pieces(node, colon.start_byte + 1, node.end_byte - 1, is_raw)
        value = expressions.expression(part(source, "name"))
        return [at(node, ast.FormattedValue(value, -1, at(node, ast.JoinedStr(padding))))]
    pieces: list[ast.expr] = []
    if any(child.type == "=" for child in node.children):
        end = (flag or spec or node.children[-1]).start_byte - node.start_byte
        pieces.append(at(node, ast.Constant((node.text or b"")[1:end].decode())))
        conversion = conversion if flag or spec else ord("r")
    layout = None
    if spec:
        layout = _joined(spec, _pieces(spec, spec.start_byte + 1, spec.end_byte, is_raw))
    return [
        *pieces,
        at(node, ast.FormattedValue(expressions.expression(source), conversion, layout)),
    ]


def _joined(node: Node, pieces: list[ast.expr]) -> ast.expr:
    merged: list[ast.expr] = []
    for piece in pieces:
        if not isinstance(piece, ast.Constant):
            merged.append(piece)
        elif not isinstance(piece.value, str):
            reject(node, "cannot mix bytes and text")
        elif merged and isinstance(merged[-1], ast.Constant):
            merged[-1].value = f"{merged[-1].value!s}{piece.value}"
        elif piece.value:
            merged.append(piece)
    return at(node, ast.JoinedStr(merged))


def string(node: Node) -> ast.expr:
    if node.type == "string" and (node.text or b"")[:1] in b"'\"":
        return at(node, ast.Constant(literal(node)))
    pieces: list[Any] = []
    formatted = template = False
    for each in inside(node) if node.type == "concatenated_string" else [node]:
        first, last = each.children[0], each.children[-1]
        prefix = text_of(first).lower()
        template |= "t" in prefix
        if "f" in prefix or "t" in prefix:
            formatted = True
            pieces += _pieces(
                each, first.end_byte, last.end_byte - len(prefix.lstrip("frt")), "r" in prefix
            )
        else:
            pieces.append(at(each, ast.Constant(literal(each))))
    if template:
        fields = [each for each in pieces if isinstance(each, ast.FormattedValue)]
        made = Template()
        made.values = [one for each in fields for one in (each.value, each.format_spec) if one]
        return at(node, made)
    if formatted:
        return _joined(node, pieces)
    if len({type(piece.value) for piece in pieces}) > 1:
        reject(node, "cannot mix bytes and text")
    return at(node, ast.Constant(pieces[0].value[:0].join(piece.value for piece in pieces)))
