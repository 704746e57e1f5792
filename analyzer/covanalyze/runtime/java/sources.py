"""Whether what a row did on the JVM may be reported, given the classes and files that it drew on.

`harness/Sources.java` lists those in each reply.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.source.index import DECLARATION
from covanalyze.runtime.java.build import Build
from covanalyze.suite.confirm.observed import CLASSPATH_ADVICE

_PRIVATE = "it may use a value from a git-ignored file"


class Sources:
    """For the rows of `unit`, which have `folders` on their class path and work in `home`."""

    def __init__(
        self, unit: CompilationUnit, folders: Sequence[Path], home: Path, build: Build
    ) -> None:
        self._build = build
        self.unit = unit
        self._folders = [folder for folder in folders if folder.is_dir()]
        self._home = home
        self._of_class = cache(self._objection_to_class)
        self._is_private = cache(self._is_private_file)

    def objection(self, reply: Mapping[str, Any]) -> str | None:
        """Why nothing of this run may be used, not even its route."""
        paths = [folder / name for name in reply["resources"] for folder in self._folders]
        paths += [self._home / name for name in reply["files"]]
        if any(map(self._is_private, paths)):
            return _PRIVATE
        return next(filter(None, map(self._of_class, reply["classes"])), None)

    def volatile(self, reply: Mapping[str, Any]) -> str | None:
        """What the result depends on that a test would find otherwise."""
        if reply["settings"]:
            return "the environment"
        local = ((self._home / name).is_relative_to(self._home) for name in reply["files"])
        return "a file" if any(local) else None

    def _is_private_file(self, path: Path) -> bool:
        scratch = path.is_relative_to(self._home.parent)
        return not scratch and path.is_file() and self.unit.project.is_private(path)

    def _objection_to_class(self, binary_name: str) -> str | None:
        name = binary_name.partition("$")[0]
        package, _, simple = name.rpartition(".")
        cls = self.unit.program.find_class(name, self.unit)
        if cls is None and package == self.unit.package and (found := self.unit.find_type(simple)):
            cls = found.cls
        if simple in self._carriers and not isinstance(cls, UserClass):
            return _PRIVATE
        if not isinstance(cls, UserClass):
            return None
        if cls.unit.private or _mentions(cls.unit.text, self._carriers):
            return _PRIVATE
        is_distorted = cls.unit.path.resolve() in self._build.distorted
        if (problem := self._build.lombok_problem) and (
            is_distorted or cls.lombok.changes_behaviour
        ):
            return f"the row needs Lombok, and {problem}. {CLASSPATH_ADVICE}"
        if is_distorted:
            return f"what Lombok adds to {cls.unit.path.name} does not compile. {CLASSPATH_ADVICE}"
        return None

    @cached_property
    def _carriers(self) -> set[str]:
        """The git-ignored classes, and those that may pass their constants on. The compiler copies
        a constant into the classes that use it, so its own class need never be loaded."""
        project = self.unit.project
        paths = [path for root in self.unit.roots for path in root.rglob("*.java")]
        found: set[str] = set()
        new = {path for path in paths if project.is_private(path)}
        texts = {path: project.index.texts_in(path.parent)[path] for path in paths if new}
        while new:
            found.update(name for path in new for name in DECLARATION.findall(texts.pop(path)))
            new = {path for path, text in texts.items() if _passes_on(text, found)}
        return found


def _mentions(text: str, names: set[str]) -> bool:
    return bool(names) and not names.isdisjoint(re.findall(r"[\w$]+", text))


def _passes_on(text: str, names: set[str]) -> bool:
    """Whether a field of this file, declared or inherited, may hold a constant of these classes."""
    places = re.findall(
        r"\b(?:import\s+static|extends|implements)\b[^;{]*|(?<![=!<>])=[^=;][^;]*", text
    )
    return _mentions(" ".join(places), names)
