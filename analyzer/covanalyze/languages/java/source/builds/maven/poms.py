"""One POM as it is written: nothing is inherited, and no property is filled in."""

from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.artifacts import Dependency
from covanalyze.languages.java.source.builds.maven.configuration import Configuration
from covanalyze.languages.java.source.builds.maven.profiles import active_profiles
from covanalyze.languages.java.source.builds.maven.xml_files import (
    properties_of,
    read_xml,
    text_at,
)


def _dependency(element: Element) -> Dependency:
    stated = {each.tag: (each.text or "").strip() for each in element}
    excluded = element.findall("exclusions/exclusion") if "exclusions" in stated else ()
    return Dependency(
        stated.get("groupId", ""),
        stated.get("artifactId", ""),
        stated.get("version", ""),
        stated.get("classifier", ""),
        stated.get("type") or "jar",
        stated.get("scope", ""),
        stated.get("optional") == "true",
        frozenset((text_at(each, "groupId"), text_at(each, "artifactId")) for each in excluded),
        stated.get("systemPath", ""),
    )


class Pom:
    """A POM `is_local` if it is the project's own, and not a downloaded library's."""

    def __init__(self, path: Path, is_local: bool, configuration: Configuration) -> None:
        self.path = path
        self.is_local = is_local
        self.xml = xml = read_xml(path)
        parent = xml.find("parent")
        self.parent = None if parent is None else _dependency(parent)
        own, inherited = _dependency(xml), self.parent or Dependency("", "")
        if not own.artifact:
            raise InputError("no artifactId", str(path))
        self.identity = Dependency(
            own.group or inherited.group, own.artifact, own.version or inherited.version
        )
        # Each outranks those before it.
        self.sections = [
            xml,
            *active_profiles(xml, path.parent if is_local else None, configuration),
        ]

    @cached_property
    def properties(self) -> dict[str, str]:
        return {name: value for it in self.sections for name, value in properties_of(it).items()}

    @cached_property
    def dependencies(self) -> list[Dependency]:
        return self._listed("dependencies/dependency")

    @cached_property
    def managed(self) -> list[Dependency]:
        return self._listed("dependencyManagement/dependencies/dependency")

    def _listed(self, path: str) -> list[Dependency]:
        listed = (_dependency(each) for section in self.sections for each in section.findall(path))
        return list({each.key: each for each in listed}.values())
