"""Library calls that reach outside the program: which are stubbed, and which only write."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from covanalyze.ir.types import ANY, BOOL, NONE, Type, union
from covanalyze.languages.python.library import calls, comparing, formatting, namespace
from covanalyze.languages.python.library.catalog import names, traits
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    BYTES,
    FLOAT,
    INT,
    STR,
    Named,
    class_of,
    integer,
    list_of,
    string,
    tuple_from,
)
from covanalyze.languages.python.library.registry import MODELS, model
from covanalyze.symbolic import text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Str, Unmodelled, Value


class Effect(NamedTuple):
    """`returns` is None for a call that gives nothing. One of kind "code" names a class, and
    `ANY` leaves the guess to the caller."""

    name: str
    returns: Type | None

    @property
    def follows_arguments(self) -> bool:
        """Whether `returns` holds only for arguments that are texts: bytes give bytes."""
        return self.name in _FOLLOWING


_FOLLOWING = names(
    {
        "gettext": "dgettext gettext ngettext pgettext",
        "glob": "glob",
        "os": "listdir readlink",
        "os.path": "abspath expanduser expandvars realpath relpath",
        "random": "triangular uniform",
        "shutil": "copy copy2 copyfile copytree move which",
        "tempfile": "mkdtemp",
    }
)
_COLLABORATOR = Type("mock", "object")
_RETURNS: dict[Type | None, frozenset[str]] = {
    None: names(
        {
            "os": "chdir chmod chown close fsync kill link makedirs mkdir putenv remove removedirs "
            "rename renames replace rmdir symlink truncate unlink unsetenv utime",
            "pathlib.Path": "chmod mkdir rmdir touch unlink",
            "json": "dump",
            "logging": "basicConfig",
            "pickle": "dump",
            "random": "seed shuffle",
            "traceback": "print_exc print_stack",
            "shutil": "chown copyfileobj copymode copystat rmtree unpack_archive",
            "time": "sleep",
        }
    ),
    BOOL: names(
        {
            "os": "access isatty",
            "os.path": "exists isdir isfile islink ismount lexists samefile",
            "os._Environ": "__contains__",
            "pathlib.Path": "exists is_dir is_file is_symlink",
            "sys.stderr": "isatty",
            "sys.stdin": "isatty",
            "sys.stdout": "isatty",
            "webbrowser": "open",
        }
    ),
    INT: names(
        {
            "os": "getegid geteuid getgid getpid getppid getuid open system umask write",
            "os.path": "getsize",
            "pathlib.Path": "write_bytes write_text",
            "random": "getrandbits randint randrange",
            "secrets": "randbelow randbits",
            "subprocess": "call check_call",
            "time": "monotonic_ns perf_counter_ns time_ns",
        }
    ),
    FLOAT: names(
        {
            "os.path": "getatime getctime getmtime",
            "random": "betavariate expovariate gauss normalvariate random triangular uniform",
            "time": "monotonic perf_counter process_time time",
        }
    ),
    STR: names(
        {
            "": "input",
            "getpass": "getpass getuser",
            "gettext": "dgettext gettext ngettext pgettext",
            "locale": "getpreferredencoding",
            "os.environ": "setdefault",
            "sys": "getfilesystemencoding",
            "traceback": "format_exc",
            "os": "getcwd getlogin readlink",
            "os.path": "abspath expanduser expandvars realpath relpath",
            "os._Environ": "__getitem__",
            "pathlib.Path": "read_text",
            "platform": "machine node platform python_implementation python_version release system",
            "secrets": "token_hex token_urlsafe",
            "shutil": "copy copy2 copyfile copytree make_archive move",
            "socket": "getfqdn gethostbyname gethostname",
            "subprocess": "getoutput",
            "sys.stdin": "read readline",
            "tempfile": "gettempdir mkdtemp",
            "time": "asctime ctime strftime",
        }
    ),
    BYTES: names(
        {
            "os": "read urandom",
            "pathlib.Path": "read_bytes",
            "random": "randbytes",
            "secrets": "token_bytes",
        }
    ),
    union(INT, NONE): names({"os": "cpu_count"}),
    union(STR, NONE): names({"os": "getenv", "os.environ": "get", "shutil": "which"}),
    list_of(STR): names({"glob": "glob", "os": "listdir", "sys.stdin": "readlines"}),
    _COLLABORATOR: names(
        {
            "": "open",
            "codecs": "open",
            "csv": "DictWriter writer",
            "ftplib": "FTP",
            "importlib": "import_module",
            "random": "Random SystemRandom",
            "shutil": "disk_usage get_terminal_size",
            "gzip": "open",
            "http.client": "HTTPConnection HTTPSConnection",
            "io": "open",
            "os": "fdopen lstat popen scandir stat",
            "smtplib": "SMTP SMTP_SSL",
            "socket": "create_connection socket",
            "sqlite3": "connect",
            "subprocess": "Popen run",
            "tarfile": "open",
            "tempfile": "NamedTemporaryFile TemporaryDirectory TemporaryFile",
            "urllib.request": "urlopen urlretrieve",
            "pathlib.Path": "open stat",
            "zipfile": "ZipFile",
        }
    ),
    ANY: names(
        {
            "json": "load",
            "pickle": "load",
            "random": "choice choices sample",
            "secrets": "choice",
            "tomllib": "load",
        }
    ),
    union(BYTES, STR): names({"subprocess": "check_output"}),
    Type("code", "datetime.date"): names({"datetime.date": "today"}),
    Type("code", "datetime.datetime"): names({"datetime.datetime": "now today utcnow"}),
    Type("code", "pathlib.Path"): names({"pathlib.Path": "absolute cwd expanduser home resolve"}),
    Type("code", "uuid.UUID"): names({"uuid": "uuid1 uuid4"}),
}


def effect_of(callee: Value) -> Effect | None:
    return _effect(callee.payload) if isinstance(callee, Named) else None


@cache
def _effect(name: str) -> Effect | None:
    if name in MODELS or traits(name).callable:
        return None
    return next((Effect(name, type) for type, held in _RETURNS.items() if name in held), None)


def is_path_method(name: str) -> bool:
    return name.startswith("pathlib.Path.") and _effect(name) is not None


def is_environment(value: Value) -> bool:
    return _is_named(value, "os.environ")


def patched(m: Machine, name: str, args: Sequence[Value]) -> Value:
    """A call of a method that a test replaces in its class."""
    effect = _effect(name)
    assert effect is not None
    return objects(m).patched(m, effect, args)


def _is_named(value: Value, name: str) -> bool:
    return isinstance(value, Named) and value.payload == name


def _may_fail(m: Machine) -> None:
    """The reader of a standard stream may have gone, and its encoding may lack a character."""
    if m.proving and m.catching:
        errors = "BrokenPipeError", "BlockingIOError", "OSError", "UnicodeEncodeError"
        m.unknown("writing to a standard stream", [tuple_from()], NONE, errors, pure=True)


@model("print", split=0)
def _print(
    m: Machine,
    /,
    *values: Value,
    sep: Value = NULL,
    end: Value = NULL,
    file: Value = NULL,
    flush: Value = NULL,
) -> None:
    if not all(mark is NULL or class_of(mark) is str for mark in (sep, end)):
        raise Unmodelled("print()")
    to_stream = file is NULL or _is_named(file, "sys.stdout") or _is_named(file, "sys.stderr")
    if not to_stream and (class_of(file) is None or flush is not NULL):
        raise Unmodelled("print() to a file")
    if to_stream and not m.concrete and all(map(comparing.is_scalar, values)) and not m.proving:
        m.effect()
        return
    parts = [part for value in values for part in (sep, formatting.to_str(m, value))][1:]
    parts = [string(" ") if part is NULL else part for part in parts]
    line = formatting.join_text(m, *parts, string("\n") if end is NULL else end)
    if not to_stream:
        calls.call_method(m, file, "write", [line], {})
        return
    _may_fail(m)
    if _is_named(file, "sys.stderr"):
        m.effect()
    else:
        m.split(
            line, lambda one: m.print(one if isinstance(one, Str) else text.opened(m, string("")))
        )


@model("sys.stdout.write")
def _write(m: Machine, line: Value, /) -> Value:
    if not isinstance(line, Str) or class_of(line) is not str:
        raise Unmodelled("write()")
    _may_fail(m)
    m.print(line)
    return integer(line.length)


@model("sys.stderr.write")
def _write_error(m: Machine, line: Value, /) -> Value:
    if not isinstance(line, Str) or class_of(line) is not str:
        raise Unmodelled("write()")
    _flush(m)
    return integer(line.length)


@model("sys.stderr.flush", "sys.stdout.flush")
def _flush(m: Machine, /) -> None:
    _may_fail(m)
    m.effect()


_LOGGER = Named("logging.Logger()")
_LEVELS = ("critical", "debug", "error", "exception", "info", "log", "warn", "warning")


@model("logging.getLogger", split=0)
def _get_logger(m: Machine, name: Value = NULL) -> Value:
    return _LOGGER


@model(
    *(f"{owner}.{level}" for owner in ("logging", _LOGGER.payload) for level in _LEVELS), split=0
)
def _log(m: Machine, /, *args: Value, **named: Value) -> None:
    """No test checks the log, and writing to it does no harm."""
    m.effect()


@model("sys.audit", split=0)
def _audit(m: Machine, event: Value, /, *args: Value) -> None:
    if m.proving:  # a hook may refuse the event
        m.unknown("sys.audit()", [tuple_from()], NONE, pure=True)


@model("warnings.warn", split=0)
def _warn(m: Machine, /, *args: Value, **named: Value) -> None:
    m.effect()
    if m.proving:  # a filter can turn any warning into an error
        m.unknown("warnings.warn()", [tuple_from()], NONE, pure=True)


@model("sys.exit", "exit", "quit")
def _exit(m: Machine, /, *status: Value) -> None:
    if len(status) > 1 or not all(map(comparing.is_scalar, status)):
        raise Unmodelled("sys.exit()")
    status = () if NULL in status else status
    m.throw(calls.call(m, namespace.named_class(SystemExit), status, {}), implicit=False)
