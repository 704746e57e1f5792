"""Objects that no row can build or follow, and values that depend on where the test runs."""

import pytest

from support.jars import MOCKITO_5, jars, needs_maven
from support.java_idioms import OPTIONS, Idioms
from support.junit import files_of, needs_junit

pytestmark = [needs_maven, needs_junit]

HIT = 'return "hit"; return "miss";'
UNFOLLOWED = "ServiceLoader.load(Runnable.class).findFirst()"
TEXTS = {
    "starts_machinery": {
        "A.java": f"class A {{ static String probe(Engine it) {{ if (it.load() > 3) {HIT} }} }}",
        "Engine.java": "class Engine { private int load; Engine() { new Boiler(); }"
        " int load() { return load; } }",
        "Boiler.java": f"class Boiler {{ Boiler() {{ {UNFOLLOWED}; }} }}",
    },
    "helper_accepts_nothing": {
        "A.java": "class A { private final Seal seal; A(String text) { seal = new Seal(text); }"
        f" String probe(int n) {{ if (n > 3) {HIT} }} }}",
        "Seal.java": "class Seal { Seal(String text) { if (text.length() < 5000"
        " || text.hashCode() != 77) throw new IllegalArgumentException(); } }",
    },
    "bounded_result": {
        "A.java": "class A { static String probe(Context context) {"
        f" if (context.user() instanceof Admin) {HIT} }} }}",
        "Context.java": "interface Context { <T extends User> T user(); }",
        "User.java": "interface User { String name(); }",
        "Admin.java": "record Admin(String name) implements User {}",
    },
    "field_of_generic_base": {
        "A.java": "class A extends Base<A.Limits> { static class Limits extends Settings"
        " { int most; } String probe() { if (settings.most > 3) " + HIT + " } }",
        "Base.java": "class Base<S extends Settings> { protected S settings; }",
        "Settings.java": "class Settings {}",
    },
    "replaceable_logger": 'class A { private static System.Logger log = System.getLogger("a");'
    " static void use(System.Logger other) { log = other; } static String probe(int n) {"
    f' log.log(System.Logger.Level.DEBUG, "called"); if (n > 3) {HIT} }} }}',
    "names_its_thread": "class A { static String probe(int n) {"
    f' Thread.currentThread().setName("worker-" + n); if (n > 3) {HIT} }} }}',
    "narrower_override": {
        "A.java": "class A { static String probe(TextSource text) { Source<?> any = text;"
        f" if (!(any.next() instanceof String it) || it.isEmpty()) {HIT} }} }}",
        "Source.java": "interface Source<T> { T next(); }",
        "TextSource.java": "interface TextSource extends Source<String> { String next(); }",
    },
    "cast_to_a_bound": {
        "A.java": "class A { static <T> T get(Store store) { return store.get(); }"
        " static <T extends Job> Object probe(Store store) { T job = get(store);"
        ' if (job == null) return "hit"; return job; } }',
        "Store.java": "interface Store { <T> T get(); }",
        "Job.java": "record Job(int id) {}",
    },
    "flag": f'class A {{ static String probe() {{ if (Boolean.getBoolean("on")) {HIT} }} }}',
    "result_passed_to_a_lambda": {
        "A.java": "class A { static String probe(Store store) {"
        " if (Optional.of(store).map(A::<String[]>get).filter(it -> it != null).isPresent())"
        f" {HIT} }} static <T> T get(Store store) {{ return store.get(); }} }}",
        "Store.java": "interface Store { <T> T get(); }",
    },
    "to_timestamp": {
        "A.java": "class A { static String probe(Store store, LocalDateTime at) {"
        f" if (store.save(java.sql.Timestamp.valueOf(at), 7) > 0) {HIT} }} }}",
        "Store.java": "interface Store { int save(java.sql.Timestamp at, int id); }",
    },
    "from_timestamp": "class A { record Row(LocalDateTime at, LocalDate day, int id) {}"
    " static Object probe(java.sql.Timestamp at, java.sql.Date day, int id) {"
    ' var row = new Row(at.toLocalDateTime(), day.toLocalDate(), id); if (id > 3) return "hit";'
    " return row; } }",
}
ZONED = (
    "class A { static String probe(java.sql.Timestamp at) {"
    f" if (at.toLocalDateTime().getHour() == 0) {HIT} }} }}"
)


@pytest.fixture(scope="module")
def idioms(tmp_path_factory):
    return Idioms(tmp_path_factory.mktemp("hard"), TEXTS | {"zoned": ZONED}, "import java.time.*;")


@pytest.mark.parametrize("name", TEXTS)
def test_rows_get_through(idioms, name):
    assert idioms.marked(name)[0] == "covered"
    assert all(case.checked for case in idioms.cases(name))


def test_no_row_rests_on_the_default_time_zone(idioms):
    assert idioms.marked("zoned")[0] == "unknown"


def test_an_argument_is_mocked_rather_than_what_its_constructor_makes(idioms):
    (text,) = files_of(idioms.reports["starts_machinery"], OPTIONS).values()
    assert "mock(Engine.class)" in text and "Boiler" not in text


def test_the_tests_pass_far_from_greenwich(idioms, monkeypatch):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    assert idioms.run_tests(jars(MOCKITO_5))["failed"] == []
