"""In a worker: what has changed, what uses it, and so which functions to report."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from covanalyze.base.source_files import language_of
from covanalyze.ir.nodes import Span
from covanalyze.languages.language import Language, open_language
from covanalyze.project.changes.affected import influence
from covanalyze.project.changes.callers import FOLLOWED, Callers
from covanalyze.project.changes.copies import ChangedFile, OldSources
from covanalyze.project.changes.definitions import Definition, Origin
from covanalyze.project.changes.index import Index, read_definitions
from covanalyze.project.changes.plan import Caller, Change, Place, Plan, Planned
from covanalyze.project.changes.product import imported_marks
from covanalyze.project.changes.reviewed import ReviewedFiles
from covanalyze.project.changes.routes import Routes
from covanalyze.project.changes.versions import FileVersions, Versions
from covanalyze.project.common.scope import AnalysisScope, matches
from covanalyze.project.common.workers import SECONDS_TO_READ, Allowance
from covanalyze.suite.compare.renaming import renamed_fields
from covanalyze.suite.results import ChangedDefinition, FunctionChange, SkippedCaller

Reason = Literal["limit", "mocked", "unresolved"]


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
            is_gone = each.deleted and not self.reviewed.is_left_out(each.file)
            if is_gone or each.file in index.texts:
                yield Allowance(SECONDS_TO_READ)
                files.append(self._versions(each, index))
        versions = Versions(files)
        yield Allowance(SECONDS_TO_READ)
        reach, numbers = influence(index, [*versions.changed, *versions.gone])
        plan = Plan(reach)
        for old, new in files:
            if old and new and (old.is_garbled or new.is_garbled):
                plan.garbled.add(new.origin.file)
            if old and new:
                plan.renamed |= renamed_fields(old.text, new.text)
        for gone in versions.removed:
            if label := self.reviewed.label(self._now_at(gone)):
                plan.removed.append((label, gone.name))
        callers = Callers(
            index,
            versions,
            self._is_wanted,
            self.sources.unchanged,
            self._open_old,
            self.scope.max_callers or 0,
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
        edited = {
            each: self._planned(each, versions, routes, numbers.get(each))
            for each in versions.changed
            if each.is_callable and self._is_wanted(each)
        }
        plan.edited = list(edited.values())
        compared: dict[Definition, int] = {}
        others: dict[Definition, SkippedCaller] = {}
        for change, ways in routes.to.items():
            users = routes.nearest_first(change, bool(self.scope.functions))
            own = []
            for user in filter(self._is_wanted, users):
                if ways[user].certainty in FOLLOWED:
                    own.append(compared.setdefault(user, len(compared)))
                elif not routes.followed(user):
                    reason: Reason = "mocked" if ways[user].certainty == "mocked" else "unresolved"
                    others.setdefault(user, self._skipped(user, routes.changes(user), reason))
            is_compared = change in edited and change in versions.earlier
            place = edited[change].place if is_compared else None
            plan.changes.append(Change(place, is_compared and change.visibility != "private", own))
        for user in compared:
            changes = [each.change for each in routes.followed(user)]
            planned = self._planned(user, versions, routes, numbers.get(user))
            plan.callers.append(Caller(planned, self._skipped(user, changes, "limit")))
        for target, users in callers.unread.items():
            changes = [target] if target in routes.to else routes.changes(target)
            for user in users:
                if user not in routes.of and user not in routes.to:
                    others.setdefault(user, self._skipped(user, changes, "unresolved"))
        plan.skipped = list(others.values())

    def _skipped(self, user: Definition, uses: Sequence[Definition], why: Reason) -> SkippedCaller:
        file = self._shown(user.origin.file)
        return SkippedCaller(file, user.name, user.span.line, _names(uses), why)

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
        # A constant that has only been given a name is compared with the heading that it is in.
        old_ones = (it for it in followed if it.change in versions.earlier or it.change.is_callable)
        declared = _names([each.change for each in old_ones if each.is_declared])
        place = Place(function.origin.path, function.name, function.ranges)
        only_functions = all(each.change.kind == "function" for each in followed)
        return Planned(place, old, change, function.lines, number, declared, only_functions)


def _beginnings(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: at + 1]) for at in range(len(parts))]


def _names(changes: Sequence[Definition]) -> tuple[str, ...]:
    return tuple(sorted({"import *" if it.simple == "*" else it.used_as for it in changes}))


def _span_now(definition: Definition) -> Span | None:
    return definition.span if definition.origin.path == definition.origin.file else None
