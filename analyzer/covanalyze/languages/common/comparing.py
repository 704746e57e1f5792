"""What both front ends need to translate a function into the form of `ir/uninterpreted.py`."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Set
from itertools import count
from pathlib import Path

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function

_MOST_INLINED = 40
_DEEPEST = 5


class Translation:
    """What is shared by a function and the helpers that are inlined in it."""

    def __init__(self, root: Function, inline: Set[str], other: u.Sources) -> None:
        self.mentions: set[str] = set()
        # The function, then each helper that is being inlined in the one before.
        self.stack = [root]
        self._inline = inline
        self._other = other
        self._uses: Counter[str] = Counter()
        self._inlined = 0
        self._numbers = count()

    def temporary(self) -> Hashable:
        """A name for a local or a block that nothing else has."""
        return next(self._numbers)

    def wants_inlined(self, name: str) -> bool:
        """Counts a use of the name."""
        self._uses[name] += 1
        return name in self._inline

    def may_be_hook(self, name: str, path: Path) -> bool:
        """Whether code outside the project may override the public method that this file defines.

        None can if only one version has it: it has just been extracted, or inlined and removed.
        """
        other = self._other
        known = (text for place, text in other.texts.items() if place.name == path.name)
        return any(name in each and other.may_define(name, each) for each in known)

    def has_room_for(self, helper: Function) -> bool:
        self._inlined += 1
        is_small = self._inlined <= _MOST_INLINED and len(self.stack) <= _DEEPEST
        return is_small and helper not in self.stack

    def kept(self, value: u.Expr) -> tuple[u.Store, u.Load]:
        name = self.temporary()
        return u.Store(name, value), u.Load(name)

    def closing(self, body: u.Expr, failed: u.Expr, caught: Hashable, passed: u.Expr) -> u.Expr:
        """Runs `failed` if the body raises, and `passed` however else it ends."""
        start, is_open = self.kept(u.TRUE)
        handler = u.do(u.Store(start.name, u.FALSE), failed)
        return u.do(start, u.Finally(u.Catch(body, caught, handler), u.Choose(is_open, passed)))

    def routine(
        self, signature: Hashable, parameters: Mapping[Hashable, u.Sort | None], body: u.Expr
    ) -> u.Routine:
        return u.Routine(signature, parameters, body, self.mentions, self._uses)


def all_of(tests: Sequence[u.Expr]) -> u.Expr:
    return u.Choose(tests[0], all_of(tests[1:]), u.FALSE) if tests else u.TRUE


def any_of(tests: Sequence[u.Expr]) -> u.Expr:
    return u.Choose(tests[0], u.TRUE, any_of(tests[1:])) if tests else u.FALSE


def counterpart_folder(path: Path, other: u.Sources) -> Path | None:
    """The folder that is to this file what the other version's folder is to its file.

    A copy of old sources lacks the files by which a project's folder is recognised.
    """
    between = other.path.parent.relative_to(other.folder).parts
    parts = path.parent.parts
    return path.parents[len(between)] if parts[len(parts) - len(between) :] == between else None
