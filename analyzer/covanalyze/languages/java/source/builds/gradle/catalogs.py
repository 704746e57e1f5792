"""Version catalogs, such as `gradle/libs.versions.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.decoding import build_text
from covanalyze.languages.java.source.builds.gradle.projects import Value, coordinates


def accessor(alias: str) -> str:
    """A script writes the alias `spring-web` as `libs.spring.web`."""
    return re.sub(r"[-_]", ".", alias)


def read_catalog(path: Path) -> dict[str, Value]:
    """By what follows the catalog's name in a script. A plugin is `id:version`."""
    try:
        return _entries(tomllib.loads(build_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error), str(path)) from None
    except (AttributeError, KeyError, TypeError):
        raise InputError("not a version catalog", str(path)) from None


def _entries(tables: dict[str, Any]) -> dict[str, Value]:
    versions = {accessor(name): each for name, each in tables.get("versions", {}).items()}

    def version(stated: Any) -> str:
        if isinstance(stated, str):
            return stated
        if "ref" in stated:
            stated = versions.get(accessor(stated["ref"]), "")
        if isinstance(stated, str):
            return stated
        if "strictly" in stated:
            return f"{stated.get('prefer') or stated['strictly']}!!"
        return str(stated.get("prefer") or stated.get("require", ""))

    def written(entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        name = entry.get("module") or entry.get("id") or f"{entry['group']}:{entry['name']}"
        return f"{name}:{version(entry.get('version', ''))}"

    found: dict[str, Value] = {f"versions.{name}": version(it) for name, it in versions.items()}
    for alias, entry in tables.get("libraries", {}).items():
        found[accessor(alias)] = coordinates(written(entry))
    for alias, members in tables.get("bundles", {}).items():
        found[f"bundles.{accessor(alias)}"] = [found.get(accessor(each)) for each in members]
    for alias, entry in tables.get("plugins", {}).items():
        found[f"plugins.{accessor(alias)}"] = written(entry)
    return found
