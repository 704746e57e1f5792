"""Simplifying a row's dates or decimals all at once, where none of them could change alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.suite.places import Place, fits, places, put
from covanalyze.symbolic.quantities import MeasuredFactory

_Changes = list[tuple[Place, Datum]]


def _shifts(dated: Sequence[tuple[Place, MeasuredFactory]], arguments: int) -> Iterator[_Changes]:
    """Every date moves by one distance, which makes one of them simpler: the clock's reading, if
    the row has one, or else the first."""
    given = [each for each in dated if each[0].address[0] >= arguments]
    for anchor, maker in (given or dated)[:1] if len(dated) > 1 else ():
        for distance in maker.shifts(anchor.datum) or ():
            yield [(at, new) for at, factory in dated for new in factory.moved(at.datum, distance)]


def _without_signs(found: Sequence[Place]) -> Iterator[_Changes]:
    """A negative price times a negative quantity is as well written with neither."""
    numbers = [place for place in found if place.datum.type.kind == "int"]
    negative = [at for at in numbers if at.datum.value < 0 and fits(at.datum.type, -at.datum.value)]
    if len(negative) > 1:
        yield [(place, replace(place.datum, value=-place.datum.value)) for place in negative]


def joint_changes(parameters: Sequence[Parameter], inputs: Inputs) -> Iterator[Inputs]:
    found = places(parameters, inputs)
    makers: list[tuple[Place, object]] = [(at, at.datum.factory) for at in found]
    made = [(at, maker) for at, maker in makers if isinstance(maker, MeasuredFactory)]
    if not made:
        return
    dated = [(at, maker) for at, maker in made if maker.shifts(at.datum) is not None]
    for changes in (*_shifts(dated, len(inputs.arguments)), *_without_signs(found)):
        changed = inputs
        for place, datum in changes:
            changed = put(parameters, changed, place.address, datum)
        yield changed
