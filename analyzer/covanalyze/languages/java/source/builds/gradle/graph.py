"""A project's dependencies and theirs. Of two versions of a library, the higher one wins."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

from covanalyze.languages.java.source.builds.common import versions
from covanalyze.languages.java.source.builds.common.artifacts import Dependency, Name
from covanalyze.languages.java.source.builds.gradle.build import Build
from covanalyze.languages.java.source.builds.gradle.metadata import Metadata, read_metadata
from covanalyze.languages.java.source.builds.gradle.projects import (
    SPRING_BOOT,
    Library,
    Project,
    Requirement,
    Sibling,
)
from covanalyze.languages.java.source.builds.maven.effective import Models

_MOST_ROUNDS = 20
# The plugin adds this library, in a version of its own choosing.
_LOMBOK_PLUGIN, _LOMBOK = "io.freefair.lombok", Dependency("org.projectlombok", "lombok")


class Graph:
    """`projects` start with the root itself."""

    def __init__(self, root: Project, build: Build, models: Models) -> None:
        self._root = root
        self._build = build
        self._models = models
        self._metadata: dict[Library, tuple[Metadata, list[str]]] = {}
        self._managed = self._spring_versions()
        self._chosen: dict[Name, str] = {}
        # A higher version has other dependencies, which may raise further versions.
        for _ in range(_MOST_ROUNDS):
            self._walk()
            before, self._chosen = self._chosen, {it: self._choice(it) for it in self._reached}
            if before == self._chosen:
                break

    def class_path(self) -> list[Path]:
        """What is missing from it is noted."""
        found, missing = [], self._models.gaps.missing
        for each in self._files:
            if os.path.exists(each):
                found.append(each)
            else:
                missing.append(each.name)
        for library in self._libraries:
            metadata, lacking = self._read(library)
            jars = self._jars(library.dependency, metadata)
            found += filter(None, jars)
            missing += [*lacking, *[library.dependency.label] * (None in jars)]
        return found

    def _spring_versions(self) -> dict[Name, str]:
        """What Spring's plugin imposes. A later BOM outranks an earlier, and a variable a BOM's."""
        root = self._root
        has_boot = {SPRING_BOOT, "io.spring.dependency-management"} <= root.plugins
        variables = {name: it for name, it in root.variables.items() if isinstance(it, str)}
        found: dict[Name, str] = {}
        for bom in [*[root.spring_boot_bom] * has_boot, *root.boms]:
            if model := self._models.named(bom, variables):
                found |= {each.name: each.version for each in model.managed.values()}
        direct = (each.dependency for each in root.requirements if isinstance(each, Library))
        found |= root.managed
        # A version that the script states for a managed library is imposed in place of the BOM's.
        return found | {it.name: it.version for it in direct if it.version and it.name in found}

    def _walk(self) -> None:
        """Go through the graph with the versions chosen so far, and note all that is asked for."""
        self.projects = [self._root]
        self._libraries: dict[Library, None] = {}
        self._files: list[Path] = []
        self._reached: set[Name] = set()
        self._asked: dict[Name, set[str]] = defaultdict(set)
        self._forced: dict[Name, str] = {}
        own = list(self._root.requirements)
        if _LOMBOK_PLUGIN in self._root.plugins:
            own.append(Library(_LOMBOK))
        self._constrain(self._root.constraints)
        waiting = deque((each, frozenset(self._root.exclusions)) for each in own)
        # What is excluded below each node: only that which every way to it excludes.
        visited: dict[Requirement, frozenset[Name]] = {}
        while waiting:
            wanted, excluded = waiting.popleft()
            if isinstance(wanted, Path):
                self._files.append(wanted)
                continue
            node: Library | Sibling
            if isinstance(wanted, Sibling):
                node, excluded = Sibling(wanted.path), excluded | wanted.exclusions
            elif wanted.dependency.is_among(excluded):
                continue
            else:
                node, excluded = self._node(wanted), excluded | wanted.dependency.exclusions
            if node not in visited or not visited[node] <= excluded:
                visited[node] = excluded = excluded & visited.get(node, excluded)
                waiting += ((each, excluded) for each in self._enter(node))

    def _node(self, wanted: Library) -> Library:
        """The library in the version that stands for it now."""
        asked = wanted.dependency
        self._reached.add(asked.name)
        self._constrain([wanted._replace(is_forced=wanted.is_forced and not wanted.is_platform)])
        version = self._chosen.get(asked.name) or self._choice(asked.name)
        kind = "jar" if asked.type in ("bundle", "test-jar") else asked.type
        chosen = Dependency(*asked.name, version, asked.classifier, kind)
        return Library(chosen, wanted.is_platform, wanted.is_platform and wanted.is_forced)

    def _enter(self, node: Library | Sibling) -> Iterable[Requirement]:
        if isinstance(node, Library):
            self._libraries[node] = None
            metadata, _ = self._read(node)
            self._constrain(Library(it, is_forced=node.is_forced) for it in metadata.constraints)
            return metadata.requirements
        project = self._build.project(node.path)
        if project is None or project is self._root:
            return ()
        if all(project is not each for each in self.projects):
            self.projects.append(project)
        self._constrain(project.constraints)
        return project.passed_on

    def _constrain(self, libraries: Iterable[Library]) -> None:
        for (group, artifact, version, *_), _, is_forced in libraries:
            if version:
                self._asked[group, artifact].add(version)
                if is_forced:
                    self._forced.setdefault((group, artifact), version)

    def _choice(self, name: Name) -> str:
        """If no version is in sight, as when a plugin supplies it, the highest that is here."""
        imposed = self._managed.get(name) or self._forced.get(name)
        asked = {imposed} if imposed else self._asked[name]
        exact = versions.highest(each for each in asked if not versions.is_range(each))
        ranges = sorted(filter(versions.is_range, asked))
        # An exact version satisfies an interval around it, but `1.+` asks for the latest.
        if exact and all(each[0] in "[(]" and versions.allows(each, exact) for each in ranges):
            return exact
        here = self._models.stores.highest(Dependency(*name), *ranges)
        return versions.highest(filter(None, [exact, here])) or "".join(ranges[:1])

    def _read(self, library: Library) -> tuple[Metadata, list[str]]:
        """With the POMs that it lacks. Those count only if this version is chosen in the end."""
        if library not in self._metadata:
            missing = self._models.gaps.missing
            start = len(missing)
            self._metadata[library] = read_metadata(library, self._models), missing[start:]
            del missing[start:]
        return self._metadata[library]

    def _jars(self, of: Dependency, metadata: Metadata) -> list[Path | None]:
        stores = self._models.stores
        if of.type != "jar":
            return []
        if metadata.files is None:
            return [stores.file(of, "jar")]
        return [
            stores.named(of, name) or stores.named(of, url) or stores.file(of, "jar")
            for name, url in metadata.files
        ]
