"""The `re` module. A match on concrete text is the real one; on other text it is a `Match`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from covanalyze.ir.types import NONE, Type, union
from covanalyze.languages.python.library import (
    bridge,
    exceptions,
    iteration,
    keys,
    protocols,
    sequences,
)
from covanalyze.languages.python.library.kinds import (
    EMPTY_TUPLE,
    MISSING,
    TUPLE,
    Made,
    Native,
    class_of,
    fixed,
    integer,
    is_opaque,
    list_of,
    owns,
    scalar,
    string,
    tuple_from,
    type_for,
    whole,
)
from covanalyze.languages.python.library.registry import accepts, model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.regex import matching
from covanalyze.symbolic.regex.program import SINGLE_CHARACTERS
from covanalyze.symbolic.text import editing
from covanalyze.symbolic.text.char_classes import present
from covanalyze.symbolic.values import NULL, Str, Tuple, Unmodelled, Value

_ZERO = integer(0)
# A search follows this many matches in one text.
_MOST_MATCHES = 3


class Match(Made):
    __slots__ = ("pattern", "spans", "subject")
    type = type_for(re.Match)

    def __init__(
        self, pattern: matching.Pattern, subject: Str, spans: Sequence[tuple[IntTerm, IntTerm]]
    ) -> None:
        self.pattern, self.subject, self.spans = pattern, subject, spans


def _pattern(m: Machine, source: Value, flags: Value = _ZERO) -> matching.Pattern:
    bits = bridge.lower(m, flags)
    real = bridge.lower(m, source)
    if isinstance(real, re.Pattern) and bits == 0:
        return matching.compiled(real.pattern, real.flags)
    if not isinstance(real, str | bytes) or not isinstance(bits, int) or bits & re.LOCALE:
        raise Unmodelled("this regular expression")
    try:
        return matching.compiled(real, int(bits))
    except (re.error, ValueError, OverflowError) as error:
        exceptions.reraise(m, error)
    except RecursionError:
        raise Unmodelled("a very large regular expression") from None


@model("re.compile")
def _compile(m: Machine, pattern: Value, flags: Value = _ZERO) -> Value:
    return Native(_pattern(m, pattern, flags).real)


def _subject(m: Machine, pattern: matching.Pattern, given: Value) -> Str:
    given = protocols.underlying(m, given) or given
    if isinstance(given, Str) and class_of(given) is type(pattern.real.pattern):
        return given
    if is_opaque(given) or not owns(given) or class_of(given) is bytearray:
        raise Unmodelled("a regular expression on this")
    m.fail("TypeError")


def _really(
    m: Machine, pattern: matching.Pattern, name: str, subject: Str, *args: Value, how: str = "all"
) -> Value:
    assert subject.text is not None
    matching.guard(m, pattern, subject.text, how)
    method = getattr(pattern.real, name)
    return bridge.call(m, f"re.Pattern.{name}", method, args, duck_typed=name.startswith("sub"))


def _once(m: Machine, how: Any, pattern: matching.Pattern, given: Value, *limits: Value) -> Value:
    subject = _subject(m, pattern, given)
    if subject.text is not None and MISSING not in (ends := [*map(scalar, limits)]):
        if not all(type(end) is int for end in ends) or len(ends) > 2:
            raise Unmodelled("these limits of a match")
        seen = subject.text[: max(ends[1], 0)] if len(ends) == 2 else subject.text
        matching.guard(m, pattern, seen, how, min(max(ends[0], 0), len(seen)) if ends else 0)
        return bridge.call(m, "re.Pattern.match", getattr(pattern.real, how), [subject, *limits])
    if len(limits) > 1:
        raise Unmodelled("these limits of a match")
    start = terms.minimum(terms.maximum(whole(limits[0]), 0), subject.length) if limits else 0
    found = matching.find(m, pattern, subject, how, start)
    return select(found.matched, Match(pattern, subject, found.spans), NULL)


def _matches(m: Machine, pattern: matching.Pattern, subject: Str) -> list[tuple[BoolTerm, Match]]:
    """Each match in turn. Only a search may leave out the texts that have many."""
    if m.mode != "find" or pattern.tree.getwidth()[0] == 0:
        raise Unmodelled("every match of a regular expression")
    matches: list[tuple[BoolTerm, Match]] = []
    exists: BoolTerm = True
    start: IntTerm = 0
    while len(matches) < min(_MOST_MATCHES, len(subject.chars)):
        found = matching.find(m, pattern, subject, "search", start)
        exists, start = terms.and_(exists, found.matched), terms.maximum(found.spans[0][1], 0)
        matches.append((exists, Match(pattern, subject, found.spans)))
    m.assume(
        terms.not_(terms.and_(exists, matching.find(m, pattern, subject, "search", start).matched))
    )
    return matches


def _listed(pairs: Sequence[tuple[BoolTerm, Value]]) -> Items:
    length = terms.total(terms.ite(exists, 1, 0) for exists, _ in pairs)
    return Items(length, [value for _, value in pairs])


def _between(m: Machine, subject: Str, start: IntTerm, stop: IntTerm) -> Str:
    return text.window(m, subject, terms.maximum(start, 0), stop)


def _findall(m: Machine, pattern: matching.Pattern, string: Value) -> Value:
    subject = _subject(m, pattern, string)
    if subject.text is not None:
        return _really(m, pattern, "findall", subject, subject)
    empty = Str.of("", subject.type)

    def found(match: Match) -> Value:
        parts = [_group(m, match, n, empty) for n in range(len(match.spans))]
        return parts[-1] if len(parts) < 3 else tuple_from(*parts[1:])

    pairs = [(exists, found(match)) for exists, match in _matches(m, pattern, subject)]
    return sequences.list_from(m, _listed(pairs))


def _finditer(m: Machine, pattern: matching.Pattern, string: Value) -> Value:
    subject = _subject(m, pattern, string)
    if subject.text is not None:
        return _really(m, pattern, "finditer", subject, subject)
    return iteration.over(m, Tuple(_listed(_matches(m, pattern, subject)), TUPLE))


def _gaps(m: Machine, pattern: matching.Pattern, subject: Str) -> list[tuple[BoolTerm, Value]]:
    """The texts before, between and after the matches."""
    gaps: list[tuple[BoolTerm, Value]] = []
    there: BoolTerm = True
    start: IntTerm = 0
    for exists, match in _matches(m, pattern, subject):
        stop = terms.ite(exists, match.spans[0][0], subject.length)
        gaps.append((there, _between(m, subject, start, stop)))
        there, start = exists, match.spans[0][1]
    return [*gaps, (there, _between(m, subject, start, subject.length))]


def _split(m: Machine, pattern: matching.Pattern, string: Value, maxsplit: Value = _ZERO) -> Value:
    subject = _subject(m, pattern, string)
    if subject.text is not None:
        return _really(m, pattern, "split", subject, subject, maxsplit)
    if m.mode != "find" or pattern.real.groups or scalar(maxsplit) != 0 or subject.name:
        piece: Type = union(subject.type, NONE) if pattern.real.groups else subject.type
        return protocols.unknown_pure(m, "re.split()", [subject], list_of(piece))
    return sequences.list_from(m, _listed(_gaps(m, pattern, subject)))


def _one_character(pattern: matching.Pattern) -> Callable[[IntTerm], BoolTerm] | None:
    """The test of a pattern such as `[^0-9]` or `\\s+`, whose matches are just its characters."""
    nodes = list(pattern.tree)
    if len(nodes) == 1 and nodes[0][0].name == "MAX_REPEAT" and nodes[0][1][0] <= 1:
        nodes = list(nodes[0][1][2]) if nodes[0][1][1] else []
    if len(nodes) != 1 or nodes[0][0].name not in SINGLE_CHARACTERS:
        return None
    return pattern.test(nodes[0][0], nodes[0][1], pattern.real.flags)


def _sub(
    m: Machine, pattern: matching.Pattern, repl: Value, string: Value, count: Value = _ZERO
) -> Value:
    subject = _subject(m, pattern, string)
    if class_of(repl) in (type(None), bool, int, float):
        m.fail("TypeError")
    if subject.text is not None and (scalar(repl) is not MISSING or not isinstance(repl, Str)):
        if not owns(repl) and protocols.underlying(m, repl):
            raise Unmodelled("re.sub()")
        return _really(m, pattern, "sub", subject, repl, subject, count)
    if not isinstance(repl, Str):
        return m.unknown("re.sub()", [repl, subject], subject.type)
    plain = repl.text is not None and "\\" not in repl.text and scalar(count) == 0
    if plain and subject.name is None and repl.type.name == subject.type.name:
        if repl.text == "" and (test := _one_character(pattern)):
            staying = [(terms.and_(there, terms.not_(test(c))), c) for there, c in present(subject)]
            return editing.kept(m, subject, staying)
        if m.mode == "find" and pattern.tree.getwidth()[0] > 0:
            return editing.join(m, repl, _listed(_gaps(m, pattern, subject)))
    return protocols.unknown_pure(m, "re.sub()", [repl, subject, EMPTY_TUPLE], subject.type)


def _subn(
    m: Machine, pattern: matching.Pattern, repl: Value, string: Value, count: Value = _ZERO
) -> Value:
    subject = _subject(m, pattern, string)
    if subject.text is None:
        raise Unmodelled("re.subn()")
    return _really(m, pattern, "subn", subject, repl, subject, count)


def _register(name: str, run: Callable[..., Value], before_flags: int) -> None:
    """A function of the module takes its flags after `before_flags` of the method's arguments."""

    def checked(m: Machine, pattern: matching.Pattern, args: Any, named: dict[str, Value]) -> Value:
        if not accepts(run, len(args) + 1, tuple(named)):
            raise Unmodelled(f"re.{name}()")
        return run(m, pattern, *args, **named)

    @model(f"re.Pattern.{name}")
    def method(m: Machine, pattern: Value, /, *args: Value, **named: Value) -> Value:
        return checked(m, _pattern(m, pattern), args, named)

    @model(f"re.{name}")
    def function(
        m: Machine, pattern: Value, *args: Value, flags: Value = _ZERO, **named: Value
    ) -> Value:
        if len(args) > before_flags + 1 or "pos" in named:
            raise Unmodelled(f"re.{name}()")
        flags = args[before_flags] if len(args) > before_flags else flags
        return checked(m, _pattern(m, pattern, flags), args[:before_flags], named)


def _register_once(how: str) -> None:
    def run(
        m: Machine,
        pattern: matching.Pattern,
        string: Value,
        *limits: Value,
        pos: Value | None = None,
    ) -> Value:
        return _once(m, how, pattern, string, *([pos] if pos else []), *limits)

    _register(how, run, 1)


for _how in ("match", "fullmatch", "search"):
    _register_once(_how)
_register("findall", _findall, 1)
_register("finditer", _finditer, 1)
_register("split", _split, 2)
_register("sub", _sub, 3)
_register("subn", _subn, 3)


def _number(m: Machine, match: Match, group: Value) -> int:
    if not isinstance(match, Match):
        raise Unmodelled("a group that is not constant")
    key = fixed(group, int, str)
    number: int = match.pattern.real.groupindex.get(key, -1) if isinstance(key, str) else key
    m.raise_if(not 0 <= number < len(match.spans), "IndexError")
    return number


def _group(m: Machine, match: Match, number: int, default: Value = NULL) -> Value:
    start, stop = match.spans[number]
    is_set = _always_set(match.pattern, number) or terms.ge(start, 0)
    return select(is_set, _between(m, match.subject, start, stop), default)


def _always_set(pattern: matching.Pattern, number: int) -> bool:
    def within(nodes: Any) -> bool:
        groups = [arg for op, arg in nodes if op.name == "SUBPATTERN"]
        return any(group[0] == number or within(group[3]) for group in groups)

    return number == 0 or within(pattern.tree)


@model("re.Match.group")
def _groups_named(m: Machine, match: Match, /, *groups: Value) -> Value:
    found = [_group(m, match, _number(m, match, group)) for group in groups or [_ZERO]]
    return found[0] if len(found) == 1 else tuple_from(*found)


@model("re.Match.groups")
def _groups(m: Machine, match: Match, /, default: Value = NULL) -> Value:
    _number(m, match, _ZERO)
    return tuple_from(*(_group(m, match, n, default) for n in range(1, len(match.spans))))


@model("re.Match.groupdict")
def _groupdict(m: Machine, match: Match, /, default: Value = NULL) -> Value:
    _number(m, match, _ZERO)
    named = match.pattern.real.groupindex.items()
    return keys.new_dict(
        m, *(x for k, n in named for x in (string(k), _group(m, match, n, default)))
    )


@model("re.Match.span")
def _span(m: Machine, match: Match, group: Value = _ZERO, /) -> Tuple:
    number = _number(m, match, group)
    return tuple_from(*map(integer, match.spans[number]))


@model("re.Match.start")
def _start(m: Machine, match: Match, group: Value = _ZERO, /) -> Value:
    return _span(m, match, group).items.slots[0]


@model("re.Match.end")
def _end(m: Machine, match: Match, group: Value = _ZERO, /) -> Value:
    return _span(m, match, group).items.slots[1]
