import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from covanalyze.base import clock
from covanalyze.criteria.options import Options
from covanalyze.project import batches
from covanalyze.project.analysis import analyze
from covanalyze.project.common import workers
from covanalyze.project.common.scope import AnalysisScope
from support.command import run, write

THREE = "".join(f"def {name}(a: int):\n    return a\n" for name in ("before", "bad", "after"))
COMMAND = [sys.executable, "-m", "covanalyze"]


def step_that_fails(fault, language, source, function, *rest):
    if function.name == "bad":
        fault()
    return batches.outline(language, source, function, *rest)


def analyse_with(fault, tmp_path, monkeypatch):
    write(tmp_path, {"m.py": THREE})
    monkeypatch.setattr(batches, "GRACE_SECONDS", 0.4)
    step = partial(step_that_fails, fault)
    return analyze(AnalysisScope((tmp_path,)), Options(timeout=0.1), step)


@pytest.mark.parametrize(
    "hang",
    [lambda: re.match("(a+)+$", "a" * 80 + "b"), lambda: time.sleep(600)],
    ids=["holding the interpreter", "waiting"],
)
def test_a_hang_costs_one_function_which_stays_unknown(tmp_path, monkeypatch, hang):
    report = analyse_with(hang, tmp_path, monkeypatch)
    before, bad, after = report.functions
    assert (report.errors, before.cut_short, after.cut_short) == ((), None, None)
    assert [(goal.status, goal.cause.code) for goal in bad.tables[0].goals] == [("unknown", "time")]


def test_a_pass_over_the_project_is_charged_to_no_function(tmp_path, monkeypatch):
    def read_the_project():
        before, start = clock.now(), time.thread_time()
        with clock.stopped():
            while time.thread_time() < start + 1.2:
                pass
        assert clock.now() - before < (time.thread_time() - start) / 2

    report = analyse_with(read_the_project, tmp_path, monkeypatch)
    assert (report.errors, [each.cut_short for each in report.functions]) == ((), [None] * 3)


def test_a_function_that_hoards_memory_is_stopped(tmp_path, monkeypatch):
    def hoard():
        held = b"x" * 40_000_000
        time.sleep(len(held))

    monkeypatch.setattr(workers, "MOST_MEGABYTES", 30)
    causes = [one.cut_short for one in analyse_with(hoard, tmp_path, monkeypatch).functions]
    assert [cause and cause.code for cause in causes] == [None, "size", None]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, "internal error in covanalyze (ZeroDivisionError"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "process died (Killed"),
        (lambda: ctypes.CDLL(None)._exit(3), "process died (exit status 3"),
    ],
)
def test_a_crash_is_an_error_and_the_rest_is_reported(tmp_path, monkeypatch, fault, message):
    report = analyse_with(fault, tmp_path, monkeypatch)
    assert [function.name for function in report.functions] == ["before", "after"]
    [error] = report.errors
    assert error.line == 3
    assert message in error.message


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_traceback_is_shown_only_on_request(tmp_path, monkeypatch, capfd, debug):
    monkeypatch.setenv("COVANALYZE_DEBUG", debug)
    analyse_with(lambda: 1 / 0, tmp_path, monkeypatch)
    assert ("Traceback" in capfd.readouterr().err) == bool(debug)


def test_any_number_of_workers_gives_the_same_bytes(tmp_path):
    function = "def f{0}(a: int, b: int):\n    if a * 3 + b == {0} and b > a:\n        return a\n"
    source = "".join(map(function.format, range(batches.BATCH_SIZE + 2)))
    write(tmp_path, {"a.py": source, "b.py": function.format(7)})
    one, three = (run("mcdc", tmp_path, "--jobs", jobs).stdout for jobs in (1, 3))
    assert f"{batches.BATCH_SIZE + 3} functions" in one
    assert one == three


def test_a_closed_pipe_is_no_error(tmp_path):
    write(tmp_path, {"m.py": THREE})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "branch", tmp_path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


# The command, with a search that says when it has started and then never ends.
ENDLESS = """
import os, sys, time
import covanalyze.suite.design.pipeline
from covanalyze.cli.main import main

def design(*arguments):
    print(os.getpid(), flush=True)
    time.sleep(600)

covanalyze.suite.design.pipeline.design = design
main()
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_command_leaves_no_worker_and_the_old_output(tmp_path, how):
    write(tmp_path, {"m.py": THREE, "r.md": "old"})
    command = [sys.executable, "-c", ENDLESS, "branch", "m.py", "--timeout", "600"]
    command += ["-o", "r.md", "--force"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert int(process.stdout.readline()) != process.pid
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        # The pipes close only once the worker, which shares them, is gone too.
        _, errors = process.communicate(timeout=60)
    assert b"Traceback" not in errors
    assert process.returncode == (130 if how == signal.SIGINT else -how)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.py", "r.md"]
    assert (tmp_path / "r.md").read_text() == "old"


def test_a_reading_taken_during_such_a_pass_is_not_kept(monkeypatch):
    spent = [100.0]
    monkeypatch.setattr(clock._threads, "clock", clock.Clock())
    monkeypatch.setattr(clock.time, "thread_time", lambda: spent[0])
    monkeypatch.setattr(clock.time, "monotonic", lambda: 1.0)
    with clock.stopped():
        spent[0] += 20
        clock.now()
    assert clock.now() == 100
