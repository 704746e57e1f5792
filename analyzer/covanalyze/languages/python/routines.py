"""The bases of whatever the user's code can call, and of whatever its import evaluates."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Global, Parameter
from covanalyze.languages.python import library
from covanalyze.languages.python.scopes import Scope
from covanalyze.languages.python.values import Closure
from covanalyze.symbolic import outside
from covanalyze.symbolic.control import interpreter
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.values import Value


class Computed(Function):
    """Gives the value of one expression, which is lowered on first use."""

    def __init__(self, name: str, result: Callable[[], ir.Expr]) -> None:
        self.name = name
        self._result = result

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(self._result(), 0),)


class Routine(Function):
    """Something that Python code can call. `plain` has the parameters without their types."""

    positional_only = 0
    is_generator = is_async = False

    @cached_property
    def plain(self) -> Sequence[Parameter]:
        return self.parameters

    @cached_property
    def locals_in(self) -> Sequence[str]:
        return [each.name for each in self.plain]

    @cached_property
    def value(self) -> Closure:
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
                named = [(library.constant(name), held) for name, held in left.items()]
                value, left = library.new_dict(m, *(one for pair in named for one in pair)), {}
            elif each.role == "positional" and index < len(args):
                if each.name in left and index >= self.positional_only:
                    m.fail("TypeError")
                value = args[index]
            elif each.name in left and index >= self.positional_only:
                value = left.pop(each.name)
            elif each.default is None:
                m.fail("TypeError")
            else:
                value = defaults.get(each.name) or interpreter.evaluate(m, each.default)
            bound.append(value)
        if left or extra:
            m.fail("TypeError")
        return bound


class Readable(Global):
    """Something evaluated once, when its module is imported."""

    scope: Scope
    is_steady = True
    fixed_in_rows = True

    @cached_property
    def _machine(self) -> Machine:
        return Interpreter(self.scope.module.project.language, "concrete", Limits())

    @property
    def imported_value(self) -> Value | None:
        return outside.initial_value(self._machine, self)

    def read(self, m: Machine) -> Value:
        return m.read_global(self)
