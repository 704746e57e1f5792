"""The types that the front end adds to the library's. Annotations are read in `inputs/`."""

from dataclasses import dataclass

from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.library import INT, STR

# Holds a variable that a nested function shares, in the field `CONTENT`.
CELL = Type("code", "variable")
CONTENT = "$content"
# Of a result. Its one item is the list of what the iterator gives.
ITERATOR = Type("code", "iterator")


@dataclass(frozen=True, eq=False)
class Unbuilt(Type):
    """The type of an instance that no constructor has run on, so that a missing field proves
    nothing. If it is the argument of `parameter`, the row gives each field that is read."""

    parameter: str = ""


MOCK = Type("mock", "Mock")


ANYTHING = guess(INT, STR)
