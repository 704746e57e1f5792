"""`covanalyze cfg`."""

from typing import Any

import click

from covanalyze.base.errors import InputError
from covanalyze.cli.options import output_options, read_destination, read_scope, scope_options
from covanalyze.cli.output import print_errors
from covanalyze.criteria.options import Options
from covanalyze.runtime.common.processes import cleaning_up_on_signals

_FORMATS = ("mermaid", "dot", "svg", "markdown")


@click.command("cfg")
@scope_options
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="markdown has a Mermaid block for each function.  [default: mermaid]",
)
@output_options
@cleaning_up_on_signals()
def command(**values: Any) -> None:
    """Draw the control-flow graph of each function."""
    from covanalyze.project.analysis import analyze
    from covanalyze.project.batches import outline
    from covanalyze.render.documents.graphs import render_graphs

    destination = read_destination(values, _FORMATS, "mermaid")
    destination.check()
    report = analyze(read_scope(values), Options(), outline)
    errors = list(report.errors) + [
        InputError(f"{one.name}: cannot draw {cause.detail or 'it in time'}", one.file, cause.line)
        for one in report.functions
        if (cause := one.cut_short)
    ]
    if any(function.graph for function in report.functions):
        text, too_large = render_graphs(report, destination.format, values["lang"])
        destination.write(text, rendered=False)
        if too_large:
            advice = "pick fewer functions with --function, or use --format svg"
            click.echo(f"covanalyze: warning: past Mermaid's limits: {advice}", err=True)
    elif not errors:
        errors.append(InputError("there is no function to draw"))
    print_errors(errors)
    raise click.exceptions.Exit(2 if errors else 0)
