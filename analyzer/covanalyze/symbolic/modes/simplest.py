"""The simplest value of each type."""

from collections.abc import Sequence, Set

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import DEFAULT, Type
from covanalyze.symbolic import terms

# Objects nest no deeper in an input, which also ends a class that holds itself.
DEEPEST = 4


class NoValue(Exception):
    """No test could build a value of this type."""


def choices(parameter: Parameter) -> tuple[Type, ...]:
    """The types of argument that rows pass, the most natural first."""
    types = parameter.type.candidates
    return (DEFAULT, *types) if parameter.default is not None else types


def first_possible(types: tuple[Type, ...], depth: int = 0) -> Datum:
    for type in types:
        try:
            return _simplest(type, depth)
        except NoValue:
            continue
    raise NoValue(types[0].name if types else "")


def simplest(type: Type, depth: int = 0) -> Datum:
    return first_possible(type.candidates, depth)


def plausible(type: Type, depth: int = 0) -> Datum:
    """The simplest value, but 1 for a number: more code accepts that than 0."""
    datum = simplest(type, depth)
    is_free = datum.type.kind == "int" and not datum.type.only and (datum.type.high or 1) > 0
    return Datum(datum.type, max(1, datum.type.low or 0)) if is_free else datum


def preferred(factories: Sequence[Function], shunned: Set[Function]) -> Sequence[Function]:
    return [factory for factory in factories if factory not in shunned] or factories


def made_by(type: Type, factory: Function, depth: int) -> Datum:
    arguments = [first_possible(choices(each), depth + 1) for each in factory.parameters]
    return Datum(type, items=tuple(arguments), factory=factory)


def _simplest(type: Type, depth: int) -> Datum:
    kind, length = type.kind, type.length or 0
    if type.only:
        return Datum(type, type.only[0])
    if type.example is not None:
        return Datum(type, type.example)
    if kind == "int":
        return Datum(type, terms.clamp(0, type.low, type.high))
    if kind in ("bool", "float", "str"):
        return Datum(type, {"bool": False, "float": 0.0, "str": "a" * length}[kind])
    if kind == "tuple" and type.fixed:
        return Datum(type, items=tuple(simplest(arg, depth) for arg in type.args))
    if kind in ("tuple", "list", "array") and length:
        return Datum(type, items=(simplest(type.args[0], depth),) * length)
    if kind == "enum":
        if not (type.cls and type.cls.members):
            raise NoValue(type.name)
        return Datum(type, next(iter(type.cls.members)))
    if kind == "object":
        for factory in type.cls.factories if type.cls and depth < DEEPEST else ():
            try:
                return made_by(type, factory, depth)
            except NoValue:
                continue
        raise NoValue(type.name)
    if kind == "code":
        raise NoValue(type.name)
    return Datum(type)


def buildable(type: Type, depth: int = 0) -> bool:
    try:
        simplest(type, depth)
    except NoValue:
        return False
    return True
