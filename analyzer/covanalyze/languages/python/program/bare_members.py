"""Getters and constructors that do too little to be worth a test."""

import ast

from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def

_EMPTY = ("list", "dict", "set", "tuple", "frozenset")
_HOOKS = ("__getattribute__", "__getattr__", "__setattr__")


def is_bare(function: Def) -> bool:
    """Whether it only returns a field, or is a constructor that only assigns its parameters and
    constants to fields."""
    owner = function.owner
    if owner is None or function.wrappers or function.is_async or function.is_cached:
        return False
    if function.kind not in ("method", "property") or any(map(owner.method, _HOOKS)):
        return False
    body = [each for each in function.node.body if not _does_nothing(each)]
    if function.is_initializer:
        return all(_only_assigns(each, function, owner) for each in body)
    match body:
        case [ast.Return(ast.expr() as value)] if len(function.plain) == 1:
            return _is_field(value, function, owner)
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    """`pass`, `...` or a docstring."""
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )


def _is_field(node: ast.expr, function: Def, owner: UserClass) -> bool:
    match node:
        case ast.Attribute(ast.Name(function.receiver), name):
            return not (owner.method(name) or owner.has_property(name))
    return False


def _only_assigns(statement: ast.stmt, function: Def, owner: UserClass) -> bool:
    match statement:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            is_parameter = isinstance(value, ast.Name) and value.id in function.locals_in
            is_plain = is_parameter or _is_constant(value, function)
            return is_plain and _is_field(target, function, owner)
    return False


def _is_constant(node: ast.expr, function: Def) -> bool:
    """A literal, an empty collection, or a name in capitals such as `Status.OPEN`."""
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return True
        case ast.Call(callee, [], []):
            return names.dotted(callee) in _EMPTY
        case ast.Name(name) | ast.Attribute(_, name):
            while isinstance(node, ast.Attribute):
                node = node.value
            is_global = isinstance(node, ast.Name) and node.id not in function.locals_in
            return is_global and name.isupper()
    return False
