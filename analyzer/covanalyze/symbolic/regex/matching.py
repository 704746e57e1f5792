"""Matching a regular expression, in Python's syntax, against concrete, closed or open text."""

import re
import warnings
from functools import lru_cache
from typing import Literal, NamedTuple

from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.regex import cost
from covanalyze.symbolic.regex.program import Pattern, at_anchor
from covanalyze.symbolic.regex.sampling import samples
from covanalyze.symbolic.text.searching import unknown_between
from covanalyze.symbolic.values import Str, Unmodelled

__all__ = ["Found", "Pattern", "compiled", "find", "guard"]

How = Literal["match", "fullmatch", "search"]
_LONGEST_SYMBOLIC = 100


class Found(NamedTuple):
    """Where `matched` holds, `spans` has the whole match and then each group: -1 if it is unset."""

    matched: BoolTerm
    spans: list[tuple[IntTerm, IntTerm]]


@lru_cache(maxsize=512)
def compiled(source: str | bytes, flags: int = 0) -> Pattern:
    """Raises `re.error`."""
    with warnings.catch_warnings(action="ignore"):
        pattern = Pattern(re.compile(source, flags & ~re.DEBUG))
    if pattern.repeats_group_possessively:  # some releases of CPython give its span wrong
        raise Unmodelled("a group inside a possessive repeat")
    return pattern


def guard(m: Machine, pattern: Pattern, text: str, how: str = "all", start: int = 0) -> None:
    """Call this before `pattern.real` sees a text. Raises `Unmodelled` if that could hang."""
    if m.concrete:
        matching, failing = samples(pattern)
        for sample in (*matching, *failing[:2]):
            m.suggest(text, sample)
        if how in ("search", "all") and matching and matching[0]:
            m.suggest(None, matching[0])
    steps = cost.steps(pattern, text, how, start)
    if steps is None:
        raise Unmodelled("a regular expression that backtracks too much")
    m.spend(1 + steps // 50)


def find(m: Machine, pattern: Pattern, text: Str, how: How, start: IntTerm = 0) -> Found:
    """`start` lies within the text. `^` still means its very beginning."""
    groups = range(pattern.real.groups + 1)
    if text.text is not None and not isinstance(start, Node):
        guard(m, pattern, text.text, how, start)
        is_bytes = isinstance(pattern.real.pattern, bytes)
        subject = text.text.encode("latin-1") if is_bytes else text.text
        match = getattr(pattern.real, how)(subject, start)
        return Found(match is not None, [match.span(n) if match else (-1, -1) for n in groups])
    if text.name is not None:
        return _in_open_text(m, pattern, text, how, start)
    if len(text.chars) > _LONGEST_SYMBOLIC:
        raise Unmodelled("a regular expression on long text")
    matcher = _Matcher(m, pattern, text, whole=how == "fullmatch")
    result = _NONE
    low, high = terms.bounds(terms.clamp(start, 0, len(text.chars)))
    for at in range(len(text.chars) if how == "search" else high or 0, (low or 0) - 1, -1):
        tried = terms.between(start, at, text.length) if how == "search" else terms.eq(start, at)
        here = matcher.outcome(matcher.start, at, top=True)
        result = _first(_Outcome(terms.and_(tried, here.matched), {**here.slots, 0: at}), result)
    slots = result.slots
    return Found(result.matched, [(slots.get(2 * n, -1), slots.get(2 * n + 1, -1)) for n in groups])


def _in_open_text(m: Machine, pattern: Pattern, text: Str, how: How, start: IntTerm) -> Found:
    key = ("regex", pattern, text.name, how, start)
    shortest = pattern.tree.getwidth()[0]
    fits = terms.ge(terms.sub(text.length, start), shortest)
    spans = []
    for group in range(pattern.real.groups + 1):
        first = unknown_between(m, (key, group), text.name, -1 if group else start, text.length)
        last = unknown_between(m, (key, group, "end"), text.name, first, text.length)
        spans.append((first, terms.ite(terms.lt(first, 0), -1, last)))
    return Found(terms.and_(fits, m.unknown_truth(key, text.name)), spans)


class _Outcome(NamedTuple):
    """`slots` has the positions saved from here on; slot 1 is where the match ends."""

    matched: BoolTerm
    slots: dict[int, IntTerm]


_NONE = _Outcome(False, {})


def _first(a: _Outcome, b: _Outcome) -> _Outcome:
    if a.matched is False or a.matched is True or b.matched is False:
        return b if a.matched is False else a
    slots = {
        slot: terms.ite(a.matched, a.slots.get(slot, -1), b.slots.get(slot, -1))
        for slot in sorted({*a.slots, *b.slots})
    }
    return _Outcome(terms.or_(a.matched, b.matched), slots)


def _after(earlier: dict[int, IntTerm], later: _Outcome, also: BoolTerm = True) -> _Outcome:
    """A group that is set twice keeps the later span."""
    slots = dict(later.slots)
    for slot, position in earlier.items():
        newer = slots.get(slot, -1)
        slots[slot] = terms.ite(terms.lt(newer, 0), position, newer)
    return _Outcome(terms.and_(also, later.matched), slots)


class _Matcher:
    """What a backtracking matcher would find first, from each instruction at each position."""

    def __init__(self, m: Machine, pattern: Pattern, text: Str, whole: bool) -> None:
        self._m, self._text, self._whole = m, text, whole
        self._instructions, self.start = pattern.program(len(text.chars))
        self._known: dict[tuple[int, int, bool], _Outcome] = {}

    def outcome(self, at: int, position: int, top: bool) -> _Outcome:
        """`top` is false inside a look-around or an atomic group."""
        key = at, position, top
        if key not in self._known:
            self._m.spend(len(self._known) % 2)
            self._known[key] = self._work_out(at, position, top)
        return self._known[key]

    def _work_out(self, at: int, position: int, top: bool) -> _Outcome:
        op, arg, then, other = self._instructions[at]
        chars, length = self._text.chars, self._text.length
        if op == "end":
            return _Outcome(not (top and self._whole) or terms.eq(length, position), {1: position})
        if op == "fail" or (op == "char" and position >= len(chars)):
            return _NONE
        if op == "char":
            passes = terms.and_(terms.lt(position, length), arg(chars[position]))
            return (
                _NONE
                if passes is False
                else _after({}, self.outcome(then, position + 1, top), passes)
            )
        if op == "either":
            preferred = self.outcome(then, position, top)
            return _first(preferred, self.outcome(other, position, top))
        if op == "save":
            return _after({arg: position}, self.outcome(then, position, top))
        if op == "at":
            holds = at_anchor(arg, chars, length, position)
            return _after({}, self.outcome(then, position, top), holds)
        if op == "look":
            start, behind, wanted = arg
            seen = self.outcome(start, position - behind, False) if position >= behind else _NONE
            rest = self.outcome(then, position, top)
            return _after(seen.slots if wanted else {}, rest, terms.iff(seen.matched, wanted))
        if op != "atomic":
            raise Unmodelled("a back reference")
        inner, result = self.outcome(arg, position, False), _NONE
        for end in range(len(chars), position - 1, -1):
            ends_here = terms.and_(inner.matched, terms.eq(inner.slots.get(1, -1), end))
            if ends_here is not False:
                rest = self.outcome(then if end > position else other, end, top)
                result = _first(_after(inner.slots, rest, ends_here), result)
        return result
