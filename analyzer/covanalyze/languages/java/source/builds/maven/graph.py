"""A module's dependencies and theirs. Of two versions of a library, the nearer one wins."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from covanalyze.languages.java.source.builds.common import versions
from covanalyze.languages.java.source.builds.common.artifacts import Dependency, Name
from covanalyze.languages.java.source.builds.maven.effective import Model, Models

# The types that are jars on the class path, each with the classifier that it implies.
_JARS = {
    "jar": "",
    "bundle": "",
    "ejb": "",
    "maven-plugin": "",
    "ejb-client": "client",
    "test-jar": "tests",
}
# These hold their dependencies within themselves.
_SELF_CONTAINED = ("war", "ear", "rar", "par")
_MOST_RELOCATIONS = 5


@dataclass
class Node:
    """`model` is None if there is no POM to read. `excluded` holds for everything below."""

    dependency: Dependency
    model: Model | None
    excluded: frozenset[Name]
    children: list["Node"] = field(default_factory=list)


class Graph:
    """Every scope of the module itself counts, as on the class path of its tests."""

    def __init__(self, root: Model, models: Models) -> None:
        self._root = root
        self._models = models
        # A range is a hard requirement: it outranks a nearer version that lies outside it.
        self._ranges: dict[Name, set[str]] = {}

    def nodes(self) -> list[Node]:
        """In the order of Maven's class path."""
        while True:
            known = sum(map(len, self._ranges.values()))
            top = self._tree()
            if known == sum(map(len, self._ranges.values())):
                break
        found, waiting = [], top.children[::-1]
        while waiting:
            found.append(waiting.pop())
            waiting += reversed(found[-1].children)
        return found

    def jar(self, of: Dependency) -> Path | None:
        """None for a type that is no jar, and for a jar that is missing, which is noted."""
        if of.type != "jar":
            return None
        if of.scope == "system":
            path = self._root.pom.path.parent / of.system_path.replace("\\", "/")
            found = path if os.path.isfile(path) else None
        else:
            found = self._models.stores.file(of, "jar")
        if found is None:
            self._models.gaps.missing.append(of.label)
        return found

    def _tree(self) -> Node:
        top = Node(self._root.pom.identity, self._root, frozenset())
        taken, waiting = {top.dependency.key}, deque([top])
        while waiting:
            node = waiting.popleft()
            listed = self._root.dependencies if node is top else self._wanted_by(node)
            for wanted in map(_as_jar, listed):
                if versions.is_range(wanted.version):
                    self._ranges.setdefault(wanted.name, set()).add(wanted.version)
                if wanted.key in taken:
                    continue
                chosen, model = self._located(wanted)
                if chosen.key not in taken and not chosen.is_among(node.excluded):
                    taken.add(chosen.key)
                    node.children.append(Node(chosen, model, node.excluded | chosen.exclusions))
            waiting += node.children
        return top

    def _wanted_by(self, node: Node) -> list[Dependency]:
        if node.model is None or node.dependency.type in _SELF_CONTAINED:
            return []
        kept = (each for each in node.model.passed_on if not each.is_among(node.excluded))
        return [self._as_managed(each) for each in kept]

    def _as_managed(self, indirect: Dependency) -> Dependency:
        """The module's own management overrules what its libraries ask for."""
        managed = self._root.managed.get(indirect.key, indirect)
        return indirect._replace(
            version=managed.version or indirect.version,
            scope=managed.scope or indirect.scope,
            exclusions=managed.exclusions | indirect.exclusions,
            system_path=managed.system_path or indirect.system_path,
        )

    def _located(self, wanted: Dependency) -> tuple[Dependency, Model | None]:
        if wanted.scope == "system":
            return wanted, None
        if module := self._models.module(wanted):
            return wanted, module
        ranges = self._ranges.get(wanted.name, ())
        is_outside = not all(versions.allows(each, wanted.version) for each in ranges)
        if is_outside or versions.is_range(wanted.version):
            version = self._models.stores.highest(wanted, *ranges)
            wanted = wanted._replace(version=version or wanted.version)
        model = self._models.named(wanted)
        for _ in range(_MOST_RELOCATIONS):
            if model is None or (moved := model.relocated(wanted)) == wanted:
                break
            wanted = moved if moved.name == wanted.name else self._as_managed(moved)
            model = self._models.named(wanted)
        return wanted, model


def _as_jar(declared: Dependency) -> Dependency:
    if declared.type not in _JARS:
        return declared
    return declared._replace(type="jar", classifier=declared.classifier or _JARS[declared.type])
