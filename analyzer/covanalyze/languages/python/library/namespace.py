"""The builtins and the standard library's modules, by name."""

import builtins
import importlib
import importlib.util
import inspect
import sys
import sysconfig
import warnings
from functools import cache
from types import ModuleType
from typing import Any

from covanalyze.languages.python.library import bridge
from covanalyze.languages.python.library.catalog import names
from covanalyze.languages.python.library.kinds import MISSING, Named, by_class, name_of
from covanalyze.symbolic.values import Unmodelled, Value

# Their data is the same everywhere, and nobody assigns to it.
_CONSTANT_MODULES = names(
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
_OTHER_MODULES = names(
    {
        "": "abc argparse ast asyncio builtins configparser contextlib dataclasses email enum "
        "errno getopt gettext gzip inspect io locale logging os pathlib pickle pprint queue "
        "random shutil smtplib socket sqlite3 ssl subprocess sys tarfile threading time types "
        "typing urllib warnings zipfile",
        "email": "message",
        "http": "client",
        "logging": "config handlers",
        "os": "path",
    }
)
_CONSTANTS = names(
    {
        "io": "SEEK_CUR SEEK_END SEEK_SET",
        "logging": "CRITICAL DEBUG ERROR FATAL INFO NOTSET WARN WARNING",
        "os": "SEEK_CUR SEEK_END SEEK_SET curdir extsep pardir",
        "sys": "maxunicode",
        "sys.float_info": "dig epsilon mant_dig max max_10_exp max_exp min min_10_exp min_exp",
        "typing": "TYPE_CHECKING",
    }
)
# Constant on one machine. Rows may use them; proofs may not.
PLATFORM_CONSTANTS = names(
    {
        "decimal": "HAVE_CONTEXTVAR HAVE_THREADS MAX_EMAX MAX_PREC MIN_EMIN MIN_ETINY",
        "hashlib": "algorithms_available",
        "os": "O_APPEND O_CREAT O_EXCL O_RDONLY O_RDWR O_TRUNC O_WRONLY F_OK R_OK W_OK X_OK "
        "altsep devnull linesep name pathsep sep",
        "os.path": "altsep pathsep sep",
        "sys": "byteorder maxsize",
        "unicodedata": "unidata_version",
        "zlib": "ZLIB_RUNTIME_VERSION ZLIB_VERSION",
    }
)
# Variables whose methods are modelled or stubbed by name.
_NAMED_OBJECTS = names({"os": "environ", "sys": "float_info stderr stdin stdout"})
# Functions that are there to be replaced.
_HOOKS = names(
    {
        "sys": "breakpointhook displayhook excepthook unraisablehook",
        "threading": "excepthook",
        "warnings": "formatwarning showwarning",
    }
)
_SITE_BUILTINS = names({"": "copyright credits exit help license quit"})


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
    known = name in _CONSTANT_MODULES or name in _OTHER_MODULES
    return Named(name, _imported(name) if known else MISSING)


@cache
def builtin(name: str) -> Value | None:
    if name in _SITE_BUILTINS:
        return Named(name)
    if name == "__debug__" or (name[0] == "_" and name != "__import__"):
        return bridge.constant(True) if name == "__debug__" else None
    real = getattr(builtins, name, MISSING)
    if real is MISSING:
        return None
    if isinstance(real, type):
        return named_class(real)
    return Named(name, real) if callable(real) else bridge.constant(real)


@by_class
def named_class(cls: type) -> Named:
    return Named(name_of(cls), cls)


def member(value: Value, name: str) -> Value | None:
    return _member(value, name) if isinstance(value, Named) else None


@cache
def _member(owner: Named, name: str) -> Value | None:
    dotted = f"{owner.payload}.{name}"
    if owner.payload == "builtins":
        return builtin(name)
    if dotted in _CONSTANT_MODULES or dotted in _OTHER_MODULES:
        return module(dotted)
    if dotted in _CONSTANTS:
        return bridge.constant(real_object(dotted))
    if owner.real is MISSING or dotted in _NAMED_OBJECTS or dotted in _HOOKS:
        return Named(dotted)
    if name[0] == "_" and name not in ("__name__", "_fields", "_make"):
        return None
    with warnings.catch_warnings(action="ignore"):
        real = getattr(owner.real, name, MISSING)
    if isinstance(real, type):
        return named_class(real)
    if isinstance(real, ModuleType):
        return module(real.__name__)
    if callable(real):
        return Named(dotted, real)
    in_module = isinstance(owner.real, ModuleType)
    if real is MISSING or inspect.isdatadescriptor(real):
        return None
    if in_module and (owner.payload not in _CONSTANT_MODULES or dotted in PLATFORM_CONSTANTS):
        return None
    try:
        return bridge.constant(real)
    except Unmodelled:
        return None


def real_object(dotted: str) -> Any:
    """What a dotted name denotes, or `MISSING` if that would take an import that is not listed."""
    first, *rest = dotted.split(".")
    start = module(first) if rest and not hasattr(builtins, first) else None
    real = start.real if isinstance(start, Named) else getattr(builtins, first, MISSING)
    for count, name in enumerate(rest, 1):
        inner = ".".join([first, *rest[:count]])
        listed = inner in _CONSTANT_MODULES or inner in _OTHER_MODULES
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
