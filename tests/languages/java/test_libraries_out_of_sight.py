"""Code that uses jars: tests are designed without them, and run against the real ones."""

from pathlib import Path

import pytest

from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support.junit import files_of, needs_junit, run_junit

JARS = [Path("/usr/share/java") / name for name in ("commons-lang3.jar", "guava.jar")]
TEXTS = ["null", '""', '" "', r'"\u2003\t"', r'"\u00a0"', '"12"', '"１"', '" a "', '"1a"']
CHECKS = {
    "StringUtils": "length isEmpty isNotEmpty isBlank isNotBlank isNumeric defaultString trim"
    " trimToEmpty",
    "Strings": "isNullOrEmpty nullToEmpty emptyToNull",
}
SOURCE = """
import static com.google.common.base.Preconditions.*;
import com.google.common.base.Strings;
import com.google.common.base.Ticker;
import org.apache.commons.lang3.*;

class Uses {
    static String texts() {
        return "" + ArrayUtils.isEmpty((char[]) null) + ArrayUtils.isEmpty(new int[1])
            + ArrayUtils.isNotEmpty(new String[0]) + ArrayUtils.getLength(new long[2])%s;
    }

    static int checks(int kind, boolean holds, String name) {
        switch (kind) {
            case 0: checkArgument(holds); break;
            case 1: checkArgument(holds, name); break;
            case 2: checkState(holds); break;
            case 3: checkState(holds, "state"); break;
            case 4: return checkNotNull(holds ? name : null).length();
            case 5: return checkNotNull(holds ? name : null, "name").length();
        }
        return StringUtils.equals(name, StringUtils.SPACE) ? 1 : 0;
    }

    static String each(int kind) {
        String seen = "";
        for (boolean holds : new boolean[] {true, false}) {
            try {
                seen += checks(kind, holds, holds ? " " : null);
            } catch (RuntimeException e) {
                seen += e.getClass().getSimpleName() + (kind == 4 ? "" : e.getMessage());
            }
        }
        return seen;
    }

    static String all() { return each(0) + each(1) + each(2) + each(3) + each(4) + each(5); }

    static int late(Ticker ticker) { return ticker.read() > 5 ? 1 : 0; }
}
"""


@needs_junit
@pytest.mark.skipif(not all(map(Path.exists, JARS)), reason="needs the jars of Debian's maven")
def test_stand_ins_and_guessed_stubs_agree_with_the_real_libraries(tmp_path):
    calls = [f"{owner}.{name}" for owner, names in CHECKS.items() for name in names.split()]
    path = tmp_path / "Uses.java"
    path.write_text(SOURCE % "".join(f'\n+ "|" + {c}({t})' for c in calls for t in TEXTS), "utf-8")
    language = open_language("java")
    source = language.read(path)
    chosen = [each for each in source.functions if each.simple in ("texts", "all", "late")]
    reports = [design(language, source, it, Options(scripts=True), str(path)) for it in chosen]
    causes = [case.expected.cause for report in reports for case in report.tables[0].cases]
    assert causes == [None] * 4
    results = run_junit(files_of(reports, Options()), [path], tmp_path, JARS)
    assert (results["failed"], len(results["passed"])) == ([], 4)


@pytest.mark.parametrize(
    "body",
    [
        "far.each(seen::add);",
        "far.each(x -> seen.add(x));",
        "far.items().stream().map(Far::name).forEach(seen::add);",
        "far.keep(seen::add); seen.clear(); far.fire();",
        "far.each(new Far.Listener() { public void on(String x) { seen.add(x); } });",
        'class Adder { Adder() { seen.add(""); } } far.each(Adder::new);',
    ],
)
def test_unseen_code_may_run_what_it_is_handed(body):
    language = open_language("java")
    text = f"""
        import java.util.*;
        import other.Far;
        class A {{
            static int f(Far far) {{
                List<String> seen = new ArrayList<>();
                {body}
                return seen.isEmpty() ? 0 : 1;
            }}
        }}
        """
    source = language.read(Path("A.java"), text)
    function = next(each for each in source.functions if each.name == "A.f")
    (table,) = design(language, source, function, Options(), "A.java").tables
    assert (len(table.goals), table.count("infeasible")) == (2, 0)
