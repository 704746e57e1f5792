"""Streams, up to the operations that end them.

A stream is a `Held` whose payload pushes each element through to a sink, so lambdas run in the
JDK's order and no further than it would run them. Running state lives in the heap, to be merged.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import (
    containers,
    contents,
    optionals,
    protocols,
    sorting,
    strings,
)
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.functions import apply
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    INT,
    LONG,
    OBJECTS,
    PRIMITIVES,
    Held,
    array_items,
    box,
    converted,
    expect,
    is_null,
    number,
    plain_text,
    string,
    truth,
    unbox,
    wrapped,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.system import BAD_ARRAY_INDEX
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import NULL, Bool, Int, Ref, Str, Unmodelled, Value

_F = TypeVar("_F", bound=Callable[..., Any])
_T = TypeVar("_T")
Sink = Callable[[Value], Value | None]
Wanted = Callable[[], BoolTerm]
ALL = "Stream IntStream LongStream DoubleStream"
_NUMERIC = "IntStream LongStream DoubleStream"
# A search follows a range or a generator of unknown length this far.
_LONGEST_SEARCHED = 8


class _Flow(NamedTuple):
    """`push` gives elements to a sink for as long as more are wanted. If the stream knows its
    `size`, `count` runs nothing."""

    push: Callable[[Machine, Sink, Wanted], None]
    size: Callable[[Machine], IntTerm] | None = None


class Running:
    """A value that changes as elements pass."""

    def __init__(self, m: Machine, value: Value) -> None:
        self._m = m
        self._ref = m.allocate(ANY, Fields({"value": value}))

    def get(self) -> Value:
        return self._m.field(self._ref, "value")

    def set(self, value: Value) -> None:
        self._m.set_field(self._ref, "value", value)


class Loose:
    """The `Wanted` of an operation that need not meet its elements one by one and in order.

    It reaches a stream's source only through stages that do not mind either. A stage that runs in
    parallel sets `used`. So does a source in hash order, which needs `any_order`. From then on all
    elements are wanted, and `loosely` makes sure that the order of the calls made no difference.
    """

    def __init__(self, any_order: bool, wanted: Wanted = lambda: True) -> None:
        self.any_order = any_order
        self.wanted = wanted
        self.used = self.parallel = False

    def __call__(self) -> BoolTerm:
        return self.used or self.wanted()


def loosely(
    m: Machine,
    loose: Loose,
    run: Callable[[], _T],
    is_route_sure: Callable[[], bool] = lambda: True,
) -> _T:
    """Gives up if the run was `used`, and threw, called a stub, or changed an older object.

    Unless `is_route_sure` in the end, it must not have met the user's decisions or statements
    either: the JVM may meet others.
    """
    if not m.concrete:
        return run()

    def seen() -> tuple[object, ...]:
        return len(m.throws), len(m.stub_calls), len(m.printed), m.variables.get(contents.TWINS)

    def route() -> int:
        return len(m.trace.evaluations) + sum(map(len, m.trace.visits.values()))

    heap, oldest, before = dict(m.state.heap), m.unknowns.number(), seen()
    thrown, steps = len(m.throws), route()
    try:
        return run()
    finally:
        if loose.used:
            m.spend(len(heap) // 20)
            # An object of no type is a model's own record, such as a `Running`.
            changed = any(
                ref.serial < oldest and heap.get(ref) is not cell and ref.type is not ANY
                for ref, cell in m.state.heap.items()
            )
            if changed or seen() != before or (route() != steps and not is_route_sure()):
                del m.throws[thrown:]
                raise Unmodelled("hash order")


def kind_of(this: Value) -> str:
    return this.type.name.removesuffix("Stream")


def _stream(kind: str, flow: _Flow, *held: Value) -> Value:
    return Held(jdk(f"{kind}Stream").type, flow, held)


def element(m: Machine, kind: str, value: Value) -> Value:
    return unbox(m, value, PRIMITIVES[kind.lower()]) if kind else box(value)


def _used(m: Machine, stream: Value) -> Value:
    """A second use throws, if it is on the same path."""
    marker = Ref(ANY, -1)
    if m.variables.setdefault(("used", stream), marker) is not marker:
        raise Unmodelled("a stream that is used twice")
    return stream


def operation(owners: str, methods: str) -> Callable[[_F], _F]:
    """Register a model of a method that uses up its stream."""

    def register(run: _F) -> _F:
        model(owners, methods)(lambda m, this, *rest: run(m, _used(m, this), *rest))
        return run

    return register


def drain(m: Machine, this: Value, sink: Sink, wanted: Wanted = lambda: True) -> None:
    expect(this, Held).payload.push(m, sink, wanted)


def _feed(m: Machine, items: Items, sink: Sink, wanted: Wanted) -> None:
    lists.for_each(m, items, lambda _, item: m.branch(wanted(), partial(sink, item)))


def of_items(kind: str, read: Callable[[Machine], Items], *held: Value) -> Value:
    flow = _Flow(lambda m, sink, wanted: _feed(m, read(m), sink, wanted), lambda m: read(m).length)
    return _stream(kind, flow, *held)


def gathered(m: Machine, this: Value, loose: Loose | None = None) -> Items:
    def run() -> Items:
        found = m.allocate(OBJECTS, Items.of(()))
        drain(m, this, partial(lists.append, m, found), way)
        return m.read(found, Items)

    way = loose or Loose(any_order=False)
    return loosely(m, way, run)


def are_alike(m: Machine, a: Value, b: Value) -> BoolTerm:
    """Whether no code could tell which of the two it was given."""
    plain = contents.is_plain_key(a) and contents.is_plain_key(b)
    return a is b or (plain and protocols.equals(m, a, b))


@model("Collection", "stream")
def _of_collection(m: Machine, this: Value) -> Value:
    if contents.is_copied(this):
        items = contents.each_item(m, this)
        return of_items("", lambda m: items, *items.parts())

    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        ordered = True
        if isinstance(wanted, Loose) and wanted.any_order and not m.proving:
            hashed = contents.has_hash_order(contents.inner(m, this))
            ordered = not (hashed and terms.gt(contents.size(m, this), 1) is True)
            wanted.used |= not ordered
        containers.visit(m, this, lambda item: m.branch(wanted(), partial(sink, item)), ordered)

    return _stream("", _Flow(push, lambda m: contents.size(m, this)), this)


@operation(ALL, "parallel")
def _parallel(m: Machine, this: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        if not isinstance(wanted, Loose) or m.proving:
            raise Unmodelled("a parallel stream")
        wanted.used = wanted.parallel = True
        drain(m, this, sink, wanted)

    return _stream(kind_of(this), _Flow(push, expect(this, Held).payload.size), this)


model("Collection", "parallelStream")(lambda m, this: _parallel(m, _of_collection(m, this)))


def _in_order(wanted: Wanted) -> Wanted:
    """For a stage that depends on the order of its elements."""
    if isinstance(wanted, Loose) and wanted.parallel:
        raise Unmodelled("a parallel stream")
    return lambda: wanted()


@model("Arrays", "stream")
@model(ALL, "of(Object[]) of(int[]) of(long[]) of(double[])")
def _of_array(m: Machine, array: Value, start: Int | None = None, stop: Int | None = None) -> Value:
    kind = array.type.name[:-2].title() if array.type.name[:-2] in PRIMITIVES else ""
    length = array_items(m, array).length
    low, high = (start.term, stop.term) if start and stop else (0, length)
    check_range(m, low, high, length, BAD_ARRAY_INDEX)

    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        def give(at: int, _: Value) -> Value:  # the sink may change the array
            return m.branch(
                wanted(), lambda: sink(lists.at(m, array_items(m, array), terms.add(low, at)))
            )

        lists.for_each(m, lists.window(m, array_items(m, array), low, high), give)

    return _stream(kind, _Flow(push, lambda m: terms.sub(high, low)), array)


def _ints(items: Items) -> Value:
    return of_items("Int", lambda m: items)


model("String StringBuilder StringBuffer", "chars")(
    lambda m, this: _ints(
        Items((text := strings.content(m, this)).length, [Int(char, INT) for char in text.chars])
    )
)
model("String StringBuilder StringBuffer", "codePoints")(
    lambda m, this: _ints(strings.code_points(m, strings.content(m, this)))
)


@model("String", "lines")
def _lines(m: Machine, this: Str) -> Value:
    lines = plain_text(this).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    m.suggest(this.text, f"{this.text}\na")
    items = Items.of([string(line) for line in (lines if lines[-1] else lines[:-1])])
    return _stream("", _Flow(lambda m, sink, wanted: _feed(m, items, sink, wanted)))


def _generated(
    m: Machine, more: Callable[[int], BoolTerm], give: Callable[[int], Value | None]
) -> None:
    """`give(0)`, `give(1)` and so on, while `more` holds."""
    going: BoolTerm = True
    for step in range(1 << 62):
        m.spend(1)
        going = m.settle(truth(m.branch(going, lambda: Bool(more(step)), lambda: Bool(False))))  # noqa: B023
        if going is False:
            return
        if isinstance(going, Node) and step >= _LONGEST_SEARCHED:
            m.require(terms.not_(going), "a stream of unknown length")
            return
        m.branch(going, partial(give, step))


def _range(kind: str, closed: bool, m: Machine, start: Int, stop: Int) -> Value:
    size = terms.maximum(terms.add(terms.sub(stop.term, start.term), int(closed)), 0)

    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        _generated(
            m,
            lambda step: terms.and_(terms.lt(step, size), wanted()),
            lambda step: sink(Int(wrapped(terms.add(start.term, step), start.type), start.type)),
        )

    return _stream(kind, _Flow(push, (lambda m: size) if kind == "Int" else None))


def _iterate(kind: str, m: Machine, seed: Value, *functions: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        current = Running(m, seed)

        def advance(step: int) -> Value:
            if step:
                current.set(apply(m, f"{kind}UnaryOperator", functions[-1], current.get()))
            return (
                apply(m, f"{kind}Predicate", functions[0], current.get())
                if functions[1:]
                else Bool(True)
            )

        _generated(
            m,
            lambda step: truth(m.branch(wanted(), partial(advance, step), lambda: Bool(False))),
            lambda step: sink(current.get()),
        )

    return _stream(kind, _Flow(push), seed, *functions)


def _concat(m: Machine, first: Value, second: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        drain(m, first, sink, wanted)
        drain(m, second, sink, wanted)

    _used(m, first)
    _used(m, second)
    sizes = [expect(each, Held).payload.size for each in (first, second)]
    size = (lambda m: terms.add(sizes[0](m), sizes[1](m))) if all(sizes) else None
    return _stream(kind_of(first), _Flow(push, size), first, second)


for _each in ("", "Int", "Long", "Double"):
    model(f"{_each}Stream", "of empty")(
        lambda m, *items, kind=_each: of_items(kind, lambda m: Items.of(items), *items)
    )
    model(f"{_each}Stream", "iterate")(partial(_iterate, _each))
    model(f"Optional{_each}", "stream")(
        lambda m, this, kind=_each: of_items(
            kind,
            lambda m: lists.compact(
                [(terms.not_(is_null(m, value := optionals.held(m, this))), value)]
            ),
            this,
        )
    )
for _each in ("Int", "Long"):
    model(f"{_each}Stream", "range")(partial(_range, _each, False))
    model(f"{_each}Stream", "rangeClosed")(partial(_range, _each, True))
model(ALL, "concat")(_concat)
model(ALL, "close")(lambda m, this: m.variables.setdefault(("used", this), Ref(ANY, -1)))
model(ALL, "sequential")(lambda m, this: this)


def _stage(
    this: Value,
    kind: str,
    step: Callable[[Machine, Value, Sink], Value | None],
    sized: bool,
    *held: Value,
) -> Value:
    """A stage that needs no state."""

    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        drain(m, this, lambda item: step(m, item, sink), wanted)

    return _stream(
        kind, _Flow(push, expect(this, Held).payload.size if sized else None), this, *held
    )


def passes(m: Machine, this: Value, test: Value, item: Value) -> BoolTerm:
    return truth(apply(m, f"{kind_of(this)}Predicate", test, element(m, kind_of(this), item)))


@operation(ALL, "filter")
def _filter(m: Machine, this: Value, test: Value) -> Value:
    return _stage(
        this,
        kind_of(this),
        lambda m, item, sink: m.branch(passes(m, this, test, item), partial(sink, item)),
        False,
        test,
    )


def _map(target: str | None, m: Machine, this: Value, function: Value) -> Value:
    source = kind_of(this)
    kind = source if target is None else target
    interface = (
        f"{source}UnaryOperator"
        if kind and kind == source
        else f"{source}{'To' * bool(kind)}{kind}Function"
    )
    return _stage(
        this,
        kind,
        lambda m, item, sink: sink(apply(m, interface, function, element(m, source, item))),
        True,
        function,
    )


operation(ALL, "map")(partial(_map, None))
operation(ALL, "mapToObj")(partial(_map, ""))
for _each in ("Int", "Long", "Double"):
    operation(ALL, f"mapTo{_each}")(partial(_map, _each))
    operation(_NUMERIC, f"as{_each}Stream")(
        lambda m, this, kind=_each: _stage(
            this,
            kind,
            lambda m, item, sink: sink(
                converted(Int(number(item), LONG), PRIMITIVES[kind.lower()])
            ),
            True,
        )
    )
operation(_NUMERIC, "boxed")(
    lambda m, this: _stage(this, "", lambda m, item, sink: sink(box(item)), True)
)


@operation(ALL, "peek")
def _peek(m: Machine, this: Value, action: Value) -> Value:
    def step(m: Machine, item: Value, sink: Sink) -> Value | None:
        apply(m, f"{kind_of(this)}Consumer", action, element(m, kind_of(this), item))
        return sink(item)

    return _stage(this, kind_of(this), step, True, action)


def _flat_map(target: str | None, m: Machine, this: Value, function: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        def expand(item: Value) -> Value:
            inner = apply(m, f"{kind_of(this)}Function", function, element(m, kind_of(this), item))
            return m.split(
                inner,
                lambda one: None if one is NULL else drain(m, _used(m, one), sink, wanted),
            )

        drain(m, this, expand, wanted)

    return _stream(kind_of(this) if target is None else target, _Flow(push), this, function)


operation(ALL, "flatMap")(partial(_flat_map, None))
for _each in ("Int", "Long", "Double"):
    operation("Stream", f"flatMapTo{_each}")(partial(_flat_map, _each))


def _slice(skips: bool, m: Machine, this: Value, count: Int) -> Value:
    m.raise_if(terms.lt(count.term, 0), ILLEGAL_ARGUMENT)

    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        seen, wanted = Running(m, Int(0, LONG)), _in_order(wanted)

        def early() -> BoolTerm:
            return terms.lt(number(seen.get()), count.term)

        def step(item: Value) -> Value:
            inside = terms.not_(early()) if skips else early()
            seen.set(Int(terms.add(number(seen.get()), 1), LONG))
            return m.branch(inside, partial(sink, item))

        drain(m, this, step, wanted if skips else lambda: terms.and_(early(), wanted()))

    def size(m: Machine) -> IntTerm:
        raise Unmodelled("a count that runs its stream in some JDK versions only")

    return _stream(kind_of(this), _Flow(push, expect(this, Held).payload.size and size), this)


operation(ALL, "skip")(partial(_slice, True))
operation(ALL, "limit")(partial(_slice, False))


def _while(takes: bool, m: Machine, this: Value, test: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        holds, wanted = Running(m, Bool(True)), _in_order(wanted)

        def step(item: Value) -> Value:
            m.branch(truth(holds.get()), lambda: holds.set(Bool(passes(m, this, test, item))))
            return m.branch(terms.iff(truth(holds.get()), takes), partial(sink, item))

        drain(m, this, step, lambda: terms.and_(not takes or truth(holds.get()), wanted()))

    return _stream(kind_of(this), _Flow(push), this, test)


operation(ALL, "takeWhile")(partial(_while, True))
operation(ALL, "dropWhile")(partial(_while, False))


@operation(ALL, "distinct")
def _distinct(m: Machine, this: Value) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        seen = containers.empty(m, "HashSet")
        drain(
            m,
            this,
            lambda item: m.branch(
                contents.put(m, seen, item, NULL)[0], lambda: None, partial(sink, item)
            ),
            wanted,
        )

    return _stream(kind_of(this), _Flow(push), this)


@operation(ALL, "sorted")
def _sorted(m: Machine, this: Value, order: Value = NULL) -> Value:
    def push(m: Machine, sink: Sink, wanted: Wanted) -> None:
        m.require(wanted(), "a sorted stream of which nothing is wanted")
        loose = Loose(any_order=True)
        items = gathered(m, this, loose)
        if loose.parallel:  # and so are the stages after this one
            if not isinstance(wanted, Loose):
                raise Unmodelled("a parallel stream")
            wanted.used = wanted.parallel = True
        _feed(m, loosely(m, loose, partial(settled, m, items, loose), lambda: False), sink, wanted)

    def settled(m: Machine, items: Items, loose: Loose) -> Items:
        items = sorting.sort(m, items, order)
        for a, b in pairwise(items.slots) if loose.used and m.concrete else ():
            m.require(terms.or_(sorting.precedes(m, a, b, order), are_alike(m, a, b)), "hash order")
        return items

    return _stream(kind_of(this), _Flow(push, expect(this, Held).payload.size), this, order)
