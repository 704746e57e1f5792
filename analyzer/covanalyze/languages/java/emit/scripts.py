"""One row as Java statements: setting it up, making the call, and putting things back."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from covanalyze.ir.data import Datum, Given, Inputs, Outcome
from covanalyze.languages.java.emit import fixtures, mocks, safety, verifying
from covanalyze.languages.java.emit.checks import Checks
from covanalyze.languages.java.emit.throwing import Throws
from covanalyze.languages.java.emit.type_names import Blocked, Initialized
from covanalyze.languages.java.emit.writer import SIMPLE, ScriptWriter, short_name
from covanalyze.languages.java.library import BOOLEAN
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.semantics.stubs import INTERRUPT
from covanalyze.languages.java.syntax.literals import write_text
from covanalyze.languages.language import Script

_NAMED_AROUND_TESTS = ("Exception", "Throwable", "AutoCloseable")
# Their items stand in a datum in the order of their type arguments.
_HOLDERS = {f"java.util.{it}" for it in ("List", "Set", "Map", "Collection", "Optional")}


@dataclass(frozen=True)
class JavaScript(Script):
    """`result_type` declares `result`; `parameters` declare what `arguments` are passed as.

    The classes `initialized` come first, and then the `prelude`. The `contexts` are then opened,
    and all the rest runs inside them.
    Where no test can set the row up, it is `blocked` as well as `skipped`, and `arrange` throws.
    `inline` is the whole test as one assertion, where it is that simple.

    A script with a `fixture` leaves that part of the set-up to its test class. It is the `shared`
    form of a script that does everything itself.
    """

    result_type: str = "Object"
    parameters: tuple[str, ...] = ()
    prelude: tuple[str, ...] = ()
    inline: str | None = None
    blocked: bool = False
    initialized: frozenset[Initialized] = frozenset()
    throws: Throws = ""
    has_raw_type: bool = False
    # The classes of `java.lang` that a test class names by itself, and that the project hides.
    hidden: frozenset[str] = frozenset()
    # Whether the call is known to return, even if its result is not known.
    returns: bool = True
    fixture: fixtures.Fixture | None = None
    maker: mocks.Maker | None = None
    shared: "JavaScript | None" = None


def finished(out: ScriptWriter, script: JavaScript) -> JavaScript:
    """With all that the writer has found the statements to need."""
    helpers = out.helpers()
    lines = [*script.prelude, *script.contexts, *script.arrange, *script.checks, *script.restore]
    lines += [script.call, "" if script.void or script.raises else f"{script.result_type} it"]
    return replace(
        script,
        helpers=helpers,
        imports=out.imports(),
        initialized=frozenset(out.initialized),
        throws=out.throws,
        hidden=frozenset(it for it in _NAMED_AROUND_TESTS if out.lang(it) != it),
        has_raw_type=script.has_raw_type or out.has_raw_type(lines),
    )


def write_alone(
    method: UserMethod, row: Inputs, outcome: Outcome, footprint: safety.Footprint | None
) -> JavaScript:
    """With no `footprint`, the script is for `--run`, which guards against effects itself."""
    try:
        return _RowScript(method, row, outcome).script(footprint)
    except Blocked as blocked:
        refusal = 'if (true) throw new UnsupportedOperationException("no test can set this up");'
        return JavaScript("new Object()", arrange=(refusal,), skipped=str(blocked), blocked=True)


def write(
    method: UserMethod, row: Inputs, outcome: Outcome, footprint: safety.Footprint | None
) -> JavaScript:
    """As `write_alone`, with a second form that uses the test class's set-up, where one can."""
    script = write_alone(method, row, outcome, footprint)
    if footprint is None or script.skipped or (shared := fixtures.of(method, row)) is None:
        return script
    if not (shared.expects_mockito or any("mockito" in each for each in script.imports)):
        return script
    can_share = method.has_receiver and shared.is_receiver_of(row, outcome, footprint)
    for fixture in filter(None, [shared.with_receiver if can_share else None, shared.mocks_alone]):
        with suppress(Blocked):
            own = _RowScript(method, row, outcome, shared, fixture).script(footprint)
            return replace(script, shared=own) if own.fixture and not own.skipped else script
    return script


def _refill(field: UserField, datum: Datum, held: str, value: str) -> str:
    """The statement that gives a final field's array or collection other contents."""
    if field.declared.kind == "array":
        return f"System.arraycopy({value}, 0, {held}, 0, {held}.length);"
    return f"{held}.clear(); {held}.{'put' if datum.type.kind == 'dict' else 'add'}All({value});"


def set_again(out: ScriptWriter, given: Given, datum: Datum) -> None:
    """For a global or a setting whose old value the test has already saved."""
    if given.kind != "global":
        if given.target.name == "getenv" or datum.type.kind == "raise":
            set_setting(out, given, datum)  # which saves nothing for these
        else:
            out.statements.append(f"property({write_text(given.key[0])}, {out.value(datum)});")
        return
    field, value = given.target.field, out.value(datum, given.name)
    if field.final:
        held = out.cast(*out.read(field, None), field.declared)
        out.statements.append(_refill(field, datum, f"({held})" if held[0] == "(" else held, value))
    else:
        out.statements.append(out.assign(field, None, value))


def set_global(out: ScriptWriter, given: Given, datum: Datum) -> str:
    """Gives the statement that puts the old value back."""
    field = given.target.field
    current, type = out.read(field, None)
    value = out.value(datum, given.name)
    if not field.final:
        saved = out.declare(type.erased, f"saved {field.name}", current)
        out.statements.append(out.assign(field, None, value))
        return out.assign(field, None, saved)
    held = out.declare(field.declared.erased, field.name, out.cast(current, type, field.declared))
    if field.declared.kind == "array":
        saved = out.declare(field.declared, f"saved {field.name}", f"{held}.clone()")
    else:
        is_map = datum.type.kind == "dict"
        copy = types.jdk("java.util.LinkedHashMap" if is_map else "java.util.ArrayList")
        saved = out.declare(copy, f"saved {field.name}", f"new {out.type_name(copy)}({held})")
    out.statements.append(_refill(field, datum, held, value))
    return _refill(field, datum, held, saved)


def set_setting(out: ScriptWriter, given: Given, datum: Datum) -> list[str]:
    """See `mocks.is_setting`. Gives the statements that undo it."""
    if not given.key and datum.type.kind != "raise":
        locale = out.type_name(type := types.jdk("java.util.Locale"))
        before = out.declare(type, "saved locale", f"{locale}.getDefault()")
        out.statements.append(f"{locale}.setDefault({out.value(datum)});")
        return [f"{locale}.setDefault({before});"]
    system, name = out.lang("System"), write_text("".join(given.key))
    if given.target.name == "getenv" and datum.type.kind == "none":
        out.imported("static org.junit.jupiter.api.Assumptions.assumeTrue")
        out.statements.append(f"assumeTrue({system}.getenv({name}) == null);")
        return []
    if given.target.name == "getenv" or datum.type.kind == "raise":
        raise Blocked(f"{given.name} cannot be replaced in a test")
    out.need("property")
    saved = out.declare(types.STRING, "saved property", f"property({name}, {out.value(datum)})")
    return [f"property({name}, {saved});"]


def _origins(data: Iterable[Datum]) -> Iterator[str]:
    for datum in data:
        if own := datum.value if datum.type.kind == "input" else datum.origin:
            yield own
        else:
            yield from _origins([*datum.items, *(held for _, held in datum.fields)])


class _RowScript:
    def __init__(
        self,
        method: UserMethod,
        row: Inputs,
        outcome: Outcome,
        shared: fixtures.SharedSetUp | None = None,
        fixture: fixtures.Fixture | None = None,
    ) -> None:
        self.method = method
        self.row = row
        self.outcome = outcome
        knows_calls = outcome.is_set_up_stubbed is not None
        watched = {it.target.mock for it in outcome.not_called if verifying.is_worth_denying(it)}
        self.out = mocks.MockingWriter(
            method.unit,
            row.given,
            outcome.calls,
            knows_calls,
            outcome.set_up_calls,
            self._named_paths(),
            watched,
        )
        self.shared, self.fixture = shared, fixture
        if self.shared:
            slots = self.shared.by_path(method).items()
            self.out.fields = {path: (slot.name, slot.type) for path, slot in slots}
            self.out.reserve(*self.shared.names)
            self.out.makers = self.shared.makers
        if self.shared and self.fixture and self.fixture.receiver:
            self.out.reserve(self.shared.receiver)
        self.restore: list[str] = []
        # The arguments that stand in a variable, with the type that it is declared of.
        self.variables: dict[str, tuple[str, StaticType]] = {}

    def _named_paths(self) -> set[str]:
        """Those of the row's objects that a check names. Arguments get their variables anyway."""
        outcome = self.outcome
        data = [*filter(None, [outcome.value]), *(datum for _, datum in outcome.error_fields)]
        data += [it.value if it.field else replace(it.value, origin=None) for it in outcome.changes]
        data += [it for call in (*outcome.set_up_calls, *outcome.calls) for it in call.arguments]
        paths = {change.name for change in outcome.changes if change.target is None}
        return {*paths, *_origins(data)} - {*self.method.locals_in}

    def script(self, footprint: safety.Footprint | None) -> JavaScript:
        method, out, outcome = self.method, self.out, self.outcome
        for type in (types.of_class(method.owner), *method.formal_types, method.result):
            out.check_present(type)
        # An object may keep the stream that it finds, so that is replaced before any is made.
        printed = self._capture_output()
        out.replace_classes()
        for given, datum in self.row.given:
            if given.kind == "global":
                self.restore.append(set_global(out, given, datum))
            elif mocks.is_setting(given):
                self.restore += set_setting(out, given, datum)
        texts = self._arguments()
        for given, datum in self.row.given:
            if given.kind == "field":
                self._set_field(given, datum)
        out.finish_stubs()
        call = out.call(method, texts, self.row.arguments)
        void = method.result.kind == "void"
        result = out.nameable(method.result) if not void else OBJECT
        checks = Checks(out)
        if outcome.value is not None:
            checks.holds("result", result, outcome.value)
        elif outcome.is_not_null:
            checks.is_there("result")
        whole = len(checks.lines) == 1 and result.erased == method.result and not method.variables
        inline = re.sub(r"\bresult\);$", lambda _: f"{call});", checks.lines[0]) if whole else None
        raises = self._check_error(checks)
        self._check_changes(checks)
        if any(each.target.name == INTERRUPT for each in outcome.calls):
            interrupted = f"{out.lang('Thread')}.interrupted()"
            self.restore.append(f"{interrupted};")
            checks.holds(interrupted, types.BOOLEAN, Datum(BOOLEAN, True))
        verifier = verifying.Verifier(out, checks)
        if footprint and outcome.calls:
            verifier.in_passing(outcome.calls, footprint.replay.calls)
        verifier.made(outcome.calls)
        verifier.in_order([it for it in outcome.calls if it.name in outcome.in_order])
        verifier.not_made(outcome.not_called)
        if self.shared and outcome.kind != "unknown":
            verifier.left_alone(self.shared.within_reach(method, out.idle))
        if printed:
            if out.statements[-1] != printed[1]:
                out.statements.append(f"{printed[0]}.reset();")
            checks.text(f'{printed[0]}.toString("UTF-8").replace("\\r\\n", "\\n")', outcome.printed)
        is_finished = outcome.kind == "returns" or outcome.is_set_up_stubbed is not None
        returns = not raises and (is_finished or bool(checks.lines))
        if footprint and outcome.is_set_up_stubbed is None and footprint.replay.run.stopped:
            verifier.made_first([each.call for each in footprint.replay.calls])
        alone = len(checks.lines) == 1 and not printed and inline != checks.lines[0]
        result_type = self._result_type(result)
        skipped = footprint.harm(out.named, outcome) if footprint else None
        skipped = skipped or (
            mocks.lacks_inline_mocks(method.unit) if out.needs_inline_mocks else None
        )
        # An initializer cannot get at the row's own mocks.
        if printed or out.contexts or self.restore:
            for cls in (footprint or safety.Footprint(method, self.row)).noticeable(
                out.named, out.replaced
            ):
                out.initialize(cls)
        slots = self.shared.by_path(method) if self.shared else {}
        used = [slot for path, slot in slots.items() if out.places.get(path) == out.fields[path]]
        script = JavaScript(
            call,
            void,
            prelude=tuple(out.prelude),
            contexts=tuple(out.contexts),
            arrange=tuple(out.statements),
            checks=tuple(checks.lines),
            restore=tuple(self.restore[::-1]),
            raises=raises,
            skipped=skipped,
            result_type=result_type,
            inline=inline if alone else None,
            has_raw_type=bool(self.shared and any(map(self.shared.is_raw, used))),
            returns=returns,
            maker=out.maker,
            fixture=self.fixture if used or (self.fixture and self.fixture.receiver) else None,
        )
        return finished(out, self._shareable(script))

    def _result_type(self, erased: StaticType) -> str:
        """With its declared type arguments, where the result's items are sure to fit them."""
        out, method, value = self.out, self.method, self.outcome.value
        declared = method.result
        if method.constructor or not out.has_plain_arguments(declared) or declared.erased != erased:
            return out.read_only_name(erased)
        is_jdk = declared.name in _HOLDERS and "?" not in method.node["type"].text
        held = [it for it in enumerate(value.items if value else ()) if it[1].type.kind != "none"]
        fits = (
            types.is_subtype(ir_types.static_of(it.type), declared.args[at % len(declared.args)])
            for at, it in held
        )
        return out.declared_name(declared) if is_jdk and all(fits) else out.read_only_name(erased)

    def _shareable(self, script: JavaScript) -> JavaScript:
        """Rows of plain values can share a parameterized test."""
        method, value, out = self.method, self.outcome.value, self.out
        static_types = [*method.formal_types, method.result]
        plain = all(
            each.primitive
            or each.name == types.STRING.name
            or (each.cls and each.cls.kind == "enum")
            for each in static_types
        )
        direct = method.static and method.formals and out.can_call(method) and not method.variables
        if (
            not (plain and direct and script.inline and value)
            or script.arrange
            or script.prelude
            or script.contexts
            or self.out.initialized
            or script.skipped
        ):
            return script
        names = [out.variable(name) for name in (*method.formal_names, "expected")]
        pairs = zip(static_types, names, strict=True)
        return replace(
            script,
            callee=f"{out.type_name(types.of_class(method.owner))}.{method.simple}",
            arguments=tuple(map(out.value, self.row.arguments)),
            expected=out.value(value),
            parameters=tuple(f"{out.type_name(type)} {name}" for type, name in pairs),
        )

    def _arguments(self) -> list[str]:
        method, out = self.method, self.out
        aliases = dict(given.target for given, _ in self.row.given if given.kind == "alias")
        kept = {change.name for change in self.outcome.changes} | set(aliases.values())
        kept |= {given.target[0] for given, _ in self.row.given if given.kind == "field"}
        declared = dict(zip(method.formal_names, method.formal_types, strict=True))
        pairs = list(zip(method.locals_in, self.row.arguments, strict=True))
        # Arguments are built in order, since a constructor may count or print.
        kept |= {name for name, datum in pairs if datum.type.kind not in (*SIMPLE, "array", "mock")}
        kept |= {
            name for name, datum in pairs if any(it.type.kind == "object" for it in datum.items)
        }
        texts: dict[str, str] = {}
        for name, datum in pairs:
            if name == THIS and self.shared and self.fixture and self.fixture.receiver:
                texts[name] = self.shared.finish_receiver(out, datum)
            else:
                texts[name] = texts[aliases[name]] if name in aliases else out.value(datum, name)
            if name in aliases:
                self.variables[name] = self.variables[aliases[name]]
            elif name in kept and datum.type.kind not in (*SIMPLE, "mock"):
                type = self._variable_type(datum, declared.get(name))
                hint = short_name(type) if name in (THIS, OUTER) else name
                texts[name] = out.declare(type, hint, texts[name])
                self.variables[name] = out.places[name] = texts[name], type
        return list(texts.values())

    def _variable_type(self, datum: Datum, declared: StaticType | None) -> StaticType:
        own = ir_types.static_of(datum.type)
        if isinstance(own.cls, UserClass) or declared is None:
            return self.out.nameable(own)
        declared = ir_types.witness(declared)
        if declared.args and declared.cls and self.out.is_untyped(datum):
            return declared.erased
        return declared if declared.args and declared.cls else self.out.nameable(own)

    def _field_of(self, name: str, key: str) -> UserField | None:
        arguments = dict(zip(self.method.locals_in, self.row.arguments, strict=True))
        cls = (
            ir_types.class_of(arguments[name].type)
            if name in arguments
            else self.out.places[name][1].cls
        )
        return cls.instance_fields.get(key) if isinstance(cls, UserClass) else None

    def _set_field(self, given: Given, datum: Datum) -> None:
        name, key = given.target
        field = self._field_of(name, key)
        if field is None or name not in self.variables:
            raise Blocked(f"{given.name} cannot be assigned")
        value = self.out.value(datum, given.name)
        self.out.statements.append(self.out.assign(field, self.variables[name], value))

    def _check_error(self, checks: Checks) -> str | None:
        """Gives the class that the test expects."""
        out, outcome = self.out, self.outcome
        if outcome.error is None:
            return None
        type, cls = out.nameable(ir_types.static_of(outcome.error)), outcome.error.cls
        if outcome.is_error_exact and type.cls is cls:
            checks.error_class(type)
        if outcome.message is not None:
            checks.message(outcome.message)
        for key, datum in outcome.error_fields:
            if isinstance(cls, UserClass) and key in cls.instance_fields:
                checks.field(cls.instance_fields[key], ("error", type), datum)
        if outcome.error.name == "AssertionError":
            out.need("assertions")
        return out.type_name(type)

    def _check_changes(self, checks: Checks) -> None:
        for name, key, datum, target, _ in self.outcome.changes:
            place = self.variables.get(name) or self.out.places.get(name)
            if target is not None:
                checks.holds(*self.out.read(target.field, None), datum)
            elif place and key is None:
                checks.holds(*place, replace(datum, origin=None))
            elif place and key and (field := self._field_of(name, key)):
                checks.field(field, place, datum)

    def _capture_output(self) -> tuple[str, str] | None:
        """Gives the variable that collects the output, and the last statement that sets it up."""
        text, out = self.outcome.printed, self.out
        if not text or re.search("[\r\ud800-\udfff]", text):
            return None
        system = out.lang("System")
        stream, sink = (
            types.jdk(f"java.io.{it}") for it in ("PrintStream", "ByteArrayOutputStream")
        )
        saved = out.declare(stream, "saved out", f"{system}.out")
        printed = out.declare(sink, "printed", f"new {out.type_name(sink)}()")
        out.statements.append(
            f'{system}.setOut(new {out.type_name(stream)}({printed}, true, "UTF-8"));'
        )
        out.may_throw("Exception")
        self.restore.append(f"{system}.setOut({saved});")
        return printed, out.statements[-1]
