"""What running a call needs from `inputs/`. Lowering hands it to each `CallSite`."""

import ast
from typing import Protocol, cast

from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.symbolic.machine import Machine

# What a row gives, and its stubs raise, where a handler takes its class from a mock.
STAND_IN_ERROR = "LookupError"


class StubTypes(Protocol):
    """The types of the results that a row may give to a stub. See `inputs/stubs.py`."""

    # That of the class `STAND_IN_ERROR` itself.
    exception_class: Type

    def of_use(self, node: ast.AST) -> Type:
        """Guessed from what the code goes on to do with this expression's value."""

    def of_effect(self, effect: library.Effect, call: ast.Call | None) -> Type | None:
        """For a library's function. None if it gives nothing, and `ANY` if only its use tells."""

    def of_moment(self, offset: int | None) -> Type:
        """The datetimes that are so many seconds ahead of UTC or, with None, the naive ones."""

    def of_call(self, callee: Def | UserClass, node: ast.AST | None) -> Type:
        """What the callee declares that it gives. The uses of `node` fill in the rest."""

    def of_member(self, cls: UserClass, name: str, node: ast.AST | None) -> Type:
        """Likewise for a field or a property."""

    def of_class(self, cls: UserClass | OutsideClass | type) -> Type | None:
        """The type of its instances as inputs, if a test can get one."""

    def having(self, attribute: str, is_called: bool) -> Type | None:
        """The type of plain value, such as a text or a date, that this attribute gives away."""

    def taken_by(self, function: str, keyword: str = "") -> Type | None:
        """What a library's function most likely takes, by position or under this keyword."""


class _HasStubTypes(Protocol):
    stub_types: StubTypes


def stub_types_of(m: Machine) -> StubTypes:
    return cast(_HasStubTypes, m.language).stub_types
