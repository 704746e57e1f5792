"""The type of `self` in the tests of a method: which factories those tests may use."""

from dataclasses import replace

from covanalyze.ir.program import Class, Function
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.inputs import annotations
from covanalyze.languages.python.inputs.factories import Bare
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import called_names
from covanalyze.languages.python.semantics.outside_bases import may_skip_constructor
from covanalyze.symbolic.modes import concrete


def _is_mixin(cls: UserClass) -> bool:
    """Whether its methods use attributes that only its subclasses have."""
    has = cls.attribute_names()
    lacking = {each.attr for each in cls.accesses()} - has
    methods = filter(None, map(cls.method, cls.variables))
    if len(cls.order) == 1 and any(
        "super" in called_names(it) for it in methods if not it.is_initializer
    ):
        return True
    return any(lacking & {*each.field_uses, *each.variables} for each in cls.subclasses)


def _can_be_followed(factory: Function, cls: UserClass) -> bool:
    """Whether, on the simplest arguments, the constructor gets as far as an object."""
    outcome = concrete.trial(cls.module.project.language, cls.type, factory).outcome
    return outcome is not None and not outcome.error and outcome.harmless


class _Receivers(Class):
    """A class as its own methods' tests build it."""

    def __init__(self, cls: UserClass, parameter: str) -> None:
        self.name = cls.name
        served = (
            sorted(cls.subclasses, key=lambda it: bool(it.subclasses))[:6] if _is_mixin(cls) else []
        )
        own = [*dict.fromkeys(one for each in [*served, cls] for one in each.factories)]
        if not any(_can_be_followed(each, cls) for each in own[:3]):
            bare = [Bare(each, parameter) for each in [*served, cls] if may_skip_constructor(each)]
            constructor = cls.method("__init__")
            is_own = constructor is not None and constructor.module is cls.module
            own = [*own, *bare[:1]] if is_own else [*bare[:1], *own]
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
            cls.type
            if receivers.factories == cls.factories and cls.factories
            else replace(wider, fixed=True)
        )
    return known[parameter]
