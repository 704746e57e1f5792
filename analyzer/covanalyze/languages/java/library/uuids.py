"""`UUID`: a `Held` of its two halves."""

import hashlib
import re
import uuid

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.encodings import to_bytes
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    INT,
    LONG,
    Held,
    expect,
    plain_int,
    plain_text,
    string,
    wrapped,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.values import Int, Str, Value

_SAMPLE = str(uuid.UUID(int=1))
_CANONICAL = re.compile("#{8}(-#{4}){3}-#{12}".replace("#", "[0-9a-fA-F]"))


def _of(value: uuid.UUID) -> Value:
    return Held(jdk("UUID").type, (wrapped(value.int >> 64, LONG), wrapped(value.int, LONG)))


def _halves(this: Value) -> tuple[IntTerm, IntTerm]:
    halves: tuple[IntTerm, IntTerm] = expect(this, Held).payload
    return halves


@model("UUID", "fromString", (ILLEGAL_ARGUMENT, "NumberFormatException"))
def _parse(m: Machine, source: Str) -> Value:
    """The JDK also reads some texts with shorter groups."""
    written = plain_text(source)
    m.suggest(written or None, _SAMPLE)
    m.raise_if(written.count("-") != 4, ILLEGAL_ARGUMENT)
    m.require(bool(_CANONICAL.fullmatch(written)), "this UUID")
    return _of(uuid.UUID(written))


@model("UUID", "toString", ())
def _text(m: Machine, this: Value) -> str:
    high, low = (plain_int(half) % (1 << 64) for half in _halves(this))
    return str(uuid.UUID(int=high << 64 | low))


@model("UUID", "nameUUIDFromBytes", ())
def _from_name(m: Machine, name: Value) -> Value:
    digest = hashlib.md5(to_bytes(m, name), usedforsecurity=False).digest()
    return _of(uuid.UUID(bytes=digest, version=3))


@model("UUID", "compareTo", ("NullPointerException", "ClassCastException"))
def _compare(m: Machine, this: Value, other: Value) -> Value:
    def compare(one: Value) -> Value:
        result: IntTerm = 0
        pairs = zip(_halves(this), _halves(protocols.same_class(m, this, one)), strict=True)
        for a, b in reversed(list(pairs)):
            result = terms.ite(terms.eq(a, b), result, terms.ite(terms.lt(a, b), -1, 1))
        return Int(result, INT)

    return m.split(other, compare)


model("UUID", "new")(lambda m, high, low: Held(jdk("UUID").type, (high.term, low.term)))
model("UUID", "getMostSignificantBits", ())(lambda m, this: _halves(this)[0])
model("UUID", "getLeastSignificantBits", ())(lambda m, this: _halves(this)[1])
model("UUID", "equals", ())(protocols.equal_payloads)
model("UUID", "hashCode", ())(
    lambda m, this: send(m, "Long.hashCode(long)", Int(terms.bit_xor(*_halves(this)), LONG))
)
RECIPES["UUID"] = lambda m, this: ("UUID.fromString(String)", [string(_text(m, this))])
