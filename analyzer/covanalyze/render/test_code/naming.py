"""The names of generated tests: the function under test, then what the row is there for."""

import re
from collections.abc import Iterable
from itertools import chain, count

from covanalyze.render.common.phrases import shorten
from covanalyze.render.content.wording import Wording
from covanalyze.suite.results import Case, FunctionReport

_LONGEST_PART = 56
_PYTEST_WORDS = {"<=": "le", ">=": "ge", "==": "eq", "!=": "ne", "<": "lt", ">": "gt", "%": "mod"}
_JUNIT_WORDS = {
    **{"<=": "at most", ">=": "at least", "==": "is", "!=": "is not", "<": "below", ">": "above"},
    **{"&&": "and", "||": "or", "!": "not", "%": "mod", "+": "plus", "-": "minus"},
}


class TestNames:
    """The names of the tests of `functions`, which share one file or class. Ask once for each
    test. Without a case, the name is for a parametrized test of several rows."""

    def __init__(self, functions: Iterable[FunctionReport]) -> None:
        self._functions = tuple(functions)
        self._taken: set[str] = set()

    def pytest(self, function: FunctionReport, case: Case | None = None) -> str:
        """`fee` and `age < 18` give `test_fee_age_lt_18`."""
        parts = [function.name]
        if case:
            parts += [function.signature, _pytest_purpose(function, case)]
        slugs = (_snake_case(part)[:_LONGEST_PART].rstrip("_") for part in parts)
        return self._unique("_".join(["test", *filter(None, slugs)]))

    def junit(self, function: FunctionReport, case: Case | None = None) -> str:
        """`Admission.fee` and `age < 18` give `fee_ageBelow18`."""
        purpose = title(function, case, "en") if case else "cases"
        simple = function.name.split(".")[1:] or [function.name]
        stem = "_".join(filter(None, [*simple, _camel_case(purpose) or "runs"]))
        return self._unique(stem[0].lower() + stem[1:])

    def _unique(self, stem: str) -> str:
        numbered = (f"{stem}_{number}" for number in count(2))
        name = next(each for each in chain([stem], numbered) if each not in self._taken)
        self._taken.add(name)
        return name


def title(function: FunctionReport, case: Case, lang: str) -> str:
    """One short line of plain text that says what the row tests, without the function's name: for
    a display name, a parameter's id or a comment. The caller escapes it."""
    goals = [goal for goal in function.tables[0].goals if case.id in goal.cases]
    goal = min(goals, key=lambda goal: (len(goal.cases), -goal.line), default=None)
    return shorten(Wording(function, lang).goal(goal, named=False).plain, 120) if goal else "runs"


def _pytest_purpose(function: FunctionReport, case: Case) -> str:
    """From the labels of a row's goals. The one furthest into the function says most."""
    covered = [goal for goal in function.tables[0].goals if case.id in goal.cases]
    goals = [goal for goal in covered if len(goal.cases) == 1] or covered
    goals.sort(key=lambda goal: not goal.label.startswith("for "))
    label = goals[-1].label if goals else "runs"
    found = re.fullmatch(r"(.*): ([TF])", label)
    if found is None or found[2] == "T":
        return found[1] if found else label.removeprefix("try: ")
    if found[1].startswith("for "):
        return f"end of {found[1]}"
    if re.fullmatch(r"not [\w.]+", found[1]):
        return found[1].removeprefix("not ")
    return f"not ({found[1]})" if " " in found[1] else f"not {found[1]}"


def _snake_case(text: str) -> str:
    worded = re.sub(r"[<>=!]=|[<>%]", lambda found: f" {_PYTEST_WORDS[found[0]]} ", text)
    kept = "".join(char if f"_{char}".isidentifier() else " " for char in worded)
    return "_".join(kept.lower().replace("_", " ").split())


def _camel_case(text: str) -> str:
    found = re.findall(r"[^\W_]+|[<>=!]=|&&|\|\||[<>!%+-]", text)
    parts = " ".join(_JUNIT_WORDS.get(each, each) for each in found).split()
    parts = parts if len(parts) <= 12 else [*parts[:10], *parts[-2:]]
    kept = "".join(part[0].upper() + part[1:20] for part in parts)
    return "".join(char for char in kept[:1].lower() + kept[1:] if f"a{char}".isidentifier())
