"""What GitHub's runner tells a step, and how the step answers."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes

_MAX_EVENT_BYTES = 100_000_000


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def lines(name: str) -> list[str]:
    """An input that has one value on each line."""
    return [line for line in os.environ.get(name, "").splitlines() if line.strip()]


class Event:
    """The event that started the workflow."""

    def __init__(self) -> None:
        self.name = variable("GITHUB_EVENT_NAME")
        file = variable("GITHUB_EVENT_PATH")
        try:
            self._payload = json.loads(read_bytes(Path(file), _MAX_EVENT_BYTES)) if file else {}
        except ValueError as error:
            raise InputError(f"not valid JSON: {error}", file) from None

    def __getitem__(self, dotted: str) -> str:
        """A field such as `pull_request.base.sha`. It is empty if it is absent, null or false."""
        found: Any = self._payload
        for name in dotted.split("."):
            found = found.get(name) if isinstance(found, dict) else None
        return str(found or "")


def set_output(name: str, value: object) -> None:
    append("GITHUB_OUTPUT", f"{name}={value}\n".encode())


def append(name: str, data: bytes) -> None:
    """To the file that this variable names."""
    try:
        with open(variable(name), "ab") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"cannot write to ${name}: {error.strerror}") from None


def annotate(level: Literal["notice", "warning", "error"], text: str) -> None:
    """A line of the log that the run's page shows too."""
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=covanalyze::{escaped}", flush=True)
