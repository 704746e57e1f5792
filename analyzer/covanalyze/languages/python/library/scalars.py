"""The built-in functions on one number or character, for symbolic arguments."""

import sys

from covanalyze.languages.python.library import (
    bridge,
    calls,
    comparing,
    decimals,
    formatting,
    measures,
    named_values,
    numbers,
    operators,
    protocols,
)
from covanalyze.languages.python.library.kinds import (
    FLOAT,
    INT,
    MISSING,
    STR,
    class_of,
    fixed,
    integer,
    owns,
    scalar,
    string,
    tuple_from,
    whole,
)
from covanalyze.languages.python.library.numbers import floating
from covanalyze.languages.python.library.quantities import Quantity
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import floats, nodes, terms, text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.text import char_classes, editing, integer_text, searching
from covanalyze.symbolic.values import FALSE, NULL, Bool, Float, Int, Str, Unmodelled, Value

_TEN = integer(10)
_MOST_POWER_WORK = 20_000_000
_NO_NUMBERS = (type(None), list, tuple, dict, set, frozenset)


def _from_object(m: Machine, value: Value, name: str, *methods: str) -> Value:
    """A conversion that an object of the user's defines or inherits from a built-in."""
    for method in methods:
        if result := protocols.special(m, value, method):
            return result
    if plain := protocols.underlying(m, value):
        return calls.call(m, named_values.builtin(name) or NULL, [plain], {})
    if not owns(value) or class_of(value) in _NO_NUMBERS:
        m.fail("TypeError")
    raise Unmodelled(f"{name}()")


@model("bool", split=0)
def _bool(m: Machine, value: Value = FALSE, /) -> Value:
    return comparing.truth(m, value)


@model("abs")
def _abs(m: Machine, value: Value, /) -> Value:
    if isinstance(value, Float):
        return floating(floats.absolute(value.term))
    if isinstance(value, Int | Bool):
        return integer(terms.absolute(whole(value)))
    if result := measures.unary(m, "abs", value):
        return result
    return (
        m.fail("TypeError") if isinstance(value, Str) else _from_object(m, value, "abs", "__abs__")
    )


def _is_plain(char: IntTerm) -> nodes.BoolTerm:
    """Python also takes spaces, underscores and the digits of other scripts."""
    return terms.and_(terms.between(33, char, 126), terms.ne(char, ord("_")))


def _parsed_int(m: Machine, held: Str, radix: int) -> Value:
    if m.mode != "find" or held.name is not None or not 2 <= radix <= 36:
        m.raise_if(terms.eq(held.length, 0), "ValueError")
        return m.unknown("int()", [held, integer(radix)], INT, ["ValueError"], pure=True)
    m.assume(char_classes.every(m, held, _is_plain))
    valid, number = integer_text.to_int(m, held, radix)
    m.raise_if(terms.not_(valid), "ValueError")
    return integer(number)


@model("int")
def _int(m: Machine, value: Value, /, base: Value | None = None) -> Value:
    if isinstance(value, Str):
        return _parsed_int(m, value, fixed(base or _TEN, int))
    if base:
        raise Unmodelled("int()")
    if isinstance(value, Float):
        return numbers.to_whole(m, value.term, "trunc")
    if isinstance(value, Int | Bool):
        return integer(whole(value))
    if decimals.is_decimal(value):
        return decimals.to_whole(m, value, "down")
    if not owns(value) and (result := protocols.special(m, value, "__trunc__")):
        return m.unknown("int()", [result], INT, pure=True)
    return _from_object(m, value, "int", "__int__", "__index__")


def _parsed_float(m: Machine, held: Str) -> Value:
    """A search tries only digits with at most one point."""
    if m.mode != "find" or held.name is not None:
        m.raise_if(terms.eq(held.length, 0), "ValueError")
        return m.unknown("float()", [held], FLOAT, ["ValueError"], pure=True)
    m.assume(char_classes.every(m, held, _is_plain))
    point = searching.find(m, held, Str.of(".", held.type))
    without = editing.replace(m, held, Str.of(".", held.type), Str.of("", held.type), 1)
    valid, number = integer_text.to_int(m, without)
    m.raise_if(terms.not_(valid), "ValueError")
    places = terms.ite(terms.lt(point, 0), 0, terms.sub(without.length, point))
    result = exact = floats.from_int(number)
    for count in range(1, len(held.chars)):
        result = floats.ite(terms.eq(places, count), floats.div(exact, 10.0**count), result)
    return floating(result)


@model("float")
def _float(m: Machine, value: Value, /) -> Value:
    if isinstance(value, Str):
        return _parsed_float(m, value)
    if isinstance(value, Int | Bool | Float):
        return value if isinstance(value, Float) else floating(numbers.to_float(m, value))
    if decimals.is_decimal(value):
        return decimals.to_float(m, value)
    return _from_object(m, value, "float", "__float__")


@model("round")
def _round(m: Machine, number: Value, ndigits: Value = NULL) -> Value:
    if not owns(number):
        given = () if ndigits is NULL else (ndigits,)
        result = protocols.special(m, number, "__round__", *given)
        return result or _round(m, protocols.underlying(m, number) or m.fail("TypeError"), ndigits)
    if decimals.is_decimal(number):
        if ndigits is NULL:
            return decimals.to_whole(m, number, "half_even")
        return decimals.rounded(m, "round()", number, fixed(ndigits, int))
    if isinstance(number, Float) and ndigits is NULL:
        return numbers.to_whole(m, number.term, "even")
    if isinstance(number, Int | Bool):
        places = 0 if ndigits is NULL else fixed(ndigits, int)
        return integer(whole(number) if places >= 0 else _to_multiple(whole(number), -places))
    if isinstance(number, Str) or class_of(number) in _NO_NUMBERS:
        m.fail("TypeError")
    if not isinstance(number, Float) or not isinstance(ndigits, Int):
        raise Unmodelled("round()")
    if m.mode != "find" or type(ndigits.term) is not int or abs(ndigits.term) > 15:
        return m.unknown("round()", [number, ndigits], FLOAT, ["OverflowError"], pure=True)
    scale = 10.0**ndigits.term
    return floating(
        floats.div(floats.round_to_whole(floats.mul(number.term, scale), "even"), scale)
    )


def _to_multiple(number: IntTerm, zeros: int) -> IntTerm:
    if zeros > 30:
        raise Unmodelled("round()")
    unit = 10**zeros
    below, twice_rest = terms.floor_div(number, unit), terms.mul(terms.floor_mod(number, unit), 2)
    tie_up = terms.and_(terms.eq(twice_rest, unit), terms.eq(terms.floor_mod(below, 2), 1))
    up = terms.or_(terms.gt(twice_rest, unit), tie_up)
    return terms.mul(terms.add(below, terms.ite(up, 1, 0)), unit)


@model("divmod")
def _divmod(m: Machine, a: Value, b: Value, /) -> Value:
    searched = m.mode == "find" and any(isinstance(each, Quantity) for each in (a, b))
    if not (searched or (isinstance(a, numbers.Number) and isinstance(b, numbers.Number))):
        raise Unmodelled("divmod()")
    return tuple_from(operators.binary("//")(m, a, b), operators.binary("%")(m, a, b))


@model("pow")
def _pow(m: Machine, base: Value, exp: Value, mod: Value = NULL) -> Value:
    if mod is NULL:
        return operators.binary("**")(m, base, exp)
    reals = [scalar(each) for each in (base, exp, mod)]
    whole_numbers = all(type(real) is int for real in reals)
    if whole_numbers and reals[1].bit_length() * reals[2].bit_length() > _MOST_POWER_WORK:
        raise Unmodelled("a very large integer")
    if MISSING not in reals:
        return bridge.call(m, "pow", pow, [base, exp, mod])
    if terms.between(0, whole(exp), 16) is not True or terms.ne(whole(mod), 0) is not True:
        raise Unmodelled("pow()")
    return operators.binary("%")(m, operators.binary("**")(m, integer(whole(base)), exp), mod)


@model("ord")
def _ord(m: Machine, value: Value, /) -> Value:
    if not isinstance(value, Str):
        return (
            m.fail("TypeError")
            if isinstance(value, numbers.Number)
            else _from_object(m, value, "ord")
        )
    m.raise_if(terms.ne(value.length, 1), "TypeError")
    return integer(text.char_at(m, value, 0))


@model("chr")
def _chr(m: Machine, code: Value, /) -> Value:
    number = whole(code)
    # Versions differ in what they raise for a number that does not fit 32 bits.
    if m.proving:
        fits = terms.between(-(2**31), number, 2**31 - 1)
        m.raise_if(terms.and_(terms.not_(fits), m.unknown_truth(("chr", number))), "OverflowError")
    m.raise_if(terms.not_(terms.between(0, number, sys.maxunicode)), "ValueError")
    return Str.closed(1, [terms.clamp(number, 0, sys.maxunicode)], STR)


def _register_radix(name: str, prefix: str, radix: int) -> None:
    @model(name)
    def unparse(m: Machine, value: Value, /) -> Value:
        number = whole(value)
        start = editing.either(m, terms.lt(number, 0), string(f"-{prefix}"), string(prefix))
        return text.concat(m, start, formatting.digits(m, terms.absolute(number), radix, 1 << 16))


_register_radix("bin", "0b", 2)
_register_radix("oct", "0o", 8)
_register_radix("hex", "0x", 16)


@model("int.bit_length")
def _bit_length(m: Machine, value: Value, /) -> Value:
    size = terms.absolute(whole(value))
    count: IntTerm = terms.maximum(terms.computed(int.bit_length, nodes.INT, [size], 0), 65)
    for bits in range(64, -1, -1):
        count = terms.ite(terms.lt(size, 1 << bits), bits, count)
    return integer(count)


@model("float.is_integer")
def _is_integer(m: Machine, value: Float, /) -> Value:
    unchanged = floats.eq(floats.round_to_whole(value.term, "trunc"), value.term)
    return Bool(terms.and_(floats.is_finite(value.term), unchanged))
