"""The parts of a row's inputs: changing one at a time, what fits in one, and their size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.symbolic import floats
from covanalyze.symbolic.modes.dependence import Part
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


def places(parameters: Sequence[Parameter], inputs: Inputs) -> list[Place]:
    """Outer ones first. A parameter that is another one has no places of its own."""
    aliases = {given.name for given, _ in inputs.given if given.kind == "alias"}
    count = len(inputs.arguments)
    roots = [
        Place((index,), datum, choices(each))
        for index, (each, datum) in enumerate(zip(parameters, inputs.arguments, strict=True))
        if each.name not in aliases
    ]
    roots += [
        Place((count + index,), datum, given.type.candidates)
        for index, (given, datum) in enumerate(inputs.given)
        if given.kind != "alias"
    ]
    return [place for root in roots for place in _within(root)]


def places_of(
    parameters: Sequence[Parameter], inputs: Inputs, parts: Sequence[Part]
) -> list[Place]:
    """Those that a run has traced, in the order of the parts."""
    givens = {given: len(inputs.arguments) + at for at, (given, _) in enumerate(inputs.given)}
    every, chosen = places(parameters, inputs), dict[tuple[int, ...], Place]()
    for root, steps, is_whole in parts:
        address = (givens.get(root, -1) if isinstance(root, Given) else root, *steps)
        for place in every:
            if (place.address[: len(address)] if is_whole else place.address) == address:
                chosen.setdefault(place.address, place)
    # Whether an object is there at all matters less often than what it holds.
    return sorted(chosen.values(), key=lambda it: it.address == (0,) and bool(it.datum.factory))


def _put(items: Sequence[Datum], address: tuple[int, ...], new: Datum) -> tuple[Datum, ...]:
    index, old = address[0], items[address[0]]
    changed = replace(old, items=_put(old.items, address[1:], new)) if address[1:] else new
    return (*items[:index], changed, *items[index + 1 :])


def put(
    parameters: Sequence[Parameter], inputs: Inputs, address: tuple[int, ...], new: Datum
) -> Inputs:
    count = len(inputs.arguments)
    roots = list(_put([*inputs.arguments, *(datum for _, datum in inputs.given)], address, new))
    for given, _ in inputs.given:
        if given.kind == "alias":
            names = [each.name for each in parameters]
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


def scalar(type: Type, value: int | float | str) -> Datum | None:
    """The value as this type holds it, if it can."""
    if type.kind == "float" and not isinstance(value, str):
        number = floats.from_int(value) if isinstance(value, int) else value
        value = floats.to_single(number) if type.single else number  # type: ignore[assignment]
    elif type.kind == "int" and isinstance(value, float) and math.isfinite(value):
        value = int(value)
    elif type.kind == "int" and isinstance(value, str) and len(value) == 1:
        value = ord(value)
    elif type.kind == "str" and isinstance(value, str) and type.high == 0xFFFF:
        value = _as_units(value)
    return Datum(type, value) if fits(type, value) else None


def _as_units(text: str) -> str:
    if not text or ord(max(text)) <= 0xFFFF:
        return text
    data = text.encode("utf-16-le", "surrogatepass")
    return "".join(chr(data[at] | data[at + 1] << 8) for at in range(0, len(data), 2))


def weight(inputs: Inputs) -> tuple[int, int]:
    """A rough measure, for choosing between rows."""

    def size(datum: Datum) -> int:
        own = 0 if datum.value is None else len(ascii(datum.value))
        return own + 1 + sum(map(size, datum.items)) if datum.type.kind != "default" else 0

    data = [*inputs.arguments, *(datum for _, datum in inputs.given)]
    return sum(1 + 9 * (given.kind == "field") for given, _ in inputs.given), sum(map(size, data))
