"""The standard library's modules and classes, by their dotted names."""

import builtins
import importlib
import importlib.util
import sys
import sysconfig
from functools import cache
from typing import Any

from covanalyze.languages.python.library.catalog import names
from covanalyze.languages.python.library.kinds import MISSING, Named, by_class, name_of
from covanalyze.symbolic.values import Value

# Their data is the same everywhere, and nobody assigns to it.
CONSTANT_MODULES = names(
    {
        "": "base64 binascii bisect calendar cmath codecs collections colorsys copy csv datetime "
        "decimal difflib fnmatch fractions functools hashlib heapq hmac html http ipaddress "
        "itertools json keyword math ntpath numbers operator posixpath re secrets shlex stat "
        "statistics string struct textwrap tomllib unicodedata uuid zlib",
        "collections": "abc",
        "email": "utils",
        "html": "entities",
        "urllib": "error parse",
    }
)
# Imported only to tell their classes and functions from their variables.
OTHER_MODULES = names(
    {
        "": "abc argparse ast asyncio builtins configparser contextlib dataclasses email enum "
        "errno getopt gettext gzip inspect io locale logging os pathlib pickle pprint queue "
        "random shutil smtplib socket sqlite3 ssl subprocess sys tarfile threading time types "
        "typing urllib warnings zipfile zoneinfo",
        "email": "message",
        "http": "client",
        "logging": "config handlers",
        "os": "path",
    }
)


@cache
def _imported(name: str) -> Any:
    """The module, unless a file of the user's would be run in its place."""
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None) or importlib.util.find_spec(top)
    origin = (spec.origin or "") if spec else ""
    homes = sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED") or sys.base_prefix
    if origin not in ("built-in", "frozen") and not origin.startswith(homes):
        return MISSING
    try:
        return importlib.import_module(name)
    except ImportError:  # Python can be built without `sqlite3`, `ssl` or `zlib`
        return MISSING


@cache
def module(name: str) -> Value | None:
    if name.partition(".")[0] not in sys.stdlib_module_names:
        return None
    known = name in CONSTANT_MODULES or name in OTHER_MODULES
    return Named(name, _imported(name) if known else MISSING)


@by_class
def named_class(cls: type) -> Named:
    return Named(name_of(cls), cls)


def real_object(dotted: str) -> Any:
    """What a dotted name denotes, or `MISSING` if that would take an import that is not listed."""
    first, *rest = dotted.split(".")
    start = module(first) if rest and not hasattr(builtins, first) else None
    real = start.real if isinstance(start, Named) else getattr(builtins, first, MISSING)
    for count, name in enumerate(rest, 1):
        inner = ".".join([first, *rest[:count]])
        listed = inner in CONSTANT_MODULES or inner in OTHER_MODULES
        real = _imported(inner) if listed else getattr(real, name, MISSING)
    return real


@cache
def owner_of(function: Named) -> type | None:
    """The class through which a function such as `str.lower` was reached."""
    prefix = function.payload.rpartition(".")[0]
    owner = real_object(prefix) if prefix else None
    return owner if isinstance(owner, type) else None


def dotted_name(value: Value) -> str | None:
    return str(value.payload) if isinstance(value, Named) else None


def real_class(value: Value) -> type | None:
    return value.real if isinstance(value, Named) and isinstance(value.real, type) else None
