"""The formats of `@Pattern`, `@Email` and `@URL`.

The specification leaves open what an address is. So each has one pattern for the plain forms that
validators accept, and a wider one outside which they all refuse.
"""

import re
from collections.abc import Sequence

from covanalyze.languages.java.inputs.validation.constraints import Format
from covanalyze.languages.java.library.pattern_syntax import translate
from covanalyze.symbolic.regex import matching

_FLAGS = {
    **{"UNIX_LINES": 1, "CASE_INSENSITIVE": 2, "COMMENTS": 4, "MULTILINE": 8},
    **{"DOTALL": 32, "UNICODE_CASE": 64, "CANON_EQ": 128},
}
_WORD = r"[A-Za-z0-9_+-]+"
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_HOST = rf"{_LABEL}(?:\.{_LABEL})*"


def pattern(source: str, flags: Sequence[str]) -> Format:
    """Raises `Unmodelled` or `Thrown` if the pattern cannot be read."""
    translated = translate(source, sum(_FLAGS.get(each, 0) for each in set(flags)), one_line=False)
    return Format(matching.compiled(translated.source, re.ASCII))


def email() -> Format:
    valid = rf"(?:(?=[^@]{{1,64}}@.{{1,255}}\Z){_WORD}(?:\.{_WORD})*@{_HOST})?"
    return Format(matching.compiled(valid), matching.compiled(r"(?s).+@.+"), "a@example.com")


def url(protocol: str, host: str, port: int) -> Format:
    start = f"{re.escape(protocol) or '(?:https?|ftp)'}://{re.escape(host) or _HOST}"
    shown_port = f":{port}" if port >= 0 else ""
    valid = rf"(?:{start}{shown_port or '(?::[0-9]{1,4})?'}(?:/[A-Za-z0-9._/?=&-]*)?)?"
    example = f"{protocol or 'https'}://{host or 'example.com'}{shown_port}/a"
    return Format(matching.compiled(valid), matching.compiled(r"(?s).*:.*"), example)
