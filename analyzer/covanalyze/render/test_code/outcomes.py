"""The one thing about a row's behaviour that its test is named for."""

import re
from typing import NamedTuple

from covanalyze.render.content.predicates import term
from covanalyze.suite.results import Case, FunctionReport
from covanalyze.tables.source_text import bracketed, without_strings

_LONGEST_VALUE = 32
# What only a report's legend explains: a part that is not known, or the path of a row's object.
_VAGUE = re.compile(r"\bANY\b|\bany\(\)|[\[{ ](this|self)\.")
_STATUS = re.compile(r"status(?:_code|Code)? ?= ?(?:\w+\.)*(\d{3}|[A-Z_]{2,})")
_LITERAL = re.compile(r"""-?\d[\d._]*[LfFdD]?|"[^"]*"|'[^']*'""")


class Outcome(NamedTuple):
    """`verb` is a key of `messages/situations`. `value` is what a title shows after it.

    `label` is what a name says. It is a value only where the source spells that value out, so that
    a test keeps its name when a formula changes.
    """

    verb: str
    value: str = ""
    label: str = ""


def _last_name(path: str) -> str:
    """`save` for `repo.save(order)`."""
    call = bracketed(path) if path.endswith(")") else None
    names = re.findall(r"[^\W\d]\w*", re.sub(r"\[.*\]", "", call[0] if call else path))
    return names[-1] if names else ""


def _returned(function: FunctionReport, case: Case) -> str:
    """The expression of the last `return` that the row runs, other than in a private callee."""
    ran = (function.statements[at] for at in sorted(case.statements, reverse=True))
    texts = (it.text for it in ran if function.span.start <= it.span.start <= function.span.end)
    found = next((text for text in texts if re.match(r"return\b", text)), "")
    return term(found.removeprefix("return").rstrip(";"))


def _spelt_out(function: FunctionReport, case: Case) -> set[str]:
    """What the row's statements return or assign to the name returned, and the parts of that where
    it is conditional. Texts are without their quotes."""
    source = _returned(function, case)
    assigning = re.compile(rf"(?:\w+ )*{re.escape(source)}(?:: \w+)? = (.*?);?")
    assigned = (assigning.fullmatch(function.statements[at].text) for at in case.statements)
    texts = [source, *(each[1] for each in assigned if each)]
    parts = (part for text in texts for part in re.split(r" (?:\?|:|if|else) ", text))
    return {term(each).strip("\"'") for each in parts}


def _codes(case: Case) -> list[str]:
    """Among the exception's fields: a constant such as `ORDER_NOT_FOUND`, or an HTTP status."""
    fields = case.expected.error_fields
    named = [it for _, it in fields if re.fullmatch(r"(\w+\.)+[A-Z][A-Z\d_]+", it)]
    return named + [it for name, it in fields if "status" in name.lower() and it.isdecimal()]


def _of_result(function: FunctionReport, case: Case, value: str) -> Outcome:
    source, whole = _returned(function, case), bracketed(value)
    kind = _last_name(whole[0]) if whole else ""
    is_named = re.fullmatch(r"[^\W\d][\w.]*", source) is not None
    shown = term(value) if whole and not whole[1] and value.endswith(")") else value
    is_vague = whole and _VAGUE.search(without_strings(shown))
    if len(shown) > _LONGEST_VALUE or shown.endswith(" {}") or is_vague:
        shown = kind or (source if is_named else f"{value[0]}…{value[-1]}")
    fields = whole[1] if whole and "Response" in kind else []
    if status := next(filter(None, map(_STATUS.fullmatch, fields)), None):
        label, shown = status[1], f"{kind} ({status[1]})"
    elif value in ("[]", "{}", "()", "set()", '""', "Optional.empty"):
        label = "empty"
    elif re.fullmatch(r"[^\W\d][\w.]*", value) and not value.startswith(("this.", "self.")):
        label = _last_name(value)  # true, null, an enum's constant, or an argument
    elif _LITERAL.fullmatch(value) and value.strip("\"'") in _spelt_out(function, case):
        label = value
    elif is_named and len(source) > 1:
        label = _last_name(source)
    elif kind[:1].isupper():
        label = "" if kind == "Mock" else kind
    else:
        label = (
            f"{kind.removeprefix('get')} result"
            if kind not in ("", "mock")
            else "list" * value.startswith("[")
        )
    return Outcome("returns", shown, label)


def _of_effects(case: Case) -> Outcome:
    expected = case.expected
    callees = [found[0][:-1] for call in expected.calls if (found := bracketed(call))]
    commands = [it for it in callees if f"{it}()" not in case.telling_given]
    if expected.changes:
        name = re.sub(r"\b_[A-Z]\w*?(?=__)", "", term(expected.changes[0][0]))  # as not mangled
        return Outcome("sets", name, _last_name(name))
    if commands:
        return Outcome("calls", term(commands[-1]), _last_name(commands[-1]))
    if expected.printed:
        return Outcome("prints")
    if expected.not_called:
        return Outcome("skips", term(expected.not_called[0]), _last_name(expected.not_called[0]))
    return Outcome("completes")


def is_constructor(function: FunctionReport) -> bool:
    *owners, name = function.name.split(".")
    return name == "__init__" or (function.language == "java" and [name] == owners[-1:])


def outcome(function: FunctionReport, case: Case) -> Outcome:
    expected = case.expected
    if expected.kind == "unknown":
        return Outcome("runs")
    if expected.kind == "raises":
        error, codes = _last_name((expected.value or "").partition("@")[0]), _codes(case)
        code = codes[0].rpartition(".")[2] if codes else ""
        return Outcome(
            f"raises_{function.language}", f"{error} ({code})" if code else error, code or error
        )
    if is_constructor(function):
        return Outcome("creates", function.name.split(".")[-2], "instance")
    if expected.value is None or (expected.value == "None" and not _returned(function, case)):
        return _of_effects(case)
    return _of_result(function, case, expected.value)
