"""Noticing that a row reaches outside its scratch folder, or reads a clock or a random source.

This guards against accidents with made-up inputs. It does not contain hostile code.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

_OUTSIDE = {
    "os.exec",
    "os.fork",
    "os.forkpty",
    "os.kill",
    "os.killpg",
    "os.posix_spawn",
    "os.spawn",
    "os.startfile",
    "os.system",
    "socket.bind",
    "socket.connect",
    "socket.getaddrinfo",
    "socket.gethostbyaddr",
    "socket.gethostbyname",
    "socket.sendmsg",
    "socket.sendto",
    "subprocess.Popen",
    "webbrowser.open",
}
# The audit event, and how many of its first arguments are paths that it changes.
_CHANGES = {
    "os.chmod": 1,
    "os.chown": 1,
    "os.link": 2,
    "os.mkdir": 1,
    "os.remove": 1,
    "os.rename": 2,
    "os.rmdir": 1,
    "os.symlink": 2,
    "os.truncate": 1,
    "os.utime": 1,
    "shutil.rmtree": 1,
    "sqlite3.connect": 1,
}
_LOOKS = ("open", "os.listdir", "os.scandir")
# These use relative paths only for their own ends.
_TIDYING = ("importlib", "linecache", "tempfile")
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_VOLATILE = {
    "Random.getrandbits",
    "Random.random",
    "date.today",
    "datetime.now",
    "datetime.today",
    "datetime.utcnow",
    "getcwd",
    "gethostname",
    "getlogin",
    "getpid",
    "getrandom",
    "os.environ",
    "urandom",
}
_SYSTEM = ("_io", "_socket", "_sqlite3", "io", "nt", "posix")
_OF_TEXT_ALONE = ("_path_normpath()", "fspath()")
_READS_ENVIRONMENT = type(os.environ).__getitem__.__code__


def _path_in(argument: Any) -> str | None:
    return os.fsdecode(argument) if isinstance(argument, (str, bytes, os.PathLike)) else None


def guard(scratch: str, stop: Callable[[str], None]) -> None:
    """Call `stop` just before an outside effect. Files may change only under `scratch`."""
    inside = os.path.realpath(scratch) + os.sep

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OUTSIDE:
            stop(event)
        writes = event == "open" and arguments[2] & _WRITES
        for name in filter(
            None, map(_path_in, arguments[: 1 if writes else _CHANGES.get(event, 0)])
        ):
            harmless = name in (os.devnull, ":memory:") or _is_under_open_folder(event, arguments)
            if not harmless and not os.path.realpath(name).startswith(inside):
                stop(f"{event} {name}")

    sys.addaudithook(hook)


def _is_under_open_folder(event: str, arguments: tuple[Any, ...]) -> bool:
    """As when `shutil.rmtree`, which has been judged already, removes each entry."""
    return event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1)


def guard_working_folder(stop: Callable[[str], None]) -> None:
    """Call `stop` when a row looks at a relative path. The folder is empty here, but a test runs in
    the user's project, where the code would find other files and might go on to change them."""

    def check(what: str, path: Any, folder: Any = None) -> None:
        name = "." if path is None else _path_in(path)
        relative = name and not os.path.isabs(name) and not name.startswith("<")
        if relative and folder is None and not _on_behalf_of(sys._getframe(), _TIDYING):
            stop(f"{what} {name}")

    def checked(real: Callable[..., Any]) -> Callable[..., Any]:
        def call(path: Any, *args: Any, **named: Any) -> Any:
            check(f"os.{real.__name__}", path, named.get("dir_fd"))
            return real(path, *args, **named)

        return call

    for name in ("access", "lstat", "stat"):  # these raise no audit event
        setattr(os, name, checked(getattr(os, name)))
    sys.addaudithook(lambda event, given: check(event, given[0]) if event in _LOOKS else None)


def volatile_calls(seen: list[str], touched: list[str]) -> Callable[[Any, str, Any], None]:
    """A profile function that collects the calls whose results change from day to day. Those that
    ask the system for anything else, such as a file, go into `touched`."""

    def profile(frame: Any, event: str, called: Any) -> None:
        if event == "call" and frame.f_code is _READS_ENVIRONMENT:
            name, called = "os.environ", None
        elif event == "c_call":
            name = getattr(called, "__qualname__", "") + "()"
        else:
            return
        module = getattr(called, "__module__", "")
        clock = module == "time" and name != "sleep()"
        touches = name == "sleep()" or (module in _SYSTEM and name not in _OF_TEXT_ALONE)
        # Logging stamps each record with the time and the process, and gives neither back.
        is_volatile = clock or name.removesuffix("()") in _VOLATILE
        if (is_volatile or touches) and not (
            _is_for_the_event_loop(frame) or _on_behalf_of(frame, ("logging", "importlib"))
        ):
            (seen if is_volatile else touched).append(name)

    return profile


def _is_for_the_event_loop(frame: Any) -> bool:
    """`asyncio` reads the clock and its debug switch for itself. What a coroutine reads counts."""
    on_the_way = ("os", "collections.abc", "socket", "selectors", f"{__package__}.private")
    while frame.f_back and frame.f_globals.get("__name__") in on_the_way:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith("asyncio.")


def _on_behalf_of(frame: Any, packages: tuple[str, ...]) -> bool:
    while frame is not None:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in packages:
            return True
        frame = frame.f_back
    return False
