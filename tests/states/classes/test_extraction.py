"""Machines extracted from classes. CPython and the JVM judge the tests written for them."""

import copy
import functools
import random
import re
import sys

import pytest

from covanalyze.render.states.report import as_json, render
from covanalyze.states.entry import StatesRequest, design_file
from support.junit import needs_junit, run_junit
from support.machines import FIXTURES, ROUNDS, found, refusal, report, run, size, statuses, write

CLASSES = FIXTURES / "classes"
EVERY_CELL = "--cover", "all-transitions"


@functools.cache
def generated(path):
    name = "junit" if path.suffix == ".java" else "pytest"
    result = run(path, *EVERY_CELL, "--format", name)
    assert result.exit_code == 0, result.output
    return result.stdout


def passes(tests, module, source, monkeypatch):
    """Whether the generated tests pass on this text of the module."""
    loaded = type(sys)(module)
    monkeypatch.setitem(sys.modules, module, loaded)
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec(source, vars(loaded))
    exec(tests, scope := {})
    functions = [test for name, test in scope.items() if name.startswith("test_")]
    assert functions
    try:
        for test in functions:
            test()
    except (Exception, pytest.fail.Exception):
        return False
    return True


@pytest.fixture
def short_search(monkeypatch):
    """For classes in which no search could succeed."""
    monkeypatch.setattr("covanalyze.states.classes.extraction._DEEP_LOOKS", 0)
    monkeypatch.setattr("covanalyze.states.classes.extraction._FULL_LOOK", 0)
    monkeypatch.setattr("covanalyze.states.classes.extraction._FIRST_LOOK", 2000)
    monkeypatch.setattr("covanalyze.states.classes.exploration._SOLVING_BUDGET", 2000)


def arrows(result):
    steps = (step for case in result["cases"] for step in case["steps"])
    return {(step["from"], step["event"], step["to"]) for step in steps if step["kind"] == "valid"}


@pytest.mark.parametrize("name", ["order.py", "Order.java"])
def test_an_enum_state_with_guards_on_arguments_and_fields(name):
    result = report(CLASSES / name)
    assert (result["class"], result["field"], result["initial"]) == ("Order", "status", "DRAFT")
    assert arrows(result) == {
        ("DRAFT", "add", "DRAFT"),
        ("DRAFT", "place", "PLACED"),
        ("DRAFT", "place", "REVIEW"),
        ("REVIEW", "approve", "PLACED"),
        ("PLACED", "pay", "PAID"),
        ("PAID", "ship", "SHIPPED"),
        *((state, "cancel", "CANCELLED") for state in ("DRAFT", "REVIEW", "PLACED")),
    }
    assert list(statuses(result).values()) == ["covered"] * 9
    assert (size(result), result["minimum"]["proved"]) == ((12, 4), True)


@pytest.mark.parametrize("name", ["safe.py", "Safe.java"])
def test_a_string_state_with_a_count_and_dead_code(name):
    result = report(CLASSES / name, "--split")
    steps = next(case["steps"] for case in result["cases"] if case["steps"][-1]["to"] == "blocked")
    assert [(step["kind"], bool(step["raises"])) for step in steps] == [
        ("refused", True),
        ("refused", True),
        ("valid", True),
    ]
    open_goals = {label: it for label, it in statuses(result).items() if it != "covered"}
    assert list(open_goals.values()) == ["infeasible"] * 3
    assert all(label.endswith("tries < 0]--> corrupt") for label in open_goals)
    assert found(result)["unreachable"] == ["Unreachable: the machine never enters corrupt"]


PYTHON_FAULTS = {
    "order.py": [
        ("self.status = Status.SHIPPED", "self.status = Status.PAID"),
        ("self._require(Status.PAID)", "pass"),
        ("self.total > 100_000", "False"),
        ("in (Status.PAID, Status.SHIPPED)", "is Status.SHIPPED"),
        ("            return\n", "            raise OrderError\n"),
        ("if amount < self.total", "if False"),
    ],
    "safe.py": [
        ("MAX_TRIES = 3", "MAX_TRIES = 4"),
        ("MAX_TRIES = 3", "MAX_TRIES = 2"),
        (" or not self._alarm.silenced()", ""),
        ('if self._state == "open":', "if True:"),
    ],
    "document.py": [
        ("State.PUBLISHED: {State.ARCHIVED}", "State.PUBLISHED: set()"),
        ("State.DRAFT: {State.REVIEW}", "State.DRAFT: {State.REVIEW, State.ARCHIVED}"),
        (">= 2", ">= 1"),
        ("if not self.title.strip()", "if False"),
    ],
    "player.py": [('@requires("再生")', '@requires("再生", "停止")')],
    "checkout.py": [("except TimeoutError", "except KeyError"), ("attempts > 1", "attempts > 2")],
}


@pytest.mark.parametrize("name", PYTHON_FAULTS)
def test_pytest_passes_on_the_class_and_fails_once_a_transition_is_broken(name, monkeypatch):
    path = CLASSES / name
    source, tests = path.read_text("utf-8"), generated(path)
    assert passes(tests, path.stem, source, monkeypatch), tests
    for right, wrong in PYTHON_FAULTS[name]:
        assert source.count(right) == 1
        assert not passes(tests, path.stem, source.replace(right, wrong), monkeypatch), wrong


JAVA_FAULTS = {
    "Order.java": [
        ("status = Status.SHIPPED;", "status = Status.PAID;"),
        ("require(Status.PAID);", ""),
        ("case PAID, SHIPPED ->", "case SHIPPED ->"),
    ],
    "Safe.java": [("MAX_TRIES = 3", "MAX_TRIES = 4"), (" || !alarm.silenced()", "")],
    "Gate.java": [
        ("state = State.BROKEN;", "state = State.SHUT;"),
        ('getSetting("mode") != null', "hashCode() == 0"),
    ],
    "Ticket.java": [("Set.of(State.CLOSED, State.OPEN)", "Set.of(State.CLOSED)")],
}


@needs_junit
def test_junit_passes_on_the_class_and_fails_once_a_transition_is_broken(tmp_path):
    """Each version of each class gets a package of its own, so that one JVM runs them all."""
    files, broken = {}, []
    for name, faults in JAVA_FAULTS.items():
        source, tests = (CLASSES / name).read_text("utf-8"), generated(CLASSES / name)
        for number, (right, wrong) in enumerate([("", ""), *faults]):
            assert not right or source.count(right) == 1
            package = f"{name[:-5].lower()}{number}"
            broken += [package] * bool(right)
            for file, text in ((name, source.replace(right, wrong)), (f"T{name}", tests)):
                body = text.replace("package shop;", "")
                files[f"{package}/{file}"] = f"package {package};\n{body}"
    results = run_junit(files, [], tmp_path)
    failed = {line.split("class:")[1].split(".")[0] for line in results["failed"]}
    assert (failed, results["disabled"]) == (set(broken), [])
    assert len(results["passed"]) >= len(JAVA_FAULTS)


def test_junit_saves_a_static_field_or_a_property_once():
    for test in generated(CLASSES / "Gate.java").split("@Test")[1:]:
        assert not re.search(r"saved[A-Za-z]+\d", test)
    assert "savedLockdown = " in generated(CLASSES / "Gate.java")


def test_junit_goes_into_package_folders(tmp_path):
    source = 'package a.b; class Lamp { String state = "off"; void on() { state = "on"; } }'
    path = write(tmp_path, source, "Lamp.java")
    assert run(path, "--format", "junit", "-o", tmp_path / "out").exit_code == 0
    assert "lamp.on();" in (tmp_path / "out/a/b/LampStatesTest.java").read_text("utf-8")
    assert "needs a class written in Python" in refusal(path, "--format", "pytest")
    assert "needs a class written in Java" in refusal(FIXTURES / "atm.mmd", "--format", "junit")


LAMP = """
class Lamp:
    def __init__(self, state: str = "off"):
        self.state = state
        self.colour = "red"

    def on(self):
        if self.state == "off":
            self.state = "on"

    def off(self):
        if self.state != "on":
            raise RuntimeError
        self.state = "off"
"""
ABSTRACT = """
    @abc.abstractmethod
    def watts(self): ...

class Torch(Lamp):
    def watts(self): return 1
"""


def lamp(folder, more=""):
    return write(folder, LAMP + more, "lamp.py")


def test_the_code_is_never_run(tmp_path):
    trap = tmp_path / "ran"
    assert arrows(report(lamp(tmp_path, f"\nopen({str(trap)!r}, 'w')\n")))
    assert not trap.exists()


def test_queries_private_methods_and_setters_are_no_events(tmp_path):
    more = """
    def is_on(self): return self.state == "on"
    def _smash(self): self.state = "broken"
    def set_state(self, state: str): self.state = state
"""
    result = report(lamp(tmp_path, more), *EVERY_CELL)
    assert list(statuses(result)) == [
        "off --off--> (refused) / RuntimeError",
        "off --on--> on",
        "on --off--> off",
        "on --on--> (ignored)",
    ]
    assert "set_state" in found(result)["setter"][0]
    chosen = report(lamp(tmp_path, more), "--function", "on", "--function", "Lamp._smash")
    assert {event for _, event, _ in arrows(chosen)} == {"on", "_smash"}


def test_choosing_the_field_and_the_initial_state(tmp_path):
    path = lamp(tmp_path, '    def paint(self): self.colour = "blue"\n')
    assert ("red", "paint", "blue") in arrows(report(path, "--field", "colour"))
    result = report(path, "--initial", "on")
    assert (result["initial"], result["cases"][0]["start"]) == ("on", 'Lamp(state="on")')


def test_a_guard_on_a_constructor_s_argument_gets_another_object(tmp_path):
    source = """
class Loan:
    def __init__(self, amount: int):
        self.amount = amount
        self.status = "new"

    def decide(self):
        if self.status == "new":
            self.status = "review" if self.amount * 3 == 6033 else "granted"
"""
    result = report(write(tmp_path, source, "loan.py"))
    assert {case["steps"][0]["to"]: case["start"] for case in result["cases"]} == {
        "granted": "Loan(amount=1)",
        "review": "Loan(amount=2011)",
    }


def test_a_state_that_starts_as_a_class_attribute(tmp_path):
    source = "class Fuse:\n    state = 'whole'\n    def blow(self): self.state = 'blown'"
    assert ("whole", "blow", "blown") in arrows(report(write(tmp_path, source, "fuse.py")))


@pytest.mark.parametrize(
    "far",
    [
        "self.flag = True",
        "self.alias[0] = 1",
        "self.helper.arm(self)",
        "self.later = self._arm",
    ],
)
def test_a_transition_beyond_the_search_is_never_called_impossible(tmp_path, short_search, far):
    source = f"""
class Helper:
    def arm(self, box): box.cells[0] = 1

class Box:
    def __init__(self):
        self.state, self.n, self.later, self.helper = "shut", 0, None, Helper()
        self.cells = self.alias = [0]
    def _arm(self): self.flag = True
    def tick(self):
        self.n += 1
        if self.n > 10**6: {far}
    def poke(self):
        if self.later: self.later()
        if getattr(self, "flag", False) or self.cells[0]: self.state = "open"
"""
    goals = statuses(report(write(tmp_path, source, "box.py")))
    assert [it for label, it in goals.items() if re.match("shut.*> open", label)] == ["unknown"]


def test_a_method_that_only_looks_like_a_query_spoils_the_proof(tmp_path, short_search):
    source = """class Timer {
        enum State { IDLE, SET, RUNG }
        State state = State.IDLE;
        int n;
        Runnable bell = () -> { if (n > 1000000) state = State.RUNG; };
        void tick() { state = State.SET; n++; }
        void poll() { bell.run(); }
    }"""
    findings = found(report(write(tmp_path, source, "Timer.java")))
    assert "unreachable" not in findings
    assert "poll" in findings["computed"][0]


def test_an_argument_that_must_follow_a_count(tmp_path):
    source = """
class Quiz:
    def __init__(self):
        self.state, self.n = "asking", 0

    def answer(self, guess: int):
        if self.state == "asking" and guess == self.n:
            self.state = "right"
        self.n += self.state == "asking"

    def reward(self):
        if self.state == "right" and self.n >= 5:
            self.state = "consoled"
"""
    assert ("right", "reward", "consoled") in arrows(report(write(tmp_path, source, "quiz.py")))


@pytest.mark.parametrize(
    "method",
    [
        "def odd(self):\n        if eval('1'):\n            self.state = 'odd'",
        "def odd(self):\n        eval('meddle')(self)",
        "def odd(self):\n        setattr(self, eval('name'), 'odd')",
    ],
)
def test_what_cannot_be_evaluated_is_unknown(tmp_path, method):
    result = report(lamp(tmp_path, f"    {method}\n"))
    assert "infeasible" not in statuses(result).values()
    assert "unreachable" not in found(result)
    odd = [goal for goal in result["goals"] if "--odd" in goal["label"]]
    assert odd and all(goal["status"] == "unknown" for goal in odd)
    assert "eval" in odd[0]["reason"]


def test_a_call_into_another_package_is_a_guard_with_a_stub(tmp_path):
    method = "def odd(self):\n        if mystery.check(self):\n            self.state = 'odd'"
    result = report(lamp(tmp_path, f"    {method}\n\nimport mystery\n"))
    assert statuses(result)["off --odd [mystery.check(self)]--> odd"] == "covered"
    assert "infeasible" not in statuses(result).values()


@pytest.mark.parametrize("body", ["self.spin()", "while True: pass"])
def test_a_call_that_never_ends_spoils_no_other(tmp_path, short_search, body):
    goals = statuses(report(lamp(tmp_path, f"    def spin(self):\n        {body}\n")))
    assert goals["off --on--> on"] == goals["on --off--> off"] == "covered"


def test_existing_cases_of_a_class(tmp_path):
    text = "Test,Event,Data\n1,add,price=200000\n,place,\n,approve,\n,pay(5),\n,pay,"
    result = report(CLASSES / "order.py", "--cases", write(tmp_path, text, "c.csv"))
    steps = result["cases"][0]["steps"]
    assert [step["to"] for step in steps] == ["DRAFT", "REVIEW", "PLACED", "PLACED", "PAID"]
    assert result["existing"]["0-switch"] == {"covered": 4, "total": 9}


def test_a_class_s_report_read_back_misses_nothing(tmp_path):
    saved = tmp_path / "report.csv"
    run(CLASSES / "safe.py", *EVERY_CELL, "-o", saved)
    assert size(report(CLASSES / "safe.py", *EVERY_CELL, "--cases", saved)) == (0, 0)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("def f(): pass", "", "no class with a state field found"),
        (LAMP + "    def broken(self:\n", "", "lamp.py:15: syntax error"),
        (LAMP + LAMP.replace("Lamp", "Fan"), "", "--field: Lamp.state, Fan.state"),
        (LAMP, "--field stat", "did you mean 'state'"),
        (LAMP, "--field colour", "no method changes Lamp.colour"),
        (LAMP, "--function of", "did you mean 'off'"),
        (LAMP, "--cover action", "has no actions"),
        (LAMP.replace("= state", "= mystery.first()"), "", "cannot work out state in a new Lamp"),
        (LAMP + "    def go(self): self.state += 'x'", "--function go", "more than 100 values"),
        (
            "import abc" + LAMP.replace("Lamp", "Lamp(abc.ABC)") + ABSTRACT,
            "--field Lamp.state",
            "Lamp is abstract",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_a_class_that_gives_no_machine(tmp_path, source, options, message):
    assert message in refusal(write(tmp_path, source, "lamp.py"), *options.split())


@pytest.mark.parametrize("name", ["safe.py", "Safe.java"])
def test_a_damaged_class_gives_a_report_or_a_message(tmp_path, short_search, name):
    rng, lines = random.Random(name), (CLASSES / name).read_text("utf-8").split("\n")
    for _ in range(ROUNDS * 5):
        damaged = [*lines]
        for at in rng.sample(range(len(lines)), 2):
            damaged[at] = rng.choice(["", rng.choice(lines)])
        result = run(write(tmp_path, "\n".join(damaged), name))
        assert name in result.stderr if result.exit_code else result.stdout.startswith("# ")


GUARDS = [
    *("True", "True", "self.n < 2", "self.n >= 2", "self.n == 3", "self.n % 2 == 1", "self.n < 0"),
    *("self.on", "not self.on", "d > 1", "d == self.n", "len(self.log) > 1", "self.n > self.m"),
]
ACTIONS = [
    *("pass", "self.n += 1", "self.n += 1", "self.n = 0", "self.n -= 1", "self.m += 2"),
    *("self.on = not self.on", "self.n = d", "self.log.append(d)", "self.n += 1; raise KeyError"),
]


def random_class(rng):
    lines = ["class M:", "    def __init__(self):"]
    lines += [
        f"        self.{it}" for it in ("state = 'A'", "n = 0", "m = 0", "on = False", "log = []")
    ]
    for event in "xy":
        lines.append(f"    def {event}(self, d: int):")
        for source in rng.choices("AABC", k=3):
            lines.append(f"        if self.state == {source!r} and {rng.choice(GUARDS)}:")
            lines.append(f"            self.state = {rng.choice('ABCD')!r}; {rng.choice(ACTIONS)}")
            lines.append("            return")
        lines.append(f"        {rng.choice(['pass', 'raise ValueError'])}")
    return "\n".join(lines)


def really_taken(source, depth):
    """The changes of state, and the pairs of them in a row, in every short run of the class."""
    exec(source, scope := {})
    level, taken = {None: (scope["M"](), None)}, set()
    for _ in range(depth):
        following = {}
        for before, last in level.values():
            for event, datum in ((event, datum) for event in "xy" for datum in range(-1, 4)):
                after = copy.deepcopy(before)
                try:
                    getattr(after, event)(datum)
                    error = ""
                except (KeyError, ValueError) as raised:
                    error = type(raised).__name__
                step = (before.state, event, after.state, error)
                step = step if after.state != before.state else None
                taken |= {(step,), (last, step)}
                after.log = [0] * min(len(after.log), 2)
                following[repr(vars(after)), step] = after, step
        level = following
    return {steps for steps in taken if None not in steps}


def steps_in(label):
    """`A --x [guard]--> B / KeyError --y--> C` as `really_taken` has it."""
    state, *rest = label.split(" --")
    steps = []
    for text in rest:
        target, _, error = text.rpartition("--> ")[2].partition(" / ")
        steps.append((state, text[0], target, error))
        state = target
    return tuple(steps)


@pytest.mark.parametrize("switches", [0, 1])
def test_random_classes_against_cpython(tmp_path, monkeypatch, switches):
    rng, tally = random.Random(switches), {"covered": 0, "infeasible": 0, "unknown": 0}
    for _ in range(ROUNDS * 3):
        source = random_class(rng)
        real = {steps for steps in really_taken(source, 4) if len(steps) == switches + 1}
        if not real:
            continue
        design = design_file(
            write(tmp_path, source, "m.py"), StatesRequest(cover=f"{switches}-switch")
        )
        verdicts = {steps_in(label): it for label, it in statuses(as_json(design, "en")).items()}
        assert {steps: verdicts.get(steps) for steps in real} == dict.fromkeys(real, "covered"), (
            source
        )
        assert passes(render(design, "pytest"), "m", source, monkeypatch), source
        for status in verdicts.values():
            tally[status] += 1
    assert tally["covered"] > 2 * tally["unknown"]


DOOR = """LOCKDOWN = "never"


def lock_down(when: str) -> None:
    global LOCKDOWN
    LOCKDOWN = when


class Door:
    armed = False

    def __init__(self):
        self.state = "closed"

    def open(self):
        self.state = "alarm" if {test} else "open"


def arm(on: bool) -> None:
    Door.armed = on
"""


@pytest.mark.parametrize("test", ['LOCKDOWN == "now"', "Door.armed"])
def test_a_sequence_sets_a_global_and_puts_it_back(tmp_path, monkeypatch, test):
    source = DOOR.format(test=test)
    path = tmp_path / "door.py"
    path.write_text(source, "utf-8")
    tests = generated(path)
    assert '== "alarm"' in tests
    assert passes(tests, "door", source, monkeypatch)
    assert (sys.modules["door"].LOCKDOWN, sys.modules["door"].Door.armed) == ("never", False)
    assert not passes(tests, "door", DOOR.format(test="False"), monkeypatch)
