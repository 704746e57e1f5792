"""Values and preconditions as text."""

import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.languages.java.syntax import literals
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support.verdicts import FIXTURES, read, shown

SOURCE = """
import java.util.*;
class A {
    enum Tier { BASIC, GOLD }
    record Order(int total, Tier tier) {}
    static class Box { private int size; Box(int size) { this.size = size * 2; } }
    static final int MOST = 9;
    /** For example {@code f("key=&lt;value&gt;")}. */
    static Box f(String s) { return s.hashCode() == -1 ? null : new Box(1); }
    static int g(int i, long l, byte b, char c, float x, Double d, String s, int[][] grid,
            Tier tier, Order order, List<Order> orders, Box box, boolean on) {
        return i > 5 ? 1 : 0; }
}
"""
LANGUAGE = open_language("java")
FILE = LANGUAGE.read(Path("A.java"), SOURCE)
*_, F, G = FILE.functions


@pytest.mark.parametrize(
    ("parameter", "text"),
    [
        ("i", "-3"),
        ("i", "Integer.MIN_VALUE + 1"),
        ("l", "5L"),
        ("b", "(byte) -7"),
        ("c", r"'\''"),
        ("c", r"'\ud800'"),
        ("x", "0.1f"),
        ("x", "Float.NEGATIVE_INFINITY"),
        ("d", "Double.NaN"),
        ("d", "-0.0"),
        ("d", "null"),
        ("s", r'"a\"\n\u0000あ\\u0041"'),
        ("grid", "new int[][] {{1, 2}, null, {}}"),
        ("tier", "A.Tier.GOLD"),
        ("order", "new A.Order(5, A.Tier.BASIC)"),
        ("orders", "new java.util.ArrayList<>(java.util.List.of(new A.Order(1, null)))"),
        ("box", "new A.Box(4)"),
    ],
)
def test_unparsing_undoes_parsing(parameter, text):
    LANGUAGE.read(Path("A.java"), SOURCE)
    assert LANGUAGE.unparse(LANGUAGE.parse_value(G, parameter, text)) == text


@pytest.mark.parametrize(
    ("parameter", "text", "meant"),
    [
        ("l", "5", "5L"),
        ("b", "7", "(byte) 7"),
        ("i", "MOST + 1", "10"),
        ("tier", "GOLD", "A.Tier.GOLD"),
        ("on", "TRUE", "true"),
        ("s", "two words", '"two words"'),
        ("s", "12", '"12"'),
        ("grid", "{{1}}", "new int[][] {{1}}"),
    ],
)
def test_values_as_people_write_them_in_a_table(parameter, text, meant):
    assert LANGUAGE.unparse(LANGUAGE.parse_value(G, parameter, text)) == meant


@pytest.mark.parametrize(
    ("parameter", "text"),
    [("i", "1.5"), ("i", "null"), ("b", "300"), ("i", "1 +"), ("i", "1 / 0"), ("i", "99999999999"),
     ("tier", "SILVER"), ("order", '"a"'), ("i", "1; int j = 2"), ("nothing", "1")],
)  # fmt: skip
def test_a_value_that_does_not_fit_is_refused(parameter, text):
    with pytest.raises(InputError):
        LANGUAGE.parse_value(G, parameter, text)


def test_a_result_is_read_by_its_fields():
    by_fields = LANGUAGE.parse_value(F, None, "Box(size=2)")
    assert by_fields == LANGUAGE.parse_value(F, None, "new Box(1)")


def test_an_unconstructed_receiver_is_read_back():
    language, source = read(FIXTURES / "verdicts/java/Unbuildable.java")
    add = next(each for each in source.functions if each.name.endswith(".add"))
    text = 'unconstructed(Unbuildable.Meter.class, "limit", 5, "total", 7L)'
    assert language.unparse(language.parse_value(add, "this", text)) == text
    with pytest.raises(InputError):
        language.parse_value(add, "this", text.replace("limit", "nothing"))


def test_a_precondition_limits_rows_and_proofs():
    options = Options(assume=("i > MOST && s != null", "other > 0"))
    lines = shown(design(LANGUAGE, FILE, G, options, "A.java"))
    assert "i=10" in lines
    assert "infeasible i > 5: F" in lines


def test_a_precondition_must_be_a_condition():
    for text in ("i >", "i + 1"):
        with pytest.raises(InputError):
            LANGUAGE.condition(G, text)
    with pytest.raises(LookupError):
        LANGUAGE.condition(G, "age > 0")


def test_documentation_gives_examples():
    assert [datum.value for (datum,) in F.examples] == ["key=<value>"]


@settings(derandomize=True, max_examples=300, database=None)
@given(st.floats(width=32, allow_nan=False, allow_infinity=False, min_value=0, max_value=2.0**127))
def test_a_float_is_written_so_that_it_reads_back(value):
    assert literals.read_float(literals.write_float(abs(value), single=True)) == (value, True)


def test_a_float_literal_is_rounded_once():
    """Just above halfway between two floats, and exactly halfway as a double."""
    value, _ = literals.read_float("1.00000005960464477539062500000001f")
    assert struct.pack(">f", value).hex() == "3f800001"
