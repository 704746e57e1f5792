"""Several calls on one object as the statements of one test."""

import re
from collections.abc import Mapping, Sequence

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.language import Call, Script
from covanalyze.languages.python.classes import UserClass
from covanalyze.languages.python.entries import Entry
from covanalyze.languages.python.scripts import Writer
from covanalyze.languages.python.stubs import Stub


def write(
    calls: Sequence[Call],
    stubs: Sequence[tuple[Given, Datum]],
    any_method: Entry,
    exceptions: Mapping[str, UserClass],
) -> Script:
    """What `restore` needs comes first, in `contexts`."""
    entries = [call.method for call in calls if isinstance(call.method, Entry)] or [any_method]
    # The writer readies its mocks for `with` if its entry has one.
    sources = {each: each.module.source(each.function.node) for each in entries}
    writer = Writer(max(entries, key=lambda it: sources[it].count("with ")), exceptions)
    made = calls[0].inputs.arguments[0]
    writer.type_name(made.type)
    for given, datum in {g: d for call in calls for g, d in call.inputs.given}.items():
        if given.kind == "global":
            writer.set_global(given, datum)
    opening = [line for line in writer.arrange if line.startswith(("saved_", "module"))]
    writer.arrange = []
    results: dict[Stub, list[tuple[Given, Datum]]] = {}
    for given, datum in stubs:
        if given.target.kind != "attribute":
            results.setdefault(given.target, []).append((given, datum))
    for stub, each in results.items():
        writer.stub(stub, each, early=True)
    name = writer.local("object", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", made.type.name).lower())
    for call in calls:
        for given, datum in call.inputs.given:
            if given.kind == "global":
                value = writer.unparse(datum, given.name)
                writer.arrange.append(f"{writer.place_of(given.target)} = {value}")
            elif given.target.kind == "attribute":
                writer.stub(given.target, [(given, datum)], early=True)
        if isinstance(call.method, Entry):
            lines = _checked_call(writer, call.method, name, made, call)
        else:
            lines = [f"{name} = {writer.unparse(made, any_method.parameters[0].name)}"]
        for change in call.outcome.changes:
            lines += writer.assertions(f"{name}.{_shown(made, change.field or '')}", change.value)
        writer.arrange += [*lines, ""]
    script = Script(
        "",
        imports=tuple(writer.imports),
        helpers=tuple(writer.helpers),
        contexts=tuple(opening),
        arrange=tuple(writer.arrange[:-1]),
        restore=tuple(writer.restore),
    )
    return writer.importing(script)


def _checked_call(writer: Writer, entry: Entry, name: str, made: Datum, call: Call) -> list[str]:
    function, parameters, data = entry.function, entry.parameters[1:], call.inputs.arguments
    texts = [
        each.default_text if datum.type.kind == "default" else writer.unparse(datum, each.name)
        for each, datum in zip(parameters, data, strict=True)
    ]
    usual, writer.entry = writer.entry, entry
    callee, first, is_read = writer.callee(name, made)
    writer.entry = usual
    arguments = first + writer.arguments(parameters, data, texts, function.positional_only - 1)
    text = callee if is_read else f"{callee}({', '.join(arguments)})"
    if function.is_generator or function.is_async:
        text = f"{'list' if function.is_generator else writer.library_name('asyncio.run')}({text})"
    if call.outcome.error:
        return [f"with pytest.raises({writer.type_name(call.outcome.error)}):", f"    {text}"]
    return list(writer.assertions(text, call.outcome.value)) if call.outcome.value else [text]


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
