"""One command writes the tests of a build, each into its own module."""

from pathlib import Path

import pytest

from support.command import names, run, run_json
from support.java_builds import Computer, modules, parent, pom, tags

SOURCE = "package p;\npublic class %s { public static int twice(int a) { return 2 * a; } }\n"
BUILDS = {
    "maven": {
        "pom.xml": pom("top:1", modules("app", "libs/core")),
        "app/pom.xml": pom("app", parent("top:1")),
        "libs/core/pom.xml": pom("core", parent("top:1", relativePath="../..")),
    },
    "gradle": {"settings.gradle": "include 'app', 'libs:core'", "app/build.gradle.kts": ""},
}
IN_EACH = ["app/src/test/java/p/ABranchTest.java", "libs/core/src/test/java/p/ABranchTest.java"]


@pytest.fixture(params=BUILDS)
def build(request, tmp_path, monkeypatch):
    computer = Computer(tmp_path, monkeypatch)
    sources = {f"{each}/src/main/java/p/A.java": SOURCE % "A" for each in ("app", "libs/core")}
    computer.write(BUILDS[request.param] | sources)
    monkeypatch.chdir(computer.project)
    return computer


def written(*arguments):
    result = run("branch", "--format", "junit", *arguments)
    assert result.exit_code == 0, result.stderr
    return sorted(each.as_posix() for each in Path().rglob("*Test.java"))


@pytest.mark.parametrize("output", [".", "src/test/java"])
def test_each_module_gets_its_own_tests_again_and_again(build, output):
    assert written(".", "-o", output) == IN_EACH
    assert written(".", "-o", output) == IN_EACH
    assert not Path("src").exists()


@pytest.mark.parametrize("output", [".", "app", "app/src/test/java", "src/test/java"])
def test_one_module(build, output):
    assert written("app", "-o", output) == IN_EACH[:1]


@pytest.mark.parametrize("output", ["out", "app/src/test/java"])
def test_any_other_folder_is_a_plain_source_root(build, output):
    expected = [f"{output}/p/ABranch2Test.java", f"{output}/p/ABranchTest.java"]
    assert written(".", "-o", output) == expected


def test_a_modules_own_test_folder(build):
    own = tags(build=tags(testSourceDirectory="tests"))
    if Path("pom.xml").exists():
        build.write({"app/pom.xml": pom("app", parent("top:1"), own)})
    else:
        build.write({"app/build.gradle.kts": 'sourceSets["test"].java.setSrcDirs(listOf("tests"))'})
    assert written(".", "-o", ".") == ["app/tests/p/ABranchTest.java", IN_EACH[1]]
    assert len(names(run_json("branch", "."))) == 2


@pytest.mark.parametrize("output", [".", "src/test/java"])
def test_no_module_is_written_if_a_file_in_one_must_not_be_replaced(build, output):
    build.write({IN_EACH[1]: "class Mine {}"})
    result = run("branch", ".", "--format", "junit", "-o", output)
    assert result.exit_code == 2
    assert "not replaced" in result.stderr
    assert not Path(IN_EACH[0]).exists()


def test_tests_and_outputs_are_analysed_only_when_named(build):
    folders = ["app/src/test/java", "app/target/generated-sources", "libs/core/build/generated"]
    build.write({f"{each}/p/B.java": SOURCE % "B" for each in folders})
    build.write({"app/src/main/java/build/C.java": SOURCE % "C"})
    assert sorted(names(run_json("branch", "."))) == ["A.twice", "A.twice", "C.twice"]
    assert sorted(names(run_json("branch", "app/src"))) == ["A.twice", "C.twice"]
    assert names(run_json("branch", folders[0])) == ["B.twice"]
