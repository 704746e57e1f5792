"""Excerpts of two long texts that show where they differ."""

import re

_WORD = re.compile(r"\s*(?:[A-Za-z0-9_]{1,20}|\S)|\s+")
_WORDS_AROUND = 4


def around_difference(old: str, new: str, room: int) -> tuple[str, str]:
    """Each keeps a few words on either side of what differs, and has `…` for the rest.

    Texts that fit the `room` stay whole. What differs is itself cut at twice that.
    """
    if max(len(old), len(new)) <= room:
        return old, new
    ours, theirs = _WORD.findall(old), _WORD.findall(new)
    start = _shared(ours, theirs)
    end = _shared(ours[start:][::-1], theirs[start:][::-1])
    start, end = (
        count - _WORDS_AROUND if count > _WORDS_AROUND + 1 else 0 for count in (start, end)
    )

    def excerpt(words: list[str]) -> str:
        kept = "".join(words[start : len(words) - end])
        is_cut = end or len(kept) > 2 * room
        return "…" * bool(start) + kept[: 2 * room] + "…" * bool(is_cut)

    return excerpt(ours), excerpt(theirs)


def _shared(first: list[str], second: list[str]) -> int:
    """How many words they start with alike."""
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))
