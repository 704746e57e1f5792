"""What cannot be read on the class path costs only what uses it, and is named."""

import random
import zipfile

import pytest

from covanalyze.languages.java.source.class_path import LARGEST
from support.command import run, run_json, write
from support.java_libraries import class_files, write_jar
from support.junit import needs_jdk

pytestmark = needs_jdk

SOURCES = {
    "lib/Good.java": "package lib; public class Good { public static int one() { return 1; } }",
    "lib/Bad.java": """package lib;
        @Deprecated(since = "1") public class Bad<T extends Number> implements Cloneable {
            public static final String TEXT = "a";
            static final int[] TABLE = {1, 2};
            public enum Kind { A }
            private long total;
            public Bad(long total) { this.total = total; }
            public long getTotal() { return total; }
            public static int two() throws IllegalStateException {
                java.util.function.IntSupplier it = () -> (TEXT + TABLE[0]).length();
                try {
                    switch (TABLE[1]) { case 1: case 2: case 3: return it.getAsInt(); }
                } catch (RuntimeException e) {
                    return -1;
                }
                return (int) new Bad<Long>(2).total;
            }
        }""",
    "src/Uses.java": """class Uses {
        static int good() { return lib.Good.one(); }
        static int bad() { return lib.Bad.two(); }
        static lib.Bad<Long> made(lib.Bad<Long> it) { return new lib.Bad<>(it.getTotal()); }
    }""",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write(folder, SOURCES)
    files = class_files(folder.glob("lib/*"), folder / "classes")
    write_jar(folder / "good.jar", {"lib/Good.class": files.pop("lib/Good.class")})
    return folder, files


def _arguments(built, entry):
    folder = built[0]
    return "branch", folder / "src", "--no-stubs", "--classpath", f"{entry}:{folder / 'good.jar'}"


def _results(built, entry, *options):
    report = run_json(*_arguments(built, entry), *options)
    assert report["errors"] == []
    cases = {it["name"]: it["cases"] for it in report["functions"]}
    return [[it["expected"]["value"] for it in cases[name]] for name in ("Uses.good", "Uses.bad")]


def _assert_costs_only_its_users(built, entry, *words):
    good, bad = _results(built, entry)
    assert good == ["1"]
    assert not any(bad)
    said = " ".join(run(*_arguments(built, entry)).output.split())
    assert all(word in said for word in words), said


def test_an_undamaged_jar_and_a_folder_of_classes_are_followed(built, tmp_path):
    assert _results(built, write_jar(tmp_path / "a.jar", built[1])) == [["1"], ["2"]]
    assert _results(built, built[0] / "classes") == [["1"], ["2"]]


@pytest.mark.parametrize(
    "damage",
    [lambda it: b"", lambda it: b"<html>Not found</html>", lambda it: it[: len(it) // 2]],
    ids=["empty", "an error page", "truncated"],
)
def test_a_jar_that_is_no_archive(built, tmp_path, damage):
    jar = write_jar(tmp_path / "broken.jar", built[1])
    jar.write_bytes(damage(jar.read_bytes()))
    _assert_costs_only_its_users(built, jar, "broken.jar on the class path cannot be read")


@pytest.mark.parametrize(
    "damage, problem",
    [
        (lambda it: b"", "it is no class file"),
        (lambda it: it[:100], "it is damaged"),
        (lambda it: it[:-3], "it is cut short"),
        (lambda it: it[:6] + b"\0\x63" + it[8:], "it is for Java 55"),
        (lambda it: it + bytes(LARGEST), "it is too large"),
    ],
    ids=["empty", "half a pool", "no end", "too new", "a zip bomb"],
)
def test_a_class_file_that_cannot_be_read(built, tmp_path, damage, problem):
    files = built[1] | {"lib/Bad.class": damage(built[1]["lib/Bad.class"])}
    jar = write_jar(tmp_path / "broken.jar", files)
    _assert_costs_only_its_users(built, jar, "lib.Bad in broken.jar", problem)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_an_entry_whose_packed_bytes_are_damaged(built, tmp_path, method):
    jar = tmp_path / "broken.jar"
    with zipfile.ZipFile(jar, "w", method) as archive:
        archive.writestr("lib/Bad.class", built[1]["lib/Bad.class"])
    data = jar.read_bytes()
    jar.write_bytes(data[:60] + b"\xff" * 20 + data[80:])
    _assert_costs_only_its_users(built, jar, "lib.Bad in broken.jar")


def test_a_changed_byte_anywhere_is_no_error(built, tmp_path):
    chance, original = random.Random(1), built[1]["lib/Bad.class"]
    for number in range(12):
        data = bytearray(original)
        for _ in range(2):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        jar = write_jar(tmp_path / f"{number}.jar", built[1] | {"lib/Bad.class": data})
        assert _results(built, jar, "--timeout", 1)[0] == ["1"]
