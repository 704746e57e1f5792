"""`DateTimeFormatter`, and reading dates and times from text. A locale's words are unknown."""

from dataclasses import dataclass
from functools import partial

from covanalyze.languages.java.library import date_patterns, dates, strings, zones
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.date_patterns import NEEDS, Token, tokens
from covanalyze.languages.java.library.dates import SECOND, parts
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import Held, expect, plain_int, plain_text, string
from covanalyze.languages.java.library.registry import bare, constant_field, model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.terms import floor_div, floor_mod
from covanalyze.symbolic.values import NULL, Str, Value

_UNREADABLE = "DateTimeParseException"


@dataclass(eq=False)
class _Format:
    """A formatter's payload. Its value, if it has one, is the zone that overrides a date's own."""

    pattern: tuple[Token, ...]
    strict: bool = True


def _formatter(format: _Format, *zone: Value) -> Value:
    return Held(jdk("DateTimeFormatter").type, format, zone)


_DATE = tokens("uuuu-MM-dd")
_TIME = (*tokens("HH:mm"), Token(":", 1))
_DATE_TIME = (*_DATE, Token("T"), *_TIME)
_ISO = {
    "BASIC_ISO_DATE": (*tokens("uuuuMMdd"), Token("?", 2)),
    "ISO_LOCAL_DATE": _DATE,
    "ISO_LOCAL_TIME": _TIME,
    "ISO_LOCAL_DATE_TIME": _DATE_TIME,
    "ISO_DATE": (*_DATE, Token("?", 3)),
    "ISO_TIME": (*_TIME, Token("?", 3)),
    "ISO_DATE_TIME": (*_DATE_TIME, Token("?", 3), Token("[", 1)),
    "ISO_OFFSET_DATE_TIME": (*_DATE_TIME, Token("X", 3)),
    "ISO_ZONED_DATE_TIME": (*_DATE_TIME, Token("X", 3), Token("[", 1)),
}
_INSTANT = _Format(_ISO["ISO_OFFSET_DATE_TIME"])
constant_field("DateTimeFormatter.ISO_INSTANT", _formatter(_INSTANT))
for _name, _pattern in _ISO.items():
    constant_field(f"DateTimeFormatter.{_name}", _formatter(_Format(_pattern)))
# For each class: the format that it reads by default, and the fields that it needs.
_READING = {
    "LocalDate": (_DATE, ["day"]),
    "LocalTime": (_TIME, ["hour"]),
    "LocalDateTime": (_DATE_TIME, ["day", "hour"]),
    "YearMonth": (tokens("uuuu-MM"), ["month"]),
    "OffsetDateTime": (_ISO["ISO_OFFSET_DATE_TIME"], ["day", "hour", "offset"]),
    "ZonedDateTime": (_ISO["ISO_ZONED_DATE_TIME"], ["day", "hour", "offset"]),
    "Instant": (_INSTANT.pattern, ["day", "hour", "offset"]),
}


@model("DateTimeFormatter", "ofPattern")
def _of_pattern(m: Machine, pattern: Str, *locale: Value) -> Value:
    m.suggest(plain_text(pattern) or None, "yyyy-MM-dd")
    return _formatter(_Format(tokens(plain_text(pattern)), strict=False))


model("DateTimeFormatter", "withLocale")(lambda m, this, locale: expect(this, Held))
model("DateTimeFormatter", "withZone", nulls=True)(
    lambda m, this, zone: _formatter(
        expect(this, Held).payload, *([] if zone is NULL else [expect(zone, Held)])
    )
)


@model("DateTimeFormatter", "withResolverStyle")
def _with_style(m: Machine, this: Value, style: Value) -> Value:
    held = expect(this, Held)
    m.require(bare(m, style) != "LENIENT" and held.payload is not _INSTANT, "this resolver style")
    return _formatter(_Format(held.payload.pattern, bare(m, style) == "STRICT"), *held.values)


def _fields(value: Value) -> dict[str, IntTerm]:
    name = value.type.name
    if name in zones.ZONED:
        return {**_fields(zones.local_of(value)), "offset": zones.offset_of(value)}
    year, month, day, time = parts(value)
    seconds = floor_div(time, SECOND)
    date = {"year": year, "month": month} | ({} if name == "YearMonth" else {"day": day})
    clock = {
        "hour": floor_div(seconds, 3600),
        "minute": floor_mod(floor_div(seconds, 60), 60),
        "second": floor_mod(seconds, 60),
        "nano": floor_mod(time, SECOND),
    }
    return ({} if name == "LocalTime" else date) | (clock if "Time" in name else {})


@model("Instant", "toString", ())
def _instant_text(m: Machine, this: Value) -> str:
    local = zones.at_zone("LocalDateTime", m, zones.instant_of(m, this), zones.offset(0))
    m.require(terms.between(0, parts(local)[0], 9999), "a year with a sign")
    text = dates.iso_text(m, local)
    return f"{text}{':00' * (text.count(':') == 1)}Z"


@model("DateTimeFormatter", "format")
def _format(m: Machine, this: Value, value: Value) -> Value:
    held = expect(this, Held)
    if held.payload is _INSTANT:
        return string(_instant_text(m, value))
    pattern = held.payload.pattern
    if held.values:
        value = zones.at_zone("ZonedDateTime", m, zones.instant_of(m, value), held.values[0])
    fields = _fields(value)
    needed = [NEEDS[letter] for letter, width in pattern if width and letter in NEEDS]
    m.require(terms.between(1, fields.get("year", 1), 9999), "a year with a sign")
    m.raise_if(any(each not in fields for each in needed), "UnsupportedTemporalTypeException")
    known = {name: term for name, term in fields.items() if isinstance(term, int)}
    if known.keys() != fields.keys() or any(map(date_patterns.is_name, pattern)):
        return unknown_text(m, "a formatted date")
    region = zones.region_suffix(value) if value.type.name in zones.ZONED else ""
    return string("".join(date_patterns.write(token, known, region) for token in pattern))


model(" ".join(_READING), "format")(
    lambda m, this, formatter: send(
        m, "DateTimeFormatter.format(TemporalAccessor)", formatter, this
    )
)


def _parse(name: str, m: Machine, source: Value, formatter: Value | None = None) -> Value:
    usual, needed = _READING[name]
    held = expect(formatter or _formatter(_Format(usual)), Held)
    m.require(not held.values and held.payload is not _INSTANT, "reading with this formatter")
    written, pattern = plain_text(strings.content(m, source)), held.payload.pattern
    found = date_patterns.read(pattern, written, held.payload.strict)
    samples = date_patterns.samples(pattern)
    for sample in samples[1:] if written == samples[0] else samples[:1]:
        m.suggest(written or None, sample)
    if found is None or any(each not in found[0] for each in needed):
        m.fail(_UNREADABLE)
    fields, region = found
    hour, minute, second, nano = (fields.get(it, 0) for it in ("hour", "minute", "second", "nano"))
    time = ((hour * 60 + minute) * 60 + second) * SECOND + nano
    year, month, day = (fields.get(it, 1) for it in ("year", "month", "day"))
    local = dates.make("LocalDateTime", year, month, day, time)
    m.require(not region or "offset" in fields, "a zone with no offset")
    if "offset" not in needed:
        return zones.converted(name, m, local)
    m.require(name != "Instant" or ("second" in fields and written[-1] == "Z"), "this instant")
    made = zones.zoned("ZonedDateTime", m, local, zones.offset(fields["offset"]))
    if region and name == "ZonedDateTime":
        made = zones.zoned(name, m, local, send(m, "ZoneId.of(String)", string(region)))
        m.require(plain_int(zones.offset_of(made)) == fields["offset"], "another zone's offset")
    return zones.converted(name, m, made)


for _name in _READING:
    model(_name, "parse", (_UNREADABLE,))(partial(_parse, _name))
