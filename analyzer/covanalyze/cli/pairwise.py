"""`covanalyze pairwise`."""

import math
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes
from covanalyze.cli.destination import real
from covanalyze.cli.options import read_destination, source_options
from covanalyze.cli.pict_flags import OPTIONS, SEPARATOR_NAMES, random_seed, read_flag
from covanalyze.cli.source import design_for_source
from covanalyze.criteria.options import EVERY_FACTOR
from covanalyze.render.common.escape import one_line

if TYPE_CHECKING:
    from covanalyze.pairwise.design import Designer
    from covanalyze.pairwise.model import Model

FORMATS = ("markdown", "tsv", "csv", "xlsx", "json")

_FILE = click.Path(path_type=Path)


@dataclass(frozen=True, slots=True)
class _Options:
    order: str | None
    effort: float
    seed_rows: Path | None
    measure: bool
    mixed_strength: bool
    value_separator: str
    alias_separator: str
    negative_prefix: str
    case_sensitive: bool
    random: str | None
    encoding: str | None


_FOR_BOTH = [
    "paths",
    "order",
    "encoding",
    "format_name",
    "output",
    "force",
    "lang",
    "fail_on",
    "help",
]
_FOR_MODELS = [
    "stats",
    "pict_stats",
    "pict_format",
    *(each.name for each in fields(_Options) if each.name not in _FOR_BOTH),
]


class _PictCommand(click.Command):
    """Also takes PICT's spelling of the options, such as `/o:3`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option)]
        take_a_value = {name for each in options if not each.is_flag for name in each.opts}
        spelt: list[str] = []
        letters: set[str] = set()
        for previous, argument in zip(["", *args], args, strict=False):
            flag = None if previous in take_a_value else _read_flag(argument)
            if flag is None:
                spelt.append(argument)
                continue
            letter, value = flag
            if letter in letters:
                raise click.UsageError(f"/{letter} is given twice", ctx)
            letters.add(letter)
            if option := OPTIONS.get(letter):
                spelt.append(f"{option}={value}" if option in take_a_value else option)
        return super().parse_args(ctx, spelt)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "For a model": []}
        for option in (each for each in self.get_params(ctx) if isinstance(each, click.Option)):
            title = "For a model" if option.name in _FOR_MODELS else "For source code"
            title = "Options" if option.name in _FOR_BOTH else title
            sections.setdefault(title, []).extend(filter(None, [option.get_help_record(ctx)]))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _read_flag(argument: str) -> tuple[str, str] | None:
    """A value that PICT would refuse goes to our option, which may take it or say what is wrong."""
    found = re.fullmatch(r"[/-]([odanerf]):(.*)", argument, re.IGNORECASE | re.DOTALL)
    written = (found[1].lower(), found[2]) if found else None
    return written if written == ("r", "any") else read_flag(argument) or written


def _character(ctx: click.Context, option: click.Parameter, value: str) -> str:
    value = SEPARATOR_NAMES.get(value.lower(), value)
    if len(value) != 1:
        raise click.BadParameter("expected one character, 'tab' or 'space'")
    return value


def _number_or(word: str, least: int) -> Any:
    def check(ctx: click.Context, option: click.Parameter, value: str | None) -> str | None:
        if value is None or value.lower() == word:
            return value and word
        if not re.fullmatch("[0-9]{1,18}", value) or int(value) < least:
            raise click.BadParameter(f"expected a whole number from {least} up, or {word!r}")
        return value

    return check


@click.command("pairwise", cls=_PictCommand)
@source_options
@click.option(
    "--order",
    metavar="N|max",
    callback=_number_or("max", 1),
    help="Cover every combination of any N factors. (/o:N)  [default: 2]",
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 1000),
    default=1.0,
    metavar="X",
    help="Search X times as long for fewer rows; 0 does not search.  [default: 1]",
)
@click.option("--seed-rows", type=_FILE, help="An existing suite to keep and extend. (/e:FILE)")
@click.option("--measure", is_flag=True, help="Only report what the seed rows cover and miss.")
@click.option(
    "--mixed-strength",
    is_flag=True,
    help="A sub-model only sets the order among its parameters, which needs far fewer rows.",
)
@click.option(
    "--value-separator",
    default=",",
    metavar="C",
    callback=_character,
    help="(/d:C)  [default: ,]",
)
@click.option(
    "--alias-separator", default="|", metavar="C", callback=_character, help="(/a:C)  [default: |]"
)
@click.option(
    "--negative-prefix", default="~", metavar="C", callback=_character, help="(/n:C)  [default: ~]"
)
@click.option("--case-sensitive", is_flag=True, help="In names and in rules. (/c)")
@click.option(
    "--random",
    metavar="N|any",
    callback=_number_or("any", 0),
    help="Another design, the same for the same N. (/r:N, /r)",
)
@click.option("--stats", is_flag=True, help="Print only the counts.")
@click.option("--pict-stats", is_flag=True, help="Print only PICT's counts, as it does. (/s)")
@click.option(
    "--pict-format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    help="Print only the rows, as PICT does. (/f:text, /f:json)",
)
def command(**values: Any) -> None:
    """Design few rows that cover every valid pair of values.

    PATH is a model: a file in PICT's language, or a table of factors and levels (.csv, .tsv,
    .xlsx). Or it is .py or .java files or folders, where a function's conditions are the factors.
    """
    paths: tuple[Path, ...] = values["paths"]
    if any(path.suffix.lower() in (".py", ".java") or os.path.isdir(path) for path in paths):
        _refuse(lambda name: name in _FOR_MODELS, "a model, not source code")
        order = EVERY_FACTOR if values["order"] == "max" else int(values["order"] or 2)
        design_for_source("pairwise", values | {"order": order})
    elif len(paths) > 1:
        raise click.UsageError(f"expected one model, and options: what is {str(paths[1])!r}?")
    else:
        _refuse(lambda name: name not in _FOR_MODELS + _FOR_BOTH, "source code, not a model")
        _design_for_model(paths[0], values)


def _refuse(misplaced: Callable[[str], bool], meant_for: str) -> None:
    """What a configuration file says may go unused, but not what was typed."""
    ctx = click.get_current_context()
    for option in ctx.command.params:
        name = option.name or ""
        if misplaced(name) and ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[-1]} is for {meant_for}")


def _design_for_model(model: Path, values: dict[str, Any]) -> None:
    from covanalyze.pairwise.pict_count import combinations_as_in_pict
    from covanalyze.render.common import notices
    from covanalyze.render.pairwise import pict
    from covanalyze.render.pairwise.report import render_design, statistics

    started = time.monotonic()
    options = _Options(**{field.name: values[field.name] for field in fields(_Options)})
    checks, seeds = values["fail_on"], options.seed_rows
    only_counts = values["stats"] or values["pict_stats"]
    # An extended suite may take the place of its seed rows; a measurement may not.
    inputs = [model, seeds] if seeds and (options.measure or only_counts) else [model]
    destination = read_destination(values | {"paths": inputs}, FORMATS)
    chosen = "text" if only_counts else _pict_layout(values) or destination.format
    recognises = partial(_is_our_table, model, options)
    destination = replace(destination, format=chosen, recognises=recognises)
    destination.check()
    designer = _designer(model, options)
    explain = chosen in ("markdown", "xlsx", "json")
    design = designer.design(explain=explain, suite=bool(seeds), measure=options.measure)
    for warning in design.warnings:
        click.echo(f"covanalyze: warning: {one_line(warning)}", err=True)
    for line in notices.for_standard_error(design.notices, chosen, values["lang"]):
        click.echo(line, err=True)
    if values["pict_stats"]:
        count = combinations_as_in_pict(designer.model, designer.order, designer.rows)
        destination.write(pict.statistics(count, len(design.cases), time.monotonic() - started))
    elif only_counts:
        destination.write(statistics(design))
    elif chosen == "pict-json":
        destination.write(pict.as_json(design, options.negative_prefix))
    else:
        destination.write(render_design(design, chosen, values["lang"]))
    dead = any(len(exclusion.levels) == 1 for exclusion in design.exclusions)
    if (dead and "dead" in checks) or (design.undecided and "unknown" in checks):
        raise click.exceptions.Exit(1)


def _pict_layout(values: dict[str, Any]) -> str | None:
    """The format that /f asks for, which a typed --format must not contradict."""
    source = click.get_current_context().get_parameter_source
    layout = {"text": "tsv", "json": "pict-json"}.get(values["pict_format"])
    if source("format_name") is not ParameterSource.COMMANDLINE:
        return layout
    if source("pict_format") is ParameterSource.COMMANDLINE and layout != values["format_name"]:
        raise click.UsageError("give either /f or --format, not both")
    return None


def _is_our_table(path: Path, options: _Options, file: Path) -> bool:
    from covanalyze.pairwise.design import Settings
    from covanalyze.pairwise.recognition import is_a_design, is_kept, whole_rows
    from covanalyze.render.pairwise.pict import is_our_output
    from covanalyze.render.recognition import plain_rows

    model = _read_model(path, options)
    try:
        if is_our_output(read_bytes(file).decode("utf-8", "replace"), model):
            return True
        seeds = whole_rows(file, plain_rows(file), model)
    except InputError:
        return False
    if seeds is None:
        return False
    order = _order(model, options)
    if options.seed_rows and real(options.seed_rows) == real(file):
        return is_kept(seeds, model)
    if options.measure and all(len(seed.cells) == (order or 2) for seed in seeds):
        return True  # the combinations that a suite misses
    return is_a_design(seeds, model, Settings(order, mixed_strength=options.mixed_strength))


def _order(model: "Model", options: _Options) -> int | None:
    return len(model.inputs) if options.order == "max" else int(options.order or 0) or None


def _read_model(path: Path, options: _Options) -> "Model":
    from covanalyze.pairwise.design import read_model
    from covanalyze.pairwise.model import Dialect

    marks = (options.value_separator, options.alias_separator, options.negative_prefix)
    return read_model(path, options.encoding, Dialect(*marks, options.case_sensitive))


def _designer(path: Path, options: _Options) -> "Designer":
    from covanalyze.pairwise.design import Designer, Settings
    from covanalyze.pairwise.seeds import read_seeds

    if math.isnan(options.effort):
        raise click.UsageError("--effort must be a number")
    if options.measure and not options.seed_rows:
        raise click.UsageError("--measure needs the suite to measure: give --seed-rows FILE")
    model = _read_model(path, options)
    seeds = read_seeds(options.seed_rows, model, options.encoding) if options.seed_rows else []
    settings = Settings(
        _order(model, options), options.effort, _random_seed(options.random), options.mixed_strength
    )
    return Designer(model, settings, seeds)


def _random_seed(asked: str | None) -> int:
    seed = random_seed(asked)
    if asked:
        click.echo(f"Used seed: {seed}", err=True)
    return seed
