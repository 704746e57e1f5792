"""The blocks that say what a project depends on."""

import re
from collections.abc import Iterator
from pathlib import Path

from covanalyze.languages.java.source.builds.common.artifacts import Name
from covanalyze.languages.java.source.builds.gradle import syntax
from covanalyze.languages.java.source.builds.gradle.expressions import (
    UNKNOWN,
    Evaluator,
    as_library,
)
from covanalyze.languages.java.source.builds.gradle.projects import (
    Library,
    Requirement,
    Sibling,
    Value,
)
from covanalyze.languages.java.source.builds.gradle.syntax import Chain, Step

# The configurations that reach the projects which use this one, and the others that tests see.
_PASSED_ON = re.compile("api|implementation|compileOnlyApi|runtimeOnly|compile|runtime")
_OWN = re.compile(
    "compileOnly|provided(Compile|Runtime)?|optional|testAndDevelopmentOnly|testFixturesApi"
    "|test(Implementation|(Compile|Runtime)(Only)?)"
)
_CLASS_PATHS = re.compile("all|configureEach|each|(compile|testCompile|testRuntime)Classpath")


def every_step(block: list[Chain]) -> Iterator[Step]:
    """At any depth."""
    for chain in block:
        for step in chain:
            yield step
            yield from every_step(step.block)


def declare(statement: Chain, evaluator: Evaluator, script: Path) -> bool:
    """Read a statement of `dependencies {}`. False if it is no declaration."""
    project, step = evaluator.project, statement[0]
    if step.name == "constraints":
        for inner, *_ in step.block:
            stated = filter(None, map(as_library, _given(inner, evaluator)))
            project.constraints += (_refined(each, inner, evaluator) for each in stated)
        return True
    name = step.text if step.name in (syntax.TEXT, syntax.TEMPLATE) else step.name
    values = _given(step, evaluator)
    if name == "add" and values:
        name = str(values.pop(0))
    if not step.is_call or not (_PASSED_ON.fullmatch(name) or _OWN.fullmatch(name)):
        return False
    for value in values:
        requirement = _requirement(value, step, evaluator)
        if isinstance(requirement, Library) and UNKNOWN in requirement.dependency.label:
            project.computed.append((script, step.line))
            if UNKNOWN in "".join(requirement.dependency.name):
                continue
            requirement = requirement._replace(
                dependency=requirement.dependency._replace(version="")
            )
        if requirement is None:
            project.computed.append((script, step.line))
            continue
        project.requirements.append(requirement)
        if _PASSED_ON.fullmatch(name):
            project.passed_on.append(requirement)
    return True


def _given(step: Step, evaluator: Evaluator) -> list[Value]:
    values = evaluator.values(step)
    if len(values) > 1 and all(isinstance(each, str) and ":" not in each for each in values):
        return [":".join(map(str, values))]  # Kotlin's `implementation("group", "name", "1.0")`
    return [*values, evaluator.named(step)] if step.named else values


def _requirement(value: Value, step: Step, evaluator: Evaluator) -> Requirement | None:
    if isinstance(value, Sibling):
        return Sibling(value.path, _exclusions(step.block, evaluator))
    if isinstance(value, Path):
        return value
    library = as_library(value)
    return library and _refined(library, step, evaluator)


def _refined(library: Library, step: Step, evaluator: Evaluator) -> Library:
    """With what the declaration's own block adds."""
    wanted, is_forced = library.dependency, library.is_forced
    for inner in every_step(step.block):
        if inner.name in ("strictly", "require", "prefer"):
            wanted = wanted._replace(version="".join(evaluator.texts(inner)))
            is_forced |= inner.name == "strictly"
    wanted = wanted._replace(exclusions=wanted.exclusions | _exclusions(step.block, evaluator))
    return Library(wanted, library.is_platform, is_forced)


def _exclusions(block: list[Chain], evaluator: Evaluator) -> frozenset[Name]:
    found = set()
    for step in every_step(block):
        if step.name == "exclude":
            named = dict(zip(("group", "module"), evaluator.values(step), strict=False))
            named |= evaluator.named(step)
            if named.keys() & {"group", "module"}:
                found.add((str(named.get("group", "*")), str(named.get("module", "*"))))
    for first, *rest in block:
        value = [it.name for each in (first, *rest) for chain in each.arguments for it in chain]
        if first.name in ("transitive", "isTransitive") and value == ["false"]:
            found.add(("*", "*"))
    return frozenset(found)


def configure(statement: Chain, evaluator: Evaluator) -> None:
    """Read a statement on `configurations`: what they exclude, and the versions that they force."""
    project, first = evaluator.project, statement[0]
    for chain in first.block or [statement[1:]]:
        names = [it for step in chain[:1] for it in (step.name, *evaluator.texts(step))]
        if not any(map(_is_seen_by_tests, names)):
            continue
        project.exclusions |= _exclusions([chain], evaluator)
        forced = (step for step in every_step([chain]) if step.name == "force")
        stated = (as_library(each) for step in forced for each in evaluator.values(step))
        project.constraints += (each._replace(is_forced=True) for each in stated if each)


def _is_seen_by_tests(configuration: str) -> bool:
    patterns = (_PASSED_ON, _OWN, _CLASS_PATHS)
    return configuration == "*" or any(each.fullmatch(configuration) for each in patterns)


def manage(block: list[Chain], evaluator: Evaluator) -> None:
    """Read the `dependencyManagement {}` of Spring's plugin."""
    project = evaluator.project
    for step in every_step(block):
        if step.name not in ("mavenBom", "dependency"):
            continue
        for library in filter(None, map(as_library, _given(step, evaluator))):
            wanted = library.dependency
            if UNKNOWN in wanted.label:
                continue
            if step.name == "mavenBom":
                project.boms.append(wanted)
            else:
                project.managed[wanted.name] = wanted.version
