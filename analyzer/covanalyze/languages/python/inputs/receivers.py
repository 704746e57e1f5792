"""The type of `self` in the tests of a method: which factories those tests may use."""

from dataclasses import replace

from covanalyze.ir.program import Class, Function
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import annotations
from covanalyze.languages.python.inputs.factories import Bare
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.symbolic.modes import concrete

_NEED_THEIR_CONSTRUCTOR = ("django", "pydantic", "sqlalchemy", "sqlmodel", "torch", "typing.Typed")


def _allows_bare(cls: UserClass) -> bool:
    """Whether `cls.__new__(cls)` gives an instance whose attributes can be assigned."""
    if cls.is_abstract or cls.container or cls.method("__new__") or cls.method("__del__"):
        return False
    if cls.data_model:
        return False
    for base in cls.outside_bases:
        real = library.namespace.real_object(base) if base != "?" else None
        if base.startswith(_NEED_THEIR_CONSTRUCTOR) or any(
            not any(name in each.variables for each in cls.lineage)
            for name in getattr(real, "__abstractmethods__", ())
        ):
            return False
    return True


def _is_mixin(cls: UserClass) -> bool:
    """Whether its methods use attributes that only its subclasses have."""
    has = cls.attribute_names()
    lacking = {each.attr for each in cls.accesses()} - has
    return any(lacking & {*each.field_uses, *each.variables} for each in cls.subclasses)


def _can_be_followed(factory: Function, cls: UserClass) -> bool:
    """Whether, on the simplest arguments, the constructor gets as far as an object."""
    outcome = concrete.trial(cls.module.project.language, cls.type, factory).outcome
    return outcome is not None and not outcome.error and outcome.harmless


class _Receivers(Class):
    """A class as its own methods' tests build it."""

    def __init__(self, cls: UserClass, parameter: str) -> None:
        self.name = cls.name
        own = list(cls.factories)
        if _is_mixin(cls):
            own = [
                *dict.fromkeys(one for each in cls.subclasses[:6] for one in each.factories),
                *own,
            ]
        if _allows_bare(cls) and not any(_can_be_followed(each, cls) for each in own[:3]):
            own.append(Bare(cls, parameter))
        self.factories, self.fields = own, cls.fields


def receiver_type(cls: UserClass, parameter: str) -> Type:
    if cls.is_tuple or cls.is_enum:
        return annotations.of_class(cls)
    known = cls.receiver_types
    if parameter not in known:
        receivers = _Receivers(cls, parameter)
        wider = guess(
            replace(cls.type, cls=receivers), bound=cls.type if cls.is_understood else None
        )
        known[parameter] = (
            cls.type if receivers.factories == cls.factories and cls.factories else wider
        )
    return known[parameter]
