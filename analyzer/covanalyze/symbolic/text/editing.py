"""Making text from text: stripping, replacing, splitting, joining, repeating and padding.

None of these throws. Where one gives text it accepts open text too; those that give `Items` raise
`Unmodelled` for it.
"""

from collections.abc import Sequence

from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import blend
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import LONGEST_SYMBOLIC, char_at, concat, opened, window
from covanalyze.symbolic.text.char_classes import CharTest, mapped, present
from covanalyze.symbolic.text.searching import first, occurrences, unknown_between
from covanalyze.symbolic.values import Str, Unmodelled, Value, options

_LONGEST = 100_000
# A search tries no more repetitions than this.
_MOST_REPEATS = 24


def either(m: Machine, test: BoolTerm, a: Str, b: Str) -> Str:
    """`a` where the test holds, else `b`, as one text."""
    if not isinstance(test, Node) or a is b:
        return b if test is False else a
    if a.name or b.name:
        return opened(m, a if a.name else b, terms.ite(test, a.length, b.length))
    return blend(test, a, b)


def flattened(m: Machine, value: Value) -> Str:
    """A union of texts as one text. Raises `Unmodelled` if it could be anything else."""
    result = None
    for guard, option in options(value):
        if m.state.path.decide(guard) is False:
            continue
        if not isinstance(option, Str):
            raise Unmodelled("a value that may not be text")
        result = option if result is None else either(m, guard, option, result)
    if result is None:
        raise Unmodelled("a value that may not be text")
    return result


def kept(m: Machine, like: Str, candidates: Sequence[tuple[BoolTerm, IntTerm]]) -> Str:
    """The characters whose condition holds, in order."""
    length: IntTerm = 0
    chars: list[IntTerm] = []
    for keep, char in candidates:
        if keep is not False:
            chars.append(char)
            earliest = terms.bounds(length)[0] or 0
            m.spend((len(chars) - earliest) // 4)
            for at in range(earliest, len(chars) - 1):
                chars[at] = terms.ite(terms.eq(length, at), char, chars[at])
            length = terms.add(length, terms.ite(keep, 1, 0))
    return Str.closed(length, chars, like.type)


def strip(m: Machine, text: Str, test: CharTest, left: bool = True, right: bool = True) -> Str:
    """Without the characters at either end that pass the test."""
    if text.name is not None:
        key = ("strip", text.name, test, left, right)
        return opened(m, text, unknown_between(m, key, text.name, 0, text.length))
    m.spend(len(text.chars) // 8)
    stays = [terms.and_(there, terms.not_(test(char))) for there, char in present(text)]
    stop = terms.add(first(stays, last=True), 1) if right else text.length
    return window(m, text, first(stays, default=stop) if left else 0, stop)


def replace(m: Machine, text: Str, old: Str, new: Str, most: IntTerm = -1) -> Str:
    """Replace from the left, at most `most` times unless that is negative."""
    plain = text.text is not None and old.text is not None and new.text is not None
    if plain and not isinstance(most, Node):
        assert text.text is not None and old.text is not None and new.text is not None
        if len(text.text) + text.text.count(old.text) * len(new.text) > _LONGEST:
            raise Unmodelled("very long text")
        m.spend(len(text.text) // 200)
        m.suggest(None, old.text)
        m.suggest(text.text, text.text + old.text)
        return Str.of(
            text.text.replace(old.text, new.text, min(max(most, -1), _LONGEST + 1)), text.type
        )
    if text.name or old.name or new.name:
        same_length = terms.eq(old.length, new.length) is True
        return opened(
            m, text if text.name else old if old.name else new, text.length if same_length else None
        )
    if all(terms.eq(each.length, 1) is True for each in (old, new)) and terms.lt(most, 0) is True:
        return mapped(m, text, lambda c: terms.ite(terms.eq(c, old.chars[0]), new.chars[0], c))
    if (len(text.chars) + 1) * (len(new.chars) + 1) > LONGEST_SYMBOLIC:
        raise Unmodelled("very long text")
    hits = occurrences(m, text, old, most)
    candidates: list[tuple[BoolTerm, IntTerm]] = []
    for at, hit in enumerate(hits):
        candidates += [(terms.and_(hit, there), char) for there, char in present(new)]
        if at < len(text.chars):
            starts = range(max(at - len(old.chars) + 1, 0), at + 1)
            gone = terms.any_of(terms.and_(hits[s], terms.lt(at - s, old.length)) for s in starts)
            stays = terms.and_(terms.lt(at, text.length), terms.not_(gone))
            candidates.append((stays, text.chars[at]))
    return kept(m, text, candidates)


def _nth(hits: Sequence[BoolTerm], default: IntTerm) -> tuple[IntTerm, list[IntTerm]]:
    """How many of the conditions hold, and the index of the first, the second and so on."""
    before: list[IntTerm] = [0]
    for hit in hits:
        before.append(terms.add(before[-1], terms.ite(hit, 1, 0)))
    indexes = [
        first([terms.and_(hit, terms.eq(before[at], n)) for at, hit in enumerate(hits)], default)
        for n in range(terms.bounds(before[-1])[1] or 0)
    ]
    return before[-1], indexes


def split(m: Machine, text: Str, separator: Str, most: IntTerm = -1) -> Items:
    """The pieces between the first `most` separators (all if negative), which are not empty."""
    if text.text is not None and separator.text and not isinstance(most, Node):
        m.suggest(None, separator.text)
        m.suggest(text.text, f"{text.text}{separator.text}{text.text or 'a'}")
        parts = text.text.split(separator.text, min(max(most, -1), _LONGEST))
        m.spend(len(parts) // 4)
        return Items.of([Str.of(part, text.type) for part in parts])
    m.spend(len(text.chars) ** 2 // 4)
    cuts, indexes = _nth(occurrences(m, text, separator, most), text.length)
    starts = [0, *(terms.add(index, separator.length) for index in indexes)]
    bounds = zip(starts, [*indexes, text.length], strict=True)
    return Items(terms.add(cuts, 1), [_piece(m, text, *pair, n) for n, pair in enumerate(bounds)])


def _piece(m: Machine, text: Str, start: IntTerm, stop: IntTerm, earliest: int) -> Str:
    """Knowing that a piece starts no sooner than `earliest` keeps its terms few."""
    return window(m, text, terms.clamp(start, earliest, None), stop)


def words(m: Machine, text: Str, is_separator: CharTest) -> Items:
    """The runs of characters that are no separators."""
    m.spend(len(text.chars) ** 2 // 4 if text.text is None else len(text.chars) // 4)
    inside = [terms.and_(there, terms.not_(is_separator(char))) for there, char in present(text)]
    edges = list(zip([False, *inside], [*inside, False], strict=True))
    if text.text is not None and not any(isinstance(each, Node) for each in inside):
        marks = [at for at, (before, here) in enumerate(edges) if before != here]
        return Items.of([window(m, text, *marks[at : at + 2]) for at in range(0, len(marks), 2)])
    total, starts = _nth([terms.and_(terms.not_(a), b) for a, b in edges], text.length)
    _, stops = _nth([terms.and_(a, terms.not_(b)) for a, b in edges], text.length)
    bounds = list(zip(starts, stops, strict=False))[: (len(inside) + 1) // 2]
    return Items(total, [_piece(m, text, *pair, 2 * n) for n, pair in enumerate(bounds)])


def join(m: Machine, separator: Str, items: Items) -> Str:
    """Raises `Unmodelled` unless every item is text."""
    if items.rest:
        return opened(m, Str(separator.type, 0, name=items.rest.name))
    result = Str.of("", separator.type)
    for index, (there, item) in enumerate(lists.present(items)):
        m.spend(1)
        longer = concat(m, concat(m, result, separator) if index else result, flattened(m, item))
        result = either(m, there, longer, result)
    return result


def repeat(m: Machine, text: Str, times: IntTerm) -> Str:
    """Empty if `times` is not positive."""
    times = terms.maximum(times, 0)
    if text.text is not None and not isinstance(times, Node):
        if len(text.text) * times > _LONGEST:
            raise Unmodelled("very long text")
        m.spend(len(text.text) * times // 200)
        return Str.of(text.text and text.text * times, text.type)
    most = terms.bounds(times)[1]
    if m.mode == "find" and text.name is None and (most is None or most > _MOST_REPEATS):
        m.require(terms.le(times, _MOST_REPEATS), "very long text")
        times, most = terms.clamp(times, 0, _MOST_REPEATS), _MOST_REPEATS
    length = terms.mul(text.length, times)
    if text.name or most is None or most * len(text.chars) > LONGEST_SYMBOLIC:
        return opened(m, text, length)
    positions = range(most * len(text.chars))
    chars = [char_at(m, text, terms.floor_mod(at, text.length)) for at in positions]
    return Str.closed(length, chars, text.type)


def pad(m: Machine, text: Str, width: IntTerm, fill: Str, left: bool) -> Str:
    """At least `width` long, with the one character `fill` added on the left or the right."""
    padding = repeat(m, fill, terms.sub(width, text.length))
    return concat(m, padding, text) if left else concat(m, text, padding)


def reverse(m: Machine, text: Str) -> Str:
    if text.text is not None:
        return Str.of(text.text[::-1], text.type)
    if text.name is not None:
        return opened(m, text, text.length)
    chars = [char_at(m, text, terms.sub(text.length, at + 1)) for at in range(len(text.chars))]
    return Str.closed(text.length, chars, text.type)
