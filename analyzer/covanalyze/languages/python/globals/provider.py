"""This room's answers to `program.hooks.Globals`."""

import ast

from covanalyze.ir import nodes as ir
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import writers
from covanalyze.languages.python.globals.defaults import DefaultValue
from covanalyze.languages.python.globals.installed import InstalledVariable
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import Variable


class GlobalsProvider:
    def variable(self, variable: Variable) -> GlobalVariable:
        is_installed = module_of(variable.scope).is_dependency
        return InstalledVariable(variable) if is_installed else GlobalVariable(variable)

    def is_assigned_through_class(self, variable: Variable) -> bool:
        return bool(writers.through_class(variable.scope, variable.name))

    def default(self, node: ast.expr) -> ir.Expr:
        if isinstance(node, ast.Constant):
            return ir.Const(library.constant(node.value))
        return ir.Op(DefaultValue(node).read, (), node.lineno)
