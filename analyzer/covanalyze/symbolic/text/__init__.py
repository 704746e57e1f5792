"""The basic text operations that both languages share. Callers check indexes and raise first.

These accept open text too. Each has a quick way for concrete text.
"""

from dataclasses import replace

from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import Int, Str, Unmodelled

# Symbolic text longer than this costs more than it finds.
LONGEST_SYMBOLIC = 400
_LONGEST_CONCRETE = 100_000


def opened(m: Machine, like: Str, length: IntTerm | None = None) -> Str:
    """Unknown text of the same type, and of this length if one is given."""
    name = m.unknowns.name(m.trace.cause_of(like.name) if like.name else None)
    return Str(like.type, m.unknowns.size(name) if length is None else length, name=name)


def char_at(m: Machine, text: Str, index: IntTerm) -> IntTerm:
    if text.name is not None:
        element = replace(text.type, kind="int", name="character")
        char = m.unknowns.remembered((text.name, index), element, text.name)
        assert isinstance(char, Int)
        return char.term
    if text.text is not None and not isinstance(index, Node):
        return ord(text.text[index]) if 0 <= index < len(text.text) else 0
    if isinstance(index, Node):
        m.spend(len(text.chars) // 4)
    return terms.lookup(index, text.chars, text.chars[-1] if text.chars else 0)


def concat(m: Machine, a: Str, b: Str) -> Str:
    if a.text is not None and b.text is not None:
        if len(a.text) + len(b.text) > _LONGEST_CONCRETE:
            raise Unmodelled("very long text")
        return Str.of(a.text + b.text, a.type)
    if a.text == "" or b.text == "":
        return b if a.text == "" and a.type is b.type else a if b.text == "" else retyped(b, a)
    length = terms.add(a.length, b.length)
    if a.name or b.name or len(a.chars) + len(b.chars) > LONGEST_SYMBOLIC:
        return retyped(opened(m, a if a.name else b, length), a)
    if not isinstance(a.length, Node):
        return Str.closed(length, a.chars + b.chars, a.type)
    chars = [
        terms.ite(
            terms.lt(position, a.length),
            char_at(m, a, position),
            char_at(m, b, terms.sub(position, a.length)),
        )
        for position in range(len(a.chars) + len(b.chars))
    ]
    return Str.closed(length, chars, a.type)


def retyped(text: Str, like: Str) -> Str:
    closed = text.chars if text.text is None and text.name is None else None
    return Str(like.type, text.length, text.text, closed, text.name)


def window(m: Machine, text: Str, start: IntTerm, stop: IntTerm) -> Str:
    """The text from `start` up to `stop`, where `0 <= start <= stop <= length`."""
    if text.text is not None and not isinstance(start, Node) and not isinstance(stop, Node):
        return Str.of(text.text[start:stop], text.type)
    length = terms.clamp(terms.sub(stop, start), 0, None)
    if text.name is not None:
        return opened(m, text, length)
    count = len(text.chars) - max(terms.bounds(start)[0] or 0, 0)
    count = terms.bounds(terms.clamp(length, 0, max(count, 0)))[1] or 0
    chars = [char_at(m, text, terms.add(start, step)) for step in range(count)]
    return Str.closed(length, chars, text.type)


def occurs_at(m: Machine, text: Str, part: Str, start: IntTerm) -> BoolTerm:
    """Whether `part` stands in `text` at `start`. False for a start out of range."""
    if text.text is not None and part.text is not None and not isinstance(start, Node):
        m.suggest(text.text[max(start, 0) :][: len(part.text)] or None, part.text)
        return start >= 0 and text.text.startswith(part.text, start)
    fits = terms.and_(terms.ge(start, 0), terms.le(terms.add(start, part.length), text.length))
    if fits is False:
        return False
    if part.name is not None:
        return terms.and_(fits, m.unknown_truth(("occurs", text, part, start), part.name))
    m.spend(len(part.chars) // 2)
    return terms.and_(
        fits,
        terms.all_of(
            terms.or_(
                terms.ge(step, part.length),
                terms.eq(char_at(m, text, terms.add(start, step)), char),
            )
            for step, char in enumerate(part.chars)
        ),
    )


def equal(m: Machine, a: Str, b: Str) -> BoolTerm:
    if a.text is not None and b.text is not None:
        m.suggest(a.text, b.text)
        m.suggest(b.text, a.text)
        return a.text == b.text
    if a is b or (a.name is not None and a.name == b.name):
        return True
    if b.name is not None or (a.text is not None and b.text is None):
        a, b = b, a
    same_length = terms.eq(a.length, b.length)
    return same_length is not False and terms.and_(same_length, occurs_at(m, a, b, 0))
