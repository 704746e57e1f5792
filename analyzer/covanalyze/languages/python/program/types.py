"""The types that the front end adds to the library's.

Annotations become types in `inputs/annotations.py`, since that chooses what rows try.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.library import INT, STR
from covanalyze.symbolic.values import Value

MOCK = Type("mock", "Mock")
# What rows try for a value of which nothing is known.
ANYTHING = guess(INT, STR)
# Holds a variable that a nested function shares, in the field `CONTENT`.
CELL = Type("code", "variable")
CONTENT = "$content"
# A result that is an iterator. Its datum has one item: the list of what the iterator gives.
ITERATOR = Type("code", "iterator")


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
