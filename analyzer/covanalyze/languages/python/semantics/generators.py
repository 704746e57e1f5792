"""Calling a generator function.

Its body gives the list of what it yields, so it runs to its end at once. That is exact as long as
it neither raises nor changes anything, and what it read stays as it was until the last item.
"""

import ast
from collections.abc import Mapping, Sequence

from covanalyze.ir.data import Cause, Datum
from covanalyze.languages.python import library
from covanalyze.languages.python.library import cursors, iteration
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import ITERATOR
from covanalyze.symbolic.cells import Cell, Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_MOST_ITEMS = 100


class _Yielded(cursors.Cursor):
    """Iterates over the items that a generator has already been run for.

    `read` has each collection that the generator could reach, and each field that it used, as they
    were then. A real generator would see a change to one of them.
    """

    def __init__(self, items: Value, read: Mapping[tuple[Ref, str | None], object]) -> None:
        self.held = [items]
        self._read = read

    def step(self, m: Machine, position: IntTerm) -> cursors.Step:
        if any(
            _content(m.state.cell(ref), field) is not old
            for (ref, field), old in self._read.items()
        ):
            raise Unmodelled("a generator whose data changes while it runs")
        return iteration.advance(m, self.held[0], position)


def _content(cell: Cell | None, field: str | None) -> Cell | Value | None:
    return cell.known.get(field) if isinstance(cell, Fields) and field else cell


def _read_from(
    m: Machine, roots: Sequence[Value], fields: Sequence[tuple[Ref, str]]
) -> dict[tuple[Ref, str | None], object]:
    read: dict[tuple[Ref, str | None], object] = {
        (ref, name): _content(m.state.cell(ref), name) for ref, name in fields
    }
    pending = [*roots, *(each for each in read.values() if isinstance(each, Value))]
    while pending:
        value = pending.pop()
        if not isinstance(value, Ref):
            pending += value.parts()
        elif iteration.is_iterator(value):
            pending += m.read(value, Fields).parts()
        elif not value.shared and (value, None) not in read:
            cell = m.state.cell(value)
            if cell and not isinstance(cell, Fields):
                read[value, None] = cell
                pending += cell.parts()
    return read


def start(m: Machine, callee: Closure, bound: Sequence[Value]) -> Value:
    what = f"the generator {callee.function.name}"
    if m.proving:
        nodes = callee.function.scope.nodes if isinstance(callee.function, Def) else ()
        if any(isinstance(each, ast.Try | ast.With) for each in nodes):  # run when it is dropped
            m.finalizable.append(callee)
        raise Unmodelled(what)
    if not m.concrete:
        return library.new_iterator(m, m.call(callee.function, bound, callee.captured))
    before, printed, first_own = m.state.heap.copy(), len(m.printed), m.unknowns.number()
    outer, m.fields_used = m.fields_used, {}
    try:
        items = m.call(callee.function, bound, callee.captured)
    except PathEnded:
        raise Unsure(Cause("unmodelled", f"{what}, which raises", m.line)) from None
    finally:
        used = [(ref, name) for ref, name in m.fields_used if not iteration.is_iterator(ref)]
        m.fields_used = outer | m.fields_used
    changed = [
        ref
        for ref, cell in m.state.heap.items()
        if ref.serial < first_own and cell is not before.get(ref)
    ]
    if len(m.printed) > printed or not all(map(iteration.is_iterator, changed)):
        raise Unsure(Cause("unmodelled", f"{what}, which has an effect", m.line))
    read = _read_from(
        m, [*bound, *callee.parts()], [each for each in used if each[0].serial < first_own]
    )
    for iterator in changed:
        iteration.spoil(m, iterator)
    return iteration.over(m, _Yielded(items, read))


def remaining(m: Machine, iterator: Ref) -> Datum:
    """An iterator as a result: the items that it has left, if getting them changes nothing."""
    saved = m.state, m.throws, m.supplier, m.printed
    m.state, m.throws, m.supplier, m.printed = m.state.fork(), [], None, []
    try:
        items: list[Datum] = []
        while (step := iteration.advance(m, iterator, 0))[0] is True and len(items) <= _MOST_ITEMS:
            items.append(snapshot(m, step[1]))
        changed = (ref for ref, cell in saved[0].heap.items() if m.state.heap[ref] is not cell)
        if step[0] is not False or m.printed or not all(map(iteration.is_iterator, changed)):
            raise Unmodelled("an iterator as a result")
    except (PathEnded, Unsure):
        raise Unmodelled("an iterator as a result") from None
    finally:
        m.state, m.throws, m.supplier, m.printed = saved
    listed = Datum(library.LIST, items=tuple(items))
    return Datum(ITERATOR, items=(listed,))
