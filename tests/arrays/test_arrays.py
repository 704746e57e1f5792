"""Covering arrays over plain numbers."""

from itertools import combinations, product
from math import prod
from random import Random

import pytest

from covanalyze.arrays.builder import build_array
from covanalyze.arrays.constructions import constructions
from covanalyze.arrays.hash_families import hash_family_array
from covanalyze.arrays.oracle import Conflict, ValidityOracle
from covanalyze.arrays.symmetric import symmetric_array


def covers(rows, sizes, strength):
    return all(
        set(product(*(range(sizes[column]) for column in group)))
        <= {tuple(row[column] for column in group) for row in rows}
        for group in combinations(range(len(sizes)), strength)
    )


def build(sizes, strength=2, oracle=None, **options):
    return build_array(sizes, combinations(range(len(sizes)), strength), oracle, **options)


@pytest.mark.parametrize(
    "strength, columns, symbols",
    [
        (1, 5, 3),
        (2, 36, 2),
        (2, 15, 3),
        (2, 30, 4),
        (2, 4, 6),
        (2, 9, 8),
        (2, 10, 9),
        (2, 4, 12),
        (3, 6, 4),
        (3, 6, 5),
        (4, 6, 5),
    ],
)
def test_every_construction_is_what_it_says(strength, columns, symbols):
    found = list(constructions(strength, columns, symbols))
    assert found
    for construction in found:
        rows = construction.build().tolist()
        assert (len(rows), len(rows[0])) == (construction.rows, construction.columns)
        assert covers(rows, [symbols] * construction.columns, strength)


@pytest.mark.parametrize(
    "find, strength, columns, symbols, below",
    [
        (symmetric_array, 3, 6, 3, 34),
        (symmetric_array, 2, 8, 6, 60),
        (hash_family_array, 3, 9, 5, 246),
        (hash_family_array, 4, 7, 3, 160),
    ],
)
def test_searches_for_structure_give_covering_arrays(find, strength, columns, symbols, below):
    rows = find(strength, columns, symbols, below, 24_000, Random(0)).tolist()
    assert len(rows) < below
    assert covers(rows, [symbols] * columns, strength)


@pytest.mark.parametrize(
    "sizes, strength",
    [([3] * 3, 2), ([3] * 4, 2), ([5] * 6, 2), ([4] * 6, 3), ([5, 3, 3, 3, 3, 3, 2, 2], 2)],
)
def test_reaches_the_product_of_the_largest_columns(sizes, strength):
    array = build(sizes, strength)
    assert len(array.rows) == array.lower_bound == prod(sizes[:strength])
    assert covers(array.rows, sizes, strength)


@pytest.mark.parametrize("columns, rows", [(3, 4), (4, 5), (10, 6), (11, 7), (100, 10)])
def test_two_valued_columns_get_the_proved_minimum(columns, rows):
    array = build([2] * columns)
    assert len(array.rows) == array.lower_bound == rows
    assert covers(array.rows, [2] * columns, 2)


def test_search_improves_on_no_search_and_repeats():
    sizes = [4] * 4 + [3] * 6 + [2] * 5
    quick, first, second = (build(sizes, effort=effort).rows for effort in (0, 0.1, 0.1))
    assert first == second
    assert len(first) < len(quick)
    assert covers(first, sizes, 2) and covers(quick, sizes, 2)


def test_weights_steer_only_the_free_cells():
    sizes = [6, 6, 2]
    rows = build(sizes, weights=[[1] * 6, [1] * 6, [1, 50]]).rows
    assert len(rows) == 36 and covers(rows, sizes, 2)
    assert sum(row[2] for row in rows) >= 26


class Listed(ValidityOracle):
    """Lists no checks, so the builder has to learn them."""

    def __init__(self, valid):
        self.valid = valid

    def complete(self, cells):
        fitting = (list(row) for row in self.valid if all(row[c] == v for c, v in cells))
        return next(fitting, Conflict(cells))


@pytest.mark.parametrize("seed", range(8))
def test_an_oracle_without_checks(seed):
    random, sizes = Random(seed), [3, 2, 3, 2, 2]
    valid = random.sample(list(product(*map(range, sizes))), 20)
    rows = build(sizes, oracle=Listed(valid), effort=0.05).rows

    def pairs(rows):
        return {pair for row in rows for pair in combinations(enumerate(row), 2)}

    assert set(map(tuple, rows)) <= set(valid)
    assert pairs(rows) == pairs(valid)
