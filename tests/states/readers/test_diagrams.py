"""Mermaid and PlantUML as people write them: labels, nesting, and what is refused."""

import re

import pytest

from covanalyze.base.errors import InputError
from covanalyze.render.common import notices
from covanalyze.states.readers.model_file import read_machine
from support.drawings import random_diagram
from support.machines import FIXTURES, ROUNDS, refusal, report, run, write


def save(folder, dialect, text):
    """The text starts on line 3, after an initial arrow to A."""
    text = f"[*] --> A\n{text}\n"
    return write(
        folder, text if dialect == "mmd" else f"@startuml\n{text}@enduml\n", f"m.{dialect}"
    )


def read(folder, dialect, text):
    """The transitions, and the notices as `line kind`."""
    machine = read_machine(save(folder, dialect, text))
    for lang in ("en", "ja"):
        assert all(notices.lines(machine.notices, lang))
    arrows = [
        f"{each.source} {each.arrow}" + "".join(f" !{action}" for action in each.actions)
        for each in machine.transitions
    ]
    return arrows, [f"{each.line} {each.kind}" for each in machine.notices]


@pytest.mark.parametrize("dialect", ["mmd", "puml"])
@pytest.mark.parametrize(
    ("label", "event", "guard", "actions", "notice"),
    [
        ("POST /jobs", "POST /jobs", "", [], None),
        ("POST /jobs/{id} [ok] / log, send", "POST /jobs/{id}", "ok", ["log", "send"], None),
        ("GET /", "GET /", "", [], None),
        ("GET /a?page=1 / show", "GET /a?page=1", "", ["show"], None),
        ("open https://a.test/b", "open https://a.test/b", "", [], None),
        ("DELETE / drop it", "DELETE", "", ["drop it"], None),
        ("ON/OFF / beep", "ON/OFF", "", ["beep"], None),
        ("ON/OFF /", "ON/OFF", "", [], None),
        ("tick/n = n / 2", "tick", "", ["n = n / 2"], None),
        ("go[a/2 > 1]/beep", "go", "a/2 > 1", ["beep"], None),
        ("押す［準備］／鳴る", "押す", "準備", ["鳴る"], None),
        ("(→ On [*])", "(→ On [*])", "", [], None),
        ("1,000 yen", "1,000 yen", "", [], None),
        ("<b>go</b> **now** [a<b and c>d]", "go now", "a<b and c>d", [], None),
        ("go [a*2*3 > 1] / n--, m--", "go", "a*2*3 > 1", ["n--", "m--"], None),
        ("coin/unlock", "coin", "", ["unlock"], "slash_before_action"),
        ("type /help", "type /help", "", [], "slash_in_event"),
        ("/help", "/help", "", [], "slash_in_event"),
        ("I/O error [n > 0]", "I/O error", "n > 0", [], "slash_in_event"),
        ("[ready] go", "go", "ready", [], "bracket_as_guard"),
        ("press [OK]", "press", "OK", [], "bracket_as_guard"),
        ("[保存]を押す", "[保存]を押す", "", [], "bracket_in_event"),
        ("go / beep [loud]", "go", "", ["beep [loud]"], "late_guard"),
        ("stop, cancel", "stop, cancel", "", [], "event_list"),
    ],
)
def test_a_label(tmp_path, dialect, label, event, guard, actions, notice):
    trigger = f"{event} [{guard}]" if guard else event
    expected = f"A --{trigger}--> B" + "".join(f" !{action}" for action in actions)
    told = [f"3 {notice}"] if notice else []
    assert read(tmp_path, dialect, f"A --> B : {label}") == ([expected], told)


@pytest.mark.parametrize(
    ("dialect", "label", "event"),
    [
        ("mmd", "<span style='color:red'>a</span><br/>*b* `c`", "a b c"),
        ("mmd", '"`**保存**する`"', "保存する"),
        (
            "mmd",
            "fa:fa-check #lt;b#gt; snake_case_name List<Item>",
            "<b> snake_case_name List<Item>",
        ),
        ("puml", '//a// ""b"" __c__\\n<color:red><size:9>d', "a b c d"),
        ("puml", "[[https://a.test/b{tip} go]] <U+263A>", "go ☺"),
        ("puml", "<&check>", "check"),
        ("puml", "go \\\n' a comment\n  now", "go now"),
    ],
)
def test_markup_is_dropped(tmp_path, dialect, label, event):
    assert read(tmp_path, dialect, f"A --> B : {label}") == ([f"A --{event}--> B"], [])


NESTED = "A --> P : in\nstate P {\n[*] --> X\nX --> Y : fail\n}\n"  # lines 3 to 7
INTO_NESTED = ["A --in--> X", "X --fail--> Y"]


@pytest.mark.parametrize(
    ("dialect", "text", "arrows", "told"),
    [
        (
            "mmd",
            "A --> B : mode/on\nA --> C : mode/off",
            ["A --mode/on--> B", "A --mode/off--> C"],
            ["3 slash_in_event", "4 slash_in_event"],
        ),
        (
            "mmd",
            "A : New / Editing\nA --> B : send",
            ["New / Editing --send--> B"],
            ["3 slash_in_description"],
        ),
        ("mmd", "A : tick / beep", ["A --tick--> A !beep"], ["3 description_as_event"]),
        ("puml", "A : tick / n++", ["A --tick--> A !n++"], []),
        ("puml", "A : Waits\\nexit / x\nA --> B : go", ["A --go--> B !x"], []),
        ("mmd", "B : Busy<br>entry / x\nA --> B : go", ["A --go--> Busy !x"], []),
        ("puml", "B : entry: x\nA --> B : go", ["A --go--> B"], ["3 not_an_action"]),
        ("mmd", "A --> A : send / invalid", ["A --send--> A !invalid"], ["3 mark_as_action"]),
        ("mmd", "A --> A : send / cannot happen", ["A --send--> (refused)"], []),
        ("mmd", "A --> B：go / a; b;", ["A --go--> B !a !b"], ["3 wide_colon", "3 semicolon"]),
        ("mmd", "A --> B : go %% why", ["A --go--> B"], ["3 comment_in_label"]),
        ("puml", "A-->B:go", ["A --go--> B"], ["3 tight_colon"]),
        ("mmd", "state Z\nA --> B : go", ["A --go--> B"], ["3 not_drawn"]),
        ("mmd", "A --> B : go\nstate B : Busy", ["A --go--> Busy"], ["4 description_not_drawn"]),
        (
            "mmd",
            "A --> c : go\nstate c <<choice>>\nc --> B",
            ["A --go--> B"],
            ["4 plain_box"],
        ),
        # Y is inside P for Mermaid, but PlantUML reads the later declaration first.
        (
            "puml",
            NESTED + "state Y\nP --> Y : abort",
            [*INTO_NESTED, "X --abort--> Y"],
            ["6 declared_later"],
        ),
        (
            "mmd",
            NESTED + "state Y\nP --> Y : abort",
            [*INTO_NESTED, "X --abort--> Y", "Y --abort--> Y"],
            ["9 into_own_state"],
        ),
        (
            "mmd",
            NESTED + "state Q {\nY\n}\nQ --> A : out",
            [*INTO_NESTED, "Y --out--> A"],
            ["9 moved"],
        ),
        (
            "puml",
            NESTED + "X : waits\nP --> A : out",
            [*INTO_NESTED, "Y --out--> A"],
            ["5 declared_later", "5 starts_outside", "6 declared_later"],
        ),
        (
            "puml",
            "state P.X\nstate Q.X\nA --> Q.X : go",
            ["A --go--> Q.X"],
            ["3 dotted_name", "4 dotted_name"],
        ),
        ("puml", "set separator none\nA --> v1.2 : go", ["A --go--> v1.2"], []),
        ("puml", "state B $t\nA x-->o B : go\nB o<-- A : up ", ["A --go--> B", "A --up--> B"], []),
        ("puml", "frame F {\nB --> C : on\n}\nA --> B : go", ["B --on--> C", "A --go--> B"], []),
        ("puml", 'json J {\n"a": {"b": "}"}\n}\nA --> J', [], ["6 not_a_state"]),
        ("puml", "A --> B : go\nA --> C : x\nremove C", ["A --go--> B"], ["5 removed"]),
        ("puml", "A --> B <<old>> : go\nremove <<old>>", [], ["3 arrow_removed"]),
        ("puml", "A --> B : go\nhide B", ["A --go--> B"], ["4 hidden"]),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_how_lines_are_read(tmp_path, dialect, text, arrows, told):
    assert read(tmp_path, dialect, text) == (arrows, told)


def test_a_notice_names_the_line_and_the_reading_in_every_format(tmp_path):
    path = save(tmp_path, "mmd", "A --> B : coin/unlock")
    said = "m.mmd:3: “coin/unlock” was read as the event “coin” with the action “unlock”."
    assert said in run(path).stdout
    assert said in run(path, "--format", "csv").stderr
    assert "イベント「coin」とアクション「unlock」" in run(path, "--lang", "ja").stdout


def test_a_common_notice_goes_on_with_line_numbers(tmp_path):
    path = save(tmp_path, "mmd", "\n".join(f"A --> B : e{n}/a" for n in range(23)))
    told = report(path)["notices"]
    assert len(told) == 21
    assert told[-1]["message"].endswith("23, 24, 25.")


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("mmd", "A --> B --> C", "a chain of arrows"),
        ("mmd", "A -->|go| B", "a flowchart's label"),
        ("mmd", "Log in --> B", "a state's name in 'Log in --> B' has spaces"),
        ("mmd", "\x1b[32mA --> B", "a control character (U+001B)"),
        ("mmd", "title My door", "a title"),
        ("mmd", "mermaid inner {\n}", "an embedded diagram"),
        ("mmd", "note left of A\nwords", "the note"),
        ("mmd", "--", "concurrent regions (`--`) need a composite state"),
        ("mmd", "}", "this `}` ends no composite state"),
        ("mmd", "stateDiagram-v2", "a second diagram"),
        ("mmd", "A --> B : go [ready", "the guard in 'go [ready' has no `]`"),
        ("mmd", "A --> B : " + "*a " * 7000, "a label is longer"),
        ("puml", "state j <<junction>>", "a junction"),
        ("puml", "state p <<entryPoint>>", "an entry point"),
        ("puml", "A --> ==B==", "a synchronisation bar"),
        ("puml", "A <--> B", "a two-headed arrow"),
        ("puml", "A ..> B", "the line in 'A ..> B' is not a transition"),
        ("puml", "newpage", "a second page"),
        ("puml", "!define X Y", "a preprocessor directive"),
        ("puml", "package P {\n}", "a grouping"),
        ("puml", "A --> F\nframe F {\nstate B\n}", "an arrow to or from a frame"),
        ("puml", "A --> [H]", "a history state needs a composite state"),
        ("puml", "e --> A\nstate e <<end>>", "an arrow leaves a final state"),
        ("puml", "/' never closed", "the comment"),
    ],
    ids=lambda value: value[:16],
)
def test_anything_else_is_refused_by_its_name(tmp_path, dialect, text, message):
    assert f"m.{dialect}:3: {message}" in refusal(save(tmp_path, dialect, text))


@pytest.mark.parametrize("name", ["atm.mmd", "player.puml", "account.puml"])
@pytest.mark.parametrize(
    ("encoding", "change"),
    [
        ("utf-8-sig", lambda text: text.replace("\n", "\r\n")),
        ("utf-16", lambda text: text.replace("\n", " \t\r\n").rstrip()),
        ("cp932", lambda text: text.replace(" : ", "\u3000:\u3000").replace("\n", "\r\n\r\n")),
        ("utf-8", lambda text: re.sub(" +", "\t", text).replace("\n", "\r")),
        ("utf-8", lambda text: text.replace(" --> ", "\u00a0-->\u200b ")),
    ],
)
def test_a_diagram_as_windows_saves_it(tmp_path, name, encoding, change):
    def content(machine):
        return [(each.source, each.arrow, each.actions) for each in machine.transitions]

    copy = tmp_path / name
    copy.write_bytes(change((FIXTURES / name).read_text("utf-8")).encode(encoding))
    machine = read_machine(copy, encoding.removesuffix("-sig"))
    assert content(machine) == content(read_machine(FIXTURES / name))
    assert machine.notices == ()


@pytest.mark.parametrize("dialect", ["mermaid", "plantuml"])
def test_a_jumbled_diagram_gives_a_machine_or_a_message(tmp_path, dialect):
    machines = 0
    for seed in range(200 * ROUNDS):
        try:
            machine = read_machine(write(tmp_path, random_diagram(dialect, seed), "m.txt"))
        except InputError:
            continue
        machines += 1
        ends = {end for each in machine.transitions for end in (each.source, each.target)}
        assert {machine.initial, *ends} <= set(machine.states)
    assert machines > 30 * ROUNDS
