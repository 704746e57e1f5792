"""The `covanalyze` command. A subcommand's module is imported only when it is used."""

import atexit
import gc
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import ALIASES

_CRITERIA = {
    "statement": "Run every statement (c0).",
    "branch": "Take every outcome of every decision (c1, decision).",
    "condition": "Make every condition true and false (c2).",
    "cdc": "Cover branch and condition together.",
    "mcdc": "Show that each condition alone flips its decision.",
    "mcc": "Take every combination of the conditions in a decision.",
    "path": "Take every combination across decisions.",
    "basis": "Take a largest set of linearly independent paths.",
    "boundary": "Test both sides of each ordering comparison.",
    "mutation": "Tell the function from each small fault planted in it.",
    "summary": "Compare the criteria: rows needed, and goals by state.",
}

# Subcommand -> the module whose `command` implements it.
_MODULES = {
    "audit": "covanalyze.cli.audit",
    "cfg": "covanalyze.cli.cfg",
    "pairwise": "covanalyze.cli.pairwise",
    "states": "covanalyze.cli.states",
    "completion": "covanalyze.cli.completion",
}


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The program's entry: a fault of ours ends in a message too."""
        # Start-up makes many objects and little garbage, and the way out needs no collection.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            return super().__call__(*args, **kwargs)
        except Exception as error:
            from covanalyze.project.common.workers import describe_crash

            click.echo(f"covanalyze: {describe_crash(error)}", err=True)
            raise SystemExit(2) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_CRITERIA, *_MODULES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        criterion = ALIASES.get(cmd_name.lower(), cmd_name.lower())
        if criterion in _CRITERIA:
            from covanalyze.cli.source import make_command

            return make_command(criterion, _CRITERIA[criterion])
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(_MODULES[cmd_name]).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Criteria, for .py and .java files and folders"):
            formatter.write_dl(list(_CRITERIA.items()))
        commands = {name: self.get_command(ctx, name) for name in _MODULES}
        with formatter.section("Other commands"):
            formatter.write_dl([(n, c.get_short_help_str(100)) for n, c in commands.items() if c])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0].lower().endswith((".py", ".java")):
            ctx.fail(f"name a criterion first, as in: covanalyze branch {args[0]}")
        name, command, rest = super().resolve_command(ctx, args)
        if name and command and not ctx.params.get("no_config") and not ctx.resilient_parsing:
            ctx.default_map = {name: self._configured(ctx, command)}
        return name, command, rest

    def _configured(self, ctx: click.Context, command: click.Command) -> dict[str, Any]:
        from covanalyze.cli.config import defaults, find_config

        config, common = find_config(Path.cwd()), self.get_command(ctx, "branch")
        if config is None or common is None:
            return {}
        ctx.meta["covanalyze.config"] = config.path
        return defaults(config, command, common, self.list_commands(ctx))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"covanalyze: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\ncovanalyze: interrupted", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="covanalyze", prog_name="covanalyze")
@click.option("--no-config", is_flag=True, help="Read neither covanalyze.toml nor pyproject.toml.")
def main(no_config: bool) -> None:
    """Design tests from Python or Java source, a parameter model or a state machine.

    For example: covanalyze branch src/ -o tests.html
    """
