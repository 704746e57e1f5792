"""The values that stand for the user's functions, classes and modules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir.types import Type
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.python.classes import UserClass
    from covanalyze.languages.python.project import Module
    from covanalyze.languages.python.routines import Routine

# Holds a variable that a nested function shares, in the field `CONTENT`.
CELL = Type("code", "variable")
CONTENT = "$content"
# Of a result. Its one item is the list of what the iterator gives.
ITERATOR = Type("code", "iterator")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True, eq=False)
class Unbuilt(Type):
    """The type of an instance that no constructor has run on, so that a missing field proves
    nothing. If it is the argument of `parameter`, the row gives each field that is read."""

    parameter: str = ""


class Foreign(NamedTuple):
    """A name in a module that is neither the project's nor the standard library's.

    A file of the project that git ignores is kept out of sight too, and `is_private`.
    """

    dotted: str
    is_private: bool = False


class Closure(Value):
    """A function. `defaults` holds those evaluated when a nested function was defined."""

    __slots__ = ("captured", "defaults", "function")
    type = Type("code", "function")

    def __init__(
        self,
        function: "Routine",
        captured: dict[str, Value] | None = None,
        defaults: Mapping[str, Value] | None = None,
    ) -> None:
        self.function = function
        self.captured = captured or {}
        self.defaults = defaults or {}

    def parts(self) -> Iterable[Value]:
        return [*self.captured.values(), *self.defaults.values()]


class Bound(Value):
    __slots__ = ("function", "receiver")
    type = Type("code", "method")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver

    def parts(self) -> Iterable[Value]:
        return [self.function, self.receiver]


class Selected(Value):
    """A method of a library value or a collaborator, while its arguments are evaluated."""

    __slots__ = ("name", "receiver")
    type = Type("code", "method")

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver = receiver
        self.name = name

    def parts(self) -> Iterable[Value]:
        return [self.receiver]


class ClassValue(Value):
    __slots__ = ("cls",)
    type = Type("code", "class")

    def __init__(self, cls: "UserClass") -> None:
        self.cls = cls


class ModuleValue(Value):
    __slots__ = ("module",)
    type = Type("code", "module")

    def __init__(self, module: "Module") -> None:
        self.module = module


class Super(Value):
    """What `super()` gives in a method of `after`."""

    __slots__ = ("after", "receiver")
    type = Type("code", "super()")

    def __init__(self, after: "UserClass", receiver: Value) -> None:
        self.after = after
        self.receiver = receiver

    def parts(self) -> Iterable[Value]:
        return [self.receiver]
