"""`System`: the standard streams, and copying between arrays."""

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import user_code
from covanalyze.languages.java.library.formatting import formatted
from covanalyze.languages.java.library.kinds import (
    NULL_POINTER,
    PRIMITIVES,
    STRING,
    Held,
    array_items,
    expect,
    plain_text,
    string,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import FIELDS, model
from covanalyze.languages.java.library.strings import EMPTY, from_chars
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import IntTerm, Node
from covanalyze.symbolic.values import NULL, Int, Opaque, Ref, Str, Unmodelled, Value

BAD_ARRAY_INDEX = "ArrayIndexOutOfBoundsException"
_OUT, _EARLY_OUT, _ERR = (Held(jdk("PrintStream").type, it) for it in ("out", "early out", "err"))
# A class that keeps the stream in a static field takes it when no test can foresee. What is written
# to it may or may not be among the output that a test captures.
FIELDS["System.out"] = lambda m: _EARLY_OUT if user_code(m).is_initializing(m) else _OUT
FIELDS["System.err"] = lambda m: _ERR


def _write(m: Machine, stream: Value, written: Str) -> Value:
    if expect(stream, Held).payload == _OUT.payload:
        m.print(written)
    elif expect(stream, Held).payload == _EARLY_OUT.payload:
        m.print(Str(STRING, 0, name="early output"))
    m.effect()
    return stream


def _printer(name: str, end: str) -> None:
    def show(m: Machine, stream: Value, value: Value = EMPTY) -> Value:
        return _write(m, stream, text.concat(m, protocols.text_of(m, value), string(end)))

    model("PrintStream", name, nulls=True)(show)
    model("PrintStream", f"{name}(char[])")(
        lambda m, stream, array: show(m, stream, from_chars(m, array_items(m, array)))
    )


# Rows give every line's end as a line feed, whatever the platform writes.
_printer("print", "")
_printer("println", "\n")
model("PrintStream", "flush")(lambda m, stream: _write(m, stream, EMPTY))


@model("PrintStream", "printf format", nulls=True)
def _printf(m: Machine, stream: Value, *rest: Value) -> Value:
    *locale, pattern, arguments = rest
    lines = "%%".join(part.replace("%n", "\n") for part in plain_text(pattern).split("%%"))
    return _write(m, stream, formatted(m, string(lines), arguments, *locale))


def overwrite(m: Machine, target: Ref, at: IntTerm, new: Items) -> None:
    """Put `new` into the array or list from `at`, where it fits."""
    old = m.read(target, Items)
    if old.rest or new.rest:
        m.unknowns.escape([*old.parts(), *new.parts()])
        m.write(target, Items(old.length, (), Rest(m.unknowns.name(), target.type.args[0])))
    elif not isinstance(at, Node) and not isinstance(new.length, Node):
        m.spend(len(old.slots) // 100)
        m.write(
            target, Items(old.length, old.slots[:at] + new.slots + old.slots[at + new.length :])
        )
    elif new.slots:
        offsets = [terms.sub(index, at) for index in range(len(old.slots))]
        slots = [
            select(
                terms.between(0, offset, terms.sub(new.length, 1)), lists.at(m, new, offset), slot
            )
            for offset, slot in zip(offsets, old.slots, strict=True)
        ]
        m.write(target, Items(old.length, slots))


def check_storable(m: Machine, source: Value, target: Value) -> None:
    """Whether one class of object fits an array of another is the front end's knowledge."""
    ours, theirs = source.type.name[:-2], target.type.name[:-2]
    if ours != theirs and (ours in PRIMITIVES or theirs in PRIMITIVES):
        m.fail("ArrayStoreException")
    # An array from outside may be one of a subclass.
    unsure = isinstance(target, Ref) and target.external and theirs not in (*PRIMITIVES, "String")
    if unsure or theirs not in (ours, "Object"):
        raise Unmodelled("a copy between arrays of different types")


@model("System", "arraycopy")
def _array_copy(m: Machine, source: Value, start: Int, target: Value, at: Int, count: Int) -> None:
    def copy(source: Value, target: Value) -> None:
        if NULL in (source, target):
            m.fail(NULL_POINTER)
        if isinstance(source, Opaque) or isinstance(target, Opaque):
            raise Unmodelled("an unknown array")
        if source.type.kind != "array" or target.type.kind != "array":
            m.fail("ArrayStoreException")
        check_storable(m, source, target)
        items, stop = array_items(m, source), terms.add(start.term, count.term)
        check_range(m, start.term, stop, items.length, BAD_ARRAY_INDEX)
        check_range(
            m,
            at.term,
            terms.add(at.term, count.term),
            array_items(m, target).length,
            BAD_ARRAY_INDEX,
        )
        overwrite(m, expect(target, Ref), at.term, lists.window(m, items, start.term, stop))

    m.split_all([source, target], copy)
