"""Finding classes that a row can instantiate where an abstract type is declared."""

import os
from collections.abc import Iterator
from pathlib import Path

from covanalyze.languages.java.program.classes import UserClass

# Rows try subclasses from this many files. No proof rests on the list.
_MOST_FILES_PARSED = 8


def _folders(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner.sort()
        yield Path(folder)


def _files(cls: UserClass) -> list[Path]:
    """Those that seem to hold a concrete subclass: in and below its package, or else further up."""
    unit = cls.unit
    above = [each for each in unit.folder.parents if each.is_relative_to(unit.root)][:-1]
    for top in (unit.folder, *above[:2]):
        folders = _folders(top) if top != unit.root else [top]
        known = [each for folder in folders for each in unit.index.headers_in(folder)]
        names, count = {cls.simple}, 0
        while len(names) > count:
            count = len(names)
            names |= {each.name for each in known if each.parents & names}
        found = [each for each in known if each.concrete and each.parents & names]
        if any(each.public for each in found) or (found and top == unit.folder):
            found.sort(key=lambda it: (not it.public, it.path.parent != top, it.size, it.path))
            return list(dict.fromkeys(each.path for each in found))[:_MOST_FILES_PARSED]
    return []


def near(cls: UserClass) -> Iterator[UserClass]:
    """Those in its own file, then (for an abstract one) those of the nearest, smallest files."""
    units = [
        cls.unit,
        *filter(None, map(cls.unit.project.find, _files(cls) if cls.abstract else ())),
    ]
    for unit in dict.fromkeys(units):
        for each in unit.every_class():
            concrete = each is not cls and not each.base and not each.abstract
            if concrete and cls.qualified in each.ancestors:
                yield each
