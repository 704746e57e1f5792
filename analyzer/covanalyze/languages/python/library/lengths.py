"""`len`, and the limit on any length or count."""

import sys

from covanalyze.languages.python.library import bridge, protocols
from covanalyze.languages.python.library.kinds import (
    SIZE,
    Range,
    View,
    class_of,
    integer,
    is_opaque,
    owns,
    whole,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.values import Ref, Str, Tuple, Union, Value


@model("len")
def length(m: Machine, value: Value, /) -> Value:
    if isinstance(value, Str):
        return integer(value.length)
    if isinstance(value, Union):
        return m.split(value, lambda one: length(m, one))
    if is_opaque(value):
        return integer(whole(protocols.unknown_pure(m, "len()", [value], SIZE)))
    if not owns(value):
        if result := protocols.special(m, value, "__len__"):
            return m.split(result, lambda one: _checked_length(m, one))
        plain = protocols.underlying(m, value)
        return length(m, plain) if plain else m.fail("TypeError")
    if isinstance(value, Tuple):
        return integer(value.items.length)
    if isinstance(value, Range):
        check_index_size(m, value.length)
        return integer(value.length)
    if isinstance(value, View):
        value = value.of
    if isinstance(value, Ref) and value.type.kind == "list":
        return integer(m.read(value, Items).length)
    if isinstance(value, Ref) and value.type.kind in ("dict", "set"):
        return integer(m.read(value, Entries).size)
    if hasattr(class_of(value), "__len__"):
        return bridge.call(m, "len", len, [value])
    m.fail("TypeError")


def _checked_length(m: Machine, value: Value) -> Value:
    m.raise_if(terms.lt(whole(value), 0), "ValueError")
    return integer(whole(value))


def check_index_size(m: Machine, number: IntTerm) -> None:
    """A count must fit a machine word. A search need not hear of it."""
    if m.mode != "find":
        fits = terms.between(-sys.maxsize - 1, number, sys.maxsize)
        m.raise_if(terms.not_(fits), "OverflowError")
