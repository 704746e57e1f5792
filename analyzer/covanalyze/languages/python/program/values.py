"""What a name may denote besides a function, a class or a module."""

import ast
from functools import cached_property
from typing import NamedTuple

from covanalyze.ir.program import Global
from covanalyze.ir.types import Type
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import Scope, Variable
from covanalyze.symbolic import outside
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.values import Host, Value


class Foreign(NamedTuple):
    """A name in a module that is neither the project's nor the standard library's.

    A file of the project that git ignores is kept out of sight too, and `is_private`.
    """

    dotted: str
    is_private: bool = False


class Readable(Global):
    """Something evaluated once, when its module is imported."""

    scope: Scope
    fixed_in_rows = True

    @cached_property
    def _machine(self) -> Machine:
        return Interpreter(module_of(self.scope).project.language, "concrete", Limits())

    @property
    def is_steady(self) -> bool:
        """Whether no function seems to assign it once the import is over."""
        return True

    @property
    def imported_value(self) -> Value | None:
        """None if only a real import could tell."""
        return outside.initial_value(self._machine, self)

    def read(self, m: Machine) -> Value:
        return m.read_global(self)


class DeclaredVariable(Readable):
    """A variable of a module or a class. `globals/variables.py` works out what it holds."""

    variable: Variable

    @cached_property
    def assignments(self) -> list[ast.AST]:
        """The nodes in its own file that give it a value."""
        raise NotImplementedError

    @cached_property
    def is_given(self) -> bool:
        """Whether each row that reads it says what it holds, since it may change after import."""
        raise NotImplementedError


class Unfollowed(Host):
    """In a row, something from another package that can only be stored and passed on."""

    __slots__ = ()

    def __init__(self, dotted: str) -> None:
        super().__init__(dotted, Type("code", dotted))
