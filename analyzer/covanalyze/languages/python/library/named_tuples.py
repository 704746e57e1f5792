"""`collections.namedtuple`, and the named tuples that the standard library gives."""

import collections
from collections.abc import Mapping, Sequence
from typing import Any

from covanalyze.languages.python.library import bridge, keys
from covanalyze.languages.python.library.kinds import Named, class_of, string, type_for
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Tuple, Value


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


@model("collections.namedtuple")
def _namedtuple(m: Machine, /, *args: Value, **named: Value) -> Value:
    named.pop("module", None)
    made = bridge.call(m, "namedtuple", collections.namedtuple, args, named)
    assert isinstance(made, Named)
    made.real.__module__ = "collections"
    return Named(f"collections.namedtuple({made.real.__name__!r})", made.real)


def instantiate(m: Machine, cls: Any, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
    try:
        fields = cls(*args, **named)
    except TypeError:
        m.fail("TypeError")
    slots = [field if isinstance(field, Value) else bridge.lift(m, field) for field in fields]
    return Tuple(Items.of(slots), type_for(cls, "tuple"))


def _fields(target: Tuple) -> dict[str, Value]:
    return dict(zip(getattr(class_of(target), "_fields", ()), target.items.slots, strict=True))


@model("namedtuple._asdict")
def _asdict(m: Machine, target: Tuple, /) -> Value:
    pairs = _fields(target).items()
    return keys.new_dict(m, *(part for name, held in pairs for part in (string(name), held)))


@model("namedtuple._replace", split=0)
def _replace(m: Machine, target: Tuple, /, **changes: Value) -> Value:
    fields = _fields(target)
    if not changes.keys() <= fields.keys():  # versions differ in what they raise
        return m.unknown("_replace()", [target])
    return Tuple(Items.of([*(fields | changes).values()]), target.type)
