"""Situations and outcomes as the few English words that fit in a test's name."""

import re
import unicodedata

from covanalyze.render.content.predicates import ADJECTIVE, Predicate
from covanalyze.render.test_code.outcomes import Outcome
from covanalyze.tables.source_text import bracketed, outside_literals, without_strings

Words = list[str]

_MOST_IN_TERM = 4
WHOLE = 9, 9
_LONGEST_WORD = 20
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "//": "over", "%": "mod"}
_OPERATORS |= {"<": "below", ">": "above", "<=": "up to", ">=": "from", "==": "is", "!=": "not"}
_OPERATORS |= {"&&": "and", "||": "or"}
# Methods that say nothing of a value that its owner's name does not.
_EMPTY_METHODS = re.compile(
    r"get|strip|trim|lower|upper|to(Lower|Upper)Case|toString|str|int|float|\w*[vV]alue(Of)?|stream"
)
# Functions whose result goes by the name of their argument.
_CONVERSIONS = re.compile(r"|str|int|float|len|abs|map|[\w.]*\.(valueOf|of|parse\w*)")
_LOOKUP = re.compile(
    r"(?:find|get|load|fetch|lookup|read|remove|pop)_?(\w*?)(?:_?[bB]y(?![a-z])\w*)?"
)
# Fields whose constants describe their owner: a closed order, a gold customer.
_KINDS = ("status", "state", "type", "kind", "tier", "role", "mode")
_NEGATED_VERBS = {
    "has": "has no",
    "can": "cannot",
    "should": "should not",
    "exists": "missing",
    "contains": "lacks",
    "matches": "does not match",
}
# A relation -> its words where it holds, and where it does not.
_FORMS = {
    "truthy": ("with {}", "no {}"),
    "null": ("no {}", "with {}"),
    "empty": ("empty {}", "with {}"),
    "blank": ("blank {}", "with {}"),
    "present": ("{} found", "{} not found"),
    "equals": ("{} is {}", "{} not {}"),
    "same": ("{} equals {}", "{} differs from {}"),
    "below": ("{} below {}", "{} at least {}"),
    "above": ("{} above {}", "{} at most {}"),
    "nan_below": ("{} below {}", "{} not below {}"),
    "nan_above": ("{} above {}", "{} not above {}"),
    "before": ("{} before {}", "{} not before {}"),
    "after": ("{} after {}", "{} not after {}"),
    "in": ("{} in {}", "{} not in {}"),
    "contains": ("{} has {}", "{} lacks {}"),
    "starts": ("{} starts with {}", "{} not starting with {}"),
    "ends": ("{} ends with {}", "{} not ending with {}"),
    "instance": ("{} is {}", "{} not {}"),
    "unmatched": ("other {}", ""),
    "caught": ("on {}", ""),
    "no_error": ("no error", ""),
    "fails": ("{} fails", ""),
    "count": ("{} of length {}", ""),
}
# The same, for a comparison with zero.
_SIGNS = {
    "equals": ("zero {}", "nonzero {}"),
    "below": ("negative {}", "{} not negative"),
    "above": ("positive {}", "{} not positive"),
}
_VERBS = {"raises_python": "raises", "raises_java": "throws", "completes": "completes"}
# An exception whose name is one word needs its suffix, unless that word says what went wrong.
_TELLING_ERRORS = re.compile(r"conflict|timeout|overflow|\w+(ed|en)")
_SYMBOLS = {" ": "space", "/": "slash", ".": "dot", ",": "comma", "-": "dash", "_": "underscore"}


def words_of(text: str) -> Words:
    """The words of names in any style: `HTTPError` and `http_error` give the same."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", text)
    kept = "".join(it if it.isalnum() and f"a{it}".isidentifier() else " " for it in text)
    return kept.lower().split()


def _literal(text: str) -> Words | None:
    if re.fullmatch(r"-?\d[\d_]*(\.\d+)?[LlfFdD]?", text):
        digits = re.sub(r"\.0+$", "", text.rstrip("LlfFdD").replace("_", ""))
        return words_of(digits.replace("-", "minus ").replace(".", " point "))
    if not (quoted := re.fullmatch(r"""[rbf]?(["'])(.*)\1""", text, re.S)):
        return None
    inner = re.sub(r"\\(u\w{4}|x\w\w|.)", " ", quoted[2])
    first = quoted[2][:1]
    symbol = _SYMBOLS.get(first) or "".join(unicodedata.name(it, "") for it in first)
    symbol = "escape" if first == "\\" else symbol
    return (words_of(inner) or words_of(symbol) or ["empty"])[:3]


def _links(path: str) -> list[str]:
    """The names along `a.b(c)["d"].e`, with a key in place of the `get` that looks it up."""
    links = []
    while found := bracketed(path) or path:
        if isinstance(found, str):
            name = re.search(r"\w*$", found)
            assert name is not None
            links.append(name[0])
            path = found[: max(name.start() - 1, 0)]
            continue
        path, arguments = found[0][:-1], found[1]
        is_lookup = found[0].endswith(("[", "get(", "getenv(", "getProperty(", "getParameter("))
        if is_lookup and arguments and arguments[0].startswith(('"', "'")):
            links.append(" ".join(_literal(arguments[0]) or ()))
            path = path if found[0].endswith("[") else path.rpartition(".")[0]
        elif found[0].endswith("[") and arguments[:1] and arguments[0].isdecimal():
            links.append(arguments[0])
        elif arguments and found[0].endswith("(") and _CONVERSIONS.fullmatch(path):
            links += [*["length"] * (path == "len"), " ".join(_term(arguments[0]))]
            break
    telling = [it for it in links if it and not _EMPTY_METHODS.fullmatch(it)]
    return (telling or [it for it in links if it])[::-1]


def _term(text: str) -> Words:
    """An operand. A field of one word keeps its owner's name: `order total`."""
    text = re.sub(r" #\d+|^new ", "", text)
    if (literal := _literal(text)) is not None:
        return literal
    if (listed := bracketed(text)) and len(listed[0]) == 1 and len(listed[1]) > 1:
        return ["list"] if text[0] != "(" else ["tuple"]
    cuts = list(re.finditer(r"\s*(&&|\|\||//|[<>=!]=|[-+*/%<>])\s*|\s+", outside_literals(text)))
    if cuts:
        cut = cuts[0]
        parts = _term(text[: cut.start()])[-2:], _term(text[cut.end() :])[:3]
        return [*parts[0], *_OPERATORS.get(cut[1], "").split(), *parts[1]]
    links = _links(text)
    *owners, last = [words_of(it) for it in links] or [[]]
    is_constant = bool(links) and links[-1][:1].isupper()
    if len(last) == 1 and owners and not is_constant and owners[-1][-1:] != last:
        last = [*owners[-1][-2:], *last]
    last = last[1:] if last[:1] == ["get"] and len(last) > 1 else last
    return [it for it in last if len(it) <= _LONGEST_WORD][-_MOST_IN_TERM:]


def _looked_for(text: str) -> Words | None:
    """What a lookup is after: `order` for `orders.findById(id)`, and for `repo.getOrder(id)`."""
    while chained := re.search(r"\.(map|filter|flatMap)_+$", outside_literals(text)):
        text = text[: chained.start()]
    call = bracketed(text) if text.endswith(")") else None
    owner, _, method = call[0][:-1].rpartition(".") if call else ("", "", "")
    found = _LOOKUP.fullmatch(method)
    if not (call and call[1] and found) or without_strings(text) != text:
        return None
    named = words_of(found[1]) or _term(owner)
    named = [it for it in named if it not in ("repository", "repo", "dao", "db", "service")]
    return [*named[:-1], re.sub(r"(?<=[^sui])s$", "", named[-1])] if named else ["record"]


def _truth(subject: str, holds: bool) -> str:
    """`order.is_open` gives "open order" or "order not open"."""
    subject = subject.removeprefix("new ")
    if " " in outside_literals(subject) or not (links := _links(subject)):
        return " ".join(["not"] * (not holds) + _term(subject))
    *owners, last = map(words_of, links)
    call = bracketed(subject) if subject.endswith(")") else None
    is_static = not owners or links[-2][:1].isupper() or links[-2] in ("path", "re")
    about = owners[-1] if owners and not (call and is_static) else []
    last = last[:_MOST_IN_TERM] or ["value"]
    if joined := re.fullmatch(r"is(digit|alpha|alnum|upper|lower|space|dir|file|abs)", last[0]):
        last = ["is", joined[1]]
    if call and call[1] and is_static and last[0] in ("is", *_NEGATED_VERBS):
        about = _term(call[1][-1])
    owner, verb, rest = " ".join(about[-2:]), last[0], " ".join(last[1:])
    if verb in _NEGATED_VERBS:
        return f"{owner} {verb if holds else _NEGATED_VERBS[verb]} {rest}"
    quality = rest if verb == "is" and rest else " ".join(last)
    if quality.startswith("no "):
        return f"{owner} {'no' if holds else 'with'} {quality[3:]}"
    if quality.startswith("not "):
        quality, holds = quality[4:], not holds
    if holds and ADJECTIVE.fullmatch(quality):
        return f"{quality} {owner}"
    return f"{owner} {('is' * (verb == 'is' and bool(owner))) if holds else 'not'} {quality}"


def of_predicate(said: Predicate, kept: tuple[int, int] = WHOLE) -> Words:
    """Of each operand, only the last few words are `kept`."""
    relation, subject, other, holds = said
    if relation == "true":
        return _truth(subject, holds).split()
    if relation in ("null", "present") and (wanted := _looked_for(subject)):
        return [*wanted, *["not"] * (holds == (relation == "null")), "found"]
    left, right = _term(subject)[-kept[0] :], _term(other)[-kept[1] :]
    form, is_formula = _FORMS[relation], " " in outside_literals(subject)
    is_constant = re.fullmatch(r"""(\w+\.)*[A-Z][A-Z\d_]+|["'][\w -]{3,}["']""", other)
    if other == "0" and relation in _SIGNS and not is_formula:
        form = _SIGNS[relation]
    elif relation == "equals" and is_constant and len(left) > 1 and left[-1] in _KINDS:
        left, form = left[:-1], ("{1} {0}", "{} not {}")
    elif relation == "equals" and re.fullmatch(r"-?[\d.]+", other) and not is_formula:
        form = form if left[-1:] and left[-1][-1].isdigit() else ("{} {}", form[1])
    elif relation == "same" and left[-len(right) :] == right:  # as in `user.email == email`
        left, form = right, ("same {}", "other {}")
    return form[not holds].format(" ".join(left), " ".join(right)).split()


def of_outcome(outcome: Outcome) -> Words:
    label = _literal(outcome.label) or words_of(outcome.label)
    if outcome.verb.startswith("raises") and label[-1:] in (["error"], ["exception"]):
        says_enough = len(label) > 2 or _TELLING_ERRORS.fullmatch(label[0])
        label = label[:-1] if says_enough else label
    if outcome.verb == "returns" and not label:
        label = ["result"]
    return [_VERBS.get(outcome.verb, outcome.verb), *label[-_MOST_IN_TERM:]]
