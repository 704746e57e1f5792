"""What a change is, and the edits to a file's text that make one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

# How many of each kind are drawn in a language.
BUGS = {
    "swapped-arguments": 4,
    "wrong-constant": 4,
    "other-method": 4,
    "dropped-call": 4,
    "dropped-assignment": 4,
    "negated-condition": 4,
    "off-by-one": 4,
    "changed-default": 3,
    "wrong-exception": 3,
}
DECLARATIONS = {"removed-decorator": 3}
REFACTORINGS = {
    "rename-local": 2,
    "extract-variable": 2,
    "extract-constant": 2,
    "extract-helper": 2,
    "invert-if": 2,
    "guard-clause": 2,
    "de-morgan": 2,
    "add-logging": 2,
}
LOG_LEVELS = {"trace", "debug", "info", "warn", "warning", "error", "exception", "critical", "log"}


class Edit(NamedTuple):
    """`text` replaces the bytes from `start` to `end` of a file in UTF-8."""

    start: int
    end: int
    text: str


class Site(NamedTuple):
    """One way to change a file."""

    kind: str
    function: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Change:
    """`old` and `new` have the text of each file that is changed."""

    name: str
    application: str
    kind: str
    function: str
    old: dict[str, str]
    new: dict[str, str]


def edited(text: str, edits: Iterable[Edit]) -> str:
    data = text.encode()
    for start, end, replacement in sorted(edits, reverse=True):
        data = data[:start] + replacement.encode() + data[end:]
    return data.decode()


def counterparts(pairs: str) -> dict[str, str]:
    """From `min/max any/all`, each name with the one that it may be mistaken for."""
    split = [each.split("/") for each in pairs.split()]
    return dict(split) | {second: first for first, second in split}


def is_small(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether these lines differ, but in no more than a dozen, removed and added together."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return 0 < len(old) + len(new) - 2 * sum(it.size for it in blocks) <= 12
