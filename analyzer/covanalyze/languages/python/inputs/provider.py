"""This room's answers to `program.hooks.InputTypes`."""

import ast
from collections.abc import Sequence

from covanalyze.ir.program import Class, Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python.inputs import inference, model_factories
from covanalyze.languages.python.program import functions
from covanalyze.languages.python.program.classes import as_user_class
from covanalyze.languages.python.program.values import DeclaredVariable


class TypeProvider:
    def parameter(self, function: ast.AST, plain: Parameter) -> Parameter:
        return inference.typed(functions.defined_by(function), plain)

    def of_field(self, cls: Class, name: str) -> Type:
        return inference.of_field(as_user_class(cls), name)

    def of_variable(self, variable: DeclaredVariable) -> Type:
        return inference.of_variable(variable)

    def factories(self, cls: Class) -> Sequence[Function]:
        return model_factories.of(as_user_class(cls))
