"""Choosing the fewest rows that meet every need. A set of rows is a bit mask."""

from collections.abc import Sequence
from typing import TypeAlias

from covanalyze.suite.pool import members

# One of the alternatives must hold. An alternative takes a row from each of its masks.
Need: TypeAlias = tuple[tuple[int, ...], ...]

_WORK = 150_000


def holds(need: Need, chosen: int) -> bool:
    return any(all(mask & chosen for mask in alternative) for alternative in need)


def _helpers(need: Need, chosen: int) -> tuple[int, int]:
    """The rows that would meet the need, and those that would bring it nearer."""
    meeting = nearing = 0
    for alternative in need:
        lacking = [mask for mask in alternative if not mask & chosen]
        meeting |= lacking[0] & lacking[-1]
        nearing |= lacking[0] | lacking[-1]
    return meeting, nearing


def _scores(needs: Sequence[Need], chosen: int, among: int) -> dict[int, int]:
    scores: dict[int, int] = {}
    for need in needs:
        meeting, nearing = _helpers(need, chosen)
        for row in members(nearing & among):
            scores[row] = scores.get(row, 0) + (3 if meeting >> row & 1 else 1)
    return scores


def without_spares(needs: Sequence[Need], chosen: int, order: Sequence[int]) -> int:
    for row in reversed(order):
        rest = chosen & ~(1 << row)
        if rest != chosen and all(holds(need, rest) for need in needs):
            chosen = rest
    return chosen


class _Cover:
    def __init__(self, order: Sequence[int], least: int) -> None:
        self._rank = {row: position for position, row in enumerate(order)}
        self._least = least
        self._work = _WORK
        self.best = 0

    def _ranked(self, needs: Sequence[Need], chosen: int, among: int) -> list[int]:
        scores = _scores(needs, chosen, among)
        self._work -= sum(scores.values()) // 3 + len(needs)
        return sorted(scores, key=lambda row: (-scores[row], self._rank[row]))

    def greedy(self, needs: Sequence[Need], chosen: int) -> int:
        while needs := [need for need in needs if not holds(need, chosen)]:
            chosen |= 1 << self._ranked(needs, chosen, -1)[0]
        return chosen

    def improve(self, needs: Sequence[Need], chosen: int, allowed: int) -> None:
        """Branch on the need that the fewest rows help."""
        self._work -= sum(map(len, needs))
        needs = [need for need in needs if not holds(need, chosen)]
        if not needs:
            self.best = chosen
            return
        helping = sorted((_helpers(need, chosen)[1] & allowed for need in needs), key=int.bit_count)
        taken = apart = 0
        for rows in helping:  # needs that share no row take one each
            if not rows & taken:
                taken, apart = taken | rows, apart + 1
        for row in self._ranked(needs, chosen, helping[0]):
            size = self.best.bit_count()
            if self._work < 0 or size <= max(self._least, chosen.bit_count() + apart):
                return
            self.improve(needs, chosen | 1 << row, allowed)
            allowed &= ~(1 << row)


def choose(needs: Sequence[Need], order: Sequence[int], least: int = 0) -> int:
    """`order` lists every row, the preferred first. No choice is smaller than `least`."""
    needs = list(dict.fromkeys(needs))
    forced = 0
    for need in needs:
        for mask in need[0] if len(need) == 1 else ():
            forced |= mask if mask.bit_count() == 1 else 0
    needs = [need for need in needs if not holds(need, forced)]
    cover = _Cover(order, least)
    optional = cover.greedy(needs, forced) & ~forced
    cover.best = without_spares(needs, optional | forced, [r for r in order if optional >> r & 1])
    if needs and cover.best.bit_count() > least:
        cover.improve(needs, forced, -1)
    return cover.best
