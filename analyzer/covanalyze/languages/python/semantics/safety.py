"""Whether a call, or a finalizer, surely has no outside effect, judged from its syntax alone."""

import ast
from collections.abc import Iterable

from covanalyze.languages.python import library
from covanalyze.languages.python.globals import timing
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import ClassValue, UserClass, methods_named
from covanalyze.languages.python.program.functions import MOST_CALLEES, Def, is_whole_name
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    ancestors,
    statement_of,
    variable_of,
)
from covanalyze.symbolic.values import Value


def _patches(node: ast.AST) -> bool:
    """Whether it assigns an attribute of a module, a class or a function."""
    assigned = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
    return assigned and names.static(getattr(node, "value", None)) is not None


def _is_harmless_name(dotted: str) -> bool:
    return dotted in facts.DECLARING or dotted in facts.CLASSES or effects.is_harmless(dotted)


class _EffectSearch:
    """Gathers all the code that a call could run, and gives up at anything that reaches outside."""

    def __init__(self) -> None:
        self.parts: dict[ast.AST, None] = {}
        self.pending: list[ast.AST] = []
        self.stored: dict[GlobalVariable, None] = {}

    def add(self, *parts: ast.AST) -> None:
        self.pending += [each for each in parts if each not in self.parts]
        self.parts.update(dict.fromkeys(parts))

    def add_class(self, cls: UserClass, every_method: bool) -> bool:
        for each in cls.lineage:
            body = each.node.body if each.is_statement else ()
            named = (
                node
                for node in body
                if not isinstance(node, Definition) or every_method or node.name[:2] == "__"
            )
            self.add(*named)
            model = cls.data_model  # its fields are each instance's own
            kept = (
                it for key, it in each.variables.items() if not (model and model.takes_over(key))
            )
            held = map(names.meaning, kept)
            self.stored |= {one: None for one in held if isinstance(one, GlobalVariable)}
        return all(base != "?" and _is_harmless_name(base) for base in cls.outside_bases)

    def visit(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Global) or _patches(node):
            return False
        if isinstance(node, ast.alias):
            return names.is_plain_import(node)
        if isinstance(node, ast.arguments):  # a default that changes does so for every caller
            shared = ast.List | ast.Dict | ast.Set
            return not any(isinstance(each, shared) for each in [*node.defaults, *node.kw_defaults])
        if not is_whole_name(node):
            return True
        found = names.static(node)
        if isinstance(found, Closure) and isinstance(found.function, Def):
            self.add(found.function.node)
        elif isinstance(found, ClassValue):
            return self.add_class(found.cls, every_method=True)
        elif isinstance(found, GlobalVariable):
            self.stored[found] = None
            self.add(*map(statement_of, found.changed_at))
            imported = any(isinstance(each, ast.alias) for each in found.assignments)
            return not imported and not found.changes_elsewhere
        elif isinstance(found, Foreign | ModuleValue):
            return isinstance(found, Foreign) and _is_harmless_name(found.dotted)
        elif isinstance(found, Value) and (dotted := library.dotted_name(found)):
            return effects.is_harmless(dotted)
        elif isinstance(node, ast.Attribute):
            self.add(*(each.node for each in methods_named(node.attr, module_of(node))))
        return found is not None or isinstance(node, ast.Attribute) or variable_of(node) is not None

    def run(self) -> bool:
        while self.pending:
            nodes = [self.pending.pop()]
            for node in nodes:
                if len(self.parts) > MOST_CALLEES or not self.visit(node):
                    return False
                hints = getattr(node, "annotation", None), getattr(node, "returns", None)
                nodes += [each for each in ast.iter_child_nodes(node) if each not in hints]
        exposing = (node for each in self.stored for node in each.exposed_at)
        return not any(
            timing.may_run_later(node) and self.parts.keys() & set(ancestors(node))
            for node in exposing
        )


def is_harmless(function: Def, arguments: Iterable[UserClass]) -> bool:
    """Whether a call surely has no outside effect and changes no global, given plain data and
    instances of these classes."""
    survey = _EffectSearch()
    survey.add(function.node)
    dynamic = "getattr" in function.module.text
    owners = [survey.add_class(function.owner, dynamic)] if function.owner else []
    return all([*owners, *(survey.add_class(each, True) for each in arguments)]) and survey.run()


def is_harmless_class(cls: UserClass) -> bool:
    """Whether none of its methods has an outside effect."""
    survey = _EffectSearch()
    return survey.add_class(cls, every_method=True) and survey.run()


def has_harmless_finalizer(cls: UserClass) -> bool:
    """Whether `__del__` has no outside effect, on an object that holds plain data and mocks."""
    survey = _EffectSearch()
    survey.add(*(it.node for each in cls.lineage if (it := each.method("__del__"))))
    if not survey.run():
        return False
    used = (node for part in survey.parts for node in ast.walk(part))
    return not any(effects.changes_a_path(it.attr) for it in used if isinstance(it, ast.Attribute))
