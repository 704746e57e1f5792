"""The users of each change, by the front end's resolution, followed up to the public functions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

from covanalyze.languages.language import Certainty, Language, Reference
from covanalyze.project.changes.definitions import Definition
from covanalyze.project.changes.index import Index, accessors
from covanalyze.project.changes.versions import Versions
from covanalyze.project.common.workers import describe_crash

# The surest first.
CERTAINTIES: Sequence[Certainty] = get_args(Certainty)
FOLLOWED = CERTAINTIES[: CERTAINTIES.index("mocked")]
# Besides the changed files, a front end reads this many for one definition, and for all together.
_MOST_FILES_EACH, _MOST_FILES = 12, 30
_SPECIAL = re.compile(r"__\w+__")


class _Resolver:
    """What the definitions of one version of the project refer to."""

    def __init__(self, open_language: Callable[[], Language]) -> None:
        self._open_language = cache(open_language)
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
        for each in self._open_language().references(user.origin.path, parts):
            found[self._key(each)].add(each)
        return found

    def _read_overridden(self, member: Definition) -> list[Reference]:
        if not member.owner or member.is_constructor:
            return []
        language = self._open_language()
        return list(language.overridden(member.origin.path, member.name, member.span.start))

    def certainty(self, user: Definition, target: Definition) -> Certainty | None:
        """None if the user means something else by that name."""
        try:
            references, overridden = self._references(user), self._overridden(target)
        except Exception as error:  # the user is then listed, which is better than no report
            describe_crash(error)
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

    `old_copy` gives the old version of an unchanged file, and `open_old` a front end for those.
    `more_files` are read than usual.
    """

    def __init__(
        self,
        index: Index,
        versions: Versions,
        is_wanted: Callable[[Definition], bool],
        old_copy: Callable[[Path], Path],
        open_old: Callable[[], Language],
        more_files: int,
    ) -> None:
        self._index, self._versions = index, versions
        self._is_wanted, self._old_copy = is_wanted, old_copy
        self._new, self._old = _Resolver(lambda: index.language), _Resolver(open_old)
        self._changed, self._gone = set(versions.changed), set(versions.gone)
        self._read = {each.origin.file for each in (*versions.changed, *versions.gone)}
        self._most_each = _MOST_FILES_EACH + more_files
        self._most_read = _MOST_FILES + more_files + 2 * len(self._read)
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
        if not self.passes_on(target):
            return dict(self._changed_users(target))
        found: dict[Definition, Certainty] = {}
        if target.kind == "class" and target not in self._gone and not self._is_new(target):
            inside = self._index.definitions(target.origin.file).all
            found = {it: "declared" for it in inside if it.is_member_of(target) and it.is_callable}
        most = min(len(self._read) + self._most_each, self._most_read)
        for user in self._candidates(target):
            file = user.origin.file
            if user in found or not (self._is_wanted(user) or self.passes_on(user)):
                continue
            if file in self._read or len(self._read) < most:
                self._read.add(file)
                if how := self._certainty(user, target):
                    found[user] = how
            elif self._is_likely(user, target):
                self.unread[target].append(user)
        return found

    def _changed_users(self, entry: Definition) -> Iterator[tuple[Definition, Certainty]]:
        """They are reported in any case. This only tells what they depend on."""
        for file in sorted(self._files_changed & self._index.files_with([entry.used_as])):
            for user in self._index.mentioning(file, {entry.used_as}):
                if user in self._changed and (how := self._certainty(user, entry)):
                    yield user, how

    def _is_new(self, target: Definition) -> bool:
        return target in self._changed and target not in self._versions.earlier

    def _is_likely(self, user: Definition, target: Definition) -> bool:
        """Whether its text alone makes it a user that is worth listing."""
        name, home = target.used_as, target.class_name or target.origin.file.stem
        if target.origin.language == "java" and target.visibility == "private":
            return target.is_field and not accessors(name).isdisjoint(user.mentions.members)
        if user.origin.file in self._index.files_with([home]) or not target.owner:
            return name in user.mentions.names
        return name in user.mentions.members and (target.may_override or not self._is_new(target))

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
        is_special = bool(target.owner and _SPECIAL.fullmatch(target.simple))
        classes: set[str] = set()
        if target.kind == "class":
            classes = self._other_names(target.simple, True)
        elif is_special or target.is_constructor or target.is_field or _is_validator(target):
            # Code may use it through its class, or through an object of that, and never name it.
            classes = self._other_names(target.class_name, True)
        is_operator = is_special and not target.is_constructor
        for file in index.files_in_reach(target, classes if is_special else names | classes):
            is_whole = is_operator or (file == home and (classes or target.simple == "*"))
            for each in index.definitions(file).all:
                if each is target or each.kind in ("import", "statement"):
                    continue
                if (is_whole and each.is_callable) or each.mentions.names & (names | classes):
                    yield each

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


def _is_validator(target: Definition) -> bool:
    """A Python data model runs such methods when it is built."""
    is_decorated = target.parts[0].type == "decorated_definition"
    return is_decorated and any("validat" in each for each in target.mentions.names)
