"""tree-sitter's `case` patterns as `ast` nodes."""

import ast
from collections.abc import Sequence

from tree_sitter import Node

from covanalyze.languages.python.syntax.expressions import expression, has_comma
from covanalyze.languages.python.syntax.nodes import (
    at,
    inside,
    name_of,
    tokens,
)


def _dotted(node: Node) -> ast.expr:
    first, *rest = inside(node)
    made = expression(first)
    for name in rest:
        made = at(node, ast.Attribute(made, name_of(name), ast.Load()), name)
    return made


def _split(row: Sequence[Node], separator: str) -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for token in row:
        if token.type == separator:
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


def _value(row: Sequence[Node]) -> ast.expr:
    """A literal or a dotted name. The sign of a number is a token of its own."""
    if len(row) > 2:
        operator = ast.Add() if row[-2].type == "+" else ast.Sub()
        return at(row[0], ast.BinOp(_value(row[:-2]), operator, expression(row[-1])), row[-1])
    if len(row) == 2:
        return at(row[0], ast.UnaryOp(ast.USub(), expression(row[1])), row[1])
    if row[0].type == "complex_pattern":
        return _value(tokens(row[0]))
    return _dotted(row[0]) if row[0].type == "dotted_name" else expression(row[0])


def _mapping(node: Node) -> ast.pattern:
    made = ast.MatchMapping([], [], None)
    for entry in _split(tokens(node)[1:-1], ","):
        if entry[0].type == "splat_pattern":
            made.rest = name_of(tokens(entry[0])[1])
        else:
            made.keys.append(_value(entry[:-2]))
            made.patterns.append(pattern(entry[-1:]))
    return made


def _class(node: Node) -> ast.pattern:
    name, *items = inside(node)
    made = ast.MatchClass(_dotted(name), [], [], [])
    for item in items:
        inner, alias = tokens(item)[0], None
        if inner.type == "as_pattern":  # the grammar reads `(key=value) as name`
            inner, alias = tokens(inside(inner)[0])[0], name_of(inside(inner)[-1])
        if inner.type == "keyword_pattern":
            key, _, *rest = tokens(inner)
            made.kwd_attrs.append(name_of(key))
            value = pattern(rest)
            made.kwd_patterns.append(at(item, ast.MatchAs(value, alias)) if alias else value)
        else:
            made.patterns.append(pattern([item]))
    return made


def sequence(node: Node, items: Sequence[Node]) -> ast.pattern:
    """Patterns in round brackets, or in none."""
    made = [pattern([item]) for item in items]
    if len(made) == 1 and not has_comma(node) and node.type != "list_pattern":
        return made[0]
    whole = ast.MatchSequence(made)
    return at(items[0], whole, items[-1]) if node.type == "case_clause" else at(node, whole)


def pattern(row: Sequence[Node]) -> ast.pattern:
    node = row[0]
    made: ast.pattern
    match node.type:
        case "case_pattern":
            return pattern(tokens(node))
        case "list_pattern" | "tuple_pattern":
            return sequence(node, inside(node))
        case "_":
            made = ast.MatchAs(None, None)
        case "dotted_name" if len(inside(node)) == 1:
            made = ast.MatchAs(None, name_of(node))
        case "as_pattern":
            made = ast.MatchAs(pattern(inside(node)[:1]), name_of(inside(node)[-1]))
        case "union_pattern":
            made = ast.MatchOr([pattern(option) for option in _split(tokens(node), "|")])
        case "splat_pattern":
            name = name_of(tokens(node)[1])
            made = ast.MatchStar(None if name == "_" else name)
        case "true" | "false" | "none":
            made = ast.MatchSingleton(None if node.type == "none" else node.type == "true")
        case "dict_pattern":
            made = _mapping(node)
        case "class_pattern":
            made = _class(node)
        case _:
            made = ast.MatchValue(_value(row))
    return at(node, made, row[-1])
