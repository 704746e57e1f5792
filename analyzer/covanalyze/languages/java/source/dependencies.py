"""What a source root is compiled against: other source roots, and the class path."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings


@dataclass(frozen=True)
class Dependencies:
    """`source_roots` start with the root itself. `class_path` has jars and folders of classes."""

    source_roots: Sequence[Path]
    class_path: Sequence[Path] = ()
    notices: Sequence[Notice] = ()


def _entries(classpath: str) -> list[Path]:
    """As `java -cp` reads them: `lib/*` is every jar there."""
    found: list[Path] = []
    for entry in map(Path, filter(None, classpath.split(os.pathsep))):
        jars = [each for each in entry.parent.glob("*") if each.suffix.lower() == ".jar"]
        found += sorted(jars) if entry.name == "*" else [entry]
    return [each.absolute() for each in found]


def _source_roots(root: Path) -> list[Path]:
    found = [root]
    if root.parts[-3::2] == ("src", "java"):
        module = root.parents[2]
        found.append(module / "src/main/java")
        builds = ("pom.xml", "settings.gradle", "settings.gradle.kts")
        if any((module.parent / name).is_file() for name in builds):
            found += sorted(module.parent.glob("*/src/main/java"))
    return list(dict.fromkeys(found))


def dependencies_of(root: Path, settings: Settings) -> Dependencies:
    return Dependencies(_source_roots(root), _entries(settings.classpath or ""))
