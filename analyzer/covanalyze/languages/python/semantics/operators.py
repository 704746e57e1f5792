"""Special methods such as `__eq__`, through which operators reach the user's values."""

from collections.abc import Sequence
from functools import partial

from covanalyze.ir.types import NONE
from covanalyze.languages.python import library
from covanalyze.languages.python.program import data_classes
from covanalyze.languages.python.program.classes import ClassValue, FromOutside
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import MOCK, Intercepted
from covanalyze.languages.python.semantics import (
    calls,
    enums,
    foreign,
    mocks,
    outside_bases,
    patches,
)
from covanalyze.languages.python.semantics.instances import class_of, may_be_subclass
from covanalyze.languages.python.semantics.objects import bound_member, get_attribute
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Mock, Ref, Unmodelled, Value

# If these are inherited from outside, a test patches them on the class.
_ITEM_ACCESS = ("__contains__", "__delitem__", "__getitem__", "__setitem__")


def special(m: Machine, value: Value, name: str, args: Sequence[Value]) -> Value | None:
    cls = class_of(value)
    if name == "__bool__":
        m.findings.could_be(value, NONE)
    if cls is None:
        return _special_of_other(m, value, name, args)
    if may_be_subclass(value):
        raise Unmodelled(f"{cls.name}.{name}")
    try:
        member = outside_bases.lookup(m, cls, name)
    except FromOutside:
        if name not in _ITEM_ACCESS or not patches.is_for_a_row(m) or cls.data_model:
            raise
        return calls.call(m, patches.patched_member(m, cls, name, None), args, {})
    if member:
        return calls.call(m, bound_member(m, member, value, cls.value, name), args, {})
    if cls.container and name == "__hash__":
        m.fail("TypeError")
    if cls.container and name in ("__getitem__", "__iadd__", "__imul__", "__ior__"):
        if name != "__getitem__" or cls.method("__missing__") or not isinstance(value, Ref):
            raise Unmodelled(f"{cls.name}.{name}")
        return library.get_item(m, m.field(value, "$value"), args[0])
    if name == "__ne__" and not cls.container and (equal := special(m, value, "__eq__", args)):
        return m.split(equal, partial(_negated, m))
    if name == "__hash__" and outside_bases.lookup(m, cls, "__eq__"):
        if not (cls.is_frozen or data_classes.option(cls, "unsafe_hash")):
            m.fail("TypeError")
        for field in data_classes.fields_of(cls, "compare"):
            library.keys.check_hashable(m, get_attribute(m, value, field))
    if cls.is_enum and isinstance(value, Ref):
        return enums.special(m, value, cls, name, args)
    if name in ("__str__", "__repr__") and isinstance(value, Ref) and cls.exception_bases:
        message = m.read(value, Fields).known.get("$message")
        if name == "__repr__" or message is None:
            raise Unmodelled(f"the text of a {cls.name}")
        return message
    return None


def _negated(m: Machine, equal: Value) -> Value:
    if equal is library.kinds.NOT_IMPLEMENTED:
        return equal
    holds = library.kinds.term_of(library.truth(m, equal))
    return m.branch(holds, lambda: library.constant(False), lambda: library.constant(True))


def _special_of_other(m: Machine, value: Value, name: str, args: Sequence[Value]) -> Value | None:
    if isinstance(value, Mock):
        return mocks.special(m, value, name, args)
    if isinstance(of := value.type, Intercepted) and name in of.methods:
        return of.methods[name](m, value, args)
    if value is foreign.EXPRESSION:
        return foreign.expression_operator(m, name, args)
    if isinstance(value, Ref) and (outside := foreign.class_of(value)):
        return foreign.special(m, value, outside, name, args)
    if (
        isinstance(value, Ref)
        and name != "__bool__"
        and name not in ("__len__", "__eq__", "__ne__")
    ):
        m.findings.needs(value, MOCK)  # a namespace with the attributes that the code reads
    if isinstance(value, ClassValue) and value.cls.is_enum:
        return enums.class_special(m, value.cls, name, args)
    plain = not isinstance(value, ClassValue) or value.cls.is_understood
    by_identity = name in ("__eq__", "__ne__", "__hash__") and isinstance(
        value, ClassValue | Closure
    )
    if name in ("__eq__", "__ne__") and args[0] is NULL and isinstance(value, Ref):
        return None
    if plain and (by_identity or name in ("__bool__", "__len__")):
        return None
    raise Unmodelled(f"{name} of a {value.type.name}")
