"""One row as a script: its set-up, its call, and the checks of what comes of it."""

import re
from collections.abc import Mapping

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.languages.common.stubs import results_by_stub
from covanalyze.languages.language import Script
from covanalyze.languages.python.emit import mocks
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.callees import call_of
from covanalyze.languages.python.emit.checks import assertions, changed, contains, needs_parts
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.types import ITERATOR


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
    call = call_of(builder, inputs, texts)
    known = outcome.kind == "returns" and outcome.value is not None
    checks = [*assertions(builder, "result", outcome.value)] if known and outcome.value else []
    if function.is_initializer and not entry.direct:
        checks = []
    defaulted = {
        each.name
        for each, datum in zip(entry.parameters, inputs.arguments, strict=True)
        if datum.type.kind == "default"
    }
    starred = {each.name for each in entry.parameters if each.role in ("star", "double_star")}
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
        call.is_plain
        and known
        and not (builder.saving or builder.arrange or builder.contexts)
        and len(checks) == 1
    )
    simple = simple and outcome.value is not None and not contains(outcome.value, needs_parts)
    raises = builder.type_name(outcome.error) if outcome.error else None
    expected = builder.unparse(outcome.value) if simple and outcome.value else None
    script = Script(
        call.text,
        entry.returns is None,
        tuple(builder.imports),
        tuple(builder.helpers),
        (*builder.saving, *builder.arrange),
        tuple(builder.contexts),
        tuple(checks),
        tuple(builder.restore),
        raises,
        call.callee if simple else None,
        call.arguments if simple else (),
        expected,
    )
    return builder.importing(script)
