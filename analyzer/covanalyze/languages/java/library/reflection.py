"""Class objects and `java.lang.reflect.Array`. A class is known only by its `Type.name`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from covanalyze.ir.program import Global
from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import containers, protocols
from covanalyze.languages.java.library.arrays import is_array, repeated
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import read_field
from covanalyze.languages.java.library.kinds import (
    BOXES,
    ILLEGAL_ARGUMENT,
    INT,
    PRIMITIVES,
    Held,
    array_items,
    array_of,
    box,
    expect,
    is_null,
    non_null,
    number,
    retype,
)
from covanalyze.languages.java.library.objects import check_index, constant_named, identity_hash
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.system import BAD_ARRAY_INDEX
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value


def _name(this: Value) -> str:
    return str(expect(this, Held).payload)


@model("Class", "getSimpleName", raises=())
def _simple_name(m: Machine, this: Value) -> str:
    if not all(
        part.isidentifier() and "$" not in part for part in _name(this).rstrip("[]").split(".")
    ):
        raise Unmodelled("an anonymous class")
    return _name(this).rpartition(".")[2]


@model("Class", "getName toString getTypeName", raises=())
def _full_name(m: Machine, this: Value) -> Value:
    raise Unmodelled("a class's package")


model("Class", "isArray", raises=())(lambda m, this: _name(this).endswith("[]"))
model("Class", "isPrimitive", raises=())(lambda m, this: _name(this) in (*PRIMITIVES, "void"))


@model("Class", "getComponentType")
def _component(m: Machine, this: Value) -> Value:
    cls = expect(this, protocols.ClassObject).cls
    return protocols.class_literal(_name(this)[:-2], cls) if _name(this).endswith("[]") else NULL


@model("System", "identityHashCode")
def _identity_hash(m: Machine, value: Value) -> Value:
    """Values without an identity here may stand for several objects."""

    def hashed(one: Value) -> Value:
        return identity_hash(m, one if isinstance(one, Ref) else Held(ANY))

    return m.branch(is_null(m, value), lambda: Int(0, INT), lambda: m.split(value, hashed))


@model("Array", "getLength")
def _length(m: Machine, array: Value) -> Value:
    def length(one: Value) -> Value:
        m.raise_if(not is_array(non_null(m, one)), ILLEGAL_ARGUMENT)
        return Int(array_items(m, one).length, INT)

    return m.split(array, length)


@model("Array", "newInstance(Class,int)")
def _new_instance(m: Machine, cls: Value, length: Int) -> Value:
    m.require(_name(cls) != "void", "an array of void")
    m.raise_if(terms.lt(length.term, 0), "NegativeArraySizeException")
    element = PRIMITIVES.get(_name(cls))
    items = repeated(m, constant(element, 0) if element else NULL, length.term)
    m.require(not _name(cls).endswith("[]"), "an array of arrays")
    held = element or replace(ANY, cls=expect(cls, protocols.ClassObject).cls)
    return m.allocate(array_of(held, _name(cls)), items)


@model("Array", "get")
def _get(m: Machine, array: Value, index: Int) -> Value:
    check_index(m, index.term, number(_length(m, array)), BAD_ARRAY_INDEX)
    return m.split(array, lambda one: lists.at(m, array_items(m, one), index.term))


@model("Array", "set")
def _set(m: Machine, array: Value, index: Int, item: Value) -> None:
    def store(target: Value, one: Value) -> None:
        length, name = number(_length(m, target)), target.type.name[:-2]
        primitive = PRIMITIVES.get(name)
        fits = (
            box(one).type is BOXES[name]
            if primitive
            else one is NULL or name in ("Object", one.type.name)
        )
        m.require(
            fits and not (expect(target, Ref).external and not primitive),
            "an item that may not fit the array",
        )
        check_index(m, index.term, length, BAD_ARRAY_INDEX)
        lists.store(
            m, expect(target, Ref), index.term, retype(one, primitive) if primitive else one
        )

    m.split_all([array, item], store)


def _members(this: Value) -> Mapping[str, Global]:
    cls = expect(this, protocols.ClassObject).cls
    if cls is None or not cls.members or _name(this).endswith("[]"):
        raise Unmodelled("a class that is no enum")
    return cls.members


@model("EnumSet", "allOf")
def _all_of(m: Machine, cls: Value) -> Value:
    return containers.filled(m, "EnumSet", Items.of([*map(m.read_global, _members(cls).values())]))


model("Enum", "valueOf")(lambda m, cls, name: constant_named(m, name, [*_members(cls).items()]))


def _has_flag(name: str, m: Machine, flags: Int) -> BoolTerm:
    field = jdk("Modifier").static_field(name.upper())
    assert field is not None
    return terms.ne(terms.bit_and(flags.term, number(read_field(m, field))), 0)


for _flag in ("Public", "Private", "Protected", "Static", "Final", "Abstract", "Transient"):
    model("Modifier", f"is{_flag}")(partial(_has_flag, _flag))
