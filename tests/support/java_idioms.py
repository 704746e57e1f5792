"""Small Java classes, each in a folder of its own, that are analysed and then run together."""

import os

from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support.junit import QUICK_JVM, files_of, run_junit, run_tool

IMPORTS = "".join(
    f"import java.{package}.*; "
    for package in [
        "io",
        "util",
        "util.function",
        "util.stream",
        "util.concurrent",
        "util.concurrent.atomic",
    ]
)
OPTIONS = Options(scripts=True, timeout=2)


class Idioms:
    """`texts` has for each name the source of `A.java`, or a dictionary of files that includes it.
    The name is the package."""

    def __init__(self, folder, texts, imports=""):
        self.folder, self.sources, self.reports = folder, [], {}
        for name, text in texts.items():
            root = folder / "projects" / name
            for file, content in ({"A.java": text} if isinstance(text, str) else text).items():
                path = root / name / file
                path.parent.mkdir(parents=True, exist_ok=True)
                if file.endswith(".java"):
                    content = f"package {name}; {IMPORTS}{imports}\n{content}"
                    self.sources.append(path)
                path.write_text(content, "utf-8")
            path, language = root / name / "A.java", open_language("java")
            source = language.read(path)
            assert not source.errors, (name, source.errors)
            self.reports[name] = [
                design(language, source, each, OPTIONS, str(path))
                for each in source.functions
                if each.simple == "probe"
            ]
            assert self.reports[name], name

    def marked(self, name):
        """The status of the `return "hit"`, and the report that it is in."""
        for report in self.reports[name]:
            for index, statement in enumerate(report.statements):
                if statement.text.startswith('return "hit"'):
                    (table,) = report.tables
                    if any(index in case.statements for case in table.cases):
                        return "covered", report
                    dead = any(goal.statement == index for goal in table.dead)
                    return "infeasible" if dead else "unknown", report
        raise AssertionError(f"{name} has no marked statement")

    def cases(self, name):
        return [case for report in self.reports[name] for case in report.tables[0].cases]

    def run_tests(self, libraries=()):
        reports = [report for each in self.reports.values() for report in each]
        return run_junit(files_of(reports, OPTIONS), self.sources, self.folder, libraries)

    def witnesses(self):
        """What each `A.witness()` gives on a fresh JVM. `run_tests` must have compiled them."""
        path = self.folder / "Witnesses.java"
        path.write_text(_WITNESSES, "utf-8")
        classes = os.fspath(self.folder / "classes")
        printed = run_tool("java", *QUICK_JVM, "-cp", classes, path, *self.reports, cwd=self.folder)
        return dict(line.split(" ", 2)[1:] for line in printed.splitlines() if line[:2] == "= ")


_WITNESSES = """
class Witnesses {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            Object result;
            try {
                var witness = Class.forName(name + ".A").getDeclaredMethod("witness");
                witness.setAccessible(true);
                result = witness.invoke(null);
            } catch (ReflectiveOperationException | LinkageError error) {
                result = error.getCause() == null ? error : error.getCause();
            }
            System.out.println("= " + name + " " + result);
        }
        System.exit(0);
    }
}
"""
