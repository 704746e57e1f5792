"""Leaving no process and no temporary folder behind, however the work ends."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Ctrl-C, `kill` or a cancelled job, and a closed terminal.
STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
_SECONDS_TO_CLEAN_UP = 2
_SECONDS_UNDISTURBED = 10


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Unwind on any stop signal as on Ctrl-C, and only then let the signal end the process.

    Further signals are ignored for a while, so that the cleaning up can finish.
    """
    # What is ignored stays so, as under nohup.
    handled = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    received: list[int] = []
    deaf_until = 0.0

    def stop(number: int, frame: object) -> None:
        nonlocal deaf_until
        received.append(number)
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _SECONDS_UNDISTURBED
            raise KeyboardInterrupt

    earlier = {number: signal.signal(number, stop) for number in handled}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(
        prefix="covanalyze-", dir=parent, ignore_cleanup_errors=True
    )
    try:
        try:
            yield Path(folder.name).resolve()
        finally:
            folder.cleanup()
    finally:
        folder.cleanup()  # a signal may have cut the first attempt short


def descendants(pid: int) -> list[int]:
    """Also those that have left its process group. Only Linux shows them this way."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = int((status / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.name))
    found = [pid]
    for each in found:
        found += children.pop(each, [])
    return found[1:]


def kill_all(pids: list[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def end_session(process: "subprocess.Popen[Any]", patience: float = _SECONDS_TO_CLEAN_UP) -> None:
    """End a process that was started in a session of its own, and all that it has started.

    It gets `patience` seconds to end by itself, in which a test run can tear its fixtures down.
    """
    if sys.platform != "win32":
        started = descendants(process.pid) if process.poll() is None else []
        if patience:
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(patience)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        kill_all(started)
    process.kill()
    process.wait()
