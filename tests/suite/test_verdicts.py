"""Each expectation written in fixtures/verdicts/ holds."""

import pytest

from support.verdicts import all_checks


@pytest.mark.parametrize("check", all_checks("python") + all_checks("java"), ids=str)
def test_verdict(check):
    check.verify(check.report())
