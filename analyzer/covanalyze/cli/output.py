"""Choosing an output format, and printing a finished report."""

import codecs
import io
import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

import click

from covanalyze.base.errors import InputError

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
_STAND_INS = {"–": "-", "—": "--", "…": "...", "→": "->", "≤": "<=", "✓": "ok", "•": "*", "▌": "|"}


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


def print_report(data: bytes, format_name: str) -> None:
    """A pipe or a file gets the bytes. A terminal gets text in its own encoding."""
    if not sys.stdout.isatty():
        _write_out(data)
        return
    if format_name == "xlsx":
        raise InputError("a workbook cannot be shown on a terminal: name a file with -o")
    codecs.register_error("stand-in", _stand_in)
    shown = data.decode("utf-8-sig").encode(sys.stdout.encoding, "stand-in")
    if format_name != "markdown":
        _write_out(shown)
        return
    from covanalyze.cli.terminal import show_markdown

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="stand-in")  # for the bullets and rules that Rich adds
    show_markdown(shown.decode(sys.stdout.encoding))


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """What a terminal shows for a character that it lacks. An escape keeps a value exact."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start]
    return _STAND_INS.get(lacking) or ascii(lacking)[1:-1], error.start + 1


def _write_out(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise Python would try again on its way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has seen enough
            raise InputError(f"cannot write to standard output: {error.strerror}") from None


def print_errors(errors: Iterable[InputError]) -> None:
    for error in errors:
        click.echo(f"covanalyze: {error}", err=True)


def print_note(text: str) -> None:
    click.echo(f"covanalyze: note: {text}", err=True)
