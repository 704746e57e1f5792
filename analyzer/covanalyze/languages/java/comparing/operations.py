"""Java's operators and conversions, as uninterpreted operations.

A static type chooses among overloads and decides what an operator does. So wherever the source
gives a value another static type, a conversion is applied, even one that does nothing at run time.
Two equal values then have equal static types, also where those are not known.
"""

from collections.abc import Hashable
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import BOOLEAN, PRIMITIVES, UNKNOWN, StaticType
from covanalyze.symbolic.values import Bool, Float, Int, Str, Value

NULL_ERROR = "NullPointerException"
_BITS = {"int": 32, "long": 64}
# The comparison that each is, and whether its operands change places.
_COMPARISONS = {
    "<": ("<", False),
    "<=": ("<=", False),
    ">": ("<", True),
    ">=": ("<=", True),
    "==": ("==", False),
}
_SHIFTS = ("<<", ">>", ">>>")
# A boxed number may have these types too.
_ABOVE_BOXES = ("Object", "Number", "Comparable", "Serializable", "Constable", "ConstantDesc")


class Operand(NamedTuple):
    expr: u.Expr
    type: StaticType


def type_key(type: StaticType) -> Hashable:
    """The arguments of a class in sight show in the types of what its members give."""
    keeps_arguments = type.kind in ("foreign", "array")
    return type.kind, type.name, *map(type_key, type.args if keeps_arguments else ())


def whole_type(type: StaticType) -> Hashable:
    return type.kind, type.name, *map(whole_type, type.args)


def constant(value: Value | None, type: StaticType) -> Operand | None:
    if isinstance(value, Bool) and isinstance(value.term, bool):
        return Operand(u.TRUE if value.term else u.FALSE, type)
    if isinstance(value, Int) and isinstance(value.term, int):
        return Operand(u.Literal(type.name, value.term, Sort.INT), type)
    if isinstance(value, Float) and isinstance(value.term, float):
        return Operand(u.Literal(type.name, repr(value.term), Sort.FLOAT), type)
    if isinstance(value, Str) and value.text is not None:
        return Operand(u.Literal("String", value.text, Sort.TEXT), type)
    return None


def sort_of(type: StaticType) -> Sort | None:
    return Sort.BOOL if type == BOOLEAN else None


def is_never_a_number(type: StaticType) -> bool:
    is_class = type.kind in ("class", "array", "foreign")
    return is_class and type.primitive is None and type.simple not in _ABOVE_BOXES


def converted(value: Operand, type: StaticType) -> Operand:
    """As in an assignment; between primitives, as in a cast. `UNKNOWN` stands for `var`."""
    source = value.type
    if type == UNKNOWN or type_key(source) == type_key(type):
        return value if type == UNKNOWN else Operand(value.expr, type)
    if type.kind != "primitive":
        keeps_null = source.kind != "primitive"
        operation = Operation(("as", type_key(type)), keeps_null=keeps_null)
        return Operand(u.apply(operation, value.expr), type)
    held = value.expr if source.kind == "primitive" else u.NonNull(value.expr, NULL_ERROR)
    if type == BOOLEAN:
        return Operand(u.Truth(held), type)
    if isinstance(held, u.Literal) and source == types.INT and type.name == "long":
        return Operand(u.Literal("long", held.value, Sort.INT), type)
    return Operand(u.apply(Operation(("as", type_key(type))), held), type)


def cast(value: Operand, type: StaticType) -> Operand:
    if value.type.kind == type.kind == "primitive":
        return converted(value, type)
    key = "cast", type_key(type)
    operation = Operation(key, fails=u.OWN_ERROR, sort=sort_of(type), keeps_null=type.reference)
    return Operand(u.apply(operation, value.expr), type)


def _unboxed(value: Operand) -> Operand:
    held = value.type.primitive
    return converted(value, PRIMITIVES[held.name]) if held else value


def _text(value: Operand) -> u.Expr:
    """As `+` shows it. An object's `toString` is taken to change nothing."""
    is_plain = value.type == types.STRING or value.type.primitive
    return value.expr if is_plain else u.apply(Operation("text", Effect.READS), value.expr)


def binary(operator: str, left: Operand, right: Operand) -> Operand:
    """Any but `&&` and `||`."""
    if operator == "!=":
        return Operand(u.Not(binary("==", left, right).expr), BOOLEAN)
    if operator == "+" and types.STRING in (left.type, right.type):
        joined = u.apply(Operation("concatenate"), _text(left), _text(right))
        return Operand(joined, types.STRING)
    if operator == "==" and u.NULL in (left.expr, right.expr):
        return Operand(u.IsNull((left if right.expr == u.NULL else right).expr), BOOLEAN)
    if operator == "==" and left.type.reference and right.type.reference:
        identical = Operation("same object", sort=Sort.BOOL, commutes=True)
        return Operand(u.apply(identical, left.expr, right.expr), BOOLEAN)
    if left.type.primitive and right.type.primitive:
        return _on_primitives(operator, _unboxed(left), _unboxed(right))
    symbol, reverse = _COMPARISONS.get(operator, (operator, False))
    result = BOOLEAN if operator in _COMPARISONS else UNKNOWN
    operation = Operation(
        ("on any types", symbol),
        Effect.READS if operator == "+" else Effect.PURE,
        u.OWN_ERROR if operator in "/%" else NULL_ERROR,
        sort=sort_of(result),
        commutes=operator in ("==", "*"),
    )
    return Operand(u.Apply(operation, (left.expr, right.expr), reverse), result)


def _on_primitives(operator: str, left: Operand, right: Operand) -> Operand:
    held = [each.type.primitive for each in (left, right) if each.type.primitive]
    is_integral = all(each.kind == "int" for each in held)
    operands = left.expr, right.expr
    if operator in _COMPARISONS:
        symbol, reverse = _COMPARISONS[operator]
        exact = u.Integers("whole numbers") if is_integral else None
        operation = Operation(symbol, sort=Sort.BOOL, commutes=symbol == "==", integers=exact)
        return Operand(u.Apply(operation, operands, reverse), BOOLEAN)
    promoted = held[:1] if operator in _SHIFTS else held
    type = BOOLEAN if left.type == BOOLEAN else types.promoted(*promoted)
    is_ring = is_integral and operator in "+-*"
    is_safe = isinstance(right.expr, u.Literal) and right.expr.value != 0
    operation = Operation(
        operator,
        fails=u.OWN_ERROR if is_integral and operator in "/%" and not is_safe else None,
        sort=sort_of(type),
        commutes=operator in "+*&|^",
        integers=u.Integers(type.name, _BITS[type.name]) if is_ring else None,
    )
    return Operand(u.Apply(operation, operands), type)


def unary(operator: str, value: Operand) -> Operand:
    """`+`, `-` or `~`."""
    held = value.type.primitive
    operation = Operation(("unary", operator), null_error=None if held else NULL_ERROR)
    return Operand(
        u.apply(operation, _unboxed(value).expr), types.promoted(held) if held else UNKNOWN
    )


def one_of(chosen: u.Expr, options: list[StaticType]) -> Operand:
    """The value of a conditional or a switch, which the types of all its results may convert."""
    keys = set(map(type_key, options))
    if len(keys) == 1 and UNKNOWN not in options:
        return Operand(chosen, options[0])
    is_plain = any(map(is_never_a_number, options))
    fails = None if is_plain else NULL_ERROR
    operation = Operation(("one of", frozenset(keys)), fails=fails, keeps_null=is_plain)
    return Operand(u.apply(operation, chosen), UNKNOWN)
