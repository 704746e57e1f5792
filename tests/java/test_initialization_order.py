"""A superclass's constant that comes from its subclass stays null if the subclass loads first."""

import pytest

import covanalyze
from support.junit import needs_junit, run_junit

SOURCE = """
abstract class Zone {
    static final Zone UTC = %s;
    static Zone standard() { return Utc.ONE; }
    abstract int offset();
}

final class Utc extends Zone {
    static final Zone ONE = new Utc();
    int offset() { return 0; }
    int shift(int hours) { return hours > UTC.offset() ? 1 : 0; }
}
"""


@needs_junit
@pytest.mark.parametrize("constant", ["Utc.ONE", "standard()"])
def test_the_superclass_is_initialized_first(tmp_path, constant):
    path = tmp_path / "Zone.java"
    path.write_text(SOURCE % constant, "utf-8")
    analysis = covanalyze.analyze([path], "branch", functions=["shift"])
    results = run_junit(analysis.render("junit"), [path], tmp_path)
    assert (results["failed"], len(results["passed"])) == ([], 2)


@needs_junit
def test_run_confirms_the_rows(tmp_path):
    path = tmp_path / "Zone.java"
    path.write_text(SOURCE % "Utc.ONE", "utf-8")
    (function,) = covanalyze.analyze([path], "branch", functions=["shift"], run=True).to_dict()[
        "functions"
    ]
    assert [(case["confirmed"], case.get("disagreement")) for case in function["cases"]] == [
        (True, None)
    ] * 2
