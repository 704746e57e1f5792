"""Click. A command's function is called behind its decorators, with its options as arguments."""

from collections.abc import Sequence

from covanalyze.languages.python.library import calls, named_values
from covanalyze.languages.python.library.frameworks import facts, web
from covanalyze.languages.python.library.frameworks.facts import Arguments, ClassFacts
from covanalyze.languages.python.library.kinds import Named, class_of, scalar, string
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, TRUE, Unmodelled, Value

_STYLES = ("fg", "bg", "bold", "dim", "underline", "italic")


def _echo(m: Machine, args: Sequence[Value], keywords: Arguments) -> Value:
    """Where the output is no terminal, Click leaves colours out."""
    plain = {name: value for name, value in keywords.items() if name not in _STYLES}
    given = facts.bound(("message", "*", "nl", "err"), args, plain)
    message = given.get("message", NULL)
    ends_line, is_error = scalar(given.get("nl", TRUE)), scalar(given.get("err", NULL))
    written = scalar(message)
    if class_of(message) in (bytes, bytearray) or (isinstance(written, str) and "\x1b" in written):
        raise Unmodelled("click.echo()")
    options: dict[str, Value] = {"end": string("\n" if ends_line else "")}
    options |= {"file": Named("sys.stderr")} if is_error else {}
    shown = string("") if message is NULL else message
    return calls.call(m, named_values.builtin("print") or NULL, [shown], options)


def _error(m: Machine, given: Arguments) -> Arguments:
    return {"message": web.text(m, given.get("message", NULL))}


facts.VALUES |= dict.fromkeys(["click.echo", "click.secho"], calls.LibraryClosure(_echo))
for _name, _base, _taken in (
    ("ClickException", "Exception", ("message",)),
    ("UsageError", "click.ClickException", ("message", "ctx")),
    ("BadParameter", "click.UsageError", ("message", "ctx", "param", "param_hint")),
):
    facts.define(
        ClassFacts(f"click.{_name}", [_base], _taken, _error, ["failed"]),
        f"click.exceptions.{_name}",
    )
facts.define(ClassFacts("click.Abort", ["RuntimeError"]), "click.exceptions.Abort")
facts.registering("typer.Typer", "callback command")
facts.ENDING |= dict.fromkeys(
    ["click", "typer"], r"(.*[._])?(ctx|context)(\(\))?[.](abort|exit|fail)"
)
