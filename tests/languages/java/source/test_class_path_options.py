"""How `--classpath`, `--diff` and `--run` change the search for dependencies."""

import os

import pytest

from covanalyze.base.settings import Settings
from covanalyze.languages.java.source.builds import asking
from covanalyze.languages.java.source.dependencies import dependencies_of
from support.command import run, write
from support.java_builds import modules, parent, pom, uses

APP = "app/src/main/java"


@pytest.fixture(autouse=True)
def two_modules(computer):
    computer.install("lib:1")
    computer.write(
        {
            "pom.xml": pom("top:1", modules("app", "core")),
            "app/pom.xml": pom("app", parent("top:1"), uses("core:1", "lib:1", "late:1")),
            "core/pom.xml": pom("core", parent("top:1")),
        }
    )
    computer.sources(APP, "core/src/main/java")


def wrapper(computer, command):
    """Stands in for Maven. Gives the file in which it notes each call."""
    script = f"""echo "$@" >> calls\n{command}\n"""
    computer.write({"mvnw": script})
    return computer.project / "calls"


def test_a_named_class_path_replaces_the_jars_but_not_the_sources(computer):
    computer.write({"lib/a.jar": "", "lib/b.JAR": "", "lib/notes.txt": ""})
    named = os.pathsep.join([f"{computer.project}/lib/*", str(computer.home)])
    assert computer.jars(APP, classpath=named) == "a b home"
    assert computer.roots(APP, classpath=named) == ["core/src/main/java"]
    assert computer.notices(APP, classpath=named) == []


def test_an_entry_that_does_not_exist_is_one_error(computer):
    result = run("branch", computer.project, "--classpath", "nowhere.jar")
    assert result.exit_code == 2
    assert result.stderr == "covanalyze: --classpath: nowhere.jar does not exist\n"


def test_an_old_version_has_todays_jars_and_its_own_siblings(computer, tmp_path):
    copy = tmp_path / "old" / computer.project.name
    write(copy, {f"{root}/p/A.java": "" for root in (APP, "core/src/main/java")})
    (copy / ".git").mkdir()
    computer.sources("core/target/generated-sources/api")
    found = dependencies_of(copy / APP, Settings(original=computer.project / APP / "p/A.java"))
    generated = computer.project / "core/target/generated-sources/api"
    assert found.source_roots == [copy / APP, copy / "core/src/main/java", generated]
    assert [each.name for each in found.class_path] == ["lib-1.jar"]


def test_the_tool_is_asked_only_under_run_and_only_for_what_is_missing(computer):
    calls = wrapper(computer, "")
    computer.found(APP)
    computer.found(APP, run=True, classpath="")
    computer.found("core/src/main/java", run=True)
    assert not calls.exists()


def test_the_tool_is_asked_once(computer):
    computer.write({"told.jar": ""})
    calls = wrapper(computer, 'echo "$PWD/told.jar:$PWD/core" > "${3#*=}"')
    assert (computer.jars(APP, run=True), computer.notices(APP, run=True)) == ("told", [])
    assert calls.read_text().count("--projects app --also-make") == 1


@pytest.mark.parametrize(
    ("command", "problem"), [("exit 3", "exit status 3"), ("exec sleep 20", "no answer in 0.5 s")]
)
def test_a_tool_that_fails_leaves_what_was_found(computer, monkeypatch, command, problem):
    monkeypatch.setattr(asking, "SECONDS_TO_ANSWER", 0.5)
    wrapper(computer, command)
    assert computer.jars(APP, run=True) == "lib-1"
    missing, failed = computer.notices(APP, run=True)
    assert "org.x:late:1" in missing
    assert f"Maven was asked for the class path, and failed ({problem}" in failed
