"""However the command is stopped, it leaves no process and no temporary folder."""

import os
import select
import signal
import subprocess
import sys

import pytest

from support.command import write

# Each process holds the pipe `alive` open for as long as it lives. The second leaves the process
# group, and stubborn ones ignore SIGTERM.
LINGER = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN if {stubborn} else signal.SIG_DFL)
with open({pipe!r}, "w") as alive:
    if os.fork() == 0:
        os.setsid()
        print("started", file=alive, flush=True)
    time.sleep(600)
"""


@pytest.mark.parametrize(
    ("mode", "how", "whom", "stubborn"),
    [
        ("audit", signal.SIGTERM, os.kill, True),
        ("audit", signal.SIGHUP, os.killpg, False),
        ("audit", signal.SIGINT, os.killpg, False),
        ("mutant", signal.SIGINT, os.killpg, True),
        ("run", signal.SIGTERM, os.kill, True),
        ("run", signal.SIGTERM, os.killpg, True),
        ("run", signal.SIGHUP, os.killpg, True),
        ("run", signal.SIGINT, os.killpg, True),
    ],
)
def test_nothing_is_left_behind(mode, how, whom, stubborn, tmp_path):
    project, temporary, pipe = tmp_path / "project", tmp_path / "temporary", tmp_path / "alive"
    linger = LINGER.format(pipe=str(pipe), stubborn=stubborn)
    write(
        project, {"m.py": "def f(n: int):\n    return n\n", "slow": f"#!{sys.executable}{linger}"}
    )
    write(
        project, {"test_m.py": "import m\ndef test_f():\n    m.f(1) or exec(open('slow').read())"}
    )
    (project / "slow").chmod(0o755)
    temporary.mkdir()
    os.mkfifo(pipe)
    arguments = {
        "audit": ["audit", "branch", "m.py", "--", "./slow"],
        "mutant": ["audit", "mutation", "m.py", "--", sys.executable, "-m", "pytest"],
        "run": ["branch", "m.py", "--run", "--python", "./slow"],
    }
    with (
        subprocess.Popen(
            [sys.executable, "-m", "covanalyze", *arguments[mode]],
            cwd=project,
            env=os.environ | {"TMPDIR": str(temporary), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
        ) as process,
        pipe.open() as alive,
    ):
        assert alive.readline() == "started\n"
        assert list(temporary.iterdir())
        whom(process.pid, how)
        _, errors = process.communicate(timeout=60)
        assert select.select([alive], [], [], 60)[0] and alive.read() == ""
    assert b"Traceback" not in errors
    assert process.returncode in (-how, 128 + how)  # which a shell shows alike
    assert list(temporary.iterdir()) == []
