"""`String.class` and its like, as values and as the inputs of rows."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.factories import Instances
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.values import Value

# The name of an input's type if it takes any class at all.
ANY_CLASS = "Class<?>"


def value_of(named: StaticType) -> Value:
    innermost = named.erased
    while innermost.kind == "array":
        innermost = innermost.element
    name = named.erased.name if innermost.kind == "foreign" else named.simple
    return library.class_literal(name, innermost.cls)


class LiteralFactory(Function):
    name = "Class"

    def __init__(self, named: StaticType) -> None:
        self.named = named

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return ()

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(ir.Op(lambda m: value_of(self.named), (), 0), 0),)


@lru_cache(maxsize=1024)
def datum_of(named: StaticType) -> Datum:
    factory = LiteralFactory(named)
    return Datum(Type("object", "Class", cls=Instances(jdk("Class"), [factory])), factory=factory)
