"""`covanalyze completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script for shell completion.

    \b
    bash, zsh:  eval "$(covanalyze completion bash)"
    fish:       covanalyze completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(
        completer(ctx.find_root().command, {}, "covanalyze", "_COVANALYZE_COMPLETE").source()
    )
