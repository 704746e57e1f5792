"""A method's convention changes with whatever a framework or the JVM reads besides its code."""

from pathlib import Path

import pytest

from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.compare.proofs import attempt_proof
from covanalyze.suite.subject import Subject

SOURCE = """
import security.PreAuthorize;
import spring.Transactional;
@interface Audited { int days() default 30; }
interface Api { /*api*/ int withdraw(int yen, Form form); }
class Form { /*form*/ int size; }
/*outer*/ class Bank {
    static final String ROLE = "ADMIN";
    /*class*/ static final class Account implements Api {
        /*field*/ int balance;
        /*unused*/ int other;
        @Audited @Transactional @PreAuthorize("hasRole(" + ROLE + ")") /*method*/
        public int withdraw(/*parameter*/ int yen, @Valid Form form) { return left(yen); }
        /*callee*/ int left(int yen) { return balance - yen; }
    }
}
"""


def is_proved(old, new):
    assert old in SOURCE
    versions = []
    for text in (SOURCE, SOURCE.replace(old, new)):
        language = open_language("java")
        functions = language.read(Path("Bank.java"), text).functions
        function = next(each for each in functions if each.simple == "withdraw")
        versions.append(Subject(language, function, Options(timeout=1)))
    return attempt_proof(*versions, set())[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@Transactional", ""),
        ("@Transactional", "@Transactional(readOnly = true)"),
        ("spring.Transactional", "jakarta.Transactional"),
        ("hasRole(", "hasRole( "),
        ('"ADMIN"', '"USER"'),
        ("default 30", "default 1"),
        ("@interface", "@Transactional @interface"),
        ("/*method*/", "synchronized"),
        ("/*method*/", "final"),
        ("/*parameter*/", "@Min(1)"),
        ("/*field*/", '@Value("${balance}")'),
        ("/*field*/", "transient"),
        ("/*callee*/", "@Cacheable"),
        ("/*callee*/", "synchronized"),
        ("/*class*/", "@Validated"),
        ("/*outer*/", "@Secured"),
        ("/*api*/", "@Retryable"),
        ("/*form*/", "@Max(5)"),
    ],
)
def test_these_changes_are_not_proved_harmless(old, new):
    assert not is_proved(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/*method*/", '@Override @SuppressWarnings("all")'),
        ("/*parameter*/", "final"),
        ("/*unused*/", "@Inject"),
        ('("hasRole(" + ROLE', '(value = /* who */ "hasRole("\n+ROLE'),
        ("return left(yen);", "return balance - yen;"),
    ],
)
def test_these_are(old, new):
    assert is_proved(old, new)
