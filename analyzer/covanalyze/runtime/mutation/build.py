"""A copy of the project in which any one mutant can be switched on, and the user's command in it.

Switches and this process talk through files in the scratch folder:

- `active` holds the number of the mutant that is on, or `COUNTING`, or `NO_MUTANT`.
- `reached` gets a line `PROCESS NUMBER` when a process first comes to the active mutant, or while
  counting to any. `broken NUMBER` says that a Python mutant could not be compiled.
- `jvm-*` describes a JVM that ran a switch while counting. Its name is that `PROCESS`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from covanalyze.ir.mutants import Mutant
from covanalyze.languages.language import language_name
from covanalyze.runtime.common.workspace import Workspace, project_root
from covanalyze.runtime.mutation.java_switches import SwitchableSource
from covanalyze.runtime.python.agent_copy import start_with_python, with_pytest_plugin

COUNTING, NO_MUTANT = -1, -2
# As Maven words it, and as javac and Gradle do.
_COMPILER_ERROR = re.compile(r"([^\s\]]+\.java):(?:\[(\d+),\d+\]|(\d+): (?!warning|警告))")


class Planted(NamedTuple):
    """A mutant, and the file that it is in."""

    file: str
    mutant: Mutant


class Ending(NamedTuple):
    """How the command ended. `status` is None if its time ran out. `reached` goes by process."""

    status: int | None
    seconds: float
    output: str
    reached: dict[str, set[int]]


class SwitchableBuild:
    """A mutant's number is its position in `mutants`. The tests in the files `left_out` do not run.

    `unswitched` are the Java mutants that a compiler error has been blamed on.
    """

    def __init__(
        self,
        command: Sequence[str],
        sources: Mapping[str, str],
        mutants: Sequence[Planted],
        scratch: Path,
        encoding: str | None = None,
        left_out: Collection[Path] = (),
    ) -> None:
        self.scratch = scratch
        self.mutants = mutants
        self.unswitched: set[int] = set()
        self._encoding = encoding or "utf-8"
        self._left_out = left_out
        by_file: dict[str, dict[int, Mutant]] = defaultdict(dict)
        for number, (file, mutant) in enumerate(mutants):
            by_file[file][number] = mutant
        self.workspace = Workspace(project_root(list(map(Path, by_file))), scratch)
        self._java = {
            file: SwitchableSource(sources[file], Path(file), own, scratch)
            for file, own in by_file.items()
            if language_name(Path(file)) == "java"
        }
        self._copy()
        # Tests that are killed leave their temporary files behind.
        (scratch / "tmp").mkdir()
        self.environment = self.workspace.environment(left_out) | {"TMPDIR": str(scratch / "tmp")}
        plans = {
            Path(file): {"text": sources[file], "mutants": list(map(_as_json, own.items()))}
            for file, own in by_file.items()
            if file not in self._java
        }
        if plans:
            self.environment = start_with_python("switches", plans, scratch, self.environment)
        with_plugin = with_pytest_plugin(command, "pytest_plugin") if plans else None
        self.command, self.is_pytest = with_plugin or command, bool(with_plugin)

    def _copy(self) -> None:
        self.workspace.fill()
        for file in self._java:
            self._write_switches(file)

    def _write(self, file: str, text: str) -> None:
        self.workspace.write(Path(file), text.encode(self._encoding))

    def _write_switches(self, file: str) -> None:
        source = self._java[file]
        self._write(file, source.text(set(source.mutants) - self.unswitched))

    def copy_afresh(self) -> None:
        """For when a mutant may have spoiled the files that the tests need."""
        self._copy()
        self.workspace.environment(self._left_out)

    def turn_on(self, number: int) -> None:
        """For each process that starts from now on."""
        (self.scratch / "active").write_text(str(number), "ascii")
        (self.scratch / "reached").write_bytes(b"")

    def reached(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        text = (self.scratch / "reached").read_text("ascii", "replace")
        for who, number in re.findall(r"(?m)^(\S+) (\d+)\n", text):
            found[who].add(int(number))
        return dict(found)

    def run(self, number: int, seconds: float | None = None) -> Ending:
        """Runs the whole command."""
        self.turn_on(number)
        ending = self.workspace.try_out(self.command, self.environment, seconds)
        return Ending(*ending, self.reached())

    def _errors(self, output: str) -> list[tuple[str, int]]:
        """The mutated files, each with a line, of which a compiler complains."""
        found = []
        for line in output.splitlines():
            if (error := _COMPILER_ERROR.search(line)) and not re.search("WARNING|INFO", line):
                parts = PurePath(error[1]).parts
                named = parts[1:] or parts  # the first may be the end of a name with a space
                found += [
                    (file, int(error[2] or error[3]))
                    for file in self._java
                    if (self.workspace.place(Path(file)) or Path()).parts[-len(named) :] == named
                ]
        return found

    def leave_out_suspects(self, output: str) -> bool:
        """Takes out the switches that a failed build may be due to. Were there any?"""
        suspects = set()
        errors = self._errors(output)
        for file, line in errors:
            source = self._java[file]
            suspects |= source.suspects(line, set(source.mutants) - self.unswitched)
        self.unswitched |= suspects
        for file in {file for file, _ in errors}:
            self._write_switches(file)
        return bool(suspects)

    def run_planted(self, number: int, seconds: float) -> Ending | None:
        """Runs the command on a source with this Java mutant alone. None if it does not compile."""
        file = self.mutants[number].file
        self._write(file, self._java[file].planted(number))
        ending = self.run(number, seconds)
        self._write_switches(file)
        return None if ending.status and self._errors(ending.output) else ending


def _as_json(numbered: tuple[int, Mutant]) -> list[object]:
    """As `agent/switchable.py` reads it."""
    number, it = numbered
    return [number, it.operator, it.span.start, it.span.end, it.replacement, it.is_statement]
