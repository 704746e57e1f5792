"""Pairwise rows for use in Python tests."""

import os
import warnings
from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError


def pairwise_rows(
    model: Mapping[str, Iterable[Any]] | str | os.PathLike[str],
    *,
    order: int | None = None,
    rules: str = "",
    effort: float = 1,
) -> list[tuple[Any, ...]]:
    """Few rows that hold every valid combination of any `order` parameters (2 by default).

    `model` maps names to values, which come back as the same objects, or is the path of a model
    file, whose values come back as the command prints them. `rules` are in PICT's language, and
    see a value as its `str`, or an enum member as its name::

        @pytest.mark.parametrize("os, bits", pairwise_rows(
            {"os": ["Linux", "macOS"], "bits": [32, 64]},
            rules='IF [os] = "macOS" THEN [bits] = 64;',
        ))
    """
    # Importing the package must not load numpy.
    from covanalyze.pairwise.design import Designer, Settings, read_model
    from covanalyze.pairwise.model import Dialect, Model, Parameter, ParameterValue

    if (order is not None and order < 1) or not 0 <= effort < float("inf"):
        raise InputError("the order must be at least 1, and the effort at least 0")
    objects: list[list[Any]] = []
    if isinstance(model, Mapping):
        if not model or any(isinstance(values, str | set | frozenset) for values in model.values()):
            raise InputError("give each parameter its values in a list, or another ordered form")
        objects = [list(values) for values in model.values()]
        parsed = Model("<model>", Dialect(case_sensitive=True))
        for name, values in zip(model, objects, strict=True):
            names = [value.name if isinstance(value, Enum) else str(value) for value in values]
            parsed.add(Parameter(name, tuple(ParameterValue((each,)) for each in names)), None)
    else:
        parsed = read_model(Path(model))
    if rules:
        from covanalyze.pairwise.rule_parser import parse_rules

        parsed.file = "<rules>"
        parsed.rules += parse_rules(rules, parsed)
    designer = Designer(parsed, Settings(order, effort))
    design = designer.design(explain=False)
    for warning in design.warnings:
        warnings.warn(warning, stacklevel=2)
    if not isinstance(model, Mapping):
        return [tuple(case.levels) for case in design.cases]
    return [tuple(map(list.__getitem__, objects, row)) for row in designer.rows]
