"""Telling the user what a build's files did not give, and how to get it."""

from collections.abc import Iterator
from pathlib import Path

from covanalyze.base.notices import Notice
from covanalyze.languages.java.source.builds.common.folders import first_file
from covanalyze.languages.java.source.builds.common.results import Resolved
from covanalyze.languages.java.source.builds.gradle.build import SCRIPTS

_MOST_NAMES = 3


def about_gaps(build: Resolved, problem: str = "") -> Iterator[Notice]:
    """`problem` says why the build tool gave no answer, if it was asked."""
    own = first_file(build.module, *(["pom.xml"] if build.tool == "maven" else SCRIPTS))
    file = str(own) if own else None
    for error in {str(each): each for each in build.gaps.broken}.values():
        path = Path(error.file or "")
        is_download = path.suffix in (".pom", ".module")
        # With its folder, since every module has a file of the same name.
        name = path.name if is_download else f"{path.parent.name}/{path.name}"
        details = {"name": name, "problem": error.message}
        if is_download:
            yield Notice("builds", "broken_download", details, file=file)
        else:
            yield Notice("builds", "broken_build_file", details, error.line, error.file)
    if missing := list(dict.fromkeys(build.gaps.missing)):
        counted: dict[str, str | int] = {"count": len(missing), "names": _first_few(missing)}
        yield Notice("builds", f"missing_{build.tool}_dependencies", counted, file=file)
    if computed := list(dict.fromkeys(build.gaps.computed)):
        places = _first_few([f"{_short(path, build.top)}:{line}" for path, line in computed])
        yield Notice("builds", "computed_dependencies", {"places": places}, file=file)
    if problem and build.gaps:
        details = {"tool": build.tool.title(), "problem": problem}
        yield Notice("builds", "build_tool_failed", details, file=file)


def _first_few(names: list[str]) -> str:
    return ", ".join([*names[:_MOST_NAMES], *["…"] * (len(names) > _MOST_NAMES)])


def _short(path: Path, top: Path) -> str:
    """A report is read on other computers."""
    return path.relative_to(top).as_posix() if path.is_relative_to(top) else path.name
