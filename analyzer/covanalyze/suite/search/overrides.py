"""States that no constructor call gives: fields assigned by the test, and aliased arguments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Field, Function
from covanalyze.ir.types import Type, union
from covanalyze.suite.pool import Row
from covanalyze.suite.search.neighbours import other_values
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.simplest import buildable

_MUTABLE = ("list", "array", "set", "dict", "object")
_SOURCE = Type("code", "parameter")


def _like(datum: Datum | None, declared: Sequence[Type]) -> list[Type]:
    """The declared types, with the shape that a constructor gave: a 3x3 board stays 3x3."""
    if datum is None:
        return list(declared)
    own = next((type for type in declared if type.kind == datum.type.kind), datum.type)
    if own.kind in ("list", "array") and datum.items:
        inner = _like(datum.items[0], own.args[0].candidates if own.args else ())
        own = replace(own, args=(union(*inner),), length=len(datum.items))
    return [own, *(type for type in declared if type.kind != own.kind)]


def field_givens(function: Function, rows: Sequence[Row]) -> list[Given]:
    """The fields that rows read and a test can assign. If any of them is the same whatever the
    constructor gets, only those: the others are better set through the constructor."""
    seen: dict[tuple[str, str], dict[Datum | None, None]] = {}
    owners: dict[str, Type] = {}
    for row in rows:
        assigned = {given.target for given, _ in row.inputs.given if given.kind == "field"}
        for target, datum in row.run.fields_read.items():
            if target not in assigned and target[1][0] != "$":
                seen.setdefault(target, {})[datum] = None
        for each, datum in zip(function.parameters, row.inputs.arguments, strict=True):
            if datum.factory:
                owners.setdefault(each.name, datum.type)
    found: dict[bool, list[Given]] = {True: [], False: []}
    for (parameter, name), values in seen.items():
        cls = owners[parameter].cls if parameter in owners else None
        field = cls.fields.get(name, Field()) if cls else Field(settable=False)
        types = [t for t in _like(next(iter(values)), field.type.candidates) if buildable(t, 1)]
        if field.settable and types:
            given = Given(f"{parameter}.{name}", "field", union(*types), (parameter, name))
            found[len(values) == 1].append(given)
    return found[True] or found[False]


def assigning(runs: Sequence[Run], fields: Sequence[tuple[Given, Datum]]) -> Iterator[Inputs]:
    """For each field, the latest run that read it, with a value there that is not empty or zero."""
    for given, datum in fields:
        readers = (run for run in reversed(runs) if given.target in run.fields_read)
        if (run := next(readers, None)) and given not in dict(run.inputs.given):
            for held in islice(filter(None, other_values(datum, 1)), 2):
                yield run.inputs._replace(given=(*run.inputs.given, (given, held)))


def aliased(function: Function, inputs: Inputs) -> Iterator[Inputs]:
    """The inputs with one argument being the same object as an earlier one."""
    if any(given.kind == "alias" for given, _ in inputs.given):
        return
    for (i, first), (j, second) in combinations(enumerate(function.parameters), 2):
        shared = inputs.arguments[i]
        kinds = {(type.kind, type.name) for type in second.type.candidates}
        if shared.type.kind in _MUTABLE and (shared.type.kind, shared.type.name) in kinds:
            given = Given(second.name, "alias", _SOURCE, (second.name, first.name))
            arguments = (*inputs.arguments[:j], shared, *inputs.arguments[j + 1 :])
            yield Inputs(arguments, (*inputs.given, (given, Datum(_SOURCE, first.name))))
