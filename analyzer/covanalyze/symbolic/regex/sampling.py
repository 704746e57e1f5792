"""Short texts that a regular expression matches, and some that it does not."""

from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from covanalyze.symbolic.regex import cost
from covanalyze.symbolic.regex.program import REPEATS, SINGLE_CHARACTERS, Pattern, combined_flags
from covanalyze.symbolic.text.char_classes import CharTest

_PREFERRED = "a1A b0Z9-_.,@/:+=!#$%&'\"()*;<>?[\\]^`{|}~\t\n\r\0éあ"
_ATTEMPTS = 60
_MOST_KEPT = 10
_LONGEST = 400


class Samples(NamedTuple):
    """`search` finds a match in each of `matching`, and in none of `failing`."""

    matching: tuple[str, ...]
    failing: tuple[str, ...]


@lru_cache(maxsize=1024)
def _passing(test: CharTest, named: tuple[int, ...]) -> list[str]:
    return [char for char in dict.fromkeys([*_PREFERRED, *map(chr, named)]) if test(ord(char))]


class _Writer:
    """With no `boldness` it takes the first choice each time, which gives the plainest text."""

    def __init__(self, pattern: Pattern, seed: int, boldness: float) -> None:
        self._pattern = pattern
        self._random = Random(seed)
        self._boldness = boldness
        self._groups: dict[int, str] = {}

    def _choose(self, count: int) -> int:
        return self._random.randrange(count) if self._random.random() < self._boldness else 0

    def write(self, nodes: Any, flags: int) -> str:
        return "".join(self._node(op, arg, flags) for op, arg in nodes or ())[: _LONGEST + 1]

    def _character(self, op: Any, arg: Any, flags: int) -> str:
        if op.name == "LITERAL":
            return chr(arg)
        listed = [held for kind, held in arg if kind.name != "CATEGORY"] if op.name == "IN" else []
        ends = [end for held in listed if held for end in (held if type(held) is tuple else [held])]
        passing = _passing(self._pattern.test(op, arg, flags), tuple(ends))
        return passing[self._choose(min(len(passing), 5))] if passing else ""

    def _node(self, op: Any, arg: Any, flags: int) -> str:
        if op.name in SINGLE_CHARACTERS:
            return self._character(op, arg, flags)
        if op.name in REPEATS:
            least, most, body = arg
            text = ""
            for _ in range(min(least + self._choose(3), most, _LONGEST + 1)):
                text += (turn := self.write(body, flags))
                if len(text) > _LONGEST or (not turn and least > 3):
                    break
            return text
        if op.name == "BRANCH":
            return self.write(arg[1][self._choose(len(arg[1]))], flags)
        if op.name == "SUBPATTERN":
            self._groups[arg[0]] = self.write(arg[3], combined_flags(flags, arg[1], arg[2]))
            return self._groups[arg[0]]
        if op.name == "GROUPREF_EXISTS":
            return self.write(arg[1] if arg[0] in self._groups else arg[2], flags)
        if op.name == "ATOMIC_GROUP" or (op.name == "ASSERT" and self._choose(3)):
            return self.write(arg if op.name == "ATOMIC_GROUP" else arg[1], flags)
        return self._groups.get(arg, "") if op.name == "GROUPREF" else ""


def _search(pattern: Pattern, text: str) -> Any:
    """The match, None for none, and False if there is no telling."""
    if len(text) > _LONGEST or cost.steps(pattern, text, "search") is None:
        return False
    if isinstance(pattern.real.pattern, str):
        return pattern.real.search(text)
    return max(text, default="a") < "\u0100" and pattern.real.search(text.encode("latin-1"))


@lru_cache(maxsize=512)
def samples(pattern: Pattern) -> Samples:
    """Those that set different groups come first, since code tends to branch on that."""
    by_groups: dict[tuple[bool, ...], list[str]] = {}
    tried: set[str] = set()
    refused = 0
    for attempt in range(_ATTEMPTS):
        text = _Writer(pattern, attempt, min(attempt / 12, 1)).write(
            pattern.tree, pattern.real.flags
        )
        if text in tried or refused > 2:
            continue
        tried.add(text)
        match = _search(pattern, text)
        refused += match is False
        if match:
            by_groups.setdefault(tuple(map(bool, match.groups(None))), []).append(text)
    ranked = sorted(
        (rank, len(text), text) for texts in by_groups.values() for rank, text in enumerate(texts)
    )
    matching = tuple(text for *_, text in ranked[:_MOST_KEPT])
    near = [cut for text in matching[:1] for cut in (text[:-1], text[1:])]
    candidates = dict.fromkeys(["", "a", "1", "!", " ", *near])
    return Samples(matching, tuple(text for text in candidates if _search(pattern, text) is None))
