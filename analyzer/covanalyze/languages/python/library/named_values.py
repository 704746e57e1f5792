"""The value of a built-in name, or of a constant attribute of a library module or class."""

import builtins
import inspect
import pkgutil
import warnings
from functools import cache
from types import ModuleType

from covanalyze.languages.python.library import bridge
from covanalyze.languages.python.library.catalog import names
from covanalyze.languages.python.library.kinds import MISSING, Named
from covanalyze.languages.python.library.namespace import (
    CONSTANT_MODULES,
    OTHER_MODULES,
    module,
    named_class,
    real_object,
)
from covanalyze.symbolic.values import Unmodelled, Value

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


def member(value: Value, name: str) -> Value | None:
    return _member(value, name) if isinstance(value, Named) else None


def _is_submodule(owner: Named, name: str) -> bool:
    """Such as `urllib.request`, which its package has only once some code has imported it."""
    folders = vars(owner.real).get("__path__", []) if isinstance(owner.real, ModuleType) else []
    return any(each.name == name for each in pkgutil.iter_modules(folders)) if folders else False


@cache
def _member(owner: Named, name: str) -> Value | None:
    dotted = f"{owner.payload}.{name}"
    if owner.payload == "builtins":
        return builtin(name)
    if dotted in CONSTANT_MODULES or dotted in OTHER_MODULES or _is_submodule(owner, name):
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
    if in_module and (owner.payload not in CONSTANT_MODULES or dotted in PLATFORM_CONSTANTS):
        return None
    try:
        return bridge.constant(real)
    except Unmodelled:
        return None
