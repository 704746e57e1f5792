"""The definitions of a project in both versions, paired by their places."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.suite.compare.congruence.routines import Versions


class Pair(NamedTuple):
    """What each version has at one place: usually one definition, or none."""

    old: Sequence[u.Definition]
    new: Sequence[u.Definition]

    @property
    def is_unchanged(self) -> bool:
        is_optional = all(each.optional for each in (*self.old, *self.new))
        if self.old is self.new or (is_optional and not (self.old and self.new)):
            return True
        return [each.text() for each in self.old] == [each.text() for each in self.new]


class Changes:
    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.pairs_in = cache(self._pairs_in)

    @cached_property
    def files(self) -> Sequence[Path]:
        """Those that have changed, come or gone."""
        old, new = (each.texts for each in self.versions)
        return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))

    def _pairs_in(self, path: Path) -> Sequence[Pair]:
        places: dict[Hashable, tuple[list[u.Definition], ...]] = defaultdict(lambda: ([], []))
        is_changed = path in self.files
        for at, sources in enumerate(self.versions):
            if path in sources.texts and (at or is_changed):
                for each in sources.definitions(path):
                    places[each.place][at].append(each)
        return [Pair(old if is_changed else new, new) for old, new in places.values()]

    def defining(self, name: str, path: Path) -> Iterator[Pair]:
        for pair in self.pairs_in(path):
            if any(name in each.names for each in (*pair.old, *pair.new)):
                yield pair

    def files_defining(self, name: str) -> set[Path]:
        """And perhaps some others."""
        new = self.versions[1]
        found = {path for path, text in new.texts.items() if new.may_define(name, text)}
        return found.union(self.files)

    @cached_property
    def keeps_structure(self) -> bool:
        """A class with other bases has other methods, although no method has changed."""
        return all(
            it.is_unchanged for path in self.files for it in self.defining(u.STRUCTURE, path)
        )

    def is_unknown_to_other(self, pair: Pair) -> bool:
        """Whether only one version has it, and the other has no way to come to it."""
        if pair.old and pair.new:
            return False
        texts = self.versions[bool(pair.old)].texts.values()
        names = [each.only_name for each in (*pair.old, *pair.new)]
        return all(
            name and not any(name in text and re.search(rf"\b{name}\b", text) for text in texts)
            for name in names
        )
