"""`isinstance` and `issubclass`, where the value or the class is the user's."""

from abc import ABCMeta
from collections import abc

from covanalyze.languages.python import library
from covanalyze.languages.python.program import enum_classes, outside_classes
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.values import Unfollowed
from covanalyze.languages.python.semantics import foreign, mocks
from covanalyze.languages.python.semantics.instances import class_of, may_be_subclass
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Mock, Ref, Unmodelled, Value

# No class is one of these without saying so.
_NOMINAL = (abc.Mapping, abc.MutableMapping, abc.Sequence, abc.MutableSequence, abc.Set)
_STRUCTURAL = {abc.Iterable: "__iter__", abc.Sized: "__len__", abc.Callable: "__call__"}


def is_subclass(cls: UserClass, base: Value) -> bool:
    """May raise `Unmodelled`."""
    if isinstance(base, ClassValue):
        if base.cls in cls.lineage:
            return True
        virtual = "typing.Protocol" in base.cls.outside_bases or _takes_virtual_subclasses(base.cls)
        if virtual or not cls.is_plain:
            raise Unmodelled(f"isinstance of {base.cls.name}")
        return False
    real = library.real_class(base)
    mixed = enum_classes.mixed_in(cls) if cls.is_enum else "tuple" if cls.is_tuple else "object"
    bases = [
        library.namespace.real_object(name) for name in [*cls.outside_bases, mixed or "object"]
    ]
    if real and any(isinstance(each, type) and issubclass(each, real) for each in bases):
        return True
    if real in _STRUCTURAL:
        return cls.lookup(_STRUCTURAL[real]) is not None or (
            _STRUCTURAL[real] != "__call__" and cls.is_tuple
        )
    nominal = real in _NOMINAL or (
        real and (type(real) is type or real.__module__ in ("numbers", "enum"))
    )
    if not nominal or not cls.is_understood:
        raise Unmodelled("isinstance()")
    return False


def _takes_virtual_subclasses(cls: UserClass) -> bool:
    may_be_abstract = "abc.ABC" in cls.outside_bases or not cls.is_understood
    registered = may_be_abstract and "register" in cls.module.attributes
    return registered or not cls.is_plain or cls.method("__subclasshook__") is not None


def _is_raisable(cls: UserClass | OutsideClass) -> bool:
    is_outside = isinstance(cls, OutsideClass) and foreign.is_exception(cls)
    return is_outside or outside_classes.is_exception(cls)


def _by_hierarchy(own: UserClass | OutsideClass, wanted: UserClass | OutsideClass | type) -> bool:
    answer = outside_classes.extends(own, wanted)
    if answer is None and wanted in (Exception, BaseException) and _is_raisable(own):
        return True
    if answer is None or (not answer and _is_structural(wanted)):
        raise Unmodelled(f"the bases of {own.name}")
    return answer


def _is_structural(cls: UserClass | OutsideClass | type) -> bool:
    """Whether a class may count as its subclass without extending it."""
    if isinstance(cls, UserClass):
        return "typing.Protocol" in cls.outside_bases
    return isinstance(cls, ABCMeta)


def _across_packages(value: Value, base: Value) -> bool | None:
    """The answer for a row, where the value is a mock, or it or the class is from outside."""
    own, outside = value.type.cls, outside_classes.class_denoted(base)
    wanted = outside or (base.cls if isinstance(base, ClassValue) else library.real_class(base))
    if wanted is None or library.kinds.is_opaque(value):
        return None
    if isinstance(own, UserClass | OutsideClass) and isinstance(value, Mock | Ref):
        is_all_seen = isinstance(own, UserClass) and own.is_understood and isinstance(value, Ref)
        return None if is_all_seen and not outside else _by_hierarchy(own, wanted)
    if outside and (isinstance(value, Mock | Ref) or library.kinds.class_of(value)):
        return False
    is_users = isinstance(wanted, UserClass) and not _is_structural(wanted)
    return False if isinstance(value, Mock) and is_users else None


def instance_of(m: Machine, value: Value, base: Value) -> BoolTerm:
    if isinstance(base, Mock | Unfollowed):
        raise Unmodelled("isinstance()")
    if not m.proving and (answer := _across_packages(value, base)) is not None:
        return answer
    if cls := class_of(value):
        if m.proving and not (cls.is_enum or cls.is_exact):
            raise Unmodelled(f"the class of a {cls.name}")
        if is_subclass(cls, base):
            return True
        return may_be_subclass(value) and m.unknown_truth((value, base))
    if not isinstance(base, ClassValue):
        real = library.real_class(base)
        if isinstance(value, Mock) and real and not getattr(real, "_is_protocol", False):
            return mocks.is_instance(real)
        if isinstance(value, ClassValue) or real is None or type(real) is not type:
            raise Unmodelled("isinstance()")
        if real.__module__ != "builtins" or real.__name__ in ("function", "method", "module"):
            raise Unmodelled("isinstance()")
        return real is object
    if library.kinds.is_opaque(value):
        return m.unknown_truth((value, base), getattr(value, "name", None))
    virtual = (
        "typing.Protocol" in base.cls.outside_bases or "register" in base.cls.module.attributes
    )
    if virtual or base.cls.method("__subclasshook__") or "?" in base.cls.outside_bases:
        raise Unmodelled(f"isinstance of {base.cls.name}")
    # In a proof, a parameter declared `int` may hold an `IntEnum`, and a `dict` a subclass.
    return (
        m.proving
        and bool(base.cls.outside_bases)
        and value is not NULL
        and (not isinstance(value, Ref) or value.external)
        and m.unknown_truth((value, base))
    )
