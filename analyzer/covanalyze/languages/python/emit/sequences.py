"""Several calls on one object as the statements of one test."""

import re
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.ir.data import Change, Datum, Given
from covanalyze.languages.common.sequences import SequenceWriter
from covanalyze.languages.common.stubs import results_by_stub
from covanalyze.languages.language import Call
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.callees import as_statement, callee_of, completed
from covanalyze.languages.python.emit.checks import assertions
from covanalyze.languages.python.emit.mocks import StubWriter
from covanalyze.languages.python.emit.python_script import PythonScript
from covanalyze.languages.python.emit.unparsing import snake_case
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.exceptions import Exceptions


def write(
    calls: Sequence[Call],
    stubs: Sequence[tuple[Given, Datum]],
    any_method: EntryPoint,
    exceptions: Exceptions,
) -> PythonScript:
    """The lines that save globals go in `contexts`, so that they run before any of `arrange`."""
    entries = [call.method for call in calls if isinstance(call.method, EntryPoint)] or [any_method]
    builder = ScriptBuilder(entries[0], exceptions)
    made = calls[0].inputs.arguments[0]
    builder.type_name(made.type)
    for given in dict.fromkeys(given for call in calls for given, _ in call.inputs.given):
        if given.kind == "global":
            builder.save_global(given)
    # The test lists each stub's results in turn, whatever their keys.
    in_turn = [(replace(given, key=()), datum) for given, datum in stubs]
    builder.mocks.expect(in_turn)
    writer = StubWriter(builder, early=True)
    for stub, results in results_by_stub(in_turn).items():
        if stub.kind != "attribute":
            writer.install(stub, results)
    writer.start()
    _Steps(builder, made, any_method.parameters[0].name).write_calls(calls, builder.arrange)
    script = PythonScript(
        "",
        imports=tuple(builder.imports),
        helpers=tuple(builder.helpers),
        contexts=tuple(builder.saving),
        arrange=tuple(builder.arrange),
        restore=tuple(builder.restore),
        started=tuple(writer.started),
    )
    return builder.importing(script)


class _Steps(SequenceWriter):
    """`receiver` is the name of the methods' first parameter."""

    def __init__(self, builder: ScriptBuilder, made: Datum, receiver: str) -> None:
        self.builder, self.made, self.receiver = builder, made, receiver
        self.name = builder.local("object", snake_case(made.type.name))

    def give(self, given: Given, datum: Datum) -> None:
        builder = self.builder
        if given.kind == "global":
            builder.set_global(given, datum)
        elif given.target.kind == "attribute":
            StubWriter(builder, early=True).install(given.target, [(given, datum)])

    def construct(self, call: Call) -> list[str]:
        return [f"{self.name} = {self.builder.unparse(self.made, self.receiver)}"]

    def checked_call(self, call: Call) -> list[str]:
        builder, entry, outcome = self.builder, call.method, call.outcome
        assert isinstance(entry, EntryPoint)
        function, parameters, data = entry.function, entry.parameters[1:], call.inputs.arguments
        texts = [
            each.default_text if datum.type.kind == "default" else builder.unparse(datum, each.name)
            for each, datum in zip(parameters, data, strict=True)
        ]
        usual, builder.entry = builder.entry, entry
        callee, first, is_read = callee_of(builder, self.name, self.made)
        builder.entry = usual
        arguments = first + builder.arguments(parameters, data, texts, function.positional_only - 1)
        text = callee if is_read else f"{callee}({', '.join(arguments)})"
        text = completed(builder, function, text)
        if outcome.error:
            raising = f"with pytest.raises({builder.type_name(outcome.error)}):"
            return [raising, f"    {as_statement(text)}"]
        if not outcome.value:
            return [as_statement(text)]
        return list(assertions(builder, text, outcome.value))

    def check_changes(self, changes: Sequence[Change]) -> list[str]:
        lines: list[str] = []
        for change in changes:
            field = _shown(self.made, change.field or "")
            lines += assertions(self.builder, f"{self.name}.{field}", change.value)
        return lines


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
