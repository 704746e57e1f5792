"""All that a concrete run did which a test can check: its result, its writes and its calls."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

from covanalyze.ir.data import Cause, Change, Datum, Outcome, StubCall
from covanalyze.ir.program import Function, Global
from covanalyze.ir.types import ANY, INPUT
from covanalyze.symbolic.cells import Cell, Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.partial_results import yielded_before_raising
from covanalyze.symbolic.modes.snapshot import is_object, snapshot, unknown_part
from covanalyze.symbolic.outside import MadeCall
from covanalyze.symbolic.values import Mock, Ref, Str, Unmodelled, Value

# Each field of an object, or under the key None a collection whole. A part that is unknown is None.
Parts: TypeAlias = dict[str | None, Datum | None]
# The value of a change that may have happened. See `Outcome.unsure`.
_UNSURE = Datum(ANY)


def _known(m: Machine, value: Value) -> Datum | None:
    try:
        datum = snapshot(m, value)
    except Unmodelled:
        return None
    return None if datum.type is ANY else datum


def _partly_known(m: Machine, value: Value) -> Datum | None:
    """An object, or what was put together from stubs' results, with `ANY` for the unknown parts."""
    if not m.language.has_wildcard or not (value.type.kind == "object" or m.stub_calls):
        return None
    datum = snapshot(m, value, partly=True)
    return None if datum.type is ANY else datum


def _shown(value: Value, cell: Fields) -> Mapping[str, Value]:
    hidden = value.type.cls.hidden_fields if value.type.cls else ()
    return (
        {name: it for name, it in cell.known.items() if name not in hidden}
        if hidden
        else cell.known
    )


def parts(m: Machine, value: Value, cell: Cell | None = None) -> Parts:
    """What a test could check of the value afterwards. `cell` stands in for its present one."""
    if not isinstance(value, Ref) or value.shared:
        return {}
    cell = cell or m.state.cell(value)
    if isinstance(cell, Fields) and "$value" not in cell.known:
        fields = {name: held for name, held in _shown(value, cell).items() if name[0] != "$"}
        if fields or not cell.known:
            return {name: _known(m, held) for name, held in fields.items()}
    return {} if cell is None else {None: _known(m, value)}


def _argument(m: Machine, value: Value) -> Datum:
    """An object of the row's own is named, since a test compares it by identity."""

    def own(part: Value) -> Datum | None:
        source = m.findings.sources.get(part)
        if isinstance(part, Mock):
            return Datum(INPUT, part.path, equals_no_literal=True)
        if not (source and source.datum.factory and part.type.kind == "object"):
            return None
        cls = part.type.cls
        return Datum(INPUT, source.path, equals_no_literal=bool(cls and cls.equals_no_literal))

    return snapshot(m, value, own, partly=True)


def stub_call(m: Machine, made: MadeCall) -> StubCall:
    keywords = tuple((name, _argument(m, value)) for name, value in made.keywords.items())
    arguments = tuple(_argument(m, each) for each in made.args)
    return StubCall(made.name, made.target, arguments, keywords, made.answer)


def _written(m: Machine, supplier: RowSupplier) -> list[Change]:
    """Writes to globals, to mocks, and to the objects that stubs gave."""
    changes = []
    for given, datum in supplier.used.items():
        if isinstance(given.target, Global) and given.target in m.variables:
            after = _known(m, m.field(m.variables[given.target], given.target.name))
            comparable = not datum.factory and datum.type.kind != "mock"
            if after is None or not comparable:
                changes.append(Change(given.name, None, _UNSURE))
            elif after != datum:
                changes.append(Change(given.name, None, after, given.target, datum))
    for value, source in m.findings.sources.items():
        from_stub = not isinstance(source.root, int) and source.root.kind == "stub"
        if from_stub and isinstance(value, Ref) and value in m.state.heap:
            before = parts(m, value, value.initial) if isinstance(value.initial, Fields) else {}
            written = _differences(m, source.path, before, value)
            # Merely using an iterator changes it.
            changes += [each for each in written if each.field or each.value.type.kind != "code"]
    for path, holder in m.mock_fields.items():
        changes += _differences(m, path, {}, holder)
    return changes


def _is_checked(field: str) -> bool:
    """Whether a test checks this field of an exception. Python's `args` repeat the message."""
    return field[0] not in "$_" and field != "args"


def _newly_set(m: Machine, value: Value, field: str | None, before: Datum | None) -> Datum | None:
    """Of a field whose value is not known: that it has one now, as after `setSeenAt(now())`."""
    cell = m.state.cell(value) if isinstance(value, Ref) else None
    if before is None or field is None or not isinstance(cell, Fields):
        return None
    after, kind = unknown_part(cell.known[field]), before.type.kind
    was_zero = kind == "int" and not before.value
    is_new = (after.is_not_null and kind == "none") or (after.is_positive and was_zero)
    return after if is_new else None


def _differences(m: Machine, name: str, before: Parts, value: Value) -> list[Change]:
    after = parts(m, value)
    changes = [Change(name, field, _UNSURE) for field in before if field not in after]
    for field, known in after.items():
        old = before.get(field)
        if (new := known or _newly_set(m, value, field, old) or _UNSURE) != old:
            changes.append(Change(name, field, new, before=old))
    return changes


def outcome(
    m: Machine,
    function: Function,
    arguments: Mapping[str, Value],
    before: Mapping[str, Parts],
    supplier: RowSupplier,
) -> Outcome | None:
    """`before` has the parts of each argument as they were on entry."""
    if len(m.trace.exits) != 1:
        return None
    _, value, origin = m.trace.exits[0]
    changes = [
        change
        for name, argument in arguments.items()
        for change in _differences(m, name, before[name], argument)
    ]
    changes += [*_written(m, supplier), *yielded_before_raising(m)]
    texts = [part.text for part in m.printed if part.text is not None]
    ending = Outcome(
        "returns",
        changes=tuple(each for each in changes if each.value is not _UNSURE),
        unsure=frozenset(each[:2] for each in changes if each.value is _UNSURE),
        printed="".join(texts) if len(texts) == len(m.printed) else "",
        prints_unknown=len(texts) < len(m.printed),
        calls=tuple(stub_call(m, each) for each in m.stub_calls if not each.is_set_up),
        set_up_calls=tuple(stub_call(m, each) for each in m.stub_calls if each.is_set_up),
        is_set_up_stubbed=bool(supplier.set_up_stubs),
        set_up_stubs=frozenset(supplier.set_up_stubs),
        late_imports=tuple(m.late_imports),
    )
    if origin is not None and isinstance(value, Ref):
        cell = m.state.cell(value)
        held = _shown(value, cell) if isinstance(cell, Fields) else {}
        message = held.get("$message")
        fields = {name: _known(m, it) for name, it in held.items() if _is_checked(name)}
        return replace(
            ending,
            kind="raises",
            error=value.type,
            message=message.text if isinstance(message, Str) else None,
            implicit=origin.implicit,
            line=origin.line,
            error_fields=tuple((name, datum) for name, datum in fields.items() if datum),
        )
    if origin is None and function.returns is None:
        return ending
    if origin is None and (result := _known(m, value) or _partly_known(m, value)) is not None:
        return replace(ending, value=result)
    causes = list(m.trace.causes.values())
    cause = causes[-1] if causes else Cause("unmodelled", value.type.name, m.line)
    if origin is None:
        return replace(ending, kind="unknown", cause=cause, is_not_null=is_object(value))
    return Outcome("unknown", cause=cause)
