"""What depends on the platform stays unknown, and what leads outside the program is known to."""

import pytest

from covanalyze.languages.java import library
from covanalyze.languages.java.library.catalog import member
from covanalyze.languages.java.library.dispatch import send
from covanalyze.symbolic import inexact, terms
from covanalyze.symbolic.values import Int
from support.jdk_oracle import Run


def call(signature, *arguments):
    return ("call", member(signature), list(arguments))


def last_value(*steps):
    run = Run(steps, "concrete")
    return None if run.gave_up else run.show(run.ending, run.values[-1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("HashSet", None), ("LinkedHashSet", "'[b,<32>a]'"), ("TreeSet", "'[a,<32>b]'")],
)
def test_only_a_specified_order_is_known(name, expected):
    items = [("String", "b"), ("String", "a"), call("List.of(Object,Object)", 0, 1)]
    assert (
        last_value(*items, call(f"{name}.new(Collection)", 2), call("Object.toString()", 3))
        == expected
    )


def test_a_decimal_separator_is_known_only_with_a_locale():
    given = [
        ("double", 1.25),
        ("array", "Object", [0]),
        ("String", "%.1f"),
        ("field", "Locale", "ROOT"),
    ]
    assert last_value(*given, call("String.format(String,Object[])", 2, 1)) is None
    assert last_value(*given, call("String.format(Locale,String,Object[])", 3, 2, 1)) == "'1.3'"


@pytest.mark.parametrize(
    "steps",
    [
        [("double", 2e23), call("Double.toString(double)", 0)],
        [("int", 0x32FF), call("Character.isDefined(int)", 0)],
        [("String", "é"), call("String.getBytes()", 0)],
        [call("System.lineSeparator()")],
        [call("Object.new()"), call("Object.hashCode()", 0)],
        [("String", "a"), ("int", 2**31 - 1), call("String.repeat(int)", 0, 1)],
        [("String", "a" * 60 + "!"), ("String", "(a+)+"), call("String.matches(String)", 0, 1)],
    ],
)
def test_a_result_that_is_not_sure_is_not_given(steps):
    assert last_value(*steps) is None


@pytest.mark.parametrize(
    ("argument", "floors"), [(20.0, {1}), (1000.0, {3}), (999.9999999999999, {2, 3})]
)
def test_a_logarithm_is_known_but_for_its_last_digits(argument, floors):
    steps = [("double", argument), call("Math.log10(double)", 0), call("Double.intValue()", 1)]
    run = Run(steps, "concrete")
    assert set(inexact.possible(run.m, run.values[-1].term)) == floors
    assert inexact.possible(run.m, terms.add(run.values[-1].term, terms.int_var("x"))) is None


@pytest.mark.parametrize(
    ("signature", "outside"),
    [
        ("System.currentTimeMillis()", True),
        ("LocalDate.now()", True),
        ("File.delete()", True),
        ("Files.delete(Path)", True),
        ("FileWriter.new(String)", True),
        ("Random.nextInt(int)", True),
        ("DriverManager.getConnection(String)", True),
        ("ZipFile.new(String)", True),
        ("HttpRequest.BodyPublishers.ofFile(Path)", True),
        ("HttpRequest.BodyPublishers.ofString(String)", False),
        ("java.sql.Date.new(long)", False),
        ("File.new(String)", False),
        ("LocalDate.of(int,int,int)", False),
        ("System.arraycopy(Object,int,Object,int,int)", False),
    ],
)
def test_outside_effects(signature, outside):
    assert member(signature).outside is outside


def test_an_override_hides_the_generic_method_that_it_implements():
    methods = library.find_class("java.lang.String").methods("compareTo")
    assert [each.key for each in methods] == ["compareTo(String)"]
    assert library.find_class("java.util.String") is None


def test_two_classes_may_share_a_simple_name():
    ours, theirs = map(library.find_class, ("java.util.Date", "java.sql.Date"))
    assert (ours.qualified, theirs.qualified) == ("java.util.Date", "java.sql.Date")
    assert theirs.ancestors["Date"] is ours
    assert member("ResultSet.getDate(int)").returns.name == "java.sql.Date"


def test_a_member_lists_what_it_throws():
    assert [each.name for each in member("Connection.close()").throws] == ["java.sql.SQLException"]
    assert member("String.length()").throws == ()


@pytest.mark.parametrize(
    ("name", "mocked"),
    [
        *(("java.sql.Connection", True), ("java.io.PrintWriter", True), ("java.io.File", True)),
        *(("java.net.URL", False), ("java.lang.ClassLoader", False), ("java.io.Reader", False)),
    ],
)
def test_what_a_test_cannot_build_is_mocked_if_it_can_be(name, mocked):
    first = library.input_type(library.find_class(name)).candidates[0]
    assert (first.kind == "mock") is mocked


def test_a_date_may_hold_a_time_of_which_only_bounds_are_known():
    m = Run([], "concrete").m
    now = Int(terms.int_var("now", 10**12, 4 * 10**12), library.LONG)
    today, old = (send(m, "Date.new(long)", it) for it in (now, Int(5, library.LONG)))
    again = send(m, "Date.from(Instant)", send(m, "Date.toInstant()", today))
    assert send(m, "Date.before(Date)", old, again).term is True
    assert (5, 4 * 10**12) in m.hints
