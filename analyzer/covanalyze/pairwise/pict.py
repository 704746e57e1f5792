"""Reading a model in PICT's language: parameters, then sub-models, then rules."""

import re

from covanalyze.base.errors import InputError
from covanalyze.pairwise.model import Dialect, Model, SubModel, as_number
from covanalyze.pairwise.parameter_lines import read_parameters

_QUOTED = re.compile(r'"(\\.|[^"\\])*"|\[(\\.|[^\]\\])*\]|\{[^}]*|;\s*#.*')
_SURELY_A_RULE = re.compile(r"((IF|NOT)\b|[\s(])*\[[^\]]*\]\s*([=<>]|(NOT|IN|LIKE)\b)", re.I)
_MAYBE_A_RULE = re.compile(r'(IF|NOT|IsNegative|IsPositive)\b|[(\[]|[-+.\d"][^：]*\[|.*;$', re.I)
# PICT goes by the shape of the line alone, so to it `Iface: [a], b` starts the rules.
_RULE_TO_PICT = re.compile(
    r"IF$|(IF[^\[]*|\([^\[]*)?\[.*\]|IF.*Is(Negative|Positive)($|[^(]*\()", re.I
)
_SUBMODEL = re.compile(r"\s*\{(?P<names>[^}]*)\}\s*(?:@\s*(?P<order>[^#\s]*)\s*)?(?P<note>#.*)?")


def parse_pict(text: str, file: str, dialect: Dialect | None = None) -> Model:
    model = Model(file, dialect or Dialect())
    add_rules(model, read_head(model, text))
    return model


def read_head(model: Model, text: str) -> str:
    """Read the parameters and sub-models. Returns the rules, on the lines where they stood."""
    lines = text.split("\n")
    submodels: list[tuple[int, str]] = []
    parameters: list[tuple[int, str]] = []
    rules = ""
    for number, line in enumerate(lines, 1):
        bare = line.strip()
        if not bare or bare.startswith("#"):
            continue
        if _starts_the_rules(model, number, bare):
            rest = ("" if each.lstrip().startswith("#") else each for each in lines[number - 1 :])
            rules = "\n" * (number - 1) + "\n".join(rest)
            break
        if model.dialect.strict:
            is_submodel = bool(submodels) or (bare[0] == "{" and "}" in bare)
        else:
            is_submodel = bool(re.match(r"\{(?!.*\}\s*:|[^}]*:[^}]*$)", bare))
        (submodels if is_submodel else parameters).append((number, line))
        model.refuse_past_parameters(len(parameters), number)

    read_parameters(model, parameters)
    if not model.inputs:
        message = "no parameters: write one on each line, as `Name: value, value`"
        raise InputError(message, model.file)
    for number, line in submodels:
        with model.skipping_unknown("sub-model"):
            _read_submodel(model, number, line)
    return rules


def add_rules(model: Model, text: str) -> None:
    if text:
        from covanalyze.pairwise.rule_parser import parse_rules

        model.rules += parse_rules(text, model)


def _starts_the_rules(model: Model, number: int, line: str) -> bool:
    if not model.dialect.strict:
        return _looks_like_a_rule(line, model.dialect.value_separator)
    if _RULE_TO_PICT.match(line):
        return True
    if _SURELY_A_RULE.match(line):
        message = "PICT takes this rule for a parameter: as the first rule, put it in parentheses"
        raise InputError(message, model.file, number, 1)
    return False


def _looks_like_a_rule(line: str, separator: str) -> bool:
    if _SURELY_A_RULE.match(line):
        return True
    if line[0] == "{" or ":" in (unquoted := _QUOTED.sub("", line)):
        return False
    if _RULE_TO_PICT.match(line) and not re.match(r"IF\w", line, re.I):
        return True
    has_values = not separator.isspace() and separator in unquoted.rstrip(";")
    return not has_values and bool(_MAYBE_A_RULE.match(line))


def _read_submodel(model: Model, number: int, line: str) -> None:
    found = _SUBMODEL.fullmatch(line)
    if not found or not found["names"].strip() or (found["note"] and model.dialect.strict):
        message = "expected a sub-model, as `{ Name, Name } @ 2`"
        if not line.lstrip().startswith("{"):
            message = "parameters must come before the first sub-model"
        raise InputError(message, model.file, number, len(line) - len(line.lstrip()) + 1)
    names = found["names"].split(",")
    separator = model.dialect.value_separator
    if any(model.find(name) is None for name in names) and separator in found["names"]:
        names = found["names"].split(separator)
    columns, position = set(), found.start("names") + 1
    for name in names:
        if name or not separator.isspace():
            columns.add(model.require(name, number, position + len(name) - len(name.lstrip())))
        position += len(name) + 1
    order = None if found["order"] is None else int(as_number(found["order"]) or 0)
    if order is not None and not 1 <= order <= len(columns):
        message = f"this sub-model's order must be a whole number from 1 to {len(columns)}"
        raise InputError(message, model.file, number, found.start("order") + 1)
    model.submodels.append(SubModel(tuple(sorted(columns)), order))
