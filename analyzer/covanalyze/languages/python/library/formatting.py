"""Values as text: `str`, `repr`, `format`, f-strings and `%`."""

import operator
import re
import string as real_string
from collections.abc import Sequence

from covanalyze.languages.python.library import bridge, protocols
from covanalyze.languages.python.library.kinds import (
    MISSING,
    STR,
    Made,
    Named,
    Range,
    Slice,
    View,
    class_of,
    fixed,
    integer,
    is_opaque,
    owns,
    scalar,
    string,
    whole,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm, Node
from covanalyze.symbolic.text import char_classes, editing, integer_text
from covanalyze.symbolic.values import (
    Bool,
    Int,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_EMPTY = string("")
_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>]))?(?P<zero>0)?(?P<width>\d{0,2})(?P<type>[sdxXbo]?)"
)
_PERCENT = re.compile(r"%(-?)(0?)(\d{0,2})([sdixXor%])")
_RADIX = {"": 10, "d": 10, "x": 16, "X": 16, "b": 2, "o": 8}
# A search writes larger numbers wrongly, rather than give up the paths that hold them.
_LARGEST_IN_MESSAGE = 99_999
_LARGEST_CONVERTED = 10**10


def _unknown_text(m: Machine, what: str, *args: Value) -> Value:
    """Writing None, a float or a text as text cannot fail. Writing a huge integer does."""
    safe = what in ("str()", "repr()") and all(class_of(a) in (float, str, bytes) for a in args)
    if not all(map(owns, args)) or (any(map(is_opaque, args)) and m.concrete):
        return m.unknown(what, args, STR)
    return protocols.unknown_pure(m, what, args, STR, () if safe or m.concrete else None)


def digits(m: Machine, number: IntTerm, radix: int = 10, largest: int = _LARGEST_CONVERTED) -> Str:
    if m.mode == "find":
        number = terms.clamp(number, -largest, largest)
    elif m.proving and radix == 10:
        small = terms.between(-_LARGEST_CONVERTED, number, _LARGEST_CONVERTED)
        if small is not True:
            refused = m.unknown_truth(("too many digits", number))
            m.raise_if(terms.and_(terms.not_(small), refused), "ValueError")
    return integer_text.from_int(m, number, STR, radix)


def _returned_text(m: Machine, result: Value) -> Value:
    def checked(one: Value) -> Value:
        if class_of(one) is str:
            return one
        return m.fail("TypeError") if class_of(one) else m.unknown("str()", [one], STR, pure=True)

    return m.split(result, checked)


def _may_have_own_text(m: Machine, value: Value) -> bool:
    """In a proof, what is declared a `str` or an `int` may be of a subclass that is written
    differently: `True`, or a member of `class Colour(str, Enum)`."""
    if isinstance(value, Int):
        return m.proving and isinstance(value.term, Node) and value.term.op in ("var", "ite")
    return m.proving and class_of(value) is str and scalar(value) is MISSING


def _as_text(m: Machine, value: Value, name: str, largest: int) -> Value:
    """`name` is `str` or `repr`."""
    if isinstance(value, Union):
        return m.split(value, lambda one: _as_text(m, one, name, largest))
    if _may_have_own_text(m, value):
        return protocols.unknown_pure(m, f"{name}()", [value], STR, ())
    if name == "str" and class_of(value) is str:
        return value
    if scalar(value) is MISSING:
        if isinstance(value, Int):
            return digits(m, value.term, largest=largest)
        if isinstance(value, Bool):
            return m.branch(value.term, lambda: string("True"), lambda: string("False"))
    if result := protocols.special(m, value, f"__{name}__"):
        return _returned_text(m, result)
    cell = m.state.cell(value) if isinstance(value, Ref) else None
    if name == "str" and isinstance(cell, Fields) and "$message" in cell.known:
        return cell.known["$message"]
    if not owns(value):
        plain = protocols.underlying(m, value)
        if name == "str" and isinstance(plain, Str):
            return _as_text(m, plain, name, largest)
        if name == "str" and isinstance(cell, Fields) and "args" in cell.known:
            return m.unknown("str()", [value], STR, (), pure=True)
        if name == "str" and (result := protocols.special(m, value, "__repr__")):
            return _returned_text(m, result)
        return m.unknown(f"{name}()", [value], STR, None if m.proving else (), pure=True)
    real_class = isinstance(value, Named) and isinstance(value.real, type)
    if isinstance(value, Named) and real_class and value.real.__module__ == "builtins":
        return string(repr(value.real))
    copyable = isinstance(value, Range | Slice | View) or not isinstance(value, Made | Named)
    try:
        if copyable and not (isinstance(cell, Fields) and "$state" not in cell.known):
            return bridge.call(m, name, str if name == "str" else repr, [value], duck_typed=True)
    except Unmodelled:
        pass
    return _unknown_text(m, f"{name}()", value)


def to_str(m: Machine, value: Value) -> Value:
    return _as_text(m, value, "str", _LARGEST_IN_MESSAGE)


@model("repr", split=0)
def to_repr(m: Machine, value: Value, /) -> Value:
    return _as_text(m, value, "repr", _LARGEST_IN_MESSAGE)


@model("str", split=0)
def _str(m: Machine, value: Value, /) -> Value:
    return _as_text(m, value, "str", _LARGEST_CONVERTED)


def _simply_formatted(m: Machine, value: Value, spec: str) -> Value:
    """Padding and radixes, for a symbolic text or integer."""
    parts = _SPEC.fullmatch(spec)
    if parts is None or (parts["zero"] and parts["align"]):
        raise Unmodelled("format()")
    width, fill = int(parts["width"] or 0), string(parts["fill"] or " ")
    if isinstance(value, Str) and class_of(value) is str and parts["type"] in ("", "s"):
        fill = string("0") if parts["zero"] else fill
        return editing.pad(m, value, width, fill, left=parts["align"] == ">")
    if not isinstance(value, Int) or parts["type"] == "s":
        raise Unmodelled("format()")
    number = terms.absolute(value.term) if parts["zero"] else value.term
    written = digits(m, number, _RADIX[parts["type"]], _LARGEST_IN_MESSAGE)
    if parts["type"] == "X":
        upper = char_classes.ascii_upper
        written = (
            text.opened(m, written, written.length)
            if written.name
            else char_classes.mapped(m, written, upper)
        )
    if not parts["zero"]:
        return editing.pad(m, written, width, fill, left=parts["align"] != "<")
    sign = editing.either(m, terms.lt(value.term, 0), string("-"), _EMPTY)
    padded = editing.pad(m, written, terms.sub(width, sign.length), string("0"), left=True)
    return text.concat(m, sign, padded)


@model("format")
def _format(m: Machine, value: Value, spec: Value = _EMPTY, /) -> Value:
    if result := protocols.special(m, value, "__format__", spec):
        return _returned_text(m, result)
    as_number = str(scalar(spec))[-1:] in tuple("dxXbo") and isinstance(value, Int)
    if _may_have_own_text(m, value) and not as_number:
        return protocols.unknown_pure(
            m, "format()", [value, spec], STR, () if spec is _EMPTY else None
        )
    if scalar(spec) == "":
        return to_str(m, value)
    try:
        value = protocols.underlying(m, value) or value
        if isinstance(value, Str | Int) and scalar(value) is MISSING:
            return _simply_formatted(m, value, fixed(spec, str))
        return bridge.call(m, "format", format, [value, spec])
    except Unmodelled:
        return protocols.unknown_pure(m, "format()", [value, spec], STR)


def format_value(m: Machine, value: Value, conversion: str, spec: Value | None) -> Value:
    if conversion:
        value = to_str(m, value) if conversion == "s" else to_repr(m, value)
    if conversion == "a":
        value = m.split(value, lambda one: _escaped(m, one))
    if spec is None and class_of(value) is str and (conversion or not _may_have_own_text(m, value)):
        return value
    return m.split_all([value, spec or _EMPTY], lambda one, how: _format(m, one, how))


def _escaped(m: Machine, value: Value) -> Value:
    if isinstance(value, Str) and value.text is not None:
        return string(value.text.encode("ascii", "backslashreplace").decode())
    return protocols.unknown_pure(m, "ascii()", [value], STR, ())


def join_text(m: Machine, *parts: Value) -> Value:
    """A few constant texts stay apart, so that a real function can later run on each."""
    unions = [part for part in parts if isinstance(part, Union)]
    if len(unions) == 1:
        at = parts.index(unions[0])
        return m.split(unions[0], lambda one: join_text(m, *parts[:at], one, *parts[at + 1 :]))
    result = _EMPTY
    for part in parts:
        if is_opaque(part):
            part = protocols.unknown_pure(m, "str()", [part], STR, ())
        result = text.concat(m, result, editing.flattened(m, part))
    return result


def _percent_field(m: Machine, field: re.Match[str], value: Value) -> Value:
    left, zero, width, kind = field.groups()
    if kind in "sr":
        return format_value(
            m, value, kind, string(f"{'<' if left else '>'}{width}") if width else None
        )
    if not isinstance(value, Int | Bool):
        raise Unmodelled("%")
    spec = f"{'<' if left else zero}{width}{'d' if kind == 'i' else kind}"
    return _format(m, integer(whole(value)), string(spec))


def _percent_symbolic(m: Machine, template: str, values: Sequence[Value]) -> Value:
    fields = list(_PERCENT.finditer(template))
    plain = _PERCENT.sub("", template)
    wanted = [field for field in fields if field[4] != "%"]
    if (
        "%" in plain
        or len(wanted) != len(values)
        or any(f[0] != "%%" for f in fields if f not in wanted)
    ):
        raise Unmodelled("%")
    parts: list[Value] = []
    supply, end = iter(values), 0
    for field in fields:
        parts.append(string(template[end : field.start()]))
        parts.append(string("%") if field[4] == "%" else _percent_field(m, field, next(supply)))
        end = field.end()
    return join_text(m, *parts, string(template[end:]))


def percent(m: Machine, template: Str, given: Value) -> Value:
    try:
        return bridge.call(m, "%", operator.mod, [template, given])
    except Unmodelled:
        pass
    try:
        if isinstance(given, Tuple) and type(given.items.length) is int:
            return _percent_symbolic(m, fixed(template, str), given.items.slots)
        if not isinstance(given, Tuple) and class_of(given) is not None:
            return _percent_symbolic(m, fixed(template, str), [given])
    except Unmodelled:
        pass
    return protocols.unknown_pure(m, "%", [template, given], template.type)


@model("str.format", split=0)
def _str_format(m: Machine, template: Value, /, *args: Value, **named: Value) -> Value:
    try:
        fields = list(real_string.Formatter().parse(fixed(template, str)))
    except ValueError:
        m.fail("ValueError")
    names = [name for _, name, _, _ in fields if name is not None]
    if "" in names and any(name.isdigit() for name in names):
        raise Unmodelled("format()")
    table = {str(index): arg for index, arg in enumerate(args)} | named
    automatic = iter(range(len(names)))
    found = [table.get(name or str(next(automatic))) for name in names]
    nested = any(
        "{" in (spec or "") or how not in (None, "r", "s", "a") for _, _, spec, how in fields
    )
    if None in found or nested:
        every = [template, *args]
        return bridge.call(m, "str.format", str.format, every, named)
    parts: list[Value] = []
    supply = iter(found)
    for literal, name, spec, conversion in fields:
        parts.append(string(literal))
        if name is not None and (value := next(supply)):
            parts.append(format_value(m, value, conversion or "", string(spec) if spec else None))
    return join_text(m, *parts)
