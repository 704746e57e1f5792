"""Auditing a table of cases: from its cells to rows, and checking what they expect."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.criteria.route import Route, route_of
from covanalyze.ir.data import Cause, Datum, Given, Inputs, Outcome
from covanalyze.ir.mutants import Swaps
from covanalyze.ir.program import Field, Function, Parameter
from covanalyze.ir.types import ANY, DEFAULT, NONE, Type
from covanalyze.languages.common.plain import Moment
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.audit import numbered_paths
from covanalyze.suite.audit.cells import NUMBERS, read_cell
from covanalyze.suite.audit.editing import Editor, Written
from covanalyze.suite.audit.effects import EffectCheck
from covanalyze.suite.audit.givens import Replay
from covanalyze.suite.audit.matching import Matcher, equal, has_mock, is_record, lists_fields
from covanalyze.suite.audit.measuring import Auditor, Existing, Unmet, Verdict
from covanalyze.suite.audit.slots import Slot, given_slots, settled
from covanalyze.suite.audit.written import (
    ANY_MOCK,
    NO_CODE,
    NO_EFFECTS,
    WrittenCode,
    WrittenEffects,
)
from covanalyze.suite.confirm.agreement import last_name
from covanalyze.suite.confirm.confirming import open_confirmer
from covanalyze.suite.confirm.observed import Runtime
from covanalyze.suite.design.expectations import expected_of, result_text
from covanalyze.suite.design.pipeline import design, outline_report
from covanalyze.suite.design.plain import PlainWriter
from covanalyze.suite.design.tabulating import Tabulator
from covanalyze.suite.pool import Grade, Row, bare_row
from covanalyze.suite.results import FunctionReport
from covanalyze.suite.search import overrides
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.simplest import NoValue, made_by, simplest
from covanalyze.tables.conventions import is_dash
from covanalyze.tables.source_text import (
    without_strings,
)

_STEPS = 400_000
_MOST_SEEDS = 30
_MOST_RECEIVERS = 4
_RECEIVERS = {"self", "this"}
_THROWS = re.compile(r"(throws|raises) ")
_BARE_MOCK = re.compile(r"[mM]ock\(")
_VERDICTS: dict[bool | None, Verdict] = {True: "passed", False: "failed", None: "unchecked"}


class TableCase(NamedTuple):
    """A row of the table `file`, as text. At most one of `returns` and `raises` is set; `void`
    expects the call to return nothing. `stored` has a workbook's own number for a cell that shows
    it as `8%` or `007`: by parameter, and under None for the result. An input's name may be the
    path of a field, such as `order.total`."""

    file: str
    line: int
    id: str
    inputs: Mapping[str, str]
    given: Mapping[str, str]
    returns: str | None = None
    raises: str | None = None
    void: bool = False
    stored: Mapping[str | None, str] = {}
    effects: WrittenEffects = NO_EFFECTS
    code: WrittenCode = NO_CODE

    def text(self, parameter: str | None, types: Sequence[Type]) -> str | None:
        """An input, or for None the result: as the cell shows it, unless a number is wanted."""
        shown = self.returns if parameter is None else self.inputs.get(parameter)
        is_number = any(each.kind in NUMBERS for each in types)
        return self.stored.get(parameter, shown) if is_number else shown

    def fields(self, parameter: str) -> dict[str, str]:
        """What the row says of the parameter's fields, by their paths from there."""
        start = f"{parameter}."
        return {
            name.removeprefix(start): text.strip()
            for name, text in self.inputs.items()
            if name.startswith(start) and text.strip()
        }

    def fault(self, message: str) -> InputError:
        return InputError(f"case {self.id}: {message}", self.file, self.line or None)


def _instances(type: Type) -> Iterator[Datum]:
    """The simplest from each of the first few factories."""
    ways = (
        (it, way)
        for it in type.candidates
        if it.kind == "object" and it.cls
        for way in it.cls.factories
    )
    for own, factory in islice(ways, _MOST_RECEIVERS):
        with suppress(NoValue):
            yield made_by(own, factory, 0)


class RowReader:
    """Runs a table's rows: on the function, or with `swaps` on a mutant, for at most `steps`."""

    def __init__(self, subject: Subject, swaps: Swaps | None = None, steps: int = _STEPS) -> None:
        speculate = subject.options.conditions == "logical" and not swaps
        self._limits = Limits(steps=steps, speculate=speculate, swaps=swaps)
        self._subject = subject
        self._language = subject.language
        self._function = subject.function
        self._unknown = subject.language.unparse(Datum(ANY))
        self._matcher = Matcher(subject.language, subject.function)
        self._editor = Editor(subject.language, subject.function)
        self._writer = PlainWriter(subject.language)

    def _argument(self, parameter: Parameter, text: str | None) -> Datum:
        takes_text = any(each.kind == "str" for each in parameter.type.candidates)
        blank = not (text or "").strip() or (is_dash(text or "") and not takes_text)
        if parameter.default is not None and (blank or text == parameter.default_text):
            return Datum(DEFAULT)
        if blank and parameter.role in ("receiver", "star", "double_star"):
            try:
                return simplest(parameter.type)
            except NoValue:
                pass
        types = parameter.type.candidates
        if text is None or (blank and not any(each.kind == "str" for each in types[:1])):
            raise InputError(f"no value for {parameter.name}")
        try:
            return self._value(partial(self._cell, parameter.name, types), text, parameter.type)
        except InputError as error:
            raise InputError(f"{parameter.name}: {error.message}") from None

    def _cell(self, parameter: str | None, types: Sequence[Type], text: str) -> Datum:
        parse = partial(self._language.parse_value, self._function, parameter)
        declared = (each.type for each in self._function.parameters if each.name == parameter)
        return read_cell(self._language, parse, text, types, any(it.is_guess for it in declared))

    def _value(self, as_source: Callable[[str], Datum], text: str, declared: Type) -> Datum:
        """Source text or else a plain value. A date would also pass for a subtraction."""
        takes_text = any(each.kind == "str" for each in declared.candidates)
        try:
            if not Moment.read(text) or takes_text:
                return as_source(text)
        except InputError:
            if not self._editor.is_plain(text, declared):
                raise
        return self._editor.edited(Written.of(text), None, None, declared)

    def _slot(self, case: TableCase, parameter: Parameter) -> Slot:
        name, declared = parameter.name, parameter.type
        text, fields = case.text(name, declared.candidates), case.fields(name)
        is_default = parameter.default is not None and text == parameter.default_text
        if (code := case.code.inputs.get(name)) and not is_default:
            with suppress(InputError):  # the class may have changed, and the fields still hold
                made = self._argument(parameter, code)
                return Slot(name, Written.of(text or "", fields), declared, made)
        if fields and not (text or "").strip():
            written = Written.of("", fields)
            return Slot(name, written, declared, self._editor.new_object(written, declared))
        made = self._argument(parameter, text)
        is_whole = not fields and not is_record(text or "")
        return Slot(name, None if is_whole else Written.of(text or "", fields), declared, made)

    def _run(self, inputs: Inputs, supplier: RowSupplier) -> concrete.Run:
        return concrete.run(self._language, self._function, inputs, self._limits, supplier=supplier)

    def _given(self, given: Given, text: str) -> Datum:
        """The value in a given's cell, which may be a failing stub as our reports write it."""
        for type in given.type.candidates:
            bare = Datum(type)
            if type.kind == "mock" and text == ANY_MOCK:
                return bare
            # A plain mock may turn out to be something else. One in a table may not.
            is_bare = type.kind in ("raise", "none") or (type.kind == "mock" and not type.args)
            if is_bare and self._language.unparse(bare) == text.strip():
                return bare
            if type.kind == "raise" and text.strip().startswith(f"{self._language.unparse(bare)}("):
                with suppress(InputError):
                    return self._language.parse_typed(self._function, type, text)
        if given.is_command and not _THROWS.match(text.strip()) and NONE in given.type.candidates:
            return Datum(NONE)  # the code drops whatever the call gives
        try:
            parse = partial(self._language.parse_typed, self._function, given.type)
            return self._value(parse, text, given.type)
        except InputError as error:
            raise InputError(f"{given.name}: {error.message}") from None

    def _filled(self, given: Given, slot: Slot) -> Datum:
        return slot.value_for(given, self._given)

    def _setting(self, inputs: Inputs, slots: Mapping[str, Slot]) -> Inputs:
        """The inputs with the aliases (`b = a`) and fields (`self.count = 3`) of the row."""
        names = [each.name for each in self._function.parameters]
        for name, slot in slots.items():
            owner, _, field = name.partition(".")
            if name in names:
                choices = overrides.aliased(self._function, inputs)
                wanted = name, slot.text.strip()
                inputs = next((it for it in choices if it.given[-1][0].target == wanted), inputs)
            elif owner in names and field.isidentifier():
                if inputs.arguments[names.index(owner)].type.kind == "mock":
                    continue
                cls = inputs.arguments[names.index(owner)].type.cls
                type: Type = (cls.fields.get(field, Field()) if cls else Field()).type
                given = Given(name, "field", type, (owner, field))
                inputs = inputs._replace(given=(*inputs.given, (given, self._filled(given, slot))))
        return inputs

    def _renaming(self, case: TableCase, arguments: Sequence[Datum]) -> dict[str, str]:
        paths: dict[str, str] = {}
        for parameter, datum in zip(self._function.parameters, arguments, strict=True):
            texts = [*case.given, case.returns or ""]
            paths |= numbered_paths.renaming(datum, parameter.name, texts)
        return paths

    def row(self, case: TableCase) -> Row:
        parameters = self._function.parameters
        slots = [self._slot(case, each) for each in parameters]
        row = self._row(case, slots)
        receiver = next((each for each in parameters[:1] if each.role == "receiver"), None)
        if row.route.whole or not receiver:
            return row
        if case.inputs.get(receiver.name, "").strip() or receiver.name in case.code.inputs:
            return row
        # The row does not say which receiver it wants, and the first may need stubs to be made.
        others = (replace(slots[0], made=each) for each in _instances(receiver.type))
        rows = (self._row(case, [each, *slots[1:]]) for each in others)
        return next((each for each in rows if each.route.whole), row)

    def _row(self, case: TableCase, slots: Sequence[Slot]) -> Row:
        arguments = [replace(each) for each in slots]
        paths = self._renaming(case, [each.made for each in arguments if each.made])
        named = given_slots(case.given, case.code.given, self._language.plain.path)
        cells = {numbered_paths.renamed(name, paths): slot for name, slot in named.items()}

        def replayed(inputs: Inputs) -> tuple[Inputs, concrete.Run]:
            inputs = self._setting(inputs, cells)
            return inputs, Replay(partial(self._run, inputs), inputs, cells, self._filled).run()

        inputs, run = settled(self._editor, arguments, cells.values(), replayed)
        if run.outcome is None:
            is_endless = run.findings.is_endless or run.steps > self._limits.steps
            cause = run.trace.gap or Cause("loop" if is_endless else "inputs")
            unknown = Outcome("unknown", cause=cause, harmless=False)
            return bare_row(
                inputs, unknown, Route(frozenset(), (), whole=False), Grade.ROUTE_UNKNOWN
            )
        return Row(run.inputs, run.outcome, route_of(run.trace, not run.stopped), Grade.CLEAN, run)

    def verdict(self, case: TableCase, row: Row) -> tuple[Verdict, Unmet | None]:
        if case.returns and (paths := self._renaming(case, row.inputs.arguments)):
            case = case._replace(returns=numbered_paths.renamed(case.returns, paths))
        verdict = self._of_result(case, row.outcome)
        if verdict not in ("passed", "no expectation") or not any(case.effects):
            return verdict, None
        if row.outcome.kind == "unknown":
            return "unchecked", None
        arguments = zip(self._function.parameters, row.inputs.arguments, strict=True)
        mocks = [each.name for each, datum in arguments if datum.type.kind == "mock"]
        check = self.effects(row)
        if unmet := check.first_unmet(case.effects, mocks):
            return "failed", unmet
        if check.is_unsure:
            return "unchecked", None
        return "passed" if case.effects.has_calls else verdict, None

    def _is_another_value(self, written: str, real: Datum, plain: str) -> bool:
        """For a result that is no source text: whether it is a plain value, and so no mistake."""
        is_plain = real.type.kind == "none" or plain != result_text(self._language, real)
        return is_plain and Written.of(written).looks_plain

    def effects(self, row: Row) -> EffectCheck:
        exact, plain = expected_of(self._language, row.outcome), self._writer.expected(row.outcome)
        return EffectCheck(row, exact, plain, self._matcher.alike, self._language.plain.path)

    def _of_result(self, case: TableCase, outcome: Outcome) -> Verdict:
        if not (case.void or case.raises or case.returns is not None):
            return "no expectation"
        wanted = None
        if case.returns is not None and self._function.returns is not None:
            written, real = case.returns.strip(), outcome.value
            shown = result_text(self._language, real) if real else ""
            if real and written in (shown, self._language.unparse(real)):
                return "passed"
            plain = self._writer.text(real) if real else shown
            answer = self._matcher.alike(written, plain) if plain != shown else False
            if answer is not False:
                return _VERDICTS[answer]
            if real and real.type.kind != "str" and is_record(written):
                return "failed"
            # Which mock is returned shows in the text alone. A bare `Mock()` stands for any.
            code = without_strings(written)
            is_partial = re.search(rf"(?<![\w.]){re.escape(self._unknown)}(?!\w)", code)
            if real and (is_partial or (has_mock(real) and not _BARE_MOCK.search(code))):
                return _VERDICTS[self._matcher.alike(written, shown)]
            try:
                types = [outcome.value.type] if outcome.value else []
                wanted = self._cell(None, types, case.text(None, types) or case.returns)
            except InputError as error:
                if real and lists_fields(written, real, shown):  # of a class with no name here
                    return _VERDICTS[self._matcher.alike(written, shown)]
                if real and self._is_another_value(written, real, plain):
                    return "failed"
                if outcome.kind == "returns":
                    raise InputError(f"the expected result: {error.message}") from None
        if outcome.kind == "unknown":
            return "unchecked"
        if outcome.error or case.raises:
            names = case.raises or "", outcome.error.name if outcome.error else ""
            return "passed" if last_name(names[0]) == last_name(names[1]) else "failed"
        if wanted is None or outcome.value is None:
            return (
                "passed" if outcome.value is None or outcome.value.type.kind == "none" else "failed"
            )
        if not equal(wanted, outcome.value):
            return "failed"
        return "passed" if equal(wanted, outcome.value, unknown=False) else "unchecked"


class _Table(NamedTuple):
    """The rows that could be read, as calls of `subject`, and the faults of the others."""

    subject: Subject
    rows: list[tuple[TableCase, Row]]
    faults: list[InputError]

    @property
    def known(self) -> int:
        return sum(row.outcome.kind != "unknown" for _, row in self.rows)


def _with_code(case: TableCase, cases: Sequence[TableCase]) -> TableCase:
    """A row that a tester has added has no code. It starts from that of the row most like it, which
    knows how to build the objects and which collaborators are mocks."""
    others = [] if any(case.code) else [each for each in cases if any(each.code)]
    named = {name for name, text in case.inputs.items() if text.strip() or case.fields(name)}
    texts = [*case.inputs.values(), *case.given.values()]
    is_partial = any("." in name for name in case.inputs) or any(map(is_record, texts))
    lacks_receiver = any(_RECEIVERS.intersection(each.code.inputs) - named for each in others)
    if not (others and (is_partial or lacks_receiver)):
        return case

    def likeness(other: TableCase) -> tuple[int, int]:
        ours, theirs = ({**each.inputs, **each.given} for each in (case, other))
        return len(ours.keys() & theirs.keys()), len(ours.items() & theirs.items())

    inputs, given = max(others, key=likeness).code
    # A parameter that the row says nothing of keeps its default, or is missing.
    kept = {name: it for name, it in inputs.items() if name in named | _RECEIVERS}
    return case._replace(code=WrittenCode(kept, given))


def _read(cases: Sequence[TableCase], subject: Subject) -> _Table:
    table, reader = _Table(subject, [], []), RowReader(subject)
    for case in [_with_code(each, cases) for each in cases]:
        try:
            table.rows.append((case, reader.row(case)))
        except InputError as error:
            table.faults.append(case.fault(error.message))
    return table


def read_rows(
    cases: Sequence[TableCase], language: Language, function: Function, options: Options
) -> _Table:
    """Rows go through the function's decorators, unless they say what replaces those."""
    table = _read(cases, Subject(language, function, options))
    if table.known < len(cases) and (decorated := function.through_decorators):
        through = _read(cases, Subject(language, decorated, options))
        table = through if through.known > table.known else table
    return table


def existing_rows(table: _Table, rows: Sequence[Row], tabulator: Tabulator) -> list[Existing]:
    """`rows` are the table's, or what `--run` has made of them. Adds to the table's `faults`."""
    existing, reader = [], RowReader(table.subject)
    for (case, _), row in zip(table.rows, rows, strict=True):
        try:
            verdict, unmet = reader.verdict(case, row)
        except InputError as error:
            verdict, unmet = "unchecked", None
            table.faults.append(case.fault(error.message))
        expected = case.raises or case.returns
        actual = tabulator.case(0, row)
        existing.append(Existing(case.id, case.line, expected, verdict, actual, unmet=unmet))
    return existing


def audit_cases(
    cases: Sequence[TableCase],
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Runtime | None = None,
) -> FunctionReport:
    """After `cases`, the parameters are those of `design`."""
    outline = outline_report(language, source, function, label)
    if outline.cut_short:
        return design(language, source, function, options, label)
    table = read_rows(cases, language, function, options)
    subject, read, faults = table
    confirmer, not_run = open_confirmer(runtime, source, subject)
    rows = [row for _, row in read]
    rows = confirmer.judge(rows) if confirmer else rows
    auditor = Auditor(
        subject, confirmer, [row.route for row in rows], [row.inputs for row in rows][:_MOST_SEEDS]
    )
    existing = existing_rows(table, rows, auditor.tabulator)
    # A row that shows a fault is worth keeping, and one that was not followed may cover more.
    kept = [
        at for at, row in enumerate(rows) if existing[at].verdict == "failed" or not row.route.whole
    ]
    spare = auditor.redundant(kept)
    return replace(
        auditor.report(outline),
        existing=tuple(each._replace(redundant=at in spare) for at, each in enumerate(existing)),
        faults=tuple(faults),
        not_run=not_run,
    )
