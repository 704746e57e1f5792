"""The repository's source files, searched by name. Only those with the name in them are parsed."""

from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.languages.language import Language
from covanalyze.project.changes.copies import rough_text
from covanalyze.project.changes.definitions import Definition, Definitions, Origin
from covanalyze.project.changes.java_definitions import JavaReader
from covanalyze.project.changes.python_definitions import PythonReader
from covanalyze.project.common.syntax import parse

_SEPARATORS = bytes(
    each if each > 127 or chr(each).isalnum() or each in b"_$" else 32 for each in range(256)
)


def read_definitions(language: Language, origin: Origin) -> Definitions:
    """A file that cannot be decoded is read as well as it can be, and counts as garbled."""
    text = None
    with suppress(InputError):
        text = language.text(origin.path)
    usable = (rough_text(origin.path, None) if text is None else text).encode(errors="replace")
    root = parse(usable.decode(), language.name)
    found = Definitions(origin, usable.decode(), text is None or root.has_error)
    (PythonReader if language.name == "python" else JavaReader)(found).read(root)
    return found


def accessors(field: str) -> set[str]:
    """The methods that Lombok may write for a field."""
    stems = {field[:1].upper() + field[1:], field.removeprefix("is")}
    return {f"{verb}{stem}" for verb in ("get", "is", "set", "with") for stem in stems}


class Index:
    """Of the files of one language in the working tree."""

    def __init__(self, language: Language, files: Iterable[Path]) -> None:
        self.language = language
        self._files = sorted(set(files))
        self._definitions: dict[Path, Definitions] = {}

    @cached_property
    def texts(self) -> dict[Path, str]:
        found = {}
        for file in self._files:
            try:
                found[file] = self.language.text(file)
            except InputError:
                found[file] = rough_text(file, None)
        return found

    @cached_property
    def _by_word(self) -> dict[bytes, list[Path]]:
        found: dict[bytes, list[Path]] = {}
        for file, text in self.texts.items():
            for word in set(text.encode(errors="replace").translate(_SEPARATORS).split()):
                found.setdefault(word, []).append(file)
        return found

    def files_with(self, names: Iterable[str]) -> set[Path]:
        return {file for name in names for file in self._by_word.get(name.encode(), ())}

    def is_parsed(self, file: Path) -> bool:
        return file in self._definitions

    def definitions(self, file: Path) -> Definitions:
        if file not in self._definitions:
            origin = Origin(file, file, self.language.name)
            self._definitions[file] = read_definitions(self.language, origin)
        return self._definitions[file]

    def files_in_reach(self, target: Definition, names: Set[str]) -> list[Path]:
        """The files that may use a definition by one of these names, the nearest first."""
        home = target.origin.file
        is_closed = target.origin.language == "java" and target.visibility == "private"
        # Lombok's methods make a private field known, and so does its class's constructor.
        found = self.files_with(names - {target.simple} if target.is_field and is_closed else names)
        if is_closed and not target.is_field and not target.may_override:
            found = set()
        with_home = self.files_with([target.class_name or home.stem])
        with_name = self.files_with([target.used_as])

        def distance(file: Path) -> tuple[object, ...]:
            lacks = file not in with_home, file not in with_name
            return file != home, *lacks, folders_apart(file, home), file

        return sorted(found | ({home} & self.texts.keys()), key=distance)

    def mentioning(self, file: Path, names: Set[str]) -> Iterator[Definition]:
        found = self.definitions(file).all
        return (each for each in found if not each.mentions.names.isdisjoint(names))


def folders_apart(one: Path, other: Path) -> int:
    ours, theirs = one.parts[:-1], other.parts[:-1]
    pairs = enumerate(zip(ours, theirs, strict=False))
    shared = next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
    return len(ours) + len(theirs) - 2 * shared
