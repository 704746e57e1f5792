"""The label of a transition: `event(data) [guard] / action; action`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from lark import LarkError, Token, Transformer, v_args

from covanalyze.base.errors import InputError
from covanalyze.states.charts.grammar import parser
from covanalyze.states.charts.limits import check_label
from covanalyze.states.machines.expressions import Expression, Name, Operation, conjunction
from covanalyze.states.machines.machine import EventParameter, Kind
from covanalyze.states.machines.naming import folded, tidy

_PUNCTUATION = str.maketrans("［］／；", "[]/;")
_OPENERS, _CLOSERS = "([{（「", ")]}）」"
_MARKS = {
    Kind.IGNORED: "ignore ignored ignores nochange noop no-op / 無視 無視する 変化なし 遷移なし",
    Kind.REFUSED: "cannothappen can'thappen can’thappen canthappen n/a na n.a. x × ✕ impossible "
    "invalid illegal 不可 遷移不可 発生しない 起こらない ありえない あり得ない 起こり得ない 無効",
    Kind.UNSPECIFIED: "- – — ― ‐ − ー",
}
_KINDS = {mark: kind for kind, marks in _MARKS.items() for mark in marks.split()}
_OTHERWISE = ("else", "otherwise", "その他", "それ以外")
_SPELLINGS = {
    **{"||": "or", "または": "or", "&&": "and", "かつ": "and", "=": "==", "<>": "!=", "≠": "!="},
    **{"≤": "<=", "≦": "<=", "≥": ">=", "≧": ">=", "//": "/", "×": "*"},
}
_DATUM = re.compile(
    r"(?P<name>[^\W\d]\w*)\s*(:\s*((?P<low>-?\d+)\s*\.\.\s*(?P<high>-?\d+)|(?P<type>\w+)))?"
)


@dataclass(frozen=True, slots=True)
class TransitionLabel:
    event: str = ""
    guard: str = ""
    actions: tuple[str, ...] = ()

    @property
    def otherwise(self) -> bool:
        return folded(self.guard) in _OTHERWISE


def read_label(text: str, line: int | None) -> TransitionLabel:
    check_label(text, line)
    trigger, *effects = split_outside_brackets(tidy(text).translate(_PUNCTUATION), "/")
    actions = split_outside_brackets("/".join(effects), ";,、")
    event, bracket, rest = trigger.partition("[")
    if bracket and not rest.rstrip().endswith("]"):
        message = f"cannot read {tidy(text)!r}: write a label as `event [guard] / action`"
        raise InputError(message, line=line)
    guard = rest.rstrip()[:-1].strip()
    return TransitionLabel(event.strip(), guard, tuple(filter(None, map(str.strip, actions))))


def split_outside_brackets(text: str, separators: str) -> list[str]:
    pieces, depth, quoted = [""], 0, False
    for character in text:
        quoted ^= character == '"'
        if not quoted:
            depth = max(0, depth + (character in _OPENERS) - (character in _CLOSERS))
        if character in separators and not depth and not quoted:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces


def marked_kind(text: str) -> Kind | None:
    """What `ignore`, `N/A` and their like stand for."""
    return _KINDS.get(folded(text).strip("()*_`"))


def read_signature(event: str) -> tuple[str, list[EventParameter]] | None:
    """`enter(pin, amount: 1..100, urgent: bool)` as its name and its data."""
    found = re.fullmatch(r"(.+?)\s*[(（](.*)[)）]", event)
    if not found:
        return None
    data = []
    for text in filter(str.strip, unicodedata.normalize("NFKC", found[2]).split(",")):
        datum = _DATUM.fullmatch(text.strip())
        if not datum:
            return None
        low, high = (int(datum[end]) if datum[end] else None for end in ("low", "high"))
        data.append(
            EventParameter(datum["name"], folded(datum["type"] or "")[:4] == "bool", low, high)
        )
    return found[1], data


def read_guard(text: str) -> Expression:
    """A guard that is no expression is one condition, named by its words."""
    parsed = _parse(text, "guard") if text else True
    return Name(text) if parsed is None or type(parsed) is int else parsed


def read_assignment(text: str) -> tuple[str, Expression] | None:
    match _parse(text, "assignment"):
        case Operation(":=", (Name(name), value)):
            return name, value
    return None


@lru_cache(maxsize=4096)
def _parse(text: str, start: str) -> Expression | None:
    try:
        tree = parser("expression", "guard", "assignment").parse(
            unicodedata.normalize("NFKC", text), start
        )
        return _Expressions().transform(tree)
    except LarkError:
        return None


@v_args(inline=True)
class _Expressions(Transformer[Token, Expression]):
    def binary(self, left: Expression, operator: str, right: Expression) -> Expression:
        return Operation(_SPELLINGS.get(operator, operator.lower()), (left, right))

    def chain(self, *items: Expression | str) -> Expression:
        operands = [item for item in items if not isinstance(item, str)]
        operators = [item for item in items if isinstance(item, str)]
        links = zip(pairwise(operands), operators, strict=True)
        return conjunction(self.binary(left, operator, right) for (left, right), operator in links)

    def negate(self, _: str, operand: Expression) -> Expression:
        return Operation("not", (operand,))

    def minus(self, _: str, operand: Expression) -> Expression:
        return -operand if type(operand) is int else Operation("-", (0, operand))

    def number(self, digits: str) -> Expression:
        return int(digits, 16 if "x" in digits.lower() else 10)

    def truth(self, word: str) -> Expression:
        return word.lower() == "true"

    def name(self, *words: str) -> Expression:
        return Name(" ".join(words))

    def assignment(self, name: str, operator: str, value: Expression = 1) -> Expression:
        target = Name(str(name))
        if operator not in ("=", ":="):
            value = Operation(operator[0], (target, value))
        return Operation(":=", (target, value))

    def prefixed(self, operator: str, name: str) -> Expression:
        return self.assignment(name, operator)
