"""Guessing inputs: at random from a function's vocabulary, and by changing those that worked.

A guess costs one concrete run and can never be wrong, only useless.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.suite.places import Place, item_types, places, put, scalar
from covanalyze.suite.search.hints import (
    LONGEST_TEXT,
    MOST_ITEMS,
    Hint,
    direct_changes,
    indirect_changes,
)
from covanalyze.suite.search.vocabulary import Vocabulary
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.simplest import (
    DEEPEST,
    NoValue,
    buildable,
    choices,
    preferred,
    simplest,
)

_CHARACTERS = "aaabcezABZ0001259   -_.,:/\t\n\"'\\+@#%=()<>[]{}*!?&;|$~\x00\x7féÉあ３😀"
_RUNS = ("0123456789", "0", "9", "1", "abcdef", "a", "ABCDEF", " ", "0123456789abcdef")
_WORDS = ("", "a", "abc", "A", "Abc", "a b", "0", "1", "12", "-1", "1.5", " ", "a,b", "aB", "a1")
_FLOATS = (0.0, 0.5, 1.0, -1.0, 1.5, -0.5, 0.25, 2.5, 0.1, 10.0, 1e-9, 1e9, -0.0, 1e300)
_NOT_FINITE = (math.nan, math.inf, -math.inf)


def _can_be_called(factory: Function, depth: int) -> bool:
    return all(any(buildable(of, depth) for of in choices(each)) for each in factory.parameters)


class Guesser:
    """For one list of parameters: a function's, or those of an event of a class."""

    def __init__(self, parameters: Sequence[Parameter], vocabulary: Vocabulary) -> None:
        self.parameters = parameters
        self.vocabulary = vocabulary
        # Factories that have failed too often to be worth calling.
        self.shunned: set[Function] = set()
        self._random = random.Random(0)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _early(self, count: int) -> int:
        """An index, more often a low one."""
        return int(count * self._random.random() ** 2)

    # Values from nothing

    def _integer(self) -> int:
        rng, known = self._random, self.vocabulary.integers
        kind = rng.random()
        if kind < 0.4 and known:
            sign = -1 if self._chance(0.1) else 1
            return sign * rng.choice(known) + rng.choice((0, 0, 0, 1, -1))
        if kind < 0.75:
            return rng.randint(-2, 12)
        if kind < 0.9:
            return rng.randint(-100, 1000)
        size = rng.choice((10 ** rng.randint(2, 19), 1 << rng.choice((7, 8, 15, 16, 31, 32, 63))))
        return rng.choice((1, 1, -1)) * rng.choice((size, size - 1, rng.randrange(size)))

    def _float(self) -> float:
        rng, known = self._random, self.vocabulary.floats
        kind = rng.random()
        if kind < 0.25 and known:
            return rng.choice(known) * rng.choice((1, 1, 1.1, 0.9, 2, 0.5, -1))
        if kind < 0.5:
            return float(self._integer()) + rng.choice((0, 0, 0.5))
        if kind < 0.92:
            return rng.choice((rng.choice(_FLOATS), round(rng.uniform(-1, 2), 2)))
        return rng.choice(_NOT_FINITE)

    def _length(self, usual: int) -> int:
        known = [n for n in self.vocabulary.integers if 0 < n <= 10 * usual]
        if known and self._chance(0.4):
            return self._random.choice(known) + self._random.choice((0, 0, 0, 1, -1))
        return self._random.randint(1, usual)

    def _piece(self) -> str:
        rng, known = self._random, self.vocabulary.words
        kind = rng.random()
        if kind < 0.4 and known:
            word = known[self._early(len(known))]
            return word if self._chance(0.8) else rng.choice(word)
        if kind < 0.5:
            return rng.choice(_WORDS)
        if kind < 0.6:
            code = self._integer()
            return chr(code) if 0 <= code < 0xD800 and self._chance(0.5) else str(code)
        if kind < 0.75:
            return "".join(rng.choices(rng.choice(_RUNS), k=self._length(8)))
        return rng.choice(_CHARACTERS)

    def _text(self) -> str:
        return "".join(self._piece() for _ in range(self._random.choice((1, 1, 1, 2, 3, 5))))

    def invent(self, types: Sequence[Type], depth: int = 0) -> Datum:
        """May raise `NoValue`."""
        possible = [type for type in types if buildable(type, depth)]
        if not possible:
            raise NoValue
        type, rng = possible[self._early(len(possible))], self._random
        kind = type.kind
        if type.only:
            return Datum(type, rng.choice(type.only))
        if kind == "bool":
            return Datum(type, self._chance(0.5))
        if kind == "int":
            return self._in_range(type, self._integer())
        if kind in ("float", "str"):
            value = self._float() if kind == "float" else self._text()
            return scalar(type, value) or simplest(type)
        if kind == "enum" and type.cls:
            return Datum(type, rng.choice(list(type.cls.members)))
        if kind == "object" and type.cls and depth < DEEPEST:
            usable = [each for each in type.cls.factories if _can_be_called(each, depth + 1)]
            factories = preferred(usable, self.shunned)
            factory = factories[self._early(len(factories))]
            arguments = [self.invent(choices(each), depth + 1) for each in factory.parameters]
            return Datum(type, items=tuple(arguments), factory=factory)
        if kind in ("tuple", "list", "array", "set", "dict") and type.args and depth < DEEPEST:
            count = type.length or (0 if self._chance(0.1) else self._length(3 if depth else 4))
            has_mocks = any(it.kind == "mock" for it in type.args[-1].candidates[:1])
            # Each mock brings givens of its own.
            most = 3 if depth > 1 or (has_mocks and not type.length) else 40
            slots = type.args if type.fixed else type.args * min(count, most)
            if all(buildable(slot, depth + 1) for slot in type.args):
                return Datum(type, items=tuple(self.invent(s.candidates, depth + 1) for s in slots))
        return simplest(type, depth)

    def _in_range(self, type: Type, value: int) -> Datum:
        if type.low == 0 and type.high == 0xFFFF and self._chance(0.6):
            value = ord((self._piece() or "a")[0])
        return Datum(type, terms.clamp(value, type.low, type.high))

    def fresh(self) -> Inputs:
        """May raise `NoValue`."""
        return Inputs(tuple(self.invent(choices(each)) for each in self.parameters))

    # Values from others

    def mutate(self, inputs: Inputs) -> Inputs:
        """May raise `NoValue`."""
        for _ in range(self._random.choice((1, 1, 1, 2, 2, 4))):
            found = places(self.parameters, inputs)
            if found:
                place = self._random.choice(found)
                inputs = put(self.parameters, inputs, place.address, self._changed(place, found))
        return inputs

    def _changed(self, place: Place, others: Sequence[Place]) -> Datum:
        rng, datum, type = self._random, place.datum, place.datum.type
        if self._chance(0.15):
            other = rng.choice(others).datum
            if other.type in place.types and len(other.items) <= MOST_ITEMS:
                return other
            if type.kind == "str" and other.type.kind == "str" and other.value:
                start = rng.randrange(len(other.value))
                return scalar(type, self._inserted(datum.value, other.value[start:])) or datum
            if type.kind == "int" and other.type.kind != "enum":
                size = len(other.value) if isinstance(other.value, str) else len(other.items)
                return scalar(type, size + rng.choice((0, -1, 1))) or datum
        if type.only or self._chance(0.3):
            return self.invent(place.types, len(place.address) - 1)
        if type.kind in ("int", "float"):
            x = datum.value
            nearby = (x + 1, x - 1, -x, x * 2, x // 2, x * 10, x + rng.randint(-20, 20))
            return scalar(type, rng.choice(nearby)) or datum
        if type.kind == "str":
            return scalar(type, self._edited(datum.value)[:LONGEST_TEXT]) or datum
        if type.kind in ("tuple", "list", "array", "set", "dict") and type.args:
            return self._rearranged(place)
        return self.invent(place.types, len(place.address) - 1)

    def _inserted(self, text: str, piece: str) -> str:
        at = self._random.choice((0, len(text), self._random.randint(0, len(text))))
        return text[:at] + piece + text[at:]

    def _edited(self, text: str) -> str:
        rng = self._random
        if not text or self._chance(0.4):
            return self._inserted(text, self._piece())
        if self._chance(0.1):  # the same length, of one kind of character
            return "".join(rng.choices(rng.choice(_RUNS), k=len(text)))
        start = rng.randrange(len(text))
        if not text[start].isalnum() and self._chance(0.5):  # another separator throughout
            return text.replace(text[start], self._piece()[:1])
        stop = rng.choice((start + 1, start + 1, rng.randint(start + 1, len(text))))
        part = text[start:stop]
        digits = "".join(rng.choice(_RUNS[0]) if c.isdigit() else c for c in part)
        new = rng.choice(("", self._piece(), self._piece()[:1], part * 2, part.swapcase(), digits))
        return text[:start] + new + text[stop:]

    def _rearranged(self, place: Place) -> Datum:
        rng, datum = self._random, place.datum
        width = 2 if datum.type.kind == "dict" else 1
        groups = [datum.items[at : at + width] for at in range(0, len(datum.items), width)]
        at = rng.randint(0, max(len(groups) - 1, 0))
        if datum.type.fixed:
            return self.invent(place.types, len(place.address) - 1)
        if groups and (datum.type.length is not None or self._chance(0.2)):
            groups = rng.choice((groups[::-1], [groups[at]] * len(groups)))
        elif groups and self._chance(0.3):
            del groups[at]
        elif groups and self._chance(0.3):
            groups.insert(at, groups[at])
        elif len(groups) < MOST_ITEMS:
            new = (self.invent(item_types(datum, i), len(place.address)) for i in range(width))
            groups.insert(rng.choice((at, len(groups))), tuple(new))
        return replace(datum, items=tuple(item for group in groups for item in group))

    # Values that a run asked for

    def hinted(self, inputs: Inputs, hints: Sequence[Hint]) -> Iterator[Inputs]:
        """Changes that could turn what a run saw into what it wanted, the likeliest first."""
        found = places(self.parameters, inputs)
        for _, wanted in hints:
            self.vocabulary.add(wanted)
        for guesses in (direct_changes, indirect_changes):
            for seen, wanted in reversed(hints):
                for place in found:
                    for datum in guesses(place.datum, seen, wanted):
                        if datum is not None and datum != place.datum:
                            yield put(self.parameters, inputs, place.address, datum)
