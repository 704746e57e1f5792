"""`--cases`: measuring the user's own sequences, and adding what they miss."""

import pytest

from support.machines import FIXTURES, refusal, report, run, size, statuses, walks, write

PLAYER = FIXTURES / "player.csv"
ATM = FIXTURES / "atm.mmd"


def scores(result):
    return {name: (each["covered"], each["total"]) for name, each in result["existing"].items()}


def test_every_event_used_but_the_initial_state_never_entered(tmp_path):
    table = "State,a,b,c\nS1,S2,,\nS2,,S3,S1\nS3,S1,,S2"
    arguments = write(tmp_path, table, "m.csv"), "--cases", write(tmp_path, "a,b,c", "cases.csv")
    result = report(*arguments)
    assert scores(result) == {"event": (3, 3), "state": (2, 3), "0-switch": (3, 5)}
    assert "events 3/3, states 2/3, transitions 3/5" in run(*arguments).stdout
    assert set(statuses(result).values()) == {"covered"}
    assert size(result) == (5, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "play,pause,play\nplay,stop"),
        ("c.csv", "T1,play,pause,play\nT2,play,stop"),
        ("c.csv", "Regression\n\nID;Events\n1;play → pause → play\n2;PLAY -> Stop"),
        ("c.csv", 'テスト,イベント列\n一,"play、pause、play"\n二,play stop'),
        ("c.tsv", "Case\tStep\tEvent\nA\t1\tplay\n\t2\tpause\n\t3\tplay\nB\t1\tplay\n\t2\tstop"),
        ("c.csv", "Step,Event\n1,play\n2,pause\n3,play\n1,play\n2,stop"),
        ("c.md", "| Test | Events |\n|-|-|\n| 1 | play, pause, play |\n| 2 | play, stop |"),
    ],
)
def test_the_ways_to_write_two_tests(tmp_path, name, text):
    result = report(PLAYER, "--cases", write(tmp_path, text, name))
    assert walks(result) == [["play", "pause", "play"], ["play", "stop"], ["play", "pause", "stop"]]
    assert [case["existing"] is None for case in result["cases"]] == [False, False, True]


@pytest.mark.parametrize(("suffix", "lang"), [(".csv", "ja"), (".xlsx", "en"), (".md", "ja")])
@pytest.mark.parametrize("model", [PLAYER, ATM, FIXTURES / "vending.ja.csv"], ids=lambda p: p.name)
def test_a_report_read_back_misses_nothing(tmp_path, model, suffix, lang):
    options, saved = ("--cover", "all-transitions"), tmp_path / f"report{suffix}"
    assert run(model, *options, "--lang", lang, "-o", saved).exit_code == 0
    again = report(model, *options, "--cases", saved)
    assert size(again) == (0, 0)
    assert [c["steps"] for c in again["cases"]] == [
        c["steps"] for c in report(model, *options)["cases"]
    ]


def test_data_that_is_left_out_is_solved_for(tmp_path):
    text = "Test,Event,Expected state\n1,insert card,\n,enter(pin=7),\n,enter,Menu\n,withdraw,"
    steps = report(ATM, "--cases", write(tmp_path, text, "c.csv"))["cases"][0]["steps"]
    assert [step["data"] for step in steps] == [{}, {"pin": 7}, {"pin": 1234}, {"amount": 10}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,,insert crd,", ":2: the model has no event 'insert crd' (did you mean 'insert card'?)"),
        ("1,Menu,cancel,", ":2: the model is in 'Idle' here, not 'Menu'"),
        ("1,,insert card,Menu", ":2: in the model, 'insert card' leads from 'Idle' to 'AskPin'"),
        ("1,,insert card,\n1,,enter,", ":3: 'enter' can go more than one way here"),
        ("1,,insert card,\n1,,enter(pin=1),Locked", ":3: no guard lets 'enter' happen here"),
        ("1,,insert card,\n1,,enter(pin=true),", ":3: pin cannot be true"),
        ("1,,insert card,\n1,,enter(code=1),", ":3: the model has no data of 'enter' named 'code'"),
    ],
)
def test_a_test_that_the_model_contradicts_is_refused(tmp_path, rows, message):
    cases = write(tmp_path, f"Test,State,Event,Expected state\n{rows}", "c.csv")
    assert f"c.csv{message}" in refusal(ATM, "--cases", cases)
