"""Readers, writers and streams in memory. Each keeps its characters or bytes in `$text`."""

from functools import partial

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.builders import require_room
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.charsets import decode
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import class_of, state_of
from covanalyze.languages.java.library.formatting import line_separator
from covanalyze.languages.java.library.kinds import (
    BYTE,
    BYTES,
    CHAR,
    ILLEGAL_ARGUMENT,
    INT,
    STRING,
    array_items,
    expect,
    number,
    wrapped,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.strings import EMPTY, require_range
from covanalyze.languages.java.library.system import overwrite
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.text import editing
from covanalyze.symbolic.values import NULL, Int, Ref, Str, Unmodelled, Value

_SINKS = "StringWriter ByteArrayOutputStream"
SOURCES = "StringReader ByteArrayInputStream"


def _held(m: Machine, this: Ref) -> Str:
    if class_of(this) is None or this.external:
        raise Unmodelled("a subclass of a buffer")
    return editing.flattened(m, m.field(this, "$text"))


def _units(m: Machine, value: Value, bits: int) -> Str:
    if isinstance(value, Str):
        return value
    items = Items.of([value]) if isinstance(value, Int) else array_items(m, value)
    return Str.closed(
        items.length, [terms.wrap(number(slot), bits, False) for slot in items.slots], STRING
    )


def _items(source: Str, this: Value) -> Items:
    type = BYTE if this.type.name.startswith("Byte") else CHAR
    return Items(source.length, [Int(wrapped(char, type), type) for char in source.chars])


def _new(name: str) -> None:
    @model(name, "new() new(int) new(String) new(byte[])")
    def new(m: Machine, first: Value = EMPTY) -> Value:
        if isinstance(first, Int):
            m.raise_if(terms.lt(first.term, 0), ILLEGAL_ARGUMENT)
            require_room(m, first.term)
        held = EMPTY if isinstance(first, Int) else _units(m, first, 8)
        # A stream over an array sees later changes to it.
        known = {
            "$text": held,
            "$index": Int(0, INT),
            "$mark": Int(0, INT),
            "$array": first if isinstance(first, Ref) else NULL,
        }
        return m.allocate(jdk(name).type, Fields(known))


for _name in f"{_SINKS} {SOURCES}".split():
    _new(_name)
RECIPES["StringWriter"] = lambda m, this: (
    "StringWriter.append(CharSequence)",
    [_held(m, expect(this, Ref))],
)


@model(_SINKS, "write writeBytes")
def _write(
    m: Machine, this: Ref, value: Value, start: Int | None = None, count: Int | None = None
) -> Value:
    added = _units(m, value, 16 if this.type.name == "StringWriter" else 8)
    if start and count:
        require_range(m, start.term, terms.add(start.term, count.term), added.length)
        added = text.window(m, added, start.term, terms.add(start.term, count.term))
    m.set_field(this, "$text", text.concat(m, _held(m, this), added))
    return this


@model("StringWriter", "append", nulls=True)
def _append(
    m: Machine, this: Ref, value: Value, start: Int | None = None, stop: Int | None = None
) -> Value:
    count = Int(terms.sub(stop.term, start.term), INT) if start and stop else None
    return _write(m, this, protocols.text_of(m, value), start, count)


model(f"{_SINKS} ByteArrayInputStream", "flush close")(lambda m, this: _held(m, this))
model("StringWriter", "toString")(_held)
model("ByteArrayOutputStream", "size")(lambda m, this: _held(m, this).length)
model("ByteArrayOutputStream", "toByteArray")(
    lambda m, this: m.allocate(BYTES, _items(_held(m, this), this))
)
model("ByteArrayOutputStream", "toString() toString(String) toString(Charset)")(
    lambda m, this, *charset: decode(m, m.allocate(BYTES, _items(_held(m, this), this)), *charset)
)
model("StringReader", "close")(lambda m, this: m.write(this, Fields({})))


def _unread(m: Machine, this: Ref) -> Str:
    held, array = _held(m, this), m.field(this, "$array")
    held = held if array is NULL else _units(m, expect(array, Ref), 8)
    return text.window(m, held, number(m.field(this, "$index")), held.length)


def take(m: Machine, this: Ref, most: IntTerm) -> Str:
    rest = _unread(m, this)
    taken = text.window(m, rest, 0, terms.minimum(most, rest.length))
    m.set_field(
        this, "$index", Int(wrapped(terms.add(number(m.field(this, "$index")), taken.length)), INT)
    )
    return taken


@model(SOURCES, "read()")
def _read(m: Machine, this: Ref) -> IntTerm:
    taken = take(m, this, 1)
    return terms.ite(terms.eq(taken.length, 0), -1, text.char_at(m, taken, 0))


@model(SOURCES, "read(char[]) read(byte[]) read(char[],int,int) read(byte[],int,int)")
def _read_into(
    m: Machine, this: Ref, array: Ref, start: Int | None = None, count: Int | None = None
) -> IntTerm:
    room = array_items(m, array).length
    at, most = (start.term, count.term) if start and count else (0, room)
    _unread(m, this)
    check_range(m, at, terms.add(at, most), room)
    m.require(terms.gt(most, 0), "a read of nothing")
    taken = take(m, this, most)
    overwrite(m, array, at, _items(taken, this))
    return terms.ite(terms.eq(taken.length, 0), -1, taken.length)


@model(SOURCES, "mark")
def _mark(m: Machine, this: Ref, limit: Int) -> None:
    _held(m, this)
    if this.type.name == "StringReader":
        m.raise_if(terms.lt(limit.term, 0), ILLEGAL_ARGUMENT)
    m.set_field(this, "$mark", m.field(this, "$index"))


@model(SOURCES, "reset")
def _reset(m: Machine, this: Ref) -> None:
    _held(m, this)
    m.require(not m.proving, "a mark")
    m.set_field(this, "$index", m.field(this, "$mark"))


@model(SOURCES, "markSupported")
def _can_mark(m: Machine, this: Ref) -> bool:
    _held(m, this)
    return True


model("ByteArrayInputStream", "available")(lambda m, this: _unread(m, this).length)
model("ByteArrayInputStream", "readAllBytes")(
    lambda m, this: m.allocate(BYTES, _items(take(m, this, 1 << 31), this))
)


@model("PrintWriter", "new(Writer) new(Writer,boolean)")
def _new_printer(m: Machine, target: Value, *flushes: Value) -> Value:
    """Only over a `StringWriter`, which needs no flushing and never fails."""
    m.require(class_of(target) is jdk("StringWriter") and not m.proving, "this writer")
    return m.allocate(jdk("PrintWriter").type, Fields({"$target": target}))


def _print(ends_line: bool, m: Machine, this: Value, value: Value = EMPTY) -> Value:
    written = protocols.text_of(m, value)
    written = text.concat(m, written, line_separator(m)) if ends_line else written
    m.split(
        state_of(m, this, "$target"),
        lambda target: None if target is NULL else _write(m, expect(target, Ref), written),
    )
    return this


for _key, _ends in (("print", False), ("println", True)):
    model("PrintWriter", _key, nulls=True)(partial(_print, _ends))
    model("PrintWriter", f"{_key}(char[])")(
        lambda m, this, array, ends=_ends: _print(ends, m, this, _units(m, array, 16))
    )
model("PrintWriter", "append(char) append(CharSequence)", nulls=True)(partial(_print, False))
model("PrintWriter", "flush")(lambda m, this: state_of(m, this, "$target"))


@model("PrintWriter", "close")
def _close_printer(m: Machine, this: Ref) -> None:
    state_of(m, this, "$target")
    m.set_field(this, "$target", NULL)
