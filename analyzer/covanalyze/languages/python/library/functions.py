"""The built-in functions that run through their arguments."""

import math
from collections.abc import Callable
from functools import partial

from covanalyze.ir.types import BOOL
from covanalyze.languages.python.library import (
    calling_cursors,
    comparing,
    cursors,
    decimals,
    draining,
    iteration,
    keys,
    operators,
    protocols,
    subscripts,
)
from covanalyze.languages.python.library.kinds import (
    EMPTY_TUPLE,
    FLOAT,
    INT,
    Range,
    View,
    boolean,
    class_of,
    fixed,
    integer,
    is_opaque,
    is_ref,
    scalar,
    term_of,
)
from covanalyze.languages.python.library.quantities import DECIMAL
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import editing
from covanalyze.symbolic.values import (
    FALSE,
    Float,
    Int,
    Ref,
    Str,
    Tuple,
    Unmodelled,
    Value,
    options,
)

_ZERO = integer(0)


@model("range")
def _range(
    m: Machine, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    start, end = (0, _index(m, first)) if stop is None else (_index(m, first), _index(m, stop))
    by = 1 if step is None else _index(m, step)
    m.raise_if(terms.eq(by, 0), "ValueError")
    return Range(start, end, by)


def _index(m: Machine, value: Value) -> IntTerm:
    if is_opaque(value):
        value = protocols.unknown_pure(m, "an index", [value], INT)
    return subscripts.index_of(m, value)


@model("iter", "tuple_iterator.__iter__")
def _iter(m: Machine, source: Value, sentinel: Value | None = None, /) -> Value:
    if sentinel:
        return iteration.over(m, calling_cursors.Calling(source, sentinel))
    return iteration.new_iterator(m, source)


@model("next", "tuple_iterator.__next__", split=1)
def _next(m: Machine, iterator: Value, default: Value | None = None, /) -> Value:
    if class_of(iterator) is None:
        result = None if default else protocols.special(m, iterator, "__next__")
        if result is None:
            raise Unmodelled("next()")
        return result
    if not iteration.is_iterator(iterator):
        if hasattr(class_of(iterator), "__next__"):
            raise Unmodelled("next()")
        m.fail("TypeError")
    exists, item = iteration.advance(m, iterator, 0)
    return m.branch(exists, lambda: item, lambda: default or m.fail("StopIteration"))


@model("enumerate")
def _enumerate(m: Machine, iterable: Value, start: Value = _ZERO) -> Value:
    first = subscripts.index_of(m, start)
    return iteration.over(m, cursors.Numbered(iteration.begin(m, iterable), first))


@model("zip")
def _zip(m: Machine, /, *sources: Value, strict: Value = FALSE) -> Value:
    checked = fixed(strict, bool)
    return iteration.over(
        m, calling_cursors.Zipped([iteration.begin(m, s) for s in sources], None, checked)
    )


@model("map")
def _map(m: Machine, function: Value, first: Value, /, *others: Value) -> Value:
    sources = [iteration.begin(m, source) for source in (first, *others)]
    return iteration.over(m, calling_cursors.Zipped(sources, function))


@model("filter")
def _filter(m: Machine, test: Value, source: Value, /) -> Value:
    return iteration.over(m, calling_cursors.FilteredBy(iteration.new_iterator(m, source), test))


@model("reversed")
def _reversed(m: Machine, source: Value, /) -> Value:
    if result := protocols.special(m, source, "__reversed__"):
        return result
    if isinstance(source, Range):
        last = source.at(terms.sub(source.length, 1))
        before_first = terms.sub(source.start, source.step)
        return iteration.over(m, Range(last, before_first, terms.neg(source.step)))
    if isinstance(source, Str):
        return iteration.over(m, editing.reverse(m, source))
    if isinstance(source, Ref) and class_of(source) is list:
        return iteration.over(m, cursors.Backwards(m, source))
    if class_of(source) is None or (source.type.kind == "code" and not isinstance(source, View)):
        raise Unmodelled("reversed()")
    if not (isinstance(source, Tuple | View) or is_ref(source, "dict") or is_ref(source, "list")):
        m.fail("TypeError")
    held = source.of if isinstance(source, View) else source
    sources = {held: m.state.cell(held)} if isinstance(held, Ref) else {}
    return iteration.over(m, cursors.Watched(lists.reverse(m, draining.drain(m, source)), sources))


def _some(m: Machine, source: Value, wanted: bool) -> BoolTerm:
    """Whether any item has this truth."""
    if not iteration.is_iterator(source) and class_of(source) is not None:
        items = draining.drain(m, source, ordered=False)
        if items.rest:
            either = protocols.unknown_pure(m, "any()", [source, EMPTY_TUPLE], BOOL)
            return terms.and_(terms.gt(items.length, 0), term_of(either))
        if all(map(comparing.is_scalar, items.slots)):
            m.spend(len(items.slots) // 4)
            return terms.any_of(
                terms.and_(exists, terms.iff(comparing.is_true(m, item), wanted))
                for exists, item in lists.present(items)
            )
    cursor = iteration.begin(m, source)
    return draining.scan(m, cursor, lambda item: terms.iff(comparing.is_true(m, item), wanted))


@model("any")
def _any(m: Machine, source: Value, /) -> Value:
    return boolean(_some(m, source, True))


@model("all")
def _all(m: Machine, source: Value, /) -> Value:
    return boolean(terms.not_(_some(m, source, False)))


def classes_among(items: Items) -> set[type | None]:
    if items.rest:
        return {{"int": int, "bool": bool, "float": float}.get(items.rest.type.kind)}
    return {class_of(one) for slot in items.slots for _, one in options(slot)}


def in_any_order(m: Machine, source: Value, orderless: set[type]) -> Items:
    """The items. A set's order is of no account if all are of one of these classes."""
    items = draining.drain(m, source, ordered=False)
    classes = classes_among(items)
    if is_ref(source, "set") and not (len(classes) == 1 and classes <= orderless):
        return draining.drain(m, source)
    return items


def folded(
    m: Machine, items: Items, start: Value, combine: Callable[[Machine, Value, Value], Value]
) -> Value:
    result = start
    for exists, item in lists.present(items):
        m.spend(1)
        result = m.branch(exists, partial(combine, m, result, item), partial(_same, result))
    return result


def _same(value: Value) -> Value:
    return value


@model("sum")
def _sum(m: Machine, source: Value, /, start: Value = _ZERO) -> Value:
    if isinstance(start, Str):
        m.fail("TypeError")
    items = in_any_order(m, source, {int})
    whole_numbers = classes_among(items) | {class_of(start)} <= {int, bool}
    if items.rest and whole_numbers:
        total = m.unknowns.remembered(("sum", items.rest.name), INT, items.rest.name)
        return m.branch(
            terms.eq(items.length, 0), lambda: start, lambda: operators.binary("+")(m, start, total)
        )
    numeric = isinstance(start, Int) or decimals.is_decimal(start)
    if items.rest and items.rest.type.bound is DECIMAL and numeric:
        added = partial(protocols.unknown_pure, m, "sum()", [source, start], DECIMAL)
        return m.branch(terms.eq(items.length, 0), lambda: start, added)
    total = folded(m, items, start, operators.binary("+"))
    if m.mode == "find" or whole_numbers or (len(items.slots) < 3 and start is _ZERO):
        return total
    return m.split(total, partial(_in_every_version, m, [start, *items.slots]))


def _in_every_version(m: Machine, addends: list[Value], total: Value) -> Value:
    """Since Python 3.12, `sum` makes up for the rounding of floats. Before, it did not."""
    if not isinstance(total, Float):
        return total
    reals, naive = list(map(scalar, addends)), total.term
    known = all(type(real) in (bool, int, float) for real in reals) and type(naive) is float
    if known and (not math.isfinite(scalar(total)) or math.fsum(reals) == naive):
        return total
    return m.unknown("the rounding of sum()", [EMPTY_TUPLE], FLOAT, (), pure=True)


@model("hash")
def _hash(m: Machine, value: Value, /) -> Value:
    keys.check_hashable(m, value)
    return m.unknown("hash()", [value], INT, (), pure=True)


@model("id")
def _id(m: Machine, value: Value, /) -> Value:
    return m.unknown("id()", [EMPTY_TUPLE], INT, (), pure=True)
