"""The names of generated tests: the function under test, then what the row is there for."""

import re
from collections.abc import Sequence
from itertools import chain, count

from covanalyze.suite.results import Case, FunctionReport, GoalResult

_LONGEST_PART = 56
_PYTEST_WORDS = {"<=": "le", ">=": "ge", "==": "eq", "!=": "ne", "<": "lt", ">": "gt", "%": "mod"}
_JUNIT_WORDS = {
    **{"<=": "at most", ">=": "at least", "==": "is", "!=": "is not", "<": "below", ">": "above"},
    **{"&&": "and", "||": "or", "!": "not", "%": "mod", "+": "plus", "-": "minus"},
}


class TestNames:
    """The names in one file. A name that is taken gets a number: `_2`, `_3` and so on."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def pytest(self, *parts: str) -> str:
        """`fee` and `age < 18` give `test_fee_age_lt_18`."""
        slugs = (_snake_case(part)[:_LONGEST_PART].rstrip("_") for part in parts)
        return self._unique("_".join(["test", *filter(None, slugs)]))

    def junit(self, function: FunctionReport, purpose: str) -> str:
        """`Admission.fee` and `age < 18` give `fee_ageBelow18`."""
        simple = function.name.split(".")[1:] or [function.name]
        stem = "_".join(filter(None, [*simple, _camel_case(purpose) or "runs"]))
        return self._unique(stem[0].lower() + stem[1:])

    def _unique(self, stem: str) -> str:
        numbered = (f"{stem}_{number}" for number in count(2))
        name = next(each for each in chain([stem], numbered) if each not in self._taken)
        self._taken.add(name)
        return name


def pytest_purpose(labels: Sequence[str]) -> str:
    """From the labels of a row's goals. The one furthest into the function says most."""
    label = labels[-1] if labels else "runs"
    found = re.fullmatch(r"(.*): ([TF])", label)
    if found is None or found[2] == "T":
        return found[1] if found else label.removeprefix("try: ")
    if found[1].startswith("for "):
        return f"end of {found[1]}"
    if re.fullmatch(r"not [\w.]+", found[1]):
        return found[1].removeprefix("not ")
    return f"not ({found[1]})" if " " in found[1] else f"not {found[1]}"


def junit_purpose(function: FunctionReport, case: Case) -> GoalResult | None:
    """Of the row's goals, the one that the fewest other rows cover, and then the last."""
    goals = [goal for goal in function.tables[0].goals if case.id in goal.cases]
    return min(goals, key=lambda goal: (len(goal.cases), -goal.line), default=None)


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
