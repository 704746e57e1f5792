"""Arrays that algebra gives outright, for columns that all have the same number of values.

A construction may use more symbols than asked for. Whoever uses it treats those as blanks.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count, islice, product
from math import comb

import numpy as np

from covanalyze.arrays.fields import FiniteField, field_of_at_least, prime_powers
from covanalyze.arrays.tuples import Numbers


@dataclass(frozen=True, slots=True)
class Construction:
    rows: int
    columns: int
    build: Callable[[], Numbers]


def constructions(strength: int, columns: int, symbols: int) -> Iterator[Construction]:
    """Those that apply. One with fewer columns than asked for serves for the first columns."""
    if not columns:
        return
    yield Construction(symbols**strength, strength + 1, partial(_zero_sum, strength, symbols))
    if strength == 1:
        line = np.arange(symbols)[:, None]
        yield Construction(symbols, columns, partial(np.repeat, line, columns, axis=1))
    elif strength == 2 and symbols == 2:
        yield Construction(binary_rows(columns), columns, partial(_binary, columns))
    elif columns > strength + 1:
        orders = [prime**exponent for prime, exponent in prime_powers(symbols)]
        if len(orders) > 1 and min(orders) > strength:
            build = partial(_composite, strength, orders)
            yield Construction(symbols**strength, min(orders) + 1, build)
        yield from _over_fields(strength, columns, symbols)


def binary_rows(columns: int) -> int:
    """The least rows that cover all pairs of so many two-valued columns (Kleitman and Spencer)."""
    return next(rows for rows in count(4) if comb(rows - 1, (rows + 1) // 2) >= columns)


def linear_array(field: FiniteField, vectors: Numbers) -> Numbers:
    """For each block of `vectors[block, column]`, a row for each linear form on those vectors.

    Columns whose vectors are independent in some block are covered there. The forms that read
    only the first coordinate give the same rows in every block, so those rows stand once.
    """
    forms = np.array(list(product(range(field.order), repeat=vectors.shape[2])))
    forms = forms[forms[:, 1:].any(axis=1)]
    parts = [np.arange(field.order)[:, None] * vectors[:, :, 0].min(axis=0)]
    for block in vectors:
        total = np.zeros((len(forms), len(block)), np.intp)
        for coefficients, coordinates in zip(forms.T, block.T, strict=True):
            total = field.plus[total, field.times[coefficients[:, None], coordinates]]
        parts.append(total)
    return np.concatenate(parts)


def linear_rows(order: int, strength: int, blocks: int) -> int:
    return int(blocks * (order**strength - order) + order)


def _over_fields(strength: int, columns: int, symbols: int) -> Iterator[Construction]:
    field = field_of_at_least(symbols)
    order = field.order
    for blocks in count(2) if strength == 2 and columns > order + 1 else ():
        width = min(columns, order**blocks + blocks * order ** (blocks - 1))
        build = partial(_product, field, blocks, width)
        yield Construction(linear_rows(order, 2, blocks), width, build)
        if width == columns:
            break
    # A larger field wastes symbols, but has room for more columns.
    while field.order <= 2 * symbols:
        width = field.order + 1 + (strength == 3 and field.order % 2 == 0)
        if width > strength + 1:
            width = min(width, columns)
            build = partial(_polynomial, field, strength, width)
            yield Construction(field.order**strength, width, build)
        if width >= columns:
            break
        field = field_of_at_least(field.order + 1)


def _zero_sum(strength: int, symbols: int) -> Numbers:
    """Every combination, and one more column that holds its sum."""
    free = np.array(list(product(range(symbols), repeat=strength)))
    return np.column_stack([free, free.sum(axis=1) % symbols])


def _binary(columns: int) -> Numbers:
    """A row of zeros above distinct columns that all have the same number of ones."""
    rows = binary_rows(columns)
    array = np.zeros((rows, columns), np.intp)
    for column, ones in enumerate(islice(combinations(range(1, rows), (rows + 1) // 2), columns)):
        array[ones, column] = 1
    return array


def _polynomial(field: FiniteField, strength: int, columns: int) -> Numbers:
    """Bush's orthogonal array: a row for each polynomial, and a column for each argument."""
    powers = [np.ones(field.order, np.intp)]
    while len(powers) < strength:
        powers.append(field.times[powers[-1], np.arange(field.order)])
    # Then the leading coefficient and, at strength 3 in a field of even order, the middle one.
    vectors = np.concatenate([np.transpose(powers), np.eye(strength, dtype=np.intp)[::-1]])
    return linear_array(field, vectors[None, :columns])


def _product(field: FiniteField, blocks: int, columns: int) -> Numbers:
    """Strength 2: each column is a word of points on the projective line, at most one infinite."""
    points = [(1, element) for element in range(field.order)] + [(0, 1)]
    words = (word for word in product(points, repeat=blocks) if word.count((0, 1)) <= 1)
    return linear_array(field, np.array(list(islice(words, columns))).transpose(1, 0, 2))


def _composite(strength: int, orders: list[int]) -> Numbers:
    """MacNeish's product: a symbol is one symbol from the array of each prime power."""
    columns = min(orders) + 1
    array = np.zeros((1, columns), np.intp)
    for order in orders:
        factor = _polynomial(field_of_at_least(order), strength, columns)
        array = (array[:, None] * order + factor[None]).reshape(-1, columns)
    return array
