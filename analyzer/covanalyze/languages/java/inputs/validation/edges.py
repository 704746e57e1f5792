"""The values on both sides of each limit, on a method's parameters and on what `@Valid` reaches."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.ir.validity import Edge
from covanalyze.languages.java.inputs.validation import measures, slots, values
from covanalyze.languages.java.inputs.validation.constraints import Rules
from covanalyze.languages.java.inputs.validation.mending import Mender
from covanalyze.languages.java.inputs.validation.reading import properties
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

_DEEPEST = 3


class Limited(NamedTuple):
    """A length or a number that has limits. It is reached from argument `root` by the `fields`."""

    subject: str
    root: int
    fields: tuple[UserField, ...]
    rules: Rules
    type: Type
    is_length: bool

    def label(self, amount: Decimal) -> str:
        noun = "" if not self.is_length else "length of " if self.type.kind == "str" else "size of "
        return f"{noun}{self.subject} at {amount.normalize() + 0:f}"

    def label_in(self, m: Machine, argument: Value) -> str | None:
        """The label of the edge that a row with this argument would be at."""
        value: Value | None = argument
        for field in self.fields:
            value = value and measures.field(m, value, field.key)
        if value is None:
            return None
        found = measures.length(m, value) if self.is_length else measures.amount(value)
        return self.label(Decimal(found)) if isinstance(found, int | Decimal) else None


def limited(
    subject: str, root: int, fields: tuple[UserField, ...], rules: Rules, static: StaticType
) -> Iterator[Limited]:
    if not (rules or rules.cascades):
        return
    type = ir_types.input_type(static).candidates[0]
    if rules.lengths() != (None, None) and type.kind in ("str", *values.COLLECTIONS):
        yield Limited(subject, root, fields, rules, type, True)
    if rules.numbers(True) != (None, None) and (values.is_number(type) or type.kind == "str"):
        yield Limited(subject, root, fields, rules, type, False)
    for name, member, inner in properties(static.cls) if rules.cascades else ():
        if isinstance(member, UserField) and member not in fields and len(fields) < _DEEPEST:
            yield from limited(f"{subject}.{name}", root, (*fields, member), inner, member.declared)


def _at(
    mender: Mender, place: Limited, amount: Decimal, old: Datum | None, types: Sequence[Type]
) -> Datum | None:
    """A value at the edge, which breaks as few constraints as it can."""
    type, rules = old.type if old and old.type.kind != "none" else types[0], place.rules
    if not place.is_length:
        return values.number(type, amount)
    if type.kind != "str":
        return mender.resized(rules, old if old and old.type == type else Datum(type), int(amount))
    texts = values.of_length([*values.examples(rules), "a"], int(amount))
    data = (Datum(type, text) for text in dict.fromkeys(texts))
    return min(data, key=lambda datum: mender.faults(rules, datum) or 0, default=None)


def _moved(
    mender: Mender,
    place: Limited,
    amount: Decimal,
    fields: Sequence[UserField],
    types: Sequence[Type],
    old: Datum | None,
) -> Datum | None:
    if not fields:
        return _at(mender, place, amount, old, types)
    holder = old if old and old.factory else mender.valid(Rules(), None, types)

    def inner(held: Datum | None, allowed: Sequence[Type]) -> Datum | None:
        return _moved(mender, place, amount, fields[1:], allowed, held)

    return holder and slots.changed(holder, fields[0], inner)


def _exists(mender: Mender, place: Limited, amount: Decimal) -> bool:
    """Not a negative length, nor a number that the type cannot hold.

    Nor a text of a character or two, which `@NotBlank` suggests, where a format rules that out.
    """
    if place.is_length and 0 < amount <= 2 and any(it.format for it in place.rules.constraints):
        short = _at(mender, place, amount, None, [place.type])
        is_inside = amount >= (place.rules.lengths()[0] or 0)
        return not is_inside or (short is not None and mender.faults(place.rules, short) == 0)
    if place.is_length:
        return amount >= 0
    datum = values.number(place.type, amount)
    return datum is not None and mender.amount(datum) == amount


def edges(
    mender: Mender, place: Limited, types: Sequence[Type], line: int, three_value: bool
) -> Iterator[Edge]:
    """`types` are those of the argument."""
    is_whole = place.is_length or values.is_whole(place.type)
    low, high = place.rules.lengths() if place.is_length else place.rules.numbers(is_whole)
    gaps, step = range(-three_value, 2 + three_value), place.rules.step(is_whole)
    sides = [(limit, way) for limit, way in ((low, -1), (high, 1)) if limit is not None]
    for amount in sorted({limit + way * gap * step for limit, way in sides for gap in gaps}):
        if _exists(mender, place, amount):
            is_valid = (low is None or low <= amount) and (high is None or amount <= high)
            move = partial(_moved, mender, place, amount, place.fields, types)
            yield Edge(place.label(amount), place.subject, is_valid, line, place.root, move)
