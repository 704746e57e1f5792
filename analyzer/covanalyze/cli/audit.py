"""`covanalyze audit`."""

import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.cli.destination import TEST_FORMATS, real
from covanalyze.cli.options import Request, read_request, refuse_unnoticed, source_options
from covanalyze.cli.output import print_errors
from covanalyze.cli.progress import counter, progress_bar
from covanalyze.cli.source import claim_outputs, publish
from covanalyze.criteria.options import ALIASES, CRITERIA
from covanalyze.runtime.common.processes import cleaning_up_on_signals

if TYPE_CHECKING:
    from covanalyze.suite.audit.noticing import Review
    from covanalyze.suite.results import Report

# The tests have ended once. When they run again, they have this many seconds more, and this many
# times as long as the whole audit took.
_SPARE_SECONDS, _SLOWER = 600, 3
_TESTS = "covanalyze.audit.command"
_ADVICE = (
    "It must import or compile these very sources, and a Python that it starts must keep PYTHONPATH"
)


class _WithTrailingCommand(click.Command):
    """Click would take what follows `--` for more paths."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            at = args.index("--")
            args, ctx.meta[_TESTS] = args[:at], args[at + 1 :]
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["CRITERION PATH... [OPTIONS] (--cases TABLE | -- COMMAND...)"]


def _percent(ctx: click.Context, option: click.Parameter, value: str | None) -> float | None:
    try:
        number = None if value is None else float(str(value).removesuffix("%"))
    except ValueError:
        number = -1
    if number is not None and not 0 <= number <= 100:
        raise click.BadParameter("expected a number from 0 to 100")
    return number


@click.command("audit", cls=_WithTrailingCommand)
@click.argument("criterion", type=click.Choice([*CRITERIA, *ALIASES], case_sensitive=False))
@click.option(
    "--cases",
    metavar="TABLE",
    type=click.Path(path_type=Path, readable=False),
    help="Your cases: CSV, TSV, xlsx, or a JSON report.",
)
@click.option(
    "--cases-encoding", metavar="NAME", help="Of that table.  [default: as --encoding, or UTF-8]"
)
@click.option(
    "--fail-under",
    metavar="PERCENT",
    callback=_percent,
    help="Exit 1 if coverage, with the infeasible goals set aside, is lower.",
)
@source_options
@cleaning_up_on_signals()
def command(
    criterion: str,
    cases: Path | None,
    cases_encoding: str | None,
    fail_under: float | None,
    **values: Any,
) -> None:
    """Measure your existing tests, and design the rows that they lack.

    With --cases nothing is executed, unless --run is given. COMMAND, such as `pytest` or
    `mvn test`, runs in a temporary copy of the project. With --diff it also runs with each change
    put back, to see whether a test notices.
    """
    from covanalyze.render.audit import report as audit

    tests = click.get_current_context().meta.get(_TESTS)
    if bool(tests) == (cases is not None):
        raise click.UsageError(
            "give either --cases TABLE, or -- and the command that runs your tests"
        )
    request = read_request(criterion, values)
    output = request.destination.path
    if cases and output and real(output) == real(cases):
        raise click.UsageError(
            f"-o names the table of cases, {output}, which the report would replace. Not even "
            "--force allows that"
        )
    if request.style.format in TEST_FORMATS or (output and output.suffix in (".py", ".java")):
        writer = _writer(request, cases)
        request = replace(request, destination=replace(request.destination, writer=writer))
    reviews = bool(tests) and request.scope.diff is not None
    if "unnoticed" in request.fail_on and not reviews:
        refuse_unnoticed()
    # The review compares the versions, so the audit need not.
    request = replace(request, scope=replace(request.scope, compares=not reviews))
    request = claim_outputs(request, is_audit=True)
    status, start = 0, time.monotonic()
    if cases:
        report = _of_table(request, cases, cases_encoding or request.scope.encoding)
    elif request.options.criterion == "mutation":
        report = _of_mutants(request, tests or [])
    else:
        status, report = _of_command(request, tests or [])
    lang, failed = request.style.lang, []
    if reviews:
        from covanalyze.render.audit.noticing import failed_checks
        from covanalyze.suite.audit.noticing import ReviewedAudit

        review = _review(request, tests or [], time.monotonic() - start)
        report = ReviewedAudit.of(report, review)
        failed = failed_checks(review, request.fail_on, lang)
        request = replace(request, fail_on=request.fail_on - {"new-dead"})
    elsewhere = output or request.style.format not in ("markdown", "json", "html")
    if report.functions and elsewhere and not request.quiet:
        click.echo(audit.summary(report, lang), err=True)
    failed += audit.failures(report, lang, fail_under, status)
    publish(report, request, audit.render, failed)


def _writer(request: Request, cases: Path | None) -> str:
    """Names this audit in the tests that it writes. An audit of something else gets another name.

    In a folder each file of tests is for one source, so there the paths do not matter.
    """
    paths = [
        *([cases] if cases else []),
        *(() if request.destination.folder else request.scope.paths),
    ]
    subject = sorted(Path(os.path.relpath(real(path))).as_posix() for path in paths)
    key = hashlib.sha256(ascii((subject, sorted(request.scope.functions))).encode()).hexdigest()
    return f"covanalyze audit {request.options.criterion} ({key[:8]})"


def _of_table(request: Request, table: Path, encoding: str | None) -> "Report":
    from covanalyze.project.audit import FunctionClues, Surveyed, audit_table, survey
    from covanalyze.render.spreadsheets.case_tables import read_cases
    from covanalyze.suite.audit.case_table import TableCase

    surveyed = survey(request.scope, request.options)
    functions = [each for each in surveyed.functions if isinstance(each, Surveyed)]
    if not functions:
        return surveyed
    cases = []
    notices: list[Notice] = []
    parameters = [name for function in functions for name in function.parameters]
    for case in read_cases(table, encoding, parameters, notices):
        kind, value = case.expected or (None, None)
        returns, raises = (value if kind == each else None for each in ("returns", "raises"))
        void = kind == "returns" and value is None
        place = table.as_posix(), case.line, case.id
        written = TableCase(
            *place,
            case.inputs,
            case.given,
            returns,
            raises,
            void,
            case.stored,
            case.effects,
            case.code,
        )
        cases.append((written, FunctionClues(case.function, case.function_line, case.file)))
    with progress_bar() as watcher:
        report, unused = audit_table(request.scope, request.options, surveyed, cases, watcher)
    if request.options.criterion == "mutation":
        from covanalyze.project.mutation_audit import on_changed_lines

        report = _with_rows_to_add(request, on_changed_lines(request.scope, report))
    if unused:
        click.echo(
            f"covanalyze: {table}: not a parameter, so not used: {', '.join(unused)}", err=True
        )
        details: dict[str, str | int] = {"names": ", ".join(unused), "count": len(unused)}
        notices.append(Notice("tables", "not_used", details, file=str(table), is_warning=True))
    return replace(report, notices=(*notices, *report.notices))


def _of_command(request: Request, tests: list[str]) -> tuple[int, "Report"]:
    from covanalyze.project.audit import audit_records, run_command, survey

    surveyed = survey(request.scope, request.options, instrumenting=True)
    if not surveyed.functions:
        return 0, surveyed
    status, records = run_command(request.scope, surveyed, tests)
    if not any(recorded.calls for recorded in records.values()):
        if status:
            print_errors(surveyed.errors)
            raise InputError(
                f"{tests[0]} ended with exit status {status} before it called any of the functions"
            )
        click.echo(f"covanalyze: the command called none of the functions. {_ADVICE}", err=True)
    with progress_bar() as watcher:
        return status, audit_records(request.scope, request.options, records, watcher)


def _with_rows_to_add(request: Request, tried: "Report") -> "Report":
    from covanalyze.project.mutation_audit import with_rows_to_add

    with progress_bar() as watcher:
        return with_rows_to_add(request.scope, request.options, tried, watcher)


def _of_mutants(request: Request, tests: list[str]) -> "Report":
    from covanalyze.project.mutation_audit import list_mutants, planted, switchable, with_trials
    from covanalyze.render.common.phrases import Phrasebook
    from covanalyze.runtime.mutation.trials import CommandFails

    tell, start = Phrasebook(request.style.lang, "audit"), time.monotonic()

    def say(text: str) -> None:
        if not request.quiet:
            click.echo(f"covanalyze: {text}", err=True)

    def in_words(done: int, total: int) -> str:
        return tell.text("progress_mutants", done=done, count=total)

    listed = list_mutants(request.scope, request.options)
    if not (mutants := planted(listed)):
        return _with_rows_to_add(request, listed)
    say(tell.text("progress_start", count=len(mutants)))
    try:
        with switchable(request.scope, listed, tests) as trials, counter(in_words, say) as watcher:
            if not trials.reaches_any:
                click.echo(f"covanalyze: the command reached no mutant. {_ADVICE}", err=True)
            elif not trials.is_served:
                say(tell.text("progress_whole"))
            found = trials.try_all(watcher)
    except CommandFails as failure:
        click.echo(failure.output, err=True, nl=False)
        print_errors(listed.errors)
        click.echo(f"covanalyze: {tell.text('tests_fail', status=failure.status)}", err=True)
        raise click.exceptions.Exit(1 if failure.reached_any else 2) from None
    if tried := sum(each.fate != "not reached" for each in found):
        say(tell.text("progress_done", count=tried, seconds=round(time.monotonic() - start)))
    return _with_rows_to_add(request, with_trials(listed, found))


def _review(request: Request, tests: list[str], seconds: float) -> "Review":
    """`seconds` have gone into the audit so far."""
    from covanalyze.project.noticing.verdicts import compare_versions, review
    from covanalyze.render.common.phrases import Phrasebook

    tell = Phrasebook(request.style.lang, "noticing")

    def say(text: str) -> None:
        if not request.quiet:
            click.echo(f"covanalyze: {text}", err=True)

    with progress_bar() as bar:
        report = compare_versions(replace(request.scope, compares=True), request.options, bar)
    if report.functions or report.code_changes:
        say(tell.text("progress_start"))
    with counter(lambda done, total: tell.text("progress", done=done, count=total), say) as watcher:
        return review(request.scope, report, tests, _SPARE_SECONDS + _SLOWER * seconds, watcher)
