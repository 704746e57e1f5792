"""The effective POM: with its parents, its properties and the BOMs that it imports."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common import versions
from covanalyze.languages.java.source.builds.common.artifacts import Dependency, Name
from covanalyze.languages.java.source.builds.common.folders import normal, upwards
from covanalyze.languages.java.source.builds.common.results import Gaps
from covanalyze.languages.java.source.builds.common.stores import Stores
from covanalyze.languages.java.source.builds.maven.configuration import Configuration
from covanalyze.languages.java.source.builds.maven.interpolation import interpolated
from covanalyze.languages.java.source.builds.maven.poms import Pom
from covanalyze.languages.java.source.builds.maven.xml_files import text_at, texts_at


class Model:
    """`lineage` is a POM and its ancestors. `overrides` outrank their properties."""

    def __init__(self, models: "Models", lineage: list[Pom], overrides: Mapping[str, str]) -> None:
        self.lineage = lineage
        self.pom = lineage[0]
        self._models = models
        self._overrides = overrides
        self._filled: dict[str, str] = {}
        self._managed: dict[tuple[str, ...], Dependency] | None = None

    def filled(self, text: str) -> str:
        if "${" not in text:
            return text
        if text not in self._filled:
            self._filled[text] = interpolated(text, self._value)
        return self._filled[text]

    def _value(self, name: str) -> str | None:
        prefix, _, path = name.partition(".")
        if prefix in ("project", "pom") and (found := self._own_value(path)):
            return found
        system = self._models.configuration.system_properties
        for properties in (self._overrides, *(pom.properties for pom in self.lineage), system):
            if name in properties:
                return properties[name]
        return self._own_value(name)

    def _own_value(self, path: str) -> str | None:
        identity, folder = self.pom.identity, self.pom.path.parent
        match path:
            case "groupId":
                return identity.group
            case "version":
                return identity.version
            case "basedir":
                return str(folder)
            case "parent.basedir" if len(self.lineage) > 1:
                return str(self.lineage[1].path.parent)
            case "build.directory":
                return self.inherited("build/directory") or "${project.basedir}/target"
        steps = path.split(".")
        is_path = all(map(str.isidentifier, steps))
        return (is_path and text_at(self.pom.xml, "/".join(steps))) or None

    def inherited(self, path: str) -> str:
        """An element's text in the nearest POM that has it, with no property filled in."""
        sections = (each for pom in self.lineage for each in reversed(pom.sections))
        return next(filter(None, (text_at(each, path) for each in sections)), "")

    def _filled_in(self, declared: Dependency) -> Dependency:
        fill = self.filled
        group, artifact, version, classifier, kind, scope, optional, excluded, path = declared
        if (
            not excluded
            and "${" not in group + artifact + version + classifier + kind + scope + path
        ):
            return declared
        return Dependency(
            *(fill(group), fill(artifact), fill(version), fill(classifier), fill(kind)),
            fill(scope),
            optional,
            excluded and frozenset((fill(one), fill(other)) for one, other in excluded),
            fill(path),
        )

    def _merged(self, listed: Callable[[Pom], Iterable[Dependency]]) -> list[Dependency]:
        found: dict[tuple[str, ...], Dependency] = {}
        for pom in self.lineage:
            for each in map(self._filled_in, listed(pom)):
                found.setdefault(each.key, each)
        return list(found.values())

    @property
    def managed(self) -> Mapping[tuple[str, ...], Dependency]:
        """By key. What the POMs state outranks a BOM, and an earlier BOM a later one."""
        if self._managed is None:
            stated = self._merged(lambda pom: pom.managed)
            # Set before the BOMs are read, in case one of them imports this POM.
            self._managed = {each.key: each for each in stated if each.scope != "import"}
            for each in stated:
                if each.scope == "import" and (bom := self._models.named(each)):
                    self._managed = {**bom.managed, **self._managed}
        return self._managed

    @cached_property
    def dependencies(self) -> list[Dependency]:
        return [self._completed(each) for each in self._merged(lambda pom: pom.dependencies)]

    @cached_property
    def passed_on(self) -> list[Dependency]:
        """Those that its users get too. Most libraries have none, and their BOMs stay unread."""
        stated = filter(_is_passed_on, self._merged(lambda pom: pom.dependencies))
        return list(filter(_is_passed_on, map(self._completed, stated)))

    def _completed(self, stated: Dependency) -> Dependency:
        """What a dependency leaves unsaid comes from the managed one."""
        default = self.managed.get(stated.key, stated)
        return stated._replace(
            version=stated.version or default.version,
            scope=stated.scope or default.scope,
            exclusions=stated.exclusions or default.exclusions,
            system_path=stated.system_path or default.system_path,
        )

    def relocated(self, old: Dependency) -> Dependency:
        """Where a library has moved to, if its POM says that it has."""
        moved = self.pom.xml.find("distributionManagement/relocation")
        if moved is None:
            return old
        return old._replace(
            group=self.filled(text_at(moved, "groupId")) or old.group,
            artifact=self.filled(text_at(moved, "artifactId")) or old.artifact,
            version=self.filled(text_at(moved, "version")) or old.version,
        )


class Models:
    """Finds POMs, and reads each once. With a POM to `start` from, it knows a build's modules."""

    def __init__(
        self, configuration: Configuration, stores: Stores, gaps: Gaps, start: Path | None = None
    ) -> None:
        self.configuration = configuration
        self.stores = stores
        self.gaps = gaps
        self._start = start
        self._poms: dict[Path, Pom | None] = {}
        self._models: dict[Pom, Model] = {}

    def at(self, path: Path) -> Model | None:
        """One of the project's own."""
        pom = self._read(path, is_local=True)
        return self._model(pom) if pom else None

    def named(self, wanted: Dependency, overrides: Mapping[str, str] | None = None) -> Model | None:
        """A module of the build, or else a downloaded library."""
        if module := self.module(wanted):
            return module
        pom = self._downloaded(wanted)
        if pom and overrides:
            return Model(self, self._lineage(pom), overrides)
        return self._model(pom) if pom else None

    def module(self, wanted: Dependency) -> Model | None:
        """A module may also depend on an earlier release of another, which is a library."""
        for pom in self._modules.get(wanted.name, ()):
            model = self._model(pom)
            version = model.filled(pom.identity.version)
            is_unknown = not wanted.version or "${" in version + wanted.version
            if is_unknown or versions.allows(wanted.version, version):
                return model
        return None

    def _read(self, path: Path, is_local: bool) -> Pom | None:
        if path not in self._poms:
            try:
                self._poms[path] = Pom(path, is_local, self.configuration)
            except InputError as error:
                self.gaps.broken.append(error)
                self._poms[path] = None
        return self._poms[path]

    def _downloaded(self, wanted: Dependency) -> Pom | None:
        if versions.is_range(wanted.version):
            version = self.stores.highest(wanted, wanted.version)
            wanted = wanted._replace(version=version or wanted.version)
        path = self.stores.file(wanted, "pom")
        if path is None:
            self.gaps.missing.append(wanted.label)
            return None
        return self._read(path, is_local=False)

    def _model(self, pom: Pom) -> Model:
        if pom not in self._models:
            overrides = self.configuration.user_properties if pom.is_local else {}
            self._models[pom] = Model(self, self._lineage(pom), overrides)
        return self._models[pom]

    def _lineage(self, pom: Pom) -> list[Pom]:
        found = [pom]
        while (parent := self._parent(found[-1])) and parent not in found:
            found.append(parent)
        return found

    def _parent(self, child: Pom) -> Pom | None:
        if child.parent is None:
            return None
        if not child.is_local:
            return self._downloaded(child.parent)
        beside = self._parent_on_disk(child)
        if beside and _is_meant(beside, child.parent):
            return beside
        modules = self._modules.get(child.parent.name, ())
        module = next((each for each in modules if _is_meant(each, child.parent)), None)
        known = child.properties | self.configuration.user_properties
        version = interpolated(child.parent.version, known.get)
        return module or self._downloaded(child.parent._replace(version=version))

    def _parent_on_disk(self, child: Pom) -> Pom | None:
        """An empty `<relativePath/>` says that there is none."""
        way = child.xml.findtext("parent/relativePath", "..").strip()
        return self._beside(child, way) if way and child.parent else None

    def _beside(self, pom: Pom, way: str) -> Pom | None:
        """`way` leads to a POM, or to its folder."""
        path = normal(pom.path.parent / way.replace("\\", "/"))
        path = path / "pom.xml" if os.path.isdir(path) else path
        return self._read(path, is_local=True) if os.path.isfile(path) else None

    def _listed_in(self, pom: Pom) -> Iterator[Pom]:
        """Also the modules of a profile that is not active: their sources are there to read."""
        for path in ("modules/module", "profiles/profile/modules/module"):
            yield from filter(None, (self._beside(pom, way) for way in texts_at(pom.xml, path)))

    @cached_property
    def _local(self) -> list[Pom]:
        """The POMs above the module, and all that those name as their modules or parents."""
        above = (each / "pom.xml" for each in upwards(self._start.parent)) if self._start else ()
        found = [pom for it in above if os.path.isfile(it) and (pom := self._read(it, True))]
        seen = set(found)
        for pom in found:  # which grows
            for other in (self._parent_on_disk(pom), *self._listed_in(pom)):
                if other and other not in seen:
                    seen.add(other)
                    found.append(other)
        return found

    @cached_property
    def _modules(self) -> dict[Name, list[Pom]]:
        found: dict[Name, list[Pom]] = {}
        for pom in self._local:
            known = {k: v for it in self._ancestors_on_disk(pom) for k, v in it.properties.items()}
            group, artifact = (interpolated(each, known.get) for each in pom.identity.name)
            found.setdefault((group, artifact), []).append(pom)
        return found

    def _ancestors_on_disk(self, pom: Pom) -> list[Pom]:
        """The outermost first. Needed only where a module's very name has a property in it."""
        found = [pom] if "${" in "".join(pom.identity.name) else []
        while found and (parent := self._parent_on_disk(found[0])) and parent not in found:
            found.insert(0, parent)
        return found

    def outermost(self, pom: Pom) -> Pom:
        """The POM from which Maven builds this module together with the others."""
        way = [pom]
        while outer := [
            it for it in self._local if it not in way and way[-1] in self._listed_in(it)
        ]:
            way.append(outer[0])
        return way[-1]


def _is_meant(pom: Pom, parent: Dependency) -> bool:
    actual, wanted = pom.identity.version, parent.version
    fits = not wanted or "${" in actual + wanted or versions.allows(wanted, actual)
    return fits and pom.identity.name == parent.name


def _is_passed_on(dependency: Dependency) -> bool:
    return not dependency.optional and dependency.scope not in ("test", "provided")
