"""Several calls on one object as the statements of one test."""

import re
from collections.abc import Mapping, Sequence

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.language import Call, Script
from covanalyze.languages.python.emit import mocks
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.checks import assertions
from covanalyze.languages.python.emit.scripts import callee_of, completed, snake_case
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.stubs import Stub


def write(
    calls: Sequence[Call],
    stubs: Sequence[tuple[Given, Datum]],
    any_method: EntryPoint,
    exceptions: Mapping[str, UserClass],
) -> Script:
    """The lines that save globals go in `contexts`, so that they run before any of `arrange`."""
    entries = [call.method for call in calls if isinstance(call.method, EntryPoint)] or [any_method]
    # The builder readies its mocks for `with` if its entry has one.
    sources = {each: each.module.source(each.function.node) for each in entries}
    builder = ScriptBuilder(max(entries, key=lambda it: sources[it].count("with ")), exceptions)
    made = calls[0].inputs.arguments[0]
    builder.type_name(made.type)
    for given, datum in {g: d for call in calls for g, d in call.inputs.given}.items():
        if given.kind == "global":
            builder.set_global(given, datum)
    opening = [line for line in builder.arrange if line.startswith(("saved_", "module"))]
    builder.arrange = []
    results: dict[Stub, list[tuple[Given, Datum]]] = {}
    for given, datum in stubs:
        if given.target.kind != "attribute":
            results.setdefault(given.target, []).append((given, datum))
    for stub, each in results.items():
        mocks.install(builder, stub, each, early=True)
    name = builder.local("object", snake_case(made.type.name))
    for call in calls:
        for given, datum in call.inputs.given:
            if given.kind == "global":
                value = builder.unparse(datum, given.name)
                builder.arrange.append(f"{builder.place_of(given.target)} = {value}")
            elif given.target.kind == "attribute":
                mocks.install(builder, given.target, [(given, datum)], early=True)
        if isinstance(call.method, EntryPoint):
            lines = _checked_call(builder, call.method, name, made, call)
        else:
            lines = [f"{name} = {builder.unparse(made, any_method.parameters[0].name)}"]
        for change in call.outcome.changes:
            lines += assertions(builder, f"{name}.{_shown(made, change.field or '')}", change.value)
        builder.arrange += [*lines, ""]
    script = Script(
        "",
        imports=tuple(builder.imports),
        helpers=tuple(builder.helpers),
        contexts=tuple(opening),
        arrange=tuple(builder.arrange[:-1]),
        restore=tuple(builder.restore),
    )
    return builder.importing(script)


def _checked_call(
    builder: ScriptBuilder, entry: EntryPoint, name: str, made: Datum, call: Call
) -> list[str]:
    function, parameters, data = entry.function, entry.parameters[1:], call.inputs.arguments
    texts = [
        each.default_text if datum.type.kind == "default" else builder.unparse(datum, each.name)
        for each, datum in zip(parameters, data, strict=True)
    ]
    usual, builder.entry = builder.entry, entry
    callee, first, is_read = callee_of(builder, name, made)
    builder.entry = usual
    arguments = first + builder.arguments(parameters, data, texts, function.positional_only - 1)
    text = callee if is_read else f"{callee}({', '.join(arguments)})"
    text = completed(builder, function, text)
    if call.outcome.error:
        return [f"with pytest.raises({builder.type_name(call.outcome.error)}):", f"    {text}"]
    return list(assertions(builder, text, call.outcome.value)) if call.outcome.value else [text]


def _shown(made: Datum, field: str) -> str:
    """The property that just returns a private field, if there is one; else the field."""
    cls, public = made.type.cls, field.lstrip("_").rpartition("__")[2]
    getter = cls.method(public) if isinstance(cls, UserClass) and public != field else None
    if getter and getter.kind == "property" and not getter.wrappers:
        *before, last = (getter.module.source(each) for each in getter.node.body)
        plain = re.fullmatch(rf"return {getter.receiver}\._+{public}", last)
        if plain and all(line[0] in "\"'" for line in before):
            return public
    return field
