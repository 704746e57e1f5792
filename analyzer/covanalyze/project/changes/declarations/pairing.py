"""Which item of an old list stands for which of a new one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

T = TypeVar("T")


def by_keys(
    old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]
) -> list[tuple[T | None, T | None]]:
    """Items are paired by the first key that they share, whatever their order.

    The new ones come first, and then the old ones that have no partner.
    """
    partners: dict[int, int] = {}
    for key in keys:
        taken, waiting = set(partners.values()), defaultdict[Hashable, deque[int]](deque)
        for at, item in enumerate(old):
            if at not in taken:
                waiting[key(item)].append(at)
        for at, item in enumerate(new):
            if at not in partners and (alike := waiting[key(item)]):
                partners[at] = alike.popleft()
    taken = set(partners.values())
    return [
        *((old[partners[at]] if at in partners else None, it) for at, it in enumerate(new)),
        *((it, None) for at, it in enumerate(old) if at not in taken),
    ]


def with_replacement(pairs: list[tuple[T | None, T | None]]) -> list[tuple[T | None, T | None]]:
    """If just one item is gone and just one is new, the one replaces the other."""
    gone, come = [old for old, new in pairs if not new], [new for old, new in pairs if not old]
    if len(gone) == len(come) == 1:
        return [*(pair for pair in pairs if all(pair)), (gone[0], come[0])]
    return pairs


def in_order(
    old: Sequence[T], new: Sequence[T], key: Callable[[T], Hashable]
) -> list[tuple[list[T], list[T]]]:
    """Each run of old items that is gone, with the run of new ones that stands in its place."""
    matcher = SequenceMatcher(None, list(map(key, old)), list(map(key, new)))
    return [
        (list(old[a:b]), list(new[c:d]))
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]
