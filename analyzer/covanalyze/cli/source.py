"""`covanalyze CRITERION PATH...`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from covanalyze.cli.options import Request, read_request, source_options
from covanalyze.cli.output import deliver, deliver_files, print_errors
from covanalyze.cli.progress import progress_bar
from covanalyze.errors import InputError
from covanalyze.render.formats import Style, prepare, render

if TYPE_CHECKING:
    from covanalyze.project.analysis import Progress
    from covanalyze.suite.results import Report

_WITHOUT_TOTALS = ("pytest", "junit", "csv", "tsv")


def make_command(criterion: str, description: str) -> click.Command:
    @click.command(criterion, help=f"{description}\n\nPATH is a .py or .java file, or a folder.")
    @source_options
    def command(**values: Any) -> None:
        design_for_source(criterion, values)

    return command


def design_for_source(criterion: str, values: dict[str, Any]) -> None:
    from covanalyze.project.analysis import analyze

    request = read_request(criterion, values)
    with progress_bar() as bar:

        def watch(progress: "Progress") -> None:
            prepare(request.style.format)  # while the workers are busy, and this process is not
            if bar:
                bar(progress)

        report = analyze(request.scope, request.options, progress=watch)
    if request.style.format in _WITHOUT_TOTALS and not request.quiet:
        from covanalyze.render.totals import warning

        if said := warning(report, request.style.lang):
            click.echo(f"covanalyze: {said}", err=True)
    publish(report, request)


def _run_warnings(report: "Report") -> list[InputError]:
    """What `--run` found amiss, which a file of generated tests would not show."""
    found = {str(one.not_run): one.not_run for one in report.functions if one.not_run}
    warnings = [error for error in found.values() if str(error) not in map(str, report.errors)]
    return warnings + [
        InputError(
            f"{one.name}: ANALYZER FAULT, please report it. Case {case.id} did not run as "
            f"predicted ({case.disagreement}). The report shows what ran.",
            one.file,
            one.span.line,
        )
        for one in report.functions
        for table in one.tables
        for case in table.cases
        if case.disagreement
    ]


def publish(
    report: "Report",
    request: Request,
    render: Callable[["Report", Style], str | bytes | dict[str, str]] = render,
    failed: Sequence[str] = (),
) -> None:
    """Write the report, then its errors and failed checks, and end with the exit status."""
    try:
        # With nothing but errors, an earlier report is worth more than an empty one.
        worth = report.functions or not report.errors or request.style.format in ("json", "sarif")
        if worth and (request.output or not request.quiet):
            rendered = render(report, request.style)
            if isinstance(rendered, dict):
                deliver_files(rendered, request.output)
            else:
                deliver(rendered, request.output, request.style.format)
    finally:
        print_errors([*report.errors, *_run_warnings(report)])
    failures = list(failed)
    if request.fail_on:
        from covanalyze.render.findings import failed_checks

        failures += failed_checks(report, request.fail_on, request.style.lang)
    for failure in failures:
        click.echo(failure, err=True)
    raise click.exceptions.Exit(2 if report.errors else 1 if failures else 0)
