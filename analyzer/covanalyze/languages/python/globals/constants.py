"""What a proof may assume of a module's or a class's variable: nothing, without positive evidence.

A variable is a constant if all of this is shown:

- One statement binds it, and gives it the same value on every machine.
- That value is deeply immutable. A list, a dictionary or an ordinary object never is.
- The index of the project is complete, and has no store to an attribute of that name.
- Neither its module or class nor one around it is used as a value, so no store of a computed name
  can reach it.
"""

import ast
from collections.abc import Iterable
from functools import partial

from covanalyze.ir.program import Function
from covanalyze.languages.common.constants import is_deeply_immutable
from covanalyze.languages.python.library.kinds import Range
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.syntax.scopes import Scope, Variable, ancestors
from covanalyze.symbolic.cells import Entries
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.values import UNBOUND, Opaque, Ref, Str, Union, Unmodelled, Value

_STEPS = 100_000
# Rows treat instances of these as values, but they have attributes that can be assigned.
_ASSIGNABLE = ("calendar.Calendar", "calendar.TextCalendar", "gettext.", "string.Template")


def _is_held(module: Module, name: str) -> bool:
    return name in module.stores.held or any(
        module.index.is_held(each, module.path) for each in module.index.names_for(name)
    )


def _hands_out_members(module: Module, name: str) -> bool:
    return name in module.stores.held | module.stores.searched or any(
        module.index.hands_out_members(each, module.path) for each in module.index.names_for(name)
    )


def is_open_to_computed_names(scope: Scope) -> bool:
    """Whether something like `setattr(target, key, value)` could reach this module or class."""
    module, is_class = module_of(scope), isinstance(scope.node, ast.ClassDef)
    around = module.name.split(".")[: None if is_class else -1]
    if any(_hands_out_members(module, each) for each in around):
        return True
    if module.index.may_be_held_unnamed(module.name):
        return True
    if not is_class:
        return bool(module.stores.own_namespace or _is_held(module, module.name.rpartition(".")[2]))
    return (
        bool(module.stores.class_stores)
        or any(scope.node in ancestors(each) for each in module.stores.own_namespace)
        or module.index.sets_any_class
        or _is_held(module, scope.node.name)
    )


def is_never_stored(variable: Variable) -> bool:
    """Whether only its own bindings ever assign it."""
    scope, module = variable.scope, module_of(variable.scope)
    if module.index.gap:
        return False
    names = {variable.name, scope.mangled(variable.name)}
    names |= set() if scope.outer else {*module.index.names_for(variable.name)}
    stored = any(True for name in names for _ in module.stores_to(name))
    return not stored and not is_open_to_computed_names(scope)


def _is_frozen(value: Ref) -> bool:
    cls = value.type.cls
    if cls is None:
        return value.type.name.startswith("frozenset")
    if value.type.kind == "enum":
        return True
    if not isinstance(cls, UserClass) or not cls.is_frozen or not cls.is_exact:
        return False
    methods = (cls.method(name) for each in cls.lineage for name in each.variables)
    if any(each and each.kind == "cached" for each in methods):
        return False
    return not cls.is_forced_open


def _is_known(value: Value) -> bool:
    if isinstance(value, Opaque | Union) or value is UNBOUND:
        return False
    if isinstance(value, Range):
        return not any(isinstance(end, Node) for end in (value.start, value.stop, value.step))
    if isinstance(value, Str):
        return value.text is not None
    return not isinstance(getattr(value, "term", None), Node)


def _parts_if_immutable(m: Machine, value: Value) -> Iterable[Value] | None:
    if not _is_known(value) or value.type.name.startswith(_ASSIGNABLE):
        return None
    if isinstance(value, Ref) and value.type.kind == "enum" and value.shared:
        return ()  # a constant already, whose fields are judged where they are read
    if isinstance(value, Ref) and not _is_frozen(value):
        return None
    cell = m.state.cell(value) if isinstance(value, Ref) else getattr(value, "items", None)
    size = cell.size if isinstance(cell, Entries) else getattr(cell, "length", 0)
    if getattr(cell, "rest", None) is not None or isinstance(size, Node):
        return None
    return (cell or value).parts()


def gives_fixed_value(module: Module, initializer: Function) -> bool:
    """Whether its result is deeply immutable, and the same on every import.

    It is run as a proof runs. Whatever depends on the platform, on a variable that is no constant
    or on a call that cannot be followed then comes out unknown.
    """
    m = Interpreter(module.project.language, "prove", Limits(steps=_STEPS))
    try:
        value = m.call(initializer, ())
    except (PathEnded, Exhausted, Unmodelled):
        return False
    return m.trace.gap is None and is_deeply_immutable(value, partial(_parts_if_immutable, m))
