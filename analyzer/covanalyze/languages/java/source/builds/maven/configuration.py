"""What Maven is told from outside the POMs: `settings.xml`, `.mvn/` and the environment."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.decoding import build_text
from covanalyze.languages.java.source.builds.common.folders import upwards
from covanalyze.languages.java.source.builds.common.results import Gaps
from covanalyze.languages.java.source.builds.maven.interpolation import interpolated
from covanalyze.languages.java.source.builds.maven.xml_files import (
    properties_of,
    read_xml,
    text_at,
    texts_at,
)

_LONG_OPTIONS = {"define": "D", "activate-profiles": "P", "settings": "s"}
_OPTION = re.compile(
    r"""(?<!\S)(?:--(define|activate-profiles|settings)[=\s]|-([DPs]))\s*((?:"[^"]*"|\S)+)"""
)
_JAVA_IF_NONE_IS_INSTALLED = "17"


@dataclass(frozen=True)
class Configuration:
    repository: Path
    # These outrank the properties of the project's own POMs.
    user_properties: dict[str, str]
    # These count only where a POM has no such property.
    system_properties: dict[str, str]
    # Profiles by their ids. `!id` turns one off.
    profiles: frozenset[str]


def read_configuration(module: Path, gaps: Gaps) -> Configuration:
    top = next((each for each in upwards(module) if os.path.isdir(each / ".mvn")), module)
    system = _system_properties() | {"maven.multiModuleProjectDirectory": str(top)}
    options = [(letter, interpolated(value, system.get)) for letter, value in _options(top, gaps)]
    defined = (value.partition("=") for letter, value in options if letter == "D")
    user = {name: value if equals else "true" for name, equals, value in defined}
    profiles = {one for letter, value in options if letter == "P" for one in value.split(",")}
    home = Path(system["user.home"], ".m2")
    named = [top / value for letter, value in options if letter == "s"]
    repository = user.get("maven.repo.local", "")
    for settings in _settings(named[-1] if named else home / "settings.xml", gaps):
        repository = repository or text_at(settings, "localRepository")
        profiles.update(texts_at(settings, "activeProfiles/activeProfile"))
        for profile in settings.findall("profiles/profile"):
            by_default = text_at(profile, "activation/activeByDefault") == "true"
            if by_default or text_at(profile, "id") in profiles:
                user = properties_of(profile) | user
    repository = os.path.expanduser(interpolated(repository, (system | user).get))
    folder = top / repository if repository else home / "repository"
    return Configuration(folder, user, system | user, frozenset(profiles))


def _options(top: Path, gaps: Gaps) -> Iterator[tuple[str, str]]:
    """The letter and value of each option that every run of Maven gets. The later one counts."""

    def saved(name: str) -> str:
        path = top / ".mvn" / name
        try:
            return re.sub(r"(?m)^\s*#.*", "", build_text(path)) if os.path.isfile(path) else ""
        except InputError as error:
            gaps.broken.append(error)
            return ""

    for_java = f"{saved('jvm.config')} {os.environ.get('MAVEN_OPTS', '')}"
    for_maven = f"{saved('maven.config')} {os.environ.get('MAVEN_ARGS', '')}"
    for word, letter, value in _OPTION.findall(f"{for_java} {for_maven}"):
        yield letter or _LONG_OPTIONS[word], value.replace('"', "")


def _settings(users: Path, gaps: Gaps) -> Iterator[Element]:
    """The user's, then those of the installation."""
    installed = _installation("MAVEN_HOME", "mvn")
    for path in [users, *([installed / "conf/settings.xml"] if installed else [])]:
        try:
            if os.path.isfile(path):
                yield read_xml(path)
        except InputError as error:
            gaps.broken.append(error)


def _installation(variable: str, program: str) -> Path | None:
    if os.environ.get(variable):
        return Path(os.environ[variable])
    found = shutil.which(program)
    return Path(os.path.realpath(found)).parent.parent if found else None


def _system_properties() -> dict[str, str]:
    found = {f"env.{name}": value for name, value in os.environ.items()}
    found |= {"user.home": os.path.expanduser("~"), "java.version": _JAVA_IF_NONE_IS_INSTALLED}
    if java := _installation("JAVA_HOME", "java"):
        found["java.home"] = str(java)
        try:
            stated = re.search(r'JAVA_VERSION="([^"]+)', build_text(java / "release"))
        except InputError:
            stated = None
        if stated:
            found["java.version"] = stated[1]
    return found
