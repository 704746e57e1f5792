"""Sequence operations that both languages share. Callers check indexes and raise first."""

from collections.abc import Callable, Sequence

from covanalyze.ir.types import ANY
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import Ref, Value


def _pick(slots: Sequence[Value], index: IntTerm) -> Value:
    """The slot at `index`; garbage if there is none. `slots` is not empty."""
    low, high = terms.bounds(terms.clamp(index, 0, len(slots) - 1))
    assert low is not None and high is not None
    chosen = slots[high]
    for position in range(high - 1, low - 1, -1):
        chosen = select(terms.eq(index, position), slots[position], chosen)
    return chosen


def _opened(m: Machine, length: IntTerm, held: Sequence[Value], like: Rest | None = None) -> Items:
    m.unknowns.escape(held)
    cause = m.trace.cause_of(like.name) if like else None
    return Items(length, (), Rest(m.unknowns.name(cause), like.type if like else ANY))


def at(m: Machine, items: Items, index: IntTerm) -> Value:
    if items.rest:
        return m.unknowns.remembered((items.rest.name, index), items.rest.type, items.rest.name)
    if not items.slots:
        raise PathEnded
    if isinstance(index, Node):
        m.spend(len(items.slots) // 2)
    return _pick(items.slots, index)


def store(m: Machine, ref: Ref, index: IntTerm, value: Value) -> None:
    items = m.read(ref, Items)
    if items.rest:
        typed = items.rest if ref.type.kind == "array" else None
        m.write(ref, _opened(m, items.length, [value], typed))
        return
    slots = list(items.slots)
    m.spend(len(slots) // (2 if isinstance(index, Node) else 200))
    for position in range(len(slots)) if isinstance(index, Node) else [index]:
        if 0 <= position < len(slots):
            slots[position] = select(terms.eq(index, position), value, slots[position])
    m.write(ref, Items(items.length, slots))


def concat(m: Machine, a: Items, b: Items) -> Items:
    length = terms.add(a.length, b.length)
    if a.rest or b.rest:
        return _opened(m, length, [*a.parts(), *b.parts()])
    if not isinstance(a.length, Node) or not b.slots:
        m.spend((len(a.slots) + len(b.slots)) // 50)
        return Items(length, a.slots + b.slots)
    m.spend(len(a.slots) * len(b.slots))
    slots = [
        select(
            terms.lt(position, a.length),
            a.slots[min(position, len(a.slots) - 1)],
            _pick(b.slots, terms.sub(position, a.length)),
        )
        for position in range(len(a.slots) + len(b.slots))
    ]
    return Items(length, slots)


def append(m: Machine, ref: Ref, value: Value) -> None:
    m.write(ref, concat(m, m.read(ref, Items), Items.of([value])))


def window(m: Machine, items: Items, start: IntTerm, stop: IntTerm) -> Items:
    """The items from `start` up to `stop`, where `0 <= start <= stop <= length`."""
    length = terms.clamp(terms.sub(stop, start), 0, None)
    if items.rest:
        return _opened(m, length, [], items.rest)
    if not isinstance(start, Node):
        return Items(length, items.slots[max(start, 0) :])
    m.spend(len(items.slots) ** 2 // 2)
    count = len(items.slots) - max(start.low or 0, 0)
    return Items(length, [_pick(items.slots, terms.add(start, step)) for step in range(count)])


def reverse(m: Machine, items: Items) -> Items:
    if items.rest:
        return _opened(m, items.length, [], items.rest)
    last = terms.sub(items.length, 1)
    slots = [_pick(items.slots, terms.sub(last, step)) for step in range(len(items.slots))]
    return Items(items.length, slots)


def present(items: Items) -> list[tuple[BoolTerm, Value]]:
    """Each slot, with the condition under which it holds an item."""
    return [(terms.lt(index, items.length), slot) for index, slot in enumerate(items.slots)]


def compact(candidates: Sequence[tuple[BoolTerm, Value]]) -> Items:
    """The values whose condition holds, in order."""
    length: IntTerm = 0
    slots: list[Value] = []
    for keep, value in candidates:
        if keep is not False:
            slots.append(value)
            for position in range(terms.bounds(length)[0] or 0, len(slots) - 1):
                slots[position] = select(terms.eq(length, position), value, slots[position])
            length = terms.add(length, terms.ite(keep, 1, 0))
    return Items(length, slots)


def for_each(m: Machine, items: Items, action: Callable[[int, Value], Value | None]) -> None:
    """Run `action(index, item)` in order, each on the paths where that item exists."""
    for index, (exists, slot) in enumerate(present(items)):
        m.spend(1)
        m.branch(exists, lambda: action(index, slot))  # noqa: B023
