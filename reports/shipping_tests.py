"""Tests for branch coverage, written by covanalyze.

Each expected result is what the code does today: check that it is also right.
"""

import sys

import pytest

sys.path.insert(0, ".")

from shipping import amount_due, parcels, shipping_fee


def test_shipping_fee_negative_total_raises_value_error():
    """Raises ValueError when total is below 0."""
    with pytest.raises(ValueError, match="^total must not be negative$"):
        shipping_fee(-1, False, False)


@pytest.mark.parametrize(
    ("total", "member", "express", "expected"),
    [
        pytest.param(
            5000,
            False,
            False,
            0,
            id="returns 0 when total is at least FREE_FROM and express is false",
        ),
        pytest.param(
            0,
            True,
            True,
            800,
            id="returns 800 when total is below 8000 and express is true",
        ),
    ],
)
def test_shipping_fee(total, member, express, expected):
    assert shipping_fee(total, member, express) == expected


def test_amount_due_returns_result():
    """Returns 502."""
    assert amount_due(2, False) == 502


@pytest.mark.parametrize(
    ("items", "per_box", "expected"),
    [
        pytest.param(3, 2, 2, id="returns 2 when items % per_box is not 0"),
        pytest.param(2, 1, 2, id="returns 2 when items % per_box is 0"),
    ],
)
def test_parcels(items, per_box, expected):
    assert parcels(items, per_box) == expected


# Written by covanalyze. Digest: 14745ecd886b5881
