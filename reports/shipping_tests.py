"""Tests for branch coverage, written by covanalyze.

Each expected result is what the code does today: check that it is also what it should do.
"""

import sys

import pytest

sys.path.insert(0, ".")

from shipping import amount_due, parcels, shipping_fee


def test_shipping_fee_negative_total_raises_value_error():
    # Covers total < 0: T
    with pytest.raises(ValueError, match="^total must not be negative$"):
        shipping_fee(-1, False, False)


@pytest.mark.parametrize(
    "total, member, express, expected",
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
            False,
            True,
            800,
            id="returns 800 when total is below 8000 and express is true",
        ),
    ],
)
def test_shipping_fee(total, member, express, expected):
    assert shipping_fee(total, member, express) == expected


def test_amount_due_returns_result():
    assert amount_due(0, False) == 500


@pytest.mark.parametrize(
    "items, per_box, expected",
    [
        pytest.param(1, 2, 1, id="returns 1 when items % per_box is not 0"),
        pytest.param(0, 1, 0, id="returns 0 when items % per_box is 0"),
    ],
)
def test_parcels(items, per_box, expected):
    assert parcels(items, per_box) == expected


# Written by covanalyze. Digest: 3b89da7a573c3452
