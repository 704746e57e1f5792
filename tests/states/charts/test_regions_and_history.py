"""UML's rules for concurrent regions and history, and the limits on what they flatten to."""

import pytest

from covanalyze.states.readers.model_file import read_machine
from support.machines import found, refusal, report, run, statuses, walks, write


def chart(folder, text):
    """A semicolon stands for a line break. The text starts on line 2."""
    lines = text.replace("; ", "\n")
    return write(folder, f"@startuml\n{lines}\n@enduml\n", "m.puml")


def regions(*each):
    """The composite state On, which the machine starts in."""
    return "[*] --> On; state On {; " + "; --; ".join(each) + "; }; "


def cell(path, state, event):
    return {(it.guard, it.target, *it.actions) for it in read_machine(path).cell(state, event)}


def test_regions_are_entered_and_left_in_order_and_take_an_event_together(tmp_path):
    path = chart(
        tmp_path,
        regions(
            "[*] --> A; A --> B : go / ab; A : entry / inA; B : exit / outB",
            "[*] --> X; X --> Y : go / xy; X : entry / inX; Y : exit / outY",
        )
        + "On : entry / inOn; On : exit / outOn; On --> Off : go / off; Off --> On : go",
    )
    (case,) = report(path)["cases"]
    assert [(step["to"], *step["actions"]) for step in case["steps"]] == [
        ("B + Y", "ab", "xy"),
        ("Off", "outB", "outY", "outOn", "off"),
        ("A + X", "inOn", "inA", "inX"),
    ]
    assert read_machine(path).states == ("A + X", "B + Y", "Off")


def test_every_guard_is_read_before_any_action(tmp_path):
    text = regions("[*] --> A; A --> B : go [n == 0] / n++", "[*] --> X; X --> Y : go [n == 0]")
    assert cell(chart(tmp_path, text), "A + X", "go") == {("n == 0", "B + Y", "n++")}


def test_a_combination_that_guards_rule_out_is_no_dead_code(tmp_path):
    text = regions("[*] --> A; A --> B : go [k > 0]", "[*] --> X; X --> Y : go [k > 5]")
    path = chart(tmp_path, text)
    assert statuses(report(path))["A + X --go [k <= 0 and k > 5]--> A + Y"] == "infeasible"
    assert run(path, "--fail-on", "dead").exit_code == 0
    dead = chart(tmp_path, text.replace("k > 5", "k > 5 and k < 5"))
    assert run(dead, "--fail-on", "dead").exit_code == 1


def test_a_state_in_no_combination_is_unreachable(tmp_path):
    path = chart(tmp_path, regions("[*] --> A; Lost --> A : go", "[*] --> X; X --> X : tick"))
    assert found(report(path))["unreachable"] == ["Unreachable: the machine never enters Lost"]


def test_an_unlabelled_arrow_waits_for_every_region_to_end(tmp_path):
    text = regions("[*] --> A; A --> [*] : a", "[*] --> X; X --> [*] : x") + "On --> Done"
    result = report(chart(tmp_path, text))
    assert sorted(walks(result)) == [["a", "x"], ["x", "a"]]
    assert {case["steps"][-1]["to"] for case in result["cases"]} == {"Done"}
    endless = report(chart(tmp_path, text.replace("X --> [*]", "X --> Y")))
    assert "never_ends" in [each["kind"] for each in endless["notices"]]


def test_an_arrow_out_of_one_region_overlaps_one_inside_another(tmp_path):
    text = "state Off; " + regions("[*] --> A; A --> Off : go", "[*] --> X; X --> Y : go")
    path = chart(tmp_path, text)
    assert cell(path, "A + X", "go") == {("", "Off"), ("", "A + Y")}
    assert "duplicate" in found(report(path))


def test_one_region_may_ignore_what_another_takes(tmp_path):
    path = chart(tmp_path, regions("[*] --> A; A --> A : go / ignore", "[*] --> X; X --> Y : go"))
    machine = read_machine(path)
    assert [each.arrow for each in machine.cell("A + X", "go")] == ["--go--> A + Y"]
    assert [each.arrow for each in machine.cell("A + Y", "go")] == ["--go--> (ignored)"]


def test_regions_in_mermaid_and_at_plantumls_top_level(tmp_path):
    inside = "[*] --> A\nA --> B : a\n--\n[*] --> X\nX --> Y : x\n"
    for path in (write(tmp_path, f"[*] --> On\nstate On {{\n{inside}}}"), chart(tmp_path, inside)):
        assert read_machine(path).states == ("A + X", "A + Y", "B + X", "B + Y")
        assert walks(report(path, "--initial", "B + X")) == [["x"]]


PLAYER = (
    "[*] --> Off; state On {; [*] --> Radio; Radio --> CD : mode; state CD {; [*] --> Stop; "
    "Stop --> Play : play; }; CD : entry / spin; }; On --> Off : power; Off --> On[H] : power"
)


def test_shallow_history_restarts_the_inner_state_and_deep_history_restores_it(tmp_path):
    first = {("no history", "Radio"), ("history: Radio", "Radio")}
    shallow = cell(chart(tmp_path, PLAYER), "Off", "power")
    assert shallow == {*first, ("history: CD", "Stop", "spin")}
    deep = cell(chart(tmp_path, PLAYER.replace("[H]", "[H*]")), "Off", "power")
    assert deep == {*first, ("history: Stop", "Stop", "spin"), ("history: Play", "Play", "spin")}


def test_a_history_state_has_its_own_default_and_forgets_a_finished_visit(tmp_path):
    text = (
        "[*] --> Off; state On {; [H] --> B; B --> C : next; C --> [*] : end; }; "
        "Off --> On[H] : in; On --> Off; C --> Wait : pause; Wait --> On[H] : in"
    )
    assert cell(chart(tmp_path, text), "Off", "in") == {("no history", "B")}
    assert cell(chart(tmp_path, text), "Wait", "in") == {("history: C", "C")}


def test_tests_with_history_show_no_variable_and_can_be_read_back(tmp_path):
    path = chart(tmp_path, PLAYER.replace("[H]", "[H*]"))
    result = report(path)
    assert set(statuses(result).values()) == {"covered"}
    assert set(found(result)) == {"blank"}
    assert not any(step["variables"] for case in result["cases"] for step in case["steps"])
    assert "At the start" not in run(path).stdout
    assert run(path, "-o", tmp_path / "cases.csv").exit_code == 0
    again = report(path, "--cases", tmp_path / "cases.csv")
    assert all(case["existing"] for case in again["cases"])


@pytest.mark.parametrize("mark", ["On[H]", "h"])
def test_history_in_mermaid_is_read_with_a_notice(tmp_path, mark):
    declared = "state h <<history>>" * (mark == "h")
    text = f"[*] --> On\nstate On {{\n{declared}\n[*] --> A\nA --> B : go\n}}\n"
    path = write(tmp_path, text + f"On --> Off : out\nOff --> {mark} : in")
    assert cell(path, "Off", "in") == {("history: A", "A"), ("history: B", "B")}
    assert "mermaid_history" in [each.kind for each in read_machine(path).notices]


def toggles(count, label):
    return regions(
        *(
            f"[*] --> A{n}; A{n} --> B{n} : {label(n)}; B{n} --> A{n} : {label(n)}"
            for n in range(count)
        )
    )


CHOICES = "; ".join(
    f"state c{n} <<choice>>; c{n} --> c{n + 1} : [g{n}]; c{n} --> c{n + 1} : [else]"
    for n in range(30)
)
WIDE = "; ".join(f"I{n} --> I{n + 1} : next" for n in range(400))


def outer_arrows(count):
    return regions(f"[*] --> I0; {WIDE}") + "; ".join(f"On --> Z : e{n}" for n in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (regions("[*] --> A", "[*] --> X; X --> A"), ":7: an arrow between concurrent regions"),
        (regions("[*] --> A", "X --> Y"), ":5: this concurrent region has no initial state"),
        (toggles(14, "e{}".format), "16,384 combinations of states, more than the limit of 10,000"),
        (toggles(13, "e{}".format), "more transitions than the limit of 100,000"),
        (toggles(10, "e [g{}]".format), "more transitions than the limit of 100,000"),
        (f"[*] --> A; A --> c0 : go; {CHOICES}", "more transitions than the limit of 100,000"),
        (outer_arrows(300), "more transitions than the limit of 100,000"),
        (outer_arrows(150), "the limits are 50,000 goals"),
        ("[*] --> A; " + "A --> B : go; " * 100_001, "more transitions than the limit of 100,000"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_chart_is_refused_before_any_transition_is_made(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("covanalyze.states.charts.flatten._Flattener.steps", lambda self: [])
    assert message in refusal(chart(tmp_path, text))
