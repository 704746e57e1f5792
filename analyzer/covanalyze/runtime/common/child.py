"""A child process that answers each line with a line of JSON, and can be killed at any time."""

import json
import queue
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from covanalyze.runtime.common.processes import end_session

_LAST_WORDS = 600


class Gone(Exception):
    """The child ended, or did not answer in time and was killed. The message says which."""


class Late(Gone):
    """The child did not answer in time."""


def _relay(stream: IO[bytes], lines: "queue.SimpleQueue[bytes]", start: bytes) -> None:
    with stream:
        for line in stream:
            if line.startswith(start):  # a launcher or a start-up file may print too
                lines.put(line)
    lines.put(b"")


class Child:
    """Raises `OSError` if the command cannot start. Only a line with this `start` is an answer."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        start: bytes = b"{",
    ):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `close`)
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError:
            self._errors.close()
            raise
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        stream = self._process.stdout
        threading.Thread(target=_relay, args=(stream, self._lines, start), daemon=True).start()

    def ask(self, line: str, seconds: float) -> dict[str, Any]:
        assert self._process.stdin is not None
        with suppress(OSError):  # it has ended, which the end of its output shows
            self._process.stdin.write(line.encode("ascii") + b"\n")
            self._process.stdin.flush()
        return self.read(seconds)

    def read(self, seconds: float) -> dict[str, Any]:
        """The next line, where an answer has several."""
        try:
            answer = self._lines.get(timeout=seconds)
        except queue.Empty:
            self.close()
            raise Late("it did not end in time") from None
        if not answer.endswith(b"\n"):
            self._errors.seek(0)
            said = " ".join(self._errors.read(_LAST_WORDS).decode(errors="replace").split())
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.close()
            ended = f"the process ended (exit status {self._process.returncode})"
            raise Gone(f"{ended}: {said}" if said else ended)
        reply: dict[str, Any] = json.loads(answer)
        return reply

    def close(self) -> None:
        """Also ends whatever it started."""
        if self._errors.closed:
            return
        end_session(self._process, patience=0)
        self._errors.close()
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()
