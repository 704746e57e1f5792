"""Which module a file belongs to, and which of a module's folders hold what."""

import os
from pathlib import Path

from covanalyze.languages.java.source.builds.common.folders import first_file, normal, upwards
from covanalyze.languages.java.source.builds.gradle import modules as gradle
from covanalyze.languages.java.source.builds.gradle.build import SCRIPTS, SETTINGS, Build
from covanalyze.languages.java.source.builds.maven import modules as maven

USUAL_TEST_ROOT = Path("src/test/java")
_NOT_PRODUCT = (
    *("target", "build", "buildSrc"),
    *("src/test", "src/testFixtures", "src/it", "src/integrationTest"),
)


def is_maven(folder: Path) -> bool:
    return os.path.isfile(folder / "pom.xml")


def is_gradle(folder: Path) -> bool:
    """A subproject needs no script of its own."""
    if first_file(folder, *SCRIPTS, *SETTINGS):
        return True
    if not os.path.isdir(folder / "src"):
        return False
    if not any(first_file(each, *SETTINGS) for each in upwards(folder)):
        return False
    return os.path.isdir(folder / "src/main/java") or Build(folder).includes(folder)


def is_module(folder: Path) -> bool:
    """The root of a build counts as one."""
    return is_maven(folder) or is_gradle(normal(folder))


def module_of(folder: Path) -> Path | None:
    return next(filter(is_module, upwards(normal(folder))), None)


def test_root(module: Path) -> Path:
    """The source root of the module's tests."""
    if is_maven(module):
        return maven.test_root(module) or module / USUAL_TEST_ROOT
    return gradle.test_root(module)


def tests_and_outputs(module: Path) -> list[Path]:
    """The folders whose code is not the product. One with such a name may yet be a module."""
    named = [module / each for each in _NOT_PRODUCT]
    kept = [it for it in named if it.name == "buildSrc" or not first_file(it, "pom.xml", *SCRIPTS)]
    # An old project may keep its tests among its sources, in one root.
    tests = test_root(module)
    return [*kept, tests] if "test" in os.path.relpath(tests, module).lower() else kept
