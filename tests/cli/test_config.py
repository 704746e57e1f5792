import json

import pytest

from support.command import ROOT, names, run, write

SOURCE = "def f(a: int):\n    return a\n\ndef g(a: int):\n    return a\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path, {"src/m.py": SOURCE, "src/made/n.py": SOURCE, ".git/HEAD": ""})
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path


def test_options_come_from_pyproject_and_the_command_line_wins(project):
    settings = 'format = "json"\nfunction = "g"\nexclude = ["made/"]\nloop_bound = 3\n'
    write(project, {"pyproject.toml": f"[tool.covanalyze]\n{settings}"})
    assert names(json.loads(run("branch", ".").stdout)) == ["g"]
    assert names(json.loads(run("branch", ".", "--function", "f").stdout)) == ["f"]
    assert run("branch", ".", "-o", "r.md").exit_code == 0
    assert (project / "src/r.md").read_text().startswith("# Branch")
    assert run("cfg", ".").stdout.startswith("flowchart")
    assert "4 functions" in run("--no-config", "branch", ".").stdout


def test_a_pattern_is_relative_to_the_file_that_holds_it(project):
    write(project, {"covanalyze.toml": 'format = "json"\nexclude = ["src/made/"]\n'})
    assert names(json.loads(run("branch", ".").stdout)) == ["f", "g"]


def test_a_table_speaks_to_its_own_command(project):
    settings = '\ufefflang = "ja"\r\nfail-on = ["dead"]\r\n[c0]\r\nlang = "en"\r\n'
    write(project, {"covanalyze.toml": settings, "pyproject.toml": "[tool.covanalyze]\nx = 1"})
    assert run("branch", "m.py").stdout.startswith("# 分岐網羅")
    assert run("statement", "m.py").stdout.startswith("# Statement")
    assert "状態遷移" in run("states", ROOT / "fixtures/states/player.mmd").stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("timout = 3", "timout is not an option; did you mean timeout?"),
        ("timeout = -1", "timeout: expected more than 0"),
        ("jobs = 1.5", "jobs: '1.5' is not a valid integer"),
        ('lang = "fr"', "lang: 'fr' is not one of"),
        ('lang = ["en"]', "one value, not a list"),
        ('no-stubs = "no"', "takes true or false"),
        ("run = true", "only on the command line"),
        ("[branch]\nrun = true", "only on the command line"),
        ("force = true", "only on the command line"),
        ('output = "a\\u0000"', "null character"),
        ("[brnch]\njobs = 1", "did you mean branch?"),
        ("lang = ja", "line 1"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(project, settings, message):
    write(project, {"covanalyze.toml": settings})
    result = run("branch", "m.py")
    assert result.exit_code == 2
    assert "covanalyze.toml: " in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize(
    "settings",
    [
        'output = "../stolen.md"',
        'output = "{outside}/stolen.md"',
        'output = "out/stolen.md"',
        'output = "linked.md"',
        'output = ".git/hooks/stolen.md"',
        'output = "env/lib/stolen.pth"',
        '[branch]\noutput = "src/../../stolen.md"',
        'output = "tests"\nformat = "junit"',
    ],
)
def test_a_configured_output_stays_inside_the_project(settings, tmp_path, monkeypatch):
    project = tmp_path / "project"
    java = "package p; class A { static int f(int n) { return n; } }"
    files = {"src/A.java": java, ".git/HEAD": "", "env/pyvenv.cfg": "", "tests/a": ""}
    write(project, files | {"covanalyze.toml": settings.format(outside=tmp_path)})
    (project / "out").symlink_to(tmp_path)
    (project / "tests/p").symlink_to(tmp_path)
    (project / "linked.md").symlink_to(tmp_path / "stolen.md")
    monkeypatch.chdir(project / "src")
    before = set(tmp_path.rglob("*"))
    for flags in [], ["--force"]:
        result = run("branch", "A.java", *flags)
        assert result.exit_code == 2
        assert "covanalyze.toml: output leads to" in result.stderr
    assert set(tmp_path.rglob("*")) == before
    assert run("branch", "A.java", "-o", tmp_path / "mine.md").exit_code == 0


def test_a_configured_output_is_relative_to_its_file_and_replaces_nothing_of_ones_own(project):
    write(project, {"covanalyze.toml": 'output = "src/../docs/r.md"'})
    assert [run("branch", "m.py").exit_code for _ in range(2)] == [0, 0]
    assert (project / "docs/r.md").read_text().startswith("# Branch")
    write(project, {"docs/r.md": "mine"})
    assert run("branch", "m.py").exit_code == 2


def test_a_configured_input_stays_inside_the_project_too(project):
    write(project, {"covanalyze.toml": '[audit]\ncases = "../secrets.csv"'})
    result = run("audit", "branch", "m.py")
    assert (result.exit_code, "cases leads to" in result.stderr) == (2, True)


def test_a_strangers_file_in_a_shared_folder_is_not_read(tmp_path, monkeypatch):
    write(tmp_path, {"covanalyze.toml": 'lang = "ja"', "mine/m.py": SOURCE})
    monkeypatch.chdir(tmp_path / "mine")
    tmp_path.chmod(0o1777)
    assert run("branch", "m.py").stdout.startswith("# 分岐網羅")
    monkeypatch.setattr("os.getuid", lambda: tmp_path.stat().st_uid + 1)
    assert run("branch", "m.py").stdout.startswith("# Branch")
