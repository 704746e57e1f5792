"""Which of a POM's profiles are active."""

import os
import platform
import sys
from pathlib import Path
from xml.etree.ElementTree import Element

from covanalyze.languages.java.source.builds.common import versions
from covanalyze.languages.java.source.builds.maven.configuration import Configuration
from covanalyze.languages.java.source.builds.maven.interpolation import interpolated
from covanalyze.languages.java.source.builds.maven.xml_files import text_at

# This computer, in Java's words.
_SYSTEM = {"win32": "windows", "darwin": "mac os x"}.get(sys.platform, sys.platform)
_FAMILIES = {"win32": ["windows"], "darwin": ["mac", "unix"]}.get(sys.platform, ["unix", _SYSTEM])
_PROCESSORS = {"x86_64": "x86_64" if sys.platform == "darwin" else "amd64", "arm64": "aarch64"}


def active_profiles(
    project: Element, folder: Path | None, configuration: Configuration
) -> list[Element]:
    """`folder` is None for a library's POM, whose profiles the user cannot name."""
    named = configuration.profiles if folder else frozenset()
    possible = [
        each
        for each in project.findall("profiles/profile")
        if not {"!" + text_at(each, "id"), "-" + text_at(each, "id")} & named
    ]
    chosen = [
        each
        for each in possible
        if text_at(each, "id") in named or _is_triggered(each, folder, configuration)
    ]
    return chosen or [it for it in possible if text_at(it, "activation/activeByDefault") == "true"]


def _is_triggered(profile: Element, folder: Path | None, configuration: Configuration) -> bool:
    conditions = [it for it in profile.findall("activation/*") if it.tag != "activeByDefault"]
    properties = configuration.system_properties
    return bool(conditions) and all(_holds(each, folder, properties) for each in conditions)


def _holds(condition: Element, folder: Path | None, properties: dict[str, str]) -> bool:
    match condition.tag:
        case "jdk":
            wanted, java = (condition.text or "").strip(), properties["java.version"]
            if versions.is_range(wanted):
                return versions.allows(wanted, java)
            return java.startswith(wanted.removeprefix("!")) != wanted.startswith("!")
        case "property":
            name, value = text_at(condition, "name"), text_at(condition, "value")
            actual = properties.get(name.removeprefix("!"), "")
            return _is_one_of(value, [actual]) if value else bool(actual) != name.startswith("!")
        case "os":
            processor = platform.machine().lower()
            facts = {
                "name": [_SYSTEM],
                "family": _FAMILIES,
                "arch": [_PROCESSORS.get(processor, processor)],
            }
            return all(
                _is_one_of((each.text or "").strip().lower(), facts.get(each.tag, []))
                for each in condition
            )
        case "file" if folder:
            known = properties | dict.fromkeys(("basedir", "project.basedir"), str(folder))
            exists = text_at(condition, "exists")
            path = folder / interpolated(exists or text_at(condition, "missing"), known.get)
            return os.path.exists(path) == bool(exists)
    return False


def _is_one_of(wanted: str, actual: list[str]) -> bool:
    """A leading `!` turns the answer round."""
    return (wanted.removeprefix("!") in actual) != wanted.startswith("!")
