"""The keys of dictionaries and the members of sets."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

from covanalyze.ir.types import ANY
from covanalyze.languages.python.library import comparing, protocols
from covanalyze.languages.python.library.kinds import (
    DICT,
    MISSING,
    NO_ENTRIES,
    Slice,
    class_of,
    is_opaque,
    owns,
    scalar,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items, Rest
from covanalyze.symbolic.collections import lists, maps
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import NULL, Tuple, Union, Unmodelled, Value

# A miss suggests this many keys from each end of the collection.
_SUGGESTED = 10


def _plain(key: Value) -> Hashable:
    """A Python object that is equal wherever the key is, or `MISSING`."""
    if isinstance(key, Tuple) and key.type.cls is None and not key.items.rest:
        parts = tuple(map(_plain, key.items.slots))
        return MISSING if isinstance(key.items.length, Node) or MISSING in parts else parts
    real: Hashable = scalar(key)
    return real if real == real else MISSING


@lru_cache(maxsize=32)
def _positions(cell: Entries) -> dict[Hashable, int] | None:
    """Where each key stands, if all are constants that are surely there."""
    if cell.rest or any(entry.present is not True for entry in cell.entries):
        return None
    positions = {_plain(entry.key): index for index, entry in enumerate(cell.entries)}
    return None if MISSING in positions else positions


def check_hashable(m: Machine, key: Value) -> None:
    if comparing.is_scalar(key):
        return
    if isinstance(key, Union):
        m.split(key, lambda one: check_hashable(m, one))
    elif is_opaque(key) or (isinstance(key, Tuple) and key.items.rest):
        protocols.unknown_pure(m, "hashing", [key])
    elif isinstance(key, Tuple):
        lists.for_each(m, key.items, lambda _, item: check_hashable(m, item))
    elif isinstance(key, Slice):  # hashable from Python 3.12 on
        raise Unmodelled("a slice as a key")
    elif not owns(key):
        protocols.special(m, key, "__hash__")
    elif (cls := class_of(key)) is not None and cls.__hash__ is None:
        m.fail("TypeError")


def lookup(m: Machine, cell: Entries, key: Value) -> tuple[BoolTerm, Value]:
    """Whether the key is there, and its value if so."""
    plain = _plain(key)
    if plain is MISSING or (positions := _positions(cell)) is None:
        return maps.lookup(m, cell, key, comparing.same_or_equal)
    m.spend(len(positions) // 100)
    if m.concrete and isinstance(plain, str | int | float):
        ends = cell.entries[:_SUGGESTED] + cell.entries[_SUGGESTED:][-_SUGGESTED:]
        for entry in ends:
            if isinstance(wanted := scalar(entry.key), str | int | float):
                m.suggest(plain, wanted)
    return (True, cell.entries[positions[plain]].value) if plain in positions else (False, NULL)


def opened(m: Machine, held: Iterable[Value], least: IntTerm, most: IntTerm) -> Entries:
    """Unknown contents, among which may be these values."""
    m.unknowns.escape(held)
    name = m.unknowns.name()
    size = terms.minimum(terms.maximum(m.unknowns.size(name), least), most)
    return Entries((), Rest(name, ANY), size)


def put(m: Machine, cell: Entries, key: Value, value: Value) -> Entries:
    check_hashable(m, key)
    if cell.rest:
        there = lookup(m, cell, key)[0]
        size = terms.add(cell.size, terms.ite(there, 0, 1))
        return opened(m, [key, value], size, size)
    plain = _plain(key)
    if plain is MISSING or (positions := _positions(cell)) is None:
        return maps.put(m, cell, key, value, comparing.same_or_equal)
    m.spend(len(positions) // 10)
    entries = list(cell.entries)
    if plain in positions:
        entries[positions[plain]] = entries[positions[plain]]._replace(value=value)
        return Entries(entries)
    return Entries([*entries, Entry(True, key, value)])


def remove(m: Machine, cell: Entries, key: Value) -> Entries:
    if cell.rest:
        size = terms.sub(cell.size, terms.ite(lookup(m, cell, key)[0], 1, 0))
        return opened(m, (), size, size)
    return maps.remove(m, cell, key, comparing.same_or_equal)


def _put_where_present(m: Machine, cell: Entries, new: Entry) -> Entries:
    """With no branch, each of which would double the entries."""
    m.spend(len(cell.entries))
    same = [
        terms.and_(old.present, comparing.equal_where(m, new.present, new.key, old.key))
        for old in cell.entries
    ]
    kept = [
        old._replace(value=select(hit, new.value, old.value))
        for hit, old in zip(same, cell.entries, strict=True)
    ]
    added = terms.and_(new.present, terms.not_(terms.any_of(same)))
    return Entries([*kept, new._replace(present=added)])


def extended(m: Machine, cell: Entries, added: Iterable[Entry]) -> Entries:
    """The cell with each entry that is present put into it, in order."""
    added = list(added)
    plains = [_plain(entry.key) if entry.present is True else MISSING for entry in added]
    if MISSING not in plains and (positions := _positions(cell)) is not None:
        m.spend((len(added) + len(positions)) // 10)
        table = dict(zip(positions, cell.entries, strict=True))
        for plain, entry in zip(plains, added, strict=True):
            table[plain] = entry._replace(key=table[plain].key) if plain in table else entry
        return Entries(list(table.values()))
    held = [entry.key for entry in (*added, *(() if cell.rest else cell.entries))]
    if not cell.rest and all(map(comparing.is_scalar, held)):
        for entry in added:
            cell = _put_where_present(m, cell, entry)
        return cell
    scratch = m.allocate(DICT, cell)
    for present, key, value in added:
        m.branch(present, lambda: m.write(scratch, put(m, m.read(scratch, Entries), key, value)))  # noqa: B023
    return m.read(scratch, Entries)


def with_keys(m: Machine, cell: Entries, items: Items, value: Value = NULL) -> Entries:
    if items.rest:
        protocols.unknown_pure(m, "hashing", [Tuple(items, ANY)])
        least = terms.maximum(cell.size, terms.minimum(items.length, 1))
        return opened(m, [*cell.parts(), value], least, terms.add(cell.size, items.length))
    return extended(m, cell, [Entry(there, key, value) for there, key in lists.present(items)])


def new_dict(m: Machine, *parts: Value) -> Value:
    entries = [Entry(True, *pair) for pair in zip(parts[::2], parts[1::2], strict=True)]
    return m.allocate(DICT, extended(m, NO_ENTRIES, entries))
