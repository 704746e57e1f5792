"""Guards, variables and event data, and the findings about a model."""

import pytest

from support.machines import FIXTURES, found, refusal, report, run, statuses, walks, write


def design(folder, *lines, options=()):
    return report(write(folder, "\n".join(["[*] --> A", *lines])), *options)


def steps_into(result, state):
    """The first test that enters the state, up to there."""
    steps = next(c["steps"] for c in result["cases"] if any(s["to"] == state for s in c["steps"]))
    return steps[: [step["to"] for step in steps].index(state) + 1]


def test_three_wrong_pins_come_before_locked():
    steps = steps_into(report(FIXTURES / "atm.mmd", "--split"), "Locked")
    assert [step["event"] for step in steps] == ["insert card", "enter", "enter", "enter"]
    assert all(step["data"]["pin"] != 1234 for step in steps[1:])
    assert [step["variables"] for step in steps] == [{"tries": n} for n in range(4)]


def test_data_chosen_early_opens_a_guard_later():
    result = report(FIXTURES / "account.puml")
    steps = steps_into(result, "Premium")
    signs = {"deposit": 1, "withdraw": -1}
    assert sum(signs[step["event"]] * step["data"]["amount"] for step in steps[:-1]) >= 10_000
    assert statuses(result)["Open --audit [balance < 0]--> Overdrawn"] == "infeasible"
    assert list(statuses(result).values()).count("covered") == 5


@pytest.mark.parametrize(
    ("guard", "data"),
    [
        ("x > 3 && x < 5", {"x": 4}),
        ("3 < x < 5", {"x": 4}),
        ("x ≧ 4 かつ x ≦ 4", {"x": 4}),
        ("ｘ　＝＝　４", {"x": 4}),
        ("x * 7 + 3 = 7003", {"x": 1000}),
        ("x / 2 == -2 and x % 2 <> 0", {"x": -3}),
        ("x + y == 10 and x - y == 4", {"x": 7, "y": 3}),
        ("urgent AND NOT paid", {"paid": False, "urgent": True}),
        ("!(a || !b)", {"a": False, "b": True}),
        ("PIN is correct", {"PIN is correct": True}),
    ],
)
def test_guards_get_the_data_that_they_need(tmp_path, guard, data):
    assert design(tmp_path, f"A --> B : go [{guard}]")["cases"][0]["steps"][0]["data"] == data


def test_a_declared_range_limits_the_data(tmp_path):
    result = design(tmp_path, "A --> A : add(n: 1..2) / sum += n", "A --> B : go [sum == 5]")
    assert sorted(step["data"].get("n", 0) for step in steps_into(result, "B")) == [0, 1, 2, 2]
    result = design(tmp_path, "A --> B : go(n: 1..9) [n > 9]")
    assert list(statuses(result).values()) == ["infeasible"]


def test_assignments_run_in_order(tmp_path):
    result = design(tmp_path, "A --> B : go / a = 2; b = a * 3; a++", "B --> C : on [a + b == 9]")
    assert result["cases"][0]["steps"][-1]["variables"] == {"a": 3, "b": 6}


def test_a_long_count(tmp_path):
    result = design(tmp_path, "A --> A : tick / n++", "A --> B : ring [n == 1500]")
    assert walks(result) == [["tick"] * 1500 + ["ring"]]


@pytest.mark.parametrize(
    ("actions", "guard"),
    [("n += 2", "n % 2 == 1"), ("n++, m++", "n > m"), ("n -= 1", "n > 0"), ("n++", "n * n < 0")],
)
def test_an_unbounded_counter_gets_a_proof(tmp_path, actions, guard):
    result = design(tmp_path, f"A --> A : tick / {actions}", f"A --> B : go [{guard}]")
    assert statuses(result)[f"A --go [{guard}]--> B"] == "infeasible"
    assert found(result).keys() >= {"unreachable", "never_fires"}


def test_a_goal_beyond_the_search_is_unknown_and_not_infeasible(tmp_path):
    result = design(tmp_path, "A --> A : tick / n++", "A --> B : go [n > 1000000000]")
    assert statuses(result)["A --go [n > 1000000000]--> B"] == "unknown"
    assert not found(result).keys() & {"unreachable", "never_fires"}


def test_a_pair_can_be_infeasible_though_each_transition_fires(tmp_path):
    lines = "A --> B : set / on = true", "A --> B : skip", "B --> C : go [on]"
    assert statuses(design(tmp_path, *lines, options=["--cover", "1-switch"])) == {
        "A --set--> B --go [on]--> C": "covered",
        "A --skip--> B --go [on]--> C": "infeasible",
    }


def test_unreachable_states_and_dead_ends(tmp_path):
    model = write(tmp_path, "[*] --> A\nA --> B : go\nC --> A : go\nA --> D : end\nD --> [*]")
    findings = [(each["kind"], each["line"]) for each in report(model)["findings"]]
    assert [each for each in findings if each[0] != "blank"] == [
        ("dead_end", 3),
        ("unreachable", 4),
    ]
    assert run(model, "--fail-on", "dead").exit_code == 1
    assert run(model, "--fail-on", "unknown").exit_code == 0


def test_overlapping_guards_come_with_an_example_and_tests_avoid_it(tmp_path):
    result = design(tmp_path, "A --> B : go [x >= 5]", "A --> C : go [x <= 5]")
    assert found(result)["overlap"][0].endswith("when x = 5")
    steps = [case["steps"][0] for case in result["cases"]]
    assert sorted((step["data"]["x"] > 5, step["data"]["x"] < 5) for step in steps) == [
        (False, True),
        (True, False),
    ]


def test_guards_that_overlap_only_on_impossible_values_are_fine(tmp_path):
    lines = "A --> A : tick [n < 2] / n++", "A --> B : go [n >= 2]", "A --> C : go [n != 2]"
    assert not found(design(tmp_path, *lines)).keys() & {"overlap", "duplicate"}


def test_two_arrows_for_one_event_make_ambiguous_steps(tmp_path):
    result = design(tmp_path, "A --> B : go", "A --> C : go")
    assert len(found(result)["duplicate"]) == 1
    assert [case["steps"][0]["ambiguous"] for case in result["cases"]] == [True, True]


def test_a_gap_between_guards(tmp_path):
    lines = ["A --> B : go [x > 5]", "A --> C : go [x < 5]"]
    assert found(design(tmp_path, *lines))["gap"][0].endswith("on go when x = 5")
    assert "gap" not in found(design(tmp_path, *lines, "A --> A : go [else]"))


def test_blank_cells():
    assert found(report(FIXTURES / "player.csv")) == {
        "blank": ["Blank cells: the model does not say what Paused does on pause"]
    }


def test_names_that_differ_only_in_case_or_width(tmp_path):
    result = design(tmp_path, "A --> Done : go", "done --> A : ＧＯ")
    assert len(found(result)["look_alike"]) == 2


def test_a_guard_that_cannot_be_computed_is_left_to_the_tester(tmp_path):
    assert "price > 1.5" in found(design(tmp_path, "A --> B : go [price > 1.5]"))["in_words"][0]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("go [n > 1.5] / n++", "cannot compute 'n > 1.5'"),
        ('go [n > 1] / n = "x"', "holds an integer or a Boolean"),
        ("go [n > LIMIT] / n++", "LIMIT has no value"),
        ("go [n / d > 1] / n++", "the divisor must be a constant"),
        ("go [n % 0 > 1]", "the divisor must be a constant"),
        ("go [n and n > 1]", "both as a number and as true or false"),
        ("go(n) [n > 1] / n++", "both data of 'go' and a variable"),
        ("go(n: 5..1) [n > 1]", "the range of n is empty"),
        ("go [n > 1", "event [guard] / action"),
    ],
)
def test_a_label_that_cannot_be_trusted_is_refused(tmp_path, label, message):
    error = refusal(write(tmp_path, f"[*] --> A\nA --> B : {label}"))
    assert "model.mmd:3: " in error
    assert message in error
