"""Compiling the instrumented file, the sources that it needs, and rows.

The user's files are not changed. Where one has to differ, a copy stands in for it.
"""

import re
import time
from collections.abc import Iterable, Mapping
from itertools import chain
from os import pathsep
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.source.snippets import as_classes
from covanalyze.runtime.common.child import Gone
from covanalyze.runtime.java.jvm import CompilerCrash, Diagnostic, Jvm
from covanalyze.runtime.java.libraries import Libraries
from covanalyze.runtime.java.references import References, uses_lombok
from covanalyze.runtime.java.repair import Repair

_REPAIR_ROUNDS = 20
# No further round starts after this long.
_SECONDS_TO_REPAIR = 180


class Build:
    """Sources go by their path below a source root."""

    def __init__(
        self,
        folder: Path,
        jvm: Jvm,
        unit: CompilationUnit,
        libraries: Libraries,
        encoding: str | None,
    ) -> None:
        self._jvm = jvm
        self._unit = unit
        self._libraries = libraries
        self._encoding = encoding
        self._copies, self._rows = folder / "src", folder / "made"
        self._roots = [self._copies, *(root.absolute() for root in unit.roots)]
        self._built = [each for each in libraries.class_path if each.is_dir()]
        self._references = References(self._roots)
        self._compiled: set[Path] = set()
        # The user's file for each copy that may have another name or place.
        self._originals: dict[Path, Path] = {}
        # Why Lombok is not run, once a source has needed it.
        self.lombok_problem: str | None = None
        # The user's files that a repair has left otherwise than Lombok would make them.
        self.distorted: set[Path] = set()
        # The errors for which a part of the file under test was given up.
        self.given_up: list[Diagnostic] = []
        self._own = Path()
        package = Path(*unit.package.split("."))
        if unit.package and unit.root == unit.folder:  # the compiler would not look there
            for neighbour in unit.neighbours():
                self._copy(package / neighbour.path.name, neighbour.text, neighbour.path)

    def _write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, self._encoding or "utf-8", "replace", newline="\n")

    def _copy(self, name: Path, text: str, original: Path) -> None:
        self._write(self._copies / name, text)
        self._originals.setdefault(name, original.absolute())

    def _file(self, name: Path) -> Path:
        return next(root / name for root in self._roots if (root / name).is_file())

    def _name(self, file: Path) -> Path | None:
        return next((file.relative_to(it) for it in self._roots if file.is_relative_to(it)), None)

    def original(self, file: str) -> str:
        """The user's file, for one that the compiler names."""
        name = self._name(Path(file))
        original = self._originals.get(name, file) if name else file
        return str(self._unit.path if name == self._own or not file else original)

    @property
    def text(self) -> str:
        """What is left of the file under test."""
        return read_text(self._copies / self._own, self._encoding)

    def compile_unit(self, text: str) -> list[Diagnostic]:
        """With `text` for the file under test. Gives the errors that no repair could remove."""
        unit = self._unit
        public = [name for name, cls in unit.classes.items() if "public" in cls.modifiers]
        name = public[0] if public else unit.path.stem
        if snippet := as_classes(text, unit.path):
            classes = [re.sub(r"^(static|public|private| )+", "", each) for each in snippet[1]]
            text, name = "\n".join([*snippet[0], *classes]), unit.classes[""].simple
        self._own = Path(*unit.package.split("."), f"{name}.java")
        self._copy(self._own, text, unit.path)
        self._compiled.discard(self._own)
        self.given_up = []
        return self._compile_sources([self._own])

    def _is_built(self, name: Path) -> bool:
        """Whether the user's own build has left a class that is up to date."""
        classes = (folder / name.with_suffix(".class") for folder in self._built)
        return name not in self._originals and any(
            each.is_file() and each.stat().st_mtime > self._file(name).stat().st_mtime
            for each in classes
        )

    def _needed(self, names: Iterable[Path]) -> dict[Path, str]:
        """The texts of these sources and of all that they lead to, unless they are compiled."""
        found, waiting, seen = {}, list(names), set(self._compiled)
        while waiting:
            name = waiting.pop()
            if name not in seen and not self._is_built(name):
                try:
                    found[name] = read_text(self._file(name), self._encoding)
                    waiting += self._references.named_in(found[name])
                except InputError:
                    pass  # if it is really needed, the compiler says so
            seen.add(name)
        return found

    def _compile_sources(self, names: Iterable[Path]) -> list[Diagnostic]:
        """Whatever does not compile is given up, round by round."""
        needed = self._needed(names)
        lombok = self._lombok() if any(map(uses_lombok, needed.values())) else None
        errors: list[Diagnostic] = []
        deadline = time.monotonic() + _SECONDS_TO_REPAIR
        for _ in range(_REPAIR_ROUNDS if needed else 0):
            files = {self._file(it): self._originals.get(it) or self._file(it) for it in needed}
            try:
                errors = self._jvm.compile(self._options(lombok), files, lombok)
            except CompilerCrash as crash:
                errors = [Diagnostic("", 0, -1, f"the compiler failed: {crash}")]
                if lombok:
                    self.lombok_problem = f"{lombok.name} does not work with this JDK ({crash})"
                    lombok = None
                    continue
            if time.monotonic() > deadline or not self._repair(errors):
                break
        self._compiled.update(() if errors else needed)
        return errors

    def _lombok(self) -> Path | None:
        if self._libraries.lombok is None:
            self.lombok_problem = (
                "its jar is neither on the class path nor in a local Maven or Gradle repository"
            )
        return None if self.lombok_problem else self._libraries.lombok

    def _options(self, lombok: Path | None = None) -> list[str]:
        jvm = self._jvm
        classpath = [jvm.classes, jvm.runner, *self._libraries.class_path, *filter(None, [lombok])]
        paths = (pathsep.join(map(str, each)) for each in (classpath, self._roots))
        return ["-d", str(jvm.classes), "-cp", next(paths), "-sourcepath", next(paths)]

    def _repair(self, errors: list[Diagnostic]) -> bool:
        """Whether anything has changed. One missing import or annotation can make sound code look
        wrong, so code is given up only in a round that finds none of those."""
        by_file: dict[Path, list[Diagnostic]] = {}
        for error in errors:
            by_file.setdefault(Path(error.file), []).append(error)
        repairs = {}
        for file, own in by_file.items():
            if name := self._name(file):
                # The compiler's positions count carriage returns, which `read_text` leaves out.
                text = file.read_bytes().decode(self._encoding or "utf-8", "replace")
                repairs[name] = file, text, Repair(text, [each.position for each in own])
        for mend in (Repair.without_labels, Repair.without_code):
            changed = False
            for name, (file, text, repair) in repairs.items():
                if (mended := mend(repair)) != text:
                    self._copy(name, mended, file)
                    changed = True
                    if uses_lombok(text) and repair.misleads_lombok:
                        self.distorted.add(self._originals[name].resolve())
                    if name == self._own and mend is Repair.without_code:
                        self.given_up += by_file[file]
            if changed:
                return True
        return False

    def compile_rows(self, texts: Mapping[str, str]) -> dict[str, Diagnostic]:
        """`texts` has each class's source by its name. Gives an error for each one that fails."""
        files = {self._rows / f"{name}.java": name for name in texts}
        for file, name in files.items():
            self._write(file, texts[name])
        failed: dict[str, Diagnostic] = {}
        try:
            self._compile_sources(chain(*map(self._references.named_in, texts.values())))
            while left := {file: file for file, name in files.items() if name not in failed}:
                errors = self._jvm.compile(self._options(), left, None)
                if not errors:
                    break
                blamed = {Path(it.file): it for it in reversed(errors) if Path(it.file) in left}
                if blamed or not self._repair(errors):
                    blamed = blamed or dict.fromkeys(left, errors[0])
                    failed |= {files[file]: error for file, error in blamed.items()}
        except (Gone, CompilerCrash) as error:
            return dict.fromkeys(texts, Diagnostic("", 0, -1, f"the compiler failed: {error}"))
        return failed
