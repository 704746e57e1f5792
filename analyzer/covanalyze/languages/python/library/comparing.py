"""Truthiness, identity, equality and order."""

import operator
from collections.abc import Callable
from functools import partial
from types import NoneType

from covanalyze.languages.python.library import (
    bridge,
    classes,
    keys,
    measures,
    numbers,
    protocols,
    set_relations,
)
from covanalyze.languages.python.library.kinds import (
    CORE_CLASSES,
    EMPTY_TUPLE,
    Named,
    Native,
    boolean,
    class_of,
    equals_by_identity,
    integer,
    is_opaque,
    is_ref,
    owns,
    term_of,
)
from covanalyze.languages.python.library.lengths import length
from covanalyze.languages.python.library.quantities import Known, Quantity
from covanalyze.symbolic import floats, terms, text
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.quantities import Measured
from covanalyze.symbolic.text import searching
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    Bool,
    Float,
    Host,
    Int,
    Mock,
    Nothing,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
    options,
)

_NUMBERS = (Int, Bool, Float)
_SCALARS = (Int, Bool, Float, Str, Nothing)
RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_REFLECTED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
# A loop compares many numbers, which must not crowd out the rarer hints about text.
_ROOM_FOR_NUMBERS = 150
# CPython keeps one object for each of these integers.
_SHARED_INTEGERS = (-5, 256)


class _Verdict(Opaque):
    """What comparing an opaque value gives. It may be no bool (an array's is not), but its truth
    is known to be `term`."""

    __slots__ = ("term",)

    def __init__(self, name: str, term: BoolTerm) -> None:
        super().__init__(name)
        self.term = term


def truth(m: Machine, value: Value) -> Value:
    return value if type(value) is Bool else boolean(is_true(m, value))


def is_true(m: Machine, value: Value) -> BoolTerm:
    if isinstance(value, Bool | _Verdict):
        return value.term
    if isinstance(value, Int | Float):
        return terms.not_(numbers.is_zero(value))
    if isinstance(value, Str):
        return terms.gt(value.length, 0)
    if value is NULL:
        return False
    if isinstance(value, Union):
        if is_scalar(value):
            return terms.any_of(terms.and_(guard, is_true(m, one)) for guard, one in value.options)
        return term_of(m.split(value, partial(truth, m)))
    if isinstance(value, Quantity):
        return measures.is_true(value)
    if is_opaque(value):
        if classes.is_open_stream(m, value):
            return True
        nothing = classes.opaque_is(m, value, NoneType)
        return terms.and_(terms.not_(nothing), protocols.unknown_truth(m, "truth", [value]))
    if not owns(value):
        verdict = protocols.special(m, value, "__bool__") or protocols.special(m, value, "__len__")
        return is_true(m, verdict or protocols.underlying(m, value) or TRUE)
    if isinstance(value, Native):
        return bool(value.payload is NotImplemented or value.payload)
    if hasattr(class_of(value), "__len__") and not isinstance(value, Named):
        return is_true(m, length(m, value))
    return True


def is_scalar(value: Value) -> bool:
    """Whether comparing it for equality can neither raise nor run the user's code."""
    return all(isinstance(one, _SCALARS) for _, one in options(value))


def _across(a: Value, b: Value, test: Callable[[Value, Value], BoolTerm]) -> BoolTerm:
    return terms.any_of(
        terms.and_(terms.and_(ours, theirs), test(x, y))
        for ours, x in options(a)
        for theirs, y in options(b)
    )


def identical(m: Machine, a: Value, b: Value) -> BoolTerm:
    if isinstance(a, Union) or isinstance(b, Union):
        return _across(a, b, partial(identical, m))
    if is_opaque(b):
        a, b = b, a
    if is_opaque(a):
        if b is NULL:
            return classes.opaque_is(m, a, NoneType)
        possible = b is not a and not is_opaque(b) and (cls := class_of(b)) is not None
        of_class = classes.opaque_is(m, a, cls) if possible and cls else True
        question = frozenset((a, b.term if isinstance(b, Bool) else b))
        return terms.and_(of_class, m.unknown_truth(question, classes.origin_of(m, a)))
    # In a proof, one value stands for the results of equal calls, which are different objects.
    if a is b and not (m.proving and isinstance(a, Int | Float | Str | Tuple)):
        return True
    if isinstance(a, Ref) and isinstance(b, Ref):
        return m.same_object(a, b)
    if isinstance(a, Int) and isinstance(b, Bool):
        a, b = b, a
    if isinstance(a, Bool) and isinstance(b, Int):
        return terms.and_(classes.may_be_bool(m, b), numbers.equal(a, b))
    if m.proving and (_may_be_member(a, b) or _may_be_member(b, a)):
        return m.unknown_truth(frozenset((a, b)))
    if type(a) is not type(b) or isinstance(a, Nothing):
        return False
    if isinstance(a, Named) and isinstance(b, Named):
        if m.proving and a.payload.startswith("os.path") != b.payload.startswith("os.path"):
            return protocols.unknown_truth(m, "is", [a, b], False)  # `posixpath` or `ntpath`
        return a.real is b.real
    if isinstance(a, Host) and isinstance(b, Host):
        if a.payload is b.payload or not isinstance(a, Native) or a.type is not b.type:
            return a.payload is b.payload
        if a.payload == a.payload and a.payload != b.payload:
            return False
    if isinstance(a, Mock) and isinstance(b, Mock):
        return a.path == b.path
    if a.type.name == "class" and not m.proving:  # one value stands for each of the user's
        return False
    return _maybe_identical(m, a, b)


def _may_be_member(value: Value, member: Value) -> bool:
    """What is declared an `int` may be a member of an `IntEnum`."""
    if member.type.kind != "enum" or not isinstance(value, Int | Float | Str):
        return False
    return not {*getattr(member.type.cls, "outside_bases", ())} <= {"enum.Enum", "enum.Flag"}


def _maybe_identical(m: Machine, a: Value, b: Value) -> BoolTerm:
    """Whether two equal immutable values are one object is up to the runtime."""
    if isinstance(a, Bool):
        return numbers.equal(a, b)
    possible: BoolTerm = True
    certain: BoolTerm = False
    if isinstance(a, Int):
        possible = numbers.equal(a, b)
        certain = terms.between(_SHARED_INTEGERS[0], a.term, _SHARED_INTEGERS[1])
        certain = certain if not m.proving else False
    elif isinstance(a, Float) and isinstance(b, Float):
        both_nan = terms.and_(floats.is_nan(a.term), floats.is_nan(b.term))
        possible = terms.or_(floats.eq(a.term, b.term), both_nan)
    elif isinstance(a, Str):
        possible = equal(m, a, b)
    if possible is False or certain is True:
        return possible
    return terms.and_(
        possible, terms.or_(certain, protocols.unknown_truth(m, "is", [a, b, EMPTY_TUPLE], False))
    )


def equal(m: Machine, a: Value, b: Value) -> BoolTerm:
    """The truth of `a == b`."""
    if isinstance(a, Str):
        if isinstance(b, Str):
            return a.type.name == b.type.name and text.equal(m, a, b)
    elif isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        return numbers.equal(a, b)
    if isinstance(a, _SCALARS) and isinstance(b, _SCALARS):
        return a is b
    if is_scalar(a) and is_scalar(b):
        return _across(a, b, partial(equal, m))
    return is_true(m, compare("==", m, a, b))


def same_or_equal(m: Machine, a: Value, b: Value) -> BoolTerm:
    """How collections compare their items. A NaN equals itself here, if it is one object."""
    if a is b and not is_opaque(a) and not (m.proving and isinstance(a, Float | Union)):
        return True
    if isinstance(a, Float) and isinstance(b, Float):
        both_nan = terms.and_(floats.is_nan(a.term), floats.is_nan(b.term))
        same = both_nan is not False and terms.and_(both_nan, identical(m, a, b))
        return terms.or_(floats.eq(a.term, b.term), same)
    if isinstance(a, Union) or isinstance(b, Union):
        if is_scalar(a) and is_scalar(b):
            return _across(a, b, partial(same_or_equal, m))
        return term_of(m.split_all([a, b], lambda x, y: boolean(same_or_equal(m, x, y))))
    if is_opaque(a) or is_opaque(b):
        # Beside a constant that equals itself, being one object makes no difference.
        plain = any(isinstance(each, Known) and each.measure() for each in (a, b))
        if isinstance(a, Measured) and isinstance(b, Measured) and (plain or m.mode == "find"):
            return equal(m, a, b)
        return protocols.unknown_truth(m, "comparing items", [a, b])
    if isinstance(a, Ref) and isinstance(b, Ref) and (same := m.same_object(a, b)) is not False:
        return terms.or_(same, equal(m, a, b))
    return equal(m, a, b)


def equal_where(m: Machine, guard: BoolTerm, a: Value, b: Value) -> BoolTerm:
    """`guard`, and the items are equal. They are garbage where it does not hold."""
    if guard is False or not (is_scalar(a) and is_scalar(b)):
        return protocols.provided(m, guard, lambda: same_or_equal(m, a, b))
    return terms.and_(guard, same_or_equal(m, a, b))


def _items_equal(m: Machine, a: Items, b: Items) -> BoolTerm:
    result = terms.eq(a.length, b.length)
    if a is b or result is False:
        return result
    if a.rest:
        a, b = b, a
    for index, (exists, item) in enumerate(lists.present(a)):
        m.spend(1)
        live = terms.and_(result, exists)
        if live is False or (not b.rest and index >= len(b.slots)):
            break
        same = equal_where(m, live, item, lists.at(m, b, index))
        result = terms.and_(result, terms.implies(exists, same))
    return result


def _items_order(m: Machine, symbol: str, a: Items, b: Items) -> BoolTerm:
    """The first items that differ decide; failing that, the lengths."""
    tied: BoolTerm = True
    result: BoolTerm = False
    for (ours, x), (theirs, y) in zip(lists.present(a), lists.present(b), strict=False):
        m.spend(1)
        live = terms.and_(tied, terms.and_(ours, theirs))
        differ = terms.and_(live, terms.not_(equal_where(m, live, x, y)))
        decides = protocols.provided(m, differ, partial(holds, m, symbol, x, y))
        result, tied = terms.or_(result, decides), terms.and_(tied, terms.not_(differ))
    lengths = (terms.lt if symbol == "<" else terms.le)(a.length, b.length)
    return terms.or_(result, terms.and_(tied, lengths))


def _dicts_equal(m: Machine, a: Entries, b: Entries) -> BoolTerm:
    result = terms.eq(a.size, b.size)
    if a is b or result is False:
        return result
    if a.rest:
        a, b = b, a
    for present, key, value in a.entries:
        there, other = keys.lookup(m, b, key)
        same = equal_where(m, terms.and_(terms.and_(result, present), there), value, other)
        result = terms.and_(result, terms.implies(present, same))
    return result


def _sequence(m: Machine, value: Value) -> Items | None:
    if isinstance(value, Tuple):
        return value.items
    return m.read(value, Items) if isinstance(value, Ref) and class_of(value) is list else None


def _as_number(value: Value) -> Value:
    """An `HTTPStatus`, say, compares as the integer that it is."""
    is_int = isinstance(value, Native) and isinstance(value.payload, int)
    return integer(int(getattr(value, "payload", 0))) if is_int else value


def _on_builtins(m: Machine, symbol: str, a: Value, b: Value) -> BoolTerm:
    """`symbol` is one of `==`, `<` and `<=`."""
    a, b = (_as_number(side) for side in (a, b))
    if isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        if symbol == "==" and not (isinstance(a.term, Node) or isinstance(b.term, Node)):
            _suggest_equal(m, a.term, b.term)
        return numbers.equal(a, b) if symbol == "==" else numbers.less(a, b, symbol == "<=")
    if isinstance(a, Str) and isinstance(b, Str) and a.type.name == b.type.name:
        if symbol == "==":
            return text.equal(m, a, b)
        return terms.lt(searching.compare(m, a, b), int(symbol == "<="))
    if type(a) is type(b) and (x := _sequence(m, a)) and (y := _sequence(m, b)):
        return _items_equal(m, x, y) if symbol == "==" else _items_order(m, symbol, x, y)
    if set_relations.is_set_like(a) and set_relations.is_set_like(b):
        return set_relations.related(m, symbol, a, b)
    sides = class_of(a), class_of(b)
    if symbol == "==" and is_ref(a, "dict") and is_ref(b, "dict") and dict in sides:
        assert isinstance(a, Ref) and isinstance(b, Ref)
        return _dicts_equal(m, m.read(a, Entries), m.read(b, Entries))
    if sides != (range, range) and all(cls in CORE_CLASSES for cls in sides):
        return a is b if symbol == "==" else m.fail("TypeError")
    by_identity = equals_by_identity(a) and equals_by_identity(b)
    if symbol == "==" and (by_identity or NULL in (a, b) or Named in (type(a), type(b))):
        return identical(m, a, b)
    real = getattr(operator, RELATIONS[symbol])
    return is_true(m, bridge.call(m, symbol, real, [a, b], unordered=True))


def _on_objects(m: Machine, symbol: str, a: Value, b: Value) -> Value:
    def ask(relation: str, first: Value, second: Value) -> Value | None:
        result = protocols.special(m, first, f"__{RELATIONS[relation]}__", second)
        if result is None and relation == "!=" and (result := ask("==", first, second)):
            return m.split(result, lambda one: one if _declined(one) else _negated(m, one))
        return result

    def by_default() -> Value:
        x, y = protocols.underlying(m, a), protocols.underlying(m, b)
        if x or y:
            return compare(symbol, m, x or a, y or b)
        if symbol not in ("==", "!="):
            m.fail("TypeError")
        return boolean(terms.iff(identical(m, a, b), symbol == "=="))

    def reflected() -> Value:
        return protocols.or_else(m, ask(_REFLECTED[symbol], b, a), by_default)

    return protocols.or_else(m, ask(symbol, a, b), reflected)


def _suggest_equal(m: Machine, a: float, b: float) -> None:
    if a != b and len(m.hints) < _ROOM_FOR_NUMBERS:
        m.suggest(a, b)
        m.suggest(b, a)


def _declined(value: Value) -> bool:
    return isinstance(value, Native) and value.payload is NotImplemented


def _negated(m: Machine, value: Value) -> Value:
    return boolean(terms.not_(is_true(m, value)))


def compare(symbol: str, m: Machine, a: Value, b: Value) -> Value:
    if type(a) is Int and type(b) is Int and type(a.term) is int and type(b.term) is int:
        if symbol in ("==", "!="):
            _suggest_equal(m, a.term, b.term)
        return TRUE if getattr(operator, RELATIONS[symbol])(a.term, b.term) else FALSE
    if isinstance(a, Union) or isinstance(b, Union):
        if symbol in ("==", "!=") and is_scalar(a) and is_scalar(b):
            return boolean(terms.iff(equal(m, a, b), symbol == "=="))
        return m.split_all([a, b], partial(compare, symbol, m))
    opaque = is_opaque(a) or is_opaque(b)
    if not (owns(a) and owns(b)) and not any(map(measures.is_wholly_opaque, (a, b))):
        return _on_objects(m, symbol, a, b)
    if symbol in (">", ">="):
        symbol, a, b = _REFLECTED[symbol], b, a
    relation = "==" if symbol == "!=" else symbol
    measured = isinstance(a, Measured) or isinstance(b, Measured)
    if measured and (term := measures.compare(m, relation, a, b)) is not None:
        return boolean(terms.iff(term, symbol != "!="))
    if opaque:
        term = protocols.unknown_truth(m, relation, [a, b])
        assert isinstance(term, Node)
        name = m.unknowns.name(m.trace.cause_of(term.args[0]))
        return _Verdict(name, terms.iff(term, symbol != "!="))
    try:
        term = _on_builtins(m, relation, a, b)
    except Unmodelled:
        term = protocols.unknown_truth(m, relation, [a, b])
    return boolean(terms.not_(term) if symbol == "!=" else term)


def holds(m: Machine, symbol: str, a: Value, b: Value) -> BoolTerm:
    return is_true(m, compare(symbol, m, a, b))
