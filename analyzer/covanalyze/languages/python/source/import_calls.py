"""Whether one call into a library, made while a module is imported, reaches outside the process.

The effect table answers for calls in general. Here the arguments are known too, and so is what
start-up code usually does: it declares things, and asks about the machine.
"""

import ast
import re

from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.catalog import names
from covanalyze.languages.python.library.effects import Extent

# In modules of which the effect table lists only a part, or nothing.
_STAYING_INSIDE = names(
    {
        "bz2": "compress decompress",
        "cProfile": "Profile",
        "curses": "setupterm tigetflag tigetnum tigetstr",
        "gzip": "compress decompress",
        "lzma": "compress decompress",
        "os": "getgroups getloadavg getpgid getpgrp",
        "readline": "parse_and_bind set_completer set_completer_delims set_history_length",
        "sched": "scheduler",
        "shutil": "get_archive_formats get_unpack_formats ignore_patterns",
        "socket": "htonl htons inet_ntoa inet_ntop ntohl ntohs",
        "sqlite3": "complete_statement enable_callback_tracebacks",
        "subprocess": "STARTUPINFO list2cmdline",
        "tempfile": "gettempdirb gettempprefix gettempprefixb",
        "urllib.request": "url2pathname",
        "webbrowser": "register",
    }
)
# Statements that set a library up, or ask it something only to see whether it raises.
_SETTING_UP = re.compile(
    r"(after|assert|autodiscover|before|get|has|is|on|teardown)_(?!or_)\w+|\w+_(config|seed)"
    r"|apply|autodiscover|disable|enable|errorhandler|freeze_support|just_fix_windows_console"
    r"|middleware|monkey_?patch|read_(dot)?env|setdefault|seterr|simplefilter"
)
# The helpers of a package that exists to reach outside do not do so themselves.
_HELPERS = re.compile(r"psutil\.|\w+\.(compat|exceptions|helpers|structures|utils?)\.")
_CONNECTION = re.compile("bind|conn|db|engine", re.IGNORECASE)
# Their decorators are also applied by a call, as in `click.option("-v")(command)`.
_DECORATING = ("click.", "typer.")
_COMPUTING = ("numpy.", "scipy.", "sympy.")


def _argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg in (keyword, None))
    return call.args[position] if len(call.args) > position else next(named, None)


def standard_call_acts(dotted: str, call: ast.Call) -> bool:
    """Of the standard library, where the arguments may say that a call is harmless, or is not."""
    dotted = dotted.replace("sqlite3.dbapi2.", "sqlite3.")
    if dotted in effects.OPENERS:
        mode = _argument(call, effects.OPENERS[dotted], "mode")
        return mode is not None and bool({*str(getattr(mode, "value", "w"))} & {*"wax+"})
    if dotted == "sqlite3.connect":
        return getattr(_argument(call, 0, "database"), "value", None) != ":memory:"
    if dotted == "fcntl.ioctl":  # asking for the terminal's size is common
        return not ast.unparse(_argument(call, 1, "request") or call).endswith("TIOCGWINSZ")
    if dotted == "logging.basicConfig":
        return _argument(call, 0, "filename") is not None
    if dotted == "logging.config.dictConfig" and call.args and isinstance(call.args[0], ast.Dict):
        written = [each for each in ast.walk(call.args[0]) if isinstance(each, ast.expr)]
        literal = not any(isinstance(each, ast.Name | ast.Call) for each in written)
        texts = (str(getattr(each, "value", "")) for each in written)
        handlers = {each.rpartition(".")[2] for each in texts if each.endswith("Handler")}
        return not (literal and handlers <= {"StreamHandler", "NullHandler"})
    return dotted not in _STAYING_INSIDE and effects.extent_of(dotted) is Extent.OUTSIDE


def package_call_acts(dotted: str, call: ast.Call, result_is_used: bool) -> bool:
    """Of another package, where little but the name can tell."""
    package, _, path = dotted.partition(".")
    last = path.rpartition(".")[2]
    if last == "connect" and "signal" in dotted.lower():
        return False
    if dotted == "sqlalchemy.inspect":  # of a model it only reads the declaration
        return _CONNECTION.search(ast.unparse(call).partition("(")[2]) is not None
    if isinstance(call.func, ast.Call) and dotted.startswith(_DECORATING):
        return False
    if dotted.startswith(_COMPUTING) or (result_is_used and _HELPERS.match(dotted)):
        return last.startswith(("save", "tofile", "memmap")) or effects.acts_by_its_name(last, True)
    # `uvloop.install()` sets a hook, and `installer.install("name")` may fetch something.
    sets_up = (last == "install" and not call.args) or _SETTING_UP.fullmatch(last)
    if sets_up and effects.extent_of(package.partition("(")[0]) is not Extent.OUTSIDE:
        return False
    return effects.acts_by_its_name(dotted, result_is_used)
