"""Decisions that stand in a function's text and are none of its goals, such as a local record's."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from covanalyze.project.common.syntax import (
    children,
    descendants,
    field_text,
    node_at,
    parse,
    span_of_node,
    text_of,
)
from covanalyze.suite.results import FunctionReport, PassedOver, Table

_NESTED = {"class_definition", "lambda_expression", "class_body", "enum_body", "interface_body"}
_METHODS = {"method_declaration", "constructor_declaration", "compact_constructor_declaration"}
_FIELDS = {"field_declaration", "constant_declaration"}
# A nested function in which no statement or decision is a goal has a report of its own.
_REPORTED = {"function_definition", "lambda"}
_BRANCHES = {
    *("if_statement", "while_statement", "for_statement", "assert_statement"),
    *("conditional_expression", "for_in_clause", "match_statement", "except_clause"),
    *("ternary_expression", "enhanced_for_statement", "do_statement", "switch_expression"),
    "catch_clause",
}
_ORDERINGS = {"<", "<=", ">", ">="}
_LOGIC = {
    *_ORDERINGS,
    "==",
    "!=",
    "&&",
    "||",
    "!",
    "and",
    "or",
    "not",
    "is",
    "is not",
    "in",
    "not in",
}
_OPERATIONS = {
    *("comparison_operator", "boolean_operator", "not_operator"),
    *("binary_expression", "unary_expression"),
}
# The methods of Java's `Optional` and streams that choose between two ways.
_CHOOSING = {"filter", "ifPresent", "ifPresentOrElse", "orElse", "orElseGet", "orElseThrow"}
_LOG_LEVEL = re.compile(r"\.\s*(is\w*Enabled(For)?|isLoggable)\s*\(")


def with_nested_code(function: FunctionReport, source: str) -> FunctionReport:
    """The report with what each table's criterion would ask of such code in `passed_over`."""
    whole = node_at(parse(source, function.language), function.span)
    whole = whole.child_by_field_name("definition") or whole  # under its decorators
    while whole.parent and whole.child_by_field_name("body") is None:
        whole = whole.parent
    body = whole.child_by_field_name("body")
    # A function that nobody wrote, such as a record's accessor, has no body of its own.
    if body is None or body.start_byte < function.span.start or body.type in _NESTED:
        return function
    code = [body, *_fields_listed_with(whole)]

    def completed(table: Table) -> Table:
        found = [*table.passed_over, *_passed_over(code, function, table.criterion)]
        return replace(table, passed_over=tuple(sorted(found, key=lambda one: one.span)))

    return replace(function, tables=tuple(map(completed, function.tables)))


def _fields_listed_with(method: Node) -> Iterator[Node]:
    """A lambda or class in a Java field's initializer belongs to no method. It is listed with the
    methods that name the field or, if none does, with the first of its class."""
    members = children(method.parent) if method.parent else []
    methods = [it for it in members if it.type in _METHODS and it.child_by_field_name("body")]
    for field in (it for it in members if it.type in _FIELDS and method in methods):
        for declarator in field.children_by_field_name("declarator"):
            nested = [it for it in descendants(declarator) if it.type in _NESTED]
            name = re.compile(rf"(?<![\w$]){re.escape(field_text(declarator, 'name'))}(?![\w$])")
            if nested and method in (
                [it for it in methods if name.search(text_of(it))] or methods[:1]
            ):
                yield declarator


def _passed_over(
    code: list[Node], function: FunctionReport, criterion: str
) -> Iterator[PassedOver]:
    stack = list(code)
    starts = [each.span.start for each in function.decisions]
    starts += [each.span.start for each in function.statements]
    while stack:
        node = stack.pop()
        is_nested = node.type in _NESTED | _METHODS
        analysed = (is_nested or node.type in _REPORTED) and any(
            node.start_byte < start < node.end_byte for start in starts
        )
        if node.type in _REPORTED and not analysed:
            continue
        if is_nested and not analysed:
            if any(_is_goal(each, criterion) for each in descendants(node)):
                yield _nested(node)
            continue
        if _chooses(node) and not _is_decision(node, function):
            name = node.child_by_field_name("name") or node
            if criterion not in ("statement", "boundary"):
                yield PassedOver("call", f"{text_of(name)}(…)", span_of_node(name))
        if _is_log_guard(node, function):
            if any(_is_goal(each, criterion) for each in descendants(node)):
                test = node.child_by_field_name("condition") or node
                yield PassedOver("logging", f"if {text_of(test)}", span_of_node(test))
            continue
        stack += children(node)


def _nested(node: Node) -> PassedOver:
    shown = node.parent if node.type.endswith("_body") and node.parent else node
    lines = [line.strip() for line in text_of(shown).split("\n")]
    first = next((line for line in lines if not re.fullmatch(r"@[\w.]+", line)), lines[0])
    return PassedOver("nested", first, span_of_node(shown))


def _is_log_guard(node: Node, function: FunctionReport) -> bool:
    """`if (log.isDebugEnabled())` is no decision where a test cannot replace the logger."""
    test = node.child_by_field_name("condition") if node.type == "if_statement" else None
    if test is None or function.language != "java" or not _LOG_LEVEL.search(text_of(test)):
        return False
    return not any(
        test.start_byte <= each.span.start < test.end_byte for each in function.decisions
    )


def _is_decision(call: Node, function: FunctionReport) -> bool:
    """An `Optional`'s decision stands at the method's name, and a filter's in its argument. Where
    the receiver's class is not known there is neither."""
    kind, part = (
        ("filter", "arguments") if field_text(call, "name") == "filter" else ("optional", "name")
    )
    place = call.child_by_field_name(part) or call
    return any(
        each.kind == kind and place.start_byte <= each.span.start < place.end_byte
        for each in function.decisions
    )


def _chooses(node: Node) -> bool:
    is_call = node.type == "method_invocation" and node.child_by_field_name("object") is not None
    return is_call and field_text(node, "name") in _CHOOSING


def _is_goal(node: Node, criterion: str) -> bool:
    if criterion == "statement":
        return node.type.endswith("_statement")
    operators = {one.type for one in node.children} if node.type in _OPERATIONS else set()
    if criterion == "boundary":
        return bool(operators & _ORDERINGS)
    by_outcome = criterion in ("branch", "basis")
    return node.type in _BRANCHES or _chooses(node) or bool(operators & _LOGIC and not by_outcome)
