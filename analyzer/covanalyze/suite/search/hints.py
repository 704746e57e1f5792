"""Changing an input so that a comparison comes out the other way.

A run leaves hints: it saw one value where it wanted another, such as ("b", "admin").
"""

from collections.abc import Iterator
from dataclasses import replace

from covanalyze.ir.data import Datum
from covanalyze.suite.places import item_types, scalar
from covanalyze.symbolic.modes.simplest import buildable, simplest
from covanalyze.symbolic.quantities import Measure, MeasuredFactory

Hint = tuple[object, object]
LONGEST_TEXT = 300
MOST_ITEMS = 40
_SEPARATORS = " ,:./-="
_MOST_FIELDS = 8


def _resized(datum: Datum, size: int) -> Datum | None:
    if datum.type.fixed or datum.type.length is not None:
        return None
    if datum.type.kind == "str" and 0 <= size <= LONGEST_TEXT:
        return scalar(datum.type, (datum.value + (datum.value[-1:] or "a") * size)[:size])
    if datum.type.kind in ("tuple", "list", "array") and 0 <= size <= MOST_ITEMS:
        kinds = [type for type in item_types(datum, 0) if buildable(type, 1)]
        filler = datum.items[-1:] or tuple(simplest(type, 1) for type in kinds[:1])
        return replace(datum, items=(datum.items + filler * size)[:size])
    return None


def direct_changes(datum: Datum, seen: object, wanted: object) -> Iterator[Datum | None]:
    """The datum holds what was seen."""
    type, value = datum.type, datum.value
    if isinstance(seen, Measure) and isinstance(wanted, Measure):
        if isinstance(datum.factory, MeasuredFactory):
            yield from datum.factory.toward(datum, seen, wanted)
    elif type.kind in ("int", "float") and isinstance(wanted, int | float) and value == seen:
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


def indirect_changes(datum: Datum, seen: object, wanted: object) -> Iterator[Datum | None]:
    """What was seen may have been computed from the datum."""
    type, value = datum.type, datum.value
    if type.kind == "str" and isinstance(wanted, str):
        yield from (scalar(type, text) for text in (value + wanted, wanted + value, wanted))
    elif type.kind == "int" and isinstance(seen, int) and isinstance(wanted, int):
        yield from (scalar(type, value + step) for step in (wanted - seen, seen - wanted))
    elif type.kind == "str" and value and isinstance(seen, int) and isinstance(wanted, int):
        # What was counted may be the text's fields.
        for mark in _SEPARATORS if 0 < seen < wanted <= _MOST_FIELDS else "":
            if len(parts := value.split(mark)) == seen:
                yield scalar(type, mark.join([*parts, *parts[-1:] * (wanted - seen)]))
        if ord(" ") <= (code := ord(value[-1]) + wanted - seen) <= ord("~"):
            yield scalar(type, value.replace(value[-1], chr(code)))
    elif type.kind in ("set", "dict", "list") and type.args and isinstance(wanted, str | int):
        keys = [key for kind in item_types(datum, 0) if (key := scalar(kind, wanted))]
        held = [simplest(arg, 1) for arg in type.args[1:] if buildable(arg, 1)]
        if keys and len(held) == len(type.args) - 1 and type.length is None:
            yield replace(datum, items=(*datum.items, keys[0], *held))
