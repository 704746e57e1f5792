"""Arguments that would have made a real call come out differently, for the search to try."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from covanalyze.languages.python.library.catalog import names
from covanalyze.languages.python.library.kinds import name_of
from covanalyze.languages.python.library.quantities import DECIMAL, ONE, SCALES, Known
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.quantities import Measure, Ticks

_ADDRESSES = ("192.0.2.1", "10.0.0.1", "2001:db8::1")
_NETWORKS = ("192.0.2.0/24", "10.0.0.0/8", "2001:db8::/32")
_URLS = ("https://example.com/a?b=c#d", "http://a:b@example.com:80/", "/a/b", "a:b")
_PATHS = ("a/b.txt", "/a", "a/", ".a", "../a")
_MOMENT = datetime(2024, 2, 29, 13, 5, 9)
# Texts that the first argument could be.
_SAMPLES: dict[str, Sequence[str]] = {
    "ast.literal_eval": ("1", "[1]", "'a'", "("),
    "base64.b16decode": ("61",),
    "base64.b32decode": ("ME======",),
    "base64.b64decode": ("YQ==", "YWJj", "a"),
    "base64.urlsafe_b64decode": ("YQ==", "YWJj", "a"),
    "binascii.unhexlify": ("61", "a"),
    "bytes.decode": ("\xff", "a"),
    "bytes.fromhex": ("61", "a"),
    "complex": ("1j",),
    "datetime.date.fromisoformat": ("2024-02-29",),
    "datetime.datetime.fromisoformat": ("2024-02-29T13:05:09", "2024-02-29T13:05:09+09:00"),
    "datetime.time.fromisoformat": ("13:05:09",),
    "decimal.Decimal": ("1", "1.5", "-1", "0", "a"),
    "email.utils.parseaddr": ("a@example.com", "A <a@example.com>"),
    "float": ("1.5", "0", "-1", "a", "inf", "nan"),
    "fractions.Fraction": ("1/2", "1", "0", "a"),
    "html.escape": ("<a>",),
    "html.unescape": ("&amp;",),
    "int": ("1", "0", "-1", "10", "a"),
    "ipaddress.IPv4Address": _ADDRESSES,
    "ipaddress.IPv4Interface": _NETWORKS,
    "ipaddress.IPv4Network": _NETWORKS,
    "ipaddress.IPv6Address": _ADDRESSES,
    "ipaddress.IPv6Interface": _NETWORKS,
    "ipaddress.IPv6Network": _NETWORKS,
    "ipaddress.ip_address": _ADDRESSES,
    "ipaddress.ip_interface": _NETWORKS,
    "ipaddress.ip_network": _NETWORKS,
    "json.loads": ("{}", '{"a": 1}', "[1]", "1", '"a"', "null", "{"),
    "keyword.iskeyword": ("if",),
    "os.path.basename": _PATHS,
    "os.path.dirname": _PATHS,
    "os.path.isabs": _PATHS,
    "os.path.normpath": _PATHS,
    "os.path.split": _PATHS,
    "os.path.splitext": _PATHS,
    "pathlib.Path": _PATHS,
    "shlex.split": ("a b", "'a"),
    "str.encode": ("é", "あ"),
    "str.isdigit": ("²",),  # which `int` refuses
    "str.isnumeric": ("½",),
    "unicodedata.category": ("A", "1", " ", ".", "\u0301", "\n", "$"),
    "unicodedata.combining": ("\u0301",),
    "unicodedata.east_asian_width": ("あ", "Ａ", "ｱ", "é"),
    "urllib.parse.parse_qs": ("a=b", "a=b&c=d"),
    "urllib.parse.parse_qsl": ("a=b", "a=b&c=d"),
    "urllib.parse.urlparse": _URLS,
    "urllib.parse.urlsplit": _URLS,
    "uuid.UUID": ("12345678-1234-4234-8234-123456789abc",),
}
# A character that each test accepts.
_PASSING = {
    "isalnum": "a",
    "isalpha": "a",
    "isascii": "a",
    "isdecimal": "1",
    "isdigit": "1",
    "isidentifier": "a",
    "islower": "a",
    "isnumeric": "1",
    "isprintable": "a",
    "isspace": " ",
    "istitle": "A",
    "isupper": "A",
}
_TESTS_OF_FINITENESS = names(
    {"decimal.Decimal": "is_finite is_infinite is_nan", "math": "isfinite isinf isnan"}
)
_SEARCHING = names({"": "count find index partition replace rfind rindex rpartition rsplit split"})


def _text(real: Any) -> str | None:
    return (
        real.decode("latin-1") if isinstance(real, bytes) else real if type(real) is str else None
    )


def _for_text_method(
    suggest: Callable[[Any, Any], None], method: str, reals: Sequence[Any]
) -> None:
    seen = _text(reals[0]) or ""
    given = reals[1] if len(reals) > 1 else None
    parts = [part for part in map(_text, given if type(given) is tuple else [given]) if part]
    if method in _PASSING:
        suggest(seen, _PASSING[method] * max(len(seen), 1))
        suggest(
            seen, seen[:-1] + ("é" if method == "isascii" else "\0" if "print" in method else "-")
        )
    elif method in ("startswith", "removeprefix"):
        for part in parts[:12]:
            suggest(seen, seen[len(part) :] if seen.startswith(part) else part + seen)
    elif method in ("endswith", "removesuffix"):
        for part in parts[:12]:
            suggest(seen, seen.removesuffix(part) if seen.endswith(part) else seen + part)
    elif method in _SEARCHING:
        for part in parts or [" "]:
            suggest(None, part)
            suggest(seen, f"{seen}{part}{seen.rpartition(part)[2] or 'a'}")
            suggest(seen, seen.replace(part, "", 1))
    elif method == "splitlines":
        suggest(seen, f"{seen or 'a'}\na")
    elif method.endswith("strip"):
        suggest(None, parts[0][0] if parts else " ")


def for_call(m: Machine, name: str, reals: Sequence[Any]) -> None:
    if name in _TESTS_OF_FINITENESS and reals and name_of(type(reals[0])) == DECIMAL.name:
        for sign in (0, 1):  # NaN, then infinity
            wanted = Measure(SCALES[DECIMAL], Ticks(sign, ONE), finite=False)
            m.suggest(Known(reals[0]).measure(), wanted)
            m.suggest(str(reals[0]), ("NaN", "Infinity")[sign])
    if not reals or (seen := _text(reals[0])) is None:
        return
    if name.startswith(("str.", "bytes.")):
        _for_text_method(m.suggest, name.partition(".")[2], reals)
    if name.endswith(".compare_digest") and len(reals) == 2 and (other := _text(reals[1])):
        m.suggest(seen, other)
        m.suggest(other, seen)
    for sample in _SAMPLES.get(name, ()):
        m.suggest(seen, sample)
    if name == "datetime.datetime.strptime" and len(reals) == 2 and type(reals[1]) is str:
        with suppress(ValueError):
            m.suggest(seen, _MOMENT.strftime(reals[1].replace("%z", "+0900").replace("%Z", "UTC")))
