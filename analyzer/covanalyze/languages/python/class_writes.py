"""Where a file assigns a class's attributes from outside its body."""

import ast
from collections.abc import Iterator
from typing import Any

from covanalyze.languages.python.scopes import (
    Definition,
    Scope,
    Variable,
    ancestors,
    parameters_of,
    parent,
    scope_of,
    variable_of,
)

_FAMILY = ("__class__", "__base__", "__bases__", "__mro__", "__subclasses__", "mro")
_SAME_ITEMS = ("list", "tuple", "sorted", "reversed", "enumerate", "zip", "values", "items", "get")


def _takes_class(function: Definition) -> bool:
    implicit = function.name in ("__new__", "__init_subclass__", "__class_getitem__")
    return implicit or any(
        getattr(each, "id", "") == "classmethod" for each in function.decorator_list
    )


def _arguments_for(parameter: ast.arg, function: Definition) -> Iterator[ast.expr]:
    """What the file's calls of a function of this name pass for it."""
    scope = scope_of(function)
    is_method = isinstance(scope.node, ast.ClassDef)
    if is_method:
        uses: Any = scope.module.attributes.get(scope.mangled(function.name), ())
    else:
        uses = getattr(scope.lookup(function.name), "uses", ())
    at = parameters_of(function.args).index(parameter)
    calls = {parent(use): use for use in uses}
    for call in (each for each, use in calls.items() if getattr(each, "func", None) is use):
        yield from call.args[max(at - is_method, 0) : at + 1]
        yield from (each.value for each in call.keywords if each.arg == parameter.arg)


def _is_bound_to_class(binding: Any, seen: set[Variable]) -> bool:
    if isinstance(binding, ast.ClassDef):
        return True
    if isinstance(binding, ast.arg):
        function = parent(parent(binding))
        if not isinstance(function, Definition):
            return False
        is_first = parameters_of(function.args)[0] is binding
        if is_first and isinstance(scope_of(function).node, ast.ClassDef):
            return _takes_class(function)
        declared = binding.annotation and ast.unparse(binding.annotation).partition("[")[0]
        return declared in ("type", "Type", "typing.Type") or any(
            _holds_class(each, seen) for each in _arguments_for(binding, function)
        )
    above = next(e for e in ancestors(binding) if not isinstance(e, ast.Tuple | ast.List))
    return _holds_class(getattr(above, "iter", None) or getattr(above, "value", None), seen)


def _holds_class(node: ast.AST | None, seen: set[Variable]) -> bool:
    """Whether its value may be a class, or a collection with one."""
    match node:
        case ast.Name() if (variable := variable_of(node)) and variable not in seen:
            seen.add(variable)
            return any(_is_bound_to_class(each, seen) for each in variable.bindings)
        case ast.Attribute(attr=name):
            return name in _FAMILY
        case ast.Call(ast.Name("type"), [_]):
            return True
        case ast.Call(ast.Name(name), parts) if name in _SAME_ITEMS:
            pass
        case ast.Call(ast.Attribute(owner, name)):
            return name in _FAMILY or (name in _SAME_ITEMS and _holds_class(owner, seen))
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) | ast.Dict(values=parts):
            pass
        case ast.BoolOp(values=parts):
            pass
        case ast.IfExp(_, yes, no):
            parts = [yes, no]
        case ast.Subscript(inner) | ast.Starred(inner):
            parts = [inner]
        case _:
            return False
    return any(_holds_class(each, seen) for each in parts)


def _looks_like_class(scope: Scope, node: ast.expr) -> bool:
    match node:
        case ast.Name(owner):
            return owner in ("cls", scope.node.name) or owner[0].isupper()
    return isinstance(node, ast.Attribute) and bool(node.attr == scope.node.name)


def assignments(scope: Scope, name: str) -> list[ast.Attribute]:
    """Those that may assign this attribute through the class."""
    found = scope.module.attributes.get(scope.mangled(name), ())
    return [
        each
        for each in found
        if not isinstance(each.ctx, ast.Load)
        and (_looks_like_class(scope, each.value) or _holds_class(each.value, set()))
    ]


def replaced_names(scope: Scope) -> set[str]:
    """For a class, the attributes that the module assigns through it."""
    if not isinstance(scope.node, ast.ClassDef):
        return set()
    return {name for name in scope.variables if assignments(scope, name)}


def is_set_by_name(scope: Scope, name: str) -> bool:
    """Whether a call of `setattr` may assign this attribute of the class."""
    module = scope.module
    if not isinstance(scope.node, ast.ClassDef) or b"setattr(" not in module.data:
        return False
    if "setattrs" not in vars(module):
        calls = (each for each in ast.walk(module.tree) if isinstance(each, ast.Call))
        vars(module)["setattrs"] = [
            each for each in calls if getattr(each.func, "id", "") == "setattr" and each.args[1:]
        ]
    return any(
        (not isinstance(call.args[1], ast.Constant) or call.args[1].value == name)
        and _may_be(scope, call.args[0])
        for call in vars(module)["setattrs"]
    )


def _may_be(scope: Scope, owner: ast.expr) -> bool:
    """Whether it may be this very class."""
    bindings = getattr(variable_of(owner), "bindings", ())
    if any(isinstance(each, ast.ClassDef) for each in bindings):
        return scope.node in bindings
    inside = scope.node in ancestors(owner)
    return (inside and _looks_like_class(scope, owner)) or _holds_class(owner, set())


def is_added_later(scope: Scope, name: str) -> bool:
    """Whether a class may get this attribute from outside its body."""
    return bool(assignments(scope, name)) or is_set_by_name(scope, name)
