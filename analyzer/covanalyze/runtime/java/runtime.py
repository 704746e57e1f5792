"""Running rows on the JVM."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Inputs, Outcome
from covanalyze.ir.program import Function
from covanalyze.languages.java.emit import safety, scripts
from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.source.snippets import as_classes
from covanalyze.languages.language import Language, Script, SourceFile
from covanalyze.runtime.common import replies
from covanalyze.runtime.common.child import Gone
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.java.jvm import Diagnostic, Jvm
from covanalyze.runtime.java.probes import edited, instrument
from covanalyze.runtime.java.repair import repaired
from covanalyze.runtime.java.rows import row_class, split, word
from covanalyze.runtime.java.sources import Sources
from covanalyze.runtime.java.values import JavaReader
from covanalyze.suite.confirm.observed import CLASSPATH_ADVICE, FailedRun, Observation

_REPAIR_ROUNDS = 12
# Each shape costs a compilation, so a search gets only so many for one function.
_MOST_SHAPES = 40

# A guess is quick and brief. The others are in full, with the classes loaded afresh or as they are.
Mode = Literal["guess", "fresh", "used"]


def _entries(classpath: str) -> list[str]:
    """As `java -cp` reads them: `lib/*` is every jar there."""
    found: list[Path] = []
    for entry in map(Path, filter(None, classpath.split(os.pathsep))):
        jars = [each for each in entry.parent.glob("*") if each.suffix.lower() == ".jar"]
        found += sorted(jars) if entry.name == "*" else [entry]
    return [str(each.absolute()) for each in found]


class JavaRuntime:
    def __init__(self, folder: Path, classpath: str | None, encoding: str | None) -> None:
        self._encoding = encoding
        self._named = _entries(classpath or "")
        self._libraries = self._named or _entries(os.environ.get("CLASSPATH", ""))
        self._jvm = Jvm(folder, encoding)
        # Copies of sources, which hide the user's own; the classes; and the rows' sources.
        self._copies, self._classes, self._rows = (folder / name for name in ("src", "bin", "made"))
        for each in (self._copies, self._classes, self._rows):
            each.mkdir()
        self._numbers = count()
        self._roots: Sequence[Path] = ()
        self._sources: Sources | None = None

    def close(self) -> None:
        self._jvm.close()

    def load(
        self, language: Language, source: SourceFile, function: Function, options: Options
    ) -> "_Bench":
        assert isinstance(function, UserMethod)
        for entry in self._named:
            if not os.path.exists(entry):
                raise InputError(f"--classpath: {entry} does not exist")
        unit, logical = function.unit, options.conditions == "logical"
        probes = Probes(next(self._numbers), function, sides=True, skips=logical)
        try:
            blind = self._build(source, probes, unit)
            self._jvm.open([str(self._classes), *self._libraries, *self._resources(unit)])
        except Gone as gone:
            raise InputError(f"--run: the JVM failed: {gone}", str(source.path)) from None
        decoder = Decoder(probes, blind, JavaReader(function))
        if self._sources is None or self._sources.unit is not unit:
            folders = [*map(Path, (*self._libraries, *self._resources(unit)))]
            self._sources = Sources(unit, folders, self._jvm.home)
        return _Bench(self, language, probes, function, decoder)

    @staticmethod
    def _resources(unit: CompilationUnit) -> list[str]:
        return [str(unit.root), str(unit.root.with_name("resources"))] if unit.root.name else []

    def _write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, self._encoding or "utf-8", "replace", newline="\n")

    def _build(self, source: SourceFile, probes: Probes, unit: CompilationUnit) -> list[str]:
        """Compile the instrumented file and all that it needs. Gives the blind sites."""
        edits, blind = instrument(probes)
        text = edited(source.text, {probes.id: edits}, "covanalyze.Probe")
        function, path = probes.function, str(source.path)
        public = [name for name, cls in unit.classes.items() if "public" in cls.modifiers]
        name = public[0] if public else source.path.stem
        if snippet := as_classes(text, source.path):
            classes = [re.sub(r"^(static|public|private| )+", "", each) for each in snippet[1]]
            text, name = "\n".join([*snippet[0], *classes]), unit.classes[""].simple
        folder = self._copies.joinpath(*unit.package.split("."))
        if unit.package and unit.root == unit.folder:  # the compiler would not look there
            for neighbour in unit.neighbours():
                if not (folder / neighbour.path.name).exists():
                    self._write(folder / neighbour.path.name, neighbour.text)
        copy = folder / f"{name}.java"
        self._write(copy, text)
        self._roots = unit.roots
        errors = self._compile_sources(copy, function)
        if errors:
            self._write(copy, source.text)
            first = errors[0]
            file = path if first.file == str(copy) else first.file or path
            problem = f"--run cannot compile {function.name}: {first.summary}. {CLASSPATH_ADVICE}"
            raise InputError(problem, file, first.line if first.line > 0 else None)
        return blind

    def _options(self) -> list[str]:
        classpath = [str(self._classes), str(self._jvm.runner), *self._libraries]
        sourcepath = os.pathsep.join(map(str, [self._copies, *self._roots]))
        return [
            "-d",
            str(self._classes),
            "-cp",
            os.pathsep.join(classpath),
            "-sourcepath",
            sourcepath,
        ]

    def _compile_sources(self, copy: Path, function: Function) -> list[Diagnostic]:
        """Whatever does not compile is given up, unless it is the function itself."""
        lines = range(function.span.line, function.span.end_line + 1)
        errors: list[Diagnostic] = []
        for _ in range(_REPAIR_ROUNDS):
            errors = self._jvm.compile(self._options(), [copy])
            changed = self._repair_all(errors)
            own = [each for each in errors if each.file == str(copy) and each.line in lines]
            if own and "covanalyze.Probe.enter(" not in copy.read_text(self._encoding or "utf-8"):
                return own
            if not changed:
                break
        return errors

    def _repair(self, file: Path, errors: list[Diagnostic]) -> bool:
        """The compiler's positions count what `read_text` leaves out, such as carriage returns. So
        a file of the user's is first only copied, unless it has none of those."""
        root = next(
            (each for each in [self._copies, *self._roots] if file.is_relative_to(each)), None
        )
        if root is None:
            return False
        text = read_text(file, self._encoding)
        if root != self._copies and text.encode(self._encoding or "utf-8") != file.read_bytes():
            self._write(self._copies / file.relative_to(root), text)
            return True
        mended = repaired(text, [each.position for each in errors])
        self._write(self._copies / file.relative_to(root), mended)
        return mended != text

    def compile_rows(
        self, package: str, rows: Sequence[tuple[Script, str | None]]
    ) -> list[str | FailedRun]:
        """The class for each script and reference."""
        names = [f"Row${next(self._numbers)}" for _ in rows]
        files = [self._rows / f"{name}.java" for name in names]
        for file, name, (script, reference) in zip(files, names, rows, strict=True):
            self._write(file, row_class(package, name, script, reference))
        failed = {
            file: f"no test can set it up: {script.skipped}"
            for file, (script, _) in zip(files, rows, strict=True)
            if isinstance(script, JavaScript) and script.blocked
        }
        while left := [file for file in files if file not in failed]:
            try:
                errors = self._jvm.compile(self._options(), left)
            except Gone as gone:
                errors = [Diagnostic("", 0, 0, str(gone))]
            if not errors:
                break
            blamed = {Path(each.file): each for each in reversed(errors) if Path(each.file) in left}
            if blamed or not self._repair_all(errors):
                blamed = blamed or dict.fromkeys(left, errors[0])
                failed |= {
                    file: f"the row does not compile: {error.summary}. {CLASSPATH_ADVICE}"
                    for file, error in blamed.items()
                }
        return [
            FailedRun(failed[file]) if file in failed else f"{package}.{name}".lstrip(".")
            for file, name in zip(files, names, strict=True)
        ]

    def _repair_all(self, errors: list[Diagnostic]) -> bool:
        files = dict.fromkeys(each.file for each in errors if each.file)
        changed = [
            self._repair(Path(file), [each for each in errors if each.file == file])
            for file in files
        ]
        return any(changed)

    def run(self, row: str, function: int, mode: Mode, values: Sequence[str]) -> dict[str, Any]:
        seconds = replies.GUESS_SECONDS if mode == "guess" else replies.ROW_SECONDS
        words = [word(row), word(function), word(mode), word(seconds), *values]
        try:
            reply = self._jvm.ask("run", words, replies.wall_seconds(seconds))
        except Gone as gone:
            return {"lost": str(gone).partition(": ")[0], "slow": True}
        assert self._sources is not None
        if objection := self._sources.objection(reply):
            return {key: reply[key] for key in reply.keys() & {"slow"}} | {"lost": objection}
        if volatile := self._sources.volatile(reply):
            reply["volatile"] = volatile
        if re.search("LinkageError|NoClassDefFound|ClassNotFound", reply.get("lost", "")):
            reply["lost"] += f". {CLASSPATH_ADVICE}"
        return reply


class _Bench:
    def __init__(
        self,
        runtime: JavaRuntime,
        language: Language,
        probes: Probes,
        method: UserMethod,
        decoder: Decoder,
    ) -> None:
        self._runtime = runtime
        self._language = language
        self._probes = probes
        self._method = method
        self._package = method.unit.package
        self._fenced = False
        self._decoder = decoder
        self._shapes: dict[Inputs, str | FailedRun] = {}

    def _run(
        self, row: str | FailedRun, mode: Mode, values: Sequence[str] = ()
    ) -> Observation | FailedRun:
        if isinstance(row, FailedRun):
            return row
        reply = self._runtime.run(row, self._probes.id, mode, values)
        self._fenced = reply.get("fenced", False)
        return replies.observation(reply, self._decoder, fresh=mode == "fresh")

    def library_stubs(self, inputs: Inputs) -> Sequence[str]:
        return ()

    def attempt(self, inputs: Inputs) -> Observation | FailedRun:
        shape, values = split(inputs)
        if shape not in self._shapes:
            if len(self._shapes) >= _MOST_SHAPES:
                return FailedRun("too many rows needed compiling")
            script = scripts.write(self._method, shape, Outcome("unknown"), None)
            self._shapes[shape] = self._runtime.compile_rows(self._package, [(script, None)])[0]
        return self._run(self._shapes[shape], "guess", values)

    def confirm(
        self, rows: Sequence[tuple[Inputs, Outcome]]
    ) -> list[list[Observation | FailedRun]]:
        language, method = self._language, self._method
        written = [
            (
                scripts.write(method, inputs, outcome, None),
                language.unparse(value)
                if (value := outcome.value) and replies.needs_reference(value)
                else None,
            )
            for inputs, outcome in rows
        ]
        classes = self._runtime.compile_rows(self._package, written)
        found = []
        for (inputs, _), row in zip(rows, classes, strict=True):
            found.append([seen := self._run(row, "fresh")])
            if isinstance(seen, Observation) and self._fenced and not seen.volatile:
                method.analysis(safety.ContainedRows).rows.add(inputs)
        ran = [at for at, runs in enumerate(found) if isinstance(runs[0], Observation)]
        unknown = [at for at in ran if rows[at][1].kind == "unknown"]
        for at in unknown:
            first, polluted = found[at][0], safety.Footprint(method, rows[at][0]).polluted_field
            if polluted and isinstance(first, Observation) and not first.volatile:
                found[at][0] = replace(
                    first, volatile=f"{polluted}, which an initializer may change"
                )
            found[at].append(self._run(classes[at], "fresh"))
        for at in ran if unknown else ():
            self._run(classes[at], "guess")
        for at in unknown:
            found[at].append(self._run(classes[at], "used"))
        return found
