"""Objects at run time: allocation, null checks, class tests, casts and identity."""

from collections.abc import Sequence
from copy import copy
from functools import partial

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import library
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.library import BOOLEAN, JdkClass
from covanalyze.languages.java.library.kinds import NULL_POINTER, Held, is_null
from covanalyze.languages.java.program import ir_types, roles, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import findings, stubs
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Mock,
    Opaque,
    Ref,
    Str,
    Union,
    Unmodelled,
    Value,
    options,
)

_NOTED = Ref(ANY, -1)


def default_value(type: StaticType) -> Value:
    return constant(library.PRIMITIVES[type.name], 0) if type.kind == "primitive" else NULL


def non_null(m: Machine, value: Value) -> Value:
    def one(held: Value) -> Value:
        m.raise_if(is_null(m, held), NULL_POINTER)
        return held

    return m.split(value, one)


def dereference(m: Machine, value: Value, type: StaticType) -> Ref:
    """The object or array, which is no union. An opaque one is taken at its static type."""
    m.raise_if(is_null(m, value), NULL_POINTER)
    if isinstance(value, Opaque):
        upper = type.upper
        shape = Type("object", upper.simple, cls=upper.cls)
        shape = ir_types.array_type(upper) if upper.kind == "array" else shape
        value = m.unknowns.remembered((value.name, "as", upper.name), shape, value.name)
    if not isinstance(value, Ref):
        raise Unmodelled(f"this use of {type.simple}")
    return value


def is_instance(m: Machine, value: Value, type: StaticType) -> BoolTerm:
    if isinstance(value, Union):
        each = (terms.and_(guard, is_instance(m, one, type)) for guard, one in value.options)
        return terms.any_of(each)
    if value is NULL:
        return False
    type = type.upper
    if isinstance(type.cls, JdkClass) and not isinstance(value, Mock):
        return library.is_instance(m, value, type.cls)
    cause = Cause("unmodelled", type.simple, m.line)
    if isinstance(value, Opaque):
        belongs = m.unknown_truth((value.name, "is", type.name), value.name)
        return terms.and_(terms.not_(is_null(m, value)), belongs)
    own = ir_types.static_of(value.type)
    answer = types.is_subtype(own, type.erased)
    if answer is False and isinstance(value, Ref) and value.external and _may_extend(own, type):
        answer = None
    return m.unknown_truth((value, "is", type.name), cause) if answer is None else answer


def _may_extend(declared: StaticType, wanted: StaticType) -> bool:
    """Whether some subtype of `declared` could be a `wanted`."""
    if declared.kind == "array":
        return wanted.kind == "array" and declared.element.reference and wanted.element.reference
    if declared.cls is None or wanted.cls is None:
        return True
    if types.is_final(declared.cls):
        return False
    interface = "interface" in (declared.cls.kind, wanted.cls.kind)
    return interface or types.is_subtype(wanted.erased, declared) is not False


def instance_test(type: StaticType) -> OpModel:
    def test(m: Machine, value: Value) -> Value:
        fits = is_instance(m, value, type)
        if fits is False and m.concrete:
            findings.other_class(m, value, type, is_cast=False)
        return Bool(fits, BOOLEAN)

    return test


def null_test(m: Machine, value: Value) -> Value:
    return Bool(is_null(m, value), BOOLEAN)


def note_literals(m: Machine, *arguments: Value) -> None:
    """A test passes each text as a literal, and equal literals are one object."""
    if m.recording and not m.proving:
        for argument in arguments:
            m.variables |= {
                ("literal", it): _NOTED for _, it in options(argument) if isinstance(it, Str)
            }


def copied(m: Machine, value: Value) -> Value:
    """A text or other immutable object that the library gave. Whether that is the very object
    which the library was given, or a literal that it equals, is not promised."""
    if isinstance(value, Held):
        return copy(value)
    if isinstance(value, Str) and value.text is not None:
        return Str.of(value.text, value.type)
    return value


def _identical(m: Machine, a: Value, b: Value) -> BoolTerm:
    """A parameter declared as a collection may be an object of the project's that is one."""
    same = library.identical(m, a, b)
    if m.proving and any(
        _may_be(x, y) or _may_be(y, x) for _, x in options(a) for _, y in options(b)
    ):
        present = terms.not_(terms.or_(is_null(m, a), is_null(m, b)))
        return terms.or_(same, terms.and_(present, m.unknown_truth(frozenset((a, b, None)))))
    return same


def _may_be(declared: Value, other: Value) -> bool:
    if not (isinstance(declared, Ref) and declared.external and isinstance(other, Ref)):
        return False
    kinds = declared.type.kind, other.type.kind
    return (
        kinds[0] != kinds[1] and "array" not in kinds and (other.external or kinds[1] == "object")
    )


def identity_test(equal: bool, constant: Sequence[bool]) -> OpModel:
    """`constant` says which operands are compile-time constants."""

    def one(m: Machine, *pair: Value) -> Value:
        noted = (
            known or ("literal", it) in m.variables
            for it, known in zip(pair, constant, strict=True)
        )
        literals = (
            not m.proving
            and all(isinstance(it, Str) for it in pair)
            and (pair[0] is pair[1] or all(noted))
        )
        same = library.equals(m, *pair) if literals else _identical(m, *pair)
        return Bool(same if equal else terms.not_(same), BOOLEAN)

    def test(m: Machine, a: Value, b: Value) -> Value:
        if m.concrete and a is NULL and b is NULL:
            findings.tested_null(m)
        elif m.concrete and a is not b:
            findings.compared(m, a, b)
        texts = a is not NULL and b is not NULL and any(isinstance(it, Str) for _, it in options(a))
        return m.split_all((a, b), partial(one, m)) if texts and not m.proving else one(m, a, b)

    return test


def checked_cast(type: StaticType) -> OpModel:
    def one(m: Machine, value: Value) -> Value:
        fits = terms.or_(is_null(m, value), is_instance(m, value, type))
        if fits is False and m.concrete:
            findings.other_class(m, value, type, is_cast=True)
        m.raise_if(terms.not_(fits), "ClassCastException")
        return value

    narrow = narrowed(type)
    return lambda m, value: narrow(m, m.split(value, lambda held: one(m, held)))


def narrowed(type: StaticType) -> OpModel:
    """An opaque value of an enum type is null or one of its constants."""

    def one(m: Machine, value: Value) -> Value:
        cls = type.upper.cls
        if not (isinstance(value, Opaque) and m.proving and cls and cls.kind == "enum"):
            return value
        key = value.name, "as constant", type.upper.name
        return m.branch(
            is_null(m, value), lambda: NULL, lambda: m.unknowns.remembered(key, cls.type)
        )

    return lambda m, value: m.split(value, lambda held: one(m, held))


def erased_result(type: StaticType) -> OpModel:
    """A generic result of another class than it should be fails wherever javac put the cast."""

    def check(m: Machine, value: Value) -> Value:
        if m.concrete and value is not NULL and is_instance(m, value, type) is False:
            findings.other_class(m, value, type, is_cast=True)
            raise Unmodelled(f"a value that is no {type.simple}")
        return value

    return check


def create(m: Machine, cls: UserClass, hidden: Sequence[tuple[str, Value]] = ()) -> Value:
    """What `new` gives: a mock, if the row replaces the class's constructors."""
    name = cls.constructors[0].stub_name if cls.constructors else None
    if name and stubs.is_replaced(m, name, roles.is_always_mocked(cls)):
        return stubs.constructed(m, name, cls.constructors[0].called)
    return allocate(m, cls, hidden)


def allocate(m: Machine, cls: UserClass, hidden: Sequence[tuple[str, Value]] = ()) -> Ref:
    """Final fields are left out until assigned: a havoc keeps them, and must not keep a default."""
    fields = cls.instance_fields.items()
    known = {key: default_value(field.declared) for key, field in fields if not field.final}
    initialization.use(m, cls)
    made = m.allocate(cls.type, Fields(known | dict(hidden)))
    if m.proving and cls.finalizers:  # the finalizer's thread holds it, and all that it refers to
        m.unknowns.escape([made])
    return made


def fixed_result(abstract: Signature) -> str:
    """The hidden field that holds what a test's anonymous subclass returns from this method."""
    return f"$gives {abstract.name}({', '.join(each.name for each in abstract.parameters)})"
