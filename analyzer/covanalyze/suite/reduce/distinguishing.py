"""Giving a row's empty texts and zeros values of their own, where the row calls stubs.

`verify(ledger).transfer("", "", 0)` also passes if the code swaps two arguments or drops one.
"""

from collections.abc import Callable, Sequence
from itertools import count
from string import ascii_lowercase

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.suite.places import Place, places, put, scalar
from covanalyze.suite.pool import Pool, Row

# Of the ways to split the values that cannot all change at once, so many are tried.
_MOST_RUNS = 7


def _is_character(type: Type) -> bool:
    return type.kind == "int" and type.high == 0xFFFF


def _blanks(function: Function, row: Row) -> list[tuple[Place, Datum]]:
    """Each with a value that the row does not have yet."""
    every = places(function.parameters, row.inputs)
    taken = {each.datum.value for each in every}
    texts = (each for each in ascii_lowercase if each not in taken)
    numbers = (each for each in count(1) if each not in taken)
    found = []
    for place in every:
        type = place.datum.type
        if type.kind in ("str", "int") and not place.datum.value and not _is_character(type):
            new = next(texts, None) if type.kind == "str" else next(numbers)
            if new and (datum := scalar(type, new)):
                found.append((place, datum))
    return found


def distinguished(function: Function, pool: Pool, row: Row, keeps: Callable[[Row], bool]) -> Row:
    """The row with as many of them changed as leave its route and its calls as they are."""
    if not any(call.arguments for call in row.outcome.calls):
        return row
    layout, called = [given for given, _ in row.inputs.given], [it.name for it in row.outcome.calls]
    waiting: list[Sequence[tuple[Place, Datum]]] = [_blanks(function, row)]
    for _ in range(_MOST_RUNS):
        if not (waiting and (group := waiting.pop(0))):
            break
        inputs = row.inputs
        for place, datum in group:
            inputs = put(function.parameters, inputs, place.address, datum)
        other = pool.evaluate(inputs, 2 * row.run.steps + 200)
        if (
            other
            and other.grade <= row.grade
            and other.route.steps == row.route.steps
            and [given for given, _ in other.inputs.given] == layout
            and [each.name for each in other.outcome.calls] == called
            and keeps(other)
        ):
            row = other
        elif len(group) > 1:
            waiting += [group[: len(group) // 2], group[len(group) // 2 :]]
    return row
