"""Writing values of a given amount, length or year. Whether they are valid is checked elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs.validation.constraints import Rules
from covanalyze.languages.java.library.factories import factory_for
from covanalyze.languages.java.library.kinds import INT, LONG
from covanalyze.symbolic import floats
from covanalyze.symbolic.modes.simplest import NoValue, made_by
from covanalyze.symbolic.regex.sampling import samples

# No row has a longer text, or a collection with more items.
LONGEST_TEXT, MOST_ITEMS = 5_000, 201
COLLECTIONS = ("list", "array", "set", "dict")
_YEAR_SECONDS = 31_556_952
# The longest part of an address between two dots.
_LONGEST_LABEL = 60


def is_number(type: Type) -> bool:
    return type.kind in ("int", "float") or type.name in ("BigDecimal", "BigInteger")


def is_whole(type: Type) -> bool:
    return type.kind != "float" and type.name != "BigDecimal"


def _integer(type: Type, value: int) -> Datum | None:
    fits = (type.low is None or type.low <= value) and (type.high is None or value <= type.high)
    return Datum(type, value) if fits else None


def number(type: Type, amount: Decimal) -> Datum | None:
    """None if the type has no such value."""
    scale = max(-int(amount.normalize().as_tuple().exponent), 0)
    if type.kind == "str":
        return Datum(type, f"{amount:f}")
    if type.kind == "float":
        return Datum(type, floats.to_single(float(amount)) if type.single else float(amount))
    if type.kind == "int":
        return None if scale else _integer(type, int(amount))
    digits = _integer(LONG, int(Fraction(amount) * 10**scale))
    if digits is None or not is_number(type) or (scale and is_whole(type)):
        return None
    if not scale:
        return Datum(
            type, items=(digits,), factory=factory_for(f"{type.name}.valueOf(long)", (LONG,))
        )
    places = replace(INT, only=(scale,))
    factory = factory_for("BigDecimal.valueOf(long,int)", (LONG, places))
    return Datum(type, items=(digits, Datum(places, scale)), factory=factory)


def in_year(type: Type, year: int) -> Iterator[Datum]:
    """Dates or moments, if the type has any. Each factory takes the year or a count first."""
    seconds = (year - 1970) * _YEAR_SECONDS + 2 * 86_400
    for factory in type.cls.factories if type.cls else ():
        with suppress(NoValue):
            made = made_by(type, factory, 0)
            for first in made.items[:1]:
                count = seconds if type.name == "Instant" else 1000 * seconds
                value = count if first.type.name == LONG.name else year
                found = (
                    in_year(first.type, year) if first.factory else [_integer(first.type, value)]
                )
                yield from (replace(made, items=(it, *made.items[1:])) for it in found if it)


def examples(rules: Rules) -> list[str]:
    """Texts that have one of the formats."""
    found: list[str] = []
    for format in (each.format for each in rules.constraints if each.format):
        found += [format.example, "a@a"] if format.example else samples(format.valid).matching
    return found


def blends(text: str, sample: str) -> list[str]:
    """Texts like the sample that keep what they can of `text`, which the route may depend on."""
    rest = max(len(sample) - len(text), 0)
    ends = [text + sample[len(text) :], sample[:rest] + text, sample[:1] + text]
    return [*ends, text + sample[1:], text + sample, sample + text]


def of_length(texts: Sequence[str], length: int) -> Iterator[str]:
    """Each text, cut short or with one of its parts repeated."""
    for text in texts if 0 <= length <= LONGEST_TEXT else ():
        more = length - len(text)
        if more <= 0:
            yield from (text[:length], text[-more:])
            continue
        for at in sorted(range(len(text)), key=lambda at: at < len(text) - 1)[:12]:
            yield text[:at] + text[at] * more + text[at:]
        if "@" in text:
            host = ("a" * _LONGEST_LABEL + ".") * (more // _LONGEST_LABEL + 1)
            yield text.replace("@", "@" + host[:more], 1)


def others(datum: Datum, count: int) -> Iterator[Datum]:
    """Values like this one that differ from it and from one another."""
    type = datum.type
    for at in range(1, count + 1):
        if type.kind == "enum" and type.cls:
            yield from (Datum(type, name) for name in list(type.cls.members)[at - 1 : at])
        elif type.kind == "bool":
            yield Datum(type, not datum.value)
        elif type.kind == "str":
            yield Datum(type, chr(ord("a") + at % 26) + "a" * (at // 26) + datum.value[1:])
        elif type.kind in ("int", "float"):
            yield from filter(None, [number(type, Decimal(datum.value) + at)])
    if datum.factory and datum.items:
        for first in others(datum.items[0], count):
            yield replace(datum, items=(first, *datum.items[1:]))
