"""Telling a table that we wrote for a model from one that a person wrote or added to.

Such a table is laid out as PICT's is, with nothing in it but the model's own names and values.
"""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

from covanalyze.pairwise.design import Designer, Settings
from covanalyze.pairwise.model import Model
from covanalyze.pairwise.seeds import Seed, read_seeds


def whole_rows(path: Path, rows: list[list[str]], model: Model) -> list[Seed] | None:
    """The rows as seeds, or None if the file holds anything that seeds would leave out."""
    model = replace(model, warnings=[], notices=[])
    if not rows or any(model.find(name) is None for name in rows[0]):
        return None
    seeds = read_seeds(path, model)
    is_whole = len(rows) == 1 or not (model.warnings or model.notices)
    return seeds if is_whole and all(len(row) <= len(rows[0]) for row in rows) else None


def is_kept(seeds: list[Seed], model: Model) -> bool:
    """Whether a design that extends these rows holds every one of them."""
    designer = Designer(model, Settings(order=1, effort=0), seeds)
    suite = designer.design(explain=False, measure=True).suite
    return suite is not None and suite.rows == len(seeds)


def is_a_design(seeds: list[Seed], model: Model, settings: Settings) -> bool:
    """Whether the rows cover every valid pair of the values in them, which few people's do.

    The model may have gained values, parameters or rules since.
    """
    order = min(settings.order or 2, 2, len(model.inputs))
    designer = Designer(model, replace(settings, order=order, effort=0), seeds)
    suite = designer.design(explain=False, measure=True).suite
    named = [
        [
            (model.parameters[column].name, model.label(column, value))
            for column, value in seed.cells
        ]
        for seed in seeds
    ]
    used = {level for row in named for level in row}
    met = {frozenset(each) for row in named for each in combinations(row, order)}
    missing = (frozenset(each) for each in (suite.missing if suite else ()))
    return not any(len(each) == order and each <= used and each not in met for each in missing)
