"""Records a test suite's calls for `audit`, in every Python process that the suite starts.

Each new record is appended at once: a process that is killed loses nothing.
"""

from __future__ import annotations

import json
import os
from os import close, getpid, write
from os import open as open_file  # bound now, since a suite may patch `os`
from types import CodeType
from typing import Any

from . import probe
from .imports import rewrite_on_import
from .values import describe

_encode = json.JSONEncoder().encode
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_PARTS = 200
# For each function: the calls whose arguments are described, and the records kept before only
# one that shows a new event is.
_DESCRIBED_CALLS = 100
_RECORDS = 1_500


class _Function:
    def __init__(self) -> None:
        self.calls = 0
        self.records: set[object] = set()
        self.routes: set[object] = set()
        self.events: set[object] = set()


class _Recorder:
    def __init__(self, folder: str) -> None:
        self.prefix = os.path.join(folder, "records", "")
        self.functions: dict[int, _Function] = {}

    def write(self, record: dict[str, Any]) -> None:
        file = open_file(f"{self.prefix}{getpid()}.jsonl", _APPEND, 0o600)
        try:
            write(file, _encode(record).encode() + b"\n")
        finally:
            close(file)

    def enter(self, function: int, arguments: tuple[Any, ...]) -> probe.Activation:
        call, seen = probe.Activation(function, arguments, self.finish), self.functions[function]
        seen.calls += 1
        if seen.calls <= _DESCRIBED_CALLS:
            call.before = [describe(each, _PARTS) for each in arguments]
        return call

    def finish(self, call: probe.Activation) -> None:
        seen = self.functions[call.function]
        events = {*call.events, *call.later, *call.sides}
        route = hash((tuple(call.events), tuple(call.later), call.raised))
        wanted = not events <= seen.events
        wanted |= route not in seen.routes and len(seen.routes) < _RECORDS
        if not wanted and len(seen.records) >= _RECORDS:
            return
        try:
            key = hash((route, _encode(call.skips)))
            if wanted or key not in seen.records:
                self.write(call.record())
                seen.records.add(key)
                seen.routes.add(route)
                seen.events |= events
        except (OSError, RecursionError):  # the suite is testing limits; its result comes first
            return


def start(folder: str) -> None:
    """`folder` holds `records/`, and what `rewrite_on_import` reads."""
    recorder = _Recorder(folder)
    probe.install(recorder.enter)

    def rewrite(path: str, plan_file: str) -> CodeType | None:
        with open(plan_file, "rb") as file:
            wanted = json.load(file)
        from .instrument import instrumented

        try:
            code, placed = instrumented(wanted["text"], path, wanted["plans"])
        except (SyntaxError, RecursionError) as error:
            for plan in wanted["plans"]:
                recorder.write({"function": plan["id"], "error": str(error)})
            return None
        for function, found in placed.items():
            recorder.functions.setdefault(function, _Function())
            recorder.write({"function": function, "blind": found["blind"]})
        return code

    rewrite_on_import(folder, rewrite)
