"""What stands between a row and a statement in service code: failures, polling and hidden state."""

import pytest

from covanalyze.ir.types import Type
from covanalyze.languages.language import open_language
from covanalyze.symbolic.modes.simplest import simplest
from support.jars import MOCKITO_5, jars, needs_maven
from support.java_idioms import OPTIONS, Idioms
from support.junit import files_of, needs_junit

pytestmark = [needs_maven, needs_junit]

HIT = 'return "hit"; return "miss";'
SOURCE = (
    "interface Source { String line(); int read(); boolean isDone(); List<String> batch();"
    " void save() throws java.sql.SQLException; String getName(); }"
)
REFUSED = (
    "class Refused extends RuntimeException { enum Code { BUSY, GONE, LOCKED } final Code code;"
    " Refused(Code code, int status) { super(String.valueOf(status)); this.code = code;"
    " if (status < 0) throw new IllegalArgumentException(); } Code code() { return code; } }"
)


def with_source(body, members=""):
    probe = f"static String probe(Source source, int n) throws Exception {{ {body} }}"
    return {"A.java": f"class A {{ {members} {probe} }}", "Source.java": SOURCE}


def after_a_crash(use):
    """The JVM words the message, and some versions give none."""
    return with_source(
        "try { int[] few = {1}; few[n]++; }"
        f' catch (RuntimeException e) {{ {use} return "hit"; }} return "miss";'
    )


def polling(loop):
    return with_source(f"int count = 0; {loop} if (count == 2) {HIT}")


TEXTS = {
    "message_in_a_text": after_a_crash('source.line(); String it = "a" + e.getMessage() + e;'),
    "message_in_a_format": after_a_crash(
        'String.format("%s", e.getMessage());'
        ' java.text.MessageFormat.format("{0}", e.getMessage());'
    ),
    "message_in_a_builder": after_a_crash("new StringBuilder().append(e.getMessage());"),
    "message_in_an_exception": after_a_crash(
        "try { throw new IOException(e.getMessage(), e); } catch (IOException other) {}"
    ),
    "until_null": polling("String line; while ((line = source.line()) != null) count++;"),
    "until_no_list": polling(
        "for (var l = source.batch(); l != null; l = source.batch()) count++;"
    ),
    "until_minus_one": polling("while (source.read() != -1) count++;"),
    "until_done": polling("while (!source.isDone()) count++;"),
    "until_break": polling(
        "while (true) { String line = source.line(); if (line == null) break; count++; }"
    ),
    "sql_state": with_source(
        "try { source.save(); } catch (java.sql.SQLException e) {"
        ' if ("23505".equals(e.getSQLState()) && e.getErrorCode() == 7) return "hit"; }'
        ' return "miss";'
    ),
    "failure_message": with_source(
        "try { source.line(); } catch (IllegalStateException e) {"
        ' if (e.getMessage().contains("closed")) return "hit"; } return "miss";'
    ),
    "failure_code": with_source(
        "try { source.line(); } catch (Refused e) { if (e.code() == Refused.Code.GONE) return null;"
        ' if (e.code() == Refused.Code.LOCKED) return "hit"; } return "miss";'
    )
    | {"Refused.java": REFUSED},
    "failure_passed_on": with_source(
        'try { source.save(); } catch (java.sql.SQLException e) { String it = "a" + e.getMessage();'
        ' return "hit"; } return "miss";'
    ),
    "mock_in_a_format": with_source(f'String.format("%s", source); if (n > 3) {HIT}'),
    "logged_object_asks_a_mock": with_source(
        'LOG.log(System.Logger.Level.DEBUG, "{0}", new Job(source));' + f" if (n > 3) {HIT}",
        'static final System.Logger LOG = System.getLogger("a"); record Job(Source source) {'
        " public String toString() { return source.getName(); } }",
    ),
    "name_of_a_locale": with_source(f"Locale.JAPAN.getDisplayName(); if (n > 3) {HIT}"),
    "class_with_an_unknown_supertype": "class A implements java.rmi.Remote {"
    f' String probe(int n) {{ if (getClass().getSimpleName().equals("A") && n > 3) {HIT} }} }}',
    "filter_reader": "class A extends FilterReader { A(Reader in) { super(in); }"
    " @Override public int read() throws IOException { return super.read() + 1; }"
    " String probe() throws IOException { mark(2); int first = read(); read(); reset();"
    f" if (first == 'b' && read() == first) {HIT} }} }}",
    "filter_stream": "class A extends FilterInputStream { A(InputStream in) { super(in); }"
    f" String probe() throws IOException {{ if (available() > 1 && read() == 7) {HIT} }} }}",
    "hash_of_a_constant": "class A { enum State { NEW } private State state = State.NEW;"
    " public void setState(State state) { this.state = state; }"
    f" String probe() {{ if (Objects.hash(state) == 31) {HIT} }} }}",
    "final_map": "class A { private final Map<String, Integer> seen = new HashMap<>();"
    " private void note(String key) { seen.put(key, key.hashCode()); }"
    f" String probe(String key) {{ if (seen.containsKey(key)) {HIT} }} }}",
    "constructor_accepts_nothing": "class A { private int limit; A(String text) {"
    " if (text.length() < 5000 || text.hashCode() != 77) throw new IllegalArgumentException(); }"
    f" String probe(int n) {{ if (n > limit + 3) {HIT} }} }}",
}
OTHERS = {
    "message_tested": after_a_crash('if (e.getMessage() != null) return "miss";'),
    "final_constants": 'class A { private final List<String> known = List.of("a");'
    f" String probe() {{ if (known.isEmpty()) {HIT} }} }}",
    "constructor_accepts_some": "class A { private final int limit; A(int limit) {"
    " if (limit < 1) throw new IllegalArgumentException(); this.limit = limit; }"
    f" String probe() {{ if (limit < 1) {HIT} }} }}",
    "log_guard_commands_a_mock": with_source(
        "if (LOG.isLoggable(java.util.logging.Level.FINE)) LOG.fine(source.line());"
        f" if (n > 3) {HIT}",
        'static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("a");',
    ),
    "logged_object_commands_a_mock": with_source(
        'LOG.log(System.Logger.Level.DEBUG, "{0}", new Job(Objects.requireNonNull(source)));'
        f" if (n > 3) {HIT}",
        'static final System.Logger LOG = System.getLogger("a"); record Job(Source source) {'
        " public String toString() { return source.line(); } }",
    ),
}


@pytest.fixture(scope="module")
def idioms(tmp_path_factory):
    return Idioms(tmp_path_factory.mktemp("reaching"), TEXTS | OTHERS)


@pytest.mark.parametrize("name", TEXTS)
def test_rows_get_through(idioms, name):
    assert idioms.marked(name)[0] == "covered"
    assert all(case.checked for case in idioms.cases(name))


@pytest.mark.parametrize("name", OTHERS)
def test_no_row_rests_on_what_is_unknown_or_cannot_happen(idioms, name):
    assert idioms.marked(name)[0] != "covered"


def test_a_failure_is_spelt_out_only_where_that_matters(idioms):
    (text,) = files_of(idioms.reports["failure_passed_on"], OPTIONS).values()
    assert 'SQLException("stubbed")' in text


def test_a_failure_is_read_back_as_it_is_written(idioms):
    language = open_language("java")
    (probe,) = language.read(idioms.folder / "projects/sql_state/sql_state/A.java").functions
    text = 'throws SQLException("a, b", "23505", 7)'
    failure = language.parse_typed(probe, Type("raise", "java.sql.SQLException"), text)
    assert [each.value for each in failure.items] == ["a, b", "23505", 7]
    assert language.unparse(failure) == text


def test_the_tests_pass(idioms):
    assert idioms.run_tests(jars(MOCKITO_5))["failed"] == []


@pytest.mark.parametrize(
    "declared", ["Throwable", "java.io.BufferedReader", "Calendar", "Iterator<String>"]
)
def test_an_input_that_is_no_value_is_read_back_as_it_is_written(tmp_path, declared):
    """A comparison carries each row over to the other version as text."""
    language, path = open_language("java"), tmp_path / "A.java"
    members = f"A({declared} a) {{}} void f({declared} b) {{}}"
    path.write_text(f"import java.util.*; class A {{ {members} }}", "utf-8")
    method = language.read(path).functions[-1]
    assert len(method.parameters) == 2
    for each in method.parameters:
        text = language.unparse(simplest(each.type))
        assert language.unparse(language.parse_typed(method, each.type, text)) == text
