"""Two values or calls as text, cut down to the parts in which they differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from covanalyze.base.excerpts import around_difference

# Two texts of up to this length are easier to read whole.
_SHORT = 44
_MOST_ITEMS = 3
_GAP = "…"
# How a call shows an argument whose value is not known.
_UNKNOWN = ("ANY", "any()")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()\[\]{},]""")
_LABEL = re.compile(r"""(?:[\w$]+ ?= ?|(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.-]+): )""")


class Bracketed(NamedTuple):
    """A text that ends in a list: `head` is `repo.save(`, `Order {` or `[`."""

    head: str
    items: list[str]
    closer: str


def bracketed(text: str) -> Bracketed | None:
    depth = 0
    cuts: list[int] = []
    for token in _TOKEN.finditer(text):
        if token[0] in ("(", "[", "{"):
            depth += 1
            cuts = [token.start()] if depth == 1 else cuts
        elif token[0] in (")", "]", "}"):
            depth -= 1
            if depth == 0 and token.end() == len(text):
                ends = [*cuts[1:], token.start()]
                items = (text[at + 1 : end].strip() for at, end in zip(cuts, ends, strict=True))
                return Bracketed(text[: cuts[0] + 1], [it for it in items if it], token[0])
        elif token[0] == "," and depth == 1:
            cuts.append(token.start())
    return None


def labelled(item: str) -> tuple[str, str]:
    """The field, keyword or key that an item starts with, as in `total = `, and its value."""
    found = _LABEL.match(item)
    return (found[0], item[found.end() :]) if found else ("", item)


def may_be_same(old: str, new: str) -> bool:
    """Whether they are equal but for unknown parts and the order of labelled items."""
    if old == new or old in _UNKNOWN or new in _UNKNOWN:
        return True
    one, other = bracketed(old), bracketed(new)
    if not one or not other or one.head != other.head or len(one.items) != len(other.items):
        return False
    ours, theirs = (sorted(map(labelled, it.items), key=lambda p: p[0]) for it in (one, other))
    pairs = zip(ours, theirs, strict=True)
    return all(a[0] == b[0] and may_be_same(a[1], b[1]) for a, b in pairs)


def contrast(old: str, new: str, is_inner: bool = False) -> tuple[str, str]:
    """`Order {id = 1, total = 5}` and its like become `Order {…, total = 5}`, if they are long."""
    if max(len(old), len(new)) <= _SHORT:
        return old, new
    one, other = bracketed(old), bracketed(new)
    if not one or not other:
        is_text = not one and not other
        return around_difference(old, new, _SHORT) if is_text else (abridged(old), abridged(new))
    if one.head != other.head:
        return abridged(old), abridged(new)
    ours: dict[int, str] = {}
    theirs: dict[int, str] = {}
    for at, to in _unlike(one.items, other.items)[:_MOST_ITEMS]:
        if at is not None and to is not None:
            (label, was), (new_label, now) = labelled(one.items[at]), labelled(other.items[to])
            was, now = contrast(was, now, is_inner=True)
            ours[at], theirs[to] = label + was, new_label + now
        elif at is not None:
            ours[at] = abridged(one.items[at])
        elif to is not None:
            theirs[to] = abridged(other.items[to])
    texts = _with_only(one, ours), _with_only(other, theirs)
    if is_inner and len(ours) == len(theirs) == 1 and max(map(len, texts)) > 2 * _SHORT:
        # Of a long way down to the difference, only the start and the end are shown.
        was, now = (next(iter(it.values())) for it in (ours, theirs))
        if labelled(was)[1].startswith(_GAP):
            return labelled(was)[1], labelled(now)[1]
        return _GAP + was, _GAP + now
    return texts


def _unlike(old: Sequence[str], new: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """The positions of the items that differ. Items with one label stand for each other."""
    ours, theirs = ([labelled(it)[0] for it in items] for items in (old, new))
    if len(old) == len(new) and ours == theirs:
        blocks = [(range(len(old)), range(len(new)))]
    else:
        was, now = ([labelled(it)[0] or it for it in items] for items in (old, new))
        opcodes = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
        blocks = [(range(a, b), range(c, d)) for _, a, b, c, d in opcodes]
    found: list[tuple[int | None, int | None]] = []
    for before, after in blocks:
        for at, to in zip(before, after, strict=False):
            if ours[at] != theirs[to] or not may_be_same(
                labelled(old[at])[1], labelled(new[to])[1]
            ):
                found.append((at, to))
        found += [(at, None) for at in before[len(after) :]]
        found += [(None, to) for to in after[len(before) :]]
    return found


def _with_only(whole: Bracketed, kept: dict[int, str]) -> str:
    shown: list[str] = []
    for at in range(len(whole.items)):
        if at in kept or shown[-1:] != [_GAP]:
            shown.append(kept.get(at, _GAP))
    return f"{whole.head}{', '.join(shown)}{whole.closer}"


def abridged(text: str, room: int = _SHORT) -> str:
    """As many of its first items as there is room for."""
    whole = bracketed(text)
    if len(text) <= room:
        return text
    if whole is None:
        return text[: room - 1].rstrip() + _GAP
    kept: dict[int, str] = {}
    room = max(room - len(whole.head), room // 2)
    for at, item in enumerate(whole.items):
        if len(item) > room and (at or not bracketed(item) or room < _SHORT // 3):
            break
        kept[at] = abridged(item, room)
        room -= len(kept[at]) + 2
    return _with_only(whole, kept)
