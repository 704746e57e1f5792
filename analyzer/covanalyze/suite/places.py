"""The parts of a row's inputs that can be changed one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.symbolic.modes.simplest import choices


class Place(NamedTuple):
    """`address` starts with an index into the arguments and then the givens. `types` are those
    that the place may hold."""

    address: tuple[int, ...]
    datum: Datum
    types: tuple[Type, ...]


def item_types(datum: Datum, index: int) -> tuple[Type, ...]:
    if datum.factory:
        return choices(datum.factory.parameters[index])
    args = datum.type.args
    return args[index % len(args)].candidates if args else ()


def _within(place: Place) -> Iterator[Place]:
    yield place
    for index, item in enumerate(place.datum.items):
        yield from _within(Place((*place.address, index), item, item_types(place.datum, index)))


def places(function: Function, inputs: Inputs) -> list[Place]:
    """Outer ones first. A parameter that is another one has no places of its own."""
    aliases = {given.name for given, _ in inputs.given if given.kind == "alias"}
    count = len(inputs.arguments)
    roots = [
        Place((index,), datum, choices(each))
        for index, (each, datum) in enumerate(
            zip(function.parameters, inputs.arguments, strict=True)
        )
        if each.name not in aliases
    ]
    roots += [
        Place((count + index,), datum, given.type.candidates)
        for index, (given, datum) in enumerate(inputs.given)
        if given.kind != "alias"
    ]
    return [place for root in roots for place in _within(root)]


def _put(items: Sequence[Datum], address: tuple[int, ...], new: Datum) -> tuple[Datum, ...]:
    index, old = address[0], items[address[0]]
    changed = replace(old, items=_put(old.items, address[1:], new)) if address[1:] else new
    return (*items[:index], changed, *items[index + 1 :])


def put(function: Function, inputs: Inputs, address: tuple[int, ...], new: Datum) -> Inputs:
    count = len(inputs.arguments)
    roots = list(_put([*inputs.arguments, *(datum for _, datum in inputs.given)], address, new))
    for given, _ in inputs.given:
        if given.kind == "alias":
            names = [each.name for each in function.parameters]
            roots[names.index(given.target[0])] = roots[names.index(given.target[1])]
    givens = (given for given, _ in inputs.given)
    return Inputs(tuple(roots[:count]), tuple(zip(givens, roots[count:], strict=True)))


def fits(type: Type, value: object) -> bool:
    """Whether a number or text is a value of this type."""
    if type.only:
        return value in type.only
    if isinstance(value, str):
        codes_fit = not value or ord(max(value)) <= (type.high or 0x10FFFF)
        return type.kind == "str" and codes_fit and type.length in (None, len(value))
    if type.kind == "int" and isinstance(value, int):
        return (type.low is None or type.low <= value) and (type.high is None or value <= type.high)
    return type.kind == "float" and isinstance(value, float)
