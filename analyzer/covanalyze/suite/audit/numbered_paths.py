"""Older tables number the arguments of all the calls that prepare an object.

For `new Desk() {{ setRepo(mock(Repo.class)); }}` they say `this.repo1.find()`, where a run says
`this.repo.find()`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from covanalyze.ir.data import Datum
from covanalyze.symbolic.refinement import Extensible
from covanalyze.tables.source_text import without_strings


def _pattern(paths: Iterable[str]) -> str:
    longest_first = sorted(paths, key=len, reverse=True)
    return rf"(?<![\w.])(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"


def _parts(datum: Datum, written: str, path: str) -> Iterator[tuple[str, str]]:
    """For each part, however deep: its numbered path, and its path in a run."""
    factory = datum.factory
    own = [f".{each.name}" for each in factory.parameters] if factory else []
    own = own or [f"[{at}]" for at in range(len(datum.items))]
    numbered = [f".{it}" for it in factory.numbered] if isinstance(factory, Extensible) else own
    for item, theirs, ours in zip(datum.items, numbered, own, strict=False):
        yield written + theirs, path + ours
        yield from _parts(item, written + theirs, path + ours)


def renaming(datum: Datum, path: str, texts: Iterable[str]) -> dict[str, str]:
    """From numbered paths to those of a run, for the datum at `path`. It is empty unless one of the
    texts has a path that makes sense only as a numbered one."""
    paths = dict(_parts(datum, path, path))
    telling = paths.keys() - paths.values()
    is_numbered = telling and any(re.search(_pattern(telling), without_strings(it)) for it in texts)
    return paths if is_numbered else {}


def renamed(text: str, paths: Mapping[str, str]) -> str:
    found = list(re.finditer(_pattern(paths), text)) if paths else []
    for each in reversed(found):
        if without_strings(text)[each.start()] == each[0][0]:
            text = text[: each.start()] + paths[each[0]] + text[each.end() :]
    return text
