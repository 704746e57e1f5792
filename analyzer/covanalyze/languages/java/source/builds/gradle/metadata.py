"""What a downloaded library needs and holds, from its `.module` file or else its POM."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.languages.java.source.builds.common.artifacts import Dependency
from covanalyze.languages.java.source.builds.common.decoding import build_text
from covanalyze.languages.java.source.builds.gradle.projects import Library
from covanalyze.languages.java.source.builds.maven.effective import Model, Models

# A variant is for an ordinary Java project if it has these values, or lacks the attribute.
_PLAIN_JAVA = {
    "org.gradle.jvm.environment": "standard-jvm",
    "org.jetbrains.kotlin.platform.type": "jvm",
}


class Metadata(NamedTuple):
    """`files` has the names under which each jar may be stored. None means the usual one."""

    requirements: list[Library]
    constraints: list[Dependency]
    files: list[list[str]] | None = None


def read_metadata(library: Library, models: Models) -> Metadata:
    wanted = library.dependency
    if path := models.stores.file(wanted, "module"):
        try:
            if found := _from_module_file(path, library):
                return found
        except InputError as error:
            models.gaps.broken.append(error)
    model = models.named(wanted)
    return (
        _from_pom(model, library)
        if model
        else Metadata([], [], [] if library.is_platform else None)
    )


def _from_pom(model: Model, library: Library) -> Metadata:
    if library.is_platform:
        return Metadata([], list(model.managed.values()), [])
    moved = model.relocated(library.dependency)
    if moved.name != library.dependency.name:
        return Metadata([Library(moved)], [], [])
    needed = [
        Library(each._replace(classifier="tests") if each.type == "test-jar" else each)
        for each in model.passed_on
        if each.scope != "system"
    ]
    is_only_a_list = model.pom.xml.findtext("packaging") == "pom"
    return Metadata(
        needed, [], [] if is_only_a_list and not library.dependency.classifier else None
    )


def _from_module_file(path: Path, library: Library) -> Metadata | None:
    """What its variants for compiling and for running hold together. None if it has neither."""
    try:
        variants = [it for it in json.loads(build_text(path))["variants"] if _fits(it, library)]
        if not variants:
            return None
        needed: list[Library] = []
        constraints: list[Dependency] = []
        files: list[list[str]] = []
        for variant in variants:
            elsewhere = [variant["available-at"]] if "available-at" in variant else []
            needed += map(_library, [*elsewhere, *variant.get("dependencies", ())])
            constraints += (
                _library(it).dependency for it in variant.get("dependencyConstraints", ())
            )
            files += ([str(it["name"]), str(it["url"])] for it in variant.get("files", ()))
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError("not Gradle's module metadata", str(path)) from None
    return Metadata(needed, constraints, None if library.dependency.classifier else files)


def _fits(variant: dict[str, Any], library: Library) -> bool:
    attributes = variant.get("attributes", {})
    category = "platform" if library.is_platform else "library"
    # Test fixtures and optional features are variants with a capability of their own.
    capabilities = [each["name"] for each in variant.get("capabilities", ())]
    return (
        attributes.get("org.gradle.usage", "java-api").startswith(("java-api", "java-runtime"))
        and attributes.get("org.gradle.category", category) == category
        and attributes.get("org.gradle.dependency.bundling") != "shadowed"
        and all(attributes.get(name, value) == value for name, value in _PLAIN_JAVA.items())
        and (not capabilities or library.dependency.artifact in capabilities)
    )


def _library(entry: dict[str, Any]) -> Library:
    version = entry.get("version", "")
    if not isinstance(version, str):
        version = version.get("prefers") or version.get("strictly") or version.get("requires", "")
    selector = entry.get("thirdPartyCompatibility", {}).get("artifactSelector", {})
    wanted = Dependency(
        *(str(entry["group"]), str(entry["module"]), str(version)),
        classifier=str(selector.get("classifier", "")),
        exclusions=frozenset((it["group"], it["module"]) for it in entry.get("excludes", ())),
    )
    return Library(wanted, entry.get("attributes", {}).get("org.gradle.category") == "platform")
