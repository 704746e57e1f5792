"""Evidence about a value's type. It steers the search, and proves nothing."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from covanalyze.ir.types import BOOL, NONE, Type
from covanalyze.languages.python.library import BYTES, FLOAT, INT, LIST, STR, TUPLE

# A text of one character: what is made of these is text, not a list.
CHARACTER = Type("str", "character")
NUMBER = INT, FLOAT
SEQUENCE = LIST, STR, TUPLE
BY_CLASS = {bool: BOOL, int: INT, float: FLOAT, str: STR, bytes: BYTES, type(None): NONE}


@dataclass(frozen=True, eq=False)
class Hint:
    """One piece of evidence that a value has one of `types`. Its `strength` is one of:

    - need: the use fails for other types, as `x.upper()` does.
    - like: it is known to have such a value, as after `x = 0`.
    - test: the code asks whether it is one, as in `isinstance(x, str)`.
    - weak: a mere leaning, as from `if x:`.

    `items` and `keys` describe its contents, and `parts` each item of a tuple. `attribute` is one
    that is read from it and that no built-in type has. `key` is a constant that it is indexed by.
    """

    strength: Literal["need", "like", "test", "weak"]
    types: tuple[Type, ...]
    items: Sequence["Hint"] = ()
    keys: Sequence["Hint"] = ()
    parts: Sequence[Sequence["Hint"]] = ()
    attribute: ast.Attribute | None = None
    key: str | None = None


def weakened(hints: Sequence[Hint]) -> list[Hint]:
    return [replace(each, strength="weak") for each in hints]


def like(of: Type) -> list[Hint]:
    return [Hint("like", of.candidates)] if of.candidates else []
