"""Examples for a generated method that goes through an object's fields, such as Lombok's `equals`.

To reach the test of the last field, two objects must agree in all the others. A search is slow to
find that, so these examples start from two equal objects and change one value at a time.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import NONE, Type
from covanalyze.languages.java.inputs import factories, preparing
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.symbolic.modes.simplest import NoValue, made_by, simplest

_NULL = Datum(NONE)


def examples(method: UserMethod) -> list[tuple[Datum, ...]]:
    shape = method.simple, len(method.formals)
    if not method.has_receiver or shape not in (("equals", 1), ("hashCode", 0)):
        return []
    found: list[tuple[Datum, ...]] = []
    if start := _fullest(method):
        values = [_values(each) for each in start.factory.parameters] if start.factory else []
        bases = _bases(start, values)
        if method.simple == "hashCode":
            found += [(it,) for base in bases for it in _singles(base, values)]
        else:
            found += [pair for base in bases for pair in _pairs(base, values)]
            found += [(base, other) for base in bases for other in _strangers(method.owner)]
    return list(dict.fromkeys(found))


def _fullest(method: UserMethod) -> Datum | None:
    """A receiver from the factory that takes the most values."""
    offered = [*method.parameters[0].type.candidates, *_with_setters(method.owner)]
    ways = [
        (it, way) for it in offered if it.kind == "object" and it.cls for way in it.cls.factories
    ]
    own = [way for way in ways if ir_types.class_of(way[0]) is method.owner]
    for type, factory in sorted(own or ways, key=lambda way: -len(way[1].parameters)):
        with suppress(NoValue):
            return made_by(type, factory, 0)
    return None


def _with_setters(cls: UserClass) -> list[Type]:
    """Instances on which every setter has been called, however many there are."""
    every = [it for owner in cls.superclasses for it in owner.own_methods]
    setters = [
        it
        for it in every
        if it.generated and len(it.formals) == 1 and "public" in it.modifiers
        if factories.is_inherited(cls, it) and preparing.written_fields(it, cls)
    ]
    firsts = factories.extensible(cls)[:1] if setters and not cls.abstract else []
    return factories.variant(
        cls, [preparing.after(first.owner, first, setters) for first in firsts]
    )


def _values(parameter: Parameter) -> list[Datum]:
    """The simplest value, another one if that is easy to make, and null if it is allowed."""
    first = simplest(parameter.type, 1)
    nullable = NONE in parameter.type.candidates
    return list(dict.fromkeys([first, *_another(first), *[_NULL] * nullable]))


def _another(datum: Datum) -> Iterator[Datum]:
    type = datum.type
    if type.kind in ("bool", "int", "float", "str") and not type.only:
        yield Datum(type, {"bool": True, "int": 1, "float": 1.0, "str": "a"}[type.kind])
    elif type.kind == "enum" and type.cls:
        yield from (Datum(type, name) for name in list(type.cls.members)[1:2])
    elif type.kind in ("list", "set", "array") and type.args:
        with suppress(NoValue):
            yield Datum(type, items=(simplest(type.args[0], 2),))


def _bases(start: Datum, values: Sequence[Sequence[Datum]]) -> list[Datum]:
    """Two objects that are built alike may still differ, so the first has null in their place. The
    second is for a class that refuses that."""
    plain = [each[-1] if each[0].type.kind in ("object", "mock") else each[0] for each in values]
    return list(dict.fromkeys([replace(start, items=tuple(plain)), start]))


def _changed(base: Datum, at: int, value: Datum) -> Datum:
    return replace(base, items=(*base.items[:at], value, *base.items[at + 1 :]))


def _singles(base: Datum, values: Sequence[Sequence[Datum]]) -> Iterator[Datum]:
    yield base
    yield replace(base, items=tuple(each[-1] for each in values))
    yield from (_changed(base, at, value) for at, each in enumerate(values) for value in each)


def _pairs(base: Datum, values: Sequence[Sequence[Datum]]) -> Iterator[tuple[Datum, Datum]]:
    emptied = replace(base, items=tuple(each[-1] for each in values))
    yield from ((base, base), (emptied, emptied))
    for at, each in enumerate(values):
        for ours, theirs in product(dict.fromkeys([each[0], each[-1]]), each):
            yield _changed(base, at, ours), _changed(base, at, theirs)


def _strangers(cls: UserClass) -> Iterator[Datum]:
    """What is no equal: null, and a mock, which stands for a subclass whose `canEqual` says no."""
    yield _NULL
    if not cls.closed:
        yield Datum(Type("mock", cls.name, cls=cls))
