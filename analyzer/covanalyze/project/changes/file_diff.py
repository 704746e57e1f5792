"""In a worker: one file beside its old version."""

from contextlib import suppress
from dataclasses import replace

from covanalyze.base.settings import Settings
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.project.changes.dead_code import with_old_dead_code
from covanalyze.project.changes.history import Past
from covanalyze.project.changes.versions import Version, changes, read_version
from covanalyze.project.common.workers import describe_crash
from covanalyze.suite.compare.comparing import Written, compare
from covanalyze.suite.results import Comparison, FunctionChange, FunctionReport


class FileDiff:
    def __init__(
        self, past: Past, language: Language, source: SourceFile, settings: Settings
    ) -> None:
        self.language, self.text = language, source.text
        self.affected = frozenset(each.name for each in past.names)
        self.old = read_version(past.old, replace(settings, original=source.path))
        self.changes = changes(self.old, Version(language, source), past.names)

    def change(self, function: Function) -> FunctionChange:
        """What to report if the time runs out before the versions are compared."""
        change, before = self.changes[function]
        late = Comparison("unknown", cause=Cause("time"))
        return replace(change, comparison=late) if before else change

    def compared(self, function: Function, options: Options) -> FunctionChange:
        change, before = self.changes[function]
        if self.old is None or before is None:
            return change
        try:
            old = Written(self.old.language, before, self.old.source.text)
            new = Written(self.language, function, self.text)
            comparison = compare(old, new, options, self.affected, (*change.uses, *change.through))
        except Exception as error:
            comparison = Comparison("unknown", cause=Cause("unmodelled", describe_crash(error)))
        return replace(change, comparison=comparison)

    def with_old_dead_code(
        self, function: Function, report: FunctionReport, options: Options
    ) -> FunctionReport:
        before = self.changes[function][1]
        if self.old and before:
            with suppress(Exception):  # its dead code then counts as new
                return with_old_dead_code(
                    report, self.old.language, self.old.source, before, options
                )
        return report
