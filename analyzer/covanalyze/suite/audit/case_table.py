"""Auditing a table of cases: from its cells to rows, and checking what they expect."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.criteria.route import Route, route_of
from covanalyze.ir.data import Cause, Datum, Given, Inputs, Outcome
from covanalyze.ir.program import Field, Function, Parameter
from covanalyze.ir.types import ANY, DEFAULT, NONE, Type
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.audit import numbered_paths
from covanalyze.suite.audit.effects import EffectCheck
from covanalyze.suite.audit.givens import Replay
from covanalyze.suite.audit.measuring import Auditor, Existing, Unmet, Verdict
from covanalyze.suite.audit.written import NO_EFFECTS, WrittenEffects
from covanalyze.suite.confirm.agreement import last_name
from covanalyze.suite.confirm.confirming import open_confirmer
from covanalyze.suite.confirm.observed import Runtime
from covanalyze.suite.design.expectations import expected_of, result_text
from covanalyze.suite.design.pipeline import design, outline_report
from covanalyze.suite.places import scalar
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
    OTHERS_ARE_DEFAULTS,
    bracketed,
    outside_literals,
    without_strings,
)

_STEPS = 400_000
_MOST_SEEDS = 30
_MOST_RECEIVERS = 4
# A table rarely has all the digits of a float.
_TOLERANCE = 1e-9
_NUMBERS = ("bool", "int", "float")
_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?")
# A decimal comma, an accountant's negative, and points that may part thousands.
_DOUBTFUL = re.compile(r"[-+]?[\d.]+,(\d{1,2}|\d{4,})|\(\d[\d,.]*\)")
# As Excel saves a formatted number in CSV: `8%`, `¥1,000`, `▲500円`.
_FORMATTED = re.compile(r"([-▲△])?[¥\\$€£]? ?(\d[\d,.]*) ?([%円€])?")
_DOTTED = re.compile(r"[-+]?\d{1,3}(\.\d{3})+")
_NOT_FINITE = re.compile(r"\s*[-+]?(nan|inf|infinity)\s*", re.I)
_SEQUENCES = ("tuple", "list", "array")
# In a call: an argument that is not known, or that the row does not care about.
_ANYTHING = "ANY"
_LABELLED = re.compile(r"([\w.-]+)\s*(?:=(?!=)|:)\s*")
_THROWS = re.compile(r"(throws|raises) ")
_DEFAULT_VALUE = re.compile(r"null|false|(\((short|byte)\) )?0(\.0)?[Lf]?|'\\(0|u0000)'")
_BARE_MOCK = re.compile(r"[mM]ock\(")
_VERDICTS: dict[bool | None, Verdict] = {True: "passed", False: "failed", None: "unchecked"}


class TableCase(NamedTuple):
    """A row of the table `file`, as text. At most one of `returns` and `raises` is set; `void`
    expects the call to return nothing. `stored` has a workbook's own number for a cell that shows
    it as `8%` or `007`: by parameter, and under None for the result."""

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

    def text(self, parameter: str | None, types: Sequence[Type]) -> str | None:
        """An input, or for None the result: as the cell shows it, unless a number is wanted."""
        shown = self.returns if parameter is None else self.inputs.get(parameter)
        is_number = any(each.kind in _NUMBERS for each in types)
        return self.stored.get(parameter, shown) if is_number else shown

    def fault(self, message: str) -> InputError:
        return InputError(f"case {self.id}: {message}", self.file, self.line or None)


def _equal(written: Datum, real: Datum, unknown: bool = True) -> bool:
    """As a test's assertion would have it: 3 is 3.0, and a collection's class does not matter.

    `unknown` is the answer for a part of the real value that is not known.
    """
    if real.type is ANY:
        return unknown
    equal = partial(_equal, unknown=unknown)
    kinds = written.type.kind, real.type.kind
    a, b = written.value, real.value
    if written.type.name == real.type.name == "decimal.Decimal" and kinds == ("code", "code"):
        return Decimal(a.split("'")[1]) == Decimal(b.split("'")[1])
    if kinds[0] in _NUMBERS and kinds[1] in _NUMBERS:
        if "float" not in kinds or a == b:
            return bool(a == b)
        tolerance = 1e-6 if real.type.single else _TOLERANCE
        finite = max(abs(a), abs(b)) < 1e308
        return (a != a and b != b) or (finite and math.isclose(a, b, rel_tol=tolerance))
    if kinds[0] != kinds[1] or len(written.items) != len(real.items):
        return False
    if kinds[0] == "mock":
        return True
    if kinds[0] in ("set", "dict"):
        width = 2 if kinds[0] == "dict" else 1
        starts = range(0, len(real.items), width)
        return all(
            any(all(map(equal, written.items[i : i + width], real.items[j:])) for j in starts)
            for i in starts
        )
    held = dict(real.fields)
    if not all(name in held and equal(value, held[name]) for name, value in written.fields):
        return False
    named = kinds[0] in _SEQUENCES or written.type.name == real.type.name
    return named and a == b and all(map(equal, written.items, real.items))


def _has_mock(datum: Datum) -> bool:
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return datum.type.kind == "mock" or any(map(_has_mock, inner))


def _keyword(argument: str) -> str:
    """For sorting, which leaves the positional arguments first and in their order."""
    found = _LABELLED.match(outside_literals(argument))
    return argument[: found.end(1)].strip("\"'") if found else ""


def _lists_fields(written: str, real: Datum, shown: str) -> bool:
    """Whether it is `Name(field=value, ...)` in full, as our reports write the real object."""
    ours, theirs = bracketed(written), bracketed(shown)
    if not (ours and theirs and real.fields and ours[0] == theirs[0]):
        return False
    listed = {_keyword(each) for each in ours[1] if each != OTHERS_ARE_DEFAULTS}
    is_whole = OTHERS_ARE_DEFAULTS in ours[1] or len(ours[1]) >= len(theirs[1])
    return is_whole and listed <= dict(real.fields).keys()


def _with_defaults(items: Sequence[str], others: Sequence[str]) -> list[str]:
    """An object's fields. If it leaves out its defaults, with those that the other object lists."""
    if OTHERS_ARE_DEFAULTS not in items:
        return list(items)
    own = [each for each in items if each != OTHERS_ARE_DEFAULTS]
    named = set(map(_keyword, own))
    defaults = (each for each in others if _DEFAULT_VALUE.fullmatch(each.partition("=")[2].strip()))
    return [*own, *(each for each in defaults if _keyword(each) not in named)]


def _tidied(text: str, types: Sequence[Type], octal: bool) -> str:
    """A spreadsheet's number or truth value as source code: `1,000` gives `1000`, `8%` `0.08`.

    `octal` is for a language in which a leading zero has a meaning.
    """
    plain = unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    if plain in ("TRUE", "FALSE", "true", "false"):
        return plain.capitalize()
    kinds = {each.kind for each in types}
    if "tuple" in kinds or not kinds & set(_NUMBERS):
        return text
    only_whole = "float" not in kinds
    if formatted := _FORMATTED.fullmatch(plain):
        minus, digits, unit = formatted.groups()
        plain = "-" * bool(minus) + digits
        if unit == "%" and _NUMBER.fullmatch(plain):
            plain = f"{Decimal(plain.replace(',', '')) / 100:f}"
    doubtful = _DOUBTFUL.fullmatch(plain) or (only_whole and _DOTTED.fullmatch(plain))
    if doubtful:
        raise InputError(f"{text!r} could be more than one number: write it as -1234.5 is written")
    if not _NUMBER.fullmatch(plain):
        return text
    if not octal or re.fullmatch(r"[-+]?0+[89]\d*", plain):
        plain = re.sub(r"^([-+]?)0+(?=\d)", r"\1", plain)
    return re.sub(r"\.0+$" if only_whole else "$", "", plain.replace(",", ""))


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


class _Reader:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._language = subject.language
        self._function = subject.function
        self._unknown = subject.language.unparse(Datum(ANY))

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
            return self._cell(parameter.name, text, types)
        except InputError as error:
            raise InputError(f"{parameter.name}: {error.message}") from None

    def _cell(self, parameter: str | None, text: str, types: Sequence[Type]) -> Datum:
        """An expression or else, where text is wanted, the text itself with no quotes."""
        texts = [scalar(each, text) for each in types if each.kind == "str" and each.high != 0xFF]
        bare = next(filter(None, texts), None)
        floats = [each for each in types if each.kind == "float"]
        if floats and _NOT_FINITE.fullmatch(text):
            return Datum(floats[0], float(text))
        try:
            source = text if bare else _tidied(text, types, self._language.name == "java")
            datum = self._language.parse_value(self._function, parameter, source)
        except InputError:
            if bare is None:
                raise
            return bare
        kinds = {each.kind for each in types} | {"none"}
        kinds |= set(_NUMBERS) if kinds & set(_NUMBERS) else set()
        return bare if bare and datum.type.kind not in kinds else datum

    def _run(self, inputs: Inputs, supplier: RowSupplier) -> concrete.Run:
        limits = Limits(steps=_STEPS, speculate=self._subject.options.conditions == "logical")
        return concrete.run(self._language, self._function, inputs, limits, supplier=supplier)

    def _given(self, given: Given, text: str) -> Datum:
        """The value in a given's cell, which may be a failing stub as our reports write it."""
        for type in given.type.candidates:
            bare = Datum(type)
            # A plain mock may turn out to be something else. One in a table may not.
            is_bare = type.kind in ("raise", "none") or (type.kind == "mock" and not type.args)
            if is_bare and self._language.unparse(bare) == text.strip():
                return bare
        if given.is_command and not _THROWS.match(text.strip()) and NONE in given.type.candidates:
            return Datum(NONE)  # the code drops whatever the call gives
        try:
            return self._language.parse_typed(self._function, given.type, text)
        except InputError as error:
            raise InputError(f"{given.name}: {error.message}") from None

    def _setting(self, inputs: Inputs, texts: Mapping[str, str]) -> Inputs:
        """The inputs with the aliases (`b = a`) and fields (`self.count = 3`) of the row."""
        names = [each.name for each in self._function.parameters]
        for name, text in texts.items():
            owner, _, field = name.partition(".")
            if name in names:
                choices = overrides.aliased(self._function, inputs)
                wanted = name, text.strip()
                inputs = next((it for it in choices if it.given[-1][0].target == wanted), inputs)
            elif owner in names and field.isidentifier():
                if inputs.arguments[names.index(owner)].type.kind == "mock":
                    continue
                cls = inputs.arguments[names.index(owner)].type.cls
                type: Type = (cls.fields.get(field, Field()) if cls else Field()).type
                given = Given(name, "field", type, (owner, field))
                inputs = inputs._replace(given=(*inputs.given, (given, self._given(given, text))))
        return inputs

    def _renaming(self, case: TableCase, arguments: Sequence[Datum]) -> dict[str, str]:
        paths: dict[str, str] = {}
        for parameter, datum in zip(self._function.parameters, arguments, strict=True):
            texts = [*case.given, case.returns or ""]
            paths |= numbered_paths.renaming(datum, parameter.name, texts)
        return paths

    def row(self, case: TableCase) -> Row:
        parameters = self._function.parameters
        arguments = tuple(
            self._argument(each, case.text(each.name, each.type.candidates)) for each in parameters
        )
        row = self._row(case, arguments)
        receiver = next((each for each in parameters[:1] if each.role == "receiver"), None)
        if row.route.whole or not receiver or case.inputs.get(receiver.name, "").strip():
            return row
        # The row does not say which receiver it wants, and the first may need stubs to be made.
        rows = (self._row(case, (each, *arguments[1:])) for each in _instances(receiver.type))
        return next((each for each in rows if each.route.whole), row)

    def _row(self, case: TableCase, arguments: tuple[Datum, ...]) -> Row:
        paths = self._renaming(case, arguments)
        cells = {numbered_paths.renamed(name, paths): text for name, text in case.given.items()}
        inputs = self._setting(Inputs(arguments), cells)
        run = Replay(partial(self._run, inputs), inputs, cells, self._given).run()
        if run.outcome is None:
            cause = run.trace.gap or Cause("loop" if run.steps > _STEPS else "inputs")
            unknown = Outcome("unknown", cause=cause, harmless=False)
            return bare_row(
                inputs, unknown, Route(frozenset(), (), whole=False), Grade.ROUTE_UNKNOWN
            )
        return Row(run.inputs, run.outcome, route_of(run.trace, not run.stopped), Grade.CLEAN, run)

    def _alike(self, written: str, actual: str) -> bool | None:
        """Whether two texts denote one value, or one call. None if the actual one is not known."""
        if written in (actual, _ANYTHING, self._unknown):
            return True
        if actual == self._unknown:
            return None
        labelled = [_LABELLED.match(outside_literals(text)) for text in (written, actual)]
        if (ours := labelled[0]) and (theirs := labelled[1]):  # `name=value` or `key: value`
            label = self._alike(written[: ours.end(1)], actual[: theirs.end(1)])
            return label and self._alike(written[ours.end() :], actual[theirs.end() :])
        with suppress(InputError):
            data = [
                self._language.parse_value(self._function, None, it) for it in (written, actual)
            ]
            if _equal(data[0], data[1], False) and _equal(data[1], data[0], False):
                return True
        first, second = bracketed(written), bracketed(actual)
        if not (first and second) or first[0] != second[0]:
            return False
        pairs = (first[1], second[1]), (second[1], first[1])
        items = [sorted(_with_defaults(*pair), key=_keyword) for pair in pairs]
        if len(items[0]) != len(items[1]):
            return False
        answers = set(map(self._alike, *items))
        return False if False in answers else None if None in answers else True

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
        check = EffectCheck(row, expected_of(self._language, row.outcome), self._alike)
        if unmet := check.first_unmet(case.effects, mocks):
            return "failed", unmet
        if check.is_unsure:
            return "unchecked", None
        return "passed" if case.effects.has_calls else verdict, None

    def _of_result(self, case: TableCase, outcome: Outcome) -> Verdict:
        if not (case.void or case.raises or case.returns is not None):
            return "no expectation"
        wanted = None
        if case.returns is not None and self._function.returns is not None:
            written, real = case.returns.strip(), outcome.value
            shown = result_text(self._language, real) if real else ""
            if real and written in (shown, self._language.unparse(real)):
                return "passed"
            # Which mock is returned shows in the text alone. A bare `Mock()` stands for any.
            code = without_strings(written)
            is_partial = re.search(rf"(?<![\w.]){re.escape(self._unknown)}(?!\w)", code)
            if real and (is_partial or (_has_mock(real) and not _BARE_MOCK.search(code))):
                return _VERDICTS[self._alike(written, shown)]
            try:
                types = [outcome.value.type] if outcome.value else []
                wanted = self._cell(None, case.text(None, types) or case.returns, types)
            except InputError as error:
                if real and _lists_fields(written, real, shown):  # of a class with no name here
                    return _VERDICTS[self._alike(written, shown)]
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
        if not _equal(wanted, outcome.value):
            return "failed"
        return "passed" if _equal(wanted, outcome.value, unknown=False) else "unchecked"


class _Table(NamedTuple):
    """The rows that could be read, as calls of `subject`, and the faults of the others."""

    subject: Subject
    rows: list[tuple[TableCase, Row]]
    faults: list[InputError]

    @property
    def known(self) -> int:
        return sum(row.outcome.kind != "unknown" for _, row in self.rows)


def _read(cases: Sequence[TableCase], subject: Subject) -> _Table:
    table, reader = _Table(subject, [], []), _Reader(subject)
    for case in cases:
        try:
            table.rows.append((case, reader.row(case)))
        except InputError as error:
            table.faults.append(case.fault(error.message))
    return table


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
    table = _read(cases, Subject(language, function, options))
    # Rows go through the function's decorators, unless they say what replaces those.
    if table.known < len(cases) and (decorated := function.through_decorators):
        through = _read(cases, Subject(language, decorated, options))
        table = through if through.known > table.known else table
    subject, read, faults = table
    confirmer, not_run = open_confirmer(runtime, source, subject)
    reader = _Reader(subject)
    rows = [row for _, row in read]
    rows = confirmer.judge(rows) if confirmer else rows
    auditor = Auditor(
        subject, confirmer, [row.route for row in rows], [row.inputs for row in rows][:_MOST_SEEDS]
    )
    existing = []
    for (case, _), row in zip(read, rows, strict=True):
        try:
            verdict, unmet = reader.verdict(case, row)
        except InputError as error:
            verdict, unmet = "unchecked", None
            faults.append(case.fault(error.message))
        expected = case.raises or case.returns
        actual = auditor.tabulator.case(0, row)
        existing.append(Existing(case.id, case.line, expected, verdict, actual, unmet=unmet))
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
