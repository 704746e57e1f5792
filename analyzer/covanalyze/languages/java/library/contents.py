"""How collections are held, and reading and writing what is in them.

A list or queue is a `Ref` to `Items`; a set or map is a `Ref` to `Entries` in insertion order. One
whose class is an interface came from `List.of` or its like, unless it is external. A `View` shows
another value. A hash order is never relied on.
"""

from collections.abc import Sequence

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java.library import protocols, sorting
from covanalyze.languages.java.library.catalog import JdkClass, collection_type, jdk
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.kinds import (
    CONTENTS,
    INT,
    Forwarder,
    Held,
    box,
    expect,
    is_null,
    non_null,
    number,
    plain_int,
    plain_slots,
    truth,
    truth_where,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Fields, Items, Rest
from covanalyze.symbolic.collections import lists, maps
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Unmodelled, Value, options

UNSUPPORTED = "UnsupportedOperationException"
NO_ELEMENT = "NoSuchElementException"
# The maps that take no null, as a key or as a value.
STRICT_MAPS = ("ConcurrentHashMap", "ConcurrentSkipListMap", "Hashtable", "Properties")
CONCURRENT_QUEUES = (
    *("ConcurrentLinkedQueue", "ConcurrentLinkedDeque"),
    *("LinkedBlockingQueue", "LinkedBlockingDeque", "ArrayBlockingQueue"),
)
_TREES = ("TreeMap", "TreeSet")
# These find a key by comparing it with the others.
_COMPARING = (*_TREES, "ConcurrentSkipListMap", "ConcurrentSkipListSet")
SORTED = (*_COMPARING, "EnumMap", "EnumSet")
_UNORDERED = (
    *("HashMap", "HashSet", "Map", "Set", "PriorityQueue"),
    *("ConcurrentHashMap", "Hashtable", "Properties"),
)
_NULL_HOSTILE = ("List", "Set", "Map", "ConcurrentSkipListSet", *STRICT_MAPS)
# Set anew each time that a hash table takes two objects, which may differ in some way, for one key.
TWINS = "twin keys"


class View(Held):
    """`values[0]` seen as `payload` says: `array`, `unmodifiable`, `fixed` (as from
    `Collections.singletonList`), `keys`, `values`, `entries`, or `part` (between two indexes).

    Keys can be added only to a view with a `values[1]`, which is what they then map to."""

    __slots__ = ()


class Ordered(Ref):
    """A collection with a comparator, which is null for natural order."""

    __slots__ = ("order",)
    order: Value


class Bounded(Ref):
    """A queue that holds no more than `capacity` items. No proof meets one."""

    __slots__ = ("capacity",)
    capacity: IntTerm


def view(name: str, how: str, *values: Value) -> View:
    return View(jdk(name).type, how, values)


def create(m: Machine, name: str, cell: Items | Entries, order: Value = NULL) -> Ref:
    if order is NULL:
        return m.allocate(collection_type(name), cell)
    ref = Ordered(collection_type(name), m.unknowns.number())
    ref.order = order
    m.state.heap[ref] = cell
    if m.proving:
        m.unknowns.escape([order])
    return ref


def base(this: Value) -> Value:
    """Without the wrappers that only forbid changes, or lock."""
    while isinstance(this, Forwarder) or (
        isinstance(this, View) and this.payload in ("unmodifiable", "fixed")
    ):
        this = this.values[0]
    return this


def inner(m: Machine, this: Value) -> Value:
    """As `base`, and also without a subclass of the user's that overrides nothing."""
    this = base(this)
    if not m.proving and isinstance(this, Ref) and this.type.kind == "object":
        return m.read(this, Fields).known.get(CONTENTS, this)
    return this


def home_of(this: Value) -> Value:
    """The collection or array behind all views."""
    while isinstance(this, View | Forwarder):
        this = this.values[0]
    return this


def is_copied(this: Value) -> bool:
    """Whether an iterator or a stream goes on with the items that it began with."""
    return home_of(this).type.name.startswith("CopyOnWriteArray")


def has_hash_order(this: Value) -> bool:
    home = home_of(this)
    return class_of(home) is not None and home.type.name in _UNORDERED


def order_of(this: Value) -> Value:
    this = base(this)
    if isinstance(this, Ref) and this.external:
        raise Unmodelled("an unknown order")
    return this.order if isinstance(this, Ordered) else NULL


def own(this: Value) -> Ref:
    """A collection that the library holds, and not an object of the user's that extends one."""
    if not isinstance(this, Ref) or this.type.kind not in ("list", "array", "set", "dict"):
        raise Unmodelled(f"this use of {this.type.name}")
    return this


def writable(m: Machine, this: Value) -> Ref:
    if isinstance(this, View) and this.payload == "unmodifiable":
        m.fail(UNSUPPORTED)
    ref = own(this)
    # What has escaped may be of any class, or be seen through views that the proof cannot see.
    if m.proving and ref in m.unknowns.escaped:
        raise Unmodelled("a change to a shared collection")
    if ref.type.name in ("List", "Set", "Map"):
        m.fail(UNSUPPORTED)
    return ref


def backing(m: Machine, this: Value) -> Ref:
    """What to change in order to remove from a collection, which may be a view of a map."""
    if isinstance(this, View) and this.payload in ("keys", "values", "entries"):
        this = this.values[0]
        if this.type.name == "Map":  # it refuses only once there is something to remove
            raise Unmodelled("a change to an immutable map")
    return writable(m, this)


def stamp(m: Machine, this: Value) -> int:
    """How often its structure has changed. Only a concrete run counts."""
    holder = m.variables.get(("changes", inner(m, home_of(this))))
    cell = holder and m.state.cell(holder)
    return plain_int(cell.known["count"]) if isinstance(cell, Fields) else 0


def restructure(m: Machine, ref: Ref, cell: Items | Entries) -> None:
    """Write a change that an iterator would notice."""
    m.write(ref, cell)
    if m.concrete:
        holder = m.variables.setdefault(("changes", ref), Ref(ANY, -1))
        m.state.heap[holder] = Fields({"count": Int(stamp(m, ref) + 1, INT)})


def size(m: Machine, this: Value) -> IntTerm:
    this = inner(m, this)
    if isinstance(this, View):
        return each_item(m, this).length if this.payload == "part" else size(m, this.values[0])
    ref = own(this)
    return (
        m.read(ref, Items).length
        if ref.type.kind in ("list", "array")
        else m.read(ref, Entries).size
    )


def entry(key: Value, value: Value, *home: Value, cell: Entries | None = None) -> Value:
    """With a `home`, it follows that map, which held `cell` when the entry was made."""
    return Held(jdk("Map.Entry").type, cell, (key, value, *home))


def each_item(m: Machine, this: Value, ordered: bool = True) -> Items:
    """What iterating would give, for an array too. Unless `ordered`, in any order."""
    this = inner(m, this)
    if isinstance(this, View):
        source = this.values[0]
        if this.payload == "part":
            if m.proving or stamp(m, source) != plain_int(this.values[3]):
                raise Unmodelled("a sublist of a list that has changed")
            return lists.window(m, each_item(m, source), *map(number, this.values[1:3]))
        return (
            each_item(m, source)
            if this.payload == "array"
            else _listed(m, source, this.payload, ordered)
        )
    if class_of(this) is None and isinstance(this, Ref) and this.type.kind == "object":
        return iterated(m, this)
    ref = own(this)
    if ref.type.kind == "set":
        return _listed(m, ref, "keys", ordered)
    items = m.read(ref, Items)
    return _in_any_order(m, items) if ordered and ref.type.name in _UNORDERED else items


def iterated(m: Machine, iterable: Value) -> Items:
    cursor, found = protocols.iterator(m, iterable), []
    while (more := m.settle(truth(protocols.has_next(m, cursor)))) is True:
        m.spend(1)
        found.append(protocols.next_item(m, cursor))
    if more is not False:
        raise Unmodelled("an iterable of unknown length")
    return Items.of(found)


def _in_any_order(m: Machine, items: Items) -> Items:
    few = terms.le(items.length, 1)
    if m.proving and few is not True:
        m.unknowns.escape(items.parts())
        return Items(
            items.length, (), Rest(m.unknowns.name(Cause("unmodelled", "hash order", m.line)), ANY)
        )
    m.require(few, "hash order")
    return items if items.rest else Items(items.length, items.slots[:1])


def _listed(m: Machine, source: Value, part: str, ordered: bool) -> Items:
    source = source if inner(m, source) is base(source) else inner(m, source)
    if (
        part == "entries"
        and not m.proving
        and source.type.kind == "object"
        and not class_of(source)
    ):
        return each_item(m, send(m, "Map.entrySet()", source), ordered)
    ref = own(base(source))
    cell = m.read(ref, Entries)
    if cell.rest:
        type = ANY if part == "entries" else ref.type.args[0 if part == "keys" else -1]
        return Items(cell.size, (), Rest(m.unknowns.name(m.trace.cause_of(cell.rest.name)), type))
    m.spend(len(cell.entries) // 4)
    if ordered and ref.type.name in SORTED:
        pairs = maps.listed(cell, lambda each: entry(each.key, each.value, source, cell=cell))
        items = _by_key(m, pairs, order_of(ref))
        if part == "entries":
            return items
        at = int(part == "values")
        picked = [m.split(slot, lambda one: expect(one, Held).values[at]) for slot in items.slots]
        return Items(items.length, picked)
    if part == "entries":
        items = maps.listed(cell, lambda each: entry(each.key, each.value, source, cell=cell))
    else:
        items = maps.listed(cell, lambda each: each.key if part == "keys" else each.value)
    return _in_any_order(m, items) if ordered and ref.type.name in _UNORDERED else items


def _by_key(m: Machine, pairs: Items, order: Value) -> Items:
    signature = (
        "Map.Entry.comparingByKey()" if order is NULL else "Map.Entry.comparingByKey(Comparator)"
    )
    with unrecorded(m):
        return sorting.sort(m, pairs, send(m, signature, *([] if order is NULL else [order])))


def is_plain_key(value: Value) -> bool:
    """Whether comparing it runs no user code, and its order, hash and equality agree."""
    return all(
        one is NULL or isinstance(one, Bool | Int | Float | Str) or one.type.kind == "enum"
        for _, one in options(value)
    )


def _hashed_equal(m: Machine, a: Value, b: Value) -> BoolTerm:
    equal = protocols.equals(m, a, b)
    if a is b or equal is False or is_plain_key(a):
        return equal
    if not isinstance(a, Held) or a.values:
        m.variables[TWINS] = Ref(ANY, -1)
    if m.concrete and class_of(a) is None:  # a user's `hashCode` may disagree with `equals`
        return terms.and_(equal, terms.eq(protocols.hash_code(m, a), protocols.hash_code(m, b)))
    return equal


def _require_same_hash(m: Machine, ref: Ref, key: Value, held: bool) -> None:
    """A key is filed under the hash that it had when it was put in."""
    now, name = protocols.hash_code(m, key), ("hash", ref, key)
    if not held or name not in m.variables:
        m.variables[name] = Ref(ANY, -1, Fields({"hash": Int(now, INT)}))
    then = number(m.read(m.variables[name], Fields).known["hash"])
    m.require(terms.eq(then, now), "a key that has changed")


def keyed(m: Machine, ref: Ref, key: Value) -> tuple[Entries, Value, maps.Equality]:
    """The map's cell, and the key and equality with which to use `collections.maps` on it."""
    cell, key, name = m.read(ref, Entries), box(key), ref.type.name
    plain = is_plain_key(key) and all(
        is_plain_key(held) for held in ([] if cell.rest else [each.key for each in cell.entries])
    )
    if m.proving and not plain:
        raise Unmodelled("a key with an equality of its own")
    if ref.external:
        m.may_raise(m.unknowns.number(), Cause("unmodelled", name, m.line))
    elif name in _NULL_HOSTILE or (name in _TREES and order_of(ref) is NULL):
        if name == "Map":  # an empty one may or may not mind
            m.require(
                terms.or_(terms.gt(cell.size, 0), terms.not_(is_null(m, key))),
                "a null key",
            )
        non_null(m, key)
    if name == "CopyOnWriteArraySet" and not ref.external:
        return cell, key, protocols.equals
    if ref.external or name not in _COMPARING:
        if m.concrete and not is_plain_key(key) and class_of(key) is None:
            _require_same_hash(m, ref, key, any(each.key is key for each in cell.entries))
        return cell, key, _hashed_equal
    order = order_of(ref)
    classes = {
        one.type.name
        for each in (key, *(held.key for held in cell.entries))
        for _, one in options(each)
        if one is not NULL
    }
    if order is NULL and plain and len(classes) <= 1:
        return cell, key, protocols.equals
    if not m.concrete:
        raise Unmodelled("keys in an order of their own")
    if not cell.entries:
        m.require(key is not NULL, "a null key")
    alike = (
        each.key
        for each in cell.entries
        if m.settle(terms.eq(protocols.compare(m, key, each.key, order), 0)) is True
    )
    with unrecorded(m):
        return cell, next(alike, key), lambda m, a, b: a is b


def lookup(m: Machine, this: Value, key: Value) -> tuple[BoolTerm, Value]:
    cell, key, equal = keyed(m, own(inner(m, this)), key)
    return maps.lookup(m, cell, key, equal)


def put(m: Machine, ref: Ref, key: Value, value: Value) -> tuple[BoolTerm, Value]:
    """Gives whether the key was there, and its value then."""
    if ref.type.name in ("EnumMap", "EnumSet"):
        non_null(m, key)
    if ref.type.name in STRICT_MAPS:
        non_null(m, value)
    cell, key, equal = keyed(m, ref, key)
    if ref.type.name in _TREES and not is_plain_key(key) and not cell.entries:
        protocols.compare(m, key, key, order_of(ref))
    there, old = maps.lookup(m, cell, key, equal)
    if cell.rest:
        m.unknowns.escape([key, value])
        grown = terms.clamp(terms.add(cell.size, terms.ite(there, 0, 1)), 0, m.language.longest)
        m.write(ref, Entries((), Rest(m.unknowns.name(), ANY), grown))
    elif there is True:
        m.write(ref, maps.put(m, cell, key, box(value), equal))
    else:
        restructure(m, ref, maps.put(m, cell, key, box(value), equal))
    return there, old


def discard(m: Machine, ref: Ref, key: Value) -> tuple[BoolTerm, Value]:
    cell, key, equal = keyed(m, ref, key)
    there, old = maps.lookup(m, cell, key, equal)
    if there is not False:
        restructure(m, ref, maps.remove(m, cell, key, equal))
    return there, old


def matches(m: Machine, items: Items, wanted: Value) -> list[BoolTerm]:
    """For each slot, whether it holds an item equal to `wanted`."""
    m.spend(len(items.slots) // 4)
    if is_plain_key(wanted) and all(map(is_plain_key, items.slots)):
        return [
            terms.and_(there, protocols.equals(m, wanted, item))
            for there, item in lists.present(items)
        ]
    return [
        truth_where(m, there, protocols.equals, m, wanted, item)
        for there, item in lists.present(items)
    ]


def described(m: Machine, value: Value, cls: JdkClass) -> tuple[Type, Sequence[Value]]:
    """The type and the parts of the datum for a collection."""
    ref = base(value)
    sorted_by_own_order = isinstance(ref, Ordered)
    name = next((each for each in ("Map", "Set", "List") if each in cls.ancestors), "Collection")
    if (
        isinstance(value, Ref)
        and not sorted_by_own_order
        and cls.name not in ("EnumMap", "EnumSet", "PriorityQueue", "ArrayBlockingQueue")
    ):
        name = cls.name
    if "Map" in cls.ancestors:
        return collection_type(name), list(m.read(own(inner(m, ref)), Entries).parts())
    return collection_type(name), plain_slots(each_item(m, value, "Set" not in cls.ancestors))
