"""Guesses that are listed in order, not drawn at random: all inputs, or those near a given one."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.suite.places import places, put, scalar, weight
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.hints import Hint
from covanalyze.suite.search.vocabulary import Word
from covanalyze.symbolic.modes.simplest import NoValue, choices, first_possible

_MOST_LISTED = 64
_MOST_NEIGHBOURS = 60
_RANDOM_GUESSES = 12
_USUAL: dict[str, Word] = {"int": 1, "float": 1, "str": "a"}


def every_input(parameters: Sequence[Parameter]) -> list[Inputs] | None:
    """All the arguments that there are, if they are few."""
    domains = [_domain(each) for each in parameters]
    listed = [domain for domain in domains if domain is not None]
    if len(listed) < len(domains) or math.prod(map(len, listed)) > _MOST_LISTED:
        return None
    return [Inputs(arguments) for arguments in product(*listed)]


def likely_inputs(guesser: Guesser) -> list[Inputs]:
    """The most natural first. Empty if no test could build the arguments."""
    parameters = guesser.parameters
    try:
        plain = Inputs(tuple(first_possible(choices(each)) for each in parameters))
        wild = [guesser.fresh() for _ in range(_RANDOM_GUESSES)]
    except NoValue:
        return []
    usual = plain
    for place in places(parameters, plain):  # an amount of 0 or an empty name does little
        word = _USUAL.get(place.datum.type.kind)
        if word and (datum := scalar(place.datum.type, word)):
            usual = put(parameters, usual, place.address, datum)
    return [*dict.fromkeys([usual, plain, *neighbours(guesser, usual), *sorted(wild, key=weight)])]


def neighbours(guesser: Guesser, inputs: Inputs, hints: Sequence[Hint] = ()) -> list[Inputs]:
    """The inputs with one value changed, the simplest first. A stub's result counts as a value."""
    changed = [
        put(guesser.parameters, inputs, place.address, datum)
        for place in places(guesser.parameters, inputs)
        for type in place.types
        for datum in _values(type, guesser.vocabulary.seeds)
        if datum is not None and datum != place.datum
    ]
    changed += guesser.hinted(inputs, hints)
    return sorted(dict.fromkeys(changed), key=weight)[:_MOST_NEIGHBOURS]


def _values(type: Type, words: Sequence[Word]) -> Iterator[Datum | None]:
    if (listed := _members(type)) is not None:
        yield from listed
    elif type.kind == "str":
        yield from (scalar(type, word) for word in ("", "a", *words) if isinstance(word, str))
    elif type.kind in ("int", "float"):
        numbers = [0, *(word for word in words if not isinstance(word, str))]
        yield from (scalar(type, number + step) for number in numbers for step in (0, 1, -1))


def _members(type: Type) -> list[Datum] | None:
    if type.only:
        return [Datum(type, value) for value in type.only]
    if type.kind == "enum" and type.cls:
        return [Datum(type, name) for name in type.cls.members]
    if type.kind == "bool":
        return [Datum(type, False), Datum(type, True)]
    return [Datum(type)] if type.kind in ("none", "default", "raise") else None


def _domain(parameter: Parameter) -> list[Datum] | None:
    """A guessed type does not bound the values."""
    type = parameter.type
    if type.kind == "any" or any(option.kind == "any" for option in type.args):
        return None
    parts = [_members(each) for each in choices(parameter)]
    return None if None in parts else [datum for part in parts for datum in part or ()]
