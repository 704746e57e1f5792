"""The model of each operator's symbol, and arithmetic for every pair of types."""

import operator
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from functools import cache, partial
from types import UnionType
from typing import Any, NamedTuple

from covanalyze.ir.types import ANY
from covanalyze.languages.python.library import (
    bridge,
    calls,
    comparing,
    dicts,
    formatting,
    lengths,
    measures,
    membership,
    namespace,
    numbers,
    protocols,
    sequences,
    set_relations,
    sets,
)
from covanalyze.languages.python.library.kinds import (
    CORE_CLASSES,
    INT,
    MISSING,
    TUPLE,
    Named,
    Native,
    View,
    boolean,
    class_of,
    is_opaque,
    is_ref,
    owns,
    scalar,
    type_for,
    whole,
)
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_BITS, Machine
from covanalyze.symbolic.quantities import Measured
from covanalyze.symbolic.text import editing
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)


class _Operator(NamedTuple):
    method: str
    real: Callable[..., Any]


BINARY = {
    "+": _Operator("add", operator.add),
    "-": _Operator("sub", operator.sub),
    "*": _Operator("mul", operator.mul),
    "/": _Operator("truediv", operator.truediv),
    "//": _Operator("floordiv", operator.floordiv),
    "%": _Operator("mod", operator.mod),
    "**": _Operator("pow", operator.pow),
    "<<": _Operator("lshift", operator.lshift),
    ">>": _Operator("rshift", operator.rshift),
    "&": _Operator("and", operator.and_),
    "|": _Operator("or", operator.or_),
    "^": _Operator("xor", operator.xor),
    "@": _Operator("matmul", operator.matmul),
}
UNARY = {
    "-": _Operator("neg", operator.neg),
    "+": _Operator("pos", operator.pos),
    "~": _Operator("invert", operator.invert),
}
_UNION = type_for(UnionType, "tuple")
_NUMBERS = (Int, Bool, Float)


def _refuse_huge(symbol: str, a: Any, b: Any) -> None:
    """Only exact numbers have a numerator, and only they can grow without bound."""
    if symbol not in ("**", "<<") or not hasattr(a, "numerator") or not hasattr(b, "numerator"):
        return
    size = max(abs(a.numerator), a.denominator)
    if symbol == "<<":
        bits = b.numerator if size and a else 0
    else:
        bits = (size.bit_length() - 1) * (abs(b.numerator) // b.denominator)
    if bits > MAX_BITS and not (type(a) is int and type(b) is int and b < 0):
        raise Unmodelled("a very large integer")


def _on_numbers(m: Machine, symbol: str, a: Value, b: Value) -> Value:
    x, y = scalar(a), scalar(b)
    if x is MISSING or y is MISSING:
        return numbers.arithmetic(m, symbol, a, b)
    _refuse_huge(symbol, x, y)
    try:
        return bridge.lift(m, BINARY[symbol].real(x, y))
    except (ArithmeticError, TypeError, ValueError) as error:
        m.fail(type(error).__name__)


def _on_sequences(m: Machine, symbol: str, a: Value, b: Value) -> Value | None:
    cls = class_of(a)
    if symbol == "+" and cls is class_of(b):
        if isinstance(a, Str) and isinstance(b, Str):
            return text.concat(m, a, b)
        if isinstance(a, Ref) and isinstance(b, Ref) and cls is list:
            return sequences.list_from(m, lists.concat(m, m.read(a, Items), m.read(b, Items)))
    if symbol == "+" and isinstance(a, Tuple) and isinstance(b, Tuple):
        return Tuple(lists.concat(m, a.items, b.items), TUPLE)
    if symbol == "*" and isinstance(a, Int | Bool):
        a, b = b, a
    if symbol != "*" or not isinstance(b, Int | Bool):
        return None
    if isinstance(a, Str | Tuple) or is_ref(a, "list"):
        lengths.check_index_size(m, whole(b))
    if isinstance(a, Str):
        return editing.repeat(m, a, whole(b))
    if isinstance(a, Tuple):
        return Tuple(sequences.repeated(m, a.items, whole(b)), TUPLE)
    if isinstance(a, Ref) and is_ref(a, "list") and getattr(a.type, "setting", None) is None:
        return m.allocate(a.type, sequences.repeated(m, m.read(a, Items), whole(b)))
    return None


def _union_of_classes(*sides: Value) -> Value:
    """`int | None`, which `isinstance` takes as it does a tuple."""
    members = [namespace.named_class(type(None)) if side is NULL else side for side in sides]
    if not all(namespace.real_class(each) or each.type is _UNION for each in members):
        raise Unmodelled("a union of classes")
    return Tuple(Items.of(members), _UNION)


def _on_builtins(m: Machine, symbol: str, a: Value, b: Value) -> Value:
    if isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        return _on_numbers(m, symbol, a, b)
    if (result := _on_sequences(m, symbol, a, b)) is not None:
        return result
    if symbol in "|&-^" and set_relations.is_set_like(a) and set_relations.is_set_like(b):
        return sets.combined(m, symbol, a, b)
    classes = class_of(a), class_of(b)
    if symbol == "|" and classes == (dict, dict):
        return dicts.merged(m, a, b)
    if symbol == "|" and any(isinstance(side, Named) or side.type is _UNION for side in (a, b)):
        return _union_of_classes(a, b)
    if all(cls in CORE_CLASSES for cls in classes):
        m.fail("TypeError")
    if any(isinstance(side, View) for side in (a, b)) or (symbol == "*" and is_ref(a, "list")):
        raise Unmodelled(symbol)
    if any(isinstance(side, Native) for side in (a, b)):
        if symbol == "*" and not all(isinstance(side, (Native, *_NUMBERS)) for side in (a, b)):
            raise Unmodelled(symbol)
        _refuse_huge(symbol, bridge.lower(m, a), bridge.lower(m, b))
    return bridge.call(m, symbol, BINARY[symbol].real, [a, b])


def _on_objects(m: Machine, symbol: str, a: Value, b: Value) -> Value:
    method = BINARY[symbol].method

    def as_builtins() -> Value:
        x, y = protocols.underlying(m, a), protocols.underlying(m, b)
        if x or y:
            return binary(symbol)(m, x or a, y or b)
        if symbol in "*|" and not any(isinstance(side, _NUMBERS) for side in (a, b)):
            raise Unmodelled(symbol)  # a repeat by `__index__`, or a union of classes
        m.fail("TypeError")

    def reflected() -> Value:
        result = None if a.type is b.type else protocols.special(m, b, f"__r{method}__", a)
        return protocols.or_else(m, result, as_builtins)

    return protocols.or_else(m, protocols.special(m, a, f"__{method}__", b), reflected)


def _binary(symbol: str, m: Machine, a: Value, b: Value) -> Value:
    if type(a) is Int and type(b) is Int and type(a.term) is int and type(b.term) is int:
        if symbol == "+":
            return Int(a.term + b.term, INT)
        if symbol == "-":
            return Int(a.term - b.term, INT)
    if isinstance(a, Union) or isinstance(b, Union):
        return m.split_all([a, b], partial(_binary, symbol, m))
    if symbol == "%" and isinstance(a, Str):
        return formatting.percent(m, a, b)
    if not (owns(a) and owns(b)) and not any(map(measures.is_wholly_opaque, (a, b))):
        return _on_objects(m, symbol, a, b)
    measured = isinstance(a, Measured) or isinstance(b, Measured)
    if measured and (result := measures.arithmetic(m, symbol, a, b)):
        return result
    if not (is_opaque(a) or is_opaque(b)):
        try:
            return _on_builtins(m, symbol, a, b)
        except Unmodelled:
            pass
    return protocols.unknown_pure(m, symbol, [a, b], ANY)


@cache
def binary(symbol: str) -> Callable[[Machine, Value, Value], Value]:
    return partial(_binary, symbol)


_UPDATES = {
    ("list", "+"): "extend",
    ("set", "|"): "update",
    ("set", "&"): "intersection_update",
    ("set", "-"): "difference_update",
    ("set", "^"): "symmetric_difference_update",
    ("dict", "|"): "update",
}


def _in_place(symbol: str, m: Machine, a: Value, b: Value) -> Value:
    if isinstance(a, (*_NUMBERS, Str, Measured)):
        return _binary(symbol, m, a, b)
    if isinstance(a, Union) or isinstance(b, Union):
        return m.split_all([a, b], partial(_in_place, symbol, m))
    if is_opaque(a):
        is_arithmetic = isinstance(b, _NUMBERS) and symbol != "*"
        return _binary(symbol, m, a, b) if is_arithmetic else m.unknown(f"{symbol}=", [a, b])
    if not owns(a):
        result = protocols.special(m, a, f"__i{BINARY[symbol].method}__", b)
        if result is None and isinstance(protocols.underlying(m, a), Ref):
            raise Unmodelled(f"{symbol}=")
        return protocols.or_else(m, result, lambda: _binary(symbol, m, a, b))
    cls = class_of(a)
    if not isinstance(a, Ref) or not hasattr(cls, f"__i{BINARY[symbol].method}__"):
        return _binary(symbol, m, a, b)
    if is_opaque(b) or not owns(b):
        raise Unmodelled(f"{symbol}=")
    update = _UPDATES.get((a.type.kind, symbol))
    if update and (
        cls in (list, dict, defaultdict, OrderedDict) or (cls is set and is_ref(b, "set"))
    ):
        calls.call_method(m, a, update, [b], {})
        return a
    if cls is list and isinstance(b, Int | Bool):
        lengths.check_index_size(m, whole(b))
        m.write(a, sequences.repeated(m, m.read(a, Items), whole(b)))
        return a
    if cls in (list, set) or symbol == "*":
        raise Unmodelled(f"{symbol}=")
    method = f"__i{BINARY[symbol].method}__"
    return bridge.call(m, f"{a.type.name}.{method}", getattr(operator, method), [a, b])


@cache
def in_place(symbol: str) -> Callable[[Machine, Value, Value], Value]:
    return partial(_in_place, symbol)


def _unary(symbol: str, m: Machine, value: Value) -> Value:
    if isinstance(value, _NUMBERS):
        return numbers.negate(m, symbol, value)
    if isinstance(value, Union):
        return m.split(value, partial(_unary, symbol, m))
    if result := measures.unary(m, symbol, value):
        return result
    if is_opaque(value):
        return protocols.unknown_pure(m, f"unary {symbol}", [value])
    method = f"__{UNARY[symbol].method}__"
    if result := protocols.special(m, value, method):
        return result
    if plain := protocols.underlying(m, value):
        return _unary(symbol, m, plain)
    if not hasattr(class_of(value), method):
        m.fail("TypeError")
    return bridge.call(m, symbol, UNARY[symbol].real, [value])


@cache
def unary(symbol: str) -> Callable[[Machine, Value], Value]:
    return partial(_unary, symbol)


@cache
def comparison(symbol: str) -> Callable[[Machine, Value, Value], Value]:
    if symbol in comparing.RELATIONS:
        return partial(comparing.compare, symbol)
    test = comparing.identical if symbol.startswith("is") else membership.contains
    if "not" in symbol:
        return lambda m, a, b: boolean(terms.not_(test(m, a, b)))
    return lambda m, a, b: boolean(test(m, a, b))
