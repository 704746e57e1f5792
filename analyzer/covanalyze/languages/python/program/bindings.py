"""Which of the statements that bind a module's or a class's variable are in force after import."""

import ast
from typing import Any

from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Scope,
    Variable,
    ancestors,
    is_main_guard,
    parent,
    scope_of,
    steps_up,
)


def under_main_guard(node: ast.AST) -> bool:
    return any(is_main_guard(above) for above in ancestors(node))


def is_only_for_typing(variable: Variable) -> bool:
    """Whether all its bindings stand under `if TYPE_CHECKING`."""

    def is_guarded(node: ast.AST) -> bool:
        return any(
            isinstance(above, ast.If)
            and inner in above.body
            and ast.unparse(above.test).rpartition(".")[2] == "TYPE_CHECKING"
            for inner, above in steps_up(node)
        )

    return bool(variable.bindings) and all(map(is_guarded, variable.bindings))


def _is_skipped_deletion(node: ast.AST) -> bool:
    """Even a proof may leave it out: where it does run, the name's users only fail."""
    return isinstance(getattr(node, "ctx", None), ast.Del) and optional_imports.is_skipped(node)


def live_bindings(variable: Variable) -> list[Any]:
    """The bindings that an import of the module can leave in force."""
    live = [
        each
        for each in variable.bindings
        if not under_main_guard(each) and not _is_skipped_deletion(each)
    ]
    body = variable.scope.node
    settled = [
        index
        for index, each in enumerate(live)
        if isinstance(each, Definition | ast.ClassDef) and parent(each) is body
    ]
    rebound = any(scope_of(each) is not variable.scope for each in live)
    return live[settled[-1] :] if settled and not rebound else live


def has_placeholder(variable: Variable) -> bool:
    """Whether it is assigned before it is defined, as `Base = None` above `class Base`."""
    live = live_bindings(variable)
    earlier = (each for each in variable.bindings if each not in live)
    return any(isinstance(each, ast.Name) and not under_main_guard(each) for each in earlier)


def owner_name(scope: Scope) -> str:
    """The last name of the class or the module, by which a store would reach its variables."""
    return getattr(scope.node, "name", module_of(scope).name.rpartition(".")[2])


def stores_through_module(variable: Variable) -> list[Any]:
    """The stores such as `globals()["name"] = 1` or `this.name = 1` in the module's own file."""
    stores, own = module_of(variable.scope).stores, owner_name(variable.scope)
    found = () if variable.scope.outer else stores.by_name.get(variable.name, ())
    held = stores.own_namespace or own in stores.held
    return [
        each.node
        for each in found
        if each.target == "other" and (held or each.owner in ("globals", own))
    ]
