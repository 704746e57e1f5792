"""Python's operators and a few built-ins, as uninterpreted operations.

Operators may read an object's contents and may fail, but change nothing. The exception is `x += y`
where `x` may be a list.

A function that chooses an operation by sorts is made once, so that equal code has equal forms.
"""

import ast
from collections.abc import Callable, Sequence
from functools import cache, partial

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.uninterpreted import Effect, Operation, Sort

Sorts = Sequence[Sort | None]
ATTRIBUTE_ERROR, TYPE_ERROR = "AttributeError", "TypeError"
_INTEGERS = u.Integers("int")
_NUMBERS = {Sort.INT, Sort.FLOAT}
_RING = {"Add": "+", "Sub": "-", "Mult": "*"}
# These may fail on operands of the right types too.
_PARTIAL = ("Div", "FloorDiv", "Mod", "Pow", "LShift", "RShift", "MatMult")

LENGTH = Operation("len", Effect.READS, TYPE_ERROR, sort=Sort.INT, by_value=True)
INSTANCE_OF = Operation("isinstance", Effect.READS, sort=Sort.BOOL)
IDENTICAL = Operation("is", sort=Sort.BOOL, commutes=True)
CONTAINED = Operation("in", Effect.READS, TYPE_ERROR, sort=Sort.BOOL, by_value=True)
ITEM = Operation("item", Effect.READS, u.OWN_ERROR)
SLICED = ITEM._replace(allocates=True)
LIST = Operation("list", sort=Sort.OBJECT, allocates=True)
TUPLE = Operation("tuple", sort=Sort.OBJECT)
CELL = Operation("cell", sort=Sort.OBJECT, allocates=True)
CELL_READ = Operation("cell", Effect.READS, u.OWN_ERROR)
CELL_WRITE = Operation("cell", Effect.ACTS)


def literal(value: object) -> u.Literal:
    if value is None or isinstance(value, bool):
        return u.NULL if value is None else u.TRUE if value else u.FALSE
    if isinstance(value, int):
        return u.Literal("int", value, Sort.INT)
    if isinstance(value, str):
        return u.Literal("str", value, Sort.TEXT)
    if isinstance(value, float | complex):
        return u.Literal(type(value).__name__, repr(value), Sort.FLOAT)
    return u.Literal(type(value).__name__, value)


@cache
def hashed(kind: str) -> Callable[[Sorts], Operation]:
    """A set or a dictionary, whose keys may not be hashable."""

    def chosen(sorts: Sorts) -> Operation:
        is_safe = all(each and each.is_immutable for each in sorts[:: 2 if kind == "dict" else 1])
        effect, fails = (Effect.PURE, None) if is_safe else (Effect.READS, TYPE_ERROR)
        return Operation(kind, effect, fails, sort=Sort.OBJECT, allocates=True)

    return chosen


def empty(kind: str) -> u.Expr:
    return u.Apply(LIST if kind == "list" else hashed(kind))


def _binary(kind: str, sorts: Sorts) -> Operation:
    known = set(sorts)
    if known == {Sort.INT} and kind in _RING:
        return Operation(_RING[kind], sort=Sort.INT, by_value=True, integers=_INTEGERS)
    if known == {Sort.TEXT} and kind == "Add":
        return Operation("concatenate", sort=Sort.TEXT, by_value=True)
    sort = None
    if known == {Sort.INT} and kind not in ("Div", "Pow"):
        sort = Sort.INT
    elif known <= _NUMBERS and kind != "Pow":
        sort = Sort.FLOAT
    return Operation(
        kind,
        Effect.READS,
        u.OWN_ERROR if kind in _PARTIAL else TYPE_ERROR,
        sort=sort,
        allocates=sort is None,
        by_value=True,
        commutes=kind in ("Add", "Mult") and bool(known & _NUMBERS),
    )


@cache
def binary(operator: str) -> Callable[[Sorts], Operation]:
    """`operator` is the name of its class in `ast`."""
    return partial(_binary, operator)


@cache
def in_place(operator: str) -> Callable[[Sorts], Operation]:
    """No built-in object that can change takes `+=` or `-=` with a number."""

    def chosen(sorts: Sorts) -> Operation:
        counts = operator in ("Add", "Sub") and sorts[1] in _NUMBERS
        if counts or (sorts[0] and sorts[0].is_immutable):
            return _binary(operator, sorts)
        return u.action("in place", operator)

    return chosen


def unary(operator: ast.unaryop, operand: u.Expr) -> u.Expr:
    match operator, operand:
        case ast.USub(), u.Literal("int", int(number)):
            return literal(-number)
        case ast.USub(), u.Literal("float", str(digits)):
            return literal(-float(digits))
    key = type(operator).__name__
    return u.apply(Operation(key, Effect.READS, TYPE_ERROR, allocates=True, by_value=True), operand)


@cache
def comparison(symbol: str) -> Callable[[Sorts], Operation]:
    """`not a < b` is `b <= a` for integers alone: it is not for sets, nor for NaN."""

    def chosen(sorts: Sorts) -> Operation:
        known = set(sorts)
        if known == {Sort.INT}:
            return Operation(symbol, sort=Sort.BOOL, by_value=True, integers=_INTEGERS)
        is_plain = known <= _NUMBERS or known == {Sort.TEXT}
        return Operation(
            symbol,
            Effect.READS,
            None if is_plain or symbol == "==" else TYPE_ERROR,
            sort=Sort.BOOL if is_plain else Sort.FIXED,
            by_value=True,
            commutes=symbol == "==" and any(each and each.is_immutable for each in sorts),
        )

    return chosen


def formatted(value: u.Expr, conversion: str = "", layout: u.Expr | None = None) -> u.Expr:
    """One field of an f-string."""
    fails = u.OWN_ERROR if layout or conversion.startswith("%") else None
    key = "format", conversion
    operation = Operation(key, Effect.READS, fails, sort=Sort.TEXT, by_value=True)
    return u.apply(operation, value, *([layout] if layout else []))


def joined(pieces: Sequence[u.Expr]) -> u.Expr:
    merged: list[u.Expr] = [literal("")]
    for each in pieces:
        last = merged[-1]
        if isinstance(each, u.Literal) and isinstance(last, u.Literal):
            merged[-1] = literal(f"{last.value}{each.value}")
        else:
            merged += [each] if isinstance(each, u.Literal) else [each, literal("")]
    return u.apply(Operation("join", sort=Sort.TEXT), *merged) if merged[1:] else merged[0]


def method_call(name: str, keywords: Sequence[str | None] = ()) -> Operation:
    """It takes the receiver, then the arguments. The last ones have the `keywords`."""
    return u.action("method", name, *keywords)
