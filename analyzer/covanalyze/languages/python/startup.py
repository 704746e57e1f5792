"""Following just those statements of a module or a class body that give a variable its value."""

import ast
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Global
from covanalyze.languages.python import library, lowering, names, variables
from covanalyze.languages.python.scopes import (
    Definition,
    Scope,
    Variable,
    ancestors,
    bound_name,
    is_main_guard,
    parent,
    scope_of,
    statement_of,
    variable_of,
)
from covanalyze.languages.python.values import CELL
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import UNBOUND, Tuple, Value


def _outermost_function(node: ast.AST) -> Any:
    scope, found = scope_of(node), None
    while scope.outer:
        found = scope.node if isinstance(scope.node, Definition | ast.Lambda) else found
        scope = scope.outer
    return found


def may_run_later(node: ast.AST) -> bool:
    """False for code that only an import runs: outside functions, or in a private set-up helper."""
    function = _outermost_function(node)
    if function is None:
        return False
    scope = scope_of(function)
    if isinstance(function, ast.Lambda) or scope.outer or not function.name.startswith("_"):
        return True
    uses = scope.variables[function.name].uses
    calls = [use for use in uses if getattr(parent(use), "func", None) is use]
    decorations = [use for use in uses if use in getattr(parent(use), "decorator_list", ())]
    if not uses or len(calls) + len(decorations) < len(uses):
        return True
    return any(_outermost_function(use) not in (None, function) for use in uses)


def _statement_in(scope: Scope, node: ast.AST) -> ast.stmt | None:
    line: list[Any] = [node, *ancestors(node)]
    return next((each for each in line if parent(each) is scope.node), None)


def _runs_on_subclassing(node: ast.AST) -> bool:
    return getattr(_outermost_function(node), "name", "") == "__init_subclass__"


def _triggers(scope: Scope, node: ast.AST, seen: set[ast.AST]) -> Iterable[ast.stmt]:
    """The statements of the scope's body that may run this node."""
    function = _outermost_function(node)
    if function is None:
        statement = _statement_in(scope, node) or _statement_in(scope.module.scope, node)
        return [statement] if statement and not is_main_guard(statement) else []
    owner: Any = _statement_in(scope.module.scope, function)
    variable = scope.module.scope.variables.get(
        getattr(owner, "name", None) or getattr(function, "name", "")
    )
    if variable is None or owner in seen:
        return []
    seen.add(owner)
    calls: list[ast.AST] = [use for use in variable.uses if _may_call(use)]
    if _runs_on_subclassing(node):
        calls += [use for use in variable.uses if use in getattr(parent(use), "bases", ())]
    elif owner is function and len(calls) < len(variable.uses):  # it is kept, as a hook is
        calls += scope.module.calls_of_hooks
    return [statement for use in calls for statement in _triggers(scope, use, seen)]


def runs_on_import(node: ast.AST) -> bool:
    return any(_triggers(scope_of(node).module.scope, node, set()))


def runs_after(node: ast.AST, earlier: ast.AST) -> bool:
    """Whether importing their module may run `node` once it has run `earlier`."""
    scope = scope_of(node).module.scope
    first = min((each.lineno for each in _triggers(scope, earlier, set())), default=0)
    return any(each.lineno >= first for each in _triggers(scope, node, set()))


def _may_call(use: ast.AST) -> bool:
    above = parent(use)
    if isinstance(above, ast.Attribute):
        return _may_call(above)
    if isinstance(above, ast.Call) and use in above.args[:1]:
        callee = names.dotted(above.func)
        is_called = callee == "functools.partial" and _may_call(above)
        return is_called or callee in library.effects.CALLING_NOW
    return getattr(above, "func", None) is use or use in getattr(above, "decorator_list", ())


def _mentioned(statement: ast.stmt) -> Iterable[tuple[Variable, bool]]:
    """The variables that a statement may use, also through the module's functions, each with
    whether the statement is a loop that brings it its value."""
    pending: list[Any] = [statement]
    seen: set[Variable] = set()
    while pending:
        node = pending.pop()
        if type(node) is ast.Constant:
            continue
        name = bound_name(node)
        variable = scope_of(node).lookup(name) if name else variable_of(node)
        if variable and not variable.is_local and variable not in seen:
            seen.add(variable)
            loops = (each for each in ancestors(node) if isinstance(each, ast.For))
            yield variable, any(node in ast.walk(loop.target) for loop in loops)
            if not name and _may_call(node):
                bodies = [each for each in variable.bindings if isinstance(each, Definition)]
                pending += [each for function in bodies for each in function.body]
        if isinstance(node, Definition | ast.ClassDef) and _outermost_function(node) is None:
            pending += node.decorator_list
        else:
            pending += [each for each in ast.iter_child_nodes(node) if "scope" in vars(each)][::-1]


class _Slice(Global):
    """Its value is a tuple of the values of `kept`."""

    name = "import"

    def __init__(self, body: Sequence[ast.stmt], kept: Sequence["variables.Stored"]) -> None:
        self.statements, self.kept = body, kept

    @cached_property
    def initializer(self) -> Function:
        return _Run(self)


class _Run(Function):
    name = "import"

    def __init__(self, part: _Slice) -> None:
        self._part = part

    @cached_property
    def body(self) -> ir.Body:
        kept = self._part.kept

        def begin(m: Machine) -> None:
            holder = m.allocate(CELL, Fields({}))
            m.variables.update({each.during_import: holder for each in kept})

        def end(m: Machine) -> Value:
            held = [m.field(m.variables[each.during_import], each.name) for each in kept]
            return library.new_tuple(m, *held)

        inner = lowering.statements(self._part.statements)
        return ir.Op(begin, (), 0), *inner, ir.Return(ir.Op(end, (), 0), 0)


def binding_of(stored: "variables.Stored") -> Function:
    """Runs just the statement that first binds the variable, and gives a tuple of its value."""
    statement = _statement_in(stored.scope, stored.variable.bindings[0])
    return _Slice([statement] if statement else [], [stored]).initializer


def _is_redefined_after(variable: Variable, statement: ast.stmt) -> bool:
    """Whether the statement sees an earlier definition than the one that the name denotes."""
    live = names.live_bindings(variable)
    earlier = (each for each in variable.bindings if each not in live)
    return bool(live and statement.lineno < live[0].lineno) and any(
        not isinstance(each, ast.Name) and each.lineno < statement.lineno for each in earlier
    )


def entry_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Of the functions, methods and classes whose call may run one of these nodes."""
    found: set[str] = set()
    pending = list(nodes)
    while pending:
        function = _outermost_function(pending.pop())
        if not isinstance(function, Definition):
            continue
        scope = scope_of(function)
        special = scope.outer and function.name.startswith("__")
        name = scope.node.name if special else function.name
        if name not in found:
            found.add(name)
            pending += scope.module.attributes.get(name, ())
            pending += getattr(scope.module.scope.variables.get(name), "uses", ())
    return found


def _holds_what_changes_after(
    stored: "variables.Stored", statement: ast.stmt, seen: set["variables.Stored"]
) -> bool:
    """Whether its value after import may not be the one that the statement sees."""
    seen.add(stored)
    own = (statement_of(each) for each in stored.variable.bindings)
    made_from = (it for each in own if isinstance(each, ast.Assign) for it, _ in _mentioned(each))
    for other in map(names.meaning, made_from):
        if isinstance(other, variables.Stored) and other not in seen:
            acting = (each.node for each in other.all_touches if each.may_act)
            later = (it for each in acting for it in _triggers(stored.scope, each, set()))
            if other.scope is stored.scope and any(it.lineno > statement.lineno for it in later):
                return True
            if _holds_what_changes_after(other, statement, seen):
                return True
    return False


def value_after(m: Machine, wanted: "variables.Stored", nodes: Sequence[ast.AST]) -> Value | None:
    """The variable's value once the statements that run `nodes`, and those they need, have run."""
    scope = wanted.scope
    kept, statements = {wanted: None}, dict[ast.stmt, None]()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        for statement in _triggers(scope, node, set()):
            if isinstance(statement, ast.ClassDef) and _runs_on_subclassing(node):
                return None  # the evaluator does not call that as it makes a class
            if statement in statements:
                continue
            statements[statement] = None
            for variable, loops in _mentioned(statement):
                if _is_redefined_after(variable, statement):
                    return None
                other = names.meaning(variable)
                if (
                    not isinstance(other, variables.Stored)
                    or other.variable is not variable
                    or other in kept
                ):
                    continue
                changing = [each.node for each in other.all_touches if each.kind == "changed"]
                if other.handed_on and other.imported_value is not None:
                    changing += other.followed
                here = any(statement in (each, *ancestors(each)) for each in other.assignments)
                outdated = _holds_what_changes_after(other, statement, set())
                if here or changing or outdated or len(other.assignments) > 1:
                    kept[other] = None
                    pending += [] if loops else [*other.assignments, *changing]
    if any(each.is_overwritten for each in kept if each is not wanted):
        return None
    ordered = tuple(sorted(statements, key=lambda each: (each.lineno, each.col_offset)))
    slices: dict[Any, _Slice] = vars(scope.module).setdefault("slices", {})
    part = slices.setdefault((ordered, frozenset(kept)), _Slice(ordered, list(kept)))
    values = outside.initial_value(m, part)
    held = values.items.slots if isinstance(values, Tuple) else ()
    value = held[part.kept.index(wanted)] if held else None
    return None if value is UNBOUND else value
