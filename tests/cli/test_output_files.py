"""`-o` replaces only an empty file, or what covanalyze wrote and nobody has added to."""

import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from covanalyze.project import analysis
from support.command import REVIEW, ROOT, run, run_json, write

STORED = ROOT / "fixtures" / "stored"
SIGN = "def sign(n: int):\n    if n > 0:\n        return 1\n    return 0\n"
DOOR = """package p;
public class Door {
    enum State { SHUT, OPEN }
    private State state = State.SHUT;
    public void open() { if (state == State.SHUT) state = State.OPEN; }
    public void shut() { state = State.SHUT; }
}
"""
MODEL = 'os: linux, mac, win\ndb: pg, my, lite\ntls: on, off\nIF [os] = "mac" THEN [db] <> "my";\n'
WITH_DIGEST = [
    *(f"branch m.py -o r.{suffix}" for suffix in ("md", "html", "py")),
    *(f"cfg m.py -o r.{suffix}" for suffix in ("mmd", "dot", "md")),
    "branch Door.java -o R.java",
    "summary m.py --lang ja -o r.txt",
    "audit branch m.py --cases cases.csv -o r.md",
    "audit branch m.py --cases cases.csv -o r.py",
    "pairwise model.pict -o r.md",
    "states door.mmd -o r.md",
    "states door.mmd -o r.py",
    "states Door.java -o R.java",
]
TABLES = [
    "branch m.py",
    "mcdc m.py Door.java --lang ja",
    "mcc m.py Door.java --layout decision-table",
    "summary m.py",
    "audit branch m.py --cases cases.csv",
    "pairwise model.pict",
    "states door.mmd --lang ja",
    "states Door.java",
]
JSON = [each for each in TABLES if "--layout" not in each]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    diagram = "stateDiagram-v2\n[*] --> A\nA --> B: go\nB --> A: back\n"
    write(tmp_path, {"m.py": SIGN, "Door.java": DOOR, "model.pict": MODEL, "door.mmd": diagram})
    write(tmp_path, {"cases.csv": "n,expected\n1,1\n"})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def is_replaced(command, file):
    """If it is not, nothing has happened but a message that says what to do."""
    before = file.read_bytes()
    result = run(*command.split())
    if result.exit_code:
        assert (result.exit_code, file.read_bytes()) == (2, before)
        assert file.name in result.stderr
        assert "--force" in result.stderr
    return result.exit_code == 0


def written(command):
    assert run(*command.split()).exit_code == 0
    return Path(command.split()[-1])


@pytest.mark.parametrize("command", WITH_DIGEST)
def test_text_is_replaced_until_someone_edits_it(command):
    file = written(command)
    ours = file.read_bytes()
    for data, replaceable in [
        (b"", True),
        (b"\xef\xbb\xbf" + ours.replace(b"\n", b"\r\n").rstrip(), True),
        (ours + b"mine\n", False),
        (ours.replace(b"\n", b" mine\n", 1), False),
        (b"mine\n", False),
    ]:
        file.write_bytes(data)
        assert is_replaced(command, file) == replaceable
    assert is_replaced(f"{command} --force", file)
    assert file.read_bytes() == ours


def test_a_drawing_has_a_digest_too():
    pytest.importorskip("pygraphviz", reason="needs the draw extra")
    file = written("cfg m.py -o r.svg")
    assert is_replaced("cfg Door.java -o r.svg", file)
    file.write_bytes(file.read_bytes().replace(b"black", b"red"))
    assert not is_replaced("cfg m.py -o r.svg", file)


@pytest.mark.parametrize("name", ["markdown", "pytest", "xlsx", "json", "csv"])
def test_what_was_written_to_standard_output_counts_as_ours(name, folder):
    (folder / f"r.{name}").write_bytes(run("branch", "m.py", "--format", name).stdout_bytes)
    assert is_replaced(f"mcdc m.py --format {name} -o r.{name}", folder / f"r.{name}")


def resave(file, change=lambda rows: None, separator=","):
    """As a spreadsheet does: every row as wide as the widest."""
    own = "," if file.suffix == ".csv" else "\t"
    rows = list(csv.reader(io.StringIO(file.read_text("utf-8-sig")), delimiter=own))
    change(rows)
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text, delimiter=separator).writerows([*r, *[""] * (width - len(r))] for r in rows)
    file.write_text(text.getvalue(), "utf-8-sig", newline="")


@pytest.mark.parametrize("command", TABLES)
def test_a_table_is_replaced_until_someone_adds_to_it(command):
    assert is_replaced(f"{command} -o r.tsv", written(f"{command} -o r.tsv"))
    command += " -o r.csv"
    file = written(command)
    ours = file.read_bytes()
    for change, replaceable in [
        (lambda rows: None, True),
        (lambda rows: rows[0].append("Reviewer"), False),
        (lambda rows: rows[1].append("OK"), False),
        (lambda rows: rows.append(["checked by the night shift"]), False),
        (lambda rows: rows.insert(0, ["Release 4"]), False),
    ]:
        file.write_bytes(ours)
        resave(file, change, ";")
        assert is_replaced(command, file) == replaceable


@pytest.mark.parametrize(
    ("layout", "row", "column", "text"),
    [
        *(("list", 1, column, "x") for column in (9, 10, 11, 12)),
        ("list", 1, 8, "should be 2"),
        ("list", 2, 1, "7"),
        ("decision-table", -3, 1, "looks odd"),
    ],
)
def test_a_result_in_one_of_our_own_columns_is_kept(layout, row, column, text):
    command = f"branch m.py --layout {layout} -o r.csv"
    file = written(command)
    resave(file, lambda rows: rows[row].__setitem__(slice(column, column + 1), [text]))
    assert not is_replaced(command, file)


@pytest.mark.parametrize("command", [*JSON, "path m.py", "branch m.py --run"])
def test_json_is_replaced_until_someone_adds_to_it(command):
    command += " -o r.json"
    file = written(command)
    ours = json.loads(file.read_text("utf-8"))
    file.write_text(json.dumps(ours, sort_keys=True), "utf-8-sig")
    assert is_replaced(command, file)
    owner = ours["functions"][0] if "functions" in ours else ours
    (owner["cases"] or owner["summary"])[0]["result"] = "pass"
    for text in json.dumps(ours), '{"name": "my-package"}', "[1]", "{":
        file.write_text(text)
        assert not is_replaced(command, file)


def test_sarif_is_replaced_until_someone_triages_it():
    command = f"branch {REVIEW / 'shipping.py'} -o r.sarif"
    file = written(command)
    ours = file.read_text()
    assert is_replaced(command, file)
    for old, new in [
        ('"suppressions": []', '"suppressions": [{"kind": "external"}]'),
        ('"level": "warning",\n          "message"', '"baselineState": "unchanged", "message"'),
        ('"name": "covanalyze"', '"name": "other"'),
    ]:
        assert old in ours
        file.write_text(ours.replace(old, new))
        assert not is_replaced(command, file)


@pytest.mark.parametrize("command", ["branch m.py", "pairwise model.pict", "states door.mmd"])
def test_a_workbook_is_replaced_until_someone_fills_it_in(command):
    command += " -o r.xlsx"
    file = written(command)
    ours = file.read_bytes()
    for change, replaceable in [
        (lambda book: None, True),
        (lambda book: book.worksheets[1].cell(5, 9, "Pass"), False),
        (lambda book: book.create_sheet("Mine"), False),
        (lambda book: setattr(book.active["A1"], "comment", Comment("why?", "")), False),
        (lambda book: setattr(book.active["B9"], "fill", PatternFill("solid", "00FF00")), False),
        (lambda book: setattr(book.active["A1"], "font", Font(strike=True)), False),
        (lambda book: setattr(book.properties, "keywords", None), False),
    ]:
        book = openpyxl.load_workbook(io.BytesIO(ours))
        change(book)
        book.save(file)
        assert is_replaced(command, file) == replaceable


def test_a_pairwise_table_is_ours_while_the_model_grows_but_a_persons_suite_is_not(folder):
    command = "pairwise model.pict -o r.tsv"
    file = written(command)
    grown = MODEL.replace("off", "off, odd\nui: a, b") + 'IF [os] = "win" THEN [db] <> "pg";\n'
    write(folder, {"model.pict": grown})
    assert is_replaced(command, file)
    mine = "os\tdb\ttls\nlinux\tpg\ton\nmac\tlite\toff\n"
    for text, seeds, replaceable in [
        (mine, "", False),
        (mine, "--seed-rows r.tsv", True),
        (mine + "mac\tmy\ton\n", "--seed-rows r.tsv", False),
        (mine + "bsd\tmy\ton\n", "--seed-rows r.tsv", False),
        (mine.replace("tls", "tls\tnote"), "--seed-rows r.tsv", False),
    ]:
        file.write_text(text)
        assert is_replaced(f"{command} {seeds}", file) == replaceable
    write(folder, {"mine.tsv": mine})
    for flags in "--seed-rows mine.tsv --measure -o a.tsv", "--stats -o b.txt":
        assert is_replaced(f"pairwise model.pict {flags}", written(f"pairwise model.pict {flags}"))


@pytest.mark.parametrize("name", sorted(each.name for each in STORED.glob("*.*")))
def test_what_was_stored_before_there_were_digests_still_opens(name, folder):
    shutil.copy(STORED / name, folder)
    shutil.copy(REVIEW / "shipping.py", folder)
    audit = run_json("audit", "branch", "shipping.py", "--cases", name)
    assert {row["verdict"] for each in audit["functions"] for row in each["existing"]} == {"passed"}
    assert audit["coverage"]["adjusted"] == 100
    assert is_replaced(f"branch m.py -o {name}", folder / name) == (not name.endswith(".xlsx"))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (
            "branch Door.java Other.java --format junit",
            ["OtherBranchTest.java", "p/DoorBranchTest.java"],
        ),
        ("branch m.py pkg --format pytest", ["test_m_branch.py", "test_pkg_n_branch.py"]),
        ("states Door.java --format junit", ["p/DoorStatesTest.java"]),
        ("states door.mmd --format pytest", ["test_door_states.py"]),
    ],
)
def test_in_a_folder_one_edited_file_stops_all_before_the_analysis(
    command, names, folder, monkeypatch
):
    other = "class Other { static int f(int n) { return n; } }"
    write(folder, {"Other.java": other, "pkg/__init__.py": "", "pkg/n.py": SIGN})
    command += " -o out"
    out = written(command)
    assert sorted(f.relative_to(out).as_posix() for f in out.rglob("*.*")) == names
    write(out, {"MyBranchTest.java": "mine", "test_my_branch.py": "mine"})
    assert is_replaced(command, out / names[0])
    write(out, dict.fromkeys(names, "") | {names[-1]: "mine"})
    with monkeypatch.context() as patch:
        patch.delattr("covanalyze.suite.design.pipeline.start_search")
        patch.delattr("covanalyze.states.entry.design")
        assert not is_replaced(command, out / names[-1])
    assert [(out / name).read_text() for name in names[:-1]] == [""] * (len(names) - 1)
    assert is_replaced(f"{command} --force", out / names[-1])
    assert (out / "MyBranchTest.java").read_text() == "mine"


def test_the_tests_in_a_folder_pass(folder):
    write(folder, {"a/util.py": SIGN, "b/other.py": SIGN.replace("return 1", "return 2")})
    written("branch a b --format pytest -o tests/")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "4 passed" in done.stdout


def test_files_in_a_folder_keep_modules_of_one_name_apart(folder):
    for name, rate in (("a", 2), ("b", 3)):
        uses = "import rates\ndef price(n: int):\n    return rates.RATE + n\n"
        write(folder, {f"{name}/shop_{name}.py": uses, f"{name}/rates.py": f"RATE = {rate}\n"})
    written("branch a/shop_a.py b/shop_b.py --format pytest -o tests/")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "2 passed" in done.stdout


def test_a_file_that_is_edited_during_the_analysis_is_kept(folder, monkeypatch):
    analyze = analysis.analyze

    def slowly(*arguments, **options):
        write(folder, {"r.md": "mine"})
        return analyze(*arguments, **options)

    monkeypatch.setattr(analysis, "analyze", slowly)
    assert run("branch", "m.py", "-o", "r.md").exit_code == 2
    assert (folder / "r.md").read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        "branch m.py -o m.py",
        "branch . -o m.py",
        "audit branch m.py --cases cases.csv -o cases.csv",
        "pairwise model.pict -o model.pict",
        "pairwise model.pict --stats --seed-rows cases.csv -o cases.csv",
        "states door.mmd --format markdown -o door.mmd",
    ],
)
def test_not_even_force_replaces_an_input(command):
    assert not is_replaced(f"{command} --force", Path(command.split()[-1]))


def test_tests_among_the_sources_are_no_input_of_the_run_that_replaces_them():
    first = written("branch . -o checks.py").read_bytes()
    assert written("branch . -o checks.py").read_bytes() == first


def test_a_link_is_judged_by_what_it_leads_to_and_stays_a_link(folder):
    (folder / "link.md").symlink_to("real.md")
    assert written("branch m.py -o link.md").is_symlink()
    write(folder, {"real.md": "mine"})
    assert not is_replaced("branch m.py -o link.md", folder / "link.md")


def test_a_device_is_written_to_and_a_log_behind_it_is_kept(folder):
    assert run("branch", "m.py", "-o", os.devnull).exit_code == 0
    write(folder, {"log": "earlier\n"})
    with open("log", "a") as log:
        command = [sys.executable, "-m", "covanalyze", "branch", "m.py", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=log, check=True)
    assert (folder / "log").read_text().startswith("earlier\n# Branch")


@pytest.mark.parametrize(
    ("encoding", "arguments", "shown"),
    [
        ("ascii", "", r"'\u8868'"),
        ("cp932", "--lang ja", "判定網羅"),
        ("euc_jp", "--format tsv", "'表'"),
    ],
)
def test_a_terminal_need_not_be_utf8(encoding, arguments, shown, folder):
    write(folder, {"m.py": "def f(s: str | None):\n    return '表' if s and s[0] else '𠮷'\n"})
    screen, line = pty.openpty()
    command = [sys.executable, "-m", "covanalyze", "mcdc", "m.py", *arguments.split()]
    settings = {"PYTHONIOENCODING": encoding, "COLUMNS": "200", "NO_COLOR": "1"}
    with subprocess.Popen(command, stdout=line, env=os.environ | settings) as process:
        os.close(line)
        data = b""
        with suppress(OSError):  # which is how Linux says that the terminal has been closed
            while more := os.read(screen, 4096):
                data += more
    os.close(screen)
    assert process.returncode == 0
    assert shown in data.decode(encoding).replace('"', "'")
    assert r"\U00020bb7" in data.decode(encoding)


def test_a_sheet_may_be_named_with_characters_that_take_two_units(folder):
    name = "𠮷" * 20
    write(folder, {f"{name}a.py": SIGN, f"{name}b.py": SIGN})
    book = openpyxl.load_workbook(written(f"branch {name}a.py {name}b.py -o r.xlsx"))
    assert book.sheetnames[1:3] == ["𠮷" * 15, "𠮷" * 13 + " (2)"]


def test_our_own_tests_take_no_proof_away(folder):
    source = "LIMIT = 5\nmode = 0\ndef use(n):\n global mode\n mode = n\n"
    source += "def f():\n if LIMIT > 9: return 1\n return 2 if mode else 3\n"
    write(folder, {"m.py": source, "pyproject.toml": ""})
    before = run_json("branch", "m.py")
    assert before["functions"][1]["dead"]
    written("branch m.py -o test_m.py")
    assert run_json("branch", "m.py") == before
