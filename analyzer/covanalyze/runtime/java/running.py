"""Compiling scripts as classes, and running those in the JVM."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any, Literal, NamedTuple

from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.runtime.common import replies
from covanalyze.runtime.common.child import Gone
from covanalyze.runtime.java.build import Build
from covanalyze.runtime.java.jvm import Jvm
from covanalyze.runtime.java.libraries import Libraries
from covanalyze.runtime.java.rows import row_class, word
from covanalyze.runtime.java.sources import Sources
from covanalyze.suite.confirm.observed import CLASSPATH_ADVICE, FailedRun

# guess: quick and brief, with the classes as the last run left them. The others are in full.
# fresh: the classes are loaded afresh. used: they are as the last run left them.
# shared: they are a set that only such runs use, as the tests of one class share theirs.
Mode = Literal["guess", "fresh", "used", "shared"]

_NO_MOCKITO = f"the row needs Mockito, which is not on the class path. {CLASSPATH_ADVICE}"
_LACKS_A_CLASS = re.compile("without its libraries|NoClassDefFound|ClassNotFound")


class RowClass(NamedTuple):
    name: str
    text: str

    @property
    def has_mocks(self) -> bool:
        return "org.mockito." in self.text


class RowRunner:
    def __init__(
        self, jvm: Jvm, build: Build, sources: Sources, libraries: Libraries, package: str
    ) -> None:
        self._jvm = jvm
        self._build = build
        self._sources = sources
        self._libraries = libraries
        self._package = package
        self._numbers = count()

    def compile(self, rows: Sequence[tuple[JavaScript, str | None]]) -> list[RowClass | FailedRun]:
        """The class for each script and reference, from one run of the compiler if all is well."""
        made = [self._written(*row) for row in rows]
        errors = self._build.compile_rows(dict(it for it in made if isinstance(it, RowClass)))
        for at, row in enumerate(made):
            if isinstance(row, RowClass) and (error := errors.get(row.name)):
                reason = f"the row does not compile: {error.summary}"
                if problem := self._build.lombok_problem:
                    reason = f"the row needs Lombok, and {problem}"
                made[at] = FailedRun(f"{reason}. {CLASSPATH_ADVICE}", harmless=True)
        return made

    def _written(self, script: JavaScript, reference: str | None) -> RowClass | FailedRun:
        if script.blocked:
            return FailedRun(f"no test can set it up: {script.skipped}", harmless=True)
        name = f"Row${next(self._numbers)}"
        row = RowClass(name, row_class(self._package, name, script, reference))
        if row.has_mocks and not self._libraries.has_mockito:
            return FailedRun(_NO_MOCKITO, harmless=True)
        return row

    def run(
        self, row: RowClass, function: int, mode: Mode, values: Sequence[str]
    ) -> dict[str, Any]:
        seconds = replies.GUESS_SECONDS if mode == "guess" else replies.ROW_SECONDS
        name = f"{self._package}.{row.name}".lstrip(".")
        words = [word(name), word(function), word(mode), word(seconds), word(row.has_mocks)]
        # Setting Mockito up and making mocks have time of their own.
        wall = replies.wall_seconds(seconds) + 45 * row.has_mocks
        try:
            reply = self._jvm.ask("run", [*words, *values], wall)
        except Gone as gone:
            return {"lost": str(gone).partition(": ")[0], "slow": True}
        if objection := self._sources.objection(reply):
            harmless = reply.get("harmless", "lost" not in reply)
            return {"lost": objection, "slow": reply.get("slow", False), "harmless": harmless}
        if volatile := self._sources.volatile(reply):
            # Its test, which runs in the project, may well be set up without fault.
            reply |= {"volatile": volatile, "fails": False}
        if _LACKS_A_CLASS.search(reply.get("lost", "")):
            reply |= {"lost": f"{reply['lost']}. {CLASSPATH_ADVICE}", "fails": False}
        return reply
