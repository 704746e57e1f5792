"""What a function may call, judged from its syntax alone."""

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from covanalyze.languages.python import functions, library, names, startup, variables
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.scopes import (
    Definition,
    ancestors,
    parent,
    scope_of,
    statement_of,
    variable_of,
)
from covanalyze.languages.python.values import ClassValue, Closure, Foreign, ModuleValue
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.python import classes
    from covanalyze.languages.python.project import Module

_MOST_FUNCTIONS = 300


def _is_whole_name(node: ast.AST) -> bool:
    """Whether it is a name, or a dotted name that goes on no further as far as is settled."""
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return False
    above = parent(node)
    return not (isinstance(above, ast.Attribute) and names.static(above))


def methods_named(name: str, module: "Module") -> Iterator["functions.Def"]:
    """In the classes that the module defines or imports."""
    if "visible_classes" not in vars(module):
        named = (
            each for each in module.scope.variables.values() if each.name.lstrip("_")[:1].isupper()
        )
        meanings = map(names.meaning, named)
        vars(module)["visible_classes"] = [
            each.cls for each in meanings if isinstance(each, ClassValue)
        ]
    return (method for cls in vars(module)["visible_classes"] if (method := cls.method(name)))


def _mentioned(function: "functions.Def") -> Iterator["functions.Def"]:
    for node in function.scope.nodes:
        found = names.static(node) if _is_whole_name(node) else None
        if isinstance(node, Definition | ast.Lambda | ast.GeneratorExp):
            yield functions.defined_by(node)
        elif isinstance(found, Closure) and isinstance(found.function, functions.Def):
            yield found.function
        elif isinstance(node, ast.Call) and (callee := names.callee(node)):
            yield callee[0]
        elif isinstance(node, ast.Attribute):
            yield from methods_named(node.attr, function.module)


def callees(function: "functions.Def") -> list["functions.Def"]:
    """The function and those that it names, and so on."""
    found = [function]
    for each in found:
        if len(found) <= _MOST_FUNCTIONS:
            found += [callee for callee in dict.fromkeys(_mentioned(each)) if callee not in found]
    return found


def _patches(node: ast.AST) -> bool:
    """Whether it assigns an attribute of a module, a class or a function."""
    assigned = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
    return assigned and names.static(getattr(node, "value", None)) is not None


class _Survey:
    """Gathers all the code that a call could run, and gives up at anything that reaches outside."""

    def __init__(self) -> None:
        self.parts: dict[ast.AST, None] = {}
        self.pending: list[ast.AST] = []
        self.stored: dict[variables.Stored, None] = {}

    def add(self, *parts: ast.AST) -> None:
        self.pending += [each for each in parts if each not in self.parts]
        self.parts.update(dict.fromkeys(parts))

    def add_class(self, cls: "classes.UserClass", every_method: bool) -> bool:
        for each in cls.lineage:
            body = each.node.body if each.is_statement else ()
            named = (
                node
                for node in body
                if not isinstance(node, Definition) or every_method or node.name[:2] == "__"
            )
            self.add(*named)
            held = map(names.meaning, each.variables.values())
            self.stored |= {one: None for one in held if isinstance(one, variables.Stored)}
        return all(base != "?" and effects.is_harmless(base) for base in cls.outside_bases)

    def visit(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Global) or _patches(node):
            return False
        if isinstance(node, ast.alias):
            return names.is_plain_import(node)
        if isinstance(node, ast.arguments):  # a default that changes does so for every caller
            shared = ast.List | ast.Dict | ast.Set
            return not any(isinstance(each, shared) for each in [*node.defaults, *node.kw_defaults])
        if not _is_whole_name(node):
            return True
        found = names.static(node)
        if isinstance(found, Closure) and isinstance(found.function, functions.Def):
            self.add(found.function.node)
        elif isinstance(found, ClassValue):
            return self.add_class(found.cls, every_method=True)
        elif isinstance(found, variables.Stored):
            self.stored[found] = None
            self.add(*map(statement_of, found.changed_at))
            imported = any(isinstance(each, ast.alias) for each in found.assignments)
            return not imported and not found.changes_elsewhere
        elif isinstance(found, Foreign | ModuleValue):
            return isinstance(found, Foreign) and effects.is_harmless(found.dotted)
        elif isinstance(found, Value) and (dotted := library.dotted_name(found)):
            return effects.is_harmless(dotted)
        elif isinstance(node, ast.Attribute):
            self.add(*(each.node for each in methods_named(node.attr, scope_of(node).module)))
        return found is not None or isinstance(node, ast.Attribute) or variable_of(node) is not None

    def run(self) -> bool:
        while self.pending:
            nodes = [self.pending.pop()]
            for node in nodes:
                if len(self.parts) > _MOST_FUNCTIONS or not self.visit(node):
                    return False
                hints = getattr(node, "annotation", None), getattr(node, "returns", None)
                nodes += [each for each in ast.iter_child_nodes(node) if each not in hints]
        exposing = (node for each in self.stored for node in each.exposed_at)
        return not any(
            startup.may_run_later(node) and self.parts.keys() & set(ancestors(node))
            for node in exposing
        )


def is_harmless(function: "functions.Def", arguments: Iterable["classes.UserClass"]) -> bool:
    """Whether a call surely has no outside effect and changes no global, given plain data and
    instances of these classes."""
    survey = _Survey()
    survey.add(function.node)
    dynamic = "getattr" in function.module.text
    owners = [survey.add_class(function.owner, dynamic)] if function.owner else []
    return all([*owners, *(survey.add_class(each, True) for each in arguments)]) and survey.run()


def runs_library_machinery(found: Iterable["functions.Def"]) -> bool:
    """Whether any of these functions seems to log, or needs an event loop."""
    return any(
        each.is_async
        or any(effects.is_logging(node.attr) for node in each.scope.all(ast.Attribute))
        for each in found
    )


def has_harmless_finalizer(cls: "classes.UserClass") -> bool:
    """Whether `__del__` has no outside effect, on an object that holds plain data and mocks."""
    survey = _Survey()
    survey.add(*(it.node for each in cls.lineage if (it := each.method("__del__"))))
    if not survey.run():
        return False
    used = (node for part in survey.parts for node in ast.walk(part))
    return not any(effects.changes_a_path(it.attr) for it in used if isinstance(it, ast.Attribute))


def reads_values_from_import(function: "functions.Def") -> bool:
    """Whether a call may read a variable, or a default, whose value only a real import shows."""
    for each in callees(function):
        if not all(variables.Once(it).imported_value for it in each.default_nodes.values()):
            return True
        for node in filter(_is_whole_name, each.scope.nodes):
            found = names.static(node)
            if isinstance(found, ClassValue):
                held = (it for cls in found.cls.lineage for it in cls.variables.values())
                if not found.cls.is_understood or any(map(_is_unknown, map(names.meaning, held))):
                    return True
            elif _is_unknown(found) or (found is None and _is_unresolved(node, each)):
                return True
    return len(callees(function)) > _MOST_FUNCTIONS


def _is_unknown(found: "names.Meaning") -> bool:
    if isinstance(found, variables.Stored):
        return found.imported_value is None or found.changes_elsewhere
    return isinstance(found, Foreign) and found.is_private


def _is_unresolved(node: ast.AST, function: "functions.Def") -> bool:
    """A name that `import *` may have brought, or an attribute that may be a class's variable."""
    if isinstance(node, ast.Name):
        return variable_of(node) is None
    lineage = function.owner.lineage if function.owner else ()
    name = getattr(node, "attr", "")
    return any(
        _is_unknown(names.meaning(it.variables[name])) for it in lineage if name in it.variables
    )


def called_names(function: "functions.Def") -> set[str]:
    calls = (node.func for node in ast.walk(function.node) if isinstance(node, ast.Call))
    found = {getattr(func, "id", None) or getattr(func, "attr", "") for func in calls}
    for node in ast.walk(function.node):
        if isinstance(node, ast.Call) and (callee := names.callee(node)):
            found.add(callee[0].simple_name)
    return found - {""}
