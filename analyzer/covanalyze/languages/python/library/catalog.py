"""Which library functions may really be called during analysis, and what each can return.

Only what is listed here is ever run: functions whose result depends on their arguments alone.
"""

import re
from functools import cache
from typing import NamedTuple

from covanalyze.ir.types import ANY, BOOL, Type
from covanalyze.languages.python.library.kinds import (
    BYTES,
    FLOAT,
    INT,
    SIZE,
    STR,
    list_of,
    tuple_of,
)
from covanalyze.languages.python.library.quantities import DATE, DATETIME, DECIMAL, TIMEDELTA


def names(table: dict[str, str]) -> frozenset[str]:
    """Dotted names, from the members that each module or class lists."""
    return frozenset(
        f"{owner}.{member}" if owner else member
        for owner, members in table.items()
        for member in members.split()
    )


_PATHS = "basename commonpath commonprefix dirname isabs join normcase normpath split splitdrive "
_PATHS += "splitext"
_FUNCTIONS = names(
    {
        "": "abs ascii bin bytearray bytes chr complex divmod float format hex int oct ord "
        "repr round str",
        "ast": "literal_eval",
        "base64": "a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode "
        "b32hexencode b64decode b64encode b85decode b85encode decodebytes encodebytes "
        "standard_b64decode standard_b64encode urlsafe_b64decode urlsafe_b64encode",
        "calendar": "isleap leapdays monthcalendar monthrange timegm weekday",
        "csv": "reader",
        "codecs": "decode encode",
        "difflib": "get_close_matches",
        "email.utils": "formataddr parseaddr parsedate parsedate_tz quote unquote",
        "fnmatch": "filter fnmatch fnmatchcase",
        "hashlib": "blake2b blake2s md5 new sha1 sha224 sha256 sha384 sha3_224 sha3_256 sha3_384 "
        "sha3_512 sha512",
        "hmac": "compare_digest digest new",
        "html": "escape unescape",
        "inspect": "cleandoc",
        "itertools": "accumulate batched combinations compress dropwhile "
        "combinations_with_replacement filterfalse pairwise permutations product starmap "
        "takewhile tee zip_longest",
        "json": "dumps loads",
        "ntpath": _PATHS,
        "os": "fsdecode fsencode fspath",
        "pathlib": "Path",
        "os.path": _PATHS,
        "posixpath": _PATHS,
        "pprint": "pformat",
        "re": "escape",
        "secrets": "compare_digest",
        "shlex": "join quote split",
        "stat": "S_IFMT S_IMODE S_ISBLK S_ISCHR S_ISDIR S_ISFIFO S_ISLNK S_ISREG S_ISSOCK filemode",
        "statistics": "fmean geometric_mean harmonic_mean mean median median_high median_low mode "
        "multimode pstdev pvariance stdev variance",
        "string": "capwords",
        "struct": "calcsize iter_unpack pack unpack unpack_from",
        "textwrap": "dedent fill indent shorten wrap",
        "tomllib": "loads",
        "urllib.parse": "parse_qs parse_qsl quote quote_from_bytes quote_plus unquote unquote_plus "
        "unquote_to_bytes urldefrag urlencode urljoin urlparse urlsplit urlunparse urlunsplit",
        "uuid": "uuid3 uuid5",
        "zlib": "adler32 crc32 decompress",
    }
)
# Every public function of these is pure.
_MODULES = names({"": "binascii bisect cmath colorsys heapq ipaddress keyword math unicodedata"})

# Their instances never change, and their methods are pure.
VALUE_CLASSES = names(
    {
        "": "complex ellipsis NotImplementedType object",
        "calendar": "Calendar Day Month TextCalendar",
        "datetime": "date datetime time timedelta timezone",
        "decimal": "Decimal",
        "fractions": "Fraction",
        "gettext": "NullTranslations",
        "http": "HTTPMethod HTTPStatus",
        "ipaddress": "IPv4Address IPv4Interface IPv4Network IPv6Address IPv6Interface IPv6Network",
        "pathlib": "PosixPath PurePath PurePosixPath PureWindowsPath WindowsPath",
        "re": "Match Pattern RegexFlag",
        "string": "Template",
        "struct": "Struct",
        "uuid": "UUID",
        "zoneinfo": "ZoneInfo",
    }
)
# Their instances change, but only through their own methods, and can be copied.
STATEFUL_CLASSES = names(
    {"blake2": "blake2b blake2s", "hashlib": "HASH", "hmac": "HMAC", "io": "BytesIO StringIO"}
)
_CLASSES = names(
    {
        "": "bytearray bytes float int range str tuple",
        "collections": "Counter OrderedDict deque",
        "urllib.parse": "DefragResult ParseResult SplitResult",
    }
)
# The exceptions among all of the above. They read the clock or the time zone, could run without
# end, or hand out a view of memory.
_NEVER = names(
    {
        "calendar.Calendar": "setfirstweekday",
        "calendar.TextCalendar": "formatday formatmonth formatmonthname formatweek formatweekday "
        "formatweekheader formatyear prmonth prweek pryear",
        "datetime.date": "fromtimestamp today",
        "datetime.datetime": "astimezone fromtimestamp now timestamp today utcnow",
        "gettext.NullTranslations": "add_fallback info install",
        "io.BytesIO": "getbuffer readinto readinto1",
        "math": "prod",
        "re.Pattern": "findall finditer fullmatch match scanner search split sub subn",
        "struct.Struct": "pack_into",
        "zoneinfo": "ZoneInfo",
        "zoneinfo.ZoneInfo": "clear_cache from_file no_cache",
    }
)

# An integer argument of these sets the size of the result, or the time taken.
SIZED = names(
    {
        "": "bytearray bytes round",
        "bytearray": "center expandtabs ljust rjust zfill",
        "bytes": "center expandtabs ljust rjust zfill",
        "fractions.Fraction": "__round__",
        "int": "to_bytes __round__",
        "io.BytesIO": "seek truncate",
        "io.StringIO": "seek truncate",
        "itertools": "combinations combinations_with_replacement permutations product tee",
        "json": "dumps",
        "math": "comb factorial perm",
        "pprint": "pformat",
        "str": "center expandtabs ljust rjust zfill",
        "zlib": "decompress",
    }
)
# A number written in a text argument of these does.
TEMPLATED = names(
    {
        "": "% format decimal.Decimal fractions.Fraction",
        "str": "format format_map",
        "struct": "Struct pack",
    }
)
# They change their first argument.
MUTATING = names(
    {"bisect": "insort insort_left insort_right"}
    | {
        "heapq": "heapify heappop heappush heappushpop heapreplace heapify_max heappop_max "
        "heappush_max heappushpop_max heapreplace_max"
    }
)
# They treat an object of the user's only through its special methods, never by its class.
DUCK_TYPED = ("%", "ascii", "bisect.", "collections.", "heapq.", "itertools.", "repr", "str.format")
# Results differ between operating systems, locales, builds or settings: no proof may rest on one.
_PLATFORM = re.compile(
    r"^(fnmatch|os|pathlib)\.|^hashlib\.(md5|new|sha1)$|\.strptime$|^calendar\.monthcalendar$"
)
# What these give for a `Decimal` is the same in every context.
IGNORING_CONTEXT = names(
    {
        "": "attribute float int",
        "decimal.Decimal": "adjusted as_integer_ratio copy_abs copy_negate is_finite is_infinite "
        "is_nan is_signed is_zero",
        "math": "ceil floor trunc",
    }
)

_RETURNS: dict[Type, frozenset[str]] = {
    BOOL: names(
        {
            "": "all any bool callable hasattr isinstance issubclass",
            "calendar": "isleap",
            "float": "is_integer",
            "hmac": "compare_digest",
            "keyword": "iskeyword",
            "math": "isclose isfinite isinf isnan",
            "os.path": "isabs",
        }
        | dict.fromkeys(
            ("str", "bytes"),
            "endswith isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric "
            "isprintable isspace istitle isupper startswith",
        )
    ),
    SIZE: names(
        {"": "len ord", "int": "bit_count bit_length", "zlib": "adler32 crc32"}
        | dict.fromkeys(("str", "bytes"), "count index rindex")
        | dict.fromkeys(("list", "tuple"), "count index")
        | {"bisect": "bisect bisect_left bisect_right", "binascii": "crc32"}
    ),
    Type("int", "int", low=-1): names({"str": "find rfind", "bytes": "find rfind"}),
    INT: names(
        {
            "": "hash id int",
            "calendar": "leapdays timegm weekday",
            "int": "from_bytes",
            "math": "comb factorial gcd isqrt lcm perm",
        }
    ),
    FLOAT: names(
        {
            "": "float",
            "math": "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees dist "
            "erf erfc exp exp2 expm1 fabs fmod fsum gamma hypot ldexp lgamma log log10 log1p log2 "
            "pow radians remainder sin sinh sqrt tan tanh",
        }
    ),
    STR: names(
        {
            "": "ascii bin chr format hex oct repr str",
            "bytes": "decode hex",
            "datetime.date": "isoformat strftime",
            "datetime.datetime": "isoformat",
            "json": "dumps",
            "str": "capitalize casefold center expandtabs format format_map join ljust lower "
            "lstrip removeprefix removesuffix replace rjust rstrip strip swapcase title translate "
            "upper zfill",
            "unicodedata": "bidirectional category east_asian_width normalize",
            "urllib.parse": "quote quote_plus urlencode",
        }
    ),
    BYTES: names(
        {
            "": "bytes",
            "base64": "b16decode b16encode b32decode b32encode b64decode b64encode "
            "urlsafe_b64decode urlsafe_b64encode",
            "binascii": "hexlify unhexlify",
            "bytes": "capitalize center fromhex join ljust lower lstrip removeprefix removesuffix "
            "replace rjust rstrip strip swapcase title translate upper zfill",
            "int": "to_bytes",
            "str": "encode",
            "struct": "pack",
        }
    ),
    DECIMAL: names({"decimal": "Decimal"}),
    DATE: names({"datetime": "date", "datetime.date": "fromisoformat fromordinal"}),
    DATETIME: names(
        {
            "datetime": "datetime",
            "datetime.datetime": "astimezone combine fromisoformat fromtimestamp replace strptime "
            "utcfromtimestamp",
        }
    ),
    TIMEDELTA: names({"datetime": "timedelta"}),
    list_of(STR): names({"str": "rsplit split splitlines"}),
    list_of(BYTES): names({"bytes": "rsplit split splitlines"}),
    list_of(ANY): names({"": "list sorted"}),
    tuple_of(STR, STR, STR): names({"str": "partition rpartition"}),
}
# Given an opaque value, these use only its operators: they never run through it or call it.
OPERATOR_LIKE = names(
    {
        "": "abs ascii bin bool callable chr divmod float format hash hex id int isinstance "
        "issubclass len oct ord pow repr round str type"
    }
)


class Traits(NamedTuple):
    """`returns` holds whatever the arguments are."""

    callable: bool
    returns: Type
    duck_typed: bool
    portable: bool


def _is_callable(name: str) -> bool:
    owner, _, member = name.rpartition(".")
    if name in _NEVER:
        return False
    if name in _FUNCTIONS or (name in _CLASSES and name not in ("range", "tuple")):
        return True
    if name in VALUE_CLASSES or name in STATEFUL_CLASSES:
        return True
    if owner in _MODULES:
        return member[0] != "_"
    if owner.startswith("pathlib."):  # the concrete classes reach the disk
        return owner == "pathlib.PurePath" and member[0] != "_"
    is_method = owner in _CLASSES or owner in VALUE_CLASSES or owner in STATEFUL_CLASSES
    is_method |= owner.startswith("ipaddress._") or owner.startswith("urllib.parse._")
    return is_method and (member[0] != "_" or member in ("__round__", "__str__", "__repr__"))


@cache
def traits(name: str) -> Traits:
    returns = next((type for type, held in _RETURNS.items() if name in held), ANY)
    return Traits(
        _is_callable(name), returns, name.startswith(DUCK_TYPED), not _PLATFORM.search(name)
    )
