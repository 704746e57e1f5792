"""What classes, functions and names need from the later rooms. `Program` holds one of each.

`classes.py` and `functions.py` import this file, so it names their objects by what lies below
them: a function by its node, which `functions.defined_by` takes, and a class as a `Class`, which
`classes.as_user_class` takes.
"""

import ast
from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Class, Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python.program.data_model import DataModels
from covanalyze.languages.python.program.routines import Routine
from covanalyze.languages.python.program.values import DeclaredVariable, Readable
from covanalyze.languages.python.syntax.scopes import Variable

# `ordering` is `@dataclass(order=True)`'s; `derived ordering` is `functools.total_ordering`'s.
MethodKind = Literal["init", "eq", "ordering", "derived ordering", "repr"]


class Globals(Protocol):
    """What an import leaves in variables and defaults. See `globals/provider.py`."""

    def variable(self, variable: Variable) -> DeclaredVariable:
        """For a variable of a module or a class that is more than one `def`, `class` or import."""

    def is_assigned_through_class(self, variable: Variable) -> bool:
        """Whether its own file has something like `Config.name = 1`."""

    def default(self, node: ast.expr) -> ir.Expr:
        """Reads the value that a default got on import."""


class GeneratedMembers(Protocol):
    """The members that Python adds to a class. See `semantics/generated.py`."""

    data_models: DataModels

    def method(self, cls: Class, name: str, kind: MethodKind) -> Routine:
        """One that `data_classes.generated_method` says the class has."""

    def enum_members(self, cls: Class) -> Mapping[str, Readable]:
        """An alias maps to the same member as the name that it stands for."""


class Lowering(Protocol):
    """Syntax as the intermediate form, on first use. See `lowering/lowerer.py`."""

    def function_body(self, node: ast.AST) -> ir.Body:
        """`__init__` gives its instance."""

    def statements(self, body: Sequence[ast.stmt]) -> ir.Body:
        """Statements of a module or of a class body."""

    def expression(self, node: ast.expr) -> ir.Expr: ...


class InputTypes(Protocol):
    """What a row may give for each kind of input. See `inputs/provider.py`."""

    def parameter(self, function: ast.AST, plain: Parameter) -> Parameter:
        """The parameter with its type."""

    def of_field(self, cls: Class, name: str) -> Type: ...

    def of_variable(self, variable: DeclaredVariable) -> Type: ...

    def factories(self, cls: Class) -> Sequence[Function]: ...

    def stand_in(self, cls: Class) -> Type | None: ...
