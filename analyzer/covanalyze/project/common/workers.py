"""Jobs in processes that can be killed.

Each job gets a fresh process. So what it finds cannot depend on which jobs ran before it, or on
how many run at once, and the memory that it used goes back to the system.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from covanalyze.base import clock
from covanalyze.base.errors import InputError
from covanalyze.runtime.common.processes import STOP_SIGNALS, descendants, kill_all

Limit = Literal["time", "size"]

STACK_BYTES = 512 * 1024 * 1024
RECURSION_LIMIT = 50_000
MOST_MEGABYTES = 900
# A worker watches its own limits. This is the last resort, and allows for a very busy machine.
WALL_SECONDS_PER_CPU_SECOND = 10
SECONDS_TO_READ = 30
# More workers than this must be asked for: each may take most of a gigabyte.
MOST_JOBS_BY_DEFAULT = 8
_SECONDS_TO_CLEAN_UP = 2
_SECONDS_BETWEEN_CHECKS = 0.25
# The exit status of a worker that has passed a limit.
_OUT_OF_TIME, _OUT_OF_MEMORY = 91, 92


class Job(Protocol):
    def messages(self, resources: ExitStack) -> Iterator[object]:
        """Runs in the worker. `resources` is closed when the job ends or is stopped."""


class Allowance(NamedTuple):
    """A message by which a job gives itself this much CPU time, until its next allowance."""

    seconds: float


class WorkerLost(NamedTuple):
    """The last message of a job that did not finish."""

    reason: str
    limit: Limit | None = None


class _Finished:
    pass


J = TypeVar("J", bound=Job)


@dataclass
class _Worker(Generic[J]):
    job: J
    process: Any
    deadline: float = float("inf")

    def stop(self, finished: bool = False) -> None:
        # A worker that is stuck in native code cannot end what it has started.
        started = [] if finished or not self.process.is_alive() else descendants(self.process.pid)
        self.process.terminate()
        self.process.join(_SECONDS_TO_CLEAN_UP)
        self.process.kill()
        self.process.join()
        kill_all(started)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_crash(error: BaseException) -> str:
    """Words for an exception that is our fault, or that the input forced on us."""
    if os.environ.get("COVANALYZE_DEBUG", "0") not in ("", "0"):
        traceback.print_exception(error, limit=-40)
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, RecursionError):
        return "nested too deeply to analyse"
    if isinstance(error, MemoryError):
        return "ran out of memory"
    summary = traceback.format_exception_only(error)[0].strip()[:200]
    return f"internal error in covanalyze ({summary}); COVANALYZE_DEBUG=1 shows where"


def run_jobs(
    waiting: deque[J], at_once: int | None, tick: Callable[[], None] = lambda: None
) -> Generator[tuple[J, object], None, None]:
    """Every message of every job. The caller may add to `waiting` between two messages.

    `tick` is called about once a second while no message comes.
    """
    context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
    at_once = at_once or min(usable_cores(), MOST_JOBS_BY_DEFAULT)
    running: dict[Connection, _Worker[J]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.popleft()
                receiver, sender = context.Pipe(duplex=False)
                process = context.Process(target=_serve, args=(job, sender), daemon=True)
                process.start()
                running[receiver] = _Worker(job, process)
                sender.close()
            soonest = min(worker.deadline for worker in running.values()) - time.monotonic()
            ready = wait(list(running), max(0, min(soonest, 1)))
            if not ready:
                tick()
            for receiver, worker in list(running.items()):
                message = _receive(receiver, worker) if receiver in ready else _overdue(worker)
                if isinstance(message, _Finished | WorkerLost):
                    worker.stop(finished=isinstance(message, _Finished))
                    del running[receiver]
                    receiver.close()
                if isinstance(message, Allowance):
                    wall = message.seconds * WALL_SECONDS_PER_CPU_SECOND
                    worker.deadline = time.monotonic() + wall
                elif message is not None and not isinstance(message, _Finished):
                    yield worker.job, message
    finally:
        for worker in running.values():
            worker.stop()


def _overdue(worker: _Worker[J]) -> WorkerLost | None:
    return WorkerLost("took too long", "time") if time.monotonic() > worker.deadline else None


def _receive(receiver: Connection, worker: _Worker[J]) -> object:
    try:
        return receiver.recv()
    except (EOFError, OSError):
        worker.process.join(_SECONDS_TO_CLEAN_UP)
    code = worker.process.exitcode or 0
    if code == _OUT_OF_TIME or (hasattr(signal, "SIGPROF") and code == -signal.SIGPROF):
        return WorkerLost("took too long", "time")
    if code == _OUT_OF_MEMORY:
        return WorkerLost("needed too much memory", "size")
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return WorkerLost(f"the analysis process died ({how})")


def _serve(job: Job, sender: Connection) -> None:
    """The worker's main thread only watches, so that it can clean up whatever the job is doing."""
    gc.freeze()  # or each collection would copy the pages shared with the parent
    gc.set_threshold(100_000)  # most garbage here is freed by its reference count
    for number in STOP_SIGNALS:  # what the terminal sends is for the parent to handle
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    sys.setrecursionlimit(RECURSION_LIMIT)
    threading.stack_size(STACK_BYTES if sys.platform != "win32" else STACK_BYTES // 4)
    meter, parent, status = _Meter(), os.getppid(), 0
    try:
        with ExitStack() as resources:
            arguments = (job, resources, sender, meter)
            thread = threading.Thread(target=_relay, args=arguments, daemon=True)
            thread.start()
            while thread.is_alive() and os.getppid() == parent and not status:
                thread.join(_SECONDS_BETWEEN_CHECKS)
                status = meter.status() if thread.is_alive() else 0
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not status:
            sender.send(_Finished())
    finally:
        os._exit(status)


def _leave(number: int, frame: object) -> None:
    """The parent sends the signal too when it gets it, which must not cut the cleaning up short."""
    signal.signal(number, signal.SIG_IGN)
    kill_all(descendants(os.getpid()))
    sys.exit(1)


def _relay(job: Job, resources: ExitStack, sender: Connection, meter: "_Meter") -> None:
    threading.stack_size(0)
    try:
        for message in job.messages(resources):
            if isinstance(message, Allowance):
                meter.allow(message.seconds)
            sender.send(message)
    except BrokenPipeError:
        pass
    except Exception as error:
        sender.send(WorkerLost(describe_crash(error)))


class _Meter:
    """A worker's account of its own time and memory."""

    def __init__(self) -> None:
        self.most_megabytes = _peak_megabytes() + MOST_MEGABYTES
        self.wall_limit = self.cpu_limit = float("inf")
        self.clock = clock.Clock()
        self.last_cpu = 0.0
        self.last_busy = time.monotonic()

    def allow(self, seconds: float) -> None:
        """Called by the job's thread."""
        self.clock = clock.of_this_thread()
        self.wall_limit = time.monotonic() + seconds
        self.cpu_limit = time.process_time() - self.clock.uncharged + seconds
        self._set_timer(seconds)

    def _set_timer(self, seconds: float) -> None:
        if hasattr(signal, "setitimer"):
            # The kernel ends the process, even while native code holds the interpreter.
            signal.setitimer(signal.ITIMER_PROF, seconds + 2 * _SECONDS_BETWEEN_CHECKS)

    def status(self) -> int:
        """The exit status for a limit passed, or 0. A job that only waits uses no CPU time."""
        now, cpu = time.monotonic(), time.process_time()
        by_job = cpu - time.thread_time()
        # With its clock stopped a job may wait for a compiler, which has a limit of its own.
        if by_job - self.last_cpu > 0.0005 or self.clock.is_stopped:
            self.last_cpu, self.last_busy = by_job, now
        left: float = SECONDS_TO_READ
        if not self.clock.is_stopped:
            left = self.cpu_limit - (cpu - self.clock.uncharged)
        if left < 0 or (now > self.wall_limit and now - self.last_busy > 1.5):
            return _OUT_OF_TIME
        if left < float("inf"):
            self._set_timer(left)
        return _OUT_OF_MEMORY if _peak_megabytes() > self.most_megabytes else 0


def _peak_megabytes() -> float:
    if sys.platform == "win32":
        return 0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1024 * 1024 if sys.platform == "darwin" else 1024)
