"""Values from the environment and from git-ignored files stay out of Java reports and tests."""

import pytest

import covanalyze
from support.command import write
from support.running import needs_jdk

SECRET, PIN = "s3cr3t", "918273"
FILES = {
    ".gitignore": "Secrets.java\nlocal.properties\n.env\n",
    "Secrets.java": f"""class Secrets {{
        static final String TOKEN = "{SECRET}";
        static final int PIN = {PIN};
        static String password = "{SECRET}";
        static String key() {{ return "{SECRET}".intern().formatted({PIN}); }}
    }}""",
    "Copy.java": 'class Copy { static final String TOKEN = "x" + Secrets.TOKEN; }',
    "local.properties": f"token={SECRET}",
    "shared.properties": "token=public",
    ".env": SECRET,
    "Uses.java": """class Uses {
        static String constant() { return Secrets.TOKEN; }
        static int guessed(int pin, String s) {
            return pin == Secrets.PIN || Secrets.TOKEN.equals(s) ? 1 : 0;
        }
        static String field() { return Secrets.password; }
        static String called() { return Secrets.key(); }
    }""",
    "Copied.java": "class Copied { static String copied() { return Copy.TOKEN; } }",
    "Variables.java": """class Variables {
        static final String TOKEN = System.getenv("MY_TOKEN");
        static String onLoad() { return TOKEN; }
        static int compared(String s) { return s.equals(TOKEN) ? 1 : 0; }
    }""",
    "Settings.java": """class Settings {
        static final String USER = System.getProperty("user.name");
        static String user() { return USER; }
    }""",
    "Loads.java": """class Loads {
        static final String TOKEN = Loader.load("/%s.properties");
        static String %s() { return TOKEN; }
    }""",
    "Loader.java": """class Loader {
        static String load(String name) {
            java.util.Properties all = new java.util.Properties();
            try { all.load(Loader.class.getResourceAsStream(name)); }
            catch (java.io.IOException e) { throw new Error(e); }
            return all.getProperty("token");
        }
    }""",
    "Dot.java": """class Dot {
        static String read(String name) {
            try { return java.nio.file.Files.readString(java.nio.file.Path.of(name)); }
            catch (java.io.IOException e) { return "missing"; }
        }
    }""",
}


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    files = dict(FILES)
    loads = files.pop("Loads.java")
    for name in ("local", "shared"):
        files[f"{name.title()}.java"] = loads.replace("Loads", name.title()) % (name, name)
    for name, path in (("Near", ".env"), ("Far", (tmp_path / ".env").as_posix())):
        body = (
            f'static final String S = Dot.read("{path}"); static String {name.lower()}() {{'
            f" return S; }}"
        )
        files[f"{name}.java"] = f"class {name} {{ {body} }}"
    for name, text in files.items():
        write(tmp_path, {name: text})
    helpers = ("Secrets.java", "Copy.java", "Loader.java", "Dot.java")
    return [tmp_path / name for name in files if name.endswith(".java") and name not in helpers]


def known_results(analysis):
    shown = str(analysis.to_dict()) + analysis.render("markdown") + str(analysis.render("junit"))
    assert SECRET not in shown and PIN not in shown
    return {
        function["name"].partition(".")[2]: case["expected"]["value"]
        for function in analysis.to_dict()["functions"]
        for case in function["cases"]
        if case["expected"]["kind"] == "returns" and not case["given"]
    }


def test_the_analysis_reads_no_value_from_an_ignored_file(sources):
    analysis = covanalyze.analyze(sources, "branch", jobs=1)
    assert known_results(analysis) == {}
    assert "git-ignored" in analysis.render("markdown")


@needs_jdk
def test_run_reports_only_what_came_from_tracked_files(sources):
    analysis = covanalyze.analyze(sources, "branch", run=True, jobs=1, timeout=1)
    assert known_results(analysis) == {"shared": '"public"'}


def test_an_ignored_file_that_is_named_is_analysed(sources, tmp_path):
    write(tmp_path, {"Secrets.java": "class Secrets { static int f() { return 7; } }"})
    (function,) = covanalyze.analyze([tmp_path / "Secrets.java"], "branch").to_dict()["functions"]
    assert function["cases"][0]["expected"]["value"] == "7"


@needs_jdk
def test_a_row_that_run_sees_writing_beside_it_is_skipped(tmp_path):
    text = """class A { static int f() throws Exception {
        new java.util.logging.FileHandler("a.log").close(); return 1; } }"""
    write(tmp_path, {"A.java": text})
    (test,) = covanalyze.analyze([tmp_path / "A.java"], "branch", run=True).render("junit").values()
    assert "@Disabled" in test
