"""From equal outcomes to a proof: the operations must also mean the same in both versions.

An operation that names changed code may not. So each name that a function mentions, and that is
`affected`, must be *cleared*: every definition of that name in the project is itself unchanged or
proved the same, and the names that those mention are cleared in turn. A name is taken as cleared
while its own definitions are looked at, which is induction on the depth of calls.

Where that leads through too much of the project, all names are cleared at once if every change in
the project is proved to be a refactoring.

This relies on `affected` to hold the simple name of every function, method, class, field, variable
and import that has changed or that leads to a change. A name that is missing there is trusted.
"""

from collections.abc import Callable, Iterable, Set
from functools import lru_cache
from pathlib import Path

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function, Unsupported
from covanalyze.suite.compare.congruence.changes import Changes, Pair
from covanalyze.suite.compare.congruence.guards import TooLarge
from covanalyze.suite.compare.congruence.routines import Versions, agreements

# Of the other functions that are proved, and of the files that are read, to clear names.
_MOST_FUNCTIONS = 24
_MOST_FILES = 24

# The functions of one file share their versions.
_changes_between = lru_cache(maxsize=1)(Changes)


def makes_same_calls(versions: Versions, old: Function, new: Function, affected: Set[str]) -> bool:
    """Whether they are proved to do the same operations in the same order, and to end alike."""
    prover = _Prover(_changes_between(versions), affected)
    try:
        found = agreements(versions, old, new, affected)
        implicit = set(filter(versions[1].is_implicit, affected))
        return any(prover.clears_in_any_way(mentions | implicit) for mentions in found)
    except (Unsupported, TooLarge, RecursionError):
        return False


def mean_the_same(versions: Versions, names: Set[str], affected: Set[str]) -> bool:
    """Whether these names can be cleared."""
    try:
        return _Prover(_changes_between(versions), affected).clears_in_any_way(names)
    except (Unsupported, TooLarge, RecursionError):
        return False


class _Prover:
    def __init__(self, changes: Changes, affected: Set[str]) -> None:
        self._changes = changes
        self._affected = affected | {u.ENUM_VALUES}
        self._cleared: set[str] = set()
        self._files: set[Path] = set()
        self._functions = 0

    def clears_in_any_way(self, mentions: Set[str]) -> bool:
        try:
            return self._clears(mentions)
        except (Unsupported, TooLarge):
            self._cleared, self._files, self._functions = set(), set(), 0
            return self._is_all_refactoring()

    def _is_all_refactoring(self) -> bool:
        changes = self._changes
        return len(changes.files) <= _MOST_FILES and all(
            pair.is_unchanged or changes.is_unknown_to_other(pair) or self._is_proved(pair, _always)
            for path in changes.files
            for pair in changes.pairs_in(path)
        )

    def _clears(self, mentions: Iterable[str]) -> bool:
        names, assumed = set(mentions), set(self._cleared)
        for name in sorted(self._affected if u.ANY_NAME in names else names & self._affected):
            if name not in self._cleared:
                self._cleared.add(name)
                if not (self._changes.keeps_structure and self._is_defined_alike(name)):
                    self._cleared = assumed
                    return False
        return True

    def _is_defined_alike(self, name: str) -> bool:
        changes = self._changes
        files = changes.files_defining(name)
        self._files |= files.difference(changes.files)
        if len(self._files) > _MOST_FILES:
            raise TooLarge
        pairs = [pair for path in sorted(files) for pair in changes.defining(name, path)]
        kept = [each for each in pairs if each.is_unchanged]
        changed = (each for each in pairs if not each.is_unchanged)
        words = (word for pair in kept for each in pair.new for word in each.words())
        return all(self._is_proved(each, self._clears) for each in changed) and self._clears(words)

    def _is_proved(self, pair: Pair, clears: Callable[[Set[str]], bool]) -> bool:
        if len(pair.old) != 1 or len(pair.new) != 1:
            return False
        self._functions += 1
        if self._functions > _MOST_FUNCTIONS:
            raise TooLarge
        old, new = (each.function and each.function() for each in (*pair.old, *pair.new))
        found = agreements(self._changes.versions, old, new, self._affected) if old and new else ()
        return any(map(clears, found))


def _always(mentions: Set[str]) -> bool:
    return True
