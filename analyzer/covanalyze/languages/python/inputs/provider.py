"""This room's answers to `program.hooks.InputTypes`."""

import ast
from collections.abc import Sequence

from covanalyze.ir.program import Class, Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python.inputs import collaborators, inference, model_factories
from covanalyze.languages.python.program import functions
from covanalyze.languages.python.program.classes import as_user_class
from covanalyze.languages.python.program.types import mock_of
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

    def stand_in(self, cls: Class) -> Type | None:
        own = as_user_class(cls)
        project = own.module.project
        is_real = collaborators.holds_data(own) or collaborators.is_named(own, project.real)
        return None if is_real or own.module is project.analysed else mock_of(own)
