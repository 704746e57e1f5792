"""Which mutant is on, and which were reached, in every Python process that the tests start.

`runtime/mutation/build.py` describes the files `active` and `reached`.
"""

from __future__ import annotations

import builtins
import hashlib
import json
import marshal
import os
import sys
from contextlib import suppress
from os import close, getpid, read, write
from os import open as open_file  # bound now, since a suite may patch `os`
from types import CodeType

from .imports import rewrite_on_import

# A switch reads `7 in WATCHED and HIT(7)`, so one that is not watched costs no call.
WATCHED, HIT = "_covanalyze_watched", "_covanalyze_hit"
COUNTING = -1
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
# A mutant may double a list without end, and fill the memory long before its time is up.
_MORE_MEMORY = 4 << 30


class Switches:
    def __init__(self) -> None:
        self.folder = ""
        self.log = ""
        self.active = COUNTING
        # How often each watched mutant was reached.
        self.hits: dict[int, int] = {}
        self._logged: set[int] = set()

    def turn_on(self, number: int) -> None:
        self.active = number
        setattr(builtins, WATCHED, range(sys.maxsize) if number == COUNTING else (number,))

    def forget(self) -> None:
        self.hits = {}
        self._logged = set()

    def note(self, who: object, number: int) -> None:
        file = open_file(self.log, _APPEND, 0o600)
        try:
            write(file, f"{who} {number}\n".encode())
        finally:
            close(file)

    def hit(self, number: int) -> bool:
        self.hits[number] = self.hits.get(number, 0) + 1
        if number not in self._logged:
            try:
                self.note(getpid(), number)
                self._logged.add(number)
                if number == self.active:
                    limit_memory()
            except (OSError, RecursionError):  # the suite is testing limits
                pass
        return number == self.active

    def rewrite(self, path: str, plan_file: str) -> CodeType | None:
        """The code is kept for the processes that follow."""
        key = hashlib.sha256(ascii((path, sys.version, sys.flags.optimize)).encode()).hexdigest()
        kept = f"{plan_file}.{key}"
        with suppress(OSError, EOFError, ValueError), open(kept, "rb") as file:
            code: CodeType = marshal.loads(file.read())
            return code
        with open(plan_file, "rb") as file:
            plan = json.load(file)
        from .switchable import switchable

        made, left_out = switchable(plan["text"], path, plan["mutants"], (WATCHED, HIT))
        for number in left_out:
            self.note("broken", number)
        if made:
            with suppress(OSError), open(kept, "xb") as new:
                new.write(marshal.dumps(made))
        return made


SWITCHES = Switches()


def limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        file = open_file("/proc/self/statm", os.O_RDONLY)
        try:
            limit = int(read(file, 200).split()[5]) * resource.getpagesize() + _MORE_MEMORY
        finally:
            close(file)
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


def start(folder: str) -> None:
    SWITCHES.folder, SWITCHES.log = folder, os.path.join(folder, "reached")
    with open(os.path.join(folder, "active"), "rb") as file:
        SWITCHES.turn_on(int(file.read()))
    setattr(builtins, HIT, SWITCHES.hit)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=SWITCHES.forget)
    rewrite_on_import(folder, SWITCHES.rewrite)
