"""Whether a value that a table expects is the actual one, as a datum or as text."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY
from covanalyze.languages.common.plain import NUMBER, Moment
from covanalyze.languages.language import Language
from covanalyze.suite.audit.cells import NUMBERS
from covanalyze.suite.design.plain import OTHERS_ARE_EMPTY
from covanalyze.tables.source_text import OTHERS_ARE_DEFAULTS, bracketed, outside_literals

# A table rarely has all the digits of a float.
_TOLERANCE = 1e-9
_SEQUENCES = ("tuple", "list", "array")
# In a call: an argument that is not known, or that the row does not care about.
_ANYTHING = "ANY"
_LABELLED = re.compile(r"([\w.-]+)\s*(?:=(?!=)|:)\s*")
_DEFAULT_VALUE = re.compile(r"null|false|(\((short|byte)\) )?0(\.0)?[Lf]?|'\\(0|u0000)'")
_NULL = re.compile(r"null|None")
_EMPTY = re.compile(r"""null|None|[fF]alse|0(\.0)?|""|\[\]|\{\}|\(\)|set\(\)""")


def equal(written: Datum, real: Datum, unknown: bool = True) -> bool:
    """As a test's assertion would have it: 3 is 3.0, and a collection's class does not matter.

    `unknown` is the answer for a part of the real value that is not known.
    """
    if real.type is ANY:
        return unknown
    same = partial(equal, unknown=unknown)
    kinds = written.type.kind, real.type.kind
    a, b = written.value, real.value
    if written.type.name == real.type.name == "decimal.Decimal" and kinds == ("code", "code"):
        return Decimal(a.split("'")[1]) == Decimal(b.split("'")[1])
    if kinds[0] in NUMBERS and kinds[1] in NUMBERS:
        if "float" not in kinds or a == b:
            return bool(a == b)
        tolerance = 1e-6 if real.type.single else _TOLERANCE
        finite = max(abs(a), abs(b)) < 1e308
        return (a != a and b != b) or (finite and math.isclose(a, b, rel_tol=tolerance))
    if kinds[0] != kinds[1] or len(written.items) != len(real.items):
        return False
    if kinds[0] == "mock":
        return True
    if kinds[0] in ("set", "dict"):
        width = 2 if kinds[0] == "dict" else 1
        starts = range(0, len(real.items), width)
        return all(
            any(all(map(same, written.items[i : i + width], real.items[j:])) for j in starts)
            for i in starts
        )
    held = dict(real.fields)
    if not all(name in held and same(value, held[name]) for name, value in written.fields):
        return False
    named = kinds[0] in _SEQUENCES or written.type.name == real.type.name
    return named and a == b and all(map(same, written.items, real.items))


def has_mock(datum: Datum) -> bool:
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return datum.type.kind == "mock" or any(map(has_mock, inner))


def _keyword(argument: str) -> str:
    """For sorting, which leaves the positional arguments first and in their order."""
    found = _LABELLED.match(outside_literals(argument))
    return argument[: found.end(1)].strip("\"'") if found else ""


def lists_fields(written: str, real: Datum, shown: str) -> bool:
    """Whether it is `Name(field=value, ...)` in full, as our reports write the real object."""
    ours, theirs = bracketed(written), bracketed(shown)
    if not (ours and theirs and real.fields and ours[0] == theirs[0]):
        return False
    listed = {_keyword(each) for each in ours[1] if each != OTHERS_ARE_DEFAULTS}
    is_whole = OTHERS_ARE_DEFAULTS in ours[1] or len(ours[1]) >= len(theirs[1])
    return is_whole and listed <= dict(real.fields).keys()


def _with_defaults(items: Sequence[str], others: Sequence[str]) -> list[str]:
    """An object's fields. If it leaves out its defaults, with those that the other object lists."""
    if OTHERS_ARE_DEFAULTS not in items:
        return list(items)
    own = [each for each in items if each != OTHERS_ARE_DEFAULTS]
    named = set(map(_keyword, own))
    defaults = (each for each in others if _DEFAULT_VALUE.fullmatch(each.partition("=")[2].strip()))
    return [*own, *(each for each in defaults if _keyword(each) not in named)]


def is_record(text: str) -> bool:
    """Whether it is an object as a specification shows one: `Order {total = 5000}`."""
    found = bracketed(text)
    return bool(found and re.fullmatch(r"[^\W\d][\w$]* ?\{", found[0]))


def _filled_fields(fields: Sequence[str], is_brief: bool) -> list[str]:
    """Those of a record that a specification would not leave out."""
    left_out = _EMPTY if is_brief else _NULL
    listed = (each for each in fields if each != OTHERS_ARE_EMPTY)
    return [each for each in listed if not left_out.fullmatch(each.partition("=")[2].strip())]


def same_scalar(written: str, actual: str) -> bool | None:
    """For two dates or times, equal numbers, or a constant without its class. Else None."""
    moments = Moment.read(written), Moment.read(actual)
    if moments[0] and moments[1]:
        return moments[0].text == moments[1].text
    if NUMBER.fullmatch(written) and NUMBER.fullmatch(actual):
        return Decimal(written) == Decimal(actual) or None
    is_constant = re.fullmatch(r"[A-Z]\w*\.\w+", actual) and actual.endswith(f".{written}")
    return True if is_constant else None


class Matcher:
    def __init__(self, language: Language, function: Function) -> None:
        self._language, self._function = language, function
        self._unknown = language.unparse(Datum(ANY))

    def alike(self, written: str, actual: str) -> bool | None:
        """Whether two texts denote one value, or one call. None if the actual one is not known."""
        if written in (actual, _ANYTHING, self._unknown):
            return True
        if actual == self._unknown:
            return None
        if (same := same_scalar(written, actual)) is not None:
            return same
        labelled = [_LABELLED.match(outside_literals(text)) for text in (written, actual)]
        if (ours := labelled[0]) and (theirs := labelled[1]):  # `name=value` or `key: value`
            label = self.alike(written[: ours.end(1)], actual[: theirs.end(1)])
            return label and self.alike(written[ours.end() :], actual[theirs.end() :])
        with suppress(InputError):
            data = [
                self._language.parse_value(self._function, None, it) for it in (written, actual)
            ]
            if equal(data[0], data[1], False) and equal(data[1], data[0], False):
                return True
        first, second = bracketed(written), bracketed(actual)
        if not (first and second) or first[0].replace(" ", "") != second[0].replace(" ", ""):
            return False
        pairs = (first[1], second[1]), (second[1], first[1])
        if is_record(written):
            is_brief = OTHERS_ARE_EMPTY in (*first[1], *second[1])
            items = [_filled_fields(own, is_brief) for own, _ in pairs]
        elif first[0] == "{":  # a set or a dictionary
            items = [sorted(own) for own, _ in pairs]
        else:
            items = [_with_defaults(*pair) for pair in pairs]
        if len(items[0]) != len(items[1]):
            return False
        answers = set(map(self.alike, *(sorted(own, key=_keyword) for own in items)))
        return False if False in answers else None if None in answers else True
