"""The operations that end a stream, and `Collectors`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from covanalyze.languages.java.library import containers, contents, protocols, strings
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.functions import apply, native
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    DOUBLE,
    INT,
    LONG,
    OBJECTS,
    PRIMITIVES,
    Held,
    array_of,
    box,
    expect,
    non_null,
    number,
    truth,
    wrapped,
)
from covanalyze.languages.java.library.maths import extreme
from covanalyze.languages.java.library.optionals import optional
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.streams import (
    ALL,
    Loose,
    Running,
    Wanted,
    are_alike,
    drain,
    element,
    gathered,
    kind_of,
    loosely,
    operation,
    passes,
)
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, FloatTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Value


@operation(ALL, "forEach forEachOrdered")
def _for_each(m: Machine, this: Value, action: Value) -> None:
    drain(
        m,
        this,
        lambda item: apply(m, f"{kind_of(this)}Consumer", action, element(m, kind_of(this), item)),
    )


@operation(ALL, "count")
def _count(m: Machine, this: Value) -> IntTerm:
    size: Callable[[Machine], IntTerm] | None = expect(this, Held).payload.size
    return size(m) if size else gathered(m, this, Loose(any_order=True)).length


def _match(stops_at: bool, result: bool, m: Machine, this: Value, test: Value) -> BoolTerm:
    stopped = Running(m, Bool(False))
    loose = Loose(True, lambda: terms.not_(truth(stopped.get())))

    def step(item: Value) -> None:
        hit = terms.iff(passes(m, this, test, item), stops_at)
        stopped.set(Bool(terms.or_(hit, loose.used and truth(stopped.get()))))

    # Where the JVM stops early, which elements it has tested by then is not known.
    loosely(m, loose, partial(drain, m, this, step, loose), lambda: truth(stopped.get()) is False)
    return terms.iff(truth(stopped.get()), result)


operation(ALL, "anyMatch")(partial(_match, True, True))
operation(ALL, "noneMatch")(partial(_match, True, False))
operation(ALL, "allMatch")(partial(_match, False, False))


@operation(ALL, "findFirst findAny")
def _first(m: Machine, this: Value) -> Value:
    found, done = Running(m, NULL), Running(m, Bool(False))

    def keep(item: Value) -> None:
        found.set(non_null(m, item))
        done.set(Bool(True))

    drain(m, this, keep, lambda: terms.not_(truth(done.get())))
    return optional(found.get(), kind_of(this))


def _fold(
    m: Machine,
    this: Value,
    combine: Callable[[Value, Value], Value],
    start: Value | None = None,
    wanted: Wanted = lambda: True,
) -> Value:
    """Without a `start`, the result is optional."""
    result, begun = Running(m, start or NULL), Running(m, Bool(start is not None))

    def step(item: Value) -> None:
        item = element(m, kind_of(this), item)
        result.set(
            m.branch(
                truth(begun.get()), lambda: m.split_all([result.get(), item], combine), lambda: item
            )
        )
        begun.set(Bool(True))

    drain(m, this, step, wanted)
    if start is not None:
        return result.get()
    return optional(m.branch(truth(begun.get()), lambda: non_null(m, result.get())), kind_of(this))


@operation(ALL, "reduce")
def _reduce(m: Machine, this: Value, *rest: Value) -> Value:
    function, start = (rest[0], None) if len(rest) == 1 else (rest[1], rest[0])
    interface = f"{kind_of(this)}BinaryOperator"

    def combine(a: Value, b: Value) -> Value:
        return apply(m, interface, function, element(m, kind_of(this), a), b)

    return _fold(m, this, combine, start)


def _extreme(largest: bool, m: Machine, this: Value, order: Value | None = None) -> Value:
    loose, ties = Loose(any_order=True), []

    def choose(a: Value, b: Value) -> Value:
        if order is None:
            return extreme(a, b, largest) if a is not NULL else b
        sign = protocols.compare(m, a, b, order)
        if m.concrete and terms.eq(sign, 0) is not False:
            ties.append(are_alike(m, a, b))
        return m.branch(terms.ge(sign, 0) if largest else terms.le(sign, 0), lambda: a, lambda: b)

    found = loosely(m, loose, partial(_fold, m, this, choose, None, loose), lambda: order is None)
    m.require(not loose.used or terms.all_of(ties), "hash order")
    return found


operation(ALL, "min")(partial(_extreme, False))
operation(ALL, "max")(partial(_extreme, True))


def _total(m: Machine, items: Items, kind: str) -> Value:
    """A sum of doubles is compensated in a way that differs between JDKs, so it must be exact."""
    if kind != "Double":
        whole = terms.total(
            terms.ite(there, number(element(m, kind, item)), 0)
            for there, item in lists.present(items)
        )
        return Int(wrapped(whole, LONG), LONG)
    result: FloatTerm = 0.0
    for there, item in lists.present(items):
        term = expect(element(m, kind, item), Float).term
        added = floats.add(result, term)
        if m.mode != "find":
            exact = terms.and_(
                floats.eq(floats.sub(added, result), term),
                floats.eq(floats.sub(added, term), result),
            )
            m.require(terms.implies(there, exact), "a compensated sum")
        result = floats.ite(there, added, result)
    return Float(result, DOUBLE)


def _addends(m: Machine, this: Value) -> Items:
    """A sum of doubles may round differently in another order, or when it is split."""
    loose = Loose(any_order=True)
    items = gathered(m, this, loose)
    m.require(not loose.used or kind_of(this) != "Double", "a sum in no fixed order")
    return items


operation(ALL, "sum")(lambda m, this: _total(m, _addends(m, this), kind_of(this)))


@operation(ALL, "average")
def _average(m: Machine, this: Value) -> Value:
    items = _addends(m, this)
    total = _total(m, items, kind_of(this))
    term = floats.from_int(total.term) if isinstance(total, Int) else expect(total, Float).term
    mean = Float(floats.div(term, floats.from_int(items.length)), DOUBLE)
    return optional(m.branch(terms.gt(items.length, 0), lambda: mean), "Double")


@operation(ALL, "toArray")
def _to_array(m: Machine, this: Value, generator: Value | None = None) -> Value:
    kind, items = kind_of(this), gathered(m, this)
    if generator is not None:
        return send(
            m, "Collection.toArray(IntFunction)", contents.create(m, "ArrayList", items), generator
        )
    type = array_of(PRIMITIVES[kind.lower()]) if kind else OBJECTS
    return m.allocate(type, Items(items.length, [element(m, kind, slot) for slot in items.slots]))


operation("Stream", "toList")(
    lambda m, this: contents.view(
        "List",
        "unmodifiable",
        contents.view("List", "fixed", contents.create(m, "ArrayList", gathered(m, this))),
    )
)


class _Collector(NamedTuple):
    """With `any_order`, the order of the elements makes no difference. With `splits`, it gives the
    same when parts of a stream are collected apart and then joined."""

    start: Callable[[Machine], Value]
    add: Callable[[Machine, Value, Value], Value | None]
    finish: Callable[[Machine, Value], Value] = lambda m, state: state
    any_order: bool = False
    splits: bool = False


def _collector(steps: _Collector, *held: Value) -> Value:
    return Held(jdk("Collector").type, steps, held)


def _steps(collector: Value) -> _Collector:
    steps: _Collector = expect(collector, Held).payload
    return steps


@operation(ALL, "collect")
def _collect(m: Machine, this: Value, first: Value, *rest: Value) -> Value:
    kind = kind_of(this)
    consumer = f"Obj{kind}Consumer" if kind else "BiConsumer"
    steps = (
        _steps(first)
        if not rest
        else _Collector(
            lambda m: apply(m, "Supplier", first),
            lambda m, state, item: apply(m, consumer, rest[0], state, item),
        )
    )
    loose = Loose(steps.any_order)

    def run() -> Value:
        state = steps.start(m)
        drain(m, this, lambda item: steps.add(m, state, element(m, kind, item)), loose)
        m.require(steps.splits or not loose.parallel, "a parallel stream")
        return steps.finish(m, state)

    return loosely(m, loose, run)


def _add(m: Machine, state: Value, item: Value) -> Value:
    return send(m, "Collection.add(Object)", state, item)


def _into(
    name: str, finish: Callable[[Machine, Value], Value] = lambda m, state: state
) -> _Collector:
    return _Collector(lambda m: containers.empty(m, name), _add, finish, name == "HashSet", True)


_TO_LIST = _collector(_into("ArrayList"))
model("Collectors", "toList")(lambda m: _TO_LIST)
model("Collectors", "toSet")(lambda m: _collector(_into("HashSet")))
model("Collectors", "toUnmodifiableList")(
    lambda m: _collector(
        _into("ArrayList", lambda m, state: send(m, "List.copyOf(Collection)", state))
    )
)
model("Collectors", "toUnmodifiableSet")(
    lambda m: _collector(
        _into("HashSet", lambda m, state: send(m, "Set.copyOf(Collection)", state))
    )
)
model("Collectors", "counting")(
    lambda m: _collector(
        _into("ArrayList", lambda m, state: box(Int(contents.size(m, state), LONG)))._replace(
            any_order=True
        )
    )
)
model("Collectors", "toCollection")(
    lambda m, supplier: _collector(
        _Collector(lambda m: apply(m, "Supplier", supplier), _add), supplier
    )
)


@model("Collectors", "joining")
def _joining(
    m: Machine,
    separator: Value = strings.EMPTY,
    prefix: Value = strings.EMPTY,
    suffix: Value = strings.EMPTY,
) -> Value:
    steps = _Collector(
        lambda m: send(
            m, "StringJoiner.new(CharSequence,CharSequence,CharSequence)", separator, prefix, suffix
        ),
        lambda m, state, item: send(m, "StringJoiner.add(CharSequence)", state, item),
        lambda m, state: send(m, "Object.toString()", state),
        splits=True,
    )
    return _collector(steps, separator, prefix, suffix)


def _mapped(interface: str, function: Value, inner: _Collector) -> _Collector:
    return inner._replace(
        add=lambda m, state, item: inner.add(m, state, apply(m, interface, function, item))
    )


model("Collectors", "mapping")(
    lambda m, function, inner: _collector(
        _mapped("Function", function, _steps(inner)), function, inner
    )
)


def _summing(kind: str, m: Machine, function: Value) -> Value:
    def finish(m: Machine, state: Value) -> Value:
        total = _total(m, contents.each_item(m, state), kind)
        return box(Int(wrapped(number(total)), INT) if kind == "Int" else total)

    exact = kind != "Double"
    steps = _into("ArrayList", finish)._replace(any_order=exact, splits=exact)
    return _collector(_mapped(f"To{kind}Function", function, steps), function)


for _kind in ("Int", "Long", "Double"):
    model("Collectors", f"summing{_kind}")(partial(_summing, _kind))


@model("Collectors", "collectingAndThen")
def _and_then(m: Machine, inner: Value, function: Value) -> Value:
    steps = _steps(inner)
    return _collector(
        steps._replace(
            finish=lambda m, state: apply(m, "Function", function, steps.finish(m, state))
        ),
        inner,
        function,
    )


def _new_map(supplier: Value | None, m: Machine) -> Value:
    return containers.empty(m, "HashMap") if supplier is None else apply(m, "Supplier", supplier)


@model("Collectors", "toMap")
def _to_map(
    m: Machine,
    keys: Value,
    values: Value,
    merge: Value | None = None,
    supplier: Value | None = None,
) -> Value:
    def add(m: Machine, state: Value, item: Value) -> None:
        key, value = (
            apply(m, "Function", keys, item),
            non_null(m, apply(m, "Function", values, item)),
        )
        if merge is None:
            m.raise_if(contents.put(m, contents.own(state), key, value)[0], "IllegalStateException")
        else:
            send(m, "Map.merge(Object,Object,BiFunction)", state, key, value, merge)

    steps = _Collector(partial(_new_map, supplier), add, any_order=not merge, splits=not merge)
    return _collector(steps, keys, values, merge or NULL, supplier or NULL)


def _groups(
    start: Callable[[Machine], Value],
    classify: Callable[[Machine, Value], Value],
    inner: _Collector,
) -> _Collector:
    def add(m: Machine, state: Value, item: Value) -> None:
        fresh = native("Function", lambda m, key: inner.start(m))
        group = send(
            m, "Map.computeIfAbsent(Object,Function)", state, non_null(m, classify(m, item)), fresh
        )
        m.split(group, lambda one: None if one is NULL else inner.add(m, one, item))

    def finish(m: Machine, state: Value) -> Value:
        ref = contents.own(state)
        entries = [
            each._replace(
                value=m.branch(
                    each.present,
                    partial(
                        m.split,
                        each.value,
                        lambda one: one if one is NULL else inner.finish(m, one),
                    ),
                )
            )
            for each in m.read(ref, Entries).entries
        ]
        m.write(ref, Entries(entries))
        return ref

    return _Collector(start, add, finish, inner.any_order, inner.splits)


@model("Collectors", "groupingBy")
def _grouping(m: Machine, function: Value, *rest: Value) -> Value:
    start = partial(_new_map, rest[0] if len(rest) == 2 else None)
    steps = _groups(
        start,
        lambda m, item: apply(m, "Function", function, item),
        _steps(rest[-1] if rest else _TO_LIST),
    )
    if len(rest) == 2:  # the map may keep its keys in the order that they came
        steps = steps._replace(any_order=False, splits=False)
    return _collector(steps, function, *rest)


@model("Collectors", "partitioningBy")
def _partitioning(m: Machine, test: Value, inner: Value = _TO_LIST) -> Value:
    def start(m: Machine) -> Value:
        both = containers.empty(m, "HashMap")
        for key in (False, True):
            contents.put(m, both, Bool(key, BOOLEAN), _steps(inner).start(m))
        return both

    return _collector(
        _groups(start, lambda m, item: box(apply(m, "Predicate", test, item)), _steps(inner)),
        test,
        inner,
    )
