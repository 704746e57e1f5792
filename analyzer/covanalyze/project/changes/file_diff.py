"""In a worker: the functions of one file beside their old versions."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile, open_language
from covanalyze.project.changes.dead_code import with_old_dead_code
from covanalyze.project.changes.history import Past
from covanalyze.project.changes.plan import Place, Planned
from covanalyze.project.common.workers import describe_crash
from covanalyze.suite.compare.comparing import Written, compare
from covanalyze.suite.design.designs import Design
from covanalyze.suite.design.pipeline import designed, outline_report
from covanalyze.suite.results import Comparison, FunctionChange, FunctionReport, Table


class OldVersion(NamedTuple):
    language: Language
    source: SourceFile
    function: Function


def _is_at(function: Function, place: Place) -> bool:
    return not function.generated and place.holds(function.span)


def _words(source: SourceFile, function: Function) -> list[bytes]:
    return source.text.encode()[function.span.start : function.span.end].split()


def _part(source: SourceFile, place: Place, function: Function) -> bytes:
    """Its text with its decorators."""
    own = next(each for each in place.ranges if function.span.end - 1 in each)
    return source.text.encode()[own.start : own.stop]


def _without_siblings(source: SourceFile, holder: Place, closure: Function) -> list[bytes]:
    """The lines of the function around a closure, but for the other closures that nothing names."""
    text, own = bytearray(source.text.encode()), closure.span
    whole = b"\n".join(text[each.start : each.stop] for each in holder.ranges)
    for other in source.functions:
        start, end = other.span.start, other.span.end
        is_apart = (
            other.holders and _is_at(other, holder) and (end <= own.start or own.end <= start)
        )
        name = other.name.rpartition(".")[2].encode()
        if is_apart and len(re.findall(rb"(?<![\w./-])%s\b(?![\"'])" % name, whole)) == 1:
            text[start:end] = b" " * (end - start)
    lines = (line for each in holder.ranges for line in text[each.start : each.stop].splitlines())
    return [bytes(each.rstrip()) for each in lines if each.strip()]


def _first(functions: Iterable[Function]) -> Function | None:
    return next(iter(functions), None)


class FileDiff:
    def __init__(
        self, past: Past, language: Language, source: SourceFile, settings: Settings
    ) -> None:
        self.language = language
        self._past, self._source = past, source
        self._settings = replace(settings, original=source.path)
        self._read_old = cache(self._read)
        self._entry = cache(self._find_entry)
        self._latest: Design | None = None

    def _read(self, path: Path) -> tuple[Language, SourceFile] | Cause:
        language = open_language(self.language.name, self._settings)
        try:
            return language, language.read(path)
        except InputError as error:
            return _unreadable(error)

    def _planned(self, function: Function) -> Planned | None:
        return next((it for it in self._past.functions if _is_at(function, it.place)), None)

    def _find_entry(
        self, function: Function
    ) -> tuple[FunctionChange, OldVersion | Cause | None] | None:
        """Why it is reported, with its old version or the reason that that cannot be read."""
        planned = self._planned(function)
        if planned and planned.old:
            before = self._old_at(planned.old, function.name.removeprefix(planned.place.name))
            if isinstance(before, OldVersion) and self._is_bystander(function, planned, before):
                return None
            if before or not self._past.is_garbled:
                return planned.change if before else FunctionChange("new"), before
        if not self._past.is_changed:
            return None
        change = planned.change if planned else FunctionChange("new")
        if self._past.old is None or not (self._past.is_garbled or function.generated):
            return (change, None) if planned or self._past.old is None else None
        # It has no definition to go by, so the front end's names and text must do.
        before = self._namesake(self._past.old, function)
        if isinstance(before, OldVersion) and self._is_as_it_was(function, before):
            return None
        if isinstance(before, Cause) and not planned:
            return None
        return replace(change, kind="changed" if before else "new"), before

    def _is_bystander(self, function: Function, planned: Planned, before: OldVersion) -> bool:
        """Whether only others were edited: the closures beside it, such as the routes in a factory,
        or its namesakes, such as the `_` of each `@show.register`."""
        if not planned.old or planned.change.uses:
            return False
        if not function.holders:
            own = _part(self._source, planned.place, function)
            is_alike = own == _part(before.source, planned.old, before.function)
            return is_alike and len(planned.place.ranges) > 1 and not planned.change.old_name
        was = _without_siblings(before.source, planned.old, before.function)
        return was == _without_siblings(self._source, planned.place, function)

    def _is_as_it_was(self, function: Function, before: OldVersion) -> bool:
        is_alike = _words(before.source, before.function) == _words(self._source, function)
        return is_alike and (
            not function.generated or before.function.convention == function.convention
        )

    def _old_at(self, place: Place, closure: str) -> OldVersion | Cause | None:
        """`closure` is how the name goes on, for a function within the one defined there."""
        found = self._read_old(place.path)
        if isinstance(found, Cause):
            return found
        language, source = found
        inside = [each for each in source.functions if _is_at(each, place)]
        function = _first(each for each in inside if each.name == place.name + closure)
        return OldVersion(language, source, function) if function else _broken(source, place.name)

    def _namesake(self, path: Path, function: Function) -> OldVersion | Cause | None:
        found = self._read_old(path)
        if isinstance(found, Cause):
            return found
        language, source = found
        named = [each for each in source.functions if each.name == function.name]
        before = _first(each for each in named if each.signature == function.signature)
        if before is None and len(named) == 1:
            before = named[0]
        return OldVersion(language, source, before) if before else _broken(source, function.name)

    def reports(self, function: Function) -> bool:
        return self._entry(function) is not None

    def old_version(self, function: Function) -> OldVersion | None:
        entry = self._entry(function)
        return entry[1] if entry and isinstance(entry[1], OldVersion) else None

    def change(self, function: Function) -> FunctionChange:
        """What to report if the time runs out before the versions are compared."""
        entry = self._entry(function)
        assert entry is not None
        change, before = entry
        cause = before if isinstance(before, Cause) else Cause("time")
        comparison = Comparison("unknown", cause=cause) if before else None
        is_private = bool(self.language.private_names(function))
        return replace(change, comparison=comparison, is_private=is_private)

    def design(
        self,
        language: Language,
        source: SourceFile,
        function: Function,
        options: Options,
        label: str,
        runtime: Any,
    ) -> FunctionReport:
        """The usual step. The comparison that follows starts from the rows that it has found.

        A changed constant may leave dead code in its users, so those always get a table.
        """
        planned = self._planned(function)
        is_caller = planned and planned.change.kind == "caller" and planned.uses_only_functions
        if is_caller and options.is_review:
            report = outline_report(language, source, function, label)
            return replace(
                report, tables=(Table(options.criterion, (), (), 0),), only_compared=True
            )
        self._latest = designed(language, source, function, options, label, runtime)
        return self._latest.report

    def compared(self, function: Function, options: Options) -> FunctionChange:
        change, before = self.change(function), self.old_version(function)
        if before is None:
            return change
        planned = self._planned(function)
        # Its own calls may break a precondition, and a closure is only a part of its definition.
        is_whole = planned and planned.place.name == function.name and not options.assume
        affected = self._past.influence.affected(planned.number if planned and is_whole else None)
        try:
            old = Written(before.language, before.function, before.source.text)
            new = Written(
                self.language, function, self._source.text, self._latest and self._latest.search
            )
            uses = *change.uses, *change.through
            comparison = compare(old, new, options, affected, uses, self._past.renamed)
        except Exception as error:
            comparison = Comparison("unknown", cause=Cause("unmodelled", describe_crash(error)))
        if comparison.verdict == "same" and planned and planned.declared:
            # A framework acts on these, as on `Depends(current_user)`, before the body runs.
            cause = Cause("stub", ", ".join(planned.declared), function.span.line)
            comparison = Comparison("unknown", cause=cause)
        return replace(change, comparison=comparison)

    def with_old_dead_code(
        self, function: Function, report: FunctionReport, options: Options
    ) -> FunctionReport:
        if before := self.old_version(function):
            with suppress(Exception):  # its dead code then counts as new
                return with_old_dead_code(report, *before, options)
        return report


def _unreadable(error: InputError) -> Cause:
    return Cause("old_version", error.message + (f" (line {error.line})" if error.line else ""))


def _broken(source: SourceFile, name: str) -> Cause | None:
    """Why a function is missing, if it or its class has a syntax error."""
    broken = [each for each in source.broken if f"{name}.".startswith(f"{each}.")]
    errors = (each for each in source.errors if any(it in each.message for it in broken))
    return next(map(_unreadable, errors), None)
