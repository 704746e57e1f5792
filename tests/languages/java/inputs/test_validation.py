"""Bean Validation constraints in rows and at boundaries. Hibernate Validator judges the rows."""

import json
import os

import pytest

from support.command import ROOT, run, run_json, write
from support.jars import jars, needs_maven
from support.junit import (
    JARS,
    LOMBOK,
    QUICK_JVM,
    compile_java,
    needs_junit,
    needs_lombok,
    run_junit,
    run_tool,
)

SHOP = ROOT / "fixtures" / "validation" / "Shop.java"
HIBERNATE = "org.hibernate.validator:hibernate-validator:8.0.1.Final"
JUDGE = """
import static org.mockito.Mockito.mock;
import jakarta.validation.*;
import java.util.*;
import org.hibernate.validator.messageinterpolation.ParameterMessageInterpolator;

public class Judge {
    static final Validator VALIDATOR = Validation.byDefaultProvider().configure()
        .messageInterpolator(new ParameterMessageInterpolator())
        .buildValidatorFactory().getValidator();

    static void judge(String name, Object[] arguments, Optional<?>... stubbed) {
        var method = Arrays.stream(Shop.class.getMethods())
            .filter(each -> each.getName().equals(name)).findAny().get();
        var found = new ArrayList<ConstraintViolation<?>>(
            VALIDATOR.forExecutables().validateParameters(new Shop(), method, arguments));
        for (var each : stubbed) each.ifPresent(it -> found.addAll(VALIDATOR.validate(it)));
        System.out.println(found.stream()
            .map(each -> each.getConstraintDescriptor().getAnnotation().annotationType())
            .map(each -> '"' + each.getSimpleName() + '"').sorted().toList());
    }

    public static void main(String[] args) { %s }
}
"""


def _by_name(*arguments):
    functions = run_json(*arguments, "--jobs", "1")["functions"]
    return {each["name"].partition(".")[2]: each for each in functions}


@pytest.fixture(scope="module")
def branch():
    return _by_name("branch", SHOP)


@pytest.fixture(scope="module")
def boundary():
    return _by_name("boundary", SHOP, "--three-value")


def _breaks(function):
    listed = (each for case in function["cases"] for each in case.get("breaks", ()))
    return [(each["subject"], each["constraint"]) for each in listed]


def _edges(function):
    return [goal["label"] for goal in function["goals"] if " at " in goal["label"]]


def _analysed(tmp_path, criterion, members, imports="import javax.validation.constraints.*;"):
    write(tmp_path, {"A.java": f"{imports} import java.util.*; class A {{ {members} }}"})
    return _by_name(criterion, tmp_path / "A.java", "--function", "f")["f"]


def test_a_row_is_invalid_only_where_its_goal_needs_that(branch):
    assert {goal["status"] for each in branch.values() for goal in each["goals"]} == {"covered"}
    broken = {name: found for name, each in branch.items() if (found := _breaks(each))}
    assert broken == {"defensive": [("form.quantity", "@Min(1)")]}
    assert len(branch["both"]["cases"]) == 2


def test_each_edge_has_a_row_that_breaks_nothing_else(boundary):
    assert _edges(boundary["price"]) == [
        *(f"length of form.name at {n}" for n in (0, 1, 2, 19, 20, 21, 22)),
        *(f"form.quantity at {n}" for n in (-1, 0, 1, 2, 98, 99, 100, 101)),
    ]
    assert "length of customer.address.city at 13" in _edges(boundary["senior"])
    assert {"offer.price at 0.01", "offer.price at 10000"} <= {*_edges(boundary["tier"])}
    assert "count at 2147483648" not in _edges(boundary["code"])
    for function in boundary.values():
        assert [goal["label"] for goal in function["goals"] if goal["status"] == "unknown"] == []
        for case in function["cases"]:
            assert len({each["subject"] for each in case.get("breaks", ())}) <= 1


@needs_maven
@needs_junit
@needs_lombok
def test_the_real_validator_finds_just_what_the_report_says(branch, boundary, tmp_path):
    calls, expected = [], []
    for name, function in [*branch.items(), *boundary.items()]:
        for case in function["cases"] if "." not in name else ():
            arguments = ", ".join(text for key, text in case["inputs"].items() if key != "this")
            parts = [f'"{name}"', f"new Object[] {{{arguments}}}", *case["given"].values()]
            calls.append(f"judge({', '.join(parts)});")
            names = (each["constraint"][1:].partition("(")[0] for each in case.get("breaks", ()))
            expected.append((calls[-1], sorted(names)))
    write(tmp_path, {"Judge.java": JUDGE % "\n".join(calls)})
    libraries = [*jars(HIBERNATE), LOMBOK, *JARS]
    compile_java([SHOP, tmp_path / "Judge.java"], tmp_path, libraries)
    path = os.pathsep.join(map(str, [tmp_path, *libraries]))
    found = map(json.loads, run_tool("java", *QUICK_JVM, "-cp", path, "Judge").splitlines())
    assert list(zip(calls, found, strict=True)) == expected


@needs_maven
@needs_junit
@needs_lombok
def test_the_tests_for_edges_pass(tmp_path):
    chosen = (f"--function={name}" for name in ("price", "senior", "tier", "bulk", "stored"))
    text = run("boundary", SHOP, *chosen, "--format", "junit", "--jobs", "1").stdout
    files, libraries = {"ShopBoundaryTest.java": text}, [*jars(HIBERNATE), LOMBOK]
    results = run_junit(files, [SHOP], tmp_path, libraries)
    assert results["failed"] == results["disabled"] == []
    assert any("form.quantity breaks @Max(99)" in each for each in results["passed"])


@pytest.mark.parametrize("format", ["markdown", "html", "csv", "tsv"])
@pytest.mark.parametrize(("lang", "said"), [("en", "breaks"), ("ja", "に違反")])
def test_reports_name_what_a_row_breaks(format, lang, said):
    text = run("boundary", SHOP, "--function", "price", "--format", format, "--lang", lang).stdout
    assert said in text and "@Max(99)" in text and "form.quantity at 100" in text


@pytest.mark.parametrize("name", ["a.xlsx", "a.sarif", "a.json"])
def test_a_report_with_edges_can_be_written_again(name, tmp_path):
    for _ in range(2):
        assert run("boundary", SHOP, "--function", "price", "-o", tmp_path / name).exit_code == 0


def test_a_proof_does_not_assume_a_constraint(tmp_path):
    function = _analysed(
        tmp_path, "branch", "int f(@NotNull String s) { return s == null ? 0 : 1; }"
    )
    assert [goal["status"] for goal in function["goals"]] == ["covered"] * 2
    assert _breaks(function) == [("s", "@NotNull")]


def test_a_date_near_today_is_not_known_to_be_valid(tmp_path):
    method = "int f(@Past java.time.LocalDate d) { return d.getYear() == 2050 ? 0 : 1; }"
    cases = _analysed(tmp_path, "branch", method)["cases"]
    assert [each["certain"] for case in cases for each in case.get("breaks", ())] == [False]


@pytest.mark.parametrize(
    ("imports", "parameter"),
    [
        ("import other.Min;", "@Min(5) int n"),
        (
            "import jakarta.validation.constraints.*; @interface Min { int value(); }",
            "@Min(5) int n",
        ),
        ("import jakarta.validation.constraints.*;", "@Min(Unseen.LEAST) int n"),
        ("import jakarta.validation.constraints.*;", "@Min(value = 5, groups = A.class) int n"),
        ("import jakarta.validation.constraints.*;", '@DecimalMin("five") @Max @Min.List int n'),
        ("import jakarta.validation.constraints.*;", '@Pattern(regexp = "(") String n'),
    ],
)
def test_what_is_no_readable_constraint_is_left_alone(tmp_path, imports, parameter):
    write(tmp_path, {"A.java": f"{imports} class A {{ static void f({parameter}) {{}} }}"})
    function = _by_name("boundary", tmp_path / "A.java", "--function", "A.f")["f"]
    assert (_edges(function), _breaks(function)) == ([], [])
    assert function["cases"][0]["inputs"]["n"] in ("2", '"n"')


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("@Size(min = 30) @NotNull String v", f'"{"a" * 30}"'),
        ("@Min(1_000_000) long v", "1000000L"),
        ('@DecimalMin("2.5") @NotNull String v', '"3"'),
        ("@NotEmpty int[] v", "new int[] {2}"),
        ("Optional<@Min(3) Integer> v", "java.util.Optional.of(3)"),
        ("@AssertTrue boolean v", "true"),
    ],
)
def test_the_first_row_is_valid(tmp_path, parameter, expected):
    function = _analysed(tmp_path, "branch", f"static void f({parameter}) {{}}")
    assert [case["inputs"] for case in function["cases"]] == [{"v": expected}]


def test_an_object_is_made_by_the_constructor_that_can_make_it_valid(tmp_path):
    members = """static class B { @NotBlank private String name; B() {} B(String n) { name = n; } }
        static void f(B b) {}"""
    function = _analysed(tmp_path, "boundary", members)
    assert [case["inputs"] for case in function["cases"]] == [{"b": 'new A.B("b")'}]
    assert _edges(function) == []  # it is not marked @Valid
