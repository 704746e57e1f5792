"""A call as it stands in the source."""

import ast
from functools import cached_property

from covanalyze.ir.types import Type
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import parent


class CallSite:
    """Where a stub is needed, this says how the test patches it and what it may give."""

    def __init__(self, node: ast.Call, stub_types: StubTypes) -> None:
        self.node = node
        self.stub_types = stub_types
        self.module = module_of(node)
        self.awaited = isinstance(parent(node), ast.Await)

    @cached_property
    def returns(self) -> Type | None:
        """What to make a stub give here; None if the result is not used."""
        whole = parent(self.node) if self.awaited else self.node
        return None if isinstance(parent(whole), ast.Expr) else self.stub_types.of_use(whole)
