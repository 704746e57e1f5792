"""The ways in which a test gets an instance of one of the user's classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import guess
from covanalyze.languages.python import library
from covanalyze.languages.python.program import data_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.routines import Routine
from covanalyze.languages.python.semantics import calls, data_objects, instances
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import Value

# A table or a test writes `concrete(Shape)(size=1)` for an instance of an abstract class.
CONCRETE = "concrete"


class Factory(Routine):
    """`callee` is what a test calls: a class of the user's, or a library's dotted name."""

    callee: UserClass | str

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        raise NotImplementedError

    def _model(self, m: Machine, *values: Value) -> Value:
        args: list[Value] = []
        keywords: dict[str, Value] = {}
        for each, value in zip(self.parameters, values, strict=True):
            if each.role == "positional":
                args.append(value)
            elif each.role == "star":
                args += library.spread(m, value)
            else:
                keywords |= (
                    {each.name: value}
                    if each.role == "keyword"
                    else library.spread_keywords(m, value)
                )
        return self.make(m, args, keywords)

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(ir.Op(self._model, tuple(map(ir.Load, self.locals_in)), 0), 0),)


class Constructor(Factory):
    def __init__(self, cls: UserClass) -> None:
        self.callee = self.cls = cls
        self.name = cls.name
        self._method = cls.method("__init__") or cls.method("__new__")
        for each in cls.lineage:
            if "__init__" in each.variables or data_classes.option(each, "init"):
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
            return data_objects.plain_parameters(self._record)
        return self._method.plain[1:] if self._method else ()

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        if self._record:
            return data_objects.parameters(self._record)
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


class Concrete(Constructor):
    """That of an abstract class, called as if it were not. See `semantics/overriding.py`."""

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        instance = instances.allocate(m, self.cls)
        if self.cls.lookup("__init__"):
            calls.call_method(m, instance, "__init__", args, keywords)
        return instance


class Bare(Factory):
    """An instance that no constructor has run on, as the argument of `parameter`."""

    def __init__(self, cls: UserClass, parameter: str) -> None:
        self.callee = self.cls = cls
        self.name = cls.name
        self._parameter = parameter

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return instances.unbuilt(m, self.cls, self._parameter)


def of(cls: UserClass) -> list[Function]:
    if cls.is_enum or cls.is_tuple:
        return []
    if cls.is_abstract:
        return of_subclasses(cls)
    return [Constructor(cls)] if cls.is_understood else []


def of_subclasses(cls: UserClass) -> list[Function]:
    found = (it for each in cls.subclasses if not each.is_abstract for it in each.factories)
    return [*dict.fromkeys(found)]
