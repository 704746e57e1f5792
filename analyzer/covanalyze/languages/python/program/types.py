"""The types that the front end adds to the library's.

Annotations become types in `inputs/annotations.py`, since that chooses what rows try.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from covanalyze.ir.program import Class
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.library import INT, STR
from covanalyze.symbolic.refinement import PLAIN_MOCK
from covanalyze.symbolic.values import Value

# A value of which nothing is known yet. A run may show that it should be something else.
MOCK = Type("mock", "Mock", (STR,))
# One that stays a mock, whatever the code does with it.
COLLABORATOR = PLAIN_MOCK
# What a mock's `__enter__` gives, unless the code needs a value of another type.
ITSELF = Type("mock", "Mock[itself]", (STR,))
# An attribute that a mock lacks.
ABSENT = Type("raise", "AttributeError")
# A result or an argument that is a function of a module. Its datum's value is the `Def`.
FUNCTION = Type("code", "def")
# What rows try for a value of which nothing is known.
ANYTHING = guess(INT, STR)
# Holds a variable that a nested function shares, in the field `CONTENT`.
CELL = Type("code", "variable")
CONTENT = "$content"
# A result that is an iterator. Its datum has one item: the list of what the iterator gives.
ITERATOR = Type("code", "iterator")


def mock_of(cls: Class) -> Type:
    """A mock with the signatures of this class, of which it counts as an instance."""
    return Type("mock", f"Mock[{cls.name}]", fixed=True, cls=cls)


@dataclass(frozen=True, eq=False)
class Unbuilt(Type):
    """The type of an instance that no constructor has run on, so that a missing field proves
    nothing. If it is the argument of `parameter`, the row gives each field that is read."""

    parameter: str = ""


@dataclass(frozen=True, eq=False)
class Intercepted(Type):
    """The type of a value some of whose methods a framework supplies. Each of `methods` takes the
    machine, the value and the sequence of arguments."""

    methods: Mapping[str, Callable[..., Value]] = field(default_factory=dict)
