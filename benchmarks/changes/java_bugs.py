"""The places in a Java file where a bug can be planted. Whether it compiles is asked later."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from edits import Edit, Site, counterparts
from java_source import (
    ANNOTATIONS,
    JavaSource,
    condition,
    field,
    modifiers,
    parts,
    replace,
    text,
    working_code,
)
from tree_sitter import Node

_MISTAKEN = counterparts(
    "startsWith/endsWith toLowerCase/toUpperCase equals/equalsIgnoreCase indexOf/lastIndexOf "
    "min/max add/remove put/putIfAbsent before/after isBefore/isAfter anyMatch/allMatch "
    "commit/rollback"
)
_NOT_SWAPPED = {"min", "max", "equals"}
_BY_ONE = counterparts("</<= >/>=")
# These speak only to the compiler and its checkers.
_WITHOUT_EFFECT = re.compile(r"Override|Suppress|Deprecated|SafeVarargs|VisibleForTesting")

_Found = Iterator[tuple[str, Edit]]


def sites(source_text: str) -> Iterator[Site]:
    source = JavaSource(source_text)
    called = defaultdict(set)
    for node in working_code(source.root):
        if node.type == "method_invocation":
            called[_shape(node)].add(text(field(node, "name")))
    for name, method in source.methods:
        found = [
            ("removed-decorator", replace(it, ""))
            for it in modifiers(method)
            if it.type in ANNOTATIONS and not _WITHOUT_EFFECT.search(text(it))
        ]
        for node in working_code(field(method, "body")):
            found += _in_code(node)
            if node.type == "method_invocation":
                found += _other_method(node, called)
        yield from (Site(kind, name, (edit,)) for kind, edit in found)
    yield from _defaults(source)


def _shape(call: Node) -> tuple[str, int]:
    """Calls of one shape could be mistaken for one another."""
    receiver = field(call, "object")
    return text(receiver) if receiver else "", len(parts(field(call, "arguments")))


def _wrong(literal: Node) -> str | None:
    if literal.type in ("true", "false"):
        return "false" if literal.type == "true" else "true"
    if literal.type == "decimal_integer_literal":
        return re.sub(r"[\d_]+", lambda digits: str(int(digits[0]) + 1), text(literal))
    return None


def _defaults(source: JavaSource) -> Iterator[Site]:
    """Java has no default arguments. Its defaults are the values that fields start with."""
    for owner, member in source.members:
        if member.type == "field_declaration":
            declarator = field(member, "declarator")
            name, value = text(field(declarator, "name")), field(declarator, "value")
            is_read = any(re.search(rf"\b{name}\b", text(it)) for _, it in source.methods)
            if value and is_read and (wrong := _wrong(value)):
                yield Site("changed-default", f"{owner}.{name}", (replace(value, wrong),))


def _other_method(call: Node, called: dict[tuple[str, int], set[str]]) -> _Found:
    name = field(call, "name")
    others = sorted(called[_shape(call)] - {text(name)})
    if other := _MISTAKEN.get(text(name)) or next(iter(others), None):
        yield "other-method", replace(name, other)


def _in_code(node: Node) -> _Found:
    if wrong := _wrong(node):
        yield "wrong-constant", replace(node, wrong)
    match node.type:
        case "argument_list":
            callee = field(node.parent, "name")
            for first, second in pairwise(parts(node)):
                if text(first) != text(second) and not (callee and text(callee) in _NOT_SWAPPED):
                    swapped = f"{text(second)}, {text(first)}"
                    yield "swapped-arguments", Edit(first.start_byte, second.end_byte, swapped)
        case "expression_statement" if node.parent.type != "switch_rule":
            is_call = parts(node)[0].type == "method_invocation"
            nothing = "" if node.parent.type in ("block", "constructor_body") else "{}"
            yield "dropped-call" if is_call else "dropped-assignment", replace(node, nothing)
        case "if_statement" | "ternary_expression":
            test = condition(node) if node.type == "if_statement" else field(node, "condition")
            is_negated = test.type == "unary_expression"
            opposite = text(field(test, "operand")) if is_negated else f"!({text(test)})"
            yield "negated-condition", replace(test, opposite)
        case "binary_expression":
            operator, right = field(node, "operator"), field(node, "right")
            if operator.type in _BY_ONE:
                yield "off-by-one", replace(operator, _BY_ONE[operator.type])
            if operator.type in ("*", "/") and text(right).isdigit():
                yield "wrong-constant", replace(right, f"{text(right)}0")
        case "throw_statement" if parts(node)[0].type == "object_creation_expression":
            thrown = field(parts(node)[0], "type")
            other = "State" if text(thrown) == "IllegalArgumentException" else "Argument"
            yield "wrong-exception", replace(thrown, f"Illegal{other}Exception")
