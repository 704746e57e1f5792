"""Python's syntax tree as the intermediate form.

Each class adds one layer: names and places, expressions, decisions, comprehensions, statements.
"""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.python.lowering.places import SOURCE
from covanalyze.languages.python.lowering.statements import Statements
from covanalyze.languages.python.scopes import scope_of

if TYPE_CHECKING:
    from covanalyze.languages.python.functions import Def

__all__ = ["SOURCE", "expression", "function_body", "statements", "test"]


def expression(node: ast.expr) -> ir.Expr:
    return Statements(scope_of(node).module).value(node)


def test(node: ast.expr) -> ir.Expr:
    """The expression's truth."""
    return Statements(scope_of(node).module).truth(node)


def statements(body: Sequence[ast.stmt]) -> ir.Body:
    return Statements(scope_of(body[0]).module).block(body) if body else ()


def function_body(function: "Def") -> ir.Body:
    """A generator's body gives the list of what it yields, and `__init__` gives its instance."""
    try:
        return Statements(function.module).function(function)
    except RecursionError:
        raise Unsupported("code that is nested too deeply", function.span.line) from None
