"""What `AbstractList`, `AbstractMap` and their like give a user's class, built on its own methods.

The queries that need only an iterator, such as `toString` and `stream`, are in `containers.py`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import JdkClass, JdkMember, jdk
from covanalyze.languages.java.library.contents import UNSUPPORTED, iterated
from covanalyze.languages.java.library.dispatch import inherited_family, send
from covanalyze.languages.java.library.iterators import Walker
from covanalyze.languages.java.library.kinds import (
    INT,
    number,
    plain_slots,
    truth,
    unless_it_throws,
)
from covanalyze.languages.java.library.registry import MethodModel
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Bool, Int, Value


def _refuse(m: Machine, *arguments: Value) -> Value:
    m.fail(UNSUPPORTED)


def _size(m: Machine, this: Value) -> Value:
    return send(m, "Collection.size()", this)


def _add_last(m: Machine, this: Value, item: Value) -> bool:
    send(m, "List.add(int,Object)", this, _size(m, this), item)
    return True


def _list_iterator(m: Machine, this: Value) -> Value:
    place = m.allocate(jdk("Iterator").type, Fields({"$index": Int(0, INT)}))

    def take(m: Machine) -> Value:
        at = number(m.field(place, "$index"))
        with unless_it_throws(m, "an exception that the iterator may turn into another"):
            item = send(m, "List.get(int)", this, Int(at, INT))
        m.set_field(place, "$index", Int(terms.add(at, 1), INT))
        return item

    return Walker(
        lambda m: terms.ne(number(m.field(place, "$index")), number(_size(m, this))),
        take,
        this,
        place,
    )


def _first(
    m: Machine,
    items: Value,
    test: Callable[[Value], BoolTerm],
    found: Callable[[Value, Value], Value],
    missing: Value,
) -> Value:
    """`found(cursor, item)` for the first item that passes. The iterator goes no further."""
    cursor = protocols.iterator(m, items)

    def rest(seen: int) -> Value:
        def step() -> Value:
            item = protocols.next_item(m, cursor)
            return m.branch(test(item), lambda: found(cursor, item), lambda: rest(seen + 1))

        m.require(seen < (50 if m.concrete else 4), "a long search")
        return m.branch(truth(protocols.has_next(m, cursor)), step, lambda: missing)

    return rest(0)


def _removed(m: Machine, cursor: Value, result: Value) -> Value:
    send(m, "Iterator.remove()", cursor)
    return result


def _contains(removes: bool, m: Machine, this: Value, wanted: Value) -> BoolTerm:
    def found(cursor: Value, item: Value) -> Value:
        return _removed(m, cursor, Bool(True)) if removes else Bool(True)

    return truth(_first(m, this, partial(protocols.equals, m, wanted), found, Bool(False)))


def _clear(m: Machine, this: Value) -> None:
    cursor = protocols.iterator(m, this)
    while (more := m.settle(truth(protocols.has_next(m, cursor)))) is True:
        m.spend(1)
        _removed(m, cursor, protocols.next_item(m, cursor))
    m.require(more is False, "an iterator of unknown length")


def _entries(m: Machine, this: Value) -> Value:
    return send(m, "Map.entrySet()", this)


def _entry_search(part: str, give: str, m: Machine, this: Value, wanted: Value) -> Value:
    """Finds an entry by its `Key` or `Value`. `give` is `truth`, `value` or `removed`."""

    def test(entry: Value) -> BoolTerm:
        return protocols.equals(m, wanted, send(m, f"Map.Entry.get{part}()", entry))

    def found(cursor: Value, entry: Value) -> Value:
        if give == "truth":
            return Bool(True)
        value = send(m, "Map.Entry.getValue()", entry)
        return _removed(m, cursor, value) if give == "removed" else value

    return _first(m, _entries(m, this), test, found, Bool(False) if give == "truth" else NULL)


def _put_all(m: Machine, this: Value, other: Value) -> None:
    for entry in plain_slots(iterated(m, _entries(m, other))):
        pair = (send(m, f"Map.Entry.get{part}()", entry) for part in ("Key", "Value"))
        send(m, "Map.put(Object,Object)", this, *pair)


def _get_or_default(m: Machine, this: Value, key: Value, default: Value) -> Value:
    value = send(m, "Map.get(Object)", this, key)
    return m.branch(
        protocols.identical(m, value, NULL),
        lambda: m.branch(
            truth(send(m, "Map.containsKey(Object)", this, key)), lambda: NULL, lambda: default
        ),
        lambda: value,
    )


_METHODS: dict[str, Callable[..., Any]] = {
    "AbstractCollection.add(Object)": _refuse,
    "AbstractCollection.contains(Object)": partial(_contains, False),
    "AbstractCollection.remove(Object)": partial(_contains, True),
    "AbstractCollection.clear()": _clear,
    "AbstractList.add(Object)": _add_last,
    "AbstractList.add(int,Object)": _refuse,
    "AbstractList.set(int,Object)": _refuse,
    "AbstractList.remove(int)": _refuse,
    "AbstractList.iterator()": _list_iterator,
    "AbstractMap.size()": lambda m, this: _size(m, _entries(m, this)),
    "AbstractMap.containsKey(Object)": partial(_entry_search, "Key", "truth"),
    "AbstractMap.containsValue(Object)": partial(_entry_search, "Value", "truth"),
    "AbstractMap.get(Object)": partial(_entry_search, "Key", "value"),
    "AbstractMap.remove(Object)": partial(_entry_search, "Key", "removed"),
    "AbstractMap.put(Object,Object)": _refuse,
    "AbstractMap.putAll(Map)": _put_all,
    "AbstractMap.clear()": lambda m, this: send(m, "Collection.clear()", _entries(m, this)),
    "Map.getOrDefault(Object,Object)": _get_or_default,
}


@inherited_family
def _skeleton_methods(above: JdkClass, method: JdkMember) -> MethodModel | None:
    if above.kind != "abstract":
        return None
    owners = (each.owner.name for each in above.methods(method.name) if each.key == method.key)
    found = _METHODS.get(f"{next(owners, '')}.{method.key}")
    if found is None:
        return None

    def run(m: Machine, *arguments: Value) -> Any:
        m.require(not m.proving, "an inherited method")
        return found(m, *arguments)

    return MethodModel(run, None, nulls=False)
