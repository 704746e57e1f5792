"""What a mention of a variable does with it, judged from the syntax around the name."""

import re

from covanalyze.languages.java.syntax import Syntax

_WRITERS = re.compile(
    r"(add|put|remove|retain|set|compute|replace|offer|poll|getAnd|append|insert|delete)\w*"
    r"|\w+AndGet|\w+AndSet|clear|merge|push|pop|sort|reverse|increment|decrement|flip"
)
_WRITING_CALLS = re.compile(
    r"(Arrays\.(fill|sort|setAll)|Collections\.(addAll|copy|fill|reverse|rotate|shuffle|sort|swap))\("
)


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
        return bool(_WRITERS.fullmatch(parent["name"].text))
    leads = parent.kind == "argument_list" and parent.children[0].start == node.start
    return bool(leads and parent.parent and _WRITING_CALLS.match(parent.parent.shown))
