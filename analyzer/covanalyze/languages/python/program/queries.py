"""Telling from the source which expressions build a database query, and what it gives."""

import ast
from typing import NamedTuple

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.syntax.scopes import parent, variable_of
from covanalyze.languages.python.syntax.words import words

_LONGEST_CHAIN = 12
# Calls whose first argument is the model, or else a statement.
_NAMING = words("get get_object_or_404 get_one get_or_404 query select")
_RUNNING = words("exec execute scalar scalars")
# After these, the results are no instances, or have more than the model's fields.
_RESHAPING = words("add_columns annotate mappings values values_list with_entities")
_ONE = words(
    "aget create earliest first_or_404 get get_object_or_404 get_one get_or_404 latest one "
    "scalar_one"
)
_ONE_OR_NONE = words("afirst first last one_or_none scalar scalar_one_or_none")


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


class Fetched(NamedTuple):
    """What a query gives: one instance of `cls`, or a list. With `may_fail`, it may be None."""

    cls: UserClass
    is_list: bool = False
    may_fail: bool = False


def _assigned(node: ast.expr) -> ast.expr:
    """What a local variable is first assigned, and what an `await` waits for."""
    variable = variable_of(node)
    if variable and variable.is_local and variable.bindings:
        statement = parent(variable.bindings[0])
        node = statement.value if isinstance(statement, ast.Assign) else node
    return node.value if isinstance(node, ast.Await) else node


def _model(node: ast.AST | None) -> UserClass | None:
    cls = names.class_named(node)
    return cls if cls and cls.data_model else None


def _source(node: ast.expr) -> tuple[UserClass | None, list[str]]:
    """The model that a chain of calls asks for, and the methods on the way, the last first."""
    steps: list[str] = []
    for _ in range(_LONGEST_CHAIN):
        node = _assigned(node)
        if isinstance(node, ast.Attribute) and node.attr in ("objects", "query"):
            return _model(node.value), steps
        if not isinstance(node, ast.Call):
            break
        steps.append(name := getattr(node.func, "attr", None) or getattr(node.func, "id", ""))
        first = node.args[0] if node.args else None
        is_sole = len(node.args) == 1 or name not in ("query", "select")
        if name in _NAMING and is_sole and (cls := _model(first)):
            return cls, steps
        if name in _RUNNING and first:
            node = first
        elif isinstance(node.func, ast.Attribute):
            node = node.func.value
        else:
            break
    return None, steps


def fetched_by(node: ast.AST) -> Fetched | None:
    """As from `Order.objects.get(pk=1)` or `session.scalars(select(Order)).all()`."""
    cls, steps = _source(node) if isinstance(node, ast.Call | ast.Await) else (None, [])
    if cls is None or not steps or any(each in _RESHAPING for each in steps):
        return None
    if "execute" in steps and not any(each.startswith("scalar") for each in steps):
        return None  # it gives tuples
    is_django = any("django" in base for base in cls.outside_bases)
    if steps[0] == "all" and not is_django:
        return Fetched(cls, is_list=True)
    may_fail = steps[0] in _ONE_OR_NONE or (steps[0] == "get" and not is_django)
    return Fetched(cls, may_fail=may_fail) if may_fail or steps[0] in _ONE else None
