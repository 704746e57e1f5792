"""Changing one part of a row at a time, in the few ways that code most often tests for.

Code that talks to collaborators mostly asks whether something is there, empty, true or failing. One
row has dozens of such parts, so trying each in turn finds more than changing them at random.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.suite.places import Place, item_types, places, put, scalar
from covanalyze.suite.repairing import replaced
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.simplest import NoValue, buildable, first_possible, simplest
from covanalyze.symbolic.outside import STUB_RESULTS, nth_call, stub_called

_COLLECTIONS = ("tuple", "list", "array", "set", "dict")
_MOST_OPTIONS = 6


def _grown(datum: Datum, depth: int) -> Datum | None:
    """The collection with one more item."""
    type = datum.type
    if type.fixed or type.length is not None or not type.args:
        return None
    try:
        width = 2 if type.kind == "dict" else 1
        new = [first_possible(item_types(datum, at), min(depth + 1, 2)) for at in range(width)]
    except NoValue:
        return None
    if type.kind in ("set", "dict") and new[0].type.kind == "str" and not new[0].type.only:
        new[0] = Datum(new[0].type, "abcdefgh"[len(datum.items) // width % 8])
    return replace(datum, items=(*datum.items, *new))


def other_values(datum: Datum, depth: int) -> Iterator[Datum | None]:
    type = datum.type
    if type.only or type.kind == "enum":
        listed = type.only or list(type.cls.members if type.cls else ())
        yield from (Datum(type, value) for value in listed[:_MOST_OPTIONS])
    elif type.kind == "bool":
        yield Datum(type, not datum.value)
    elif type.kind in ("int", "float"):
        yield from (scalar(type, number) for number in (int(not datum.value), -1))
    elif type.kind == "str":
        yield scalar(type, "" if datum.value else "a")
    elif type.kind in _COLLECTIONS:
        yield _grown(datum, depth) if len(datum.items) < 6 else None
        if datum.items and not type.fixed and type.length is None:
            yield replace(datum, items=())
        if len(datum.items) == 1 and type.kind == "list" and type.length is None:
            yield replace(datum, items=datum.items * 2)


def variants(place: Place) -> Iterator[Datum | None]:
    datum, depth = place.datum, min(len(place.address) - 1, 2)
    yield from other_values(datum, depth)
    others: list[Type] = [each for each in place.types if each != datum.type]
    for type in [each for each in others if buildable(each, depth)][:_MOST_OPTIONS]:
        yield (plainest := simplest(type, depth))
        yield next(other_values(plainest, depth), None)


class Neighbour(NamedTuple):
    """`change` is the same for the same change to another row. `make` gives the changed row."""

    change: Hashable
    make: Callable[[], Inputs | None]


def _as_at_first(inputs: Inputs) -> Inputs | None:
    """With each stub giving on every call what it gives on the first. That takes a helper which is
    called twice along the same route again, which no change to a single result would do."""
    firsts = [(given, datum) for given, datum in inputs.given if not (given.call or given.key)]
    later = {
        nth_call(given, call): datum
        for given, datum in firsts
        if stub_called(given)
        for call in range(1, STUB_RESULTS)
    }
    if all(later.get(given, datum) == datum for given, datum in inputs.given):
        return None
    return inputs._replace(given=tuple((dict(inputs.given) | later).items()))


def neighbours(parameters: Sequence[Parameter], run: Run) -> Iterator[Neighbour]:
    """First what the run itself saw tested, then each part, starting with the one used last."""
    inputs = run.inputs
    for change in reversed(run.findings.alternatives):
        key = change.source.path, change.wanted
        yield Neighbour(key, partial(replaced, parameters, inputs, change))
    if any(given.call for given, _ in inputs.given):
        yield Neighbour(_as_at_first, partial(_as_at_first, inputs))
    roots = [*(each.name for each in parameters), *(given.name for given, _ in inputs.given)]
    for place in reversed(places(parameters, inputs)):
        where = roots[place.address[0]], place.address[1:]
        for datum in variants(place):
            if datum is not None and datum != place.datum:
                make = partial(put, parameters, inputs, place.address, datum)
                yield Neighbour((where, datum), make)
