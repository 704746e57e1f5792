"""The types of Python's built-in values, and the kinds of value that only Python has."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import NoneType
from typing import Any, TypeVar, cast

from covanalyze.ir.types import ANY, Type
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    Bool,
    Float,
    Host,
    Int,
    Nothing,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_Function = TypeVar("_Function", bound=Callable[..., Any])

INT = Type("int", "int")
FLOAT = Type("float", "float")
STR = Type("str", "str", low=0, high=sys.maxunicode)
BYTES = Type("str", "bytes", low=0, high=255)
LIST = Type("list", "list", (ANY,))
TUPLE = Type("tuple", "tuple", (ANY,))
DICT = Type("dict", "dict", (ANY, ANY))
SET = Type("set", "set", (ANY,))
FROZENSET = Type("set", "frozenset", (ANY,))
# Only for asking the machine for an unknown: values themselves carry `INT`.
SIZE = Type("int", "int", low=0, high=sys.maxsize)

# An operator between two of these that no model takes is a `TypeError`.
CORE_CLASSES = (NoneType, bool, int, float, str, bytes, list, tuple, dict, set, frozenset, range)

# Stands for "no Python object", where None is one.
MISSING: Any = object()


def list_of(item: Type) -> Type:
    return Type("list", f"list[{item.name}]", (item,))


def set_of(item: Type) -> Type:
    return Type("set", f"set[{item.name}]", (item,))


def frozenset_of(item: Type) -> Type:
    return Type("set", f"frozenset[{item.name}]", (item,))


def dict_of(key: Type, value: Type) -> Type:
    return Type("dict", f"dict[{key.name}, {value.name}]", (key, value))


def tuple_of(*items: Type) -> Type:
    names = ", ".join(item.name for item in items) or "()"
    return Type("tuple", f"tuple[{names}]", items, fixed=True)


def tuple_of_any_length(item: Type) -> Type:
    return Type("tuple", f"tuple[{item.name}, ...]", (item,))


@dataclass(frozen=True, eq=False)
class LibraryType(Type):
    """The type of an instance of the class `real`. `setting` is fixed when the instance is made:
    a `defaultdict`'s factory, a `deque`'s greatest length."""

    real: type = object
    setting: Any = None


def by_class(function: _Function) -> _Function:
    """`functools.cache`, whose signature does not know that a class is hashable."""
    return cast(_Function, cache(function))


@by_class
def name_of(cls: type) -> str:
    """The name by which source code reaches a class."""
    if (cls.__module__, cls.__name__) == ("_thread", "_local"):
        return "threading.local"
    parts = [part for part in cls.__module__.split(".") if part[0] != "_"]
    module = ".".join(parts) or cls.__module__.lstrip("_")
    if module == "json.decoder":
        module = "json"
    return cls.__qualname__ if module == "builtins" else f"{module}.{cls.__qualname__}"


@by_class
def type_for(cls: type, kind: Any = "code") -> LibraryType:
    args = (ANY, ANY) if kind == "dict" else (ANY,) if kind in ("list", "tuple") else ()
    return LibraryType(kind, name_of(cls), args, real=cls)


class Native(Host):
    """An immutable instance of a library class, such as a `Decimal` or a compiled pattern."""

    __slots__ = ()

    def __init__(self, payload: Any) -> None:
        super().__init__(payload, type_for(type(payload)))


class Named(Host):
    """A module, class or function of the library; `payload` is its dotted name.

    `real` is `MISSING` for a name that has not been looked up, which could denote anything.
    """

    __slots__ = ("real",)

    def __init__(self, name: str, real: Any = MISSING) -> None:
        super().__init__(sys.intern(name), Type("code", name))
        self.real = real


class Made(Value):
    """A value of the library's own that is no `Host`, because it may hold symbolic parts."""

    __slots__ = ()


class Method(Made):
    __slots__ = ("name", "receiver")
    type = type_for(type("".join))

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver = receiver
        self.name = name

    def parts(self) -> list[Value]:
        return [self.receiver]


class Slice(Made):
    __slots__ = ("start", "step", "stop")
    type = type_for(slice)

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.start, self.stop, self.step = start, stop, step

    def parts(self) -> list[Value]:
        return [self.start, self.stop, self.step]


class Range(Made):
    """`step` is not zero."""

    __slots__ = ("start", "step", "stop")
    type = type_for(range)

    def __init__(self, start: IntTerm, stop: IntTerm, step: IntTerm) -> None:
        self.start, self.stop, self.step = start, stop, step

    @property
    def length(self) -> IntTerm:
        steps = terms.neg(terms.floor_div(terms.sub(self.start, self.stop), self.step))
        return terms.maximum(terms.sub(self.stop, self.start) if self._by_one else steps, 0)

    @property
    def _by_one(self) -> bool:
        return terms.eq(self.step, 1) is True

    def at(self, index: IntTerm) -> IntTerm:
        return terms.add(self.start, terms.mul(index, self.step))

    def before_end(self, number: IntTerm) -> BoolTerm:
        rising = terms.gt(self.step, 0)
        return terms.choose(rising, terms.lt(number, self.stop), terms.gt(number, self.stop))


class View(Made):
    """What a dictionary's `keys`, `values` or `items` gives."""

    __slots__ = ("of", "part", "type")

    def __init__(self, of: Ref, part: str) -> None:
        self.of = of
        self.part = part
        self.type = type_for(type(getattr({}, part)()))

    def parts(self) -> list[Value]:
        return [self.of]


NOT_IMPLEMENTED = Native(NotImplemented)
NO_ENTRIES = Entries(())
EMPTY_TUPLE = Tuple(Items.of(()), TUPLE)
_SCALAR_CLASSES = {Bool: bool, Int: int, Float: float, Nothing: NoneType}
_OWN_KINDS = (Int, Str, Bool, Float, Opaque, Union, Named, Made)
_CLASS_BY_KIND = {"list": list, "dict": dict, "set": set, "tuple": tuple}


def class_of(value: Value) -> type | None:
    """None for a union, an opaque value and what the front end owns."""
    kind = type(value)
    if kind in _SCALAR_CLASSES:
        return _SCALAR_CLASSES[kind]
    of = value.type
    if kind is Str:
        return bytes if of.name == "bytes" else str
    if isinstance(of, LibraryType):
        return of.real
    if kind is Named:
        assert isinstance(value, Named)
        return None if value.real is MISSING else type(value.real)
    if kind not in (Ref, Tuple) or of.cls is not None:
        return None
    return frozenset if of.name.startswith("frozenset") else _CLASS_BY_KIND.get(of.kind)


def equals_by_identity(value: Value) -> bool:
    cls = class_of(value)
    return cls is not None and not any("__eq__" in vars(base) for base in cls.__mro__[:-1])


def is_opaque(value: Value) -> bool:
    return isinstance(value, Opaque) or (isinstance(value, Named) and value.real is MISSING)


def owns(value: Value) -> bool:
    return isinstance(value, _OWN_KINDS) or class_of(value) is not None


def is_ref(value: Value, kind: str) -> bool:
    """Whether this is one of the library's lists, dicts or sets, or a variety of one."""
    return type(value) is Ref and value.type.kind == kind and class_of(value) is not None


def boolean(term: BoolTerm) -> Bool:
    return TRUE if term is True else FALSE if term is False else Bool(term)


def integer(term: IntTerm) -> Int:
    return Int(term, INT)


def string(text: str) -> Str:
    return Str(STR, len(text), text)


def tuple_from(*items: Value) -> Tuple:
    return Tuple(Items.of(items), TUPLE)


def scalar(value: Value) -> Any:
    """The Python object for a concrete None, bool, number, text or bytes; else `MISSING`."""
    if isinstance(value, Str):
        if value.text is None:
            return MISSING
        return value.text.encode("latin-1") if value.type.name == "bytes" else value.text
    if isinstance(value, Int | Bool | Float):
        return MISSING if type(value.term) is Node else value.term
    return None if value is NULL else MISSING


def fixed(value: Value, *classes: type) -> Any:
    """An argument that a model needs to be a constant of one of these classes."""
    known = scalar(value)
    if type(known) not in classes:
        raise Unmodelled("an argument that is not constant")
    return known


def whole(value: Value) -> IntTerm:
    """An argument that a model needs to be an int or a bool."""
    if isinstance(value, Int):
        return value.term
    if isinstance(value, Bool):
        return terms.ite(value.term, 1, 0)
    raise Unmodelled(f"{value.type.name} as an integer")


def term_of(value: Value) -> BoolTerm:
    """The term of what is known to be a `Bool`."""
    assert isinstance(value, Bool)
    return value.term
