"""What the user's tests made of a mutant."""

from typing import Literal, NamedTuple

Fate = Literal[
    "caught",  # a test fails on it
    "timed out",  # the tests do not end on it, which counts as caught
    "missed",  # the tests run it, and pass
    "not reached",  # no test runs it
    "not built",  # it does not compile
    "not judged",  # the tests do not repeat, or the analysis cannot follow a row of the table
]


class Trial(NamedTuple):
    """`test` names the test, or the row of the table, that caught it, where that is known."""

    fate: Fate
    test: str | None = None

    @property
    def is_caught(self) -> bool:
        return self.fate in ("caught", "timed out")
