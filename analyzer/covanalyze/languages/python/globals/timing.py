"""When a piece of code runs: during its module's import, or later."""

import ast
from collections.abc import Iterable
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Scope,
    ancestors,
    is_called,
    is_main_guard,
    parent,
    scope_of,
)


def outermost_function(node: ast.AST) -> Any:
    scope, found = scope_of(node), None
    while scope.outer:
        found = scope.node if isinstance(scope.node, Definition | ast.Lambda) else found
        scope = scope.outer
    return found


def may_run_later(node: ast.AST) -> bool:
    """False for code that only an import runs: outside functions, or in a private set-up helper."""
    function = outermost_function(node)
    if function is None:
        return False
    scope = scope_of(function)
    if isinstance(function, ast.Lambda) or scope.outer or not function.name.startswith("_"):
        return True
    uses = scope.variables[function.name].uses
    calls = [use for use in uses if is_called(use)]
    decorations = [use for use in uses if use in getattr(parent(use), "decorator_list", ())]
    if not uses or len(calls) + len(decorations) < len(uses):
        return True
    return any(outermost_function(use) not in (None, function) for use in uses)


def statement_in(scope: Scope, node: ast.AST) -> ast.stmt | None:
    """The statement of the scope's own body that holds the node."""
    line: list[Any] = [node, *ancestors(node)]
    return next((each for each in line if parent(each) is scope.node), None)


def runs_on_subclassing(node: ast.AST) -> bool:
    return getattr(outermost_function(node), "name", "") == "__init_subclass__"


def triggers(scope: Scope, node: ast.AST, seen: set[ast.AST]) -> Iterable[ast.stmt]:
    """The statements of the scope's body that may run this node."""
    function = outermost_function(node)
    if function is None:
        statement = statement_in(scope, node) or statement_in(scope.top, node)
        return [statement] if statement and not is_main_guard(statement) else []
    owner: Any = statement_in(scope.top, function)
    variable = scope.top.variables.get(
        getattr(owner, "name", None) or getattr(function, "name", "")
    )
    if variable is None or owner in seen:
        return []
    seen.add(owner)
    calls: list[ast.AST] = [use for use in variable.uses if may_call(use)]
    if runs_on_subclassing(node):
        calls += [use for use in variable.uses if use in getattr(parent(use), "bases", ())]
    elif owner is function and len(calls) < len(variable.uses):  # it is stored, as a callback is
        calls += module_of(scope).indirect_calls
    return [statement for use in calls for statement in triggers(scope, use, seen)]


def runs_on_import(node: ast.AST) -> bool:
    return any(triggers(scope_of(node).top, node, set()))


def runs_after(node: ast.AST, earlier: ast.AST) -> bool:
    """Whether importing their module may run `node` once it has run `earlier`."""
    scope = scope_of(node).top
    first = min((each.lineno for each in triggers(scope, earlier, set())), default=0)
    return any(each.lineno >= first for each in triggers(scope, node, set()))


def may_call(use: ast.AST) -> bool:
    """Whether this use of a function may call it at once, as `f()`, `@f` and `map(f, x)` may."""
    above = parent(use)
    if isinstance(above, ast.Attribute):
        return may_call(above)
    if isinstance(above, ast.Call) and use in above.args[:1]:
        callee = names.dotted(above.func)
        is_called = callee == "functools.partial" and may_call(above)
        return is_called or callee in library.effects.CALLING_NOW
    return getattr(above, "func", None) is use or use in getattr(above, "decorator_list", ())


def entry_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The names of the functions, methods and classes whose call may run one of these nodes."""
    found: set[str] = set()
    pending = list(nodes)
    while pending:
        function = outermost_function(pending.pop())
        if not isinstance(function, Definition):
            continue
        scope = scope_of(function)
        special = scope.outer and function.name.startswith("__")
        name = scope.node.name if special else function.name
        if name not in found:
            found.add(name)
            pending += module_of(scope).attributes.get(name, ())
            pending += getattr(scope.top.variables.get(name), "uses", ())
    return found
