"""The standard charsets, and text to and from bytes. The default charset is unknown."""

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.kinds import (
    BYTE,
    BYTES,
    STRING,
    Held,
    array_items,
    expect,
    number,
    plain_text,
    string,
    wrapped,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import constant_field, model
from covanalyze.languages.java.syntax.literals import to_code_points
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.text import char_classes
from covanalyze.symbolic.values import Int, Str, Unmodelled, Value

_NAMES = ("UTF-8", "US-ASCII", "ISO-8859-1", "UTF-16", "UTF-16BE", "UTF-16LE")
_CHARSETS = {name: Held(jdk("Charset").type, name) for name in _NAMES}
_ALIASES = {"UTF8": "UTF-8", "ASCII": "US-ASCII", "LATIN1": "ISO-8859-1"}
for _name, _charset in _CHARSETS.items():
    constant_field(f"StandardCharsets.{_name.replace('-', '_')}", _charset)
RECIPES["Charset"] = lambda m, this: (f"StandardCharsets.{name_of(this).replace('-', '_')}", [])


def name_of(charset: Value) -> str:
    if not isinstance(charset, Str):
        return str(expect(charset, Held).payload)
    name = plain_text(charset).upper() if plain_text(charset).isascii() else ""
    if _ALIASES.get(name, name) not in _CHARSETS:
        raise Unmodelled("this charset")
    return _ALIASES.get(name, name)


model("Charset", "forName", nulls=True)(lambda m, name: _CHARSETS[name_of(name)])
model("Charset", "name toString displayName()")(lambda m, this: name_of(this))
model("Charset", "equals")(protocols.equal_payloads)


def _same_in_ascii(m: Machine, source: Str, name: str | None) -> Str:
    """Every default charset, like these three, agrees with ASCII."""
    m.require(name is None or not name.startswith("UTF-16"), "unknown text in UTF-16")
    char_classes.require_ascii(m, source)
    return source


@model("String", "getBytes() getBytes(Charset) getBytes(String)", ("UnsupportedEncodingException",))
def _encode(m: Machine, this: Str, charset: Value | None = None) -> Value:
    name = name_of(charset) if charset else None
    if this.text is None or name is None:
        data = _same_in_ascii(m, this, name)
    else:
        points = to_code_points(this.text)
        if name.startswith("UTF-16"):
            points = "".join("\ufffd" if "\ud800" <= char <= "\udfff" else char for char in points)
        marked = "\ufeff" * (name == "UTF-16" and bool(points)) + points
        data = Str.of(
            marked.encode("UTF-16BE" if name == "UTF-16" else name, "replace").decode("latin-1"),
            STRING,
        )
    m.spend(len(data.chars) // 20)
    return m.allocate(
        BYTES, Items(data.length, [Int(wrapped(char, BYTE), BYTE) for char in data.chars])
    )


@model(
    "String",
    "new(byte[]) new(byte[],Charset) new(byte[],String) new(byte[],int,int) "
    "new(byte[],int,int,Charset) new(byte[],int,int,String)",
    ("UnsupportedEncodingException", "StringIndexOutOfBoundsException"),
)
def decode(m: Machine, array: Value, *rest: Value) -> Str:
    name = name_of(rest[-1]) if len(rest) % 2 else None
    items = array_items(m, array)
    data = Str.closed(
        items.length, [terms.wrap(number(slot), 8, False) for slot in items.slots], STRING
    )
    if len(rest) > 1:
        start, stop = number(rest[0]), terms.add(number(rest[0]), number(rest[1]))
        check_range(m, start, stop, data.length, "StringIndexOutOfBoundsException")
        data = text.window(m, data, start, stop)
    if name == "ISO-8859-1":
        return data
    if data.text is None or name is None:
        return _same_in_ascii(m, data, name)
    raw = data.text.encode("latin-1")
    if name == "UTF-16" and raw[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        name = "UTF-16BE"
    try:
        return string(raw.decode(name, "replace" if name == "US-ASCII" else "strict"))
    except UnicodeDecodeError:
        raise Unmodelled("malformed bytes") from None
