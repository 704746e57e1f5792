"""Which nested functions are handed out: returned, or registered by a decorator.

A test reaches such a closure through the function around it, and then calls it. So it is reported
on its own, and its decisions are no goals of that function.
"""

import ast
from typing import Any, NamedTuple

from covanalyze.ir.types import Type
from covanalyze.languages.python.library.kinds import Named
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.syntax.scopes import Definition, parent, scope_of, variable_of

# The type of a result that is such a closure.
CLOSURE = Type("code", "closure")
# Each gives back its argument at this position.
_PASSING_ON = {"typing.cast": 1, "functools.update_wrapper": 0}


class Way(NamedTuple):
    """How a closure is handed out. It is given to the decorator `registrar`, or else returned:
    alone, or at `position` in a tuple."""

    registrar: ast.expr | None = None
    position: int | None = None


def _returned(node: Any) -> Way | None:
    """How the function in which it stands returns this expression's value, if it does."""
    above = parent(node)
    match above:
        case ast.Return():
            return Way()
        case ast.Tuple(items) if isinstance(parent(above), ast.Return):
            plain = not any(isinstance(each, ast.Starred) for each in items)
            return Way(position=items.index(node)) if plain else None
        case ast.IfExp(test) if node is not test:
            return _returned(above)
        case ast.Call(func, args) if node in args:
            wraps = isinstance(func, ast.Call) and names.dotted(func.func) == "functools.wraps"
            if args.index(node) == (0 if wraps else _PASSING_ON.get(names.dotted(func))):
                return _returned(above)
    return None


def _may_register(decorator: ast.expr) -> bool:
    """Whether a row may have a mock for it: it is no code of the project's or the library's."""
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    known, variable = names.static(called), variable_of(called)
    if variable and any(isinstance(each, Definition) for each in variable.bindings):
        return False
    return not isinstance(known, Closure | ClassValue | Named)


def way_out(function: Def) -> Way | None:
    node, around = function.node, scope_of(function.node)
    if not isinstance(around.node, Definition) or isinstance(node, ast.GeneratorExp):
        return None
    holder = functions.defined_by(around.node)
    is_nested = not isinstance(scope_of(holder.node).node, ast.Module | ast.ClassDef)
    if holder.is_generator or (is_nested and not way_out(holder)):
        return None
    if isinstance(node, ast.Lambda):
        return None if function.is_generator else _returned(node)
    if registrars := [each for each in function.wrappers if _may_register(each)]:
        return Way(registrars[-1])
    variable = around.lookup(node.name)
    uses = [use for use in (variable.uses if variable else ()) if scope_of(use) is around]
    return next(filter(None, map(_returned, uses)), None)


def handed_out_by(function: Def) -> list[tuple[Def, Way]]:
    nested = (each for each in function.scope.nodes if isinstance(each, Definition | ast.Lambda))
    return [(each, way) for each in map(functions.defined_by, nested) if (way := way_out(each))]
