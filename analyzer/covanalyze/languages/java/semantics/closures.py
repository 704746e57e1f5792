"""Lambdas and method references at run time."""

from collections.abc import Iterable, Sequence

from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.operators import OpModel, from_unknown
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


class Closure(Value):
    """A lambda or method reference. `takes` and `gives` are the types inside its body."""

    __slots__ = ("captured", "casts", "function", "gives", "takes", "type")

    def __init__(
        self,
        type: Type,
        function: Function,
        captured: dict[str, Value],
        takes: Sequence[StaticType],
        gives: StaticType,
        casts: Sequence[tuple[int, OpModel]] = (),
    ) -> None:
        self.type = type
        self.function = function
        self.captured = captured
        self.takes = takes
        self.gives = gives
        # What the JVM checks of the arguments on the way in, each with its place.
        self.casts = casts

    def parts(self) -> Iterable[Value]:
        return self.captured.values()

    def call(self, m: Machine, arguments: Sequence[Value]) -> Value:
        values = adapted(m, arguments, self.takes)
        for at, cast in self.casts:
            cast(m, values[at])
        return m.call(self.function, values, self.captured)


def adapted(m: Machine, values: Sequence[Value], static_types: Sequence[StaticType]) -> list[Value]:
    """Values that come through an erased signature, boxed or not, as these types."""
    return [
        from_unknown(type.primitive)(m, value)
        if type.kind == "primitive" and type.primitive
        else library.box(value)
        for value, type in zip(values, static_types, strict=True)
    ]
