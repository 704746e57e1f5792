"""Changes to a row that may make a mutant show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.ir.program import Parameter
from covanalyze.suite.mutants.influences import Influences
from covanalyze.suite.mutants.plausible import Palette, with_two_items
from covanalyze.suite.places import Place, places, places_of, put, scalar
from covanalyze.suite.repairing import replaced
from covanalyze.suite.search.hints import direct_changes, indirect_changes
from covanalyze.suite.search.neighbours import variants
from covanalyze.symbolic.modes.dependence import Hint, Part
from covanalyze.symbolic.refinement import Replacement

# Large enough for a rate or a rounding to show, and then the usual edge cases.
_INTEGERS = (1234, 0, 1, -3)
_FLOATS = (1234.567, 0.0, -2.5)
_MOST_PLACES = 8


def _values(place: Place, fault: Fault) -> Iterator[Datum | None]:
    datum, type = place.datum, place.datum.type
    if type.kind == "str" and not type.only:
        text = datum.value or "text"
        if fault.mutant.operator == "call":  # such as `strip()`, `upper()` or `replace("-", "")`
            quoted = fault.mutant.original[len(fault.mutant.replacement) :].replace("'", '"')
            yield scalar(type, f" {text.capitalize()}{''.join(quoted.split(chr(34))[1:2])} ")
    elif type.kind in ("int", "float") and not type.only:
        yield from (scalar(type, it) for it in (_INTEGERS if type.kind == "int" else _FLOATS))
        yield scalar(type, datum.value + 1)
    elif not datum.factory:
        yield with_two_items(place)
        if type.kind in ("list", "array", "tuple") and not type.fixed:
            yield replace(datum, items=datum.items[::-1])
    yield from variants(place)


def enriched(parameters: Sequence[Parameter], before: Inputs, after: Inputs) -> Iterator[Inputs]:
    """`after` with items and plausible values in what is new in it, and then as it is."""
    old = {(each.address, each.datum) for each in places(parameters, before)}

    def new_in(found: Sequence[Place]) -> list[Place]:
        return [each for each in found if (each.address, each.datum) not in old]

    better = after
    for place in new_in(places(parameters, after)):
        if not place.datum.items and (grown := with_two_items(place)):
            better = put(parameters, better, place.address, grown)
    palette = Palette(parameters, better)
    for place, datum in palette.improvements(new_in(palette.places)):
        better = put(parameters, better, place.address, datum)
    yield from (better, after)


def _changes(
    parameters: Sequence[Parameter], inputs: Inputs, influences: Influences, fault: Fault
) -> Iterator[Inputs]:
    found = influences.on(fault)
    chosen = places_of(parameters, inputs, [each for each in found if isinstance(each, Part)])
    hints = [each for each in found if isinstance(each, Hint)]

    def changed(place: Place, data: Iterator[Datum | None]) -> Iterator[Inputs]:
        for datum in data:
            if datum is not None and datum != place.datum:
                other = put(parameters, inputs, place.address, datum)
                is_new = datum.type != place.datum.type or len(datum.items) > len(place.datum.items)
                yield from enriched(parameters, inputs, other) if is_new else [other]

    def hinted(way: Callable[..., Iterator[Datum | None]], count: int) -> Iterator[Inputs]:
        for hint in hints[:count]:
            for place in chosen[:_MOST_PLACES]:
                yield from changed(place, way(place.datum, *hint))

    on_boundary = fault.mutant.operator in ("comparison", "constant")
    if on_boundary:
        yield from hinted(direct_changes, 2)
    asked = (replaced(parameters, inputs, it) for it in found if isinstance(it, Replacement))
    settings = (each for it in asked if it for each in enriched(parameters, inputs, it))
    # What the run itself has asked for takes two turns in each round.
    sources: list[Iterator[Inputs]] = [settings, settings]
    sources += [changed(place, _values(place, fault)) for place in chosen[:_MOST_PLACES]]
    if on_boundary:
        sources.insert(0, hinted(indirect_changes, 2))
    yield from filter(None, chain.from_iterable(zip_longest(*sources)))
    yield from hinted(direct_changes, len(hints))
    for place in chosen[_MOST_PLACES:]:
        yield from changed(place, _values(place, fault))


def exposing(
    parameters: Sequence[Parameter], inputs: Inputs, influences: Influences, fault: Fault
) -> Iterator[Inputs]:
    """The likeliest first: to the boundary that the mutant moves, then other values for what flows
    into it."""
    seen = {inputs}
    for each in _changes(parameters, inputs, influences, fault):
        if each not in seen:
            seen.add(each)
            yield each
