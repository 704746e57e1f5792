"""Which public functions of a file may lead to each private one.

This goes by the names in their text, and so finds too many. Running a caller shows the truth.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile


def _words(text: bytes) -> set[str]:
    return set(re.findall(r"[\w$]+", text.decode("utf-8", "replace")))


def _is_named_for_its_class(function: Function) -> bool:
    """As a Java constructor is. That name stands outside every function in any case."""
    *owners, name = function.name.split(".")
    return owners[-1:] == [name]


class CallGraph:
    """Functions are known by their indexes in the file. Those in `left_out` take no part."""

    def __init__(self, language: Language, source: SourceFile, left_out: Iterable[int]) -> None:
        skipped, text = set(left_out), source.text.encode("utf-8", "replace")
        written = {at: it for at, it in enumerate(source.functions) if not it.generated}
        between = bytearray(text)
        naming: defaultdict[str, list[int]] = defaultdict(list)
        for at, function in written.items():
            start, end = function.span.start, function.span.end
            between[start:end] = b" " * (end - start)
            for word in () if at in skipped else _words(text[start:end]):
                naming[word].append(at)
        private = {at: language.private_names(it) for at, it in written.items()}
        self._public = [at for at in written if not private[at] and at not in skipped]
        # For each private function, the functions that name it.
        self._naming = {
            at: sorted({other for name in names for other in naming[name]} - {at})
            for at, names in private.items()
            if names and at not in skipped
        }
        # Any function may come to one that stands in a table, or that decorates another.
        outside = _words(bytes(between))
        self._held = {
            at
            for at in self._naming
            if not (outside.isdisjoint(private[at]) or _is_named_for_its_class(written[at]))
        }

    def _rings(self, index: int) -> Iterator[list[int]]:
        """The functions that lead to it through private ones alone: in one call, in two, …"""
        seen, ring = {index}, [index]
        while ring := sorted({it for at in ring for it in self._naming.get(at, ())} - seen):
            seen.update(ring)
            yield ring
        if not self._held.isdisjoint(seen):
            yield [at for at in self._public if at not in seen]

    def callers(self, index: int) -> list[int]:
        """The public functions that may lead to a private one, the nearest first."""
        return [at for ring in self._rings(index) for at in ring if at not in self._naming]

    def private_among(self, indexes: Iterable[int]) -> list[int]:
        """Each comes after those that lead to it, unless they call one another."""
        private = [at for at in indexes if at in self._naming]

        def private_callers(index: int) -> int:
            return sum(at in self._naming for ring in self._rings(index) for at in ring)

        return sorted(private, key=lambda at: (private_callers(at), at))

    def families(self, indexes: Iterable[int]) -> list[tuple[int, ...]]:
        """These functions in groups, each of which must be analysed by one worker: a private
        function, its callers, their other private functions, and so on."""
        chosen = list(indexes)
        family = {at: {at} for at in chosen}
        for index in self.private_among(chosen):
            for caller in self.callers(index):
                own, other = family[index], family.setdefault(caller, {caller})
                if own is not other:
                    smaller, larger = sorted((own, other), key=len)
                    larger |= smaller
                    family |= dict.fromkeys(smaller, larger)
        groups: defaultdict[int, list[int]] = defaultdict(list)
        for at in chosen:
            groups[id(family[at])].append(at)
        return [tuple(group) for group in groups.values()]
