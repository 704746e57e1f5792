"""`MessageFormat` with plain arguments, and `DecimalFormat` where the locale cannot matter."""

import re

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import (
    class_of,
    is_instance,
    state_of,
    unknown_text_or_null,
)
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import (
    array_items,
    plain_slots,
    plain_text,
    string,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.text import editing
from covanalyze.symbolic.values import Float, Int, Str, Value

# A doubled quote, a quoted run, an argument, or any other character but an opening brace.
_PIECE = re.compile(r"('')|'((?:[^']|'')+)(?:'|\Z)|\{(0|[1-9][0-9]?)\}|([^{'])|.", re.DOTALL)


def _argument(m: Machine, value: Value) -> Value:
    """Numbers and dates are written as the locale has them, and all agree on the smallest."""
    by_locale = terms.or_(*(is_instance(m, value, jdk(name)) for name in ("Number", "Date")))
    if by_locale is False:
        return protocols.text_of(m, value)
    m.require(by_locale is True and class_of(value) is not None, "a number of the user's")
    if isinstance(value, Int) and isinstance(value.term, int) and 0 <= value.term < 1000:
        return string(str(value.term))
    return unknown_text(m, "a number or date in the default locale")


@model("MessageFormat", "format(String,Object[])", nulls=True)
def _message(m: Machine, pattern: Value, array: Value) -> Str:
    pieces = _PIECE.findall(plain_text(pattern))
    m.require(all(map(any, pieces)) and array.type.kind == "array", "this message format")
    arguments, result = plain_slots(array_items(m, array)), string("")
    for quote, quoted, index, char in pieces:
        if index and int(index) < len(arguments) and unknown_text_or_null(m, arguments[int(index)]):
            shown = protocols.to_text(m, arguments[int(index)])
        elif index and int(index) < len(arguments):
            shown = m.split(arguments[int(index)], lambda one: _argument(m, one))
        else:
            shown = string(f"{{{index}}}" if index else (quote + quoted).replace("''", "'") + char)
        result = text.concat(m, result, editing.flattened(m, shown))
    return result


@model("DecimalFormat", "new(String)")
def _new_decimal_format(m: Machine, pattern: Str) -> Value:
    ordinary = re.fullmatch(r"(#+,)?(#*0+|#+)(\.(0+#*|#+))?", plain_text(pattern))
    m.require(bool(ordinary) and not m.proving, "this number format")
    return m.allocate(jdk("DecimalFormat").type, Fields({"$pattern": pattern}))


@model("DecimalFormat", "format(long) format(double) format(Object)")
def _decimal(m: Machine, this: Value, value: Value) -> Value:
    pattern = plain_text(state_of(m, this, "$pattern"))
    is_number = isinstance(value, Int | Float) or value.type.name == "BigDecimal"
    m.require(is_number and value.type.name != "Character", "formatting this value")
    whole = value.term if isinstance(value, Int) and isinstance(value.term, int) else -1
    if whole >= 0 and re.fullmatch("#*0+", pattern):
        return string(str(whole).zfill(pattern.count("0")))
    return unknown_text(m, "a number in the default locale")
