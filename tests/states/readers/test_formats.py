"""Each input format, as people really write it."""

import csv
import random
import re

import openpyxl
import pytest

from support.machines import FIXTURES, ROUNDS, refusal, report, run, statuses, walks, write

PLAYER = (FIXTURES / "player.csv").read_text("utf-8")


def suite(path, *options):
    return report(path, *options)["cases"]


def arrows(path):
    """Each transition that a test takes, with its actions."""
    steps = [step for case in suite(path) for step in case["steps"]]
    return {(s["from"], s["event"], s["to"], *s["actions"]) for s in steps}


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(text.splitlines()):
            sheet.append(row)
    book.save(folder / "model.xlsx")
    return folder / "model.xlsx"


@pytest.mark.parametrize("criterion", ["state", "event", "action", "0-switch", "2-switch"])
def test_one_machine_gives_one_suite_from_every_format(tmp_path, criterion):
    mermaid = (FIXTURES / "player.mmd").read_text("utf-8")
    plantuml = (FIXTURES / "player.puml").read_text("utf-8")
    models = [
        *(FIXTURES / f"player{end}" for end in (".mmd", ".puml", ".md", "_list.csv")),
        write(tmp_path, f"# Player\n\n```sh\nmake\n```\n\n```mermaid\n{mermaid}```\n", "a.md"),
        write(tmp_path, f"~~~plantuml\n{plantuml}~~~\n", "b.md"),
        write(tmp_path, PLAYER.replace(",", "\t"), "c.tsv"),
        workbook(tmp_path, History="Version,Author\n1,Sato", Player=PLAYER),
    ]
    expected = suite(FIXTURES / "player.csv", "--cover", criterion)
    assert expected
    for model in models:
        assert suite(model, "--cover", criterion) == expected, model


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAYER.replace("\n", "\r\n"),
        PLAYER.replace(",", ";"),
        "The player,,,\n,,,\n" + PLAYER.replace("\nPlaying", "\n,,,\nPlaying"),
        re.sub(r"(?m)^(?=.)", ",", PLAYER),
        PLAYER.replace(",", " , ").replace("ignore", "IGNORED").replace("cannot happen", "n/a"),
        PLAYER.replace("ignore", "無視").replace("cannot happen", "×").replace(" / ", "／"),
        PLAYER.replace(",Playing /", ",→ playing /").replace(",,", ",-,"),
        re.sub(r"(?m)^(\w+),(.+)$", r"\2,\1", PLAYER),
        "No.,"
        + PLAYER.replace("stop\n", "stop,備考\n", 1)
        .replace("\nS", "\n1,S")
        .replace("\nP", "\n2,P")
        .replace("motor\n", "motor,checked\n"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    options = "--cover", "all-transitions"
    assert suite(write(tmp_path, text, "t.csv"), *options) == suite(
        FIXTURES / "player.csv", *options
    )


def test_shift_jis_needs_its_encoding_named(tmp_path):
    original = FIXTURES / "vending.ja.csv"
    copy = tmp_path / "自販機.csv"
    copy.write_bytes(original.read_text("utf-8").encode("cp932"))
    assert "--encoding" in refusal(copy)
    assert suite(copy, "--encoding", "cp932") == suite(original)


def test_a_japanese_table_with_several_alternatives_in_a_cell():
    result = report(FIXTURES / "vending.ja.csv", "--cover", "all-transitions")
    assert list(statuses(result).values()) == ["covered"] * 8
    bought = next(s for s in result["cases"][0]["steps"] if s["guard"] == "残高 >= 150")
    assert bought["actions"] == ["商品を出す", "釣銭を出す", "残高 = 0"]


def test_a_table_can_mark_its_initial_and_final_states(tmp_path):
    result = report(write(tmp_path, ",go\nB (final),N/A\nA (initial),B", "t.csv"))
    assert (result["initial"], result["findings"]) == ("A", [])


def test_an_event_called_comment_is_no_column_of_notes(tmp_path):
    assert walks(report(write(tmp_path, "State,comment\nA,B\nB,N/A", "t.csv"))) == [["comment"]]


def test_mermaid_decoration_changes_nothing(tmp_path):
    text = """---
title: A door
---
%%{init: {"theme": "dark"}}%%
stateDiagram-v2
    direction LR
    accTitle: A door
    classDef bad fill:#f00,color:white
    state "閉じている" as closed
    half-open : 半開き
    [*] --> closed %% a comment
    closed --> half-open:::bad : push<br>hard / creak
    half-open --> closed : pull #35;1; closed --> closed : knock
    note right of closed
        a --> b : not an arrow
    end note
    class closed bad
"""
    assert arrows(write(tmp_path, text, "door.mermaid")) == {
        ("閉じている", "push hard", "半開き", "creak"),
        ("半開き", "pull #1", "閉じている"),
        ("閉じている", "knock", "閉じている"),
    }


def test_plantuml_decoration_changes_nothing(tmp_path):
    text = """@startuml door
skinparam state {
  BackgroundColor Peru
}
/' a --> b '/
state "Wide open" as open #lightblue
[*] -> 閉
閉 -down[#red,dashed]-> open : push
open : a description
open : knock / answer
閉 <-- open : pull
open -[hidden]> 閉
note on link
  a --> b
end note
@enduml
"""
    assert arrows(write(tmp_path, text, "door.puml")) == {
        ("閉", "push", "Wide open"),
        ("Wide open", "knock", "Wide open", "answer"),
        ("Wide open", "pull", "閉"),
    }


def test_composite_states_follow_the_uml_rules(tmp_path):
    text = """@startuml
[*] --> Off
Off --> On : power / click
state On {
  [*] --> Idle
  Idle --> Busy : work
  Busy --> Idle : stop
  Busy --> [*] : finish
  Busy : exit / flush
}
On : entry / light
On : exit / dark
On --> Off : stop / clack
On --> Off
@enduml"""
    assert arrows(write(tmp_path, text, "m.puml")) == {
        ("Off", "power", "Idle", "click", "light"),
        ("Idle", "work", "Busy"),
        ("Idle", "stop", "Off", "dark", "clack"),
        ("Busy", "stop", "Idle", "flush"),  # the inner arrow comes first
        ("Busy", "finish", "Off", "flush", "dark"),
    }


def test_a_choice_sees_the_actions_before_it(tmp_path):
    text = """state c <<choice>>
[*] --> A
A --> c : go / n++
c --> B : [n >= 2]
c --> A : [else]"""
    (case,) = suite(write(tmp_path, text))
    assert [step["to"] for step in case["steps"]] == ["A", "B"]


def test_a_file_with_several_machines_needs_a_pick(tmp_path):
    block = "```mermaid\nstateDiagram-v2\n[*] --> A\nA --> B : {}\n```\n\n"
    table = "| | third |\n|-|-|\n| A | B |\n| B | N/A |\n"
    both = write(tmp_path, block.format("first") + block.format("second") + table, "m.md")
    assert "--pick: 1 (line 2), 2 (line 8), 3 (line 13)" in refusal(both)
    assert [walks(report(both, "--pick", n)) for n in (2, 3)] == [[["second"]], [["third"]]]
    assert walks(report(write(tmp_path, block.format("only") + table, "n.md"))) == [["only"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.mmd", "[*] --> A\nstate f <<fork>>", ":3: a fork (<<fork>>) is not supported"),
        ("m.mmd", "[*] --> A\nA --> A : ping / defer", ":3: a deferred event"),
        ("m.mmd", "[*] --> A\nA -> B : go", ":3: the arrow in 'A -> B : go' is not Mermaid's"),
        ("m.mmd", "[*] --> A\nstate A {\n[*] --> B", "is a `}` missing?"),
        ("m.mmd", "A --> B : go", "no initial state"),
        (
            "m.mmd",
            "[*] --> A\nstate A {\nB --> C\n}",
            ":2: an arrow enters the composite state 'A'",
        ),
        ("m.mmd", "state c <<choice>>\nA --> c : go\nc --> c", ":3: these arrows go round"),
        ("m.mmd", "[*] --> A\nA --> B : " + "x" * 1001, ":3: a label is longer"),
        ("m.mmd", "".join(f"state S{n} {{\n" for n in range(1500)) + "}\n" * 1500, ":102: states"),
        ("m.puml", "@startuml\n[*] --> A\nA --> B[H] : go\n@enduml", ":3: a history state"),
        ("m.puml", "@startuml\n!include other.puml\n[*] --> A\n@enduml", ":2: a preprocessor"),
        ("m.md", "Text\n\n```mermaid\nstateDiagram-v2\nstate j <<join>>\n```", ":5: a join"),
        ("m.md", "```mermaid\nflowchart TD\nA --> B\n```", "no state machine found"),
        ("m.txt", "", "no state machine found"),
        ("m.csv", PLAYER.replace("Paused / h", "Pased / h"), ":3: the model has no state 'Pased'"),
        ("m.csv", PLAYER.replace(",stop\n", ",play\n"), ":1: the event 'play' is listed twice"),
        ("m.csv", "name,price\ntea,3", "no state table found"),
        ("m.csv", "from,event,to\nA,go,", ":2: a transition needs the state before and after"),
        ("m.xlsx", "not a workbook", "not a readable xlsx workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_by_name_and_line(tmp_path, name, text, message):
    error = refusal(write(tmp_path, text, name))
    assert name in error
    assert message in error


def test_a_missing_file(tmp_path):
    assert "gone.mmd: cannot read" in refusal(tmp_path / "gone.mmd")


_SCRAPS = [
    "[*]",
    "-->",
    "--",
    "[else]",
    "state ",
    " = ",
    "<<choice>>",
    "N/A",
    *'\n\n[]{}():/,;"|0x',
    "",
]


def mutated(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.choice([0, 1, 1, 5])] = [rng.choice(rng.choice([pieces, _SCRAPS]))]
    return "".join(pieces)


@pytest.mark.parametrize("source", sorted(FIXTURES.glob("*.*")), ids=lambda path: path.name)
def test_a_damaged_file_gives_a_report_or_a_message(tmp_path, source):
    rng, copy = random.Random(source.name), tmp_path / source.name
    for _ in range(ROUNDS * (4 if source.stem == "account" else 15)):
        copy.write_text(mutated(source.read_text("utf-8"), rng), "utf-8")
        inputs = [FIXTURES / "player.csv", "--cases", copy] if "cases" in copy.name else [copy]
        criterion = rng.choice(["state", "event", "action", "0-switch", "all-transitions"])
        result = run(*inputs, "--cover", criterion, "--lang", rng.choice(["en", "ja"]))
        assert result.exit_code in (0, 2)
        assert copy.name in result.stderr if result.exit_code else result.stdout.startswith("# ")
