"""The lines of a PICT model that give a parameter its values, and the slips made in them."""

import re
from collections import Counter
from collections.abc import Sequence

from covanalyze.base.errors import InputError, first_few
from covanalyze.pairwise.model import (
    MAX_VALUES,
    Model,
    Parameter,
    ParameterValue,
    as_number,
    suggestion,
)

_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(,\d{3})+(?![\d]|,\d)")


def read_parameters(model: Model, lines: Sequence[tuple[int, str]]) -> None:
    """Each line, with its number, is `Name: value, value` or `Name, value, value`."""
    above = ""
    for number, line in lines:
        _read_parameter(model, number, line)
        _warn_of_a_wrapped_line(model, number, line, above)
        above = line


def _read_parameter(model: Model, number: int, line: str) -> None:
    separator, strict = model.dialect.value_separator, model.dialect.strict
    name, found, rest = line.partition(":" if ":" in line else separator)
    start = len(line) - len(line.lstrip()) + 1
    if found != ":" and "：" in name:
        message = "a full-width colon does not end a parameter's name: write `:`"
        if not strict or not found:
            raise InputError(message, model.file, number, line.index("：") + 1)
        model.warn(message, number, line.index("：") + 1)
    if not found:
        message = "expected a parameter on one line, as `Name: value, value`, a sub-model or a rule"
        raise InputError(message, model.file, number, start)
    values: list[ParameterValue] = []
    column = len(name) + len(found) + 1
    for piece in rest.split(separator) if strict or rest.strip() else ():
        if piece or strict or not separator.isspace():
            indent = len(piece) - len(piece.lstrip())
            values += _read_values(model, piece.strip(), number, column + indent)
        column += len(piece) + 1
        if len(values) > MAX_VALUES:
            break  # and be refused below
    name, order = _name_and_order(name.strip(), strict)
    model.add(Parameter(name, tuple(values), order, name.startswith("$")), number, start)
    if slip := _likely_slip(model, rest):
        model.warn(slip, number)


def _name_and_order(name: str, strict: bool) -> tuple[str, int | None]:
    """Of `Size @ 3`. PICT also takes any other number off the name, as in `Size @ 0`."""
    bare, _, written = (part.strip() for part in name.partition("@"))
    order = as_number(written)
    if order is None or not (strict or re.fullmatch("[1-9][0-9]{0,3}", written)):
        return name, None
    return bare, int(order) if order >= 1 else None


def _read_values(model: Model, text: str, line: int, column: int) -> tuple[ParameterValue, ...]:
    """One value, or all those of the parameter that `<Name>` refers to."""
    if text.startswith("<") and text.endswith(">"):
        reused = model.find(text[1:-1])
        if reused is not None:
            return model.parameters[reused].values
        hint = suggestion(text[1:-1], (parameter.name for parameter in model.parameters))
        model.warn(f"{text} names no earlier parameter, so it is a plain value{hint}", line, column)
    elif not text:
        model.warn("a blank value, which rows will hold like any other", line, column)
    elif "#" in text and re.search(r"\s#\s", text):
        model.warn(f"{text!r} is one value: a comment needs a line of its own", line, column)

    weight = 1
    bare, bracket, inside = text.rpartition("(")
    amount = as_number(inside[:-1].strip()) if bracket and inside.endswith(")") else None
    if amount is not None and amount >= 1:
        text, weight = bare, min(int(amount), 10**9)
    first, *aliases = map(str.strip, text.split(model.dialect.alias_separator))
    negative = first.startswith(model.dialect.negative_prefix)
    return (ParameterValue((first[1:].strip() if negative else first, *aliases), negative, weight),)


def _likely_slip(model: Model, written: str) -> str | None:
    """What the last parameter, whose values were `written` so, was probably not meant to be."""
    parameter, separator = model.parameters[-1], model.dialect.value_separator
    name, values = parameter.name, parameter.values
    if len(values) == 1 and (other := re.search("[、，,;\t]", written.strip())):
        option = f"/d:{other[0]}".replace("\t", "tab")
        option = option if model.dialect.strict else "--value-separator"
        advice = f"if {other[0]!r} separates its values, say so with {option}"
        return f"{name!r} has a single value: {advice}"
    if separator in name and not separator.isspace():
        return f"the parameter is named {name!r}, as its name runs up to the first `:`"

    counts = Counter((value.negative, value.names[0]) for value in values)
    repeated = [text for (_, text), count in counts.items() if count > 1 and text]
    cause = ""
    # Where other commas have a space after them, that in `1,000` is hardly meant to separate.
    if separator == "," and ", " in written and (number := _THOUSANDS.search(written)):
        cause = f"{number[0]} is split at each comma: write {number[0].replace(',', '')}"
    elif weighted := [v for v in values if v.weight > 1 and v.names[0] in repeated]:
        weight = weighted[0].weight
        cause = f"({weight}) is a weight, not part of the value: write {weight} without parentheses"
    if not repeated:
        return cause or None
    listed = first_few([repr(each) for each in repeated], 5)
    repeats = f"{name!r} has the value {listed} more than once"
    return f"{repeats}; {cause}" if cause else repeats


def _warn_of_a_wrapped_line(model: Model, number: int, line: str, above: str) -> None:
    """`Name, value` under a line with a colon may be more values for that line."""
    if ":" in line or ":" not in above:
        return
    is_indented = len(line) - len(line.lstrip()) > len(above) - len(above.lstrip())
    if is_indented or above.rstrip().endswith(model.dialect.value_separator):
        name = model.parameters[-1].name
        message = f"this line is a new parameter, {name!r}: values cannot go on from the line above"
        model.warn(message, number)
