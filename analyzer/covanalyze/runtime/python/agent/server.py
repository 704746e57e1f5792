"""Runs rows for `--run`. Each request and each reply is one line of JSON.

The module is imported once. Each row then runs in a fork of this process, so that rows cannot
affect each other. Where there is no `fork`, the analyzer's deadline is the only limit.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import importlib.machinery
import importlib.util
import io
import json
import opcode
import os
import shutil
import signal
import sys
import tempfile
import threading
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import checks, django_setup, probe, watch
from .checks import PARTS
from .instrument import instrumented
from .private import Reads
from .values import describe

Message = dict[str, Any]
# CPU time to set a row up, and again to check it. The call has a limit of its own.
_SECONDS_AROUND = 5
_MEMORY = 1 << 30
_LONGEST_TEXT = 10_000
# A row may have patched this by the time that its call starts.
_set_handler = signal.signal


class _Stopped(BaseException):
    """No handler of the user's should catch it."""


class _Server:
    def __init__(self) -> None:
        self.calls: list[probe.Activation] = []
        self.home = os.getcwd()
        self.package = ""
        self.depth = 0
        self.detailed = False
        self.replaced: list[tuple[types.FunctionType, types.CodeType]] = []
        self.arguments: dict[int, tuple[Any, ...]] = {}
        self.reads = Reads()
        probe.install(self.enter)

    def enter(self, function: int, arguments: tuple[Any, ...]) -> probe.Activation:
        call = probe.Activation(function, arguments, self.leave)
        if self.depth == 0:  # a route leaves out the calls that a function makes to itself
            self.calls.append(call)
            self.arguments[id(call)] = arguments
            if self.detailed:
                call.before = [describe(each, PARTS) for each in arguments]
        self.depth += 1
        return call

    def leave(self, call: probe.Activation) -> None:
        self.depth = max(self.depth - 1, 0)

    def load(self, request: Message) -> Message:
        """Import the module, and put the instrumented code into the function that is wanted."""
        for function, code in self.replaced:
            function.__code__ = code
        self.replaced, self.package = [], request["module"].partition(".")[0]
        self.reads.package = os.path.join(request["root"], self.package)
        try:
            module = self._import(request)
        except BaseException as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            reply = {"error": _summary(error), "type": type(error).__name__, "missing": missing}
            return {**reply, "read": self.reads.take()}
        read = self.reads.take()
        filename = str(module.__file__)
        whole, placed = instrumented(request["text"], filename, [request["plan"]])
        for found in placed.values():
            wanted = filename, found["name"], found["line"]
            code = next(each for each in _codes(whole) if _identity(each) == wanted)
            for each in gc.get_objects():
                if type(each) is types.FunctionType and _identity(each.__code__) == wanted:
                    self.replaced.append((each, each.__code__))
                    each.__code__ = code
        if not self.replaced:
            return {"lost": "importing the module does not define this function", "read": read}
        return {"blind": placed[request["plan"]["id"]]["blind"], "read": read}

    def _import(self, request: Message) -> types.ModuleType:
        """With the stubs that a test has. If no test may import it, this stops before an effect."""

        def stop(what: str) -> None:
            if self.reads.importing:
                raise _Stopped(f"the import would have reached outside ({what})")

        with contextlib.ExitStack() as patches:
            for name in request["stubs"]:
                patches.enter_context(importlib.import_module("unittest.mock").patch(name))
            if request["guarded"]:
                watch.guard(self.home, stop)
            self.reads.importing = True
            patches.callback(setattr, self.reads, "importing", False)
            if request["root"] not in sys.path:
                sys.path.insert(0, request["root"])
            if any(sys.modules.get(name, True) for name in request["hidden"]):
                sys.modules.update(dict.fromkeys(request["hidden"]))
                sys.modules.pop(request["module"], None)
            if request["django"]:
                django_setup.set_up(request["django"], stop)
            return _import(request["module"], request["path"])

    def run(self, request: Message) -> Message:
        """Run one row in this process."""
        reply = self._run(request)
        if self.reads.shows_a_value(reply):
            reply = {"lost": "it shows a value from the environment", "harmless": True}
        return {**reply, "read": self.reads.take()}

    def _run(self, request: Message) -> Message:
        self.calls, self.depth, self.detailed = [], 0, request["detailed"]
        reply: Message = {}
        names: Message = {"__name__": "row"}
        names["_covanalyze_call"] = lambda thunk: reply.update(self._call(thunk, request, names))
        try:
            exec(request["code"], names)
        except BaseException as error:
            problem = f"the row could not be set up: {_summary(error)}"
            return {"lost": problem, "fails": not isinstance(error, ImportError)}
        return reply

    def _call(self, thunk: Callable[[], object], request: Message, names: Message) -> Message:
        """Make the row's call, and look at what came of it while its stubs are still in place."""
        inspector = checks.Inspector(request, names)
        # Building the arguments may have called the function too.
        self.calls, self.depth, printed = [], 0, io.StringIO()
        volatile: list[str] = []
        touched: list[str] = []
        value = error = None
        _start_timers(request["seconds"])
        sys.setprofile(watch.volatile_calls(volatile, touched))
        try:
            with contextlib.redirect_stdout(printed):
                value = thunk()
        except BaseException as raised:
            error = raised
        sys.setprofile(None)
        _start_timers(_SECONDS_AROUND)
        if isinstance(error, (MemoryError, RecursionError)):
            return {"lost": f"it ran out of memory or stack ({type(error).__name__})"}
        call = self.calls[-1] if self.calls else None
        # A decorator may answer or refuse without the function, or raise after it has returned.
        if not request["decorated"] and (call is None or (error is not None and not call.raised)):
            cause = "its body did not run" if error is None else _summary(error)
            return {"lost": f"the function was not reached: {cause}", "fails": error is not None}
        call = call or probe.Activation(0, (), self.leave)
        reply: Message = {"call": call.record(), "printed": printed.getvalue()[:_LONGEST_TEXT]}
        if error is not None:
            reply["raises"] = _describe_error(error, self.package)
        else:
            reply["returns"] = inspector.describe(value)
        reply["volatile"], reply["touched"] = next(iter(volatile), None), bool(touched)
        if self.detailed:
            reply["after"] = [describe(each, PARTS) for each in self.arguments.get(id(call), ())]
            reply["behaviour"] = inspector.behaviour(error)
            reply["failed"] = inspector.failed_check(value, error)
        if request["reference"]:
            with contextlib.suppress(Exception):
                reply["reference"] = inspector.describe(eval(request["reference"], names))
        return reply

    def _finish(self, stop: Callable[[str], None]) -> None:
        """Run what the row has left for later, which would also run after its test."""
        self.calls.clear()
        self.arguments.clear()
        gc.collect()
        atexit._run_exitfuncs()
        if any(not each.name.startswith("ThreadPool") for each in threading.enumerate()[1:]):
            stop("a thread that is still running")

    def run_apart(self, request: Message) -> bytes:
        """In a folder of its own, so that no row finds the files of another."""
        folder = os.path.join(self.home, "row")
        shutil.rmtree(folder, ignore_errors=True)
        temporary = os.path.join(folder, "temporary")
        os.makedirs(temporary, exist_ok=True)
        if sys.platform == "win32":
            return json.dumps(self.run(request)).encode()
        if "from unittest import mock" in request["code"]:  # once, and not in every fork
            importlib.import_module("unittest.mock")
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:

            def answer(reply: Message) -> None:
                with os.fdopen(writer, "wb") as pipe:
                    pipe.write(json.dumps(reply).encode())
                os._exit(0)

            def stop(what: str, harmless: bool = False) -> None:
                shown = what.split()[0] if self.reads.shows_a_value(what) else what
                answer({"lost": f"it would have reached outside ({shown})", "harmless": harmless})

            try:
                _start_timers(_SECONDS_AROUND)
                _limit_memory()
                tempfile.tempdir = temporary
                os.chdir(folder)
                watch.guard(temporary, stop)
                watch.guard_working_folder(lambda what: stop(what, harmless=True))
                django_setup.guard_databases(stop)
                atexit._clear()
                gc.freeze()  # so that `_finish` collects only what the rows have made
                for earlier in request["earlier"]:
                    self.run({**earlier, "detailed": False, "reference": None})
                reply = self.run(request)
                self._finish(stop)
                answer(reply)
            finally:
                os._exit(1)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            data = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0 and data:
            return data
        if -status in (signal.SIGPROF, signal.SIGALRM):
            return json.dumps({"lost": "it did not end in time", "slow": True}).encode()
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return json.dumps({"lost": f"it ended the interpreter ({how})"}).encode()


def _start_timers(seconds: float) -> None:
    if sys.platform == "win32":
        return
    for number, timer, allowed in (
        (signal.SIGPROF, signal.ITIMER_PROF, seconds),
        (signal.SIGALRM, signal.ITIMER_REAL, 1 + 3 * seconds),
    ):
        _set_handler(number, signal.SIG_DFL)
        signal.setitimer(timer, allowed)


def _limit_memory() -> None:
    import resource

    with contextlib.suppress(OSError, ValueError):  # only Linux has this file, and this limit
        with open("/proc/self/statm") as usage:
            most = int(usage.read().split()[0]) * resource.getpagesize() + _MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _import(name: str, path: str) -> types.ModuleType:
    module = sys.modules.get(name)
    if module is not None and not _same_file(module, path):
        del sys.modules[name]  # the user's module has the name of one that this server uses
    if name not in sys.modules and not path.lower().endswith(".py"):
        _load_script(name, path)
    module = importlib.import_module(name)
    if not _same_file(module, path):
        raise ImportError(f"the name {name} belongs to {module!r}")
    return module


def _load_script(name: str, path: str) -> None:
    """An import finds only `.py` files."""
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    package, _, last = name.rpartition(".")
    if package:
        setattr(importlib.import_module(package), last, module)


def _same_file(module: types.ModuleType, path: str) -> bool:
    return os.path.realpath(getattr(module, "__file__", None) or "") == os.path.realpath(path)


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


def _identity(code: types.CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(type(error), error)[-1].strip()[:300]


def _public_name(cls: type, package: str) -> list[str]:
    """Its module and its name there. For a library's class, that is the outermost package that
    exports it, as `fastapi` does `HTTPException`. The module is "" if none has the class."""
    parts = cls.__module__.split(".")
    if parts[0] in (package, "builtins"):
        return [cls.__module__, cls.__qualname__]
    for module in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
        found: Any = sys.modules.get(module)
        for name in cls.__qualname__.split("."):
            found = getattr(found, "__dict__", {}).get(name)
        if found is cls:
            return [module, cls.__qualname__]
    return ["", cls.__qualname__]


def _describe_error(error: BaseException, package: str) -> Message:
    """It is `explicit` if a `raise` statement in the user's package made it."""
    classes = [_public_name(each, package) for each in type(error).__mro__[:-1]]
    try:
        message = str(error)[:_LONGEST_TEXT]
    except Exception:
        message = None
    frames = list(traceback.walk_tb(error.__traceback__))
    origin = error.__traceback__
    while origin is not None and origin.tb_next is not None:
        origin = origin.tb_next
    code = frames[-1][0].f_code
    raised = origin is not None and code.co_code[origin.tb_lasti] == opcode.opmap["RAISE_VARARGS"]
    own = str(frames[-1][0].f_globals.get("__name__")).partition(".")[0] == package
    return {"classes": classes, "message": message, "explicit": raised and own}


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    server = _Server()
    for line in requests:
        request = json.loads(line)
        if "code" in request:
            reply = server.run_apart(request)
        elif "origins" in request:
            reply = json.dumps({each: checks.origin(each) for each in request["origins"]}).encode()
        else:
            try:
                reply = json.dumps(server.load(request)).encode()
            except (SyntaxError, RecursionError) as error:
                problem = f"it could not be instrumented: {_summary(error)}"
                reply = json.dumps({"lost": problem}).encode()
        replies.write(reply + b"\n")
        replies.flush()
