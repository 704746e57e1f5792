"""A variable's value after import, from running just the statements that give it that value."""

import ast
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import import_run, variables
from covanalyze.languages.python.globals.import_run import ImportedValue
from covanalyze.languages.python.globals.timing import (
    may_call,
    outermost_function,
    runs_on_subclassing,
    statement_in,
    triggers,
)
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.bindings import live_bindings
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.types import CELL
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    ancestors,
    bound_name,
    is_linked,
    parent,
    scope_of,
    statement_of,
    variable_of,
)
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import UNBOUND, Value


def _is_left_out(node: ast.AST) -> bool:
    is_in_branch = isinstance(node, ast.stmt) and not isinstance(parent(node), ast.Module)
    return is_in_branch and optional_imports.is_skipped(node)


def _mentioned(statement: ast.stmt) -> Iterable[tuple[Variable, bool]]:
    """The variables that a statement may use, also through the module's functions.

    Each comes with whether it is the target of a `for` there, which gives it its value.
    """
    pending: list[Any] = [statement]
    seen: set[Variable] = set()
    while pending:
        node = pending.pop()
        if type(node) is ast.Constant or _is_left_out(node):
            continue
        name = bound_name(node)
        variable = scope_of(node).lookup(name) if name else variable_of(node)
        if variable and not variable.is_local and variable not in seen:
            seen.add(variable)
            loops = (each for each in ancestors(node) if isinstance(each, ast.For))
            yield variable, any(node in ast.walk(loop.target) for loop in loops)
            if not name and may_call(node):
                bodies = [each for each in variable.bindings if isinstance(each, Definition)]
                pending += [each for function in bodies for each in function.body]
        if isinstance(node, Definition | ast.ClassDef) and outermost_function(node) is None:
            pending += node.decorator_list
        else:
            pending += [each for each in ast.iter_child_nodes(node) if is_linked(each)][::-1]


class _Slice:
    """Some of an import's statements. Its value is a tuple of what they leave in `kept`."""

    def __init__(
        self, body: Sequence[ast.stmt], kept: Sequence["variables.GlobalVariable"]
    ) -> None:
        self.statements, self.kept = body, kept

    @cached_property
    def initializer(self) -> Function:
        return _Run(self)

    @cached_property
    def values(self) -> list[ImportedValue | None] | None:
        self.values = None  # the answer for statements that need their own result
        module = self.kept[0].module
        name = re.sub(r"\W", "_", f"{module.name}_{[*_slices(module).values()].index(self)}")
        return import_run.run(module.project.language, name, self.initializer)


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

        lowering, inner = program_of(kept[0].module).lowering, list[ir.Stmt]()
        for each in self._part.statements:
            inner += [ir.Op(partial(import_run.begin, each), (), 0), *lowering.statements([each])]
        return ir.Op(begin, (), 0), *inner, ir.Return(ir.Op(end, (), 0), 0)


@per_module
def _slices(module: Module) -> dict[Hashable, _Slice]:
    """Those made so far, by their statements and variables, so that each is run only once."""
    return {}


def binding_of(stored: "variables.GlobalVariable") -> Function:
    """Runs just the statement that first binds the variable, and gives a tuple of its value."""
    statement = statement_in(stored.scope, stored.variable.bindings[0])
    return _Slice([statement] if statement else [], [stored]).initializer


def _is_redefined_after(variable: Variable, statement: ast.stmt) -> bool:
    """Whether the statement sees an earlier definition than the one that the name denotes."""
    live = live_bindings(variable)
    earlier = (each for each in variable.bindings if each not in live)
    return bool(live and statement.lineno < live[0].lineno) and any(
        not isinstance(each, ast.Name) and each.lineno < statement.lineno for each in earlier
    )


def _holds_what_changes_after(
    stored: "variables.GlobalVariable", statement: ast.stmt, seen: set["variables.GlobalVariable"]
) -> bool:
    """Whether its value after import may not be the one that the statement sees."""
    seen.add(stored)
    own = (statement_of(each) for each in stored.variable.bindings)
    made_from = (it for each in own if isinstance(each, ast.Assign) for it, _ in _mentioned(each))
    for other in map(names.meaning, made_from):
        if isinstance(other, variables.GlobalVariable) and other not in seen:
            acting = (each.node for each in other.all_touches if each.may_act)
            later = (it for each in acting for it in triggers(stored.scope, each, set()))
            if other.scope is stored.scope and any(it.lineno > statement.lineno for it in later):
                return True
            if _holds_what_changes_after(other, statement, seen):
                return True
    return False


def _may_precede(binding: ast.AST, statement: ast.stmt) -> bool:
    """False for what binds or deletes a name only once the statement is over."""
    return outermost_function(binding) is not None or statement_of(binding).lineno <= (
        statement.end_lineno or 0
    )


def value_after(
    wanted: "variables.GlobalVariable", nodes: Sequence[ast.AST]
) -> ImportedValue | None:
    """The variable's value once the statements that run `nodes`, and those they need, have run."""
    scope = wanted.scope
    kept, statements = {wanted: None}, dict[ast.stmt, None]()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        for statement in triggers(scope, node, set()):
            if isinstance(statement, ast.ClassDef) and runs_on_subclassing(node):
                return None  # the evaluator does not call that as it makes a class
            if statement in statements:
                continue
            statements[statement] = None
            for variable, loops in _mentioned(statement):
                if _is_redefined_after(variable, statement):
                    return None
                other = names.meaning(variable)
                if (
                    not isinstance(other, variables.GlobalVariable)
                    or other.variable is not variable
                    or other is wanted
                ):
                    continue
                earlier = [each for each in other.assignments if _may_precede(each, statement)]
                if other in kept:
                    pending += [] if loops else earlier
                    continue
                changing = [each.node for each in other.all_touches if each.kind == "changed"]
                if other.handed_on and other.value_in_rows:
                    changing += other.followed
                here = any(statement in (each, *ancestors(each)) for each in other.assignments)
                outdated = _holds_what_changes_after(other, statement, set())
                if here or changing or outdated or len(other.assignments) > 1:
                    kept[other] = None
                    pending += [] if loops else [*earlier, *changing]
    if any(each.is_overwritten for each in kept if each is not wanted):
        return None
    ordered = tuple(sorted(statements, key=lambda each: (each.lineno, each.col_offset)))
    slices = _slices(wanted.module)
    part = slices.setdefault((ordered, frozenset(kept)), _Slice(ordered, list(kept)))
    found = part.values[part.kept.index(wanted)] if part.values else None
    return None if found is None or found.value is UNBOUND else found
