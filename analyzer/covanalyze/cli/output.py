"""Choosing an output format, and delivering a finished report."""

import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

import click

from covanalyze.errors import InputError
from covanalyze.files import replace_file

_BY_EXTENSION = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "json",
    ".py": "pytest",
    ".java": "junit",
    ".html": "html",
    ".htm": "html",
    ".xlsx": "xlsx",
    ".csv": "csv",
    ".tsv": "tsv",
    ".sarif": "sarif",
    ".mmd": "mermaid",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
}


def implied_format(output: Path | None) -> str | None:
    return _BY_EXTENSION.get(output.suffix.lower()) if output else None


def choose_format(
    named: str | None, output: Path | None, offered: Collection[str], default: str = "markdown"
) -> str:
    """`--format` if given, else what the extension of `-o` implies, else the default."""
    chosen = named or implied_format(output) or default
    if chosen not in offered:
        raise InputError(f"this command cannot write {chosen}; it offers {', '.join(offered)}")
    return chosen


def deliver(report: str | bytes, output: Path | None, format_name: str) -> None:
    """Write to `output`, or to standard output: rendered, if it is Markdown on a terminal."""
    data = report.encode("utf-8", "backslashreplace") if isinstance(report, str) else report
    if output is not None:
        replace_file(output, data)
    elif sys.stdout.isatty() and format_name == "xlsx":
        raise InputError("a workbook cannot be shown on a terminal: name a file with -o")
    elif sys.stdout.isatty() and format_name == "markdown":
        from covanalyze.cli.terminal import show_markdown

        show_markdown(data.decode())
    else:
        _write_out(data)


def _write_out(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise Python would try again on its way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has seen enough
            raise InputError(f"cannot write to standard output: {error.strerror}") from None


def deliver_files(files: dict[str, str], output: Path | None) -> None:
    """Write Java files under the source root `output`, or one of them to the .java file named."""
    if output is None:
        headed = [f"// {name}\n{text}" for name, text in files.items()]
        deliver("\n".join(headed if len(files) > 1 else files.values()), None, "junit")
    elif output.suffix.lower() != ".java":
        for name, text in files.items():
            deliver(text, output / name, "junit")
    elif len(files) > 1:
        raise InputError(f"the tests take {len(files)} files: give -o a folder", str(output))
    else:
        deliver("".join(files.values()), output, "junit")


def print_errors(errors: Iterable[InputError]) -> None:
    for error in errors:
        click.echo(f"covanalyze: {error}", err=True)
