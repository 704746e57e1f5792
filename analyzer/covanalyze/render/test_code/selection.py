"""Which of a report's rows become tests."""

from dataclasses import replace

from covanalyze.suite.results import Report


def for_tests(report: Report) -> Report:
    """The report without its bare getters and constructors."""
    return replace(report, functions=tuple(it for it in report.functions if not it.is_bare))
