"""Maps and their entries, and what sorted maps and sets add."""

from collections.abc import Callable
from functools import partial

from covanalyze.languages.java.library import containers, contents, protocols, sorting, strings
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import (
    NO_ELEMENT,
    View,
    base,
    discard,
    each_item,
    entry,
    lookup,
    put,
    view,
    writable,
)
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    Held,
    array_items,
    box,
    expect,
    is_null,
    non_null,
    plain_slots,
    string,
    truth,
    unless_it_throws,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Ref, Str, Unmodelled, Value


def _or_null(found: tuple[BoolTerm, Value]) -> Value:
    return select(*found, NULL)


def _view(name: str, part: str, m: Machine, this: Value) -> Value:
    contents.own(base(this))
    shown = view(name, part, this)
    return (
        view(name, "unmodifiable", shown)
        if isinstance(this, View) and this.payload == "unmodifiable"
        else shown
    )


def _entries(this: Value) -> Value:
    return view("Set", "entries", this)


def _pair(m: Machine, pair: Value) -> tuple[Value, Value]:
    return send(m, "Map.Entry.getKey()", pair), send(m, "Map.Entry.getValue()", pair)


model("Map", "get")(lambda m, this, key: _or_null(lookup(m, this, key)))
model("Map", "getOrDefault")(
    lambda m, this, key, default: select(*lookup(m, this, key), box(default))
)
model("Map", "containsKey")(lambda m, this, key: lookup(m, this, key)[0])
model("Hashtable ConcurrentHashMap", "contains")(
    lambda m, this, value: send(m, "Map.containsValue(Object)", this, value)
)
model("ConcurrentHashMap", "mappingCount")(contents.size)
model("Map", "containsValue")(
    lambda m, this, value: containers.contains(m, view("Collection", "values", this), value)
)
model("Map", "put")(lambda m, this, key, value: _or_null(put(m, writable(m, this), key, value)))
model("Map", "remove(Object)")(lambda m, this, key: _or_null(discard(m, writable(m, this), key)))
model("Map", "keySet()")(partial(_view, "Set", "keys"))
model("Map", "values")(partial(_view, "Collection", "values"))
model("Map", "entrySet")(partial(_view, "Set", "entries"))
model("Map", "hashCode")(lambda m, this: protocols.hash_code(m, _entries(this)))


@model("Map", "putAll")
def _put_all(m: Machine, this: Value, other: Value) -> None:
    ref = writable(m, this)
    ordered = ref.type.name == "LinkedHashMap" or contents.order_of(ref) is not NULL
    hashed = contents.has_hash_order(contents.inner(m, other))
    pairs = each_item(m, _entries(other), ordered or (m.concrete and not hashed))
    with unless_it_throws(m, "hash order", hashed):
        lists.for_each(m, pairs, lambda _, pair: _or_null(put(m, ref, *_pair(m, pair))))


def _map_of(m: Machine, pairs: list[tuple[Value, Value]]) -> Value:
    made = containers.empty(m, "Map")
    for key, value in pairs:
        m.raise_if(put(m, made, non_null(m, key), non_null(m, value))[0], ILLEGAL_ARGUMENT)
    return made


model("Map", "of")(lambda m, *flat: _map_of(m, list(zip(flat[::2], flat[1::2], strict=True))))
model("Map", "ofEntries")(
    lambda m, array: _map_of(m, [_pair(m, each) for each in plain_slots(array_items(m, array))])
)
model("Map", "copyOf")(
    lambda m, other: _map_of(
        m, [_pair(m, each) for each in plain_slots(each_item(m, _entries(other), False))]
    )
)
model("Map", "entry")(lambda m, key, value: entry(box(non_null(m, key)), box(non_null(m, value))))


@model("Map", "putIfAbsent")
def _put_if_absent(m: Machine, this: Value, key: Value, value: Value) -> Value:
    ref = writable(m, this)
    if ref.type.name in contents.STRICT_MAPS:
        non_null(m, value)
    old = _or_null(lookup(m, ref, key))
    m.branch(is_null(m, old), lambda: _or_null(put(m, ref, key, value)))
    return old


@model("Map", "replace(Object,Object)")
def _replace(m: Machine, this: Value, key: Value, value: Value) -> Value:
    ref = writable(m, this)
    if ref.type.name in contents.STRICT_MAPS:
        non_null(m, value)
    return m.branch(lookup(m, ref, key)[0], lambda: put(m, ref, key, value)[1])


@model("Map", "replace(Object,Object,Object)")
def _replace_pair(m: Machine, this: Value, key: Value, expected: Value, value: Value) -> BoolTerm:
    ref = writable(m, this)
    m.require(terms.not_(terms.or_(is_null(m, expected), is_null(m, value))), "a null value")
    found = protocols.equals(m, _or_null(lookup(m, ref, key)), expected)
    m.branch(found, lambda: put(m, ref, key, value)[1])
    return found


@model("Map", "remove(Object,Object)")
def _remove_pair(m: Machine, this: Value, key: Value, value: Value) -> BoolTerm:
    ref = writable(m, this)
    if ref.type.name in contents.STRICT_MAPS:
        m.require(terms.not_(is_null(m, value)), "a search for null")
    there, old = lookup(m, ref, key)
    found = truth(
        m.branch(there, lambda: Bool(protocols.equals(m, old, value)), lambda: Bool(False))
    )
    m.branch(found, lambda: discard(m, ref, key)[1])
    return found


def _update(
    m: Machine, ref: Ref, key: Value, compute: Callable[[], Value], keep: bool = False
) -> Value:
    """Store what `compute` gives. Null removes the key, unless it is to `keep` a null value."""
    before = contents.stamp(m, ref), m.state.cell(ref)
    new = compute()
    if contents.stamp(m, ref) != before[0] or (m.proving and m.state.cell(ref) is not before[1]):
        raise Unmodelled("a map that changes while a value is computed")
    m.branch(
        is_null(m, new),
        lambda: None if keep else discard(m, ref, key)[1],
        lambda: put(m, ref, key, new)[1],
    )
    return new


@model("Map", "computeIfAbsent")
def _compute_if_absent(m: Machine, this: Value, key: Value, function: Value) -> Value:
    ref = writable(m, this)
    old = _or_null(lookup(m, ref, key))
    compute = partial(send, m, "Function.apply(Object)", function, key)
    return m.branch(is_null(m, old), lambda: _update(m, ref, key, compute, keep=True), lambda: old)


def _combine(m: Machine, function: Value, a: Value, b: Value) -> Value:
    return send(m, "BiFunction.apply(Object,Object)", function, a, b)


@model("Map", "computeIfPresent")
def _compute_if_present(m: Machine, this: Value, key: Value, function: Value) -> Value:
    ref = writable(m, this)
    old = _or_null(lookup(m, ref, key))
    return m.branch(
        terms.not_(is_null(m, old)),
        lambda: _update(m, ref, key, partial(_combine, m, function, key, old)),
    )


@model("Map", "compute")
def _compute(m: Machine, this: Value, key: Value, function: Value) -> Value:
    ref = writable(m, this)
    return _update(m, ref, key, partial(_combine, m, function, key, _or_null(lookup(m, ref, key))))


@model("Map", "merge")
def _merge(m: Machine, this: Value, key: Value, value: Value, function: Value) -> Value:
    ref = writable(m, this)
    if ref.type.name == "Hashtable":  # it alone does not check
        m.require(terms.not_(is_null(m, value)), "a merge with null")
    non_null(m, value)
    old = _or_null(lookup(m, ref, key))
    return _update(
        m,
        ref,
        key,
        lambda: m.branch(
            is_null(m, old), lambda: box(value), lambda: _combine(m, function, old, value)
        ),
    )


@model("Map", "forEach(BiConsumer)")
def _for_each(m: Machine, this: Value, action: Value) -> None:
    containers.visit(
        m,
        _entries(this),
        lambda pair: send(m, "BiConsumer.accept(Object,Object)", action, *_pair(m, pair)),
    )


@model("Map", "replaceAll")
def _replace_all(m: Machine, this: Value, function: Value) -> None:
    ref = writable(m, this)

    def replace(index: int, pair: Value) -> None:
        key, value = _pair(m, pair)
        put(m, ref, key, _combine(m, function, key, value))

    lists.for_each(m, each_item(m, _entries(ref)), replace)


@model("Map", "toString")
def _text(m: Machine, this: Value) -> Str:
    return strings.enclosed(
        m, "{", strings.joined(m, string(", "), each_item(m, _entries(this))), "}"
    )


@model("Map", "equals")
def _equals(m: Machine, this: Value, other: Value) -> Value:
    def equal(one: Value) -> BoolTerm:
        pairs, theirs = each_item(m, _entries(this), False), each_item(m, _entries(one), False)
        if contents.order_of(contents.inner(m, one)) is not NULL:
            raise Unmodelled("keys in an order of their own")
        held = containers.holds_for_all(
            m, pairs, lambda pair: terms.any_of(contents.matches(m, theirs, pair))
        )
        return terms.and_(terms.eq(pairs.length, theirs.length), held)

    return containers.equal_if_instance(m, this, other, "Map", equal)


def _part(index: int, m: Machine, this: Value) -> Value:
    if isinstance(this, Ref):
        if this.external or class_of(this) is None:
            raise Unmodelled("an unknown entry")
        return m.field(this, ("$key", "$value")[index])
    pair = expect(this, Held)
    if (
        index == 0
        or len(pair.values) == 2
        or m.state.cell(expect(base(pair.values[2]), Ref)) is pair.payload
    ):
        return pair.values[index]
    if contents.home_of(pair.values[2]).type.name in contents.STRICT_MAPS:
        raise Unmodelled("an entry that may be a copy")
    there, value = lookup(m, pair.values[2], pair.values[0])
    m.require(there, "an entry that has been removed")
    return value


model("Map.Entry", "getKey")(partial(_part, 0))
model("Map.Entry", "getValue")(partial(_part, 1))
model("AbstractMap.SimpleImmutableEntry", "new(Object,Object)")(
    lambda m, key, value: entry(box(key), box(value))
)


@model("AbstractMap.SimpleEntry", "new(Object,Object)")
def _new_entry(m: Machine, key: Value, value: Value) -> Value:
    return m.allocate(
        jdk("AbstractMap.SimpleEntry").type, Fields({"$key": box(key), "$value": box(value)})
    )


RECIPES["Map.Entry"] = RECIPES["AbstractMap.SimpleEntry"] = lambda m, this: (
    "AbstractMap.SimpleEntry.new(Object,Object)",
    _pair(m, this),
)


@model("Map.Entry", "setValue")
def _set_value(m: Machine, this: Value, value: Value) -> Value:
    old = _part(1, m, this)
    if isinstance(this, Ref):
        m.set_field(this, "$value", box(value))
    elif len(expect(this, Held).values) == 2:
        raise Unmodelled("a change to a detached entry")
    else:
        key, _, home = expect(this, Held).values
        m.raise_if(home.type.name == "ConcurrentSkipListMap", contents.UNSUPPORTED)
        put(m, writable(m, home), key, value)
    return old


@model("Map.Entry", "toString")
def _entry_text(m: Machine, this: Value) -> Str:
    return strings.joined(m, string("="), Items.of(_pair(m, this)))


@model("Map.Entry", "hashCode")
def _entry_hash(m: Machine, this: Value) -> IntTerm:
    return terms.bit_xor(*[protocols.hash_code(m, part) for part in _pair(m, this)])


@model("Map.Entry", "equals")
def _entry_equals(m: Machine, this: Value, other: Value) -> Value:
    def equal(one: Value) -> BoolTerm:
        return containers.same_items(m, Items.of(_pair(m, this)), Items.of(_pair(m, one)))

    return containers.equal_if_instance(m, this, other, "Map.Entry", equal)


def _neighbour(
    last: bool, bound: str | None, give: str, m: Machine, this: Value, key: Value = NULL
) -> Value:
    """The first or last key, among those on one side of `key` if there is a `bound`.

    `give` is `key`, `entry`, `required` (a key that must exist), or `taken` (removed as well).
    """
    ref, order = contents.own(base(this)), contents.order_of(this)
    if bound is not None and ref.type.name.startswith("Concurrent"):
        non_null(m, key)
    if give == "taken":
        writable(m, this)
    keys = each_item(m, view("Set", "keys", ref), ordered=False)
    if bound is not None:
        inside = []
        for there, held in lists.present(keys):
            pair = (held, key) if last == (bound == "strict") else (key, held)
            with unrecorded(m):
                before = sorting.precedes(m, *pair, order, there)
            inside.append(
                (before if bound == "strict" else terms.and_(there, terms.not_(before)), held)
            )
        keys = lists.compact(inside)

    def found() -> Value:
        result = best = sorting.extreme(m, keys, order, largest=last)[1]
        if ref.type.kind == "dict" and give in ("entry", "taken"):
            result = entry(best, lookup(m, ref, best)[1])
        if give == "taken":
            discard(m, ref, best)
        return result

    return m.branch(
        terms.gt(keys.length, 0), found, lambda: m.fail(NO_ELEMENT) if give == "required" else NULL
    )


for _end, _last in (("first", False), ("last", True)):
    model("SortedMap", f"{_end}Key")(partial(_neighbour, _last, None, "required"))
    model("SortedSet", _end)(partial(_neighbour, _last, None, "required"))
    model("NavigableMap", f"{_end}Entry")(partial(_neighbour, _last, None, "entry"))
    model("NavigableMap", f"poll{_end.title()}Entry")(partial(_neighbour, _last, None, "taken"))
    model("NavigableSet", f"poll{_end.title()}")(partial(_neighbour, _last, None, "taken"))
for _name, _last, _bound in (
    ("floor", True, "loose"),
    ("lower", True, "strict"),
    ("ceiling", False, "loose"),
    ("higher", False, "strict"),
):
    model("NavigableSet", _name)(partial(_neighbour, _last, _bound, "key"))
    model("NavigableMap", f"{_name}Key")(partial(_neighbour, _last, _bound, "key"))
    model("NavigableMap", f"{_name}Entry")(partial(_neighbour, _last, _bound, "entry"))
model("SortedMap SortedSet PriorityQueue", "comparator")(lambda m, this: contents.order_of(this))
