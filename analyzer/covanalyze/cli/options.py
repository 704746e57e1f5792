"""The options of the commands that read source code."""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from covanalyze.base.charsets import python_codec
from covanalyze.base.digests import read_stamp
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes
from covanalyze.cli.destination import TEST_FORMATS, Destination, real
from covanalyze.cli.output import choose_format, implied_format
from covanalyze.criteria.options import ALIASES, Options
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.render.common.style import LANGUAGES, LAYOUTS, Style
from covanalyze.render.formats import FORMATS, FolderStyle

F = TypeVar("F", bound=Callable[..., Any])


class _Output(click.Path):
    """A `Path` forgets the slash at its end, which says that a folder is meant."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx and isinstance(value, str) and value.endswith(("/", os.sep)):
            ctx.meta[_NAMES_A_FOLDER] = True
        return super().convert(value, param, ctx)


_NAMES_A_FOLDER = "covanalyze.output_is_a_folder"
_PATH = click.Path(path_type=Path, readable=False)
_CHECKS = ("dead", "new-dead", "unknown", "unnoticed")


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def _checks(ctx: click.Context, option: click.Parameter, value: tuple[str, ...]) -> frozenset[str]:
    checks = frozenset(part.strip().lower() for one in value for part in one.split(",")) - {""}
    if not checks <= set(_CHECKS):
        raise click.BadParameter(f"expected {', '.join(_CHECKS)}, or several with commas")
    return checks


def refuse_unnoticed() -> None:
    """Where it would have no effect. A configured default may go unused."""
    if click.get_current_context().get_parameter_source("fail_on") is ParameterSource.COMMANDLINE:
        raise click.UsageError("--fail-on unnoticed is for audit … --diff REV -- COMMAND")


def _seconds(ctx: click.Context, option: click.Parameter, value: float) -> float:
    if not 0 < value <= 86_400:
        raise click.BadParameter("expected more than 0 seconds, and at most 86400")
    return value


def _group(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


scope_options = _group(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH),
    click.option(
        "--function",
        "functions",
        metavar="NAME",
        multiple=True,
        help="Only this function: name or Class.name. Repeatable.",
    ),
    click.option(
        "--exclude",
        metavar="PATTERN",
        multiple=True,
        help="Leave out what matches this .gitignore pattern. Repeatable.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="Of the sources, by Python's name or Java's: cp932, Windows-31J.  "
        "[default: UTF-8, or Python's coding line]",
    ),
    click.option(
        "-j",
        "--jobs",
        metavar="N",
        type=click.IntRange(1, 256),
        help="Workers.  [default: one a core, up to 8]",
    ),
)

output_options = _group(
    click.option(
        "-o",
        "--output",
        type=_Output(path_type=Path, readable=False),
        help="A file, whose extension implies the format; or a folder for tests, as in tests/.",
    ),
    click.option(
        "--force",
        is_flag=True,
        help="Replace an output file that covanalyze did not write, or that was edited since.",
    ),
    click.option(
        "--lang",
        type=_choice(*LANGUAGES),
        default="en",
        help="The report's language.  [default: en]",
    ),
)

dependency_options = _group(
    click.option(
        "--python",
        metavar="PATH",
        help="The environment with your dependencies, or its interpreter. Only --run starts it.  "
        "[default: the project's, or the active one]",
    ),
    click.option(
        "--classpath",
        metavar="PATH",
        help="The jars and class folders that your Java code depends on, as for java -cp.  "
        "[default: found from the Maven or Gradle build]",
    ),
    click.option(
        "--mock", metavar="TYPE", multiple=True, help="Always mock this class. Repeatable."
    ),
    click.option(
        "--real", metavar="TYPE", multiple=True, help="Never mock this class. Repeatable."
    ),
)

source_options = _group(
    scope_options,
    click.option(
        "--diff", metavar="REV", help="Only functions changed since a git revision, and callers."
    ),
    click.option(
        "--max-callers",
        metavar="N",
        type=click.IntRange(min=0),
        help="--diff: compare the N nearest callers.  [default: a few]",
    ),
    click.option(
        "--assume",
        metavar="EXPR",
        multiple=True,
        help="A precondition, in the source's language. Repeatable.",
    ),
    click.option(
        "--conditions",
        type=_choice("logical", "evaluated", "ignore"),
        default=Options.conditions,
        show_default=True,
        help="How to count a condition that short-circuiting skips.",
    ),
    click.option(
        "--mcdc",
        type=_choice("unique-cause", "masking"),
        default=Options.mcdc,
        show_default=True,
        help="mcdc: the kind of pair.",
    ),
    click.option(
        "--interacting", is_flag=True, help="path: combine only decisions that affect one another."
    ),
    click.option("--three-value", is_flag=True, help="boundary: also one step further each way."),
    click.option(
        "--loop-bound",
        metavar="N",
        type=click.IntRange(0, 1000),
        default=Options.loop_bound,
        show_default=True,
        help="path: loops run 0 to N times.",
    ),
    click.option(
        "--max-paths",
        metavar="N",
        type=click.IntRange(min=1),
        default=Options.max_paths,
        show_default=True,
        help="path: the most rows for one function.",
    ),
    click.option(
        "--timeout",
        metavar="SECONDS",
        type=float,
        callback=_seconds,
        default=Options.timeout,
        show_default=True,
        help="The budget for each function.",
    ),
    click.option("--no-stubs", is_flag=True, help="Leave out rows that need a stub or a global."),
    click.option("--run", is_flag=True, help="Execute your code, to confirm rows and find more."),
    dependency_options,
    click.option(
        "--format",
        "format_name",
        metavar="FORMAT",
        type=_choice(*FORMATS),
        help=f"{', '.join(FORMATS)}.  [default: markdown]",
    ),
    output_options,
    click.option(
        "--layout",
        type=_choice(*LAYOUTS),
        default=Style.layout,
        show_default=True,
        help="A case in each row, or a rule in each column.",
    ),
    click.option(
        "--max-bytes",
        metavar="N",
        type=click.IntRange(min=1000),
        help="Drop detail until the Markdown fits: 65536 for a GitHub comment.",
    ),
    click.option(
        "--fail-on",
        metavar="dead,unknown",
        multiple=True,
        callback=_checks,
        help="Exit 1 on code proved unreachable (new-dead: that was not before --diff); on an "
        "open or unchecked goal; on a difference that no test notices (unnoticed: audit --diff).",
    ),
    click.option(
        "-q", "--quiet", is_flag=True, help="Print no report: only errors and failed checks."
    ),
)


@dataclass(frozen=True)
class Request:
    scope: AnalysisScope
    options: Options
    style: Style
    destination: Destination
    fail_on: frozenset[str]
    quiet: bool = False


def _known(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}


def read_scope(values: dict[str, Any]) -> AnalysisScope:
    ctx = click.get_current_context()
    configured = ctx.get_parameter_source("exclude") is ParameterSource.DEFAULT_MAP
    base = ctx.meta["covanalyze.config"].parent if configured else None
    encoding = values["encoding"] and python_codec(values["encoding"])
    return AnalysisScope(
        exclude_base=base, **_known(AnalysisScope, values | {"encoding": encoding})
    )


def read_destination(
    values: dict[str, Any], offered: Collection[str], default: str = "markdown"
) -> Destination:
    """What `-o` implies outranks a format that only a configuration file names."""
    ctx = click.get_current_context()
    named, output = values["format_name"], values["output"]
    has_slash = ctx.meta.get(_NAMES_A_FOLDER, False)
    is_for_tests = has_slash or (output and os.path.isdir(output) and "test" in output.name.lower())
    if ctx.get_parameter_source("format_name") is ParameterSource.DEFAULT_MAP:
        is_outranked = implied_format(output) or (is_for_tests and named not in TEST_FORMATS)
        named = None if is_outranked else named
    if is_for_tests and not named and "pytest" in offered:
        named = _format_of_tests(values["paths"], values.get("exclude", ()))
    if output and any(_is_input(output, path) for path in values["paths"]):
        raise click.UsageError(
            f"-o names an input file, {output}, which the report would replace. Not even "
            "--force allows that"
        )
    configured = ctx.get_parameter_source("output") is ParameterSource.DEFAULT_MAP
    config = ctx.meta["covanalyze.config"] if configured else None
    chosen = choose_format(named, output, offered, default)
    if has_slash and chosen not in TEST_FORMATS:
        raise InputError("cannot write: it is a folder; name a file", str(output))
    return Destination(output, chosen, values["force"], config, has_slash=has_slash)


def _format_of_tests(paths: Sequence[Path], exclude: Sequence[str]) -> str:
    from covanalyze.project.discovery import find_sources

    suffixes = {each.suffix.lower() for each in (*paths, *find_sources(paths, exclude)[0])}
    if suffixes >= {".py", ".java"}:
        raise click.UsageError(
            "there are both Python and Java sources: give --format pytest or --format junit"
        )
    return "junit" if ".java" in suffixes else "pytest"


def _is_input(output: Path, path: Path) -> bool:
    """Tests may be written into a folder of sources. Whether they replace any is checked later."""
    target, named = real(output), real(path)
    if target == named or not os.path.isfile(target):
        return os.path.isfile(target)
    is_source = target.suffix in (".py", ".java") and "test" not in target.name.lower()
    return is_source and target.is_relative_to(named) and not read_stamp(read_bytes(target))


def _check_fit(chosen: str) -> None:
    """Refuse what was typed and would have no effect. A configured default may go unused."""
    ctx = click.get_current_context()
    uses = {
        "max_callers": (ctx.params.get("diff") is not None, "--diff"),
        "max_bytes": (chosen == "markdown", "the Markdown format"),
        "layout": (chosen in ("markdown", "xlsx", "csv", "tsv"), "markdown, xlsx, csv and tsv"),
    }
    for name, (applies, where) in uses.items():
        if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE and not applies:
            raise click.UsageError(f"--{name.replace('_', '-')} is for {where}")


def read_request(criterion: str, values: dict[str, Any]) -> Request:
    """`values` are what click passes to a command that has `source_options`."""
    criterion = ALIASES.get(criterion, criterion)
    destination = read_destination(values, FORMATS)
    chosen = destination.format
    _check_fit(chosen)
    is_review = chosen in ("markdown", "html", "json") and criterion != "summary"
    is_review &= values["diff"] is not None
    options = Options(
        criterion=criterion,
        is_review=is_review and not any(map(values.get, ("fail_on", "run", "functions"))),
        stubs=not values["no_stubs"],
        scripts=chosen in ("pytest", "junit"),
        lists_crashes=chosen not in ("pytest", "junit"),
        **_known(Options, {name: values[name] for name in values if name != "criterion"}),
    )
    terminal = values["output"] is None and sys.stdout.isatty()
    folder = destination.folder
    style = FolderStyle(
        chosen,
        terminal=terminal,
        file_each=folder is not None,
        folder=folder,
        home=destination.home,
        **_known(Style, values),
    )
    return Request(
        read_scope(values), options, style, destination, values["fail_on"], values["quiet"]
    )
