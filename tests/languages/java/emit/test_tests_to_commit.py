"""What a reviewer asks of a JUnit file: shared set-up, paragraphs, short lines and few changes.

Each variant of the tests, and each copy of the sources with a planted bug, has a package of its
own. So one JVM serves them all under Mockito 5, and one more under Debian's Mockito 2.
"""

import os
import re

import pytest

from covanalyze import analyze
from support.command import write
from support.jars import MOCKITO_5, classpath, jars, needs_maven
from support.java_services import written_for
from support.junit import needs_junit, run_junit

pytestmark = [needs_maven, needs_junit]

SOURCES = {
    "Inject": "@interface Inject {}",
    "Mailer": "interface Mailer { void send(String to); }",
    "LoudMailer": "interface LoudMailer extends Mailer {}",
    "Store": "interface Store<T> { T load(String key); void save(T it) throws IOException; }",
    "Sink": """interface Sink { void write(List<String> all); void note(Note note);
        void tag(Note... notes); }""",
    "Note": """class Note { private String text; private Date at;
        String getText() { return text; } void setText(String text) { this.text = text; }
        Date getAt() { return at; } void setAt(Date at) { this.at = at; } }""",
    "ByField": """class ByField {
        @Inject private Mailer first;
        @Inject private Mailer second;
        @Inject private LoudMailer loud;
        @Inject private Store<String> names;
        @Inject private Store<Integer> counts;
        int notify(int level) { if (level > 3) second.send("boss"); return level; }
        void shout() { loud.send("all"); first.send("one"); }
        void copy() throws IOException { names.save("n" + counts.load("k")); }
        String label(boolean 急ぎ) { return 急ぎ ? "至急、確認「𠮷」①　😀" : "\\u200b"; }
        }""",
    "ByConstructor": """class ByConstructor {
        private final Mailer mailer; private final Sink sink;
        ByConstructor(Mailer mailer, Sink sink) { this.mailer = mailer; this.sink = sink; }
        void flush(String item) {
            List<String> batch = new ArrayList<>(); batch.add(item); batch.add("end");
            sink.write(batch); batch.clear(); }
        void draft() {
            Note note = new Note(); note.setText("draft"); sink.note(note); note.setText("sent"); }
        Note tagged() {
            Note note = new Note(); note.setText("tag"); note.setAt(new Date());
            sink.tag(note, new Note()); return note; }
        String start(String text) {
            mailer.send("start");
            return java.util.regex.Pattern.compile("a").matcher(text).replaceAll(m -> "b"); }
        }""",
    # Each of these is one that `@InjectMocks` would get wrong.
    "TwoOfAKind": """class TwoOfAKind { private final Mailer first, second;
        TwoOfAKind(Mailer first, Mailer second) { this.first = first; this.second = second; }
        void probe() { first.send("1"); second.send("2"); } }""",
    "BiggerConstructor": """class BiggerConstructor { @Inject private Mailer mailer;
        BiggerConstructor() {} private BiggerConstructor(int a, String b) {}
        void probe() { mailer.send("1"); } }""",
    "Both": """class Both { private final Mailer mailer; @Inject private Sink sink;
        Both(Mailer mailer) { this.mailer = mailer; }
        void probe() { mailer.send("1"); sink.note(null); } }""",
    "WideField": """class WideField { @Inject private Mailer mailer; private Object last;
        boolean probe() { mailer.send("1"); return last == null; } }""",
    "Wildcard": """class Wildcard { @Inject private Store<? extends Number> store;
        boolean probe() { return store.load("k") == null; } }""",
    "Base": "class Base<M extends Mailer> { @Inject M mailer; private int count; "
    "void count() { count++; } }",
    "Inherited": """class Inherited extends Base<LoudMailer> { private int count;
        void probe() { count += 2; count(); mailer.send("1"); } }""",
    # Nor can these share one object.
    "Eager": """class Eager { private final String name;
        Eager(Store<String> store) { name = store.load("name"); }
        String probe() { return name; } }""",
    "Sized": """class Sized { private final Mailer mailer; private final int size;
        Sized(Mailer mailer, Sink sink, int size, Store<String> store) {
            this.mailer = mailer; this.size = size; }
        void probe() { if (size > 5) mailer.send("big"); } }""",
    "Optionally": """class Optionally { @Inject private Mailer mailer;
        int probe() { return Peer.of(this); } int size() { return mailer == null ? 1 : 2; } }""",
    "Peer": "class Peer { static int of(Optionally it) { return it.size(); } }",
    "Unseen": """class Unseen { @Inject private far.Bus bus;
        void probe() { Note note = new Note(); note.setText("event"); bus.post(note, 1); } }""",
}
BUS = "package far; public interface Bus { void post(Object event, long delay); }"
TESTED = [name for name, text in SOURCES.items() if "probe(" in text or name.startswith("By")]
# By package: the class, a text in it, what replaces that, and the method whose tests must fail.
BUGS = {
    "cleared": (
        "ByConstructor",
        "sink.write(batch); batch.clear();",
        "batch.clear(); sink.write(batch);",
        "flush",
    ),
    "late": ("ByConstructor", 'note.setText("draft");', "", "draft"),
    "undated": ("ByConstructor", "note.setAt(new Date());", "", "tagged"),
    "swapped": ("ByConstructor", "tag(note, new Note())", "tag(new Note(), note)", "tagged"),
    "unstarted": ("ByConstructor", 'mailer.send("start");', "", "start"),
    "unposted": ("Unseen", 'note.setText("event");', "", "probe"),
}


def _written(folder, package, sources=SOURCES):
    head = f"package {package}; import java.io.*; import java.util.*;\n"
    write(folder, {f"{package}/{name}.java": head + text for name, text in sources.items()})
    return [folder / package / f"{name}.java" for name in sources]


def _analysis(folder, names, **options):
    made = analyze([folder / f"shop/{name}.java" for name in names], jobs=1, timeout=3, **options)
    assert not made.errors
    return made


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("shop")
    _written(made, "shop")
    return made


@pytest.fixture(scope="module")
def analysis(folder):
    return _analysis(folder, TESTED)


@pytest.fixture(scope="module")
def files(analysis):
    return analysis.render("junit")


@pytest.fixture(scope="module")
def text_of(files):
    return lambda name: files[f"shop/{name}BranchTest.java"]


@pytest.fixture(scope="module")
def libraries():
    extension = jars(MOCKITO_5.replace("core", "junit-jupiter"))
    return [each for each in extension if each.name.startswith("mockito-junit")] + jars(MOCKITO_5)


@pytest.fixture(scope="module")
def variants(folder, analysis, libraries):
    """The tests of `ByField`, by the name of their package."""
    paths = {"opened": classpath(MOCKITO_5), "extended": os.pathsep.join(map(str, libraries))}
    made = {
        name: _analysis(folder, ["ByField"], classpath=path).render("junit")
        for name, path in paths.items()
    }
    made["japanese"] = analysis.render("junit", lang="ja")
    return {name: own["shop/ByFieldBranchTest.java"] for name, own in made.items()}


def _run(folder, tests, sources, libraries=()):
    """The test of `start` is disabled, since no run gets to its end. It does no harm."""
    tests = {name: re.sub(r"@Disabled.*(?=\s+void start_)", "", it) for name, it in tests.items()}
    write(folder, {"far/Bus.java": BUS})
    return run_junit(tests, [*sources, folder / "far/Bus.java"], folder, libraries)


def test_all_pass_under_mockito_2(files, tmp_path):
    results = _run(tmp_path, files, _written(tmp_path, "shop"))
    assert (results["failed"], results["disabled"]) == ([], [])
    assert len(results["passed"]) == sum(text.count("@Test\n") for text in files.values())


def test_all_pass_under_mockito_5_and_catch_the_bugs(files, variants, libraries, tmp_path):
    tests, sources = dict(files), _written(tmp_path, "shop")
    for package, text in variants.items():
        sources += _written(tmp_path, package)
        tests[f"{package}/ByFieldBranchTest.java"] = text.replace("shop;", f"{package};")
    for package, (name, right, wrong, _) in BUGS.items():
        assert SOURCES[name].count(right) == 1
        own = {it: SOURCES[it] for it in ("Inject", "Mailer", "Sink", "Note")}
        sources += _written(tmp_path, package, own | {name: SOURCES[name].replace(right, wrong)})
        text = files[f"shop/{name}BranchTest.java"]
        tests[f"{package}/{name}BranchTest.java"] = text.replace("shop;", f"{package};")
    results = _run(tmp_path, tests, sources, libraries)
    failed = re.findall(r"class:(\w+)\.\w+\](?:/\[method:([a-z]+))?", " ".join(results["failed"]))
    assert set(failed) == {(package, bug[3]) for package, bug in BUGS.items()}, results["failed"]
    assert results["disabled"] == []


def test_mockito_injects_where_its_rules_give_the_same_object(text_of):
    injected = [name for name in TESTED if f"@InjectMocks private {name} " in text_of(name)]
    assert injected == ["ByField", "ByConstructor", "Optionally", "Unseen"]
    assert "@Mock private Store<Integer> counts;" in text_of("ByField")
    assert not re.search(r"setField|mock\(|new By", text_of("ByField"))


@pytest.mark.parametrize(
    "name", ["TwoOfAKind", "BiggerConstructor", "Both", "WideField", "Wildcard"]
)
def test_elsewhere_the_object_is_made_once_in_set_up(text_of, name):
    before, _, tests = text_of(name).partition("@Test\n")
    assert f" = new {name}(" in before.partition("void setUp()")[2]
    assert f"new {name}(" not in tests


def test_a_constructor_that_differs_from_row_to_row_stays_in_the_test(text_of):
    assert "new Eager(store)" in text_of("Eager").partition("@Test\n")[2]
    assert "return new Sized(mailer, sink, size, store);" in text_of("Sized")
    assert len(re.findall(r"Sized sized = newSized\(-?\d+\);", text_of("Sized"))) == 2


def test_the_mocks_are_opened_as_the_class_path_allows(text_of, variants):
    assert "MockitoAnnotations.initMocks(this);" in text_of("ByField")
    assert "mocks = MockitoAnnotations.openMocks(this);" in variants["opened"]
    assert "@ExtendWith(MockitoExtension.class)" in variants["extended"]
    assert "MockitoAnnotations" not in variants["extended"]


def test_arrange_act_and_assert_are_paragraphs(text_of):
    (body,) = re.findall(
        r"(?s)void copy_\w+\(\) throws Exception \{\n(.*?)\n    \}", text_of("ByField")
    )
    starts = [each.lstrip().partition("(")[0] for each in body.split("\n\n")]
    assert starts == ["when", "byField.copy", "verify"]


def test_a_test_declares_and_suppresses_only_what_it_needs(files, text_of):
    assert text_of("ByField").count(" throws ") == 1
    assert "rawtypes" not in text_of("ByField") + text_of("ByConstructor")
    assert "rawtypes" in text_of("Wildcard")
    code = [line for text in files.values() for line in text.split("\n") if "import " not in line]
    assert [line for line in code if re.search(r"forName|\bjava\.[a-z]", line)] == []
    assert [it for it in code if len(it) > 100 and not re.match(r" +(@DisplayName|void)", it)] == []


def test_an_object_is_checked_once(files):
    (text,) = written_for(files, "tagged")
    assert text.count('"tag"') == 1
    assert "assertSame(result, noteCaptor.getValue());" in text


def test_japanese_is_written_as_it_is_read(variants):
    text = variants["japanese"]
    assert '"至急、確認「𠮷」①　😀"' in text
    assert set(re.findall(r"\\u\w{4}", text)) == {"\\u200b"}
    comments = re.findall(r"// (?!ByField\.|Written by)(.*)", text)
    said = [*re.findall(r'@DisplayName\("\w+: (.*)"\)', text), *comments]
    assert len(said) > 6 and [each for each in said if each.isascii()] == []


def test_a_disabled_test_says_why_in_japanese(analysis):
    text = analysis.render("junit", lang="ja")["shop/ByConstructorBranchTest.java"]
    (reason,) = re.findall(r'@Disabled\("(.*)"\)', text)
    assert not re.search("[a-z]", reason)


def test_an_edit_changes_only_the_tests_of_its_method(text_of, tmp_path):
    def members(text):
        return re.split(
            r"\n(?=\n    [@/p])", text[text.index("class ByField") : text.index("\n}\n")]
        )

    old = SOURCES["ByField"]
    new = old.replace(
        "level > 3)", 'level > 7)\n\n first.send("x"); else if (level < 0) loud.send("y"); else'
    )
    assert new != old
    _written(tmp_path, "shop", SOURCES | {"ByField": "\n\n" + new})
    (edited,) = _analysis(tmp_path, ["ByField"]).render("junit").values()
    before, after = members(text_of("ByField")), members(edited)
    assert before != after
    assert [it for it in before if "notify" not in it] == [it for it in after if "notify" not in it]


def test_no_line_or_row_is_numbered(files):
    assert "How the call ends is not known" in files["shop/ByConstructorBranchTest.java"]
    assert [name for name, text in files.items() if re.search(r"\b(line|No\.) \d", text)] == []
