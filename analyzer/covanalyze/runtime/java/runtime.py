"""Running rows on the JVM. A file is instrumented and compiled once, for all its methods."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from covanalyze.base import clock
from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function, Unsupported
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.source.dependencies import dependencies_of
from covanalyze.languages.language import Language, SourceFile
from covanalyze.runtime.common.child import Gone
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.java.bench import Bench
from covanalyze.runtime.java.build import Build
from covanalyze.runtime.java.jvm import Diagnostic, Jvm
from covanalyze.runtime.java.libraries import Libraries
from covanalyze.runtime.java.probes import Edit, edited, instrument
from covanalyze.runtime.java.running import RowRunner
from covanalyze.runtime.java.sources import Sources
from covanalyze.runtime.java.values import JavaReader
from covanalyze.suite.confirm.observed import CLASSPATH_ADVICE

_PROBE = "covanalyze.Probe"


class _Instrumented(NamedTuple):
    probes: Probes
    edits: list[Edit]
    blind: list[str]


def _libraries(unit: CompilationUnit) -> Libraries:
    program = unit.program
    class_path = program.dependencies.class_path
    if not class_path and (inherited := os.environ.get("CLASSPATH")):
        settings = replace(program.settings, classpath=inherited)
        class_path = dependencies_of(unit.root, settings).class_path
    return Libraries(class_path, [unit.root.parent.parent / "test/resources"])


def _is_in(function: Function, error: Diagnostic) -> bool:
    return function.span.line <= error.line <= function.span.end_line


class _File:
    """One source file, with the JVM that runs its rows."""

    def __init__(self, folder: Path, source: SourceFile, unit: CompilationUnit, skips: bool):
        self.source = source
        self.skips = skips
        libraries, encoding = _libraries(unit), unit.program.settings.encoding
        resources = [unit.root, unit.root.with_name("resources")] if unit.root.name else []
        class_path = [*libraries.class_path, *(each.absolute() for each in resources)]
        self.jvm = Jvm(folder, encoding, class_path, libraries)
        self._build = build = Build(folder, self.jvm, unit, libraries, encoding)
        sources = Sources(unit, class_path, self.jvm.home, build)
        self.runner = RowRunner(self.jvm, build, sources, libraries, unit.package)
        self._absent = [each for each in libraries.class_path if not each.exists()]
        self._methods: dict[Function, _Instrumented] = {}
        # Why the whole file cannot be run, and why single methods cannot.
        self._problem: InputError | None = None
        self._errors: dict[Function, Diagnostic] = {}

    def compile(self) -> None:
        written = [each for each in self.source.functions if not each.generated]
        for number, function in enumerate(written):
            with suppress(Unsupported):
                probes = Probes(number, function, sides=True, skips=self.skips)
                self._methods[function] = _Instrumented(probes, *instrument(probes))
        try:
            errors = self._compile()
            # Probes can make a method too large. It is kept without them, for others to call.
            if too_large := [each for each in self._build.given_up if ".limit." in each.code]:
                self._give_up(too_large)
                errors = self._compile()
        except Gone as gone:
            self._problem = InputError(f"--run: the JVM failed: {gone}", str(self.source.path))
        except InputError as error:
            self._problem = error
        else:
            self._problem = self._cannot_compile("this file", errors[0]) if errors else None

    def _compile(self) -> list[Diagnostic]:
        kept = [it for function, it in self._methods.items() if function not in self._errors]
        edits = {each.probes.id: each.edits for each in kept}
        return self._build.compile_unit(edited(self.source.text, edits, _PROBE))

    def _give_up(self, errors: list[Diagnostic]) -> None:
        for function in self._methods:
            if own := [each for each in errors if _is_in(function, each)]:
                self._errors[function] = own[0]

    def _cannot_compile(self, what: str, error: Diagnostic) -> InputError:
        if problem := self._build.lombok_problem:
            return InputError(f"--run needs Lombok, and {problem}", str(self.source.path))
        advice = f"{self._absent[0]} does not exist" if self._absent else CLASSPATH_ADVICE
        message = f"--run cannot compile {what}: {error.summary}. {advice}"
        file = self._build.original(error.file)
        return InputError(message, file, error.line if error.line > 0 else None)

    def instrumented(self, function: Function) -> _Instrumented:
        """Raises `InputError` if the method has not come through the compiler with its probes."""
        if self._problem:
            raise self._problem
        method, given_up = self._methods[function], self._build.given_up
        if function in self._errors:
            raise self._cannot_compile(function.name, self._errors[function])
        if given_up and f"{_PROBE}.enter({method.probes.id}," not in self._build.text:
            own = next((each for each in given_up if _is_in(function, each)), None)
            raise self._cannot_compile(function.name if own else "this class", own or given_up[0])
        return method


class JavaRuntime:
    def __init__(self, folder: Path) -> None:
        self._folders = (folder / str(number) for number in count())
        self._file: _File | None = None

    def close(self) -> None:
        if self._file:
            self._file.jvm.close()

    @clock.stopped()
    def load(
        self, language: Language, source: SourceFile, function: Function, options: Options
    ) -> Bench:
        assert isinstance(function, UserMethod)
        file, skips = self._file, options.conditions == "logical"
        if file is None or file.source is not source or file.skips != skips:
            self.close()
            file = self._file = _File(next(self._folders), source, function.unit, skips)
            file.compile()
        probes, _, blind = file.instrumented(function)
        decoder = Decoder(probes, blind, JavaReader(function))
        return Bench(file.runner, language, function, probes.id, decoder)
