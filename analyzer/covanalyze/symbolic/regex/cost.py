"""Whether the real matcher, which cannot be interrupted, will finish soon."""

from functools import lru_cache
from typing import Any

from covanalyze.symbolic.regex.program import REPEATS, Pattern, at_anchor
from covanalyze.symbolic.values import Unmodelled

# Steps of the real matcher that are allowed unseen, and steps of ours.
_SURELY_QUICK = 20_000_000
_MOST_STEPS = 30_000


def _ways(nodes: Any, length: int) -> int:
    """At most how many ways there are to match at one position."""
    total = 1
    for op, arg in nodes or ():
        if op.name in REPEATS:
            least, most, body = arg
            turns = min(most, least + length + 1)
            total *= (turns - least + 1) * _ways(body, length) ** min(turns, 64)
            total *= 1 + (least if body.getwidth()[0] == 0 else 0)
        elif op.name == "BRANCH":
            total *= sum(_ways(option, length) for option in arg[1])
        elif op.name == "GROUPREF_EXISTS":
            total *= _ways(arg[1], length) + _ways(arg[2], length)
        elif op.name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
            total *= _ways(arg[-1], length)
        elif op.name == "ATOMIC_GROUP":
            total *= _ways(arg, length)
        total = min(total, _SURELY_QUICK + 1)
    return total


@lru_cache(maxsize=4096)
def _surely_quick(pattern: Pattern, length: int) -> bool:
    return _ways(pattern.tree, length) * (length + 1) ** 2 <= _SURELY_QUICK


class Rehearsal:
    """Backtracks as the real matcher would, and counts."""

    def __init__(self, pattern: Pattern, text: str) -> None:
        self.instructions, self.start = pattern.program(len(text))
        self._text = text
        self._chars = [*map(ord, text)]
        self.steps = 0

    def run(
        self, at: int, position: int, saved: tuple[int, ...], least_end: int = 0
    ) -> tuple[int, tuple[int, ...]] | None:
        """Where the first match that ends at `least_end` or later ends, and its groups."""
        chars, stack = self._chars, [(at, position, saved)]
        while stack:
            at, position, saved = stack.pop()
            self.steps += 1
            if self.steps > _MOST_STEPS:
                raise Unmodelled("a regular expression that backtracks too much")
            op, arg, then, other = self.instructions[at]
            if op == "char":
                if position < len(chars) and arg(chars[position]):
                    stack.append((then, position + 1, saved))
            elif op == "either":
                stack += [(other, position, saved), (then, position, saved)]
            elif op == "save":
                stack.append((then, position, (*saved[:arg], position, *saved[arg + 1 :])))
            elif op == "end" and position >= least_end:
                return position, saved
            elif op == "at" and at_anchor(arg, chars, len(chars), position):
                stack.append((then, position, saved))
            elif op == "if":
                stack.append((then if saved[2 * arg + 1] >= 0 else other, position, saved))
            elif op == "look":
                start, behind, wanted = arg
                found = self.run(start, position - behind, saved) if position >= behind else None
                if (found is not None) == wanted:
                    stack.append((then, position, found[1] if found else saved))
            elif op in ("atomic", "again"):
                step = self.run if op == "atomic" else self._again
                if found := step(arg, position, saved):
                    stack.append((then if found[0] > position else other, *found))
        return None

    def _again(
        self, reference: Any, position: int, saved: tuple[int, ...]
    ) -> tuple[int, tuple[int, ...]] | None:
        group, ignore_case = reference
        wanted = self._text[saved[2 * group] : saved[2 * group + 1]]
        found = self._text[position : position + len(wanted)]
        same = found == wanted or (ignore_case and found.lower() == wanted.lower())
        return (position + len(wanted), saved) if same and saved[2 * group + 1] >= 0 else None


@lru_cache(maxsize=4096)
def steps(pattern: Pattern, text: str, how: str, start: int = 0) -> int | None:
    """What finding out cost, or None if the real matcher must not be run.

    `how` is `match`, `fullmatch`, `search`, or `all` for every match in turn.
    """
    if _surely_quick(pattern, len(text)):
        return 0
    try:
        rehearsal = Rehearsal(pattern, text)
        unset = (-1,) * (2 * pattern.real.groups + 2)
        position = start
        while position <= len(text):
            least_end = {"fullmatch": len(text), "all": position + 1}.get(how, 0)
            found = rehearsal.run(rehearsal.start, position, unset, least_end)
            if how in ("match", "fullmatch") or (found and how == "search"):
                break
            position = found[0] if found else position + 1
    except Unmodelled:
        return None
    return rehearsal.steps
