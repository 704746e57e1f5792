"""What all collections share: construction, queries, additions, equality and text."""

from collections.abc import Callable, Sequence
from functools import partial

from covanalyze.languages.java.library import contents, protocols, strings
from covanalyze.languages.java.library.builders import require_room
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import (
    UNSUPPORTED,
    View,
    base,
    each_item,
    restructure,
    writable,
)
from covanalyze.languages.java.library.dispatch import can_store, class_of, is_instance, send
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    ILLEGAL_ARGUMENT,
    INT,
    OBJECTS,
    array_items,
    box,
    expect,
    is_null,
    non_null,
    number,
    number_where,
    plain_float,
    string,
    truth,
    truth_where,
    unless_it_throws,
    wrapped,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.system import overwrite
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Unmodelled, Value, options

_CLASSES = """ArrayList LinkedList ArrayDeque Stack Vector PriorityQueue CopyOnWriteArrayList
    ConcurrentLinkedQueue ConcurrentLinkedDeque LinkedBlockingQueue LinkedBlockingDeque
    HashSet LinkedHashSet TreeSet CopyOnWriteArraySet ConcurrentSkipListSet
    HashMap LinkedHashMap TreeMap EnumMap ConcurrentHashMap ConcurrentSkipListMap
    Hashtable Properties"""
# What these do when asked for null differs by method and by JDK.
_SHY_OF_NULL = ("List", "Map", *contents.STRICT_MAPS, *contents.CONCURRENT_QUEUES)


def empty(m: Machine, name: str, order: Value = NULL) -> Ref:
    keyed = "Map" in jdk(name).ancestors or "Set" in jdk(name).ancestors
    return contents.create(m, name, Entries(()) if keyed else Items.of(()), order)


def _sized(name: str, m: Machine, capacity: Int | None = None, load: Value | None = None) -> Ref:
    if capacity is not None:
        least = {"PriorityQueue": 1, "ArrayDeque": -(1 << 31)}.get(name, 0)
        m.raise_if(terms.lt(capacity.term, least), ILLEGAL_ARGUMENT)
        require_room(m, capacity.term)
    if isinstance(load, Float):
        m.raise_if(not plain_float(load) > 0, ILLEGAL_ARGUMENT)
    return empty(m, name, NULL if load is None or isinstance(load, Float) else load)


def _copy(name: str, inherits_order: bool, m: Machine, source: Value) -> Ref:
    is_map = "Map" in jdk(name).ancestors
    if name == "PriorityQueue" and (
        class_of(source) is None or contents.order_of(source) is not NULL
    ):
        raise Unmodelled("an inherited order")
    made = empty(m, name, contents.order_of(contents.inner(m, source)) if inherits_order else NULL)
    send(m, "Map.putAll(Map)" if is_map else "Collection.addAll(Collection)", made, source)
    return made


for _name in _CLASSES.split():
    _keys = {each.key for each in jdk(_name).constructors}
    if "Blocking" in _name:  # there the number is a limit: see `queues.py`
        _keys.remove("new(int)")
    for _key in _keys & {"new()", "new(int)", "new(int,float)"}:
        model(_name, _key)(partial(_sized, _name))
    for _key in (
        _keys & {"new(Collection)", "new(Map)", "new(SortedSet)", "new(SortedMap)"}
        if _name != "EnumMap"
        else ()
    ):
        model(_name, _key)(partial(_copy, _name, "Sorted" in _key))
    if "new(Comparator)" in _keys:
        model(_name, "new(Comparator)", nulls=True)(
            lambda m, order, name=_name: empty(m, name, order)
        )
model("PriorityQueue", "new(int,Comparator)", nulls=True)(partial(_sized, "PriorityQueue"))


@model("ArrayList LinkedList ArrayDeque HashSet TreeSet HashMap TreeMap", "clone")
def _clone(m: Machine, this: Value) -> Value:
    ref = contents.own(this)
    m.require(not m.proving, "a copy of a collection")
    cell = m.read(ref, Items) if ref.type.kind == "list" else m.read(ref, Entries)
    return contents.create(m, ref.type.name, cell, contents.order_of(ref))


model("EnumMap", "new(Class)")(lambda m, cls: empty(m, "EnumMap"))
model("EnumSet", "noneOf")(lambda m, cls: empty(m, "EnumSet"))
model("Collection Map", "size")(contents.size)
model("Collection Map", "isEmpty")(
    lambda m, this: terms.eq(number(send(m, _size_of(m, this), this)), 0)
)


def _size_of(m: Machine, this: Value) -> str:
    return "Map.size()" if is_instance(m, this, jdk("Map")) is True else "Collection.size()"


def listed(m: Machine, arguments: Sequence[Value], varargs: bool) -> Items:
    """The items of `of(a, b)` or `of(array)`, none of which may be null."""
    items = array_items(m, arguments[0]) if varargs else Items.of([*map(box, arguments)])
    return without_nulls(m, items)


def without_nulls(m: Machine, items: Items) -> Items:
    lists.for_each(m, items, lambda _, item: non_null(m, item))
    return items


def _set_of(m: Machine, items: Items) -> Ref:
    made = empty(m, "Set")
    lists.for_each(
        m, items, lambda _, item: m.raise_if(contents.put(m, made, item, NULL)[0], ILLEGAL_ARGUMENT)
    )
    return made


model("List", "of")(lambda m, *items: contents.create(m, "List", listed(m, items, False)))
model("List", "of(Object[])")(lambda m, *array: contents.create(m, "List", listed(m, array, True)))
model("List", "copyOf")(
    lambda m, source: contents.create(m, "List", without_nulls(m, each_item(m, source)))
)
model("Set", "of")(lambda m, *items: _set_of(m, Items.of(items)))
model("Set", "of(Object[])")(lambda m, array: _set_of(m, array_items(m, array)))


def filled(m: Machine, name: str, items: Items) -> Ref:
    made = empty(m, name)
    lists.for_each(m, items, lambda _, item: Bool(contents.put(m, made, item, NULL)[0]))
    return made


model("Set", "copyOf")(lambda m, source: filled(m, "Set", each_item(m, source, ordered=False)))


@model("EnumSet", "of")
def _enum_set(m: Machine, *members: Value) -> Ref:
    rest = (
        array_items(m, members[-1]) if members[-1].type.kind == "array" else Items.of(members[-1:])
    )
    return filled(m, "EnumSet", lists.concat(m, Items.of(members[:-1]), rest))


model("EnumSet", "copyOf(EnumSet)")(lambda m, source: filled(m, "EnumSet", each_item(m, source)))


def _is_set(this: Value) -> bool:
    return isinstance(this, Ref) and this.type.kind == "set"


@model("Collection", "contains")
def contains(m: Machine, this: Value, wanted: Value) -> BoolTerm:
    this = base(this)
    if isinstance(this, View) and this.payload == "keys":
        return contents.lookup(m, this.values[0], wanted)[0]
    if _is_set(this):
        return contents.lookup(m, this, wanted)[0]
    return terms.any_of(search(m, this, wanted, ordered=False))


def search(m: Machine, this: Value, wanted: Value, ordered: bool = True) -> list[BoolTerm]:
    if contents.home_of(this).type.name in _SHY_OF_NULL:
        m.require(terms.not_(is_null(m, wanted)), "a search for null")
    return contents.matches(m, each_item(m, this, ordered), box(wanted))


def _unless_refuted(
    m: Machine, so_far: BoolTerm, there: BoolTerm, test: Callable[..., BoolTerm], *arguments: object
) -> BoolTerm:
    passes = truth_where(m, terms.and_(so_far, there), test, *arguments)
    return terms.and_(so_far, terms.implies(there, passes))


def holds_for_all(m: Machine, items: Items, test: Callable[[Value], BoolTerm]) -> BoolTerm:
    """Stops at the first item that fails."""
    result: BoolTerm = True
    for there, item in lists.present(items):
        m.spend(1)
        result = _unless_refuted(m, result, there, test, item)
    return result


def has(m: Machine, this: Value, item: Value) -> BoolTerm:
    return truth(send(m, "Collection.contains(Object)", this, item))


@model("Collection", "containsAll")
def _contains_all(m: Machine, this: Value, other: Value) -> BoolTerm:
    hashed = contents.has_hash_order(contents.inner(m, other))
    items = each_item(m, other, ordered=m.concrete and not hashed)
    if m.concrete and hashed and len(items.slots) > 1 and NULL in items.slots:
        with unless_it_throws(m, "hash order"):  # it may stop at a missing item before the null
            has(m, this, NULL)
    return holds_for_all(m, items, partial(has, m, this))


def _growable(m: Machine, this: Value) -> Ref:
    if isinstance(this, View) and this.values[0].type.name not in contents.STRICT_MAPS:
        m.fail(UNSUPPORTED)
    return writable(m, this)


def _takes_keys(this: Value) -> bool:
    return isinstance(this, View) and this.payload == "keys" and len(this.values) == 2


@model("Set", "add")
def _add(m: Machine, this: Value, item: Value) -> BoolTerm:
    if _takes_keys(this):
        home, value = this.parts()
        return terms.not_(contents.put(m, writable(m, home), item, value)[0])
    return terms.not_(contents.put(m, _growable(m, this), item, NULL)[0])


@model("Set", "remove")
def _remove(m: Machine, this: Value, item: Value) -> BoolTerm:
    if isinstance(this, View) and this.payload == "entries":
        raise Unmodelled("removing an entry")
    return contents.discard(m, contents.backing(m, this), item)[0]


@model("Collection", "addAll(Collection)")
def _add_all(m: Machine, this: Value, other: Value) -> BoolTerm:
    if class_of(this) is None and not m.proving:  # as `AbstractCollection` does it
        return add_items(m, this, each_item(m, other))
    ref = contents.backing(m, this) if _takes_keys(this) else writable(m, this)
    any_order = contents.has_hash_order(ref) or ref.type.name in contents.SORTED
    hashed = contents.has_hash_order(contents.inner(m, other))
    ordered = not any_order or contents.order_of(ref) is not NULL or (m.concrete and not hashed)
    items = each_item(m, other, ordered)
    if ref.type.name in contents.CONCURRENT_QUEUES:  # some add nothing if they refuse an item
        nulls = (terms.and_(there, is_null(m, item)) for there, item in lists.present(items))
        m.require(other is not this and terms.not_(terms.any_of(nulls)), "a refused item")
    with unless_it_throws(m, "hash order", hashed):
        return add_items(m, this, items)


def add_items(m: Machine, this: Value, items: Items) -> BoolTerm:
    if this.type.name in ("ArrayList", "LinkedList", "Stack", "Vector") and class_of(this):
        ref = writable(m, this)
        restructure(m, ref, lists.concat(m, m.read(ref, Items), items))
        return terms.gt(items.length, 0)
    changed: BoolTerm = False
    for there, item in lists.present(items):
        added = m.branch(
            there,
            partial(send, m, "Collection.add(Object)", this, item),
            lambda: Bool(False, BOOLEAN),
        )
        changed = terms.or_(changed, truth(added))
    return changed


def require_usual_equality(m: Machine, *collections: Value) -> None:
    for each in collections:
        slots = each_item(m, each, ordered=False).slots
        if contents.order_of(contents.inner(m, each)) is not NULL or any(
            one is NULL for slot in slots for _, one in options(slot)
        ):
            raise Unmodelled("sets that disagree on equality")


def visit(
    m: Machine, this: Value, action: Callable[[Value], Value | None], ordered: bool = True
) -> None:
    """Run the action on each item. It must not change the collection."""
    before, items = contents.stamp(m, this), each_item(m, this, ordered)
    home = contents.inner(m, contents.home_of(this))
    cell = m.state.cell(expect(home, Ref))

    def step(index: int, item: Value) -> None:
        action(item)
        if contents.stamp(m, this) != before or m.state.cell(expect(home, Ref)) is not cell:
            raise Unmodelled("a collection that changes while it is visited")

    lists.for_each(m, items, step)


@model("Iterable", "forEach")
def _for_each(m: Machine, this: Value, action: Value) -> None:
    if class_of(this) is None:
        send(m, "Iterator.forEachRemaining(Consumer)", protocols.iterator(m, this), action)
    else:
        visit(m, this, partial(send, m, "Consumer.accept(Object)", action))


model("Collection", "toArray()")(lambda m, this: m.allocate(OBJECTS, each_item(m, this)))


@model("Collection", "toArray(Object[])")
def _to_typed_array(m: Machine, this: Value, array: Ref) -> Value:
    items, room = each_item(m, this), array_items(m, array).length
    if array.external or not all(can_store(m, array, slot) for slot in items.slots):
        raise Unmodelled("items that may not fit the array")

    if contents.home_of(this).type.name.startswith("ConcurrentLinked"):  # it fills what it can
        m.require(terms.or_(terms.eq(room, 0), terms.le(items.length, room)), "a short array")

    def fill() -> Value:
        ended = lists.concat(m, items, Items.of([NULL]))
        if terms.eq(room, 0) is not True:
            overwrite(m, array, 0, lists.window(m, ended, 0, terms.minimum(room, ended.length)))
        return array

    return m.branch(terms.le(items.length, room), fill, lambda: m.allocate(array.type, items))


@model("Collection", "toArray(IntFunction)")
def _to_generated_array(m: Machine, this: Value, generator: Value) -> Value:
    return send(
        m,
        "Collection.toArray(Object[])",
        this,
        send(m, "IntFunction.apply(int)", generator, Int(0, INT)),
    )


@model("Collection", "toString")
def _text(m: Machine, this: Value) -> Str:
    items = each_item(m, this)
    if any(part is this for part in items.parts()):
        raise Unmodelled("a collection that holds itself")
    return strings.enclosed(m, "[", strings.joined(m, string(", "), items), "]")


def equal_if_instance(
    m: Machine, this: Value, other: Value, name: str, test: Callable[[Value], BoolTerm]
) -> Value:
    def compare(one: Value) -> Value:
        alike = is_instance(m, one, jdk(name))
        return Bool(one is this or (alike is not False and terms.and_(alike, test(one))), BOOLEAN)

    return m.split(other, compare)


def same_items(
    m: Machine,
    ours: Items,
    theirs: Items,
    equal: Callable[[Machine, Value, Value], BoolTerm] = protocols.equals,
) -> BoolTerm:
    result = terms.eq(ours.length, theirs.length)
    if result is False:
        return False
    for (there, a), b in zip(lists.present(ours), theirs.slots, strict=False):
        m.spend(1)
        result = _unless_refuted(m, result, there, equal, m, a, b)
    return result


@model("List", "equals")
def _list_equals(m: Machine, this: Value, other: Value) -> Value:
    return equal_if_instance(
        m, this, other, "List", lambda one: same_items(m, each_item(m, this), each_item(m, one))
    )


@model("Set", "equals")
def _set_equals(m: Machine, this: Value, other: Value) -> Value:
    def equal(one: Value) -> BoolTerm:
        if base(this).type.name not in ("HashSet", "LinkedHashSet"):
            require_usual_equality(m, one)
            if (
                len(
                    {
                        each.type.name
                        for side in (this, one)
                        for each in each_item(m, side, False).slots
                    }
                )
                > 1
            ):
                raise Unmodelled("sets of different classes")
        same_size = terms.eq(contents.size(m, this), contents.size(m, one))
        return same_size is not False and terms.and_(same_size, _contains_all(m, this, one))

    return equal_if_instance(m, this, other, "Set", equal)


def polynomial_hash(
    m: Machine,
    items: Items,
    hashed: Callable[[Machine, Value], IntTerm] = protocols.hash_code,
    factor: int = 31,
) -> IntTerm:
    result: IntTerm = int(factor > 1)
    for there, item in lists.present(items):
        code = number_where(m, there, hashed, m, item)
        result = terms.ite(there, wrapped(terms.add(terms.mul(result, factor), code)), result)
    return result


model("List", "hashCode")(lambda m, this: polynomial_hash(m, each_item(m, this)))
model("Set", "hashCode")(lambda m, this: polynomial_hash(m, each_item(m, this, False), factor=1))
