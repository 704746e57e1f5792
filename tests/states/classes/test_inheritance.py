"""A class's machine has the methods that it inherits. CPython and the JVM judge its tests."""

import subprocess
import sys

import pytest

from support.junit import needs_junit, run_junit
from support.machines import refusal, report, run, write

EVERY_CELL = "--cover", "all-transitions"
BASE = """
import abc
import enum

class State(enum.Enum):
    NEW = 1
    OPEN = 2
    HELD = 3
    DONE = 4

class Refused(Exception):
    pass

class Holding:
    def hold(self):
        if self.state is State.OPEN:
            self.state = State.HELD

class Job(abc.ABC):
    def __init__(self):
        self.state = State.NEW

    @abc.abstractmethod
    def least(self): ...

    def start(self, size: int):
        if self.state is not State.NEW or size < self.least():
            raise Refused
        self.state = State.OPEN

    def finish(self):
        self.state = State.DONE
"""
TASK = """
class Task(Holding, Job):
    def least(self):
        return 7

    def finish(self):
        if self.state is State.HELD:
            super().finish()
"""
ARROWS = {("NEW", "start", "OPEN"), ("OPEN", "hold", "HELD"), ("HELD", "finish", "DONE")}
JAVA = {
    "base/State.java": "package base; public enum State { NEW, OPEN, HELD, DONE }",
    "base/Holding.java": """package base;
        public interface Holding {
            State getState();
            boolean isOpen();
            default void hold() { if (isOpen()) { ((Job) this).move(State.HELD); } }
        }""",
    "base/Job.java": """package base;
        public abstract class Job {
            private State state = State.NEW;
            protected abstract int least();
            protected void move(State next) { state = next; }
            protected void reset() { state = State.NEW; }
            void vanish() { state = State.DONE; }
            public State getState() { return state; }
            public boolean isOpen() { return state == State.OPEN; }
            public void start(int size) {
                if (state != State.NEW || size < least()) throw new IllegalStateException();
                state = State.OPEN;
            }
            public void finish() { state = State.DONE; }
        }""",
    "app/Task.java": """package app;
        import base.*;
        public class Task extends Job implements Holding {
            @Override protected int least() { return 7; }
            @Override public void finish() { if (getState() == State.HELD) super.finish(); }
        }""",
}
LAMP = """
class Lamp:
    def __init__(self): self.state = "off"
    def on(self): self.state = "on"
"""


def arrows(result):
    steps = (step for case in result["cases"] for step in case["steps"])
    return {(it["from"], it["event"], it["to"]) for it in steps if it["from"] != it["to"]}


def notices(result):
    return {each["kind"]: each["message"] for each in result["notices"]}


@pytest.mark.parametrize("apart", [False, True], ids=["one file", "two files"])
def test_python_inherits_from_bases_and_mixins(tmp_path, apart):
    def save(base):
        write(tmp_path, base, "jobs.py")
        head = "from jobs import Holding, Job, State\n" if apart else base
        return write(tmp_path, head + TASK, "task.py")

    def passes():
        command = [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "test_it.py",
        ]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode

    result = report(save(BASE), *EVERY_CELL)
    assert arrows(result) == ARROWS
    assert {goal["status"] for goal in result["goals"]} == {"covered"}
    assert notices(result) == {"inherited": "These events are inherited: Holding.hold, Job.start."}
    lines = [goal["line"] for goal in result["goals"] if "start" in goal["label"]]
    assert all(line is None for line in lines) == apart
    assert run(tmp_path / "task.py", *EVERY_CELL, "-o", tmp_path / "test_it.py").exit_code == 0
    assert passes() == 0
    save(BASE.replace("self.state = State.HELD", "pass"))
    assert passes() == 1


@needs_junit
def test_java_inherits_from_superclasses_and_interfaces(tmp_path):
    for name, text in JAVA.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write(tmp_path, text, name)
    task = tmp_path / "app/Task.java"
    assert arrows(report(task, *EVERY_CELL)) == ARROWS
    chosen = report(task, "--function", "start", "--function", "Task.reset")
    assert arrows(chosen) == {("NEW", "start", "OPEN"), ("OPEN", "reset", "NEW")}
    tests = {"app/TaskStatesTest.java": run(task, *EVERY_CELL, "--format", "junit").stdout}
    results = run_junit(tests, [tmp_path / name for name in JAVA], tmp_path)
    assert results["passed"]
    assert (results["failed"], results["disabled"]) == ([], [])


@pytest.mark.parametrize(
    ("name", "base", "text"),
    [
        ("lamp.py", ("base.py", LAMP), "from base import Lamp\nclass Torch(Lamp): pass"),
        (
            "Torch.java",
            ("Lamp.java", 'class Lamp { String state = "off"; void on() { state = "on"; } }'),
            "class Torch extends Lamp {}",
        ),
    ],
)
def test_a_class_that_only_inherits(tmp_path, name, base, text):
    write(tmp_path, base[1], base[0])
    path = write(tmp_path, text, name)
    assert arrows(report(path)) == {("off", "on", "on")}
    written = run(path, "--format", "junit" if name.endswith("java") else "pytest").stdout
    assert "Torch()" in written
    assert "torch.on()" in written


def test_of_a_base_and_its_subclass_the_one_that_adds_transitions_is_read(tmp_path):
    dimmer = 'class Dimmer(Lamp):\n    def dim(self): self.state = "dim"\n'
    path = write(tmp_path, LAMP + dimmer + "class Red(Lamp): pass", "lamp.py")
    result = report(path)
    assert {event for _, event, _ in arrows(result)} == {"on", "dim"}
    assert "Lamp.state, Red.state" in notices(result)["other_classes"]
    assert arrows(report(path, "--field", "Lamp.state")) == {("off", "on", "on")}
    twins = write(tmp_path, LAMP + dimmer + dimmer.replace("Dimmer", "Fader"), "twins.py")
    assert "--field: Lamp.state, Dimmer.state, Fader.state" in refusal(twins)


def test_a_base_that_cannot_be_read(tmp_path):
    write(tmp_path, LAMP + "    def off(self): self.state = = 1\n", "base.py")
    path = write(tmp_path, "from base import Lamp\nclass Torch(Lamp): pass", "torch.py")
    assert "base.py:5: syntax error in Lamp.off" in refusal(path)
