"""The changed files in two versions: which definitions have changed, appeared or gone."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from covanalyze.project.changes.definitions import WORD, Definition, Definitions

# Two functions are versions of one only if they share this much of their tokens.
_ALIKE = 0.6
FileVersions = tuple[Definitions | None, Definitions | None]


class Versions:
    """`earlier` has the old version of each definition in a changed file that has one.

    `changed` are new definitions that have none, or differ from it. `gone` are old ones that can no
    longer be used as they were, whether or not they have been renamed, moved or given a parameter.
    """

    def __init__(self, files: Sequence[FileVersions]) -> None:
        self.earlier: dict[Definition, Definition] = {}
        self.changed: list[Definition] = []
        self.gone: list[Definition] = []
        self._new = {each.origin.path: new for old, new in files if (each := old)}
        for old, new in files:
            self._pair_by_name(old, new)
        appeared = [it for it in self.changed if it.kind == "function" and it not in self.earlier]
        left = [each for each in self.gone if each.kind == "function"]
        for may_pair in (self._is_overload, self._is_moved, self._is_renamed):
            found = dict(_clear_pairs(appeared, left, may_pair))
            self.earlier |= found
            appeared = [each for each in appeared if each not in found]
            left = [each for each in left if each not in found.values()]

    @property
    def removed(self) -> list[Definition]:
        """The functions that are gone. A public one that has moved is gone from where it was."""
        kept = {
            old
            for new, old in self.earlier.items()
            if old.visibility == "private" or self._is_overload(new, old) or self._is_imported(old)
        }
        return [
            it for it in self.gone if it.is_callable and it not in kept and not self._is_lost(it)
        ]

    def _is_imported(self, old: Definition) -> bool:
        file = self._new[old.origin.path]
        return bool(file and file.find(old.owner, old.simple, "import"))

    def _is_lost(self, old: Definition) -> bool:
        """Whether it may still be there, in a part of the file that does not parse."""
        file = self._new[old.origin.path]
        if not (file and file.is_garbled):
            return False
        return "\0" in file.text or old.simple in WORD.findall(file.text)

    def _pair_by_name(self, old: Definitions | None, new: Definitions | None) -> None:
        pairs: dict[Definition, Definition] = {}
        for each in old.all if old and new else ():
            assert new is not None
            *owners, simple = _renamed_with_file(each, new).split(".")
            if found := new.find(".".join(owners), simple, each.kind, each.overload):
                pairs[found] = each
        self.earlier |= pairs
        kept, reordered = set(pairs.values()), _reordered(pairs)
        self.gone += [it for it in (old.all if old else ()) if it not in kept and _matters(it, new)]
        for each in new.all if new else ():
            before = pairs.get(each)
            if before is None:
                self.changed += [each] * _matters(each, old)
            elif each in reordered or _differs(before, each):
                self.changed.append(each)

    def _is_overload(self, new: Definition, old: Definition) -> bool:
        file = self._new[old.origin.path]
        is_there = file is not None and file.origin == new.origin and new.origin.language == "java"
        return bool(file and is_there and _renamed_with_file(old, file) == new.name)

    def _is_moved(self, new: Definition, old: Definition) -> bool:
        is_namesake = new.simple == old.simple and not new.is_constructor
        return is_namesake and new.overload == old.overload and _likeness(new, old) >= _ALIKE

    def _is_renamed(self, new: Definition, old: Definition) -> bool:
        """It is if its text is the same, or similar and used where the old one was."""
        if old.visibility != "private" or self._may_be_hook(old):
            return False
        return new.tokens == old.tokens or (
            any(
                old.simple in self.earlier[each].mentions.names
                and new.simple in each.mentions.names
                for each in self.changed
                if each in self.earlier
            )
            and _likeness(new, old) >= _ALIKE
        )

    def _may_be_hook(self, old: Definition) -> bool:
        """Whether only a `getattr` or a base class may have called it, as with `_missing_`."""
        users = (*self.gone, *(self.earlier[it] for it in self.changed if it in self.earlier))
        is_called = any(old.simple in each.mentions.names for each in users if each is not old)
        file = self._new[old.origin.path]
        is_looked_up = old.may_override or bool(file and "getattr(" in file.text)
        return old.origin.language == "python" and is_looked_up and not is_called


def _renamed_with_file(old: Definition, new: Definitions) -> str:
    """Its name in the new version. A Java class is renamed with its file."""
    was, now = old.origin.file.stem, new.origin.file.stem
    is_java = old.origin.language == "java" and old.kind != "import"
    return ".".join(now if part == was and is_java else part for part in old.name.split("."))


def _differs(old: Definition, new: Definition) -> bool:
    if old.origin.language == "java" and old.simple == "*":
        # A class cannot come from two wildcards, so one matters only in place of another.
        return bool({*old.facts} - {*new.facts} and {*new.facts} - {*old.facts})
    if old.facts == new.facts and _texts(old) == _texts(new):
        return False
    was, now = (each.origin.file.stem.encode() for each in (old, new))
    if old.origin.language != "java" or was == now:
        return old.tokens != new.tokens
    return [(*it[:2], now if it[2] == was else it[2]) for it in old.tokens] != new.tokens


def _texts(definition: Definition) -> list[object]:
    """With where each starts in its line, on which its indentation depends."""
    return [(each.start_point[1], each.text) for each in (*definition.context, *definition.parts)]


def _matters(lone: Definition, other: Definitions | None) -> bool:
    """For one that only one version has. A Java wildcard may stand for the imports of a package."""
    if lone.origin.language != "java" or lone.kind != "import":
        return True
    wildcards = other.find("", "*", "import") if other else None
    return lone.simple != "*" and not (wildcards and {*lone.facts} <= {*wildcards.facts})


def _reordered(pairs: dict[Definition, Definition]) -> set[Definition]:
    """The fields that have changed places, where that changes a constructor or an ordinal."""
    before = [new for new in pairs if new.is_ordered]
    after = sorted(before, key=lambda each: each.span.start)
    owners = {each.owner for each in before}
    return {
        new
        for owner in owners
        for new, other in zip(
            *([it for it in order if it.owner == owner] for order in (before, after)), strict=True
        )
        if new is not other
    }


def _likeness(new: Definition, old: Definition) -> float:
    ours, theirs = ([text for _, _, text in each.tokens if text] for each in (new, old))
    return SequenceMatcher(None, ours, theirs, autojunk=False).quick_ratio()


def _clear_pairs(
    appeared: Iterable[Definition],
    gone: Sequence[Definition],
    may_pair: Callable[[Definition, Definition], bool],
) -> Iterator[tuple[Definition, Definition]]:
    """Each new function with the old one that is most like it, unless another is just as like."""
    scores = {
        (new, old): _likeness(new, old) for new in appeared for old in gone if may_pair(new, old)
    }
    taken: set[Definition] = set()
    for score in sorted(set(scores.values()), reverse=True):
        pairs = [it for it, own in scores.items() if own == score and taken.isdisjoint(it)]
        counts = Counter(each for pair in pairs for each in pair)
        yield from (pair for pair in pairs if all(counts[each] == 1 for each in pair))
        taken.update(counts)
