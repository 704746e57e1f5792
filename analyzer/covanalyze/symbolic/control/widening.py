"""The state at a loop's head, with all that the loop changes havocked."""

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type, union
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.quantities import Measured
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import (
    UNBOUND,
    Bool,
    Float,
    Int,
    Nothing,
    Ref,
    Str,
    Value,
    options,
)


def _general(value: Value) -> Type:
    """A type whose fresh value includes this one."""
    if isinstance(value, Measured):
        return value.general_type()
    exact = isinstance(value, Bool | Int | Float | Str | Nothing)
    return value.type if exact or (isinstance(value, Ref) and value.type.kind == "array") else ANY


class Widening:
    def __init__(self, m: Machine, head: State, cause: Cause) -> None:
        self._m = m
        self._head = head
        self._cause = cause
        # Externals first met in a trial are unconstrained already, so they need no havoc.
        self._existing = {**m.unknowns.escaped, **head.heap}
        self._locals: dict[str, dict[Type, None]] = {}
        # For an object, the fields that change; None when all of its contents may.
        self._cells: dict[Ref, dict[str, None] | None] = {}
        self._epoch_changes = False
        self._escaped = 0

    def state(self) -> State:
        m = self._m
        state = m.state = self._head.fork()
        for name, types in self._locals.items():
            before = state.locals.get(name, UNBOUND)
            m.unknowns.escape([before])
            unknown = m.unknowns.name(self._cause)
            value = m.unknowns.fresh(ANY if ANY in types else union(*types), unknown)
            if m.language.unbound_error and any(old is UNBOUND for _, old in options(before)):
                value = select(terms.bool_var(f"{unknown}.unbound"), UNBOUND, value)
            state.locals[name] = value
        for ref, fields in self._cells.items():
            m.unknowns.havoc(ref, self._cause, fields)
        if self._epoch_changes:
            state.epoch = m.unknowns.number()
        self._escaped = self._count_escaped()
        return state

    def _count_escaped(self) -> int:
        return sum(ref in self._m.unknowns.escaped for ref in self._existing)

    def _size(self) -> tuple[int, ...]:
        return (
            sum(map(len, self._locals.values())),
            sum(1_000_000 if fields is None else len(fields) for fields in self._cells.values()),
            self._epoch_changes,
        )

    def include(self, start: State, end: State) -> bool:
        """Havoc whatever an iteration from `start` to `end` changed. Was any of it new?"""
        size, escape = self._size(), self._m.unknowns.escape
        for name, after in end.locals.items():
            if after is not start.locals.get(name):
                escape([after])
                for value in (self._head.locals.get(name, UNBOUND), after):
                    kinds = [_general(one) for _, one in options(value) if one is not UNBOUND]
                    self._locals.setdefault(name, {}).update(dict.fromkeys(kinds))
                if not self._locals[name]:
                    self._locals[name][ANY] = None
                if any(one is UNBOUND for _, one in options(after)):
                    self._may_be_unbound(name)
        for ref, cell in end.heap.items():
            before = start.cell(ref)
            if cell is before or not (ref in self._existing or ref.shared):
                continue
            fields = self._cells.setdefault(ref, {})
            alike = isinstance(cell, Fields) and isinstance(before, Fields)
            if alike and fields is not None and before and cell.rest == before.rest:
                assert isinstance(cell, Fields) and isinstance(before, Fields)
                changed = [
                    name for name, new in cell.known.items() if new is not before.known.get(name)
                ]
                fields.update(dict.fromkeys(changed))
                escape(cell.known[name] for name in changed)
            else:
                self._cells[ref] = None
                escape(cell.parts())
        self._epoch_changes |= start.epoch != end.epoch
        return size != self._size() or self._escaped != self._count_escaped()

    def _may_be_unbound(self, name: str) -> None:
        """The loop deletes the variable."""
        before = self._head.locals.get(name, UNBOUND)
        if not any(one is UNBOUND for _, one in options(before)):
            deleted = terms.bool_var(self._m.unknowns.name(self._cause))
            self._head.locals[name] = select(deleted, UNBOUND, before)
            self._escaped = -1
