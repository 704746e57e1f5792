"""Text searches over all of a project's files, which is much quicker than parsing them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from covanalyze.base import clock, digests
from covanalyze.base.gitignore import repository_of

DECLARATION = re.compile(r"\b(?:class|interface|enum|record)\s+([\w$]+)\s*(?:[<({/]|\w+\s)")
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "build.xml")
# These languages can assign a private field of a Java class with no reflection in sight.
_OTHER_LANGUAGES = (".groovy", ".kt", ".kts", ".scala", ".clj")
_QUOTED_NAME = re.compile(r'"([\w$]+)"')
_UNNAMED_FIELDS = re.compile(
    r"\b(getDeclaredFields|getAllFields\w*|doWith(Local)?Fields)\b"
    r'|\bgetDeclaredField\s*\((?!\s*"[\w$]+"\s*\))'
)
_STORE = re.compile(r"\.\s*(set|put|write)\w*\s*\(")


class _Reflection(NamedTuple):
    """The names by which code may look fields up. With `any_name`, it may find any field."""

    names: frozenset[str]
    any_name: bool


class Index:
    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding or "utf-8"
        self.texts_in = cache(self._texts_in)
        self.texts_under = cache(self._texts_under)
        self._declarations = cache(self._declarations_in)
        self.headers_in = cache(self._headers_in)
        self._folders = cache(_folders_under)
        self._reflection = cache(self._reflection_under)

    def _text(self, path: Path) -> str | None:
        try:
            return path.read_bytes().decode(self._encoding, "replace") if path.is_file() else ""
        except OSError:
            return None

    @clock.stopped()
    def _texts_in(self, folder: Path) -> Mapping[Path, str]:
        return {path: self._text(path) or "" for path in sorted(folder.glob("*.java"))}

    @clock.stopped()
    def _declarations_in(self, folder: Path) -> Mapping[str, Sequence[Path]]:
        found: dict[str, list[Path]] = {}
        for path, text in self.texts_in(folder).items():
            for name in set(DECLARATION.findall(text)):
                found.setdefault(name, []).append(path)
        return found

    def _headers_in(self, folder: Path) -> Sequence["ClassHeader"]:
        """The classes in the folder that extend or implement something."""
        return [it for pair in self.texts_in(folder).items() for it in _headers(*pair)]

    def declaring(self, name: str, folder: Path) -> Sequence[Path]:
        """The files in the folder that seem to declare a class of this name."""
        return self._declarations(folder).get(name, ())

    def files_named(self, name: str, roots: Sequence[Path]) -> list[Path]:
        folders = (each for root in roots for each in self._folders(root))
        return [path for folder in folders if (path := folder / name) in self.texts_in(folder)]

    def naming(self, words: Sequence[str], roots: Sequence[Path]) -> Iterator[Path]:
        """The files under these folders that hold all the words."""
        for folder in (each for root in roots for each in self._folders(root)):
            texts = self.texts_in(folder).items()
            yield from (path for path, text in texts if all(word in text for word in words))

    @clock.stopped()
    def _texts_under(self, project: Path) -> Mapping[Path, str] | None:
        """Of every Java file. None if one cannot be read."""
        unreadable: list[OSError] = []
        paths = (path for path in _sources(project, unreadable) if path.suffix == ".java")
        texts = {path: self._text(path) for path in paths}
        found = {path: text for path, text in texts.items() if text is not None}
        return None if unreadable or len(found) < len(texts) else found

    def may_reflect_on(self, name: str, source_root: Path) -> bool:
        """Whether any code of the project, its tests and tools included, may find a field of this
        name by reflection, a handle or a field updater."""
        found = self._reflection(project_of(source_root))
        return found.any_name or name in found.names

    @clock.stopped()
    def _reflection_under(self, project: Path) -> _Reflection:
        names: set[str] = set()
        unreadable: list[OSError] = []
        for path in _sources(project, unreadable):
            text = self._text(path)
            if text is None:
                return _Reflection(frozenset(), True)
            if digests.is_generated(text.encode(self._encoding, "replace")):
                continue
            if _UNNAMED_FIELDS.search(text) and _STORE.search(text):
                return _Reflection(frozenset(), True)
            java = path.suffix == ".java"
            names.update(_QUOTED_NAME.findall(text) if java else re.findall(r"[\w$]+", text))
        return _Reflection(frozenset(names), bool(unreadable))


@clock.stopped()
def _folders_under(root: Path) -> list[Path]:
    return sorted({each.parent for each in root.rglob("*.java")})


def _sources(project: Path, errors: list[OSError]) -> Iterator[Path]:
    for folder, inner, names in os.walk(project, onerror=errors.append):
        inner[:] = [name for name in inner if name not in (".git", "node_modules")]
        wanted = (name for name in names if name.endswith((".java", *_OTHER_LANGUAGES)))
        yield from (Path(folder, name) for name in wanted)


def project_of(source_root: Path) -> Path:
    """The repository, or else the outermost build, or else what holds `src`."""
    above = (source_root, *source_root.parents)
    builds = [it for it in above if any(os.path.exists(it / name) for name in _BUILD_FILES)]
    around = [it.parent for it in above[:3] if it.name == "src"]
    return repository_of(source_root) or (builds[::-1] or around or [source_root])[0]


_HEADER = re.compile(
    r"\n[ \t]*+((?:[a-z-]++ )*?)(class|interface|enum|record) (\w+)([^{;]{0,600})\{"
)
_PARENTS = re.compile(r"(?:extends|implements)\s.*", re.DOTALL)


class ClassHeader(NamedTuple):
    """A class declaration, as a quick look at the text shows it."""

    name: str
    public: bool
    concrete: bool
    parents: frozenset[str]
    path: Path
    size: int


def _headers(path: Path, text: str) -> Iterator[ClassHeader]:
    for found in _HEADER.finditer(f"\n{text}"):
        parents = _PARENTS.search(re.sub(r"<[^<>]*(?:<[^<>]*>[^<>]*)*>", "", found[4]))
        if parents:
            concrete = "abstract" not in found[1] and found[2] != "interface"
            yield ClassHeader(
                found[3],
                "public" in found[1],
                concrete,
                frozenset(re.findall(r"\w+", parents[0])),
                path,
                len(text),
            )
