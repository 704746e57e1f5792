"""The tests written for fixtures/services/bank: what they say, and a run with Mockito and Spring.

Each variant of the tests, and each copy of the sources with a planted bug, has a package of its
own. So one compiler run and one JVM serve them all.
"""

import re
from functools import partial

import pytest

from covanalyze import analyze
from support.command import run, write
from support.jars import classpath, jars, needs_maven
from support.java_services import BANK, SPRING_5, SPRING_6, written_for
from support.junit import needs_junit, run_junit

pytestmark = [needs_maven, needs_junit]

# By package: a text in Deposits.java, what replaces it, and the method whose tests must then fail.
BUGS = {
    "swapped": ("send(to, text)", "send(text, to)", "remind"),
    "always": ("if (wanted)", "if (true)", "remind"),
    "unsaved": ("amount);\n        accounts.save(account);", "amount);", "deposit"),
    "minus": ("getBalance() + amount", "getBalance() - amount", "deposit"),
    "miscoded": ("Code.FROZEN", "Code.UNKNOWN_ACCOUNT", "deposit"),
    "unowned": ("account.setOwner(owner);", "", "open"),
}
DEPOSITS = ["Deposits", "Account", "Accounts", "Mailer", "Refusal"]


def _tests(*classes, **options):
    analysis = analyze([BANK / f"{name}.java" for name in classes], jobs=1, **options)
    assert not analysis.errors
    return analysis.render("junit")


@pytest.fixture(scope="module")
def analysis():
    untested = ["**/Disk.java", "**/*Job.java", "**/Account.java"]
    made = analyze(BANK, classpath=classpath(*SPRING_6), exclude=untested, timeout=3, jobs=1)
    assert not made.errors
    return made


@pytest.fixture(scope="module")
def variants(analysis):
    """The files of each, by its name."""
    path = classpath(*SPRING_6)
    return {
        "Usual": analysis.render("junit"),
        "NoJars": _tests("Deposits", "Responses", "Injected"),
        "Mocked": _tests("Outside", classpath=path, mock="Rates", functions="interest"),
        "Real": _tests("Deposits", classpath=path, real="Mailer", functions="remind"),
    }


@pytest.fixture(scope="module")
def said(variants):
    return lambda method, variant="Usual": " ".join(written_for(variants[variant], method))


@pytest.fixture(scope="module")
def results(variants, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    (folder / "precious").touch()
    files = {
        name.replace("BranchTest", f"{variant}Test"): text.replace("BranchTest", f"{variant}Test")
        for variant, own in variants.items()
        for name, text in own.items()
    }
    for package, (right, wrong, _) in BUGS.items():
        moved = partial(re.sub, r"\bbank\b", package)
        sources = {name: (BANK / f"{name}.java").read_text() for name in DEPOSITS}
        assert sources["Deposits"].count(right) == 1
        sources["Deposits"] = sources["Deposits"].replace(right, wrong)
        write(folder, {f"src/{package}/{name}.java": moved(it) for name, it in sources.items()})
        files[f"{package}/DepositsUsualTest.java"] = moved(files["bank/DepositsUsualTest.java"])
    sources = [*BANK.glob("*.java"), *folder.glob("src/*/*.java")]
    return run_junit(files, sources, folder, jars(*SPRING_6)) | {"folder": folder}


def test_every_test_passes_and_none_has_an_outside_effect(results):
    assert [line for line in results["failed"] if "[class:bank." in line] == []
    assert results["disabled"] == []
    assert len(results["passed"]) > 100
    assert (results["folder"] / "precious").exists()


@pytest.mark.parametrize("package", BUGS)
def test_a_planted_bug_fails_the_tests_of_its_method(results, package):
    failed = re.findall(rf"class:{package}\.\w+\]/\[method:([a-z]+)_", " ".join(results["failed"]))
    assert set(failed) == {BUGS[package][2]}


def test_few_goals_stay_open(analysis):
    functions = analysis.to_dict()["functions"]
    unmet = {it["name"] for it in functions for goal in it["goals"] if goal["status"] != "covered"}
    assert unmet <= {"Signatures.wildcards", "Workflows.remote"}


@pytest.mark.parametrize("variant", ["Usual", "NoJars"])
@pytest.mark.parametrize(
    "method, patterns",
    [
        (
            "deposit",
            [
                r"when\(accounts\.findById\(\d+L\)\)\.thenReturn\(Optional\.of\(account\)\)",
                r"thenReturn\(Optional\.empty\(\)\)",
                r"assertEquals\([1-9]\d*L, account\.getBalance\(\)\)",
                r"verify\(accounts\)\.save\(account\)",
                r"verify\(accounts, never\(\)\)\.save\(any\(\)\)",
                r"assertEquals\(Refusal\.Code\.FROZEN, error\.getCode\(\)\)",
            ],
        ),
        ("remind", [r'verify\(mailer\)\.send\("(\w+)", "(?!\1")']),
        ("open", [r"save\(accountCaptor\.capture\(\)\)", r"account\.getOwner\(\)"]),
        ("warn", [r'setField\(byField, "mailer", mailer\)', r'\(byField, "limit", -?\d']),
        ("count", [r"assertEquals\(-1L", r"when\(accounts\.count\(\)\)"]),
        ("greet", [r"setMailer\(mailer\); bySetter\.start\(\);", r'send\("\w*", "HELLO"\)']),
        ("dun", [r"ByConstructor\(mailer, Clock\.fixed\(", r'send\("debtor", "late"\)']),
        (
            "find",
            [
                r"assertEquals\(HttpStatus\.BAD_REQUEST, result\.getStatusCode\(\)\)",
                r"HttpStatus\.CONFLICT",
                r"HttpStatus\.TOO_MANY_REQUESTS",
                r'assertEquals\("account \d+", result\.getBody\(\)\)',
            ],
        ),
    ],
)
def test_what_is_said_with_or_without_jars(said, variant, method, patterns):
    text = said(method, variant)
    assert [each for each in patterns if not re.search(each, text)] == [], text


@pytest.mark.parametrize(
    "method, parts",
    [
        ("find", ['assertEquals(Map.of("Retry-After", List.of("5")), result.getHeaders())']),
        ("erased", ["mockStatic(Disk.class)", 'mockedDisk.verify(() -> Disk.erase("precious"))']),
        ("isLarge", ["mockConstructionWithAnswer(Disk.class", "when(disk.size())"]),
        ("mode", ['property("bank.mode", "strict")', 'finally { property("bank.mode", saved']),
        ("overloads", ["post((Object) ", "post((Integer) ", "L)).thenReturn("]),
        ("nullArgument", ["post((String) null)", "post((List) null)"]),
        ("passedArray", ["verify(ledger).mark(", 'verify(ledger).format("a"']),
        ("wildcards", [".when(ledger).totals()"]),
        ("genericMethods", ['.read("a", String.class)', '.read("b", Integer.class)']),
        ("callback", ["doAnswer(", "verify(ledger).post("]),
        ("checked", ["Throw(new IOException("]),
        ("awaits", ["Throw(new ExecutionException("]),
        ("sameCallTwice", [").thenReturn(", "verify(ledger, times(2)).post(1)"]),
        ("transfer", ["assertEquals(HttpStatus.CONFLICT, error.getStatusCode())"]),
        ("close", ["verify(accounts).deleteById(", "verify(accounts, never()).deleteById("]),
        ("balance", ["when(repository.findById("]),
        ("quote", ["new HttpClientErrorException(HttpStatus.NOT_FOUND)", 'assertEquals("odd"']),
        ("supports", ["supports(Principal.class)", "supports(Object.class)"]),
        ("isNamed", ["mock(Principal.class)", "assertEquals(1, "]),
        ("branches", ["assertEquals(-1L, ", ".stream())"]),
    ],
)
def test_what_is_said_with_jars(said, method, parts):
    text = said(method)
    assert [each for each in parts if each not in text] == [], text


def test_the_real_clock_needs_no_stub_where_any_date_will_do(said):
    text = said("expired")
    assert "assertEquals(1, " in text and "assertEquals(0, " in text
    assert "mock" not in text


def test_a_log_guard_is_neither_stubbed_nor_verified(said):
    text = said("logged")
    assert "assertEquals(" in text
    assert "mock" not in text and "verify" not in text


def test_options_overrule_which_classes_are_mocked(said):
    assert "new Rates()" in said("interest")
    assert "when(rates.percent())" in said("interest", "Mocked")
    assert "verify(mailer" not in said("remind", "Real")
    assert "no mail server" in said("remind", "Real")


def test_no_test_expects_an_exception_from_a_null_that_it_chose(variants):
    every = (pair for files in variants.values() for pair in files.items())
    assert [name for name, text in every if "NullPointerException" in text] == []


def test_only_injected_collaborators_are_mocked_in_the_file_under_test(variants):
    own = {
        found
        for name, text in variants["Usual"].items()
        for found in re.findall(r"(?:mock\w*\(|@Mock private )([\w.]+?)(?:\.class|[ <])", text)
        if name == f"bank/{found.partition('.')[0]}BranchTest.java"
    }
    assert own == {"Workflows.Search", "Workflows.Rule"}


def test_the_receiver_is_never_a_mock():
    text = " ".join(written_for(_tests("Job"), "run"))
    assert "@Disabled" in text
    assert "mock(" not in text


def test_a_generic_base_class_is_not_tested_on_a_subclass_for_another_type(said):
    assert "AccountService" not in said("store") + said("need")


def test_a_response_is_checked_under_spring_5(tmp_path):
    files = _tests("Responses", classpath=classpath(*SPRING_5))
    text = " ".join(written_for(files, "find"))
    assert "assertEquals(HttpStatus.CONFLICT, " in text and "mockStatic" not in text
    assert 'assertEquals(Map.of("Retry-After", List.of("5")), result.getHeaders())' in text
    results = run_junit(files, [BANK / "Responses.java"], tmp_path, jars(*SPRING_5))
    assert (results["failed"], results["disabled"], len(results["passed"])) == ([], [], 4)


@pytest.mark.parametrize("method", ["supports", "screened"])
def test_rows_with_class_literals_and_lambdas_can_be_audited(tmp_path, method):
    source, table = BANK / "Remote.java", tmp_path / "cases.csv"
    run("branch", source, "--function", method, "--format", "csv", "-o", table)
    result = run(
        "audit", "branch", source, "--function", method, "--cases", table, "--fail-under", "100"
    )
    assert result.exit_code == 0, result.output
