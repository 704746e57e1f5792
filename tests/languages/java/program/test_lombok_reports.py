"""When Lombok's members are functions of a report, and that their rows satisfy JaCoCo."""

import os
import zipfile
from xml.etree import ElementTree

import pytest

from support.command import git, names, run, run_json, write
from support.jars import jars, needs_maven
from support.junit import JARS, LOMBOK, needs_jdk, needs_junit, needs_lombok, run_junit, run_tool

POINT = """import lombok.*;

@Data
public class Point {
    private int x;
    private String label;
    boolean isLeft() { return x < 0 ? true : false; }
}
"""
GENERATED, WRITTEN = ["Point.equals", "Point.hashCode"], ["Point.isLeft"]
EVALUATED = ("--conditions", "evaluated")
MARKING = "lombok.addLombokGeneratedAnnotation = "


@pytest.fixture
def point(tmp_path):
    write(tmp_path, {"Point.java": POINT})
    return tmp_path / "Point.java"


@pytest.mark.parametrize(
    ("options", "config", "version", "expected"),
    [
        ((), "", None, WRITTEN),
        (("--function", "hashCode"), f"{MARKING}true", None, ["Point.hashCode"]),
        (EVALUATED, "", None, GENERATED + WRITTEN),
        ((*EVALUATED, "--function", "isLeft"), "", None, WRITTEN),
        (EVALUATED, f"{MARKING}true", None, WRITTEN),
        (EVALUATED, "", "1.18.32", GENERATED + WRITTEN),
        (EVALUATED, "", "1.18.34", WRITTEN),
        (EVALUATED, f"{MARKING}false", "1.18.34", GENERATED + WRITTEN),
    ],
)
def test_which_are_reported(point, options, config, version, expected):
    write(point.parent, {"lombok.config": config})
    if version:
        jar = point.with_name(f"lombok-{version}.jar")
        zipfile.ZipFile(jar, "w").close()
        options = (*options, "--classpath", jar)
    assert names(run_json("branch", point, *options)) == expected


def test_goals_stand_at_the_annotation(point):
    (function,) = run_json("cdc", point, "--function", "equals")["functions"]
    assert {(goal["line"], goal["status"]) for goal in function["goals"]} == {(3, "covered")}
    assert "this.getX() != other.getX(): T" in [goal["label"] for goal in function["goals"]]
    assert {"o": "this"} in [case["given"] for case in function["cases"]]


@pytest.mark.parametrize("suffix", ["md", "html", "sarif", "xlsx", "csv"])
def test_every_format_takes_them(point, suffix):
    report = point.with_name(f"report.{suffix}")
    result = run("cdc", point, *EVALUATED, "--no-stubs", "-o", report)
    assert result.exit_code == 0, result.stderr
    assert suffix == "xlsx" or "Point.equals" in report.read_text("utf-8")


def test_a_new_field_changes_them(point):
    git(point.parent, "init")
    git(point.parent, "add", ".")
    git(point.parent, "commit", "-m", "first")
    point.write_text(POINT.replace("int x;", "int x; long y;"), "utf-8")
    assert names(run_json("branch", point, "--diff", "HEAD")) == []
    assert names(run_json("branch", point, "--diff", "HEAD", *EVALUATED)) == GENERATED


@needs_jdk
def test_run_and_audit_leave_them_alone(point):
    (function,) = run_json("branch", point, "--function", "hashCode", "--run")["functions"]
    assert {(it["expected"]["kind"], it["confirmed"]) for it in function["cases"]} == {
        ("returns", False)
    }
    write(point.parent, {"cases.csv": "function,this\nisLeft,new Point()\n"})
    table = point.with_name("cases.csv")
    assert names(run_json("audit", "branch", point, "--cases", table, *EVALUATED)) == WRITTEN


def test_a_custom_logger_needs_no_configuration(tmp_path):
    text = '@lombok.CustomLog class A { static int f() { LOG.info("f"); return 1; } }'
    write(tmp_path, {"A.java": text})
    (function,) = run_json("branch", tmp_path / "A.java")["functions"]
    assert [case["expected"]["value"] for case in function["cases"]] == ["1"]


@pytest.mark.parametrize(("version", "refused"), [("1.18.24", "0"), ("1.18.30", "1"), ("", None)])
def test_a_builder_heeds_other_non_null_annotations_by_version(tmp_path, version, refused):
    text = """@lombok.Builder class B { @javax.annotation.Nonnull String s; }
        class A {
            static int f() {
                try { B.builder().s(null); return 0; } catch (NullPointerException e) { return 1; }
            }
            static int g() { return B.builder().s("ab").build().s.length(); }
        }"""
    write(tmp_path, {"A.java": text})
    jar = tmp_path / f"lombok-{version}.jar"
    zipfile.ZipFile(jar, "w").close()
    f, g = run_json("branch", tmp_path / "A.java", "--classpath", jar)["functions"]
    assert {case["expected"]["value"] for case in f["cases"]} <= {refused}
    assert f["cases"] or refused is None
    assert [case["expected"]["value"] for case in g["cases"]] == ["2"]


SHOP = """import java.util.*;
import lombok.*;

public class Shop {
    @Data
    static class Customer {
        private String first, last, street, city, zip, country;
        private Integer age;
        private long id;
        private boolean active;
        private double credit;
        private List<String> notes;
        private Order latest;
        private int[] scores;
    }

    @Value
    @Builder(toBuilder = true)
    static class Order {
        String code;
        @With @Builder.Default int count = 2;
        @Singular List<String> tags;
    }
}
"""


@needs_junit
@needs_lombok
@needs_maven
def test_rows_cover_the_branches_that_jacoco_counts(tmp_path):
    write(tmp_path, {"Shop.java": SHOP})
    source, out = tmp_path / "Shop.java", tmp_path / "out"
    assert run("branch", source, *EVALUATED, "--format", "junit", "-o", out).exit_code == 0
    files = {path.name: path.read_text("utf-8") for path in out.glob("*.java")}
    results = run_junit(files, [source], tmp_path, [LOMBOK])
    assert (results["failed"], results["disabled"]) == ([], [])

    agent, tool = (
        jars(f"org.jacoco:org.jacoco.{name}:0.8.13:{kind}")[0]
        for name, kind in (("agent", "runtime"), ("cli", "nodeps"))
    )
    path = os.pathsep.join(map(str, ["classes", *JARS]))
    measuring = f"-javaagent:{agent}=includes=Shop*"
    run_tool("java", measuring, "-cp", path, "RunAll", "classes", "log", cwd=tmp_path)
    reporting = ["report", "jacoco.exec", "--classfiles", "classes", "--xml", "coverage.xml"]
    run_tool("java", "-jar", tool, *reporting, cwd=tmp_path)
    branches = {
        (cls.get("name"), method.get("name")): int(counter.get("missed"))
        for cls in ElementTree.parse(tmp_path / "coverage.xml").iter("class")
        if cls.get("name").startswith("Shop$")
        for method in cls.iter("method")
        for counter in method.findall("counter[@type='BRANCH']")
    }
    assert len(branches) >= 9
    assert {place: missed for place, missed in branches.items() if missed} == {}
