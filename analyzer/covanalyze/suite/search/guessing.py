"""Guessing inputs: at random from a function's vocabulary, and by changing those that worked.

A guess costs one concrete run and can never be wrong, only useless.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.suite.places import Place, fits, item_types, places, put
from covanalyze.suite.search.vocabulary import Vocabulary
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.modes.simplest import (
    DEEPEST,
    NoValue,
    buildable,
    choices,
    preferred,
    simplest,
)

Hint = tuple[object, object]

_CHARACTERS = "aaabcezABZ0001259   -_.,:/\t\n\"'\\+@#%=()<>[]{}*!?&;|$~\x00\x7féÉあ３😀"
_RUNS = ("0123456789", "0", "9", "1", "abcdef", "a", "ABCDEF", " ", "0123456789abcdef")
_WORDS = ("", "a", "abc", "A", "Abc", "a b", "0", "1", "12", "-1", "1.5", " ", "a,b", "aB", "a1")
_FLOATS = (0.0, 0.5, 1.0, -1.0, 1.5, -0.5, 0.25, 2.5, 0.1, 10.0, 1e-9, 1e9, -0.0, 1e300)
_NOT_FINITE = (math.nan, math.inf, -math.inf)
_LONGEST = 300
_MOST_ITEMS = 40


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


def _can_be_called(factory: Function, depth: int) -> bool:
    return all(any(buildable(of, depth) for of in choices(each)) for each in factory.parameters)


class Mutator:
    def __init__(self, function: Function) -> None:
        self._function = function
        self.shunned: set[Function] = set()
        self._random = random.Random(0)
        self.vocabulary = Vocabulary()
        self.vocabulary.read(function)
        for datum in (datum for arguments in function.examples for datum in arguments):
            self.vocabulary.add(datum.value)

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
            slots = type.args if type.fixed else type.args * min(count, 3 if depth > 1 else 40)
            if all(buildable(slot, depth + 1) for slot in type.args):
                return Datum(type, items=tuple(self.invent(s.candidates, depth + 1) for s in slots))
        return simplest(type, depth)

    def _in_range(self, type: Type, value: int) -> Datum:
        if type.low == 0 and type.high == 0xFFFF and self._chance(0.6):
            value = ord((self._piece() or "a")[0])
        return Datum(type, terms.clamp(value, type.low, type.high))

    def fresh(self) -> Inputs:
        """May raise `NoValue`."""
        return Inputs(tuple(self.invent(choices(each)) for each in self._function.parameters))

    # Values from others

    def mutate(self, inputs: Inputs) -> Inputs:
        """May raise `NoValue`."""
        for _ in range(self._random.choice((1, 1, 1, 2, 2, 4))):
            found = places(self._function, inputs)
            if found:
                place = self._random.choice(found)
                inputs = put(self._function, inputs, place.address, self._changed(place, found))
        return inputs

    def _changed(self, place: Place, others: Sequence[Place]) -> Datum:
        rng, datum, type = self._random, place.datum, place.datum.type
        if self._chance(0.15):
            other = rng.choice(others).datum
            if other.type in place.types and len(other.items) <= _MOST_ITEMS:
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
            return scalar(type, self._edited(datum.value)[:_LONGEST]) or datum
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
        elif len(groups) < _MOST_ITEMS:
            new = (self.invent(item_types(datum, i), len(place.address)) for i in range(width))
            groups.insert(rng.choice((at, len(groups))), tuple(new))
        return replace(datum, items=tuple(item for group in groups for item in group))

    # Values that a run asked for

    def hinted(self, inputs: Inputs, hints: Sequence[Hint]) -> Iterator[Inputs]:
        """Changes that could turn what a run saw into what it wanted, the likeliest first."""
        found = places(self._function, inputs)
        for _, wanted in hints:
            self.vocabulary.add(wanted)
        for guesses in (_direct, _indirect):
            for seen, wanted in reversed(hints):
                for place in found:
                    for datum in guesses(place.datum, seen, wanted):
                        if datum is not None and datum != place.datum:
                            yield put(self._function, inputs, place.address, datum)


def _resized(datum: Datum, size: int) -> Datum | None:
    if datum.type.fixed or datum.type.length is not None:
        return None
    if datum.type.kind == "str" and 0 <= size <= _LONGEST:
        return scalar(datum.type, (datum.value + (datum.value[-1:] or "a") * size)[:size])
    if datum.type.kind in ("tuple", "list", "array") and 0 <= size <= _MOST_ITEMS:
        kinds = [type for type in item_types(datum, 0) if buildable(type, 1)]
        filler = datum.items[-1:] or tuple(simplest(type, 1) for type in kinds[:1])
        return replace(datum, items=(datum.items + filler * size)[:size])
    return None


def _direct(datum: Datum, seen: object, wanted: object) -> Iterator[Datum | None]:
    """The datum holds what was seen."""
    type, value = datum.type, datum.value
    if type.kind in ("int", "float") and isinstance(wanted, int | float) and value == seen:
        yield from (scalar(type, wanted + step) for step in (0, 1, -1))
    elif type.kind == "str" and isinstance(wanted, str):
        if not seen or seen == value:
            yield scalar(type, wanted)
        elif isinstance(seen, str) and (at := value.lower().find(seen.lower())) >= 0:
            yield scalar(type, value[:at] + wanted + value[at + len(seen) :])
    elif type.kind in ("str", "tuple", "list", "array") and isinstance(wanted, int):
        if seen == len(value if type.kind == "str" else datum.items):
            yield from (_resized(datum, wanted + step) for step in (0, 1))
        if type.kind == "str" and isinstance(seen, int) and seen.bit_length() < 400:
            if 0 <= seen < 0x110000 and 0 <= wanted < 0x110000 and chr(seen) in value:
                yield scalar(type, value.replace(chr(seen), chr(wanted), 1))
            if wanted.bit_length() < 400 and str(seen) in value:
                texts = (value.replace(str(seen), str(wanted + step), 1) for step in (0, 1, -1))
                yield from (scalar(type, text) for text in texts)


def _indirect(datum: Datum, seen: object, wanted: object) -> Iterator[Datum | None]:
    """What was seen may have been computed from the datum."""
    type, value = datum.type, datum.value
    if type.kind == "str" and isinstance(wanted, str):
        yield from (scalar(type, text) for text in (value + wanted, wanted + value, wanted))
    elif type.kind == "int" and isinstance(seen, int) and isinstance(wanted, int):
        yield from (scalar(type, value + step) for step in (wanted - seen, seen - wanted))
    elif type.kind == "str" and value and isinstance(seen, int) and isinstance(wanted, int):
        if ord(" ") <= (code := ord(value[-1]) + wanted - seen) <= ord("~"):
            yield scalar(type, value.replace(value[-1], chr(code)))
    elif type.kind in ("set", "dict", "list") and type.args and isinstance(wanted, str | int):
        keys = [key for kind in item_types(datum, 0) if (key := scalar(kind, wanted))]
        held = [simplest(arg, 1) for arg in type.args[1:] if buildable(arg, 1)]
        if keys and len(held) == len(type.args) - 1 and type.length is None:
            yield replace(datum, items=(*datum.items, keys[0], *held))
