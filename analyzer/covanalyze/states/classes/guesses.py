"""Arguments to try before the solver is asked."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.suite.places import places, put
from covanalyze.suite.reduce.shrinking import weight
from covanalyze.suite.search.guessing import Mutator, scalar
from covanalyze.symbolic.modes.simplest import NoValue, choices, first_possible

Word = int | float | str

_MOST_LISTED = 64
_MOST_NEIGHBOURS = 60
_RANDOM_GUESSES = 12
_USUAL: dict[str, Word] = {"int": 1, "float": 1, "str": "a"}


class Guesser:
    """For one list of parameters. `words` are the numbers and texts that the class mentions."""

    def __init__(self, parameters: Sequence[Parameter], words: Sequence[Word]) -> None:
        self._function = Function()
        self._function.parameters, self._function.body = parameters, ()
        self._words = words
        self._mutator = Mutator(self._function)
        for word in words:
            self._mutator.vocabulary.add(word)

    def every(self) -> list[Inputs] | None:
        """All the arguments that there are, if they are few."""
        domains = [_domain(each) for each in self._function.parameters]
        listed = [domain for domain in domains if domain is not None]
        if len(listed) < len(domains) or math.prod(map(len, listed)) > _MOST_LISTED:
            return None
        return [Inputs(arguments) for arguments in product(*listed)]

    def likely(self) -> list[Inputs]:
        """The most natural first. Empty if no test could build the arguments."""
        try:
            plain = Inputs(tuple(first_possible(choices(p)) for p in self._function.parameters))
            wild = [self._mutator.fresh() for _ in range(_RANDOM_GUESSES)]
        except NoValue:
            return []
        usual = plain
        for place in places(self._function, plain):  # an amount of 0 or an empty name does little
            word = _USUAL.get(place.datum.type.kind)
            if word and (datum := scalar(place.datum.type, word)):
                usual = put(self._function, usual, place.address, datum)
        return [*dict.fromkeys([usual, plain, *self.near(usual), *sorted(wild, key=weight)])]

    def near(self, inputs: Inputs, hints: Sequence[tuple[object, object]] = ()) -> list[Inputs]:
        """The inputs with one value changed. What stubs give is among the values."""
        changed = [
            put(self._function, inputs, place.address, datum)
            for place in places(self._function, inputs)
            for type in place.types
            for datum in self._values(type)
            if datum is not None and datum != place.datum
        ]
        changed += self._mutator.hinted(inputs, hints)
        return sorted(dict.fromkeys(changed), key=weight)[:_MOST_NEIGHBOURS]

    def _values(self, type: Type) -> Iterator[Datum | None]:
        if (listed := _members(type)) is not None:
            yield from listed
        elif type.kind == "str":
            yield from (scalar(type, w) for w in ("", "a", *self._words) if isinstance(w, str))
        elif type.kind in ("int", "float"):
            numbers = [0, *(word for word in self._words if not isinstance(word, str))]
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
