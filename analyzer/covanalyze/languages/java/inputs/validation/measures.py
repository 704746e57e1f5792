"""What constraints look at in a value: its length, its items, its amount or its year."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal

from covanalyze.languages.java.library import contents
from covanalyze.languages.java.library.kinds import Held
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import NULL, Float, Int, Ref, Str, Value

_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
# The mean length of a year. It puts a moment at most two days into a wrong one.
_YEAR_MILLIS = 31_556_952_000


def _cell(m: Machine, value: Value) -> object:
    value = contents.base(value)
    return m.state.cell(value) if isinstance(value, Ref) else None


def length(m: Machine, value: Value) -> IntTerm | None:
    if isinstance(value, Str):
        return value.length
    cell = _cell(m, value)
    return (
        cell.length if isinstance(cell, Items) else cell.size if isinstance(cell, Entries) else None
    )


def items(m: Machine, value: Value) -> Iterator[tuple[BoolTerm, Value]]:
    """Each item, and where it is present. A map's keys and values alternate."""
    cell, is_map = _cell(m, value), contents.base(value).type.kind == "dict"
    if isinstance(cell, Items):
        yield from ((terms.lt(at, cell.length), slot) for at, slot in enumerate(cell.slots))
    elif isinstance(cell, Entries):
        for present, key, held in cell.entries:
            yield from [(present, key), (present, held)][: 1 + is_map]
    elif isinstance(value, Held) and value.type.name == "Optional":
        yield True, next(iter(value.values), NULL)


def field(m: Machine, value: Value, key: str) -> Value | None:
    """Read without a trace, as the function under test is not the one that reads."""
    cell = _cell(m, value)
    return cell.known.get(key) if isinstance(cell, Fields) else None


def parts(m: Machine, value: Value) -> list[tuple[str, Value]]:
    """What it holds, each with the text that leads there, such as `.name` or `[0]`."""
    if isinstance(cell := _cell(m, value), Fields):
        return [(f".{name}", held) for name, held in cell.known.items()]
    if value.type.name == "Optional":
        return [(".get()", held) for _, held in items(m, value)]
    width = 2 if contents.base(value).type.kind == "dict" else 1
    return [(f"[{at // width}]", held) for at, (_, held) in enumerate(items(m, value))]


def scaled(value: Value) -> tuple[IntTerm, int] | None:
    """An integer or `BigDecimal` as its digits, and the count of those after the point."""
    if isinstance(value, Held) and value.type.name == "BigDecimal":
        return value.payload[0], value.payload[1]
    return (value.term, 0) if isinstance(value, Int) else None


def amount(value: Value) -> Decimal | None:
    """For a known, finite number, or a text that spells one."""
    if (pair := scaled(value)) and not isinstance(pair[0], Node):
        return Decimal(f"{pair[0]}E{-pair[1]}")
    if isinstance(value, Float) and isinstance(value.term, float) and math.isfinite(value.term):
        return Decimal(repr(value.term)).normalize()
    if isinstance(value, Str) and value.text and _NUMERAL.fullmatch(value.text):
        return Decimal(value.text)
    return None


def year(m: Machine, value: Value) -> IntTerm | None:
    name = value.type.name
    if isinstance(value, Held) and name in ("OffsetDateTime", "ZonedDateTime"):
        return year(m, value.values[0])
    if isinstance(value, Held) and name in ("LocalDate", "LocalDateTime", "YearMonth"):
        found: IntTerm = value.payload[0]
        return found
    if isinstance(value, Held) and name == "Instant":
        return terms.add(terms.floor_div(value.payload[0], _YEAR_MILLIS * 10**6), 1970)
    if name in ("Date", "java.sql.Date", "Timestamp") and isinstance(
        millis := field(m, value, "$millis"), Int
    ):
        return terms.add(terms.floor_div(millis.term, _YEAR_MILLIS), 1970)
    return None
