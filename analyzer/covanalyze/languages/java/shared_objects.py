"""The objects that a static field's initial value consists of, which all tests share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.languages.java import classes, library
from covanalyze.languages.java.library.kinds import Held
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.values import Ref, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserField


class Slot(NamedTuple):
    """A field with its initial value. A static field has no `holder`."""

    holder: Ref | None
    field: "UserField"
    value: Value


def _is_own(value: Value) -> bool:
    """Whether it is an instance of one of the project's classes."""
    own = isinstance(value.type.cls, classes.UserClass)
    return own and isinstance(value, Ref) and value.type.kind != "array"


def _parts(value: Value) -> Iterable[Value]:
    if isinstance(value, Held) and value.payload == "fixed":  # it alone refers to its collection
        return _parts(value.values[0])
    if isinstance(value, Ref):
        return value.initial.parts() if value.initial else ()
    return value.parts()


def _walk(values: Iterable[Value], enter_own: bool, enter_enums: bool) -> Iterator[Ref]:
    waiting, seen = list(values), set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Ref):
            if value in seen or (value.type.kind == "enum" and not enter_enums):
                continue
            seen.add(value)
            yield value
        if enter_own or not _is_own(value):
            waiting += _parts(value)


def _can_change(ref: Ref) -> bool:
    if ref.type.kind == "array":
        return any(True for _ in _parts(ref))
    return ref.type.name not in (*library.VALUE_BASED, "Object")


def objects_in(value: Value) -> set[Ref]:
    """Those that it leads to, except through an enum constant, which has a field of its own."""
    return {ref for ref in _walk([value], True, False) if _can_change(ref)}


def containers_in(value: Value) -> set[Ref]:
    """The arrays and library objects that code can change with no other field to go through."""
    found = _walk([value], False, False)
    return {ref for ref in found if not _is_own(ref) and _can_change(ref)}


def slots_in(values: Sequence[Value]) -> Iterator[Slot]:
    """The instance fields of all the project's objects that these values lead to."""
    for ref in _walk(values, True, True):
        cls, cell = ref.type.cls, ref.initial
        if isinstance(cls, classes.UserClass) and isinstance(cell, Fields):
            fields = cls.instance_fields
            yield from (
                Slot(ref, fields[key], it) for key, it in cell.known.items() if key in fields
            )
