"""`covanalyze-pict`: PICT's arguments, output and exit codes, for scripts written for PICT."""

import codecs
import locale
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import click

from covanalyze.base.charsets import python_codec
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes, read_text
from covanalyze.cli.output import print_report
from covanalyze.cli.pict_flags import random_seed, read_flag
from covanalyze.pairwise.model import Dialect, Model
from covanalyze.pairwise.pict import add_rules, read_head
from covanalyze.render.common.escape import one_line

if TYPE_CHECKING:
    from covanalyze.pairwise.seeds import Seed

_USAGE = """\
Few test cases that cover every pair of values, with the command line of PICT

Usage: covanalyze-pict model [options]

Options:
 /o:N|max         - How many parameters to combine (default: 2)
 /d:C             - What separates values (default: ,)
 /a:C             - What separates aliases (default: |)
 /n:C             - What marks a negative value (default: ~)
 /e:file          - Rows to keep and extend
 /r[:N]           - Another design, the same for the same N
 /f:text|json     - The layout of the rows (default: text)
 /c               - Tell upper case from lower
 /s               - Print the counts, not the rows
 --encoding=NAME  - Of the files and the output (default: UTF-8, or else the system's)

For a report on the same model, run: covanalyze pairwise model"""


class Status(IntEnum):
    """PICT's exit codes."""

    GENERATION_ERROR = 2
    BAD_OPTION = 3
    BAD_MODEL = 4
    BAD_CONSTRAINTS = 5
    BAD_SEED_FILE = 6


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] in ("/?", "-?", "--help"):
        click.echo(_USAGE)
        raise SystemExit(Status.BAD_OPTION)
    try:
        _run(Path(arguments[0]), arguments[1:])
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except Exception as error:
        from covanalyze.project.common.workers import describe_crash

        click.echo(f"Generation Error: {describe_crash(error)}", err=True)
        raise SystemExit(Status.GENERATION_ERROR) from None


@contextmanager
def _failing_as(status: Status, kind: type[InputError] = InputError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        click.echo(f"Input Error: {error}", err=True)
        raise SystemExit(status) from None


def _run(path: Path, options: Sequence[str]) -> None:
    """The stages stand in PICT's order, since the first fault decides the exit code."""
    started = time.monotonic()
    with _failing_as(Status.BAD_OPTION):
        flags = _read_flags(options)
    marks = flags.get("d", ","), flags.get("a", "|"), flags.get("n", "~")
    model = Model(str(path), Dialect(*marks, case_sensitive="c" in flags, strict=True))
    with _failing_as(Status.BAD_MODEL):
        encoding = flags.get("encoding") or _encoding_of(path)
        rules = read_head(model, read_text(path, encoding))

    # These load slowly, and a faulty command line need not wait for them.
    from covanalyze.pairwise.design import Contradiction, Designer, Settings
    from covanalyze.pairwise.pict_count import combinations_as_in_pict
    from covanalyze.render.common import notices
    from covanalyze.render.pairwise import pict

    with _failing_as(Status.BAD_SEED_FILE):
        seeds = _seeds(Path(flags["e"]), model, flags.get("encoding")) if "e" in flags else []
    with _failing_as(Status.BAD_MODEL):
        order = _order(model, flags.get("o"))
    seed = random_seed(flags.get("r")) % 2**16
    with _failing_as(Status.BAD_CONSTRAINTS):
        add_rules(model, rules)
    with _failing_as(Status.BAD_CONSTRAINTS, Contradiction):
        designer = Designer(model, Settings(order, random_seed=seed), seeds)
        design = designer.design(explain=False)
        if all(case.negative for case in design.cases):
            raise Contradiction("the rules allow no row without a negative value", model.file)

    if "r" in flags:
        click.echo(f"Used seed: {seed}", err=True)
    for warning in design.warnings:
        click.echo(f"Input Warning: {one_line(warning)}", err=True)
    for line in notices.for_standard_error(design.notices, "tsv", "en"):
        click.echo(line, err=True)
    if "s" in flags:
        count = combinations_as_in_pict(model, order, designer.rows)
        _print(pict.statistics(count, len(design.cases), time.monotonic() - started), "utf-8")
    elif flags.get("f") == "json":
        _print(pict.as_json(design, model.dialect.negative_prefix), "utf-8")
    else:
        header = [factor.name for factor in design.factors]
        _print(pict.as_text([header, *(case.levels for case in design.cases)]), encoding)


def _read_flags(arguments: Sequence[str]) -> dict[str, str]:
    flags: dict[str, str] = {}
    rest = iter(arguments)
    for argument in rest:
        flag = read_flag(argument)
        if argument.partition("=")[0] == "--encoding":
            flag = "encoding", python_codec(argument.partition("=")[2] or next(rest, ""))
        if flag is None:
            raise InputError(f"Unknown option: {argument}")
        if flag[0] in flags:
            raise InputError(f"Option '{flag[0]}' is given twice")
        flags[flag[0]] = flag[1]
    return flags


def _encoding_of(path: Path) -> str:
    """PICT takes UTF-8 or the system's code page, and answers a byte order mark with one.

    That mark is what lets Excel open the output. Plain ASCII needs none.
    """
    if not os.path.isfile(path):  # a pipe can be read only once
        return "utf-8"
    data = read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return locale.getencoding()
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) and not text.isascii() else "utf-8"


def _seeds(path: Path, model: Model, encoding: str | None) -> "list[Seed]":
    """PICT stops only at a file that it cannot open or decode."""
    from covanalyze.pairwise.seeds import read_seeds
    from covanalyze.tables import WORKBOOK_SUFFIXES

    encoding = encoding or _encoding_of(path)
    try:
        return read_seeds(path, model, encoding)
    except InputError as error:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            raise
        read_text(path, encoding)
        model.warnings.append(f"{error}; the seed rows are left out")
        return []


def _order(model: Model, asked: str | None) -> int:
    """To PICT, a sub-model is one of the things that are combined."""
    bundled = model.bundled
    outside = sum(column not in bundled for column in model.inputs)
    most = min(len(model.submodels) + outside, len(model.inputs))
    if asked in (None, "max"):
        return most if asked else min(2, most)
    if int(asked or 0) > most:
        things = "sub-models and parameters outside them" if bundled else "parameters"
        message = f"the order, {asked}, is more than the number of {things}, {most}"
        raise InputError(message, model.file)
    return int(asked or 0)


def _print(text: str, encoding: str) -> None:
    """A terminal shows text whatever the model's encoding."""
    encoding = "utf-8" if sys.stdout.isatty() else encoding
    print_report(text.replace("\n", os.linesep).encode(encoding, "backslashreplace"), "text")
