"""Choosing valid values, as near as may be to those that a row has."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain, combinations, islice, product

from covanalyze.ir.data import Datum
from covanalyze.ir.types import NONE, Type
from covanalyze.languages.java.inputs.validation import checking, measures, slots, trials, values
from covanalyze.languages.java.inputs.validation.constraints import LAST_YEAR, Rules
from covanalyze.languages.java.inputs.validation.reading import Property, properties
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.symbolic.machine import Semantics
from covanalyze.symbolic.modes.simplest import NoValue, simplest

_PAST, _FUTURE = 2000, LAST_YEAR + 1
_MOST_CANDIDATES = 200
# For a getter that computes its value: the fields tried, the values for each, and the tries in all.
_MOST_FIELDS, _MOST_VALUES, _MOST_TRIES = 4, 3, 60


class Mender:
    """For one function. It remembers its answers, since guesses repeat the same faults."""

    def __init__(self, language: Semantics) -> None:
        self._language = language
        self._valid: dict[tuple[object, ...], Datum | None] = {}

    def faults(self, rules: Rules, datum: Datum) -> int | None:
        """How many constraints it breaks. None if it cannot be built."""
        if datum.type.kind == "mock" or (datum.factory and not datum.type.cls):
            return 0
        m = trials.machine(self._language)
        value = trials.built(m, datum)
        return None if value is None else len(checking.failures(m, rules, value))

    def amount(self, datum: Datum) -> Decimal | None:
        value = trials.built(trials.machine(self._language), datum)
        return measures.amount(value) if value else None

    def valid(self, rules: Rules, old: Datum | None, types: Sequence[Type]) -> Datum | None:
        key = rules, old, *types
        if key not in self._valid:
            self._valid[key] = next(self._all_valid(rules, old, types), None)
        return self._valid[key]

    def _all_valid(self, rules: Rules, old: Datum | None, types: Sequence[Type]) -> Iterator[Datum]:
        own = [old.type] if old and old.type.kind != "none" else []
        groups = (
            self._candidates(rules, old if old and old.type == type else None, type)
            for type in dict.fromkeys([*own, *types])
        )
        for group in groups:
            for datum in islice(filter(None, group), _MOST_CANDIDATES):
                if self.faults(rules, datum) == 0:
                    yield datum

    def _candidates(self, rules: Rules, old: Datum | None, type: Type) -> Iterator[Datum | None]:
        kinds = {each.kind for each in rules.constraints}
        if "null" in kinds:
            yield Datum(NONE)
        elif type.kind == "bool":
            yield from (Datum(type, each) for each in (False, True))
        elif values.is_number(type) or (type.kind == "str" and kinds & {"range", "digits"}):
            yield from (values.number(type, each) for each in self._amounts(rules, old, type))
        elif type.kind == "str":
            yield from (Datum(type, each) for each in _texts(rules, old.value if old else ""))
        elif type.kind in values.COLLECTIONS:
            low, high = rules.lengths()
            size = len(old.items) // _width(type) if old else 0
            yield self.resized(rules, old or Datum(type), _clamped(size, low, high))
        elif kinds & {"past", "future"}:
            yield from values.in_year(type, _PAST if "past" in kinds else _FUTURE)
        if type.kind not in ("str", *values.COLLECTIONS):
            with suppress(NoValue):
                made = old or simplest(type, 1)
                yield made
                if type.name == "Optional" and made.factory and made.items:
                    held = made.factory.parameters[0].type.candidates
                    inner = self.valid(rules.element(0), made.items[0], held)
                    yield inner and replace(made, items=(inner,))

    def _amounts(self, rules: Rules, old: Datum | None, type: Type) -> Iterator[Decimal]:
        low, high = rules.numbers(values.is_whole(type))
        amount = self.amount(old) if old else None
        starts = [] if amount is None else [amount, amount.to_integral_value()]
        # 1 reads better than the least fraction, and a `float` may not hold a limit exactly.
        for start in (*(starts if amount else ()), Decimal(1), Decimal(0), Decimal(-1)):
            start = start if low is None else max(start, low)
            yield start if high is None else min(start, high)
        yield from (each + way for each, way in ((low, 1), (high, -1)) if each is not None)

    def _item(self, rules: Rules, old: Datum | None, type: Type) -> Datum | None:
        if old and (not rules or self.faults(rules, old) == 0):
            return old
        return self.valid(rules, old, type.candidates)

    def resized(self, rules: Rules, old: Datum, size: int) -> Datum | None:
        """The collection with that many items, each of them valid."""
        type, width = old.type, _width(old.type)
        if not (0 <= size <= values.MOST_ITEMS and len(type.args) >= width):
            return None
        kept: Sequence[Datum | None] = old.items[: size * width] or [None] * width * bool(size)
        mended = [
            self._item(rules.element(at), it, type.args[at % width]) for at, it in enumerate(kept)
        ]
        if None in mended:
            return None
        items = list(filter(None, mended))
        groups = [items[at : at + width] for at in range(0, len(items), width)]
        if groups and type.kind in ("set", "dict"):
            fresh = values.others(groups[0][0], size + 1)
            usable = (it for it in fresh if self.faults(rules.element(0), it) == 0)
            distinct: dict[Datum, list[Datum]] = {}
            for group in chain(groups, ([key, *groups[0][1:]] for key in usable)):
                distinct.setdefault(group[0], group)
            groups = list(distinct.values())[:size]
        else:
            groups += groups[-1:] * (size - len(groups))
        return replace(old, items=tuple(chain(*groups))) if len(groups) == size else None

    def mended(self, property: Property, made: Datum) -> Datum | None:
        """The object, with this property valid."""
        if isinstance(property.member, UserField):
            return slots.changed(made, property.member, partial(self.valid, property.rules))
        key = property.member, made
        if key not in self._valid:
            tried = islice(self._variants(property.member, made), _MOST_TRIES)
            self._valid[key] = next((it for it in tried if self._holds(property, it)), None)
        return self._valid[key]

    def _holds(self, property: Property, made: Datum) -> bool:
        m = trials.machine(self._language)
        holder = trials.built(m, made)
        found = trials.read(m, holder, property) if holder else None
        return found is not None and not checking.failures(found[0], property.rules, found[1])

    def _variants(self, getter: UserMethod, made: Datum) -> Iterator[Datum]:
        """The object with other values in one or two of the fields that the getter names."""
        named = {each.lower() for each in re.findall(r"(?:\b(?:get|is))?(\w+)", getter.node.text)}
        every = getter.owner.instance_fields.values()
        fields = [each for each in every if each.name.lower() in named][:_MOST_FIELDS]
        declared = {each.member: each.rules for each in properties(getter.owner)}
        for group in chain(combinations(fields, 1), combinations(fields, 2)):
            for picks in product(range(_MOST_VALUES), repeat=len(group)):
                other: Datum | None = made
                for field, pick in zip(group, picks, strict=True):
                    choose = partial(self._nth, declared.get(field, Rules()), pick)
                    other = other and slots.changed(other, field, choose)
                yield from [other] if other else []

    def _nth(self, rules: Rules, n: int, _: Datum | None, types: Sequence[Type]) -> Datum | None:
        """One of a few different valid values."""
        first = self.valid(rules, None, types)
        listed = list(dict.fromkeys([first, *values.others(first, n)])) if first else []
        return listed[n] if n < len(listed) and self.faults(rules, listed[n]) == 0 else None


def _width(type: Type) -> int:
    return 2 if type.kind == "dict" else 1


def _clamped(size: int, low: int | None, high: int | None) -> int:
    return max(size if high is None else min(size, high), low or 0)


def _texts(rules: Rules, old: str) -> Iterator[str]:
    samples = values.examples(rules) or ["a"]
    blended = [each for sample in samples[:2] for each in values.blends(old, sample)] if old else []
    for text in dict.fromkeys([old] * bool(old) + blended + samples):
        yield from values.of_length([text], _clamped(len(text), *rules.lengths()))
