"""What running a call needs from `inputs/`. Lowering hands it to each `CallSite`."""

import ast
from typing import Protocol

from covanalyze.ir.types import Type
from covanalyze.languages.python import library


class StubTypes(Protocol):
    """The types of the results that a row may give to a stub. See `inputs/stubs.py`."""

    def of_use(self, node: ast.AST) -> Type:
        """Guessed from what the code goes on to do with this expression's value."""

    def of_effect(self, effect: library.Effect, call: ast.Call | None) -> Type | None:
        """For a library's function. None if it gives nothing, and `ANY` if only its use tells."""

    def of_moment(self, offset: int | None) -> Type:
        """The datetimes that are so many seconds ahead of UTC or, with None, the naive ones."""
