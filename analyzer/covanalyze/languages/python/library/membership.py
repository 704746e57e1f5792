"""The `in` operator."""

import operator
from functools import partial

from covanalyze.languages.python.library import (
    bridge,
    classes,
    comparing,
    draining,
    effects,
    iteration,
    keys,
    protocols,
)
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    CORE_CLASSES,
    MISSING,
    Native,
    Range,
    View,
    boolean,
    class_of,
    is_opaque,
    is_ref,
    scalar,
    term_of,
    whole,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.text import searching
from covanalyze.symbolic.values import (
    Bool,
    Float,
    Int,
    Nothing,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_LASTING = (str, bytes, list, tuple, dict, set, frozenset)


def _in_text(m: Machine, item: Value, whole_text: Str) -> BoolTerm:
    if isinstance(item, Str) and item.type.name == whole_text.type.name:
        if item.text and whole_text.text and len(item.text) == 1:
            m.suggest(item.text, whole_text.text[0])
            m.suggest(item.text, whole_text.text[-1])
        return searching.contains(m, whole_text, item)
    if whole_text.type.name == "bytes" and isinstance(item, Int | Bool):
        m.raise_if(terms.not_(terms.between(0, whole(item), 255)), "ValueError")
        byte = Str.closed(1, [terms.clamp(whole(item), 0, 255)], whole_text.type)
        return searching.contains(m, whole_text, byte)
    if class_of(item) in CORE_CLASSES:
        m.fail("TypeError")
    if plain := protocols.underlying(m, item):
        return contains(m, plain, whole_text)
    return comparing.is_true(m, bridge.call(m, "in", operator.contains, [whole_text, item]))


def _in_range(m: Machine, item: Value, span: Range) -> BoolTerm:
    if not isinstance(item, Int | Bool):
        if isinstance(item, Str | Nothing):
            return False
        return comparing.is_true(m, bridge.call(m, "in", operator.contains, [span, item]))
    offset = terms.sub(whole(item), span.start)
    rising = terms.gt(span.step, 0)
    started = terms.choose(rising, terms.ge(offset, 0), terms.le(offset, 0))
    in_step = terms.eq(terms.floor_mod(offset, span.step), 0)
    for end in (span.start, span.stop):
        if m.concrete and not isinstance(end, Node):
            m.suggest(scalar(item), end)
    return terms.all_of([started, span.before_end(whole(item)), in_step])


def _in_items(m: Machine, item: Value, items: Items) -> BoolTerm:
    if items.rest:
        about = Opaque(items.rest.name)
        question = m.unknowns.remembered(("items", items.rest.name), about.type, items.rest.name)
        return terms.and_(
            terms.gt(items.length, 0), protocols.unknown_truth(m, "in", [item, question])
        )
    found: BoolTerm = False
    m.spend(len(items.slots) // 4)
    for exists, slot in lists.present(items):
        live = (
            exists
            if comparing.is_scalar(slot) and comparing.is_scalar(item)
            else terms.and_(exists, terms.not_(found))
        )
        found = terms.or_(found, comparing.equal_where(m, live, item, slot))
        if m.concrete and isinstance(slot, Int | Float) and scalar(item) is not MISSING:
            m.suggest(scalar(item), scalar(slot))
        if found is True:
            break
    return found


def contains(m: Machine, item: Value, within: Value) -> BoolTerm:
    if isinstance(within, Union) or (isinstance(item, Union) and isinstance(within, Str | Range)):
        return term_of(m.split_all([item, within], lambda *both: boolean(contains(m, *both))))
    if effects.is_environment(within):
        return comparing.is_true(m, effects.patched(m, "os._Environ.__contains__", [item]))
    if m.proving and is_opaque(within):  # a search uses up an iterator
        lasting = terms.any_of(classes.opaque_is(m, within, cls) for cls in _LASTING)
        m.branch(terms.not_(lasting), lambda: m.unknown("in", [item, within]))
    if is_opaque(within) or (is_opaque(item) and isinstance(within, Str | Range | Native)):
        return protocols.unknown_truth(m, "in", [item, within])
    if is_ref(within, "list"):
        objects(m).lacks(m, within, item, is_needed=False)
    if isinstance(within, Str):
        return _in_text(m, item, within)
    if isinstance(within, Range):
        return _in_range(m, item, within)
    if isinstance(within, View) and within.part == "keys":
        within = within.of
    if isinstance(within, Ref) and (is_ref(within, "dict") or is_ref(within, "set")):
        if is_ref(item, "set") and is_ref(within, "set"):
            raise Unmodelled("a set as a member of a set")
        keys.check_hashable(m, item)
        objects(m).lacks(m, within, item, is_needed=False)
        return keys.lookup(m, m.read(within, Entries), item)[0]
    if result := protocols.special(m, within, "__contains__", item):
        return comparing.is_true(m, result)
    if isinstance(within, Native) or class_of(within) is bytearray:
        return comparing.is_true(m, bridge.call(m, "in", operator.contains, [within, item]))
    if isinstance(within, Tuple | View) or is_ref(within, "list"):
        is_plain = comparing.is_scalar(item) or (
            isinstance(item, Tuple) and all(map(comparing.is_scalar, item.parts()))
        )
        if isinstance(within, View) and within.part == "items" and not is_plain:
            raise Unmodelled("in")  # it would have to be hashed
        return _in_items(m, item, draining.drain(m, within))
    if plain := protocols.underlying(m, within):
        return contains(m, item, plain)
    return draining.scan(m, iteration.begin(m, within), partial(comparing.same_or_equal, m, item))
