"""Removing many items from a collection at once."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from covanalyze.languages.java.library import contents
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.containers import has, require_usual_equality
from covanalyze.languages.java.library.contents import (
    View,
    base,
    each_item,
    restructure,
    writable,
)
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.kinds import (
    number,
    truth,
    truth_where,
    unless_it_throws,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import Unmodelled, Value


@model("Collection Map", "clear")
@model("Vector", "removeAllElements")
def _clear(m: Machine, this: Value) -> None:
    if isinstance(this, View) and this.payload == "part" and not isinstance(this.values[0], View):
        each_item(m, this)
        ref = writable(m, this.values[0])
        items = m.read(ref, Items)
        start, stop = map(number, this.values[1:3])
        restructure(
            m,
            ref,
            lists.concat(
                m, lists.window(m, items, 0, start), lists.window(m, items, stop, items.length)
            ),
        )
        return
    ref = contents.backing(m, this)
    restructure(m, ref, Items.of(()) if ref.type.kind == "list" else Entries(()))


def _shown(entry: Entry, part: str) -> Value:
    if part == "entries":
        return contents.entry(entry.key, entry.value)
    return entry.value if part == "values" else entry.key


def _remove_where(m: Machine, this: Value, test: Callable[[Value], BoolTerm]) -> BoolTerm:
    part = (
        this.payload
        if isinstance(this, View) and this.payload in ("keys", "values", "entries")
        else ""
    )
    ref = contents.backing(m, this)
    before, cell = contents.stamp(m, ref), m.state.cell(ref)

    marks: list[BoolTerm] = []

    def mark(there: BoolTerm, item: Value) -> None:
        # How much is gone by the time that a test throws depends on the class.
        with unless_it_throws(m, "a removal that stops halfway", any(it is True for it in marks)):
            marks.append(truth_where(m, there, test, item))

    if m.proving:
        raise Unmodelled("a removal that may stop halfway")
    kept: Items | Entries
    if ref.type.kind == "list":
        held = lists.present(m.read(ref, Items))
        for there, item in held:
            mark(there, item)
        kept = lists.compact(
            [
                (terms.and_(there, terms.not_(goes)), item)
                for (there, item), goes in zip(held, marks, strict=True)
            ]
        )
    else:
        entries = m.read(ref, Entries).entries
        in_order = len(entries) < 2 or ref.type.name.startswith("Linked")
        with nullcontext() if in_order else unrecorded(m):
            for each in entries:
                mark(each.present, _shown(each, part))
        kept = Entries(
            [
                each._replace(present=terms.and_(each.present, terms.not_(goes)))
                for each, goes in zip(entries, marks, strict=True)
            ]
        )
    if m.state.cell(ref) is not cell or contents.stamp(m, ref) != before:
        raise Unmodelled("a collection that changes while it is filtered")
    removed = terms.any_of(marks)
    if m.settle(removed) is not False:
        restructure(m, ref, kept)
    return removed


@model("Collection", "removeIf")
def _remove_if(m: Machine, this: Value, test: Value) -> BoolTerm:
    return _remove_where(m, this, lambda item: truth(send(m, "Predicate.test(Object)", test, item)))


@model("Collection", "removeAll")
def _remove_all(m: Machine, this: Value, other: Value) -> BoolTerm:
    # For a set, which side's equality decides depends on their sizes.
    usual = all(
        base(each).type.name in ("HashSet", "LinkedHashSet", "ArrayList") for each in (this, other)
    )
    if not usual and "Set" in (class_of(this) or jdk("Set")).ancestors:
        require_usual_equality(m, this, other)
    return _remove_where(m, this, partial(has, m, other))


@model("Collection", "retainAll")
def _retain_all(m: Machine, this: Value, other: Value) -> BoolTerm:
    return _remove_where(m, this, lambda item: terms.not_(has(m, other, item)))
