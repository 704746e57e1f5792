"""pytest under `audit mutation`.

It measures no coverage, and stops at the first failure that a mutant causes. As a server, it
collects the tests once, and then runs those that it is asked for, each time in a new fork.
`runtime/mutation/servers.py` describes the questions and answers.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
from collections.abc import Iterator
from time import perf_counter
from typing import Any
from urllib.parse import unquote

import pytest

from .switches import COUNTING, SWITCHES

_encode = json.JSONEncoder().encode


class _Server:
    def __init__(self) -> None:
        """Takes standard input and output for itself, before pytest captures them."""
        self._questions = os.fdopen(os.dup(0))
        self._answers = os.fdopen(os.dup(1), "w")
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nothing, stream)
        self._has_failed = False

    def _say(self, **answer: object) -> None:
        self._answers.write(_encode({"covanalyze": True, **answer}) + "\n")
        self._answers.flush()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._has_failed |= report.failed

    def serve(self, session: Any) -> None:
        items = {item.nodeid: item for item in session.items}
        # A fork has none of the other threads.
        is_safe = threading.active_count() == 1 and len(items) == len(session.items)
        gc.freeze()
        for line in self._questions:
            question, *words = line.split()
            if question == "list":
                self._say(tests=list(items) if is_safe else [], hits=SWITCHES.hits)
            elif child := os.fork():
                self._say(done=os.waitpid(child, 0)[1] == 0)
            else:
                status = 1
                try:
                    SWITCHES.turn_on(int(words[0]))
                    self._run(session, [items[unquote(each)] for each in words[1:]], question)
                    status = 0
                finally:
                    os._exit(status)

    def _run(self, session: Any, items: list[Any], question: str) -> None:
        with open(SWITCHES.log, "a+") as log:
            for item, following in zip(items, [*items[1:], None]):  # noqa: B905 (Python 3.9)
                # Nobody reads the traceback, and it takes longer than most tests.
                item.repr_failure = lambda *_, **__: "failed"
                self._has_failed, SWITCHES.hits, start = False, {}, perf_counter()
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                hits = SWITCHES.hits
                for who, _, number in (line.partition(" ") for line in log.read().splitlines()):
                    if who not in (str(os.getpid()), "broken"):  # a process that the test started
                        hits[int(number)] = hits.get(int(number), 0) + 1
                self._say(failed=self._has_failed, seconds=perf_counter() - start, hits=hits)
                if self._has_failed and question == "try":
                    session._setupstate.teardown_exact(None)
                    return


_SERVER = _Server() if os.environ.pop("COVANALYZE_SERVES", None) else None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    early_config.known_args_namespace.cov_source = []  # pytest-cov would count the switches
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    if _SERVER:
        vars(config.option).update(numprocesses=0, dist="no", tx=[], maxfail=0)  # pytest-xdist
        config.option.basetemp = os.path.join(SWITCHES.folder, "tmp", "pytest")
        config.pluginmanager.register(_SERVER)
    elif SWITCHES.active != COUNTING:
        vars(config.option).update(maxfail=1, tbstyle="no")
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool | None:
    if not _SERVER:
        return None
    sys.stdout.flush()
    _SERVER.serve(session)
    return True
