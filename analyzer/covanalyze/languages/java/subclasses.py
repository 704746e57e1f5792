"""Finding classes that a row can instantiate where an abstract type is declared."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass

_HEADER = re.compile(
    r"\n[ \t]*+((?:[a-z-]++ )*?)(class|interface|enum|record) (\w+)([^{;]{0,600})\{"
)
_PARENTS = re.compile(r"(?:extends|implements)\s.*", re.DOTALL)
# Rows try subclasses from this many files. No proof rests on the list.
_MOST_FILES_PARSED = 8


class Header(NamedTuple):
    """A class declaration, as a quick look at the text shows it."""

    name: str
    public: bool
    concrete: bool
    parents: frozenset[str]
    path: Path
    size: int


def headers(path: Path, text: str) -> Iterator[Header]:
    for found in _HEADER.finditer(f"\n{text}"):
        parents = _PARENTS.search(re.sub(r"<[^<>]*(?:<[^<>]*>[^<>]*)*>", "", found[4]))
        if parents:
            concrete = "abstract" not in found[1] and found[2] != "interface"
            yield Header(
                found[3],
                "public" in found[1],
                concrete,
                frozenset(re.findall(r"\w+", parents[0])),
                path,
                len(text),
            )


def _folders(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner.sort()
        yield Path(folder)


def _files(cls: "UserClass") -> list[Path]:
    """Those that seem to hold a concrete subclass: in and below its package, or else further up."""
    unit = cls.unit
    above = [each for each in unit.folder.parents if each.is_relative_to(unit.root)][:-1]
    for top in (unit.folder, *above[:2]):
        folders = _folders(top) if top != unit.root else [top]
        known = [each for folder in folders for each in unit.project.headers_in(folder)]
        names, count = {cls.simple}, 0
        while len(names) > count:
            count = len(names)
            names |= {each.name for each in known if each.parents & names}
        found = [each for each in known if each.concrete and each.parents & names]
        if any(each.public for each in found) or (found and top == unit.folder):
            found.sort(key=lambda it: (not it.public, it.path.parent != top, it.size, it.path))
            return list(dict.fromkeys(each.path for each in found))[:_MOST_FILES_PARSED]
    return []


def near(cls: "UserClass") -> Iterator["UserClass"]:
    """Those in its own file, then (for an abstract one) those of the nearest, smallest files."""
    units = [
        cls.unit,
        *filter(None, map(cls.unit.project.unit, _files(cls) if cls.abstract else ())),
    ]
    for unit in dict.fromkeys(units):
        for each in unit.every_class():
            concrete = each is not cls and not each.base and not each.abstract
            if concrete and cls.qualified in each.ancestors:
                yield each
