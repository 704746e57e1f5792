"""Sets and frozen sets, and the views of a dictionary that behave like them."""

from collections.abc import Callable
from functools import partial

from covanalyze.languages.python.library import dicts, draining, keys
from covanalyze.languages.python.library.kinds import (
    FROZENSET,
    NO_ENTRIES,
    SET,
    boolean,
    class_of,
    is_ref,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.languages.python.library.set_relations import members_of, within
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Unmodelled, Value


def new_set(m: Machine, *items: Value) -> Value:
    return m.allocate(SET, keys.with_keys(m, NO_ENTRIES, Items.of(items)))


def _filtered(m: Machine, cell: Entries, other: Entries, inside: bool) -> Entries:
    if cell.rest:
        return keys.opened(m, (), 0, cell.size)
    m.spend(len(cell.entries) // 4)
    return Entries(
        [
            Entry(terms.and_(present, terms.iff(keys.lookup(m, other, key)[0], inside)), key, NULL)
            for present, key, _ in cell.entries
        ]
    )


def _union(m: Machine, a: Entries, b: Entries) -> Entries:
    if a.rest or b.rest:
        held = [*a.parts(), *b.parts()]
        return keys.opened(m, held, terms.maximum(a.size, b.size), terms.add(a.size, b.size))
    return Entries([*a.entries, *_filtered(m, b, a, inside=False).entries])


def _intersection(m: Machine, a: Entries, b: Entries) -> Entries:
    m.unknowns.escape(b.parts() if a.rest else ())
    return _filtered(m, a, b, inside=True)


def _symmetric_difference(m: Machine, a: Entries, b: Entries) -> Entries:
    return _union(m, _filtered(m, a, b, inside=False), _filtered(m, b, a, inside=False))


_Combine = Callable[[Machine, Entries, Entries], Entries]
_OPERATIONS: dict[str, tuple[str, _Combine]] = {
    "|": ("union", _union),
    "&": ("intersection", _intersection),
    "-": ("difference", partial(_filtered, inside=False)),
    "^": ("symmetric_difference", _symmetric_difference),
}


def _folded(m: Machine, symbol: str, target: Value, others: tuple[Value, ...]) -> Entries:
    if symbol == "^" and len(others) != 1:
        m.fail("TypeError")
    cell = members_of(m, target)
    for other in others:
        cell = _OPERATIONS[symbol][1](m, cell, members_of(m, other))
    return cell


def combined(m: Machine, symbol: str, target: Value, *others: Value) -> Value:
    frozen = class_of(target) is frozenset
    return m.allocate(FROZENSET if frozen else SET, _folded(m, symbol, target, others))


def _register(symbol: str, name: str) -> None:
    @model(f"set.{name}", f"frozenset.{name}")
    def combine(m: Machine, target: Ref, /, *others: Value) -> Value:
        return combined(m, symbol, target, *others)

    @model("set.update" if symbol == "|" else f"set.{name}_update")
    def update(m: Machine, target: Ref, /, *others: Value) -> None:
        m.write(target, _folded(m, symbol, target, others))


for _symbol, (_name, _) in _OPERATIONS.items():
    _register(_symbol, _name)


@model("set.issubset", "frozenset.issubset")
def _issubset(m: Machine, target: Ref, other: Value, /) -> Value:
    return boolean(within(m, members_of(m, target), members_of(m, other)))


@model("set.issuperset", "frozenset.issuperset")
def _issuperset(m: Machine, target: Ref, other: Value, /) -> Value:
    return boolean(within(m, members_of(m, other), members_of(m, target)))


@model("set.isdisjoint", "frozenset.isdisjoint", "dict_keys.isdisjoint")
def _isdisjoint(m: Machine, target: Value, other: Value, /) -> Value:
    return boolean(terms.eq(_folded(m, "&", target, (other,)).size, 0))


@model("set")
def _set(m: Machine, source: Value | None = None, /) -> Value:
    return m.allocate(SET, members_of(m, source) if source else NO_ENTRIES)


@model("frozenset")
def _frozenset(m: Machine, source: Value | None = None, /) -> Value:
    if source and class_of(source) is frozenset:
        return source
    return m.allocate(FROZENSET, members_of(m, source) if source else NO_ENTRIES)


@model("set.copy", "frozenset.copy")
def _copy(m: Machine, target: Ref, /) -> Value:
    return target if class_of(target) is frozenset else _set(m, target)


@model("set.add", split=0)
def _add(m: Machine, target: Ref, item: Value, /) -> None:
    dicts.set_item(m, target, item, NULL)


def _taken(m: Machine, target: Ref, item: Value, default: Value | None) -> None:
    if is_ref(item, "set"):
        raise Unmodelled("a set as a member of a set")
    keys.check_hashable(m, item)
    dicts.pop(m, target, item, default)


@model("set.remove")
def _remove(m: Machine, target: Ref, item: Value, /) -> None:
    _taken(m, target, item, None)


@model("set.discard")
def _discard(m: Machine, target: Ref, item: Value, /) -> None:
    _taken(m, target, item, NULL)


@model("set.clear")
def _clear(m: Machine, target: Ref, /) -> None:
    m.write(target, NO_ENTRIES)


@model("set.pop")
def _pop(m: Machine, target: Ref, /) -> Value:
    items = draining.drain(m, target)
    m.raise_if(terms.eq(items.length, 0), "KeyError")
    if items.rest:
        size = terms.sub(items.length, 1)
        m.write(target, keys.opened(m, (), size, size))
        return lists.at(m, items, 0)
    m.write(target, keys.remove(m, m.read(target, Entries), item := lists.at(m, items, 0)))
    return item
