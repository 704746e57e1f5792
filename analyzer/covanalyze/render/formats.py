"""The formats of a source report. Each one's module is imported only when it is used."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from covanalyze.base.errors import InputError
from covanalyze.render.common.style import Style

if TYPE_CHECKING:
    from covanalyze.suite.results import FunctionReport, Report

# Format -> the module of this package whose `render(report, style)` writes it.
_MODULES = {
    "markdown": "documents.markdown",
    "json": "data.json_report",
    "html": "documents.page",
    "xlsx": "spreadsheets.specification",
    "csv": "spreadsheets.specification",
    "tsv": "spreadsheets.specification",
    "sarif": "data.sarif",
}
# Format -> the language that it tests, and the module whose `render(report)` writes it.
_TESTS = {"pytest": ("python", "test_code.pytest_file"), "junit": ("java", "test_code.junit_files")}

Rendered: TypeAlias = str | bytes | dict[str, str]

FORMATS = (*_MODULES, *_TESTS)


@dataclass(frozen=True)
class FolderStyle(Style):
    """The style of a report that the command line writes. `folder` is the one that gets tests as
    several files. `home` is that one, or else the folder of the single file."""

    folder: Path | None = None
    home: Path | None = None


@cache
def prepare(format_name: str) -> None:
    """Load what `render` will need."""
    import_module(f"covanalyze.render.{_MODULES.get(format_name) or _TESTS[format_name][1]}")
    if format_name == "markdown":
        from covanalyze.render.common.templating import template

        for name in ("source.md.j2", "function.md.j2"):
            template(name)


def render(report: "Report", style: Style) -> Rendered:
    """Text, the bytes of a file, or the text of each file of tests by its path in a folder."""
    if style.format == "pytest":
        from covanalyze.render.test_code import pytest_file

        whole = _only(report, "python", style)
        home = style.home if isinstance(style, FolderStyle) else None
        if style.file_each:
            return pytest_file.render_each(_by_module(whole), style.lang, home)
        return pytest_file.render(whole, style.lang, home)
    if style.format == "junit" and isinstance(style, FolderStyle) and style.folder:
        return _by_test_root(_only(report, "java", style), style.folder, style.lang)
    if style.format in _TESTS:
        language, module = _TESTS[style.format]
        arguments: tuple[object, ...] = (_only(report, language, style),)
        arguments += (style.lang,) * (style.format == "junit")
    else:
        module, arguments = _MODULES[style.format], (report, style)
    write: Callable[..., Rendered] = import_module(f"covanalyze.render.{module}").render
    return write(*arguments)


def _by_module(report: "Report") -> dict[str, "Report"]:
    """Modules whose names differ only in case or in punctuation share a file, as namesakes do."""
    functions: dict[str, list[FunctionReport]] = {}
    for function in report.functions:
        words = [function.module, report.options.criterion, *["audit"] * report.is_audit]
        name = re.sub(r"\W", "_", "_".join(words)).lower()
        functions.setdefault(f"test_{name}.py", []).append(function)
    return {name: replace(report, functions=tuple(own)) for name, own in functions.items()}


def _by_test_root(report: "Report", folder: Path, lang: str) -> dict[str, str]:
    """The path of a file that belongs outside the folder is absolute."""
    from covanalyze.render.test_code import junit_files, junit_roots

    roots = junit_roots.roots_for({function.file for function in report.functions}, folder)
    parts: dict[Path, list[FunctionReport]] = {}
    for function in report.functions:
        parts.setdefault(roots[function.file], []).append(function)
    return {
        (root / name).as_posix(): text
        for root, own in parts.items()
        for name, text in junit_files.render(replace(report, functions=tuple(own)), lang).items()
    }


def _only(report: "Report", language: str, style: Style) -> "Report":
    from covanalyze.render.test_code.selection import for_tests

    if report.options.criterion == "summary":
        raise InputError(
            "summary has no cases to write as tests: choose a criterion, such as branch"
        )
    functions = tuple(function for function in report.functions if function.language == language)
    if report.functions and not functions:
        other = next(name for name in _TESTS if name != style.format)
        raise InputError(f"{style.format} tests are for {language.title()}: use --format {other}")
    return for_tests(replace(report, functions=functions))
