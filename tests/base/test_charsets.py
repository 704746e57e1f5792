"""Encodings go by Python's names and by Java's."""

import json
import subprocess

import pytest

import covanalyze
from covanalyze.base.charsets import _table, java_charset, python_codec
from support.command import run, run_json
from support.running import needs_jdk, results

JAVA = 'class Greeting { static String of(int n) { return n > 0 ? "髙表示" : ""; } }'
ENCODE = """
import java.nio.charset.Charset;
public class Encode {
    public static void main(String[] names) {
        for (String name : names) {
            Charset charset = Charset.forName(name);
            StringBuilder text = new StringBuilder();
            for (char c : "a\\\\~\\u00e9\\u0416\\u03b1\\u05d0\\u0e01\\u8868\\ud55c".toCharArray())
                if (charset.newEncoder().canEncode(c)) text.append(c);
            System.out.println(java.util.Arrays.toString(text.toString().getBytes(charset))
                + ";" + java.util.Arrays.toString(text.chars().toArray()));
        }
    }
}
"""


@needs_jdk
def test_each_name_reads_what_the_jdk_writes_under_it(tmp_path):
    # Without a byte order mark, Python reads UTF-32 in the machine's order.
    names = [name for _, *own in _table() for name in own if name != "UTF-32"]
    names.remove("gb18030-2022")  # newer than some JDKs
    (tmp_path / "Encode.java").write_text(ENCODE)
    done = subprocess.run(
        ["java", tmp_path / "Encode.java", *names], capture_output=True, text=True, check=True
    )
    for name, line in zip(names, done.stdout.splitlines(), strict=True):
        data, text = map(json.loads, line.split(";"))
        read = bytes(byte % 256 for byte in data).decode(python_codec(name))
        assert read == "".join(map(chr, text)), name


@pytest.mark.parametrize(
    ("name", "for_javac"),
    [
        ("cp932", "windows-31j"),
        ("euc_jp", "EUC-JP"),
        ("utf-8-sig", "UTF-8"),
        ("MS949", "x-windows-949"),
    ],
)
def test_javac_gets_a_name_that_means_the_same(name, for_javac):
    assert java_charset(name) == for_javac


@pytest.mark.parametrize("name", ["Windows-31J", "MS932", "csWindows31J", "windows-932"])
def test_sources_and_tables_are_read_under_javas_names(name, tmp_path):
    source, table = tmp_path / "Greeting.java", tmp_path / "cases.csv"
    source.write_bytes(JAVA.encode("cp932"))
    table.write_bytes("n,expected\n1,髙表示\n".encode("cp932"))
    assert '"髙表示"' in results(run_json("branch", source, "--encoding", name)["functions"][0])
    assert covanalyze.analyze(source, encoding=name).to_dict()["functions"]
    source.write_text(JAVA, "utf-8")
    audit = run_json("audit", "branch", source, "--cases", table, "--cases-encoding", name)
    assert audit["functions"][0]["existing"][0]["verdict"] == "passed"


@pytest.mark.parametrize("name", ["x-IBM930", "base64", "zlib", "undefined"])
def test_what_is_no_text_encoding_of_pythons_is_refused(name, tmp_path):
    (tmp_path / "A.java").write_text("class A {}")
    result = run("branch", tmp_path / "A.java", "--encoding", name)
    assert result.exit_code == 2
    assert f"unknown encoding {name!r}" in result.stderr
