"""Reading what pytest and coverage.py left after a run of generated tests."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def outcomes_in(output: str) -> Counter[str]:
    """From pytest's last line, such as `2 failed, 5 passed in 0.1s`."""
    return Counter(
        {word: int(n) for n, word in re.findall(r"(\d+) (\w+)", output.splitlines()[-1])}
    )


def branches_in(
    functions: Iterable[ast.FunctionDef | ast.AsyncFunctionDef], folder: Path
) -> tuple[int, int]:
    """How many were taken and how many missed, by the folder's `coverage.json` of one file."""
    (report,) = json.loads((folder / "coverage.json").read_text("utf-8"))["files"].values()
    lines = {n for it in functions for n in range(it.body[0].lineno, (it.end_lineno or 0) + 1)}
    taken, missed = (
        sum(start in lines for start, _ in report[f"{kind}_branches"])
        for kind in ("executed", "missing")
    )
    return taken, missed
