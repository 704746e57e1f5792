"""What the scripts have declared about one project of a Gradle build."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from covanalyze.languages.java.source.builds.common.artifacts import Dependency, Name

SPRING_BOOT = "org.springframework.boot"


class Library(NamedTuple):
    """A platform has no jar: it states versions. A forced version outranks any higher one."""

    dependency: Dependency
    is_platform: bool = False
    is_forced: bool = False


class Sibling(NamedTuple):
    """Another project of the build, by a path such as `:core:domain`."""

    path: str
    exclusions: frozenset[Name] = frozenset()


Requirement: TypeAlias = Library | Sibling | Path
# What an expression gives. None is anything that only running the script would show.
Value: TypeAlias = "str | Requirement | list[Value] | dict[str, Value] | None"


@dataclass
class Project:
    path: str
    folder: Path
    variables: dict[str, Value]
    plugins: set[str] = field(default_factory=set)
    # All that its code and tests need, and the part that a project which uses it gets too.
    requirements: list[Requirement] = field(default_factory=list)
    passed_on: list[Requirement] = field(default_factory=list)
    constraints: list[Library] = field(default_factory=list)
    exclusions: set[Name] = field(default_factory=set)
    # What Spring's dependency-management plugin is given: BOMs, and single versions.
    boms: list[Dependency] = field(default_factory=list)
    managed: dict[Name, str] = field(default_factory=dict)
    # By source set, relative to the project's folder unless absolute.
    sources: dict[str, list[Path]] = field(
        default_factory=lambda: {"main": [Path("src/main/java")], "test": [Path("src/test/java")]}
    )
    # The file and line of each dependency that could not be read.
    computed: list[tuple[Path, int]] = field(default_factory=list)

    @property
    def spring_boot_bom(self) -> Dependency:
        """That of the Spring Boot plugin. With no version in sight, the latest that is here."""
        version = self.variables.get(version_of(SPRING_BOOT)) or "+"
        return Dependency(SPRING_BOOT, "spring-boot-dependencies", str(version))


def version_of(plugin: str) -> str:
    """The variable for a plugin's version: subprojects inherit it, and no script names it."""
    return f"version of {plugin}"


def coordinates(written: str) -> Library | None:
    """`group:name:version:classifier@extension`, of which the first two are needed."""
    body, at, extension = written.partition("@")
    parts = body.strip().split(":")
    if not 2 <= len(parts) <= 4 or not all(parts[:2]):
        return None
    group, artifact, version, classifier = [*parts, "", ""][:4]
    # An extension asks for that file alone, without its dependencies.
    alone = frozenset([("*", "*")] if at else [])
    wanted = Dependency(group, artifact, version.partition("!!")[0], classifier, extension or "jar")
    return Library(wanted._replace(exclusions=alone), is_forced="!!" in version)
