"""A dependency on a published library."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

# A group and an artifact. In an exclusion, either may be `*`.
Name: TypeAlias = tuple[str, str]


class Dependency(NamedTuple):
    """What a build file does not state is empty. `version` may be a range."""

    group: str
    artifact: str
    version: str = ""
    classifier: str = ""
    type: str = "jar"
    scope: str = ""
    optional: bool = False
    exclusions: frozenset[Name] = frozenset()
    system_path: str = ""

    @property
    def name(self) -> Name:
        return self.group, self.artifact

    @property
    def key(self) -> tuple[str, str, str, str]:
        """Two dependencies with one key differ at most in version, and only one is kept."""
        return self.group, self.artifact, self.type, self.classifier

    @property
    def label(self) -> str:
        return ":".join(filter(None, (self.group, self.artifact, self.version, self.classifier)))

    def is_among(self, exclusions: Iterable[Name]) -> bool:
        return any(
            group in ("*", self.group) and artifact in ("*", self.artifact)
            for group, artifact in exclusions
        )
