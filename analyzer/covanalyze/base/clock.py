"""The clock that a function's budget is measured on: CPU time, less that spent on the project.

Some questions take a pass over all the project's files. Whichever function asks first is not
charged for that pass, or its rows would depend on the size of the project.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Reading the CPU time takes a system call, so one reading stands for so many seconds.
_GRAIN = 0.005


class Clock:
    def __init__(self) -> None:
        self.is_stopped = False
        # The CPU seconds that went by while it was stopped.
        self.uncharged = 0.0
        # The CPU time when it was last read, and the wall time until which that will do.
        self.reading = self.fresh_until = 0.0


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.clock = Clock()


_threads = _PerThread()


def of_this_thread() -> Clock:
    return _threads.clock


def now() -> float:
    clock = _threads.clock
    if (wall := time.monotonic()) > clock.fresh_until:
        clock.reading, clock.fresh_until = time.thread_time() - clock.uncharged, wall + _GRAIN
    return clock.reading


@contextmanager
def stopped() -> Iterator[None]:
    """Around work that grows with the project. It can also decorate a function."""
    clock = _threads.clock
    if clock.is_stopped:
        yield
        return
    clock.is_stopped, start = True, time.thread_time()
    try:
        yield
    finally:
        clock.uncharged += time.thread_time() - start
        clock.is_stopped, clock.fresh_until = False, 0.0  # a reading taken meanwhile is too high
