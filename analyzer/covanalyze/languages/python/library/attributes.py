"""Reading and assigning the attributes of the library's values."""

import inspect
import keyword
import threading
from enum import IntEnum
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import (
    bridge,
    classes,
    exceptions,
    measures,
    named_values,
    namespace,
    protocols,
)
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    INT,
    MISSING,
    STR,
    Method,
    Named,
    Range,
    Slice,
    boolean,
    by_class,
    class_of,
    fixed,
    integer,
    is_opaque,
    owns,
    scalar,
    tuple_of,
    type_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    UNBOUND,
    Float,
    Int,
    Ref,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_NAMESPACES = (SimpleNamespace, threading.local)


@by_class
def names_in(cls: type) -> frozenset[str]:
    """The attributes of its instances. Unlike `hasattr`, this leaves out those of `type`."""
    return frozenset(dir(cls))


@by_class
def is_method(cls: type, name: str) -> bool:
    found = inspect.getattr_static(cls, name, None)
    return name in names_in(cls) and (inspect.isroutine(found) or isinstance(found, classmethod))


class _Version(NamedTuple):
    major: int
    minor: int
    micro: int
    releaselevel: str
    serial: int


def _supported_version(m: Machine) -> Value:
    """Any version that covanalyze runs on."""
    minor = Type("int", "int", low=11, high=99)
    rest = m.unknown("sys.version_info", (), tuple_of(minor, INT, STR, INT), (), pure=True)
    assert isinstance(rest, Tuple)
    return Tuple(Items.of([integer(3), *rest.items.slots]), type_for(_Version, "tuple"))


def _of_named(m: Machine, owner: Named, name: str) -> Value:
    if found := named_values.member(owner, name):
        return found
    dotted = f"{owner.payload}.{name}"
    is_errno = owner.payload == "errno" and name.startswith("E") and hasattr(owner.real, name)
    # Proofs rely on what a module's constants are initialised to, and those runs have no supplier.
    for_a_row = not m.proving and m.supplier is not None
    if for_a_row and dotted == "sys.version_info":
        return _supported_version(m)
    if for_a_row and (is_errno or dotted in named_values.PLATFORM_CONSTANTS):
        return bridge.constant(namespace.real_object(dotted))
    real = getattr(owner.real, name, MISSING) if name.isupper() else MISSING
    if for_a_row and (type(real) in (int, str, bytes) or isinstance(real, IntEnum)):
        return bridge.constant(int(real) if isinstance(real, IntEnum) else real)
    return m.unknown(dotted, raises=() if hasattr(owner.real, name) else None, pure=True)


def _of_instance(m: Machine, value: Value, cls: type, name: str) -> Value:
    if name == "__class__":
        return classes.type_of(m, value)
    if isinstance(value, Ref) and exceptions.is_exception(value):
        if found := m.read(value, Fields).known.get(name):
            return found
        args = m.read(value, Fields).known.get("args")
        is_bare = isinstance(args, Tuple) and len(args.items.slots) < 2 and not m.proving
        if is_bare and issubclass(cls, OSError) and name in ("errno", "filename", "strerror"):
            return NULL
        if name in names_in(cls) or cls.__module__ != "builtins" or m.read(value, Fields).rest:
            raise Unmodelled(name)
    if name == "__dict__" and cls in _NAMESPACES:  # `dir` of a `threading.local` omits it
        raise Unmodelled(name)
    if isinstance(value, Ref) and cls in _NAMESPACES and name not in names_in(cls):
        held = m.field(value, name)
        return m.split(held, lambda one: m.fail("AttributeError") if one is UNBOUND else one)
    if name not in names_in(cls):
        if value.type.name == "iterator" or classes.may_be_derived(m, value):
            raise Unmodelled(name)
        if not hasattr(getattr(value, "payload", None), name):
            m.fail("AttributeError")
    if is_method(cls, name):
        return Method(value, name)
    if isinstance(value, Tuple) and name in getattr(cls, "_fields", ()):
        return value.items.slots[getattr(cls, "_fields", ()).index(name)]
    if isinstance(value, Range | Slice) and name in ("start", "stop", "step"):
        part = getattr(value, name)
        return part if isinstance(part, Value) else integer(part)
    if isinstance(value, Int | Float) and name in ("real", "numerator"):
        return value
    if name[0] == "_" and name != "_fields":
        raise Unmodelled(name)
    return bridge.call(m, "attribute", lambda real: getattr(real, name), [value])


def get_attribute(m: Machine, value: Value, name: str) -> Value:
    if isinstance(value, Union):
        return m.split(value, lambda one: get_attribute(m, one, name))
    if isinstance(value, Named):
        return _of_named(m, value, name)
    if not owns(value):
        return objects(m).get_attribute(m, value, name)
    if found := measures.attribute(m, value, name):
        return found
    try:
        if (cls := class_of(value)) is not None:
            return _of_instance(m, value, cls, name)
    except Unmodelled:
        pass
    if is_opaque(value):  # a property may do anything
        return m.unknown(f".{name}", [value])
    return protocols.unknown_pure(m, f".{name}", [value])


def set_attribute(m: Machine, value: Value, name: str, new: Value) -> Value:
    if isinstance(value, Union):
        return m.split(value, lambda one: set_attribute(m, one, name, new))
    cls = class_of(value)
    takes_any = cls in _NAMESPACES or exceptions.is_exception(value)
    if not owns(value):
        objects(m).set_attribute(m, value, name, new)
    elif isinstance(value, Ref) and cls and takes_any and name not in names_in(cls):
        m.set_field(value, name, new)
    elif exceptions.is_exception(value) and name in ("__cause__", "__context__", "__traceback__"):
        pass  # nothing models reading them
    elif cls in (type(None), bool, int, float, str, bytes, tuple):
        m.fail("AttributeError")
    else:
        raise Unmodelled(f"an assignment to .{name}")
    return NULL


def attribute_name(name: Value) -> str:
    """One that a test can write after a dot."""
    text: str = fixed(name, str)
    if not text.isidentifier() or keyword.iskeyword(text):
        raise Unmodelled("an attribute whose name is no identifier")
    return text


def _refuse_probe(m: Machine, owner: Value, name: str) -> None:
    """What a library's module or class has depends on the platform and the version."""
    if isinstance(owner, Named) and isinstance(owner.real, ModuleType | type):
        bridge.rely_on_platform(m, f".{name}")


def _attempt(m: Machine, value: Value, name: Value, found: Value | None, missing: Value) -> Value:
    """Read the attribute, and give `missing` on the paths where that is an `AttributeError`."""
    text = attribute_name(name)
    cls = class_of(value)
    if is_opaque(value) or (isinstance(value, Named) and not named_values.member(value, text)):
        raise Unmodelled(f".{text}")
    _refuse_probe(m, value, text)
    exact = not (value.type.name == "iterator" or getattr(value, "external", False))
    if found and cls is not None and exact and text in names_in(cls):
        return found

    def read() -> Value:
        m.operands = ()  # a missing attribute is no mistake in the inputs
        held = get_attribute(m, value, text)
        return found or held

    return exceptions.recovering(m, read, AttributeError, missing)


@model("getattr", split=2)
def _getattr(m: Machine, value: Value, name: Value, default: Value | None = None, /) -> Value:
    if default is None:
        return get_attribute(m, value, attribute_name(name))
    return _attempt(m, value, name, None, default)


@model("hasattr")
def _hasattr(m: Machine, value: Value, name: Value, /) -> Value:
    if classes.is_open_stream(m, value) and scalar(name) in ("flush", "isatty", "write"):
        return TRUE
    if isinstance(value, Named) and isinstance(value.real, type):
        _refuse_probe(m, value, fixed(name, str))
        return boolean(hasattr(value.real, fixed(name, str)))
    return _attempt(m, value, name, TRUE, FALSE)


@model("setattr", split=2)
def _setattr(m: Machine, value: Value, name: Value, new: Value, /) -> Value:
    return set_attribute(m, value, attribute_name(name), new)
