"""Telling from the source which expressions build a database query."""

import ast

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names
from covanalyze.languages.python.syntax.scopes import parent


def is_expression(node: ast.expr) -> bool:
    """Whether it is one, or a variable that holds one, as from `select(User).limit(5)`."""
    node = names.definition(node)
    is_called = False
    while isinstance(node, ast.Call | ast.Attribute):
        if isinstance(node, ast.Call):
            is_called, node = True, node.func
        else:
            node = node.value
        if is_called and names.dotted(node) in facts.EXPRESSIONS:
            return True
    return False


def _is_column(node: ast.expr) -> bool:
    if not isinstance(node, ast.Attribute):
        return is_expression(node) and isinstance(node, ast.Call)
    cls = names.class_named(node.value)
    if cls and cls.data_model:
        return cls.data_model.is_column(node.attr)
    columns = node.value
    return (
        isinstance(columns, ast.Attribute) and columns.attr == "c" and is_expression(columns.value)
    )


def _is_taken_as_clause(node: ast.AST) -> bool:
    """Whether it is an argument of `.where()` or the like, alone or joined by `&`, `|` and `~`."""
    above = parent(node)
    if isinstance(getattr(above, "op", None), ast.BitAnd | ast.BitOr | ast.Invert):
        return _is_taken_as_clause(above)
    if not isinstance(above, ast.Call) or node not in above.args:
        return False
    name = getattr(above.func, "attr", "") or names.dotted(above.func).partition(".")[2]
    return facts.OPERANDS.get(name) == "expressions" and name not in ("insert", "update", "delete")


def is_clause(node: ast.Compare) -> bool:
    """Whether it gives a part of a query, as `User.id == 7` does, rather than true or false."""
    if len(node.ops) > 1 or isinstance(node.ops[0], ast.In | ast.NotIn | ast.Is | ast.IsNot):
        return False
    if _is_column(node.left) or _is_column(node.comparators[0]):
        return True
    return isinstance(node.left, ast.Attribute) and _is_taken_as_clause(node)
