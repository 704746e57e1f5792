"""`covanalyze CRITERION PATH...`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from covanalyze.base.errors import InputError
from covanalyze.cli.destination import TEST_FORMATS
from covanalyze.cli.options import Request, read_request, refuse_unnoticed, source_options
from covanalyze.cli.output import print_errors, print_note
from covanalyze.cli.progress import progress_bar
from covanalyze.render.common.style import Style
from covanalyze.render.formats import prepare, render
from covanalyze.runtime.common.processes import cleaning_up_on_signals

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


@cleaning_up_on_signals()
def design_for_source(criterion: str, values: dict[str, Any]) -> None:
    from covanalyze.project.analysis import analyze

    request = claim_outputs(read_request(criterion, values))
    if "unnoticed" in request.fail_on:
        refuse_unnoticed()
    with progress_bar() as bar:

        def watch(progress: "Progress") -> None:
            prepare(request.style.format)  # while the workers are busy, and this process is not
            if bar:
                bar(progress)

        report = analyze(request.scope, request.options, progress=watch)
    if request.style.format in _WITHOUT_TOTALS and not request.quiet:
        from covanalyze.render.content.totals import warning

        if said := warning(report, request.style.lang):
            click.echo(f"covanalyze: {said}", err=True)
    only_bare = report.functions and all(each.is_bare for each in report.functions)
    if only_bare and request.style.format in TEST_FORMATS and not request.quiet:
        print_note("bare getters and constructors get no tests unless --function names them")
    publish(report, request)


def claim_outputs(request: Request, is_audit: bool = False) -> Request:
    """Make sure that the report may be written, and keep what it replaces out of its input."""
    destination = request.destination
    destination.check()
    outputs = [destination.path] if destination.path else []
    if folder := destination.folder:
        # The name of each file that we write holds its criterion. Most folders have no such file.
        criterion = request.options.criterion
        taken = any(criterion in each.name.lower() for each in folder.rglob("*"))
        names = _names_of_tests(request, is_audit) if taken else []
        destination.check(names)
        outputs = [folder / name for name in names]
    existing = tuple(each for each in outputs if os.path.isfile(each))
    return replace(request, scope=replace(request.scope, outputs=existing))


def _names_of_tests(request: Request, is_audit: bool) -> list[str]:
    """The files that a report on every function in scope is written to."""
    from covanalyze.project.analysis import analyze
    from covanalyze.project.batches import heading
    from covanalyze.suite.results import Table

    report = analyze(replace(request.scope, run=False), request.options, heading)
    empty = (Table(request.options.criterion, (), (), 0),)
    functions = tuple(replace(each, tables=empty) for each in report.functions)
    files = render(replace(report, functions=functions, is_audit=is_audit), request.style)
    return list(files) if isinstance(files, dict) else []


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
    if report.notices:
        from covanalyze.render.common.notices import for_standard_error

        for line in for_standard_error(report.notices, request.style.format, request.style.lang):
            click.echo(line, err=True)
    try:
        # With nothing but errors, an earlier report is worth more than an empty one.
        found = report.functions or report.code_changes or report.removed
        worth = found or not report.errors or request.style.format in ("json", "sarif")
        if worth and (request.destination.path or not request.quiet):
            replaced = request.destination.write(render(report, request.style))
            if replaced and not request.quiet:
                from covanalyze.cli.regenerating import print_changes
                from covanalyze.project.replaying import replay

                again = partial(replay, report=report, scope=request.scope)
                print_changes(replaced, request.style.format, request.style.lang, again)
    finally:
        print_errors([*report.errors, *_run_warnings(report)])
    failures = list(failed)
    if request.fail_on:
        from covanalyze.render.content.findings import failed_checks

        failures += failed_checks(report, request.fail_on, request.style.lang)
    for failure in failures:
        click.echo(failure, err=True)
    raise click.exceptions.Exit(2 if report.errors else 1 if failures else 0)
