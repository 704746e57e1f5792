"""Several calls on one object as the statements of one test."""

from collections.abc import Sequence

from covanalyze.ir.data import Change, Datum, Given
from covanalyze.languages.common.sequences import SequenceWriter
from covanalyze.languages.java.emit import mocks, safety
from covanalyze.languages.java.emit.checks import Checks
from covanalyze.languages.java.emit.scripts import (
    JavaScript,
    finished,
    set_again,
    set_global,
    set_setting,
)
from covanalyze.languages.java.emit.type_names import Blocked
from covanalyze.languages.java.emit.writer import as_statement, short_name
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import THIS, UserMethod
from covanalyze.languages.language import Call


def write(
    method: UserMethod, calls: Sequence[Call], stubs: Sequence[tuple[Given, Datum]]
) -> JavaScript:
    try:
        return _SequenceScript(method, calls[0].inputs.arguments[0], stubs).script(calls)
    except Blocked as blocked:
        return JavaScript("", skipped=str(blocked), blocked=True)


def _is_set(given: Given) -> bool:
    """Whether a statement gives it its value, and not a mock."""
    return given.kind == "global" or mocks.is_setting(given)


class _SequenceScript(SequenceWriter):
    def __init__(
        self, method: UserMethod, made: Datum, stubs: Sequence[tuple[Given, Datum]]
    ) -> None:
        cls = ir_types.class_of(made.type)  # which may only inherit the method
        self.made, self.cls = made, cls if isinstance(cls, UserClass) else method.owner
        self.out = mocks.MockingWriter(self.cls.unit, stubs)
        self.type = self.out.nameable(ir_types.static_of(made.type))
        self.name = ""
        # The globals and settings that the start of the test has set to their first values.
        self.preset: dict[Given, Datum] = {}

    def script(self, calls: Sequence[Call]) -> JavaScript:
        """What `restore` needs is declared first, in `contexts`."""
        out = self.out
        out.replace_classes()
        stubbing, out.statements = out.statements, []
        self.preset = {
            given: datum
            for call in reversed(calls)
            for given, datum in call.inputs.given
            if _is_set(given)
        }
        restore: list[str] = []
        for given, datum in self.preset.items():
            if given.kind == "global":
                restore.append(set_global(out, given, datum))
            else:
                restore += set_setting(out, given, datum)
        opening, out.statements = out.statements, stubbing
        self.write_calls(calls, out.statements)
        out.finish_stubs()
        if any(self.cls.unit.source.root.descendants("assert_statement")):
            out.need("assertions")
        opening = [*out.prelude, *opening, *(f"{each};" for each in out.contexts)]
        restore += [f"{each.split()[1]}.close();" for each in out.contexts]
        body, undo = tuple(out.statements), tuple(restore[::-1])
        skipped = safety.harm_of_sequence(
            out.named, [it.method for it in calls if it.method], self.made
        )
        script = JavaScript(
            "", True, contexts=tuple(opening), arrange=body, restore=undo, skipped=skipped
        )
        return finished(out, script)

    def give(self, given: Given, datum: Datum) -> None:
        if _is_set(given) and self.preset.pop(given, None) is None:
            set_again(self.out, given, datum)

    def construct(self, call: Call) -> list[str]:
        made = self.out.value(self.made, THIS)
        self.name = self.out.declare(self.type, short_name(self.type), made)
        return []

    def checked_call(self, call: Call) -> list[str]:
        method = call.method
        assert isinstance(method, UserMethod)
        out, outcome, arguments = self.out, call.outcome, call.inputs.arguments
        texts = map(out.value, arguments, method.formal_names)
        text = out.call(method, [self.name, *texts], [self.made, *arguments])
        statement = as_statement(text)
        checks = Checks(out)
        if outcome.error is not None:
            out.imported("static org.junit.jupiter.api.Assertions.assertThrows")
            error = out.type_name(out.nameable(ir_types.static_of(outcome.error)))
            statement = f"assertThrows({error}.class, () -> {statement.removesuffix(';')});"
        elif outcome.value is not None:
            checks.once(text, out.nameable(method.result), outcome.value)
        return checks.lines or [statement]

    def check_changes(self, changes: Sequence[Change]) -> list[str]:
        checks = Checks(self.out)
        for change in changes:
            field = self.cls.instance_fields[change.field or ""]
            checks.holds(*self.out.read(field, (self.name, self.type)), change.value)
        return checks.lines
