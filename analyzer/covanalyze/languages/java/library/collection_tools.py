"""`Collections`."""

from functools import partial

from covanalyze.languages.java.library import containers, contents, sequences, sorting, subclasses
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import NO_ELEMENT, each_item, view
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.kinds import (
    BOXES,
    ILLEGAL_ARGUMENT,
    Forwarder,
    Held,
    array_items,
    box,
    non_null,
    plain_int,
)
from covanalyze.languages.java.library.registry import FIELDS, model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Int, Ref, Unmodelled, Value


def _fixed(name: str, m: Machine, *held: Value) -> Value:
    if name == "List":
        return view(name, "fixed", contents.create(m, "ArrayList", Items.of([*map(box, held)])))
    entries = [Entry(True, box(held[0]), box(held[-1]) if name == "Map" else NULL)] if held else []
    return view(name, "fixed", contents.create(m, f"LinkedHash{name}", Entries(entries)))


def _unmodifiable(name: str, m: Machine, held: Value) -> Value:
    held = held if isinstance(held, Held) else contents.own(subclasses.wrappable(m, held))
    return view(name, "unmodifiable", held)


for _name in ("List", "Set", "Map"):
    model("Collections", f"empty{_name} singleton{_name}".removesuffix("Set" * (_name == "Set")))(
        partial(_fixed, _name)
    )
    FIELDS[f"Collections.EMPTY_{_name.upper()}"] = partial(_fixed, _name)
for _name in ("Collection", "List", "Set", "Map", "SortedSet", "SortedMap"):
    model("Collections", f"unmodifiable{_name}")(partial(_unmodifiable, _name))
    model("Collections", f"synchronized{_name}")(
        lambda m, held, name=_name: Forwarder(jdk(name).type, None, [held])
    )


@model("Collections", "newSetFromMap")
def _set_from_map(m: Machine, held: Value) -> Value:
    m.raise_if(terms.gt(contents.size(m, contents.own(held)), 0), ILLEGAL_ARGUMENT)
    m.require(held.type.name != "Map", "a set on an immutable map")
    return view("Set", "keys", held, Bool(True, BOXES["boolean"]))


model("ConcurrentHashMap", "newKeySet")(
    lambda m, *size: _set_from_map(m, send(m, f"ConcurrentHashMap.new({'int' * len(size)})", *size))
)
model("Collections", "emptyIterator")(lambda m: send(m, "Iterable.iterator()", _fixed("List", m)))
model("Collections", "sort", nulls=True)(
    lambda m, held, order=NULL: send(m, "List.sort(Comparator)", held, order)
)
model("Collections", "addAll")(
    lambda m, held, array: containers.add_items(m, held, array_items(m, array))
)


@model("Collections", "nCopies")
def _copies(m: Machine, count: Int, item: Value) -> Value:
    m.raise_if(terms.lt(count.term, 0), ILLEGAL_ARGUMENT)
    if plain_int(count) > MAX_LENGTH:
        raise Unmodelled("a very long list")
    return view(
        "List", "fixed", contents.create(m, "ArrayList", Items.of([box(item)] * plain_int(count)))
    )


def _extreme(largest: bool, m: Machine, held: Value, order: Value = NULL) -> Value:
    items = each_item(m, non_null(m, held), ordered=order is not NULL)
    m.raise_if(terms.eq(items.length, 0), NO_ELEMENT)
    return sorting.extreme(m, items, order, largest)[1]


model("Collections", "min", nulls=True)(partial(_extreme, False))
model("Collections", "max", nulls=True)(partial(_extreme, True))


@model("Collections", "frequency")
def _frequency(m: Machine, held: Value, wanted: Value) -> IntTerm:
    found = contents.matches(m, each_item(m, held, ordered=False), box(wanted))
    return terms.total(terms.ite(each, 1, 0) for each in found)


@model("Collections", "disjoint")
def _disjoint(m: Machine, a: Value, b: Value) -> BoolTerm:
    containers.require_usual_equality(m, a, b)
    theirs = each_item(m, b, ordered=False)
    return containers.holds_for_all(
        m,
        each_item(m, a, False),
        lambda item: terms.not_(terms.any_of(contents.matches(m, theirs, item))),
    )


def _rearrangeable(m: Machine, held: Value, new: Value = NULL) -> tuple[Ref, Items]:
    """An unmodifiable list complains only once an item is really set."""
    if held.type.name == "List" and getattr(held, "payload", None) != "array":
        raise Unmodelled("a change to a list that may not allow it")
    ref = sequences.settable(m, held, new)
    return ref, m.read(ref, Items)


@model("Collections", "reverse")
def _reverse(m: Machine, held: Value) -> None:
    ref, items = _rearrangeable(m, held)
    m.write(ref, lists.reverse(m, items))


@model("Collections", "fill")
def _fill(m: Machine, held: Value, item: Value) -> None:
    ref, items = _rearrangeable(m, held, box(item))
    m.write(ref, Items(items.length, [box(item)] * len(items.slots)))


@model("Collections", "rotate")
def _rotate(m: Machine, held: Value, distance: Int) -> None:
    ref, items = _rearrangeable(m, held)
    cut = terms.floor_mod(terms.neg(distance.term), items.length)
    m.write(
        ref,
        lists.concat(m, lists.window(m, items, cut, items.length), lists.window(m, items, 0, cut)),
    )


@model("Collections", "swap")
def _swap(m: Machine, held: Value, i: Int, j: Int) -> None:
    first = send(m, "List.get(int)", held, i)
    send(m, "List.set(int,Object)", held, i, send(m, "List.set(int,Object)", held, j, first))


@model("Collections", "binarySearch", nulls=True)
def _binary_search(m: Machine, held: Value, key: Value, order: Value = NULL) -> IntTerm:
    items = each_item(m, non_null(m, held))
    return sorting.binary_search(m, items, 0, items.length, key, order)
