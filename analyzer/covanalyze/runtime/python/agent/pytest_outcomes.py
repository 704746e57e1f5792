"""pytest under `audit --diff`: it runs the chosen tests to the end, and notes how each fares.

`runtime/reverting/command.py` describes the files.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from .old_code import LOG, test_name

_CHOSEN = LOG.folder + "chosen"
_WRONG_CALL = re.compile(r"\(\) (takes|missing|got) |takes no arguments")


def _misfit(error: BaseException | None) -> str:
    """The name of an exception that says that two pieces of code do not fit together."""
    if isinstance(error, TypeError):
        is_misfit = bool(_WRONG_CALL.search(str(error)))
    elif isinstance(error, AttributeError):
        is_misfit = "NoneType" not in str(error)
    else:
        is_misfit = isinstance(error, (NameError, ImportError))
    return type(error).__name__ if is_misfit else ""


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    early_config.known_args_namespace.cov_source = []  # a few tests would miss pytest-cov's bar
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    vars(config.option).update(maxfail=0, tbstyle="no", continue_on_collection_errors=True)
    if os.path.exists(_CHOSEN):
        vars(config.option).update(numprocesses=0, dist="no", tx=[])  # pytest-xdist
    yield


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    if os.path.exists(_CHOSEN):
        with open(_CHOSEN, "rb") as file:
            chosen = set(json.load(file))
        items[:] = [each for each in items if test_name(each.nodeid) in chosen]


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        LOG.append("outcomes", [report.nodeid, "unloaded", ""])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    outcome = yield
    outcome.get_result().covanalyze_misfit = _misfit(call.excinfo and call.excinfo.value)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed or (report.passed and report.when == "call"):
        misfit = getattr(report, "covanalyze_misfit", "")
        LOG.append("outcomes", [test_name(report.nodeid), report.outcome, misfit])
