"""What PICT's users rely on. Exit codes, counts and layouts are those that PICT 3.7.4 gives."""

import json
import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

from covanalyze.base.errors import InputError
from covanalyze.cli.main import main
from covanalyze.pairwise import design
from covanalyze.pairwise.model import Dialect
from covanalyze.pairwise.pict import parse_pict

PLAIN = "A: 1, 2\nB: x, y\n"
THREE = "A: 1, 2, 3\nB: 1, 2, 3\nC: 1, 2\n"


@pytest.fixture
def pict(tmp_path, monkeypatch, capfdbinary):
    """Runs the installed command's entry point on a model. Gives the exit code and both streams."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    module, function = project["project"]["scripts"]["covanalyze-pict"].split(":")
    monkeypatch.chdir(tmp_path)

    def run(text, *options, encoding="utf-8", name="m.txt"):
        Path("m.txt").write_bytes(text.encode(encoding))
        monkeypatch.setattr("sys.argv", ["covanalyze-pict", name, *options])
        try:
            status = getattr(import_module(module), function)() or 0
        except SystemExit as exit:
            status = exit.code
        out, err = capfdbinary.readouterr()
        return status, out.decode(encoding).replace("\r\n", "\n"), err.decode()

    return run


@pytest.fixture
def pairwise(tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "m.pict").write_text(text, "utf-8")
        result = CliRunner().invoke(main, ["pairwise", str(tmp_path / "m.pict"), *options])
        assert result.exit_code == status, result.output
        return result.stdout

    return run


@pytest.mark.parametrize(
    "text, options, status",
    [
        (PLAIN, "-O:1.5 /r:word /v /p /x:3 /C", 0),
        (PLAIN, "/d:~", 0),
        (PLAIN + "[Gone] = 1;", "", 0),
        (PLAIN + "{ A, Gone } @ 2", "", 0),
        (PLAIN + "C:", "", 0),
        (PLAIN, "/o:0", 3),
        (PLAIN, "/o:1 -o:1", 3),
        (PLAIN, "/d:ab", 3),
        (PLAIN, "/n:space", 3),
        (PLAIN, "/f:xml", 3),
        (PLAIN, "/r:", 3),
        (PLAIN, "other.txt", 3),
        (PLAIN, "/o:3", 4),
        (PLAIN + "[A] = ;", "/o:3", 4),
        (THREE + "{ A, B }", "/o:3", 4),
        (PLAIN + "{ A, B }\nC: 1", "", 4),
        (PLAIN + "{ }", "", 4),
        (PLAIN + "C: ~1", "", 4),
        (PLAIN + "a: 1", "", 4),
        (PLAIN + "NOT [A] = 1;", "", 4),
        ("", "", 4),
        (PLAIN + "[A] = 1", "", 5),
        (PLAIN + '[A] = "1";', "", 5),
        (PLAIN + "[A] = [A];", "", 5),
        (PLAIN + "[A] + 1 = 2;", "", 5),
        (PLAIN + '[B] <> "\\n";', "", 5),
        (PLAIN + "[A] = 1; # why", "", 5),
        (PLAIN + "[A] = 3;", "", 5),
        (PLAIN + "C: 1, ~2\n[C] = 2;", "", 5),
        (PLAIN, "/e:missing.txt", 6),
    ],
)
def test_exit_codes(pict, text, options, status):
    found, out, err = pict(text, *options.split())
    assert found == status, err
    assert err.startswith("Input Error: ") and not out if status else out.startswith("A\tB")


def test_the_first_argument_is_the_model_or_asks_for_help(pict):
    assert pict(PLAIN, name="/o:2")[0] == 4
    status, out, _ = pict(PLAIN, name="/?")
    assert status == 3 and "Usage: covanalyze-pict model [options]" in out


def test_a_rule_that_is_passed_over_is_named_and_the_others_hold(pict):
    _, out, err = pict(PLAIN + '[Gone] = 1;\nIF [A] = 1 THEN [B] = "x";')
    assert out == "A\tB\n1\tx\n2\tx\n2\ty\n"
    assert "m.txt:3:1: this rule is left out: unknown parameter 'Gone'" in err


def test_seed_rows_come_first_and_a_foreign_file_is_a_warning(pict):
    Path("seeds.txt").write_text("B\tA\ny\t2\n")
    assert pict(PLAIN, "/e:seeds.txt")[1].startswith("A\tB\n2\ty\n")
    Path("seeds.txt").write_text("X\tY\n1\t2\n")
    status, _, err = pict(PLAIN, "/e:seeds.txt")
    assert status == 0 and "the seed rows are left out" in err


def test_a_seed_row_that_another_holds_is_dropped(pict):
    Path("seeds.txt").write_text("A\tB\n2\t\n2\ty\n2\ty\n")
    assert pict(PLAIN, "/e:seeds.txt")[1] == "A\tB\n2\ty\n1\tx\n1\ty\n2\tx\n"


def test_the_output_is_in_the_models_encoding(pict, monkeypatch):
    model, rows = "色: 赤\r\n表示: ポップ\r\n", "色\t表示\n赤\tポップ\n"
    assert pict("\ufeff" + model)[1] == "\ufeff" + rows
    assert pict(model, "--encoding=cp932", encoding="cp932")[1] == rows
    monkeypatch.setattr("locale.getencoding", lambda: "cp932")
    assert pict(model, encoding="cp932")[1] == rows
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")
    status, _, err = pict(model, encoding="cp932")
    assert status == 4 and "--encoding cp932" in err


@pytest.mark.parametrize(
    "text, combinations, rows",
    [
        ("A: a, b\nB: x, y\nN: 1, ~2", 8, 6),
        (THREE + "IF [A] = 1 THEN [B] = 1;", 19, 8),
        (THREE + "{ A, B } @ 2", 29, 18),
        ("A: 1, 2, 3\nB: 1, 2, 3\n$C: 1, 2", 11, 9),
    ],
)
def test_statistics(pict, pairwise, text, combinations, rows):
    layout = (
        rf"Combinations:   {combinations}\nGenerated tests:{rows}\nGeneration time:0:\d\d:\d\d\n"
    )
    assert re.fullmatch(layout, pict(text, "/s")[1])
    assert re.fullmatch(layout, pairwise(text, "/s"))


def test_layouts(pict, pairwise):
    text = 'A: "q"\nB: 1, ~2'
    rows = [[{"key": "A", "value": '"q"'}, {"key": "B", "value": each}] for each in "12"]
    assert (
        pict(text, "/f:json")[1] == pairwise(text, "/f:json") == json.dumps(rows, indent=2) + "\n"
    )
    assert pict(text, "/f:text")[1] == pairwise(text, "/f:text") == 'A\tB\n"q"\t1\n"q"\t~2\n'


@pytest.mark.parametrize("flag", ["/f:json", "/s"])
def test_picts_layouts_replace_themselves_but_not_an_edited_file(pairwise, tmp_path, flag):
    output = tmp_path / "out.txt"
    for _ in range(2):
        pairwise(PLAIN, flag, "-o", str(output))
    output.write_text(output.read_text().replace("1", "one").replace("4", "four"))
    pairwise(PLAIN, flag, "-o", str(output), status=2)


def test_own_orders_combine_only_among_themselves(pict):
    model = "A @ 3: 1, 2\nB @ 3: 1, 2\nC @ 3: 1, 2\nD: 1, 2\nE @ 1: 1, 2"
    assert pict(model, "/s")[1].startswith("Combinations:   22\nGenerated tests:8\n")


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "line, name, values",
    [
        ("Colour, red, blue", "Colour", ["red", "blue"]),
        ("Item[0], a, b", "Item[0]", ["a", "b"]),
        ("G[1: a], b", "G[1", ["a]", "b"]),
        ("Not set, a, b;", "Not set", ["a", "b;"]),
        ("{x: a, b", "{x", ["a", "b"]),
        (",a,b", "", ["a", "b"]),
    ],
)
def test_parameter_lines(line, name, values, strict):
    model = parse_pict(f"Size: S, M\n{line}", "m", Dialect(strict=strict))
    last = model.parameters[-1]
    assert (last.name, [value.names[0] for value in last.values]) == (name, values)
    assert not model.warnings


@pytest.mark.parametrize(
    "rule, warned",
    [
        ("IF IsPositive(\n# which\nB\n) THEN [A] = 1;", False),
        ("IF IsPositive\n(B) THEN [A] = 1;", False),
        ("IF [B] LIKE [C] THEN [A] = 1;", False),
        ('IF [B] = "a\nb" TH\nEN [A] = 1;', True),
    ],
)
def test_ways_to_write_one_rule(rule, warned):
    model = parse_pict(f"A: 1, 2\nB: ab, ~y\nC: a*\n{rule}", "m")
    rows = design.Designer(model, design.Settings()).rows
    assert {tuple(row[:2]) for row in rows} == {(0, 0), (0, 1), (1, 1)}
    assert any("runs over two lines" in each for each in model.warnings) == warned


@pytest.mark.parametrize(
    "text, warning",
    [
        ("Fee: 500, 2,000, 3,000", "value '000' more than once; 2,000 is split"),
        ("Fee: 500, 2,500", "2,500 is split at each comma: write 2500"),
        ("Java: JDK (17), JDK (21)", "value 'JDK' more than once; (17) is a weight"),
        ("A: x, y, x", "'A' has the value 'x' more than once"),
        ("Size: S, M\n      L, XL", "m:2: this line is a new parameter, 'L'"),
        ("Time, 9:00, 17:00", "the parameter is named 'Time, 9'"),
        ("Size: 1,100,200", None),
        ("A: x (3), y, ~x", None),
    ],
)
def test_values_that_were_hardly_meant(text, warning):
    found = parse_pict(text, "m").warnings
    assert len(found) == 1 and warning in found[0] if warning else not found


@pytest.mark.parametrize("seeds, rows", [("", 14), ("A\tE\n4\t~n2\n", 14)])
def test_negative_rows_share_the_pairs_that_only_they_can_hold(pict, seeds, rows):
    """Nine pairs of A and B need a negative row, and each negative value needs a row with A = 1."""
    Path("seeds.txt").write_text(seeds)
    model = "A: 1, 2, 3, 4\nB: 1, 2, 3\nE: p, ~n1, ~n2\nIF IsPositive(E) THEN [A] = 1;"
    assert len(pict(model, "/e:seeds.txt")[1].splitlines()) == 1 + rows


def test_a_value_that_is_ruled_out_adds_nothing_to_the_bound_of_a_sub_model():
    model = parse_pict("A: 1\nB: 1\nC: 1, 2, 3\n{ A, B }\n[C] = 1;", "m")
    assert design.Designer(model, design.Settings()).design().lower_bound == 1


def uniform(count, size):
    return "".join(f"P{n}: {', '.join(map(str, range(size)))}\n" for n in range(count))


@pytest.mark.parametrize(
    "text, order, limit",
    [
        (uniform(1001, 1), 2, "1,000 parameters"),
        (uniform(200, 2), 3, "500,000 sets"),
        (uniform(1000, 5), 2, "10,000,000 combinations"),
        (uniform(1000, 5) + "{ P0, P1 } @ 1", 2, "10,000,000 combinations"),
        (uniform(2, 317), 2, "100,000 rows"),
        (uniform(6, 10) + "{ P0, P1, P2 } @ 3\n{ P3, P4, P5 } @ 3", 2, "100,000 rows"),
    ],
    ids=range(6),
)
def test_a_limit_is_found_before_anything_is_listed_or_solved(monkeypatch, text, order, limit):
    monkeypatch.delattr(design, "required_groups")
    monkeypatch.delattr(design, "Constraints")
    with pytest.raises(InputError, match=f"limit of {limit}"):
        design.Designer(parse_pict(text, "m"), design.Settings(order))
