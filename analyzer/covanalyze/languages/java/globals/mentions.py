"""What a mention of a variable does with it, judged from the syntax around the name."""

import re
from collections.abc import Iterator

from covanalyze.languages.java.program.functions import Lowered
from covanalyze.languages.java.syntax.tree import METHODS, Syntax

WRITERS = re.compile(
    r"(add|put|remove|retain|set|compute|replace|offer|poll|getAnd|append|insert|delete)\w*"
    r"|\w+AndGet|\w+AndSet|clear|merge|push|pop|sort|reverse|increment|decrement|flip"
)
_WRITING_CALLS = re.compile(
    r"(Arrays\.(fill|sort|setAll)|Collections\.(addAll|copy|fill|reverse|rotate|shuffle|sort|swap))\("
)
# Methods of the JDK that change nothing, and give nothing that their receiver holds.
_QUERIES = re.compile(
    r"size|length|isEmpty|isPresent|contains(Key|Value|All)?|(lastI|i)ndexOf|charAt|substring"
    r"|cardinality|(int|long|double)Value|equals|hashCode|toString"
)
# Those that give one of its elements, and those that give a view or a copy of it.
_ELEMENTS = re.compile(r"get(OrDefault|First|Last)?|peek|first|last")
_VIEWS = re.compile(r"keySet|values|subList")
_READING_CALLS = re.compile(
    r"Arrays\.(binarySearch|(deepE|e)quals|(deepH|h)ashCode|(deepT|t)oString)"
    r"|String\.(valueOf|join)|new String"
)
_COPYING_CALLS = re.compile(
    r"System\.arraycopy|(Arrays|List|Set|Map)\.copyOf(Range)?"
    r"|new (ArrayList|LinkedList|ArrayDeque|(Linked)?Hash(Set|Map)|Tree(Set|Map))(<[^()]*>)?"
)
# How many variables and parameters a value is followed through.
_HOPS = 4


def _expression(name: Syntax) -> tuple[Syntax, Syntax]:
    """The name with its qualifier and parentheses, and what stands around that."""
    node, parent = name, name.parent
    while parent and (
        parent.kind == "parenthesized_expression"
        or (parent.kind == "field_access" and parent["field"].start == node.start)
    ):
        node, parent = parent, parent.parent
    assert parent is not None
    return node, parent


def is_assigned(name: Syntax) -> bool:
    node, parent = _expression(name)
    if parent.kind == "assignment_expression":
        return parent.start == node.start
    while parent.kind in ("unary_expression", "cast_expression") and parent.parent:
        parent = parent.parent  # the grammar reads `-n++` as `(-n)++`
    return parent.kind == "update_expression"


def seems_changed(name: Syntax) -> bool:
    """Whether its array or collection seems to be changed. This is a hint for rows, and no more."""
    node, parent = _expression(name)
    if parent.kind == "array_access" and parent.start == node.start:
        return is_assigned(parent) or seems_changed(parent)
    if parent.kind == "method_invocation" and parent.start == node.start:
        return bool(WRITERS.fullmatch(parent["name"].text))
    leads = parent.kind == "argument_list" and parent.children[0].start == node.start
    return bool(leads and parent.parent and _WRITING_CALLS.match(parent.parent.shown))


def within(node: Syntax, name: str) -> Iterator[Syntax]:
    """The uses of variables of this name. A declaration, or the name of a method, is none."""
    for each in node.descendants("identifier"):
        declared = each.text == name and each.parent and each.parent.get("name")
        if each.text == name and not (declared and declared.start == each.start):
            yield each


def is_of_another_object(name: Syntax) -> bool:
    """Whether it is `other.name`, and neither `name` nor `this.name`."""
    node, _ = _expression(name)
    return node.bare.kind == "field_access" and node.bare["object"].kind != "this"


def is_only_read(name: Syntax, depth: int, function: Lowered, hops: int = _HOPS) -> bool:
    """Whether this use, in this function, is one of those that surely leave an array or a library
    object as it is, and with it those that it holds down to this `depth`."""
    node, parent = _expression(name)
    if depth == 0 or parent.kind == "binary_expression":
        return True
    leads = parent.start == node.start
    if parent.kind == "array_access" and leads:
        return not is_assigned(parent) and is_only_read(parent, depth - 1, function, hops)
    if parent.kind == "field_access":
        return parent["field"].text == "length"
    if parent.kind == "assignment_expression":
        return leads
    if parent.kind == "method_invocation" and leads:
        method = parent["name"].text
        if _ELEMENTS.fullmatch(method) or _VIEWS.fullmatch(method):
            return is_only_read(parent, depth - bool(_ELEMENTS.fullmatch(method)), function, hops)
        return bool(_QUERIES.fullmatch(method)) or (method == "clone" and depth == 1)
    if parent.kind == "enhanced_for_statement":
        return _stays_unchanged(parent, parent["name"].text, depth - 1, function, hops)
    if parent.kind == "variable_declarator" and (declaration := parent.parent):
        scope = declaration.kind == "local_variable_declaration" and declaration.parent
        return bool(scope and _stays_unchanged(scope, parent["name"].text, depth, function, hops))
    if parent.kind == "argument_list" and parent.parent:
        at = [each.start for each in parent.children].index(node.start)
        return _call_only_reads(parent.parent, at, depth, function, hops)
    return False


def _stays_unchanged(
    scope: Syntax, variable: str, depth: int, function: Lowered, hops: int
) -> bool:
    uses = within(scope, variable)
    return hops > 0 and all(is_only_read(each, depth, function, hops - 1) for each in uses)


def _call_only_reads(call: Syntax, at: int, depth: int, function: Lowered, hops: int) -> bool:
    """For the argument at this position. A method that can be overridden is not trusted."""
    name, uses = call.get("name"), function.uses
    named = [
        (callee, node)
        for callee in (*uses.calls, *uses.virtual_calls)
        for node in callee.nodes
        if name and node.kind in METHODS and node["name"].text == name.text
    ]
    if not named:
        head = call.source.text(call.start, call["arguments"].start).strip()
        copies = at == 0 and depth == 1 and _COPYING_CALLS.fullmatch(head)
        return bool(copies or _READING_CALLS.fullmatch(head))
    for callee, node in named:
        formals = node["parameters"].children
        if at >= len(formals) or callee in uses.virtual_calls or not node.get("body"):
            return False
        if formals[at].kind != "formal_parameter" or not _stays_unchanged(
            node["body"], formals[at]["name"].text, depth, callee, hops
        ):
            return False
    return True
