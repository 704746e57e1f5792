"""Class objects and `java.lang.reflect.Array`. A class is known only by its `Type.name`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from covanalyze.ir.program import Class, Global
from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import containers, protocols
from covanalyze.languages.java.library.arrays import is_array, repeated
from covanalyze.languages.java.library.catalog import JdkClass, jdk
from covanalyze.languages.java.library.dispatch import (
    can_store,
    class_of,
    each_option,
    is_instance,
    read_field,
    user_code,
)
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
    new_array,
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


def _declared(this: Value) -> Class:
    """The class or interface that it stands for. A primitive or an array is none."""
    cls = expect(this, protocols.ClassObject).cls
    if cls is None or _name(this).endswith("[]"):
        raise Unmodelled("this class")
    return cls


@model("Class", "getName getTypeName", raises=())
def _full_name(m: Machine, this: Value) -> str:
    if _name(this) in (*PRIMITIVES, "void"):
        return _name(this)
    cls = _declared(this)
    name = cls.binary_name if isinstance(cls, JdkClass) else user_code(m).binary_name(cls)
    if name is None:
        raise Unmodelled("a local class")
    return name


@model("Class", "isInterface", raises=())
def _is_interface(m: Machine, this: Value) -> bool:
    return getattr(_declared(this), "kind", "") in ("interface", "annotation")


model("Class", "isEnum", raises=())(lambda m, this: getattr(_declared(this), "kind", "") == "enum")


@model("Class", "toString", raises=())
def _class_text(m: Machine, this: Value) -> str:
    return f"{'interface' if _is_interface(m, this) else 'class'} {_full_name(m, this)}"


@model("Class", "desiredAssertionStatus getClassLoader", raises=())
def _setting(m: Machine, this: Value) -> Value:
    raise Unmodelled("a setting of the JVM")


@model("Class", "getCanonicalName")
def _canonical_name(m: Machine, this: Value) -> str:
    m.require("$" not in _name(this), "a name with a dollar sign")
    return _full_name(m, this).replace("$", ".")


@model("Class", "getPackageName", raises=())
def _package_name(m: Machine, this: Value) -> str:
    _declared(this)
    return _full_name(m, this).rpartition(".")[0]


def _is_subclass(m: Machine, cls: Class, ancestor: Class) -> bool:
    if isinstance(cls, JdkClass):
        return isinstance(ancestor, JdkClass) and ancestor.name in cls.ancestors
    known = user_code(m).is_subclass(cls, ancestor)
    if known is None:
        raise Unmodelled("a class whose supertypes are not all known")
    return known


model("Class", "isAssignableFrom", raises=())(
    lambda m, this, other: _is_subclass(m, _declared(other), _declared(this))
)


@model("Class", "isInstance", raises=())
def _is_instance(m: Machine, this: Value, value: Value) -> BoolTerm:
    cls = _declared(this)
    if isinstance(cls, JdkClass):
        return is_instance(m, box(value), cls)

    def belongs(one: Value) -> bool:
        if one is NULL or class_of(one):
            m.require(not (isinstance(one, Ref) and one.external), "an object of unknown class")
            return False
        if not isinstance(one, Ref) or one.external or one.type.cls is None:
            raise Unmodelled("an object of unknown class")
        return _is_subclass(m, one.type.cls, cls)

    return each_option(value, belongs)


@model("Class", "cast", raises=("ClassCastException",))
def _cast(m: Machine, this: Value, value: Value) -> Value:
    fits = terms.or_(is_null(m, value), _is_instance(m, this, value))
    m.raise_if(terms.not_(fits), "ClassCastException")
    return value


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
        fits = box(one).type is BOXES[name] if primitive else can_store(m, expect(target, Ref), one)
        m.require(fits, "an item that may not fit the array")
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


@model("Class", "getEnumConstants")
def _constants(m: Machine, this: Value) -> Value:
    constants = [*map(m.read_global, _members(this).values())]
    held = replace(ANY, cls=_declared(this))
    return new_array(m, array_of(held, _name(this)), constants)


model("Enum", "valueOf")(lambda m, cls, name: constant_named(m, name, [*_members(cls).items()]))


def _has_flag(name: str, m: Machine, flags: Int) -> BoolTerm:
    field = jdk("Modifier").static_field(name.upper())
    assert field is not None
    return terms.ne(terms.bit_and(flags.term, number(read_field(m, field))), 0)


for _flag in ("Public", "Private", "Protected", "Static", "Final", "Abstract", "Transient"):
    model("Modifier", f"is{_flag}")(partial(_has_flag, _flag))
