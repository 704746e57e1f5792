"""A design in PICT's own layouts: text, JSON and statistics."""

import json
import re
from collections.abc import Iterable, Sequence

from covanalyze.pairwise.model import UNDETERMINED, Model
from covanalyze.pairwise.result import Design

_CAPTION_WIDTH = 16
_STATISTICS = re.compile(r"Combinations: +\d+\s+Generated tests:\d+\s+Generation time:[\d:]+\s*")


def as_text(rows: Iterable[Sequence[str]]) -> str:
    """PICT quotes nothing, so a cell can hold no tab or line break."""
    return "".join("\t".join(re.sub("[\t\r\n]", " ", cell) for cell in row) + "\n" for row in rows)


def as_json(design: Design, negative_prefix: str) -> str:
    """A list of rows, each a list of keys and values. As in PICT, no value is marked negative."""
    rows = [
        [
            {"key": factor.name, "value": level.removeprefix(negative_prefix * case.negative)}
            for factor, level in zip(design.factors, case.levels, strict=True)
        ]
        for case in design.cases
    ]
    return _dumped(rows)


def statistics(combinations: int, rows: int, seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    lines = {
        "Combinations:": combinations,
        "Generated tests:": rows,
        "Generation time:": f"{minutes // 60}:{minutes % 60:02}:{second:02}",
    }
    return "".join(f"{caption:<{_CAPTION_WIDTH}}{value}\n" for caption, value in lines.items())


def is_our_output(text: str, model: Model) -> bool:
    """Whether the text is our statistics, or our JSON with only this model's names and values."""
    if _STATISTICS.fullmatch(text):
        return True
    known = {
        (parameter.name, name)
        for parameter in model.parameters
        for value in parameter.values
        for name in (*value.names, *[UNDETERMINED] * parameter.result)
    }
    try:
        rows = [[(cell["key"], cell["value"]) for cell in row] for row in json.loads(text)]
        is_known = all(cell in known for row in rows for cell in row)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
    laid_out = _dumped([[{"key": key, "value": value} for key, value in row] for row in rows])
    return is_known and text == laid_out


def _dumped(rows: list[list[dict[str, str]]]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
