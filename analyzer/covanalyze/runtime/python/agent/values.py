"""Describing a live value as a JSON tree (see `common/values.py`), running none of its code."""

from __future__ import annotations

import enum
import types
from collections.abc import Callable
from typing import Any

Tree = dict[str, Any]
UNKNOWN: Tree = {"kind": "unknown"}

_DEEPEST = 12
_CONTAINERS: tuple[tuple[Any, str], ...] = (
    (list, "list"),
    (tuple, "tuple"),
    (set, "set"),
    (frozenset, "set"),
    (dict, "dict"),
)
# Library values whose `repr` is an expression that gives an equal value.
_SELF_DESCRIBING = {
    ("builtins", "bytearray"),
    ("builtins", "complex"),
    ("builtins", "range"),
    ("datetime", "date"),
    ("datetime", "datetime"),
    ("datetime", "time"),
    ("datetime", "timedelta"),
    ("decimal", "Decimal"),
    ("fractions", "Fraction"),
    ("uuid", "UUID"),
}
_ZONES = {("datetime", "timezone"), ("zoneinfo", "ZoneInfo")}
_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8


def is_mock(value: object) -> bool:
    return any(each.__name__ == "NonCallableMock" for each in type(value).__mro__)


def _is_self_describing(zone: object) -> bool:
    name = type(zone).__module__, type(zone).__qualname__
    return zone is None or (name in _ZONES and "from_file" not in repr(zone))


def _is_bookkeeping(name: str, held: object) -> bool:
    """What an ORM or a validator keeps in an object for its own use."""
    own = name.startswith(("_sa_", "__pydantic_"))
    return own or (name == "_state" and type(held).__name__ == "ModelState")


def describe(
    value: object,
    parts: int,
    mutable: bool = True,
    special: Callable[[Any], Tree | None] | None = None,
) -> Tree:
    """Whatever lies past `parts` parts is unknown; without `mutable`, so is what can change.
    `special` is asked first about each part."""
    inside: set[int] = set()
    left = parts

    def visit(value: Any, depth: int) -> Tree:
        nonlocal left
        left -= 1
        if left < 0 or depth > _DEEPEST:
            return UNKNOWN
        cls = type(value)
        named = {"type": cls.__qualname__, "module": cls.__module__}
        if special and (tree := special(value)):
            return tree
        if issubclass(cls, enum.Enum):
            member = value._name_
            if member not in cls.__members__:
                return UNKNOWN
            return {"kind": "enum", "value": member, **named}
        if scalar := _scalar(value, 10 * parts):
            return {**scalar, **named}
        if not mutable and cls is not tuple:
            return UNKNOWN
        for base, kind in _CONTAINERS:
            if issubclass(cls, base):
                if base.__len__(value) > left:
                    return UNKNOWN
                items = list(dict.items(value) if base is dict else base.__iter__(value))
                flat = [part for pair in items for part in pair] if base is dict else items
                return {"kind": kind, "items": [visit(item, depth + 1) for item in flat], **named}
        if (cls.__module__, cls.__qualname__) in _SELF_DESCRIBING:
            plain = _is_self_describing(getattr(value, "tzinfo", None))
            plain = plain and len(repr(value)) <= 10 * parts
            return {"kind": "code", "value": repr(value), **named} if plain else UNKNOWN
        if cls is slice and all(
            type(part) in (int, type(None)) for part in (value.start, value.stop, value.step)
        ):
            return {"kind": "code", "value": repr(value), **named}
        fields = None if id(value) in inside or is_mock(value) else _fields(value)
        if fields is None:
            return {**UNKNOWN, **named}
        inside.add(id(value))
        described = {
            name: visit(held, depth + 1)
            for name, held in fields.items()
            if not _is_bookkeeping(name, held)
        }
        inside.remove(id(value))
        return {"kind": "object", "fields": described, **named}

    try:
        return visit(value, 0)
    except Exception:  # another thread changed it, or the stack is nearly full
        return UNKNOWN


def _scalar(value: Any, longest: int) -> Tree | None:
    cls = type(value)
    if value is None:
        return {"kind": "none"}
    if cls is bool:
        return {"kind": "bool", "value": value}
    if issubclass(cls, int):
        small = int.bit_length(value) <= longest // 2
        return {"kind": "int", "value": int.__format__(value, "x")} if small else UNKNOWN
    if issubclass(cls, float):
        return {"kind": "float", "value": float.hex(value)}
    if issubclass(cls, (str, bytes)):
        text = str.__str__(value) if issubclass(cls, str) else bytes.decode(value, "latin-1")
        # JSON would join two lone surrogates into one character.
        points = [ord(each) for each in text[: longest + 1]]
        tree = {"kind": "str", "value": points, "bytes": issubclass(cls, bytes)}
        return tree if len(text) <= longest else UNKNOWN
    return None


def _fields(value: object) -> dict[str, object] | None:
    """The attributes of an instance whose classes are all written in Python."""
    classes = type(value).__mro__[:-1]
    if not classes or any(
        each.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE for each in classes
    ):
        return None
    fields: dict[str, object] = {}
    for cls in reversed(classes):
        for name, slot in vars(cls).items():
            if name == "__dict__" and type(slot) is types.GetSetDescriptorType:
                fields.update(slot.__get__(value))
            elif type(slot) is types.MemberDescriptorType:
                try:
                    fields[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return fields if all(type(name) is str for name in fields) else None
