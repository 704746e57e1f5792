"""Variables of modules and classes that are not what their one assignment says.

Each case in import_state.txt has a condition after `?`. CPython shows that it holds once the module
is imported and its `on()`, if any, is called. `=== name` starts another file.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import python_replay
from support.command import write
from support.verdicts import report_of, shown

CASES = Path(__file__).with_name("import_state.txt").read_text("utf-8").split("----\n")
WITNESS = "import subject; getattr(subject, 'on', int)(); print(subject.check())"


def with_check(text):
    return re.sub(r"(?m)^\? (.*)", r"def check():\n    return 1 if \1 else 0", text)


def statuses(tmp_path, text):
    write(tmp_path, {"subject.py": with_check(text)})
    return [goal.status for goal in report_of(tmp_path / "subject.py", "check").tables[0].goals]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_a_live_branch_is_not_dead_and_its_rows_hold(tmp_path, monkeypatch, case):
    text, *others = re.split(r"=== (\S+)\n", with_check(case))
    write(tmp_path, {"subject.py": text, **dict(zip(others[::2], others[1::2], strict=True))})
    assert subprocess.check_output([sys.executable, "-c", WITNESS], cwd=tmp_path).strip() == b"1"

    report = report_of(tmp_path / "subject.py", "check", scripts=True)
    assert report.tables[0].goals[0].status != "infeasible", shown(report)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        with python_replay.loaded(text, report) as module:
            python_replay.replay(module, report)
    finally:
        sys.modules.pop("other", None)


@pytest.mark.parametrize(
    "use",
    [
        "def find(name):\n    return globals()[name]",
        "__all__ = [name for name in globals() if name.isupper()]",
        "import sys\ndef f():\n    return sys._getframe(1).f_globals.get('__name__')",
        "import sys\ndef f():\n    sys.modules[__name__].OTHER = 1",
        "def f(code):\n    exec(code, {})",
    ],
)
def test_a_look_at_the_namespace_leaves_a_constant(tmp_path, use):
    assert statuses(tmp_path, f"X = False\n{use}\n? X\n") == ["infeasible", "covered"]


@pytest.mark.parametrize("start", ["L = []", "L = []\nL.append(0)"])
def test_no_proof_rests_on_what_an_unseen_call_leaves_in_a_list(tmp_path, start):
    text = f"import elsewhere\n{start}\nelsewhere.fill(L)\nN = len(L)\n? N > 5\n"
    assert statuses(tmp_path, text)[0] == "unknown"


def test_settings_that_an_unseen_file_may_override_are_given(tmp_path):
    write(tmp_path, {"subject.py": with_check("X = False\nfrom local_settings import *\n? X\n")})
    rows = shown(report_of(tmp_path / "subject.py", "check"))
    assert "X=True -> returns 1" in rows
    assert "X=False -> returns 0" in rows


def test_a_changed_first_weekday_is_not_taken_for_monday(tmp_path):
    text = "import calendar\ncalendar.setfirstweekday(6)\n? calendar.monthcalendar(2024, 1)[0][0]\n"
    assert statuses(tmp_path, text) == ["unknown", "unknown"]


def test_a_test_for_an_enum_member_asks_for_no_other_type(tmp_path):
    text = "import enum\nclass E(enum.Flag):\n    A = 1\ndef check(e: E):\n"
    write(tmp_path, {"subject.py": text + "    return 1 if e is E.A else 0\n"})
    cases = report_of(tmp_path / "subject.py", "check").tables[0].cases
    assert [case.inputs for case in cases] == [{"e": "E.A"}]
