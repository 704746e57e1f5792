"""Functions whose bodies are lowered on demand."""

from collections.abc import Callable, Sequence
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Class, Function, Unsupported
from covanalyze.languages.java.syntax import Syntax


class Lowered(Function):
    """A function whose body is lowered when it is first needed, and at most once."""

    def __init__(self, name: str, line: int, locals_in: Sequence[str] = ()) -> None:
        self.name = name
        self.span = ir.Span(line, line, 0, 0)
        self.locals_in = locals_in
        self._failure: Unsupported | None = None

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


class Synthetic(Lowered):
    """Code that stands in no method: a lambda, or the initializer of a static field."""

    def __init__(
        self,
        name: str,
        line: int,
        lower: Callable[[], ir.Body],
        locals_in: Sequence[str] = (),
        owner: Class | None = None,
    ) -> None:
        super().__init__(name, line, locals_in)
        self._lower = lower
        self.owner = owner

    def lower(self) -> ir.Body:
        return self._lower()


class Initializer(Synthetic):
    """Part of a class's initialization. `nodes` are the declarations that it runs."""

    def __init__(
        self,
        name: str,
        line: int,
        cls: Class,
        nodes: Sequence[Syntax],
        lower: Callable[[], ir.Body],
    ) -> None:
        super().__init__(name, line, lower, owner=cls)
        self.nodes = nodes
