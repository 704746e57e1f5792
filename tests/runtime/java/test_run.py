"""`--run` on the JVM."""

import subprocess

import pytest

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.language import open_language
from covanalyze.runtime.java.repair import Repair
from covanalyze.runtime.session import open_runtime
from covanalyze.suite.design.pipeline import design
from support.command import run, run_json, write
from support.running import FIXTURES, by_name, needs_jdk, results, statuses

USES_A_LIBRARY = """package shop;

import tax.Rates;

public class Price {
    @tax.Checked
    static int net(int gross) {
        return gross > 0 ? gross : 0;
    }

    static int taxed(int net) {
        return net + Rates.of(net);
    }
}
"""


@needs_jdk
@pytest.mark.parametrize("name, rows", [("Constructs.java", 30), ("Lambdas.java", 20)])
def test_probes_change_nothing_and_see_the_routes_that_were_predicted(name, rows):
    report = run_json("cdc", FIXTURES / name, "--run", "--timeout", "2")
    cases = [case for function in report["functions"] for case in function["cases"]]
    assert len(cases) > rows
    assert [case for case in cases if not case["confirmed"] or "disagreement" in case] == []


@needs_jdk
def test_one_jvm_searches_repeats_and_survives():
    language = open_language("java")
    source = language.read(FIXTURES / "Hidden.java")
    bucket, identity, hostile = source.functions
    with open_runtime("java") as runtime:
        (table,) = design(language, source, bucket, Options("mcdc"), "", runtime).tables
        assert {goal.status for goal in table.goals} == {"covered"}
        assert {case.expected.value for case in table.cases} == {'"hot"', '"exact"', '"cold"'}
        assert all(case.confirmed for case in table.cases)

        (table,) = design(language, source, identity, Options(), "", runtime).tables
        assert [(case.expected.kind, case.confirmed) for case in table.cases] == [
            ("unknown", False)
        ]

        bench = runtime.load(language, source, hostile, Options())
        of = hostile.parameters[0].type
        first, hang, halt, greed, last = (bench.attempt(Inputs((Datum(of, n),))) for n in range(5))
    assert first.result.value == last.result.value == 7
    assert "in time" in hang.reason
    assert "ended" in halt.reason
    assert "memory" in greed.reason


@needs_jdk
def test_a_missing_library_costs_only_the_methods_that_use_it(tmp_path):
    library = {
        "tax/Rates.java": "package tax; public interface Rates {static int of(int n) {return 8;}}",
        "tax/Checked.java": "package tax; public @interface Checked {}",
    }
    write(tmp_path / "library", library)
    write(tmp_path, {"project/src/shop/Price.java": USES_A_LIBRARY})
    price = tmp_path / "project/src/shop/Price.java"
    result = run("branch", price, "--run", "--no-stubs", "--format", "json", "-o", tmp_path / "out")
    assert result.exit_code == 0
    assert "Price.java:12: --run cannot compile Price.taxed" in result.stderr
    assert "--classpath" in result.stderr
    assert (tmp_path / "out").read_text().count('"confirmed": true') == 2

    command = ["javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path / "classes", *library]
    subprocess.run(command, cwd=tmp_path / "library", check=True)
    options = "--function", "taxed", "--no-stubs", "--classpath", tmp_path / "classes"
    taxed = by_name(run_json("branch", price, "--run", *options))["taxed"]
    assert (results(taxed), statuses(taxed)) == (["10"], set())


def test_a_missing_jdk_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    report = run_json(
        "branch", FIXTURES / "Constructs.java", "--function", "labels", "--run", status=2
    )
    (error,) = report["errors"]
    assert "JDK" in error["message"] and "JAVA_HOME" in error["message"]
    assert statuses(report["functions"][0]) == {"covered"}


def test_repair_gives_up_only_what_fails_and_moves_no_line():
    text = USES_A_LIBRARY.replace("package shop;", "package shop; // 税😀")
    units = text.encode("utf-16-le")
    wrong = ("tax.Rates", "tax.Checked", "Rates.of")
    positions = [units.index(each.encode("utf-16-le")) // 2 for each in wrong]
    assert "Rates.of" in Repair(text, positions).without_labels()
    mended = Repair(Repair(text, positions[2:]).without_code(), positions[:2]).without_labels()
    assert not any(each in mended for each in wrong)
    assert mended.split("\n")[7] == text.split("\n")[7]
    assert "throw" in mended.split("\n")[10]
    assert mended.count("\n") == text.count("\n")
