"""Operators and casts on primitives. Each function here gives a model for an `Op`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import BOOLEAN, LONG
from covanalyze.languages.java.library.kinds import bits_of, converted
from covanalyze.languages.java.program import types
from covanalyze.symbolic import floats, terms, text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Bool, Float, Int, Opaque, Str, Unmodelled, Value

OpModel = Callable[..., Value]
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*ORDERINGS, "==", "!=")
SHIFTS = ("<<", ">>", ">>>")

_CLASSES: dict[str, Any] = {"bool": Bool, "int": Int, "float": Float}
_OPERATIONS: dict[str, dict[str, Callable[[Any, Any], Any]]] = {
    "bool": {
        "&": terms.and_,
        "|": terms.or_,
        "^": lambda a, b: terms.not_(terms.iff(a, b)),
        "==": terms.iff,
        "!=": lambda a, b: terms.not_(terms.iff(a, b)),
    },
    "int": {
        "+": terms.add,
        "-": terms.sub,
        "*": terms.mul,
        "/": terms.trunc_div,
        "%": terms.trunc_mod,
        "&": terms.bit_and,
        "|": terms.bit_or,
        "^": terms.bit_xor,
        "<<": terms.shift_left,
        ">>": terms.shift_right,
        ">>>": terms.shift_right,
        "<": terms.lt,
        "<=": terms.le,
        ">": terms.gt,
        ">=": terms.ge,
        "==": terms.eq,
        "!=": terms.ne,
    },
    "float": {
        "+": floats.add,
        "-": floats.sub,
        "*": floats.mul,
        "/": floats.div,
        "%": floats.remainder,
        "<": floats.lt,
        "<=": floats.le,
        ">": lambda a, b: floats.lt(b, a),
        ">=": lambda a, b: floats.le(b, a),
        "==": floats.eq,
        "!=": lambda a, b: terms.not_(floats.eq(a, b)),
    },
}


def term(m: Machine, value: Any, type: Type) -> Any:
    """The term of a value whose static type is this primitive, even if the value is opaque."""
    kind = _CLASSES[type.kind]
    if value.__class__ is kind:
        return value.term

    def one(held: Any) -> Value:
        if held.__class__ is kind:
            return kind(held.term, type)  # type: ignore[no-any-return]
        name = held.name if isinstance(held, Opaque) else m.unknowns.name()
        return m.unknowns.remembered((name, type.name), type, name)

    return term(m, m.split(value, one), type)


def supports(operator: str, type: Type) -> bool:
    return operator in _OPERATIONS[type.kind]


@cache
def binary(operator: str, type: Type) -> OpModel:
    """Both operands are of the promoted `type`, or are narrower integers."""
    apply = _OPERATIONS[type.kind][operator]
    if operator in COMPARISONS or type.kind == "bool":
        return _comparison(apply, type)
    if type.kind == "float":

        def on_floats(m: Machine, a: Value, b: Value) -> Value:
            result = apply(term(m, a, type), term(m, b, type))
            return Float(floats.to_single(result) if type.single else result, type)

        return on_floats
    bits, divides, shifts = bits_of(type), operator in "/%", operator in SHIFTS

    def on_integers(m: Machine, a: Value, b: Value) -> Value:
        x, y = term(m, a, type), term(m, b, LONG if shifts else type)
        if divides:
            m.raise_if(terms.eq(y, 0), "ArithmeticException", "/ by zero")
        elif shifts:
            x, y = terms.wrap(x, bits, operator != ">>>"), terms.floor_mod(y, bits)
        return Int(terms.wrap(apply(x, y), bits), type)

    return on_integers


def _comparison(apply: Callable[[Any, Any], Any], type: Type) -> OpModel:
    numeric = type.kind != "bool"

    def compare(m: Machine, a: Value, b: Value) -> Value:
        x, y = term(m, a, type), term(m, b, type)
        if m.concrete and numeric:
            m.suggest(x, y)
        return Bool(apply(x, y), BOOLEAN)

    return compare


@cache
def unary(operator: str, type: Type) -> OpModel:
    def apply(m: Machine, value: Value) -> Value:
        x = term(m, value, type)
        if type.kind == "float":
            return Float(floats.neg(x), type)
        result = terms.neg(x) if operator == "-" else terms.bit_not(x)
        return Int(terms.wrap(result, bits_of(type)), type)

    return apply


def as_boolean(m: Machine, value: Value) -> Value:
    return Bool(term(m, value, BOOLEAN), BOOLEAN)


@cache
def cast(source: Type, target: Type) -> OpModel:
    def convert(m: Machine, value: Value) -> Value:
        x = term(m, value, source)
        if target.kind == "bool":
            return Bool(x, target)
        return converted(Float(x, source) if source.kind == "float" else Int(x, source), target)

    return convert


def _primitive_of(value: Value) -> Type | None:
    if not isinstance(value, Bool | Int | Float):
        return None
    return library.UNBOXED[library.box(value).type.name]


@cache
def from_unknown(target: Type) -> OpModel:
    """A conversion that the compiler has allowed, from a type that we could not tell."""

    def one(m: Machine, value: Value) -> Value:
        source = _primitive_of(value)
        if source is None or (source.kind == "bool") != (target.kind == "bool"):
            return library.unbox(m, value, target)
        return cast(source, target)(m, value)

    return lambda m, value: m.split(value, lambda held: one(m, held))


def concatenate(m: Machine, a: Value, b: Value) -> Value:
    if a.__class__ is not Str:
        a = library.to_text(m, a)
    if b.__class__ is not Str:
        b = library.to_text(m, b)

    def join(x: Value, y: Value) -> Value:
        if isinstance(x, Str) and isinstance(y, Str):
            joined = text.concat(m, x, y)  # always a new object, even if one side is empty
            return text.retyped(joined, joined) if joined is x or joined is y else joined
        return m.unknown("+", (x, y), library.STRING, (), pure=True)

    try:
        return m.split_all((a, b), join)
    except Unmodelled as error:
        return m.unknown(str(error), (a, b), library.STRING, (), pure=True)


@cache
def by_values(operator: str) -> OpModel:
    """An operator on a type that we could not tell. The operands' classes may settle it."""

    def one(m: Machine, a: Value, b: Value) -> Value:
        ours, theirs = _primitive_of(a), _primitive_of(b)
        if operator == "+" and (isinstance(a, Str) or isinstance(b, Str)):
            return concatenate(m, a, b)
        unboxed = any(it.type.name in library.PRIMITIVES for it in (a, b))
        opaque = isinstance(a, Opaque) or isinstance(b, Opaque)
        if operator in ("==", "!=") and not (unboxed or opaque):
            same = library.identical(m, a, b)
            return Bool(same if operator == "==" else terms.not_(same), BOOLEAN)
        if ours and theirs and (ours.kind == "bool") == (theirs.kind == "bool"):
            type = ours if ours.kind == "bool" else promoted(operator, ours, theirs)
            if supports(operator, type):
                right = b if operator in SHIFTS else cast(theirs, type)(m, b)
                return binary(operator, type)(m, cast(ours, type)(m, a), right)
        if operator in COMPARISONS:
            return m.unknown(operator, (a, b), BOOLEAN, ("NullPointerException",), pure=True)
        return m.unknown(operator, (a, b))

    return lambda m, a, b: m.split_all((a, b), lambda x, y: one(m, x, y))


def promoted(operator: str, a: Type, b: Type) -> Type:
    static = types.promoted(a) if operator in SHIFTS else types.promoted(a, b)
    return library.PRIMITIVES[static.name]
