"""Asking what a value is: `isinstance`, `type` and the class tests of patterns."""

from collections import abc
from enum import Enum
from functools import partial
from types import NoneType
from typing import get_origin

from covanalyze.ir.data import Cause
from covanalyze.ir.types import BOOL, Type
from covanalyze.languages.python.library import namespace, protocols
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    EMPTY_TUPLE,
    Named,
    boolean,
    class_of,
    is_opaque,
    name_of,
    owns,
    term_of,
    whole,
)
from covanalyze.languages.python.library.quantities import Quantity
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.values import Float, Int, Ref, Str, Tuple, Unmodelled, Value, options

# No class inherits from two of these, but for bool from int.
_FAMILIES = (NoneType, bool, int, float, str, bytes, list, tuple, dict, set, frozenset)
_STREAMS = ("sys.stdin", "sys.stdout", "sys.stderr", "sys.__stdout__")
_FAMILY = Type("int", "family", low=0, high=len(_FAMILIES))


def is_open_stream(m: Machine, value: Value) -> bool:
    """A test has the standard streams. Another caller may not."""
    return not m.proving and namespace.dotted_name(value) in _STREAMS


def origin_of(m: Machine, value: Value) -> str | Cause | None:
    """What to blame for all that is unknown about an opaque value."""
    dotted = namespace.dotted_name(value)
    return Cause("unmodelled", dotted, m.line) if dotted else getattr(value, "name", None)


def opaque_is(m: Machine, value: Value, cls: type) -> BoolTerm:
    """Whether an opaque value is an instance of the class. The answers agree with one another."""
    if isinstance(value, Quantity) and (known := value.is_instance(m, cls)) is not None:
        return known
    if cls in _FAMILIES and is_open_stream(m, value):
        return False
    origin = origin_of(m, value)
    family = whole(m.unknowns.remembered(("family", value), _FAMILY, origin))
    among = [terms.eq(family, n) for n, each in enumerate(_FAMILIES) if issubclass(each, cls)]
    if cls in _FAMILIES or cls is object:
        return cls is object or terms.any_of(among)
    if issubclass(cls, BaseException):
        # Of its own accord each exception class brings its bases: `KeyError` is a `LookupError`.
        bases = [base for base in cls.__mro__ if issubclass(base, BaseException)]
        return terms.all_of(m.unknown_truth((value, name_of(base)), origin) for base in bases)
    otherwise = terms.and_(terms.ge(family, 2), m.unknown_truth((value, name_of(cls)), origin))
    return terms.or_(terms.any_of(among), otherwise)


def may_be_bool(m: Machine, value: Int) -> BoolTerm:
    """An input that is declared to be an int may be a bool. `int(n)` has the term of `n`, so the
    answer belongs to the value."""
    if not m.proving or not isinstance(value.term, Node) or value.term.op not in ("var", "ite"):
        return False
    return terms.and_(terms.between(0, value.term, 1), m.unknown_truth(("bool", value)))


def may_be_derived(m: Machine, value: Value) -> bool:
    """Whether a value of a built-in type may be of a subclass: a `StrEnum`, a named tuple."""
    if isinstance(value, Int | Float):
        return m.proving and isinstance(value.term, Node)
    if isinstance(value, Str):
        return m.proving and value.text is None
    return (m.proving and isinstance(value, Tuple)) or (isinstance(value, Ref) and value.external)


def _is_instance(m: Machine, value: Value, cls: Value) -> BoolTerm:
    if isinstance(cls, Tuple):
        found: BoolTerm = False
        for exists, each in lists.present(cls.items):
            live = exists if isinstance(each, Named) else terms.and_(exists, terms.not_(found))
            test = protocols.provided(m, live, lambda: term_of(instance_of(m, value, each)))  # noqa: B023
            found = terms.or_(found, test)
            if found is True:
                break
        return found
    if isinstance(cls, Named) and isinstance(origin := get_origin(cls.real), type):
        cls = namespace.named_class(origin)  # `typing.List` stands for `list`
    real = namespace.real_class(cls)
    if real is None and owns(cls):
        if class_of(cls) is None or isinstance(cls, Named):
            return term_of(protocols.unknown_pure(m, "isinstance()", [value, cls], BOOL))
        m.fail("TypeError")
    if real is None or not owns(value):
        return objects(m).instance_of(m, value, cls)
    if is_opaque(value):
        return opaque_is(m, value, real)
    own = class_of(value)
    if own is None or value.type.name == "iterator":
        return _vaguely(m, value, real)
    if isinstance(value, Int) and real is bool:
        return may_be_bool(m, value)
    try:
        if issubclass(own, real) or not may_be_derived(m, value):
            return issubclass(own, real)
    except TypeError:
        raise Unmodelled("isinstance()") from None
    possible = issubclass(real, own) or real is Enum
    return possible and m.unknown_truth((value, name_of(real)))


def _vaguely(m: Machine, value: Value, real: type) -> BoolTerm:
    """The library does not record which class an iterator or a partial function has."""
    if real in _FAMILIES or real in (abc.Sequence, abc.Mapping, abc.Sized, object):
        return real is object
    if value.type.name == "iterator" and real in (abc.Iterable, abc.Iterator):
        return True
    return term_of(protocols.unknown_pure(m, "isinstance()", [value], BOOL, ()))


@model("isinstance", split=0)
def instance_of(m: Machine, value: Value, classes: Value, /) -> Value:
    if m.concrete and m.findings.guessed(value):
        for cls in classes.items.slots if isinstance(classes, Tuple) else [classes]:
            objects(m).tested_for(m, value, cls)
    plain = all(class_of(one) in _FAMILIES for _, one in options(value))
    if plain and isinstance(classes, Named) and namespace.real_class(classes):
        tests = (terms.and_(guard, _is_instance(m, one, classes)) for guard, one in options(value))
        return boolean(terms.any_of(tests))
    return m.split_all([value, classes], lambda one, cls: boolean(_is_instance(m, one, cls)))


@model("issubclass")
def _issubclass(m: Machine, cls: Value, classes: Value, /) -> Value:
    bases = classes.items.slots if isinstance(classes, Tuple) else [classes]
    real, *reals = map(namespace.real_class, [cls, *bases])
    if real is None or None in reals:
        raise Unmodelled("issubclass()")
    return boolean(any(base is not None and issubclass(real, base) for base in reals))


@model("type")
def type_of(m: Machine, value: Value, /) -> Value:
    if not owns(value):
        return objects(m).class_of(m, value)
    cls = class_of(value)
    vague = value.type.name in ("iterator", "builtin_function_or_method")
    if may_be_derived(m, value):  # `int(n)` equals `n`, and may differ in class
        return protocols.unknown_pure(m, "type()", [value, EMPTY_TUPLE], raises=())
    if cls is None or vague:
        return protocols.unknown_pure(m, "type()", [value], raises=())
    return namespace.named_class(cls)


@model("callable")
def _callable(m: Machine, value: Value, /) -> Value:
    if is_opaque(value) or not owns(value):
        return protocols.unknown_pure(m, "callable()", [value], BOOL, ())
    cls = class_of(value)
    return boolean(cls is None or "__call__" in dir(cls))


def _inspected(name: str, m: Machine, value: Value, /) -> Value:
    if isinstance(value, Named) and isinstance(value.real, type):
        return boolean(name == "isclass")
    if class_of(value) not in _FAMILIES:
        raise Unmodelled(f"inspect.{name}()")
    return boolean(False)


for _name in ("isclass", "isfunction", "isgenerator", "ismethod", "ismodule"):
    model(f"inspect.{_name}")(partial(_inspected, _name))


def match_sequence(m: Machine, value: Value) -> Value:
    texts = (
        term_of(instance_of(m, value, namespace.named_class(c))) for c in (str, bytes, bytearray)
    )
    sequence = term_of(instance_of(m, value, namespace.named_class(abc.Sequence)))
    return boolean(terms.and_(sequence, terms.not_(terms.any_of(texts))))


def match_mapping(m: Machine, value: Value) -> Value:
    return instance_of(m, value, namespace.named_class(abc.Mapping))
