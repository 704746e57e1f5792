"""`Base64` and `MessageDigest`, on bytes that are known."""

import base64
import hashlib
import re

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.kinds import (
    BYTE,
    BYTES,
    ILLEGAL_ARGUMENT,
    STRING,
    Held,
    new_array,
    plain_int,
    plain_text,
    wrapped,
)
from covanalyze.languages.java.library.registry import bare, model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Int, Ref, Str, Value

_DIGESTS = {
    "MD5": "md5",
    "SHA-1": "sha1",
    "SHA-256": "sha256",
    "SHA-384": "sha384",
    "SHA-512": "sha512",
}
_ON_EVERY_PLATFORM = ("SHA-1", "SHA-256")


def from_bytes(m: Machine, data: bytes) -> Value:
    return new_array(m, BYTES, [Int(wrapped(byte, BYTE), BYTE) for byte in data])


def to_bytes(m: Machine, value: Value) -> bytes:
    held = bare(m, value)
    if isinstance(held, str):
        return held.encode("latin-1", "replace")
    return bytes(byte & 255 for byte in (held if isinstance(held, list) else [held]))


for _kind, _extra in (("", b"+/"), ("Url", b"-_")):
    model("Base64", f"get{_kind}Encoder")(
        lambda m, extra=_extra: Held(jdk("Base64.Encoder").type, (extra, True))
    )
    model("Base64", f"get{_kind}Decoder")(
        lambda m, extra=_extra: Held(jdk("Base64.Decoder").type, extra)
    )
model("Base64.Encoder", "withoutPadding")(
    lambda m, this: Held(this.type, (bare(m, this)[0], False))
)


@model("Base64.Encoder", "encodeToString", raises=())
def _encode(m: Machine, this: Value, data: Value) -> str:
    extra, padded = bare(m, this)
    encoded = base64.b64encode(to_bytes(m, data), extra).decode()
    return encoded if padded else encoded.rstrip("=")


model("Base64.Encoder", "encode(byte[])", raises=())(
    lambda m, this, data: from_bytes(m, _encode(m, this, data).encode())
)


@model("Base64.Decoder", "decode(String) decode(byte[])", raises=(ILLEGAL_ARGUMENT,))
def _decode(m: Machine, this: Value, encoded: Value) -> Value:
    """Padding may be left out, but not be partial."""
    extra, data = bare(m, this), to_bytes(m, encoded)
    digit = b"[A-Za-z0-9" + re.escape(extra) + b"]"
    if not re.fullmatch(b"(?:%b{4})*(?:%b{2}(?:==)?|%b{3}=?)?" % (digit, digit, digit), data):
        m.suggest(data.decode("latin-1"), "YWJj")
        m.fail(ILLEGAL_ARGUMENT)
    return from_bytes(m, base64.b64decode(data + b"=" * (-len(data) % 4), extra))


@model("MessageDigest", "getInstance(String)", raises=("NoSuchAlgorithmException",))
def _new_digest(m: Machine, algorithm: Str) -> Value:
    m.require(plain_text(algorithm) in _DIGESTS, "this digest")
    m.require(not m.proving or plain_text(algorithm) in _ON_EVERY_PLATFORM, "this digest")
    return m.allocate(
        jdk("MessageDigest").type, Fields({"$algorithm": algorithm, "$text": Str.of("", STRING)})
    )


@model("MessageDigest", "update(byte) update(byte[]) update(byte[],int,int)")
def _update(m: Machine, this: Ref, data: Value, *span: Value) -> None:
    added = to_bytes(m, data)
    start, count = map(plain_int, span) if span else (0, len(added))
    m.require(0 <= start <= start + count <= len(added), "an index out of bounds")
    fed = to_bytes(m, m.field(this, "$text")) + added[start : start + count]
    m.set_field(this, "$text", Str.of(fed.decode("latin-1"), STRING))


@model("MessageDigest", "reset")
def _reset(m: Machine, this: Ref) -> None:
    plain_text(m.field(this, "$algorithm"))
    m.set_field(this, "$text", Str.of("", STRING))


model("MessageDigest", "getAlgorithm")(lambda m, this: plain_text(m.field(this, "$algorithm")))
model("MessageDigest", "isEqual", (), nulls=True)(
    lambda m, a, b: send(m, "Arrays.equals(byte[],byte[])", a, b)
)


@model("MessageDigest", "digest() digest(byte[])")
def _digest(m: Machine, this: Ref, last: Value | None = None) -> Value:
    name = _DIGESTS[plain_text(m.field(this, "$algorithm"))]
    fed = to_bytes(m, m.field(this, "$text")) + (to_bytes(m, last) if last else b"")
    m.set_field(this, "$text", Str.of("", STRING))
    return from_bytes(m, hashlib.new(name, fed, usedforsecurity=False).digest())
