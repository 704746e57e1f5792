"""In a worker: what has changed, what uses it, and so which functions to report."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from covanalyze.base.source_files import language_of
from covanalyze.ir.nodes import Span
from covanalyze.languages.language import Language, open_language
from covanalyze.project.changes.affected import Influence, influence
from covanalyze.project.changes.callers import Callers
from covanalyze.project.changes.choosing import Routes, choose
from covanalyze.project.changes.copies import ChangedFile, OldSources
from covanalyze.project.changes.definitions import Definition, Origin
from covanalyze.project.changes.index import Index, read_definitions
from covanalyze.project.changes.product import imported_marks
from covanalyze.project.changes.reviewed import ReviewedFiles
from covanalyze.project.changes.versions import FileVersions, Versions
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance
from covanalyze.suite.results import ChangedDefinition, FunctionChange, SkippedCaller

# Unchanged functions that are compared, unless there are more changed functions than this.
MOST_CALLERS = 8


class Place(NamedTuple):
    """Where a function is defined. Its closures are within `ranges` too."""

    path: Path
    name: str
    ranges: Sequence[range]


class Planned(NamedTuple):
    """A function to report. `number` is its own in the `Influence`. `declared` are the changes that
    it uses outside its body."""

    place: Place
    old: Place | None
    change: FunctionChange
    number: int | None
    declared: tuple[str, ...]


@dataclass
class Plan:
    """For one language. A file is `garbled` if the definitions of either version are in doubt."""

    influence: Influence
    functions: dict[Path, list[Planned]] = field(default_factory=dict)
    garbled: set[Path] = field(default_factory=set)
    removed: list[tuple[str, str]] = field(default_factory=list)
    skipped: list[SkippedCaller] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Survey:
    """`changed` are the files of this language, those out of scope included."""

    language: str
    changed: Sequence[ChangedFile]
    sources: OldSources
    reviewed: ReviewedFiles
    scope: AnalysisScope

    def messages(self, resources: ExitStack) -> Iterator[object]:
        yield Allowance(SECONDS_TO_READ)
        index = self._index(open_language(self.language, self.scope.settings))
        files: list[FileVersions] = []
        for each in self.changed:
            if each.file in index.texts or (
                each.deleted and not self.reviewed.is_left_out(each.file)
            ):
                yield Allowance(SECONDS_TO_READ)
                files.append(self._versions(each, index))
        versions = Versions(files)
        yield Allowance(SECONDS_TO_READ)
        reach, numbers = influence(index, [*versions.changed, *versions.gone])
        plan = Plan(reach)
        for old, new in files:
            plan.garbled |= (
                {new.origin.file} if old and new and (old.is_garbled or new.is_garbled) else set()
            )
        for gone in versions.removed:
            if label := self.reviewed.label(self._now_at(gone)):
                plan.removed.append((label, gone.name))
        open_old = cache(self._open_old)
        callers = Callers(
            index,
            versions,
            self._is_wanted,
            self.sources.unchanged,
            lambda _: open_old(),
        )
        for _ in callers.follow():
            yield Allowance(SECONDS_TO_READ)
        self._fill(plan, versions, callers, numbers)
        yield plan

    def _open_old(self) -> Language:
        original = self.changed[0].file
        return open_language(self.language, replace(self.scope.settings, original=original))

    def _index(self, language: Language) -> Index:
        """Tests that no path names are left out, unless the product imports them."""
        found = {*self._committed(), *self.reviewed.files, *(it.file for it in self.changed)}
        own = [it for it in found if it.is_file() and language_of(it) == self.language]
        tests = {each for each in own if self.reviewed.is_left_out(each)}
        index = Index(language, (each for each in own if each not in tests))
        marks = imported_marks(index.texts.values()) if tests else set()
        used = [each for each in tests if self.reviewed.test_mark(each) in marks]
        return Index(language, [*index.texts, *used]) if used else index

    def _committed(self) -> Iterator[Path]:
        """Where the old sources stood. With the changed files, these are all that git knows."""
        for root, copy in self.sources.copies.items():
            for folder, _, names in os.walk(copy):
                yield from (root / Path(folder).relative_to(copy) / name for name in names)

    def _versions(self, changed: ChangedFile, index: Index) -> FileVersions:
        new = None if changed.deleted else index.definitions(changed.file)
        if changed.old is None:
            return None, new
        origin = Origin(changed.old, self._stood_at(changed.old), self.language)
        return read_definitions(index.language, origin), new

    def _stood_at(self, old: Path) -> Path:
        copies = self.sources.copies.items()
        return next(
            root / old.relative_to(copy) for root, copy in copies if old.is_relative_to(copy)
        )

    def _now_at(self, old: Definition) -> Path:
        return next(each.file for each in self.changed if each.old == old.origin.path)

    def _shown(self, file: Path) -> str:
        return self.reviewed.label(file) or Path(os.path.relpath(file)).as_posix()

    def _is_wanted(self, function: Definition) -> bool:
        """A name given with `--function` may be that of a closure in it."""
        named = [part for each in self.scope.functions for part in _beginnings(each)]
        is_named = not named or any(matches(function.name, each) for each in named)
        return is_named and self.reviewed.label(function.origin.file) is not None

    def _fill(
        self, plan: Plan, versions: Versions, callers: Callers, numbers: Mapping[Definition, int]
    ) -> None:
        routes = Routes(callers, [*versions.changed, *versions.gone])
        changed = [each for each in versions.changed if each.is_callable]
        most = len(routes.of) if self.scope.functions else max(MOST_CALLERS, len(changed))
        chosen, skipped = choose(routes, callers.unread, self._is_wanted, most)
        if self.scope.functions:  # also the private functions on the way
            named = (it for it in routes.of if it.is_callable and self._is_wanted(it))
            chosen = [it for it in named if routes.followed(it) and it not in routes.to]
        for each in (*changed, *chosen):
            planned = self._planned(each, versions, routes, numbers.get(each))
            plan.functions.setdefault(each.origin.file, []).append(planned)
        plan.skipped = [
            SkippedCaller(self._shown(it.origin.file), it.name, it.span.line, _names(changes), why)
            for it, changes, why in skipped
            if it not in routes.to
        ]

    def _planned(
        self, function: Definition, versions: Versions, routes: Routes, number: int | None
    ) -> Planned:
        before, followed = versions.earlier.get(function), routes.followed(function)
        kind: Literal["new", "changed", "caller"] = "changed" if before else "new"
        old = Place(before.origin.path, before.name, before.ranges) if before else None
        if function not in routes.to:
            kind = "caller"
            copy = self.sources.unchanged(function.origin.file)
            old = old or Place(copy, function.name, function.ranges)
        change = FunctionChange(
            kind,
            _names([each.change for each in followed]),
            through=tuple(dict.fromkeys(it.name for each in followed for it in each.through)),
            depends_on=tuple(
                ChangedDefinition(str(it.origin.file), it.name, _span_now(it))
                for it in routes.dependencies(function)
            ),
        )
        if before and before in routes.to:  # it was not found by its name
            was_at = self._now_at(before)
            old_file = None if was_at == function.origin.file else self._shown(was_at)
            old_name = before.name if old_file or before.name != function.name else None
            change = replace(change, old_name=old_name, old_file=old_file)
        declared = _names([each.change for each in followed if each.is_declared])
        place = Place(function.origin.path, function.name, function.ranges)
        return Planned(place, old, change, number, declared)


def _beginnings(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: at + 1]) for at in range(len(parts))]


def _names(changes: Sequence[Definition]) -> tuple[str, ...]:
    return tuple(sorted({"import *" if it.simple == "*" else it.used_as for it in changes}))


def _span_now(definition: Definition) -> Span | None:
    return definition.span if definition.origin.path == definition.origin.file else None
