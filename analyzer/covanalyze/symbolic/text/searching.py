"""Searching and ordering text. These accept concrete, closed and open text, and never throw."""

from collections.abc import Hashable, Sequence

from covanalyze.ir.types import Type
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import char_at, equal, occurs_at
from covanalyze.symbolic.values import Int, Str

_POSITION = Type("int", "position", low=-1, high=(1 << 63) - 1)


def identity(text: Str) -> Hashable:
    """Equal for texts that are surely equal."""
    return ("text", text.text) if text.text is not None else text.name or text


def unknown_between(
    m: Machine, key: Hashable, origin: str | None, low: IntTerm, high: IntTerm
) -> IntTerm:
    """Any integer from `low`, which is at least -1, to `high`; the same one for one key."""
    value = m.unknowns.remembered(key, _POSITION, origin)
    assert isinstance(value, Int)
    return terms.minimum(terms.maximum(value.term, low), high)


def first(hits: Sequence[BoolTerm], default: IntTerm = -1, last: bool = False) -> IntTerm:
    """The index of the first (or last) condition that holds."""
    index = default
    for position in range(len(hits)) if last else range(len(hits) - 1, -1, -1):
        index = terms.ite(hits[position], position, index)
    return index


def _suggest(m: Machine, text: str, part: str, found: bool) -> None:
    if part:
        m.suggest(None, part)
        m.suggest(text, text.replace(part, "") if found else text + part)


def find(
    m: Machine,
    text: Str,
    part: Str,
    start: IntTerm = 0,
    stop: IntTerm | None = None,
    last: bool = False,
) -> IntTerm:
    """The first (or last) index at which `part` lies wholly within `start..stop`, or -1.

    The bounds may be anything: a negative one does not count from the end.
    """
    start = terms.maximum(start, 0)
    stop = text.length if stop is None else terms.minimum(stop, text.length)
    plain = not isinstance(start, Node) and not isinstance(stop, Node)
    if text.text is not None and part.text is not None and plain:
        assert isinstance(start, int) and isinstance(stop, int)
        m.spend(len(text.text) // 200)
        search = text.text.rfind if last else text.text.find
        found = search(part.text, start, stop) if start <= stop else -1
        _suggest(m, text.text, part.text, found >= 0)
        return found
    latest = terms.sub(stop, part.length)
    if text.name or part.name:
        key, origin = (identity(text), identity(part), start, stop), text.name or part.name
        there = terms.or_(terms.eq(part.length, 0), m.unknown_truth(("holds", key), origin))
        index = unknown_between(m, ("find", last, key), origin, start, latest)
        return terms.ite(
            terms.and_(terms.le(start, latest), there), terms.clamp(index, 0, None), -1
        )
    hits = [
        terms.and_(terms.between(start, at, latest), occurs_at(m, text, part, at))
        for at in range(len(text.chars) + 1)
    ]
    return first(hits, last=last)


def contains(m: Machine, text: Str, part: Str) -> BoolTerm:
    if text.name or part.name or (text.text is not None and part.text is not None):
        return terms.ge(find(m, text, part), 0)
    return terms.any_of(occurs_at(m, text, part, at) for at in range(len(text.chars) + 1))


def starts_with(m: Machine, text: Str, part: Str) -> BoolTerm:
    if text.text is not None and part.text is not None:
        found = text.text.startswith(part.text)
        m.suggest(text.text, text.text[len(part.text) :] if found else part.text + text.text)
    return occurs_at(m, text, part, 0)


def ends_with(m: Machine, text: Str, part: Str) -> BoolTerm:
    if text.text is not None and part.text is not None:
        found = text.text.endswith(part.text)
        m.suggest(text.text, text.text.removesuffix(part.text) if found else text.text + part.text)
    return occurs_at(m, text, part, terms.sub(text.length, part.length))


def occurrences(m: Machine, text: Str, part: Str, most: IntTerm = -1) -> list[BoolTerm]:
    """For each index up to the length, whether a scan from the left finds `part` starting there.

    Matches do not overlap. Only the first `most` count, unless that is negative. Raises
    `Unmodelled` for open text.
    """
    hits: list[BoolTerm] = []
    seen: IntTerm = 0
    for at in range(len(text.chars) + 1):
        earlier = range(max(at - len(part.chars) + 1, 0), at)
        inside = terms.any_of(terms.and_(hits[e], terms.lt(at - e, part.length)) for e in earlier)
        allowed = terms.and_(terms.not_(inside), terms.or_(terms.lt(most, 0), terms.lt(seen, most)))
        hits.append(terms.and_(allowed, occurs_at(m, text, part, at)))
        seen = terms.add(seen, terms.ite(hits[-1], 1, 0))
    return hits


def count(m: Machine, text: Str, part: Str) -> IntTerm:
    """How often `part` occurs without overlap. Empty text occurs at every index and the end."""
    if text.text is not None and part.text is not None:
        m.spend(len(text.text) // 200)
        _suggest(m, text.text, part.text, False)
        return text.text.count(part.text)
    if text.name or part.name:
        key = ("count", identity(text), identity(part))
        some = unknown_between(m, key, text.name or part.name, 1, terms.add(text.length, 1))
        return terms.ite(contains(m, text, part), some, 0)
    return terms.total(terms.ite(hit, 1, 0) for hit in occurrences(m, text, part))


def compare(m: Machine, a: Str, b: Str) -> IntTerm:
    """The difference of the first characters that differ or, if none do, of the lengths."""
    result = terms.sub(a.length, b.length)
    if a.text is not None and b.text is not None:
        m.suggest(a.text, b.text)
        m.spend(min(len(a.text), len(b.text)) // 50)
        pairs = zip(a.text, b.text, strict=False)
        return next((ord(x) - ord(y) for x, y in pairs if x != y), result)
    if a.name or b.name:
        key, origin = (identity(a), identity(b)), a.name or b.name
        size = unknown_between(m, ("compare", key), origin, 1, max(m.language.longest, 0x10FFFF))
        below = m.unknown_truth(("below", key), origin)
        signed = terms.ite(equal(m, a, b), 0, terms.ite(below, terms.neg(size), size))
        return terms.ite(terms.or_(terms.eq(a.length, 0), terms.eq(b.length, 0)), result, signed)
    for at in range(min(len(a.chars), len(b.chars)) - 1, -1, -1):
        x, y = char_at(m, a, at), char_at(m, b, at)
        both = terms.and_(terms.lt(at, a.length), terms.lt(at, b.length))
        result = terms.ite(terms.and_(both, terms.ne(x, y)), terms.sub(x, y), result)
    return result
