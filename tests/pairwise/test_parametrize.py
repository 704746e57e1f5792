"""Rows for `pytest.mark.parametrize`."""

from enum import Enum
from itertools import combinations

import pytest

from covanalyze.base.errors import InputError
from covanalyze.pairwise.parametrize import pairwise_rows

Tier = Enum("Tier", "FREE GOLD")
ROWS = pairwise_rows(
    {"tier": Tier, "seats": range(1, 4), "coupon": [None, {"off": 5}]},
    rules='IF [tier] = "FREE" THEN [seats] = 1 AND [coupon] = "None";',
)


@pytest.mark.parametrize("tier, seats, coupon", ROWS)
def test_rows_hold_the_objects_given_and_keep_the_rules(tier, seats, coupon):
    assert tier is Tier.GOLD or (tier, seats, coupon) == (Tier.FREE, 1, None)


def test_no_pair_is_lost():
    pairs = {str(pair) for row in ROWS for pair in combinations(enumerate(row), 2)}
    assert (len(ROWS), len(pairs)) == (6, 4 + 3 + 6)


def test_a_model_file_with_more_rules(tmp_path):
    (tmp_path / "m.pict").write_text("A: 1, 2\nB: x, ~y\n")
    found = pairwise_rows(tmp_path / "m.pict", rules='IF [B] = "y" THEN [A] = 2;')
    assert found == [("1", "x"), ("2", "x"), ("2", "~y")]


def test_an_unusable_value_is_a_warning():
    with pytest.warns(UserWarning, match="a = 1 can never be used"):
        assert pairwise_rows({"a": [1, 2]}, rules="[a] > 1;") == [(2,)]


@pytest.mark.parametrize(
    "model, options",
    [({}, {}), ({"a": "xy"}, {}), ({"a": {1, 2}}, {}), ({"a": []}, {}), ({"a": [1]}, {"order": 0})],
)
def test_bad_arguments(model, options):
    with pytest.raises(InputError):
        pairwise_rows(model, **options)
