"""What a condition says of its subject, read from its text in either language.

`order.getTotal().compareTo(LIMIT) >= 0` says that `order.total` is not below `LIMIT`. This only
chooses words for names and titles, so a condition of no known form is simply "true" or "false".
"""

import re
from functools import lru_cache
from typing import NamedTuple

from covanalyze.tables.source_text import bracketed, outside_literals, without_strings


class Predicate(NamedTuple):
    """`relation` is a key of `messages/situations`, such as "null" or "below". The `subject`
    stands in it to `other` or, unless it `holds`, does not."""

    relation: str
    subject: str = ""
    other: str = ""
    holds: bool = True

    def negated(self, negate: bool = True) -> "Predicate":
        return self._replace(holds=self.holds != negate)


_OPERATOR = re.compile(r"[<>=!]=|(?<![<>-])[<>](?![<>])| (?:is not|is|not in|in|instanceof) ")
# An operator -> its relation, and whether that holds.
_RELATIONS = {
    "==": ("equals", True),
    "!=": ("equals", False),
    "is": ("equals", True),
    "is not": ("equals", False),
    "<": ("below", True),
    ">=": ("below", False),
    ">": ("above", True),
    "<=": ("above", False),
    "in": ("in", True),
    "not in": ("in", False),
    "instanceof": ("instance", True),
}
_MIRRORED = {"below": "above", "above": "below"}
# A method of one operand, which is its receiver or its argument. In lower case, with no `_`.
_TESTS = {
    **dict.fromkeys(("isempty", "isnullorempty"), ("empty", True)),
    "isnotempty": ("empty", False),
    "haslength": ("empty", False),
    "isblank": ("blank", True),
    **dict.fromkeys(("isnotblank", "hastext"), ("blank", False)),
    "isnull": ("null", True),
    "nonnull": ("null", False),
    "ispresent": ("present", True),
    "len": ("empty", False),
}
# The same for two operands.
_COMPARISONS = {
    **dict.fromkeys(("equals", "equalsignorecase", "isequal"), "equals"),
    **dict.fromkeys(("contains", "containskey"), "contains"),
    **dict.fromkeys(("isbefore", "before"), "before"),
    **dict.fromkeys(("isafter", "after"), "after"),
    "isinstance": "instance",
    "startswith": "starts",
    "endswith": "ends",
}
_NULLS = ("None", "null")
_CONSTANT = re.compile(r"""-?\d[\w.]*|["'].*|None|null|(?:\w+\.)*[A-Z][A-Z\d_]+""", re.S)
_SIZE = re.compile(r"len\((.+)\)|(.+)\.(?:size\(\)|length(?:\(\))?)", re.S)
_NUMBER_OBJECT = re.compile(
    r"""(?:new )?(?:\w+\.)*(?:BigDecimal|BigInteger|Decimal)(?:\.valueOf)?"""
    r"""\(["']?(-?[\d.]+)L?["']?\)"""
)
# Words such as `closed`, `enabled` and `safe`.
ADJECTIVE = re.compile(
    r"\w{2,}(ed|ble|ive|ful|ous)|(in)?valid|paid|sent|found|done|frozen|hidden|broken|known"
    r"|safe|secure|open|ready|empty|new|strict|ok"
)
_FLAG_WORDS = re.compile(r"is|has|can|should|must|use|allow|no|not|ok|needs?|force|debug|verbose")
_NAMED_NUMBERS = {"ZERO": "0", "ONE": "1", "TEN": "10"}


def _unwrapped(text: str) -> str:
    """Without the brackets around it, an `await`, or the value that it assigns to a name."""
    text = " ".join(text.split()) if "\n" in text else text.strip()
    text = re.sub(r"(?<=\() | (?=\))", "", text) if without_strings(text) == text else text
    while text.startswith("(") and not outside_literals(text).strip("_"):
        inner = text[1:-1]
        if not inner or re.search("[),]", outside_literals(inner)):
            break  # a tuple, or `(a)(b)`
        text = inner.strip()
    assigned = re.match(r"(\w+) ?:?=(?!=)", text)
    return assigned[1] if assigned else text.removeprefix("await ")


def term(text: str) -> str:
    """An operand as one would say it: `order.total` for `this.order.getTotal()`."""
    text = _unwrapped(text)
    if number := _NUMBER_OBJECT.fullmatch(text):
        return number[1]
    if named := re.fullmatch(r"Big(?:Decimal|Integer)\.(ZERO|ONE|TEN)", text):
        return _NAMED_NUMBERS[named[1]]
    if without_strings(text) != text:
        return re.sub(r"^(this|self|cls)\.", "", text)
    text = re.sub(r"(?<![\w.])(this|self|cls)\.|(?<=\d)L\b", "", text)
    return re.sub(r"\bget([A-Z])(?![A-Z])(\w*)\(\)", lambda it: it[1].lower() + it[2], text)


def sounds_like_a_flag(subject: str) -> bool:
    """Whether it seems to hold true or false, judged by its name. A call is taken to."""
    name = re.search(r"\w*$", subject)
    words = name[0].lower().strip("_").split("_") if name else [""]
    is_query = subject.endswith(")") and not re.search(r"\.(get\w*|strip)\([^()]*\)$", subject)
    return is_query or bool(_FLAG_WORDS.fullmatch(words[0]) or ADJECTIVE.fullmatch(words[-1]))


def _call(text: str) -> tuple[str, list[str]] | None:
    """A call's method and operands. The receiver is one, unless it is a class of helpers."""
    found = bracketed(text)
    if not found or not found[0].endswith("(") or " " in outside_literals(text):
        return None
    receiver, _, method = found[0][:-1].rpartition(".")
    is_helper = re.fullmatch(r"(\w+\.)*[A-Z]\w*[a-z]\w*|", receiver)
    return method.replace("_", "").lower(), [*([] if is_helper else [receiver]), *found[1]]


def compared(relation: str, left: str, right: str) -> Predicate:
    left, right = _unwrapped(left), _unwrapped(right)
    is_symmetric = relation in ("equals", *_MIRRORED)
    if is_symmetric and _CONSTANT.fullmatch(term(left)) and not _CONSTANT.fullmatch(term(right)):
        return compared(_MIRRORED.get(relation, relation), right, left)
    method, operands = _call(left) or ("", [])
    if is_symmetric and right == "0" and method in ("compareto", "compare") and len(operands) == 2:
        return compared(relation, *operands)
    if is_symmetric and right == "0" and method == "signum" and len(operands) == 1:
        return compared(relation, operands[0], right)
    sized = _SIZE.fullmatch(left) if " " not in outside_literals(left) else None
    if sized and (relation, right) in (("equals", "0"), ("below", "1"), ("above", "0")):
        return Predicate("empty", term(sized[1] or sized[2]), holds=relation != "above")
    if relation == "equals" and right in _NULLS:
        return Predicate("null", term(left), right)
    if relation == "equals" and right in ('""', "''", "[]", "{}", "()"):
        return Predicate("empty", term(left))
    if relation == "equals" and right.lower().removeprefix("boolean.") in ("true", "false"):
        return Predicate("true", term(left), holds=right.lower().endswith("true"))
    if relation == "instance":  # a pattern also names a variable
        right = re.sub(r"^(?:final )?([\w.]+)(?:<.*>)? \w+$", r"\1", right)
    if relation == "equals" and not _CONSTANT.fullmatch(term(right)):
        relation = "same"
    return Predicate(relation, term(left), term(right))


@lru_cache(maxsize=1024)
def predicate(condition: str) -> Predicate:
    """What it says where it is true."""
    text = _unwrapped(condition)
    outside = outside_literals(text)
    if re.search(r"&&|\|\|| and | or | if | \? ", outside):
        return Predicate("true", text)
    if negation := re.match(r"not\b|!", text):
        return predicate(text[negation.end() :]).negated()
    operators = list(_OPERATOR.finditer(outside))
    operators = [it for it in operators if "instanceof" in it[0]] or operators
    if len(operators) == 1:
        relation, holds = _RELATIONS[operators[0][0].strip()]
        left, right = text[: operators[0].start()], text[operators[0].end() :]
        return compared(relation, left, right).negated(not holds)
    method, operands = _call(text) or ("", [])
    if method in _TESTS and len(operands) == 1:
        relation, holds = _TESTS[method]
        return Predicate(relation, term(operands[0]), "null" * (relation == "null"), holds)
    if method in _COMPARISONS and len(operands) == 2:
        return compared(_COMPARISONS[method], *operands)
    return Predicate("true", term(text))
