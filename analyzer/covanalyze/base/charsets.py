"""The names of text encodings, as Python and as Java know them."""

import codecs
from functools import cache
from pathlib import Path

from covanalyze.base.errors import InputError


@cache
def _table() -> list[list[str]]:
    lines = Path(__file__).with_name("charsets.txt").read_text("ascii").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def python_codec(name: str) -> str:
    """Python's name for an encoding. A name that both languages know means what Python says."""
    try:
        "a".encode(name)  # `codecs.lookup` would also take base64 and zlib
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        for codec, *java_names in _table():
            if name.lower() in map(str.lower, java_names):
                return codec
    raise InputError(f"unknown encoding {name!r}: try utf-8, cp932 (Windows-31J) or euc-jp")


def java_charset(name: str) -> str:
    """The name that `javac -encoding` takes for an encoding."""
    wanted = python_codec(name).removesuffix("-sig")
    return next((java for codec, java, *_ in _table() if codec == wanted), wanted)
