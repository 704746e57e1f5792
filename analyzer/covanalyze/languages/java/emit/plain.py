"""Java's values as a specification writes them: no packages, suffixes or factory calls."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.common.plain import NUMBER, Moment
from covanalyze.languages.java import library
from covanalyze.languages.java.inputs import factories
from covanalyze.languages.java.inputs.preparing import PreparedFactory
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.language import SetUpStep
from covanalyze.tables.source_text import without_strings

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EMPTY = "Optional.empty"
_PACKAGE = re.compile(r"(?<![\w.)\]])(?!this\b)(?:[a-z_][a-z\d_]*\.)+(?=[A-Z])")
# The classes around an enum, as in `Order.Status.PLACED`.
_OUTER = re.compile(r"^(?:[A-Z]\w*\.)+(?=[A-Z]\w*\.\w+$)")
# What an `Optional` holds, an inner object's way out, and the parameter types that tell an overload
# from the others.
_MARKS = re.compile(
    r"\.part0\b|(?<=\.outer)\.this\b|\[(?:[^\W\d][\w$.]*+(?:\[\])*(?:, )?)*\](?=\(|$)"
)


def _without(pattern: re.Pattern[str], text: str) -> str:
    """What stands in quotes stays."""
    for found in reversed(list(pattern.finditer(without_strings(text)))):
        text = text[: found.start()] + text[found.end() :]
    return text


def _scaled(found: re.Match[str]) -> str:
    sign, digits, scale = found[1], found[2], int(found[3] or 0)
    digits = digits.rjust(scale + 1, "0")
    return f"{sign}{digits[:-scale]}.{digits[-scale:]}" if scale else sign + digits


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def _instant(found: re.Match[str]) -> str:
    with suppress(OverflowError):
        parts = (_EPOCH + timedelta(seconds=int(found[1]))).timetuple()
        return f"{Moment(parts[:3], parts[3:6]).text}Z"
    return found[0]


_INSTANT = r"Instant\.ofEpochSecond\((-?\d+)L(?:, 0L?)?\)"
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern), text)
    for pattern, text in (
        (r"(?:\((?:short|byte)\) )?(-?\d[\d.]*(?:[eE]-?\d+)?)[Lf]?", lambda it: it[1]),
        (r'new Big(?:Decimal|Integer)\("(-?[\d.]+)"\)', lambda it: it[1]),
        (r"Big(?:Decimal|Integer)\.valueOf\((-?)(\d+)L(?:, (\d\d?))?\)", _scaled),
        (r"LocalDate\.of\((\d{1,4}, \d+, \d+)\)", lambda it: Moment(_numbers(it[1])).text),
        (
            r"LocalDateTime\.of\((\d{1,4}, \d+, \d+), (\d+, \d+(?:, \d+)?)(?:, 0)?\)",
            lambda it: Moment(_numbers(it[1]), _numbers(it[2])).text,
        ),
        (
            r"LocalTime\.of\((\d+, \d+(?:, \d+)?)(?:, 0)?\)",
            lambda it: Moment(time=_numbers(it[1])).text,
        ),
        (_INSTANT, _instant),
        (rf'Clock\.fixed\({_INSTANT}, (?:ZoneOffset\.UTC|Zone\w+\.of\("Z"\))\)', _instant),
        (r'(?:UUID\.fromString|URI\.create)\((".*")\)', lambda it: it[1]),
        (r"Optional\w*\.empty\(\)", lambda it: _EMPTY),
        (r"new [\w.]+(\[\])+ \{\}|(new \w*(List|Deque|Stack)(<>)?|List\.of)\(\)", lambda it: "[]"),
        (r"(new \w*(Map|Set)(<>)?|(Map|Set)\.of)\(\)", lambda it: "{}"),
    )
]
_FROM_TEXT = {"UUID": "java.util.UUID.fromString({})", "URI": "java.net.URI.create({})"}
_FROM_NUMBER = {
    "BigDecimal": 'new java.math.BigDecimal("{}")',
    "BigInteger": 'new java.math.BigInteger("{}")',
    **dict.fromkeys(("long", "Long"), "{}L"),
    **dict.fromkeys(("float", "Float"), "{}f"),
    **dict.fromkeys(("double", "Double"), "{}d"),
    **dict.fromkeys(("short", "Short"), "(short) {}"),
    **dict.fromkeys(("byte", "Byte"), "(byte) {}"),
}


def _of_moment(name: str, moment: Moment) -> str | None:
    if (name, bool(moment.date), bool(moment.time)) in (
        ("LocalDate", True, False),
        ("LocalTime", False, True),
    ):
        return f"java.time.{name}.of({moment.numbers})"
    if not moment.date:
        return None
    local = f"java.time.LocalDateTime.of({moment._replace(time=moment.time or (0, 0)).numbers})"
    instant = f"{local}.toInstant(java.time.ZoneOffset.UTC)"
    clock = f"java.time.Clock.fixed({instant}, java.time.ZoneOffset.UTC)"
    return {"LocalDateTime": local, "Instant": instant, "Clock": clock}.get(name)


class JavaForms:
    def text(self, source: str) -> str:
        text = _OUTER.sub("", _without(_PACKAGE, source))
        return next((form(it) for pattern, form in _FORMS if (it := pattern.fullmatch(text))), text)

    def source(self, type: Type, text: str) -> str | None:
        if type.name in _FROM_NUMBER and NUMBER.fullmatch(text):
            return _FROM_NUMBER[type.name].format(text)
        if type.name in _FROM_TEXT and re.fullmatch(r'"[^"]*"', text):
            return _FROM_TEXT[type.name].format(text)
        if self.is_wrapper(type) and text in (_EMPTY, "empty"):
            return f"java.util.{type.name}.empty()"
        moment = Moment.read(text)
        return moment and _of_moment(type.name, moment)

    def path(self, text: str) -> str:
        return _without(_MARKS, text)

    def is_record(self, datum: Datum) -> bool:
        hidden = [name for name, _ in datum.fields if name.startswith((library.CONTENTS, "$gives"))]
        return datum.type.kind == "object" and not (datum.factory or hidden)

    def is_wrapper(self, type: Type) -> bool:
        return type.kind == "object" and bool(re.fullmatch("Optional(Int|Long|Double)?", type.name))

    def set_up_steps(self, made: Datum) -> Sequence[SetUpStep]:
        factory = made.factory
        if not isinstance(factory, PreparedFactory):
            return ()
        return [
            SetUpStep(step.simple, made.items[at])
            for step, at in factory.slices()
            if isinstance(step, UserMethod) and not factory.is_setting(step)
        ]

    def with_field(self, made: Datum, name: str) -> tuple[Function, int] | None:
        cls = ir_types.class_of(made.type)
        field = cls.instance_fields.get(name) if isinstance(cls, UserClass) else None
        setting = field and factories.with_field(made, field)
        return (setting.factory, setting.at) if setting and not setting.is_added_to else None
