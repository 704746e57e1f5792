"""The library's own values as results that a test can assert."""

import builtins
import collections
from typing import Any

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.python.library import bridge
from covanalyze.languages.python.library.kinds import (
    TUPLE,
    LibraryType,
    Made,
    Named,
    Native,
    Range,
    name_of,
)
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.values import Tuple, Unmodelled, Value

_BY_REPR = ("bytearray", "complex", "datetime.", "ellipsis", "NotImplementedType", "range")
_BY_TEXT = ("decimal.", "ipaddress.", "uuid.")


def source_text(real: Any) -> str:
    """An expression that equals the object."""
    name = name_of(type(real))
    if name == "decimal.Decimal" and real.is_nan():  # a signalling one cannot even be compared
        raise Unmodelled("a value that equals nothing")
    if real != real or (name == "complex" and "inf" in repr(real)):
        raise Unmodelled("a value that equals nothing")
    if name.startswith((*_BY_REPR, "zoneinfo.")):
        return repr(real)
    if name.startswith(_BY_TEXT):
        return f"{name}({str(real)!r})"
    if name.startswith("pathlib."):
        name = name.replace("pathlib.PosixPath", "pathlib.Path")
        return f"{name}({str(real)!r})"
    if name == "fractions.Fraction":
        return f"fractions.{real!r}"
    if name == "re.Pattern":
        return f"re.compile({real.pattern!r}, {real.flags})"
    if name.startswith("http."):
        return f"{name}.{real.name}"
    if name == "collections.deque" and all(type(item) in (int, str, bool) for item in real):
        return f"collections.{real!r}"
    raise Unmodelled(name)


def describe(m: Machine, value: Value) -> Datum | None:
    of = value.type
    if isinstance(value, Named):
        if not isinstance(value.real, type) or value.real.__module__ != "builtins":
            raise Unmodelled(value.payload)
        name = value.real.__name__
        if name != "NoneType" and not hasattr(builtins, name):
            raise Unmodelled(name)
        return Datum(Type("code", "type"), "type(None)" if name == "NoneType" else name)
    if not isinstance(of, LibraryType):
        if isinstance(value, Made):
            raise Unmodelled(of.name)
        return None
    if isinstance(value, Tuple) and issubclass(of.real, tuple):  # it equals the plain tuple
        return snapshot(m, Tuple(value.items, TUPLE))
    if of.kind == "dict":
        return None
    if isinstance(value, Native | Range) or of.real in (bytearray, collections.deque):
        return Datum(Type("code", of.name), source_text(bridge.lower(m, value)))
    raise Unmodelled(of.name)
