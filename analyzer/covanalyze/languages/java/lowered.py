"""Functions whose bodies are lowered on demand."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Unsupported
from covanalyze.languages.java.library.effects import UNLISTED
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import LibraryUse, Uses

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass
    from covanalyze.languages.java.static_fields import StaticVariable


class Lowered(Function):
    """A function whose body is lowered when it is first needed, and at most once."""

    # The class that a call initializes, if nothing has yet.
    initializes: "UserClass | None" = None
    # Its source.
    nodes: Sequence[Syntax] = ()

    def __init__(self, name: str, line: int, locals_in: Sequence[str] = ()) -> None:
        self.name = name
        self.span = ir.Span(line, line, 0, 0)
        self.locals_in = locals_in
        self._failure: Unsupported | None = None
        # Filled in by `lower`.
        self.noted = Uses()

    def lower(self) -> ir.Body:
        raise NotImplementedError

    @cached_property
    def body(self) -> ir.Body:
        try:
            if self._failure is None:
                return self.lower()
        except Unsupported as failure:
            self._failure = failure
        except RecursionError:
            self._failure = Unsupported("code nested too deeply", self.span.line)
        raise self._failure

    @cached_property
    def uses(self) -> Uses:
        try:
            _ = self.body
        except Unsupported as failure:
            return Uses(library=[LibraryUse(UNLISTED, "", f"{self.name} ({failure.what})")])
        return self.noted


class Synthetic(Lowered):
    """Code that stands in no method: a lambda, or the initializer of a static field."""

    def __init__(
        self,
        name: str,
        line: int,
        lower: Callable[[Uses], ir.Body],
        locals_in: Sequence[str] = (),
        owner: "UserClass | None" = None,
    ) -> None:
        super().__init__(name, line, locals_in)
        self._lower = lower
        self.owner = owner

    def lower(self) -> ir.Body:
        return self._lower(self.noted)


class Initializer(Synthetic):
    """Part of a class's initialization. `nodes` are the declarations that it runs."""

    def __init__(
        self,
        name: str,
        line: int,
        cls: "UserClass",
        nodes: Sequence[Syntax],
        lower: Callable[[Uses], ir.Body],
    ) -> None:
        super().__init__(name, line, lower, owner=cls)
        self.nodes = nodes
        # The static fields that its run has read. None stands for state that could have changed.
        self.inputs: list[StaticVariable | None] = []
