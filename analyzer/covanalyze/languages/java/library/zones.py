"""Time zones whose offset never changes, and dates and times in them.

A `ZoneOffset` is a `Held` of its seconds, and any other zone a `Held` of its id. An
`OffsetDateTime` or a `ZonedDateTime` holds a `LocalDateTime` and a zone, and leaves most of its
work to the first.
"""

import re
from functools import partial

from covanalyze.languages.java.library import dates, durations, protocols
from covanalyze.languages.java.library.catalog import JdkMember, jdk
from covanalyze.languages.java.library.data import RECIPES, Recipe
from covanalyze.languages.java.library.dates import DAY, INVALID, SECOND, epoch_day, parts
from covanalyze.languages.java.library.dispatch import caller, class_of, each_option, send
from covanalyze.languages.java.library.kinds import (
    INT,
    Held,
    expect,
    non_null,
    number,
    plain_int,
    plain_text,
    string,
)
from covanalyze.languages.java.library.registry import constant_field, model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.terms import add, floor_div, floor_mod, mul, sub
from covanalyze.symbolic.values import Int, Opaque, Ref, Str, Unmodelled, Value

ZONED = ("OffsetDateTime", "ZonedDateTime")
CONVERTIBLE = (*ZONED, "Instant", "LocalDate", "LocalTime", "LocalDateTime", "YearMonth", "Year")
_BOTH = " ".join(ZONED)
_HOUR = 3600
_LAST_YEAR = 10**8
# By id: the offset in seconds, and the year since which it has been that.
_REGIONS = {
    **dict.fromkeys(("UTC", "GMT", "Etc/UTC"), (0, -_LAST_YEAR)),
    "Asia/Tokyo": (9 * _HOUR, 1952),
}
_LOCAL_METHODS = re.compile(r"get\w*|plus\w*|minus\w*|with\w*|truncatedTo")


def offset(seconds: IntTerm) -> Value:
    return Held(jdk("ZoneOffset").type, (seconds,))


def _seconds(zone: Value) -> IntTerm:
    held = expect(zone, Held).payload
    seconds: IntTerm = _REGIONS[held][0] if isinstance(held, str) else held[0]
    return seconds


def _offset_text(seconds: int) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    written = f"{'-' if seconds < 0 else '+'}{minutes // 60:02d}:{minutes % 60:02d}"
    return written + f":{rest:02d}" * bool(rest) if seconds else "Z"


@model("ZoneId", "getId toString", ())
def _zone_id(m: Machine, zone: Value) -> str:
    held = expect(zone, Held).payload
    return held if isinstance(held, str) else _offset_text(plain_int(held[0]))


def _zone_named(regions: bool, m: Machine, name: Str) -> Value:
    written = plain_text(name)
    m.suggest(written or None, "UTC" if regions else "+09:00")
    if regions and written in _REGIONS:
        return Held(jdk("ZoneId").type, written)
    m.raise_if(written == "", INVALID)
    found = re.fullmatch(r"Z|([+-])(0[0-9]|1[0-7])(?::?([0-5][0-9]))?", written)
    if found is None:
        raise Unmodelled("this time zone")
    sign, hours, minutes = found.groups("0")
    return offset((int(hours) * _HOUR + int(minutes) * 60) * (-1 if sign == "-" else 1))


constant_field("ZoneOffset.UTC", offset(0))
model("ZoneId", "of(String)")(partial(_zone_named, True))
model("ZoneOffset", "of(String)")(partial(_zone_named, False))
model("ZoneOffset", "ofHours")(lambda m, n: offset(mul(dates.within(m, -18, n.term, 18), _HOUR)))
model("ZoneOffset", "ofTotalSeconds")(
    lambda m, n: offset(dates.within(m, -18 * _HOUR, n.term, 18 * _HOUR))
)
model("ZoneOffset", "getTotalSeconds hashCode", ())(lambda m, this: _seconds(this))
model("ZoneId", "equals", ())(protocols.equal_payloads)
RECIPES["ZoneId"] = lambda m, this: ("ZoneId.of(String)", [string(_zone_id(m, this))])
RECIPES["ZoneOffset"] = lambda m, this: (
    ("ZoneOffset.of(String)", [string(_zone_id(m, this))])
    if plain_int(_seconds(this))
    else ("ZoneOffset.UTC", [])
)


def zoned(name: str, m: Machine, local: Value, zone: Value) -> Value:
    region = expect(zone, Held).payload
    since = _REGIONS[region][1] if isinstance(region, str) else -_LAST_YEAR
    m.require(terms.between(since, parts(local)[0], _LAST_YEAR), "a zone's offset at that time")
    zone = offset(_seconds(zone)) if name == "OffsetDateTime" else zone
    return Held(jdk(name).type, None, [dates.make("LocalDateTime", *parts(local)), zone])


def local_of(this: Value) -> Value:
    return expect(this, Held).values[0]


def _zone_of(this: Value) -> Value:
    return expect(this, Held).values[1]


def offset_of(this: Value) -> IntTerm:
    return _seconds(_zone_of(this))


def _nanos_at(local: Value, zone: Value) -> IntTerm:
    since_1970 = add(mul(epoch_day(*parts(local)), DAY), parts(local)[3])
    return sub(since_1970, mul(_seconds(zone), SECOND))


def _moment(this: Value) -> IntTerm:
    if this.type.name not in ZONED:
        raise Unmodelled(f"this use of {this.type.name}")
    return _nanos_at(local_of(this), _zone_of(this))


def instant_of(m: Machine, this: Value) -> Value:
    if this.type.name == "Instant":
        return expect(this, Held)
    return durations.make("Instant", m, _moment(this))


def at_zone(name: str, m: Machine, instant: Value, zone: Value) -> Value:
    """The instant as one of the classes of dates and times shows it in that zone."""
    nanos = add(durations.nanos_of(instant), mul(_seconds(zone), SECOND))
    days = floor_div(nanos, DAY)
    m.require(terms.between(-(10**10), days, 10**10), "a very long time")
    local = dates.make("LocalDateTime", *dates.civil(m, days), floor_mod(nanos, DAY))
    return converted(name, m, zoned("ZonedDateTime", m, local, zone))


def converted(name: str, m: Machine, source: Value) -> Value:
    """`from`: the part of a value that a class can hold."""
    kind = source.type.name
    if kind == name:
        return expect(source, Held)
    if name == "Instant":
        return instant_of(m, source)
    if name in ZONED:
        m.require(kind in ZONED, "a value with no zone")
        return zoned(name, m, local_of(source), _zone_of(source))
    local = local_of(source) if kind in ZONED else source
    whole = local.type.name == "LocalDateTime"
    m.require(whole or (kind == "LocalDate" and name[:4] == "Year"), "a value that lacks fields")
    if name == "Year":
        return send(m, "Year.of(int)", Int(parts(local)[0], INT))
    return dates.make(name, *parts(local))


for _name in CONVERTIBLE:
    model(_name, "from")(partial(converted, _name))
    model(_name, "ofInstant(Instant,ZoneId)")(partial(at_zone, _name))
    model(_BOTH, f"to{_name}")(partial(converted, _name))
for _name, _word in zip(ZONED, ("Offset", "Zone"), strict=True):
    model("Instant", f"at{_word}")(partial(at_zone, _name))
    model("LocalDateTime", f"at{_word}")(partial(zoned, _name))
    model(_name, f"with{_word}SameLocal")(
        lambda m, this, zone: zoned(this.type.name, m, local_of(this), zone)
    )
    model(_name, f"with{_word}SameInstant")(
        lambda m, this, zone: at_zone(this.type.name, m, instant_of(m, this), zone)
    )
model("OffsetDateTime", "atZoneSameInstant")(
    lambda m, this, zone: at_zone("ZonedDateTime", m, instant_of(m, this), zone)
)
model("LocalDate", "atStartOfDay(ZoneId)")(partial(zoned, "ZonedDateTime"))
model("LocalDateTime", "toInstant")(
    lambda m, this, zone: durations.make("Instant", m, _nanos_at(this, zone))
)
model("LocalDateTime", "toEpochSecond")(
    lambda m, this, zone: floor_div(_nanos_at(this, zone), SECOND)
)
model(_BOTH, "toEpochSecond", ())(lambda m, this: floor_div(_moment(this), SECOND))
model(_BOTH, "getOffset", ())(lambda m, this: offset(offset_of(this)))
model("ZonedDateTime", "getZone", ())(lambda m, this: _zone_of(this))


def _of(name: str, m: Machine, *values: Value) -> Value:
    *fields, zone = values
    key = ",".join(each.type.name if isinstance(each, Held | Ref) else "int" for each in fields)
    local = fields[0] if len(fields) == 1 else send(m, f"LocalDateTime.of({key})", *fields)
    return zoned(name, m, local, zone)


def _recipe(m: Machine, this: Value) -> Recipe:
    zone = "ZoneOffset" if this.type.name == "OffsetDateTime" else "ZoneId"
    return f"{this.type.name}.of(LocalDateTime,{zone})", list(this.parts())


def _locally(method: JdkMember, m: Machine, this: Value, *arguments: Value) -> Value:
    """With an offset that never changes, the zone makes no difference to the method."""
    m.require(all(class_of(each) for each in arguments), "code that would be given the zone too")
    result = caller(method)(m, local_of(this), *arguments)
    if not method.returns.name.endswith("LocalDateTime"):
        return result
    return m.split(result, lambda local: zoned(this.type.name, m, local, _zone_of(this)))


for _name in ZONED:
    model(_name, "of")(partial(_of, _name))
    RECIPES[_name] = _recipe
    for _verb in filter(_LOCAL_METHODS.fullmatch, jdk("LocalDateTime").method_names):
        for _method in jdk("LocalDateTime").declared(_verb):
            model(_name, _method.key)(partial(_locally, _method))
model(_BOTH, "isBefore", ())(lambda m, a, b: terms.lt(_moment(a), _moment(b)))
model(_BOTH, "isAfter", ())(lambda m, a, b: terms.gt(_moment(a), _moment(b)))
model(_BOTH, "isEqual", ())(lambda m, a, b: terms.eq(_moment(a), _moment(b)))


@model(_BOTH, "equals", ())
def _equals(m: Machine, this: Value, other: Value) -> BoolTerm:
    def equal(one: Value) -> BoolTerm:
        if isinstance(one, Opaque) or (isinstance(one, Ref) and one.external):
            raise Unmodelled("a comparison with an unknown object")
        pairs = zip(expect(this, Held).values, one.parts(), strict=False)
        return one.type.cls is this.type.cls and terms.all_of(
            protocols.equal_payloads(m, *pair) for pair in pairs
        )

    return each_option(other, equal)


@model(_BOTH, "compareTo")
def _compare(m: Machine, this: Value, other: Value) -> Value:
    """Within one second, local times and the zones' ids decide, which is left out."""

    def compare(one: Value) -> Value:
        m.require(non_null(m, one).type.cls is this.type.cls, "a comparison between classes")
        a, b = (floor_div(_moment(each), SECOND) for each in (this, one))
        alike: BoolTerm
        locally: IntTerm
        if this.type.name == "OffsetDateTime":
            alike = terms.eq(offset_of(this), offset_of(one))
            signature = "LocalDateTime.compareTo(ChronoLocalDateTime)"
            locally = number(send(m, signature, local_of(this), local_of(one)))
        else:
            alike, locally = _equals(m, this, one), 0
        m.require(terms.or_(alike, terms.ne(a, b)), "a comparison within one second")
        return Int(terms.ite(alike, locally, terms.ite(terms.lt(a, b), -1, 1)), INT)

    return m.split(other, compare)


def region_suffix(this: Value) -> str:
    region = expect(_zone_of(this), Held).payload
    return f"[{region}]" if isinstance(region, str) else ""


@model(_BOTH, "toString", ())
def _text(m: Machine, this: Value) -> str:
    local = dates.iso_text(m, local_of(this))
    return local + _offset_text(plain_int(offset_of(this))) + region_suffix(this)


def _aligned(m: Machine, start: Value, end: Value) -> tuple[Value, Value]:
    """If the first has a zone, both as local times in that zone."""
    if start.type.name not in ZONED:
        return start, end
    m.require(end.type.name in ZONED, "the time between values of two classes")
    return local_of(start), at_zone("LocalDateTime", m, instant_of(m, end), _zone_of(start))


model("Duration", "between")(lambda m, a, b: durations.between(m, *_aligned(m, a, b)))
model("ChronoUnit", "between")(
    lambda m, unit, a, b: durations.units_between(m, unit, *_aligned(m, a, b))
)
model(_BOTH, "until")(lambda m, a, b, unit: durations.units_between(m, unit, *_aligned(m, a, b)))
