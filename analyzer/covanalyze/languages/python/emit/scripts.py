"""One row as a script: its set-up, its call, and the checks of what comes of it."""

import re
from collections.abc import Mapping

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.languages.common.stubs import results_by_stub
from covanalyze.languages.language import Script
from covanalyze.languages.python.emit import mocks
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.checks import assertions, changed, contains, needs_parts
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.types import ITERATOR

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


def _is_constructed(datum: Datum) -> bool:
    """Whether building it runs the user's code."""
    return contains(datum, lambda one: isinstance(getattr(one.factory, "callee", None), UserClass))


def _clear_caches(builder: ScriptBuilder, stubbed: bool) -> None:
    """No test may see what another left in a cache, and no later one a stub's result."""
    for each in builder.entry.callees:
        reachable = each.owner or each.scope.outer is each.module.scope
        plain = each.kind in ("function", "method", "static", "class") and not each.wrappers
        if each.is_cached and reachable and plain:
            name = each.scope.mangled(each.simple_name)
            held = (
                f"{builder.user_class(each.owner)}.{name}"
                if each.owner
                else builder.imported(each.module, name)
            )
            builder.arrange.append(f"{held}.cache_clear()")
            builder.restore += [f"{held}.cache_clear()"] * stubbed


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


def _arguments_of(builder: ScriptBuilder, inputs: Inputs, outcome: Outcome) -> dict[str, str]:
    """Each argument's text. Those that the test refers to again get a variable."""
    referred = {change.name for change in outcome.changes if change.target is None}
    own = [(given, datum) for given, datum in inputs.given if given.kind in ("field", "alias")]
    referred |= {name for given, _ in own for name in given.target[: 1 + (given.kind == "alias")]}
    aliases = {given.target[0]: given.target[1] for given, _ in own if given.kind == "alias"}
    texts: dict[str, str] = {}
    for each, datum in zip(builder.entry.parameters, inputs.arguments, strict=True):
        if each.name in aliases:
            texts[each.name] = texts[aliases[each.name]]
            continue
        if datum.type.kind == "default":
            texts[each.name] = each.default_text
            continue
        texts[each.name] = builder.unparse(datum, each.name)
        built = _is_constructed(datum)
        if (each.name in referred or built) and datum.type.kind != "mock":
            label = snake_case(datum.type.name) if each.role == "receiver" else each.name
            builder.arrange.append(f"{builder.local(each, label)} = {texts[each.name]}")
            texts[each.name] = builder.local(each, label)
    for given, datum in own:
        if given.kind == "field":
            place = f"{texts[given.target[0]]}.{given.target[1]}"
            builder.arrange.append(f"{place} = {builder.unparse(datum, given.name)}")
    return texts


def completed(builder: ScriptBuilder, function: Def, call: str) -> str:
    """The call, with what it takes to run a generator or a coroutine to its end."""
    if function.is_generator:
        return f"list({call})"
    return f"{builder.library_name('asyncio.run')}({call})" if function.is_async else call


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def write(
    entry: EntryPoint, inputs: Inputs, outcome: Outcome, exceptions: Mapping[str, UserClass]
) -> Script:
    builder, function = ScriptBuilder(entry, exceptions), entry.function
    if function.owner or entry.direct:  # the name that matters most is the first to be taken
        builder.imported(entry.module, function.name)
    for given, datum in inputs.given:
        if given.kind == "global":
            builder.save_global(given)
            builder.set_global(given, datum)
    _clear_caches(builder, stubbed=bool(inputs.given))
    early = any(_is_constructed(each) for each in inputs.arguments)
    for stub, results in results_by_stub(inputs.given).items():
        if stub.kind != "decorator":
            mocks.install(builder, stub, results, early)
    texts = _arguments_of(builder, inputs, outcome)
    parameters, data = list(entry.parameters), list(inputs.arguments)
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
    call = callee if is_read else f"{callee}({', '.join(args)})"
    call = completed(builder, function, call)
    plain_call = call == f"{callee}({', '.join(args)})" and not any(
        re.match(r"\*|\w+=", each) for each in args
    )
    known = outcome.kind == "returns" and outcome.value is not None
    checks = [*assertions(builder, "result", outcome.value)] if known and outcome.value else []
    if function.is_initializer and not entry.direct:
        checks = []
    defaulted = {
        each.name
        for each, datum in zip(parameters, data, strict=True)
        if datum.type.kind == "default"
    }
    starred = {each.name for each in parameters if each.role in ("star", "double_star")}
    changes = [
        each
        for each in outcome.changes
        if (each.target or each.name not in defaulted | starred)
        and not contains(each.value, lambda one: one.type is ITERATOR)
    ]
    checks += [line for change in changes for line in changed(builder, change, texts)]
    if outcome.printed:
        redirect, buffer = map(builder.library_name, ("contextlib.redirect_stdout", "io.StringIO"))
        builder.contexts.append(f"{redirect}({buffer}()) as output")
        checks.append(f"assert output.getvalue() == {quoted(outcome.printed)}")
    checks += builder.checks if outcome.kind != "unknown" else []
    simple = (
        plain_call
        and known
        and not (builder.saving or builder.arrange or builder.contexts)
        and len(checks) == 1
    )
    simple = simple and outcome.value is not None and not contains(outcome.value, needs_parts)
    raises = builder.type_name(outcome.error) if outcome.error else None
    expected = builder.unparse(outcome.value) if simple and outcome.value else None
    script = Script(
        call,
        entry.returns is None,
        tuple(builder.imports),
        tuple(builder.helpers),
        (*builder.saving, *builder.arrange),
        tuple(builder.contexts),
        tuple(checks),
        tuple(builder.restore),
        raises,
        callee if simple else None,
        tuple(args) if simple else (),
        expected,
    )
    return builder.importing(script)
