"""Comparing sets, and the views of a dictionary that behave like them."""

from covanalyze.languages.python.library import draining, keys
from covanalyze.languages.python.library.kinds import NO_ENTRIES, View, is_ref
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import Ref, Value


def is_set_like(value: Value) -> bool:
    return is_ref(value, "set") or (isinstance(value, View) and value.part == "keys")


def members_of(m: Machine, source: Value) -> Entries:
    if isinstance(source, Ref) and is_ref(source, "set"):
        return m.read(source, Entries)
    return keys.with_keys(m, NO_ENTRIES, draining.drain(m, source, ordered=False))


def within(m: Machine, a: Entries, b: Entries) -> BoolTerm:
    return terms.all_of(
        terms.implies(present, keys.lookup(m, b, key)[0]) for present, key, _ in a.entries
    )


def related(m: Machine, symbol: str, a: Value, b: Value) -> BoolTerm:
    """`symbol` is one of `==`, `<` and `<=`."""
    ours, theirs = members_of(m, a), members_of(m, b)
    sizes = {"==": terms.eq, "<": terms.lt, "<=": terms.le}[symbol](ours.size, theirs.size)
    return sizes is not False and terms.and_(sizes, within(m, ours, theirs))
