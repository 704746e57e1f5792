"""The text of a build file, in whatever encoding it was saved."""

import codecs
import re
from pathlib import Path

from covanalyze.base.charsets import python_codec
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")


def build_text(path: Path) -> str:
    """Bytes that do not decode are replaced: they stand in comments and descriptions."""
    data = read_bytes(path)
    codec = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        codec = "utf-16"
    elif declared := _DECLARED.match(data):
        try:
            codec = python_codec(declared[1].decode())
        except InputError:
            raise InputError(f"unknown encoding {declared[1].decode()}", str(path), 1) from None
    # What Windows saves as Shift_JIS has characters that the standard lacks.
    text = data.decode("cp932" if codec == "shift_jis" else codec, "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
