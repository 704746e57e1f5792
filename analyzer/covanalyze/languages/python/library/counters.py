"""`collections.Counter`, as far as it differs from a dictionary."""

from collections import Counter

from covanalyze.languages.python.library import draining, operators
from covanalyze.languages.python.library.dicts import get_item, set_item
from covanalyze.languages.python.library.kinds import NO_ENTRIES, integer, is_ref, owns, type_for
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Unmodelled, Value


@model("collections.Counter")
def _counter(m: Machine, source: Value = NULL, /) -> Value:
    result = m.allocate(type_for(Counter, "dict"), NO_ENTRIES)
    if is_ref(source, "dict") or not owns(source):
        raise Unmodelled("counting a mapping")

    def count(_: int, item: Value) -> None:
        set_item(m, result, item, operators.binary("+")(m, get_item(m, result, item), integer(1)))

    if source is not NULL:
        lists.for_each(m, draining.drain(m, source), count)
    return result
