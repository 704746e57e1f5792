"""Decisions that stand in a function's text and are none of its goals, such as a local class's."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from covanalyze.project.syntax import (
    children,
    descendants,
    field_text,
    node_at,
    parse,
    span_of_node,
    text_of,
)
from covanalyze.suite.results import FunctionReport, PassedOver, Table

_NESTED = {"class_definition", "lambda_expression", "class_body"}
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

    def completed(table: Table) -> Table:
        found = [*table.passed_over, *_passed_over(body, function, table.criterion)]
        return replace(table, passed_over=tuple(sorted(found, key=lambda one: one.span)))

    return replace(function, tables=tuple(map(completed, function.tables)))


def _passed_over(body: Node, function: FunctionReport, criterion: str) -> Iterator[PassedOver]:
    stack = [body]
    starts = [each.span.start for each in function.decisions]
    starts += [each.span.start for each in function.statements]
    while stack:
        node = stack.pop()
        analysed = node.type in _NESTED | _REPORTED and any(
            node.start_byte < start < node.end_byte for start in starts
        )
        if node.type in _REPORTED and not analysed:
            continue
        if node.type in _NESTED and not analysed:
            if any(_is_goal(each, criterion) for each in descendants(node)):
                shown = node.parent if node.type == "class_body" and node.parent else node
                yield PassedOver("nested", text_of(shown).partition("\n")[0], span_of_node(shown))
            continue
        if _chooses(node) and criterion not in ("statement", "boundary"):
            name = node.child_by_field_name("name") or node
            yield PassedOver("call", f"{text_of(name)}(…)", span_of_node(name))
            stack += children(node)[:1] if text_of(name) == "filter" else children(node)
        else:
            stack += children(node)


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
