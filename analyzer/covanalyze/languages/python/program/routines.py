"""The base of whatever the user's code can call, and the values that stand for such things."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.source.project import Module
from covanalyze.symbolic.control import running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


class Computed(Function):
    """Gives the value of one expression, which is lowered on first use."""

    def __init__(self, name: str, result: Callable[[], ir.Expr]) -> None:
        self.name = name
        self._result = result

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(self._result(), 0),)


class SourceFunction(Function):
    """One whose body stands in a file of the user's."""

    module: Module


class Routine(Function):
    """Something that Python code can call. `plain` has the parameters without their types."""

    positional_only = 0
    is_generator = is_async = False

    @property
    def is_cached(self) -> bool:
        """Whether it has `functools.cache` or the like."""
        return False

    @cached_property
    def plain(self) -> Sequence[Parameter]:
        return self.parameters

    @cached_property
    def locals_in(self) -> Sequence[str]:
        return [each.name for each in self.plain]

    @cached_property
    def value(self) -> "Closure":
        return Closure(self)

    @cached_property
    def _positional(self) -> int:
        return sum(each.role == "positional" for each in self.plain)

    def bind(
        self,
        m: Machine,
        args: Sequence[Value],
        keywords: Mapping[str, Value],
        defaults: Mapping[str, Value],
    ) -> Sequence[Value]:
        """One value for each parameter."""
        if not keywords and len(args) == self._positional == len(self.plain):
            return args
        left, extra = dict(keywords), args[self._positional :]
        bound: list[Value] = []
        for index, each in enumerate(self.plain):
            if each.role == "star":
                value, extra = library.new_tuple(m, *extra), ()
            elif each.role == "double_star":
                value, left = dict_of_names(m, left), {}
            elif each.role == "positional" and index < len(args):
                if each.name in left and index >= self.positional_only:
                    m.fail("TypeError")
                value = args[index]
            elif each.name in left and index >= self.positional_only:
                value = left.pop(each.name)
            elif each.default is None:
                m.fail("TypeError")
            else:
                value = defaults.get(each.name) or running.evaluate(m, each.default)
            bound.append(value)
        if left or extra:
            m.fail("TypeError")
        return bound


class GeneratedRoutine(Routine):
    """A method that has no source. `model` gets one value for each parameter."""

    def __init__(self, name: str, model: Callable[..., Any], plain: Sequence[Parameter]) -> None:
        self.name = name
        self._model = model
        self.plain = plain

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(ir.Op(self._model, tuple(map(ir.Load, self.locals_in)), 0), 0),)


class Closure(Value):
    """A function. `defaults` holds those evaluated when a nested function was defined."""

    __slots__ = ("captured", "defaults", "function")
    type = Type("code", "function")

    def __init__(
        self,
        function: Routine,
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
    """`receiver.name` of a library value or a mock, while a call's arguments are evaluated."""

    __slots__ = ("name", "receiver")
    type = Type("code", "method")

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver = receiver
        self.name = name

    def parts(self) -> Iterable[Value]:
        return [self.receiver]


def dict_of_names(m: Machine, values: Mapping[str, Value]) -> Value:
    """A new dictionary whose keys are these texts, as `**keywords` holds."""
    pairs = [(library.constant(name), value) for name, value in values.items()]
    return library.new_dict(m, *(one for pair in pairs for one in pair))
