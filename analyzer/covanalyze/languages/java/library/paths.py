"""`File` and `Path` as names. Whatever reaches the file system is stubbed.

Each is a `Held` whose payload is its text with slashes, or None if platforms may read it
differently. They also write it differently, so only a name with no separator is given as text.
"""

import re

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import (
    Held,
    array_items,
    expect,
    non_null,
    plain_slots,
    string,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.text import char_classes, editing
from covanalyze.symbolic.values import NULL, Mock, Str, Unmodelled, Value

_PORTABLE = char_classes.CharClass(
    lambda point: point < 128 and (chr(point).isalnum() or chr(point) in "._-")
)
_SEGMENTS = re.compile(r"/?[\w.-]+(/[\w.-]+)*", re.ASCII)


def _joined(*parts: Value) -> str | None:
    texts = [
        part.text if isinstance(part, Str) else part.payload if isinstance(part, Held) else None
        for part in parts
    ]
    whole = "/".join(map(str, texts))
    return whole if all(texts) and _SEGMENTS.fullmatch(whole) else None


def _named(name: str, text: str | None) -> Value:
    return Held(jdk(name).type, text)


@model("File", "new(String) new(String,String) new(File,String)", nulls=True)
def _new_file(m: Machine, *parts: Value) -> Value:
    non_null(m, parts[-1])
    if isinstance(parts[0], Mock):
        raise Unmodelled("a file inside a mock")
    return _named("File", _joined(*(part for part in parts if part is not NULL)))


def _new_path(m: Machine, *names: Value) -> Value:
    """Which other characters a path may have depends on the platform."""
    text = _joined(*names)
    for name in names if text is None else ():
        if not isinstance(name, Held):
            portable = char_classes.every(m, editing.flattened(m, name), _PORTABLE)
            m.require(portable, "a path that not every platform allows")
    return _named("Path", text)


model("Path Paths", "of(String,String[]) get(String,String[])", nulls=True)(
    lambda m, first, more: _new_path(m, first, *plain_slots(array_items(m, more)))
)
model("Path", "resolve")(lambda m, this, other: _new_path(m, expect(this, Held), other))
model("Path", "toFile")(lambda m, this: _named("File", expect(this, Held).payload))


def _text(this: Value) -> str:
    text: str | None = expect(this, Held).payload
    if text is None:
        raise Unmodelled("a path that platforms may read differently")
    return text


@model("File Path", "getPath toString")
def _shown(m: Machine, this: Value) -> Value:
    text = expect(this, Held).payload
    return unknown_text(m, "a path") if text is None or "/" in text else string(text)


@model("File", "getParentFile")
@model("Path", "getParent")
def _parent(m: Machine, this: Value) -> Value:
    above, slash, _ = _text(this).rpartition("/")
    return _named(this.type.name, above or None) if slash else NULL


model("File", "getParent")(
    lambda m, this: NULL if (above := _parent(m, this)) is NULL else _shown(m, above)
)
model("File", "toPath")(lambda m, this: _named("Path", _text(this)))
model("File", "getName")(lambda m, this: _text(this).rpartition("/")[2])
model("Path", "getFileName")(lambda m, this: _named("Path", _text(this).rpartition("/")[2]))
model("Path", "getNameCount")(lambda m, this: _text(this).lstrip("/").count("/") + 1)
RECIPES["File"] = lambda m, this: ("File.new(String)", [string(_text(this))])
RECIPES["Path"] = lambda m, this: ("Path.of(String,String[])", [string(_text(this))])
