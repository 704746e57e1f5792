"""A concrete value as a datum."""

from collections.abc import Callable

from covanalyze.ir.data import Datum
from covanalyze.ir.types import ANY
from covanalyze.symbolic.cells import Entries, Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.values import (
    NULL,
    UNBOUND,
    Bool,
    Float,
    Int,
    Mock,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

# A result with more parts than this is of no use in a table or a test.
_MOST_PARTS = 2_000
_DEEPEST = 12


def _is_whole(datum: Datum) -> bool:
    """A key must be: nothing can be looked up by a part of one."""
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return datum.type is not ANY and all(map(_is_whole, inner))


def is_object(value: Value) -> bool:
    return not isinstance(value, Opaque | Union | Bool | Int | Float) and value is not NULL


def unknown_part(value: Value) -> Datum:
    term = value.term if isinstance(value, Int) else None
    is_positive = isinstance(term, Node) and (term.low or 0) > 0
    return Datum(ANY, is_not_null=is_object(value), is_positive=is_positive)


def snapshot(
    m: Machine,
    value: Value,
    special: Callable[[Value], Datum | None] = lambda _: None,
    partly: bool = False,
) -> Datum:
    """Raises `Unmodelled` if any part is unknown, or the value is cyclic or very large.

    With `partly`, such a part has the type `ANY` instead. `special` is asked first about each part.
    """
    parts = 0

    def visit(value: Value, depth: int) -> Datum:
        try:
            return special(value) or whole(value, depth)
        except Unmodelled:
            if partly and (parts <= _MOST_PARTS or not depth):
                return unknown_part(value)
            raise

    def whole(value: Value, depth: int) -> Datum:
        nonlocal parts
        parts += 1
        if depth > _DEEPEST or parts > _MOST_PARTS:
            raise Unmodelled("a very large or cyclic value")
        if (own := m.language.describe(m, value)) is not None:
            return own
        if value is NULL:
            return Datum(value.type)
        if isinstance(value, Bool | Int | Float) and not isinstance(value.term, Node):
            return Datum(value.type, value.term)
        if (
            isinstance(value, Str)
            and value.text is not None
            and len(value.text) <= 10 * _MOST_PARTS
        ):
            return Datum(value.type, value.text)
        if isinstance(value, Mock):
            return Datum(value.type, value.path)
        cell = m.state.cell(value) if isinstance(value, Ref) else None
        cell = value.items if isinstance(value, Tuple) else cell
        inside = depth + 1
        if isinstance(cell, Items) and not isinstance(cell.length, Node):
            return Datum(value.type, items=tuple(visit(slot, inside) for slot in cell.slots))
        if isinstance(cell, Entries) and all(entry.present is True for entry in cell.entries):
            held = (
                [entry.key for entry in cell.entries] if value.type.kind == "set" else cell.parts()
            )
            items = tuple(visit(part, inside) for part in held)
            if all(map(_is_whole, items[:: 1 if value.type.kind == "set" else 2])):
                return Datum(value.type, items=items)
        if isinstance(cell, Fields) and cell.rest is None:
            if value.type.kind == "enum":
                return Datum(value.type, whole(cell.known["$name"], depth).value)
            hidden = value.type.cls.hidden_fields if value.type.cls else ()
            known = [
                it for it in cell.known.items() if it[1] is not UNBOUND and it[0] not in hidden
            ]
            fields = tuple((name, visit(held, inside)) for name, held in known)
            identity = value.serial if isinstance(value, Ref) and not value.shared else None
            origin = m.findings.origin(value)
            return Datum(value.type, fields=fields, origin=origin, identity=identity)
        raise Unmodelled("")

    return visit(value, 0)
