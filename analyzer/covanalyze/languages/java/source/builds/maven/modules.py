"""A Maven module: where its sources and tests stand, and what it depends on."""

from pathlib import Path

from covanalyze.languages.java.source.builds.common.folders import generated_roots, normal
from covanalyze.languages.java.source.builds.common.results import Gaps, Resolved
from covanalyze.languages.java.source.builds.common.stores import Stores
from covanalyze.languages.java.source.builds.maven.configuration import read_configuration
from covanalyze.languages.java.source.builds.maven.effective import Model, Models
from covanalyze.languages.java.source.builds.maven.graph import Graph
from covanalyze.languages.java.source.builds.maven.xml_files import text_at, texts_at


def resolve(module: Path) -> Resolved:
    models = _models(module, module / "pom.xml")
    model = models.at(module / "pom.xml")
    if model is None:
        return Resolved("maven", module, module, [], [], models.gaps)
    graph, roots, jars = Graph(model, models), _source_roots(model), []
    for node in graph.nodes():
        if node.model and node.model.pom.is_local:
            is_tests = node.dependency.classifier == "tests"
            roots += [_test_root(node.model)] if is_tests else _source_roots(node.model)
        elif jar := graph.jar(node.dependency):
            jars.append(jar)
    top = models.outermost(model.pom).path.parent
    return Resolved("maven", top, module, roots, jars, models.gaps)


def test_root(module: Path) -> Path | None:
    """It is asked of every module, so the others are not read."""
    model = _models(module, None).at(module / "pom.xml")
    return _test_root(model) if model else None


def _models(module: Path, start: Path | None) -> Models:
    gaps = Gaps()
    configuration = read_configuration(module, gaps)
    return Models(configuration, Stores(configuration.repository), gaps, start)


def _folder(model: Model, written: str) -> Path:
    return normal(model.pom.path.parent / model.filled(written).replace("\\", "/"))


def _test_root(model: Model) -> Path:
    return _folder(model, model.inherited("build/testSourceDirectory") or "src/test/java")


def _source_roots(model: Model) -> list[Path]:
    sections = (each for pom in model.lineage for each in pom.sections)
    added = [
        folder
        for section in sections
        for plugin in section.findall("build/plugins/plugin")
        if text_at(plugin, "artifactId") == "build-helper-maven-plugin"
        for execution in plugin.findall("executions/execution")
        if "add-source" in texts_at(execution, "goals/goal")
        for folder in texts_at(execution, "configuration/sources/*")
    ]
    written = [model.inherited("build/sourceDirectory") or "src/main/java", *added]
    generated = _folder(model, "${project.build.directory}/generated-sources")
    return [*(_folder(model, each) for each in written), *generated_roots(generated)]
