"""Several calls on one object as the statements of one test."""

from collections.abc import Sequence

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.java.emit import mocks, safety
from covanalyze.languages.java.emit.checks import Checks
from covanalyze.languages.java.emit.scripts import JavaScript, set_global
from covanalyze.languages.java.emit.writer import Blocked, as_statement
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


class _SequenceScript:
    def __init__(
        self, method: UserMethod, made: Datum, stubs: Sequence[tuple[Given, Datum]]
    ) -> None:
        cls = ir_types.class_of(made.type)  # which may only inherit the method
        self.made, self.cls = made, cls if isinstance(cls, UserClass) else method.owner
        self.out = mocks.MockingWriter(self.cls.unit, stubs)
        self.type = self.out.nameable(ir_types.static_of(made.type))
        self.name = ""

    def script(self, calls: Sequence[Call]) -> JavaScript:
        """What `restore` needs is declared first, in `contexts`."""
        out = self.out
        restore = out.stub_static_methods()
        firsts = {
            given: datum
            for call in reversed(calls)
            for given, datum in call.inputs.given
            if given.kind == "global"
        }
        restore += [set_global(out, given, datum) for given, datum in firsts.items()]
        opening, out.statements = out.statements, []
        for call in calls:
            for given, datum in call.inputs.given:
                if given.kind == "global" and firsts.pop(given, None) is None:
                    set_global(out, given, datum)
            if isinstance(call.method, UserMethod):
                self._call(call.method, call)
            else:
                made = out.value(self.made, THIS)
                self.name = out.declare(self.type, self.type.simple, made)
            checks = Checks(out)
            for change in call.outcome.changes:
                field = self.cls.instance_fields[change.field or ""]
                checks.holds(*out.read(field, (self.name, self.type)), change.value)
            out.statements += [*checks.lines, ""]
        out.check_every_stub_is_set()
        if any(self.cls.unit.source.root.descendants("assert_statement")):
            out.need("assertions")
        body, undo = tuple(out.statements[:-1]), tuple(restore[::-1])
        skipped = safety.harm_of_sequence(
            out.named, [it.method for it in calls if it.method], self.made
        )
        script = JavaScript(
            "", contexts=tuple(opening), arrange=body, restore=undo, skipped=skipped
        )
        return out.finished(script)

    def _call(self, method: UserMethod, call: Call) -> None:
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
            checks.holds(text, out.nameable(method.result), outcome.value)
        out.statements += checks.lines or [statement]
