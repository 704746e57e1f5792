"""The ways in which a test gets an instance of one of the user's classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir.program import Class, Function, Parameter
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import annotations, calls, classes, library, records
from covanalyze.languages.python.recipes import Factory
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import Value

_NEED_THEIR_CONSTRUCTOR = ("django", "pydantic", "sqlalchemy", "sqlmodel", "torch", "typing.Typed")


class Constructor(Factory):
    def __init__(self, cls: "classes.UserClass") -> None:
        self.callee = self.cls = cls
        self.name = cls.name
        self._method = cls.method("__init__") or cls.method("__new__")
        for each in cls.lineage:
            if "__init__" in each.variables or records.option(each, "init"):
                self._record = None if "__init__" in each.variables else each
                break
        else:
            self._record = None
        if self._method and not self._record:
            self.positional_only = max(self._method.positional_only - 1, 0)
        if cls.container and not self._method:
            self.positional_only = 1
        # `__new__` gets the arguments too, and need not call them by the same names.
        self._has_two_signatures = cls.method("__new__") not in (None, self._method)
        if self._has_two_signatures or (self._record and cls.method("__new__")):
            self.positional_only = sum(each.role == "positional" for each in self._taken)

    @cached_property
    def _taken(self) -> Sequence[Parameter]:
        if self._record:
            return records.plain_parameters(self._record)
        return self._method.plain[1:] if self._method else ()

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        if self._record:
            return records.parameters(self._record)
        if self.cls.container and not self._method:
            items = guess(library.INT, library.STR)
            is_dict = self.cls.container == "dict"
            return [
                Parameter(
                    "items",
                    library.dict_of(library.STR, items) if is_dict else library.list_of(items),
                )
            ]
        found = self._method.parameters[1:] if self._method else ()
        return (
            [replace(each, default=None) for each in found] if self._has_two_signatures else found
        )

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        def check(made: Value) -> Value:
            if self.cls not in getattr(made.type.cls, "lineage", ()):
                raise PathEnded  # `__new__` may give anything
            return made

        return m.split(calls.instantiate(m, self.cls, args, keywords), check)


class Bare(Factory):
    """An instance that no constructor has run on, as the argument of `parameter`."""

    def __init__(self, cls: "classes.UserClass", parameter: str) -> None:
        self.callee = self.cls = cls
        self.name = cls.name
        self._parameter = parameter

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return self.cls.unbuilt(m, self._parameter)


def of(cls: "classes.UserClass") -> list[Function]:
    if cls.is_enum or cls.is_tuple:
        return []
    options = cls.subclasses if cls.is_abstract else [cls]
    return [Constructor(each) for each in options if each.is_understood and not each.is_abstract]


def _allows_bare(cls: "classes.UserClass") -> bool:
    """Whether `cls.__new__(cls)` gives an instance whose attributes can be assigned."""
    if cls.is_abstract or cls.container or cls.method("__new__") or cls.method("__del__"):
        return False
    for base in cls.outside_bases:
        real = library.namespace.real_object(base) if base != "?" else None
        if base.startswith(_NEED_THEIR_CONSTRUCTOR) or any(
            not any(name in each.variables for each in cls.lineage)
            for name in getattr(real, "__abstractmethods__", ())
        ):
            return False
    return True


def _is_mixin(cls: "classes.UserClass") -> bool:
    """Whether its methods use attributes that only its subclasses have."""
    has = {*cls.field_uses, *(name for each in cls.lineage for name in each.variables)}
    lacking = {each.attr for each in cls.accesses()} - has
    return any(lacking & {*each.field_uses, *each.variables} for each in cls.subclasses)


def _can_be_followed(factory: Function, cls: "classes.UserClass") -> bool:
    """Whether, on the simplest arguments, the constructor gets as far as an object."""
    outcome = concrete.trial(cls.module.project.language, cls.type, factory).outcome
    return outcome is not None and not outcome.error and outcome.harmless


class _Receivers(Class):
    """A class as its own methods' tests build it."""

    def __init__(self, cls: "classes.UserClass", parameter: str) -> None:
        self.name = cls.name
        own = list(cls.factories)
        if _is_mixin(cls):
            own = [
                *dict.fromkeys(one for each in cls.subclasses[:6] for one in each.factories),
                *own,
            ]
        if _allows_bare(cls) and not any(_can_be_followed(each, cls) for each in own[:3]):
            own.append(Bare(cls, parameter))
        vars(self).update(factories=own, fields=cls.fields)


def receiver_type(cls: "classes.UserClass", parameter: str) -> Type:
    if cls.is_tuple or cls.is_enum:
        return annotations.of_class(cls)
    known: dict[str, Type] = vars(cls).setdefault("receiver_types", {})
    if parameter not in known:
        receivers = _Receivers(cls, parameter)
        wider = guess(
            replace(cls.type, cls=receivers), bound=cls.type if cls.is_understood else None
        )
        known[parameter] = (
            cls.type if receivers.factories == cls.factories and cls.factories else wider
        )
    return known[parameter]
