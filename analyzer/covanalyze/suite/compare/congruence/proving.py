"""From equal outcomes to a proof: the operations must also mean the same in both versions.

An operation that names changed code does not. So each name that a function mentions, and that is
`affected`, must be *cleared*: every definition of that name in the project is itself unchanged or
proved the same, and the names that those mention are cleared in turn. A name is taken as cleared
while its own definitions are looked at, which is induction on the depth of calls.

This relies on `affected` to hold the simple name of every function, method, class, field, variable
and import that has changed or that leads to a change. A name that is missing there is trusted.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property
from pathlib import Path

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function, Unsupported
from covanalyze.suite.compare.congruence.graph import Graph
from covanalyze.suite.compare.congruence.guards import TooLarge
from covanalyze.suite.compare.congruence.running import outcome

_MOST_ROUNDS = 5
# Of the other functions that are proved, and of the files that are read, to clear names.
_MOST_FUNCTIONS = 24
_MOST_FILES = 120


def makes_same_calls(
    versions: tuple[u.Sources, u.Sources], old: Function, new: Function, affected: Set[str]
) -> bool:
    """Whether they are proved to do the same operations in the same order, and to end alike."""
    try:
        return _Prover(versions, affected).proves(old, new)
    except (Unsupported, TooLarge, RecursionError):
        return False


class _Prover:
    def __init__(self, versions: tuple[u.Sources, u.Sources], affected: Set[str]) -> None:
        self._versions = versions
        self._affected = affected
        self._cleared: set[str] = set()
        self._functions = 0
        self._definitions = cache(self._definitions_in)

    def proves(self, old: Function, new: Function) -> bool:
        """First with the helpers inlined that the versions call unequally often. Then, since work
        may have moved between a function and its callees, with the changed ones inlined too."""
        routines, inline = self._translated(old, new, set())
        if self._are_equal(*routines):
            return True
        changed = {name for each in routines for name in each.uses if name in self._affected}
        if changed <= inline:
            return False
        deeper, _ = self._translated(old, new, inline | self._affected)
        is_new = [each.uses for each in deeper] != [each.uses for each in routines]
        is_new = is_new or [each.mentions for each in deeper] != [
            each.mentions for each in routines
        ]
        return is_new and self._are_equal(*deeper)

    def _translated(
        self, old: Function, new: Function, inline: Set[str]
    ) -> tuple[Sequence[u.Routine], Set[str]]:
        for _ in range(_MOST_ROUNDS):
            pairs = zip(self._versions, (old, new), strict=True)
            before, after = (sources.translate(function, inline) for sources, function in pairs)
            unequal = {name for name, _ in before.uses.items() ^ after.uses.items()}
            if unequal <= inline:
                break
            inline = inline | unequal
        return (before, after), inline

    def _are_equal(self, old: u.Routine, new: u.Routine) -> bool:
        if old.signature != new.signature:
            return False
        graph = Graph()
        if outcome(graph, old.parameters, old.body) != outcome(graph, new.parameters, new.body):
            return False
        assumed = set(self._cleared)
        implicit = filter(self._versions[1].is_implicit, self._affected)
        if self._clears([*old.mentions, *new.mentions, *implicit]):
            return True
        self._cleared = assumed
        return False

    def _clears(self, mentions: Iterable[str]) -> bool:
        names = set(mentions)
        for name in sorted(self._affected if u.ANY_NAME in names else names & self._affected):
            if name not in self._cleared:
                self._cleared.add(name)
                if not (self._keeps_structure and self._is_defined_alike(name)):
                    return False
        return True

    @cached_property
    def _changed_files(self) -> Set[Path]:
        old, new = (each.texts for each in self._versions)
        return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}

    @cached_property
    def _keeps_structure(self) -> bool:
        """A class with other bases has other methods, although no method has changed."""
        kept = (it for it in self._changed_files if all(it in v.texts for v in self._versions))
        return all(
            [each.text() for each in old] == [each.text() for each in new]
            for path in sorted(kept)
            for old, new in self._pairs(path, u.STRUCTURE)
            if old and new
        )

    def _definitions_in(self, version: int, path: Path) -> Sequence[u.Definition]:
        if self._definitions.cache_info().currsize > _MOST_FILES:
            raise TooLarge
        sources = self._versions[version]
        return sources.definitions(path) if path in sources.texts else ()

    def _pairs(self, path: Path, name: str) -> Iterator[Sequence[Sequence[u.Definition]]]:
        """For each place in the file that defines the name, what either version has there."""
        places: Mapping[Hashable, list[list[u.Definition]]] = defaultdict(lambda: [[], []])
        for version in 0, 1:
            for each in self._definitions(version if path in self._changed_files else 1, path):
                if name in each.names:
                    places[each.place][version].append(each)
        return iter(places.values())

    def _is_defined_alike(self, name: str) -> bool:
        """A name of which no definition is found has changed in some way that is not seen here."""
        files = {
            path
            for each in self._versions
            for path, text in each.texts.items()
            if each.may_define(name, text)
        }
        is_found = False
        for path in sorted(files, key=lambda path: (path not in self._changed_files, path)):
            for old, new in self._pairs(path, name):
                is_found = is_found or not all(each.optional for each in (*old, *new))
                if len(old) != len(new):
                    if not (all(each.optional for each in (*old, *new)) and not (old and new)):
                        return False
                elif not all(map(self._is_same, old, new)):
                    return False
        return is_found

    def _is_same(self, old: u.Definition, new: u.Definition) -> bool:
        if old is new or old.text() == new.text():
            return self._clears(new.words())
        self._functions += 1
        if self._functions > _MOST_FUNCTIONS:
            raise TooLarge
        before, after = (each.function and each.function() for each in (old, new))
        return bool(before and after and self.proves(before, after))
