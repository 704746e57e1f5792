"""One file in two versions: which functions are new, changed or gone, and which use a change."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile, language_name, open_language
from covanalyze.project.changes.definitions import Definition, Kind, definitions
from covanalyze.suite.results import FunctionChange


class ChangedName(NamedTuple):
    """Something that was defined in `file`, an absolute path, and has changed or gone."""

    name: str
    kind: Kind
    file: Path


class Version:
    def __init__(self, language: Language, source: SourceFile) -> None:
        self.language = language
        self.source = source
        self.definitions = definitions(source.text, language.name)

    def definition(self, function: Function) -> Definition | None:
        """None for a function that nobody wrote, such as a record's accessor."""
        if function.generated:
            return None
        last = function.span.end - 1
        return next(
            (d for d in self.definitions if d.kind != "variable" and d.start <= last < d.end), None
        )

    def digest(self, function: Function) -> bytes:
        definition = self.definition(function)
        own = self.source.text.encode()[function.span.start : function.span.end]
        return definition.digest if definition else b"".join(own.split())

    def names_that_use(self, changed: Iterable[ChangedName]) -> set[ChangedName]:
        """The changed names that this file can refer to, and its own names that pass a change on.

        Those are the ones that get no report of their own: a constant computed from a changed name,
        or a method that no test can call.
        """
        file = self.source.path.resolve()
        names = {one for one in changed if self._can_mean(one, file)}
        reported = {self.definition(function) for function in self.source.functions}
        hidden = [one for one in self.definitions if one not in reported]
        while using := [d for d in hidden if d.mentions & {one.name for one in names}]:
            names |= {ChangedName(one.name, one.kind, file) for one in using}
            hidden = [one for one in hidden if one not in using]
        return names

    def _can_mean(self, changed: ChangedName, file: Path) -> bool:
        # A name comes from its own module, or from a package that exports it again.
        packages = takewhile(lambda one: (one / "__init__.py").is_file(), changed.file.parents)
        homes = "|".join(map(re.escape, [changed.file.stem, *(one.name for one in packages)]))
        if changed.file == file or re.search(rf"\b({homes})\b|from \.+ import", self.source.text):
            return True
        # A method can be called on an object whose class this file never names.
        return changed.kind == "method" and all(d.name != changed.name for d in self.definitions)


def read_version(path: Path | None, settings: Settings) -> Version | None:
    """None if there is no such version, or it cannot be read."""
    with suppress(InputError):
        if path is not None:
            language = open_language(language_name(path), settings)
            return Version(language, language.read(path))
    return None


def changed_names(old: Version, new: Version | None, file: Path) -> set[ChangedName]:
    """A name that is only in the new version is left out: whatever uses it has changed itself."""
    before = Counter((one.name, one.kind, one.digest) for one in old.definitions)
    after = Counter((d.name, d.kind, d.digest) for d in (new.definitions if new else ()))
    known = {key[:2] for key in before}
    differing = {key[:2] for key in (before - after) + (after - before)}
    names = {ChangedName(name, kind, file) for name, kind in differing & known}
    if new is None:
        return names
    for function, was in counterparts(old, new).items():
        if function.convention != was.convention and (definition := new.definition(function)):
            names.add(ChangedName(definition.name, definition.kind, file))
    return names | new.names_that_use(names)


def counterparts(old: Version, new: Version) -> dict[Function, Function]:
    """The old version of each new function that has one."""
    was, now = old.source.path.stem, new.source.path.stem

    def name(function: Function) -> str:
        # A Java class is renamed with its file.
        parts = function.name.split(".")
        return ".".join(
            now if part == was and new.language.name == "java" else part for part in parts
        )

    pairs: dict[Function, Function] = {}
    left = list(old.source.functions)
    for exact in (True, False):
        for function in new.source.functions:
            alike = [
                one
                for one in left
                if function.name in (one.name, name(one))
                and (one.signature == function.signature or not exact)
            ]
            if alike and function not in pairs:
                pairs[function] = alike[0]
                left.remove(alike[0])
    return pairs


def changes(
    old: Version | None, new: Version, names: Iterable[ChangedName]
) -> dict[Function, tuple[FunctionChange, Function | None]]:
    """The functions to report, each with its old version."""
    pairs = counterparts(old, new) if old else {}
    meant = new.names_that_use(names)
    called = {one.name for one in meant if one.kind != "variable"}
    read = {one.name for one in meant if one.kind == "variable"}
    found: dict[Function, tuple[FunctionChange, Function | None]] = {}
    for function in new.source.functions:
        before, definition = pairs.get(function), new.definition(function)
        if old is None or before is None:
            found[function] = FunctionChange("new"), None
        elif old.digest(before) != new.digest(function) or before.convention != function.convention:
            found[function] = FunctionChange("changed"), before
        elif definition and definition.mentions & (called | read):
            uses = (new.language.called_names(function) & called) | (definition.mentions & read)
            if uses:
                found[function] = FunctionChange("caller", tuple(sorted(uses))), before
    return found
