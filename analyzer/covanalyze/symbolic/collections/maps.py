"""Map and set operations that both languages share. Each brings its own equality of keys."""

from collections.abc import Callable
from typing import TypeAlias

from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Int, Str, Value

# Takes unions, raises nothing in the analysed language, and may raise `Unmodelled`.
Equality: TypeAlias = Callable[[Machine, Value, Value], BoolTerm]


def _plain(value: Value) -> object:
    if isinstance(value, Str):
        return value.text
    return value.term if isinstance(value, Int) and type(value.term) is int else None


def _matches(m: Machine, cell: Entries, key: Value, equal: Equality) -> list[BoolTerm]:
    m.spend(len(cell.entries) // (20 if m.concrete else 1))
    wanted = _plain(key)
    found: list[BoolTerm] = []
    for entry in cell.entries:
        held = _plain(entry.key)
        if wanted is not None and held is not None and wanted != held:
            found.append(False)
            if len(found) <= 20:
                m.suggest(wanted, held)
        else:
            found.append(terms.and_(entry.present, equal(m, key, entry.key)))
    return found


def lookup(m: Machine, cell: Entries, key: Value, equal: Equality) -> tuple[BoolTerm, Value]:
    """Whether the key is there, and its value if so."""
    if cell.rest:
        plain = _plain(key)
        identity = cell.rest.name, key.type.name, key if plain is None else plain
        listed = m.unknown_truth((identity, cell.size), cell.rest.name)
        there = terms.and_(terms.gt(cell.size, 0), listed)
        return there, m.unknowns.remembered(identity, cell.rest.type, cell.rest.name)
    there, value = False, None
    for match, entry in zip(_matches(m, cell, key, equal), cell.entries, strict=True):
        if match is not False:
            there = terms.or_(there, match)
            value = entry.value if value is None else select(match, entry.value, value)
    return there, value or NULL


def put(m: Machine, cell: Entries, key: Value, value: Value, equal: Equality) -> Entries:
    matches = _matches(m, cell, key, equal)
    kept = [
        entry._replace(value=select(match, value, entry.value)) if match is not False else entry
        for match, entry in zip(matches, cell.entries, strict=True)
    ]
    return Entries([*kept, Entry(terms.not_(terms.any_of(matches)), key, value)])


def remove(m: Machine, cell: Entries, key: Value, equal: Equality) -> Entries:
    pairs = zip(_matches(m, cell, key, equal), cell.entries, strict=True)
    return Entries(
        [
            entry._replace(present=terms.and_(entry.present, terms.not_(match)))
            for match, entry in pairs
        ]
    )


def listed(cell: Entries, item: Callable[[Entry], Value] = lambda entry: entry.key) -> Items:
    """The keys, or whatever `item` makes of each entry, in insertion order."""
    return lists.compact([(entry.present, item(entry)) for entry in cell.entries])
