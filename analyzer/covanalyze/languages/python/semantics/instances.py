"""Instances of the user's classes: allocating one, and finding its class."""

from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.program import enum_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.types import Unbuilt
from covanalyze.languages.python.semantics import safety
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Tuple, Unmodelled, Value


def class_of(value: Value) -> UserClass | None:
    cls = value.type.cls
    return cls if isinstance(cls, UserClass) and isinstance(value, Ref | Tuple) else None


def may_be_subclass(value: Value) -> bool:
    """In a proof, an object that comes from outside may be of any subclass of its type."""
    cls = class_of(value)
    return isinstance(value, Ref) and value.external and not (cls and cls.decorator("typing.final"))


def underlying(m: Machine, value: Value) -> Value | None:
    cls = class_of(value)
    if cls and (
        may_be_subclass(value) or not (cls.is_understood or isinstance(value.type, Unbuilt))
    ):
        raise Unmodelled(cls.name)
    mixed = cls and (cls.container or (cls.is_enum and enum_classes.mixed_in(cls)))
    return m.field(value, "$value") if mixed and isinstance(value, Ref) else None


def type_of(value: Value) -> Value:
    cls = class_of(value)
    if cls is None or may_be_subclass(value):
        raise Unmodelled("type()")
    return cls.value


def allocate(m: Machine, cls: UserClass, of: Type | None = None) -> Ref:
    """A new instance with no fields, as `object.__new__` gives it."""
    new = library.new_dict if cls.container == "dict" else library.new_list
    made = m.allocate(of or cls.type, Fields({"$value": new(m)} if cls.container else {}))
    if cls.method("__del__"):
        if not m.proving and not cls.analysis(safety.has_harmless_finalizer):
            raise Unmodelled(f"{cls.name}.__del__, which may have an outside effect")
        m.finalizable.append(made)
    return made


def unbuilt(m: Machine, cls: UserClass, parameter: str = "") -> Value:
    """An instance that no constructor will run on. See `Unbuilt`."""
    return allocate(m, cls, Unbuilt("object", cls.name, cls=cls, parameter=parameter))
