"""The expression with which a test calls the function under test."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def

_UNDECORATED = '''def undecorated(wrapper, name):
    """The function of this name that its decorators have wrapped."""
    found = [wrapper]
    for each in found:
        if inspect.isfunction(each) and each.__code__.co_name == name:
            return each
        inner = [cell.cell_contents for cell in getattr(each, "__closure__", None) or ()]
        for attribute in ("__wrapped__", "__func__", "fget", "func", "callback"):
            inner.append(getattr(each, attribute, None))
        found += [one for one in inner if callable(one) and len(found) < 100]
    raise unittest.SkipTest(f"{name} cannot be reached behind its decorators")'''


def callee_of(
    builder: ScriptBuilder, receiver: str | None, made: Datum | None
) -> tuple[str, list[str], bool]:
    """What to call, the arguments that come first, and whether it is read as a property is."""
    entry, function = builder.entry, builder.entry.function
    owner, first = function.owner, [receiver] if receiver else []
    if function.is_initializer and entry.direct and (cls := entry.made_class or owner):
        return builder.user_class(cls), [], False
    name = function.scope.mangled(function.simple_name)
    home = builder.user_class(owner) if owner else ""
    plain = f"{home}.{name}" if owner else builder.imported(entry.module, name)
    if entry.implied and (not entry.direct or function.kind != "class"):
        first = [f"{home}.__new__({home})" if function.is_initializer else home]
    if entry.signature:
        if owner and owner.data_model:  # reading a hybrid property off its class runs the getter
            plain = f"vars({home})[{quoted(name)}]"
        return f"{plain}.f{entry.signature[:3]}", first, False
    if not entry.direct:
        builder.imports |= {"import inspect": None, "import unittest": None}
        builder.helpers.append(_UNDECORATED)
        held = f"vars({home})[{quoted(name)}]" if owner else plain
        return f"undecorated({held}, {quoted(function.simple_name)})", first, False
    actual = getattr(made.factory, "callee", owner) if made else owner
    overridden = (
        isinstance(actual, UserClass)
        and actual is not owner
        and actual.method(name) is not function
    )
    if function.kind in ("property", "cached"):
        inner = "fget" if function.kind == "property" else "func"
        return (
            (f"{plain}.{inner}", first, False) if overridden else (f"{receiver}.{name}", [], True)
        )
    return (
        (f"{receiver}.{name}", [], False) if receiver and not overridden else (plain, first, False)
    )


def completed(builder: ScriptBuilder, function: Def, call: str) -> str:
    """The call, with what it takes to run a generator or a coroutine to its end."""
    if function.is_generator:
        return f"list({call})"
    return f"{builder.library_name('asyncio.run')}({call})" if function.is_async else call


class CallText(NamedTuple):
    """It `is_plain` if `text` is just the `callee` with positional `arguments`."""

    text: str
    callee: str
    arguments: tuple[str, ...]
    is_plain: bool


def call_of(builder: ScriptBuilder, inputs: Inputs, texts: Mapping[str, str]) -> CallText:
    """`texts` has each argument as the test writes it, by its parameter's name."""
    function = builder.entry.function
    parameters, data = list(builder.entry.parameters), list(inputs.arguments)
    receiver = parameters.pop(0).name if parameters and parameters[0].role == "receiver" else None
    callee, first, is_read = callee_of(
        builder, receiver and texts[receiver], data.pop(0) if receiver else None
    )
    skipped = len(function.plain) - len(parameters)
    args = first + builder.arguments(
        parameters,
        data,
        [texts[each.name] for each in parameters],
        function.positional_only - skipped,
    )
    direct = f"{callee}({', '.join(args)})"
    text = completed(builder, function, callee if is_read else direct)
    positional = not any(re.match(r"\*|\w+=", each) for each in args)
    return CallText(text, callee, tuple(args), text == direct and positional)
