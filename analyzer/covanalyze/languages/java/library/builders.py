"""`StringBuilder`, `StringBuffer` and `StringJoiner`: objects whose field `$text` holds a text."""

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.characters import checked_units, is_high, is_low
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    NULL_POINTER,
    STRING,
    array_items,
    expect,
    string,
    truth,
)
from covanalyze.languages.java.library.objects import check_index, check_range
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.strings import (
    BAD_INDEX,
    EMPTY,
    content,
    from_chars,
    require_range,
)
from covanalyze.languages.java.syntax.literals import to_code_points
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import char_classes, editing
from covanalyze.symbolic.values import NULL, Bool, Int, Ref, Str, Value

BUILDERS = "StringBuilder StringBuffer"


def _register(name: str) -> None:
    @model(name, "new")
    def new(m: Machine, first: Value = EMPTY) -> Value:
        if isinstance(first, Int):
            m.raise_if(terms.lt(first.term, 0), "NegativeArraySizeException")
            require_room(m, first.term)
        initial = EMPTY if isinstance(first, Int) else content(m, first)
        return m.allocate(jdk(name).type, Fields({"$text": initial}))

    RECIPES[name] = lambda m, this: (f"{name}.new(String)", [content(m, this)])


_register("StringBuilder")
_register("StringBuffer")


def require_room(m: Machine, capacity: IntTerm) -> None:
    """Whether a huge allocation succeeds depends on the heap. A proof lets it."""
    if not m.proving:
        m.require(terms.le(capacity, 1 << 20), "a very large allocation")


def _set(m: Machine, this: Ref, *parts: Str) -> Ref:
    result = parts[0]
    for part in parts[1:]:
        result = text.concat(m, result, part)
    m.set_field(this, "$text", result)
    return this


def _addition(m: Machine, value: Value, start: Int | None, end: Int | None) -> Str:
    """What `append` or `insert` adds. For an array `end` is a count."""
    is_array = value.type.name == "char[]"
    whole = from_chars(m, array_items(m, value)) if is_array else protocols.text_of(m, value)
    if start is None or end is None:
        return whole
    stop = terms.add(start.term, end.term) if is_array else end.term
    require_range(m, start.term, stop, whole.length)
    return text.window(m, whole, start.term, stop)


@model(BUILDERS, "append", nulls=True)
@model(BUILDERS, "append(char[]) append(char[],int,int)")
def append(
    m: Machine, this: Ref, value: Value, start: Int | None = None, end: Int | None = None
) -> Ref:
    added = _addition(m, value, start, end)
    return _set(m, this, editing.flattened(m, m.field(this, "$text")), added)


@model(BUILDERS, "append(Object)")
def _append_object(m: Machine, this: Ref, value: Value) -> Ref:
    return append(m, this, protocols.text_of(m, value))


@model(BUILDERS, "appendCodePoint")
def _append_code_point(m: Machine, this: Ref, point: Int) -> Ref:
    return append(m, this, checked_units(m, point))


def _splice(m: Machine, this: Ref, start: IntTerm, stop: IntTerm, middle: Str) -> Ref:
    old = content(m, this)
    return _set(
        m, this, text.window(m, old, 0, start), middle, text.window(m, old, stop, old.length)
    )


@model(BUILDERS, "insert", nulls=True)
def _insert(
    m: Machine, this: Ref, at: Int, value: Value, start: Int | None = None, end: Int | None = None
) -> Ref:
    length = content(m, this).length
    if start is not None or isinstance(value, Ref) or value is NULL or value.type.name == "char":
        require_range(m, 0, at.term, length)
    added = _addition(m, value, start, end)
    check_range(m, 0, at.term, length, BAD_INDEX)
    return _splice(m, this, at.term, at.term, added)


@model(BUILDERS, "insert(int,char[]) insert(int,char[],int,int)", nulls=True)
def _insert_chars(m: Machine, this: Ref, at: Int, array: Value, *bounds: Int) -> Ref:
    require_range(m, 0, at.term, content(m, this).length)
    array_items(m, array)
    return _insert(m, this, at, array, *bounds)


@model(BUILDERS, "insert(int,Object)")
def _insert_object(m: Machine, this: Ref, at: Int, value: Value) -> Ref:
    return _insert(m, this, at, protocols.text_of(m, value))


@model(BUILDERS, "delete replace", nulls=True)
def _replace(m: Machine, this: Ref, start: Int, end: Int, new: Value = EMPTY) -> Ref:
    length = content(m, this).length
    stop = terms.minimum(end.term, length)
    check_range(m, start.term, stop, length, BAD_INDEX)
    if new is NULL:
        m.fail(NULL_POINTER)
    return _splice(m, this, start.term, stop, expect(new, Str))


@model(BUILDERS, "deleteCharAt setCharAt")
def _change_char(m: Machine, this: Ref, index: Int, char: Int | None = None) -> Ref:
    old = content(m, this)
    check_index(m, index.term, old.length, BAD_INDEX)
    if char is not None and old.name is None:
        chars = [
            terms.ite(terms.eq(index.term, at), char.term, one) for at, one in enumerate(old.chars)
        ]
        return _set(m, this, Str.closed(old.length, chars, STRING))
    middle = EMPTY if char is None else Str.closed(1, [char.term], STRING)
    return _splice(m, this, index.term, terms.add(index.term, 1), middle)


@model(BUILDERS, "setLength")
def _set_length(m: Machine, this: Ref, length: Int) -> None:
    m.raise_if(terms.lt(length.term, 0), BAD_INDEX)
    old = content(m, this)
    if old.name:
        _set(m, this, text.opened(m, old, terms.clamp(length.term, 0, None)))
        return
    shorter = terms.le(length.term, old.length)
    m.branch(
        shorter,
        lambda: _set(m, this, text.window(m, old, 0, length.term)),
        lambda: _set(m, this, editing.pad(m, old, length.term, string("\0"), left=False)),
    )


def _is_surrogate(char: IntTerm) -> BoolTerm:
    return terms.or_(is_high(char), is_low(char))


@model(BUILDERS, "reverse")
def _reverse(m: Machine, this: Ref) -> Ref:
    old = content(m, this)
    if old.text is not None:
        return _set(m, this, string(to_code_points(old.text)[::-1]))
    if old.name is None:
        m.require(terms.not_(char_classes.some(m, old, _is_surrogate)), "a surrogate pair")
    return _set(m, this, editing.reverse(m, old))


model(BUILDERS, "ensureCapacity")(lambda m, this, capacity: require_room(m, capacity.term))
model(BUILDERS, "trimToSize")(lambda m, this: None)


@model("StringJoiner", "new")
def _new_joiner(
    m: Machine, separator: Value, prefix: Value = EMPTY, suffix: Value = EMPTY
) -> Value:
    parts = {"$separator": separator, "$text": prefix, "$suffix": suffix}
    known: dict[str, Value] = {name: content(m, part) for name, part in parts.items()}
    return m.allocate(
        jdk("StringJoiner").type, Fields(known | {"$empty": NULL, "$started": Bool(False, BOOLEAN)})
    )


def _part(m: Machine, this: Ref, name: str) -> Str:
    return editing.flattened(m, m.field(this, name))


@model("StringJoiner", "add", nulls=True)
def _add(m: Machine, this: Ref, value: Value) -> Ref:
    separator = editing.either(
        m, truth(m.field(this, "$started")), _part(m, this, "$separator"), EMPTY
    )
    _set(m, this, _part(m, this, "$text"), separator, protocols.text_of(m, value))
    m.set_field(this, "$started", Bool(True, BOOLEAN))
    return this


@model("StringJoiner", "setEmptyValue")
def _set_empty(m: Machine, this: Ref, value: Value) -> Ref:
    m.set_field(this, "$empty", content(m, value))
    return this


@model("StringJoiner", "toString")
def _joiner_text(m: Machine, this: Ref) -> Str:
    whole = text.concat(m, _part(m, this, "$text"), _part(m, this, "$suffix"))
    empty = m.split(m.field(this, "$empty"), lambda one: whole if one is NULL else one)
    return editing.either(m, truth(m.field(this, "$started")), whole, editing.flattened(m, empty))


model("StringJoiner", "length")(lambda m, this: _joiner_text(m, this).length)
