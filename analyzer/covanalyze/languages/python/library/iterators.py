"""The parts of `itertools` that are endless or used for their laziness, `bisect` and `reduce`."""

from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import (
    calls,
    comparing,
    cursors,
    draining,
    functions,
    iteration,
    sequences,
)
from covanalyze.languages.python.library.kinds import (
    MISSING,
    TUPLE,
    class_of,
    fixed,
    integer,
    scalar,
    tuple_from,
    whole,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.values import NULL, UNBOUND, Int, Ref, Str, Tuple, Unmodelled, Value

_ZERO, _ONE = integer(0), integer(1)


@model("itertools.count")
def _count(m: Machine, start: Value = _ZERO, step: Value = _ONE) -> Value:
    if not isinstance(start, Int):
        raise Unmodelled("count()")
    return iteration.over(m, cursors.Counting(start.term, whole(step)))


@model("itertools.repeat", split=0)
def _repeat(m: Machine, object: Value, times: Value | None = None) -> Value:
    return iteration.over(m, cursors.Cycling(Items.of([object]), whole(times) if times else None))


@model("itertools.cycle")
def _cycle(m: Machine, source: Value, /) -> Value:
    if iteration.is_iterator(source) or class_of(source) is None:
        raise Unmodelled("cycle()")
    sources = {source: m.state.cell(source)} if isinstance(source, Ref) else {}
    return iteration.over(m, cursors.Watched(cursors.Cycling(draining.drain(m, source)), sources))


@model("itertools.islice")
def _islice(m: Machine, source: Value, first: Value, /, *more: Value) -> Value:
    start, stop = (fixed(first, int, type(None)) or 0, more[0]) if more else (0, first)
    if len(more) > 2 or (len(more) == 2 and fixed(more[1], int, type(None)) not in (1, None)):
        raise Unmodelled("islice()")
    end = None if stop is NULL else whole(stop)
    m.raise_if(
        start < 0 or (end is not None and terms.not_(terms.between(0, end, m.language.longest))),
        "ValueError",
    )
    return iteration.over(m, cursors.Sliced(iteration.new_iterator(m, source), start, end))


class _Chained(cursors.Cursor):
    """`itertools.chain` in a concrete run. `state` holds the iterator that is being used up."""

    def __init__(self, m: Machine, sources: Value) -> None:
        self._state = m.allocate(Type("object", "chain"), Fields({"$current": NULL}))
        self.held = [iteration.new_iterator(m, sources), self._state]

    def step(self, m: Machine, position: IntTerm) -> "cursors.Step":
        while True:
            m.spend(1)
            if (current := m.field(self._state, "$current")) is not NULL:
                exists, item = iteration.advance(m, current, 0)
                if m.settle(exists):
                    return True, item
            exists, source = iteration.advance(m, self.held[0], 0)
            if not m.settle(exists):
                return cursors.END
            m.set_field(self._state, "$current", iteration.new_iterator(m, source))


@model("itertools.chain.from_iterable")
def _chain_from_iterable(m: Machine, sources: Value, /) -> Value:
    if not m.concrete:
        raise Unmodelled("chain()")
    return iteration.over(m, _Chained(m, sources))


@model("itertools.chain")
def _chain(m: Machine, /, *sources: Value) -> Value:
    if m.concrete:
        return _chain_from_iterable(m, tuple_from(*sources))
    if m.mode != "find" and not all(isinstance(source, Str | Tuple) for source in sources):
        raise Unmodelled("chain()")  # a source may change before it is reached
    items = Items.of(())
    for source in sources:
        items = lists.concat(m, items, draining.drain(m, source))
    return iteration.over(m, Tuple(items, TUPLE))


@model("itertools.pairwise")
def _pairwise(m: Machine, source: Value, /) -> Value:
    if m.mode != "find":
        raise Unmodelled("pairwise()")
    items = draining.drain(m, source)
    pairs = [tuple_from(*pair) for pair in zip(items.slots, items.slots[1:], strict=False)]
    return iteration.over(m, Tuple(Items(terms.sub(items.length, 1), pairs), TUPLE))


class _Groups(cursors.Cursor):
    """`itertools.groupby` in a concrete run. `state` holds the item that has been read ahead."""

    def __init__(self, source: Value, key: Value, state: Ref) -> None:
        self.held = [source, key, state]
        self.state = state

    def peek(self, m: Machine) -> tuple[Value, Value] | None:
        """The next item and its key."""
        if m.field(self.state, "$item") is UNBOUND:
            exists, item = iteration.advance(m, self.held[0], 0)
            if not m.settle(exists):
                return None
            rank = item if self.held[1] is NULL else calls.call(m, self.held[1], [item], {})
            m.set_field(self.state, "$item", item)
            m.set_field(self.state, "$key", rank)
        return m.field(self.state, "$item"), m.field(self.state, "$key")

    def step(self, m: Machine, position: IntTerm) -> "cursors.Step":
        previous = m.field(self.state, "$group")
        while isinstance(previous, _Group) and previous.step(m, 0)[0]:
            m.spend(1)
        if (ahead := self.peek(m)) is None:
            m.set_field(self.state, "$group", NULL)
            return cursors.END
        m.set_field(self.state, "$group", group := _Group(self, ahead[1]))
        return True, tuple_from(ahead[1], iteration.over(m, group))


class _Group(cursors.Cursor):
    def __init__(self, groups: _Groups, key: Value) -> None:
        self.held = [groups, key]
        self._groups = groups

    def step(self, m: Machine, position: IntTerm) -> "cursors.Step":
        state = self._groups.state
        ahead = self._groups.peek(m) if m.field(state, "$group") is self else None
        if ahead is None or not m.settle(comparing.same_or_equal(m, self.held[1], ahead[1])):
            return cursors.END
        m.set_field(state, "$item", UNBOUND)
        return True, ahead[0]


@model("itertools.groupby")
def _groupby(m: Machine, iterable: Value, key: Value = NULL) -> Value:
    if not m.concrete:
        raise Unmodelled("groupby()")
    state = m.allocate(Type("object", "groupby"), Fields({}))
    return iteration.over(m, _Groups(iteration.new_iterator(m, iterable), key, state))


@model("functools.reduce")
def _reduce(m: Machine, function: Value, source: Value, initial: Value | None = None, /) -> Value:
    if m.concrete and iteration.is_iterator(source):  # its steps and the calls take turns
        while (step := iteration.advance(m, source, 0)) and m.settle(step[0]):
            m.spend(1)
            initial = calls.call(m, function, [initial, step[1]], {}) if initial else step[1]
        return initial or m.fail("TypeError")
    items = draining.drain(m, source)
    if initial is None:
        m.raise_if(terms.eq(items.length, 0), "TypeError")
        initial, items = lists.at(m, items, 0), lists.window(m, items, 1, items.length)
    return functions.folded(m, items, initial, lambda m, *pair: calls.call(m, function, pair, {}))


def _bisect(right: bool, m: Machine, a: Value, x: Value) -> Value:
    items = sequences.items_of(m, a) if class_of(a) in (list, tuple) else None
    if items is None or type(items.length) is not int or items.rest:
        raise Unmodelled("bisect()")
    slots = items.slots

    def between(low: int, high: int) -> Value:
        if low >= high:
            return integer(low)
        middle = (low + high) // 2
        m.spend(1)
        pair = (x, slots[middle]) if right else (slots[middle], x)
        lower_half = terms.iff(comparing.holds(m, "<", *pair), right)
        if MISSING not in map(scalar, pair):
            m.suggest(scalar(x), scalar(slots[middle]))
        return m.branch(
            lower_half, partial(between, low, middle), partial(between, middle + 1, high)
        )

    return between(0, len(slots))


model("bisect.bisect", "bisect.bisect_right")(partial(_bisect, True))
model("bisect.bisect_left")(partial(_bisect, False))
