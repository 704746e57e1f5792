"""Joining values, cells and states where control flow joins."""

from collections.abc import Sequence
from itertools import count, zip_longest
from typing import TYPE_CHECKING, TypeAlias, cast

from covanalyze.ir.types import ANY
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Cell, Entries, Entry, Fields, Items, Rest
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.quantities import Measured
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import (
    UNBOUND,
    Bool,
    Float,
    Host,
    Int,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Value,
    options,
)

if TYPE_CHECKING:
    from covanalyze.symbolic.machine import Machine

# A path that has arrived somewhere, with the value that it carries.
Arrival: TypeAlias = tuple[State, Value]

# Up to this many constant texts stay apart, so that the real library function can run on each.
_TEXTS_KEPT_APART = 12
_UNKNOWNS_KEPT_APART = 2
_merges = count()


def blend(test: BoolTerm, a: Str, b: Str) -> Str:
    """Two closed texts as one."""
    pairs = zip_longest(a.chars, b.chars)
    chars = [x if y is None else y if x is None else terms.ite(test, x, y) for x, y in pairs]
    return Str.closed(terms.ite(test, a.length, b.length), chars, a.type)


def _fuse(test: BoolTerm, a: Value, b: Value, crowded: bool) -> Value | None:
    """Two values that are no unions as one, if they are alike enough."""
    if a is b:
        return a
    if isinstance(a, Measured) and isinstance(b, Measured):
        return a.blend(test, b, crowded)
    if type(a) is not type(b) or a.type.name != b.type.name:
        return None
    if isinstance(a, Int) and isinstance(b, Int):
        return Int(terms.ite(test, a.term, b.term), a.type)
    if isinstance(a, Bool) and isinstance(b, Bool):
        return Bool(terms.choose(test, a.term, b.term), a.type)
    if isinstance(a, Float) and isinstance(b, Float):
        return Float(floats.ite(test, a.term, b.term), a.type)
    if isinstance(a, Str) and isinstance(b, Str) and a.name is None and b.name is None:
        if a.text is None or b.text is None or (crowded and a.text != b.text):
            return blend(test, a, b)
        return a if a.text == b.text else None
    if isinstance(a, Tuple) and isinstance(b, Tuple) and not (a.items.rest or b.items.rest):
        same_length = terms.eq(a.items.length, b.items.length) is True
        return (
            Tuple(_closed_items(test, a.items, b.items), a.type) if same_length or crowded else None
        )
    if isinstance(a, Host) and isinstance(b, Host) and a.payload is b.payload:
        return a
    return None


def _fold_unknowns(choices: list[tuple[BoolTerm, Value]]) -> list[tuple[BoolTerm, Value]]:
    """Several unknown values of one type as a new one. Kept apart, they would multiply at each
    operator. All that is lost is what was known of each."""
    groups: dict[object, list[tuple[BoolTerm, Value]]] = {}
    for guard, value in choices:
        unknown = type(value) is Opaque or (isinstance(value, Str) and value.name is not None)
        groups.setdefault((type(value), value.type) if unknown else value, []).append(
            (guard, value)
        )
    folded: list[tuple[BoolTerm, Value]] = []
    for group in groups.values():
        last = group[-1][1]
        if len(group) > _UNKNOWNS_KEPT_APART and isinstance(last, Opaque | Str) and last.name:
            name = f"{last.name.partition('.')[0]}.merged{next(_merges)}"
            if isinstance(last, Str):
                length = last.length
                for guard, value in group[:-1]:
                    length = terms.ite(guard, cast(Str, value).length, length)
                last = Str(last.type, length, name=name)
            else:
                last = Opaque(name, last.type)
            group = [(terms.any_of(guard for guard, _ in group), last)]
        folded += group
    return folded


def select(test: BoolTerm, a: Value, b: Value) -> Value:
    """`a` where `test` holds, else `b`."""
    if not isinstance(test, Node):
        return a if test else b
    if a is b:
        return a
    ours, theirs = options(a), list(options(b))
    crowded = len(ours) + len(theirs) > _TEXTS_KEPT_APART
    merged: list[tuple[BoolTerm, Value]] = []
    for guard, value in ours:
        for index, (other_guard, other) in enumerate(theirs):
            if (fused := _fuse(test, value, other, crowded)) is not None:
                merged.append((terms.choose(test, guard, other_guard), fused))
                del theirs[index]
                break
        else:
            merged.append((terms.and_(test, guard), value))
    merged += [(terms.and_(terms.not_(test), guard), value) for guard, value in theirs]
    merged = [option for option in merged if option[0] is not False]
    merged = _fold_unknowns(merged) if len(merged) > _UNKNOWNS_KEPT_APART else merged
    return Union(merged) if len(merged) > 1 else merged[0][1] if merged else a


def _closed_items(test: BoolTerm, a: Items, b: Items) -> Items:
    pairs = zip_longest(a.slots, b.slots)
    slots = [x if y is None else y if x is None else select(test, x, y) for x, y in pairs]
    return Items(terms.ite(test, a.length, b.length), slots)


def _closed_entries(test: BoolTerm, a: Entries, b: Entries) -> Entries:
    shared = []
    for x, y in zip(a.entries, b.entries, strict=False):
        if x.key is not y.key:
            break
        present = terms.choose(test, x.present, y.present)
        shared.append(Entry(present, x.key, select(test, x.value, y.value)))
    return Entries(
        shared
        + [
            entry._replace(present=terms.and_(side, entry.present))
            for side, cell in ((test, a), (terms.not_(test), b))
            for entry in cell.entries[len(shared) :]
        ]
    )


def _cells(m: "Machine", test: BoolTerm, ref: Ref, a: Cell, b: Cell) -> Cell:
    if isinstance(a, Fields) and isinstance(b, Fields):
        known = {
            name: select(test, m.unknowns.field(ref, a, name), m.unknowns.field(ref, b, name))
            for name in {**a.known, **b.known}
        }
        return Fields(known, a.rest if a.rest == b.rest else m.unknowns.name())
    if not (a.rest or b.rest):
        if isinstance(a, Items) and isinstance(b, Items):
            return _closed_items(test, a, b)
        assert isinstance(a, Entries) and isinstance(b, Entries)
        return _closed_entries(test, a, b)
    if isinstance(a, Entries) and isinstance(b, Entries) and a.rest is b.rest:
        return Entries((), a.rest, terms.ite(test, a.size, b.size))
    m.unknowns.escape([*a.parts(), *b.parts()])
    rest = Rest(m.unknowns.name(), ref.type.args[0] if ref.type.kind == "array" else ANY)
    if isinstance(a, Items) and isinstance(b, Items):
        return Items(terms.ite(test, a.length, b.length), (), rest)
    assert isinstance(a, Entries) and isinstance(b, Entries)
    return Entries((), rest, terms.ite(test, a.size, b.size))


def _pair(m: "Machine", first: Arrival, second: Arrival) -> Arrival:
    """Paths that arrive together are disjoint, so what the first assumed tells them apart."""
    (a, value), (b, other_value) = first, second
    fork = a.path.common(b.path)
    test = a.path.since(fork)
    b.path = fork.then(terms.or_(test, b.path.since(fork)))
    m.state = b
    strict = m.language.unbound_error is not None
    held = b.locals.get
    for name, ours in [pair for pair in a.locals.items() if held(pair[0]) is not pair[1]]:
        theirs = held(name, UNBOUND if strict and name[0] != "$" else ours)
        b.locals[name] = select(test, ours, theirs)
    if strict and len(b.locals) > len(a.locals):
        for name, theirs in b.locals.items():
            if name not in a.locals and name[0] != "$":
                b.locals[name] = select(test, UNBOUND, theirs)
    m.spend(1 + len(a.heap) // 16 + len(a.locals) // 128)
    for ref in {**a.heap, **b.heap}:
        one, two = a.cell(ref), b.cell(ref)
        if one is not None:
            b.heap[ref] = one if two is None or one is two else _cells(m, test, ref, one, two)
    if a.epoch != b.epoch:
        b.epoch = m.unknowns.number()
    return b, select(test, value, other_value)


def join(m: "Machine", arrivals: Sequence[Arrival]) -> Arrival:
    """Merge from the last to the first, so that each fork's two sides meet and cancel."""
    merged = arrivals[-1]
    for arrival in arrivals[-2::-1]:
        merged = _pair(m, arrival, merged)
    return merged
