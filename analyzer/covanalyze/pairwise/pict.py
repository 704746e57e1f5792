"""Reading a model in PICT's language: parameters, then sub-models, then rules."""

import re

from covanalyze.errors import InputError
from covanalyze.pairwise.model import (
    MAX_VALUES,
    Dialect,
    Model,
    Parameter,
    SubModel,
    Value,
    as_number,
    suggestion,
)

_QUOTED = re.compile(r'"(\\.|[^"\\])*"|\[(\\.|[^\]\\])*\]|;\s*#.*')
_SURELY_A_RULE = re.compile(r"((IF|NOT)\b|[\s(])*\[[^\]]*\]\s*([=<>]|(NOT|IN|LIKE)\b)", re.I)
_MAYBE_A_RULE = re.compile(r"(IF|NOT|IsNegative|IsPositive)\b|\(|[^：]*\[|.*;$", re.I)
_SUBMODEL = re.compile(r"\s*\{(?P<names>[^}]*)\}\s*(?:@\s*(?P<order>[^#\s]*)\s*)?(?:#.*)?")


def parse_pict(text: str, file: str, dialect: Dialect | None = None) -> Model:
    model = Model(file, dialect or Dialect())
    lines = text.split("\n")
    head: list[tuple[int, str]] = []
    first_rule = None
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if _starts_a_rule(line.strip()):
            first_rule = number
            break
        head.append((number, line))

    # PICT also reads `Name, value, value`. Beside lines with colons, that is a slip.
    colons = any(":" in line or "：" in line for _, line in head)
    submodels = [(number, line) for number, line in head if re.match(r"\s*\{(?!.*\}\s*:)", line)]
    for number, line in sorted(set(head) - set(submodels)):
        _read_parameter(model, number, line, ":" if colons else model.dialect.value_separator)
    if not model.inputs:
        raise InputError("no parameters: write one on each line, as `Name: value, value`", file)
    for number, line in submodels:
        _read_submodel(model, number, line)
    if first_rule:
        from covanalyze.pairwise.rule_parser import parse_rules

        model.rules = parse_rules(
            "\n" * (first_rule - 1) + "\n".join(lines[first_rule - 1 :]), model
        )
    return model


def _starts_a_rule(line: str) -> bool:
    if _SURELY_A_RULE.match(line):
        return True
    return line[0] != "{" and ":" not in _QUOTED.sub("", line) and bool(_MAYBE_A_RULE.match(line))


def _read_parameter(model: Model, number: int, line: str, separator: str) -> None:
    name, found, rest = line.partition(separator)
    start = len(line) - len(line.lstrip()) + 1
    if not found and "：" in line:
        message = "a full-width colon does not end a parameter's name: write `:`"
        raise InputError(message, model.file, number, line.index("：") + 1)
    if not found:
        message = "expected a parameter on one line, as `Name: value, value`, a sub-model or a rule"
        raise InputError(message, model.file, number, start)
    values: list[Value] = []
    column = len(name) + len(found) + 1
    for piece in rest.split(model.dialect.value_separator) if rest.strip() else ():
        if piece or not model.dialect.value_separator.isspace():
            indent = len(piece) - len(piece.lstrip())
            values += _read_values(model, piece.strip(), number, column + indent)
        column += len(piece) + 1
        if len(values) > MAX_VALUES:
            break  # and be refused below
    if len(values) == 1 and (other := re.search("[、，,;\t]", rest.strip())):
        model.warn(
            f"{name.strip()!r} has a single value: if {other[0]!r} separates its values, "
            "say so with --value-separator",
            number,
        )
    order = None
    if own_order := re.fullmatch(r"([^@]*)@\s*([1-9][0-9]{0,3})\s*", name):
        name, order = own_order[1], int(own_order[2])
    name = name.strip()
    model.add(Parameter(name, tuple(values), order, name.startswith("$")), number, start)


def _read_values(model: Model, text: str, line: int, column: int) -> tuple[Value, ...]:
    """One value, or all those of the parameter that `<Name>` refers to."""
    if text.startswith("<") and text.endswith(">"):
        reused = model.find(text[1:-1])
        if reused is not None:
            return model.parameters[reused].values
        hint = suggestion(text[1:-1], (parameter.name for parameter in model.parameters))
        model.warn(f"{text} names no earlier parameter, so it is a plain value{hint}", line, column)
    elif not text:
        model.warn("a blank value, which rows will hold like any other", line, column)
    elif re.search(r"\s#\s", text):
        model.warn(f"{text!r} is one value: a comment needs a line of its own", line, column)

    weight = 1
    bare, bracket, inside = text.rpartition("(")
    amount = as_number(inside[:-1].strip()) if bracket and inside.endswith(")") else None
    if amount is not None and amount >= 1:
        text, weight = bare, min(int(amount), 10**9)
    first, *aliases = (name.strip() for name in text.split(model.dialect.alias_separator))
    negative = first.startswith(model.dialect.negative_prefix)
    return (Value((first[1:].strip() if negative else first, *aliases), negative, weight),)


def _read_submodel(model: Model, number: int, line: str) -> None:
    found = _SUBMODEL.fullmatch(line)
    if not found:
        message = "expected a sub-model, as `{ Name, Name } @ 2`"
        raise InputError(message, model.file, number, line.index("{") + 1)
    names = found["names"].split(",")
    separator = model.dialect.value_separator
    if any(model.find(name) is None for name in names) and separator in found["names"]:
        names = found["names"].split(separator)
    columns, position = set(), found.start("names") + 1
    for name in names:
        if name or not separator.isspace():
            columns.add(model.require(name, number, position + len(name) - len(name.lstrip())))
        position += len(name) + 1
    order = found["order"]
    if not columns or order not in (None, *map(str, range(1, len(columns) + 1))):
        message = f"this sub-model's order must be a whole number from 1 to {len(columns)}"
        raise InputError(message, model.file, number, found.start("order") + 1)
    model.submodels.append(SubModel(tuple(sorted(columns)), int(order) if order else None))
