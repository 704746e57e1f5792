"""The folders in which Maven and Gradle keep what they have downloaded."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from covanalyze.languages.java.source.builds.common import versions
from covanalyze.languages.java.source.builds.common.artifacts import Dependency

# A deployed snapshot has this in place of `SNAPSHOT`: the date, the time and a serial number.
_TIMESTAMP = r"\d{8}\.\d{6}-\d+"


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


class Stores:
    """Gradle's caches, looked at first, and a local Maven repository."""

    def __init__(self, repository: Path, gradle_caches: Sequence[Path] = ()) -> None:
        self._repository = repository
        self._caches = gradle_caches

    def file(self, of: Dependency, extension: str) -> Path | None:
        """Only a jar has a classifier: all the jars of one version share its POM."""
        ending = (
            f"-{of.classifier}.jar" if of.classifier and extension == "jar" else f".{extension}"
        )
        if found := self.named(of, f"{of.artifact}-{of.version}{ending}"):
            return found
        if not of.version.endswith("-SNAPSHOT"):
            return None
        start = f"{of.artifact}-{of.version.removesuffix('SNAPSHOT')}"
        deployed = re.compile(re.escape(start) + _TIMESTAMP + re.escape(ending))
        names = (name for folder in self._folders(of) for name in _names_in(folder))
        latest = max(filter(deployed.fullmatch, names), default=None)
        return self.named(of, latest) if latest else None

    def named(self, of: Dependency, name: str) -> Path | None:
        paths = (os.path.join(folder, name) for folder in self._folders(of))
        return next(map(Path, filter(os.path.isfile, paths)), None)

    def highest(self, of: Dependency, *ranges: str) -> str:
        """Of the versions that are here. One with a jar outranks one with only a POM."""
        cached = (os.path.join(cache, of.group, of.artifact) for cache in self._caches)
        homes = [*cached, self._home(of)]
        here = [of._replace(version=name) for home in homes for name in _names_in(home)]
        for extension in ("jar", "pom"):
            usable = (each.version for each in here if self.file(each, extension))
            if best := versions.highest(usable, *ranges):
                return best
        return ""

    def _home(self, of: Dependency) -> str:
        return os.path.join(self._repository, *of.group.split("."), of.artifact)

    def _folders(self, of: Dependency) -> list[str]:
        """Gradle gives each file a folder of its own, named by its checksum."""
        version = re.sub(f"{_TIMESTAMP}$", "SNAPSHOT", of.version)
        cached = (os.path.join(cache, of.group, of.artifact, version) for cache in self._caches)
        found = [os.path.join(folder, name) for folder in cached for name in _names_in(folder)]
        return [*found, os.path.join(self._home(of), version)]
