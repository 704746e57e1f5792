"""The Python API. docs/python-api.md describes it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from covanalyze.base.charsets import python_codec
from covanalyze.base.digests import stamped
from covanalyze.base.errors import InputError
from covanalyze.criteria.options import ALIASES, CRITERIA, Options, Reading
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.render.common.style import LANGUAGES, LAYOUTS, Style
from covanalyze.render.formats import FORMATS, render

if TYPE_CHECKING:
    from covanalyze.suite.results import Report

_Path: TypeAlias = str | os.PathLike[str]


class Analysis:
    """What `analyze` found."""

    def __init__(self, report: "Report") -> None:
        self._report = report

    @property
    def errors(self) -> tuple[InputError, ...]:
        """The files and functions that could not be analysed."""
        return self._report.errors

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as Python data."""
        from covanalyze.render.data.json_report import report_json

        return report_json(self._report, "en")

    def render(
        self,
        format: str = "markdown",
        *,
        lang: str = "en",
        layout: str = "list",
        max_bytes: int | None = None,
    ) -> str | bytes | dict[str, str]:
        """Text; bytes for xlsx and csv; for junit, each file's text by its relative path."""
        _choose("format", format, FORMATS)
        _choose("lang", lang, LANGUAGES)
        _choose("layout", layout, LAYOUTS)
        made = render(self._report, Style(format, lang, layout, max_bytes))
        if isinstance(made, dict):
            return {name: stamped(text, format) for name, text in made.items()}
        return stamped(made, format)


def analyze(
    paths: _Path | Iterable[_Path],
    criterion: str = "branch",
    *,
    functions: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    conditions: Reading = Options.conditions,
    mcdc: Literal["unique-cause", "masking"] = Options.mcdc,
    interacting: bool = False,
    three_value: bool = False,
    order: int = Options.order,
    loop_bound: int = Options.loop_bound,
    max_paths: int = Options.max_paths,
    timeout: float = Options.timeout,
    stubs: bool = True,
    diff: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    run: bool = False,
    python: str | None = None,
    classpath: str | None = None,
    mock: str | Iterable[str] = (),
    real: str | Iterable[str] = (),
) -> Analysis:
    """Design tests for the functions in these files and folders.

    The keywords are the command's options. Nothing is executed unless `run` is true. A file that
    cannot be analysed is among the result's `errors`; `InputError` is raised for a bad argument,
    or if there are only errors.
    """
    from covanalyze.project import analysis

    criterion = ALIASES.get(criterion, criterion)
    _choose("criterion", criterion, (*CRITERIA, "pairwise", "summary"))
    _choose("conditions", conditions, ("logical", "evaluated", "ignore"))
    _choose("mcdc", mcdc, ("unique-cause", "masking"))
    if loop_bound < 0 or min(max_paths, order) < 1 or not 0 < timeout <= 86_400 or (jobs or 1) < 1:
        raise InputError("loop_bound, max_paths, order, timeout or jobs is out of range")
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    scope = AnalysisScope(
        paths=tuple(map(Path, named)),
        functions=_several(functions),
        exclude=_several(exclude),
        encoding=encoding and python_codec(encoding),
        diff=diff,
        jobs=jobs,
        run=run,
        python=python,
        classpath=classpath,
        mock=_several(mock),
        real=_several(real),
    )
    options = Options(
        criterion=criterion,
        conditions=conditions,
        mcdc=mcdc,
        interacting=interacting,
        three_value=three_value,
        order=order,
        assume=_several(assume),
        loop_bound=loop_bound,
        max_paths=max_paths,
        timeout=timeout,
        stubs=stubs,
        scripts=True,
    )
    report = analysis.analyze(scope, options)
    if report.errors and not report.functions:
        raise report.errors[0]
    return Analysis(report)


def design_states(
    path: _Path,
    cover: str = "0-switch",
    *,
    max_steps: int | None = None,
    split: bool = False,
    cases: _Path | None = None,
    encoding: str | None = None,
    python: str | None = None,
    mock: str | Iterable[str] = (),
    real: str | Iterable[str] = (),
) -> dict[str, Any]:
    """State-transition tests for a diagram, a state table or a class, as the JSON report's data."""
    from covanalyze.render.states.report import as_json
    from covanalyze.states.entry import StatesRequest, design_file

    table = None if cases is None else Path(cases)
    request = StatesRequest(
        cover=cover,
        max_steps=max_steps,
        split=split,
        cases=table,
        encoding=encoding,
        python=python,
        mock=_several(mock),
        real=_several(real),
    )
    return as_json(design_file(Path(path), request), "en")


def _several(texts: str | Iterable[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _choose(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
