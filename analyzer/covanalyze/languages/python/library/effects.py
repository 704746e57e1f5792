"""The effect table: what a call into a library does besides giving its result.

A generated test makes a call for real only where this table, or the followed source, shows that
it is harmless. A name counts as its longest listed beginning, so `json` stands for all of that
module but `json.dump`. What is not listed may do anything.
"""

import re
import sys
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache

from covanalyze.ir.types import ANY, BOOL, NONE, Type, union
from covanalyze.languages.python.library.catalog import names, traits
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import BYTES, FLOAT, INT, STR, Named, list_of
from covanalyze.languages.python.library.named_values import builtin
from covanalyze.languages.python.library.namespace import dotted_name
from covanalyze.languages.python.library.outside_calls import Effect
from covanalyze.languages.python.library.registry import MODELS
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

# `sys.stdout` as it was before the test replaced it.
EARLY_STDOUT = "sys.__stdout__"


class Extent(Enum):
    """How far a call's effect goes. A test may make the first three kinds, an import five."""

    PURE = auto()
    LOGS = auto()
    # It looks at the disk, the environment, the clock or a source of randomness.
    READS = auto()
    # It changes this process for whatever runs later, or only makes it wait.
    PROCESS = auto()
    # It does nothing yet, but gives an object whose methods reach outside.
    HANDLE = auto()
    # It changes a file, starts a process, uses the network or waits for a person.
    OUTSIDE = auto()


# In place of a result: rows do not stub these.
_NOT_STUBBED = Type("code", "not stubbed")
_COLLABORATOR = Type("mock", "object")
_LEVELS = "critical debug error exception fatal info log warn warning"

_TABLE: dict[Extent, dict[Type | None, dict[str, str]]] = {
    Extent.PURE: {
        _NOT_STUBBED: {
            "": "__future__ abc array ast base64 binascii bisect calendar cmath collections "
            "colorsys contextlib contextvars copy csv dataclasses datetime decimal difflib email "
            "enum errno fnmatch fractions functools graphlib hashlib heapq hmac html ipaddress "
            "itertools json keyword math ntpath numbers operator posixpath pprint re reprlib "
            "shlex stat statistics string struct textwrap tomllib types typing unicodedata uuid "
            "weakref zlib zoneinfo dateutil regex text_unidecode typing_extensions unidecode "
            "wcwidth",
            "codecs": "decode encode",
            "http": "HTTPMethod HTTPStatus cookies",
            "io": "BytesIO StringIO",
            "os": "PathLike fsdecode fsencode fspath",
            "pathlib": "PurePath PurePosixPath PureWindowsPath",
            "sys": "float_info intern maxsize version_info",
            "threading": "local",
            "urllib": "error parse",
        },
    },
    Extent.LOGS: {
        None: {"traceback": "print_exc print_stack"},
        _NOT_STUBBED: {
            "": "print",
            "logging": f"{_LEVELS} CRITICAL DEBUG ERROR FATAL INFO NOTSET WARN WARNING Filter "
            "Formatter LogRecord Logger LoggerAdapter NullHandler getLevelName getLogger",
            "warnings": "catch_warnings deprecated warn",
        },
    },
    Extent.READS: {
        BOOL: {
            "os": "access isatty",
            "os.path": "exists isdir isfile islink ismount lexists samefile",
            "os._Environ": "__contains__",
            "pathlib.Path": "exists is_dir is_file is_symlink",
            "sys.stderr": "isatty",
            "sys.stdin": "isatty",
            "sys.stdout": "isatty",
        },
        INT: {
            "os": "getegid geteuid getgid getpid getppid getuid",
            "os.path": "getsize",
            "random": "getrandbits randint randrange",
            "secrets": "randbelow randbits",
            "time": "monotonic_ns perf_counter_ns time_ns",
        },
        FLOAT: {
            "os.path": "getatime getctime getmtime",
            "random": "betavariate expovariate gauss normalvariate random triangular uniform",
            "time": "monotonic perf_counter process_time time",
        },
        STR: {
            "getpass": "getuser",
            "gettext": "dgettext gettext ngettext pgettext",
            "locale": "getpreferredencoding",
            "os": "getcwd getlogin readlink",
            "os.path": "abspath expanduser expandvars realpath relpath",
            "os._Environ": "__getitem__",
            "pathlib.Path": "read_text",
            "platform": "machine node platform python_implementation python_version release system",
            "secrets": "token_hex token_urlsafe",
            "socket": "gethostname",
            "sys": "getfilesystemencoding",
            "tempfile": "gettempdir",
            "time": "asctime ctime strftime",
            "traceback": "format_exc",
        },
        BYTES: {
            "os": "urandom",
            "pathlib.Path": "read_bytes",
            "random": "randbytes",
            "secrets": "token_bytes",
        },
        union(INT, NONE): {"os": "cpu_count"},
        union(STR, NONE): {"os": "getenv", "os.environ": "get", "shutil": "which"},
        list_of(STR): {"glob": "glob", "os": "listdir"},
        list_of(Type("code", "pathlib.Path")): {"pathlib.Path": "glob iterdir rglob"},
        _COLLABORATOR: {
            "os": "lstat scandir stat",
            "pathlib.Path": "stat",
            "random": "Random SystemRandom",
            "shutil": "disk_usage get_terminal_size",
        },
        ANY: {
            "json": "load",
            "random": "choice choices sample",
            "secrets": "choice",
            "tomllib": "load",
        },
        None: {"random": "shuffle"},
        Type("code", "datetime.date"): {"datetime.date": "today"},
        Type("code", "datetime.datetime"): {"datetime.datetime": "now today utcnow"},
        Type("code", "uuid.UUID"): {"uuid": "uuid4"},
        _NOT_STUBBED: {
            "": "gettext glob random secrets time zoneinfo",
            "locale": "localeconv",
            "os": "altsep curdir devnull extsep getenvb linesep name pardir path pathsep sep",
        },
    },
    Extent.PROCESS: {
        None: {
            "json": "dump",
            "logging": "basicConfig",
            "os": "chdir putenv unsetenv",
            "pickle": "dump",
            "random": "seed",
            "asyncio": "sleep",
            "time": "sleep",
        },
        INT: {"os": "umask"},
        STR: {"os.environ": "setdefault"},
        _COLLABORATOR: {"csv": "DictWriter writer", "importlib": "import_module"},
        ANY: {"pickle": "load"},
        Type("code", "uuid.UUID"): {"uuid": "uuid1"},
        _NOT_STUBBED: {
            "": "_thread timeit winreg "
            "__import__ argparse asyncio atexit builtins codecs compile concurrent "
            "configparser copyreg ctypes dis encodings eval exec exit faulthandler gc getopt "
            "globals grp help http importlib inspect io linecache locale logging marshal "
            "mimetypes multiprocessing optparse pickle pkgutil platform pwd queue quit resource "
            "select selectors signal site ssl sys sysconfig threading token tokenize traceback "
            "tracemalloc unittest warnings xml",
            "calendar": "setfirstweekday",
            "contextlib": "chdir",
            "csv": "field_size_limit register_dialect unregister_dialect",
            "decimal": "DefaultContext getcontext setcontext",
            "gettext": "bindtextdomain install textdomain",
            "os": "add_dll_directory confstr environ environb get_exec_path get_terminal_size "
            "getcwdb register_at_fork sched_getaffinity strerror sysconf uname walk",
            "random": "setstate",
            "socket": "getdefaulttimeout has_ipv6 inet_aton inet_pton setdefaulttimeout",
            "sqlite3": "register_adapter register_converter",
            "time": "tzset",
            "types": "CodeType FunctionType",
            "typing": "get_type_hints",
            "uuid": "getnode",
            "weakref": "finalize",
        },
    },
    Extent.HANDLE: {
        Type("code", "pathlib.Path"): {"pathlib.Path": "absolute cwd expanduser home resolve"},
        _COLLABORATOR: {"http.client": "HTTPConnection HTTPSConnection"},
        _NOT_STUBBED: {
            "": "pathlib",
            "urllib.request": "Request build_opener getproxies install_opener pathname2url",
        },
    },
    Extent.OUTSIDE: {
        None: {
            "os": "chmod chown close fsync kill link makedirs mkdir remove removedirs rename "
            "renames replace rmdir symlink truncate unlink utime",
            "logging.config": "dictConfig fileConfig",
            "pathlib.Path": "chmod mkdir rmdir touch unlink",
            "shutil": "chown copyfileobj copymode copystat rmtree unpack_archive",
        },
        BOOL: {"webbrowser": "open"},
        INT: {
            "os": "open system write",
            "pathlib.Path": "write_bytes write_text",
            "subprocess": "call check_call",
        },
        STR: {
            "": "input",
            "getpass": "getpass",
            "shutil": "copy copy2 copyfile copytree make_archive move",
            "socket": "getfqdn gethostbyname",
            "subprocess": "getoutput",
            "sys.stdin": "read readline",
            "tempfile": "mkdtemp",
        },
        BYTES: {"os": "read"},
        list_of(STR): {"sys.stdin": "readlines"},
        union(BYTES, STR): {"subprocess": "check_output"},
        _COLLABORATOR: {
            "": "open",
            "codecs": "open",
            "ftplib": "FTP",
            "gzip": "open",
            "io": "open",
            "os": "fdopen popen",
            "pathlib.Path": "open",
            "smtplib": "SMTP SMTP_SSL",
            "socket": "create_connection socket",
            "sqlite3": "connect",
            "subprocess": "Popen run",
            "tarfile": "open",
            "tempfile": "NamedTemporaryFile TemporaryDirectory TemporaryFile",
            "urllib.request": "urlopen urlretrieve",
            "zipfile": "ZipFile",
        },
        _NOT_STUBBED: {
            "": "breakpoint",
            "asyncio": "create_subprocess_exec create_subprocess_shell open_connection "
            "open_unix_connection start_server start_unix_server subprocess",
            "builtins": "input open",
            "http": "server",
            "io": "FileIO",
            "logging": "FileHandler config handlers",
            "multiprocessing": "Manager Pool Process connection shared_memory",
            "pathlib.Path": "copy_into hardlink_to lchmod link_to move_into rename replace "
            "symlink_to",
            "sys": "stdin",
            "unittest": "main",
        },
        # Packages whose job is to reach a network, a database or a device.
        ANY: {
            "": "aiohttp asyncpg boto3 botocore docker elasticsearch httpx kafka kubernetes "
            "MySQLdb mysql paramiko pika psutil psycopg psycopg2 pymongo pymysql pyodbc redis "
            "requests serial slack_sdk stripe urllib3"
        },
    },
}
_LISTED = {
    name: (reach, returns)
    for reach, by_result in _TABLE.items()
    for returns, members in by_result.items()
    for name in names(members)
}

# These only read, unless their `mode` says otherwise. It is their argument at this position.
OPENERS = dict.fromkeys(
    names(
        {"": "open", "gzip": "GzipFile open", "io": "FileIO open", "tarfile": "TarFile open"}
        | {
            "builtins": "open",
            "bz2": "open",
            "codecs": "open",
            "lzma": "open",
            "zipfile": "ZipFile",
        }
    ),
    1,
) | {"pathlib.Path.open": 0}
# These call the functions that they are given: at once, or at some later time.
CALLING_NOW = names(
    {"": "filter map max min sorted", "functools": "reduce", "itertools": "starmap"}
    | {"asyncio": "run", "timeit": "timeit"}
)
CALLING_LATER = names(
    {"atexit": "register", "threading": "Thread Timer", "weakref": "finalize", "signal": "signal"}
)
# These end the program, or take the test runner's command line for their own.
ENDING = names({"": "exit quit", "os": "_exit abort", "sys": "exit"})
READING_ARGUMENTS = "parse_args"
# Patching these would also answer the calls that logging and asyncio make for themselves.
SHARED_WITH_THE_LIBRARY = ("os.", "socket.", "time.")
# coverage.py comes to these when a test first runs a line of some file.
USED_WHILE_TRACING = names({"os": "getcwd lstat readlink stat", "os.path": "abspath realpath"})

# Of a package whose source is out of sight, only the name of the call can tell.
_ACTING = re.compile(
    r"(commit|connect|create_all|create_tables?|delete|download|drop|dump|execute|flush|launch"
    r"|makedirs|migrate|mkdir|post|publish|purge|put|remove|run|save|send|serve|start|to_csv"
    r"|to_excel|to_sql|truncate|upload|write)(_\w+|all|db)?"
)
_DECLARING = re.compile(
    r"(add|allow|apply|bind|check|config|configure|declare|disable|enable|ensure|exempt|filter|from"
    r"|include|init|install|listen|load|patch|register|require|set|unregister|use|validate)_\w+"
    r"|(register|set|add|filter)[A-Za-z]+|\w+_(callback|filter|handler|hook|loader|rebuild|refs)"
    r"|append|command|configure|discard|extend|filter|init|insert|listen|mount|pop|register|route"
    r"|seed|setup|simple_tag|tag|unregister|update|use|warn|__\w+__"
    rf"|{_LEVELS.replace(' ', '|')}"
)


def _entry(dotted: str) -> tuple[str, Extent, Type | None] | None:
    name = dotted
    while name and name not in _LISTED:
        name = name.rpartition(".")[0]
    return (name, *_LISTED[name]) if name else None


def is_standard(dotted: str) -> bool:
    first = dotted.partition(".")[0]
    return first in sys.stdlib_module_names or (bool(first) and builtin(first) is not None)


def extent_of(dotted: str) -> Extent | None:
    """None for a package that the table does not know."""
    if found := _entry(dotted):
        return found[1]
    if not is_standard(dotted):
        return None
    return Extent.PURE if builtin(dotted.partition(".")[0]) is not None else Extent.OUTSIDE


def is_harmless(dotted: str) -> bool:
    """Whether a test may make the call for real."""
    return extent_of(dotted) in (Extent.PURE, Extent.LOGS, Extent.READS)


def is_logging(method: str) -> bool:
    return method in _LEVELS.split()


def is_outside_package(dotted: str) -> bool:
    """Whether it is a function or class of a package that exists to reach outside."""
    is_error = dotted.endswith(("Error", "Exception", "Timeout"))
    return not is_standard(dotted) and extent_of(dotted) is Extent.OUTSIDE and not is_error


def acts_by_its_name(dotted: str, result_is_used: bool) -> bool:
    """Whether a call into a package that is out of sight is taken to reach outside on import.

    One that is made only for its effect is, unless its name says that it declares something, as
    `add_middleware` and `register` do. Any other makes an object or reads a value, unless its name
    says that it acts. `dotted` may go through a call, as `redis.Redis().flushall` does.
    """
    last = dotted.rpartition(".")[2]
    if _DECLARING.fullmatch(last):
        return False
    if extent_of(dotted.partition("(")[0]) is Extent.OUTSIDE:
        makes_client = last[:1].isupper() or last in ("client", "resource", "session")
        return not makes_client or not result_is_used or "Connection" in last
    return not result_is_used or _ACTING.fullmatch(last) is not None


def effect_of(callee: Value) -> Effect | None:
    return _effect(callee.payload) if isinstance(callee, Named) else None


@cache
def _effect(name: str) -> Effect | None:
    if name not in _LISTED or name in MODELS or traits(name).callable:
        return None
    returns = _LISTED[name][1]
    return None if returns is _NOT_STUBBED else Effect(name, returns)


def is_modelled_or_listed(name: str) -> bool:
    return name in MODELS or traits(name).callable or _effect(name) is not None


def is_unlisted(callee: Value) -> bool:
    """Whether it is a function that is not pure, and has no model and no result in the table."""
    if not isinstance(callee, Named) or "(" in (name := callee.payload):
        return False
    if (
        name in MODELS
        or traits(name).callable
        or extent_of(name) in (None, Extent.PURE, Extent.LOGS)
    ):
        return False
    real = callee.real
    return not (isinstance(real, type) and issubclass(real, BaseException | tuple))


def is_path_method(name: str) -> bool:
    return name.startswith("pathlib.Path.") and _effect(name) is not None


def changes_a_path(method: str) -> bool:
    """Whether `Path` has a method of this name that changes the disk."""
    return extent_of(f"pathlib.Path.{method}") is Extent.OUTSIDE


def is_environment(value: Value) -> bool:
    return dotted_name(value) == "os.environ"


def patched(m: Machine, name: str, args: Sequence[Value]) -> Value:
    """A call of a method that a test replaces in its class."""
    effect = _effect(name)
    assert effect is not None
    return objects(m).patched(m, effect, args)
