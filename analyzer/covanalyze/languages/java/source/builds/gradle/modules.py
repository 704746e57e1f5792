"""A Gradle project: where its sources and tests stand, and what it depends on."""

import os
from pathlib import Path

from covanalyze.languages.java.source.builds.common.folders import generated_roots
from covanalyze.languages.java.source.builds.common.results import Resolved
from covanalyze.languages.java.source.builds.common.stores import Stores
from covanalyze.languages.java.source.builds.gradle.build import Build, user_home
from covanalyze.languages.java.source.builds.gradle.graph import Graph
from covanalyze.languages.java.source.builds.gradle.projects import Project
from covanalyze.languages.java.source.builds.maven.configuration import read_configuration
from covanalyze.languages.java.source.builds.maven.effective import Models

_GENERATED = ("build/generated", "build/generated-src", "build/generated-sources")


def resolve(module: Path) -> Resolved:
    build = Build(module)
    configuration = read_configuration(module, build.gaps)
    shared = os.environ.get("GRADLE_RO_DEP_CACHE")
    caches = [user_home() / "caches", *([Path(shared)] if shared else [])]
    stores = Stores(configuration.repository, [each / "modules-2/files-2.1" for each in caches])
    graph = Graph(build.project_in(module), build, Models(configuration, stores, build.gaps))
    roots = [root for project in graph.projects for root in _source_roots(project)]
    build.gaps.computed += (place for project in graph.projects for place in project.computed)
    return Resolved("gradle", build.top, module, roots, graph.class_path(), build.gaps)


def test_root(module: Path) -> Path:
    return module / Build(module).project_in(module).sources["test"][0]


def _source_roots(project: Project) -> list[Path]:
    generated = (root for each in _GENERATED for root in generated_roots(project.folder / each))
    return [*(project.folder / each for each in project.sources["main"]), *generated]
