"""State tables and tables of existing sequences, as people write them."""

import csv
import io
import random

import openpyxl
import pytest

from covanalyze.states.readers.model_file import read_machine
from support.machines import ROUNDS, refusal, report, run
from support.tables import as_csv, as_workbook, notices, saved

PLAYER = {("停止中", "再生", "再生中"), ("再生中", "停止", "停止中")}
MATRIX = "状態,再生,停止\n停止中,再生中,無視\n再生中,無視,停止中"
LIST = "遷移元,イベント,遷移先\n停止中,再生,再生中\n再生中,停止,停止中"


def arrows(path):
    machine = read_machine(path)
    return {(t.source, t.trigger, t.target, *t.actions) for t in machine.transitions if t.valid}


def kinds(path):
    return {notice.kind for notice in read_machine(path).notices}


@pytest.mark.parametrize(
    ("text", "merged", "kind"),
    [
        ("状態遷移表,,作成者：山田\n作成日,2024/4/1\n版,1,承認済\n" + MATRIX, "", "title"),
        (
            ",,イベント\n,,再生,停止\n状態,停止中,再生中,無視\n,再生中,無視,停止中",
            "C1:D1 A3:A4",
            "two_row_header",
        ),
        (",,イベント\n,,再生,停止\n状態,停止中,再生中,無視\n,再生中,無視,停止中", "", "columns"),
        (MATRIX.replace("状態,", "状態,イベント\n,"), "A1:A2 B1:C1", "two_row_header"),
        (MATRIX.replace("状態,", "状態,イベント\n,"), "", "two_row_header"),
        (
            "表\nイベント,停止中,再生中,備考\n再生,再生中,無視,x\n停止,無視,停止中\n※ y",
            "",
            "states_on_top",
        ),
        (",,S1,S2\n,,停止中,再生中\nE1,再生,S2,×\nE2,停止,×,停止中", "", "states_on_top"),
        ("ID,状態,再生,停止\nS1,停止中,→S2,×\nS2,再生中,×,S1", "", "states_down_the_side"),
        ("No,状態,再生,停止\n1,停止中,2,－\n2,再生中,×,1\n×：起こらない", "", "footnote"),
        (MATRIX + "\n合計,1,1", "", "total"),
        (MATRIX + "\n\n凡例\n無視,何もしない", "", "footnote"),
        (MATRIX.replace("無視", "N/A") + "\n\nLegend\nN/A,cannot happen", "", "footnote"),
        (MATRIX.replace("無視", "×") + "\n×,起こらない", "", "footnote"),
        (MATRIX.replace(",停止中", ",停止中※1") + "\n※1 先頭に戻る", "", "references"),
        (MATRIX.replace("\n再生中", "\n状態,再生,停止\n再生中"), "", "repeated_header"),
        ("状態,再生,停止,備考,件数\n停止中,再生中,,無視,1\n再生中,,停止中,,1", "", "columns"),
        ("Title\nAuthor,Kim\n" + LIST + "\nTotal,2\n以上", "", "total"),
        (LIST.replace("\n再生中", "\n■ 再生中の操作\n再生中"), "", "section"),
        (
            "状態,,イベント\n遷移前,遷移後,\n停止中,再生中,再生\n再生中,停止中,停止",
            "A1:B1 C1:C2",
            "two_row_header",
        ),
        (
            "状態,,イベント\n遷移前,遷移後,\n停止中,再生中,再生\n再生中,停止中,停止",
            "",
            "two_row_header",
        ),
        (
            "From,Event,Guard,To,Action\n停止中,再生,－,再生中,なし\n再生中,停止,-,停止中,",
            "",
            "blank_dashes",
        ),
    ],
)
def test_what_surrounds_the_machine_is_left_out_and_named(tmp_path, text, merged, kind):
    path = saved(tmp_path, text, merged)
    assert arrows(path) == PLAYER
    assert kind in kinds(path)


@pytest.mark.parametrize("name", ["Invalid", "X", "Total", "Count"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_state_may_be_called_like_a_mark_or_a_total(tmp_path, name, gap):
    path = saved(tmp_path, f"State,go,back\nA,{name},\n{gap}{name},,A", "")
    assert arrows(path) == {("A", "go", name), (name, "back", "A")}


def test_a_merged_cell_counts_for_its_whole_range(tmp_path):
    text = "State,go,stop,wait\nA,B,ignore,\nB,ignore,A,C\nC,B,,ignore"
    machine = read_machine(as_workbook(tmp_path, text, "C2:D2 C3:C4"))
    assert [machine.cell(*at)[0].arrow for at in [("A", "wait"), ("C", "stop")]] == [
        "--wait--> (ignored)",
        "--stop--> A",
    ]


def test_a_cell_merged_beside_a_states_alternatives_counts_once(tmp_path):
    text = "State,go,back\nA,[x] B,ignore\n,[else] A,\nB,N/A,A"
    assert len(read_machine(as_workbook(tmp_path, text, "A2:A3 C2:C3")).transitions) == 5


@pytest.mark.parametrize(
    ("text", "merged", "expected"),
    [
        ("From,Event,To\nA,x,B\n〃,y,同上\n↑,z,A", "", {"A x B", "A y B", "A z A"}),
        ("From,Event,To\nA,x,B\n,y,", "A2:A3 C2:C3", {"A x B", "A y B"}),
        ("From,Event,Guard,To\nA,x,p,B\n,,else,A", "", {"A x [p] B", "A x [else] A"}),
        ("State,x,y\nA,B,同左\nB,〃,A", "", {"A x B", "A y B", "B x B", "B y A"}),
        ("State,x,\n,[p],[else]\nA,B,A\nB", "A1:A2 B1:C1", {"A x [p] B", "A x [else] A"}),
        ("From,Event,To\nA,+,B\nB,-,A\nB,↑,B", "", {"A + B", "B - A", "B ↑ B"}),
        (
            "State,add,comment\nCart,Total,\nTotal,,Cart",
            "",
            {"Cart add Total", "Total comment Cart"},
        ),
        ("State,a,,b\nA,B\nB,,,A", "", {"A a B", "B b A"}),
        ("Event \\ State,A,B\nA,B,\nB,,", "", {"A A B"}),
        (
            "状態,E1:再生\nS1:停止中,S2\nS2(再生中),停止中",
            "",
            {"S1:停止中 E1:再生 S2(再生中)", "S2(再生中) E1:再生 S1:停止中"},
        ),
        ("From,Event,To\nS1:Off,x,S2\nS2:On,y,S1", "", {"S1:Off x S2:On", "S2:On y S1:Off"}),
    ],
)
def test_marks_that_stand_for_other_cells_and_names_that_only_look_so(
    tmp_path, text, merged, expected
):
    assert {" ".join(arrow) for arrow in arrows(saved(tmp_path, text, merged))} == expected


def test_an_event_in_a_column_of_its_own_is_taken_whole(tmp_path):
    text = (
        'From,Event,To,Action\nA,GET /users,B,"pay 1,000 yen, beep"\nB,ON/OFF,A,\nB,press [OK],B,'
    )
    assert arrows(as_csv(tmp_path, text)) == {
        ("A", "GET /users", "B", "pay 1,000 yen", "beep"),
        ("B", "ON/OFF", "A"),
        ("B", "press [OK]", "B"),
    }
    path = as_csv(tmp_path, "State,ON/OFF,press [OK],coin [n > 0]\nOff,R/W mode\nR/W mode,,Off")
    assert read_machine(path).events == ("ON/OFF", "press [OK]", "coin [n > 0]")
    assert "whole_headings" in kinds(path)


def test_with_no_guard_or_action_column_an_event_is_a_label(tmp_path):
    path = as_csv(tmp_path, "From,Event,To\nA,coin [n > 0] / beep,B\nB,GET /a,A\nB,ON/OFF,B")
    machine = read_machine(path)
    assert (machine.events, machine.transitions[0].guard) == (("coin", "GET /a", "ON/OFF"), "n > 0")
    assert "split_labels" in kinds(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B\nA,B,A\nB,A,B", ":1: the states may run down the side or along the top"),
        ("State,go\nA,Bx\nB,C\nC,B", ":2: the model has no state 'Bx'"),
        ("State,go,\nA,B,fine\nB,A,", ":2: the cell 'fine' in C2 belongs to no event"),
        (
            "Mode,State,go\nP,Idle,Run\n,Run,Idle\nQ,Idle,Run",
            ":4: the state 'Idle' in B4 stands in two",
        ),
        ("From,Cause,To\nA,x,B\nB,y,A", ":1: a list of transitions, as 'To' suggests, needs"),
        ("From,Event,To\nA,x,B\n-,y,A", ":3: the dash in A3 may mean"),
        ("From,Event,To\nS1:a,x,S1:b\nS1:b,y,S1", ":3: 'S1' in C3 is the ID of more than one"),
    ],
)
def test_two_likely_readings_are_refused(tmp_path, text, message):
    assert message in refusal(as_csv(tmp_path, text))


@pytest.mark.parametrize(
    ("header", "row", "count", "message"),
    [
        ("From,Event,To", "A,x,B", 100_001, "more transitions than the limit of 100,000"),
        ("State" + ",e" * 100, "A" + ",A" * 100, 1_001, "more transitions than the limit"),
        ("State" + ",e" * 1_000, "A,A", 1_001, "the limit of 1,000,000 cells"),
    ],
    ids=["list", "matrix", "cells"],
)
def test_the_limits_are_checked_before_any_cell_is_read(tmp_path, header, row, count, message):
    # Read, the ditto mark in the first row would be refused.
    text = "\n".join([header, row.replace("A", "〃", 1), *[row] * (count - 1)])
    assert message in refusal(as_csv(tmp_path, text))


def decorated(grid, rng):
    """The matrix either way round, with some of what people add to one."""
    if rng.random() < 0.5:
        grid = [list(column) for column in zip(*grid, strict=True)]
    if rng.random() < 0.3:
        grid = [
            [*row, rng.choice(["", "要確認", "-"]) if at else "備考"] for at, row in enumerate(grid)
        ]
    if rng.random() < 0.3:
        grid = [[str(at or "No."), *row] for at, row in enumerate(grid)]
    above = [["状態遷移表"], ["作成者", "山田"], ["Design", "", "Date: 2024-04-01"], []]
    below = [[], ["※ 未確定"], ["Reviewed by Kim"]]
    rows = [*rng.sample(above, rng.randint(0, 4)), *grid, *rng.sample(below, rng.randint(0, 3))]
    margin, text = [""] * rng.randint(0, 2), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([*margin, *row] for row in rows)
    return text.getvalue()


def test_random_matrices_give_the_machine_that_they_were_written_from(tmp_path):
    for seed in range(300 * ROUNDS):
        rng = random.Random(seed)
        states = rng.sample(
            ["A", "Idle", "Run", "R/W", "S1", "停止中", "Total", "Open"], rng.randint(2, 6)
        )
        events = rng.sample(["a", "go", "open", "ON/OFF", "再生", "press [OK]"], rng.randint(1, 5))
        grid, expected = [[rng.choice(["", "State", "状態＼イベント"]), *events]], set()
        for state in states:
            grid.append([state])
            for event in events:
                target, actions = rng.choice(states), rng.choice([(), ("beep",)])
                if rng.random() < 0.5 or event == events[0]:
                    expected.add((state, event, target, *actions))
                    grid[-1].append(" / ".join([target, *actions]))
                else:
                    grid[-1].append(rng.choice(["", "-", "無視", "×"]))
        text = decorated(grid, rng)
        assert arrows(as_csv(tmp_path, text)) == expected, text


@pytest.mark.parametrize("format_name", ["markdown", "json", "xlsx", "csv", "tsv", "pytest"])
def test_every_format_says_how_the_table_was_read(tmp_path, format_name):
    result = run(as_csv(tmp_path, MATRIX + "\n※ draft"), "--format", format_name)
    if format_name == "xlsx":
        text = str(
            list(openpyxl.load_workbook(io.BytesIO(result.stdout_bytes)).worksheets[-1].values)
        )
    else:
        text = result.stdout if format_name in ("markdown", "json") else result.stderr
    assert "the states down the side" in text
    assert "left out a note: ※ draft" in text


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_our_workbook_reads_back_as_a_model_and_as_cases(tmp_path, lang):
    text = "From,Event,To,Action\nTotal,comment,※a,\n※a,GET /a,備考,x\n備考,-,Total,\n備考,+,備考,"
    model, book = as_csv(tmp_path, text), tmp_path / "report.xlsx"
    assert run(model, "--lang", lang, "-o", book).exit_code == 0
    assert len(arrows(model)) == 4
    assert arrows(book) == arrows(model)
    assert all(case["existing"] for case in report(model, "--cases", book)["cases"])


@pytest.mark.parametrize(
    ("text", "merged", "told"),
    [
        (
            "Title\nTest,Event,Expected state,Remarks\nT1,E1,S2,new\n"
            "〃,stop,-\nT2,play,On\nTotal,3\n※ x",
            "",
            {"title", "columns", "ditto", "blank_dashes", "total", "footnote"},
        ),
        (
            "Test,Step,\n,No,Event\nT1,1,play\n,2,stop\nT2,1,play",
            "A1:A2 B1:C1 A3:A4",
            {"two_row_header"},
        ),
        ("Test,Events,,備考\nT1,play,stop,ok\nT2,play,-,", "", {"columns", "blank_dashes"}),
        ("ID,1,2,備考\nT1,play,stop,ok\nT2,〃,-,", "", {"cases_by_row", "columns", "ditto"}),
    ],
)
def test_existing_cases(tmp_path, text, merged, told):
    model = as_csv(tmp_path, "State,E1:play,E2:stop\nS1:Off,S2,\nS2:On,,S1", "m.csv")
    result = report(model, "--cases", saved(tmp_path, text, merged), "--initial", "S1")
    assert {c["existing"]: [step["event"] for step in c["steps"]] for c in result["cases"]} == {
        "T1": ["E1:play", "E2:stop"],
        "T2": ["E1:play"],
    }
    assert notices(result).keys() >= told
