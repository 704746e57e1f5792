"""How a test gets an instance of a JDK class.

This file, `catalog.py` and `dispatch.py` need one another: a class lists its factories, a factory
calls a model, and a model is found by its class. So they import one another as whole modules.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TypeAlias

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Class, Function, Global, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.library import catalog, dispatch, kinds
from covanalyze.languages.java.library.kinds import BYTES, INT, LONG, STRING
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.quantities import AMOUNTS
from covanalyze.symbolic.values import Int, Value

_MONTH, _DAY = replace(INT, low=1, high=12), replace(INT, low=1, high=31)
# The first range gives dates that a person would pick.
_YEARS = replace(INT, low=2000, high=2100), replace(INT, low=1, high=9999)
_HOUR, _MINUTE = replace(INT, low=0, high=23), replace(INT, low=0, high=59)
# From 2024 to 2100, and then from the year 1 to 9999.
_CLOCK_SECONDS = (
    replace(LONG, low=1_704_067_200, high=4_102_444_800),
    replace(LONG, low=-62_135_596_800, high=253_402_300_799),
)
_DAY_SECONDS, _YEAR_2024 = 86_400, 1_704_067_200
_SCALES = {
    "BigDecimal": AMOUNTS,
    "Instant": (_YEAR_2024, _DAY_SECONDS),
    **dict.fromkeys(
        ("Date", "java.sql.Date", "Timestamp"), (1000 * _YEAR_2024, 1000 * _DAY_SECONDS)
    ),
}
_IDS = tuple(f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2, 3))
URIS = ("https://example.com/a", "http://example.com:8080/a?b=c#d", "/a", "urn:a")
# A signature or a static field, with its arguments. Each of those is a type, the name of a class,
# or the one recipe that builds it.
_Recipe: TypeAlias = "tuple[str, tuple[Type | str | _Recipe, ...]]"
_UTC: _Recipe = ("ZoneOffset.UTC", ())
# How a test gets an instance.
_FACTORIES: dict[str, list[_Recipe]] = {
    "StringBuilder": [("StringBuilder.new(String)", (STRING,))],
    "StringBuffer": [("StringBuffer.new(String)", (STRING,))],
    "StringWriter": [("StringWriter.new()", ())],
    "StringReader": [("StringReader.new(String)", (STRING,))],
    "ByteArrayInputStream": [("ByteArrayInputStream.new(byte[])", (BYTES,))],
    "ByteArrayOutputStream": [("ByteArrayOutputStream.new()", ())],
    "ByteBuffer": [("ByteBuffer.wrap(byte[])", (BYTES,))],
    "ParsePosition": [("ParsePosition.new(int)", (INT,))],
    "StringTokenizer": [("StringTokenizer.new(String)", (STRING,))],
    "BitSet": [("BitSet.new()", ())],
    **{
        name: [(f"{name}.new(long)", (LONG,))]
        for name in ("Date", "java.sql.Date", "Time", "Timestamp")
    },
    "AtomicInteger": [("AtomicInteger.new(int)", (INT,))],
    "AtomicLong": [("AtomicLong.new(long)", (LONG,))],
    "AtomicBoolean": [("AtomicBoolean.new(boolean)", (kinds.BOOLEAN,))],
    "OptionalInt": [("OptionalInt.of(int)", (INT,)), ("OptionalInt.empty()", ())],
    "BigInteger": [("BigInteger.valueOf(long)", (LONG,))],
    "BigDecimal": [
        ("BigDecimal.valueOf(long)", (LONG,)),
        ("BigDecimal.valueOf(long,int)", (LONG, replace(INT, only=(2,)))),
    ],
    "LocalDate": [("LocalDate.of(int,int,int)", (year, _MONTH, _DAY)) for year in _YEARS],
    "LocalTime": [("LocalTime.of(int,int)", (_HOUR, _MINUTE))],
    "LocalDateTime": [
        ("LocalDateTime.of(int,int,int,int,int)", (year, _MONTH, _DAY, _HOUR, _MINUTE))
        for year in _YEARS
    ],
    "YearMonth": [("YearMonth.of(int,int)", (year, _MONTH)) for year in _YEARS],
    "Duration": [("Duration.ofSeconds(long)", (LONG,)), ("Duration.ofMillis(long)", (LONG,))],
    "Instant": [("Instant.ofEpochSecond(long)", (LONG,))],
    "Year": [("Year.of(int)", (year,)) for year in _YEARS],
    "ZoneOffset": [_UTC, ("ZoneOffset.ofHours(int)", (replace(INT, low=-12, high=14),))],
    "ZoneId": [("ZoneId.of(String)", (replace(STRING, only=("UTC", "Asia/Tokyo")),))],
    "OffsetDateTime": [("OffsetDateTime.of(LocalDateTime,ZoneOffset)", ("LocalDateTime", _UTC))],
    "ZonedDateTime": [("ZonedDateTime.of(LocalDateTime,ZoneId)", ("LocalDateTime", _UTC))],
    "Clock": [
        ("Clock.fixed(Instant,ZoneId)", (("Instant.ofEpochSecond(long)", (seconds,)), _UTC))
        for seconds in _CLOCK_SECONDS
    ],
    **{
        name: [("GregorianCalendar.from(ZonedDateTime)", ("ZonedDateTime",))]
        for name in ("Calendar", "GregorianCalendar")
    },
    "BufferedReader": [("BufferedReader.new(Reader)", ("StringReader",))],
    "DateTimeFormatter": [(f"DateTimeFormatter.ISO_LOCAL_{it}", ()) for it in ("DATE", "TIME")],
    "UUID": [
        ("UUID.fromString(String)", (replace(STRING, only=_IDS),)),
        ("UUID.new(long,long)", (LONG, LONG)),
    ],
    "URI": [("URI.create(String)", (replace(STRING, only=URIS),))],
    "Period": [("Period.of(int,int,int)", (INT, INT, INT))],
    "Locale": [(f"Locale.{name}", ()) for name in ("ROOT", "US", "JAPAN")],
    "Charset": [(f"StandardCharsets.{name}", ()) for name in ("UTF_8", "ISO_8859_1")],
    "Pattern": [("Pattern.compile(String)", (replace(STRING, only=("a", "[0-9]+", ".*")),))],
}


class Factory(Function):
    """A way to get a library object. `template` has a `{}` for each argument, and `owner` first."""

    def __init__(
        self,
        owner: catalog.JdkClass,
        template: str,
        model: Callable[..., Value],
        types: Sequence[Type],
        member: catalog.JdkMember | None = None,
    ) -> None:
        self.owner = owner
        # The method or constructor that the template calls, where it was made from one.
        self.member = member
        self.name = owner.name
        self.template = template
        self.scale = _SCALES.get(owner.name)
        self._model = model
        self._types = types

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return [Parameter(f"part{index}", type) for index, type in enumerate(self._types)]

    @cached_property
    def body(self) -> ir.Body:
        arguments = tuple(ir.Load(each.name) for each in self.parameters)
        return (ir.Return(ir.Op(self._model, arguments, 0), 0),)


@cache
def factory_for(signature: str, types: tuple[Type, ...]) -> Factory:
    if "(" not in signature:
        owner, _, name = signature.rpartition(".")
        field = catalog.jdk(owner).static_field(name)
        assert field is not None
        return Factory(field.owner, f"{{}}.{name}", lambda m: dispatch.read_field(m, field), ())
    method = catalog.member(signature)
    diamond = "<>" if method.owner.type_parameters else ""
    head = f"new {{}}{diamond}" if method.name == "new" else f"{{}}.{method.name}"
    head = head if method.static else f"new {{}}().{method.name}"
    template = f"{head}({', '.join(['{}'] * len(types))})"
    return Factory(method.owner, template, dispatch.caller(method), types, method)


def of_class(cls: catalog.JdkClass) -> Sequence[Function]:
    if "Throwable" in cls.ancestors and cls.kind != "abstract":
        simple = any(each.key == "new(String)" for each in cls.constructors)
        return [factory_for(f"{cls.name}.new(String)", (STRING,))] if simple else []
    return [_following(recipe) for recipe in _FACTORIES.get(cls.name, ())]


def _following(recipe: _Recipe) -> Factory:
    def type_of(part: Type | str | _Recipe) -> Type:
        if isinstance(part, tuple):
            inner = _following(part)
            return Type("object", inner.name, cls=Instances(inner.owner, [inner]))
        return catalog.jdk(part).type if isinstance(part, str) else part

    return factory_for(recipe[0], tuple(map(type_of, recipe[1])))


class Instances(Class):
    """Those instances of a class that these factories give."""

    def __init__(self, cls: catalog.JdkClass, factories: Sequence[Function]) -> None:
        self.name = cls.name
        self.cls = cls
        self.factories = factories


class JdkEnumConstant(Global):
    def __init__(self, cls: catalog.JdkClass, name: str, ordinal: int) -> None:
        def make(m: Machine) -> Value:
            fields = Fields({"$name": kinds.string(name), "$ordinal": Int(ordinal, INT)})
            return m.allocate(cls.type, fields)

        self.name = f"{cls.name}.{name}"
        self.constant = True
        self.type = cls.type
        self.initializer = Factory(cls, "", make, ())
