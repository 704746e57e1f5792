"""The users of each change, by the front end's resolution, followed up to the public functions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

from covanalyze.base.errors import InputError
from covanalyze.languages.language import Certainty, Language, Reference
from covanalyze.project.changes.definitions import Definition
from covanalyze.project.changes.index import Index, accessors
from covanalyze.project.changes.versions import Versions

# The surest first.
CERTAINTIES: Sequence[Certainty] = get_args(Certainty)
FOLLOWED = CERTAINTIES[: CERTAINTIES.index("mocked")]
# Besides the changed files, a front end reads this many for one definition, and for all together.
_MOST_FILES_EACH, _MOST_FILES = 12, 30
_SPECIAL = re.compile(r"__\w+__")


class _Resolver:
    """What the definitions of one version of the project refer to."""

    def __init__(self, open_language: Callable[[Definition], Language]) -> None:
        self._open_language = open_language
        self._real = cache(Path.resolve)
        self._references = cache(self._read_references)
        self._overridden = cache(self._read_overridden)

    def _key(self, found: Reference) -> tuple[Path | None, str]:
        return found.file and self._real(found.file), found.name

    def _read_references(
        self, user: Definition
    ) -> Mapping[tuple[Path | None, str], set[Reference]]:
        parts = [*user.ranges, *(range(*each.byte_range) for each in user.context)]
        found = defaultdict(set)
        for each in self._open_language(user).references(user.origin.path, parts):
            found[self._key(each)].add(each)
        return found

    def _read_overridden(self, member: Definition) -> list[Reference]:
        if not member.owner or member.is_constructor:
            return []
        language = self._open_language(member)
        return list(language.overridden(member.origin.path, member.name, member.span.start))

    def certainty(self, user: Definition, target: Definition) -> Certainty | None:
        """None if the user means something else by that name."""
        try:
            references, overridden = self._references(user), self._overridden(target)
        except (InputError, RecursionError):
            return "unresolved"
        found = [
            each
            for each in references.get((self._real(target.origin.path), target.name), ())
            if not each.is_virtual and (each.offset is None or target.holds(each.offset))
        ]
        for base in overridden:
            same = references.get(self._key(base), ())
            found += [each for each in same if each.is_virtual and each.offset == base.offset]
        if target.owner:
            found += references.get((None, target.simple), ())
        return min((each.certainty for each in found), key=CERTAINTIES.index, default=None)


class Callers:
    """`users` has those of each change, and of each definition that passes one on. `unread` has
    those that were left to their names, since too many files had been read.

    `old_copy` gives the old version of an unchanged file, and `open_old` a front end for one.
    """

    def __init__(
        self,
        index: Index,
        versions: Versions,
        is_wanted: Callable[[Definition], bool],
        old_copy: Callable[[Path], Path],
        open_old: Callable[[Definition], Language],
    ) -> None:
        self._index, self._versions = index, versions
        self._is_wanted, self._old_copy = is_wanted, old_copy
        self._new, self._old = _Resolver(lambda _: index.language), _Resolver(open_old)
        self._changed, self._gone = set(versions.changed), set(versions.gone)
        self._read = {each.origin.file for each in (*versions.changed, *versions.gone)}
        self._most_read = _MOST_FILES + 2 * len(self._read)
        self._other_names = cache(self._find_other_names)
        self.users: dict[Definition, dict[Definition, Certainty]] = {}
        self.unread: dict[Definition, list[Definition]] = defaultdict(list)

    def follow(self) -> Iterator[None]:
        """Fills in `users`, the nearest first. Yields after each step."""
        waiting = [*self._versions.changed, *self._versions.gone]
        seen = set(waiting)
        for target in waiting:
            self.users[target] = users = {} if target.kind == "statement" else self._users(target)
            fresh = [each for each, how in users.items() if how in FOLLOWED and each not in seen]
            seen.update(fresh)
            waiting += fresh
            yield

    def passes_on(self, user: Definition) -> bool:
        """Whether its users are looked for. A public function shows the change itself."""
        is_entry = user.is_callable and user.visibility == "public"
        return not is_entry or user in self._changed or user in self._gone

    def _users(self, target: Definition) -> dict[Definition, Certainty]:
        found: dict[Definition, Certainty] = {}
        if not self.passes_on(target):
            # Only to tell what a changed function depends on.
            files = self._files_changed & self._index.files_with([target.used_as])
            near = (
                it
                for file in sorted(files)
                for it in self._index.mentioning(file, {target.used_as})
            )
            judged = ((it, self._certainty(it, target)) for it in near if it in self._changed)
            return {user: how for user, how in judged if how}
        if target.kind == "class" and target not in self._gone:
            inside = self._index.definitions(target.origin.file).all
            found = {it: "declared" for it in inside if it.is_member_of(target) and it.is_callable}
        most = min(len(self._read) + _MOST_FILES_EACH, self._most_read)
        for user in self._candidates(target):
            file = user.origin.file
            if user in found or not (self._is_wanted(user) or self.passes_on(user)):
                continue
            if file in self._read or len(self._read) < most:
                self._read.add(file)
                found |= {user: how} if (how := self._certainty(user, target)) else {}
            elif target.used_as in user.mentions.names:
                self.unread[target].append(user)
        return found

    @cached_property
    def _files_changed(self) -> set[Path]:
        return {each.origin.file for each in self._changed}

    def _certainty(self, user: Definition, target: Definition) -> Certainty | None:
        if target not in self._gone:
            # A constructor does not use the field that it gives a value.
            is_part = user.origin == target.origin and any(
                user.holds(it.start) for it in target.ranges
            )
            return None if is_part else self._new.certainty(user, target)
        before = None if user in self._changed else self._before(user)
        return self._old.certainty(before, target) if before else None

    def _before(self, unchanged: Definition) -> Definition | None:
        if unchanged in self._versions.earlier or unchanged.origin.file in self._files_changed:
            return self._versions.earlier.get(unchanged)
        origin = unchanged.origin._replace(path=self._old_copy(unchanged.origin.file))
        return replace(unchanged, origin=origin)

    def _candidates(self, target: Definition) -> Iterator[Definition]:
        """Those whose text allows for a use, the nearest first."""
        index, home = self._index, target.origin.file
        names = {target.simple}
        if target.origin.language == "java" and target.kind == "variable":
            names |= accessors(target.simple) if "lombok" in index.texts.get(home, "") else set()
        if not target.owner and target.origin.language == "python":
            names |= self._other_names(target.simple, False)
        # These are used through their class, or through an object of it.
        is_special = bool(target.owner and _SPECIAL.fullmatch(target.simple))
        is_unnamed = (
            target.is_constructor or target.is_field or is_special or target.kind == "class"
        )
        own = target.simple if target.kind == "class" else target.class_name
        classes = self._other_names(own, True) if is_unnamed or _is_decorated(target) else set()
        files = index.files_in_reach(target, names)
        files += [each for each in index.files_in_reach(target, classes) if each not in files]
        for file in files:
            is_whole = (file == home and (classes or target.simple == "*")) or (
                is_special and not target.is_constructor
            )
            for each in index.definitions(file).all:
                is_named = not each.mentions.names.isdisjoint(names | classes)
                if each is not target and each.kind not in ("import", "statement"):
                    yield from [each] * bool(is_named or (is_whole and each.is_callable))

    def _find_other_names(self, name: str, with_subclasses: bool) -> set[str]:
        """The name, those that imports give it, and perhaps those of the classes that extend it."""
        found = [name]
        for each in found:
            word = re.escape(each)
            renamed = re.compile(rf"\b{word}\s+as\s+(\w+)")
            extended = re.compile(rf"\bclass\s+([\w$]+)[^:{{;]{{0,300}}?[\s(,.]{word}\b")
            patterns = [renamed, extended] if with_subclasses else [renamed]
            for file in sorted(self._index.files_with([each])):
                more = (it for one in patterns for it in one.findall(self._index.texts[file]))
                found += [it for it in dict.fromkeys(more) if it not in found]
        return set(found)


def _is_decorated(target: Definition) -> bool:
    """A data model runs such methods when it is built."""
    return (
        bool(target.owner)
        and target.kind == "function"
        and any("validat" in each for each in target.mentions.names)
        and target.parts[0].type == "decorated_definition"
    )
