"""What a source root is compiled against: other source roots, and the class path."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings
from covanalyze.languages.java.source.builds import layout
from covanalyze.languages.java.source.builds.answers import answer_for
from covanalyze.languages.java.source.builds.common.folders import first_file, normal
from covanalyze.languages.java.source.builds.common.results import Gaps, Resolved
from covanalyze.languages.java.source.builds.copies import copy_around
from covanalyze.languages.java.source.builds.gradle import modules as gradle
from covanalyze.languages.java.source.builds.gradle.build import SETTINGS
from covanalyze.languages.java.source.builds.maven import modules as maven
from covanalyze.languages.java.source.builds.notices import about_gaps


@dataclass(frozen=True)
class Dependencies:
    """`source_roots` start with the root itself. `class_path` has jars and folders of classes."""

    source_roots: Sequence[Path]
    class_path: Sequence[Path] = ()
    notices: Sequence[Notice] = ()


def dependencies_of(root: Path, settings: Settings) -> Dependencies:
    """Raises `InputError` if `--classpath` names something that does not exist."""
    named = None if settings.classpath is None else _entries(settings.classpath)
    copy = copy_around(root, settings.original) if settings.original else None
    place = copy.in_working_tree(root) if copy else normal(root)
    module = layout.module_of(place)
    build, problem = _resolve(module) if module else None, ""
    if build and build.gaps and settings.run and named is None:
        build, problem = _with_the_tools_help(build)
    others = list(build.source_roots) if build else []
    if not build or not others or build.gaps.computed or build.gaps.broken:
        others += _neighbours(place)
    others = [each for each in dict.fromkeys(others) if each != place and os.path.isdir(each)]
    roots = [root, *(map(copy.preferred, others) if copy else others)]
    if named is not None or build is None:
        return Dependencies(roots, named or ())
    return Dependencies(roots, [*dict.fromkeys(build.class_path)], [*about_gaps(build, problem)])


def _entries(classpath: str) -> list[Path]:
    """As `java -cp` reads them: `lib/*` is every jar there."""
    found: list[Path] = []
    for entry in map(Path, filter(None, classpath.split(os.pathsep))):
        if not os.path.exists(entry.parent if entry.name == "*" else entry):
            raise InputError(f"{entry} does not exist", "--classpath")
        if entry.name == "*":
            found += sorted(it for it in entry.parent.glob("*") if it.suffix.lower() == ".jar")
        else:
            found.append(entry)
    return [each.absolute() for each in found]


def _resolve(module: Path) -> Resolved:
    """A project may have both builds. The user's is the one whose jars have been downloaded."""
    if not layout.is_maven(module):
        return gradle.resolve(module)
    found = maven.resolve(module)
    if found.gaps and layout.is_gradle(module):
        return max(found, gradle.resolve(module), key=lambda it: len(it.class_path))
    return found


def _with_the_tools_help(build: Resolved) -> tuple[Resolved, str]:
    """Also gives why the tool had no answer. Even then it may have downloaded more."""
    answer = answer_for(build)
    build = _resolve(build.module)
    if answer.problem:
        return build, answer.problem
    entries = [Path(each) for each in answer.class_path.split(os.pathsep) if each]
    # Maven names a sibling's folder of classes, which may be older than the sources that we read.
    is_kept = os.path.isfile if build.tool == "maven" else os.path.exists
    jars = [each for each in entries if is_kept(each)]
    roots = build.source_roots
    if build.gaps.computed:
        roots = [*roots, *_neighbours(build.module / "src/main/java")]
    return replace(build, source_roots=roots, class_path=jars, gaps=Gaps()), ""


def _neighbours(root: Path) -> list[Path]:
    """A guess, for a build that is not understood: the modules in the folders beside this one."""
    if root.parts[-3::2] != ("src", "java"):
        return []
    module = root.parents[2]
    is_build = first_file(module.parent, "pom.xml", *SETTINGS)
    beside = sorted(module.parent.glob("*/src/main/java")) if is_build else []
    return [module / "src/main/java", *beside]
