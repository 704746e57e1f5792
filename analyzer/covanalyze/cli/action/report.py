"""The step that analyses, and writes the step summary. It is not given the token."""

import hashlib
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from covanalyze.base.errors import InputError
from covanalyze.cli.action import workflow
from covanalyze.cli.action.base import choose_base
from covanalyze.cli.action.workflow import Event
from covanalyze.cli.main import main

_MAX_SUMMARY_BYTES = 1024 * 1024
# What tells one use of the Action from another.
_OF_A_USE = "GITHUB_WORKFLOW GITHUB_JOB MATRIX PATHS CRITERION DIFF FAIL_ON REPORT_LANG ARGUMENTS"


def write_report() -> int:
    """Returns the command's exit status."""
    folder = tempfile.mkdtemp(prefix="covanalyze-", dir=workflow.variable("RUNNER_TEMP") or None)
    report, paths = Path(folder, "report.md"), workflow.lines("PATHS")
    start = [workflow.variable("CRITERION"), f"-o{report}", f"--max-bytes={_MAX_SUMMARY_BYTES}"]
    named = {"--fail-on": workflow.variable("FAIL_ON"), "--lang": workflow.variable("REPORT_LANG")}
    rest = [f"{flag}={value}" for flag, value in named.items() if value]
    rest += [*workflow.lines("ARGUMENTS"), "--", *paths]
    if _wants_comment():  # first, so that a failure too replaces the last commit's comment
        workflow.set_output("comment-key", _comment_key())
        workflow.set_output("lang", _language([*start, *rest]))
    base = choose_base(workflow.variable("DIFF"), Event(), [*map(Path, paths)])
    status = 0
    try:
        main([*start, *[f"--diff={base}"] * bool(base), *rest], prog_name="covanalyze")
    except SystemExit as ended:
        status = int(ended.code or 0)
    if report.is_file():
        workflow.append("GITHUB_STEP_SUMMARY", report.read_bytes())
        workflow.set_output("report", report)
    return status


def _wants_comment() -> bool:
    said = workflow.variable("COMMENT")
    if said.lower() not in ("true", "false", ""):
        raise InputError(f"comment is true or false, not {said!r}")
    return said.lower() == "true"


def _comment_key() -> str:
    """The same for every run of one use of the Action. A SHA in an input changes with each push."""
    use = [re.sub(r"\b[0-9a-f]{40,64}\b", "", workflow.variable(it)) for it in _OF_A_USE.split()]
    named = workflow.variable("COMMENT_KEY")
    return hashlib.sha256(json.dumps(named or use).encode()).hexdigest()[:16]


def _language(arguments: list[str]) -> str:
    """The report's, which a configuration file may set. The command itself reports bad usage."""
    problems = (InputError, click.ClickException, click.exceptions.Exit)
    with suppress(*problems), main.make_context("covanalyze", list(arguments)) as outer:
        name, command, rest = main.resolve_command(outer, arguments)
        if command:
            return str(command.make_context(name, rest, outer).params.get("lang", "en"))
    return "en"
