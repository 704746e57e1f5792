"""The objects that a static field's initial value consists of, which all tests share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from covanalyze.languages.java import library
from covanalyze.languages.java.library.kinds import Held
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.values import NULL, Ref, Value


class Slot(NamedTuple):
    """A field with its initial value. A static field has no `holder`."""

    holder: Ref | None
    field: UserField
    value: Value


def _is_own(value: Value) -> bool:
    """Whether it is an instance of one of the project's classes."""
    own = isinstance(value.type.cls, UserClass)
    return own and isinstance(value, Ref) and value.type.kind != "array"


def _parts(value: Value) -> Iterable[Value]:
    if isinstance(value, Held) and value.payload == "fixed":  # it alone refers to its collection
        return _parts(value.values[0])
    if isinstance(value, Ref):
        return value.initial.parts() if value.initial else ()
    return value.parts()


def _is_no_enum(ref: Ref) -> bool:
    return ref.type.kind != "enum"


def _walk(
    values: Iterable[Value], wanted: Callable[[Ref], bool], enter_own: bool = True
) -> Iterator[Ref]:
    """The objects that can be reached through `wanted` ones alone. Unless `enter_own`, an instance
    of one of the project's classes is listed, but not what its fields hold."""
    waiting, seen = list(values), set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Ref):
            if value in seen or not wanted(value):
                continue
            seen.add(value)
            yield value
        if enter_own or not _is_own(value):
            waiting += _parts(value)
        elif isinstance(value, Ref) and isinstance(value.initial, Fields):
            waiting.append(value.initial.known.get(library.CONTENTS, NULL))


def _can_change(ref: Ref) -> bool:
    if ref.type.kind == "array":
        return any(True for _ in _parts(ref))
    return ref.type.name not in (*library.VALUE_BASED, "Object")


def objects_in(value: Value) -> set[Ref]:
    """Those that it leads to, except through an enum constant, which has a field of its own."""
    return {ref for ref in _walk([value], _is_no_enum) if _can_change(ref)}


def shared_objects_in(values: Iterable[Value | None]) -> set[Ref]:
    """All that they lead to and that tests share now, enum constants and immutable ones too."""
    known = (value for value in values if value is not None)
    return set(_walk(known, lambda ref: ref.shared and ref.initial is not None))


def containers_in(value: Value) -> set[Ref]:
    """The arrays and library objects that code can change with no other field to go through."""
    found = _walk([value], _is_no_enum, enter_own=False)
    return {ref for ref in found if not _is_own(ref) and _can_change(ref)}


def slots_in(values: Sequence[Value]) -> Iterator[Slot]:
    """The instance fields of all the project's objects that these values lead to."""
    for ref in _walk(values, lambda ref: True):
        cls, cell = ref.type.cls, ref.initial
        if isinstance(cls, UserClass) and isinstance(cell, Fields):
            fields = cls.instance_fields
            yield from (
                Slot(ref, fields[key], it) for key, it in cell.known.items() if key in fields
            )
