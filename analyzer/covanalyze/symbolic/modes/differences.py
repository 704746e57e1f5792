"""Where two runs on the same inputs end differently."""

from collections.abc import Callable
from typing import NamedTuple

from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Cell, Entries, Fields, Items
from covanalyze.symbolic.nodes import BoolTerm, same
from covanalyze.symbolic.state import State
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import (
    UNBOUND,
    Bool,
    Float,
    Int,
    Nothing,
    Opaque,
    Ref,
    Str,
    Tuple,
    Value,
    options,
)

_DEEPEST = 4
_MOST_EXIT_PAIRS = 2_500


class Side(NamedTuple):
    """`field` reads a field of an object's cell, whether or not the cell lists it."""

    trace: Trace
    field: Callable[[Ref, Fields, str], Value] = lambda _, cell, name: cell.known.get(name, UNBOUND)


def _input_name(ref: Ref) -> str | None:
    rest = ref.initial.rest if ref.external and ref.initial else None
    return rest if rest is None or isinstance(rest, str) else rest.name


def _differ_only_in_cells(a: Ref, b: Ref) -> bool:
    """Not so if a subclass of `Ref` holds more, such as a sorted set's comparator."""
    if type(a) is not Ref or type(b) is not Ref:
        return False
    old, new = (ref.type.cls.lasting_name if ref.type.cls else "" for ref in (a, b))
    return old is not None and old == new


class _Endings:
    """Two final states. What cannot be compared counts as `unsure`."""

    def __init__(self, sides: tuple[Side, Side], states: tuple[State, State], unsure: bool) -> None:
        self._sides = sides
        self._states = states
        self._unsure = unsure
        # For each new object of either run, the other run's object that it was first compared with.
        self._partners: dict[tuple[int, Ref], Ref] = {}

    def values(self, a: Value, b: Value, depth: int = 0) -> BoolTerm:
        return terms.any_of(
            terms.all_of([g, h, self._single(x, y, depth)])
            for g, x in options(a)
            for h, y in options(b)
            if terms.and_(g, h) is not False
        )

    def _single(self, a: Value, b: Value, depth: int) -> BoolTerm:
        if isinstance(a, Opaque) or isinstance(b, Opaque):
            alike = isinstance(a, Opaque) and isinstance(b, Opaque) and a.name == b.name
            return not alike and self._unsure
        if type(a) is not type(b) or a.type.name != b.type.name:
            return True
        if isinstance(a, Nothing):
            return a is not b
        if isinstance(a, Bool) and isinstance(b, Bool):
            return terms.not_(terms.iff(a.term, b.term))
        if isinstance(a, Int) and isinstance(b, Int):
            return terms.ne(a.term, b.term)
        if isinstance(a, Float) and isinstance(b, Float):
            return not same(a.term, b.term) and self._floats(a, b)
        if isinstance(a, Str) and isinstance(b, Str):
            return self._texts(a, b)
        if isinstance(a, Tuple) and isinstance(b, Tuple):
            is_named = self._unsure and bool(a.type.cls or b.type.cls)  # its items have names too
            return is_named or self._items(a.items, b.items, depth)
        if isinstance(a, Ref) and isinstance(b, Ref) and not (a.external or b.external):
            partners = self._partners.setdefault((1, b), a), self._partners.setdefault((0, a), b)
            if self._unsure and partners != (a, b):  # one run shares what the other keeps apart
                return True
            if self._unsure and not _differ_only_in_cells(a, b):
                return True
            settings = [getattr(ref.type, "setting", None) for ref in (a, b)]
            return self.objects(a, b, depth + 1) if settings[0] == settings[1] else self._unsure
        if isinstance(a, Ref) and isinstance(b, Ref) and _input_name(a) is not None:
            return _input_name(a) != _input_name(b)
        return self._unsure

    def _floats(self, a: Float, b: Float) -> BoolTerm:
        equal = floats.eq(a.term, b.term)
        if self._unsure:
            equal = terms.and_(equal, terms.iff(*(floats.is_negative(x.term) for x in (a, b))))
        return terms.not_(
            terms.or_(equal, terms.and_(floats.is_nan(a.term), floats.is_nan(b.term)))
        )

    def _texts(self, a: Str, b: Str) -> BoolTerm:
        if a.name is not None or b.name is not None:
            return a.name != b.name and self._unsure
        pairs = enumerate(zip(a.chars, b.chars, strict=False))
        unlike = (terms.and_(terms.lt(at, a.length), terms.ne(x, y)) for at, (x, y) in pairs)
        return terms.any_of([terms.ne(a.length, b.length), *unlike])

    def _items(self, a: Items, b: Items, depth: int) -> BoolTerm:
        if a.rest or b.rest:
            # Each write names a new rest, so the same name means the same items.
            is_alike = a.rest and b.rest and a.rest.name == b.rest.name
            return terms.ne(a.length, b.length) if is_alike else self._unsure
        pairs = enumerate(zip(a.slots, b.slots, strict=False))
        unlike = (
            terms.and_(terms.lt(at, a.length), self.values(x, y, depth)) for at, (x, y) in pairs
        )
        return terms.any_of([terms.ne(a.length, b.length), *unlike])

    def objects(self, a: Ref, b: Ref, depth: int) -> BoolTerm:
        x: Cell | None = self._states[0].cell(a)
        y: Cell | None = self._states[1].cell(b)
        if depth > _DEEPEST:
            return self._unsure
        if isinstance(x, Items) and isinstance(y, Items):
            return self._items(x, y, depth)
        if isinstance(x, Fields) and isinstance(y, Fields) and x.rest == y.rest:
            old, new = (side.field for side in self._sides)
            names = {**x.known, **y.known}
            return terms.any_of(self.values(old(a, x, n), new(b, y, n), depth) for n in names)
        if not (isinstance(x, Entries) and isinstance(y, Entries)) or x.rest or y.rest:
            return self._unsure
        if len(x.entries) != len(y.entries):
            return self._unsure or terms.ne(x.size, y.size)
        return terms.any_of(
            terms.or_(
                terms.not_(terms.iff(e.present, f.present)),
                terms.and_(e.present, terms.or_(*(self.values(e[i], f[i], depth) for i in (1, 2)))),  # type: ignore[arg-type]
            )
            for e, f in zip(x.entries, y.entries, strict=True)
        )

    def written_inputs(self) -> BoolTerm:
        """In a proof: the objects that either run was given and has changed."""
        written = [[ref for ref in state.heap if ref.external] for state in self._states]
        old, new = ({_input_name(ref): ref for ref in refs} for refs in written)
        if None in old or old.keys() != new.keys():
            return True
        return terms.any_of(self.objects(ref, new[name], 0) for name, ref in old.items())


def can_be_compared(proof: Trace) -> bool:
    """A loop that has been summed up may never end, and only in one version."""
    has_loop = any(cause.code == "loop" for cause in proof.causes.values())
    return not (proof.has_effects or proof.gap or has_loop)


def differ(old: Side, new: Side, proving: bool) -> BoolTerm:
    """For a proof the term holds wherever the runs may differ; for a search, where they do."""
    traces = old.trace, new.trace
    if len(old.trace.exits) * len(new.trace.exits) > _MOST_EXIT_PAIRS:
        return proving
    if proving and not all(map(can_be_compared, traces)):
        return True
    found: list[BoolTerm] = []
    for a, first in zip(old.trace.exits, old.trace.final, strict=True):
        for b, second in zip(new.trace.exits, new.trace.final, strict=True):
            if (both := terms.and_(a.guard, b.guard)) is False:
                continue
            endings = _Endings((old, new), (first, second), proving)
            given = zip(old.trace.arguments, new.trace.arguments, strict=True)
            changes = [endings.written_inputs()] if proving else [endings.values(*p) for p in given]
            result = (a.origin is None) != (b.origin is None) or endings.values(a.value, b.value)
            found.append(terms.and_(both, terms.any_of([result, *changes])))
    return terms.any_of(found)
