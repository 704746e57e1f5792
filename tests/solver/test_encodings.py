"""Random terms mean the same to the folding rules and to every encoding."""

import math
import random

import pytest

from covanalyze.solver.backend import Backend
from covanalyze.solver.session import Solver
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.nodes import Node, same, variables
from covanalyze.symbolic.rewrite import Assignment

INTEGER_OPERATIONS = [
    *(terms.add, terms.sub, terms.mul, terms.floor_div, terms.floor_mod, terms.trunc_div),
    *(terms.trunc_mod, terms.bit_and, terms.bit_or, terms.bit_xor, terms.minimum, terms.maximum),
    lambda a, b: terms.wrap(terms.add(a, b), 4),
    lambda a, b: terms.wrap(terms.mul(a, b), 3, signed=False),
    lambda a, b: terms.shift_left(a, terms.bit_and(b, 3)),
    lambda a, b: terms.shift_right(a, terms.bit_and(b, 3)),
    lambda a, b: terms.ite(terms.lt(a, b), 2, -1),
    lambda a, b: terms.ite(terms.eq(a, b), b, terms.absolute(a)),
    lambda a, b: terms.lookup(a, [3, b, 5], -2),
]
FLOAT_OPERATIONS = [
    *(floats.add, floats.sub, floats.mul, floats.div, floats.remainder),
    lambda a, b: floats.ite(floats.lt(a, b), floats.neg(a), floats.absolute(b)),
    lambda a, b: floats.ite(floats.is_negative(a), floats.to_single(b), floats.sqrt(a)),
    lambda a, b: floats.ite(floats.le(a, b), floats.round_to_whole(a, "even"), b),
    lambda a, b: floats.ite(floats.is_nan(b), a, floats.round_to_whole(a, "floor")),
    lambda a, b: floats.ite(floats.eq(a, b), a, floats.from_int(floats.to_int(b, -128, 127))),
]
SOME_FLOATS = [0.0, -0.0, 0.1, 2.5, -3.5, 1e308, 5e-324, math.inf, -math.inf, math.nan]


def build(seed, operations, leaves):
    rng = random.Random(seed)

    def tree(depth):
        if depth == 0 or rng.random() < 0.15:
            return rng.choice(leaves)
        return rng.choice(operations)(tree(depth - 1), tree(depth - 1))

    return tree(3)


def test_integer_terms_agree_with_plain_arithmetic():
    backends = [Backend("real"), Backend("bits")]
    asked = 0
    for seed in range(300):
        rng = random.Random(-seed)
        ranges = [sorted(rng.sample(range(-9, 18), 2)) for _ in range(2)]
        names = [terms.int_var(f"x{index}", *ends) for index, ends in enumerate(ranges)]
        values = [rng.randint(*ends) for ends in ranges]
        constants = [rng.randint(-8, 8) for _ in range(2)]
        term = build(seed, INTEGER_OPERATIONS, names + constants)
        expected = build(seed, INTEGER_OPERATIONS, values + constants)
        assert Assignment(dict(zip(names, values, strict=True))).value(term) == expected
        assert terms.eq(term, expected) is not False
        query = [*map(terms.eq, [*names, term], [*values, expected])]
        query = [part for part in query if isinstance(part, Node)]
        for backend in backends:
            assert isinstance(backend.solve([], query, variables(query), 10**7, 60), dict), seed
        asked += isinstance(term, Node)
    assert asked > 100


@pytest.mark.parametrize("kind", ["sound-real", "bits", "double"])
def test_no_proving_encoding_excludes_what_doubles_really_do(kind):
    solved = 0
    for seed in range(60):
        rng = random.Random(-seed)
        names = [floats.var("x"), floats.var("y")]
        values, constants = rng.choices(SOME_FLOATS, k=2), rng.choices(SOME_FLOATS, k=2)
        term = build(seed, FLOAT_OPERATIONS, names + constants)
        expected = build(seed, FLOAT_OPERATIONS, values + constants)
        assert same(Assignment(dict(zip(names, values, strict=True))).value(term), expected)
        query = [
            floats.is_nan(part) if value != value else floats.eq(part, value)
            for part, value in zip([*names, term], [*values, expected], strict=True)
        ]
        query = [part for part in query if isinstance(part, Node)]
        answer = Backend(kind).solve([], query, [], 100_000, 60)
        assert not isinstance(answer, list), seed
        solved += isinstance(term, Node) and isinstance(answer, dict)
    assert solved > 10


def test_a_real_solution_that_no_double_has_is_not_sat():
    x = floats.var("x")
    assert not Solver().check([floats.eq(floats.mul(x, x), 2.0)]).sat


def test_the_core_names_the_conflict():
    x, y = terms.int_var("x"), terms.int_var("y")
    low, high = terms.lt(x, 0), terms.gt(x, 5)
    answer = Solver().check([low, terms.eq(y, 1), high])
    assert answer.unsat
    assert answer.core == (low, high)


def test_a_long_rounds_to_a_single_once():
    assert floats.from_int((1 << 60) + (1 << 36) + 1, single=True) == float((1 << 60) + (1 << 37))
