"""`Arrays`."""

from functools import partial

from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java.library import containers, protocols, sorting, strings
from covanalyze.languages.java.library.contents import view
from covanalyze.languages.java.library.dispatch import can_store, send
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    INT,
    NULL_POINTER,
    PRIMITIVES,
    array_items,
    box,
    expect,
    number,
    string,
    truth,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.system import BAD_ARRAY_INDEX, overwrite
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Bool, Int, Opaque, Ref, Str, Unmodelled, Value

# A search makes no array of unknown length longer than this.
_LONGEST_SEARCHED = 16


def _element(array: Value) -> Type | None:
    return PRIMITIVES.get(array.type.name[:-2])


def repeated(m: Machine, item: Value, count: IntTerm) -> Items:
    if isinstance(count, Node) and m.proving:
        m.unknowns.escape([item])
        return Items(terms.maximum(count, 0), (), Rest(m.unknowns.name(), ANY))
    most = _LONGEST_SEARCHED if isinstance(count, Node) else MAX_LENGTH
    m.require(terms.le(count, most), "a very long array")
    room = terms.bounds(terms.clamp(count, 0, most))[1] or 0
    m.spend(room // 50)
    return Items(count, [item] * room)


def _range(m: Machine, array: Value, bounds: tuple[Value, ...]) -> tuple[Items, IntTerm, IntTerm]:
    items = array_items(m, array)
    if not bounds:
        return items, 0, items.length
    start, stop = map(number, bounds)
    m.raise_if(terms.gt(start, stop), ILLEGAL_ARGUMENT)
    m.raise_if(terms.or_(terms.lt(start, 0), terms.gt(stop, items.length)), BAD_ARRAY_INDEX)
    return items, start, stop


def _copy(m: Machine, array: Value, start: IntTerm, length: IntTerm) -> Value:
    items, element = array_items(m, array), _element(array)
    if items.rest or (m.proving and isinstance(length, Node)):
        m.unknowns.escape(items.parts())
        copy = Items(terms.maximum(length, 0), (), Rest(m.unknowns.name(), element or ANY))
        if element is None and expect(array, Ref).external:  # it may be an array of a subclass
            return m.unknowns.external(array.type, copy)
        return m.allocate(array.type, copy)
    kept = lists.window(m, items, start, terms.minimum(terms.add(start, length), items.length))
    padding = repeated(m, constant(element, 0) if element else NULL, terms.sub(length, kept.length))
    return m.allocate(array.type, Items(length, lists.concat(m, kept, padding).slots))


@model("Arrays", "copyOf", nulls=True)
def _copy_of(m: Machine, array: Value, length: Int, cls: Value | None = None) -> Value:
    if cls is not None:
        raise Unmodelled("a copy of another class")
    m.require(array is not NULL or terms.ge(length.term, 0), "a copy of nothing")
    m.raise_if(terms.lt(length.term, 0), "NegativeArraySizeException")
    return _copy(m, array, 0, length.term)


@model("Arrays", "copyOfRange", nulls=True)
def _copy_range(m: Machine, array: Value, start: Int, stop: Int, cls: Value | None = None) -> Value:
    length = terms.sub(stop.term, start.term)
    m.require(cls is None and array is not NULL, "this copy")
    if not m.proving:
        m.require(terms.between(-MAX_LENGTH, length, MAX_LENGTH), "a very long array")
    m.raise_if(
        terms.and_(
            terms.gt(length, INT.high or 0), m.proving and m.unknown_truth(m.unknowns.number())
        ),
        ILLEGAL_ARGUMENT,
    )
    m.raise_if(
        terms.and_(
            terms.lt(length, INT.low or 0), m.proving and m.unknown_truth(m.unknowns.number())
        ),
        BAD_ARRAY_INDEX,
    )
    m.raise_if(terms.lt(length, 0), ILLEGAL_ARGUMENT)
    m.raise_if(
        terms.not_(terms.between(0, start.term, array_items(m, array).length)), BAD_ARRAY_INDEX
    )
    return _copy(m, array, start.term, length)


@model("Arrays", "fill")
def _fill(m: Machine, array: Ref, *rest: Value) -> None:
    _, start, stop = _range(m, array, rest[:-1])
    item = rest[-1] if _element(array) else box(rest[-1])
    if not (_element(array) or can_store(m, array, item)):
        raise Unmodelled("an item that may not fit the array")
    count = terms.sub(stop, start)
    held = array_items(m, array)
    overwrite(
        m,
        array,
        start,
        repeated(m, item, count) if held.rest else Items(count, [item] * len(held.slots)),
    )


@model("Arrays", "setAll")
def _set_all(m: Machine, array: Ref, generator: Value) -> None:
    signature = {
        "int[]": "IntUnaryOperator.applyAsInt(int)",
        "long[]": "IntToLongFunction.applyAsLong(int)",
        "double[]": "IntToDoubleFunction.applyAsDouble(int)",
    }.get(array.type.name, "IntFunction.apply(int)")
    lists.for_each(
        m,
        array_items(m, array),
        lambda at, _: lists.store(m, array, at, send(m, signature, generator, Int(at, INT))),
    )


@model("Arrays", "sort parallelSort", nulls=True)
def _sort(m: Machine, array: Value, *rest: Value) -> None:
    items, start, stop = _range(m, array, rest[: len(rest) // 2 * 2])
    order = rest[-1] if len(rest) % 2 else NULL
    part = lists.window(m, items, start, stop)
    overwrite(
        m,
        expect(array, Ref),
        start,
        part if part.rest and _element(array) else sorting.sort(m, part, order),
    )


@model(
    "Arrays",
    "binarySearch",
    raises=(NULL_POINTER, ILLEGAL_ARGUMENT, BAD_ARRAY_INDEX, "ClassCastException"),
    nulls=True,
)
def _binary_search(m: Machine, array: Value, *rest: Value) -> IntTerm:
    bounds = rest[:2] if len(rest) > 2 else ()
    key, *order = rest[len(bounds) :]
    return sorting.binary_search(m, *_range(m, array, bounds), key, order[0] if order else NULL)


model("Arrays", "asList")(lambda m, array: view("List", "array", array))


def is_array(value: Value) -> bool:
    if isinstance(value, Opaque):
        raise Unmodelled("an unknown object")
    return value.type.kind == "array"


def _equal(deep: bool, m: Machine, a: Value, b: Value) -> BoolTerm:
    if a is b or NULL in (a, b):
        return a is b
    return containers.same_items(
        m, array_items(m, a), array_items(m, b), _deep_equal if deep else protocols.equals
    )


@model("Objects", "deepEquals")
def _deep_equal(m: Machine, a: Value, b: Value) -> BoolTerm:
    def compare(x: Value, y: Value) -> Value:
        m.spend(20)  # an array may hold itself
        if not (is_array(x) and is_array(y)):
            return Bool(protocols.equals(m, x, y))
        return Bool(_element(x) is _element(y) and _equal(True, m, x, y))

    return truth(m.split_all([a, b], compare))


_PAIRS = " ".join(f"equals({name}[],{name}[])" for name in (*PRIMITIVES, "Object"))
model("Arrays", _PAIRS, raises=(), nulls=True)(partial(_equal, False))
model("Arrays", "deepEquals", nulls=True)(partial(_equal, True))


def _ranges_equal(m: Machine, *rest: Value) -> BoolTerm:
    ours, theirs = (lists.window(m, *_range(m, rest[at], rest[at + 1 : at + 3])) for at in (0, 3))
    return containers.same_items(m, ours, theirs)


for _name in (*PRIMITIVES, "Object"):
    model("Arrays", f"equals({_name}[],int,int,{_name}[],int,int)", nulls=True)(_ranges_equal)


def _hash(deep: bool, m: Machine, array: Value) -> IntTerm:
    def nested(m: Machine, item: Value) -> IntTerm:
        m.spend(20)
        return number(
            m.split(
                item,
                lambda one: Int(
                    _hash(True, m, one) if is_array(one) else protocols.hash_code(m, one), INT
                ),
            )
        )

    if array is NULL:
        return 0
    return containers.polynomial_hash(
        m, array_items(m, array), nested if deep else protocols.hash_code
    )


model("Arrays", "hashCode", raises=(), nulls=True)(partial(_hash, False))
model("Arrays", "deepHashCode", nulls=True)(partial(_hash, True))


def _text(deep: bool, m: Machine, array: Value, outer: tuple[Value, ...] = ()) -> Str:
    if array is NULL or array in outer:
        return string("null" if array is NULL else "[...]")
    items = array_items(m, array)
    if deep:
        inner = [
            m.split(
                slot, lambda one: _text(True, m, one, (*outer, array)) if is_array(one) else one
            )
            for slot in items.slots
        ]
        items = Items(items.length, inner)
    return strings.enclosed(m, "[", strings.joined(m, string(", "), items), "]")


model("Arrays", "toString", raises=(), nulls=True)(partial(_text, False))
model("Arrays", "deepToString", nulls=True)(partial(_text, True))
