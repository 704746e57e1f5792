"""A row as a specification shows it: the fields that matter, in place of constructor calls.

An object is `Order {total = 5000}`, and an argument's fields stand alone: `order.total = 5000`.
An input has the fields that the run reads. A result has all that are not null.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.program import Field, Function
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.language import Language
from covanalyze.suite.design import givens
from covanalyze.suite.design.expectations import expected_of, result_text
from covanalyze.suite.pool import Row
from covanalyze.suite.results import Expected, PlainRow
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.starting import StartingValues, holds_nothing, starting_values

# For the conditions that short-circuiting skips, whose fields a table shows too.
_SPARE_STEPS = 5_000
# A result with more fields than this does without those that are zero, false or empty.
_MOST_FIELDS = 8
OTHERS_ARE_EMPTY = "…"
_BRACKETS = {"list": "[]", "array": "[]", "tuple": "()", "set": "{}", "dict": "{}"}


def class_name(type: Type) -> str:
    return type.name.partition("@")[0].rpartition(".")[2]


def field_name(key: str) -> str:
    """Without the class that a front end puts before a hidden field's name."""
    return key.rpartition(":")[2].rpartition(".")[2]


def field_type(holder: Type, name: str) -> Type:
    return (holder.cls.fields.get(name, Field()) if holder.cls else Field()).type


def _parts(datum: Datum) -> Iterator[Datum]:
    yield datum
    for part in (*datum.items, *(held for _, held in datum.fields)):
        yield from _parts(part)


def values_at_start(
    language: Language, function: Function, inputs: Inputs, steps: int
) -> StartingValues:
    """`steps` are those of the row's own run. A row of plain values needs no second one."""
    data = [*inputs.arguments, *(datum for _, datum in inputs.given)]
    if not any(part.factory for datum in data for part in _parts(datum)):
        return StartingValues({}, {}, frozenset())
    limits = Limits(2 * steps + _SPARE_STEPS, speculate=True)
    return starting_values(language, function, inputs, limits)


class PlainWriter:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._forms = language.plain

    def _fields(self, datum: Datum, is_input: bool) -> list[tuple[str, Datum]]:
        left_out = "any" if is_input else "none"
        return [
            (name, held)
            for name, held in datum.fields
            if not name.startswith(("$", "this$")) and held.type.kind != left_out
        ]

    def text(self, datum: Datum, is_input: bool = False) -> str:
        kind, forms = datum.type.kind, self._forms
        if forms.is_record(datum):
            fields = self._fields(datum, is_input)
            is_brief = not is_input and len(fields) > _MOST_FIELDS
            kept = [(name, it) for name, it in fields if not (is_brief and holds_nothing(it))]
            listed = [f"{field_name(name)} = {self.text(it, is_input)}" for name, it in kept]
            listed += [OTHERS_ARE_EMPTY] * (len(kept) < len(fields))
            return f"{class_name(datum.type)} {{{', '.join(listed)}}}"
        if forms.is_wrapper(datum.type) and datum.items:
            return self.text(datum.items[0], is_input)
        # A named tuple and a frozen set are clearer as the language writes them.
        is_special = (kind == "tuple" and datum.type.cls) or datum.type.name.startswith("frozen")
        if kind in _BRACKETS and datum.items and not is_special:
            items = [self.text(each, is_input) for each in datum.items]
            if kind == "dict":
                items = [f"{key}: {it}" for key, it in zip(items[::2], items[1::2], strict=True)]
            comma = "," * (kind == "tuple" and len(items) == 1)
            return f"{_BRACKETS[kind][0]}{', '.join(items)}{comma}{_BRACKETS[kind][1]}"
        if is_input:
            unnamed = replace(datum, value=None) if kind == "mock" else datum
            return forms.text(self._language.unparse(unnamed))
        source = result_text(self._language, datum)
        is_path = kind == "input" or (kind == "mock" and datum.value == source)
        return forms.path(source) if is_path else forms.text(source)

    def expected(self, outcome: Outcome) -> Expected:
        path = self._forms.path
        expected = expected_of(self._language, outcome, self.text)
        return replace(
            expected,
            changes=tuple((path(name), value) for name, value in expected.changes),
            calls=tuple(map(path, expected.calls)),
        )

    def shown(self, made: Datum, held: Datum | None) -> Datum:
        """Of the way to make an input and what it then holds, the one that reads better."""
        if held is None or not any(part.factory for part in _parts(made)):
            return made
        is_unknown = held.type is ANY or any(each.type is ANY for each in held.items)
        is_opaque = held.type.kind == "object" and not (self._forms.is_record(held) or held.factory)
        return made if is_unknown or is_opaque else held

    def _bindings(self, path: str, datum: Datum, declared: Type) -> Iterator[tuple[str, str]]:
        """An object's class goes unsaid only where there is no choice of class."""
        classes = {it.name for it in declared.candidates if it.kind == "object"}
        fields = self._fields(datum, True) if self._forms.is_record(datum) else []
        is_flat = classes == {datum.type.name} and all(it.isidentifier() for it, _ in fields)
        if not (fields and is_flat):
            yield path, self.text(datum, True)
            return
        for name, held in fields:
            yield from self._bindings(f"{path}.{name}", held, field_type(datum.type, name))

    def _set_up(self, name: str, made: Datum) -> Iterator[str]:
        for method, arguments in self._forms.set_up_steps(made):
            passed = (self.text(it, True) for it in arguments if it.type.kind != "default")
            yield f"{name}.{method}({', '.join(passed)})"

    def _inputs(
        self, function: Function, inputs: Inputs, start: StartingValues, whole: bool
    ) -> Iterator[tuple[str, str]]:
        assigned = {given.target for given, _ in inputs.given if given.kind == "field"}
        aliases = {given.name for given, _ in inputs.given if given.kind == "alias"}
        for each, made in zip(function.parameters, inputs.arguments, strict=True):
            if made.type.kind == "default":
                yield each.name, each.default_text
                continue
            held = start.arguments.get(each.name)
            datum = self.shown(made, held and start.as_read(held, whole))
            own = [it for it in datum.fields if (each.name, it[0]) not in assigned]
            if each.role == "receiver":  # its collaborators show in the stubs that name them
                own = [it for it in own if it[1].type.kind != "mock"]
            datum = replace(datum, fields=() if each.name in aliases else tuple(own))
            says_nothing = self._forms.is_record(datum) and not self._fields(datum, True)
            classes = {it.name for it in each.type.candidates}
            if not (each.role == "receiver" and says_nothing and len(classes) == 1):
                yield from self._bindings(each.name, datum, each.type)

    def row(
        self,
        function: Function,
        row: Row,
        outcome: Outcome,
        listed: Sequence[str],
        whole: bool = False,
    ) -> PlainRow:
        """`listed` are the names of the givens to show. A `whole` row has unread fields too."""
        inputs = row.inputs
        start = values_at_start(self._language, function, inputs, row.run.steps)
        paths = [self._forms.path(name) for name in listed]
        names = {
            it: path if paths.count(path) == 1 else it
            for it, path in zip(listed, paths, strict=True)
        }
        given = {}
        for each, made in inputs.given:
            if each.name in names:
                held = start.given.get(each.name)
                datum = self.shown(made, held and start.as_read(held, whole))
                is_source = made.type.kind == "code" and isinstance(made.value, str)
                given[names[each.name]] = made.value if is_source else self.text(datum, True)
        made_arguments = zip(function.parameters, inputs.arguments, strict=True)
        return PlainRow(
            dict(self._inputs(function, inputs, start, whole)),
            given,
            self.expected(outcome),
            frozenset(names.get(name, name) for name in givens.evident(inputs, outcome)),
            tuple(call for each, made in made_arguments for call in self._set_up(each.name, made)),
        )
