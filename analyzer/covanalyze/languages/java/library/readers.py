"""`BufferedReader` and `InputStreamReader` over a source in memory.

Each takes all that its source has at the first read, as the JDK's do for a short one, and keeps
what is left in `$text`. Bytes must be ASCII, on which the usual charsets agree.
"""

import re
from functools import partial

from covanalyze.languages.java.library import buffers
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.charsets import name_of
from covanalyze.languages.java.library.dispatch import class_of, send, state_of
from covanalyze.languages.java.library.kinds import expect, plain_text, string
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.strings import EMPTY
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Value

_READERS = ("BufferedReader", "InputStreamReader")
_BUFFER = 8192


def _new(name: str, m: Machine, source: Value, *charset: Value) -> Value:
    known = class_of(source) and source.type.name in (*_READERS, *buffers.SOURCES.split())
    m.require(bool(known) and not m.proving, "a reader on this source")
    m.require(not any(name_of(each).startswith("UTF-16") for each in charset), "this charset")
    return m.allocate(jdk(name).type, Fields({"$source": source, "$text": EMPTY}))


model("BufferedReader", "new(Reader)")(partial(_new, "BufferedReader"))
model("InputStreamReader", "new(InputStream) new(InputStream,Charset) new(InputStream,String)")(
    partial(_new, "InputStreamReader")
)


def _take(m: Machine, this: Value, wanted: str) -> str:
    """The start of what is unread, as far as the regular expression `wanted` matches."""
    source, unread = state_of(m, this, "$source"), plain_text(state_of(m, this, "$text"))
    m.raise_if(source is NULL, "IOException")
    if source.type.name in _READERS:
        unread += _take(m, source, ".*")
    else:
        unread += plain_text(buffers.take(m, expect(source, Ref), _BUFFER))
    is_text = this.type.name == "BufferedReader"
    m.require(len(unread) < _BUFFER and (is_text or unread.isascii()), "this input")
    taken = re.match(wanted, unread, re.DOTALL)
    assert taken is not None
    m.set_field(expect(this, Ref), "$text", string(unread[taken.end() :]))
    return taken[0]


model(" ".join(_READERS), "read()")(lambda m, this: ord(c) if (c := _take(m, this, ".?")) else -1)


@model("BufferedReader", "readLine")
def _line(m: Machine, this: Value) -> Value:
    line = _take(m, this, r"[^\r\n]*(\r\n?|\n)?")
    m.suggest(line or None, f"{line}a\n")
    return string(line.rstrip("\r\n")) if line else NULL


@model(" ".join(_READERS), "close")
def _close(m: Machine, this: Value) -> None:
    m.split(
        state_of(m, this, "$source"),
        lambda source: None if source is NULL else send(m, "Closeable.close()", source),
    )
    m.set_field(expect(this, Ref), "$source", NULL)
