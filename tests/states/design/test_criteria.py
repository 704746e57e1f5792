"""What each criterion asks for, and the options that shape a suite."""

import pytest

from support.machines import FIXTURES, found, refusal, report, run, size, statuses, walks, write

PLAYER = FIXTURES / "player.csv"


@pytest.mark.parametrize(
    ("criterion", "goals", "steps"),
    [
        ("state", 3, 3),
        ("event", 3, 3),
        ("action", 4, 4),
        ("c0", 4, 4),
        ("0-switch", 5, 7),
        ("1-switch", 8, 11),
        ("all-transitions", 9, 11),
        ("C1", 9, 11),
    ],
)
def test_the_player_under_each_criterion(criterion, goals, steps):
    result = report(PLAYER, "--cover", criterion)
    assert list(statuses(result).values()) == ["covered"] * goals
    assert size(result)[0] == steps
    assert result["minimum"] == {"proved": True, "lower_bound": steps}


def test_the_default_is_0_switch():
    assert report(PLAYER) == report(PLAYER, "--cover", "0-switch")


def test_a_state_counts_once_it_is_entered(tmp_path):
    cycle = write(tmp_path, "[*] --> A\nA --> B : go\nB --> A : back")
    assert walks(report(cycle, "--cover", "state")) == [["go", "back"]]


@pytest.mark.parametrize("way_back", ["", "B --> A : back [1 > 2]", "C --> A : back"])
def test_an_initial_state_that_nothing_enters_counts_from_the_start(tmp_path, way_back):
    result = report(write(tmp_path, f"[*] --> A\nA --> B : go\n{way_back}"), "--cover", "state")
    assert walks(result) == [["go"]]
    assert statuses(result)["A"] == "covered"


def test_a_machine_without_transitions_gets_a_test_without_steps(tmp_path):
    assert walks(report(write(tmp_path, "[*] --> A"), "--cover", "state")) == [[]]


def test_all_transitions_expects_no_change_in_the_other_cells():
    steps = report(PLAYER, "--cover", "all-transitions")["cases"][0]["steps"]
    assert {(s["from"], s["event"], s["to"], s["kind"]) for s in steps if s["kind"] != "valid"} == {
        ("Stopped", "pause", "Stopped", "refused"),
        ("Stopped", "stop", "Stopped", "ignored"),
        ("Playing", "play", "Playing", "ignored"),
        ("Paused", "pause", "Paused", "unspecified"),
    }


def test_an_arrow_without_a_label_is_no_event_to_send_elsewhere(tmp_path):
    result = report(write(tmp_path, "[*] --> A\nA --> B\nB --> A"), "--cover", "all-transitions")
    assert walks(result) == [["(→ B)", "(→ A)"]]
    assert not result["findings"]


def test_ignore_as_a_valid_self_transition():
    assert len(report(PLAYER, "--ignore-as-valid")["goals"]) == 7
    goals = statuses(report(PLAYER, "--ignore-as-valid", "--cover", "1-switch"))
    assert "Stopped --stop--> Stopped --play--> Playing" in goals
    assert len(goals) == 17


def test_a_transition_on_no_run_that_long_is_pointed_out(tmp_path):
    model = write(tmp_path, "[*] --> A\nA --> B : go\nB --> C : on\nA --> C : skip")
    (message,) = found(report(model, "--cover", "1-switch"))["left_out"]
    assert "A --skip--> C" in message


def test_fewer_steps_come_before_fewer_tests(tmp_path):
    model = write(tmp_path, "[*] --> A\nA --> B : x\nA --> B : y\nA --> B : z\nB --> A : back")
    assert size(report(model)) == (4, 2)


def test_max_steps_leaves_a_far_goal_unknown_and_says_why():
    result = report(PLAYER, "--max-steps", 2)
    assert max(map(len, walks(result))) == 2
    far = [goal for goal in result["goals"] if goal["status"] != "covered"]
    assert [goal["status"] for goal in far] == ["unknown", "unknown"]
    assert "takes 3 steps" in far[0]["reason"]
    assert run(PLAYER, "--max-steps", 2, "--fail-on", "unknown").exit_code == 1
    assert run(PLAYER, "--max-steps", 3, "--fail-on", "dead,unknown").exit_code == 0


def test_split_gives_each_goal_its_shortest_test():
    assert walks(report(PLAYER, "--split")) == [
        ["play"],
        ["play", "pause"],
        ["play", "stop"],
        ["play", "pause", "play"],
        ["play", "pause", "stop"],
    ]


def test_another_initial_state():
    assert report(PLAYER, "--initial", "paused")["cases"][0]["steps"][0]["from"] == "Paused"


def test_routes_between_two_states():
    result = report(PLAYER, "--from", "Playing", "--to", "Stopped")
    assert list(statuses(result)) == [
        "Playing --stop--> Stopped",
        "Playing --pause--> Paused --stop--> Stopped",
    ]
    assert walks(result) == [["play", "stop"], ["play", "pause", "stop"]]
    assert not result["truncated"]
    assert report(PLAYER, "--from", "Playing", "--to", "Stopped", "--max-paths", 1)["truncated"]


def test_routes_from_a_state_to_itself_are_its_cycles():
    assert len(report(PLAYER, "--from", "Playing", "--to", "Playing")["goals"]) == 3


def test_no_route():
    arguments = FIXTURES / "atm.mmd", "--from", "Locked", "--to", "Idle"
    assert report(*arguments)["goals"] == []
    assert "There is no route from Locked to Idle." in run(*arguments).stdout


def test_a_route_that_needs_a_loop_is_not_reported_as_out_of_reach():
    result = report(FIXTURES / "atm.mmd", "--from", "Menu", "--to", "Locked")
    assert list(statuses(result).values()) == ["infeasible", "covered"]
    assert walks(result)[0][2:] == ["cancel", "insert card", "enter", "enter", "enter"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cover n-switch", "such as 1-switch"),
        ("--cover 40-switch", "asks for too much"),
        ("--from Playing", "--from needs --to"),
        ("--to Playng", "did you mean 'Playing'"),
        ("--to Playing --cover state", "leave out --cover"),
        ("--initial Nowhere", "--initial: the model has no state 'Nowhere'"),
        ("--fail-on everything", "dead"),
        ("--max-steps 0", "--max-steps"),
    ],
)
def test_bad_options(options, message):
    assert message in refusal(PLAYER, *options.split())
