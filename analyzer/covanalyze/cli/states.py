"""`covanalyze states`."""

import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from covanalyze.base.charsets import python_codec
from covanalyze.base.settings import Settings
from covanalyze.cli.destination import Destination
from covanalyze.cli.options import dependency_options, output_options, read_destination

_FORMATS = ("markdown", "json", "pytest", "junit", "xlsx", "csv", "tsv")
_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command("states")
@click.argument("model", type=_PATH)
@click.option(
    "--cover",
    metavar="CRITERION",
    help="state, event, action, all-transitions or N-switch, such as 1-switch. [default: 0-switch]",
)
@click.option("--from", "source", metavar="STATE", help="List the loop-free routes from here...")
@click.option("--to", "target", metavar="STATE", help="...to here. --from defaults to the start.")
@click.option("--max-paths", type=_COUNT, default=100, show_default=True, help="The most routes.")
@click.option("--max-steps", type=_COUNT, help="The most steps in one test.")
@click.option("--split", is_flag=True, help="One short test for each goal.")
@click.option(
    "--cases", type=_PATH, help="Measure the tests in this table, and add what they miss."
)
@click.option("--ignore-as-valid", is_flag=True, help="Count `ignore` as a valid self-transition.")
@click.option("--initial", metavar="STATE", help="Start here, whatever the model says.")
@click.option("--pick", type=_COUNT, help="Which machine to read, if the file holds several.")
@click.option("--field", metavar="NAME", help="A class's state field: name or Class.name.")
@click.option(
    "--function",
    "functions",
    metavar="NAME",
    multiple=True,
    help="Only this method of a class is an event. Repeatable.",
)
@dependency_options
@click.option("--format", "format_name", type=click.Choice(_FORMATS), help="[default: markdown]")
@output_options
@click.option("--encoding", metavar="NAME", help="Of the model and the cases. [default: utf-8]")
@click.option(
    "--fail-on",
    metavar="dead,unknown",
    default="",
    help="Exit 1 on a state or transition proved unreachable; on an open or unchecked goal.",
)
def command(
    model: Path,
    format_name: str | None,
    output: Path | None,
    force: bool,
    lang: str,
    fail_on: str,
    **rest: Any,
) -> None:
    """Design state-transition tests from a diagram, a state table or a class."""
    from covanalyze.render.common import notices
    from covanalyze.render.states.report import render
    from covanalyze.states.entry import StatesRequest, design_file, is_source

    checks = set(filter(None, map(str.strip, fail_on.split(","))))
    if checks - {"dead", "unknown"}:
        raise click.UsageError("--fail-on takes dead, unknown or both")
    inputs = [path for path in (model, rest["cases"]) if path]
    values = {"format_name": format_name, "output": output, "force": force, "paths": inputs}
    destination = read_destination(values, _FORMATS)
    destination.check(_likely_files(model, destination, rest["encoding"]))
    if click.get_current_context().get_parameter_source("functions") is ParameterSource.DEFAULT_MAP:
        rest["functions"] = rest["functions"] if is_source(model) else ()
    result = design_file(model, StatesRequest(**rest))
    report = render(result, destination.format, lang, destination.home)
    if destination.folder and isinstance(report, str):
        report = {_pytest_name(model): report}
    if replaced := destination.write(report):
        from covanalyze.cli.regenerating import print_changes

        print_changes(replaced, destination.format, lang)
    for line in notices.for_standard_error(result.notices, destination.format, lang):
        click.echo(line, err=True)

    dead = any(finding.kind in ("unreachable", "never_fires") for finding in result.findings)
    unknown = any(verdict.state in ("unknown", "unchecked") for verdict in result.verdicts)
    if (dead and "dead" in checks) or (unknown and "unknown" in checks):
        raise click.exceptions.Exit(1)


def _pytest_name(model: Path) -> str:
    return "test_" + re.sub(r"\W", "_", model.stem) + "_states.py"


def _likely_files(model: Path, destination: Destination, encoding: str | None) -> list[str]:
    """In a folder of tests. The machine of a nested Java class is named only once it is found."""
    from covanalyze.languages.language import open_language

    if destination.folder is None or destination.format == "pytest":
        return [_pytest_name(model)]
    if model.suffix.lower() != ".java":
        return []
    settings = Settings(encoding and python_codec(encoding))
    package = open_language("java", settings).read(model).module
    return [Path(*package.split("."), f"{model.stem}StatesTest.java").as_posix()]
